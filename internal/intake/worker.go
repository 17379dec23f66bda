package intake

import (
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/node"
)

// A worker reads one body at a time. Its readers are kept from one to the next.
type worker struct {
	*Decoder
	envelopes   *codec.EnvelopeReader
	readers     []*codec.BodyReader // By the event's index.
	flatReaders map[*kind]*flatReader
	body
}

// body is what has been made of the body in hand.
type body struct {
	submissions []node.Submission
	near        int // How many more records the slabs are made for.
	values      []event.Value
	headers     []event.Header
	addedBytes  int
}

func (w *worker) end() {
	w.body = body{}
	w.workers.Put(w)
}

func (w *worker) result(err error) ([]node.Submission, error) {
	if err != nil {
		return nil, err
	}
	return w.submissions, nil
}

func (w *worker) envelopeReader() *codec.EnvelopeReader {
	if w.envelopes == nil {
		w.envelopes = codec.NewEnvelopeReader()
	}
	return w.envelopes
}

func (w *worker) reader(k *kind) *codec.BodyReader {
	if w.readers[k.Index] == nil {
		w.readers[k.Index] = codec.NewBodyReader(k.Payload(), k.Zone)
	}
	return w.readers[k.Index]
}

// maxSlabRecords bounds what one value that is kept for long can hold on to.
const maxSlabRecords = 1024

// next adds a submission, which is lent until the next.
func (b *body) next(near int, raw, form []byte) *node.Submission {
	b.near = min(near, maxSlabRecords)
	b.submissions = slices.Grow(b.submissions, near+1)[:len(b.submissions)+1]
	s := &b.submissions[len(b.submissions)-1]
	s.Event.Time, s.Raw, s.Form = node.NoTime, raw, form
	return s
}

// row returns the next row of the slab, which is never nil. It is handed out again unless it is kept.
func (b *body) row(k *kind) []event.Value {
	width := len(k.Fields)
	if len(b.values) < width || b.values == nil {
		b.values = make([]event.Value, width*(b.near+1))
	}
	return b.values[:width:width]
}

func (b *body) header() *event.Header {
	if len(b.headers) == 0 {
		b.headers = make([]event.Header, b.near+1)
	}
	h := &b.headers[0]
	b.headers = b.headers[1:]
	return h
}

// count holds the body to its limits, with the submission that was just made in the form f.
func (b *body) count(s *node.Submission, f form) error {
	b.addedBytes += len(s.Form)
	for _, problem := range s.Problems {
		b.addedBytes += len(problem)
	}
	// A sender's mistake is mostly in every record.
	if n := len(b.submissions); n > 1 && s.Problems != nil && slices.Equal(s.Problems, b.submissions[n-2].Problems) {
		s.Problems = slices.Clip(b.submissions[n-2].Problems)
	}
	if f.cut = codec.IsCut(s.Problems); f.cut {
		s.Form = f.encode()
	}
	switch {
	case len(b.submissions) > MaxRecords:
		return errTooMany
	case b.addedBytes > maxAddedBytes:
		return fmt.Errorf("%w: the messages and CSV headers to be stored with its records are past the limit of %d MiB: "+
			"send it in smaller parts", ErrTooLarge, maxAddedBytes>>20)
	}
	return nil
}

// payloads returns what takes the records of a body of k. decimal is the mark that its sender named.
func (w *worker) payloads(k *kind, decimal string, from Sender) codec.Visit {
	shared := &event.Header{Source: from.Source, Channel: from.Channel}
	f := form{kind: payloadForm, bound: from.Bound, decimal: decimal}
	var whole []byte
	return func(r *codec.Record, near int) error {
		if whole == nil {
			f.layout = w.reader(k).Layout()
			whole = f.encode()
		}
		s, row := w.next(near, r.Raw, whole), w.row(k)
		s.Event.Header, s.Problems = shared, problemsOf(r.Err)
		copy(row, r.Row)
		w.settle(s, k, row)
		return w.count(s, f)
	}
}

func problemsOf(err error) []string {
	if err == nil {
		return nil
	}
	return err.(codec.Problems) //nolint:errorlint // A record has no other.
}

var (
	emptyObject  = []byte("{}")
	envelopeTime = event.Field{Type: event.Type{Kind: event.KindTime}}
)

