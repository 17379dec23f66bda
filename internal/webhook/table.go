package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/sync/singleflight"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
)

// table is a table whose rows are behind an http connection.
type table struct {
	def *project.Table
	to  *connection
	// schema has every field sensitive, so that no message repeats an answer, and a key that the answer may leave out.
	schema  event.Schema
	cache   cache
	flights singleflight.Group
}

func newTable(def *project.Table, to *connection) *table {
	t := &table{def: def, to: to, schema: slices.Clone(def.Schema), cache: cache{keep: def.Cache.Value}}
	for i := range t.schema {
		t.schema[i].Sensitive = true
	}
	for _, name := range def.Key {
		f := &t.schema[t.schema.Index(name.Value)]
		f.Optional, f.Default = true, event.Value{}
	}
	return t
}

// Row asks a remote table for a row, which is nil for a miss and must not be changed.
func (c *Client) Row(ctx context.Context, q *strategy.Question) ([]event.Value, error) {
	t := c.tables[q.Table.Name]
	if t.cache.keep == 0 { // An answer that is under way may be older than the question.
		row, _, err := c.fetch(ctx, t, q)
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
		row, size, err := c.fetch(context.WithoutCancel(ctx), t, q) // Others may wait for it too.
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

// fetch also returns the size of the answer, into which the row points.
func (c *Client) fetch(ctx context.Context, t *table, q *strategy.Question) (row []event.Value, size int, err error) {
	path, addressable := t.path(q.Values)
	if !addressable {
		return nil, 0, nil
	}
	header := http.Header{"Accept": {"application/json"}}
	status, answer, err := c.exchange(ctx, t.to, request{http.MethodGet, path, header, nil, lookupTimeout, codec.MaxRecordBytes + 1})
	switch {
	case errors.Is(err, errLeavesBase):
		return nil, 0, t.to.fail(errors.New(`a key of "." or ".." cannot be a segment of a path: put the key in the query`))
	case status == http.StatusNotFound:
		return nil, 0, nil
	case err != nil:
		return nil, 0, err
	case status/100 != 2:
		return nil, 0, t.to.fail(refusal(status))
	}
	row = make([]event.Value, len(t.schema))
	if err := codec.NewDecoder(t.schema, t.def.Zone).JSON(bytes.TrimPrefix(answer, []byte("\uFEFF")), row); err != nil {
		return nil, 0, t.to.fail(fmt.Errorf("its answer is not a row of %s: %w", t.def.Name.Value, err))
	}
	for i, slot := range q.Table.Key {
		if row[slot].IsNull() {
			row[slot] = q.Values[i]
		}
	}
	return row, cap(answer), nil
}

// path puts a key's values in their places. Without a value, a segment would
// vanish and the path name something else, so no row can have such a key.
func (t *table) path(key []event.Value) (path string, addressable bool) {
	path, query, _ := strings.Cut(t.def.Path.Value, "?")
	for i, name := range t.def.Key {
		place, value := "{"+name.Value+"}", key[i].String()
		if value == "" && strings.Contains(path+"/", "/"+place+"/") {
			return "", false
		}
		// What is escaped for a query is safe anywhere, and holds no brace.
		value = strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
		path, query = strings.ReplaceAll(path, place, value), strings.ReplaceAll(query, place, value)
	}
	return path + "?" + query, true
}
