package event

import (
	"errors"
	"strconv"
	"strings"
)

// The reasons for which [ParseDecimal] refuses text.
var (
	ErrNotNumber     = errors.New("it is not a number")
	ErrTooLarge      = errors.New("it has more than 19 digits before the point")
	ErrTooManyPlaces = errors.New("it has more than 18 digits after the point")
)

// ParseDecimal reads digits with an optional sign, point and exponent. It never rounds.
func ParseDecimal(s string) (Decimal, error) {
	negative := s != "" && s[0] == '-'
	if negative || s != "" && s[0] == '+' {
		s = s[1:]
	}
	before, whole, rest := leadingDigits(s)
	after, fraction := "", uint64(0)
	if rest != "" && rest[0] == '.' {
		after, fraction, rest = leadingDigits(rest[1:])
	}
	if before == "" && after == "" {
		return Decimal{}, ErrNotNumber
	}
	if rest != "" || len(before) > 19 || len(after) > DecimalPlaces {
		var err error
		if before, after, err = normalise(before, after, rest); err != nil {
			return Decimal{}, err
		}
		_, whole, _ = leadingDigits(before)
		_, fraction, _ = leadingDigits(after)
	}
	d, _ := fromParts(negative, whole, fraction*pow10[DecimalPlaces-len(after)])
	return d, nil
}

// leadingDigits returns the digits that start s, and their value unless it overflows.
func leadingDigits(s string) (digits string, value uint64, rest string) {
	for i := range len(s) {
		if s[i]-'0' > 9 {
			return s[:i], value, s[i:]
		}
		value = value*10 + uint64(s[i]-'0')
	}
	return s, value, ""
}

// normalise applies any exponent to the digits around a point, and drops the zeros at their ends.
func normalise(before, after, exponent string) (whole, fraction string, err error) {
	if exponent != "" {
		shift, err := strconv.ParseInt(exponent[1:], 10, 16)
		if exponent[0]|0x20 != 'e' || err != nil {
			return "", "", ErrNotNumber
		}
		before, after = movePoint(before+after, len(before)+int(shift))
	}
	switch whole, fraction = strings.TrimLeft(before, "0"), strings.TrimRight(after, "0"); {
	case len(whole) > 19:
		return "", "", ErrTooLarge
	case len(fraction) > DecimalPlaces:
		return "", "", ErrTooManyPlaces
	}
	return whole, fraction, nil
}

func movePoint(digits string, point int) (before, after string) {
	switch {
	case point < 0:
		return "", strings.Repeat("0", -point) + digits
	case point > len(digits):
		return digits + strings.Repeat("0", point-len(digits)), ""
	}
	return digits[:point], digits[point:]
}

// String returns d as [Decimal.Append] writes it.
func (d Decimal) String() string { return string(d.Append(nil)) }

// Append appends every digit of d, with no exponent and no trailing zero after the point.
func (d Decimal) Append(b []byte) []byte {
	negative, whole, fraction := d.parts()
	if negative {
		b = append(b, '-')
	}
	return appendFraction(appendWhole(b, whole), fraction)
}
