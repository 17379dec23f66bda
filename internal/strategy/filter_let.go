package strategy

import (
	"slices"

	"example.com/eddy/internal/expr"
	"example.com/eddy/internal/project"
)

type filterStep struct {
	node
	condition *expr.Expr
}

func (c *compiler) filter(n node, def project.Text, scope *expr.Scope) {
	condition := c.condition(def, scope)
	if last := len(c.s.keepers) - 1; last >= 0 && c.s.trace == nil {
		if w, is := c.s.keepers[last].(*slidingStep); is && c.tail == &w.next {
			w.guardBy(condition)
		}
	}
	f := &filterStep{n, condition}
	c.link(f, &f.node)
}

// guardBy takes the longest start of the next step's condition that reads none of the results.
func (w *slidingStep) guardBy(condition *expr.Expr) {
	for e := condition; e != nil && w.guard == nil; e = e.Premise {
		if !slices.ContainsFunc(e.Reads, func(slot int) bool { return slot >= w.resultSlot }) {
			w.guard = e.Eval
		}
	}
}

func (f *filterStep) push() {
	if pass := f.condition.Eval(&f.s.env).Bool(); !f.failed() && pass {
		f.onward()
	}
}

type letStep struct {
	node
	fields projection
}

func (c *compiler) let(n node, defs []project.Named, scope *expr.Scope) {
	l := &letStep{node: n}
	for _, def := range defs {
		e := c.value(def.Value, scope)
		l.fields = append(l.fields, assign(c.add(scope, def.Name, fieldOf(e), e.Broken), e))
	}
	c.link(l, &l.node)
}

func (l *letStep) push() {
	if l.fields.apply(&l.s.env, l.s.env.Row); !l.failed() {
		l.onward()
	}
}
