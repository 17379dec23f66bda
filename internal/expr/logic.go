package expr

import "example.com/eddy/event"

func not(source string, a *Expr) *Expr {
	return unary(source, typeOf(event.KindBool), a, func(x event.Value) (event.Value, error) {
		return event.BoolValue(!x.Bool()), nil
	})
}

// logic compiles and and or, which differ only in the truth that decides them.
func (c *compiler) logic(n *node) *Expr {
	a, b := c.operand(n.operands[0], aBool, n.token.text), c.operand(n.operands[1], aBool, n.token.text)
	deciding := n.token.is("or")
	e := derive(c.text(n), typeOf(event.KindBool), func(env *Env) event.Value {
		x := a.value(env)
		if !x.IsNull() && x.Bool() == deciding {
			return x
		}
		if y := b.value(env); y.IsNull() || y.Bool() == deciding {
			return y
		}
		return x
	}, a, b)
	if !deciding {
		e.Premise = a
	}
	return e
}

func (c *compiler) fallback(n *node) *Expr {
	sides := c.compileAll(n.operands)
	t, ok := c.unify(n.operands, sides, "the two sides of ?? must be of one type")
	if !ok {
		return broken()
	}
	a, b := sides[0], sides[1]
	return derive(c.text(n), t, func(env *Env) event.Value {
		if x := a.value(env); !x.IsNull() {
			return x
		}
		return b.value(env)
	}, a, b)
}

func buildIf(c *compiler, n *node, args []*Expr) *Expr {
	t, ok := c.unify(n.operands[1:], args[1:], "the two results of if must be of one type")
	if !ok {
		return broken()
	}
	condition, a, b := args[0], args[1], args[2]
	return derive(c.text(n), t, func(env *Env) event.Value {
		if condition.value(env).Bool() {
			return a.value(env)
		}
		return b.value(env)
	}, args...)
}
