package strategy

import (
	"errors"
	"fmt"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/expr"
	"example.com/eddy/internal/project"
)

// Script is steps without state, which its owner runs one at a time on one row.
// Enrichment and agents are made of it. Compile everything, then call Close.
type Script struct {
	Outline Outline

	s     Strategy
	c     *compiler
	from  *expr.Scope // What the events give.
	scope *expr.Scope

	passed bool
	err    error
}

// NewScript returns a script whose row has the fields of those events.
func NewScript(from []project.Text, broken bool, catalog *Catalog) *Script {
	sc := new(Script)
	sc.s.out = scriptEnd{sc}
	sc.c = newCompiler(catalog, &sc.s)
	sc.from = sc.c.from(from, broken)
	sc.scope = cloneScope(sc.from)
	sc.Outline = Outline{{Path: "source", Kind: "source", After: fieldsOf(sc.from)}}
	return sc
}

// Close ends compiling.
func (sc *Script) Close() {
	sc.s.env.Row = make([]event.Value, sc.c.slots)
	for _, in := range sc.s.inputs {
		sc.c.load(in, sc.from, nil)
	}
}

// Outlined adds to the outline what has been compiled since its last step.
func (sc *Script) Outlined(path, kind, label string) {
	sc.Outline = append(sc.Outline, OutlineStep{path, kind, label, sc.Outline[len(sc.Outline)-1].After, fieldsOf(sc.scope)})
}

// Inputs returns the events that the script reads.
func (sc *Script) Inputs() []*Input { return sc.s.inputs }

// Fields returns the fields of the row so far, and whether a mistake has cost any.
func (sc *Script) Fields() (fields event.Schema, incomplete bool) {
	outputs, open := sc.c.outputs(nil, project.Text{}, sc.scope)
	fields, lost := schemaOf(outputs)
	return fields, open || lost
}

// Add gives the row a field that the owner fills in [Script.Row].
func (sc *Script) Add(name project.Text, t event.Type) (slot int) {
	return sc.c.add(sc.scope, name, derived(t, false), false)
}

// Slot returns where the row has a field, or [event.NoSlot].
func (sc *Script) Slot(name string) int {
	if v := sc.scope.Find(name); v != nil {
		return v.Slot
	}
	return event.NoSlot
}

// Row returns the row's slots.
func (sc *Script) Row() []event.Value { return sc.s.env.Row }

// Load makes the row that of e, which is one of the script's events.
func (sc *Script) Load(e *event.Event) {
	sc.s.env.Event, sc.s.env.Time, sc.s.env.Err = e, e.Time, nil
	for _, in := range sc.s.inputs {
		if in.Event == e.Definition {
			in.fill(in.load, e)
		}
	}
}

// Step compiles a filter, let or lookup. The function reports whether the row goes on.
func (sc *Script) Step(def *project.Step, number int) func() (bool, error) {
	var first step
	sc.c.tail, sc.c.steps = &first, number-1
	sc.scope = sc.c.chain([]project.Step{*def}, sc.scope)
	*sc.c.tail = scriptEnd{sc}
	return func() (bool, error) {
		sc.passed, sc.err, sc.s.noted = false, nil, [outcomes]bool{}
		first.push()
		return sc.passed, sc.err
	}
}

// scriptEnd follows every step of a script, and hears of its failure.
type scriptEnd struct{ *Script }

func (e scriptEnd) push()                            { e.passed = true }
func (e scriptEnd) Note(n *Note)                     { e.err = fmt.Errorf("%s: %w", n.Step, n.Err) }
func (scriptEnd) Emit(*Strategy, *event.Event) error { return errors.ErrUnsupported }

// Values is expressions that are evaluated together.
type Values struct {
	Fields event.Schema
	sc     *Script
	fill   projection
}

// Into writes the values to the first slots of row.
func (v Values) Into(row []event.Value) error {
	env := &v.sc.s.env
	v.fill.apply(env, row)
	err := env.Err
	env.Err = nil
	return err
}

// Eval returns the values in a new row.
func (v Values) Eval() ([]event.Value, error) {
	row := make([]event.Value, len(v.Fields))
	return row, v.Into(row)
}

// Condition compiles an expression that gives a bool.
func (sc *Script) Condition(source project.Text) func() (event.Value, error) {
	v, out := Values{sc: sc, fill: projection{}.with(sc.c.condition(source, sc.scope))}, make([]event.Value, 1)
	return func() (event.Value, error) {
		err := v.Into(out)
		return out[0], err
	}
}

// Named compiles fields or, if that is nil, the whole row.
func (sc *Script) Named(fields []project.Named) Values {
	outputs, _ := sc.c.outputs(fields, project.Text{}, sc.scope)
	schema, _ := schemaOf(outputs)
	return Values{schema, sc, sc.c.fill(schema, project.Text{}, slices.DeleteFunc(outputs, func(o output) bool { return o.value.Broken }), true)}
}

// Select compiles those of the row's fields that schema has.
func (sc *Script) Select(schema event.Schema) Values { return sc.Fill(schema, project.Text{}, nil) }

// Fill compiles fields or, if that is nil, the whole row, as a row of the table target.
func (sc *Script) Fill(schema event.Schema, target project.Text, fields []project.Named) Values {
	outputs, incomplete := sc.c.outputs(fields, target, sc.scope)
	if target.Set() {
		sc.c.noteSecrets("table", target.Value, schema, outputs)
	}
	return Values{schema, sc, sc.c.fill(schema, target, outputs, incomplete)}
}

// Payload is [Script.Fill] for the event d.
func (sc *Script) Payload(d *event.Definition, target project.Text, fields []project.Named) Values {
	outputs, incomplete := sc.c.outputs(fields, target, sc.scope)
	sc.c.noteSecrets("event", d.Name, d.Payload(), outputs)
	return Values{d.Payload(), sc, sc.c.fill(d.Payload(), target, outputs, incomplete || sc.c.Incomplete[d.Name])}
}

// Key compiles the names of fields.
func (sc *Script) Key(names []project.Text) Values {
	v := Values{sc: sc}
	for _, written := range names {
		e, name := sc.c.field(written, sc.scope)
		f := fieldOf(e)
		f.Name = name.Value
		v.Fields, v.fill = append(v.Fields, f), v.fill.with(e)
	}
	return v
}

// TableKey compiles a value for each field of a table's key, as a row of the table that has only those.
func (sc *Script) TableKey(t *Table, sources []project.Text) Values {
	v := Values{Fields: t.Schema, sc: sc}
	for i, source := range sources[:min(len(sources), len(t.Key))] {
		slot := t.Key[i]
		v.fill = append(v.fill, assign(slot, sc.c.convert(sc.c.value(source, sc.scope), source, &t.Schema[slot], t.Name)))
	}
	return v
}
