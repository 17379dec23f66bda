package strategy

import (
	"slices"

	"example.com/eddy/event"
)

// Divisible reports whether, on input in time order, several copies of s that
// each take some of the keys give its rows between them, in an order that
// [Strategy.Rank] can restore. If so, it returns the slots of the key in each
// input's payload; none where s has no state, and any division will do.
func (s *Strategy) Divisible() (keySlots [][]int, ok bool) {
	closers := len(s.timers)
	for _, k := range s.keepers {
		if _, is := k.(*countStep); is {
			closers++
		}
	}
	// A window that a summary opens has no event to rank it by, and a check for duplicates spans the keys.
	if closers > 1 || s.Emits.IDSlot != event.NoSlot || len(s.keepers) > 0 && len(s.keys.read) == 0 {
		return nil, false
	}
	keySlots = make([][]int, len(s.inputs))
	if len(s.keepers) == 0 {
		return keySlots, true
	}
	for i, in := range s.inputs {
		for _, part := range s.keys.read {
			load := slices.IndexFunc(in.loadKey, func(a assignment) bool { return a.to == part.from })
			if load < 0 || in.loadKey[load].from == event.NoSlot || in.loadKey[load].from >= in.Event.Sent {
				return nil, false
			}
			keySlots[i] = append(keySlots[i], in.loadKey[load].from)
		}
	}
	return keySlots, true
}

// Divide tells s that it is one of that many copies, which share its allowance of idle keys.
func (s *Strategy) Divide(copies int) {
	s.keys.sweepFloor = SweepFloor / copies
	s.keys.sweepAt = s.keys.sweepFloor
}

// Rank returns the ID of the event whose turn it is or, in the turn of a deadline, of the one that set it.
func (s *Strategy) Rank() uint64 { return s.rank }

// Clock is all that the steps of an immediate strategy know of the events of other keys.
type Clock struct{ Watermark, Now event.Time }

// Dealable reports whether copies of s that each take some of the keys give its rows between them, in
// whatever order the events come, if they are told its clock. It is false where there is no state to divide.
func (s *Strategy) Dealable() bool {
	_, divisible := s.Divisible()
	return divisible && !s.ordered && len(s.keepers) > 0 && len(s.ancestors) == 0
}

// Deal has a dealable strategy only keep time, and give its events to deal, with the numbers of their inputs.
func (s *Strategy) Deal(deal func(input int, e *event.Event, clock Clock)) { s.deal = deal }

// TakeDealt is [Input.Take] for an event that another copy of the strategy has dealt.
func (in *Input) TakeDealt(e *event.Event, clock Clock) {
	s := in.Strategy
	s.watermark, s.now = clock.Watermark, clock.Now
	s.process(in, e, rowTime(e, s.byArrival))
}
