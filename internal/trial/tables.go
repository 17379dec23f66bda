package trial

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
)

// table is a trial's own writes, over the live rows.
type table struct {
	*strategy.Table
	def     *project.Table
	written map[string][]write // Oldest first.
	// live has the answer for each key that was looked up there, and found those that had a row, in order.
	live  map[string][]event.Value
	found [][]event.Value
}

type write struct {
	row      []event.Value
	position uint64
}

// addTable makes one behind a connection an empty one, as a test does.
func (r *run) addTable(def *project.Table) error {
	t := &table{Table: r.engine.Table(def.Name.Value), def: def, written: map[string][]write{}, live: map[string][]event.Value{}}
	find, err := r.Rows(t.Table, def)
	t.Remote, t.OnlyPast, r.tables = false, true, append(r.tables, t)
	t.Past = func(key []byte, before uint64) event.Value {
		for _, w := range slices.Backward(t.written[string(key)]) {
			if w.position < before {
				return event.ObjectValue(w.row)
			}
		}
		row, known := t.live[string(key)]
		if !known {
			var err error
			if row, err = find(key); row != nil {
				t.found = append(t.found, row)
			}
			t.live[string(key)], r.err = row, cmp.Or(r.err, err)
		}
		if row == nil {
			return event.Value{}
		}
		return event.ObjectValue(row)
	}
	return err
}

func (r *run) write(step Step) error {
	i := slices.IndexFunc(r.tables, func(t *table) bool { return t.Name == step.Rows })
	if i < 0 {
		return unknown("table", step.Rows, r.tables, func(t *table) string { return t.Name })
	}
	t := r.tables[i]
	var key []byte
	row, err := decode(t.Schema, len(t.Schema), t.def.Zone, step.Data)
	if err == nil {
		key, err = t.KeyOf(row)
	}
	if err != nil {
		return fmt.Errorf("this is no row of %s: %w", t.Name, err)
	}
	t.written[string(key)] = append(t.written[string(key)], write{row, r.engine.NextID()})
	return nil
}
