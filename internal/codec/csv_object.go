package codec

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"example.com/eddy/event"
)

// A Restater writes the records of one [Reader] as JSON objects that mean the same
// to a [Decoder], which knows nothing of the file's header or dialect. Whatever the
// fields do not declare is kept. It is not for concurrent use.
type Restater struct {
	reader   *Reader
	notation notation
	// plain reads back each object, so that none goes out with another meaning.
	plain *Decoder
	row   []event.Value
	// spare has a name for each column that no field reads, and "" for the others.
	spare []string
	cells []string
}

// NewRestater returns a restater for the records that r yields.
func (s *Source) NewRestater(r *Reader) *Restater {
	w := &Restater{reader: r, notation: s.notation, plain: NewDecoder(s.schema, s.zone), row: make([]event.Value, len(s.schema))}
	if l := s.csv; l != nil {
		taken := map[string]bool{}
		for i := range l.width {
			name := ""
			if i < len(l.header) {
				name = strings.ToValidUTF8(l.header[i], "\uFFFD")
			}
			for name == "" || taken[name] || w.plain.root.names.find(name, looseOwnName).rank != unmatched {
				name = strings.TrimSpace("column " + strconv.Itoa(i+1) + " " + name)
			}
			w.spare, taken[name] = append(w.spare, name), true
		}
		w.claim(l.bindings)
	}
	return w
}

func (w *Restater) claim(bindings []binding) {
	for _, b := range bindings {
		if w.claim(b.fields); b.column > 0 && b.column <= len(w.spare) {
			w.spare[b.column-1] = ""
		}
	}
}

// Append appends the record in hand. If it returns no error, a decoder reads from
// that the record's own row. If it returns one, which is the record's if it has
// any, a decoder refuses it: it is an object as far as the record could be read,
// or else a string with the record's text.
func (w *Restater) Append(b []byte, record *Record) ([]byte, error) {
	start, text, cause := len(b), event.Text(record.Raw), record.Err
	if b, ok := w.object(b, text); ok {
		switch err := w.plain.JSON(b[start:], w.row); {
		case err != nil && cause != nil:
			return b, cause
		case err != nil:
			return b, err
		case cause == nil && slices.EqualFunc(w.row, record.Row, event.Value.Equal):
			return b, nil
		}
	}
	if cause == nil {
		cause = Problems{"the row would mean something else as JSON: give each field a column of its own"}
	}
	return appendString(b, strings.ToValidUTF8(text, "\uFFFD")), cause
}

// unreadableAmount opens the object that stands for an amount whose dialect is in doubt.
const unreadableAmount = `{"unreadable":`

// HidesCause reports whether a decoder would refuse a bad record, as restated, for another reason than its own.
func HidesCause(restated []byte) bool {
	return restated[0] != '{' || bytes.Contains(restated, []byte(unreadableAmount))
}

func (w *Restater) object(b []byte, text string) (_ []byte, ok bool) {
	r, root := w.reader, w.plain.root
	if r.badText(text) != nil {
		return b, false
	}
	if r.csv == nil {
		t, end, err := w.plain.scanValue(text, 0, 0)
		if err != nil || t.form != formObject || skipSpace(text, end) < len(text) {
			return b, false
		}
		return w.appendJSON(b, &slot{kind: event.KindObject, object: root}, t.text, w.notation), true
	}
	var err error
	if w.cells, err = r.csv.delimiter.split(w.cells[:0], strings.TrimPrefix(text, byteOrderMark)); err != nil || !fits(w.cells, r.csv.width) {
		return b, false
	}
	b = w.appendColumns(append(b, '{'), root, r.csv.bindings)
	for i, name := range w.spare {
		if name != "" && w.cells[i] != "" {
			b = appendString(appendKey(b, name), w.cells[i])
		}
	}
	return append(b, '}'), true
}

// appendKey starts a member of the object that b ends in.
func appendKey(b []byte, name string) []byte {
	if b[len(b)-1] != '{' {
		b = append(b, ',')
	}
	return append(appendString(b, name), ':')
}

// appendColumns appends a member for each field whose cell is not empty.
func (w *Restater) appendColumns(b []byte, s *shape, bindings []binding) []byte {
	for i, bound := range bindings {
		slot := &s.slots[i]
		name := inputName(slot.field)
		if slot.field.Column != "" && len(s.names.find(name, looseOwnName).slots) > 1 {
			name = slot.field.Name // Fields that share a column may differ in type.
		}
		if uint(bound.column-1) < uint(len(w.cells)) && w.cells[bound.column-1] != "" {
			b = w.appendCell(appendKey(b, name), slot, w.cells[bound.column-1])
		} else if bound.fields != nil {
			start := len(b)
			b = append(appendKey(b, name), '{')
			if b = w.appendColumns(b, slot.object, bound.fields); b[len(b)-1] == '{' {
				b = b[:start] // An object without any cell is null.
			} else {
				b = append(b, '}')
			}
		}
	}
	return b
}

func (w *Restater) appendCell(b []byte, s *slot, cell string) []byte {
	n := w.notation
	if s.kind >= event.KindList {
		if t, end, err := w.plain.scanValue(cell, 0, 1); err == nil && t.form >= formList && skipSpace(cell, end) == len(cell) {
			return w.appendJSON(b, s, t.text, min(n, commaLikely))
		}
	}
	if s.kind != event.KindString && meansNull(cell) {
		if _, err := parseScalar(s.field, cell, w.plain.zone, n); err != nil {
			return append(b, "null"...)
		}
	}
	return appendText(b, s, cell, n)
}

// appendText appends a cell or a string. Only the reading of a number depends on the dialect.
func appendText(b []byte, s *slot, text string, n notation) []byte {
	if !s.kind.IsNumber() {
		return appendString(b, text)
	}
	if v, err := parseScalar(s.field, text, nil, n); err == nil && v.IsNull() {
		return append(b, "null"...)
	} else if err == nil {
		return v.Append(b)
	}
	for other := range commaOnly + 1 {
		if _, err := parseScalar(s.field, text, nil, other); err == nil {
			// It must stay unreadable under any dialect, also when the rest of its row has been corrected.
			return append(appendString(append(b, unreadableAmount...), text), '}')
		}
	}
	return appendString(b, text)
}

// appendJSON appends well-formed JSON, with the amounts in its strings made plain.
func (w *Restater) appendJSON(b []byte, s *slot, text string, n notation) []byte {
	d := w.plain
	// value appends from at, which is where the text has been copied to, to the end of the value at i.
	at := 0
	value := func(s *slot, i int) (end int) {
		i = skipSpace(text, i)
		_, end, _ = d.scanValue(text, i, 0)
		if s != nil {
			b, at = w.appendJSON(append(b, text[at:i]...), s, text[i:end], n), end
		}
		return end
	}
	switch {
	case n == pointLikely:
	case text[0] == '"' && s.kind.IsNumber():
		t, _, _ := d.scanValue(text, 0, 0)
		return appendText(b, s, t.text, n)
	case text[0] == '[' && s.item != nil:
		for i := skipSpace(text, 1); text[i] != ']'; {
			if i = skipSpace(text, value(s.item, i)); text[i] == ',' {
				i++
			}
		}
	case text[0] == '{' && s.object != nil:
		for name, i, more, _ := d.scanKey(text, 0, true); more; name, i, more, _ = d.scanKey(text, i, false) {
			var field *slot
			if m := s.object.names.find(name, looseOwnName); m.rank != unmatched {
				field = &s.object.slots[m.slots[0]]
			}
			i = value(field, i)
		}
	}
	return append(b, text[at:]...)
}
