package intake

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/node"
)

// TopicReader reads the records of one Kafka topic, each as exactly one submission.
// It is not for concurrent use.
type TopicReader struct {
	w      *worker
	topic  string
	kinds  []*kind
	shared *event.Header
	forms  [flatForm + 1][]byte
	left   int // How many more records the slabs are made for.
}

var fromKafka = Sender{Channel: "kafka"}

// Topic returns a reader for a topic that brings those declared events, and no others.
func (d *Decoder) Topic(topic string, events []string) *TopicReader {
	r := &TopicReader{w: d.workers.New().(*worker), topic: topic, shared: &event.Header{Channel: fromKafka.Channel}}
	for _, name := range events {
		r.kinds = append(r.kinds, d.byName[name])
	}
	for kind := range r.forms {
		r.forms[kind] = form{kind: formKind(kind), topic: topic}.encode()
	}
	return r
}

// TopicOf returns the topic from which an event was read, or "".
func TopicOf(s *node.Stored) string {
	f, _ := readForm(s.Form)
	return f.topic
}

// Begin starts a new slice of submissions, for about that many records.
func (r *TopicReader) Begin(records int) {
	r.w.body, r.left = body{submissions: make([]node.Submission, 0, records)}, records
}

// Submissions returns those that were made since Begin.
func (r *TopicReader) Submissions() []node.Submission { return r.w.submissions }

// Payload reads a bare payload of the topic's one event. Like its siblings, it lends the submission that it adds.
func (r *TopicReader) Payload(at node.Place, value []byte) *node.Submission {
	s, k := r.next(value, payloadForm), r.kinds[0]
	row := r.w.row(k)
	s.Problems = problemsOf(r.w.reader(k).Object(s.Raw, k.document.CSV.Decimal, row))
	r.w.settle(s, k, row)
	return r.finish(s, at, value)
}

// Envelope reads an envelope, or a CloudEvent in structured mode.
func (r *TopicReader) Envelope(at node.Place, value []byte) *node.Submission {
	s := r.next(value, envelopeForm)
	r.w.envelope(s, r.w.envelopeReader().One(s.Raw), fromKafka)
	return r.finish(s, at, value)
}

// Wrapped reads a CloudEvent in binary mode, which has no value if it has no data.
func (r *TopicReader) Wrapped(at node.Place, envelope, value []byte) *node.Submission {
	s := r.next(value, wrappedForm)
	s.Form = form{kind: wrappedForm, envelope: envelope, topic: r.topic}.encode()
	e := r.w.envelopeReader().One(envelope)
	if e.Data = nil; !isBlank(value) {
		e.Data = s.Raw
	} else {
		value = emptyObject
	}
	r.w.envelope(s, e, fromKafka)
	return r.finish(s, at, value)
}

// Flat reads a payload that has its "type" and "id" among its fields. It returns nil unless the key names one of the topic's events.
func (r *TopicReader) Flat(at node.Place, key, value []byte) *node.Submission {
	for _, k := range r.kinds {
		if k.Name == string(key) {
			s := r.next(value, flatForm)
			r.w.flat(s, k, fromKafka)
			return r.finish(s, at, value)
		}
	}
	return nil
}

func (r *TopicReader) next(value []byte, kind formKind) *node.Submission {
	r.left = max(r.left-1, 0)
	s := r.w.next(r.left, value[:min(len(value), codec.MaxRecordBytes+1)], r.forms[kind])
	s.Event.Header = r.shared
	return s
}

func (r *TopicReader) finish(s *node.Submission, at node.Place, value []byte) *node.Submission {
	d := s.Event.Definition
	switch {
	case value == nil:
		s.Problems = []string{"the record has no value, which makes it a tombstone and no event: send {} for an event without data"}
	case len(value) > codec.MaxRecordBytes:
		s.Problems = []string{fmt.Sprintf("the record has %d bytes, and the limit of an event is %d MiB: send less", len(value), codec.MaxRecordBytes>>20)}
		f, _ := readForm(s.Form)
		f.cut = true
		s.Form = f.encode()
	case d != nil && !slices.ContainsFunc(r.kinds, func(k *kind) bool { return k.Definition == d }):
		s.Problems = append(s.Problems, fmt.Sprintf("%s is not consumed from the topic %s: give the event `consume`, or send it another way", d.Name, r.topic))
	}
	if len(s.Problems) > 0 {
		s.Event.Data = nil
	}
	s.Place = at
	return s
}

// keepPlace has what replaces a record say where that was, so that it is not echoed there either.
func keepPlace(s *node.Submission, old *node.Stored, topic string) {
	if f, _ := readForm(s.Form); f.kind != madeForm {
		f.topic = topic
		s.Form = f.encode()
	}
	if c := old.Sender().Context; c["offset"] != "" {
		s.AddContext(map[string]string{"topic": c["topic"], "partition": c["partition"], "offset": c["offset"]})
	}
}

// A flatReader has "id" and "type" as fields after the payload's, so that neither is taken for a field such as ID.
type flatReader struct {
	*codec.BodyReader
	row []event.Value
}

// flat reads the bytes of s in the flatForm.
func (w *worker) flat(s *node.Submission, k *kind, from Sender) {
	r := w.flatReaders[k]
	if r == nil {
		text := event.Type{Kind: event.KindString}
		schema := append(slices.Clone(k.Payload()), event.Field{Name: "id", Type: text, Optional: true}, event.Field{Name: "type", Type: text, Optional: true})
		if r = (&flatReader{codec.NewBodyReader(schema, k.Zone), make([]event.Value, len(schema))}); w.flatReaders == nil {
			w.flatReaders = map[*kind]*flatReader{}
		}
		w.flatReaders[k] = r
	}
	s.Problems = problemsOf(r.Object(s.Raw, k.document.CSV.Decimal, r.row))
	row, h := w.row(k), w.header()
	copy(row, r.row[:k.Sent])
	if id := r.row[k.Sent].Str(); utf8.ValidString(id) {
		h.ExternalID = fit(s, "id", id, MaxIDBytes)
	}
	h.Source, h.Channel, s.Event.Header = from.Source, from.Channel, h
	w.settle(s, k, row)
}
