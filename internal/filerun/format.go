package filerun

import (
	"bytes"
	"iter"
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

type emitted struct {
	definition *event.Definition
	time       event.Time
	data       []event.Value
}

// pageEncoder appends a page of events. Each goroutine has its own.
type pageEncoder func(b []byte, events iter.Seq[emitted]) []byte

// layout is a format applied to a project's events.
type layout struct {
	format Format
	events []*event.Definition
	// columns are those of CSV: the event's name and time, and then the columns of every printed event.
	columns []string
}

func newLayout(e *engine.Engine, options Options) layout {
	l := layout{format: options.Format, events: e.Events()}
	for _, d := range l.events {
		if !slices.ContainsFunc(e.Emitters(d), func(s *strategy.Strategy) bool { return options.prints(s, d) }) {
			continue
		}
		for _, column := range codec.NewEncoder(d.Fields).Columns() {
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

func (l layout) encoder() pageEncoder {
	encoders := make([]*codec.Encoder, len(l.events))
	for i, d := range l.events {
		encoders[i] = codec.NewEncoder(d.Fields)
	}
	switch l.format {
	case CSV:
		return l.csvEncoder(encoders)
	case Table:
		return func(b []byte, events iter.Seq[emitted]) []byte { return appendTables(b, events, encoders) }
	}
	return func(b []byte, events iter.Seq[emitted]) []byte {
		for e := range events {
			b = encoders[e.definition.Index].AppendEvent(b, e.definition.Name, e.time, e.data)
		}
		return b
	}
}

func (l layout) csvEncoder(encoders []*codec.Encoder) pageEncoder {
	places := make([][]int, len(encoders)) // For each event, where each of its columns goes.
	for i, encoder := range encoders {
		for _, column := range encoder.Columns() {
			places[i] = append(places[i], slices.Index(l.columns[2:], column))
		}
	}
	cells := make([][]byte, len(l.columns)-2)
	return func(b []byte, events iter.Seq[emitted]) []byte {
		for e := range events {
			place := places[e.definition.Index]
			for text, kind := range encoders[e.definition.Index].Cells(e.data) {
				cells[place[0]], place = codec.AppendCSVCell(cells[place[0]], text, kind), place[1:]
			}
			b = e.time.Append(append(append(b, e.definition.Name...), ','))
			for i, cell := range cells {
				b, cells[i] = append(append(b, ','), cell...), cell[:0]
			}
			b = append(b, '\n')
		}
		return b
	}
}

// appendTables appends a table for each event on the page.
func appendTables(b []byte, events iter.Seq[emitted], encoders []*codec.Encoder) []byte {
	out := bytes.NewBuffer(b)
	var done []*event.Definition
	for first := range events {
		d := first.definition
		if slices.Contains(done, d) {
			continue
		}
		done = append(done, d)
		encoder, table := encoders[d.Index], tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
		line := func(cells []string) { _, _ = table.Write([]byte(strings.Join(cells, "\t") + "\n")) } // A buffer does not fail.
		line(append([]string{d.Name}, encoder.Columns()...))
		for e := range events {
			if e.definition != d {
				continue
			}
			cells := []string{e.time.String()}
			for text := range encoder.Cells(e.data) {
				cells = append(cells, strings.Map(printable, string(text)))
			}
			line(cells)
		}
		_ = table.Flush()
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
