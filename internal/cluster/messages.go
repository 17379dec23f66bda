package cluster

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/eddy/internal/wire"
)

// format is the version of all that this package stores: in Kafka, in the group, and in its folder.
const format = 1

// maxPartBytes is the largest value of a record. A larger message is cut into parts.
const maxPartBytes = 512 << 10

// The kinds of message.
const (
	// commitKind is a store's entry, with its number as id and its position as seq. Its time is its arrival, by which a store finds where to read on.
	commitKind = iota + 1
	// barrierKind, with a random id, shows its writer that it has read all that came before.
	barrierKind
	// chunkKind is a piece of a blob or a snapshot, numbered by seq. endKind follows the last, with their count as seq.
	chunkKind
	endKind
)

// A message is what is written to a topic. A record's key is the format, kind, id and seq, and then the part's number and the number of parts.
type message struct {
	head
	time   time.Time
	body   []byte
	offset int64 // Of its first record, when it is read.
}

type head struct{ kind, id, seq uint64 }

// A writer writes messages to one partition of a topic. After an error it is of no more use.
type writer struct {
	client    *kgo.Client
	topic     string
	partition int32
	sent      sync.WaitGroup

	mu      sync.Mutex
	failure error
	first   int64 // The offset of its first record, or -1.
}

func newWriter(client *kgo.Client, topic string, partition int32) *writer {
	return &writer{client: client, topic: topic, partition: partition, first: -1}
}

// producerOptions bound the memory of a writer that Kafka does not keep up with. A client writes to its options, so each needs its own.
func producerOptions() []kgo.Opt {
	return []kgo.Opt{
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MaxBufferedBytes(64 * maxPartBytes), kgo.ProducerLinger(0),
		kgo.ProducerBatchCompression(kgo.NoCompression()), // Pages and tables are packed already.
	}
}

// write keeps m's body until flush has returned nil.
func (w *writer) write(ctx context.Context, m message) {
	parts := max((len(m.body)+maxPartBytes-1)/maxPartBytes, 1)
	for part := range parts {
		var key []byte
		for _, n := range []uint64{format, m.kind, m.id, m.seq, uint64(part), uint64(parts)} {
			key = wire.AppendUint(key, n)
		}
		value := m.body[part*maxPartBytes : min((part+1)*maxPartBytes, len(m.body))]
		w.sent.Add(1)
		w.client.Produce(ctx, &kgo.Record{Topic: w.topic, Partition: w.partition, Key: key, Value: value, Timestamp: m.time}, w.note)
	}
}

func (w *writer) note(r *kgo.Record, err error) {
	defer w.sent.Done()
	w.mu.Lock()
	defer w.mu.Unlock()
	if err != nil && w.failure == nil {
		w.failure = fmt.Errorf("the topic %s: %w", w.topic, err)
	} else if err == nil && w.first < 0 {
		w.first = r.Offset
	}
}

func (w *writer) err() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.failure
}

// flush waits until Kafka has all that has been written.
func (w *writer) flush(ctx context.Context) error {
	sent := make(chan struct{})
	go func() { w.sent.Wait(); close(sent) }()
	select {
	case <-sent:
		return w.err()
	case <-ctx.Done():
		return fmt.Errorf("the topic %s has not taken its records: %w", w.topic, context.Cause(ctx))
	}
}

// assembly holds the messages of which only some parts have been read. Those of several writers may be mixed,
// even two copies of one message.
type assembly map[head]*partial

type partial struct {
	message
	next uint64
}

func (a assembly) add(record *kgo.Record) (m message, whole bool, err error) {
	if record.Attrs.IsControl() {
		return m, false, nil
	}
	r := wire.NewReader(record.Key)
	if version := r.Uint(); version != format {
		return m, false, fatal{fmt.Errorf("offset %d of %s has format %d, and this Eddy reads format %d: use a newer Eddy or, if the topic is not Eddy's, give the cluster another name",
			record.Offset, record.Topic, version, format)}
	}
	m = message{head{r.Uint(), r.Uint(), r.Uint()}, record.Timestamp, record.Value, record.Offset}
	part, parts := r.Uint(), r.Uint()
	switch p := a[m.head]; {
	case r.Err() != nil:
		return m, false, fatal{fmt.Errorf("offset %d of %s: %w", record.Offset, record.Topic, r.Err())}
	case parts == 1:
		return m, true, nil
	case part == 0 && p == nil:
		m.body = append([]byte(nil), m.body...)
		a[m.head] = &partial{m, 1}
	case p != nil && p.next == part: // Otherwise it began before the reading did.
		if p.body, p.next = append(p.body, m.body...), p.next+1; p.next == parts {
			delete(a, m.head)
			return p.message, true, nil
		}
	}
	return m, false, nil
}
