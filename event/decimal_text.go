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
	before, rest := leadingDigits(s)
	after := ""
	if rest != "" && rest[0] == '.' {
		after, rest = leadingDigits(rest[1:])
	}
	if before == "" && after == "" {
		return Decimal{}, ErrNotNumber
	}
	if rest != "" {
		exponent, err := strconv.ParseInt(rest[1:], 10, 16)
		if rest[0]|0x20 != 'e' || err != nil {
			return Decimal{}, ErrNotNumber
		}
		before, after = movePoint(before+after, len(before)+int(exponent))
	}
	if len(before) > 19 {
		if before = strings.TrimLeft(before, "0"); len(before) > 19 {
			return Decimal{}, ErrTooLarge
		}
	}
	if len(after) > DecimalPlaces {
		if after = strings.TrimRight(after, "0"); len(after) > DecimalPlaces {
			return Decimal{}, ErrTooManyPlaces
		}
	}
	d, _ := fromParts(negative, digitsValue(before), digitsValue(after)*pow10[DecimalPlaces-len(after)])
	return d, nil
}

func leadingDigits(s string) (digits, rest string) {
	i := 0
	for i < len(s) && s[i]-'0' <= 9 {
		i++
	}
	return s[:i], s[i:]
}

func digitsValue(digits string) (n uint64) {
	for i := range len(digits) {
		n = n*10 + uint64(digits[i]-'0')
	}
	return n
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
	return appendFraction(strconv.AppendUint(b, whole, 10), fraction, unit)
}

// appendFraction appends a point and the digits of fraction / one, a power of ten; or nothing for zero.
func appendFraction(b []byte, fraction, one uint64) []byte {
	if fraction == 0 {
		return b
	}
	// A leading 1 keeps the fraction's leading zeros, and then makes way for the point.
	fraction += one
	for fraction%1e8 == 0 {
		fraction /= 1e8
	}
	if fraction%1e4 == 0 {
		fraction /= 1e4
	}
	for fraction%10 == 0 {
		fraction /= 10
	}
	point := len(b)
	b = strconv.AppendUint(b, fraction, 10)
	b[point] = '.'
	return b
}
