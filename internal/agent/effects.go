package agent

import (
	"cmp"
	"fmt"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/strategy"
)

// Follow makes e an event that the agent publishes for those events. Without a
// reference of its own it takes theirs, and so stays in order with them.
func (a *Agent) Follow(e *event.Event, events []*event.Event) error {
	last, header := events[len(events)-1], *e.Sender()
	for _, cause := range events {
		e.Depth = max(e.Depth, cause.Depth+1)
	}
	if e.Depth > MaxDepth {
		return fmt.Errorf("agents have published over %d events, each for the one before: end the loop with `when`; %w", MaxDepth, ErrFinal)
	}
	e.Cause, e.Header, header.Source = last.ID, &header, cmp.Or(header.Source, a.Name)
	if reference := last.ReferenceValue(); e.ReferenceValue() == "" && reference != "" {
		header.ReferenceKey, header.Reference = last.ReferenceKey(), event.StringValue(reference)
		header.SensitiveReference = last.SensitiveReference()
	}
	return nil
}

func (r *run) publish(d *event.Definition, values strategy.Values) (bool, error) {
	e := &event.Event{Definition: d, Data: make([]event.Value, len(d.Fields))}
	if err := values.Into(e.Data); err != nil {
		return false, err
	}
	problems := codec.Complete(d.Payload(), e.Data)
	e.Time = d.TimeOf(e.Data, r.world.Now())
	if err := r.Follow(e, r.events); err != nil {
		return false, err
	}
	if err := r.world.Publish(e, problems); err != nil {
		return false, fmt.Errorf("%w; %w", err, ErrFinal)
	}
	return true, nil
}

func (r *run) upsert(t *strategy.Table, values strategy.Values) (bool, error) {
	row, err := values.Eval()
	if err != nil {
		return false, err
	}
	if problems := codec.Complete(t.Schema, row); len(problems) > 0 {
		return false, fmt.Errorf("%w; %w", problems, ErrFinal)
	}
	key, err := t.KeyOf(row)
	if err != nil {
		return false, fmt.Errorf("%w; %w", err, ErrFinal)
	}
	r.world.Write(t, key, row)
	return true, nil
}

func (r *run) delete(t *strategy.Table, values strategy.Values) (bool, error) {
	row, err := values.Eval()
	if err != nil {
		return false, err
	}
	if key, err := t.KeyOf(row); err == nil { // No row has a null key.
		r.world.Write(t, key, nil)
	}
	return true, nil
}
