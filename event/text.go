package event

import (
	"math"
	"strconv"
)

// String returns v as [Value.Append] writes it.
func (v Value) String() string {
	if v.Kind() == KindString {
		return v.Str()
	}
	return string(v.Append(nil))
}

// Append appends v as people read it: a string as it is, a number with every
// digit, a time in RFC 3339, and the items of a list or object in brackets.
func (v Value) Append(b []byte) []byte {
	switch v.Kind() {
	case KindString:
		return append(b, v.Str()...)
	case KindInt:
		if v.Int() < 0 {
			return appendWhole(append(b, '-'), -v.lo)
		}
		return appendWhole(b, v.lo)
	case KindDecimal:
		return v.Decimal().Append(b)
	case KindFloat:
		return appendFloat(b, v.Float())
	case KindBool:
		return strconv.AppendBool(b, v.Bool())
	case KindTime:
		return v.Time().Append(b)
	case KindDuration:
		return AppendDuration(b, v.Duration())
	case KindList, KindObject:
		b = append(b, '[')
		for i, item := range v.Items() {
			if i > 0 {
				b = append(b, ", "...)
			}
			b = item.Append(b)
		}
		return append(b, ']')
	default:
		return append(b, "null"...)
	}
}

// appendFloat uses an exponent where JavaScript does, so the text is a JSON number too.
func appendFloat(b []byte, f float64) []byte {
	if abs := math.Abs(f); abs != 0 && (abs < 1e-6 || abs >= 1e21) {
		return strconv.AppendFloat(b, f, 'e', -1, 64)
	}
	return strconv.AppendFloat(b, f, 'f', -1, 64)
}
