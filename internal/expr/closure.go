package expr

import (
	"slices"

	"example.com/eddy/event"
)

// Operations never see null: the closures that call them answer for it.
type (
	unaryOp  func(x event.Value) (event.Value, error)
	binaryOp func(x, y event.Value) (event.Value, error)
)

func typeOf(k event.Kind) event.Type { return event.Type{Kind: k} }

func broken() *Expr {
	return &Expr{Slot: event.NoSlot, Broken: true, Eval: func(*Env) event.Value { return event.Value{} }}
}

func anyBroken(operands ...*Expr) bool {
	return slices.ContainsFunc(operands, func(e *Expr) bool { return e.Broken })
}

func constant(source string, t event.Type, v event.Value) *Expr {
	return &Expr{Type: t, Slot: event.NoSlot, source: source, constant: true, Eval: func(*Env) event.Value { return v }}
}

// value is Eval, without the call for a plain field. It is small enough to be inlined.
func (e *Expr) value(env *Env) event.Value {
	if e.Slot < 0 {
		return e.Eval(env)
	}
	return env.Row[e.Slot]
}

// derive returns the expression that eval computes from operands alone. If they
// are constants, so is the result, unless it fails: then it fails on every row.
func derive(source string, t event.Type, eval func(*Env) event.Value, operands ...*Expr) *Expr {
	if anyBroken(operands...) {
		return broken()
	}
	e := &Expr{Type: t, Eval: eval, Slot: event.NoSlot, source: source, constant: true}
	for _, operand := range operands {
		e.Reads = append(e.Reads, operand.Reads...)
		e.ReadsEvent = e.ReadsEvent || operand.ReadsEvent
		e.Sensitive = e.Sensitive || operand.Sensitive
		e.constant = e.constant && operand.constant
	}
	e.allSensitive = e.Sensitive
	slices.Sort(e.Reads)
	e.Reads = slices.Compact(e.Reads)
	if e.constant {
		var env Env
		if v := eval(&env); env.Err == nil {
			return constant(source, t, v)
		}
	}
	return e
}

// known returns the value of a constant, and null for any other expression.
func (e *Expr) known() event.Value {
	if !e.constant {
		return event.Value{}
	}
	return e.Eval(&Env{})
}

func unary(source string, t event.Type, a *Expr, op unaryOp) *Expr {
	return derive(source, t, func(env *Env) event.Value {
		x := a.value(env)
		if x.IsNull() {
			return x
		}
		v, err := op(x)
		if err != nil {
			return env.fail(source, err)
		}
		return v
	}, a)
}

func binary(source string, t event.Type, a, b *Expr, op binaryOp) *Expr {
	// A closure loads all that it captures on every call, so this one captures a pointer.
	o := &struct {
		a, b   *Expr
		right  event.Value // Null unless b is constant.
		op     binaryOp
		source string
	}{a, b, b.known(), op, source}
	return derive(source, t, func(env *Env) event.Value {
		x, y := o.a.value(env), o.right
		if y.IsNull() {
			y = o.b.value(env)
		}
		if x.IsNull() || y.IsNull() {
			return event.Value{}
		}
		v, err := o.op(x, y)
		if err != nil {
			return env.fail(o.source, err)
		}
		return v
	}, a, b)
}
