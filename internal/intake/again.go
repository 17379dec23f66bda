package intake

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
)

// Again returns the submission that replaces a stored event. Without a correction,
// that is its own bytes under today's definitions. A correction is one whole
// envelope, or one payload that takes the place of the event's data: JSON or, for
// a row of CSV, a row. It keeps the source and channel, and the time if it has none of its own.
func (d *Decoder) Again(old *node.Stored, corrected []byte) (node.Submission, error) {
	f, err := readForm(old.Form)
	if err != nil {
		return node.Submission{}, fmt.Errorf("event %d cannot be sent again: %w", old.ID, err)
	}
	w := d.workers.Get().(*worker)
	defer w.end()
	if isBlank(corrected) {
		w.reread(old, f)
	} else if err := w.correct(old, f, corrected); err != nil {
		return node.Submission{}, err
	}
	s := w.submissions[0]
	if s.Replaces = old.ID; s.Event.Time == node.NoTime {
		s.Event.Time = min(old.Time, old.Arrival)
	}
	if f.topic != "" {
		keepPlace(&s, old, f.topic)
	}
	return s, nil
}

// Rereader is a [node.Rereader]. The event was accepted, so it is held to no rule of its fields, and goes by the codes that it had.
func Rereader(was, now *event.Definition, p *project.Project) func(*node.Stored) []event.Value {
	lenient := *now
	lenient.Index, lenient.Type, lenient.Subtype, lenient.Fields = 0, was.Type, was.Subtype, slices.Clone(now.Fields)
	for i := range lenient.Fields {
		f := &lenient.Fields[i]
		f.Optional, f.Min, f.Max, f.Pattern, f.Values = true, event.Value{}, event.Value{}, nil, nil
	}
	d := New([]*event.Definition{&lenient}, p)
	return func(old *node.Stored) []event.Value {
		s, _ := d.Again(old, nil) // With an error or a problem, it has no data.
		return s.Event.Data
	}
}

func senderOf(old *node.Stored, f form) Sender {
	return Sender{Source: old.Sender().Source, Channel: old.Sender().Channel, Bound: f.bound}
}

// declared returns today's event of a stored one's name, or nil.
func (d *Decoder) declared(old *node.Stored) *kind {
	if k := d.byName[old.Definition.Name]; k != nil && k.document != nil {
		return k
	}
	return nil
}

// reread adds exactly one submission.
func (w *worker) reread(old *node.Stored, f form) {
	switch k := w.declared(old); {
	case f.cut: // The start of a row could pass for a whole one.
		w.unchanged(old, k, old.Messages)
	case f.kind == envelopeForm:
		w.envelope(w.next(0, old.Raw, old.Form), w.envelopeReader().One(old.Raw), senderOf(old, f))
	case f.kind == wrappedForm:
		w.wrapped(f.envelope, old.Raw, senderOf(old, f))
	case k == nil:
		w.unchanged(old, nil, []string{w.unknownName(old.Definition.Name)})
	case f.kind == madeForm:
		w.remake(old, k, old.Raw)
	case f.kind == flatForm:
		w.flat(w.next(0, old.Raw, old.Form), k, senderOf(old, f))
	default:
		if err := w.payloadAgain(old, k, f, old.Raw, false); err != nil {
			w.body = body{}
			w.unchanged(old, k, []string{err.Error()})
		}
	}
}

// unchanged adds a submission that is rejected, and keeps all that the stored event has.
func (w *worker) unchanged(old *node.Stored, k *kind, problems []string) {
	s := w.next(0, old.Raw, old.Form)
	h := *old.Sender()
	if s.Problems, s.Event.Header, s.Event.Time = problems, &h, old.Time; k != nil {
		s.Event.Definition = k.Definition
	} else if old.Definition.Sensitive(old.Definition.IDSlot) {
		h.ExternalID = "" // Nothing would say any longer that it is to be masked.
	}
	h.SensitiveReference = old.SensitiveReference()
}

var errNotOne = errors.New("it is not exactly one record: give one event, whole")

func (w *worker) correct(old *node.Stored, f form, corrected []byte) error {
	k, from := w.declared(old), senderOf(old, f)
	switch {
	case k == nil || w.isEnvelope(corrected, k, f):
		submissions, err := w.Envelopes(corrected, from)
		if w.submissions = submissions; err == nil && len(submissions) != 1 {
			return errNotOne
		}
		return err
	case f.kind == envelopeForm:
		w.wrapped(old.Raw, corrected, from)
	case f.kind == wrappedForm:
		w.wrapped(f.envelope, corrected, from)
	case f.kind == madeForm:
		w.remake(old, k, corrected)
	case f.kind == flatForm:
		s := w.next(0, corrected, form{kind: flatForm}.encode())
		w.flat(s, k, from)
		s.Event.Header.ExternalID = cmp.Or(s.Event.Header.ExternalID, old.Sender().ExternalID)
	default:
		return w.payloadAgain(old, k, f, corrected, true)
	}
	return nil
}

// isEnvelope tells a corrected envelope from a corrected payload, which may have fields named as its keys are.
func (w *worker) isEnvelope(corrected []byte, k *kind, f form) bool {
	e := w.envelopeReader().One(corrected)
	if e.Event == "" && e.Type == "" {
		return false
	}
	hasData := slices.ContainsFunc(k.Payload(), func(f event.Field) bool { return strings.EqualFold(cmp.Or(f.Column, f.Name), "data") })
	named, _ := w.choose(e)
	return e.Data != nil && (!hasData || f.kind == envelopeForm) || f.kind == envelopeForm && named != nil && (e.Problems == nil || e.Broken)
}

func (w *worker) payloadAgain(old *node.Stored, k *kind, f form, text []byte, corrected bool) error {
	visit := w.payloads(k, f.decimal, senderOf(old, f))
	err := w.reader(k).ReadAgain(text, corrected, f.layout, cmp.Or(f.decimal, k.document.CSV.Decimal), visit)
	if err == nil && len(w.submissions) != 1 {
		return errNotOne
	}
	return err
}

// remake keeps the header of an event that was made and not sent, with a payload in JSON or else its own data.
func (w *worker) remake(old *node.Stored, k *kind, payload []byte) {
	if len(payload) == 0 && old.Data == nil {
		w.unchanged(old, k, old.Messages)
		return
	}
	s := w.next(0, payload, nil)
	e := &s.Event
	*e = event.Event{Definition: k.Definition, Header: old.Header, Time: old.Time, Cause: old.Cause, Depth: old.Depth}
	if len(payload) == 0 {
		e.Data = event.CloneRow(old.Data)
		strategy.Upgrade(old.Definition.Fields, k.Definition)(e)
		s.Problems = codec.Complete(k.Payload(), e.Data) // The data stays even so: there are no bytes to keep.
		return
	}
	row := w.row(k)
	if s.Problems = problemsOf(w.reader(k).Object(payload, k.document.CSV.Decimal, row)); s.Problems == nil {
		e.Data, e.Time = row, k.TimeOf(row, old.Time)
	}
}
