package codec

import (
	"errors"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/currency"

	"example.com/eddy/event"
)

// A notation is what is known of the decimal mark. A likely mark settles only
// the spellings that could go either way: 1.234 and 1,234.
type notation uint8

const (
	pointLikely notation = iota
	// pointUntried is pointLikely, except that an amount which bears on the file's [marks] gives errAssumesPoint or errShowsComma.
	pointUntried
	// pointAssumed is the same once a point has been assumed, and gives only errShowsComma.
	pointAssumed
	pointOnly
	noneLikely
	commaLikely
	commaOnly
)

const nameTheMark = "name the decimal mark with `csv: {decimal: \".\"}` or `\",\"`, or --decimal"

var (
	errNotAmount    = errors.New("write a number, such as 1234")
	errNotWhole     = errors.New("it is not a whole number that fits in 64 bits: correct it, or make the field a decimal")
	errFloatRange   = errors.New("it is too large for a float")
	errTwoReadings  = errors.New("its separator could mark thousands or decimals: leave thousands unmarked, or " + nameTheMark)
	errAssumesPoint = errors.New("its point could mark thousands")
	errShowsComma   = errors.New("it is written for a decimal comma")
	errOtherMark    = errors.New("its separators do not fit the decimal mark that was set: correct it, or change `decimal`")
)

func parseNumber(kind event.Kind, text string, n notation) (event.Value, error) {
	if n <= pointOnly && (n != pointUntried || !endsInThreePlaces(text)) {
		if v, err := parsePlain(kind, text); err == nil || !errors.Is(err, errNotAmount) {
			return v, err
		}
	}
	var buf [48]byte
	plain, err := appendPlain(buf[:0], text, n)
	if err != nil {
		return event.Value{}, err
	}
	if n == pointUntried || n == pointAssumed {
		if _, err := appendPlain(plain[len(plain):], text, pointOnly); err != nil {
			return event.Value{}, errShowsComma
		}
	}
	if n == pointUntried {
		if _, err := appendPlain(plain[len(plain):], text, noneLikely); err != nil {
			return event.Value{}, errAssumesPoint
		}
	}
	return parsePlain(kind, string(plain))
}

func endsInThreePlaces(text string) bool {
	return len(text) > len(".234") && text[len(text)-len(".234")] == '.'
}

// parsePlain reads a number as programs write it.
func parsePlain(kind event.Kind, text string) (event.Value, error) {
	d, err := event.ParseDecimal(text)
	switch {
	case err != nil && errors.Is(err, event.ErrNotNumber):
		return event.Value{}, errNotAmount
	case kind == event.KindFloat:
		f, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return event.Value{}, errFloatRange
		}
		return event.FloatValue(f), nil
	case kind == event.KindDecimal:
		return event.DecimalValue(d), err
	}
	whole, ok := d.Int()
	if err != nil || !ok {
		return event.Value{}, errNotWhole
	}
	return event.IntValue(whole), nil
}

// appendPlain rewrites an amount as people write it for [parsePlain].
func appendPlain(b []byte, text string, n notation) ([]byte, error) {
	text, negative, priced := cutSigns(text)
	if priced && n <= pointAssumed { // A person wrote "1.234 €", and seldom means three places.
		n = noneLikely
	}
	if negative {
		b = append(b, '-')
	}
	exponent := ""
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		text, exponent = text[:i], text[i:]
	}
	whole, fraction, err := cutAtMark(text, n)
	if err != nil {
		return nil, err
	}
	b, ok := appendUngrouped(b, whole)
	switch {
	case ok && countDigits(fraction) == len(fraction):
		return append(append(append(b, '.'), fraction...), exponent...), nil
	case (n == pointOnly || n == commaOnly) && strings.Trim(text, "0123456789.,") == "":
		return nil, errOtherMark
	}
	return nil, errNotAmount
}

// cutSigns removes one sign, or a pair of brackets, and one currency, in any order.
func cutSigns(s string) (digits string, negative, priced bool) {
	for signed := false; s != "" && (!isDigit(s[0]) || !isDigit(s[len(s)-1])); s = strings.TrimSpace(s) {
		first, firstSize := utf8.DecodeRuneInString(s)
		last, lastSize := utf8.DecodeLastRuneInString(s)
		switch {
		case !signed && first == '(' && last == ')':
			s, signed, negative = s[1:len(s)-1], true, true
		case !signed && (first == '+' || isMinus(first)):
			s, signed, negative = s[firstSize:], true, first != '+'
		case !signed && (last == '+' || isMinus(last)):
			s, signed, negative = s[:len(s)-lastSize], true, last != '+'
		case !priced && isCurrencySign(first):
			s, priced = s[firstSize:], true
		case !priced && isCurrencySign(last):
			s, priced = s[:len(s)-lastSize], true
		case !priced && len(s) > 3 && isCurrencyCode(s[:3]):
			s, priced = s[3:], true
		case !priced && len(s) > 3 && isCurrencyCode(s[len(s)-3:]):
			s, priced = s[:len(s)-3], true
		default:
			return s, negative, priced
		}
	}
	return s, negative, priced
}

func isMinus(r rune) bool { return r == '-' || r == '−' }

// isCurrencySign leaves out the cent, which changes the amount.
func isCurrencySign(r rune) bool { return unicode.Is(unicode.Sc, r) && r != '¢' && r != '￠' }

func isCurrencyCode(s string) bool {
	if !isLetter(s[0]) || !isLetter(s[2]) || s != strings.ToUpper(s) { // GBp is pence.
		return false
	}
	_, err := currency.ParseISO(s)
	return err == nil
}

// cutAtMark splits an amount at its decimal mark, if it has one.
func cutAtMark(s string, n notation) (whole, fraction string, err error) {
	i := strings.LastIndexAny(s, ".,")
	if i < 0 {
		return s, "", nil
	}
	mark, whole, fraction := s[i], s[:i], s[i+1:]
	if n == pointOnly && mark == ',' || n == commaOnly && mark == '.' || strings.IndexByte(whole, mark) >= 0 {
		if n == pointOnly && strings.Contains(s, ".") || n == commaOnly && strings.Contains(s, ",") {
			return "", "", errOtherMark
		}
		return s, "", nil
	}
	settled := mark == '.' && n <= pointOnly || mark == ',' && n >= commaLikely
	if !settled && len(fraction) == 3 && countDigits(fraction) == 3 && isFirstGroup(whole) {
		return "", "", errTwoReadings
	}
	return whole, fraction, nil
}

func isFirstGroup(s string) bool {
	return s != "" && len(s) <= 3 && s[0] != '0' && countDigits(s) == len(s)
}

// appendUngrouped appends the digits of s, which one kind of separator may
// divide into thousands, or into lakhs and crores.
func appendUngrouped(b []byte, s string) (_ []byte, ok bool) {
	n := countDigits(s)
	if b = append(b, s[:n]...); n == len(s) {
		return b, true
	}
	r, size := utf8.DecodeRuneInString(s[n:])
	if !isFirstGroup(s[:n]) || !strings.ContainsRune(".,'’ \u00a0\u202f\u2009", r) {
		return b, false
	}
	for separator, rest := s[n:n+size], s[n:]; rest != ""; rest = rest[n:] {
		rest, ok = strings.CutPrefix(rest, separator)
		n = countDigits(rest)
		if lakh := n == 2 && r == ',' && n < len(rest); !ok || n != 3 && !lakh {
			return b, false
		}
		b = append(b, rest[:n]...)
	}
	return b, true
}
