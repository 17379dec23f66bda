// Package engine is Eddy's state machine: it takes events, table rows and the
// time, and gives verdicts and new events.
//
// It has no clock, goroutine or I/O of its own, and its results depend only on
// the sequence of calls that change it: not on how events are batched, how often
// the clock is advanced, or when the state is saved and loaded. That is what lets
// one engine serve files, tests and a server without their disagreeing.
package engine

import (
	"slices"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/agent"
	"example.com/eddy/internal/partition"
	"example.com/eddy/internal/strategy"
)

// Epoch is when events arrive where there is neither a clock nor a time of their own.
var Epoch = event.Time(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC).UnixNano())

// Sink takes what an engine produces. What it is given is lent for the call.
type Sink interface {
	// Emitted takes an event that a strategy has emitted, and that was accepted.
	Emitted(from *strategy.Strategy, e *event.Event)
	// Note tells of a row that was late, had no key, was suppressed or failed.
	Note(n *strategy.Note)
}

// Journal is what an engine whose events are stored needs besides a [Sink].
type Journal interface {
	// Original returns the ID of the newest event with this name, source and
	// external id that was registered after since, or 0.
	Original(name, source, externalID string, since event.Time) uint64
	// Withheld takes an emitted event that the sink does not get: it was not accepted, or is history.
	Withheld(from *strategy.Strategy, e *event.Event, v Verdict)
	// Frontier tells of a change in the frontier of a strategy that another waits for.
	Frontier(s *strategy.Strategy, t event.Time)
}

// Engine is a compiled project and its state. It is not for concurrent use.
type Engine struct {
	intakes []*intake // By the index of their definitions.
	catalog *strategy.Catalog
	agents  []*agent.Agent
	// strategies come after all that they read, and otherwise in file order.
	strategies []*strategy.Strategy
	ordered    []*strategy.Strategy
	settling   []settling
	chained    bool // Some ordered strategy waits for another.
	journal    Journal
	place      partition.Place
	published  func(name string) bool // Whether an agent may publish such events.
	sink       Sink

	now    event.Time
	lastID uint64
	// pending is the emitted events that their listeners have yet to take.
	pending []emitted
	copies  strategy.Copies
}

// settling is a strategy that is ordered, or that an ordered one is watching.
type settling struct {
	*strategy.Strategy
	watched  bool
	frontier event.Time // As the journal last heard it.
}

type emitted struct {
	event *event.Event
	live  bool
}

// Event returns the definition of that name, or nil.
func (e *Engine) Event(name string) *event.Definition { return e.catalog.Events[name] }

// Events returns all definitions, each at its index.
func (e *Engine) Events() []*event.Definition {
	all := make([]*event.Definition, len(e.intakes))
	for i, in := range e.intakes {
		all[i] = in.definition
	}
	return all
}

// Emitters returns the strategies that emit d.
func (e *Engine) Emitters(d *event.Definition) []*strategy.Strategy {
	return e.catalog.Emitters[d.Name]
}

// Strategies returns the strategies, each after all that it reads.
func (e *Engine) Strategies() []*strategy.Strategy { return e.strategies }

// Strategy returns the strategy of that name, or nil.
func (e *Engine) Strategy(name string) *strategy.Strategy {
	if i := slices.IndexFunc(e.strategies, func(s *strategy.Strategy) bool { return s.Name == name }); i >= 0 {
		return e.strategies[i]
	}
	return nil
}

// Table returns the table of that name, or nil. Rows written to it are seen by later events.
func (e *Engine) Table(name string) *strategy.Table { return e.catalog.Tables[name] }

// Agents returns the compiled agents. The engine does not run them: what they publish and write comes back to it as input.
func (e *Engine) Agents() []*agent.Agent { return e.agents }

// Internal reports whether a strategy or an agent of the project makes events of d.
func (e *Engine) Internal(d *event.Definition) bool {
	return len(e.Emitters(d)) > 0 || slices.ContainsFunc(e.agents, func(a *agent.Agent) bool { return slices.Contains(a.Publishes, d) })
}

// Listeners returns the strategies that read d.
func (e *Engine) Listeners(d *event.Definition) []*strategy.Input {
	return e.intakes[d.Index].listeners
}

// Place makes a new engine one partition's. Its strategies then take only the keys that belong there.
func (e *Engine) Place(place partition.Place, published func(name string) bool) {
	if e.place, e.published = place, published; !place.Divided() {
		return
	}
	for _, s := range e.strategies {
		s.Place(place, func(d *event.Definition) strategy.Makers {
			return strategy.Makers{Senders: e.intakes[d.Index].rules != nil, Agents: published(d.Name), Strategies: e.Emitters(d)}
		})
	}
}

