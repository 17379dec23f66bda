package engine_test

// The model is the rules of strategies written as plainly as possible: it keeps every row,
// searches lists from end to end, and recomputes each aggregate with math/big.
// It shares no logic with the engine. This file is its clock.

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"example.com/eddy/event"
)

// liveWithin is how soon after its time an event must arrive to make its input live.
const liveWithin = 5 * time.Minute

// fields are a row's values by name. A null may be absent, and an object's fields are named "Object.Field".
type fields map[string]event.Value

type row struct {
	event  string
	time   event.Time
	fields fields
	// arrival is set by the model.
	arrival event.Time
}

func (r row) with(more fields) row {
	r.fields = maps.Clone(r.fields)
	maps.Copy(r.fields, more)
	return r
}

// step is one step of a strategy: as its author writes it, and as the model runs it.
type step struct {
	yaml string
	// waits says that it has deadlines, which makes its strategy ordered.
	waits bool
	start func(m *modelStrategy, pass func(row)) func(row)
}

type deadline struct {
	at           event.Time
	step, opened int
	key          *modelKey
	ofPattern    bool
	fire         func()
}

type modelKey struct {
	fields    fields
	seen      event.Time
	states    map[group]any
	emissions []event.Time
}

type group struct {
	step int
	by   string
}

type modelStrategy struct {
	*plan
	model    *model
	first    func(row)
	steps    int
	upstream []*modelStrategy // The ordered ones, as far back as event times carry.
	ordered  bool
	untimed  bool // All its events are timed by arrival.
	lateness time.Duration

	newest, movedAt event.Time
	live            bool
	released        event.Time // The furthest point ever.
	passed          event.Time // The watermark, as far as it has been released.
	time            event.Time // What forget goes by.
	held            []row
	deadlines       []*deadline
	opened          int

	keys map[string]*modelKey
	// Of the current turn: one event, or one deadline.
	key            *modelKey
	turn, failures int
	late           bool
}

type model struct {
	*outcome
	now        event.Time
	strategies []*modelStrategy
}

func newModel(plans []*plan) *model {
	m := &model{outcome: newOutcome(plans), now: event.Beginning}
	for _, p := range plans {
		s := &modelStrategy{
			plan: p, model: m, keys: map[string]*modelKey{},
			newest: event.Beginning, released: event.Beginning, passed: event.Beginning, time: event.Beginning,
		}
		for _, up := range m.strategies {
			if slices.Contains(p.from, up.name) && !p.byArrival {
				if s.upstream = append(s.upstream, up.upstream...); up.ordered {
					s.upstream = append(s.upstream, up)
				}
			}
		}
		s.ordered = p.saysOrdered || waits(p.steps) || len(s.upstream) > 0 && len(p.from) > 1
		s.untimed = p.byArrival || !slices.ContainsFunc(p.from, func(name string) bool {
			return !slices.ContainsFunc(m.strategies, func(up *modelStrategy) bool { return up.name == name && up.untimed })
		})
		switch {
		case p.saysLateness != nil:
			s.lateness = *p.saysLateness
		case !s.ordered:
			s.lateness = event.Day
		case !s.untimed:
			s.lateness = 10 * time.Second
		}
		s.first = s.chain(p.steps, s.emit)
		m.strategies = append(m.strategies, s)
	}
	return m
}

func waits(steps []step) bool {
	return slices.ContainsFunc(steps, func(s step) bool { return s.waits })
}

func (m *model) receive(r row) {
	m.hand(r, m.now.Sub(r.time) <= liveWithin)
	m.release()
}

func (m *model) hand(r row, live bool) {
	for _, s := range m.strategies {
		if !slices.Contains(s.from, r.event) {
			continue
		}
		own := r
		if own.arrival = m.now; s.byArrival {
			own.time = m.now
		}
		if t := min(own.time, m.now); t > s.newest {
			s.newest, s.movedAt, s.live = t, m.now, live || s.byArrival
		}
		s.held = append(s.held, own)
	}
}

// advance visits every moment at which any strategy's quiet reaches anything that waits, and the one before.
func (m *model) advance(to event.Time) {
	for m.now < to {
		next := to
		for _, clock := range m.strategies {
			for _, s := range m.strategies {
				for _, t := range s.waiting() {
					if at := clock.movedAt.Add(t.Sub(clock.watermark())); clock.live && at > m.now {
						next = min(next, max(at-1, m.now+1))
					}
				}
			}
		}
		m.now = next
		m.release()
	}
}

func (s *modelStrategy) waiting() (times []event.Time) {
	for _, r := range s.held {
		times = append(times, r.time)
	}
	for _, d := range s.deadlines {
		times = append(times, d.at)
	}
	return times
}

func (s *modelStrategy) watermark() event.Time { return s.newest.Add(-s.lateness) }

func (m *model) release() {
	for _, s := range m.strategies {
		if !s.ordered {
			s.answer()
			continue
		}
		limit := s.watermark()
		if s.live {
			limit = limit.Add(m.now.Sub(s.movedAt))
		}
		for _, up := range s.upstream {
			if up.newest != event.Beginning {
				limit = min(limit, up.beforeDeadlines(up.released))
			}
		}
		s.run(max(s.released, limit), func(d *deadline) bool { return d.at <= limit })
		s.released = max(s.released, limit)
	}
}

