package strategy

import (
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/timeline"
	"example.com/eddy/internal/wire"
)

// Save appends all the state of s: what belongs to no key, and then each key by itself.
func (s *Strategy) Save(b []byte) []byte {
	for _, n := range s.counters() {
		b = wire.AppendUint(b, *n)
	}
	for _, t := range s.times() {
		b = wire.AppendTime(b, *t)
	}
	b = wire.AppendLen(wire.AppendBool(b, s.live), s.held.Len())
	for _, h := range s.held.Sorted() {
		b = s.saveEvent(wire.AppendUint(wire.AppendTime(b, h.Time), h.Seq), h.Item.event)
	}
	b = wire.AppendLen(b, s.keys.len())
	for key := range s.keys.all() {
		b = s.saveKey(b, key)
	}
	return b
}

// Load reads what Save wrote into an empty strategy of the same definition.
func (s *Strategy) Load(r *wire.Reader) {
	for _, n := range s.counters() {
		*n = r.Uint()
	}
	for _, t := range s.times() {
		*t = r.Time()
	}
	s.live = r.Bool()
	for range r.Len() {
		s.held.Push(timeline.Place{Time: r.Time(), Seq: r.Uint()}, s.loadEvent(r))
	}
	for range r.Len() {
		s.loadKey(r)
	}
	s.keys.sweepAt = max(SweepFloor, s.keys.len()+s.keys.made)
	s.keys.made = 0
	s.findDue()
}

func (s *Strategy) counters() []*uint64 {
	all := []*uint64{&s.Counts.In, &s.Counts.Emitted}
	for i := range s.Counts.Outcomes {
		all = append(all, &s.Counts.Outcomes[i])
	}
	return all
}

func (s *Strategy) times() []*event.Time {
	all := []*event.Time{&s.newest, &s.movedAt, &s.released, &s.watermark, &s.now}
	for _, t := range s.timers {
		if w, is := t.(*timedStep); is {
			all = append(all, &w.timed.Fired)
		}
	}
	return all
}

func (s *Strategy) saveKey(b []byte, key int32) []byte {
	b = wire.AppendBytes(b, s.keys.names[key])
	if s.forget > 0 {
		b = wire.AppendTime(b, s.keys.seen[key])
	}
	for _, k := range s.keepers {
		b = k.save(b, key)
	}
	return b
}

func (s *Strategy) loadKey(r *wire.Reader) {
	name := r.Bytes()
	if len(name) == 0 {
		r.Fail()
		return
	}
	key, _ := s.keys.number(name)
	if s.forget > 0 {
		*at(&s.keys.seen, key) = r.Time()
	}
	for _, k := range s.keepers {
		k.load(r, key)
	}
}

func (s *Strategy) saveEvent(b []byte, e *event.Event) []byte {
	input := slices.IndexFunc(s.inputs, func(in *Input) bool { return in.Event == e.Definition })
	return wire.AppendEvent(wire.AppendLen(b, input), e)
}

func (s *Strategy) loadEvent(r *wire.Reader) heldEvent {
	in := s.inputs[r.Index(len(s.inputs))]
	e := r.Event(in.Event)
	return heldEvent{in, e.Clone()}
}
