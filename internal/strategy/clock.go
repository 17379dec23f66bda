package strategy

import (
	"slices"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/timeline"
)

const (
	// LiveWithin is how near to its arrival the time of a live event is.
	LiveWithin = 5 * time.Minute

	orderedLateness   = 10 * time.Second
	immediateLateness = event.Day
)

// clock is a strategy's idea of time.
type clock struct {
	ordered   bool
	byArrival bool // It goes by arrival, whatever its events say.
	untimed   bool // All its rows' times are times of arrival.
	lateness  time.Duration
	// ancestors is the strategies that it reads, however indirectly, and
	// upstream is those of them that it must not overtake.
	ancestors, upstream []*Strategy
	// chained says that the moment of a release matters, to it or to one that reads it.
	chained bool

	newest  event.Time // The newest event time that it has had.
	movedAt event.Time // When that last moved.
	live    bool
	// released is the furthest that it has released.
	released event.Time
	// watermark is the watermark as far as it had released before the current row.
	// It never goes back, and every deadline lies after it.
	watermark event.Time
	// now is the newest time of any turn. Keys are idle by this measure.
	now event.Time
	// historyUntil is when history last arrived.
	historyUntil event.Time
	// backlogs has, for the events that feed it and wait in a backlog, how far that has been read. ceiling is the least of those.
	backlogs map[string]event.Time
	ceiling  event.Time
	// In a cluster, one that waits for other partitions goes by what it has last heard of them: see [Heard].
	waits               bool
	cap, bound, heardAt event.Time

	heldEver uint64 // Numbers the events that it holds.
	// The version before has answered the held events whose IDs are up to answered, and whose times are up to answeredUntil.
	answered      uint64
	answeredUntil event.Time
}

type heldEvent struct {
	input int
	event *event.Event
}

// mark is the watermark.
func (c *clock) mark() event.Time { return min(c.newest, c.ceiling, c.cap).Add(-c.lateness) }

func (c *clock) countsQuiet() bool { return c.live && c.ceiling == event.End }

// Ordered reports whether s takes its events in time order.
func (s *Strategy) Ordered() bool { return s.ordered }

// Live reports whether the input of s is live, as opposed to a batch.
func (s *Strategy) Live() bool { return s.live }

// ExpectOrder promises that the events from outside come in time order, each at
// its own time. Then a strategy that has no other ordered one to wait for gives
// the same rows without holding any.
func (s *Strategy) ExpectOrder() {
	if s.ordered && !s.chained {
		s.lateness, s.released = 0, event.End-1
	}
}

// Calm reports that releasing s at the time now would change nothing. It knows
// that only after [Strategy.ExpectOrder], when no more than a deadline can be waiting.
func (s *Strategy) Calm(now event.Time) bool {
	return s.released == event.End-1 && s.due > now && s.held.Len() == 0
}

// Take gives the strategy an event. An ordered strategy may hold it: call
// [Strategy.Release] next. The event is lent. fromLive says that a strategy
// whose input is live has emitted it.
func (in *Input) Take(e *event.Event, fromLive bool) {
	s := in.Strategy
	if e.Home == 0 { // Each event counts once, in its own partition.
		s.Counts.In++
	}
	if s.place.Divided() && !in.Takes(e) {
		return
	}
	if e.History {
		s.historyUntil = e.Arrival
	}
	t := rowTime(e, s.byArrival)
	// A sender's fast clock must not make everyone else late.
	if bounded := min(t, e.Arrival); bounded > s.newest {
		s.newest, s.movedAt = bounded, e.Arrival
		s.live = fromLive || e.Arrival.Sub(t).Abs() <= LiveWithin
	}
	switch {
	case !s.ordered:
		if s.watermark = max(s.watermark, s.mark()); s.deal != nil {
			s.now = max(s.now, min(t, e.Arrival))
			s.deal(in.index, e, Clock{s.watermark, s.now})
			return
		}
	case t <= s.frontier(): // Past a waiting deadline it goes by way of Release, which may fire that first.
		s.reach(s.frontier())
	default:
		s.heldEver++
		s.held.Push(timeline.Place{Time: t, Seq: s.heldEver}, heldEvent{in.index, s.copies.Of(e)})
		return
	}
	s.process(in, e, t)
}

func rowTime(e *event.Event, byArrival bool) event.Time {
	if byArrival {
		return e.Arrival
	}
	return e.Time
}

func (s *Strategy) releaseHeld() {
	h := s.held.Pop()
	s.reach(min(h.Time, s.due-1))
	s.repeats = s.wasAnswered(h.Item.event, h.Time)
	s.process(s.inputs[h.Item.input], h.Item.event, h.Time)
	s.repeats = false
	s.copies.Return(h.Item.event)
}

