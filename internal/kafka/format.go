package kafka

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
	"example.com/eddy/internal/wire"
)

// The headers of the Kafka binding of CloudEvents.
const (
	attributePrefix   = "ce_"
	contentTypeHeader = "content-type"
)

// recordOverhead is about what a queued record takes beside its bytes.
const recordOverhead = 256

// queuedSize counts the headers too: a value keeps its whole batch in memory.
func queuedSize(r *kgo.Record) int {
	size := len(r.Key) + len(r.Value) + recordOverhead
	for _, h := range r.Headers {
		size += len(h.Key) + len(h.Value)
	}
	return size
}

// decode makes a chunk of a partition's next records.
func (s *source) decode(p *partition, records []*kgo.Record, at time.Time) chunk {
	last := records[len(records)-1]
	c := chunk{entries: make([]entry, 0, len(records)), end: position{last.Offset + 1, last.LeaderEpoch}, at: at}
	identity, now := s.merger.node.Identity(), event.Time(at.UnixNano())
	s.reader.Begin(len(records))
	log, epoch := "", int32(none)
	for _, r := range records {
		c.bytes += queuedSize(r)
		if r.Attrs.IsControl() || wroteIt(identity, r) {
			continue
		}
		sub := s.read(r)
		switch {
		case sub == nil:
			continue
		case len(sub.Problems) > 0 || sub.Event.Time > now.Add(strategy.LiveWithin): // It will be rejected, so its time says nothing.
		case sub.Event.Time == node.NoTime:
			p.fetchedTime = min(event.Time(r.Timestamp.UnixNano()), now)
		default:
			p.fetchedTime = min(sub.Event.Time, now)
		}
		if log == "" || r.LeaderEpoch != epoch { // What takes the offsets of lost records has a later epoch.
			log, epoch = s.cursor+" "+strconv.Itoa(int(r.LeaderEpoch)), r.LeaderEpoch
		}
		sub.Place.Log = log
		c.entries = append(c.entries, entry{p.fetchedTime, r.Offset})
	}
	c.submissions = s.reader.Submissions()
	return c
}

// read returns nil for a record that is meant for others.
func (s *source) read(r *kgo.Record) *node.Submission {
	at := node.Place{Topic: r.Topic, Partition: r.Partition, Offset: r.Offset}
	switch format := s.Format.Value; {
	case format == jsonFormat:
		return s.reader.Payload(at, r.Value)
	case format == workbenchFormat:
		return s.reader.Flat(at, r.Key, r.Value)
	case header(r, attributePrefix+"specversion") == nil || codec.IsStructured(string(header(r, contentTypeHeader))):
		return s.reader.Envelope(at, r.Value)
	}
	return s.reader.Wrapped(at, codec.AppendAttributes(nil, func(yield func(name, value string) bool) {
		for _, h := range r.Headers {
			if name, is := strings.CutPrefix(strings.ToLower(h.Key), attributePrefix); is && !yield(name, event.Text(h.Value)) {
				return
			}
		}
	}), r.Value)
}

func header(r *kgo.Record, name string) []byte {
	for i := range r.Headers {
		if h := &r.Headers[i]; strings.EqualFold(h.Key, name) {
			return h.Value
		}
	}
	return nil
}

// appendOrigin appends an identity and a hash of the record. The identity alone would not
// do: Kafka Streams and others copy a record's headers to the records that they make of it.
func appendOrigin(b []byte, identity string, r *kgo.Record) []byte {
	var hash xxhash.Digest
	hash.Reset()
	_, _ = hash.WriteString(r.Topic) // It cannot fail.
	for _, part := range [...][]byte{r.Key, header(r, attributePrefix+"type"), header(r, attributePrefix+"id"), r.Value} {
		_, _ = hash.WriteString("\x00")
		_, _ = hash.Write(part)
	}
	var sum [8]byte
	binary.BigEndian.PutUint64(sum[:], hash.Sum64())
	return base64.RawURLEncoding.AppendEncode(append(append(b, identity...), ' '), sum[:])
}

func wroteIt(identity string, r *kgo.Record) bool {
	var own [64]byte
	origin := header(r, originHeader)
	return strings.HasPrefix(event.Text(origin), identity) && bytes.Equal(origin, appendOrigin(own[:0], identity, r))
}

