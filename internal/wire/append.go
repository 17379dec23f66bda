// Package wire is the binary form of values and events, for window queues, keys,
// spill files and saved state.
//
// A value is a tag byte and a body:
//
//	0x00 null   0x01 false   0x02 true
//	0x03 int, 0x04 duration       a signed varint
//	0x05 float, 0x06 time         8 bytes, little-endian
//	0x07 list, 0x08 object        a varint count, then the values
//	0x09 string                   a varint length, then the bytes
//	0x10+n decimal                its n low bytes (1 to 16), then sign-extended
//	0x20+n decimal                the same (1 to 8) of its ten-thousandths, from [AppendSmall] alone
//	0x80+n string of n < 128      the bytes
//
// Otherwise equal values have equal bytes, and no value's bytes begin another's,
// so a run of values serves as a composite key. The form is stored: changing it means a
// new version of every format that holds it.
package wire

import (
	"encoding/binary"
	"maps"
	"math"
	"math/bits"
	"slices"

	"example.com/eddy/event"
)

const (
	tagNull = iota
	tagFalse
	tagTrue
	tagInt
	tagDuration
	tagFloat
	tagTime
	tagList
	tagObject
	tagString
	tagDecimal     = 0x10
	tagAmount      = 0x20
	tagShortString = 0x80
)

// Surplus is how much room past its result an Append function may ask for and write to.
const Surplus = 15

// AppendUint appends n as a varint.
func AppendUint(b []byte, n uint64) []byte { return binary.AppendUvarint(b, n) }

// AppendLen appends a count or an index.
func AppendLen(b []byte, n int) []byte { return AppendUint(b, uint64(n)) }

// AppendWord appends n in 8 bytes.
func AppendWord(b []byte, n uint64) []byte { return binary.LittleEndian.AppendUint64(b, n) }

// AppendTime appends t in 8 bytes.
func AppendTime(b []byte, t event.Time) []byte { return AppendWord(b, uint64(t)) }

// AppendBool appends v in one byte.
func AppendBool(b []byte, v bool) []byte {
	if v {
		return append(b, tagTrue)
	}
	return append(b, tagFalse)
}

// AppendBytes appends s after its length.
func AppendBytes[S string | []byte](b []byte, s S) []byte { return append(AppendLen(b, len(s)), s...) }

// AppendValue appends v.
func AppendValue(b []byte, v event.Value) []byte { return AppendValues(b, []event.Value{v}) }

// AppendValues appends the values one after another.
func AppendValues(b []byte, values []event.Value) []byte {
	for i := range values {
		if v := &values[i]; v.Kind() == event.KindDecimal {
			hi, lo := v.Decimal().Units()
			n := signedBytes(hi, lo)
			// Both words are written whatever n is, and the surplus is cut off.
			b = AppendWord(AppendWord(append(b, tagDecimal+byte(n)), lo), uint64(hi))
			b = b[:len(b)-16+n]
		} else if s := v.Str(); s != "" && len(s) < tagShortString {
			b = append(append(b, tagShortString+byte(len(s))), s...)
		} else {
			b = appendOther(b, *v)
		}
	}
	return b
}

// amountUnits is how many of a decimal's units make a ten-thousandth.
const amountUnits = 100_000_000_000_000

// AppendSmall is [AppendValues] for values that are kept in memory. For a division, an amount of money takes four bytes, not ten.
func AppendSmall(b []byte, values []event.Value) []byte {
	for i := range values {
		if n, ok := amountOf(&values[i]); ok {
			size := signedBytes(n>>63, uint64(n))
			b = AppendWord(append(b, tagAmount+byte(size)), uint64(n))[:len(b)+1+size]
		} else {
			b = AppendValues(b, values[i:i+1])
		}
	}
	return b
}

// amountOf returns the ten-thousandths in a decimal that has a whole number of them, which fits in a word.
func amountOf(v *event.Value) (n int64, ok bool) {
	hi, lo := v.Decimal().Abs().Units()
	if v.Kind() != event.KindDecimal || hi >= 1<<45 {
		return 0, false
	}
	count, rest := bits.Div64(uint64(hi), lo, amountUnits)
	signed, _ := v.Decimal().Units()
	return int64(count) * (signed>>63 | 1), rest == 0
}

// AppendSized appends the values after their length in bytes, as [AppendBytes] would.
func AppendSized(b []byte, values []event.Value) []byte {
	start := len(b)
	b = AppendValues(append(b, 0), values)
	size := len(b) - start - 1
	if size < 0x80 { // A varint of one byte.
		b[start] = byte(size)
		return b
	}
	var room [binary.MaxVarintLen64]byte
	return slices.Replace(b, start, start+1, AppendLen(room[:0], size)...)
}

// appendOther is apart so that the commonest kinds pay nothing for the rest.
func appendOther(b []byte, v event.Value) []byte {
	switch v.Kind() {
	case event.KindString:
		if v.Str() == "" {
			return append(b, tagShortString)
		}
		return AppendBytes(append(b, tagString), v.Str())
	case event.KindInt:
		return binary.AppendVarint(append(b, tagInt), v.Int())
	case event.KindDuration:
		return binary.AppendVarint(append(b, tagDuration), int64(v.Duration()))
	case event.KindFloat:
		return AppendWord(append(b, tagFloat), math.Float64bits(v.Float()))
	case event.KindTime:
		return AppendTime(append(b, tagTime), v.Time())
	case event.KindBool:
		return AppendBool(b, v.Bool())
	case event.KindList:
		return AppendRow(append(b, tagList), v.Items())
	case event.KindObject:
		return AppendRow(append(b, tagObject), v.Items())
	default:
		return append(b, tagNull)
	}
}

// AppendRow appends the values after their count.
func AppendRow(b []byte, row []event.Value) []byte { return AppendValues(AppendLen(b, len(row)), row) }

// signedBytes returns how many bytes hold hi×2^64 + lo and its sign.
func signedBytes(hi int64, lo uint64) int {
	sign := uint64(hi >> 63)
	if uint64(hi) != sign {
		return bits.Len64(uint64(hi)^sign)>>3 + 9
	}
	return bits.Len64(lo^sign)>>3 + 1
}

// AppendEvent appends all of e but its definition.
func AppendEvent(b []byte, e *event.Event) []byte {
	b = AppendTime(AppendTime(AppendUint(AppendUint(b, e.ID), e.Origin), e.Time), e.Arrival)
	if b = AppendUint(AppendRow(b, e.Data), e.Cause); e.Home == 0 {
		b = AppendLen(b, int(e.Depth))
	} else {
		b = AppendUint(AppendLen(b, int(e.Depth)+homeFollows), e.Home)
	}
	b = AppendBool(AppendBool(b, e.History), e.Header != nil)
	if e.Header == nil {
		return b
	}
	h := e.Header
	for _, s := range [...]string{h.Purpose, h.Source, h.Channel, h.ExternalID, h.ReferenceKey} {
		b = AppendBytes(b, s)
	}
	b = AppendLen(AppendBool(AppendValue(b, h.Reference), h.SensitiveReference), len(h.Context))
	if len(h.Context) > 0 {
		for _, name := range slices.Sorted(maps.Keys(h.Context)) {
			b = AppendBytes(AppendBytes(b, name), h.Context[name])
		}
	}
	return b
}

// homeFollows is added to a visitor's depth, so that other events spend no byte on their home.
const homeFollows = 1 << 8
