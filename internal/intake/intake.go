// Package intake turns the bytes that were sent into submissions for a node.
//
// A bad record costs only itself: it becomes a submission with problems, which
// keeps its bytes and whatever of its id, reference and source could be read. An
// error means that the body as a whole cannot be taken, and comes with no submissions.
//
// Submissions point into the body, which must never be written again. Their rows
// and headers are cut from slabs, so a good event costs no allocation.
package intake

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/suggest"
)

// Limits.
const (
	// MaxRecords is how many events or rows one body may hold.
	MaxRecords = 500_000
	// MaxLabelBytes bounds a source, a channel and a reference's key.
	MaxLabelBytes = 256
	// MaxIDBytes bounds an external id and a reference.
	MaxIDBytes = 1024
	// maxAddedBytes bounds the messages and CSV headers that are stored beside one body's records.
	maxAddedBytes = 128 << 20
)

// ErrTooLarge is the kind of error of a body that would be taken in smaller parts.
// That of an unknown name is [node.ErrNotFound], and any other is the body's fault.
var ErrTooLarge = errors.New("the request is too large")

var (
	errEmpty   = errors.New("the body is empty: send at least one record, or {} for an event without data")
	errTooMany = fmt.Errorf("%w: it has more than the limit of %d records: send it in smaller parts", ErrTooLarge, MaxRecords)
)

// Sender is what is known of whoever sent a body.
type Sender struct {
	// Source is that of an event that names none.
	Source string
	// Bound says that an event that names another source is rejected.
	Bound bool
	// Channel is that of an event that names none.
	Channel string
}

func (s Sender) check() error {
	if problem := cmp.Or(unfit("source", s.Source, MaxLabelBytes), unfit("channel", s.Channel, MaxLabelBytes)); problem != "" {
		return errors.New(problem)
	}
	return nil
}

// Decoder reads what senders send. It is safe for concurrent use.
type Decoder struct {
	byName  map[string]*kind
	byCodes map[codes]*kind
	// What a misspelt name or type is compared with.
	names, types []string
	workers      sync.Pool
}

// A kind is an event as senders see it.
type kind struct {
	*event.Definition
	// document is nil if a strategy's fields are all that there is.
	document *project.Event
}

type codes struct{ eventType, subtype string }

// New returns a decoder for the events of a node, which are each at their index, and its project.
func New(definitions []*event.Definition, p *project.Project) *Decoder {
	d := &Decoder{byName: map[string]*kind{}, byCodes: map[codes]*kind{}}
	for _, definition := range definitions {
		k := &kind{definition, p.Event(definition.Name)}
		if d.byName[k.Name] = k; k.document != nil {
			d.byCodes[codes{k.Type, k.Subtype}] = k
			if d.names = append(d.names, k.Name); !slices.Contains(d.types, k.Type) {
				d.types = append(d.types, k.Type)
			}
		}
	}
	d.workers.New = func() any { return &worker{Decoder: d, readers: make([]*codec.BodyReader, len(definitions))} }
	return d
}

// For returns a function that gives the decoder for what a node runs at the moment.
func For(n *node.Node) func() *Decoder {
	return node.PerEdition(n, func(e *node.Edition) *Decoder { return New(e.Events(), e.Project) })
}

// Envelopes reads one envelope or CloudEvent, an array or JSON Lines.
func (d *Decoder) Envelopes(body []byte, from Sender) ([]node.Submission, error) {
	w, err := d.begin(body, from)
	if err != nil {
		return nil, err
	}
	defer w.end()
	f := form{kind: envelopeForm, bound: from.Bound}
	whole := f.encode()
	err = w.envelopeReader().Read(body, func(e *codec.Envelope, near int) error {
		s := w.next(near, e.Raw, whole)
		w.envelope(s, e, from)
		return w.count(s, f)
	})
	return w.result(err)
}

