package codec

import (
	"errors"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
)

// The scanner walks the members of an object itself, because that lets it pass
// over a whole expected `,"key":` in one comparison and tell where a mistake is.
// It finds the end of a plain string or number, and jx reads what has more of a
// grammar: exponents, literals, escapes, and whatever is nested.

// A key is one member of an object, as it was last seen.
type key struct {
	lead lead // All from the end of the value before, or the object's start, to this value.
	match
	number int // Its place among the members, from 0.
	next   *key
	only   *slot // Its one slot, or a spare if it has none; nil if it has several.
}

// An object is predicted up to this many keys, each with a lead of up to this many bytes.
const maxKeys, maxLeadBytes = 1024, 256

var (
	errTooDeep   = errors.New(tooDeep)
	errSurrogate = errors.New(`a \u escape is half of a surrogate pair, which no encoding can hold: ` +
		"correct the sender, or send the character as UTF-8")
)

// syntaxError repeats none of the text, which may be sensitive.
func syntaxError(text string, i int, expected string) error {
	if i >= len(text) {
		return fmt.Errorf("the JSON is cut short: expected %s", expected)
	}
	where := fmt.Sprintf("byte %d", i+1)
	if lines := strings.Count(text[:i], "\n"); lines > 0 {
		where = fmt.Sprintf("its line %d", lines+1)
	}
	return fmt.Errorf("the JSON is broken at %s: expected %s", where, expected)
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t') }

func skipSpace(text string, i int) int {
	for i < len(text) && isSpace(text[i]) {
		i++
	}
	return i
}

func byteAt(text string, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

// clear drops the tokens of a record that will not be filled.
func (s *shape) clear() {
	for i := range s.slots {
		s.slots[i].form, s.slots[i].rank, s.slots[i].clash = formNull, unmatched, false
	}
}

// scanObject leaves the tokens of the object at the start of text in the shape's slots.
func (d *Decoder) scanObject(s *shape, text string) (end int, err error) {
	for i, n := 0, 0; ; n++ {
		var k *key
		if k, n, i = s.takePlain(text, n, i); k == nil {
			if s.members = n; n > 0 && byteAt(text, i) == '}' {
				return i + 1, nil
			} else if k, i, err = d.learnKey(s, n, text, i); k == nil {
				return i, err
			}
		}
		var t token
		if t, i, err = d.scanValue(text, i, 1); err != nil {
			return 0, err
		}
		for _, index := range k.slots {
			s.slots[index].take(t, &k.match)
		}
	}
}

// takePlain takes members, from number n at text[i], while each has the expected key, one
// slot and a plain value: a string without escapes, or a number without an exponent. It stops
// before a member whose key was not expected, or else before the value of the key that it returns.
func (s *shape) takePlain(text string, n, i int) (_ *key, member, end int) {
	for k := s.keyAt(n); k != nil; k = k.next {
		if !k.lead.endsAt(text, i) || !k.lead.middleAt(text, i) {
			return nil, k.number, i
		}
		if i += len(k.lead.text); k.only == nil {
			return k, k.number, i
		}
		if text[i] != '"' {
			end := plainNumberEnd(text, i)
			if end == i {
				return k, k.number, i
			}
			k.only.take(token{text[i:end], formLiteral}, &k.match)
			i = end
			continue
		}
		end := plainEnd(text, i+1)
		if uint(end) >= uint(len(text)) || text[end] != '"' {
			return k, k.number, i
		}
		k.only.take(token{text[i+1 : end], formString}, &k.match)
		i = end + 1
	}
	return nil, max(n, len(s.keys)), i
}

func (s *shape) keyAt(n int) *key {
	if n < len(s.keys) {
		return s.keys[n]
	}
	return nil
}

// take keeps a token, unless the slot has one from a name that fits as well or better.
func (s *slot) take(t token, from *match) {
	if from.rank > s.rank {
		s.token, s.rank, s.clash = t, from.rank, from.torn
	} else if from.rank == s.rank {
		s.clash = true
	}
}

// learnKey reads the key of an object's member n, from 0, and expects it there
// next time. It gives no key at the object's end.
func (d *Decoder) learnKey(s *shape, n int, text string, start int) (k *key, end int, err error) {
	name, end, more, err := d.scanKey(text, start, n == 0)
	if !more {
		return nil, end, err
	}
	if n = min(n, maxKeys); n == len(s.keys) {
		if s.keys = append(s.keys, &key{number: n}); n > 0 {
			s.keys[n-1].next = s.keys[n]
		}
	}
	k, end = s.keys[n], skipSpace(text, end)
	k.lead.set(either(end-start <= maxLeadBytes, text[start:end], ""))
	switch k.match = s.names.find(name, looseOwnName); len(k.slots) {
	case 0:
		k.only = &s.spare
	case 1:
		k.only = &s.slots[k.slots[0]]
	default:
		k.only = nil
	}
	return k, end, nil
}

// scanKey reads from the end of a member, or before the first, to past the next colon or the closing brace.
func (d *Decoder) scanKey(text string, i int, first bool) (name string, end int, more bool, err error) {
	i = skipSpace(text, i)
	switch c := byteAt(text, i); {
	case first && c != '{':
		return "", 0, false, errors.New(`the record is not a JSON object: write it as {"Name": value, …}`)
	case !first && c == '}':
		return "", i + 1, false, nil
	case !first && c != ',':
		return "", 0, false, syntaxError(text, i, "a comma or }")
	}
	if i = skipSpace(text, i+1); first && byteAt(text, i) == '}' {
		return "", i + 1, false, nil
	} else if byteAt(text, i) != '"' {
		return "", 0, false, syntaxError(text, i, "a name in double quotes")
	}
	t, i, err := d.scanValue(text, i, 0)
	if err != nil {
		return "", 0, false, err
	}
	if i = skipSpace(text, i); byteAt(text, i) != ':' {
		return "", 0, false, syntaxError(text, i, "a colon")
	}
	return t.text, i + 1, true, nil
}

// scanValue reads the first value from text[i] on, which lies inside depth lists and objects.
func (d *Decoder) scanValue(text string, i, depth int) (t token, end int, err error) {
	if i = skipSpace(text, i); byteAt(text, i) == '"' {
		if end = plainEnd(text, i+1); byteAt(text, end) == '"' {
			return token{text[i+1 : end], formString}, end + 1, nil
		}
	}
	d.jx.ResetBytes(readOnly(text[i:]))
	raw, err := d.jx.Raw()
	if err != nil {
		return token{}, 0, valueError(text, i, depth)
	}
	end = i + len(raw)
	switch t.text = text[i:end]; text[i] {
	case 'n':
		return token{}, end, nil
	case '"':
		d.jx.ResetBytes(raw)
		unescaped, _ := d.jx.Str() // Raw has checked it.
		return token{unescaped, formString}, end, checkEscapes(t.text)
	case '[':
		t.form = formList
	case '{':
		t.form = formObject
	default:
		return token{t.text, formLiteral}, end, nil
	}
	if nestsPast(t.text, MaxDepth-depth) {
		return token{}, 0, errTooDeep
	}
	return t, end, checkEscapes(t.text)
}

func valueError(text string, i, depth int) error {
	switch byteAt(text, i) {
	case '"':
		return syntaxError(text, i, `a string with a closing quote, in which quotes, \ and line breaks are escaped`)
	case '[', '{':
		if nestsPast(text[i:], MaxDepth-depth) {
			return errTooDeep
		}
		return syntaxError(text, i, "a well-formed list or object")
	}
	return syntaxError(text, i, "a string in double quotes, a number such as 12.5, true, false or null")
}

// plainNumberEnd returns the end of the number at text[i] if it has no exponent and ends its member, or else i.
func plainNumberEnd(text string, i int) int {
	first := i
	if text[i] == '-' {
		first++
	}
	end := digitsEnd(text, first)
	if end == first || end > first+1 && text[first] == '0' {
		return i
	}
	if byteAt(text, end) == '.' && isDigit(byteAt(text, end+1)) {
		end = digitsEnd(text, end+2)
	}
	if c := byteAt(text, end); c != ',' && c != '}' {
		return i
	}
	return end
}

// plainEnd returns the place of the first quote, backslash or control character
// from i on, or len(text). It tests eight bytes at a time.
func plainEnd(text string, i int) int {
	if len(text) < 8 {
		return i + bits.TrailingZeros64(unplain(shortWord(text[i:])))/8
	}
	for ; ; i += 8 {
		if found := unplain(wordFrom(text, i)); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
}

// unplain sets the high bit of the first byte of w that is not plain, and of none before it.
func unplain(w uint64) uint64 {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	// Flipping one bit puts the quote just above the control characters.
	return (((w ^ ones*0x02) - ones*0x21) | ((w ^ ones*'\\') - ones)) &^ w & highs
}

// stringEnd returns the place of the quote that closes the string whose content
// starts at i, or else of the line break or end of text that cuts it short.
func stringEnd(text string, i int) int {
	for i < len(text) {
		i = plainEnd(text, i)
		switch c := byteAt(text, i); {
		case c == '"' || isLineBreak(c):
			return i
		case c == '\\' && !isLineBreak(byteAt(text, i+1)):
			i++
		}
		i++
	}
	return len(text)
}

func isLineBreak(c byte) bool { return c == '\n' || c == '\r' }

// nestsPast reports whether the list or object that starts text has more levels than limit.
func nestsPast(text string, limit int) bool {
	if len(text) <= limit {
		return false
	}
	for i, depth := 0, 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = stringEnd(text, i+1)
		case '[', '{':
			if depth++; depth > limit {
				return true
			}
		case ']', '}':
			if depth--; depth == 0 {
				return false
			}
		}
	}
	return false
}

// checkEscapes finds lone surrogates in well-formed JSON, which jx would replace silently.
func checkEscapes(text string) error {
	escaped := func(s string) rune {
		if len(s) < len(`\u0000`) || s[:2] != `\u` {
			return 0
		}
		r, _ := strconv.ParseUint(s[2:6], 16, 16)
		return rune(r)
	}
	for i := strings.IndexByte(text, '\\'); i >= 0; i = strings.IndexByte(text, '\\') {
		if r := escaped(text[i:]); utf16.IsSurrogate(r) {
			if i += len(`\u0000`); utf16.DecodeRune(r, escaped(text[i:])) == '\uFFFD' {
				return errSurrogate
			}
		}
		text = text[i+2:]
	}
	return nil
}
