package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"example.com/eddy/event"
	"example.com/eddy/internal/intake"
)

const (
	maxFetchBytes          = 8 << 20
	maxPartitionFetchBytes = 1 << 20
	maxBatchBytes          = 256 << 20 // Once decompressed.
	// fetchWait is how long a broker keeps a fetch that finds nothing, and so how late a paused partition resumes.
	fetchWait = 100 * time.Millisecond
	// queueBytes is shared among a topic's partitions. One is paused when it has its share, which a fetch may overshoot.
	queueBytes = 32 << 20
	// watchGap is the time between looks at a topic's layout, and between commits to the consumer group.
	watchGap = time.Second
)

// A source reads one Kafka topic into the queues of its partitions.
type source struct {
	*topic
	events []string
	merger *merger
	health *health
	reader *intake.TopicReader
	// room says that the queues are shorter, and doubt that the merger waits to know where partitions end.
	room, doubt signal
	blocked     atomic.Bool // The node takes nothing.

	// These are under the merger's lock.
	partitions []*partition // By number.
	cursor     string       // The name under which their positions are stored, or "" before they are known.
	lost       uint64
	sending    []position // Those in the request that is being made.
	told       event.Time // The backlog that the node has.
	earliest   event.Time // Of its events in the batch.
}

func (s *source) group() string { return "eddy-" + s.merger.node.Identity() }

func (s *source) counts() (lag, lost uint64) {
	s.merger.mu.Lock()
	defer s.merger.mu.Unlock()
	for _, p := range s.partitions {
		lag += uint64(max(p.newest.end-max(p.stored.offset, 0), 0))
	}
	return lag, s.lost
}

// session reads until something fails or the topic changes. The queues outlive it.
func (s *source) session(ctx context.Context) error {
	alive, cut := s.health.withGrace(ctx)
	defer cut()
	client, err := s.connection.dial(alive,
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.KeepControlRecords(), // They show that a partition that ends in a transaction's marker has been read.
		kgo.FetchMaxBytes(maxFetchBytes), kgo.FetchMaxPartitionBytes(maxPartitionFetchBytes), kgo.FetchMaxWait(fetchWait),
		kgo.MaxDecompressBatchBytes(maxBatchBytes))
	if err != nil {
		return err
	}
	defer client.Close()
	l, err := s.ensure(ctx, client)
	if err != nil {
		return err
	}
	offsets, err := s.resume(ctx, client, l)
	if err != nil {
		return err
	}
	client.AddConsumePartitions(map[string]map[int32]kgo.Offset{s.name: offsets})
	tasks, working := errgroup.WithContext(ctx)
	tasks.Go(func() error { return s.fetch(working, client, l) })
	tasks.Go(func() error { return s.survey(working, client, l) })
	tasks.Go(func() error { return s.watch(working, client, l) })
	tasks.Go(func() error { s.keepGroupTold(working, client); return nil })
	if err = tasks.Wait(); ctx.Err() != nil && s.health.is(running) {
		_ = s.tellGroup(alive, client, nil)
	}
	return err
}

func (s *source) fetch(ctx context.Context, client *kgo.Client, l layout) error {
	for ctx.Err() == nil {
		if !s.pace(client) {
			s.room.wait(ctx, tick)
			continue
		}
		poll, cancel := context.WithTimeout(ctx, fetchWait)
		fetches := client.PollFetches(poll)
		cancel()
		if loss := truncation(fetches); loss != nil {
			return cmp.Or(s.rewind(loss.Partition, position{loss.ResetTo, none}), errAgain)
		}
		var failure error
		at := time.Now()
		fetches.EachTopic(func(t kgo.FetchTopic) {
			if t.TopicID != l.id && t.TopicID != [16]byte{} {
				failure = errAgain
			}
			for i := 0; t.Topic == s.name && failure == nil && i < len(t.Partitions); i++ {
				failure = s.receive(&t.Partitions[i], at)
			}
		})
		if failure != nil {
			return failure
		}
	}
	return ctx.Err()
}

// truncation finds the notice that a log has been cut. The client reads on from the cut, and puts the
// notice after those records. So nothing of such a poll may be taken: it is fetched again after the rewind.
func truncation(fetches kgo.Fetches) (loss *kgo.ErrDataLoss) {
	fetches.EachError(func(_ string, _ int32, err error) {
		if loss == nil {
			loss, _ = errors.AsType[*kgo.ErrDataLoss](err)
		}
	})
	return loss
}

// pace pauses the partitions that have run ahead, and reports whether any is short of records.
// Pausing throws away what the client has fetched, so those that advance together are held back by not polling.
func (s *source) pace(client *kgo.Client) (hungry bool) {
	var pause, resume []int32
	s.merger.mu.Lock()
	share := queueBytes / len(s.partitions)
	for i, p := range s.partitions {
		short := p.queuedBytes <= share/4
		if hungry = hungry || short; p.paused && p.queuedBytes <= share/2 {
			p.paused, resume = false, append(resume, int32(i))
		} else if !p.paused && p.queuedBytes > share {
			p.paused, pause = true, append(pause, int32(i))
		}
	}
	s.merger.mu.Unlock()
	if pause != nil {
		client.PauseFetchPartitions(map[string][]int32{s.name: pause})
	}
	if resume != nil {
		client.ResumeFetchPartitions(map[string][]int32{s.name: resume})
	}
	return hungry
}