// Wrapped reads one payload that was sent apart from its envelope, as a CloudEvent in binary mode is.
func (d *Decoder) Wrapped(envelope, payload []byte, from Sender) ([]node.Submission, error) {
	w, err := d.begin(envelope, from)
	if err != nil {
		return nil, err
	}
	defer w.end()
	w.wrapped(envelope, payload, from)
	return w.result(nil)
}

// Payloads reads bare payloads of one event: one, an array, JSON Lines or CSV.
// What is set in dialect goes over the event's own.
func (d *Decoder) Payloads(name string, body []byte, dialect codec.Dialect, from Sender) ([]node.Submission, error) {
	k := d.byName[name]
	if k == nil {
		return nil, fmt.Errorf("%w: %s", node.ErrNotFound, d.unknownName(name))
	} else if k.document == nil {
		return nil, errors.New(k.undeclared())
	}
	w, err := d.begin(body, from)
	if err != nil {
		return nil, err
	}
	defer w.end()
	r := w.reader(k)
	return w.result(r.Read(body, dialect.Over(k.document.CSV), w.payloads(k, dialect.Decimal, from)))
}

func (d *Decoder) begin(body []byte, from Sender) (*worker, error) {
	if isBlank(body) {
		return nil, errEmpty
	} else if err := from.check(); err != nil {
		return nil, err
	}
	return d.workers.Get().(*worker), nil
}

func isBlank(body []byte) bool { return len(bytes.TrimSpace(body)) == 0 }

// choose returns the event that an envelope names, if any, and what is wrong with its choice.
func (d *Decoder) choose(e *codec.Envelope) (k *kind, problem string) {
	if e.Event != "" {
		if k = d.byName[e.Event]; k == nil {
			return nil, d.unknownName(e.Event)
		}
		if e.Type != "" && e.Type != k.Type && e.Type != k.Name || e.Subtype != "" && e.Subtype != k.Subtype {
			return nil, fmt.Sprintf("the envelope names the event %s, but not its %s: correct one, or leave one out", k.Name, k.codes())
		}
	} else if k = d.byCodes[codes{e.Type, e.Subtype}]; k == nil && e.Subtype == "" {
		k = d.byName[e.Type] // As `eddy run` prints it.
	}
	switch {
	case k == nil:
		return nil, d.unknownType(e)
	case k.document == nil:
		return k, k.undeclared()
	}
	return k, ""
}

func (k *kind) codes() string {
	if k.Subtype == "" {
		return "type " + k.Type + " with no subtype"
	}
	return "type " + k.Type + " and subtype " + k.Subtype
}

// undeclared events have no `remember`, so one that was sent twice would count twice.
func (k *kind) undeclared() string {
	return fmt.Sprintf("only strategies make the event %s: declare it as an event to send it from outside", k.Name)
}

// maxComparedBytes is how much of an unknown name is shown and compared with the known ones.
const maxComparedBytes = 100

func misspelt(what, name string, known []string) string {
	name = name[:min(len(name), maxComparedBytes)]
	return fmt.Sprintf("there is no %s %q: %s", what, name, cmp.Or(suggest.Fix(name, known), "the project declares none"))
}

func (d *Decoder) unknownName(name string) string { return misspelt("event", name, d.names) }

func (d *Decoder) unknownType(e *codec.Envelope) string {
	var subtypes []string
	for _, name := range d.names {
		if k := d.byName[name]; k.Type == e.Type && k.Subtype != "" {
			subtypes = append(subtypes, k.Subtype)
		}
	}
	switch {
	case e.Type == "":
		return "the envelope has no eventType: give one, or send bare payloads to the event's stream"
	case subtypes == nil && d.byCodes[codes{e.Type, ""}] != nil:
		return fmt.Sprintf("the event type %s has no subtypes: leave eventSubtype out", e.Type)
	case subtypes == nil:
		return misspelt("event type", e.Type, d.types)
	case e.Subtype == "":
		return fmt.Sprintf("the event type %s needs an eventSubtype: %s", e.Type, suggest.Fix("", subtypes))
	}
	return misspelt(e.Type+" subtype", e.Subtype, subtypes)
}
