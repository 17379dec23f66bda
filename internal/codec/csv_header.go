package codec

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/eddy/event"
	"example.com/eddy/internal/suggest"
)

// maxHeadLines is how many lines are searched for a header, or sampled where there is none.
const maxHeadLines = 1000

var errNoHeader = errors.New("no header found")

var delimiters = []delimiter{",", ";", "\t", "|"}

// A layout is how the rows of one CSV file fill a schema.
type layout struct {
	delimiter delimiter
	header    []string // Nil if the file has none.
	width     int
	bindings  []binding
	skipped   int
	ofSheet   bool // Its rows are known, so no quote is stray.
}

// A binding says where a field's text is.
type binding struct {
	column int       // From 1; 0 if there is none.
	fields []binding // Of an object that is spread over columns named A.B.
}

// findLayout returns the layout of the file that starts with head, and where its rows start.
func findLayout(head string, whole bool, schema event.Schema, dialect Dialect) (l *layout, start int, err error) {
	if !whole {
		head = head[:strings.LastIndexAny(strings.TrimSuffix(head, "\r"), "\r\n")+1]
	}
	given, _ := dialect.delimiter()
	w := window{text: head, final: true}
	// Excel names the delimiter in a line of its own.
	if line := strings.Trim(head[:w.lineEnd(0)], `"`); len(line) > len("sep=") && strings.EqualFold(line[:len("sep=")], "sep=") {
		r, _ := utf8.DecodeRuneInString(line[len("sep="):])
		if named, err := (Dialect{Delimiter: string(r)}).delimiter(); err == nil {
			if w.at = w.pastBreak(w.lineEnd(0)); given == "" {
				given = named
			}
		}
	}
	rounds := [][]delimiter{delimiters, {whitespace}}
	if given != "" {
		rounds = [][]delimiter{{given}}
	} else if dialect.Decimal == "," { // Where one column shows no delimiter, a comma is not it.
		rounds[0] = slices.Concat(delimiters[1:], delimiters[:1])
	}
	if dialect.NoHeader {
		l, err = layoutByPlace(w, schema, rounds[0])
		return l, w.at, err
	}
	return layoutByHeader(w, schema, rounds)
}

// A headLine is a row near the start of a file, as one delimiter divides it.
type headLine struct {
	start, next int
	cells       []string
}

func headLines(w window, d delimiter) iter.Seq[headLine] {
	return func(yield func(headLine) bool) {
		f := csvFramer{delimiter: d}
		for n := 0; n < maxHeadLines && w.at < len(w.text); n++ {
			end := w.lineEnd(w.at)
			cells, err := d.split(nil, w.text[w.at:end])
			next := w.pastBreak(end)
			row := headLine{w.at, next, cells}
			if err != nil {
				end = f.rowEnd(&w, end)
				row.next = w.pastBreak(end)
				row.cells, err = d.split(nil, w.text[w.at:end])
			}
			if w.at = next; err == nil && filled(row.cells) > 0 && !yield(row) {
				return
			}
		}
	}
}

// A candidate is a line that may be the header.
type candidate struct {
	headLine
	delimiter delimiter
	bindings  []binding
	found     int
	missing   []string
	clash     error
}

func (c *candidate) complete() bool { return len(c.missing) == 0 && c.found > 0 }

// better reports whether c is more of a header than best.
func (c *candidate) better(best *candidate, anyRequired bool) bool {
	switch {
	case c.complete() != best.complete():
		return c.complete()
	case c.start != best.start && c.complete() && anyRequired:
		return c.start < best.start
	case c.found != best.found:
		return c.found > best.found
	case c.start != best.start && c.found > 0:
		return c.start < best.start
	}
	return filled(c.cells) > filled(best.cells)
}

func layoutByHeader(w window, schema event.Schema, rounds [][]delimiter) (*layout, int, error) {
	root := newShape(schema)
	anyRequired := slices.ContainsFunc(root.slots, func(s slot) bool { return required(s.field) })
	var best candidate
	for round, choices := range rounds {
		for _, d := range choices {
			for line := range headLines(w, d) {
				if best.complete() && line.start > best.start && (anyRequired || best.found >= len(schema)) {
					break
				}
				c := candidate{headLine: line, delimiter: d}
				c.bindings = c.bind(root, line.cells, "")
				if len(schema) == 0 {
					c.found, anyRequired = 1, true // Any first line will do.
				}
				// Any sentence splits at spaces, so that counts only if it names fields.
				if (round == 0 || c.found > best.found) && c.better(&best, anyRequired) {
					best = c
				}
			}
		}
		if best.complete() {
			break
		}
	}
	switch {
	case !best.complete():
		return nil, 0, best.notHeader(w.text, schema)
	case best.clash != nil:
		return nil, 0, fmt.Errorf("in the header on line %d, %w", countLines(w.text[:best.start])+1, best.clash)
	}
	l := &layout{delimiter: best.delimiter, header: best.cells, width: filled(best.cells), bindings: best.bindings}
	for _, b := range l.bindings {
		l.width = max(l.width, b.column)
	}
	for title := range strings.FieldsFuncSeq(w.text[w.at:best.start], func(r rune) bool { return r == '\n' || r == '\r' }) {
		if strings.Trim(title, " \t\""+string(l.delimiter)) != "" {
			l.skipped++
		}
	}
	return l, best.next, nil
}

