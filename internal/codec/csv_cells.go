package codec

import (
	"fmt"
	"math/bits"
	"strings"
)

// pads reports whether c is padding around a cell.
func (d delimiter) pads(c byte) bool { return c <= ' ' && (c == ' ' || c == '\t' && d != "\t") }

func (d delimiter) skipPadding(text string, i int) int {
	for i < len(text) && d.pads(text[i]) {
		i++
	}
	return i
}

func (d delimiter) trimPadding(text string) string {
	for text != "" && d.pads(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}

// opensCell reports whether a quote that comes after before, in one record, starts a cell.
func (d delimiter) opensCell(before string) bool {
	trimmed := d.trimPadding(before)
	return trimmed == "" || strings.HasSuffix(trimmed, string(d)) || d == whitespace && len(trimmed) < len(before)
}

// endsCell reports whether a cell may end at i, and where its padding does.
func (d delimiter) endsCell(text string, i int) (end int, ok bool) {
	end = d.skipPadding(text, i)
	return end, end == len(text) || isLineBreak(text[end]) || strings.HasPrefix(text[end:], string(d)) || d == whitespace && end > i
}

// closingQuote returns the first quote from i on that is not doubled, or len(text).
func closingQuote(text string, i int) (end int, doubled bool) {
	for {
		n := strings.IndexByte(text[i:], '"')
		if n < 0 {
			return len(text), doubled
		}
		if i += n; byteAt(text, i+1) != '"' {
			return i, doubled
		}
		i, doubled = i+2, true
	}
}

// split appends the cells of one record. Padding outside quotes is dropped, and
// a quote is text unless it starts its cell.
func (d delimiter) split(cells []string, record string) ([]string, error) {
	if d == whitespace {
		record = d.trimPadding(record)
	}
	for i := 0; ; {
		i = d.skipPadding(record, i)
		var end int
		if byteAt(record, i) == '"' {
			quote, doubled := closingQuote(record, i+1)
			if quote == len(record) {
				return cells, quoteError(len(cells), "is not closed in this row")
			}
			var ok bool
			if end, ok = d.endsCell(record, quote+1); !ok {
				return cells, quoteError(len(cells), "closes before the cell ends")
			}
			if cells = append(cells, record[i+1:quote]); doubled {
				cells[len(cells)-1] = strings.ReplaceAll(record[i+1:quote], `""`, `"`)
			}
		} else {
			cells, end = d.appendBare(cells, record, i)
		}
		if i = end; end == len(record) {
			return cells, nil
		} else if d != whitespace {
			i += len(d)
		}
	}
}

// appendBare appends the cell without quotes at record[i], and those after it that start
// with no quote or padding. It returns the end of the last. It tests eight bytes at a time.
func (d delimiter) appendBare(cells []string, record string, i int) (_ []string, end int) {
	mark := ones * uint64(d[0])
	other := either(d == whitespace, ones*'\t', mark)
	for end = i; ; {
		var w uint64
		if end+8 <= len(record) {
			w = wordAt(record, end)
		} else {
			w = lastWord(record, end)
		}
		found := firstZero(w^mark) | firstZero(w^other)
		if end += bits.TrailingZeros64(found) >> 3; end >= len(record) {
			return append(cells, d.trimPadding(record[i:])), len(record)
		} else if found == 0 {
			continue
		} else if len(d) > 1 && !strings.HasPrefix(record[end:], string(d)) {
			end++
			continue
		}
		cells = append(cells, d.trimPadding(record[i:end]))
		if i = end + len(d); byteAt(record, i) <= '"' {
			return cells, end
		}
		end = i
	}
}

func appendQuotedCell(b []byte, text string) []byte {
	return append(append(append(b, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
}

func quoteError(cell int, what string) error {
	return fmt.Errorf(`the quote that opens cell %d %s: put the whole cell in quotes, and write each quote inside it twice ("")`, cell+1, what)
}

// filled returns how many cells there are, up to the last that is not empty.
func filled(cells []string) int {
	n := len(cells)
	for n > 0 && cells[n-1] == "" {
		n--
	}
	return n
}
