package codec

import "strings"

// jsonFramer finds the objects in JSON Lines, arrays and pretty-printed JSON,
// in any mixture. Between objects it is lenient, as a missing or spare comma
// there changes no record.
type jsonFramer struct {
	inArray bool
	started bool // Something other than space has come.
	indent  int  // Of the line in hand, while it is blank so far; then -1.
	// skipping is set while the rest of a record that is too long goes by.
	skipping bool
	seeker   seeker
}

func (f *jsonFramer) frame(w *window) {
	if f.skipping {
		f.skip(w, f.seeker.find(w.text, 0))
	}
	for w.at < len(w.text) {
		if !f.step(w) {
			return
		}
	}
	if w.final && f.inArray && !w.failed {
		w.emit(w.at)
		w.chunk.spans[len(w.chunk.spans)-1].fault = faultOpenArray
	}
}

// step takes one record or one mark between records, unless it must wait for more text.
func (f *jsonFramer) step(w *window) bool {
	switch c := w.text[w.at]; {
	case c == '{':
		return f.record(w)
	case isLineBreak(c):
		if f.indent >= 0 {
			w.chunk.emptyLines++
		}
		w.at, w.line, f.indent = w.pastBreak(w.at), w.line+1, 0
		return true
	case isSpace(c):
		if w.at++; f.indent >= 0 {
			f.indent++
		}
		return true
	case c == byteOrderMark[0] && w.waiting(w.at+len(byteOrderMark)):
		return false
	case strings.HasPrefix(w.text[w.at:], byteOrderMark): // Of files that were joined.
		w.at += len(byteOrderMark)
		return true
	case c == '[' && !f.inArray:
		next := skipSpace(w.text[:min(len(w.text), w.at+MaxRecordBytes)], w.at+1)
		if w.waiting(next) {
			return false
		} else if c := byteAt(w.text, next); f.started && c != '{' && c != ']' {
			return f.record(w)
		}
		f.inArray = true
	case c == ']' && f.inArray:
		f.inArray = false
	case c != ',' || f.indent == 0 && !f.inArray:
		return f.record(w)
	}
	w.at, f.indent, f.started = w.at+1, -1, true
	return true
}

func (f *jsonFramer) record(w *window) bool {
	if !f.inArray {
		end := w.lineEnd(w.at)
		next := w.pastBreak(end)
		if w.waiting(next) {
			return false
		}
		// No JSON has "{" after "}", so such a line ends a record whatever is in it.
		// A line that starts no object is one bad record.
		if end-w.at <= MaxRecordBytes && (w.text[w.at] != '{' || w.text[end-1] == '}' && byteAt(w.text, next) == '{') {
			w.emit(end)
			if w.at, f.indent, f.started = next, 0, true; next > end {
				w.line++
			}
			return true
		}
	}
	near := w.text[:min(len(w.text), w.at+MaxRecordBytes+1)]
	end, sound := valueEnd(near, w.at)
	seen := end
	if sound {
		seen, sound = f.follows(near, end)
	}
	if w.waiting(seen) {
		return false
	}
	if sound && end-w.at <= MaxRecordBytes {
		w.emit(end)
		w.advance(end)
		f.indent, f.started = -1, true
		return true
	}
	k := newSeeker(f.indent, f.inArray)
	if end = k.find(w.text, w.at); w.waiting(end) {
		return false
	}
	if end-w.at > MaxRecordBytes {
		w.emit(end)
	} else {
		w.emit(w.at + max(1, len(strings.TrimRight(w.text[w.at:end], ", \t\r\n"))))
	}
	f.seeker, f.started = k, true
	f.skip(w, end)
	return true
}

// skip moves to where the seeker stopped.
func (f *jsonFramer) skip(w *window, end int) {
	w.advance(end)
	f.indent, f.skipping = f.seeker.column, end == len(w.text)
	if f.skipping && w.final {
		f.inArray = false // The bad record has taken the bracket, or already tells of the cut.
	}
}

