package expr

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"strings"

	"example.com/eddy/event"
)

func abs(x event.Value) (event.Value, error) {
	negative := x.Int() < 0 // A float has its sign in the same bit.
	if x.Kind() == event.KindDecimal {
		negative = x.Decimal().Sign() < 0
	}
	if negative {
		return negate(x)
	}
	return x, nil
}

func toWhole(ofDecimal func(event.Decimal) (event.Decimal, bool), ofFloat func(float64) float64) unaryOp {
	return func(x event.Value) (event.Value, error) {
		switch x.Kind() {
		case event.KindDecimal:
			return decimalResult(ofDecimal(x.Decimal()))
		case event.KindFloat:
			return floatResult(ofFloat(x.Float()))
		default:
			return x, nil
		}
	}
}

func buildRound(c *compiler, n *node, args []*Expr) *Expr {
	args = append(args, constant("0", typeOf(event.KindInt), event.IntValue(0)))
	return binary(c.text(n), args[0].Type, args[0], args[1], func(x, places event.Value) (event.Value, error) {
		switch x.Kind() {
		case event.KindDecimal:
			return decimalResult(x.Decimal().Round(places.Int()))
		case event.KindFloat:
			return floatResult(roundFloat(x.Float(), places.Int()))
		default:
			rounded, _ := event.DecimalFromInt(x.Int()).Round(places.Int()) // What is out of range is no int either.
			return intResult(rounded.Int())
		}
	})
}

// roundFloat rounds the digits that f prints as, so 2.675 gives 2.68 although
// the float nearest to it is a little less. The result may be infinite.
func roundFloat(f float64, places int64) float64 {
	const beyondFloats, maxDigits = 400, 17
	places = min(max(places, -beyondFloats), beyondFloats)
	var buf [32]byte
	text := strconv.AppendFloat(buf[:0], math.Abs(f), 'e', -1, 64)
	mantissa, exponentText, _ := bytes.Cut(text, []byte("e"))
	exponent, _ := strconv.Atoi(event.Text(exponentText))
	keep := int64(exponent) + 1 + places
	switch {
	case keep >= maxDigits:
		return f
	case keep < 0:
		return 0
	}
	// The digits to keep and one more, as a whole number.
	var digits uint64
	for i := range int(keep) + 1 {
		digits *= 10
		if at := i + min(i, 1); at < len(mantissa) { // The point follows the first digit.
			digits += uint64(mantissa[at] - '0')
		}
	}
	text = strconv.AppendInt(append(strconv.AppendUint(buf[:0], (digits+5)/10, 10), 'e'), -places, 10)
	rounded, _ := strconv.ParseFloat(event.Text(text), 64)
	return math.Copysign(rounded, f)
}

func toDecimal(x event.Value) (event.Value, error) {
	switch x.Kind() {
	case event.KindInt:
		return intToDecimal(x)
	case event.KindFloat:
		var buf [32]byte
		return parseDecimal(event.Text(strconv.AppendFloat(buf[:0], roundFloat(x.Float(), event.DecimalPlaces), 'e', -1, 64)))
	case event.KindString:
		return parseDecimal(strings.TrimSpace(x.Str()))
	default:
		return x, nil
	}
}

func parseDecimal(text string) (event.Value, error) {
	d, err := event.ParseDecimal(text)
	if errors.Is(err, event.ErrTooLarge) {
		err = event.ErrOverflow
	}
	return event.DecimalValue(d), err
}

func toInt(x event.Value) (event.Value, error) {
	if f := x.Float(); x.Kind() == event.KindFloat {
		if f != math.Trunc(f) {
			return event.Value{}, errNotWhole
		}
		return intResult(int64(f), f >= -(1<<63) && f < 1<<63)
	}
	d, err := toDecimal(x)
	if err != nil {
		return event.Value{}, err
	}
	return decimalToInt(d)
}

func toFloat(x event.Value) (event.Value, error) {
	switch x.Kind() {
	case event.KindInt:
		return intToFloat(x)
	case event.KindDecimal:
		return decimalToFloat(x)
	case event.KindString:
		text := strings.TrimSpace(x.Str())
		f, err := strconv.ParseFloat(text, 64)
		// ParseFloat also reads NaN, Inf and hexadecimal.
		if errors.Is(err, strconv.ErrSyntax) || strings.Trim(text, "0123456789+-.eE") != "" {
			return event.Value{}, event.ErrNotNumber
		}
		return floatResult(f)
	default:
		return x, nil
	}
}

// earthRadiusKm is the Earth's mean radius.
const earthRadiusKm = 6371.0088

var errCoordinates = errors.New("a latitude is from -90 to 90 and a longitude from -360 to 360: check the order of the arguments")

func buildDistance(c *compiler, n *node, args []*Expr) *Expr {
	source, t := c.text(n), typeOf(event.KindFloat)
	for i := range args {
		args[i] = as(args[i], t)
	}
	return derive(source, t, func(env *Env) event.Value {
		var radians [4]float64
		inRange := true
		for i, limit := range [4]float64{90, 360, 90, 360} {
			v := args[i].value(env)
			if v.IsNull() {
				return v
			}
			inRange = inRange && math.Abs(v.Float()) <= limit
			radians[i] = v.Float() * (math.Pi / 180)
		}
		if !inRange {
			return env.fail(source, errCoordinates)
		}
		north, east := math.Sin((radians[2]-radians[0])/2), math.Sin((radians[3]-radians[1])/2)
		// The conversions forbid fused operations, which only some processors have.
		haversine := float64(north*north) + float64(math.Cos(radians[0])*math.Cos(radians[2])*east*east)
		return event.FloatValue(2 * earthRadiusKm * math.Asin(math.Sqrt(min(haversine, 1))))
	}, args...)
}
