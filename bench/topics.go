package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"
)

const (
	// pollEvery is the clock's resolution.
	pollEvery          = 20 * time.Millisecond
	transactionTimeout = 10 * time.Minute
)

// partitions gives each thread of Kafka Streams one task.
var partitions = runtime.NumCPU()

func inputTopic(run string) string  { return run + "-payments" }
func outputTopic(run string) string { return run + "-results" }

// topics are the input and the output of one run.
type topics struct {
	name               string
	admin              *kadm.Client
	producer, consumer *kgo.Client
	input, output      *os.File
	payments           *bufio.Scanner
	results            *bufio.Writer
	// seen is how many results have been read. For each partition, next is the
	// offset to read next, and past is the one after its last result.
	seen       int64
	next, past []int64
}

// sighting is how far each partition of the output was committed at some time.
type sighting struct {
	at   time.Time
	ends []int64
}

func (b *broker) newTopics(ctx context.Context, name, input, output string) (t *topics, err error) {
	t = &topics{name: name, admin: b.admin, next: make([]int64, partitions), past: make([]int64, partitions)}
	created, err := b.admin.CreateTopics(ctx, int32(partitions), 1, nil, inputTopic(name), outputTopic(name))
	if err := cmp.Or(err, created.Error()); err != nil {
		return nil, err
	}
	if t.input, err = os.Open(input); err != nil {
		return nil, err
	}
	if t.output, err = os.Create(output); err != nil {
		return nil, err
	}
	t.payments, t.results = bufio.NewScanner(t.input), bufio.NewWriter(t.output)
	t.producer, err = kgo.NewClient(kgo.SeedBrokers(b.address), kgo.DefaultProduceTopic(inputTopic(name)),
		kgo.TransactionalID(name+"-input"), kgo.TransactionTimeout(transactionTimeout), kgo.ProducerBatchCompression(kgo.Lz4Compression()))
	if err != nil {
		return nil, err
	}
	// It is one fetch ahead at most, so it takes nothing from the contender until it is polled.
	t.consumer, err = kgo.NewClient(kgo.SeedBrokers(b.address), kgo.ConsumeTopics(outputTopic(name)),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords())
	return t, err
}

func (t *topics) close() {
	t.producer.Close()
	t.consumer.Close()
	t.input.Close()
	t.output.Close()
}

// stage writes the next payments, keyed by customer, in a transaction that it leaves open.
func (t *topics) stage(ctx context.Context, count int) error {
	if err := t.producer.BeginTransaction(); err != nil {
		return err
	}
	var failure atomic.Pointer[error]
	done := func(_ *kgo.Record, err error) {
		if err != nil {
			failure.Store(&err)
		}
	}
	for ; count > 0 && t.payments.Scan(); count-- {
		value := bytes.Clone(t.payments.Bytes())
		_, key, _ := bytes.Cut(value, []byte(`"CustomerID":"`))
		key, _, _ = bytes.Cut(key, []byte(`"`))
		t.producer.Produce(ctx, &kgo.Record{Key: key, Value: value}, done)
	}
	if err := cmp.Or(t.producer.Flush(ctx), t.payments.Err()); err != nil {
		return err
	}
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}

// release makes what was staged available, all at once.
func (t *topics) release(ctx context.Context) error {
	return t.producer.EndTransaction(ctx, kgo.TryCommit)
}

func (t *topics) look(ctx context.Context) (sighting, error) {
	listed, err := t.admin.ListCommittedOffsets(ctx, outputTopic(t.name))
	s := sighting{time.Now(), make([]int64, partitions)}
	listed.Each(func(o kadm.ListedOffset) { s.ends[o.Partition] = o.Offset })
	return s, cmp.Or(err, listed.Error())
}

// await returns when the last of that many results was committed. Offsets count the ends of
// transactions too, so only reading tells which that was. Reading starts once they may all be there.
func (t *topics) await(ctx context.Context, want int64) (time.Time, error) {
	var sightings []sighting
	var watcher errgroup.Group
	enough, read := make(chan sighting, 1), make(chan struct{})
	watcher.Go(func() error {
		for tick := time.Tick(pollEvery); ctx.Err() == nil; <-tick {
			s, err := t.look(ctx)
			if err != nil { // The topic is new, and may have no leader yet.
				continue
			}
			sightings = append(sightings, s)
			var total int64
			for _, end := range s.ends {
				total += end
			}
			select {
			case <-read:
				return nil
			default:
			}
			if total >= want && len(enough) == 0 {
				enough <- s
			}
		}
		close(enough)
		return context.Cause(ctx)
	})
	var err error
	for s := range enough {
		if err = t.read(ctx, s.ends); err != nil || t.seen >= want {
			break
		}
	}
	close(read)
	if err := cmp.Or(watcher.Wait(), err); err != nil {
		return time.Time{}, fmt.Errorf("waiting for %d results: %w", want, err)
	}
	last, err := t.look(ctx)
	for _, s := range sightings {
		if reaches(s.ends, t.past) {
			return s.at, nil
		}
	}
	return last.at, err
}

func reaches(offsets, ends []int64) bool {
	for p, end := range ends {
		if offsets[p] < end {
			return false
		}
	}
	return true
}

// read copies the results to the file, at least up to those offsets.
func (t *topics) read(ctx context.Context, ends []int64) error {
	for !reaches(t.next, ends) {
		fetches := t.consumer.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return err
		}
		for r := range fetches.RecordsAll() {
			if t.next[r.Partition] = r.Offset + 1; !r.Attrs.IsControl() {
				t.seen, t.past[r.Partition] = t.seen+1, r.Offset+1
				fmt.Fprintf(t.results, "%s\n", r.Value)
			}
		}
	}
	return t.results.Flush()
}

// finish reads what else has been committed, which should be nothing, and frees the input's disk.
func (t *topics) finish(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	s, err := t.look(ctx)
	if err == nil {
		err = t.read(ctx, s.ends)
	}
	if err == nil {
		_, err = t.admin.DeleteTopics(ctx, inputTopic(t.name), outputTopic(t.name))
	}
	return err
}

// through returns the time from the commit of the next payments to that of the last of so many results in all.
func (t *topics) through(ctx context.Context, payments int, results int64) (time.Duration, error) {
	if err := t.stage(ctx, payments); err != nil {
		return 0, err
	}
	began := time.Now()
	if err := t.release(ctx); err != nil {
		return 0, err
	}
	ended, err := t.await(ctx, results)
	return ended.Sub(began), err
}
