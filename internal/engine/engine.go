// Package engine is Eddy's state machine: it takes events, table rows and the
// time, and gives verdicts and new events.
//
// It has no clock, goroutine or I/O of its own, and its results depend only on
// the sequence of calls that change it: not on how events are batched, how often
// the clock is advanced, or when the state is saved and loaded. That is what lets
// one engine serve files, tests and a server without their disagreeing.
package engine

import (
	"time"

	"example.com/eddy/event"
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

// Engine is a compiled project and its state. It is not for concurrent use.
type Engine struct {
	intakes []*intake // By the index of their definitions.
	catalog *strategy.Catalog
	tables  []*strategy.Table
	// strategies come after all that they read, and otherwise in file order.
	strategies []*strategy.Strategy
	ordered    []*strategy.Strategy
	// fingerprint identifies the definitions that give the state its shape.
	fingerprint uint64
	sink        Sink

	now    event.Time
	lastID uint64
	// pending is the emitted events that their listeners have yet to take.
	pending []emitted
	copies  strategy.Copies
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

// Table returns the table of that name, or nil. Rows written to it are seen by later events.
func (e *Engine) Table(name string) *strategy.Table { return e.catalog.Tables[name] }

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
	for e.now < now {
		next := now
		for _, s := range e.ordered {
			if wake := s.Wake(); wake > e.now {
				// What is emitted at wake may end another's quiet, which must first have released all it could.
				next = min(next, max(wake-1, e.now+1))
			}
		}
		e.now = next
		e.settle()
	}
}

// settle releases all that is ready. A strategy is released only once it has
// taken everything that those upstream have emitted.
func (e *Engine) settle() {
	e.drain()
	for _, s := range e.ordered {
		s.Release(e.now)
		e.drain()
	}
}

// drain hands on emitted events in the order of their emission, so that a cause comes before its effects.
func (e *Engine) drain() {
	for i := 0; i < len(e.pending); i++ {
		p := e.pending[i]
		e.intakes[p.event.Definition.Index].hand(p.event, p.live)
		e.copies.Return(p.event)
		e.pending[i].event = nil
	}
	e.pending = e.pending[:0]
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

func (o output) Emit(from *strategy.Strategy, ev *event.Event) (uint64, error) {
	o.lastID++
	ev.ID, ev.Arrival = o.lastID, o.now
	in := o.intakes[ev.Definition.Index]
	verdict := in.admitEmitted(ev, from.Shadow)
	if verdict.Status != event.Accepted {
		return ev.ID, verdict.failure(ev.Definition)
	}
	o.sink.Emitted(from, ev)
	if len(in.listeners) > 0 && !from.Shadow {
		o.pending = append(o.pending, emitted{o.copies.Of(ev), from.Live()})
	}
	return ev.ID, nil
}
