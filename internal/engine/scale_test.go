package engine_test

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"example.com/eddy/event"
	"example.com/eddy/internal/strategy"
)

// examples draws a few large scripts, which cost too much to search or shrink.
func examples(t *testing.T, n int, draw func(*world) script, check func(script) string) {
	t.Parallel()
	for seed := range n {
		s := rapid.Custom(func(t *rapid.T) script { return draw(newWorld(t)) }).Example(seed)
		if difference := check(s); difference != "" {
			t.Fatalf("example %d differs in %s\n%s", seed, difference, s.yaml())
		}
	}
}

// stream sends n events a unit apart, one in five of them behind by up to so many units.
func (w *world) stream(p *plan, n, behind int) script {
	s := script{plans: []*plan{p}, until: w.start}
	for i := range n {
		s.until = s.until.Add(w.unit)
		at := s.until
		if w.oneIn(5) {
			at = at.Add(-w.units(1, behind))
		}
		s.moves = append(s.moves, move{s.until, w.row(i, 1, at)})
	}
	return s
}

func TestWindowsOfHundredsOfRows(t *testing.T) {
	examples(t, 4, func(w *world) script {
		var win window
		for _, f := range []string{"sum", "min", "max", "first", "last", "distinct", "median", "list"} {
			win.aggregates = append(win.aggregates, w.aggregate(f, inputColumns[0]))
		}
		steps := []step{win.slidingTime(150*w.unit, false)}
		return w.stream(&plan{name: "Out", from: []string{"Ping", "Pong"}, steps: steps}, 600, 200)
	}, func(s script) string {
		upsets := make([]upset, len(s.moves))
		upsets[200].Restart, upsets[450].Restart = true, true
		return s.run(t, upsets).differs(s.model(), 0)
	})
}

// TestWarmingManyKeys has enough keys for Warm to do its work, which it skips for a few.
func TestWarmingManyKeys(t *testing.T) {
	const keys = 2500
	examples(t, 12, func(w *world) script {
		p := w.plan(drawAny, drawSlidingTime)
		for len(p.keyFields) != 1 {
			p = w.plan(drawAny, drawSlidingTime)
		}
		p.once = pick(w.dice, 0, w.unit)
		s, sample := w.traffic(p), w.row(0, 1, w.start)
		var crowd []move
		for i := range keys + keys/2 {
			r := sample.with(fields{"K": event.StringValue(fmt.Sprint(i % keys))})
			r.event, r.time = "Ping", w.start.Add(time.Duration(i/500-8)*w.unit)
			crowd = append(crowd, move{r.time, &r})
		}
		s.moves = append(crowd, s.moves...)
		return s
	}, func(s script) string {
		upsets := make([]upset, len(s.moves))
		for i := 0; i < len(upsets); i += upsets[i].Warm {
			upsets[i].Warm = 1 + i%300
		}
		return s.run(t, upsets).differs(s.run(t, nil), 0)
	})
}

func TestSilentKeysAreFreedUnasked(t *testing.T) {
	t.Parallel()
	d := newDriver(t, inputs+`---
kind: strategy
name: Out
from: Ping
key: K
lateness: 0s
steps:
  - window: sliding
    size: 1s
    aggregate:
      Rows: count()
  - filter: Rows > 1
`)
	const keys = strategy.SweepFloor + 1000
	for i := range keys {
		at := event.Time(i) * event.Time(time.Second)
		d.accept(d.eventOf(row{event: "Ping", time: at, fields: fields{"K": event.StringValue(fmt.Sprint(i))}}, at))
	}
	if kept := d.Strategies()[0].Keys(); kept > keys/100 {
		t.Errorf("of %d keys, all silent but the last, %d are kept", keys, kept)
	}
}

func TestAFewSilentKeysAreFreedAtACheckpoint(t *testing.T) {
	d := example(t, "\nkey: K\nlateness: 0s\nsteps: [{window: sliding, size: 1s, aggregate: {Rows: count()}}]")
	for i := range 100 {
		d.ping(10*i, 10*i, fields{"K": event.StringValue(fmt.Sprint(i))})
	}
	if d.checkpoint(); d.Strategies()[0].Keys() != 1 {
		t.Errorf("of 100 keys, all silent but the last, %d are kept", d.Strategies()[0].Keys())
	}
}
