package eddy

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"

	"example.com/eddy/internal/agent"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/node"
)

// Handler is what an agent's `handler` action calls, at least once for each delivery,
// after its events are synced. Deliveries of one reference come in order; others, at once.
//
// An error or a panic is a failed attempt, which is tried again as the agent's `retry`
// says. The error's text is stored and shown to viewers: keep secrets out of it.
// The context ends when [Engine.Close] has waited long enough. From then on the
// handler's result is ignored, and the delivery is made again after the next [Open].
type Handler func(ctx context.Context, d *Delivery) error

// Delivery is one call of a handler.
type Delivery struct {
	// ID is the same at every attempt, and for no other delivery.
	ID    string
	Agent string
	// Event is the one that triggered the agent, or the last of its bundle.
	Event Event
	// Events is the bundle in order, or else the one event.
	Events []Event
	// Row has the event's fields, and what the agent's earlier actions have added.
	Row Row

	engine    *Engine
	mu        sync.Mutex
	published []node.Submission
	returned  bool
}

// Publish adds an event, whose data is as in a [Message]. It is stored in one write with
// the handler's success, and not at all if that fails, so it happens exactly once.
// Data that does not fit the event's fields is an error, and is not published.
func (d *Delivery) Publish(name string, data any) error {
	submissions, err := d.engine.decode([]Message{{Event: name, Data: data}})
	if err != nil {
		return err
	}
	if problems := submissions[0].Problems; len(problems) > 0 {
		return fmt.Errorf("%s cannot be published: %w", name, codec.Problems(problems))
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.returned {
		return fmt.Errorf("%s cannot be published after the handler has returned", name)
	}
	d.published = append(d.published, submissions...)
	return nil
}

// caller is the engine as its node sees it.
type caller struct {
	*Engine
	outside *connections
}

func (c caller) Call(ctx context.Context, call *agent.Call) (answer node.Answer, err error) {
	switch <-c.opened; {
	case call.Question != nil:
		answer.Row, err = c.outside.tables[call.Question.Table.Name].Row(ctx, call.Question)
	case call.Action.Webhook != nil:
		err = c.outside.webhooks.Post(ctx, call)
	case call.Action.SQL != nil:
		err = c.outside.databases.Exec(ctx, call)
	default:
		answer.Publish, err = c.handle(ctx, call)
	}
	return answer, err
}

func (c caller) handle(ctx context.Context, call *agent.Call) ([]node.Submission, error) {
	name := call.Action.Handler.Value
	d := &Delivery{ID: call.ID, Agent: call.Agent, Row: codec.NewEncoder(call.Fields).AppendJSON(nil, call.Values), engine: c.Engine}
	for _, e := range call.Events {
		d.Event = eventOf(e)
		d.Events = append(d.Events, d.Event)
	}
	// On a goroutine of its own, so that one which ignores its context cannot keep Close waiting.
	outcome := make(chan error, 1)
	go func() {
		err := errors.New("it panicked: see the log")
		defer func() {
			if value := recover(); value != nil { // The value may be sensitive.
				c.log.Error("a handler panicked", "handler", name, "type", fmt.Sprintf("%T", value), "stack", string(debug.Stack()))
			}
			outcome <- err
		}()
		err = c.handlers[name](ctx, d)
	}()
	var err error
	select {
	case err = <-outcome:
	case <-ctx.Done():
		err = ctx.Err()
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.returned = true; err != nil {
		return nil, fmt.Errorf("the handler %s: %w", name, err)
	}
	return d.published, nil
}
