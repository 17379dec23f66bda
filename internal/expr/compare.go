package expr

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"example.com/eddy/event"
)

const incomparable = "these cannot be compared"

func (c *compiler) equality(n *node) *Expr {
	sides := c.compileAll(n.operands)
	if _, ok := c.unify(n.operands, sides, incomparable); !ok {
		return broken()
	}
	a, b, want := sides[0], sides[1], n.token.is("==")
	return derive(c.text(n), typeOf(event.KindBool), func(env *Env) event.Value {
		return event.BoolValue(a.value(env).Equal(b.value(env)) == want)
	}, a, b)
}

func (c *compiler) order(n *node) *Expr {
	op, sides := n.token.text, c.compileAll(n.operands)
	if _, ok := c.unify(n.operands, sides, incomparable); !ok {
		return broken()
	}
	a := c.require(n.operands[0].span, sides[0], anOrdered, op)
	holds := [3]bool{op[0] == '<', len(op) == 2, op[0] == '>'} // If below, equal, above.
	return binary(c.text(n), typeOf(event.KindBool), a, sides[1], func(x, y event.Value) (event.Value, error) {
		return event.BoolValue(holds[x.Compare(y)+1]), nil
	})
}

func (c *compiler) in(n *node) *Expr {
	left, right := n.operands[0], n.operands[1]
	if right.kind == nodeList {
		return c.inLiteral(n, append([]*node{left}, right.operands...))
	}
	item, list := c.compile(left), c.compile(right)
	if list.Type.Kind == event.KindString {
		return c.fail(right.span, "in needs a list, but "+describe(list),
			fmt.Sprintf("write [%[1]s] for a list, or %[1]s contains %[2]s to search text", excerpt(list.source), excerpt(c.text(left))))
	}
	return c.inList(n, left.span, item, c.require(right.span, list, kinds{event.KindList}, "in"))
}

// inLiteral looks for nodes[0] among the rest, without building their list.
func (c *compiler) inLiteral(n *node, nodes []*node) *Expr {
	all := c.compileAll(nodes)
	var constants []event.Value
	var computed []*Expr
	for i, e := range all[1:] {
		if e.constant && e.Type.Kind == event.KindNull {
			all[i+1] = c.fail(nodes[i+1].span, "in never finds null", "test for it apart: "+excerpt(c.text(nodes[0]))+" == null")
		}
	}
	if _, ok := c.unify(nodes, all, incomparable); !ok {
		return broken()
	}
	for _, e := range all[1:] {
		if e.constant {
			constants = append(constants, e.known())
		} else {
			computed = append(computed, e)
		}
	}
	item, isConstant := all[0], setOf(constants)
	return derive(c.text(n), typeOf(event.KindBool), func(env *Env) event.Value {
		x := item.value(env)
		if x.IsNull() {
			return x
		}
		found := isConstant(x)
		for _, e := range computed {
			found = found || x.Equal(e.value(env))
		}
		return event.BoolValue(found)
	}, all...)
}

// setOf returns the test for being one of values, which are of one kind.
func setOf(values []event.Value) func(event.Value) bool {
	if len(values) > 0 && values[0].Kind() == event.KindString {
		texts := make(map[string]bool, len(values))
		for _, v := range values {
			texts[v.Str()] = true
		}
		return func(x event.Value) bool { return texts[x.Str()] }
	}
	slices.SortFunc(values, event.Value.Compare)
	return func(x event.Value) bool {
		_, found := slices.BinarySearchFunc(values, x, event.Value.Compare)
		return found
	}
}

func (c *compiler) inList(n *node, itemAt span, item, list *Expr) *Expr {
	var held event.Type
	if list.Type.Item != nil {
		held = list.Type.Item.Type
	}
	if held.Kind == event.KindTime {
		item = c.literalAsTime(itemAt, item)
	}
	t, ok := Common(item.Type, held)
	if !ok {
		return c.fail(itemAt, fmt.Sprintf("%s: %s and %s", incomparable, describe(item), describe(list)), conversionFix(item, held.Kind))
	}
	widen, _ := conversion(held, t)
	return binary(c.text(n), typeOf(event.KindBool), list, as(item, t), func(list, x event.Value) (event.Value, error) {
		for _, v := range list.Items() {
			if v, _ = widen.convert(v); v.Equal(x) { // Widening cannot fail.
				return event.BoolValue(true), nil
			}
		}
		return event.BoolValue(false), nil
	})
}

func (c *compiler) contains(n *node) *Expr {
	whole, part := c.operand(n.operands[0], aSequence, "contains"), c.compile(n.operands[1])
	if whole.Type.Kind != event.KindString {
		return c.inList(n, n.operands[1].span, part, whole)
	}
	return textTest(c.text(n), whole, c.require(n.operands[1].span, part, aString, "contains"), strings.Contains)
}

func (c *compiler) affix(n *node, test func(whole, part string) bool) *Expr {
	op := n.token.text
	return textTest(c.text(n), c.operand(n.operands[0], aString, op), c.operand(n.operands[1], aString, op), test)
}

func textTest(source string, whole, part *Expr, test func(whole, part string) bool) *Expr {
	return binary(source, typeOf(event.KindBool), whole, part, func(x, y event.Value) (event.Value, error) {
		return event.BoolValue(test(x.Str(), y.Str())), nil
	})
}

func (c *compiler) matches(n *node) *Expr {
	at := n.operands[1].span
	text, pattern := c.operand(n.operands[0], aString, "matches"), c.compile(n.operands[1])
	if pattern.Broken {
		return pattern
	}
	if pattern.known().Kind() != event.KindString {
		return c.fail(at, "matches needs a pattern in quotes", "use contains, startsWith or endsWith to compare with a field")
	}
	re, err := regexp.Compile(pattern.known().Str())
	if err != nil {
		cause := err.Error()
		if detail, ok := errors.AsType[*syntax.Error](err); ok {
			cause = fmt.Sprintf("%s in %s", detail.Code, excerpt(detail.Expr))
		}
		return c.fail(at, "this is not a pattern: "+cause, "patterns are RE2, which has no lookaround and no backreferences")
	}
	return unary(c.text(n), typeOf(event.KindBool), text, func(x event.Value) (event.Value, error) {
		return event.BoolValue(re.MatchString(x.Str())), nil
	})
}
