package codec

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"example.com/eddy/event"
	"example.com/eddy/internal/workbook"
)

// maxWorkbookBytes is the size of the largest workbook in a file, unpacked. It is held in memory.
const maxWorkbookBytes = 1 << 30

const nameSheet = "name it with `csv: {sheet: NAME}` or --sheet"

// openWorkbook makes s a source of the rows of one sheet. An empty workbook has none.
func (s *Source) openWorkbook(r io.Reader, limit int64, dialect Dialect) error {
	sheets, err := workbook.Open(r, limit)
	if err != nil {
		return err
	}
	if dialect.Sheet != "" {
		i := slices.IndexFunc(sheets, func(sheet workbook.Sheet) bool { return strings.EqualFold(sheet.Name, dialect.Sheet) })
		if i < 0 {
			return fmt.Errorf("the workbook has no sheet %q: set `sheet` or --sheet to one of %s", dialect.Sheet, sheetNames(sheets))
		}
		sheets, sheets[i].Hidden = sheets[i:i+1], false
	}
	if s.sheet, err = chooseSheet(sheets, s.schema, dialect); s.sheet == nil {
		s.err = io.EOF
		return err
	}
	// Only text is read by the notation, and whoever typed 1.234 as text may have meant either.
	s.csv, s.notation = s.sheet.layout, dialect.csvNotation(";")
	s.sheet.decimalComma, s.sheet.limit = s.notation == commaOnly, limit
	return nil
}

// chooseSheet returns the one visible sheet whose header names the fields, or nil if all are empty.
func chooseSheet(sheets []workbook.Sheet, schema event.Schema, dialect Dialect) (*sheet, error) {
	var chosen *sheet
	var visible, hidden []workbook.Sheet
	var lacks []string
	for _, from := range sheets {
		found, err := openSheet(from, schema, dialect)
		switch {
		case from.Hidden && found != nil:
			hidden = append(hidden, from)
		case from.Hidden:
		case errors.Is(err, errNoHeader):
			lacks = append(lacks, fmt.Sprintf("in the sheet %q, %v", from.Name, err))
		case err != nil:
			return nil, fmt.Errorf("in the sheet %q, %w", from.Name, err)
		case found != nil:
			chosen, visible = found, append(visible, from)
		}
	}
	switch {
	case len(visible) > 1:
		return nil, fmt.Errorf("the sheets %s each have the fields: choose one, and %s", sheetNames(visible), nameSheet)
	case chosen == nil && hidden != nil:
		return nil, fmt.Errorf("only a hidden sheet has the fields (%s): to read it, %s", sheetNames(hidden), nameSheet)
	case chosen == nil && lacks != nil:
		return nil, errors.New(strings.Join(lacks, "; "))
	}
	return chosen, nil
}

func sheetNames(sheets []workbook.Sheet) string {
	names := make([]string, len(sheets))
	for i := range sheets {
		names[i] = strconv.Quote(sheets[i].Name)
	}
	return strings.Join(names, ", ")
}

// openSheet finds the header as in a CSV file. It returns nil for an empty sheet.
func openSheet(from workbook.Sheet, schema event.Schema, dialect Dialect) (*sheet, error) {
	head, widest, err := sheetHead(from)
	if err != nil || widest == 0 {
		return nil, err
	}
	s := &sheet{next: from.Rows()}
	if dialect.NoHeader { // A sheet has every column, so one row that is wide enough stands for all.
		for i := range schema {
			widest = max(widest, i+1, schema[i].ColumnNumber)
		}
		head = strings.Repeat("x,", min(widest, workbook.MaxColumns)-1) + "x"
	}
	var start int
	if s.layout, start, err = findLayout(head, true, schema, Dialect{Delimiter: ",", NoHeader: dialect.NoHeader}); err != nil {
		return nil, err
	}
	s.layout.ofSheet, s.headerRow, s.fields = true, countLines(head[:start]), make([][]*event.Field, s.layout.width)
	s.bind(schema, s.layout.bindings)
	return s, nil
}

var lineBreaks = strings.NewReplacer("\r\n", " ", "\r", " ", "\n", " ")

// sheetHead returns a sheet's first rows as CSV, each on the line of its number, and the last column with a cell.
func sheetHead(from workbook.Sheet) (head string, widest int, err error) {
	var text []byte
	for next, line := from.Rows(), 0; line < maxHeadLines && len(text) < headBytes; {
		row, err := next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return "", 0, err
		}
		if row.Cells == nil {
			continue
		}
		text, line = append(text, strings.Repeat("\n", row.Number-line-1)...), row.Number
		text = appendRow(text, row.Cells, 0, func(c *workbook.Cell) string {
			widest = max(widest, c.Column)
			return lineBreaks.Replace(c.Text)
		})
		text = append(text, '\n')
	}
	return string(text), widest, nil
}
