package engine

import (
	"fmt"
	"slices"
	"strings"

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
	if v.Status == event.Duplicate {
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
	counts     Counts
}

// Counts returns the totals of one event, emitted ones included.
func (e *Engine) Counts(d *event.Definition) Counts { return e.intakes[d.Index].counts }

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

// Warm speeds up receiving a batch of a few hundred events. It changes no result.
func (e *Engine) Warm(batch []event.Event) {
	for _, s := range e.strategies {
		for _, in := range s.Inputs() {
			in.Warm(batch)
		}
	}
}

// Receive takes an event whose payload has met the rules of its fields. It
// advances the clock to the event's arrival, gives the event its ID, enriches it
// in place, and runs everything that follows from it at once.
func (e *Engine) Receive(ev *event.Event) Verdict {
	e.Advance(ev.Arrival)
	e.lastID++
	ev.ID, ev.Arrival = e.lastID, e.now
	in := e.intakes[ev.Definition.Index]
	var problems []string
	if ev.Time > ev.Arrival.Add(strategy.LiveWithin) {
		problems = append(problems, fmt.Sprintf(
			"its time, %s, is over 5 minutes ahead of its arrival at %s: check the sender's clock and zone", ev.Time, ev.Arrival))
	}
	verdict := in.admit(ev, problems, true)
	if verdict.Status == event.Accepted {
		in.hand(ev, false)
		e.settle()
	}
	return verdict
}

// admit validates, registers and enriches an event that has those problems so
// far. One that is not for real leaves no trace.
func (in *intake) admit(ev *event.Event, problems []string, forReal bool) (v Verdict) {
	if in.rules != nil {
		problems = append(problems, in.rules.Validate(ev)...)
	}
	if len(problems) > 0 {
		v = Verdict{Status: event.Rejected, Messages: problems}
	} else if original := in.register(ev, forReal); original != 0 {
		v = Verdict{Status: event.Duplicate, Original: original}
	} else if in.rules != nil {
		if err := in.rules.Enrich(ev); err != nil {
			v = Verdict{Status: event.Errored, Messages: []string{err.Error()}}
		}
	}
	if forReal {
		in.counts[v.Status]++
	}
	return v
}

func (in *intake) register(ev *event.Event, forReal bool) (original uint64) {
	if id := ev.ExternalID(); id != "" && forReal {
		return in.ids.register(ev.Sender().Source, id, ev)
	}
	return 0
}

// admitEmitted holds an emitted event to its document, as a decoder does a sent one.
func (in *intake) admitEmitted(ev *event.Event, shadow bool) Verdict {
	var problems []string
	if in.rules != nil {
		payload := ev.Definition.Payload()
		for slot := range payload {
			if ev.Data[slot].IsNull() {
				ev.Data[slot] = payload[slot].Default
			}
			if err := codec.Check(&payload[slot], ev.Data[slot]); err != nil {
				problems = append(problems, err.Error())
			}
		}
	}
	return in.admit(ev, problems, !shadow)
}

func (in *intake) hand(ev *event.Event, fromLive bool) {
	for _, l := range in.listeners {
		l.Take(ev, fromLive)
	}
}
