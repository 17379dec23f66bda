package codec

import (
	"errors"
	"math/bits"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"example.com/eddy/event"
)

// The grammar of JSON values. One pass finds a value's end, its depth and its lone
// surrogates, where a library takes a pass for each and replaces the surrogates silently.

var (
	errTooDeep   = errors.New(tooDeep)
	errSurrogate = errors.New(`a \u escape is half of a surrogate pair, which no encoding can hold: ` +
		"correct the sender, or send the character as UTF-8")
)

// A function that returns where something ends gives one of these if it is not well formed.
const (
	malformed = -1 - iota
	loneSurrogate
	nestedTooDeep
)

// scanValue reads the first value from text[i] on, which lies inside depth lists and objects.
func (d *Decoder) scanValue(text string, i, depth int) (t token, end int, err error) {
	i = skipSpace(text, i)
	switch byteAt(text, i) {
	case '"':
		if end = plainEnd(text, i+1); byteAt(text, end) == '"' {
			return token{text[i+1 : end], formString}, end + 1, nil
		}
		if end = quotedEnd(text, end); end >= 0 {
			return token{d.unescape(text[i+1 : end-1]), formString}, end, nil
		}
	case '[':
		t.form, end = formList, nestedEnd(text, i, MaxDepth-depth)
	case '{':
		t.form, end = formObject, nestedEnd(text, i, MaxDepth-depth)
	case 'n':
		end = literalEnd(text, i)
	default:
		t.form, end = formLiteral, literalEnd(text, i)
	}
	if end < 0 {
		return token{}, 0, valueError(text, i, end)
	} else if t.form != formNull {
		t.text = text[i:end]
	}
	return t, end, nil
}

func valueError(text string, i, fault int) error {
	switch c := byteAt(text, i); {
	case fault == loneSurrogate:
		return errSurrogate
	case fault == nestedTooDeep:
		return errTooDeep
	case c == '"':
		return syntaxError(text, i, `a string with a closing quote, in which quotes, \ and line breaks are escaped`)
	case c == '[' || c == '{':
		return syntaxError(text, i, "a well-formed list or object")
	}
	return syntaxError(text, i, "a string in double quotes, a number such as 12.5, true, false or null")
}

// nestedEnd returns the end of the list or object at text[i], which may have that many levels, up to 64.
func nestedEnd(text string, i, levels int) int {
	var objects uint64 // A bit for each level that is open, set for an object; the innermost is lowest.
	// named is whether the next thing is a value, and not a member's name.
	for depth, named := 0, true; ; {
		switch c := byteAt(text, i); {
		case c == '"':
			if i = plainEnd(text, i+1); byteAt(text, i) == '"' {
				i++
			} else if i = quotedEnd(text, i); i < 0 {
				return i
			}
			if !named {
				if i = skipSpace(text, i); byteAt(text, i) != ':' {
					return malformed
				}
				i, named = i+1, true
				continue
			}
		case isSpace(c):
			i++
			continue
		case !named:
			return malformed
		case c == '{' || c == '[':
			if depth >= levels {
				return nestedTooDeep
			}
			depth, objects = depth+1, objects<<1|uint64(c>>5&1)
			if i = skipSpace(text, i+1); byteAt(text, i) != closer(objects) {
				named = c == '['
				continue
			}
		default:
			if i = literalEnd(text, i); i < 0 {
				return i
			}
		}
		for ; byteAt(text, i) != ','; i++ {
			if c := byteAt(text, i); c == closer(objects) {
				if depth, objects = depth-1, objects>>1; depth == 0 {
					return i + 1
				}
			} else if !isSpace(c) {
				return malformed
			}
		}
		i, named = i+1, objects&1 == 0
	}
}

// closer returns the bracket that ends the innermost level. Braces differ from square brackets in one bit.
func closer(objects uint64) byte { return ']' | byte(objects&1)<<5 }

// literalEnd returns the end of the number, true, false or null at text[i].
func literalEnd(text string, i int) int {
	switch byteAt(text, i) {
	case 't':
		return wordEnd(text, i, "true")
	case 'f':
		return wordEnd(text, i, "false")
	case 'n':
		return wordEnd(text, i, "null")
	case '-':
		i++
	}
	end := digitsEnd(text, i)
	if end == i || text[i] == '0' && end > i+1 {
		return malformed
	}
	if byteAt(text, end) == '.' {
		if i, end = end+1, digitsEnd(text, end+1); end == i {
			return malformed
		}
	}
	c := byteAt(text, end)
	if c|0x20 == 'e' {
		if i = end + 1; byteAt(text, i) == '+' || byteAt(text, i) == '-' {
			i++
		}
		if end = digitsEnd(text, i); end == i {
			return malformed
		}
		c = byteAt(text, end)
	}
	if c != ',' && c != '}' && c != ']' && !isSpace(c) && end < len(text) {
		return malformed
	}
	return end
}

func wordEnd(text string, i int, word string) int {
	return either(strings.HasPrefix(text[i:], word), i+len(word), malformed)
}

// quotedEnd returns the end, past its quote, of a string that is plain up to text[i].
func quotedEnd(text string, i int) int {
	for byteAt(text, i) == '\\' {
		if _, i = escapeAt(text, i); i < 0 {
			return i
		}
		i = plainEnd(text, i)
	}
	return either(byteAt(text, i) == '"', i+1, malformed)
}

var escapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// escapeAt reads the escape, or the pair of them, at text[i].
func escapeAt(text string, i int) (r rune, end int) {
	if c := escapes[byteAt(text, i+1)]; c != 0 {
		return rune(c), i + 2
	}
	const size = len(`\u0000`)
	if r = codeAt(text, i); !utf16.IsSurrogate(r) {
		return r, either(r < 0, malformed, i+size)
	}
	r = utf16.DecodeRune(r, codeAt(text, i+size))
	return r, either(r == utf8.RuneError, loneSurrogate, i+2*size)
}

// codeAt returns the number in the \u escape at text[i], or -1.
func codeAt(text string, i int) (r rune) {
	if byteAt(text, i) != '\\' || byteAt(text, i+1) != 'u' {
		return -1
	}
	for j := range 4 {
		switch c := byteAt(text, i+2+j); {
		case isDigit(c):
			r = r<<4 | rune(c-'0')
		case (c|0x20)-'a' < 6:
			r = r<<4 | rune((c|0x20)-'a'+10)
		default:
			return -1
		}
	}
	return r
}

// unescape returns what the well-formed content of a string stands for, which is never longer.
func (d *Decoder) unescape(content string) string {
	b := d.texts.take(len(content))[:0]
	for i := 0; i < len(content); {
		if content[i] != '\\' {
			end := plainEnd(content, i)
			b, i = append(b, content[i:end]...), end
			continue
		}
		var r rune
		r, i = escapeAt(content, i)
		b = utf8.AppendRune(b, r)
	}
	return event.Text(b)
}

// plainEnd returns the place of the first quote, backslash or control character
// from i on, or len(text). It tests eight bytes at a time.
func plainEnd(text string, i int) int {
	for ; i+8 <= len(text); i += 8 {
		if found := unplain(wordAt(text, i)); found != 0 {
			return i + bits.TrailingZeros64(found)>>3
		}
	}
	return i + bits.TrailingZeros64(unplain(lastWord(text, i)))/8
}

// unplain sets the high bit of the first byte of w that is not plain, and of none before it.
func unplain(w uint64) uint64 {
	// Flipping one bit puts the quote just above the control characters.
	return (((w ^ ones*0x02) - ones*0x21) | ((w ^ ones*'\\') - ones)) &^ w & highs
}
