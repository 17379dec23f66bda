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
}

func assign(to int, e *expr.Expr) assignment { return assignment{to, e.Slot, e.Eval} }

// null is the expression of a field that a row lacks.
var null = &expr.Expr{Slot: event.NoSlot, Eval: func(*expr.Env) event.Value { return event.Value{} }}

// with returns p with e as its next value.
func (p projection) with(e *expr.Expr) projection { return append(p, assign(len(p), e)) }

func (p projection) apply(env *expr.Env, out []event.Value) {
	for i := range p {
		if a := &p[i]; a.from != event.NoSlot {
			out[a.to] = env.Row[a.from]
		} else {
			out[a.to] = a.eval(env)
		}
	}
}
