package strategy

import (
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/expr"
)

// Reshape returns a function that gives a value stored under one type the type
// that it has now. Fields go by name. One that is new takes its default, and
// one whose value does not fit its new type is null.
func Reshape(from, to event.Type) func(event.Value) event.Value {
	switch {
	case from.Equal(to):
		return func(v event.Value) event.Value { return v }
	case from.Kind == event.KindObject && to.Kind == event.KindObject:
		return reshapeObject(from.Fields, to.Fields)
	case from.Kind == event.KindList && to.Kind == event.KindList:
		item := Reshape(from.Item.Type, to.Item.Type)
		return func(v event.Value) event.Value {
			if v.IsNull() {
				return v
			}
			items := slices.Clone(v.Items())
			for i := range items {
				items[i] = item(items[i])
			}
			return event.ListValue(items)
		}
	}
	convert, ok := expr.Convert(expr.Read(expr.Var{Type: from}), to)
	return func(v event.Value) event.Value {
		switch {
		case ok:
			return convert.Eval(&expr.Env{Row: []event.Value{v}})
		case to.Kind == event.KindString && !v.IsNull():
			return event.StringValue(v.String())
		}
		return event.Value{}
	}
}

func reshapeObject(from, to event.Schema) func(event.Value) event.Value {
	slots, parts := make([]int, len(to)), make([]func(event.Value) event.Value, len(to))
	for i, f := range to {
		if slots[i] = from.Index(f.Name); slots[i] >= 0 {
			parts[i] = Reshape(from[slots[i]].Type, f.Type)
		}
	}
	return func(v event.Value) event.Value {
		if v.IsNull() {
			return v
		}
		fields := make([]event.Value, len(to))
		for i, slot := range slots {
			if fields[i] = to[i].Default; slot >= 0 && slot < len(v.Items()) {
				fields[i] = parts[i](v.Items()[slot])
			}
		}
		return event.ObjectValue(fields)
	}
}

// Upgrade returns a function that makes an event stored with those fields an event of d.
func Upgrade(stored event.Schema, d *event.Definition) func(*event.Event) {
	if event.ObjectOf(stored).Equal(event.ObjectOf(d.Fields)) {
		return func(e *event.Event) { e.Definition = d }
	}
	reshape := Reshape(event.ObjectOf(stored), event.ObjectOf(d.Fields))
	return func(e *event.Event) { e.Definition, e.Data = d, reshape(event.ObjectValue(e.Data)).Items() }
}

// Unfit returns the first field whose stored values Reshape could lose, by its path, with its two types. The path is "" if there is none.
func Unfit(from, to event.Schema) (path string, had, has event.Type) {
	for _, f := range to {
		slot := from.Index(f.Name)
		if slot < 0 {
			continue
		}
		had, has = from[slot].Type, f.Type
		for had.Kind == event.KindList && has.Kind == event.KindList {
			had, has = had.Item.Type, has.Item.Type
		}
		if had.Kind == event.KindObject && has.Kind == event.KindObject {
			if path, had, has = Unfit(had.Fields, has.Fields); path != "" {
				return f.Name + "." + path, had, has
			}
		} else if common, ok := expr.Common(had, has); has.Kind != event.KindString && (!ok || !common.Equal(has)) {
			return f.Name, from[slot].Type, f.Type
		}
	}
	return "", had, has
}
