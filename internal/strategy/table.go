package strategy

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/wire"
)

// Table is rows by key. Each write has a position among the events' IDs, and an
// event sees the rows written before it, however long it has been held.
type Table struct {
	Name   string
	Schema event.Schema
	Key    []int // The slots of the key.
	// Past returns the row that a key had before a position, or null. It is
	// asked only about rows that have been written since or, with OnlyPast, about all.
	Past     func(key []byte, before uint64) event.Value
	OnlyPast bool

	// Remote says that the rows live behind a connection. Lookups then see only
	// Answers, by key.
	Remote  bool
	Answers map[string]Answer

	rows map[string]version
	name []byte // Scratch.
}

// Answer is a remote table's row as an object, null for a miss, or why there is neither.
type Answer struct {
	Row event.Value
	Err error
}

type version struct {
	row      event.Value // An object, or null if it was deleted.
	position uint64
}

// Question is the error of a lookup that a remote table has yet to answer.
type Question struct {
	Table  *Table
	Key    string        // In wire form.
	Values []event.Value // Of the key.
}

func (q *Question) Error() string {
	return fmt.Sprintf("the table %s lives behind a connection, which has not answered: only a server calls it", q.Table.Name)
}

// NewTable returns an empty table whose key is those slots.
func NewTable(name string, schema event.Schema, key []int) *Table {
	return &Table{Name: name, Schema: schema, Key: key, rows: map[string]version{}}
}

// Shared returns a table with the same rows, for another goroutine. Neither may be written afterwards.
func (t *Table) Shared() *Table {
	shared := *t
	shared.name = nil
	return &shared
}

// KeyOf returns the key of a row, in wire form.
func (t *Table) KeyOf(row []event.Value) (key []byte, err error) {
	for _, slot := range t.Key {
		if row[slot].IsNull() {
			return nil, errors.New(t.Schema[slot].Name + " is part of the key, and must have a value")
		}
		key = wire.AppendValue(key, row[slot])
	}
	return key, nil
}

// Write keeps a copy of row under its key, or if row is nil, deletes the key.
func (t *Table) Write(key []byte, row []event.Value, position uint64) {
	v := version{position: position}
	if row != nil {
		v.row = event.ObjectValue(event.CloneRow(row))
	}
	t.rows[string(key)] = v
}

// Seed writes rows that have always been there. Their keys must not be null.
func (t *Table) Seed(rows [][]event.Value) {
	for _, row := range rows {
		key, _ := t.KeyOf(row)
		t.Write(key, row, 0)
	}
}

// Fits reports whether t and u have the same fields and key.
func (t *Table) Fits(u *Table) bool {
	return event.ObjectOf(t.Schema).Equal(event.ObjectOf(u.Schema)) && slices.Equal(t.Key, u.Key)
}

// Adopt takes over the rows of a table that fits.
func (t *Table) Adopt(old *Table) { t.rows = old.rows }

// Row returns the row that a key has now, or nil.
func (t *Table) Row(key []byte) []event.Value { return t.rows[string(key)].row.Items() }

// latest is the position before which every write lies.
const latest = math.MaxUint64

// find returns the row that a key had before a position, as an object; or null.
func (t *Table) find(key []event.Value, before uint64) (event.Value, error) {
	t.name = wire.AppendValues(t.name[:0], key)
	if t.Remote {
		answer, answered := t.Answers[string(t.name)]
		if !answered && !slices.ContainsFunc(key, event.Value.IsNull) {
			return answer.Row, &Question{t, string(t.name), event.CloneRow(key)}
		}
		return answer.Row, answer.Err
	}
	v := t.rows[string(t.name)]
	if t.OnlyPast || v.position >= before && t.Past != nil {
		return t.Past(t.name, before), nil
	}
	return v.row, nil
}

// tablesAsOf returns the position before which the current turn sees the tables' rows.
func (s *Strategy) tablesAsOf() uint64 {
	switch {
	case s.cause != nil:
		return s.cause.ID
	case s.mode != Running || s.rehearsing:
		return s.position + 1
	}
	return latest
}
