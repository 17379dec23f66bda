package codec

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"example.com/eddy/event"
	"example.com/eddy/internal/workbook"
)

// Outline is what a file shows of itself where no schema says what to look for.
type Outline struct {
	// Columns are the names in a CSV file's header, "" where there is none. They are nil for JSON.
	Columns []string
	// Dialect is the one that was given, with what a reader needs to find the same rows.
	Dialect Dialect

	delimiter delimiter
}

// ReadOutline reads the start of r, or of each sheet if it is a workbook.
func ReadOutline(r io.Reader, dialect Dialect) (Outline, error) {
	r, magic, err := gunzip(r)
	if err != nil {
		return Outline{}, err
	} else if magic == workbook.Magic {
		return outlineWorkbook(r, dialect)
	}
	var s Source
	start, _ := io.ReadAll(io.LimitReader(s.decodeText(r, magic, dialect), headBytes)) // Whoever reads the rows meets any error.
	head := string(start)
	if len(head) == headBytes {
		head = head[:strings.LastIndexAny(head, "\r\n")+1]
	}
	if err := refuseBinary(string(start)); err != nil {
		return Outline{}, err
	} else if s.NewReader().badText(head) != nil {
		return Outline{}, errors.New("the text has bytes that its encoding cannot read: name that with --encoding, " +
			"such as windows-1252 for a file that Excel saved in Western Europe or America")
	} else if first := byteAt(head, skipSpace(head, 0)); first == 0 || first == '<' || opensJSON(head) || objectLine.MatchString(head) {
		return Outline{Dialect: dialect}, nil // If it is not JSON, Open says what it is.
	}
	// Read by place, a file shows any delimiter that is given or that it names, and where its lines start.
	byPlace, optional := dialect, event.Field{Optional: true}
	byPlace.NoHeader = true
	l, at, err := findLayout(head, true, event.Schema{optional, optional}, byPlace)
	if err != nil {
		return Outline{}, errors.New("the file has no row of CSV or JSON in its first 1,000 lines or 1 MiB")
	}
	w := window{text: head[at:], final: true}
	best := tableIn(w, l.delimiter)
	if dialect.Delimiter == "" {
		for _, d := range slices.Backward(delimiters) { // A comma is the likeliest to be in a cell.
			if t := tableIn(w, d); t.better(best) {
				best = t
			}
		}
		// Any sentence splits at spaces, so that counts only under a header.
		if t := tableIn(w, whitespace); best.width == 1 && t.header != nil && t.rows >= best.rows/2 && t.better(best) {
			best = t
		}
	}
	if best.header == nil || !slices.Contains(delimiters, best.delimiter) {
		dialect.Delimiter = either(best.delimiter == whitespace, "whitespace", string(best.delimiter))
	}
	return best.outline(dialect), nil
}

// outlineWorkbook takes the sheet that is named, or else the one visible sheet that has a table.
func outlineWorkbook(r io.Reader, dialect Dialect) (Outline, error) {
	sheets, err := workbook.Open(r, maxWorkbookBytes)
	if err != nil {
		return Outline{}, err
	}
	var found table
	var chosen []workbook.Sheet
	for _, sheet := range sheets {
		named := strings.EqualFold(sheet.Name, dialect.Sheet)
		if !named && (dialect.Sheet != "" || sheet.Hidden) {
			continue
		}
		head, widest, err := sheetHead(sheet)
		if err != nil {
			return Outline{}, err
		}
		// A sheet's rows end at their last value, and a CSV file's are all as wide.
		var padded strings.Builder
		for line := range headLines(window{text: head, final: true}, ",") {
			padded.WriteString(strings.TrimSuffix(head[line.start:line.next], "\n") + strings.Repeat(",", max(widest-len(line.cells), 0)) + "\n")
		}
		if t := tableIn(window{text: padded.String(), final: true}, ","); t.rows > 0 && (named || len(sheets) == 1) || t.rows > 1 && t.width > 1 {
			found, chosen = t, append(chosen, sheet)
		}
	}
	switch {
	case len(chosen) == 0:
		return Outline{}, fmt.Errorf("no rows were found: give --sheet one of %s", sheetNames(sheets))
	case len(chosen) > 1:
		return Outline{}, fmt.Errorf("the sheets %s each have rows: choose one with --sheet", sheetNames(chosen))
	case len(sheets) > 1:
		dialect.Sheet = chosen[0].Name
	}
	return found.outline(dialect), nil
}

