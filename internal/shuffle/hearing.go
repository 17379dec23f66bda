package shuffle

import (
	"maps"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/strategy"
)

const (
	// A gap between whole rounds is a stall from stallAfter on.
	stallAfter = 3 * time.Second
	// retriedWithin is how long, with all partitions there, a sender has to complete a request that was only partly stored.
	retriedWithin = 15 * time.Second
)

// hearing works out how far all partitions have come.
//
// A sender sends a request once all parts of the one before are stored. So when one partition reports a request's floor,
// a whole round that begins afterwards brings all earlier requests, and nothing before that floor is still to come.
// The last request has none after it: its times count once it has had the time to be completed.
type hearing struct {
	floors map[string]event.Time // As reported in earlier rounds.
	// tops are the newest times as they were at since.
	tops      map[string]event.Time
	since     time.Time
	lastRound time.Time
	at        event.Time
	// untold is a stall that the node has yet to hear of.
	untold time.Duration
}

func newHearing(now time.Time) *hearing {
	return &hearing{floors: map[string]event.Time{}, since: now, lastRound: now, at: event.Beginning}
}

func raise(times map[string]event.Time, name string, t event.Time) {
	if old, known := times[name]; !known || old < t {
		times[name] = t
	}
}

// of follows a whole round, with the others' reports.
func (h *hearing) of(reports []*node.Report, own *node.Report, now time.Time) *strategy.Heard {
	heard := &strategy.Heard{At: event.End, Events: map[string]strategy.Reach{}}
	for _, r := range reports {
		heard.At = min(heard.At, r.Clock)
	}
	h.at = max(h.at, heard.At)
	if heard.At = h.at; now.Sub(h.lastRound) > stallAfter {
		heard.Stalled, h.since = now.Sub(h.lastRound), now
	}
	heard.Stalled, h.untold = heard.Stalled+h.untold, 0
	if h.lastRound = now; now.Sub(h.since) >= retriedWithin {
		for name, top := range h.tops {
			raise(h.floors, name, top)
		}
		h.tops = nil
	}
	safe, tops := maps.Clone(h.floors), map[string]event.Time{}
	for _, r := range append(reports, own) {
		for name, tide := range r.Events {
			reach, known := heard.Events[name]
			if !known {
				reach = strategy.Unreached
			}
			if floor, known := safe[name]; known {
				reach.Floor = floor
			}
			reach.Cap, reach.Bound = min(reach.Cap, tide.Cap), min(reach.Bound, tide.Bound)
			heard.Events[name] = reach
			raise(h.floors, name, tide.Floor)
			raise(tops, name, tide.Top)
		}
	}
	for name, top := range tops {
		if h.tops == nil && top > h.floors[name] {
			h.tops, h.since = tops, now
		}
	}
	return heard
}