func (s *source) receive(f *kgo.FetchPartition, at time.Time) error {
	if len(f.Records) > 0 {
		p := s.partitions[f.Partition] // The slice changes only as a session starts.
		c := s.decode(p, f.Records, at)
		s.merger.mu.Lock()
		p.push(c)
		s.merger.wake(at)
		s.merger.mu.Unlock()
	}
	var huge *kgo.ErrDecompressTooLarge
	switch {
	case f.Err == nil:
		return nil
	case errors.As(f.Err, &huge):
		return cmp.Or(s.skip(huge.Partition, huge.NextOffset, fmt.Sprintf("are in a batch that is over %d MiB once decompressed, and are not read", maxBatchBytes>>20)), errAgain)
	case errors.Is(f.Err, kerr.OffsetOutOfRange): // The next session finds out why, and reports it.
		return errAgain
	}
	return fmt.Errorf("partition %d: %w", f.Partition, f.Err)
}

// survey keeps finding out where the partitions end. A fetch says so only of those that have records.
func (s *source) survey(ctx context.Context, client *kgo.Client, l layout) error {
	// What ended the last session may end this one too, and is given the time to.
	for began, proof := time.Now(), s.health.is(failing); ; {
		at := time.Now()
		ends, err := s.listOffsets(ctx, client, l, latestOffset)
		s.merger.mu.Lock()
		for i, end := range ends {
			if end != none {
				s.partitions[i].see(sighting{end, at})
			}
		}
		s.merger.mu.Unlock()
		s.merger.news.raise()
		switch {
		case err != nil && ctx.Err() == nil: // The other partitions go on.
			s.health.fail(cmp.Or(ping(ctx, client), err))
			sleep(ctx, minRetryPause)
		case err == nil && !s.blocked.Load() && (!proof || at.Sub(began) > 2*fetchWait):
			s.health.ok()
		}
		if !s.doubt.wait(ctx, tick) {
			return ctx.Err()
		}
	}
}

// The times that ask for a partition's two ends.
const (
	latestOffset   = -1
	earliestOffset = -2
)

// listOffsets returns an offset for each partition. With an error, some are [none].
func (s *source) listOffsets(ctx context.Context, client *kgo.Client, l layout, which int64) (offsets []int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout/2)
	defer cancel()
	request := kmsg.NewPtrListOffsetsRequest()
	request.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: s.name}}
	for i := range l.partitions {
		p := kmsg.NewListOffsetsRequestTopicPartition()
		p.Partition, p.Timestamp = int32(i), which
		request.Topics[0].Partitions, offsets = append(request.Topics[0].Partitions, p), append(offsets, none)
	}
	for _, shard := range client.RequestSharded(ctx, request) {
		answer, _ := shard.Resp.(*kmsg.ListOffsetsResponse)
		if err = cmp.Or(err, shard.Err); answer == nil {
			continue
		}
		for _, t := range answer.Topics {
			for _, p := range t.Partitions {
				if p.ErrorCode != 0 {
					err = fmt.Errorf("partition %d: %w", p.Partition, kerr.ErrorForCode(p.ErrorCode))
				} else if int(p.Partition) < len(offsets) {
					offsets[p.Partition] = p.Offset
				}
			}
		}
	}
	return offsets, err
}

// watch ends the session once the topic has more partitions, or is another.
func (s *source) watch(ctx context.Context, client *kgo.Client, l layout) error {
	for sleep(ctx, watchGap) {
		if now, err := s.describe(ctx, client); err != nil {
			return err
		} else if now != l {
			return errAgain
		}
		s.crossGaps(ctx, client, l)
	}
	return ctx.Err()
}

// keepGroupTold serves Kafka's lag tools. Reading does not depend on it.
func (s *source) keepGroupTold(ctx context.Context, client *kgo.Client) {
	told := map[int32]int64{}
	for complained := false; sleep(ctx, watchGap); {
		if err := s.tellGroup(ctx, client, told); errors.Is(err, kerr.GroupAuthorizationFailed) && !complained {
			complained = true
			s.health.log.Warn("Kafka's own tools will not show the lag: allow this user to read the consumer group", "group", s.group())
		}
	}
}

// tellGroup commits the stored offsets that are not as told, which may be nil.
func (s *source) tellGroup(ctx context.Context, client *kgo.Client, told map[int32]int64) error {
	var offsets kadm.Offsets
	s.merger.mu.Lock()
	for i, p := range s.partitions {
		if old, was := told[int32(i)]; p.stored.offset != none && (!was || old != p.stored.offset) {
			offsets.AddOffset(s.name, int32(i), p.stored.offset, none)
		}
	}
	s.merger.mu.Unlock()
	if len(offsets) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	err := kadm.NewClient(client).CommitAllOffsets(ctx, s.group(), offsets)
	if err == nil && told != nil {
		offsets.Each(func(o kadm.Offset) { told[o.Partition] = o.At })
	}
	return err
}
