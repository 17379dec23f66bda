package codec

import (
	"encoding/binary"
	"math"
	"unsafe"

	"example.com/eddy/event"
)

// Most texts in a record are a few bytes long. For those, a call that compares
// or copies costs more than the work, so they are handled a word at a time.

// readOnly returns the bytes of text, which must not be written to.
func readOnly(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

// wordAt returns the eight bytes from text[i] on, the first lowest. The caller
// must know that they are there: a second check would cost more than the load.
func wordAt(text string, i int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(text)), i))[:])
}

// wordFrom is wordAt for any i up to the text's end. Zeros follow that.
func wordFrom(text string, i int) uint64 {
	if i+8 <= len(text) {
		return wordAt(text, i)
	}
	return lastWord(text, i)
}

// lastWord returns text[i:], which is under eight bytes, and then zeros.
func lastWord(text string, i int) uint64 {
	if last := len(text) - 8; last >= 0 {
		return wordAt(text, last) >> (uint(i-last) * 8)
	}
	return shortWord(text[i:])
}

const ones, highs = 0x0101010101010101, 0x8080808080808080

// firstZero sets the high bit of the first byte of w that is 0, and of none before it.
func firstZero(w uint64) uint64 { return (w - ones) &^ w & highs }

// shortWord returns a text of under eight bytes, and then zeros.
func shortWord(text string) (w uint64) {
	for i := len(text) - 1; i >= 0; i-- {
		w = w<<8 | uint64(text[i])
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

// set copies text, which is not empty.
func (l *lead) set(text string) {
	l.text, l.lastAt, l.mask = append(l.text[:0], text...), max(len(text)-8, 0), math.MaxUint64
	if len(text) < 8 {
		l.first, l.last, l.mask = shortWord(text), shortWord(text), 1<<(8*len(text))-1
	} else {
		l.first, l.last = wordAt(text, 0), wordAt(text, l.lastAt)
	}
}

// endsAt reports whether the lead's ends fit from text[i] on, and more follows its last word.
func (l *lead) endsAt(text string, i int) bool {
	return i+l.lastAt+8 < len(text) && wordAt(text, i)&l.mask == l.first && wordAt(text, i+l.lastAt)&l.mask == l.last
}

// middleAt reports whether all fits, where the ends do.
func (l *lead) middleAt(text string, i int) bool {
	for j := 8; j < l.lastAt; j += 8 {
		if wordAt(text, i+j) != wordAt(event.Text(l.text), j) {
			return false
		}
	}
	return true
}

// A phrase is a text that is written in every record.
type phrase struct {
	text []byte
	head [16]byte // Its start again, which one move copies.
}

func newPhrase(text string) phrase {
	p := phrase{text: []byte(text)}
	copy(p.head[:], text)
	return p
}

func (p *phrase) append(b []byte) []byte {
	if len(p.text) > len(p.head) {
		return append(b, p.text...)
	}
	return append(b, p.head[:]...)[:len(b)+len(p.text)]
}
