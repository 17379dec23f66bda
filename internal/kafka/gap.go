package kafka

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// crossGaps moves partitions past the offsets at their end that compaction has emptied. The
// client crosses those without a word, so they would pass for a backlog until the next record.
func (s *source) crossGaps(ctx context.Context, client *kgo.Client, l layout) {
	for i, p := range s.partitions[:l.partitions] {
		s.merger.mu.Lock()
		from, end := p.fetched, p.goal.end
		stuck := len(p.queue) == 0 && from.offset < end && time.Since(p.hopeAt) > watchGap
		s.merger.mu.Unlock()
		if !stuck {
			continue
		}
		next := s.endOfGap(ctx, client, l, int32(i), from.offset)
		s.merger.mu.Lock()
		if next > from.offset && p.fetched == from {
			p.push(chunk{end: position{next, none}, at: time.Now()})
		}
		s.merger.mu.Unlock()
	}
}

// endOfGap returns an offset before which there is nothing to read from another on. If it cannot tell, that is the same one.
func (s *source) endOfGap(ctx context.Context, client *kgo.Client, l layout, partition int32, from int64) int64 {
	leader, _, err := client.PartitionLeader(s.name, partition)
	if err != nil || leader < 0 {
		return from
	}
	ctx, cancel := context.WithTimeout(ctx, watchGap)
	defer cancel()
	wanted := kmsg.NewFetchRequestTopicPartition()
	wanted.Partition, wanted.FetchOffset, wanted.PartitionMaxBytes = partition, from, maxPartitionFetchBytes
	request := kmsg.NewPtrFetchRequest()
	request.IsolationLevel, request.MaxBytes = 1, maxPartitionFetchBytes // Read committed.
	request.Topics = []kmsg.FetchRequestTopic{{Topic: s.name, TopicID: l.id, Partitions: []kmsg.FetchRequestTopicPartition{wanted}}}
	answer, err := request.RequestWith(ctx, client.Broker(int(leader)))
	if err != nil || len(answer.Topics) != 1 || len(answer.Topics[0].Partitions) != 1 {
		return from
	}
	got, next := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{
		KeepControlRecords: true, Offset: from, IsolationLevel: kgo.ReadCommitted(), Topic: s.name, Partition: partition,
	}, &answer.Topics[0].Partitions[0], kgo.DefaultDecompressor(), nil)
	if got.Err != nil || len(got.Records) > 0 {
		return from
	}
	return next
}
