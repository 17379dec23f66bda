package expr

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/eddy/event"
)

// maxMistakes is how many mistakes one expression reports.
const maxMistakes = 100

// kinds is what an operand may be. Null is always allowed.
type kinds []event.Kind

var (
	aBool     = kinds{event.KindBool}
	anInt     = kinds{event.KindInt}
	aString   = kinds{event.KindString}
	aTime     = kinds{event.KindTime}
	aDuration = kinds{event.KindDuration}
	aNumber   = kinds{event.KindInt, event.KindDecimal, event.KindFloat}
	anAmount  = slices.Concat(aNumber, aDuration)
	anOrdered = slices.Concat(anAmount, aTime, aString)
	aScalar   = slices.Concat(anOrdered, aBool)
	aSequence = kinds{event.KindString, event.KindList}
	anything  = slices.Concat(aScalar, kinds{event.KindList, event.KindObject})
)

func (ks kinds) allows(e *Expr) bool {
	return e.Type.Kind == event.KindNull || slices.Contains(ks, e.Type.Kind)
}

func (ks kinds) String() string {
	var names []string
	for _, k := range ks {
		name := k.String()
		if k.IsNumber() && slices.Contains(ks, event.KindFloat) {
			name = "number"
		}
		names = append(names, withArticle(name))
	}
	names = slices.Compact(names)
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " or " + names[last]
	}
	return names[0]
}

func withArticle(noun string) string {
	switch {
	case noun == "null":
		return noun
	case strings.ContainsRune("aeiou", rune(noun[0])):
		return "an " + noun
	}
	return "a " + noun
}

// describe says what e is, as in "Amount is a decimal".
func describe(e *Expr) string { return excerpt(e.source) + " is " + withArticle(e.Type.String()) }

// compiler checks a tree and builds its closures in one walk. A mistake makes
// its expression broken, and nothing is reported about a broken operand.
type compiler struct {
	source      string
	scope       *Scope
	inAggregate bool
	mistakes    []Mistake
}

func (c *compiler) text(n *node) string { return c.source[n.start:n.end] }

func (c *compiler) fail(at span, message, fix string) *Expr {
	if len(c.mistakes) < maxMistakes {
		c.mistakes = append(c.mistakes, at.mistake(message, fix))
	}
	return broken()
}

func (c *compiler) report() []Mistake {
	slices.SortStableFunc(c.mistakes, func(a, b Mistake) int { return cmp.Compare(a.Offset, b.Offset) })
	return c.mistakes
}

func (c *compiler) compile(n *node) *Expr {
	e := c.build(n)
	if e.constant {
		var env Env
		if e.Eval(&env); env.Err != nil {
			return c.fail(n.span, fmt.Sprintf("%s always fails: %v", excerpt(c.text(n)), errors.Unwrap(env.Err)), "")
		}
	}
	return e
}

func (c *compiler) compileAll(nodes []*node) []*Expr {
	all := make([]*Expr, len(nodes))
	for i, n := range nodes {
		all[i] = c.compile(n)
	}
	return all
}

func (c *compiler) build(n *node) *Expr {
	switch n.kind {
	case nodeLiteral:
		return constant(c.text(n), typeOf(n.value.Kind()), n.value)
	case nodeName:
		return c.name(n)
	case nodeMember:
		return c.member(n)
	case nodeCall:
		return c.call(n)
	case nodeList:
		return c.list(n)
	case nodePrefix:
		if n.token.is("-") {
			return c.negate(n)
		}
		return not(c.text(n), c.operand(n.operands[0], aBool, "not"))
	default:
		return c.infix(n)
	}
}

func (c *compiler) infix(n *node) *Expr {
	switch n.token.text {
	case "and", "or":
		return c.logic(n)
	case "??":
		return c.fallback(n)
	case "==", "!=":
		return c.equality(n)
	case "<", "<=", ">", ">=":
		return c.order(n)
	case "in":
		return c.in(n)
	case "not in":
		return not(c.text(n), c.in(n))
	case "contains":
		return c.contains(n)
	case "startsWith":
		return c.affix(n, strings.HasPrefix)
	case "endsWith":
		return c.affix(n, strings.HasSuffix)
	case "matches":
		return c.matches(n)
	default:
		return c.arithmetic(n)
	}
}

func (c *compiler) condition(n *node) *Expr {
	return as(c.operand(n, aBool, "a condition"), typeOf(event.KindBool))
}

