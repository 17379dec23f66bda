package eddy

import (
	"bytes"
	"context"
	"encoding/json"
	"iter"
	"maps"
	"slices"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/node"
)

// Event is an event that was accepted or emitted. Nothing in it is masked.
type Event struct {
	// ID rises through the journal, and is the cursor of [Engine.Subscribe].
	ID   uint64
	Name string
	Time time.Time
	// Data has every field, with those that enrichment added.
	Data Row

	Source, Channel, ExternalID  string
	ReferenceKey, ReferenceValue string
	Context                      map[string]string
	// Cause is the event for which a strategy or agent made this one, or 0.
	Cause uint64
	// History says that it was loaded as the past.
	History bool
}

// Row is fields as a JSON object. Numbers have every digit, and times are RFC 3339.
type Row []byte

// Decode fills v as [json.Unmarshal] does, except that a number in an interface
// is a [json.Number]. Use that type for an amount in a struct, to keep it exact.
func (r Row) Decode(v any) error {
	decoder := json.NewDecoder(bytes.NewReader(r))
	decoder.UseNumber()
	return decoder.Decode(v)
}

// String returns the JSON.
func (r Row) String() string { return string(r) }

// MarshalJSON returns the JSON.
func (r Row) MarshalJSON() ([]byte, error) { return json.RawMessage(r).MarshalJSON() }

func eventOf(e *event.Event) Event {
	sender := e.Sender()
	return Event{
		ID: e.KnownAs(), Name: e.Definition.Name, Time: e.Time.UTC(), Data: codec.NewEncoder(e.Definition.Fields).AppendJSON(nil, e.Data),
		Source: sender.Source, Channel: sender.Channel, ExternalID: e.ExternalID(), ReferenceKey: e.ReferenceKey(),
		ReferenceValue: e.ReferenceValue(), Context: maps.Clone(sender.Context), Cause: e.Cause, History: e.History,
	}
}

// Head returns the cursor after which every event is new.
func (e *Engine) Head() (cursor uint64, err error) {
	err = e.use(context.Background(), func(context.Context) error { cursor = e.node.Head(); return nil })
	return cursor, err
}

// subscribePage is how many events a subscription reads at once.
const subscribePage = 256

// Subscribe yields the accepted and emitted events of those names, or of all, in
// order: first those that are stored after a cursor, and then each new one once it
// is synced. The cursor is 0 for the start, [Engine.Head] for now, or the ID of the
// last event seen. It reads the journal, so a slow reader holds up nothing and misses
// only what retention has removed. It ends with an error: the context's, [ErrClosed] or another.
func (e *Engine) Subscribe(ctx context.Context, after uint64, names ...string) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		q := node.Everything()
		q.After, q.Status = after, new(event.Accepted)
		if len(names) == 1 {
			q.Name = names[0]
		}
		var err error
		for i := 0; i < len(names) && err == nil; i++ {
			_, err = e.definition(names[i])
		}
		for err == nil {
			changed := e.node.Changed()
			var page []Event
			page, err = e.nextPage(ctx, &q, names)
			for _, one := range page {
				if !yield(one, nil) {
					return
				}
			}
			if err == nil && len(page) < subscribePage {
				select {
				case <-changed:
				case <-ctx.Done():
					err = ctx.Err()
				case <-e.closing:
				case <-e.Done():
					err = ErrClosed
				}
			}
		}
		yield(Event{}, err)
	}
}

// nextPage moves q past what it returns. The subscriber gets that outside [Engine.use], and so may call Close.
func (e *Engine) nextPage(ctx context.Context, q *node.Query, names []string) (page []Event, err error) {
	err = e.use(ctx, func(ctx context.Context) error {
		head := e.node.Head()
		err := e.node.Search(ctx, *q, func(s *node.Stored, cursor uint64) bool {
			if q.After = cursor; len(names) == 0 || slices.Contains(names, s.Definition.Name) {
				page = append(page, eventOf(&s.Event))
			}
			return len(page) < subscribePage
		})
		if len(page) < subscribePage {
			q.After = max(q.After, head)
		}
		return err
	})
	return page, err
}
