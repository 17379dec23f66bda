package strategy

import (
	"maps"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/timeline"
	"example.com/eddy/internal/wire"
)

// StateFormat is the version of the bytes that a strategy saves.
const StateFormat = 3

// saveHeader appends the state that belongs to no key.
func (s *Strategy) saveHeader(b []byte) []byte {
	for _, n := range s.counters() {
		b = wire.AppendUint(b, *n)
	}
	for _, t := range s.times() {
		b = wire.AppendTime(b, *t)
	}
	b = wire.AppendLen(wire.AppendBool(b, s.live), len(s.nodes))
	for _, n := range s.nodes {
		b = wire.AppendUint(wire.AppendBytes(b, n.name), n.out)
	}
	for _, times := range []map[string]event.Time{s.frontiers, s.backlogs} {
		b = wire.AppendLen(b, len(times))
		for _, name := range slices.Sorted(maps.Keys(times)) {
			b = wire.AppendTime(wire.AppendBytes(b, name), times[name])
		}
	}
	b = wire.AppendLen(s.saveInputs(b), s.held.Len())
	for _, h := range s.held.Sorted() {
		b = s.saveEvent(wire.AppendUint(wire.AppendTime(b, h.Time), h.Seq), h.Item.event)
	}
	if s.waits {
		b = wire.AppendTime(wire.AppendTime(wire.AppendTime(b, s.cap), s.bound), s.heardAt)
	}
	return b
}

// LoadHeader starts loading a checkpoint into an empty strategy of its shape.
func (s *Strategy) LoadHeader(header []byte) error {
	r := new(wire.NewReader(header))
	for _, n := range s.counters() {
		*n = r.Uint()
	}
	for _, t := range s.times() {
		*t = r.Time()
	}
	s.live = r.Bool()
	for range r.Len() {
		s.restoreCount(r.Str(), r.Uint())
	}
	for range r.Len() {
		s.SawFrontier(string(r.Bytes()), r.Time())
	}
	clear(s.backlogs)
	for range r.Len() {
		name := string(r.Bytes())
		s.backlogs[name] = r.Time()
	}
	s.findCeiling()
	s.loadInputs(r)
	for range r.Len() {
		s.held.Push(timeline.Place{Time: r.Time(), Seq: r.Uint()}, s.loadEvent(r))
	}
	if r.More() && s.waits {
		s.cap, s.bound, s.heardAt = r.Time(), r.Time(), r.Time()
	}
	return r.Err()
}

// restoreCount gives a step the count that one of its name had. Labels may repeat.
func (s *Strategy) restoreCount(name string, out uint64) {
	if i := slices.IndexFunc(s.nodes, func(n *node) bool { return n.name == name && n.out == 0 }); i >= 0 {
		s.nodes[i].out = out
	}
}

// LoadKeys loads a chunk of keys, passing over those that s has. Give it the
// chunks of the newest checkpoint first, and call [Strategy.Sweep] after the last.
func (s *Strategy) LoadKeys(chunk []byte) error {
	r := new(wire.NewReader(chunk))
	for s.loadInputs(r); r.More(); {
		name, body := r.Str(), r.Bytes()
		if len(name) == 0 {
			return wire.ErrDamaged
		}
		key, added := s.keys.number(name)
		if !added {
			continue
		}
		s.changes.resize(key, len(name)+len(body))
		if s.forget > 0 {
			*at(&s.keys.seen, key) = event.Beginning
		}
		if len(body) > 0 {
			if err := s.loadKey(key, body); err != nil {
				return err
			}
		}
	}
	return r.Err()
}

func (s *Strategy) counters() []*uint64 {
	all := []*uint64{&s.position, &s.heldEver, &s.answered, &s.entered, &s.Counts.In, &s.Counts.Emitted}
	for i := range s.Counts.Outcomes {
		all = append(all, &s.Counts.Outcomes[i])
	}
	return all
}

func (s *Strategy) clockTimes() []*event.Time {
	return []*event.Time{&s.arrival, &s.newest, &s.movedAt, &s.released, &s.watermark, &s.now, &s.historyUntil, &s.answeredUntil}
}

func (s *Strategy) times() []*event.Time {
	all := s.clockTimes()
	for _, t := range s.timers {
		if w, is := t.(*timedStep); is {
			all = append(all, &w.timed.Fired)
		}
	}
	return all
}

func (s *Strategy) saveKey(b []byte, key int32) []byte {
	if s.forget > 0 {
		b = wire.AppendTime(b, s.keys.seen[key])
	}
	for _, k := range s.keepers {
		b = k.save(b, key)
	}
	return b
}

func (s *Strategy) loadKey(key int32, body []byte) error {
	r := wire.NewReader(body)
	if s.forget > 0 {
		s.keys.seen[key] = r.Time()
	}
	for _, k := range s.keepers {
		k.load(&r, key)
	}
	if r.More() {
		r.Fail()
	}
	return r.Err()
}

// saveInputs appends the fields of the events that follow, since they may be others when these are loaded.
func (s *Strategy) saveInputs(b []byte) []byte {
	for _, in := range s.inputs {
		b = wire.AppendSchema(b, in.Event.Fields)
	}
	return b
}

func (s *Strategy) loadInputs(r *wire.Reader) {
	for _, in := range s.inputs {
		in.stored = &event.Definition{Fields: r.Schema()}
		in.upgrade = Upgrade(in.stored.Fields, in.Event)
	}
}

func (s *Strategy) saveEvent(b []byte, e *event.Event) []byte {
	input := slices.IndexFunc(s.inputs, func(in *Input) bool { return in.Event.Name == e.Definition.Name })
	return wire.AppendEvent(wire.AppendLen(b, input), e)
}

func (s *Strategy) loadEvent(r *wire.Reader) heldEvent {
	in := s.inputs[r.Index(len(s.inputs))]
	e := r.Event(in.stored)
	in.upgrade(&e)
	return heldEvent{in.index, e.Clone()}
}

// Empty drops all state but the counts. Events that were held are dropped with it, and no longer count as taken.
func (s *Strategy) Empty() {
	for key := range s.keys.all() {
		s.dropState(key)
		s.keys.remove(key)
	}
	s.voidTickets()
	for _, t := range s.times() {
		*t = event.Beginning
	}
	for _, h := range s.held.Sorted() {
		if h.Item.event.Home == 0 {
			s.Counts.In--
		}
	}
	s.held, s.live, s.changes = timeline.Queue[heldEvent]{}, false, changes{}
	s.findDue()
}
