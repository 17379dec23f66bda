package event

import (
	"errors"
	"math"
	"math/bits"
	"strconv"

	"github.com/quagmt/udecimal"
)

// DecimalPlaces is how many digits a decimal has after the point. It has 19 before.
const DecimalPlaces = 18

const unit = 1_000_000_000_000_000_000 // 10^DecimalPlaces

// The bound, 10^37 units, as two words.
const boundHi, boundLo = 0x785ee10d5da46d9, 0x00f436a000000000

var pow10 = [...]uint64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
}

// ErrOverflow says that a result is too large for its type.
var ErrOverflow = errors.New("overflow: the result is too large for its type")

// Decimal is an exact number with 19 digits before the point and 18 after,
// held as a signed 128-bit count of 10^-18. One fixed scale makes equal numbers
// equal in their bits, and sums and comparisons two instructions. Results are
// rounded half away from zero, and ok is false where one is out of range.
type Decimal struct {
	hi int64
	lo uint64
}

// DecimalFromInt returns n, which always fits.
func DecimalFromInt(n int64) Decimal {
	hi, lo := bits.Mul64(uint64(n), unit)
	return Decimal{hi: int64(hi - uint64(n>>63)&unit), lo: lo}
}

// DecimalFromUnits returns the decimal of hi×2^64 + lo units of 10^-18.
func DecimalFromUnits(hi int64, lo uint64) (d Decimal, ok bool) {
	d = Decimal{hi: hi, lo: lo}
	_, h, l := d.magnitude()
	return d, h < boundHi || h == boundHi && l < boundLo
}

// Units is the inverse of [DecimalFromUnits].
func (d Decimal) Units() (hi int64, lo uint64) { return d.hi, d.lo }

func (d Decimal) magnitude() (negative bool, hi, lo uint64) {
	negative = d.hi < 0
	if negative {
		d = d.Neg()
	}
	return negative, uint64(d.hi), d.lo
}

// parts splits d at the point. The fraction is in units.
func (d Decimal) parts() (negative bool, whole, fraction uint64) {
	negative, hi, lo := d.magnitude()
	whole, fraction = bits.Div64(hi%unit, lo, unit)
	return negative, whole, fraction
}

func fromParts(negative bool, whole, fraction uint64) (Decimal, bool) {
	hi, lo := bits.Mul64(whole, unit)
	lo, carry := bits.Add64(lo, fraction, 0)
	return fromMagnitude(negative, hi+carry, lo)
}

func fromMagnitude(negative bool, hi, lo uint64) (Decimal, bool) {
	d := Decimal{hi: int64(hi), lo: lo}
	if negative {
		d = d.Neg()
	}
	return d, hi < boundHi || hi == boundHi && lo < boundLo
}

// Sign returns -1, 0 or 1.
func (d Decimal) Sign() int { return d.Compare(Decimal{}) }

// Compare returns -1, 0 or 1 as d is below, equal to or above e.
func (d Decimal) Compare(e Decimal) int {
	switch {
	case d == e:
		return 0
	case d.hi < e.hi || d.hi == e.hi && d.lo < e.lo:
		return -1
	}
	return 1
}

// Neg returns -d.
func (d Decimal) Neg() Decimal {
	lo, borrow := bits.Sub64(0, d.lo, 0)
	return Decimal{hi: -d.hi - int64(borrow), lo: lo}
}

// Abs returns d without its sign.
func (d Decimal) Abs() Decimal {
	if d.hi < 0 {
		return d.Neg()
	}
	return d
}

// Add returns d + e.
func (d Decimal) Add(e Decimal) (sum Decimal, ok bool) {
	lo, carry := bits.Add64(d.lo, e.lo, 0)
	return DecimalFromUnits(d.hi+e.hi+int64(carry), lo)
}

// Sub returns d - e.
func (d Decimal) Sub(e Decimal) (difference Decimal, ok bool) { return d.Add(e.Neg()) }

// Mul returns d × e.
func (d Decimal) Mul(e Decimal) (product Decimal, ok bool) {
	return narrow(d.wide().Mul(e.wide()), nil)
}

// Mod returns the remainder of d / e, with the sign of d. It is not ok for e to be zero.
func (d Decimal) Mod(e Decimal) (remainder Decimal, ok bool) { return narrow(d.wide().Mod(e.wide())) }

func (d Decimal) wide() udecimal.Decimal {
	negative, hi, lo := d.magnitude()
	u, _ := udecimal.NewFromHiLo(negative, hi, lo, DecimalPlaces) // It fails only above 19 places.
	return u
}

// narrow rounds a result that udecimal cut off after 19 places. That one extra
// digit is all that rounding half away from zero looks at.
func narrow(u udecimal.Decimal, err error) (Decimal, bool) {
	negative, hi, lo, places, ok := u.ToHiLo()
	if err != nil || !ok {
		return Decimal{}, false
	}
	if places > DecimalPlaces {
		quotient, digit := bits.Div64(hi%10, lo, 10)
		quotient, carry := bits.Add64(quotient, digit/5, 0)
		return fromMagnitude(negative, hi/10+carry, quotient)
	}
	scale := pow10[DecimalPlaces-places]
	over, hi := bits.Mul64(hi, scale)
	up, lo := bits.Mul64(lo, scale)
	hi, carry := bits.Add64(hi, up, 0)
	d, ok := fromMagnitude(negative, hi, lo)
	return d, ok && over|carry == 0
}

// Round keeps that many places after the point; -2 rounds to hundreds.
func (d Decimal) Round(places int64) (rounded Decimal, ok bool) {
	negative, whole, fraction := d.parts()
	switch {
	case places >= DecimalPlaces:
		return d, true
	case places >= 0:
		return fromParts(negative, whole, roundTo(fraction, pow10[DecimalPlaces-places]))
	case places > -int64(len(pow10)):
		return fromParts(negative, roundTo(whole, pow10[-places]), 0)
	}
	return Decimal{}, true
}

func roundTo(n, step uint64) uint64 { return (n + step/2) / step * step }

// Floor returns the greatest whole number that is not above d.
func (d Decimal) Floor() (floor Decimal, ok bool) {
	negative, whole, fraction := d.parts()
	if negative && fraction != 0 {
		whole++
	}
	return fromParts(negative, whole, 0)
}

// Ceil returns the least whole number that is not below d.
func (d Decimal) Ceil() (ceil Decimal, ok bool) {
	floor, ok := d.Neg().Floor()
	return floor.Neg(), ok
}

// Int returns d if it is a whole number that fits in 64 bits.
func (d Decimal) Int() (n int64, ok bool) {
	negative, whole, fraction := d.parts()
	if negative {
		return -int64(whole), fraction == 0 && whole <= 1<<63
	}
	return int64(whole), fraction == 0 && whole <= math.MaxInt64
}

// Float returns the float nearest to d.
func (d Decimal) Float() float64 {
	// An amount is mostly a count of millionths that a float holds exactly, and then only the division rounds.
	if negative, whole, fraction := d.parts(); whole < 1<<53/1_000_000 && fraction%(unit/1e6) == 0 {
		f := float64(whole*1e6+fraction/(unit/1e6)) / 1e6
		if negative {
			return -f
		}
		return f
	}
	var buf [48]byte
	f, _ := strconv.ParseFloat(Text(d.Append(buf[:0])), 64) // Every decimal is a float's text.
	return f
}
