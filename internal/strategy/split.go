package strategy

import (
	"fmt"

	"example.com/eddy/event"
	"example.com/eddy/internal/expr"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/wire"
)

type splitStep struct {
	node
	paths []step
}

// pathEnd brings a path's rows to the shape that all paths share, and hands them on.
type pathEnd struct {
	split    *splitStep
	fields   projection
	pathSlot int
	name     event.Value
}

func (c *compiler) split(n node, def *project.Step, scope *expr.Scope) *expr.Scope {
	sp := &splitStep{n, make([]step, len(def.Split))}
	c.link(sp, &sp.node)
	ends, shapes := make([]pathEnd, len(def.Split)), make([]*expr.Scope, len(def.Split))
	before, joined := c.descent, c.descent
	for i, path := range def.Split {
		c.tail, c.tailCount, c.descent = &sp.paths[i], sp.in, before
		shapes[i] = c.chain(path.Steps, scope)
		*c.tail, joined = &ends[i], mix(joined, []byte(path.Name.Value), wire.AppendUint(nil, c.descent))
	}
	c.tail, c.tailCount, c.descent = &sp.next, &sp.out, joined

	union := c.union(shapes, func(i int, field string, had, has event.Type) {
		c.Diagnostics.At(def.Split[i].Name, fmt.Sprintf("%s has the type %s on this path, but %s on one before it", field, has, had),
			"give it one type on all paths, or another name on one of them")
	})
	after := cloneScope(union)
	if union.Find("Path") != nil {
		c.Diagnostics.Add(def.Pos, len("split"), "a split adds Path, and the row already has a field of that name",
			"rename that field; if a split inside this one added it, make its paths this one's; "+
				"if an earlier one did, go on in a second strategy that reads this one's emit.fields")
		return after
	}
	pathSlot := c.add(after, project.Text{Value: "Path"}, derived(event.Type{Kind: event.KindString}, false), false)
	c.closing = append(c.closing, func() {
		for i, path := range def.Split {
			fields := c.bring(shapes[i], union, func(slot int) { c.read[slot] = true })
			ends[i] = pathEnd{sp, fields, pathSlot, event.StringValue(path.Name.Value)}
		}
	})
	return after
}

func (sp *splitStep) push() {
	for _, path := range sp.paths {
		path.push()
	}
}

func (p *pathEnd) push() {
	env := &p.split.s.env
	p.fields.apply(env, env.Row)
	env.Row[p.pathSlot] = p.name
	p.split.onward()
}