// bind matches a shape's fields to names, and notes what is missing or in doubt.
func (c *candidate) bind(s *shape, header []string, path string) []binding {
	bindings := make([]binding, len(s.slots))
	ranks, rivals := make([]rank, len(s.slots)), make([]int, len(s.slots))
	inner := make([][]string, len(s.slots))
	for column, name := range header {
		m := s.names.find(name, loose)
		for _, i := range m.slots {
			if m.rank > ranks[i] {
				if bindings[i].column, ranks[i], rivals[i] = column+1, m.rank, 0; m.torn {
					rivals[i] = column + 1
				}
			} else if m.rank == ranks[i] {
				rivals[i] = column + 1
			}
		}
		if outer, rest, dotted := strings.Cut(name, "."); dotted && m.rank == unmatched {
			for _, i := range s.names.find(outer, loose).slots {
				if inner[i] == nil {
					inner[i] = make([]string, len(header))
				}
				inner[i][column] = rest
			}
		}
	}
	for i := range s.slots {
		f, b := s.slots[i].field, &bindings[i]
		switch {
		case f.ColumnNumber > 0:
			// A title has no cell there. The first column may be unnamed, as an index is.
			if b.column = 0; f.ColumnNumber <= filled(header) {
				b.column = f.ColumnNumber
			}
		case rivals[i] == b.column && b.column > 0:
			c.clash = fmt.Errorf("column %d fits %s%s and another field: spell it as one is declared", b.column, path, f.Name)
		case rivals[i] > 0:
			c.clash = fmt.Errorf("columns %d and %d both fit the field %s%s: rename one, or give the field `column: %[1]d`",
				b.column, rivals[i], path, f.Name)
		case b.column == 0 && inner[i] != nil && s.slots[i].object != nil:
			b.fields = c.bind(s.slots[i].object, inner[i], path+f.Name+".")
			continue
		}
		switch {
		case b.column > 0:
			c.found++
		case required(f) && f.ColumnNumber > 0:
			c.missing = append(c.missing, fmt.Sprintf("%s%s (column %d)", path, f.Name, f.ColumnNumber))
		case required(f):
			c.missing = append(c.missing, path+inputName(f))
		}
	}
	return bindings
}

// notHeader explains why the closest line is not the header.
func (c *candidate) notHeader(head string, schema event.Schema) error {
	var spare []string
	for i, name := range c.cells[:min(len(c.cells), maxSuggestedFrom)] {
		if len(name) <= maxLeadBytes && !slices.ContainsFunc(c.bindings, func(b binding) bool { return b.column == i+1 }) {
			spare = append(spare, name)
		}
	}
	missing := slices.Clone(c.missing)
	for i, name := range missing {
		if closest := suggest.Closest(name, spare); closest != "" {
			missing[i] += fmt.Sprintf(" (is %s meant?)", show(closest, false))
		}
	}
	line, fix := countLines(head[:c.start])+1, "rename the column, or give the field a `column`"
	switch {
	case !utf8.ValidString(head[c.start:c.next]):
		fix = notUTF8
	case c.found == 0:
		fix = "add a header, give the fields a `column`, or set `csv: {header: false}`; " +
			"if cells are not divided by commas, semicolons, tabs or bars, set `delimiter` or --delimiter"
	}
	switch {
	case c.cells == nil:
		return fmt.Errorf("%w: the file has no row of CSV or JSON in its first 1,000 lines or 1 MiB", errNoHeader)
	case len(missing) == 0:
		return fmt.Errorf("%w: no line names any of %s: %s", errNoHeader, strings.Join(schema.Names(), ", "), fix)
	}
	return fmt.Errorf("%w: the closest is line %d, which lacks %s: %s", errNoHeader, line, strings.Join(missing, ", "), fix)
}

// layoutByPlace takes the delimiter and width that most rows share, of those that are wide enough.
func layoutByPlace(w window, schema event.Schema, choices []delimiter) (*layout, error) {
	l := &layout{bindings: make([]binding, len(schema))}
	taken, need := map[int]string{}, 1
	for i := range schema {
		f, column := &schema[i], i+1
		if f.ColumnNumber > 0 {
			column = f.ColumnNumber
		}
		if other, ok := taken[column]; ok && (f.ColumnNumber == 0 || schema[schema.Index(other)].ColumnNumber == 0) {
			return nil, fmt.Errorf("the fields %s and %s would both read column %d: give each a `column` number", other, f.Name, column)
		}
		if l.bindings[i].column, taken[column] = column, f.Name; required(f) {
			need = max(need, column)
		}
	}
	most := 0
	for _, d := range choices {
		rows := map[int]int{}
		for line := range headLines(w, d) {
			width := len(line.cells)
			// One cell shows no delimiter, so any that divides the rows beats it.
			if rows[width]++; width >= need && (rows[width] > most && (width > 1 || l.width <= 1) || l.width == 1 && width > 1 && len(schema) > 1) {
				l.delimiter, l.width, most = d, width, rows[width]
			}
		}
	}
	if most == 0 {
		return nil, fmt.Errorf("no row has the %d cells that the fields need: set `delimiter` or --delimiter, or correct the fields' `column`", need)
	}
	return l, nil
}