func (w *worker) envelope(s *node.Submission, e *codec.Envelope, from Sender) {
	s.Problems = e.Problems
	h := w.header()
	s.Event.Header = h
	h.Source = cmp.Or(fit(s, "source", e.Source, MaxLabelBytes), from.Source)
	h.Channel = cmp.Or(fit(s, "channel", e.Channel, MaxLabelBytes), from.Channel)
	h.Purpose = fit(s, "eventPurpose", e.Purpose, codec.MaxRecordBytes)
	h.ExternalID = fit(s, "externalId", e.ExternalID, MaxIDBytes)
	h.ReferenceKey = fit(s, "referenceKey", e.ReferenceKey, MaxLabelBytes)
	if reference := fit(s, "referenceValue", e.ReferenceValue, MaxIDBytes); reference != "" {
		h.Reference = event.StringValue(reference)
	}
	if len(s.Problems) == 0 || utf8.Valid(e.Raw) {
		h.Context = e.Context
	}
	if from.Bound && h.Source != from.Source {
		s.Problems = append(s.Problems, fmt.Sprintf("its sender may send only as the source %q: leave source out, or use another token", from.Source))
		h.Source = from.Source // It must not count among the other source's events.
	}
	k, problem := w.choose(e)
	if problem != "" && !e.Broken {
		s.Problems = append(s.Problems, problem)
	}
	if k == nil {
		return
	}
	if s.Event.Definition = k.Definition; k.document == nil {
		return
	}
	if t, err := codec.ParseValue(&envelopeTime, e.Time, k.Zone); err != nil {
		s.Problems = append(s.Problems, "the envelope's time: "+err.Error())
	} else if !t.IsNull() {
		s.Event.Time = t.Time()
	}
	// What is missing from an envelope that has problems may only be misplaced.
	data, explained := e.Data, e.Broken || e.Data == nil && len(e.Problems) > 0
	if data == nil {
		data = emptyObject
	}
	row := w.row(k)
	if err := w.reader(k).Object(data, k.document.CSV.Decimal, row); err != nil && !explained {
		s.Problems = append(s.Problems, problemsOf(err)...)
	}
	w.settle(s, k, row)
}

// wrapped adds a submission whose payload stands in for the data of an envelope.
func (w *worker) wrapped(envelope, payload []byte, from Sender) {
	f := form{kind: wrappedForm, bound: from.Bound, envelope: envelope}
	if f.cut = len(payload) > codec.MaxRecordBytes; f.cut {
		payload = payload[:codec.MaxRecordBytes+1]
	}
	e := w.envelopeReader().One(envelope)
	if e.Data = nil; !isBlank(payload) {
		e.Data = payload
	}
	w.envelope(w.next(0, payload, f.encode()), e, from)
}

// settle gives a submission the row that [body.row] handed out or, if it has problems, what it can be found by.
func (b *body) settle(s *node.Submission, k *kind, row []event.Value) {
	e := &s.Event
	if e.Definition = k.Definition; e.Time == node.NoTime {
		e.Time = k.TimeOf(row, node.NoTime)
	}
	for _, slot := range [...]int{k.IDSlot, k.ReferenceSlot} {
		if slot != event.NoSlot && len(row[slot].Str()) > MaxIDBytes {
			s.Problems = append(s.Problems, unfit(k.Fields[slot].Name, row[slot].Str(), MaxIDBytes))
		}
	}
	if e.Data = row; len(s.Problems) == 0 {
		b.values = b.values[len(row):]
		return
	}
	h := b.header()
	*h = *e.Header
	if id := e.ExternalID(); unfit("", id, MaxIDBytes) == "" {
		h.ExternalID = id
	}
	if reference := e.ReferenceValue(); reference != "" && unfit("", reference, MaxIDBytes) == "" {
		h.Reference = event.StringValue(reference)
	}
	e.Header, e.Data = h, nil
	clear(row)
}

// fit returns text of an envelope if it can be stored, and otherwise "".
func fit(s *node.Submission, name, text string, limit int) string {
	switch {
	case len(text) > limit:
		s.Problems = append(s.Problems, unfit(name, text, limit))
	case len(s.Problems) == 0 || utf8.ValidString(text): // Text that is not UTF-8 has been reported.
		return text
	}
	return ""
}

// unfit says why text cannot be stored under a name, or returns "".
func unfit(name, text string, limit int) string {
	switch {
	case len(text) > limit:
		return fmt.Sprintf("%s is longer than the limit of %d bytes: shorten it", name, limit)
	case !utf8.ValidString(text):
		return name + " is not valid UTF-8: send it as UTF-8"
	}
	return ""
}
