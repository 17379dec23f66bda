package filerun

import (
	"example.com/eddy/event"
	"example.com/eddy/internal/strategy"
)

// sieves keep the rows that no strategy wants from being sorted and dealt. They are for one goroutine.
type sieves struct {
	all []*strategy.Sieve // One for each listener.
	// rest is for how many more chunks they are not asked, as they dropped too little to pay.
	rest int
}

// restChunks is how long that lasts.
const restChunks = 30

// newSieves returns nil where every row is needed: by a strategy, by admission, or
// because events' IDs can be seen, which count the rows before.
func (r *Run) newSieves(in *input) *sieves {
	if in.screened || r.options.Format == packed || r.whole.ReadsEnvelopes() {
		return nil
	}
	for _, p := range in.parts {
		if !p.divided {
			return nil
		}
	}
	s := new(sieves)
	for _, listener := range r.whole.Listeners(in.definition) {
		one := listener.NewSieve()
		if one == nil {
			return nil
		}
		s.all = append(s.all, one)
	}
	return s
}

func (s *sieves) drop(row []event.Value, t event.Time) bool {
	if s == nil || s.rest > 0 {
		return false
	}
	for _, one := range s.all {
		if !one.Drops(row, t) {
			return false
		}
	}
	return true
}

// review follows each chunk.
func (s *sieves) review(kept, dropped int) {
	switch {
	case s == nil:
	case s.rest > 0:
		s.rest--
	case dropped < kept/4:
		s.rest = restChunks
	}
}
