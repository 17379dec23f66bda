package engine_test

import (
	"math"
	"time"

	"pgregory.net/rapid"

	"example.com/eddy/event"
)

// inputs declares the events that every drawn project reads.
const inputs = `kind: payload
name: Sample
fields:
  K: string?
  G: string?
  N: int
  At: time
  Since: time?
  Hold: int?
  I: int?
  D: decimal?
  F: float?
  S: string?
  B: bool?
---
kind: event
name: Ping
payload: Sample
time: At
---
kind: event
name: Pong
payload: Sample
time: At
`

var inputColumns = []column{
	{"N", event.KindInt}, {"I", event.KindInt}, {"D", event.KindDecimal}, {"F", event.KindFloat}, {"S", event.KindString},
	{"B", event.KindBool}, age, {"K", event.KindString}, {"G", event.KindString}, {"Hold", event.KindInt},
}

// dice draws choices. The first choice is the plainest, and failures shrink towards it.
type dice struct{ *rapid.T }

func (d dice) between(least, most int) int { return rapid.IntRange(least, most).Draw(d.T, "n") }

// evenly is a number below n, without rapid's leaning to small ones.
func (d dice) evenly(n int) int { return d.between(0, 1<<16) * 7919 % 65537 % n }

func (d dice) oneIn(n int) bool { return d.evenly(n) == n-1 }

func pick[T any](d dice, choices ...T) T { return choices[d.evenly(len(choices))] }

func spell(d time.Duration) string { return string(event.AppendDuration(nil, d)) }

func instant(text string) event.Time {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		panic(err)
	}
	return event.Time(t.UnixNano())
}

func decimal(text string) event.Value {
	d, err := event.ParseDecimal(text)
	if err != nil {
		panic(err)
	}
	return event.DecimalValue(d)
}

// world draws projects and traffic. Every length is a few units, so that times often meet on an edge.
type world struct {
	dice
	unit  time.Duration
	start event.Time
	huge  bool // Whether values go to the ends of their types.
	names int
}

func newWorld(t *rapid.T) *world {
	d := dice{t}
	return &world{
		dice: d, unit: pick(d, time.Second, time.Second, time.Minute, time.Nanosecond), huge: d.oneIn(3),
		start: instant(pick(d, "2026-03-02T09:00:00Z", "2026-03-02T09:00:00Z", "1969-12-31T23:59:50Z")),
	}
}

func (w *world) units(least, most int) time.Duration {
	return time.Duration(least+w.evenly(most-least+1)) * w.unit
}

func (w *world) orNull(v event.Value) event.Value {
	if w.oneIn(6) {
		return event.Value{}
	}
	return v
}

func (w *world) row(n, keys int, at event.Time) *row {
	small := int64(w.evenly(7) - 2)
	f := fields{
		"K": event.StringValue([]string{"a", "b", "a key too long for any small buffer"}[w.evenly(keys)]),
		"G": w.orNull(event.StringValue(pick(w.dice, "g", ""))), "N": event.IntValue(int64(n)), "At": event.TimeValue(at),
		"Since": w.orNull(event.TimeValue(w.start + event.Time(small))), "Hold": w.orNull(event.IntValue(int64(w.evenly(6)))),
		"I": w.orNull(event.IntValue(small)),
		"D": w.orNull(decimal(pick(w.dice, "1", "0.1", "-2.5", "0", "19.99", "0.000000000000000001", "-0.000000000000000002"))),
		"F": w.orNull(event.FloatValue(pick(w.dice, 1, 0.1, -2.5, 0, 0.3, 1e9+0.5, 1e17))),
		"S": w.orNull(event.StringValue(pick(w.dice, "x", "y", "z", "", "é"))), "B": w.orNull(event.BoolValue(w.oneIn(2))),
	}
	if w.huge && w.oneIn(2) {
		f["I"] = event.IntValue(pick[int64](w.dice, math.MaxInt64, math.MinInt64, math.MaxInt64-1, 1<<62, -1<<62))
		f["D"] = decimal(pick(w.dice, "9999999999999999999.999999999999999999", "-9999999999999999999.999999999999999999", "5e18", "9.3"))
		f["F"] = event.FloatValue(pick(w.dice, math.MaxFloat64, -math.MaxFloat64, 1e300, -1e17, 1e-300, math.SmallestNonzeroFloat64))
		f["Since"] = event.TimeValue(instant(pick(w.dice, "1800-01-01T00:00:00Z", "2200-01-01T00:00:00Z")))
	}
	if w.oneIn(20) {
		f["K"] = event.Value{}
	}
	return &row{event: pick(w.dice, "Ping", "Ping", "Pong"), time: at, fields: f}
}

// traffic is live or a batch, with ties, stragglers, silences and senders whose clocks are ahead.
func (w *world) traffic(plans ...*plan) script {
	s, front, keys := script{plans: plans}, w.start, w.between(1, 3)
	behind, disorder := pick(w.dice, 0, 0, 0, time.Hour), pick(w.dice, 4, 2, 1000)
	s.until = front.Add(behind)
	s.moves = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) move {
		w := *w
		w.T = t
		m := move{now: event.Time(pick(w.dice, 0, 1, 1, 1, 2, 0, 3, w.evenly(30))) * event.Time(w.unit)}
		if !w.oneIn(8) {
			var shift time.Duration
			if w.oneIn(disorder) {
				shift = min(pick(w.dice, -w.units(1, 4), -w.units(1, 10), -w.units(1, 40), w.units(1, 3)), liveWithin)
			}
			m.row = w.row(0, keys, event.Time(shift))
		}
		return m
	}), pick(w.dice, 1, 10, 30), 60).Draw(w.T, "moves")
	// The moves were drawn apart from each other, so that any can be shrunk away.
	for i := range s.moves {
		m := &s.moves[i]
		front += m.now
		m.now = front.Add(behind)
		if s.until = max(s.until, m.now); m.row != nil {
			m.row.time += front
			m.row.fields["At"], m.row.fields["N"] = event.TimeValue(m.row.time), event.IntValue(int64(i))
			s.until = max(s.until, m.row.time)
		}
	}
	return s
}

// scattered is traffic in no order at all, which an ordered strategy must take as it comes: a silence
// has released it, and its lateness keeps the windows open. Only so do sessions come to merge.
func (w *world) scattered(p *plan) script {
	const spread = 40
	p.byArrival, p.saysLateness = false, new(spread*w.unit)
	s := script{plans: []*plan{p}, until: w.start.Add(3 * spread * w.unit)}
	first := w.row(0, 1, w.start)
	first.event = "Ping"
	s.moves = []move{{w.start, first}}
	for n := range w.between(5, 40) {
		s.moves = append(s.moves, move{s.until, w.row(n+1, 1, w.start.Add(w.units(1, spread)))})
	}
	return s
}
