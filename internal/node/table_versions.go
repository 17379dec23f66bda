package node

import (
	"bytes"
	"cmp"
	"fmt"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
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

// A scanner reads keys: those that are committed, or the loop's.
type scanner func(from, to []byte, reverse bool, visit func(k, value []byte) bool) error

func (n *Node) scanTx(from, to []byte, reverse bool, visit func(k, value []byte) bool) error {
	n.tx.Scan(from, to, reverse, visit)
	return nil
}

// scanRows visits the newest version of each key after a key, or from the first if that is nil.
func scanRows(scan scanner, t *strategy.Table, after []byte, visit func(k []byte, position uint64, value []byte) bool) error {
	prefix := newKey(rowKey, t.Name)
	from, last := prefix, []byte(nil)
	if after != nil {
		from = prefix.with(after).end()
	}
	return scan(from, prefix.end(), false, func(version, value []byte) bool {
		k := version[len(prefix) : len(version)-8]
		if bytes.Equal(k, last) {
			return true
		}
		last = bytes.Clone(k)
		return visit(last, ^lastNumber(version), value)
	})
}

// pastRow is the row that a key had before each position in (from, until].
type pastRow struct {
	row         event.Value
	from, until uint64
}

// pastOf returns what finds the row that a key had before a position. One that no longer fits the table is a miss.
func pastOf(scan scanner, t *strategy.Table) func(k []byte, before uint64) (pastRow, error) {
	decode := rowDecoder(t)
	return func(k []byte, before uint64) (past pastRow, err error) {
		return past, scan(versionKey(t, k, before-1), newKey(rowKey, t.Name).with(k).end(), false, func(version, value []byte) bool {
			if fields, _ := decode(value); fields != nil {
				past.row = event.ObjectValue(fields)
			}
			past.from = ^lastNumber(version)
			return false
		})
	}
}

// maxPastRows is how many rows of one table a rehearsal remembers.
const maxPastRows = 1 << 20

// showPast has a table read all its rows from the store, on any goroutine, and note there what goes wrong.
// One that the store has never had has always had the rows of its definition.
func (n *Node) showPast(t *strategy.Table, def *project.Table, failure *error) error {
	t.Remote = t.Remote && !n.localTables()
	if seeded, err := n.store.Get(newKey(seedKey, t.Name)); seeded == nil {
		t.Seed(def.Rows)
		return err
	}
	find, known := pastOf(n.store.Scan, t), map[string]pastRow{}
	t.OnlyPast, t.Past = true, func(k []byte, before uint64) event.Value {
		if past, ok := known[string(k)]; ok && past.from < before && before <= past.until {
			return past.row
		}
		until := n.Head() + 1
		past, err := find(k, before)
		*failure = cmp.Or(*failure, err, n.store.Scan(newKey(rowKey, t.Name).with(k), versionKey(t, k, before-1), true, func(version, _ []byte) bool {
			until = ^lastNumber(version)
			return false
		}))
		if past.until = until; len(known) == maxPastRows {
			clear(known)
		}
		known[string(k)] = past
		return past.row
	}
	return nil
}

func (n *Node) localTables() bool {
	return n.options.Simulation != nil && n.options.Simulation.LocalTables
}

// loadTable gives a table of the node's new engine its rows: those that it had in the engine before, if any, or else the store's.
func (n *Node) loadTable(def *project.Table, before *engine.Engine, edited bool) (err error) {
	t := n.engine.Table(def.Name.Value)
	t.Remote = t.Remote && !n.localTables()
	find := pastOf(n.scanTx, t)
	t.Past = func(k []byte, before uint64) event.Value {
		past, _ := find(k, before) // The commit has the error.
		return past.row
	}
	if before != nil && !edited && before.Table(t.Name).Fits(t) {
		t.Adopt(before.Table(t.Name))
		return nil
	}
	if edited {
		revised, err := reviseTable(n.scanTx, t, def.Rows)
		if err != nil {
			return err
		}
		n.writeRevised(t, revised)
	}
	decode := rowDecoder(t)
	_ = scanRows(n.scanTx, t, nil, func(k []byte, position uint64, value []byte) bool {
		var row []event.Value
		row, err = decode(value)
		t.Write(k, row, position)
		return err == nil
	})
	return err
}

// revisedTable is what a table's new definition writes, by key.
type revisedTable struct {
	isNew           bool
	versions, seeds map[string][]byte // A nil seed is deleted.
}

// reviseTable applies what has changed in the project's own rows, leaves alone what the API and agents
// have written otherwise, and moves rows whose key is another now. It refuses what would lose a row.
func reviseTable(scan scanner, t *strategy.Table, rows [][]event.Value) (*revisedTable, error) {
	prefix, before := newKey(seedKey, t.Name), map[string]string{}
	err := scan(prefix, prefix.end(), false, func(k, value []byte) bool { before[string(k[len(prefix):])] = string(value); return true })
	if err != nil {
		return nil, err
	}
	r := &revisedTable{isNew: before[""] == "", versions: map[string][]byte{}, seeds: map[string][]byte{"": present}}
	delete(before, "")
	encoder, decode := codec.NewEncoder(t.Schema), rowDecoder(t)
	for _, row := range rows {
		k, _ := t.KeyOf(row) // The loader has refused null keys.
		if text, was := encoder.AppendJSON(nil, row), before[string(k)]; string(text) != was {
			r.seeds[string(k)] = text
			// A change to the table's fields changes no row.
			if old, err := decode([]byte(was)); was == "" || err != nil || !bytes.Equal(text, encoder.AppendJSON(nil, old)) {
				r.versions[string(k)] = text
			}
		}
		delete(before, string(k))
	}
	for k := range before {
		r.seeds[k], r.versions[k] = nil, deleted
	}
	return r, r.move(scan, t)
}

func (r *revisedTable) move(scan scanner, t *strategy.Table) error {
	decode, staying := rowDecoder(t), map[string]bool{}
	var moved [][]event.Value
	var failure error
	err := scanRows(scan, t, nil, func(k []byte, _ uint64, value []byte) bool {
		var row []event.Value
		if r.versions[string(k)] == nil {
			row, failure = decode(value)
		}
		if row == nil {
			return failure == nil
		}
		if now, _ := t.KeyOf(row); bytes.Equal(now, k) {
			staying[string(k)] = true
		} else {
			moved, r.versions[string(k)] = append(moved, row), deleted
		}
		return true
	})
	for _, row := range moved {
		k, err := t.KeyOf(row)
		if other := r.versions[string(k)]; err != nil || staying[string(k)] || other != nil && !bytes.Equal(other, deleted) {
			return fmt.Errorf("the stored rows of %s do not each have a key of their own: give it its old key, or a new name", t.Name)
		}
		r.versions[string(k)] = encodeRow(t, row)
	}
	return cmp.Or(err, failure)
}

func (n *Node) writeRevised(t *strategy.Table, r *revisedTable) {
	position := uint64(0) // The rows of a new table have always been there.
	if !r.isNew {
		position = n.mark(tick, nil)
	}
	for k, value := range r.versions {
		n.tx.Set(versionKey(t, []byte(k), position), value)
	}
	for k, value := range r.seeds {
		if seed := newKey(seedKey, t.Name).with([]byte(k)); value == nil {
			n.tx.Delete(seed)
		} else {
			n.tx.Set(seed, value)
		}
	}
}