// follows reports whether the rest of the line suits a record that ends at i,
// which it does not if a spare brace ended it early, and how far it looked.
func (f *jsonFramer) follows(text string, i int) (seen int, ok bool) {
	for ; i < len(text); i++ {
		switch c := text[i]; {
		case c == ',' && f.inArray:
			return i, true
		case c != ' ' && c != '\t' && c != ',':
			return i, isLineBreak(c) || c == '{' || c == '[' || c == ']' || c == byteOrderMark[0]
		}
	}
	return i, true
}

// valueEnd returns the end of the value at text[i] if its quotes and brackets
// are sound, or else the place where they stop being so.
func valueEnd(text string, i int) (end int, sound bool) {
	var lists uint64 // A bit for each level that is open, set for a list; the innermost is lowest.
	for start, depth, prev := i, 0, byte(':'); i < len(text); i++ {
		c := text[i]
		if depth == 0 && (c == ',' || c == ']' || c == '}' || isLineBreak(c)) {
			return i, i > start
		}
		switch c {
		case ' ', '\t', '\r', '\n':
			continue
		case '"':
			if prev != ':' && prev != ',' && prev != '{' && prev != '[' {
				return i, false
			}
			if i = stringEnd(text, i+1); byteAt(text, i) != '"' {
				return i, false
			}
		case '{', '[':
			if depth == MaxDepth || prev != ':' && (lists&1 == 0 || prev != '[' && prev != ',') {
				return i, false
			}
			if depth, lists = depth+1, lists<<1; c == '[' {
				lists |= 1
			}
		case '}', ']':
			if (c == ']') != (lists&1 == 1) {
				return i, false
			}
			if depth, lists = depth-1, lists>>1; depth == 0 {
				return i + 1, true
			}
		case ',', ':':
		default:
			if prev == '"' {
				return i, false
			}
		}
		prev = c
	}
	return i, false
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

// A seeker looks through a broken record for the start of the next one. Quotes
// cannot be trusted there, so it goes by layout and brackets: the next record is
// a brace that starts a line no deeper than the broken one did, or that stands
// where no object nested in the broken one could.
type seeker struct {
	indent  int // Of the broken record, or -1 if it did not start its line.
	inArray bool

	column int  // While the line in hand is blank so far; then -1.
	prev   byte // The last that was not a space; 0 at first.
	depth  int  // Of braces.
	// lists counts the open brackets, of which the first was opened at listDepth.
	lists, listDepth int
}

func newSeeker(indent int, inArray bool) seeker {
	return seeker{indent: indent, inArray: inArray, column: -1}
}

// find returns the start of the next record, or len(text) to go on in the next text.
func (k *seeker) find(text string, i int) int {
	for ; i < len(text); i++ {
		c := text[i]
		switch {
		case isLineBreak(c):
			k.column = 0
			continue
		case isSpace(c):
			if k.column >= 0 {
				k.column++
			}
			continue
		case k.prev != 0 && k.startsRecord(c):
			return i
		case c == '{':
			k.depth++
		case c == '}':
			if k.depth--; k.depth < k.listDepth {
				k.lists = 0
			}
		case c == '[':
			if k.lists++; k.lists == 1 {
				k.listDepth = k.depth
			}
		case c == ']':
			k.lists = max(k.lists-1, 0)
		}
		k.prev, k.column = max(c, 1), -1
	}
	return i
}

func (k *seeker) startsRecord(c byte) bool {
	switch {
	case c != '{': // In JSON Lines, the next line may be another bad one.
		return k.column == 0 && !k.inArray && strings.IndexByte(`}]",`, c) < 0
	case k.column >= 0 && k.column <= max(k.indent, 0):
		return true
	}
	return k.lists == 0 && (k.prev == '}' || k.prev == ',' && k.inArray || k.column >= 0 && k.prev != ':')
}
