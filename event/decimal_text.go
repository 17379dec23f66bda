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
		if rest != "" {
			exponent, err := strconv.ParseInt(rest[1:], 10, 16)
			if rest[0]|0x20 != 'e' || err != nil {
				return Decimal{}, ErrNotNumber
			}
			before, after = movePoint(before+after, len(before)+int(exponent))
		}
		before, whole, _ = leadingDigits(strings.TrimLeft(before, "0"))
		after, fraction, _ = leadingDigits(strings.TrimRight(after, "0"))
		if len(before) > 19 {
			return Decimal{}, ErrTooLarge
		} else if len(after) > DecimalPlaces {
			return Decimal{}, ErrTooManyPlaces
		}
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
