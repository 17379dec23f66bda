package codec

import (
	"cmp"
	"errors"
	"time"
	"unicode/utf8"

	"example.com/eddy/event"
)

// Decoder reads records into rows of one schema. It is not for concurrent use.
type Decoder struct {
	root     *shape
	zone     *time.Location
	notation notation // Of amounts in strings and cells.
	// noteMark is told of the amounts that pointUntried and pointAssumed single out.
	noteMark func(comma bool)
	texts    slab[byte]        // For strings that had escapes.
	values   slab[event.Value] // For lists and objects.
	items    []event.Value     // Scratch: those of the lists that are being read.
	report
}

// A shape is what reading an object of one schema needs.
type shape struct {
	slots []slot
	spare slot // It takes the values that no field wants.
	names names
	split []splitTime
	// keys are those that JSON objects have had, by their leads.
	keys map[string]*key
	// start comes before an object's first key, and stranger stands in for those that are not remembered.
	start, stranger key
	// members is how many the last object had.
	members int
}

// A slot is a field, or the item of a list, with its token from the record in hand.
type slot struct {
	token
	rank  rank // Of the name that gave the token.
	clash bool // Another name fitted as well.

	kind        event.Kind
	constrained bool
	verbatim    bool // Any text is its value.
	field       *event.Field
	object      *shape    // Of an object.
	item        *slot     // Of a list.
	date        *lastDate // Of a time without a format.
}

// A token is a value's text, before it has a type.
type token struct {
	text string
	form form
}

type form uint8

const (
	formNull    form = iota
	formString       // A JSON string, unescaped.
	formCell         // A CSV cell that is not empty.
	formLiteral      // A JSON number, true or false.
	formList         // JSON, known to be well formed.
	formObject       // The same.
	formScanned      // An object whose fields have their tokens: from a list's scan, or from columns of their own.
)

// NewDecoder returns a decoder for schema, which must not change afterwards.
// Times without an offset are in zone; nil is UTC.
func NewDecoder(schema event.Schema, zone *time.Location) *Decoder {
	return &Decoder{root: newShape(schema), zone: cmp.Or(zone, time.UTC)}
}

func newShape(schema event.Schema) *shape {
	s := &shape{slots: make([]slot, len(schema)), names: newNames(schema), split: splitTimes(schema), keys: map[string]*key{}}
	for i := range schema {
		s.slots[i] = newSlot(&schema[i])
	}
	return s
}

func newSlot(f *event.Field) slot {
	s := slot{field: f, kind: f.Type.Kind, constrained: constrained(f)}
	switch s.kind {
	case event.KindString:
		s.verbatim = !s.constrained
	case event.KindTime:
		if f.Format == "" {
			s.date = new(lastDate)
		}
	case event.KindObject:
		s.object = newShape(f.Type.Fields)
	case event.KindList:
		item := newSlot(f.Type.Item)
		s.item = &item
	}
	return s
}

// JSON fills row[:len(schema)] from one JSON object, applying defaults and all
// field rules. The error is [Problems], and then the row is not to be used.
// Strings point into object, which JSON never modifies and the caller must not
// either while it keeps them.
func (d *Decoder) JSON(object []byte, row []event.Value) error {
	switch {
	case len(object) > MaxRecordBytes:
		return Problems{tooLong}
	case !utf8.Valid(object):
		return Problems{notUTF8}
	}
	text := event.Text(object)
	end, err := d.scanObject(d.root, text)
	if err == nil && skipSpace(text, end) < len(text) {
		err = syntaxError(text, skipSpace(text, end), "nothing after the object's }")
	}
	if err != nil {
		d.root.clear()
		return Problems{err.Error()}
	}
	return d.fillRecord(text, row)
}

// fill turns the shape's tokens into values and clears them, reporting every
// problem. It returns how many fields a JSON object named.
func (d *Decoder) fill(s *shape, row []event.Value) (named int) {
	slots := s.slots
	row = row[:len(slots)]
	for i := range slots {
		slot := &slots[i]
		if slot.rank != unmatched {
			named++
		}
		switch {
		case slot.clash:
			d.add(step{field: slot.field}, "it is given twice, or by a name that fits two fields: give it once, spelled as declared")
		case slot.verbatim && slot.form >= formString && slot.form <= formLiteral:
			row[i] = event.StringValue(slot.text)
		default:
			row[i] = d.value(slot, 0)
		}
		slot.form, slot.rank, slot.clash = formNull, unmatched, false
	}
	for _, split := range s.split {
		d.join(s, split, row)
	}
	return named
}

