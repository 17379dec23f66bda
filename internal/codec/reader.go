package codec

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/eddy/event"
)

// Record is one record of a [Source].
type Record struct {
	// Line is the line on which it starts, from 1.
	Line int
	// Raw is its text, in its chunk's buffer. Of one that is too long, it is the first KiB.
	Raw []byte
	// Row has a value for each field of the schema. It is lent until the next record.
	Row []event.Value
	// Err is nil or [Problems]; then Row is not to be used.
	Err error
}

// Reader reads the records in chunks. Each goroutine needs one of its own.
type Reader struct {
	decoder    Decoder
	csv        *layout
	transcoded bool
	record     Record
	cells      []string
	envelopes  *EnvelopeReader // Set if the records are envelopes.
}

// NewReader returns a reader for the source's chunks. It may be called at any time, from any goroutine.
func (s *Source) NewReader() *Reader {
	r := &Reader{decoder: *NewDecoder(s.schema, s.zone), record: Record{Row: make([]event.Value, len(s.schema))}}
	r.decoder.noteMark = func(comma bool) { s.marks.note(comma, r.record.Line) }
	r.follow(s)
	return r
}

// follow takes what s has found out about its text.
func (r *Reader) follow(s *Source) {
	r.csv, r.transcoded, r.decoder.notation = s.csv, s.transcoded, either(s.watchMarks, pointUntried, s.notation)
}

// Records yields the records of c in order, and sets c.Blank. Chunks may be read
// in any order and at once. The Record is lent until the next is yielded.
func (r *Reader) Records(c *Chunk) iter.Seq[*Record] {
	return func(yield func(*Record) bool) {
		if c.Blank = c.emptyLines; len(c.spans) == 0 {
			return
		}
		clean := r.badText(event.Text(c.buf[:c.spans[len(c.spans)-1].end])) == nil
		record := &r.record
		for _, s := range c.spans {
			record.Line = c.Line + int(s.line)
			for raw := c.buf[s.start:s.end:s.end]; ; {
				text, blank := event.Text(raw), false
				end, next := len(text), len(text)
				switch {
				case s.fault != noFault:
					record.Err = r.faultProblems(c, s)
				case r.csv != nil:
					blank, record.Err = r.row(text)
				default:
					end, next, record.Err = r.object(text)
				}
				if !clean && !blank && s.fault == noFault {
					if err := r.badText(text[:end]); err != nil {
						record.Err = err
					}
				}
				if record.Raw = raw[:end:end]; blank {
					c.Blank++
				} else if !yield(record) {
					return
				}
				if next == len(raw) {
					break
				}
				raw = raw[next:]
			}
		}
	}
}

// badText reports bytes that were not of the file's encoding.
func (r *Reader) badText(text string) error {
	switch {
	case !utf8.ValidString(text):
		return Problems{notUTF8}
	case r.transcoded && strings.Contains(text, "\uFFFD"): // What decoders put in their place.
		return Problems{"the text has a character that its encoding cannot read: correct it, or check `encoding` or --encoding"}
	}
	return nil
}

func (r *Reader) faultProblems(c *Chunk, s span) Problems {
	switch {
	case s.fault == faultOpenArray:
		return Problems{"the file ends before its array's closing ]: it may be cut short, so copy or export it again"}
	case s.fault == faultCells:
		return c.cellProblems[s.line]
	case r.csv == nil:
		start := event.Text(c.buf[s.start:s.end])
		if hint := r.decoder.wrapping(start, r.decoder.countFields(start)); hint != "" {
			return Problems{hint, tooLong}
		}
	}
	return Problems{tooLong}
}

