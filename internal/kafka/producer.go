package kafka

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
)

const (
	// commitTimeout bounds a transaction here. transactionTimeout does so in the broker, where
	// one that a crash has left open keeps consumers waiting until then, or until the next start.
	commitTimeout      = 20 * time.Second
	transactionTimeout = 30 * time.Second
	// defaultMessageBytes is Kafka's own default of max.message.bytes, or a little less.
	defaultMessageBytes = 1_000_000
	minMessageBytes     = 512
)

// markFormat is that of a mark as the metadata of a committed offset.
const markFormat = "eddy %d position %d arrival %d"

// A producer is a sink's client for one session. After an error it is of no more use.
type producer struct {
	client *kgo.Client
	topic  string
	layout layout
	// id is the transactional id, and the name of the group whose one offset holds the mark.
	id      string
	written mark
}

// newProducer fences the one before it. That has the broker end its transaction, one
// way or the other, so the mark that is read afterwards tells what was written.
func (s *sink) newProducer(ctx context.Context) (_ *producer, err error) {
	p := &producer{topic: s.name, id: "eddy-" + s.node.Identity() + "-" + s.document}
	if own := s.node.Place().Own; own > 0 {
		p.id += "." + strconv.Itoa(own)
	}
	var messageBytes atomic.Int32
	messageBytes.Store(defaultMessageBytes)
	// Later versions add the group by themselves, but only where the cluster has the newer protocol of transactions.
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.TxnOffsetCommit.Int16(), 4)
	p.client, err = s.connection.dial(ctx, kgo.TransactionalID(p.id), kgo.TransactionTimeout(transactionTimeout), kgo.MaxVersions(versions),
		kgo.MaxBufferedRecords(maxTransactionRecords), kgo.ProducerBatchMaxBytesFn(func(string) int32 { return messageBytes.Load() }))
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			p.client.Close()
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, commitTimeout)
	defer cancel()
	if p.layout, err = s.ensure(ctx, p.client); err != nil {
		return nil, err
	}
	messageBytes.Store(p.messageBytes(ctx))
	if _, _, err = p.client.ProducerID(ctx); err != nil {
		return nil, fmt.Errorf("the transactional id %s: %w", p.id, err)
	}
	if err = p.readMark(ctx); err != nil {
		return nil, fmt.Errorf("the group %s: %w", p.id, err)
	}
	return p, nil
}

// messageBytes returns how large a batch the topic takes, if this user may ask.
func (p *producer) messageBytes(ctx context.Context) int32 {
	topics, _ := kadm.NewClient(p.client).DescribeTopicConfigs(ctx, p.topic)
	for _, t := range topics {
		for _, c := range t.Configs {
			if n, err := strconv.Atoi(c.MaybeValue()); err == nil && c.Key == "max.message.bytes" {
				return int32(min(max(n, minMessageBytes), createdMessageBytes))
			}
		}
	}
	return defaultMessageBytes
}

func (p *producer) readMark(ctx context.Context) error {
	offsets, err := kadm.NewClient(p.client).FetchOffsets(kadm.RequireStable(ctx), p.id)
	if err == kerr.GroupIDNotFound { //nolint:errorlint // It comes bare.
		return nil
	} else if err = cmp.Or(err, offsets.Error()); err != nil {
		return err
	}
	offsets.Each(func(o kadm.OffsetResponse) { // There are several if the document has named other topics.
		var version int
		var m mark
		if _, bad := fmt.Sscanf(o.Metadata, markFormat, &version, &m.position, &m.arrival); bad != nil || version != cursorVersion {
			err = fmt.Errorf("its offset for %s was not committed by this version of Eddy: delete the group to go on from the position in the data folder", o.Topic)
		} else if m.arrival > p.written.arrival || m.arrival == p.written.arrival && m.position > p.written.position {
			p.written = m
		}
	})
	return err
}

// commit writes the records and the mark, or neither. After an error, only the next producer can tell which.
func (p *producer) commit(ctx context.Context, records []kgo.Record, m mark) error {
	ctx, cancel := context.WithTimeout(ctx, commitTimeout)
	defer cancel()
	if err := p.client.BeginTransaction(); err != nil {
		return err
	}
	var failure atomic.Pointer[error]
	note := func(_ *kgo.Record, err error) {
		if err != nil {
			failure.CompareAndSwap(nil, new(err))
		}
	}
	for i := range records {
		p.client.Produce(ctx, &records[i], note)
	}
	if err := p.client.Flush(ctx); failure.Load() != nil {
		return *failure.Load()
	} else if err != nil {
		return fmt.Errorf("its records were not taken within %s: %w", commitTimeout, err)
	}
	if err := p.addMark(ctx, m); err != nil {
		return fmt.Errorf("the group %s: %w", p.id, err)
	}
	if err := p.client.EndTransaction(ctx, kgo.TryCommit); err != nil {
		return fmt.Errorf("its commit was not confirmed: %w", err)
	}
	return nil
}

// addMark does by hand what the client does only for the members of a group.
func (p *producer) addMark(ctx context.Context, m mark) error {
	id, epoch, err := p.client.ProducerID(ctx)
	if err != nil {
		return err
	}
	add := kmsg.NewPtrAddOffsetsToTxnRequest()
	add.TransactionalID, add.Group, add.ProducerID, add.ProducerEpoch = p.id, p.id, id, epoch
	added, err := add.RequestWith(ctx, p.client)
	if err != nil {
		return err
	} else if added.ErrorCode != 0 {
		return kerr.ErrorForCode(added.ErrorCode)
	}
	offset := kmsg.NewTxnOffsetCommitRequestTopicPartition()
	offset.Offset, offset.Metadata = int64(m.position), new(fmt.Sprintf(markFormat, cursorVersion, m.position, int64(m.arrival)))
	commit := kmsg.NewPtrTxnOffsetCommitRequest()
	commit.TransactionalID, commit.Group, commit.ProducerID, commit.ProducerEpoch = p.id, p.id, id, epoch
	commit.Topics = []kmsg.TxnOffsetCommitRequestTopic{{Topic: p.topic, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{offset}}}
	committed, err := commit.RequestWith(ctx, p.client)
	if err != nil {
		return err
	} else if len(committed.Topics) != 1 || len(committed.Topics[0].Partitions) != 1 {
		return kerr.InvalidRequest
	}
	return kerr.ErrorForCode(committed.Topics[0].Partitions[0].ErrorCode)
}
