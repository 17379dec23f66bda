package node

import (
	"bytes"
	"errors"
	"fmt"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
	"example.com/eddy/internal/suggest"
)

// Every version of a table's rows is stored, so that an event that is held,
// recovered or warmed sees the rows written before it. The newest are in memory too.

func versionKey(t *strategy.Table, k []byte, position uint64) key {
	return newKey(rowKey, t.Name).with(k).number(^position)
}

// deleted is the value of a version in which the row is gone.
var deleted = []byte("null")

func encodeRow(t *strategy.Table, row []event.Value) []byte {
	if row == nil {
		return deleted
	}
	return codec.NewEncoder(t.Schema).AppendJSON(nil, row)
}

// rowDecoder reads stored rows by their fields' names, so they outlive a change to the table's fields.
func rowDecoder(t *strategy.Table) func(value []byte) ([]event.Value, error) {
	decoder := codec.NewDecoder(t.Schema.Plain(), nil)
	return func(value []byte) ([]event.Value, error) {
		if bytes.Equal(value, deleted) {
			return nil, nil
		}
		row := make([]event.Value, len(t.Schema))
		if err := decoder.JSON(bytes.Clone(value), row); err != nil {
			return nil, fmt.Errorf("a stored row of %s does not fit its fields: %w; give the field its old type, or the table a new name", t.Name, err)
		}
		_ = codec.Complete(t.Schema, row) // For the defaults of new fields. New rules hold only for new rows.
		return row, nil
	}
}

// writeRow puts a row under a key or, if row is nil, deletes it.
func (n *Node) writeRow(t *strategy.Table, k []byte, row []event.Value) {
	n.writeVersion(t, k, row, n.mark(tick, nil))
}

func (n *Node) writeVersion(t *strategy.Table, k []byte, row []event.Value, position uint64) {
	n.tx.Set(versionKey(t, k, position), encodeRow(t, row))
	t.Write(k, row, position)
}

func (n *Node) loadTable(def *project.Table) error {
	t := n.engine.Table(def.Name.Value)
	if sim := n.options.Simulation; sim != nil && sim.LocalTables {
		t.Remote = false
	}
	decode := rowDecoder(t)
	t.Past = func(k []byte, before uint64) (row event.Value) {
		n.tx.Scan(versionKey(t, k, before-1), newKey(rowKey, t.Name).with(k).end(), false, func(_, value []byte) bool {
			if fields, _ := decode(value); fields != nil { // One that no longer fits the table is a miss.
				row = event.ObjectValue(fields)
			}
			return false
		})
		return row
	}
	if err := n.seedTable(t, def); err != nil {
		return err
	}
	var failure error
	var moved [][]event.Value
	var vacated []key
	scanRows(n.tx.Scan, t, nil, func(k []byte, position uint64, value []byte) bool {
		var row []event.Value
		if row, failure = decode(value); row != nil {
			if now, _ := t.KeyOf(row); !bytes.Equal(now, k) {
				moved, row, position = append(moved, row), nil, n.engine.NextID()
				vacated = append(vacated, versionKey(t, k, position))
			}
		}
		t.Write(k, row, position)
		return failure == nil
	})
	for _, k := range vacated {
		n.tx.Set(k, deleted)
	}
	for _, row := range moved { // The table's key has changed.
		k, err := t.KeyOf(row)
		if err != nil || t.Row(k) != nil {
			return fmt.Errorf("the stored rows of %s do not each have a key of their own: give it its old key, or a new name", t.Name)
		}
		n.writeRow(t, k, row)
	}
	return failure
}

// seedTable applies what has changed in the project's own rows since the last
// start, and leaves alone what the API and agents have written otherwise.
func (n *Node) seedTable(t *strategy.Table, def *project.Table) error {
	prefix, before := newKey(seedKey, t.Name), map[string]string{}
	n.tx.Scan(prefix, prefix.end(), false, func(k, value []byte) bool { before[string(k[len(prefix):])] = string(value); return true })
	position := uint64(0) // The rows of a new table have always been there.
	if n.tx.Get(prefix) != nil {
		position = n.engine.NextID()
	}
	n.tx.Set(prefix, present)
	delete(before, "")
	decode := rowDecoder(t)
	for _, row := range def.Rows {
		k, err := t.KeyOf(row)
		if err != nil {
			return err
		}
		if text, was := encodeRow(t, row), before[string(k)]; string(text) != was {
			n.tx.Set(prefix.with(k), text)
			// A change to the table's fields changes no row.
			if old, err := decode([]byte(was)); was == "" || err != nil || !bytes.Equal(text, encodeRow(t, old)) {
				n.tx.Set(versionKey(t, k, position), text)
			}
		}
		delete(before, string(k))
	}
	for k := range before {
		n.tx.Delete(prefix.with([]byte(k)))
		n.tx.Set(versionKey(t, []byte(k), position), deleted)
	}
	return nil
}

