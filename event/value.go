// Package event holds what every other part of Eddy shares: values, their
// types, and the envelope around a payload.
//
// Values are immutable. A row is a []Value whose slots a [Schema] names; the
// slice is lent for the length of a call, while the values in it stay good for
// ever. A string may point into the large buffer that it was decoded from, so
// whatever keeps a value for long takes a [Value.Clone] and lets that buffer go.
package event

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"
	"unsafe"
)

// Value is one value of any [Kind]. The zero Value is null. It is three words,
// so it travels in registers and is made without allocating. An accessor gives
// an unspecified result, but never a fault, for a value of another kind.
type Value struct {
	_ [0]func() // Values are compared with Equal.
	// p is nil for null, decimalMark for a decimal, the data of a string, list
	// or object, and scalarMark otherwise.
	p unsafe.Pointer
	// lo holds the scalar or the length. hi holds the kind, except in a
	// decimal, which needs both words.
	lo, hi uint64
}

var marks [2]byte

func scalarMark() unsafe.Pointer  { return unsafe.Pointer(&marks[0]) }
func decimalMark() unsafe.Pointer { return unsafe.Pointer(&marks[1]) }

func scalar(k Kind, bits uint64) Value { return Value{p: scalarMark(), lo: bits, hi: uint64(k)} }

// StringValue returns s as a value, without copying it.
func StringValue(s string) Value {
	if s == "" {
		return scalar(KindString, 0)
	}
	return Value{p: unsafe.Pointer(unsafe.StringData(s)), lo: uint64(len(s)), hi: uint64(KindString)}
}

// Text returns b as a string without copying it. The caller must never write to b again.
func Text(b []byte) string { return *(*string)(unsafe.Pointer(&b)) }

// IntValue returns n as a value.
func IntValue(n int64) Value { return scalar(KindInt, uint64(n)) }

// DecimalValue returns d as a value.
func DecimalValue(d Decimal) Value { return Value{p: decimalMark(), lo: d.lo, hi: uint64(d.hi)} }

// FloatValue returns f, which must be finite, as a value. Negative zero becomes zero.
func FloatValue(f float64) Value {
	if f == 0 {
		f = 0
	}
	return scalar(KindFloat, math.Float64bits(f))
}

// BoolValue returns b as a value.
func BoolValue(b bool) Value {
	if b {
		return scalar(KindBool, 1)
	}
	return scalar(KindBool, 0)
}

// TimeValue returns t as a value.
func TimeValue(t Time) Value { return scalar(KindTime, uint64(t)) }

// DurationValue returns d as a value.
func DurationValue(d time.Duration) Value { return scalar(KindDuration, uint64(d)) }

// ListValue returns a list that owns items.
func ListValue(items []Value) Value { return composite(KindList, items) }

// ObjectValue returns an object that owns fields, given in its schema's order.
func ObjectValue(fields []Value) Value { return composite(KindObject, fields) }

func composite(k Kind, items []Value) Value {
	if len(items) == 0 {
		return scalar(k, 0)
	}
	return Value{p: unsafe.Pointer(&items[0]), lo: uint64(len(items)), hi: uint64(k)}
}

// Kind returns what v holds.
func (v Value) Kind() Kind {
	if v.p == decimalMark() {
		return KindDecimal
	}
	return Kind(v.hi)
}

// IsNull reports whether v is null.
func (v Value) IsNull() bool { return v.p == nil }

// Str returns the text of a string, and "" for any other kind.
func (v Value) Str() string {
	if v.hi != uint64(KindString) || v.p == decimalMark() {
		return ""
	}
	return unsafe.String((*byte)(v.p), v.lo)
}

// Int returns the number in an int.
func (v Value) Int() int64 { return int64(v.lo) }

// Decimal returns the number in a decimal.
func (v Value) Decimal() Decimal { return Decimal{hi: int64(v.hi), lo: v.lo} }

// Float returns the number in a float.
func (v Value) Float() float64 { return math.Float64frombits(v.lo) }

// Bool returns the truth of a bool. Null is false.
func (v Value) Bool() bool { return v.lo != 0 }

// Time returns the instant in a time.
func (v Value) Time() Time { return Time(v.lo) }

// Duration returns the length of a duration.
func (v Value) Duration() time.Duration { return time.Duration(v.lo) }

// Items returns a list's items or an object's fields, which must not be changed,
// and nil for any other kind.
func (v Value) Items() []Value {
	if v.Kind() < KindList || v.lo == 0 {
		return nil
	}
	return unsafe.Slice((*Value)(v.p), v.lo)
}

// Clone returns an equal value that shares no memory with v.
func (v Value) Clone() Value {
	if v.p == nil || v.p == decimalMark() || v.p == scalarMark() {
		return v
	}
	return v.copyData()
}

func (v Value) copyData() Value {
	if v.Kind() == KindString {
		return StringValue(strings.Clone(v.Str()))
	}
	return composite(v.Kind(), CloneRow(v.Items()))
}

// CloneRow returns a row that shares no memory with row.
func CloneRow(row []Value) []Value {
	out := make([]Value, len(row))
	for i, v := range row {
		out[i] = v.Clone()
	}
	return out
}

// Equal reports whether v and w are of one kind and the same. Null equals null.
func (v Value) Equal(w Value) bool { return v.Compare(w) == 0 }

// Compare orders values of one kind: strings by bytes, lists and objects item
// by item. Values of different kinds go by kind, null first.
func (v Value) Compare(w Value) int {
	k := v.Kind()
	if k != w.Kind() {
		return cmp.Compare(k, w.Kind())
	}
	switch k {
	case KindString:
		return strings.Compare(v.Str(), w.Str())
	case KindDecimal:
		return v.Decimal().Compare(w.Decimal())
	case KindFloat:
		return cmp.Compare(v.Float(), w.Float())
	case KindList, KindObject:
		return slices.CompareFunc(v.Items(), w.Items(), Value.Compare)
	default:
		return cmp.Compare(v.Int(), w.Int())
	}
}
