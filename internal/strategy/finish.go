package strategy

import (
	"slices"

	"example.com/eddy/event"
)

// Unfinished is what the end of input leaves open.
type Unfinished struct {
	CountWindows int // Tumbling windows that are not full.
	Deadlines    int // Attempts that would match at a later deadline.
}

// Finish ends the input: everything up to the time until is released, and every
// time window closes. With flush, so does every tumbling count window. Upstream
// strategies must have finished.
func (s *Strategy) Finish(until event.Time, flush bool) (left Unfinished) {
	s.releaseTo(until)
	var windows []timer
	for _, t := range s.timers {
		if _, is := t.(*timedStep); is {
			windows = append(windows, t)
		}
	}
	// What is still held came from windows upstream that closed after until.
	for s.held.Len() > 0 {
		s.closeWindows(windows, s.held.FirstTime())
		s.releaseHeld()
	}
	if !flush {
		s.closeWindows(windows, event.End-1) // In time order, since no count window needs its own to go first.
	}
	before := 0 // How many of windows come before the step.
	for _, k := range s.keepers {
		switch k := k.(type) {
		case *timedStep:
			before++
		case *countStep:
			s.closeWindows(windows[:before], event.End-1)
			left.CountWindows += k.finish(flush)
		}
	}
	s.closeWindows(windows, event.End-1)
	for _, t := range s.timers {
		if p, is := t.(*patternStep); is {
			left.Deadlines += p.awaitingSilence()
		}
	}
	return left
}

func (s *Strategy) closeWindows(windows []timer, limit event.Time) {
	ready := func(t timer) bool { deadline, _ := t.nextDeadline(); return deadline <= limit }
	for slices.ContainsFunc(windows, ready) {
		s.fireNext(windows)
	}
}