// Resume gives a new engine its journal, and where that ends.
func (e *Engine) Resume(journal Journal, lastID uint64, now event.Time) {
	e.journal, e.lastID, e.now = journal, lastID, now
}

// NextID returns a number above every ID so far, which no event will get.
func (e *Engine) NextID() uint64 {
	e.lastID++
	return e.lastID
}

// Now returns the time to which the engine has been advanced.
func (e *Engine) Now() event.Time { return e.now }

// ExpectOrder promises that events will come in time order, each arriving at its
// own time. It changes no strategy's rows, and spares most of them the holding of events.
func (e *Engine) ExpectOrder() {
	for _, s := range e.ordered {
		s.ExpectOrder()
	}
}

// Advance moves the clock on to now. It stops at every moment on the way at
// which something is released, so one long step does what many short ones would.
func (e *Engine) Advance(now event.Time) {
	if e.calm(now) {
		e.now = max(e.now, now)
	}
	for e.now < now {
		wake := e.Wake()
		if e.chained {
			// What is emitted at wake may end another's quiet, which must first have released all it could.
			wake = max(wake-1, e.now+1)
		}
		e.now = min(now, wake)
		e.Settle()
	}
}

// calm reports that settling at any time up to now would change nothing.
func (e *Engine) calm(now event.Time) bool {
	for i := range e.settling {
		if !e.settling[i].Calm(now) {
			return false
		}
	}
	return len(e.pending) == 0
}

// Wake returns the next time at which the passing of time alone will release something, or [event.End].
func (e *Engine) Wake() event.Time {
	next := event.End
	for _, s := range e.ordered {
		if wake := s.Wake(); wake > e.now {
			next = min(next, wake)
		}
	}
	return next
}

// Settle releases all that is ready. A strategy is released only once it has
// taken everything that those upstream have emitted.
func (e *Engine) Settle() {
	e.drain()
	for i := range e.settling {
		s := &e.settling[i]
		if s.Mode() == strategy.Running {
			s.Release(e.now)
			e.drain()
		}
		if s.watched && e.journal != nil && s.Frontier() != s.frontier {
			s.frontier = s.Frontier()
			e.journal.Frontier(s.Strategy, s.frontier)
		}
	}
}

// drain hands on emitted events in the order of their emission, so that a cause comes before its effects.
func (e *Engine) drain() {
	for i := 0; i < len(e.pending); i++ { //nolint:intrange // It grows on the way.
		p := e.pending[i]
		e.intakes[p.event.Definition.Index].hand(p.event, p.live)
		e.copies.Return(p.event)
		e.pending[i].event = nil
	}
	e.pending = e.pending[:0]
}

// Rehearse moves an engine whose running strategies are all rehearsing on to a
// record of the journal. If that is an accepted event from outside, Hand it on next.
func (e *Engine) Rehearse(position uint64, arrival event.Time) {
	e.Advance(arrival)
	e.lastID = position
	for _, s := range e.strategies {
		if s.Mode() == strategy.Running {
			s.SetPosition(position)
		}
	}
}

// Finish ends the input at the time until, or now if that is later. Everything up
// to it is released, and every time window closes; with flush, count windows do
// too. It returns what each of [Engine.Strategies] has left open.
func (e *Engine) Finish(until event.Time, flush bool) []strategy.Unfinished {
	e.Advance(until)
	left := make([]strategy.Unfinished, len(e.strategies))
	for i, s := range e.strategies {
		left[i] = s.Finish(e.now, flush)
		e.drain()
	}
	return left
}

// output is the engine as strategies see it.
type output struct{ *Engine }

func (o output) Note(n *strategy.Note) { o.sink.Note(n) }

func (o output) Emit(from *strategy.Strategy, ev *event.Event) error {
	if from.Mode() == strategy.Recovering {
		return o.admitEmitted(ev, false).failure(ev.Definition)
	}
	heard := len(o.intakes[ev.Definition.Index].listeners) > 0 && !from.Shadow
	if ev.History && !heard {
		return nil
	}
	// In a rehearsal its ID only says which rows of tables it sees: all up to the current record.
	if ev.ID, ev.Arrival = o.lastID+1, o.now; !from.Rehearsing() {
		ev.ID = o.NextID()
	}
	verdict := o.admitEmitted(ev, !from.Shadow && !ev.History)
	if verdict.Status == event.Accepted && !ev.History {
		o.sink.Emitted(from, ev)
	} else if o.journal != nil {
		o.journal.Withheld(from, ev, verdict)
	}
	if heard && verdict.Status == event.Accepted {
		o.pending = append(o.pending, emitted{o.copies.Of(ev), from.Live()})
	}
	return verdict.failure(ev.Definition)
}
