package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/strategy"
)

// Verdict is how the intake of an event ended.
type Verdict struct {
	Status   event.Status
	Messages []string // Why it was rejected, or its enrichment failed.
	Original uint64   // The event that a duplicate repeats.
}

// failure is what the verdict on an emitted event means to its strategy.
func (v Verdict) failure(d *event.Definition) error {
	if v.Status == event.Accepted || v.Status == event.Duplicate {
		return nil
	}
	return fmt.Errorf("the event %s ended as %s: %s", d.Name, v.Status, strings.Join(v.Messages, "; "))
}

// Counts is how many events of one name have ended in each status.
type Counts [event.Statuses]uint64

// Received returns how many there are in all.
func (c Counts) Received() (n uint64) {
	for _, count := range c {
		n += count
	}
	return n
}

// intake is the way in for the events of one name.
type intake struct {
	definition *event.Definition
	rules      *strategy.Rules // Nil for an event that has no document.
	ids        ids
	listeners  []*strategy.Input
}

// Reads marks the fields of d's payload that can change a result. The rest may be given as null.
func (e *Engine) Reads(d *event.Definition) []bool {
	in := e.intakes[d.Index]
	reads := make([]bool, d.Sent)
	for slot := range reads {
		reads[slot] = slot == d.IDSlot || in.rules != nil && in.rules.Reads[slot] ||
			slices.ContainsFunc(in.listeners, func(l *strategy.Input) bool { return l.Reads[slot] })
	}
	return reads
}

// ReadsEnvelopes reports whether a result may depend on more of an event than its fields and time, such as its ID.
func (e *Engine) ReadsEnvelopes() bool { return e.catalog.ReadsEnvelopes }

// Screens reports whether Admit can do more to an event of d that arrives at its own time than give it an ID.
func (e *Engine) Screens(d *event.Definition) bool {
	rules := e.intakes[d.Index].rules
	return rules != nil && (d.IDSlot != event.NoSlot || !rules.Empty())
}

// Warm speeds up receiving a batch of a few hundred events. It changes no result.
func (e *Engine) Warm(batch []event.Event) { strategy.Warm(e.strategies, batch) }

// Receive takes an event whose payload has met the rules of its fields: it
// advances the clock to its arrival, admits it and, if it is accepted, hands it on.
func (e *Engine) Receive(ev *event.Event) Verdict {
	e.Advance(ev.Arrival)
	verdict := e.Admit(ev, nil, 0)
	if verdict.Status == event.Accepted {
		e.Hand(ev)
	}
	return verdict
}

// Admit gives an event its ID and arrival, and then validates, registers and
// enriches it, in place. problems are those found in decoding it; with any, it
// need have no definition. It is no duplicate of the event that it replaces.
func (e *Engine) Admit(ev *event.Event, problems []string, replaces uint64) Verdict {
	ev.ID, ev.Arrival = e.NextID(), e.now
	if len(problems) > 0 {
		return Verdict{Status: event.Rejected, Messages: problems}
	}
	if ev.Time > ev.Arrival.Add(strategy.LiveWithin) {
		problems = append(problems, fmt.Sprintf(
			"its time is %s ahead of its arrival, and may be 5m at most: check the sender's clock and zone",
			event.DurationValue(ev.Time.Sub(ev.Arrival).Round(time.Second))))
	}
	return e.admit(ev, problems, true, replaces)
}

// Hand gives an accepted event to the strategies that listen, and runs everything that follows from it at once.
func (e *Engine) Hand(ev *event.Event) { e.HandOn(ev, false) }

// HandOn is [Engine.Hand] for a visitor, which a strategy whose input is live may have emitted.
func (e *Engine) HandOn(ev *event.Event, fromLive bool) {
	e.intakes[ev.Definition.Index].hand(ev, fromLive)
	if !e.calm(e.now) {
		e.Settle()
	}
}

// admit finds the verdict on an event that has those problems so far.
func (e *Engine) admit(ev *event.Event, problems []string, register bool, replaces uint64) Verdict {
	in := e.intakes[ev.Definition.Index]
	if in.rules == nil {
		return Verdict{}
	}
	if problems = append(problems, in.rules.Validate(ev)...); len(problems) > 0 {
		return Verdict{Status: event.Rejected, Messages: problems}
	}
	if id := ev.ExternalID(); id != "" && register {
		if original := e.register(in, id, ev); original != 0 && original != replaces {
			return Verdict{Status: event.Duplicate, Original: original}
		}
	}
	if err := in.rules.Enrich(ev); err != nil {
		return Verdict{Status: event.Errored, Messages: []string{err.Error()}}
	}
	return Verdict{}
}

func (e *Engine) register(in *intake, id string, ev *event.Event) (original uint64) {
	if e.journal != nil {
		return e.journal.Original(ev.Definition.Name, ev.Sender().Source, id, ev.Arrival.Add(-in.ids.remember))
	}
	return in.ids.register(ev.Sender().Source, id, ev)
}

// Readmit validates and enriches again, in place, an event that was accepted under other rules. It reports whether it is accepted now.
func (e *Engine) Readmit(ev *event.Event) bool {
	return e.admit(ev, nil, false, 0).Status == event.Accepted
}

// Reenrich returns the data that a stored event would have got from today's enrichment, with the rows
// that were written before it, or nil if that fails. It changes nothing, and must not ask a remote table.
func (e *Engine) Reenrich(ev event.Event) []event.Value {
	if ev.Data = slices.Clone(ev.Data); e.intakes[ev.Definition.Index].rules.EnrichAsItStood(&ev) != nil {
		return nil
	}
	return ev.Data
}

// AsksRemote reports whether enriching events of d looks up a table behind a connection.
func (e *Engine) AsksRemote(d *event.Definition) bool {
	rules := e.intakes[d.Index].rules
	return rules != nil && rules.Remote.Set()
}

// Question returns what enriching ev would next ask of a remote table, or nil.
func (e *Engine) Question(ev *event.Event) *strategy.Question {
	q, _ := errors.AsType[*strategy.Question](e.intakes[ev.Definition.Index].rules.Enrich(ev))
	return q
}

// admitEmitted holds an emitted event to its document, as a decoder does a sent one.
func (e *Engine) admitEmitted(ev *event.Event, register bool) Verdict {
	if e.intakes[ev.Definition.Index].rules == nil {
		return Verdict{}
	}
	return e.admit(ev, codec.Complete(ev.Definition.Payload(), ev.Data), register, 0)
}

func (in *intake) hand(ev *event.Event, fromLive bool) {
	for _, l := range in.listeners {
		if l.Strategy.Mode() == strategy.Running {
			l.Take(ev, fromLive)
		}
	}
}
