// Package remote is what connections of every kind share: the tables that live
// behind them, and the words for a network's failures.
//
// Errors are stored and shown to viewers, so they name the connection and the
// cause, and never hold an address, a secret, a key or an answer.
package remote

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/singleflight"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
)

// Fetch asks for the row of a key, as a JSON object that it gives away, or nil for a miss. It sets its own time limit.
type Fetch func(ctx context.Context, key []event.Value) (object []byte, err error)

// Table is a table whose rows are behind a connection. It is safe for concurrent use.
type Table struct {
	def   *project.Table
	fetch Fetch
	// schema has every field sensitive, so that no message repeats an answer, and a key that the answer may leave out.
	schema  event.Schema
	cache   cache
	flights singleflight.Group
}

// NewTable returns a table with an empty cache.
func NewTable(def *project.Table, fetch Fetch) *Table {
	t := &Table{def: def, fetch: fetch, schema: slices.Clone(def.Schema), cache: cache{keep: def.Cache.Value}}
	for i := range t.schema {
		t.schema[i].Sensitive = true
	}
	for _, name := range def.Key {
		f := &t.schema[t.schema.Index(name.Value)]
		f.Optional, f.Default = true, event.Value{}
	}
	return t
}

// Row returns a row, which is nil for a miss and must not be changed.
func (t *Table) Row(ctx context.Context, q *strategy.Question) ([]event.Value, error) {
	if t.cache.keep == 0 { // An answer that is under way may be older than the question.
		row, _, err := t.ask(ctx, q)
		return row, err
	}
	if row, found := t.cache.get(q.Key); found {
		return row, nil
	}
	select {
	case result := <-t.flights.DoChan(q.Key, func() (any, error) {
		if row, found := t.cache.get(q.Key); found {
			return row, nil
		}
		row, size, err := t.ask(context.WithoutCancel(ctx), q) // Others may wait for it too.
		if err == nil {
			t.cache.put(q.Key, row, size)
		}
		return row, err
	}):
		return result.Val.([]event.Value), result.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// ask also returns the size of the answer, into which the row points.
func (t *Table) ask(ctx context.Context, q *strategy.Question) (row []event.Value, size int, err error) {
	answer, err := t.fetch(ctx, q.Values)
	if answer == nil || err != nil {
		return nil, 0, err
	}
	row = make([]event.Value, len(t.schema))
	if err := codec.NewDecoder(t.schema, t.def.Zone).JSON(answer, row); err != nil {
		return nil, 0, Failure(t.def.Connection.Value, fmt.Errorf("its answer is not a row of %s: %w", t.def.Name.Value, err))
	}
	for i, slot := range q.Table.Key {
		if row[slot].IsNull() {
			row[slot] = q.Values[i]
		}
	}
	return row, cap(answer), nil
}
