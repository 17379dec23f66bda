package node

import (
	"fmt"

	"example.com/eddy/event"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/store"
	"example.com/eddy/internal/strategy"
	"example.com/eddy/internal/wire"
)

// The kinds of record besides [store.Event], with their bodies.
const (
	// unseen is an emitted event that is history or a shadow's, stored like any other.
	unseen store.Kind = store.Event + 1 + iota
	// note is a strategy's outcome: strategy, step, outcome, time, the emission's time, error.
	note
	// attempt is what came of a delivery: agent, state, delivery, error.
	attempt
	// frontier is a strategy's name and its new frontier.
	frontier
	// tick has no body. It marks a moment at which the engine had settled.
	tick
	// advance is an operator's: a strategy's name and a time.
	advance
	// downtime is no name, and the time until which the node was down from its arrival on.
	downtime
	// backlog is an event's name, and the time from which such events wait to be read.
	backlog
	// visitor is a copy of another partition's event, stored like any other.
	visitor
	// heard is a [strategy.Heard].
	heard
	// shared is a write that all partitions repeat.
	shared
)

// Maker says where an event came from.
type Maker uint8

// The makers.
const (
	Sender Maker = iota
	Strategy
	Agent
)

// Stored is an event as the journal has it.
type Stored struct {
	// Event has the definition that it was stored under. That of an unknown type has no name.
	event.Event
	Status   event.Status
	Messages []string
	Maker    Maker
	// Raw is the bytes that were sent, and Form what the sender's decoder needs to read them again.
	Raw, Form []byte
	// Original is the event that a duplicate repeats. Replaces is the one that was corrected and sent again as this.
	Original, Replaces uint64

	live   bool // It was emitted by a strategy whose input is live.
	shadow bool // Nothing has listened to it.
	shape  int
}

// The tags by which records are found.
const (
	shadowTag = "shadow"
	// strayTag marks an event whose envelope has given it another reference than its field would.
	strayTag   = "stray"
	advanceTag = "advance"
)

func suppressedTag(strategy string, key event.Value, emission event.Time) string {
	return suppressedPrefix(strategy, emission) + key.String()
}

func suppressedPrefix(strategy string, emission event.Time) string {
	return fmt.Sprintf("suppressed %s %d ", strategy, emission)
}

func (n *Node) appendEvent(kind store.Kind, s *Stored, tags ...string) {
	e, shapes := &s.Event, &n.Edition().shapes
	if s.Status == event.Accepted {
		n.useShape(shapes, e.Definition)
	}
	n.body = shapes.appendStored(n.body[:0], s)
	r := store.Record{
		Position: e.ID, Kind: kind, Arrival: e.Arrival, Name: e.Definition.Name, Cause: e.Cause, Tags: tags, Body: n.body,
		Status: s.Status, Time: e.Time, Source: e.Sender().Source, ExternalID: e.ExternalID(), Reference: e.ReferenceValue(),
	}
	if h, slot := e.Header, e.Definition.ReferenceSlot; h != nil && (h.ReferenceKey != "" || !h.Reference.IsNull()) &&
		s.Status == event.Accepted && kind != visitor && slot != event.NoSlot && r.Reference != e.Data[slot].String() {
		r.Tags = append(r.Tags, strayTag)
	}
	r.Registered = r.ExternalID != "" && (s.Status == event.Accepted || s.Status == event.Errored)
	if n.store.Append(&r); kind == store.Event {
		n.ledger.tally(n.tx, e.Arrival, r.Name, r.Source).Counts[s.Status]++
		n.ledger.total(e.Definition)[s.Status]++
	}
}

// appendStored appends the body of an event's record.
func (s *shapes) appendStored(b []byte, e *Stored) []byte {
	b = wire.AppendBool(append(b, byte(e.Maker)), e.live)
	b = wire.AppendBytes(wire.AppendBytes(s.appendEvent(b, &e.Event), e.Raw), e.Form)
	b = wire.AppendLen(wire.AppendUint(wire.AppendUint(b, e.Original), e.Replaces), len(e.Messages))
	for _, m := range e.Messages {
		b = wire.AppendBytes(b, m)
	}
	return b
}

func (s *shapes) readStored(r *wire.Reader, e *Stored) {
	e.Maker, e.live = readMaker(r)
	e.Event, e.shape = s.readEvent(r)
	e.Raw, e.Form, e.Original, e.Replaces = r.Bytes(), r.Bytes(), r.Uint(), r.Uint()
	for range r.Len() {
		e.Messages = append(e.Messages, r.Str())
	}
}

