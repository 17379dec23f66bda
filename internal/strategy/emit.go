package strategy

import (
	"fmt"
	"slices"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/expr"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/suggest"
)

// emitStep ends every strategy.
type emitStep struct {
	node
	fields projection
	once   *once
	event  event.Event
	header event.Header
}

// output is one field that a strategy has for its event.
type output struct {
	name, source project.Text
	value        *expr.Expr
}

func (c *compiler) emit(def *project.Strategy, scope *expr.Scope) {
	var outputs []output
	for _, f := range def.Emit.Fields {
		outputs = append(outputs, output{f.Name, f.Value, c.value(f.Value, scope)})
	}
	if def.Emit.Fields == nil {
		for _, v := range scope.Vars {
			outputs = append(outputs, output{project.Text{Value: v.Name}, def.Emit.Event, expr.Read(v)})
		}
	}
	incomplete := def.Broken || def.Emit.Fields == nil && scope.Open
	e := &emitStep{node: node{s: c.s, name: "emit"}}
	d := c.Events[def.Emit.Event.Value]
	if d == nil {
		d = c.infer(def, outputs, incomplete)
	}
	e.fields = c.fill(d, def.Emit.Event, outputs, incomplete)
	e.header = event.Header{Source: c.s.Name, ReferenceKey: c.s.keys.fields}
	e.event = event.Event{Definition: d, Header: &e.header, Data: make([]event.Value, len(d.Fields))}
	if def.Emit.Once.Value > 0 {
		e.once = &once{node: e.node, period: def.Emit.Once.Value}
		c.s.keepers = append(c.s.keepers, e.once)
	}
	c.s.Emits = d
	c.link(e, &e.node)
}

// infer defines an event that has no document.
func (c *compiler) infer(def *project.Strategy, outputs []output, incomplete bool) *event.Definition {
	name := def.Emit.Event.Value
	d := &event.Definition{
		Name: name, Type: name, Description: def.Description, Index: len(c.Events), Zone: time.UTC,
		IDSlot: event.NoSlot, TimeSlot: event.NoSlot, ReferenceSlot: event.NoSlot,
	}
	for _, o := range outputs {
		if o.value.Broken {
			incomplete = true
			continue
		}
		f := fieldOf(o.value)
		f.Name = o.name.Value
		d.Fields = append(d.Fields, f)
	}
	d.Sent = len(d.Fields)
	c.Events[name], c.Incomplete[name] = d, incomplete
	return d
}

// fill matches outputs to the payload of d by name. Those of a whole row that it does not have are left out.
func (c *compiler) fill(d *event.Definition, target project.Text, outputs []output, incomplete bool) projection {
	payload := d.Payload()
	p := make(projection, len(payload))
	for _, o := range outputs {
		if slot := payload.Index(o.name.Value); slot >= 0 {
			p[slot] = assign(slot, c.convert(c.use(o.value), o.source, &payload[slot], d.Name))
		} else if o.name.Set() && !c.Incomplete[d.Name] {
			c.Diagnostics.At(o.name, fmt.Sprintf("the event %s has no field %s", d.Name, o.name.Value), suggest.Fix(o.name.Value, payload.Names()))
			incomplete = true
		}
	}
	for slot, f := range payload {
		if p[slot].eval != nil {
			continue
		}
		if p[slot] = assign(slot, null); !f.Optional && f.Default.IsNull() && !incomplete && !hasOutput(outputs, f.Name) {
			c.Diagnostics.At(target, fmt.Sprintf("the event %s needs %s, and nothing gives it", d.Name, f.Name),
				"add it to fields, or make it optional in the event")
		}
	}
	return p
}

func hasOutput(outputs []output, name string) bool {
	return slices.ContainsFunc(outputs, func(o output) bool { return o.name.Value == name })
}

func (e *emitStep) push() {
	s := e.s
	if e.once != nil && e.once.suppresses() {
		return
	}
	if e.fields.apply(&s.env, e.event.Data); e.failed() {
		return
	}
	e.event.Time, e.header.Reference = s.env.Time, s.keys.reference()
	id, err := s.out.Emit(s, &e.event)
	if err != nil {
		e.fail(err)
		return
	}
	s.Counts.Emitted++
	if e.once != nil {
		e.once.remember(id)
	}
}
