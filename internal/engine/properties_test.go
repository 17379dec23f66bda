package engine_test

import (
	"slices"
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"

	"example.com/eddy/event"
)

// holds checks that the engine does what the model does with drawn strategies and traffic.
func holds(t *testing.T, draw func(*world) []*plan) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		if plans := draw(w); len(plans) == 1 && w.oneIn(4) {
			w.scattered(plans[0]).check(t)
		} else {
			w.traffic(plans...).check(t)
		}
	})
}

func TestEachStep(t *testing.T) {
	for name, draw := range map[string]drawer{
		"sliding count": drawSlidingCount, "sliding time": drawSlidingTime, "landmark": drawLandmark,
		"tumbling count": drawTumblingCount, "tumbling time": drawTumblingTime, "hopping": drawHopping,
		"align first": drawAlignFirst, "size from a field": drawSizeField, "session": drawSession,
		"pattern": drawPattern, "split": drawSplit, "join": drawJoin,
	} {
		t.Run(name, func(t *testing.T) { holds(t, func(w *world) []*plan { return []*plan{w.plan(draw)} }) })
	}
}

// TestEveryAggregate puts every function of every type into one window, for each way in which rows can leave it.
func TestEveryAggregate(t *testing.T) {
	for _, c := range inputColumns[1:7] {
		t.Run(c.kind.String(), func(t *testing.T) {
			holds(t, func(w *world) []*plan {
				var win window
				for _, f := range functions {
					// An overflowing sum would hide the rest.
					if slices.Contains(f.takes, c.kind) && (f.name != "sum" || w.oneIn(2)) {
						win.aggregates = append(win.aggregates, w.aggregate(f.name, c))
					}
				}
				p := w.plan()
				p.steps = []step{pick(w.dice, win.slidingTime(w.units(1, 40), false), win.slidingCount(w.between(1, 20), false),
					win.landmark(nil, false), win.session(w.units(1, 6)))}
				return []*plan{p}
			})
		})
	}
}

func TestStepsInARow(t *testing.T) {
	holds(t, func(w *world) []*plan { return []*plan{w.anyPlan()} })
}

func (w *world) anyPlan() *plan { return w.plan(slices.Repeat([]drawer{drawAny}, w.between(2, 3))...) }

func TestOnce(t *testing.T) {
	holds(t, func(w *world) []*plan {
		p := w.plan(pick(w.dice, drawFilter, drawAny))
		p.once = w.units(2, 8)
		return []*plan{p}
	})
}

func TestForget(t *testing.T) {
	holds(t, func(w *world) []*plan {
		p := w.plan(drawAny)
		p.forget, p.once = w.units(1, 12), pick(w.dice, 0, w.units(2, 20))
		return []*plan{p}
	})
}

// chain draws strategies of which each reads an earlier one, and perhaps an input too.
func (w *world) chain() []*plan {
	plans := []*plan{w.plan(drawPlain)}
	for range w.between(1, 2) {
		up := pick(w.dice, plans...)
		from, s := []string{up.name}, up.shape
		if w.oneIn(2) {
			from = append(from, pick(w.dice, "Pong", "Ping"))
			s.add(inputColumns...)
		}
		plans = append(plans, w.planFrom(from, s, drawPlain))
	}
	return plans
}

func TestChainedStrategies(t *testing.T) { holds(t, (*world).chain) }

func TestCalendarWindows(t *testing.T) {
	changes := []struct{ zone, at string }{
		{"UTC", "2024-02-29T00:00:00Z"}, {"UTC", "1970-01-01T00:00:00Z"}, {"Asia/Kathmandu", "2026-01-01T00:00:00Z"},
		{"America/New_York", "2026-03-08T07:00:00Z"}, {"America/New_York", "2026-11-01T06:00:00Z"},
		{"Europe/Berlin", "2026-03-29T01:00:00Z"}, {"Europe/Berlin", "2026-10-25T01:00:00Z"},
		{"America/Havana", "2026-03-08T05:00:00Z"}, {"America/Havana", "2026-11-01T05:00:00Z"}, // Midnight is skipped, or comes twice.
		{"America/St_Johns", "2026-11-01T04:30:00Z"}, {"Australia/Sydney", "2026-04-04T16:00:00Z"},
	}
	const quarter = 15 * time.Minute
	grids := []grid{
		{size: event.Day, every: event.Day}, {size: 2 * event.Day, every: event.Day}, {size: event.Day, every: 6 * time.Hour},
		{size: event.Week, every: event.Week}, {size: 2 * event.Week, every: event.Week}, {size: event.Week, every: event.Day},
		{size: 2 * time.Hour, every: 2 * time.Hour}, {size: 6 * quarter, every: 6 * quarter}, {size: time.Hour, every: time.Hour},
		{size: 2 * time.Hour, every: 2 * quarter}, {size: 3 * time.Hour, every: 2 * time.Hour},
		{size: 1, every: 1, months: true}, {size: 3, every: 3, months: true}, {size: 3, every: 1, months: true},
	}
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		change, g := pick(w.dice, changes...), pick(w.dice, grids...)
		var err error
		if g.zone, err = time.LoadLocation(change.zone); err != nil {
			t.Fatal(err)
		}
		if g.offset = pick(w.dice, 0, 0, quarter, 6*quarter, 10*quarter, 17*time.Hour); !g.months {
			g.offset %= g.every
		}
		w.unit = pick(w.dice, quarter, quarter, 3*time.Hour, 2*event.Day)
		w.start = instant(change.at).Add(-w.units(0, 30))
		w.huge = false
		w.traffic(w.plan(func(w *world, s *shape) step { return w.window(s, true).aligned(g.yaml(), g.spans) })).check(t)
	})
}
