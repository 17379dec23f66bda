package codec

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/eddy/event"
	"example.com/eddy/internal/workbook"
)

const (
	// chunkBytes is how much is read for a chunk: small enough to stay in a core's cache.
	chunkBytes = 256 << 10
	// headBytes is how far into a file its header may lie.
	headBytes = MaxRecordBytes
)

// Source is one file or stream of records: JSON Lines, JSON (one object, an
// array, or objects one after another), CSV or an Excel workbook, gzipped or not.
// They are told apart by their content.
type Source struct {
	schema     event.Schema
	zone       *time.Location
	notation   notation
	csv        *layout // Nil for JSON.
	transcoded bool
	watchMarks bool // The notation is pointLikely only as long as marks allow.
	marks      marks

	in         io.Reader
	err        error // What ended in.
	chunkBytes int
	framer     interface{ frame(w *window) }
	sheet      *sheet // Of a workbook, in place of in and framer.
	rest       []byte // Read, but not yet a whole record.
	line       int    // On which rest starts.
	spans      int    // In the last chunk.
}

// Open reads r as far as is needed to know its format and find a CSV file's
// header. Times without an offset are in zone; nil is UTC. An empty file has no records.
func Open(r io.Reader, schema event.Schema, zone *time.Location, dialect Dialect) (*Source, error) {
	if err := dialect.Check(); err != nil {
		return nil, err
	}
	s := &Source{schema: schema, zone: zone, chunkBytes: chunkBytes, line: 1}
	r, magic, err := gunzip(r)
	if err != nil {
		return nil, err
	} else if magic == workbook.Magic {
		if err := s.openWorkbook(r, maxWorkbookBytes, dialect); err != nil {
			return nil, err
		}
		return s, nil
	}
	text := s.decodeText(r, magic, dialect)
	head, readErr := io.ReadAll(io.LimitReader(text, headBytes))
	whole := readErr == nil && len(head) < headBytes
	start, err := s.recognise(event.Text(head), whole, dialect)
	switch {
	case err != nil && readErr != nil:
		return nil, readError(readErr)
	case err != nil:
		return nil, err
	case readErr != nil:
		text = failedReader{readErr}
	case whole:
		text, s.chunkBytes = failedReader{io.EOF}, min(chunkBytes, len(head)+1)
	}
	s.in = io.MultiReader(bytes.NewReader(head[start:]), text)
	return s, nil
}

type failedReader struct{ err error }

func (r failedReader) Read([]byte) (int, error) { return 0, r.err }

const byteOrderMark = "\uFEFF"

const gzipMagic = "\x1f\x8b"

// gunzip returns the content of r, gzipped or not, and how that starts.
func gunzip(r io.Reader) (content io.Reader, start string, err error) {
	if r, start = peek(r); strings.HasPrefix(start, gzipMagic) {
		unzipped, err := gzip.NewReader(r)
		if err != nil {
			return nil, "", readError(err)
		}
		r, start = peek(unzipped)
	}
	return r, start, nil
}

// decodeText returns r, which has that start, as UTF-8. A bufio.Reader hands large
// reads straight on, so plain UTF-8 goes into a chunk without a copy.
func (s *Source) decodeText(r io.Reader, start string, dialect Dialect) io.Reader {
	declared, _ := dialect.encoding()
	switch {
	case strings.HasPrefix(start, byteOrderMark):
		_, _ = io.CopyN(io.Discard, r, int64(len(byteOrderMark))) // They have been read already.
		return r
	case declared != nil:
	case strings.HasPrefix(start, "\xff\xfe") || strings.HasPrefix(start, "\xfe\xff"):
		declared = encoding.Nop
	default:
		return r
	}
	s.transcoded = true
	return transform.NewReader(r, unicode.BOMOverride(declared.NewDecoder()))
}

// peek returns the first four bytes of r, and a reader of all of it.
func peek(r io.Reader) (io.Reader, string) {
	buffered := bufio.NewReader(r)
	start, err := buffered.Peek(len(workbook.Magic))
	if err != nil {
		return io.MultiReader(bytes.NewReader(start), failedReader{err}), string(start)
	}
	return buffered, string(start)
}

func readError(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the file is cut short: copy or download it again (%w)", err)
	}
	return fmt.Errorf("the file cannot be read: %w", err)
}

// recognise chooses the framer, and returns where in head the records start.
func (s *Source) recognise(head string, whole bool, dialect Dialect) (start int, err error) {
	if err := refuseBinary(head); err != nil {
		return 0, err
	}
	first := skipSpace(head, 0)
	if first < len(head) && !opensJSON(head) {
		s.csv, start, err = findLayout(head, whole, s.schema, dialect)
		if err == nil {
			s.framer, s.notation = &csvFramer{delimiter: s.csv.delimiter, width: s.csv.width}, dialect.csvNotation(s.csv.delimiter)
			s.line += countLines(head[:start])
			s.settleNotation(head[start:], whole)
			return start, nil
		}
		if head[first] == '<' {
			return 0, errors.New("the file looks like HTML or XML, as some exports named .xls are: open it in Excel, and save it as .xlsx or CSV")
		}
		// A JSON file whose first record is broken is still one.
		if head[first] != '{' && head[first] != '[' && !objectLine.MatchString(head) {
			return 0, err
		}
	}
	s.csv, s.framer, s.notation = nil, &jsonFramer{}, dialect.jsonNotation()
	return 0, nil
}

