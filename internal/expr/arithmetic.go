package expr

import (
	"fmt"
	"math"
	"math/bits"
	"time"

	"example.com/eddy/event"
)

// MaxStringBytes is the longest string that + builds.
const MaxStringBytes = 1 << 20

var (
	errLongString = fmt.Errorf("%w: a string holds 1 MiB at most", event.ErrOverflow)
	errTimeRange  = fmt.Errorf("%w: %w", event.ErrOverflow, event.ErrTimeRange)
)

// rule is one meaning of an arithmetic operator.
type rule struct {
	left        event.Kind
	operator    string
	right, kind event.Kind
	op          binaryOp
}

// The first rule that takes both operands applies, so narrow numbers come first.
var rules = []rule{
	{event.KindInt, "+", event.KindInt, event.KindInt, addInts},
	{event.KindInt, "-", event.KindInt, event.KindInt, subtractInts},
	{event.KindInt, "*", event.KindInt, event.KindInt, multiplyInts},
	{event.KindInt, "%", event.KindInt, event.KindInt, modInts},
	{event.KindDecimal, "+", event.KindDecimal, event.KindDecimal, addDecimals},
	{event.KindDecimal, "-", event.KindDecimal, event.KindDecimal, subtractDecimals},
	{event.KindDecimal, "*", event.KindDecimal, event.KindDecimal, multiplyDecimals},
	{event.KindDecimal, "/", event.KindDecimal, event.KindDecimal, divideDecimals},
	{event.KindDecimal, "%", event.KindDecimal, event.KindDecimal, modDecimals},
	{event.KindFloat, "+", event.KindFloat, event.KindFloat, onFloats(func(x, y float64) float64 { return x + y })},
	{event.KindFloat, "-", event.KindFloat, event.KindFloat, onFloats(func(x, y float64) float64 { return x - y })},
	{event.KindFloat, "*", event.KindFloat, event.KindFloat, onFloats(func(x, y float64) float64 { return x * y })},
	{event.KindFloat, "/", event.KindFloat, event.KindFloat, dividingFloats(func(x, y float64) float64 { return x / y })},
	{event.KindFloat, "%", event.KindFloat, event.KindFloat, dividingFloats(math.Mod)},
	{event.KindString, "+", event.KindString, event.KindString, join},
	{event.KindDuration, "+", event.KindDuration, event.KindDuration, asDuration(addInts)},
	{event.KindDuration, "-", event.KindDuration, event.KindDuration, asDuration(subtractInts)},
	{event.KindDuration, "%", event.KindDuration, event.KindDuration, asDuration(modInts)},
	{event.KindDuration, "*", event.KindDecimal, event.KindDuration, scaling(multiplyDecimals)},
	{event.KindDecimal, "*", event.KindDuration, event.KindDuration, swapped(scaling(multiplyDecimals))},
	{event.KindDuration, "/", event.KindDecimal, event.KindDuration, scaling(divideDecimals)},
	{event.KindDuration, "/", event.KindDuration, event.KindDecimal, divideDurations},
	{event.KindTime, "+", event.KindDuration, event.KindTime, asTime(addInts)},
	{event.KindDuration, "+", event.KindTime, event.KindTime, asTime(addInts)},
	{event.KindTime, "-", event.KindDuration, event.KindTime, asTime(subtractInts)},
	{event.KindTime, "-", event.KindTime, event.KindDuration, asDuration(subtractInts)},
}

func widensTo(e *Expr, k event.Kind) bool {
	t, ok := Common(e.Type, typeOf(k))
	return ok && t.Kind == k
}

func (c *compiler) arithmetic(n *node) *Expr {
	a, b, operator := c.compile(n.operands[0]), c.compile(n.operands[1]), n.token.text
	if anyBroken(a, b) {
		return broken()
	}
	for _, r := range rules {
		if r.operator == operator && widensTo(a, r.left) && widensTo(b, r.right) {
			return binary(c.text(n), typeOf(r.kind), as(a, typeOf(r.left)), as(b, typeOf(r.right)), r.op)
		}
	}
	message := fmt.Sprintf("%s cannot take these: %s and %s", operator, describe(a), describe(b))
	return c.fail(n.span, message, arithmeticFix(operator, a, b))
}

func arithmeticFix(operator string, a, b *Expr) string {
	if a.Type.Kind < b.Type.Kind {
		a, b = b, a
	}
	switch k, additive := a.Type.Kind, operator == "+" || operator == "-"; {
	case k == b.Type.Kind:
		return ""
	case k == event.KindBool && b.Type.Kind.IsNumber():
		return conversionFix(a, event.KindInt)
	case operator == "+" && b.Type.Kind == event.KindString && k.IsNumber():
		return fmt.Sprintf("write string(%s) to join text, or decimal(%s) to add", excerpt(a.source), excerpt(b.source))
	case operator == "+" && b.Type.Kind == event.KindString && (k != event.KindTime || !isDuration(b.known())):
		return conversionFix(a, event.KindString)
	case k == event.KindTime && b.Type.Kind == event.KindString && !isDuration(b.known()):
		return conversionFix(b, event.KindTime)
	case additive && (k == event.KindTime || k == event.KindDuration):
		return conversionFix(b, event.KindDuration)
	case k == event.KindDuration && b.Type.Kind == event.KindFloat:
		return "write decimal(" + excerpt(b.source) + ")"
	case k.IsNumber():
		return conversionFix(b, k)
	}
	return ""
}

