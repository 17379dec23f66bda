package strategy

import (
	"slices"
	"time"

	"example.com/eddy/event"
)

// windowID is the same for sliding windows that hold the same rows at the same moments.
type windowID struct {
	origin           uint64
	lateness, forget time.Duration
}

// sharable returns the sliding windows of s that take at most one row for an event, as it comes.
func (s *Strategy) sharable() map[windowID]*slidingStep {
	windows := map[windowID]*slidingStep{}
	for next := s.first; !s.ordered && s.trace == nil; {
		switch st := next.(type) {
		case *slidingStep:
			windows[windowID{s.origins[slices.Index(s.keepers, keeper(st))].id, s.lateness, s.forget}], next = st, st.next
		case *entrance:
			next = st.next
		case *filterStep:
			next = st.next
		case *letStep:
			next = st.next
		case *lookupStep:
			next = st.next
		default:
			return windows
		}
	}
	return nil
}

// SharesWindowWith reports whether [ShareWindows] would have s and other keep a window between them.
func (s *Strategy) SharesWindowWith(other *Strategy) bool {
	theirs := other.sharable()
	for id := range s.sharable() {
		if theirs[id] != nil {
			return true
		}
	}
	return false
}

// ShareWindows has only the first of equal sliding windows keep rows, and the others take its results.
// The strategies must be new, get every event in the order given, and never be saved, stopped or replaced.
func ShareWindows(strategies []*Strategy) {
	first := map[windowID]*slidingStep{}
	for _, s := range strategies {
		for id, w := range s.sharable() {
			if w.twin = first[id]; w.twin == nil {
				first[id] = w
			} else {
				w.twin.guard = nil
			}
		}
	}
}

// follow gives the row what it got from the twin.
func (w *slidingStep) follow(out []event.Value) (late bool, err error) {
	copy(out, w.twin.results())
	return w.twin.wasLate, w.twin.err
}
