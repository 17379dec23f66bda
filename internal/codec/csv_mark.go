package codec

import (
	"fmt"
	"io"
	"strings"
	"sync"
)

// marks is what the amounts of a CSV file have shown of its decimal mark.
// 1.234 is read with a point only as long as no amount has a decimal comma.
type marks struct {
	sync.Mutex
	// The first lines with an amount such as 1.234, and with one such as 12,5; or 0.
	assumedPoint, comma int
}

func (m *marks) note(comma bool, line int) {
	m.Lock()
	defer m.Unlock()
	first := either(comma, &m.comma, &m.assumedPoint)
	if *first == 0 || line < *first {
		*first = line
	}
}

// Check reports whether the records that have been read must all be discarded,
// because a later one has shown that an earlier may have been misread. [Source.Next]
// calls it at the end. Whoever reads chunks at once must call it again after the last.
func (s *Source) Check() error {
	m := &s.marks
	m.Lock()
	defer m.Unlock()
	if m.assumedPoint == 0 || m.comma == 0 {
		return nil
	}
	return fmt.Errorf("no row was taken, because line %d has an amount with a decimal comma, and so the one like 1.234 on line %d "+
		"has two readings: correct one of them, or %s", m.comma, m.assumedPoint, nameTheMark)
}

// settleNotation looks at the rows that a CSV file starts with. Where one is written
// for a decimal comma, each 1.234 is rejected. Chunks are read in any order, so a
// later one cannot settle it, and is left to [Source.Check].
func (s *Source) settleNotation(rows string, whole bool) {
	if s.watchMarks = s.notation == pointLikely; !s.watchMarks || !mayShowComma(rows, s.csv.delimiter) {
		return
	}
	c := Chunk{Line: s.line, buf: []byte(rows)}
	w := newWindow(&c, either(whole, io.EOF, nil))
	(&csvFramer{delimiter: s.csv.delimiter, width: s.csv.width}).frame(&w)
	for range s.NewReader().Records(&c) {
		if s.marks.comma > 0 {
			s.notation, s.watchMarks, s.marks = noneLikely, false, marks{}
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
