package codec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/eddy/event"
	"example.com/eddy/internal/suggest"
)

// MaxContextEntries is how many names an envelope's context may have.
const MaxContextEntries = 64

// Envelope is what a sender wrote around a payload, as text. What was left out is empty.
type Envelope struct {
	Event, Type, Subtype, Purpose, Source, Channel string
	ExternalID, ReferenceKey, ReferenceValue, Time string
	// Context must not be changed, as envelopes share it.
	Context map[string]string
	// Data is a JSON object that is known to be well formed, or nil.
	Data []byte
	// Raw is the text of the whole, or the first KiB of one that is too long.
	Raw []byte
	// Problems are why it is not to be taken. The rest is then what could be read.
	Problems Problems
	// Broken says that it is not whole JSON, so what is empty may have been sent.
	Broken bool
}

// envelopeKeys start with those of [Envelope.texts].
var envelopeKeys = []string{
	"event", "eventType", "eventSubtype", "eventPurpose", "source", "channel", "externalId", "referenceKey", "referenceValue", "time",
	"context", "data", "specversion",
	// What Eddy adds to the envelopes that it writes is passed over.
	"eventId", "status", "arrival", "messages", "duplicateOf", "replacedBy",
}

// The places of keys in envelopeKeys.
const (
	contextKey = 10 + iota
	dataKey
	specVersionKey
)

func (e *Envelope) texts() [contextKey]*string {
	return [...]*string{
		&e.Event, &e.Type, &e.Subtype, &e.Purpose, &e.Source, &e.Channel, &e.ExternalID, &e.ReferenceKey, &e.ReferenceValue, &e.Time,
	}
}

// EnvelopeReader reads envelopes, and CloudEvents 1.0 in JSON, which it knows by
// their specversion. It is not for concurrent use. Strings point into the input.
type EnvelopeReader struct {
	body     *BodyReader
	envelope Envelope
	taken    bool // The envelope is that of the record in hand.
	// The last context that was read, which the next envelope most likely repeats.
	contextText string
	context     map[string]string
}

// NewEnvelopeReader returns a reader.
func NewEnvelopeReader() *EnvelopeReader {
	schema := make(event.Schema, len(envelopeKeys))
	for i, key := range envelopeKeys {
		schema[i].Name = key
	}
	r := &EnvelopeReader{body: NewBodyReader(schema, nil)}
	r.body.reader.envelopes, r.body.reader.record.Row = r, nil
	return r
}

// Read visits each envelope of one, an array or JSON Lines. The arguments are as in a [Visit].
func (r *EnvelopeReader) Read(body []byte, visit func(e *Envelope, near int) error) error {
	text, err := r.body.decode(body, Dialect{})
	if err != nil {
		return err
	}
	r.body.source.framer, r.taken = &jsonFramer{}, false
	return r.body.records(text, func(record *Record, near int) error {
		e := &r.envelope
		if !r.taken {
			r.One(record.Raw)
		}
		if e.Raw, r.taken = record.Raw, false; record.Err != nil {
			e.Problems = record.Err.(Problems) //nolint:errorlint // A record has no other.
		}
		return visit(e, near)
	})
}

// One reads exactly one envelope, which is lent until the next call.
func (r *EnvelopeReader) One(raw []byte) *Envelope {
	d, e := &r.body.reader.decoder, &r.envelope
	text := event.Text(raw[:min(len(raw), MaxRecordBytes)])
	end, err := d.scanObject(d.root, text)
	switch {
	case len(raw) > MaxRecordBytes:
		err = Problems{tooLong}
	case !utf8.Valid(raw):
		err = Problems{notUTF8}
	case err == nil && skipSpace(text, end) < len(text):
		err = syntaxError(text, skipSpace(text, end), "nothing after the object's }")
	}
	_ = r.take(text)
	if e.Raw = raw; err != nil {
		e.Problems, e.Broken = Problems{err.Error()}, true
	}
	return e
}

// take makes the envelope from the tokens that [Decoder.scanObject] found in text, and clears them.
func (r *EnvelopeReader) take(text string) error {
	root, e := r.body.reader.decoder.root, &r.envelope
	*e, r.taken = Envelope{}, true
	if root.slots[specVersionKey].form != formNull {
		r.takeCloudEvent(text)
	} else {
		r.takeOwn(text)
	}
	if root.clear(); e.Problems == nil {
		return nil
	}
	return e.Problems
}

