package codec

import (
	"errors"
	"io"
	"strings"

	"example.com/eddy/event"
)

// A span is where a record lies in its chunk.
type span struct {
	start, end int32
	line       int32 // Counted from the chunk's.
	fault      fault
}

// A fault is a problem that a framer has found.
type fault uint8

const (
	noFault fault = iota
	faultTooLong
	faultOpenArray
	faultCells
)

// keptOfTooLong is how much of a record past the limit is kept, to tell which it was.
const keptOfTooLong = 1 << 10

func newSpan(start, end, line int) span {
	if end-start > MaxRecordBytes {
		return span{int32(start), int32(start + keptOfTooLong), int32(line), faultTooLong}
	}
	return span{int32(start), int32(end), int32(line), noFault}
}

// A window is the text that a framer cuts into records. A framer decides on a
// record only from the bytes that follow its start, up to a fixed distance, and
// stops if it needs some that are not there yet. So where chunks end changes nothing.
type window struct {
	chunk  *Chunk
	text   string
	final  bool // No more will come.
	failed bool // Because reading failed.
	at     int  // All before this is dealt with.
	line   int  // How many lines end before at.

	lf, cr, quote finder
}

func newWindow(c *Chunk, readErr error) window {
	w := window{chunk: c, text: event.Text(c.buf), final: readErr != nil}
	w.failed = w.final && !errors.Is(readErr, io.EOF)
	if !w.final {
		w.text = strings.TrimSuffix(w.text, "\r") // A line feed may follow.
	}
	return w
}

// A finder remembers where a byte next comes, so that one that is rare or
// absent is searched for once in a window and not once in a line.
type finder struct{ from, past int }

// find returns the first place of c from i on, or len(text).
func (f *finder) find(text string, c byte, i int) int {
	if i < f.from || i >= f.past {
		f.search(text, c, i)
	}
	return f.past - 1
}

func (f *finder) search(text string, c byte, i int) {
	f.from, f.past = i, len(text)+1
	if n := strings.IndexByte(text[i:], c); n >= 0 {
		f.past = i + n + 1
	}
}

// lineEnd returns the place of the first line break from i on, or len(w.text).
func (w *window) lineEnd(i int) int {
	return min(w.lf.find(w.text, '\n', i), w.cr.find(w.text, '\r', i))
}

// pastBreak returns the start of the line after the one that ends at end.
func (w *window) pastBreak(end int) int {
	if byteAt(w.text, end) == '\r' && byteAt(w.text, end+1) == '\n' {
		end++
	}
	return min(end+1, len(w.text))
}

// waiting reports whether what stands at i is still to be read, and is near
// enough to belong to the record at w.at.
func (w *window) waiting(i int) bool {
	return i >= len(w.text) && !w.final && len(w.text)-w.at <= MaxRecordBytes+len("\r\n")
}

// emit adds the record from w.at to end.
func (w *window) emit(end int) { w.chunk.spans = append(w.chunk.spans, newSpan(w.at, end, w.line)) }

// advance moves on to i, which is not inside a CRLF.
func (w *window) advance(i int) {
	w.line += countLines(w.text[w.at:i])
	w.at = i
}

// countLines counts the breaks in text: LF, CRLF or a lone CR.
func countLines(text string) int {
	n := strings.Count(text, "\n")
	if returns := strings.Count(text, "\r"); returns > 0 {
		n += returns - strings.Count(text, "\r\n")
	}
	return n
}
