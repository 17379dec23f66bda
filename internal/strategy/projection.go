package strategy

import (
	"example.com/eddy/event"
	"example.com/eddy/internal/expr"
)

// projection fills slots from expressions, in order.
type projection []assignment

type assignment struct {
	to   int
	from int // The slot to copy, or event.NoSlot to evaluate.
	eval func(*expr.Env) event.Value
	more int // How many slots after from are copied with it.
}

func assign(to int, e *expr.Expr) assignment { return assignment{to: to, from: e.Slot, eval: e.Eval} }

// null is the expression of a field that a row lacks.
var null = &expr.Expr{Slot: event.NoSlot, Eval: func(*expr.Env) event.Value { return event.Value{} }}

// with returns p with e as its next value.
func (p projection) with(e *expr.Expr) projection { return append(p, assign(len(p), e)) }

// merged returns p with each run of neighbouring copies as one.
func (p projection) merged() (merged projection) {
	for _, a := range p {
		if n := len(merged) - 1; n >= 0 && merged[n].from != event.NoSlot &&
			a.from == merged[n].from+merged[n].more+1 && a.to == merged[n].to+merged[n].more+1 {
			merged[n].more++
		} else {
			merged = append(merged, a)
		}
	}
	return merged
}

// gathering is a projection that was built by with, and the values that it gives.
type gathering struct {
	projection // Nil once the values are a part of the frame.
	values     []event.Value
}

// gather returns the gathering of p, which can be read once the strategy is compiled.
func (c *compiler) gather(p projection) *gathering {
	g := &gathering{p, make([]event.Value, len(p))}
	c.gatherings = append(c.gatherings, g)
	return g
}

// bind spares the copying of fields that lie side by side in the frame.
func (g *gathering) bind(frame []event.Value) {
	if runs := g.merged(); len(runs) == 1 && runs[0].from != event.NoSlot {
		g.projection, g.values = nil, frame[runs[0].from:][:len(g.values)]
	}
}

// update makes the values those of the current row.
func (g *gathering) update(env *expr.Env) {
	if g.projection != nil {
		g.apply(env, g.values)
	}
}

func (p projection) apply(env *expr.Env, out []event.Value) {
	for i := range p {
		switch a := &p[i]; {
		case a.from == event.NoSlot:
			out[a.to] = a.eval(env)
		case a.more == 0:
			out[a.to] = env.Row[a.from]
		default:
			copy(out[a.to:], env.Row[a.from:][:1+a.more])
		}
	}
}
