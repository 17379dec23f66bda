package agent

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
)

// Call is something that only the outside world can do. It shares nothing that the engine changes.
type Call struct {
	Agent string
	// Question asks a remote table for a row. Nothing below is set with it.
	Question *strategy.Question

	// ID is the same at every attempt, and for no other call.
	ID string
	// Effect is its name in [Progress.Done].
	Effect string
	// Action has the webhook, the statement or the handler's name.
	Action *project.Action
	// Events is the one event, or the bundle.
	Events []*event.Event
	// Fields and Values are a webhook's body, a statement's parameters, or else the whole row.
	Fields  event.Schema
	Values  []event.Value
	bundled bool
}

// Body returns what a webhook sends.
func (c *Call) Body() (contentType string, body []byte) {
	if c.Action.Webhook.CloudEvents {
		return c.cloudEvents()
	}
	return "application/json", c.json()
}

// cloudEvents returns the event, or a bundle's as a batch. A body makes a new event of the last, so it has an id of its own.
func (c *Call) cloudEvents() (contentType string, b []byte) {
	last := c.Events[len(c.Events)-1]
	whole := func(b []byte, e *event.Event) []byte {
		return codec.NewEncoder(e.Definition.Fields).AppendCloudEvent(b, e, e.Data)
	}
	if c.Action.Webhook.Body != nil {
		e, header := *last, *last.Sender()
		e.Header, header.ExternalID = &header, c.ID
		return codec.CloudEventType, codec.NewEncoder(c.Fields).AppendCloudEvent(nil, &e, c.Values)
	} else if !c.bundled {
		return codec.CloudEventType, whole(nil, last)
	}
	lead := byte('[')
	for _, e := range c.Events {
		b, lead = whole(append(b, lead), e), ','
	}
	return codec.CloudEventBatchType, append(b, ']')
}

// json returns the body, or else the envelope of the last event, with those of a whole bundle under "bundle".
func (c *Call) json() []byte {
	if c.Action.Webhook.Body != nil {
		return codec.NewEncoder(c.Fields).AppendJSON(nil, c.Values)
	}
	envelope := func(b []byte, e *event.Event) []byte {
		return codec.NewEncoder(e.Definition.Fields).AppendEnvelope(append(b, '{'), e)
	}
	b := envelope(nil, c.Events[len(c.Events)-1])
	if c.bundled {
		lead := `,"bundle":[`
		for _, e := range c.Events {
			b, lead = append(envelope(append(b, lead...), e), '}'), ","
		}
		b = append(b, ']')
	}
	return append(b, '}')
}

func (r *run) ask(action *project.Action, values strategy.Values) (bool, error) {
	row, err := values.Eval()
	if err != nil {
		return false, err
	}
	// The arrival tells apart two events that got one ID, before and after a backup was restored.
	// A delivery that has moved into a cluster has its old ID as its origin, so that its calls keep theirs.
	id := sha256.Sum256(fmt.Appendf(nil, "%s %s %d %d", r.Name, r.effect, cmp.Or(r.last.Origin, r.last.ID), r.last.Arrival))
	r.call = &Call{
		Agent: r.Name, ID: "msg_" + hex.EncodeToString(id[:16]), Effect: r.effect, Action: action,
		Fields: values.Fields, Values: row, bundled: r.Bundle != nil,
	}
	for _, e := range r.events {
		r.call.Events = append(r.call.Events, e.Clone())
	}
	return false, nil
}
