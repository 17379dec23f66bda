package codec

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"

	"example.com/eddy/event"
	"example.com/eddy/internal/workbook"
)

// A sheet stands in for a framer. It writes each row as CSV, spelled so that
// the fields read what the cells hold, and from there on it is read as CSV is.
type sheet struct {
	next         func() (workbook.Row, error)
	layout       *layout
	fields       [][]*event.Field // That read each column.
	decimalComma bool
	headerRow    int // 0 if there is none.
	lastRow      int // That has been read.
	// A workbook stores a repeated text once, so what its rows come to has a limit too.
	written, limit int64
}

func (s *sheet) bind(schema event.Schema, bindings []binding) {
	for i, b := range bindings {
		if s.bind(schema[i].Type.Fields, b.fields); b.column > 0 && b.column <= len(s.fields) {
			s.fields[b.column-1] = append(s.fields[b.column-1], &schema[i])
		}
	}
}

// fill puts about size bytes of rows in c, whose lines are the rows' numbers. It returns what ended the sheet, if anything has.
func (s *sheet) fill(c *Chunk, size int) error {
	c.Line, c.buf, c.cellProblems = 0, c.buf[:0], map[int32]Problems{}
	for len(c.buf) < size {
		row, err := s.next()
		if errors.Is(err, io.EOF) {
			return io.EOF
		} else if err != nil {
			return fmt.Errorf("after row %d, %w", s.lastRow, err)
		}
		if row.Number > s.headerRow && row.Cells != nil { // Rows that only have a format often run far past the data.
			c.emptyLines += row.Number - max(s.lastRow, s.headerRow) - 1
			s.lastRow = row.Number
			s.add(c, row)
		}
		if s.written > s.limit {
			return workbook.TooLarge(s.limit)
		}
	}
	return nil
}

func (s *sheet) add(c *Chunk, row workbook.Row) {
	var problems Problems
	start := len(c.buf)
	c.buf = appendRow(c.buf, row.Cells, s.layout.width, func(cell *workbook.Cell) string {
		text, problem := s.spell(cell)
		if problem != "" {
			problems = append(problems, "cell "+cell.Name(row.Number)+" "+problem)
		}
		return text
	})
	s.written += int64(len(c.buf) - start)
	record := newSpan(start, len(c.buf), row.Number)
	if c.buf = c.buf[:record.end]; problems != nil && record.fault == noFault {
		record.fault, c.cellProblems[record.line] = faultCells, problems
	}
	c.spans = append(c.spans, record)
}

// appendRow appends at least width cells as CSV, without their padding. It stops once past the limit of a record.
func appendRow(b []byte, cells []workbook.Cell, width int, spell func(*workbook.Cell) string) []byte {
	start, column := len(b), 1
	for i := 0; i < len(cells) && len(b)-start <= MaxRecordBytes; i++ {
		b, column = append(b, strings.Repeat(",", cells[i].Column-column)...), cells[i].Column
		b = appendQuotedCell(b, strings.Trim(spell(&cells[i]), " \t"))
	}
	return append(b, strings.Repeat(",", max(width-column, 0))...)
}

// spell returns the text for a cell, and why its row cannot be used, if so.
func (s *sheet) spell(c *workbook.Cell) (text, problem string) {
	if c.Column > len(s.fields) {
		if s.layout.header == nil || strings.TrimSpace(c.Text) == "" {
			return "", ""
		}
		return c.Text, "lies past the header's last column, so the row may have slipped: name its column, or clear it"
	}
	fields := s.fields[c.Column-1]
	readAs := func(is func(event.Kind) bool) bool {
		return slices.ContainsFunc(fields, func(f *event.Field) bool { return is(f.Type.Kind) })
	}
	switch {
	case fields == nil:
	case c.Kind == workbook.Error && meansNull(c.Text):
		return "", ""
	case c.Kind == workbook.Error:
		return c.Text, "holds the error " + show(c.Text, false) + ": correct its formula"
	case c.Kind == workbook.Uncalculated:
		return "", "holds a formula that was saved without its result: open the workbook in Excel, and save it again"
	case c.Kind == workbook.LongNumber && readAs(func(k event.Kind) bool { return k != event.KindFloat }):
		return c.Text, "holds a number of more than 15 digits, and Excel has dropped the rest: format the column as text, and fill it again"
	case c.Kind == workbook.Number && readAs(event.Kind.IsNumber):
		return s.amount(c.Digits), ""
	case c.Kind == workbook.Clock && readAs(func(k event.Kind) bool { return k == event.KindDuration }):
		return fmt.Sprint(c.Length.Milliseconds(), "ms"), ""
	case c.Kind == workbook.Date && readsDayBeforeMonth(fields[0].Format):
		if t, err := parseSpelledTime(c.Text, nil, nil); err == nil {
			return timefmt.Format(time.Unix(0, int64(t)).UTC(), fields[0].Format), ""
		}
	}
	return c.Text, ""
}

// amount spells a number so that it has one reading, whatever is set for the amounts that are text.
func (s *sheet) amount(digits string) string {
	switch {
	case s.decimalComma:
		return strings.Replace(digits, ".", ",", 1)
	case endsInThreePlaces(digits):
		return digits + "0"
	}
	return digits
}
