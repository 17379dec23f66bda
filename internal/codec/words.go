package codec

import (
	"encoding/binary"
	"math"
	"unsafe"
)

// Most texts in a record are a few bytes long. For those, a call that compares
// or copies costs more than the work, so they are handled a word at a time.

// readOnly returns the bytes of text, which must not be written to.
func readOnly(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

// wordAt returns the eight bytes from text[i] on, the first lowest.
func wordAt(text string, i int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Pointer(unsafe.StringData(text[i : i+8])))[:])
}

// lastWord is wordAt where fewer than eight bytes are left. Zeros follow them.
func lastWord(text string, i int) (w uint64) {
	if n := len(text); n >= 8 {
		return wordAt(text, n-8) >> (uint(i+8-n) * 8)
	}
	for n := len(text) - 1; n >= i; n-- {
		w = w<<8 | uint64(text[n])
	}
	return w
}

// A lead is a text that is expected in every record.
type lead struct {
	text []byte
	// Its first and last words, which may overlap. If it is shorter than a word, mask covers it.
	first, last, mask uint64
	lastAt            int
}

// set copies text. An empty lead is found nowhere.
func (l *lead) set(text string) {
	l.text, l.lastAt, l.mask = append(l.text[:0], text...), max(len(text)-8, 0), math.MaxUint64
	switch {
	case text == "":
		l.first, l.mask = 1, 0
	case len(text) < 8:
		l.first, l.last, l.mask = lastWord(text, 0), lastWord(text, 0), 1<<(8*len(text))-1
	default:
		l.first, l.last = wordAt(text, 0), wordAt(text, l.lastAt)
	}
}

// endsAt reports whether the lead's ends fit from text[i] on, which they do not in less than a word.
func (l *lead) endsAt(text string, i int) bool {
	return i+l.lastAt+8 <= len(text) && wordAt(text, i)&l.mask == l.first && wordAt(text, i+l.lastAt)&l.mask == l.last
}

// middleAt reports whether all fits, where the ends do.
func (l *lead) middleAt(text string, i int) bool {
	return l.lastAt <= 8 || text[i:i+len(l.text)] == string(l.text)
}

// A phrase is a text that is written in every record.
type phrase struct {
	text []byte // It has room for phraseBytes.
}

const phraseBytes = 32

func newPhrase(text string) phrase { return phrase{append(make([]byte, 0, phraseBytes), text...)} }

func (p *phrase) append(b []byte) []byte {
	if n := len(b); len(p.text) <= phraseBytes && cap(b)-n >= phraseBytes {
		whole := [phraseBytes]byte(p.text[:phraseBytes])
		*(*[phraseBytes]byte)(b[n : n+phraseBytes]) = whole
		return b[:n+len(p.text)]
	}
	return append(b, p.text...)
}