// object reads the first JSON record in text, where a line may hold several. It
// returns where that record ends and the next starts.
func (r *Reader) object(text string) (end, next int, err error) {
	d := &r.decoder
	if end, err = d.scanObject(d.root, text); err == nil {
		if next = end; end < len(text) {
			next = len(text) - len(strings.TrimLeft(text[end:], ", \t\r\n"+byteOrderMark))
		}
		switch {
		case next < len(text) && text[next] != '{':
			err = syntaxError(text, next, "nothing after the object's }")
		case r.envelopes != nil:
			return end, next, r.envelopes.take(text[:end])
		default:
			return end, next, d.fillRecord(text[:end], r.record.Row)
		}
	}
	d.root.clear()
	k := newSeeker(-1, false)
	if end = k.find(text, 0); countLines(text[:end]) > 0 {
		end = len(text) // The framer has bounded a record of several lines.
	}
	return end, end, Problems{err.Error()}
}

// row reads one row of CSV, unless it is blank or repeats the header.
func (r *Reader) row(text string) (blank bool, err error) {
	l := r.csv
	r.cells, err = l.delimiter.split(r.cells[:0], strings.TrimPrefix(text, byteOrderMark))
	switch cells := r.cells; {
	case err != nil:
		return false, Problems{err.Error()}
	case filled(cells) == 0 || l.repeatsHeader(cells):
		return true, nil
	case !fits(cells, l.width):
		return false, l.widthProblems(cells)
	case strings.IndexByte(text, '"') >= 0 && !l.ofSheet && r.swallowsRows(text):
		return false, Problems{fmt.Sprintf("a quoted cell runs over %d lines that look like rows: if they are rows, "+
			"remove the stray quotes; if they are one cell's text, send the record as JSON", countLines(text)+1)}
	}
	return false, r.fill(r.cells)
}

func (r *Reader) fill(cells []string) error {
	r.decoder.root.takeCells(r.csv.bindings, cells)
	r.decoder.fill(r.decoder.root, r.record.Row)
	return r.decoder.finish()
}

// takeCells gives the slots their tokens, and reports whether any has text.
func (s *shape) takeCells(bindings []binding, cells []string) (some bool) {
	for i := range bindings {
		b, slot := &bindings[i], &s.slots[i]
		if uint(b.column-1) < uint(len(cells)) && cells[b.column-1] != "" {
			slot.token, some = token{cells[b.column-1], formCell}, true
		} else if b.fields != nil && slot.object.takeCells(b.fields, cells) {
			slot.form, some = formScanned, true
		}
	}
	return some
}

// swallowsRows reports whether a well-formed row is as likely to be several,
// between two stray quotes. To take it as one would lose rows silently, and to
// take it as several would let the text in a cell forge a row.
func (r *Reader) swallowsRows(text string) bool {
	if strings.IndexByte(text, '\n') < 0 && strings.IndexByte(text, '\r') < 0 {
		return false
	}
	lines, rows := 0, 0
	for line := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == '\n' || c == '\r' }) {
		if lines++; r.looksLikeRow(line) {
			rows++
		}
	}
	return rows > 1 && rows > lines/2
}

// looksLikeRow reports whether line is a valid row, and too well shaped to be one by chance.
func (r *Reader) looksLikeRow(line string) bool {
	cells, err := r.csv.delimiter.split(nil, line)
	if err != nil {
		cells, _ = r.csv.delimiter.split(nil, strings.ReplaceAll(line, `"`, ""))
	}
	if !fits(cells, r.csv.width) || r.fill(cells) != nil {
		return false
	}
	typed := func(v event.Value) bool { return !v.IsNull() && v.Kind() != event.KindString }
	return r.csv.width > 2 || slices.ContainsFunc(r.record.Row, typed)
}

func (l *layout) repeatsHeader(cells []string) bool {
	return l.header != nil && len(cells[0]) == len(l.header[0]) &&
		slices.EqualFunc(cells[:filled(cells)], l.header[:filled(l.header)], strings.EqualFold)
}

func (l *layout) widthProblems(cells []string) Problems {
	count, fix := len(cells), fmt.Sprintf("give it every cell, even an empty one, divided by %q", l.delimiter)
	if count > l.width {
		count, fix = filled(cells), fmt.Sprintf("put a cell that holds %q in quotes", l.delimiter)
	}
	return Problems{fmt.Sprintf("the row has %d %s where %s %d: %s",
		count, either(count == 1, "cell", "cells"), either(l.header != nil, "the header has", "most rows have"), l.width, fix)}
}
