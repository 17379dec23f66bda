package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// fetchWait is how long a broker holds a reader that it has nothing for. It is all the traffic of an idle standby.
const fetchWait = 5 * time.Second

// A lane is one partition of each of the topics. It does not depend on the others' brokers.
type lane struct {
	*topics
	partition int32
}

func (t *topics) lane(partition int) *lane { return &lane{t, int32(partition)} }

// These stand for a time, in a question for an offset.
const (
	atEnd   = -1
	atStart = -2
)

// offset returns the first whose time is not before one in milliseconds, or -1.
func (l *lane) offset(ctx context.Context, topic string, at int64, committed bool) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	request, p := kmsg.NewPtrListOffsetsRequest(), kmsg.NewListOffsetsRequestTopicPartition()
	p.Partition, p.Timestamp = l.partition, at
	request.IsolationLevel = int8(point(committed))
	request.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{p}}}
	answer, err := request.RequestWith(ctx, l.client)
	if err == nil && (len(answer.Topics) != 1 || len(answer.Topics[0].Partitions) != 1) {
		err = kerr.UnknownTopicOrPartition
	}
	if err == nil {
		found := answer.Topics[0].Partitions[0]
		if err = kerr.ErrorForCode(found.ErrorCode); err == nil {
			return found.Offset, nil
		}
	}
	return 0, fmt.Errorf("the topic %s: %w", topic, err)
}

// bounds returns a topic's first offset, and the one after its last.
func (l *lane) bounds(ctx context.Context, topic string) (start, end int64, err error) {
	if start, err = l.offset(ctx, topic, atStart, false); err == nil {
		end, err = l.offset(ctx, topic, atEnd, false)
	}
	return start, end, err
}

// committedEnd is the journal's end, or the start of a transaction that is open, which would keep a reader waiting.
func (l *lane) committedEnd(ctx context.Context) (int64, error) {
	return l.offset(ctx, l.journal, atEnd, true)
}

// firstSince returns the journal's first offset whose time is not before a time, or its end.
func (l *lane) firstSince(ctx context.Context, since time.Time) (int64, error) {
	end, err := l.offset(ctx, l.journal, atEnd, false) // Asked for later, it could lie after such a record.
	if err != nil {
		return 0, err
	}
	first, err := l.offset(ctx, l.journal, max(since.UnixMilli(), 0), false)
	if first < 0 {
		return end, err
	}
	return first, err
}

// truncate removes what a topic has before an offset.
func (l *lane) truncate(ctx context.Context, topic string, offset int64) error {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	var offsets kadm.Offsets
	offsets.Add(kadm.Offset{Topic: topic, Partition: l.partition, At: offset})
	deleted, err := l.admin.DeleteRecords(ctx, offsets)
	if err = cmp.Or(err, deleted.Error()); err != nil {
		return fmt.Errorf("cannot remove old records from %s: %w", topic, err)
	}
	return nil
}

// errEnough ends a reading without fault.
var errEnough = errors.New("enough has been read")

// tail visits the whole, committed messages of a topic from an offset on, and waits for more. Before each record,
// passed is told the offset that is next. Each reading has its own client, so that a slow one holds up no other.
func (l *lane) tail(ctx context.Context, topic string, from int64, passed func(next int64) error, visit func(message) error) (err error) {
	defer func() {
		if errors.Is(err, errEnough) {
			err = nil
		}
	}()
	if err := passed(from); err != nil {
		return err
	}
	client, err := l.dial(ctx,
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{topic: {l.partition: kgo.NewOffset().At(from)}}), kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(), // One may be the last before an end.
		kgo.FetchMaxPartitionBytes(16*maxPartBytes), kgo.FetchMaxWait(fetchWait), kgo.DisableFetchSessions())
	if err != nil {
		return err
	}
	defer client.Close()
	for partial := (assembly{}); ; {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return fmt.Errorf("the topic %s: %w", topic, err)
		}
		for r := range fetches.RecordsAll() {
			m, whole, err := partial.add(r)
			if whole {
				err = visit(m)
			}
			if err == nil {
				err = passed(r.Offset + 1)
			}
			if err != nil {
				return err
			}
		}
	}
}

// read visits the messages from one offset to before another.
func (l *lane) read(ctx context.Context, topic string, from, end int64, visit func(message) error) error {
	return l.tail(ctx, topic, from, func(next int64) error {
		if next >= end {
			return errEnough
		}
		return nil
	}, visit)
}

// commits visits those that the journal has now, from the first, until visit returns false.
func (l *lane) commits(ctx context.Context, visit func(message) bool) error {
	start, err := l.offset(ctx, l.journal, atStart, false)
	if err != nil {
		return err
	}
	end, err := l.committedEnd(ctx)
	if err != nil {
		return err
	}
	return l.read(ctx, l.journal, start, end, func(msg message) error {
		if msg.kind == commitKind && !visit(msg) {
			return errEnough
		}
		return nil
	})
}

// firstCommit returns the oldest that the journal has, or one with the id 0. A journal that has ever had one has one still.
func (l *lane) firstCommit(ctx context.Context) (first message, err error) {
	err = l.commits(ctx, func(msg message) bool { first = msg; return false })
	return first, err
}
