package eddy

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/intake"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/suggest"
)

// Message is an event on its way in. What it leaves out of the envelope comes from its data.
type Message struct {
	// Event is the name of an event of the project.
	Event string `json:"-"`
	// Data is one JSON object as []byte, or any value that [json.Marshal] makes
	// one of. Give an amount as a [json.Number] or a string to keep it exact.
	Data any `json:"-"`

	Source         string            `json:"source,omitempty"`
	Channel        string            `json:"channel,omitempty"`
	ExternalID     string            `json:"externalId,omitempty"`
	ReferenceKey   string            `json:"referenceKey,omitempty"`
	ReferenceValue string            `json:"referenceValue,omitempty"`
	Time           time.Time         `json:"time,omitzero"`
	Context        map[string]string `json:"context,omitempty"`
}

// Receipt is what became of a message. Whatever its status, it is stored.
type Receipt struct {
	ID     uint64
	Status event.Status
	// Messages say why it was rejected, or its enrichment failed.
	Messages []string
	// Original is the event that a duplicate repeats.
	Original uint64
}

// Batch is messages that are stored all together, in order, or not at all.
type Batch struct {
	Messages []Message
	// Wait asks for all that they cause at once.
	Wait bool
	// History loads the past: it builds state, emits nothing and triggers no agent.
	History bool
}

// Result answers a batch.
type Result struct {
	Receipts []Receipt // One for each message.
	// With Wait: what the messages have caused, and the listening strategies that
	// hold one, have failed on one, or are stopped or behind, with the inline agents
	// that have not finished. A duplicate gets its original's.
	Emitted    []Event
	Incomplete []string
	Notes      []Note
}

// Note says that a strategy could not use an event in full.
type Note struct {
	EventID        uint64
	Strategy, Step string
	// Outcome is "late", "noKey", "suppressed" or "failed". Error says why it failed.
	Outcome, Error string
}

// Send stores and processes one event, whose data is as in a [Message]. It returns
// once that is synced to disk. Data that breaks the event's rules is no error: see the receipt's status.
func (e *Engine) Send(ctx context.Context, name string, data any) (Receipt, error) {
	result, err := e.SendBatch(ctx, Batch{Messages: []Message{{Event: name, Data: data}}})
	if err != nil {
		return Receipt{}, err
	}
	return result.Receipts[0], nil
}

// SendBatch is [Engine.Send] for many events, which share one write to the disk.
func (e *Engine) SendBatch(ctx context.Context, batch Batch) (*Result, error) {
	var stored *node.Result
	err := e.use(ctx, func(ctx context.Context) error {
		for {
			submissions, err := e.decode(batch.Messages)
			if err = cmp.Or(err, ctx.Err()); err == nil {
				stored, err = e.shuffle.Submit(ctx, node.Request{Submissions: submissions, Wait: batch.Wait, History: batch.History})
			}
			if !errors.Is(err, node.ErrChanged) {
				return err
			}
		}
	})
	if err != nil {
		return nil, err
	}
	result := &Result{Receipts: make([]Receipt, len(stored.Receipts)), Incomplete: stored.Incomplete}
	for i, receipt := range stored.Receipts {
		result.Receipts[i] = Receipt(receipt)
	}
	for _, s := range stored.Emitted {
		result.Emitted = append(result.Emitted, eventOf(&s.Event))
	}
	for _, n := range stored.Notes {
		result.Notes = append(result.Notes, Note{n.EventID, n.Strategy, n.Step, n.Outcome.String(), n.Error})
	}
	return result, nil
}

// decode takes messages the way of envelopes sent over HTTP, so that they are read, stored and corrected alike.
func (e *Engine) decode(messages []Message) ([]node.Submission, error) {
	if len(messages) == 0 {
		return nil, nil
	}
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	for _, m := range messages {
		d, err := e.definition(m.Event)
		if err != nil {
			return nil, err
		}
		if text, is := m.Data.([]byte); is {
			m.Data = json.RawMessage(text)
		}
		err = encoder.Encode(struct {
			Type    string `json:"eventType"`
			Subtype string `json:"eventSubtype,omitempty"`
			Message
			Data any `json:"data,omitempty"`
		}{d.Type, d.Subtype, m, m.Data})
		if err != nil {
			return nil, fmt.Errorf("the data of %s is not JSON: %w", m.Event, err)
		}
	}
	return e.decoder().Envelopes(body.Bytes(), intake.Sender{})
}

func (e *Engine) definition(name string) (*event.Definition, error) {
	if d := e.node.Definition(name); d != nil {
		return d, nil
	}
	var names []string
	for _, d := range e.node.Definitions() {
		names = append(names, d.Name)
	}
	return nil, fmt.Errorf("the project has no event %s: %s", name, cmp.Or(suggest.Fix(name, names), "add one"))
}
