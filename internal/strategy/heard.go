package strategy

import (
	"time"

	"example.com/eddy/event"
)

// Heard is what a partition knows of all the others, once it has taken their visitors. Those come in no order
// among themselves, so a strategy that waits for them lets neither its events nor silence move it further than this.
type Heard struct {
	// At is a moment before which nothing more will arrive anywhere.
	At event.Time
	// Stalled is how much of the time since the last one does not count as silence, as a partition was away.
	Stalled time.Duration
	// Events lacks those of which nothing is known.
	Events map[string]Reach
}

// Reach is how far the events of one name have come, in all partitions.
type Reach struct {
	// Floor is a time that the events have reached, and before which none is still on its way.
	Floor event.Time
	// Cap and Bound are the least that its emitters pass on: see [Strategy.Passes].
	Cap, Bound event.Time
}

// Unreached is the reach of events of which nothing is known.
var Unreached = Reach{event.Beginning, event.End, event.End}

// Passes returns what a strategy of another partition that reads s must not overtake: with its watermark, and with its releases.
func (s *Strategy) Passes() (watermark, release event.Time) {
	release = min(s.Frontier(), s.bound)
	for _, up := range s.upstream {
		release = min(release, up.Frontier())
	}
	if s.ordered { // Its frontier says it all.
		return event.End, release
	}
	return s.cap, release
}

// Hear tells s. Call [Strategy.Release] next.
func (s *Strategy) Hear(h *Heard) {
	c := s.hearing(h) // Not all of it is put back, since others read what was compiled.
	s.cap, s.bound, s.heardAt, s.movedAt = c.cap, c.bound, c.heardAt, c.movedAt
}

func (s *Strategy) hearing(h *Heard) clock {
	c := s.clock
	if !c.waits {
		return c
	}
	floor, passed := event.Beginning, event.End
	c.bound = event.End
	for _, one := range append(s.upstream[:len(s.upstream):len(s.upstream)], s) {
		for _, in := range one.inputs {
			reach, known := h.Events[in.Event.Name]
			if !known {
				continue
			}
			if floor = max(floor, reach.Floor); in.Crosses {
				passed, c.bound = min(passed, reach.Cap), min(c.bound, reach.Bound)
			}
		}
	}
	if c.cap, c.heardAt = min(floor, passed, h.At), h.At; !c.untimed && c.movedAt < h.At {
		c.movedAt = min(c.movedAt.Add(h.Stalled), h.At)
	}
	return c
}

// passEvery is how often a strategy that others wait for hears, although it has nothing to release itself.
const passEvery = time.Second

// Stirs reports whether hearing that would be of any use now.
func (s *Strategy) Stirs(h *Heard) bool {
	if !s.waits || s.mode != Running {
		return false
	}
	c := s.hearing(h)
	if c.cap != s.cap || s.hadEvent() && min(s.held.FirstTime(), s.due) <= min(c.ready(h.At), c.bound) {
		return true
	}
	return s.chained && h.At.Sub(s.heardAt) >= passEvery && (c.bound != s.bound || s.ordered && c.countsQuiet())
}

// Foresee is [Strategy.Hear] for a rehearsal that has yet to get what was heard of, merged by time. Silence does not count meanwhile.
func (s *Strategy) Foresee(h *Heard) {
	if s.Hear(h); s.waits {
		s.heardAt = event.Beginning
	}
}