// scanRows visits the newest version of each key after a key, or from the first if that is nil.
func scanRows(scan func(from, to []byte, reverse bool, visit func(k, value []byte) bool), t *strategy.Table, after []byte,
	visit func(k []byte, position uint64, value []byte) bool,
) {
	prefix := newKey(rowKey, t.Name)
	from, last := prefix, []byte(nil)
	if after != nil {
		from = prefix.with(after).end()
	}
	scan(from, prefix.end(), false, func(version, value []byte) bool {
		k := version[len(prefix) : len(version)-8]
		if bytes.Equal(k, last) {
			return true
		}
		last = bytes.Clone(k)
		return visit(last, ^lastNumber(version), value)
	})
}

// Table returns a table whose rows the node keeps. Only its name, schema and key may be read.
func (n *Node) Table(name string) (*strategy.Table, error) {
	t := n.engine.Table(name)
	if t == nil {
		var names []string
		for _, def := range n.project.Tables {
			names = append(names, def.Name.Value)
		}
		return nil, notFound("table", name, names)
	}
	if t.Remote {
		return nil, refuse(ErrConflict, "the table %s lives behind a connection: change its rows there", name)
	}
	return t, nil
}

func notFound(kind, name string, known []string) error {
	if fix := suggest.Fix(name, known); fix != "" {
		return refuse(ErrNotFound, "there is no %s %.100q: %s", kind, name, fix)
	}
	return refuse(ErrNotFound, "there is no %s %.100q", kind, name)
}

// WriteRows upserts rows that have met the rules of t's fields or, with remove,
// deletes those that have their keys. It is all or nothing, and returns how many keys had a row.
func (n *Node) WriteRows(actor string, t *strategy.Table, rows [][]event.Value, remove bool) (existed int, err error) {
	keys := make([][]byte, len(rows))
	for i, row := range rows {
		if keys[i], err = t.KeyOf(row); err != nil {
			return 0, refuse(ErrInvalid, "row %d: %v", i+1, err)
		}
	}
	if err := n.Ready(); err != nil {
		return 0, err
	}
	err = n.do(func() error {
		position, action := n.mark(tick, nil), "table.upsert"
		if remove {
			rows, action = make([][]event.Value, len(rows)), "table.delete"
		}
		for i, k := range keys {
			if t.Row(k) != nil {
				existed++
			}
			n.writeVersion(t, k, rows[i], position)
		}
		n.audit(actor, action, t.Name, fmt.Sprintf("%d rows, of which %d existed", len(rows), existed))
		return nil
	})
	return existed, err
}

// Row returns the row that has the key of like, or nil.
func (n *Node) Row(t *strategy.Table, like []event.Value) (row []event.Value, err error) {
	k, err := t.KeyOf(like)
	if err != nil {
		return nil, refuse(ErrInvalid, "%v", err)
	}
	err = n.do(func() error { row = t.Row(k); return nil })
	return row, err
}

// Rows returns up to limit rows after a cursor, which is nil at the start. next is nil on the last page.
func (n *Node) Rows(t *strategy.Table, after []byte, limit int) (rows [][]event.Value, next []byte, err error) {
	decode, last := rowDecoder(t), []byte(nil)
	var failure error
	scan := func(from, to []byte, reverse bool, visit func(k, value []byte) bool) {
		err = n.store.Scan(from, to, reverse, visit)
	}
	scanRows(scan, t, after, func(k []byte, _ uint64, value []byte) bool {
		var row []event.Value
		switch row, failure = decode(value); {
		case row == nil:
		case len(rows) == limit:
			next = last
			return false
		default:
			rows, last = append(rows, row), k
		}
		return failure == nil
	})
	return rows, next, errors.Join(err, failure)
}