func opensJSON(text string) bool {
	first := skipSpace(text, 0)
	opening := string([]byte{byteAt(text, first), byteAt(text, skipSpace(text, first+1))})
	return slices.Contains([]string{`{"`, "{}", "[{", "[]"}, opening)
}

var objectLine = regexp.MustCompile(`[\r\n][ \t\[]*\{\s*"[^"]`)

func refuseBinary(head string) error {
	for _, format := range [...]struct{ magic, name string }{
		{workbook.Magic, "an Excel workbook (.xlsx) or a zip archive: use `eddy send`, or save the sheet as CSV"},
		{"\xd0\xcf\x11\xe0", "an old Excel workbook (.xls), or an encrypted one: save it as .xlsx without a password, or as CSV"},
		{"PAR1\x15", "Parquet: export it as CSV or JSON Lines"},
		{"%PDF-", "a PDF: export the data as CSV or JSON Lines"},
		{"\x28\xb5\x2f\xfd", "a zstd archive: unpack it, or use gzip"},
		{"\xfd7zXZ", "an xz archive: unpack it, or use gzip"},
	} {
		if strings.HasPrefix(head, format.magic) {
			return errors.New("the file looks like " + format.name)
		}
	}
	if start := head[:min(len(head), 64)]; strings.Count(start, "\x00") > len(start)/4 {
		return errors.New("the file looks like UTF-16 without a byte-order mark, or is not text: save it as UTF-8, " +
			"or name its encoding with `csv: {encoding: utf-16le}` or --encoding")
	}
	return nil
}

// Each visits the records in order, on the caller's goroutine, with the reader r.
// It stops at the first error, be it the file's or visit's.
func (s *Source) Each(r *Reader, visit func(*Record) error) error {
	for chunk := new(Chunk); ; {
		if err := s.Next(chunk); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for record := range r.Records(chunk) {
			if err := visit(record); err != nil {
				return err
			}
		}
	}
}

// Skipped returns how many lines above a CSV file's header were not blank.
func (s *Source) Skipped() int {
	if s.csv == nil {
		return 0
	}
	return s.csv.skipped
}

// Chunk is about 256 KiB of whole records. The zero value is ready for [Source.Next].
type Chunk struct {
	// Line is what the lines of its records are counted from.
	Line int
	// Blank is how many empty rows and repeated headers [Reader.Records] passed over.
	Blank int

	buf          []byte
	spans        []span
	emptyLines   int                // That have no span.
	cellProblems map[int32]Problems // Of the spans with faultCells, by line.
}

// Size returns how many bytes of text the chunk holds on to.
func (c *Chunk) Size() int { return cap(c.buf) }

// Len returns about how many records the chunk holds, for sizing buffers.
func (c *Chunk) Len() int { return len(c.spans) }

// Next fills c with the next records, without reading their fields. It reuses
// c's buffer, into which values point: a caller that keeps any passes a fresh
// Chunk. It returns [io.EOF] at the end. Any other error ends the file too, and
// comes after the whole records before it.
func (s *Source) Next(c *Chunk) error {
	c.Line, c.Blank, c.emptyLines = s.line, 0, 0
	c.spans = slices.Grow(c.spans[:0], s.spans+s.spans/16)
	for len(c.spans) == 0 && c.emptyLines == 0 {
		switch {
		case errors.Is(s.err, io.EOF):
			return cmp.Or(s.Check(), io.EOF)
		case s.sheet != nil && s.err != nil:
			return s.err
		case s.sheet != nil:
			s.err = s.sheet.fill(c, s.chunkBytes)
			continue
		case s.err != nil:
			return fmt.Errorf("at line %d, %w", s.line, readError(s.err))
		}
		// Doubling keeps the cost of a long record in step with its length.
		size := max(s.chunkBytes, 2*len(s.rest))
		c.buf = append(slices.Grow(c.buf[:0], size), s.rest...)
		for len(c.buf) < size && s.err == nil {
			var n int
			n, s.err = s.in.Read(c.buf[len(c.buf):size])
			c.buf = c.buf[:len(c.buf)+n]
		}
		s.rest = append(s.rest[:0], c.buf[s.frame(c):]...)
	}
	s.spans = len(c.spans)
	return nil
}

// frame finds the whole records in c's buffer, and returns where they end.
func (s *Source) frame(c *Chunk) int {
	w := newWindow(c, s.err)
	s.framer.frame(&w)
	c.Line, s.line = s.line, s.line+w.line
	return w.at
}