// published is an event that a sink writes.
type published struct {
	*project.Event
	consumed bool // From the same topic.
}

// An encoder makes the records of one transaction after another, in memory that it uses again.
type encoder struct {
	*sink
	identity string
	encoders map[*event.Definition]*codec.Encoder // An event is written with the fields that it was stored with.
	records  []kgo.Record
	headers  []kgo.RecordHeader
	text     []byte
}

func newEncoder(s *sink) *encoder {
	return &encoder{sink: s, identity: s.node.Identity(), encoders: map[*event.Definition]*codec.Encoder{}}
}

func (enc *encoder) reset() {
	enc.records, enc.headers, enc.text = enc.records[:0], enc.headers[:0], enc.text[:0]
}

// keep returns what b has beyond the text so far, or nil for nothing.
func (enc *encoder) keep(b []byte) []byte {
	start := len(enc.text)
	if enc.text = b; len(b) == start {
		return nil
	}
	return slices.Clip(b[start:])
}

var jsonType = []byte("application/json")

func (enc *encoder) add(e *event.Event) {
	format, d := enc.Format.Value, e.Definition
	rows := enc.encoders[d]
	if rows == nil {
		if rows = codec.NewEncoder(d.Payload()); format == envelopeFormat {
			rows = codec.NewEncoder(d.Fields)
		}
		enc.encoders[d] = rows
	}
	key, value, start := e.ReferenceValue(), []byte(nil), len(enc.headers)
	switch format {
	case envelopeFormat:
		value = enc.keep(append(rows.AppendEnvelope(append(enc.text, '{'), e), '}'))
	case workbenchFormat:
		key, value = d.Name, enc.keep(enc.appendFlat(enc.text, rows, e))
	case cloudEventsFormat:
		for name, text := range codec.CloudEventAttributes(e) {
			name := event.Text(enc.keep(append(append(enc.text, attributePrefix...), name...)))
			enc.headers = append(enc.headers, kgo.RecordHeader{Key: name, Value: enc.keep(append(enc.text, text...))})
		}
		enc.headers = append(enc.headers, kgo.RecordHeader{Key: contentTypeHeader, Value: jsonType})
		fallthrough
	default:
		value = enc.keep(rows.AppendJSON(enc.text, e.Data))
	}
	enc.records = append(enc.records, kgo.Record{Topic: enc.name, Key: enc.keep(append(enc.text, key...)), Value: value, Headers: enc.headers[start:]})
	r := &enc.records[len(enc.records)-1]
	enc.headers = append(enc.headers, kgo.RecordHeader{Key: originHeader, Value: enc.keep(appendOrigin(enc.text, enc.identity, r))})
	r.Headers = slices.Clip(enc.headers[start:])
}

// appendFlat appends the value of the workbench format. Names hold nothing that JSON escapes.
func (enc *encoder) appendFlat(b []byte, rows *codec.Encoder, e *event.Event) []byte {
	b = append(b, `{"type":"`...)
	if named := enc.events[e.Definition.Name].Payload; named.Set() {
		b = append(b, named.Value...)
	} else {
		b = append(append(b, e.Definition.Name...), "_Payload"...)
	}
	b = append(enc.appendUUID(append(b, `","id":"`...), e), '"')
	start := len(b)
	if b = rows.AppendJSON(b, e.Data); bytes.Equal(b[start:], []byte("{}")) {
		return append(b[:start], '}')
	}
	b[start] = ','
	return b
}

// appendUUID appends one that is the same at each attempt, so that a consumer that also reads aborted records can tell repeats.
func (enc *encoder) appendUUID(b []byte, e *event.Event) []byte {
	var seed [64]byte
	id := sha256.Sum256(wire.AppendTime(wire.AppendUint(append(seed[:0], enc.identity...), e.ID), e.Arrival))
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	b = hex.AppendEncode(b, id[:4])
	for _, group := range [...][]byte{id[4:6], id[6:8], id[8:10], id[10:16]} {
		b = hex.AppendEncode(append(b, '-'), group)
	}
	return b
}