func isDuration(text event.Value) bool {
	_, err := event.ParseDuration(text.Str())
	return err == nil
}

func (c *compiler) negate(n *node) *Expr {
	a := c.operand(n.operands[0], anAmount, "-")
	return unary(c.text(n), a.Type, a, negate)
}

func negate(x event.Value) (event.Value, error) {
	switch x.Kind() {
	case event.KindDecimal:
		return event.DecimalValue(x.Decimal().Neg()), nil
	case event.KindFloat:
		return event.FloatValue(-x.Float()), nil
	case event.KindDuration:
		return unlessOverflow(event.DurationValue(-x.Duration()), x.Int() != math.MinInt64)
	default:
		return intResult(-x.Int(), x.Int() != math.MinInt64)
	}
}

func unlessOverflow(v event.Value, ok bool) (event.Value, error) {
	if !ok {
		return event.Value{}, event.ErrOverflow
	}
	return v, nil
}

func intResult(n int64, ok bool) (event.Value, error) { return unlessOverflow(event.IntValue(n), ok) }

func decimalResult(d event.Decimal, ok bool) (event.Value, error) {
	return unlessOverflow(event.DecimalValue(d), ok)
}

func floatResult(f float64) (event.Value, error) {
	return unlessOverflow(event.FloatValue(f), math.Abs(f) <= math.MaxFloat64)
}

// The operations on ints serve times and durations too, as counts of nanoseconds.

func addInts(x, y event.Value) (event.Value, error) {
	sum := x.Int() + y.Int()
	return intResult(sum, (sum < x.Int()) == (y.Int() < 0))
}

func subtractInts(x, y event.Value) (event.Value, error) {
	difference := x.Int() - y.Int()
	return intResult(difference, (difference > x.Int()) == (y.Int() < 0))
}

func multiplyInts(x, y event.Value) (event.Value, error) {
	a, b := x.Int(), y.Int()
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	// The product fits if its signed upper word only repeats the sign of the lower.
	return intResult(int64(lo), int64(hi)-(a>>63&b)-(b>>63&a) == int64(lo)>>63)
}

func modInts(x, y event.Value) (event.Value, error) {
	if y.Int() == 0 {
		return event.Value{}, nil
	}
	return event.IntValue(x.Int() % y.Int()), nil
}

func addDecimals(x, y event.Value) (event.Value, error) {
	return decimalResult(x.Decimal().Add(y.Decimal()))
}

func subtractDecimals(x, y event.Value) (event.Value, error) {
	return decimalResult(x.Decimal().Sub(y.Decimal()))
}

func multiplyDecimals(x, y event.Value) (event.Value, error) {
	return decimalResult(x.Decimal().Mul(y.Decimal()))
}

func divideDecimals(x, y event.Value) (event.Value, error) {
	if y.Decimal() == (event.Decimal{}) {
		return event.Value{}, nil
	}
	return decimalResult(x.Decimal().Div(y.Decimal()))
}

func modDecimals(x, y event.Value) (event.Value, error) {
	if y.Decimal() == (event.Decimal{}) {
		return event.Value{}, nil
	}
	return decimalResult(x.Decimal().Mod(y.Decimal()))
}

func onFloats(op func(x, y float64) float64) binaryOp {
	return func(x, y event.Value) (event.Value, error) { return floatResult(op(x.Float(), y.Float())) }
}

func dividingFloats(op func(x, y float64) float64) binaryOp {
	return func(x, y event.Value) (event.Value, error) {
		if y.Float() == 0 {
			return event.Value{}, nil
		}
		return floatResult(op(x.Float(), y.Float()))
	}
}

func join(x, y event.Value) (event.Value, error) {
	if len(x.Str())+len(y.Str()) > MaxStringBytes {
		return event.Value{}, errLongString
	}
	return event.StringValue(x.Str() + y.Str()), nil
}

func swapped(op binaryOp) binaryOp {
	return func(x, y event.Value) (event.Value, error) { return op(y, x) }
}

func asDuration(op binaryOp) binaryOp {
	return func(x, y event.Value) (event.Value, error) {
		v, err := op(x, y)
		if v.IsNull() {
			return v, err
		}
		return event.DurationValue(time.Duration(v.Int())), nil
	}
}

func asTime(op binaryOp) binaryOp {
	return func(x, y event.Value) (event.Value, error) {
		v, err := op(x, y)
		if t := event.Time(v.Int()); err == nil && t.InRange() {
			return event.TimeValue(t), nil
		}
		return event.Value{}, errTimeRange
	}
}

func nanoseconds(x event.Value) event.Value { return event.DecimalValue(event.DecimalFromInt(x.Int())) }

// scaling applies op to a duration and a decimal, and rounds to a nanosecond.
func scaling(op binaryOp) binaryOp {
	return func(x, y event.Value) (event.Value, error) {
		v, err := op(nanoseconds(x), y)
		if v.IsNull() {
			return v, err
		}
		rounded, _ := v.Decimal().Round(0) // What is out of range is no int either.
		n, ok := rounded.Int()
		return unlessOverflow(event.DurationValue(time.Duration(n)), ok)
	}
}

func divideDurations(x, y event.Value) (event.Value, error) {
	return divideDecimals(nanoseconds(x), nanoseconds(y))
}
