package strategy

import (
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/expr"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/wire"
)

// pattern compiles a pattern step. A stage sees the rows of the named stages
// before it, and its own last row if it takes more than one.
func (c *compiler) pattern(n node, def *project.Pattern, scope *expr.Scope) {
	p := &patternStep{node: n, within: def.Within.Value}
	row, firstSlot := slices.Clone(scope.Vars), c.slots
	var shape event.Schema
	for _, v := range row {
		shape = append(shape, v.Field)
	}
	broken := scope.Open || slices.ContainsFunc(row, func(v expr.Var) bool { return v.Broken })
	compile := func(source project.Text) *condition {
		e := c.condition(source, scope)
		return &condition{Expr: e, readsStages: slices.ContainsFunc(e.Reads, func(slot int) bool { return slot >= firstSlot })}
	}
	var guards []*condition
	for _, d := range def.Stages {
		if d.Not.Set() {
			guards = append(guards, compile(d.Not))
			continue
		}
		st := stage{guards: guards, times: d.Times, slot: event.NoSlot}
		name := func() {
			if d.Name.Set() {
				st.slot = c.add(scope, d.Name, derived(event.ObjectOf(shape), false), broken)
			}
		}
		if d.Times > 1 || d.Repeat {
			name()
			st.when = compile(d.When)
		} else {
			st.when = compile(d.When)
			name()
		}
		p.stages, p.repeat, guards = append(p.stages, st), d.Repeat, nil
	}
	p.last = len(p.stages) - 1
	if guards != nil {
		p.stages = append(p.stages, stage{guards: guards, slot: event.NoSlot})
	}
	c.link(p, &p.node)

	c.closing = append(c.closing, func() {
		named := false
		for i := range p.stages {
			if st := &p.stages[i]; c.read[st.slot] {
				named, p.shape = true, wire.AppendLen(p.shape, i)
			} else {
				st.slot = event.NoSlot
			}
		}
		for _, v := range row {
			if c.read[v.Slot] = c.read[v.Slot] || named; c.read[v.Slot] {
				p.rowSlots = append(p.rowSlots, v.Slot)
				p.shape = wire.AppendSchema(p.shape, event.Schema{{Name: v.Name, Type: v.Type}})
			}
		}
		p.keepsEvent = c.readsEvent && !scope.NoEvent
		p.shape = wire.AppendBool(p.shape, p.keepsEvent)
	})
}
