package codec

import (
	"errors"
	"fmt"
	"strings"

	"example.com/eddy/event"
)

// The scanner expects each member of an object to be followed by the one that followed it
// last, which lets it pass over a whole `,"key":` in one comparison.

// A key is the name of a member, as it was spelled.
type key struct {
	lead lead // All from the end of the value before, or the object's start, to this value.
	match
	next *key  // The one that came after it last.
	only *slot // Its one slot, or a spare if it has none; nil if it has several.
}

// A shape remembers up to this many keys, each with a lead of up to this many bytes.
const maxKeys, maxLeadBytes = 1024, 256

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
	for k, i, n := &s.start, 0, 0; ; n++ {
		if next := k.next; next != nil && next.lead.endsAt(text, i) && next.lead.middleAt(text, i) {
			k, i = next, i+len(next.lead.text)
		} else if s.members = n; n > 0 && byteAt(text, i) == '}' {
			return i + 1, nil
		} else if k, i, err = d.findKey(s, k, text, i); k == nil {
			return i, err
		}
		if k.only != nil && byteAt(text, i) == '"' { // The commonest value is spared a call.
			if end := plainEnd(text, i+1); byteAt(text, end) == '"' {
				k.only.take(token{text[i+1 : end], formString}, &k.match)
				i = end + 1
				continue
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

// take keeps a token, unless the slot has one from a name that fits as well or better.
func (s *slot) take(t token, from *match) {
	if from.rank > s.rank {
		s.token, s.rank, s.clash = t, from.rank, from.torn
	} else if from.rank == s.rank {
		s.clash = true
	}
}

// findKey reads the key that comes after another, and expects it there next time. It gives none at the object's end.
func (d *Decoder) findKey(s *shape, after *key, text string, start int) (k *key, end int, err error) {
	name, end, more, err := d.scanKey(text, start, after == &s.start)
	if !more {
		return nil, end, err
	}
	end = skipSpace(text, end)
	lead := text[start:end]
	if k = s.keys[lead]; k != nil {
		after.next = k
		return k, end, nil
	}
	if k = &s.stranger; len(s.keys) < maxKeys && len(lead) <= maxLeadBytes {
		k = new(key)
		k.lead.set(lead)
		s.keys[event.Text(k.lead.text)], after.next = k, k
	}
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

func isLineBreak(c byte) bool { return c == '\n' || c == '\r' }
