package codec

import (
	"io"
	"strings"
)

// settleNotation looks at the rows that a CSV file starts with. Where one is
// written for a decimal comma, 1.234 has two readings in the whole file. Chunks
// are read in any order, so a later one cannot settle it, and is rejected instead.
func (s *Source) settleNotation(rows string, whole bool) {
	if s.notation != pointLikely {
		return
	}
	if s.notation = pointAssumed; !mayShowComma(rows, s.csv.delimiter) {
		return
	}
	c, end := Chunk{buf: []byte(rows)}, error(nil)
	if whole {
		end = io.EOF
	}
	w := newWindow(&c, end)
	(&csvFramer{delimiter: s.csv.delimiter, width: s.csv.width}).frame(&w)
	for record := range s.NewReader().Records(&c) {
		if record.Err != nil && strings.Contains(record.Err.Error(), errLateComma.Error()) {
			s.notation = noneLikely
			return
		}
	}
}

// mayShowComma spares most files a second reading of their start. It looks for
// a comma that may be inside a cell, or for points around three characters.
func mayShowComma(rows string, d delimiter) bool {
	if strings.Contains(rows, either(d == ",", `"`, ",")) {
		return true
	}
	for more := true; more; {
		if _, rows, more = strings.Cut(rows, "."); byteAt(rows, 3) == '.' && countDigits(rows) == 3 {
			return true
		}
	}
	return false
}
