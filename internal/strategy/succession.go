package strategy

import (
	"maps"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/wire"
)

// A new version of a strategy gets its state in one of two ways. If the old one
// has all of it, the new one adopts that. If not, a rehearsal of the new one reads
// the journal, has the unchanged steps grafted on, succeeds the old one, and is adopted in turn.

// Adopt takes over the state of old, which must not be used again, in a time that does not depend on its size.
// s is new, and [Strategy.CanAdopt] holds. A checkpoint of old goes on in s only if their shapes are the same.
func (s *Strategy) Adopt(old *Strategy) {
	if old.forget > 0 && old.forget != s.forget {
		old.Sweep() // Or what it has forgotten would come back.
	}
	for i, n := range old.counters() {
		*s.counters()[i] = *n
	}
	for i, t := range old.clockTimes() {
		*s.clockTimes()[i] = *t
	}
	if s.waits && old.waits {
		s.cap, s.bound, s.heardAt = old.cap, old.bound, old.heardAt
	}
	for _, n := range old.nodes {
		s.restoreCount(n.name, n.out)
	}
	s.live, s.mode, s.frontiers, s.backlogs, s.held = old.live, old.mode, old.frontiers, maps.Clone(old.backlogs), old.held
	s.keys.dictionary, s.keys.seen, s.keys.made, s.keys.sweepAt = old.keys.dictionary, old.keys.seen, old.keys.made, old.keys.sweepAt
	if s.Shape == old.Shape {
		s.changes = old.changes
	}
	for i, k := range s.kept(old) {
		s.keepers[i].adopt(k)
	}
	if s.once != nil && old.once != nil {
		s.once.adopt(old.once)
	}
	for i, in := range s.inputs {
		if was := old.inputs[i].Event; !was.Matches(in.Event) {
			s.upgradeEvents(Upgrade(was.Fields, in.Event), was.Name)
		}
	}
	s.findCeiling()
	s.findDue()
}

// upgradeEvents gives the events of a name that s holds on to their new fields.
func (s *Strategy) upgradeEvents(upgrade func(*event.Event), name string) {
	one := func(e *event.Event) {
		if e != nil && e.Definition.Name == name {
			upgrade(e)
		}
	}
	for _, h := range s.held.Sorted() {
		one(h.Item.event)
	}
	for _, k := range s.keepers {
		if p, is := k.(*patternStep); is && p.keepsEvent {
			for _, search := range p.keys {
				for _, a := range search.attempts {
					one(a.event)
				}
			}
		}
	}
}

func (g *groups) adoptGroups(old *groups) {
	g.window, g.dictionary, g.members = old.window, old.dictionary, old.members
}

func (w *slidingStep) adopt(k keeper) {
	old := k.(*slidingStep)
	w.adoptGroups(&old.groups)
	w.sliding = old.sliding
}

func (w *landmarkStep) adopt(k keeper) {
	old := k.(*landmarkStep)
	w.adoptGroups(&old.groups)
	w.running = old.running
}

func (w *countStep) adopt(k keeper) {
	old := k.(*countStep)
	w.adoptGroups(&old.groups)
	w.running = old.running
}

func (w *timedStep) adopt(k keeper) {
	old := k.(*timedStep)
	w.adoptGroups(&old.groups)
	w.timed = old.timed
}

func (p *patternStep) adopt(k keeper) {
	old := k.(*patternStep)
	p.keys, p.deadlines, p.rows = old.keys, old.deadlines, old.rows
}

func (j *joinStep) adopt(k keeper) { j.keys = k.(*joinStep).keys }
func (o *once) adopt(k keeper)     { o.keys = k.(*once).keys }

// through returns the time up to which s has taken the events that it was given.
func (s *Strategy) through() event.Time {
	if !s.ordered {
		return event.End
	}
	return s.released
}

// KeepUp releases s as far as other has got, so that it holds no event that other has taken.
func (s *Strategy) KeepUp(other *Strategy) {
	switch {
	case !s.ordered || !s.hadEvent():
	case other.ordered:
		s.releaseTo(other.released)
	default:
		for s.held.Len() > 0 {
			s.releaseTo(s.held.FirstTime())
		}
	}
}

// Graft gives the steps that s keeps their state from old, which has had the same part of the journal. Both are rehearsing.
func (s *Strategy) Graft(old *Strategy) error {
	old.KeepUp(s)
	s.KeepUp(old)
	var kept, from []keeper
	for i, k := range s.kept(old) {
		if k != nil {
			kept, from = append(kept, s.keepers[i]), append(from, k)
		}
	}
	for key := range s.keys.all() {
		s.changes.touch(s, key)
		for _, k := range kept {
			k.drop(key)
		}
	}
	var saved []byte
	for oldKey := range old.keys.all() {
		if old.forgotten(oldKey) {
			continue
		}
		key := s.keyLike(old, oldKey)
		for i, k := range kept {
			saved = from[i].save(saved[:0], oldKey)
			r := wire.NewReader(slices.Clone(saved))
			if k.load(&r, key); r.Err() != nil {
				return r.Err()
			}
		}
	}
	for i, k := range kept {
		if w, is := k.(*timedStep); is {
			w.timed.Fired = from[i].(*timedStep).timed.Fired
		}
	}
	s.findDue()
	return nil
}

// keyLike returns the number in s of one of old's keys, ready to be changed.
func (s *Strategy) keyLike(old *Strategy, oldKey int32) int32 {
	key, added := s.keys.number(old.keys.nameOf(oldKey))
	if s.changes.touch(s, key); added && s.forget > 0 {
		if *at(&s.keys.seen, key) = s.now; old.forget > 0 {
			s.keys.seen[key] = old.keys.seen[oldKey]
		}
	}
	return key
}

// Yield has a live s answer all that the next version has taken, and be done with what the one before it answered.
func (s *Strategy) Yield(next *Strategy) {
	s.KeepUp(next)
	until := event.Beginning
	for _, h := range s.held.Sorted() {
		if s.wasAnswered(h.Item.event, h.Time) {
			until = h.Time
		}
	}
	s.releaseTo(until)
}

// CloseLike closes the windows of a rehearsing s that the version before has closed already.
func (s *Strategy) CloseLike(old *Strategy) {
	if len(old.timers) > 0 {
		s.KeepUp(old)
	}
}

// Succeed ends a rehearsal, at a position up to which both it and old have had the journal. old is nil for a new
// strategy. It has yielded to s, so each event is answered once: by old if old has taken it, and else by s.
// What the rehearsal emitted was never seen, so the totals and the periods of `once` are old's.
func (s *Strategy) Succeed(old *Strategy, position uint64) {
	s.Counts, s.muted = Counts{In: s.Counts.In}, false
	if old != nil {
		s.Counts.Emitted, s.Counts.Outcomes = old.Counts.Emitted, old.Counts.Outcomes
		s.answered, s.answeredUntil = position, old.through()
	}
	s.nodes[len(s.nodes)-1].out = s.Counts.Emitted
	if s.once == nil {
		return
	}
	for key, e := range s.once.keys {
		if len(e.list) > 0 {
			s.changes.touch(s, int32(key))
			s.once.drop(int32(key))
		}
	}
	if old == nil || old.once == nil || old.keys.fields != s.keys.fields {
		return
	}
	for oldKey, e := range old.once.keys {
		if len(e.list) > 0 && !old.forgotten(int32(oldKey)) {
			*at(&s.once.keys, s.keyLike(old, int32(oldKey))) = e
		}
	}
}
