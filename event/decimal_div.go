package event

import (
	"math"
	"math/bits"
)

// Div returns d / e. It is not ok for e to be zero.
//
// Ratios are the commonest thing that strategies compute, and one fixed scale
// makes this long division a quarter of the work of a general one.
func (d Decimal) Div(e Decimal) (quotient Decimal, ok bool) {
	negative, hi, lo := d.magnitude()
	flips, by1, by0 := e.magnitude()
	// The dividend is d × unit, in three words.
	up, n0 := bits.Mul64(lo, unit)
	n2, n1 := bits.Mul64(hi, unit)
	n1, carry := bits.Add64(n1, up, 0)
	n2 += carry

	var q1, q0, rest1, rest0 uint64
	if by1 == 0 {
		if n2 >= by0 {
			return Decimal{}, false
		}
		q1, rest0 = bits.Div64(n2, n1, by0)
		q0, rest0 = bits.Div64(rest0, n0, by0)
	} else {
		shift := uint(bits.LeadingZeros64(by1))
		by1, by0 = by1<<shift|by0>>(64-shift), by0<<shift
		q1, rest1, rest0 = divideStep(n2>>(64-shift), n2<<shift|n1>>(64-shift), n1<<shift|n0>>(64-shift), by1, by0)
		q0, rest1, rest0 = divideStep(rest1, rest0, n0<<shift, by1, by0)
	}
	// It rounds up where the rest is no less than what it lacks of the divisor.
	lack0, borrow := bits.Sub64(by0, rest0, 0)
	_, less := bits.Sub64(rest0, lack0, 0)
	_, less = bits.Sub64(rest1, by1-rest1-borrow, less)
	q0, carry = bits.Add64(q0, 1-less, 0)
	quotient, ok = fromMagnitude(negative != flips, q1+carry, q0)
	return quotient, ok && q1 <= boundHi
}

// divideStep divides three words by two whose top bit is set, where the quotient fits in one.
func divideStep(n2, n1, n0, by1, by0 uint64) (q, rest1, rest0 uint64) {
	if n2 == 0 && n1 < by1 {
		return 0, n1, n0
	}
	if q = math.MaxUint64; n2 < by1 {
		q, _ = bits.Div64(n2, n1, by1)
	}
	up, p0 := bits.Mul64(q, by0)
	p2, p1 := bits.Mul64(q, by1)
	p1, carry := bits.Add64(p1, up, 0)
	rest0, borrow := bits.Sub64(n0, p0, 0)
	rest1, borrow = bits.Sub64(n1, p1, borrow)
	// The guess from the top word is at most two too large.
	for top := n2 - p2 - carry - borrow; top != 0; top += carry {
		q--
		rest0, carry = bits.Add64(rest0, by0, 0)
		rest1, carry = bits.Add64(rest1, by1, carry)
	}
	return q, rest1, rest0
}
