package strategy

import (
	"time"

	"example.com/eddy/event"
)

// Mode is where a strategy's events come from, and what becomes of its results.
type Mode uint8

// The modes.
const (
	// Running takes events as the engine gets them.
	Running Mode = iota
	// Behind takes them from the journal, or not at all while it is stopped. It emits as usual.
	Behind
	// Recovering takes again events that it took before a crash. What they emitted is in the journal already.
	Recovering
)

// replay is how far a strategy that is not running has got in the journal.
//
// Given the journal's records in order, it makes the calls that the engine made,
// at the times that it made them, and so reaches the same state. What strategies
// upstream emitted comes from the journal, and so do their frontiers.
type replay struct {
	mode       Mode
	rehearsing bool // Its engine reads the journal, and writes none.
	muted      bool
	position   uint64     // Of the last record that it has had.
	arrival    event.Time // Of that record.
	frontiers  map[string]event.Time
}

// Mode returns the strategy's mode.
func (s *Strategy) Mode() Mode { return s.mode }

// Position returns the last record that a strategy which is not running has had.
func (s *Strategy) Position() uint64 { return s.position }

// Arrival returns when that record arrived.
func (s *Strategy) Arrival() event.Time { return s.arrival }

// SetMode changes the mode. Before going back to Running, give it every record and then [Strategy.Reach] the last.
func (s *Strategy) SetMode(mode Mode) { s.mode = mode }

// Rehearsing reports whether the strategy's engine takes its events from the journal, and writes none.
func (s *Strategy) Rehearsing() bool { return s.rehearsing }

// Rehearse says that it does.
func (s *Strategy) Rehearse() { s.rehearsing = true }

// Mute has the strategy build state and emit nothing.
func (s *Strategy) Mute() { s.muted = true }

// SetPosition tells a running strategy that is rehearsing which record the engine has reached.
func (s *Strategy) SetPosition(position uint64) { s.position = position }

// Mark notes that a running strategy has had everything up to a position, at the time now.
func (s *Strategy) Mark(position uint64, now event.Time) {
	s.position, s.arrival, s.frontiers = position, now, map[string]event.Time{}
	for _, up := range s.upstream {
		s.frontiers[up.Name] = up.Frontier()
	}
}

func (s *Strategy) frontierOf(up *Strategy) event.Time {
	if s.mode == Running {
		return up.Frontier()
	}
	if t, known := s.frontiers[up.Name]; known {
		return t
	}
	return event.End
}

// Reach moves on to a record. One that is a consequence was written by a strategy
// while the engine was settling, and so before s was released at that moment.
func (s *Strategy) Reach(position uint64, arrival event.Time, consequence bool) {
	switch {
	case !consequence:
		s.Release(arrival)
	case arrival > s.arrival:
		s.Release(arrival - 1)
	}
	s.position, s.arrival = position, arrival
}

// SawFrontier replays a change in the frontier of another strategy.
func (s *Strategy) SawFrontier(name string, t event.Time) {
	if s.frontiers == nil {
		s.frontiers = map[string]event.Time{}
	}
	s.frontiers[name] = t
}

// Skip takes a stretch in which nothing could arrive out of the quiet. Rows that
// are timed by their arrival cannot have been delayed by it.
func (s *Strategy) Skip(downtime time.Duration) {
	if !s.untimed {
		s.movedAt = s.movedAt.Add(downtime)
	}
}
