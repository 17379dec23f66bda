package strategy

import (
	"fmt"
	"strings"

	"example.com/eddy/event"
	"example.com/eddy/internal/expr"
	"example.com/eddy/internal/project"
)

type lookupStep struct {
	node
	table    *Table
	key      projection
	values   []event.Value
	slot     int
	required bool
	secret   bool // The key stays out of messages.
}

func (c *compiler) lookup(n node, def *project.Lookup, scope *expr.Scope) {
	table := c.Tables[def.Table.Value]
	l := &lookupStep{node: n, table: table, required: def.Required, values: make([]event.Value, len(def.Key))}
	for i, source := range def.Key {
		e := c.value(source, scope)
		if table != nil && i < len(table.Key) {
			f := &table.Schema[table.Key[i]]
			l.secret = l.secret || f.Sensitive || e.Sensitive
			e = c.convert(e, source, f, table.Name)
		}
		l.key = l.key.with(e)
	}
	var row event.Field
	if table != nil {
		row = derived(event.ObjectOf(table.Schema), false)
	}
	l.slot = c.add(scope, def.As, row, table == nil)
	c.link(l, &l.node)
}

func (l *lookupStep) push() {
	if l.key.apply(&l.s.env, l.values); l.failed() {
		return
	}
	switch row, err := l.table.find(l.values, l.s.tablesAsOf()); {
	case err != nil:
		l.fail(err)
	case row.IsNull() && l.required:
		l.fail(l.missing())
	default:
		l.s.env.Row[l.slot] = row
		l.onward()
	}
}

func (l *lookupStep) missing() error {
	key := "this key"
	if !l.secret {
		parts := make([]string, len(l.values))
		for i, v := range l.values {
			if parts[i] = "null"; !v.IsNull() {
				parts[i] = fmt.Sprintf("%.60q", v.String())
			}
		}
		key = strings.Join(parts, ", ")
	}
	return fmt.Errorf("the table %s has no row for %s, and the lookup is required: add the row", l.table.Name, key)
}
