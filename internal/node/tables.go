package node

import (
	"errors"
	"fmt"

	"example.com/eddy/event"
	"example.com/eddy/internal/strategy"
)

// writeRow puts a row under a key or, if row is nil, deletes it.
func (n *Node) writeRow(t *strategy.Table, k []byte, row []event.Value, position uint64) {
	n.writeVersion(t, k, row, position)
	n.shareRow(t, k, row)
}

func (n *Node) writeVersion(t *strategy.Table, k []byte, row []event.Value, position uint64) {
	n.tx.Set(versionKey(t, k, position), encodeRow(t, row))
	t.Write(k, row, position)
}

// Table returns a table whose rows the node keeps. Only its name, schema and key may be read.
func (n *Node) Table(name string) (*strategy.Table, error) {
	e := n.Edition()
	t := e.engine.Table(name)
	if t == nil {
		var names []string
		for _, def := range e.Project.Tables {
			names = append(names, def.Name.Value)
		}
		return nil, notFound("table", name, names)
	}
	if t.Remote {
		return nil, Refuse(ErrConflict, "the table %s lives behind a connection: change its rows there", name)
	}
	return t, nil
}

// liveTable returns the loop's table for one that a caller got before.
func (n *Node) liveTable(t *strategy.Table) (*strategy.Table, error) {
	if live := n.engine.Table(t.Name); live != nil && live.Fits(t) && !live.Remote {
		return live, nil
	}
	return nil, ErrChanged
}

// RowWrite is a way to write rows, as the audit log names it.
type RowWrite string

// The ways to write rows.
const (
	UpsertRows RowWrite = "table.upsert"
	InsertRows RowWrite = "table.insert" // Refused if a key has a row, or comes twice.
	DeleteRows RowWrite = "table.delete" // Reads only the keys.
)

// WriteRows writes rows that have met the rules of t's fields.
// It is all or nothing, and returns how many keys had a row.
func (n *Node) WriteRows(actor string, t *strategy.Table, rows [][]event.Value, how RowWrite) (existed int, err error) {
	keys := make([][]byte, len(rows))
	for i, row := range rows {
		if keys[i], err = t.KeyOf(row); err != nil {
			return 0, Refuse(ErrInvalid, "row %d: %v", i+1, err)
		}
	}
	if err := n.Ready(); err != nil {
		return 0, err
	}
	err = n.do(func() error {
		t, err := n.liveTable(t)
		if err != nil {
			return err
		}
		switch how {
		case InsertRows:
			if err := allNew(t, keys); err != nil {
				return err
			}
		case DeleteRows:
			rows = make([][]event.Value, len(rows))
		}
		position := n.mark(tick, nil)
		for i, k := range keys {
			if t.Row(k) != nil {
				existed++
			}
			n.writeRow(t, k, rows[i], position)
		}
		n.audit(actor, string(how), t.Name, fmt.Sprintf("%d rows, of which %d existed", len(rows), existed))
		return nil
	})
	return existed, err
}

func allNew(t *strategy.Table, keys [][]byte) error {
	seen := make(map[string]bool, len(keys))
	for i, k := range keys {
		if t.Row(k) != nil || seen[string(k)] {
			which := "this key"
			if len(keys) > 1 {
				which = fmt.Sprint("the key of row ", i+1)
			}
			return Refuse(ErrConflict, "a row with %s exists, so nothing was written: change that row, or choose another key", which)
		}
		seen[string(k)] = true
	}
	return nil
}

// Row returns the row that has the key of like, or nil.
func (n *Node) Row(t *strategy.Table, like []event.Value) (row []event.Value, err error) {
	k, err := t.KeyOf(like)
	if err != nil {
		return nil, Refuse(ErrInvalid, "%v", err)
	}
	err = n.do(func() error {
		t, err := n.liveTable(t)
		if err == nil {
			row = t.Row(k)
		}
		return err
	})
	return row, err
}

// Rows returns up to limit rows after a cursor, which is nil at the start. next is nil on the last page.
func (n *Node) Rows(t *strategy.Table, after []byte, limit int) (rows [][]event.Value, next []byte, err error) {
	decode, last := rowDecoder(t), []byte(nil)
	var failure error
	err = scanRows(n.store.Scan, t, after, func(k []byte, _ uint64, value []byte) bool {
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
