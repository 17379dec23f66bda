package strategy

import (
	"errors"

	"example.com/eddy/event"
	"example.com/eddy/internal/wire"
)

// Table is rows by key, as they stand now.
type Table struct {
	Name   string
	Schema event.Schema
	// Remote says that its rows live behind a connection.
	Remote bool

	key  []int
	rows map[string]event.Value // Objects, by their key in wire form.
	name []byte                 // Scratch.
}

// NewTable returns an empty table whose key is those slots.
func NewTable(name string, schema event.Schema, key []int) *Table {
	return &Table{Name: name, Schema: schema, key: key, rows: map[string]event.Value{}}
}

// Upsert keeps a copy of row, in place of any with its key.
func (t *Table) Upsert(row []event.Value) error {
	t.name = t.name[:0]
	for _, slot := range t.key {
		if row[slot].IsNull() {
			return errors.New(t.Schema[slot].Name + " is part of the key, and must have a value")
		}
		t.name = wire.AppendValue(t.name, row[slot])
	}
	t.rows[string(t.name)] = event.ObjectValue(event.CloneRow(row))
	return nil
}

// find returns the row of a key as an object, or null.
func (t *Table) find(key []event.Value) event.Value {
	t.name = appendValues(t.name[:0], key)
	return t.rows[string(t.name)]
}

func appendValues(b []byte, values []event.Value) []byte {
	for _, v := range values {
		b = wire.AppendValue(b, v)
	}
	return b
}

// Save appends the rows.
func (t *Table) Save(b []byte) []byte {
	b = wire.AppendLen(b, len(t.rows))
	for _, row := range t.rows {
		b = wire.AppendRow(b, row.Items())
	}
	return b
}

// Load replaces the rows with those that Save wrote.
func (t *Table) Load(r *wire.Reader) {
	clear(t.rows)
	for range r.Len() {
		if row := r.Row(); len(row) != len(t.Schema) || t.Upsert(row) != nil {
			r.Fail()
			return
		}
	}
}
