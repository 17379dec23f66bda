package strategy

import (
	"fmt"

	"example.com/eddy/event"
	"example.com/eddy/internal/expr"
	"example.com/eddy/internal/project"
)

// Outline is a definition's steps as the compiler has met them, even if they have mistakes. A split or join comes before its paths.
type Outline []OutlineStep

// OutlineStep is a step, with the fields that rows have on either side of it. One that has a mistake has no type.
type OutlineStep struct {
	// Path is its place in the document, such as steps.1.join.primary.0. A strategy begins with source, and ends with emit.
	Path, Kind, Label string
	Before, After     event.Schema
}

func fieldsOf(scope *expr.Scope) event.Schema { return columns(scope.Vars).fields() }

// source begins a strategy's outline, and its trace.
func (c *compiler) source(def *project.Strategy, scope *expr.Scope) {
	c.paths = map[*project.Step]string{}
	c.place("steps", def.Steps)
	c.s.Outline = Outline{{Path: "source", Kind: "source", After: fieldsOf(scope)}}
	if t := c.s.trace; t != nil {
		t.source = scope.Vars
		*c.tail, c.tail = t, &t.next
	}
}

func (c *compiler) place(parent string, steps []project.Step) {
	for i := range steps {
		def, path := &steps[i], fmt.Sprint(parent, ".", i)
		c.paths[def] = path
		for _, one := range def.Split {
			c.place(path+".split."+one.Name.Value, one.Steps)
		}
		if def.Join != nil {
			c.place(path+".join.primary", def.Join.Primary)
			c.place(path+".join.secondary", def.Join.Secondary)
		}
	}
}

// begin comes before a step is compiled, and what it returns after.
func (c *compiler) begin(def *project.Step, before *expr.Scope) (end func(after *expr.Scope)) {
	i := len(c.s.Outline)
	c.s.Outline = append(c.s.Outline, OutlineStep{Path: c.paths[def], Kind: def.Kind(), Label: def.Label, Before: fieldsOf(before)})
	p := c.enter(c.s.Outline[i], def, before)
	return func(after *expr.Scope) {
		c.s.Outline[i].After = fieldsOf(after)
		c.leave(p, after)
	}
}
