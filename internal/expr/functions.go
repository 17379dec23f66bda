package expr

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"example.com/eddy/event"
	"example.com/eddy/internal/suggest"
)

// Function describes a function or an aggregate, for the checker and for editors.
type Function struct {
	Name, Signature, Description string

	takes parameters
	build builder // Nil for an aggregate.
}

type parameters struct {
	kinds    []kinds // The last one serves for any further arguments.
	min, max int
}

// A builder gets arguments that are as many as it takes, of the right kinds, and not broken.
type builder func(c *compiler, call *node, args []*Expr) *Expr

func takes(ks ...kinds) parameters { return parameters{ks, len(ks), len(ks)} }

func (p parameters) lastOptional() parameters { return parameters{p.kinds, p.min - 1, p.max} }

func (p parameters) orMore() parameters { return parameters{p.kinds, p.min, math.MaxInt} }

var (
	aNumberOrText = slices.Concat(aNumber, aString)
	timeAndZone   = takes(aTime, aString).lastOptional()
)

var functions = []Function{
	{"if", "if(condition, a, b)", "a if the condition is true, else b.", takes(aBool, anything, anything), buildIf},
	{"abs", "abs(x)", "A number or duration without its sign.", takes(anAmount), keepingType(abs)},
	{"round", "round(x, places?)", "x rounded half away from zero; places is 0 by default.", takes(aNumber, anInt).lastOptional(), buildRound},
	{"floor", "floor(x)", "The greatest whole number that is not above x.", takes(aNumber), keepingType(toWhole(event.Decimal.Floor, math.Floor))},
	{"ceil", "ceil(x)", "The least whole number that is not below x.", takes(aNumber), keepingType(toWhole(event.Decimal.Ceil, math.Ceil))},
	{"min", "min(a, b, ...)", "The least of its arguments.", takes(anOrdered, anOrdered).orMore(), extreme(-1)},
	{"max", "max(a, b, ...)", "The greatest of its arguments.", takes(anOrdered, anOrdered).orMore(), extreme(1)},
	{"len", "len(x)", "How many characters a string has, or items a list.", takes(aSequence), giving(event.KindInt, length)},
	{"lower", "lower(s)", "s in lower case.", takes(aString), onText(strings.ToLower)},
	{"upper", "upper(s)", "s in upper case.", takes(aString), onText(strings.ToUpper)},
	{"trim", "trim(s)", "s without white space at either end.", takes(aString), onText(strings.TrimSpace)},
	{"string", "string(x)", "x as text.", takes(aScalar), giving(event.KindString, toString)},
	{"int", "int(x)", "A whole number, or its text, as an int.", takes(aNumberOrText), giving(event.KindInt, toInt)},
	{"decimal", "decimal(x)", "A number, or its text, as a decimal.", takes(aNumberOrText), giving(event.KindDecimal, toDecimal)},
	{"float", "float(x)", "A number, or its text, as a float.", takes(aNumberOrText), giving(event.KindFloat, toFloat)},
	{"time", "time(s)", "The time that s gives in RFC 3339, or the start of a date in UTC.", takes(aString), giving(event.KindTime, parseTime)},
	{"duration", "duration(s)", "The duration that s gives, such as 7d or 1h30m.", takes(aString), buildDuration},
	{"seconds", "seconds(d)", "The length of a duration in seconds, as a decimal.", takes(aDuration), giving(event.KindDecimal, seconds)},
	{"date", "date(t, zone?)", "The date of a time, as text such as 2026-03-04.", timeAndZone, calendar(event.KindString, date)},
	{"hour", "hour(t, zone?)", "The hour of a time, from 0 to 23.", timeAndZone, calendar(event.KindInt, hour)},
	{"weekday", "weekday(t, zone?)", "The day of the week, from 1 for Monday to 7 for Sunday.", timeAndZone, calendar(event.KindInt, weekday)},
	{"distanceKm", "distanceKm(lat1, lon1, lat2, lon2)", "The great-circle distance between two places given in degrees.", takes(aNumber, aNumber, aNumber, aNumber), buildDistance},
}

// Functions returns the functions that any expression may call.
func Functions() []Function { return slices.Clone(functions) }

