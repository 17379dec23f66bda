package strategy

import (
	"slices"

	"example.com/eddy/event"
)

// Backlog says, at the time now, that events of a name are waiting to be read,
// from the time t on; or with [event.End], that none are. Until then, the
// watermark of a strategy that they feed does not pass t, and silence does not count.
func (s *Strategy) Backlog(name string, t, now event.Time) {
	if !s.fedBy(name) {
		return
	}
	held := s.ceiling != event.End
	if s.backlogs[name] = t; t == event.End {
		delete(s.backlogs, name)
	}
	if s.findCeiling(); held && s.ceiling == event.End {
		s.movedAt = now
	}
}

func (s *Strategy) findCeiling() {
	s.ceiling = event.End
	for name, t := range s.backlogs {
		if s.fedBy(name) {
			s.ceiling = min(s.ceiling, t)
		}
	}
}

// fedBy reports whether the times of that event reach s, directly or through strategies upstream.
func (s *Strategy) fedBy(name string) bool {
	reads := func(s *Strategy) bool { return !s.untimed && s.Reads(name) }
	return reads(s) || slices.ContainsFunc(s.upstream, reads)
}
