package codec

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"strings"

	"github.com/go-faster/jx"

	"example.com/eddy/event"
)

// Encoder writes rows of one schema. It is not for concurrent use.
type Encoder struct {
	row column
	// The last event's name, the start of its line, and its time.
	name    string
	opening []byte
	time    timeCache
	cell    []byte
}

// A column writes the values of one field, or the items of one list.
type column struct {
	name   string
	lead   phrase // `"Name":`, after a comma unless it is the first.
	fields []column
	item   *column
	time   timeCache
	event  *timeCache // A field often repeats its event's time.
}

// timeCache keeps the text of the last time, as the rows of one window share theirs.
type timeCache struct {
	last   event.Time
	quoted []byte
}

func (c *timeCache) format(t event.Time) []byte {
	if t != c.last {
		c.set(t)
	}
	return c.quoted
}

func (c *timeCache) set(t event.Time) {
	c.last, c.quoted = t, append(t.Append(append(c.quoted[:0], '"')), '"')
}

// NewEncoder returns an encoder for rows that have at least the schema's slots.
func NewEncoder(schema event.Schema) *Encoder {
	e := &Encoder{}
	e.time.set(0)
	e.row = e.newColumn(event.ObjectOf(schema))
	return e
}

func (e *Encoder) newColumn(t event.Type) column {
	c := column{event: &e.time}
	c.time.set(0)
	if t.Item != nil {
		item := e.newColumn(t.Item.Type)
		c.item = &item
	}
	for i, f := range t.Fields {
		field := e.newColumn(f.Type)
		field.name, field.lead = f.Name, newPhrase(either(i == 0, "", ",")+string(appendString(nil, f.Name))+":")
		c.fields = append(c.fields, field)
	}
	return c
}

// AppendJSON appends row as one object. Numbers keep every digit, times are
// RFC 3339 in UTC, durations are strings such as "1h30m", and nulls are written.
func (e *Encoder) AppendJSON(b []byte, row []event.Value) []byte { return e.row.appendObject(b, row) }

// AppendValue appends one value of a type, as [Encoder.AppendJSON] would. For many, an encoder is faster.
func AppendValue(b []byte, t event.Type, v event.Value) []byte {
	c := new(Encoder).newColumn(t)
	return c.appendValue(b, v)
}

// AppendEvent appends {"eventType":…,"time":…,"data":{…}} and a newline.
func (e *Encoder) AppendEvent(b []byte, name string, t event.Time, row []event.Value) []byte {
	if name != e.name || e.opening == nil {
		e.name, e.opening = name, append(appendString([]byte(`{"eventType":`), name), `,"time":`...)
	}
	b = append(append(b, e.opening...), e.time.format(t)...)
	b = append(b, `,"data":`...)
	return append(e.row.appendObject(b, row), '}', '\n')
}

func (c *column) appendObject(b []byte, values []event.Value) []byte {
	b = append(b, '{')
	fields := c.fields
	for i, v := range values[:len(fields)] {
		f := &fields[i]
		switch b = f.lead.append(b); v.Kind() { // The commonest kinds are spared a call.
		case event.KindString:
			b = appendString(b, v.Str())
		case event.KindDecimal:
			b = v.Decimal().Append(b)
		case event.KindTime:
			b = append(b, f.quoted(v.Time())...)
		default:
			b = f.appendValue(b, v)
		}
	}
	return append(b, '}')
}

func (c *column) appendValue(b []byte, v event.Value) []byte {
	switch v.Kind() {
	case event.KindString:
		return appendString(b, v.Str())
	case event.KindTime:
		return append(b, c.quoted(v.Time())...)
	case event.KindDuration:
		return append(v.Append(append(b, '"')), '"')
	case event.KindObject:
		return c.appendObject(b, v.Items())
	case event.KindList:
		b = append(b, '[')
		for i, item := range v.Items() {
			if i > 0 {
				b = append(b, ',')
			}
			b = c.item.appendValue(b, item)
		}
		return append(b, ']')
	default:
		return v.Append(b)
	}
}

func (c *column) quoted(t event.Time) []byte {
	if t == c.event.last {
		return c.event.quoted
	}
	return c.time.format(t)
}