// operand compiles n for user, an operator or function that needs one of those kinds.
func (c *compiler) operand(n *node, want kinds, user string) *Expr {
	return c.require(n.span, c.compile(n), want, user)
}

func (c *compiler) require(at span, e *Expr, want kinds, user string) *Expr {
	if want.allows(e) {
		return e
	}
	return c.fail(at, fmt.Sprintf("%s needs %s, but %s", user, want, describe(e)), conversionFix(e, want[0]))
}

// conversionFix says how to get a value of that kind from e, or gives "".
func conversionFix(e *Expr, want event.Kind) string {
	have, source := e.Type.Kind, excerpt(e.source)
	switch {
	case have == event.KindString && e.constant && want.IsNumber():
		if _, err := event.ParseDecimal(e.known().Str()); err != nil {
			return ""
		}
		return "write " + excerpt(e.known().Str()) + " without quotes"
	case have == event.KindString && e.constant && want == event.KindBool:
		return "write true or false without quotes"
	case want == event.KindBool && have.IsNumber() && e.constant:
		return "write true or false"
	case want == event.KindBool && have.IsNumber():
		return "compare it with something, as in " + source + " > 0"
	case want == event.KindBool:
		return "compare it with something, as in " + source + " != null"
	case have == event.KindBool && want.IsNumber():
		return "write if(" + source + ", 1, 0)"
	case have == event.KindString && want.IsNumber():
		return "write decimal(" + source + ")"
	case have == event.KindString && (want == event.KindTime || want == event.KindDuration):
		return fmt.Sprintf("write %s(%s)", want, source)
	case have.IsNumber() && want == event.KindDuration:
		return `give it a unit: ` + source + ` * duration("1s")`
	case have.IsNumber() && want == event.KindTime:
		return `write a time in quotes: "2026-03-04T10:00:00Z"`
	case have.IsNumber() && want == event.KindInt:
		return "write int(" + source + ")"
	case have.IsNumber() && want == event.KindString && e.constant:
		return `write "` + source + `" in quotes`
	case want == event.KindString && aScalar.allows(e):
		return "write string(" + source + ")"
	}
	return ""
}

// mismatchFix says how to make a and b alike, changing a constant if there is one.
func mismatchFix(a, b *Expr) string {
	if a.constant && !b.constant || a.constant == b.constant && a.Type.Kind < b.Type.Kind {
		a, b = b, a
	}
	return cmp.Or(conversionFix(b, a.Type.Kind), conversionFix(a, b.Type.Kind))
}

// unify converts operands, which nodes compiled to, to the type that holds them
// all. A string literal beside a time is read as a time.
func (c *compiler) unify(nodes []*node, operands []*Expr, problem string) (t event.Type, ok bool) {
	if slices.ContainsFunc(operands, func(e *Expr) bool { return e.Type.Kind == event.KindTime }) {
		for i, e := range operands {
			operands[i] = c.literalAsTime(nodes[i].span, e)
		}
	}
	ok = !anyBroken(operands...)
	var first *Expr
	for i, e := range operands {
		if first == nil && e.Type.Kind != event.KindNull {
			first = e
		}
		common, fits := Common(t, e.Type)
		if !fits {
			c.fail(nodes[i].span, fmt.Sprintf("%s: %s and %s", problem, describe(first), describe(e)), mismatchFix(first, e))
			return t, false
		}
		t = common
	}
	for i, e := range operands {
		operands[i] = as(e, t)
	}
	return t, ok
}

func (c *compiler) literalAsTime(at span, e *Expr) *Expr {
	if e.known().Kind() != event.KindString {
		return e
	}
	v, err := parseTime(e.known())
	if err != nil {
		return c.fail(at, fmt.Sprintf("%s cannot be read as a time: %v", excerpt(e.source), err), "")
	}
	return constant(e.source, typeOf(event.KindTime), v)
}

func (c *compiler) list(n *node) *Expr {
	items := c.compileAll(n.operands)
	t, ok := c.unify(n.operands, items, "the items of a list must be of one type")
	if !ok {
		return broken()
	}
	return listOf(c.text(n), t, items)
}

func listOf(source string, item event.Type, items []*Expr) *Expr {
	return derive(source, event.ListOf(item), func(env *Env) event.Value {
		values := make([]event.Value, len(items))
		for i, item := range items {
			values[i] = item.value(env)
		}
		return event.ListValue(values)
	}, items...)
}
