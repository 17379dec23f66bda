package filerun

import (
	"bytes"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/strategy"
)

// Format is how emitted events are printed.
type Format string

// The formats.
const (
	JSON  Format = "json"
	CSV   Format = "csv"
	Table Format = "table"
)

// lineEncoder appends an event as a line. It is for one definition and one goroutine.
type lineEncoder func(b []byte, e *event.Event) []byte

// layout is a format applied to a project's events.
type layout struct {
	format Format
	// headings are those of tables, by event.
	headings map[string][]byte
	// columns are those of CSV: the event's name and time, and then the columns of every printed event.
	columns []string
}

func newLayout(e *engine.Engine, options Options) layout {
	l := layout{format: options.Format, headings: map[string][]byte{}}
	for _, d := range e.Events() {
		if !slices.ContainsFunc(e.Emitters(d), func(s *strategy.Strategy) bool { return options.prints(s, d) }) {
			continue
		}
		columns := codec.NewEncoder(d.Fields).Columns()
		l.headings[d.Name] = []byte(strings.Join(append([]string{d.Name}, columns...), "\t") + "\n")
		for _, column := range columns {
			if !slices.Contains(l.columns, column) {
				l.columns = append(l.columns, column)
			}
		}
	}
	for _, column := range []string{"time", "eventType"} {
		if slices.Contains(l.columns, column) {
			column = "event." + column
		}
		l.columns = slices.Insert(l.columns, 0, column)
	}
	return l
}

func (o *Options) prints(from *strategy.Strategy, d *event.Definition) bool {
	if o.strategies != nil {
		return slices.Contains(o.strategies, from.Name)
	}
	return o.Only == d.Name || o.Only == "" && !from.Shadow
}

func (l layout) header() (b []byte) {
	if l.format != CSV {
		return nil
	}
	for _, column := range l.columns {
		b = append(codec.AppendCSVCell(b, []byte(column), event.KindString), ',')
	}
	b[len(b)-1] = '\n'
	return b
}

func (l layout) encoder(d *event.Definition) lineEncoder {
	encoder := codec.NewEncoder(d.Fields)
	switch l.format {
	case packed:
		return appendPacked
	case CSV:
		return l.csvEncoder(encoder)
	case Table:
		return func(b []byte, e *event.Event) []byte {
			b = e.Time.Append(append(append(b, d.Name...), '\t'))
			for text := range encoder.Cells(e.Data) {
				b = append(append(b, '\t'), bytes.Map(printable, text)...)
			}
			return append(b, '\n')
		}
	}
	return func(b []byte, e *event.Event) []byte { return encoder.AppendEvent(b, d.Name, e.Time, e.Data) }
}

func (l layout) csvEncoder(encoder *codec.Encoder) lineEncoder {
	var places []int // Where each of the event's columns goes.
	for _, column := range encoder.Columns() {
		places = append(places, slices.Index(l.columns[2:], column))
	}
	cells := make([][]byte, len(l.columns)-2)
	return func(b []byte, e *event.Event) []byte {
		place := places
		for text, kind := range encoder.Cells(e.Data) {
			cells[place[0]], place = codec.AppendCSVCell(cells[place[0]], text, kind), place[1:]
		}
		b = e.Time.Append(append(append(b, e.Definition.Name...), ','))
		for i, cell := range cells {
			b, cells[i] = append(append(b, ','), cell...), cell[:0]
		}
		return append(b, '\n')
	}
}

// page returns lines as they are or, as tables, one for each event that they name in their first cell.
func (l layout) page(lines []byte) []byte {
	if l.format != Table {
		return lines
	}
	var names []string
	tables := map[string][]byte{}
	for line := range bytes.Lines(lines) {
		name, cells, _ := bytes.Cut(line, []byte("\t"))
		if tables[string(name)] == nil {
			names, tables[string(name)] = append(names, string(name)), bytes.Clone(l.headings[string(name)])
		}
		tables[string(name)] = append(tables[string(name)], cells...)
	}
	out := new(bytes.Buffer)
	for _, name := range names {
		aligned := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
		_, _ = aligned.Write(tables[name]) // A buffer does not fail.
		_ = aligned.Flush()
		out.WriteByte('\n')
	}
	return out.Bytes()
}

// printable keeps users' text from steering a terminal.
func printable(r rune) rune {
	switch {
	case unicode.IsSpace(r):
		return ' '
	case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
		return unicode.ReplacementChar
	}
	return r
}
