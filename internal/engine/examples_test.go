package engine_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/strategy"
)

var nine = instant("2026-03-02T09:00:00Z")

func second(n int) event.Time { return nine.Add(time.Duration(n) * time.Second) }

// example runs the strategy Out, which reads Ping and has the rest of its document given.
func example(t *testing.T, rest string) *driver {
	return newDriver(t, inputs+"---\nkind: strategy\nname: Out\nfrom: Ping"+rest)
}

// ping sends an event of one second after nine, which arrives at another.
func (d *driver) ping(at, arrival int, f fields) {
	d.accept(d.eventOf(row{event: "Ping", time: second(at), fields: f}, second(arrival)))
}

func numbered(n int) fields { return fields{"N": event.IntValue(int64(n))} }

// expect checks one field of all that Out has emitted, and its counts.
func (d *driver) expect(field, want string, wantCounts counts) {
	d.t.Helper()
	var values []string
	for _, e := range d.emitted["Out"] {
		values = append(values, e.fields[field].String())
	}
	if got, gotCounts := strings.Join(values, " "), *d.result().counts["Out"]; got != want || gotCounts != wantCounts {
		d.t.Fatalf("%s: got %q and %+v, want %q and %+v", field, got, gotCounts, want, wantCounts)
	}
}

func TestAPercentileOfFloatsIsRoundedOnce(t *testing.T) {
	d := example(t, `
steps:
  - window: tumbling
    size: 2
    aggregate:
      P: percentile(F, 0.9)
`)
	for _, f := range []float64{-9, 1, -9e15, 1e15 + 1} {
		d.ping(0, 0, fields{"F": event.FloatValue(f)})
	}
	d.expect("P", "0 0.9", counts{})
}

func TestAJoinKeepsAStragglerInItsPlace(t *testing.T) {
	d := example(t, `
steps:
  - join:
      primary:
        - filter: N == 0
      secondary:
        - filter: N > 0
    keep: 10s
    take: {Partner: N}
`)
	for n, at := range []int{20, 15, 17, 15, 10} {
		d.ping(at, 20, numbered(n+1))
	}
	d.ping(20, 20, numbered(0))
	d.restart()
	d.ping(25, 25, numbered(0))
	d.expect("Partner", "2 4 3 1 3 1", counts{late: 1})
}

func TestPastTheLimitTheOldestAttemptFails(t *testing.T) {
	t.Parallel()
	d := example(t, `
lateness: 0s
steps:
  - pattern:
      - name: First
        when: N > 0
      - name: Then
        when: N == 0
    within: 1h
`)
	for n := range strategy.MaxAttempts {
		d.ping(0, 0, numbered(n+1))
	}
	d.expect("First.N", "", counts{})
	d.restart()
	d.ping(0, 0, numbered(1))
	d.ping(0, 0, numbered(1))
	d.ping(0, 0, numbered(0))
	d.ping(0, 0, numbered(0))
	d.expect("First.N", "3 4", counts{failed: 2})
}

func TestOnceMarksARowNearAnEmissionThatItHasLetGo(t *testing.T) {
	d := example(t, `
lateness: 0s
steps:
  - filter: N >= 0
emit: {once: 2s}
`)
	for i := range 33 {
		d.ping(10*i, 10*i, numbered(0))
	}
	d.restart()
	clear(d.emitted)
	d.ping(11, 400, numbered(1))
	d.ping(1, 400, numbered(2))
	d.expect("N", "2", counts{suppressed: 1, late: 1})
}

func TestFinishLeavesCountWindowsAndLaterDeadlinesOpen(t *testing.T) {
	const steps = `
key: K
steps:
  - split:
      Counted:
        - window: tumbling
          size: 3
          aggregate:
            Rows: count()
      Silent:
        - pattern:
            - name: First
              when: N == 1
            - not: N == 2
          within: 1m
`
	for _, c := range []struct {
		until int
		flush bool
		paths string
		left  strategy.Unfinished
	}{
		{59, false, "", strategy.Unfinished{CountWindows: 2, Deadlines: 1}},
		{60, false, "Silent", strategy.Unfinished{CountWindows: 2}},
		{0, true, "Counted Counted", strategy.Unfinished{Deadlines: 1}},
	} {
		d := example(t, steps)
		for n, key := range []string{"b", "a", "b"} {
			d.ping(0, 0, fields{"K": event.StringValue(key), "N": event.IntValue(int64(n))})
		}
		if left := d.Finish(second(c.until), c.flush); !slices.Equal(left, []strategy.Unfinished{c.left}) {
			t.Errorf("%+v: left %+v", c, left)
		}
		d.expect("Path", c.paths, counts{})
	}
}
