package codec

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/workbook"
)

// BodyReader reads one body after another that is whole in memory, as a [Source]
// reads a file, but without copying plain UTF-8. It is not for concurrent use.
// Values point into the body, which must never be written again.
type BodyReader struct {
	source Source
	reader *Reader
	chunk  Chunk
}

// Visit is given each record of a body, which is lent, and about how many more
// are near, for sizing buffers. An error ends the reading. In a record that has
// problems, the row holds the values that could be read.
type Visit func(r *Record, near int) error

// Layout is what is needed to read a record again apart from its body.
type Layout struct {
	// Delimiter is "" for JSON.
	Delimiter string
	Header    []string // Nil if there was none.
	Width     int
	// Transcoded says that U+FFFD in the text may stand for bytes that were lost.
	Transcoded bool
	// MarkInDoubt says that 1.234 had two readings in the body.
	MarkInDoubt bool
}

// NewBodyReader returns a reader for schema. Times without an offset are in zone; nil is UTC.
func NewBodyReader(schema event.Schema, zone *time.Location) *BodyReader {
	b := &BodyReader{source: Source{schema: schema, zone: zone}}
	b.reader = b.source.NewReader()
	return b
}

// Read visits the records of JSON Lines, JSON or CSV.
func (b *BodyReader) Read(body []byte, dialect Dialect, visit Visit) error {
	text, err := b.decode(body, dialect)
	if err != nil {
		return err
	}
	if text, err = b.recognise(text, dialect); err != nil {
		return err
	}
	return b.records(text, visit)
}

// ReadWhole visits the records of a body that need not be read again one by one,
// and so may also be a workbook, of up to limit bytes when unpacked.
func ReadWhole(body []byte, limit int64, schema event.Schema, zone *time.Location, dialect Dialect, visit func(*Record) error) error {
	if !bytes.HasPrefix(body, []byte(workbook.Magic)) {
		return NewBodyReader(schema, zone).Read(body, dialect, func(r *Record, _ int) error { return visit(r) })
	}
	s := &Source{schema: schema, zone: zone, chunkBytes: chunkBytes}
	if err := dialect.Check(); err != nil {
		return err
	} else if err := s.openWorkbook(bytes.NewReader(body), limit, dialect); err != nil {
		return err
	}
	return s.Each(s.NewReader(), visit)
}

// Layout returns the layout of the body that is being read.
func (b *BodyReader) Layout() Layout {
	l := Layout{Transcoded: b.source.transcoded}
	if csv := b.source.csv; csv != nil {
		l.Delimiter, l.Header, l.Width = string(csv.delimiter), csv.header, csv.width
		l.MarkInDoubt = b.source.notation == noneLikely
	}
	return l
}

// ReadAgain visits the records of UTF-8 text that was cut from a body with that
// layout and decimal mark. If it has been corrected since, it may be in another format.
func (b *BodyReader) ReadAgain(text []byte, corrected bool, l Layout, decimal string, visit Visit) (err error) {
	s, dialect := &b.source, Dialect{Decimal: decimal}
	s.watchMarks, s.marks = false, marks{}
	if corrected && (l.Delimiter == "" || opensJSON(event.Text(text))) {
		return b.Read(text, dialect, visit)
	}
	if s.transcoded = l.Transcoded && !corrected; l.Delimiter == "" {
		s.csv, s.framer, s.notation = nil, &jsonFramer{}, dialect.jsonNotation()
		return b.records(text, visit)
	}
	var header []byte
	for i, name := range l.Header {
		header = appendQuotedCell(append(header, either(i == 0, "", l.Delimiter)...), name)
	}
	dialect.Delimiter, dialect.NoHeader = l.Delimiter, l.Header == nil
	if s.csv, _, err = findLayout(event.Text(slices.Concat(header, []byte("\n"), text)), true, s.schema, dialect); err != nil {
		return err
	}
	if dialect.NoHeader {
		s.csv.width = l.Width // One row cannot show that it has a cell too many.
	}
	s.framer, s.notation = &csvFramer{delimiter: s.csv.delimiter, width: s.csv.width}, dialect.csvNotation(s.csv.delimiter)
	if l.MarkInDoubt && decimal == "" {
		s.notation = noneLikely
	}
	return b.records(text, visit)
}

// Object is [Decoder.JSON] for amounts with that decimal mark, except that after
// an error the row holds the values that could be read, and nulls for the rest.
func (b *BodyReader) Object(object []byte, decimal string, row []event.Value) error {
	d := &b.reader.decoder
	d.notation = Dialect{Decimal: decimal}.jsonNotation()
	err := d.JSON(object, row)
	if err != nil {
		d.salvage(object, row)
	}
	return err
}

// salvage fills row from the members of an object that come before any break in it.
func (d *Decoder) salvage(object []byte, row []event.Value) {
	clear(row)
	_, _ = d.scanObject(d.root, event.Text(object[:min(len(object), MaxRecordBytes)]))
	d.fill(d.root, row)
	_ = d.finish()
}

// IsCut reports whether a record with these problems was too long to be kept whole.
func IsCut(problems []string) bool { return slices.Contains(problems, tooLong) }

// decode returns body as UTF-8.
func (b *BodyReader) decode(body []byte, dialect Dialect) ([]byte, error) {
	if err := dialect.Check(); err != nil {
		return nil, err
	}
	switch b.source.transcoded = false; {
	case bytes.HasPrefix(body, []byte(gzipMagic)): // Whoever unpacks it must bound its size.
		return nil, errors.New("the body is still compressed: unpack it, or compress it only once")
	case dialect.Encoding == "" && byteAt(event.Text(body), 0) < byteOrderMark[0]:
		return body, nil
	}
	return io.ReadAll(b.source.decodeText(bytes.NewReader(body), event.Text(body), dialect))
}

// recognise returns the text from its first record on.
func (b *BodyReader) recognise(text []byte, dialect Dialect) ([]byte, error) {
	b.source.line, b.source.watchMarks, b.source.marks = 1, false, marks{}
	start, err := b.source.recognise(event.Text(text[:min(len(text), headBytes)]), len(text) <= headBytes, dialect)
	return text[start:], err
}

// records frames a chunk at a time, so that a visitor can refuse a body of countless tiny records early.
func (b *BodyReader) records(text []byte, visit Visit) error {
	s, r, c := &b.source, b.reader, &b.chunk
	r.follow(s)
	s.err = nil
	for rest := 0; s.err == nil; {
		size := max(chunkBytes, 2*rest)
		if size >= len(text) {
			size, s.err = len(text), io.EOF
		}
		c.buf, c.spans = text[:size], c.spans[:0]
		end := s.frame(c)
		text, rest = text[end:], size-end
		near := c.Len()
		clear(r.record.Row)
		for record := range r.Records(c) {
			if record.Err != nil && r.csv == nil && r.envelopes == nil {
				r.decoder.salvage(record.Raw, record.Row)
			}
			near = max(near-1, 0)
			if err := visit(record, near); err != nil {
				return err
			}
			clear(record.Row)
		}
	}
	return s.Check()
}