// value gives a slot's token its type, default and rules. item is as in [step].
func (d *Decoder) value(s *slot, item int) event.Value {
	var v event.Value
	var err error
	switch {
	case s.form == formNull:
	case s.form == formLiteral && s.kind.IsNumber():
		v, err = parsePlain(s.kind, s.text)
	case s.form >= formList || s.form == formCell && s.kind >= event.KindList:
		v, err = d.composite(s, step{field: s.field, item: item})
	default:
		if s.date != nil {
			if t, err := parseSpelledTime(s.text, d.zone, s.date); err == nil {
				v = event.TimeValue(t)
				break
			}
		}
		v, err = parseScalar(s.field, s.text, d.zone, d.notation) // It trims the text, and takes a blank for null.
	}
	if err == nil && !v.IsNull() && !s.constrained {
		return v
	}
	return d.settle(s, step{field: s.field, item: item}, v, err)
}

// settle reports a token that could not be read, or gives its value the field's default and rules.
func (d *Decoder) settle(s *slot, at step, v event.Value, err error) event.Value {
	if comma := errors.Is(err, errShowsComma); comma || errors.Is(err, errAssumesPoint) {
		if d.noteMark(comma); !comma {
			d.notation = pointAssumed
		}
		v, err = parseScalar(s.field, s.text, d.zone, pointLikely)
	}
	if err != nil {
		if v = (event.Value{}); s.form != formCell || !meansNull(s.text) {
			d.add(at, unreadable(s.field, d.show(at, s.text), err).Error())
			return v
		}
	}
	if v.IsNull() {
		v = s.field.Default
	}
	if s.constrained || v.IsNull() {
		d.check(at, v)
	}
	return v
}

var errNotSingle = errors.New("give a single value, or change the field's type")

func (d *Decoder) composite(s *slot, at step) (event.Value, error) {
	if s.form != formCell {
		return d.nested(s, s.token, at)
	}
	t, end, err := d.scanValue(s.text, 0, len(d.path)+1)
	if err != nil {
		return event.Value{}, err
	} else if skipSpace(s.text, end) < len(s.text) {
		return event.Value{}, errNotScalar
	}
	defer func(n notation) { d.notation = n }(d.notation)
	if d.notation == commaOnly {
		d.notation = commaLikely // As in a JSON file.
	}
	return d.nested(s, t, at)
}

func (d *Decoder) nested(s *slot, t token, at step) (event.Value, error) {
	d.enter(at)
	defer d.leave()
	switch {
	case s.kind == event.KindList && t.form == formList:
		return d.list(s.item, t.text), nil
	case s.kind == event.KindObject && t.form >= formObject:
		if t.form == formObject {
			_, _ = d.scanObject(s.object, t.text) // It is well formed.
		}
		fields := d.values.take(len(s.object.slots))
		d.fill(s.object, fields)
		return event.ObjectValue(fields), nil
	case s.kind >= event.KindList:
		return event.Value{}, errNotScalar
	}
	return event.Value{}, errNotSingle
}

// list reads a JSON array that is known to be well formed.
func (d *Decoder) list(item *slot, text string) event.Value {
	first := len(d.items)
	for i := skipSpace(text, 1); text[i] != ']'; {
		if item.object != nil && text[i] == '{' { // One pass finds both its tokens and its end.
			size, _ := d.scanObject(item.object, text[i:])
			item.token, i = token{text[i : i+size], formScanned}, i+size
		} else {
			item.token, i, _ = d.scanValue(text, i, 0)
		}
		v := event.StringValue(item.text)
		if !item.verbatim || item.form != formString {
			v = d.value(item, len(d.items)-first+1)
		}
		d.items = append(d.items, v)
		if i = skipSpace(text, i); text[i] == ',' {
			i = skipSpace(text, i+1)
		}
	}
	items := d.values.take(len(d.items) - first)
	copy(items, d.items[first:])
	d.items = d.items[:first]
	return event.ListValue(items)
}
