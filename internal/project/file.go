package project

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// File is a file that diagnostics point into.
type File struct {
	Name string

	text   string // Empty for a table's file, whose lines are customers' data.
	starts []int  // The offset of each line in text.
	secret map[int]bool
	// of is the definition whose source it is, if it is on no disk.
	of *Definition
}

// lineBreaks are what YAML counts as the end of a line, once \r is gone.
const lineBreaks = "\n\u0085\u2028\u2029"

func newFile(name string, source []byte) *File {
	source, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), source) // Bad UTF-16 becomes U+FFFD, not an error.
	text := strings.ReplaceAll(strings.ReplaceAll(string(source), "\r\n", "\n"), "\r", "\n")
	f := &File{Name: name, text: text, starts: []int{0}, secret: map[int]bool{}}
	for i, r := range text {
		if isLineBreak(r) {
			f.starts = append(f.starts, i+utf8.RuneLen(r))
		}
	}
	return f
}

func isLineBreak(r rune) bool {
	return r == '\n' || r >= utf8.RuneSelf && strings.ContainsRune(lineBreaks, r)
}

func isBlank(r rune) bool { return r == ' ' || r == '\t' || r == '\r' || isLineBreak(r) }

// lines returns the text from the start of line first to the start of line end.
func (f *File) lines(first, end int) string {
	if f == nil || first < 1 || first > len(f.starts) {
		return ""
	}
	if end > len(f.starts) {
		return f.text[f.starts[first-1]:]
	}
	return f.text[f.starts[first-1]:f.starts[end-1]]
}

func (f *File) line(number int) string {
	return strings.TrimRight(f.lines(number, number+1), lineBreaks)
}

// Pos is a place in a file. The zero Pos is nowhere: the key was not written.
type Pos struct {
	File         *File
	Line, Column int // From 1; the column counts characters.
}

// String returns file:line:column.
func (p Pos) String() string { return fmt.Sprintf("%s:%d:%d", p.fileName(), p.Line, p.Column) }

func (p Pos) fileName() string {
	if p.File == nil {
		return ""
	}
	return p.File.Name
}

// A cursor walks a file's text and keeps its place.
type cursor struct {
	Pos
	rest string
}

func (p Pos) cursor() cursor {
	c := cursor{Pos: Pos{p.File, p.Line, 1}}
	if p.File != nil {
		c.rest = p.File.lines(p.Line, len(p.File.starts)+1)
	}
	for c.Line == p.Line && c.Column < p.Column && c.rest != "" {
		c.next()
	}
	return c
}

func (c *cursor) peek() rune {
	r, _ := utf8.DecodeRuneInString(c.rest)
	return r
}

func (c *cursor) next() rune {
	r, size := utf8.DecodeRuneInString(c.rest)
	c.rest = c.rest[size:]
	if c.Column++; isLineBreak(r) {
		c.Line, c.Column = c.Line+1, 1
	}
	return r
}

func (c *cursor) skip(while func(rune) bool) {
	for c.rest != "" && while(c.peek()) {
		c.next()
	}
}

// unit passes the source of one character of a scalar that opened with quote,
// and reports whether it stands for white space or for nothing.
func (c *cursor) unit(quote rune) (blank bool) {
	r := c.next()
	switch {
	case r == '\'' && quote == '\'':
		c.next()
	case r == '\\' && quote == '"':
		r = c.next()
		digits := map[rune]int{'x': 2, 'u': 4, 'U': 8}[r]
		if digits == 0 || digits > len(c.rest) {
			return isBlank(r) || strings.ContainsRune("ntrNLP", r)
		}
		code, _ := strconv.ParseInt(c.rest[:digits], 16, 32) // The parser has checked the digits.
		for range digits {
			c.next()
		}
		r = rune(code)
	}
	return isBlank(r)
}

// span returns where t.Value[from:to] starts and ends in the file. Folding and
// indentation change only white space, so the nth other character of the value
// is the nth other character of its source.
func (t Text) span(from, to int) (start, end Pos) {
	c := t.Pos.cursor()
	if c.rest == "" {
		return t.Pos, t.Pos
	}
	quote := c.peek()
	switch quote {
	case '"', '\'':
		c.next()
	case '|', '>':
		c.skip(func(r rune) bool { return !isLineBreak(r) })
	}
	start, end = c.Pos, c.Pos
	found := false
	for i, r := range t.Value {
		if i >= to && i > from {
			break
		}
		at := c.Pos
		for blank := !isBlank(r); blank && c.rest != ""; {
			at = c.Pos
			blank = c.unit(quote)
		}
		if end = c.Pos; !found {
			start, found = at, i >= from && !isBlank(r)
		}
	}
	if !found {
		start = end
	}
	return start, end
}
