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
	outputs, incomplete := c.outputs(def.Emit.Fields, def.Emit.Event, scope)
	incomplete = incomplete || def.Broken
	e := &emitStep{s: c.s, name: "emit"}
	d := c.Events[def.Emit.Event.Value]
	if d == nil {
		d = c.infer(def, outputs, incomplete)
	}
	c.noteSecrets("event", d.Name, d.Payload(), outputs)
	c.checkReference(def, d, outputs)
	c.noteKeyOutputs(def, outputs)
	e.fields = c.fill(d.Payload(), def.Emit.Event, outputs, incomplete || c.Incomplete[d.Name]).merged()
	e.header = event.Header{Source: c.s.Name, ReferenceKey: c.s.keys.fields, SensitiveReference: c.s.keys.sensitive}
	e.event = event.Event{Definition: d, Header: &e.header, Data: make([]event.Value, len(d.Fields))}
	c.s.Outline = append(c.s.Outline, OutlineStep{Path: "emit", Kind: "emit", Before: fieldsOf(scope), After: d.Payload()})
	e.probe = c.enter(c.s.Outline[len(c.s.Outline)-1], nil, scope)
	if def.Emit.Once.Value > 0 && (e.probe == nil || !e.probe.IgnoreOnce) {
		e.once = &once{node: e.node, period: def.Emit.Once.Value}
		c.s.keepers, c.s.once = append(c.s.keepers, e.once), e.once
	}
	c.s.Emits = d
	c.link(e, &e.node)
}

// checkReference sees that an event's document names no other reference than the key, which would take its place unseen.
func (c *compiler) checkReference(def *project.Strategy, d *event.Definition, outputs []output) {
	if d.ReferenceSlot == event.NoSlot || len(def.Key) == 0 || def.Broken {
		return
	}
	field, key := d.Fields[d.ReferenceSlot].Name, c.s.keys.fields
	if given := sourceOf(def, outputs, field); given != key && (len(def.Key) > 1 || given != def.Key[0].Value) {
		c.Diagnostics.At(def.Key[0], fmt.Sprintf("the event %s has `reference: %s`, but what a strategy emits has the key, %s, as its reference", d.Name, field, key),
			fmt.Sprintf("remove reference from %s, or make the key and %s the same", d.Name, field))
	}
}

// sourceOf returns the expression that fills a field of the emitted event.
func sourceOf(def *project.Strategy, outputs []output, field string) string {
	if i := slices.IndexFunc(outputs, func(o output) bool { return o.name.Value == field }); i >= 0 && def.Emit.Fields != nil {
		return outputs[i].source.Value
	}
	return field
}

// outputs compiles fields or, if that is nil, returns the whole row.
func (c *compiler) outputs(fields []project.Named, target project.Text, scope *expr.Scope) (outputs []output, incomplete bool) {
	for _, f := range fields {
		outputs = append(outputs, output{f.Name, f.Value, c.value(f.Value, scope)})
	}
	if fields == nil {
		for _, v := range scope.Vars {
			outputs = append(outputs, output{project.Text{Value: v.Name}, target, expr.Read(v)})
		}
	}
	return outputs, fields == nil && scope.Open
}

// schemaOf returns the fields that outputs make, and whether a mistake has cost any.
func schemaOf(outputs []output) (fields event.Schema, incomplete bool) {
	for _, o := range outputs {
		f := fieldOf(o.value)
		if f.Name = o.name.Value; o.value.Broken {
			incomplete = true
		} else {
			fields = append(fields, f)
		}
	}
	return fields, incomplete
}

// infer defines an event that has no document.
func (c *compiler) infer(def *project.Strategy, outputs []output, incomplete bool) *event.Definition {
	name := def.Emit.Event.Value
	d := &event.Definition{
		Name: name, Type: name, Description: def.Description, Index: len(c.Events), Zone: time.UTC,
		IDSlot: event.NoSlot, TimeSlot: event.NoSlot, ReferenceSlot: event.NoSlot,
	}
	fields, lost := schemaOf(outputs)
	d.Fields, d.Sent = fields, len(fields)
	c.Events[name], c.Incomplete[name] = d, incomplete || lost
	return d
}

// noteSecrets tells the catalog of the fields that get a sensitive value without being declared so.
func (c *compiler) noteSecrets(kind, name string, fields event.Schema, outputs []output) {
	for _, o := range outputs {
		secret := Secret{kind, name, o.name.Value}
		if slot := fields.Index(secret.Field); slot >= 0 && o.value.Sensitive && !fields[slot].Sensitive && !slices.Contains(c.Secrets, secret) {
			c.Secrets = append(c.Secrets, secret)
		}
	}
}

// fill matches outputs to the fields of an event or table by name. Those of a whole row that it does not have are left out.
func (c *compiler) fill(payload event.Schema, target project.Text, outputs []output, incomplete bool) projection {
	p := make(projection, len(payload))
	for _, o := range outputs {
		if slot := payload.Index(o.name.Value); slot >= 0 {
			p[slot] = assign(slot, c.convert(c.use(o.value), o.source, &payload[slot], target.Value))
		} else if o.name.Set() && !c.Incomplete[target.Value] {
			c.Diagnostics.At(o.name, fmt.Sprintf("%s has no field %s", target.Value, o.name.Value), suggest.Fix(o.name.Value, payload.Names()))
			incomplete = true
		}
	}
	for slot, f := range payload {
		if p[slot].eval != nil {
			continue
		}
		if p[slot] = assign(slot, null); !f.Optional && f.Default.IsNull() && !incomplete && !hasOutput(outputs, f.Name) {
			c.Diagnostics.At(target, fmt.Sprintf("%s needs %s, and nothing gives it", target.Value, f.Name),
				"add it to fields, or make it optional there")
		}
	}
	return p
}

func hasOutput(outputs []output, name string) bool {
	return slices.ContainsFunc(outputs, func(o output) bool { return o.name.Value == name })
}

func (e *emitStep) push() {
	s := e.s
	if s.muted || s.repeats || e.once != nil && e.once.suppresses() {
		return
	}
	if e.fields.apply(&s.env, e.event.Data); e.failed() {
		return
	}
	ev := &e.event
	ev.Time, ev.History, ev.Cause, ev.Depth = s.env.Time, s.history, 0, 0
	if s.cause != nil {
		if ev.Depth = s.cause.Depth; s.storedCause() != nil {
			ev.Cause = s.cause.ID
		}
	}
	e.header.Reference = s.keys.reference()
	if err := s.out.Emit(s, ev); err != nil {
		e.fail(err)
		return
	}
	if !s.history {
		s.Counts.Emitted++
		e.out++
	}
	if e.once != nil {
		e.once.remember()
	}
}
