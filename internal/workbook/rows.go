package workbook

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/xuri/excelize/v2"
)

// Row is the cells of a row that are not empty, from left to right.
type Row struct {
	Number int // From 1.
	Cells  []Cell
}

// Cell is one value.
type Cell struct {
	Column int // From 1.
	Kind   Kind
	// Text is the value without decoration: 1234.5, 00123, TRUE, 2026-03-04 10:00:00, #DIV/0!.
	Text string
	// Digits is a [Number] without the zeros and dashes that its format may add to Text.
	Digits string
	// Length is that of a [Clock].
	Length time.Duration
}

// Kind is what a cell holds.
type Kind uint8

// The kinds of cell.
const (
	// Text is a string or a boolean.
	Text Kind = iota
	// Number has at most 15 significant digits, a decimal point and no exponent.
	Number
	// LongNumber is a number of 16 digits or more, of which Excel keeps only 15.
	LongNumber
	// Date is a day, with any time of day and no zone.
	Date
	// Clock is a time of day or a length of time.
	Clock
	// Error is a formula's failure.
	Error
	// Uncalculated is a formula that was saved without its result.
	Uncalculated
)

// Name returns the cell's name in that row, such as B7.
func (c *Cell) Name(row int) string {
	name, _ := excelize.CoordinatesToCellName(c.Column, row)
	return name
}

// Rows returns a function that gives the sheet's rows in order, hidden ones too, and then [io.EOF].
func (s *Sheet) Rows() func() (Row, error) { return rowsOf(s, s.book.file.SharedStrings.SI) }

// A storedCell is a cell as the file has it. S is Excelize's rich text.
type storedCell[S fmt.Stringer] struct {
	Name    string    `xml:"r,attr"`
	Style   int       `xml:"s,attr"`
	Type    string    `xml:"t,attr"`
	Formula *struct{} `xml:"f"`
	Value   *string   `xml:"v"`
	Inline  *S        `xml:"is"`
}

type storedRow[S fmt.Stringer] struct {
	Number int             `xml:"r,attr"`
	Cells  []storedCell[S] `xml:"c"`
}

func rowsOf[S fmt.Stringer](s *Sheet, shared []S) func() (Row, error) {
	decoder, last := xml.NewDecoder(bytes.NewReader(s.xml)), 0
	return func() (Row, error) {
		stored, err := nextRow[S](decoder)
		if errors.Is(err, io.EOF) {
			return Row{}, io.EOF
		} else if err != nil {
			return Row{}, damaged(err)
		}
		row := Row{Number: cmp.Or(stored.Number, last+1)}
		if row.Number <= last || row.Number > excelize.TotalRows {
			return Row{}, damaged(fmt.Errorf("row %d comes after row %d", row.Number, last))
		}
		last = row.Number
		if row.Cells, err = cellsOf(s.book, stored.Cells, shared); err != nil {
			return Row{}, damaged(fmt.Errorf("in row %d, %w", row.Number, err))
		}
		return row, nil
	}
}

func nextRow[S fmt.Stringer](decoder *xml.Decoder) (row storedRow[S], err error) {
	for {
		token, err := decoder.Token()
		if err != nil {
			return row, err
		}
		switch t := token.(type) {
		case xml.StartElement:
			if t.Name.Local == "row" {
				err = decoder.DecodeElement(&row, &t)
				return row, err
			}
		case xml.EndElement:
			if t.Name.Local == "sheetData" { // The anchors of buttons, further on, have a row too.
				return row, io.EOF
			}
		}
	}
}

func cellsOf[S fmt.Stringer](b *book, stored []storedCell[S], shared []S) (cells []Cell, err error) {
	last := 0
	for i := range stored {
		column := last + 1
		if name := stored[i].Name; name != "" {
			if column, _, err = excelize.CellNameToCoordinates(name); err != nil {
				return nil, err
			}
		}
		if column <= last || column > MaxColumns {
			return nil, fmt.Errorf("column %d comes after column %d", column, last)
		}
		cell, err := stored[i].read(b, shared)
		if err != nil {
			return nil, err
		}
		if cell.Column, last = column, column; cell.Text != "" || cell.Kind == Uncalculated {
			cells = append(cells, cell)
		}
	}
	return cells, nil
}

func (c *storedCell[S]) read(b *book, shared []S) (Cell, error) {
	switch {
	case c.Inline != nil:
		return Cell{Text: (*c.Inline).String()}, nil
	case c.Formula != nil && (c.Value == nil || *c.Value == "" && c.Type != "str"):
		return Cell{Kind: Uncalculated}, nil
	case c.Value == nil || *c.Value == "":
		return Cell{}, nil
	}
	switch value := *c.Value; c.Type {
	case "s":
		i, err := strconv.Atoi(value)
		if err != nil || uint(i) >= uint(len(shared)) {
			return Cell{}, errors.New("a cell's text is missing")
		}
		return Cell{Text: shared[i].String()}, nil
	case "b":
		if value == "1" || value == "true" {
			return Cell{Text: "TRUE"}, nil
		}
		return Cell{Text: "FALSE"}, nil
	case "e":
		return Cell{Kind: Error, Text: value}, nil
	case "d":
		return Cell{Kind: Date, Text: value}, nil
	case "", "n":
		return b.number(value, c.Style), nil
	default:
		return Cell{Text: value}, nil
	}
}
