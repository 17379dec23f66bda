package strategy

import (
	"example.com/eddy/event"
	"example.com/eddy/internal/expr"
	"example.com/eddy/internal/project"
)

type filterStep struct {
	node
	condition func(*expr.Env) event.Value
}

func (c *compiler) filter(n node, def project.Text, scope *expr.Scope) {
	f := &filterStep{n, c.condition(def, scope).Eval}
	c.link(f, &f.node)
}

func (f *filterStep) push() {
	if pass := f.condition(&f.s.env).Bool(); !f.failed() && pass {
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