func makerOf(r *store.Record) Maker {
	body := wire.NewReader(r.Body)
	return Maker(body.Uint())
}

// readMaker reads what comes before the event in a body.
func readMaker(r *wire.Reader) (maker Maker, live bool) {
	return Maker(r.Index(int(Agent) + 1)), r.Bool()
}

// readEvent decodes a record of the kind Event, unseen or visitor.
func (n *Node) readEvent(record *store.Record, s *Stored) error {
	r := wire.NewReader(record.Body)
	*s = Stored{Status: record.Status}
	n.Edition().shapes.readStored(&r, s)
	return damaged(record, &r)
}

func damaged(record *store.Record, r *wire.Reader) error {
	if r.Err() != nil {
		return fmt.Errorf("record %d of the journal: %w; restore a backup", record.Position, r.Err())
	}
	return nil
}

// mark appends a record that is about no event.
func (n *Node) mark(kind store.Kind, body []byte) (position uint64) {
	return n.append(store.Record{Kind: kind, Body: body})
}

func (n *Node) append(r store.Record) (position uint64) {
	r.Position, r.Arrival = n.engine.NextID(), n.engine.Now()
	n.store.Append(&r)
	return r.Position
}

func appendNameAndTime(name string, t event.Time) []byte {
	return wire.AppendTime(wire.AppendBytes(nil, name), t)
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// journal is the node as the engine sees it.
type journal struct{ *Node }

func (j journal) Original(name, source, externalID string, since event.Time) uint64 {
	return j.store.Original(name, source, externalID, since)
}

func (j journal) Emitted(from *strategy.Strategy, e *event.Event) {
	j.Withheld(from, e, engine.Verdict{})
	if from.Shadow {
		return
	}
	// An ordered one's frontier holds the others back, and neither a deadline's time nor an arrival is any sender's.
	if j.agents.trigger(e); from.Ordered() || from.Habits().ByArrival {
		j.tides.note(e, event.End)
	}
}

func (j journal) Withheld(from *strategy.Strategy, e *event.Event, v engine.Verdict) {
	s := Stored{Event: *e, Status: v.Status, Messages: v.Messages, Original: v.Original, Maker: Strategy, live: from.Live()}
	switch {
	case v.Status != event.Accepted && (from.Shadow || e.History): // The strategy's note says why.
	case from.Shadow:
		j.appendEvent(unseen, &s, shadowTag)
	case e.History:
		j.appendEvent(unseen, &s)
	default:
		j.appendEvent(store.Event, &s)
	}
}

func (j journal) Frontier(s *strategy.Strategy, t event.Time) {
	j.mark(frontier, appendNameAndTime(s.Name, t))
}

func (j journal) Note(n *strategy.Note) {
	b := wire.AppendLen(wire.AppendBytes(wire.AppendBytes(j.body[:0], n.Strategy.Name), n.Step), int(n.Outcome))
	j.body = wire.AppendBytes(wire.AppendTime(wire.AppendTime(b, n.Time), n.Emission), errorText(n.Err))
	r := store.Record{Kind: note, Name: n.Strategy.Emits.Name, Tags: []string{n.Outcome.String()}, Body: j.body}
	if n.Event != nil {
		r.Name, r.Cause = n.Event.Definition.Name, n.Event.ID
	}
	if n.Outcome == strategy.Suppressed {
		r.Tags = append(r.Tags, suppressedTag(n.Strategy.Name, n.Key, n.Emission))
	}
	j.append(r)
}

// Note is a strategy's word on a row that did not go through it in full.
type Note struct {
	ID             uint64 // Its place in the journal.
	Strategy, Step string
	Outcome        strategy.Outcome
	// EventID is 0 for a summary, or a match at a deadline.
	EventID uint64
	// Time is the row's, and At is when the strategy took it. Emission is the time of the event that suppressed it.
	Time, At, Emission event.Time
	Error              string
}

func readNote(record *store.Record) (Note, error) {
	r := wire.NewReader(record.Body)
	return Note{
		ID: record.Position, EventID: record.Cause, At: record.Arrival,
		Strategy: r.Str(), Step: r.Str(), Outcome: strategy.Outcome(r.Index(int(strategy.Failed) + 1)),
		Time: r.Time(), Emission: r.Time(), Error: r.Str(),
	}, damaged(record, &r)
}
