package strategy

import (
	"maps"

	"example.com/eddy/event"
	"example.com/eddy/internal/wire"
)

// Inherit gives a new strategy of one partition the state that whole, its like on one machine, has for the keys
// that belong there. adopt gives an event its ID and Home in the partition. The leader gets the totals, but for Counts.In.
func (s *Strategy) Inherit(whole *Strategy, adopt func(*event.Event)) error {
	for i, t := range whole.times() {
		*s.times()[i] = *t
	}
	s.live, s.backlogs, s.heldEver, s.answered = whole.live, maps.Clone(whole.backlogs), whole.heldEver, s.place.Moved(whole.answered)
	if s.findCeiling(); s.waits { // Nothing more is due until it has heard of the others.
		s.cap, s.bound, s.heardAt = whole.newest, whole.released, whole.arrival
	}
	if s.place.Leads() {
		s.entered, s.Counts.Emitted, s.Counts.Outcomes = whole.entered, whole.Counts.Emitted, whole.Counts.Outcomes
		for i, n := range whole.nodes {
			s.nodes[i].out = n.out
		}
	}
	s.loadInputs(new(wire.NewReader(whole.saveInputs(nil))))
	for key := range whole.keys.all() {
		if whole.keys.recall(key); s.place.Of(KeyText(whole.keys.values)) == s.place.Own {
			if err := s.loadKey(s.keyLike(whole, key), whole.saveKey(nil, key)); err != nil {
				return err
			}
		}
	}
	for _, in := range s.inputs {
		s.upgradeEvents(adopt, in.Event.Name)
	}
	for _, h := range whole.held.Sorted() {
		in, e := s.inputs[h.Item.input], *h.Item.event
		e.Definition = in.Event
		if adopt(&e); in.Takes(&e) {
			s.held.Push(h.Place, heldEvent{in.index, e.Clone()})
		}
	}
	s.findDue()
	return nil
}