func (m *model) finish(until event.Time) {
	m.advance(until)
	for _, s := range m.strategies {
		if s.ordered {
			s.run(event.End, func(d *deadline) bool { return !d.ofPattern || d.at <= m.now })
		} else {
			s.answer()
		}
	}
}

// answer takes an immediate strategy's events as they came.
func (s *modelStrategy) answer() {
	for _, r := range s.held {
		s.pass(r.time)
		s.take(r)
	}
	s.held = nil
}

func (s *modelStrategy) pass(t event.Time) { s.passed = max(s.passed, min(t, s.watermark())) }

// beforeDeadlines cuts t short of any deadline that waits, for that has not been released.
func (s *modelStrategy) beforeDeadlines(t event.Time) event.Time {
	for _, d := range s.deadlines {
		t = min(t, d.at-1)
	}
	return t
}

// run takes the held events up to a time, and the deadlines that are due, in time order.
func (s *modelStrategy) run(eventsTo event.Time, due func(*deadline) bool) {
	slices.SortStableFunc(s.held, func(a, b row) int { return cmp.Compare(a.time, b.time) })
	for {
		slices.SortFunc(s.deadlines, func(a, b *deadline) int {
			return cmp.Or(cmp.Compare(a.at, b.at), a.step-b.step, a.opened-b.opened)
		})
		d, hasEvent := slices.IndexFunc(s.deadlines, due), len(s.held) > 0 && s.held[0].time <= eventsTo
		switch {
		case d >= 0 && (!hasEvent || s.deadlines[d].at <= s.held[0].time):
			s.fire(s.deadlines[d])
		case hasEvent:
			r := s.held[0]
			s.held = s.held[1:]
			s.pass(s.beforeDeadlines(max(r.time, s.released)))
			s.take(r)
		default:
			return
		}
	}
}

func (s *modelStrategy) take(r row) {
	s.moveTime(min(r.time, r.arrival))
	key := r.fields.only(s.keyFields)
	for _, v := range key {
		if v.IsNull() {
			s.count().noKey++
			return
		}
	}
	name := key.String()
	if s.keys[name] == nil {
		s.keys[name] = &modelKey{fields: key, states: map[group]any{}}
	}
	s.keys[name].seen = s.time
	s.inTurn(s.keys[name], func() { s.first(r) })
}

func (s *modelStrategy) fire(d *deadline) {
	s.pass(d.at - 1)
	if s.moveTime(d.at - 1); slices.Contains(s.deadlines, d) {
		s.cancel(d)
		s.inTurn(d.key, d.fire)
	}
}

func (s *modelStrategy) inTurn(key *modelKey, work func()) {
	s.key, s.late, s.failures = key, false, 0
	s.turn++
	if work(); s.late {
		s.count().late++
	}
	s.count().failed += uint64(min(s.failures, 1))
}

func (s *modelStrategy) moveTime(t event.Time) {
	s.time = max(s.time, t)
	for name, key := range s.keys {
		if s.forget > 0 && s.time.Sub(key.seen) >= s.forget {
			delete(s.keys, name)
			s.deadlines = slices.DeleteFunc(s.deadlines, func(d *deadline) bool { return d.key == key })
		}
	}
}

func (s *modelStrategy) emit(r row) {
	for _, t := range s.key.emissions {
		if r.time.Sub(t).Abs() < s.once {
			s.count().suppressed++
			return
		}
	}
	s.key.emissions = append(s.key.emissions, r.time)
	r.event = s.name
	s.model.record(r)
	s.model.hand(r, s.live)
}

func (s *modelStrategy) count() *counts { return s.model.counts[s.name] }

// chain starts steps in their order, each passing to the next.
func (s *modelStrategy) chain(steps []step, out func(row)) func(row) {
	takes := make([]func(row), len(steps)+1)
	for i, st := range steps {
		takes[i] = st.start(s, func(r row) { takes[i+1](r) })
	}
	takes[len(steps)] = out
	return takes[0]
}

// number gives a step its place among equal deadlines, and a name for its state.
func (s *modelStrategy) number() int {
	s.steps++
	return s.steps
}

func (s *modelStrategy) schedule(step int, at event.Time, fire func()) *deadline {
	s.opened++
	d := &deadline{at: at, step: step, opened: s.opened, key: s.key, fire: fire}
	s.deadlines = append(s.deadlines, d)
	return d
}

func (s *modelStrategy) cancel(d *deadline) { s.deadlines = without(s.deadlines, d) }

// stateOf returns what a step keeps for the current key and one of its groups.
func stateOf[T any](s *modelStrategy, step int, by fields) *T {
	g := group{step, by.String()}
	if s.key.states[g] == nil {
		s.key.states[g] = new(T)
	}
	return s.key.states[g].(*T)
}

func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(other T) bool { return other == item })
}

func inTimeOrder(rows []row) []row {
	return slices.SortedStableFunc(slices.Values(rows), func(a, b row) int { return cmp.Compare(a.time, b.time) })
}