func (c *clock) wasAnswered(e *event.Event, t event.Time) bool {
	return e.ID <= c.answered && t <= c.answeredUntil
}

// reach notes that everything up to t has been released.
func (s *Strategy) reach(t event.Time) {
	s.watermark = max(s.watermark, min(t, s.mark()))
}

// frontier is the time up to which nothing is waiting. A straggler can open a
// window whose deadline is behind released.
func (s *Strategy) frontier() event.Time { return min(s.released, s.due-1) }

func (s *Strategy) hadEvent() bool { return s.newest != event.Beginning }

// Release runs, in time order, the held events and deadlines that are ready at
// the time now. All that upstream strategies have emitted must have been taken.
func (s *Strategy) Release(now event.Time) { s.ReleaseTo(s.ready(now)) }

// ready returns the watermark plus quiet.
func (c *clock) ready(now event.Time) event.Time {
	if c.waits {
		now = max(c.heardAt, c.movedAt)
	}
	if c.countsQuiet() {
		return c.mark().Add(now.Sub(c.movedAt))
	}
	return c.mark()
}

// ReleaseTo releases an ordered strategy up to limit, or as far towards it as those upstream allow.
func (s *Strategy) ReleaseTo(limit event.Time) {
	if !s.ordered || !s.hadEvent() {
		return
	}
	for _, up := range s.upstream {
		limit = min(limit, s.frontierOf(up))
	}
	s.releaseTo(min(limit, s.bound))
}

// Frontier returns the time past which the ordered strategies downstream of s must not release.
func (s *Strategy) Frontier() event.Time {
	switch {
	case s.mode != Running:
		return event.Beginning // They wait until it has caught up, so its pace changes nothing for them.
	case s.ordered && s.hadEvent():
		return s.frontier()
	}
	return event.End
}

// Upstream returns the strategies whose frontiers bound s, if it is ordered.
func (s *Strategy) Upstream() []*Strategy { return s.upstream }

// Ancestors returns the strategies that s reads, however indirectly.
func (s *Strategy) Ancestors() []*Strategy { return s.ancestors }

// Chain returns its ancestors, and then s.
func (s *Strategy) Chain() []*Strategy { return append(slices.Clone(s.ancestors), s) }

func (s *Strategy) releaseTo(limit event.Time) {
	for held := s.held.FirstTime(); s.due <= limit || held <= max(limit, s.released); held = s.held.FirstTime() {
		if s.due <= min(held, limit) {
			s.fireNext(s.timers)
		} else {
			s.releaseHeld()
		}
	}
	s.released = max(s.released, limit)
}

// Wake returns the time at which quiet alone would let Release do something, or [event.End].
func (s *Strategy) Wake() event.Time {
	next := min(s.held.FirstTime(), s.due)
	if next == event.End || s.mode != Running {
		return event.End
	}
	wake := s.whenReady(next)
	for _, up := range s.upstream {
		switch {
		case up.Frontier() >= next:
		case up.mode == Running:
			wake = max(wake, up.whenReady(next))
		default:
			return event.End
		}
	}
	return wake
}

// whenReady returns when the watermark plus quiet reaches t.
func (s *Strategy) whenReady(t event.Time) event.Time {
	switch wait := t.Sub(s.mark()); {
	case wait <= 0:
		return event.Beginning
	case s.countsQuiet() && !s.waits:
		return s.movedAt.Add(wait)
	}
	return event.End
}

// Timing is where a strategy stands in time.
type Timing struct {
	Ordered, Live bool
	Backlog       bool // Its watermark is held back by one.
	Waits         bool // For other partitions.
	// Watermark is [event.Beginning] until it has had an event.
	Watermark, Released event.Time
	Held                int        // Events that wait for the watermark.
	Next                event.Time // The first of those or of its deadlines, or [event.End].

	byArrival bool
}

// Timing returns where s stands now.
func (s *Strategy) Timing() Timing {
	return Timing{
		Ordered: s.ordered, Live: s.live, Backlog: s.ceiling != event.End, Waits: s.waits, Watermark: s.mark(), Released: s.released,
		Held: s.held.Len(), Next: min(s.held.FirstTime(), s.due), byArrival: s.byArrival,
	}
}

// Holds reports whether an event that the strategy has taken is still waiting.
func (t Timing) Holds(e *event.Event) bool {
	return t.Ordered && rowTime(e, t.byArrival) > t.Released
}