func appendString(b []byte, s string) []byte {
	if len(s) < 8 {
		// The closing quote is the first byte that is not plain.
		if w := shortWord(s) | '"'<<(8*len(s)); bits.TrailingZeros64(unplain(w))/8 == len(s) {
			return binary.LittleEndian.AppendUint64(append(b, '"'), w)[:len(b)+len(s)+2]
		}
	} else if plainEnd(s, 0) == len(s) {
		return append(append(append(b, '"'), s...), '"')
	}
	w := jx.Writer{Buf: b}
	w.Str(s)
	return w.Buf
}

// Columns names the cells of a row. The fields of an object A are A.B, A.C and so on.
func (e *Encoder) Columns() []string { return e.row.appendNames(nil, "") }

func (c *column) appendNames(names []string, prefix string) []string {
	for i := range c.fields {
		if f := &c.fields[i]; len(f.fields) > 0 {
			names = f.appendNames(names, prefix+f.name+".")
		} else {
			names = append(names, prefix+f.name)
		}
	}
	return names
}

// Cells yields the text of each of [Encoder.Columns] and the kind of its value.
// A list is JSON, and null is empty. The text is lent until the next is yielded,
// and must not be changed.
func (e *Encoder) Cells(row []event.Value) iter.Seq2[[]byte, event.Kind] {
	return func(yield func([]byte, event.Kind) bool) { e.cells(&e.row, row, yield) }
}

func (e *Encoder) cells(c *column, values []event.Value, yield func([]byte, event.Kind) bool) bool {
	for i := range c.fields {
		var v event.Value
		if values != nil { // The fields of a null object are null.
			v = values[i]
		}
		if f := &c.fields[i]; len(f.fields) > 0 {
			if !e.cells(f, v.Items(), yield) {
				return false
			}
		} else if !yield(e.cellText(f, v), v.Kind()) {
			return false
		}
	}
	return true
}

func (e *Encoder) cellText(c *column, v event.Value) []byte {
	switch v.Kind() {
	case event.KindNull:
		return nil
	case event.KindTime:
		quoted := c.time.format(v.Time())
		return quoted[1 : len(quoted)-1]
	case event.KindList, event.KindObject:
		e.cell = c.appendValue(e.cell[:0], v)
	default:
		e.cell = v.Append(e.cell[:0])
	}
	return e.cell
}

// AppendCSVHeader appends [Encoder.Columns] as a line of CSV.
func (e *Encoder) AppendCSVHeader(b []byte) []byte {
	for i, name := range e.Columns() {
		b = AppendCSVCell(append(b, either(i == 0, "", ",")...), []byte(name), event.KindString)
	}
	return append(b, '\n')
}

// AppendCSV appends [Encoder.Cells] as a line of CSV.
func (e *Encoder) AppendCSV(b []byte, row []event.Value) []byte {
	comma := ""
	for text, kind := range e.Cells(row) {
		b, comma = AppendCSVCell(append(b, comma...), text, kind), ","
	}
	return append(b, '\n')
}

// AppendCSVCell appends the text of a value of that kind, quoted as RFC 4180
// asks. A string that a spreadsheet would take for a formula gets a leading
// apostrophe; a number never does.
func AppendCSVCell(b, text []byte, kind event.Kind) []byte {
	if len(text) == 0 || kind != event.KindString && kind < event.KindList {
		return append(b, text...)
	}
	// Semicolons and tabs divide cells in some spreadsheets, and padding outside quotes is dropped.
	quoted := text[0] == ' ' || text[len(text)-1] == ' ' || strings.ContainsAny(event.Text(text), "\",;\t\r\n")
	if quoted {
		b = append(b, '"')
	}
	if strings.IndexByte("=+-@\t\r", byteAt(strings.TrimLeft(event.Text(text), " \n"), 0)) >= 0 {
		b = append(b, '\'')
	}
	if !quoted {
		return append(b, text...)
	}
	for _, c := range text {
		if b = append(b, c); c == '"' {
			b = append(b, '"')
		}
	}
	return append(b, '"')
}
