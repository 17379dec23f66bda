package expr

import (
	"slices"
	"strings"

	"example.com/eddy/event"
	"example.com/eddy/internal/suggest"
)

// Aggregate is a checked aggregate, for a window to compute.
type Aggregate struct {
	// Func is the name of one of [Aggregates].
	Func  string
	Arg   *Expr // Nil for count().
	Where *Expr // Nil without a where clause.
	// Fraction is that of percentile, from 0 to 1, and 0.5 for median.
	Fraction event.Decimal
	Type     event.Type
	// Broken says that it, or something that it uses, has a mistake. Nothing else is then set.
	Broken bool
}

var aggregates = []Function{
	{"count", "count(x?)", "How many rows there are, or how many values of x.", takes(anything).lastOptional(), nil},
	{"sum", "sum(x)", "The total.", takes(anAmount), nil},
	{"avg", "avg(x)", "The mean.", takes(anAmount), nil},
	{"min", "min(x)", "The least value.", takes(anOrdered), nil},
	{"max", "max(x)", "The greatest value.", takes(anOrdered), nil},
	{"first", "first(x)", "The oldest value.", takes(anything), nil},
	{"last", "last(x)", "The newest value.", takes(anything), nil},
	{"distinct", "distinct(x)", "How many different values there are.", takes(anything), nil},
	{"median", "median(x)", "The middle value, or the mean of the middle two.", takes(anAmount), nil},
	{"percentile", "percentile(x, fraction)", "The value at that fraction of the way from least to greatest, interpolated.", takes(anAmount, aNumber), nil},
	{"stddev", "stddev(x)", "The standard deviation of a sample.", takes(aNumber), nil},
	{"all", "all(condition)", "Whether every value is true.", takes(aBool), nil},
	{"any", "any(condition)", "Whether some value is true.", takes(aBool), nil},
	{"list", "list(x)", "The values, oldest first.", takes(anything), nil},
}

// Aggregates returns the aggregates that a window may compute.
func Aggregates() []Function { return slices.Clone(aggregates) }

// foreignAggregates are what other languages call, in lower case.
var foreignAggregates = map[string]string{
	"mean": "avg(x)", "average": "avg(x)", "total": "sum(x)", "minimum": "min(x)", "maximum": "max(x)",
	"std": "stddev(x)", "stdev": "stddev(x)", "stddev_samp": "stddev(x)", "quantile": "percentile(x, 0.95)",
	"countdistinct": "distinct(x)", "count_distinct": "distinct(x)", "unique": "distinct(x)",
	"countif": "count() where CONDITION", "sumif": "sum(x) where CONDITION", "averageif": "avg(x) where CONDITION",
	"collect": "list(x)", "array_agg": "list(x)",
}

// isAggregateCall reports whether n is meant as an aggregate, however it is spelt.
func isAggregateCall(n *node) bool {
	name := strings.ToLower(n.token.text)
	if n.kind != nodeCall || findFunction(functions, name) != nil && len(n.operands) != 1 {
		return false
	}
	return findFunction(aggregates, name) != nil || foreignAggregates[name] != ""
}

func holdsAggregate(n *node) bool {
	return isAggregateCall(n) || slices.ContainsFunc(n.operands, holdsAggregate)
}

func (c *compiler) misplacedAggregate(n *node) *Expr {
	call := excerpt(c.text(n))
	if c.inAggregate {
		return c.fail(n.span, call+" is an aggregate inside another", "name it in an earlier window, and use that name here")
	}
	fix := "name it under a window's aggregate, and use that name here"
	if f := findFunction(functions, n.token.text); f != nil {
		fix += "; or write " + f.Signature
	}
	return c.fail(n.span, call+" is an aggregate, which only a window can compute", fix)
}

// CompileAggregate is [Compile] for one aggregate with an optional where clause.
func CompileAggregate(source string, scope *Scope) (*Aggregate, []Mistake) {
	root, where, mistakes := parse(source, true)
	if mistakes != nil {
		return &Aggregate{Broken: true}, mistakes
	}
	c := compiler{source: source, scope: scope, inAggregate: true}
	a, ok := c.aggregate(root)
	if where != nil {
		a.Where = c.condition(where)
		ok = ok && !a.Where.Broken
	}
	if !ok {
		a = Aggregate{Broken: true}
	}
	return &a, c.report()
}

func (c *compiler) aggregate(n *node) (a Aggregate, ok bool) {
	f := findFunction(aggregates, n.token.text)
	if f == nil || !isAggregateCall(n) {
		c.notAggregate(n)
		return a, false
	}
	args, ok := c.arguments(f, n)
	if !ok {
		return a, false
	}
	a.Func = f.Name
	if len(args) > 0 {
		a.Arg, a.Type = args[0], args[0].Type
		if a.Type.Kind == event.KindNull {
			c.fail(n.operands[0].span, f.Name+" has nothing to work on: its argument is always null", "")
			return a, false
		}
	}
	a.Type = aggregateType(a.Func, a.Type)
	switch a.Func {
	case "count":
		if a.Arg != nil && a.Arg.Type.Kind == event.KindBool && isOperation(n.operands[0]) {
			c.fail(n.span, "count counts false as well as true", "write count() where "+excerpt(a.Arg.source))
			return a, false
		}
	case "median":
		a.Fraction, _ = event.ParseDecimal("0.5")
	case "percentile":
		a.Fraction, ok = c.fraction(n.operands[1].span, args[1])
	}
	return a, ok
}

func isOperation(n *node) bool { return n.kind == nodeInfix || n.kind == nodePrefix }

func aggregateType(name string, arg event.Type) event.Type {
	switch name {
	case "count", "distinct":
		return typeOf(event.KindInt)
	case "stddev":
		return typeOf(event.KindFloat)
	case "list":
		return event.ListOf(arg)
	case "avg", "median", "percentile":
		if arg.Kind == event.KindInt {
			return typeOf(event.KindDecimal)
		}
	}
	return arg
}

func (c *compiler) fraction(at span, e *Expr) (event.Decimal, bool) {
	v := as(e, typeOf(event.KindDecimal)).known()
	d := v.Decimal()
	if v.IsNull() || d.Sign() < 0 || d.Compare(event.DecimalFromInt(1)) > 0 {
		c.fail(at, "percentile needs a literal fraction from 0 to 1", "write 0.95 for the 95th percentile")
		return d, false
	}
	return d, true
}

func (c *compiler) notAggregate(n *node) {
	name, source := n.token.text, excerpt(c.text(n))
	switch {
	case n.kind == nodeCall && findFunction(functions, name) == nil && findFunction(aggregates, name) == nil:
		fix := suggest.Fix(name, namesOf(aggregates))
		if foreign := foreignAggregates[strings.ToLower(name)]; foreign != "" {
			fix = "write " + foreign
		}
		c.fail(n.token.span, "there is no aggregate "+excerpt(name), fix)
		c.compileAll(n.operands)
	case holdsAggregate(n):
		c.fail(n.span, "an aggregate must stand alone, with nothing computed around it",
			"give each aggregate a name here, then combine the names in a let step after the window")
	case n.kind == nodeName && findFunction(aggregates, name) != nil && c.scope.Find(name) == nil:
		c.fail(n.span, name+" needs parentheses", "write "+strings.Replace(findFunction(aggregates, name).Signature, "x?", "", 1))
	default:
		c.fail(n.span, source+" is not an aggregate", "say which value of the window is meant, as in last("+source+") or sum("+source+")")
	}
}