// A table is the start of a file as one delimiter divides it.
type table struct {
	delimiter   delimiter
	header      []string // Nil if no line looks like one.
	width, rows int      // The rows are those of that width, from the header on.
}

func (t table) outline(dialect Dialect) Outline {
	if dialect.NoHeader = t.header == nil; dialect.NoHeader {
		t.header = make([]string, t.width)
	}
	return Outline{t.header, dialect, t.delimiter}
}

func (t table) better(other table) bool {
	switch {
	case (t.width > 1) != (other.width > 1):
		return t.width > 1
	case t.rows != other.rows:
		return t.rows > other.rows
	}
	return t.width > other.width
}

// tableIn takes for the header the line with most names, of those as wide as the rows.
func tableIn(w window, d delimiter) table {
	t, lines := table{delimiter: d}, slices.Collect(headLines(w, d))
	widths := map[int]int{}
	for _, line := range lines {
		if widths[len(line.cells)]++; widths[len(line.cells)] >= widths[t.width] {
			t.width = len(line.cells)
		}
	}
	first, most, rivals, itsValues := 0, 0, 0, 0
	for i, line := range lines {
		// Rows may end in a delimiter that the header lacks.
		if !fits(line.cells, t.width) && (len(line.cells) != t.width-1 || t.width <= 2) {
			continue
		}
		if names, values := countNames(line.cells); names > most {
			first, most, rivals, itsValues = i, names, 0, values
		} else if names == most {
			rivals++
		}
	}
	// A header may have a few names such as 2026, if no other line is like it.
	if most > 0 && (itsValues == 0 || most > 2*itsValues && rivals == 0 && len(lines) > 1 && first < len(lines)/2) {
		t.header, lines = lines[first].cells[:filled(lines[first].cells)], lines[first:]
		t.width = len(t.header)
	}
	for _, line := range lines {
		if fits(line.cells, t.width) {
			t.rows++
		}
	}
	return t
}

// countNames counts the cells that could name a column, and those that are amounts or times.
func countNames(cells []string) (names, values int) {
	for _, cell := range cells {
		if cell == "" || meansNull(cell) {
			continue
		}
		_, notAmount := parseNumber(event.KindFloat, cell, commaLikely)
		_, notTime := parseSpelledTime(cell, nil, nil)
		if notAmount == nil || errors.Is(notAmount, errTwoReadings) || notTime == nil || len(TimeFormats(cell)) > 0 {
			values++
		} else {
			names++
		}
	}
	return names, values
}

// ParseNumber reads a cell or a JSON string as the file's reader would with that decimal mark, or with "" for none.
func (o Outline) ParseNumber(kind event.Kind, text, mark string) (v event.Value, ok bool) {
	v, err := parseNumber(kind, strings.TrimSpace(text), Dialect{Decimal: mark}.csvNotation(o.delimiter))
	return v, err == nil
}

// MeansNull reports whether text is null in any field but a string.
func (o Outline) MeansNull(text string) bool {
	return strings.TrimSpace(text) == "" || o.Columns != nil && meansNull(text)
}

// DateOrder is how a date's numbers follow one another.
type DateOrder string

// The orders.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
	YearFirst  DateOrder = "ymd"
)

// TimeFormats returns each `format` that reads text, unless its date starts with a year of four digits.
// Where the month has a name, there is at most one.
func TimeFormats(text string) map[DateOrder]string {
	if _, _, _, end := yearFirstDate(text); end >= 0 {
		return nil
	}
	r := timeReader{s: text}
	_ = r.otherDate() // It stops at the date's end, whether or not that has one reading.
	dayFirst := formatOf(text, r.i, "%d", "%m")
	formats := map[DateOrder]string{DayFirst: dayFirst, MonthFirst: formatOf(text, r.i, "%m", "%d")}
	if strings.Contains(dayFirst, "%m") && strings.Contains(dayFirst, "%y") {
		formats[YearFirst] = strings.NewReplacer("%d", "%y", "%y", "%d").Replace(dayFirst)
	}
	for order, format := range formats {
		if _, err := parseFormatted(text, format, nil); err != nil || CheckFormat(format) != nil {
			delete(formats, order)
		}
	}
	return formats
}

// SameName reports whether two names in the input fit the same field.
func SameName(a, b string) bool { return fold(a) == fold(b) }