// foreignFunctions are what other languages call, in lower case.
var foreignFunctions = map[string]string{
	"coalesce": "A ?? B", "ifnull": "A ?? B", "nvl": "A ?? B", "isnull": "A == null", "isblank": "A == null",
	"iif": "if(condition, a, b)", "concat": "A + B", "concatenate": "A + B", "mod": "A % B",
	"length": "len(x)", "size": "len(x)", "least": "min(a, b)", "greatest": "max(a, b)", "ceiling": "ceil(x)",
	"str": "string(x)", "text": "string(x)", "tostring": "string(x)", "tolowercase": "lower(s)", "touppercase": "upper(s)",
	"now": "event.time", "today": "date(event.time)", "datediff": "A - B, which gives a duration",
	"and": "A and B", "or": "A or B",
}

func findFunction(table []Function, name string) *Function {
	if i := slices.IndexFunc(table, func(f Function) bool { return f.Name == name }); i >= 0 {
		return &table[i]
	}
	return nil
}

func namesOf(table []Function) []string {
	names := make([]string, len(table))
	for i, f := range table {
		names[i] = f.Name
	}
	return names
}

func (c *compiler) call(n *node) *Expr {
	name := n.token.text
	f := findFunction(functions, name)
	if f == nil || isAggregateCall(n) {
		c.compileAll(n.operands)
		if isAggregateCall(n) {
			return c.misplacedAggregate(n)
		}
		fix := suggest.Fix(name, namesOf(functions))
		if foreign := foreignFunctions[strings.ToLower(name)]; foreign != "" {
			fix = "write " + foreign
		}
		return c.fail(n.token.span, "there is no function "+excerpt(name), fix)
	}
	args, ok := c.arguments(f, n)
	if !ok {
		return broken()
	}
	return f.build(c, n, args)
}

func (c *compiler) arguments(f *Function, n *node) (args []*Expr, ok bool) {
	args = c.compileAll(n.operands)
	if len(args) < f.takes.min || len(args) > f.takes.max {
		c.fail(n.span, fmt.Sprintf("%s takes %s, not %d", f.Name, f.takes.count(), len(args)), "write "+f.Signature)
		return nil, false
	}
	for i, arg := range args {
		want := f.takes.kinds[min(i, len(f.takes.kinds)-1)]
		if slices.Equal(want, aTime) {
			arg = c.literalAsTime(n.operands[i].span, arg)
		}
		args[i] = c.require(n.operands[i].span, arg, want, f.Name)
	}
	return args, !anyBroken(args...)
}

func (p parameters) count() string {
	switch {
	case p.max == math.MaxInt:
		return fmt.Sprintf("%d or more arguments", p.min)
	case p.min < p.max:
		return fmt.Sprintf("%d or %d arguments", p.min, p.max)
	case p.max == 1:
		return "1 argument"
	}
	return fmt.Sprintf("%d arguments", p.max)
}

func giving(k event.Kind, op unaryOp) builder {
	return func(c *compiler, n *node, args []*Expr) *Expr { return unary(c.text(n), typeOf(k), args[0], op) }
}

func keepingType(op unaryOp) builder {
	return func(c *compiler, n *node, args []*Expr) *Expr { return unary(c.text(n), args[0].Type, args[0], op) }
}

func onText(change func(string) string) builder {
	return giving(event.KindString, func(x event.Value) (event.Value, error) {
		return event.StringValue(change(x.Str())), nil
	})
}

func length(x event.Value) (event.Value, error) {
	return event.IntValue(int64(cmp.Or(len(x.Items()), utf8.RuneCountInString(x.Str())))), nil
}

func toString(x event.Value) (event.Value, error) { return event.StringValue(x.String()), nil }

func seconds(x event.Value) (event.Value, error) {
	return divideDurations(x, event.DurationValue(time.Second))
}

// extreme builds min for the sign -1, and max for 1.
func extreme(sign int) builder {
	return func(c *compiler, n *node, args []*Expr) *Expr {
		t, ok := c.unify(n.operands, args, incomparable)
		if !ok {
			return broken()
		}
		return derive(c.text(n), t, func(env *Env) event.Value {
			best := args[0].value(env)
			for _, arg := range args[1:] {
				if v := arg.value(env); v.IsNull() || !best.IsNull() && v.Compare(best) == sign {
					best = v
				}
			}
			return best
		}, args...)
	}
}