func (r *EnvelopeReader) takeOwn(text string) {
	root, e := r.body.reader.decoder.root, &r.envelope
	for i, into := range e.texts() {
		if slot := &root.slots[i]; slot.form != formNull {
			*into = e.single(envelopeKeys[i], slot.token)
		}
	}
	e.takeData(root.slots[dataKey].token)
	r.takeContext(root.slots[contextKey].token)
	named := 0
	for i := range root.slots {
		if root.slots[i].rank != unmatched {
			named++
		}
	}
	if named != root.members {
		r.explainKeys(text)
	}
}

// maxEnvelopeProblems keeps a payload that was sent bare from giving a message for each of its fields.
const maxEnvelopeProblems = 10

func (e *Envelope) add(format string, args ...any) {
	if len(e.Problems) < maxEnvelopeProblems {
		e.Problems = append(e.Problems, fmt.Sprintf(format, args...))
	}
}

func (e *Envelope) single(key string, t token) string {
	if t.form >= formList {
		e.add("the envelope's %s is a list or object: give a string", show(key, false))
		return ""
	}
	return t.text
}

func (e *Envelope) takeData(t token) {
	if t.form == formObject {
		e.Data = readOnly(t.text)
	} else if t.form != formNull {
		e.add(`the envelope's data is not an object: write it as {"Name": value, …}, one payload to an envelope`)
	}
}

func (r *EnvelopeReader) takeContext(t token) {
	d, e := &r.body.reader.decoder, &r.envelope
	switch {
	case t.form == formNull:
	case t.form != formObject:
		e.add(`the envelope's context is not an object: write it as {"Name": "text", …}`)
	case t.text == r.contextText:
		e.Context = r.context
	default:
		t.text = strings.Clone(t.text) // It outlives its body.
		for name, fromValue := range d.members(t.text) {
			value, _, _ := d.scanValue(fromValue, 0, 0)
			e.addContext(name, value)
		}
		if e.Problems == nil {
			r.contextText, r.context = t.text, e.Context
		}
	}
}

func (e *Envelope) addContext(name string, t token) {
	switch _, repeated := e.Context[name]; {
	case t.form == formNull:
	case repeated:
		e.add("the envelope's context has %s twice: give it once", show(name, false))
	case len(e.Context) == MaxContextEntries:
		if len(e.Problems) == 0 {
			e.add("the envelope's context has more than the limit of %d names: send the rest in the data", MaxContextEntries)
		}
	default:
		if e.Context == nil {
			e.Context = map[string]string{}
		}
		e.Context[name] = e.single("context."+name, t)
	}
}

// explainKeys names the keys that are unknown or repeated.
func (r *EnvelopeReader) explainKeys(text string) {
	d, e := &r.body.reader.decoder, &r.envelope
	if hint := d.wrapping(text, 0); hint != "" && e.Data == nil {
		e.add("%s", hint)
		return
	}
	var seen []int
	for name := range d.members(text) {
		switch m := d.root.names.find(name, looseOwnName); {
		case len(e.Problems) == maxEnvelopeProblems:
			return
		case m.rank == unmatched:
			e.add("the envelope has the unknown key %s: %s", show(name, false), keyFix(name))
		case slices.Contains(seen, m.slots[0]):
			e.add("the envelope has %s twice: give it once", envelopeKeys[m.slots[0]])
		default:
			seen = append(seen, m.slots[0])
		}
	}
}

// likelyKeys are what senders write, from habit, that is no slip of the pen.
var likelyKeys = map[string]string{
	"type": "eventType", "subtype": "eventSubtype", "purpose": "eventPurpose", "name": "event", "id": "externalId",
	"reference": "referenceValue", "payload": "data", "timestamp": "time",
}

func keyFix(name string) string {
	name = name[:min(len(name), maxLeadBytes)]
	if key := cmp.Or(likelyKeys[fold(name)], suggest.Closest(name, envelopeKeys[:specVersionKey])); key != "" {
		return "did you mean " + key + "?"
	}
	return "put the payload's fields under data, and options under context"
}
