package cluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/eddy/internal/store"
)

// commitTimeout is how long a commit waits for Kafka, as through the restart of a broker, before the term ends.
const commitTimeout = 20 * time.Second

var errDeposed = errors.New("this node is no longer the partition's owner")

// A term is one member's time as a partition's owner. It is its store's replica, and after an error of no more use.
type term struct {
	ctx  context.Context
	end  context.CancelCauseFunc
	lane *lane
	// journal writes transactions, one at a time. Its id is the partition's, so no other can share it.
	journal *kgo.Client
	// plain writes the other topics, and is dialled when it is first needed. Were it shared, a partition whose broker is away would hold up all.
	plain      *kgo.Client
	dialling   sync.Mutex
	committing sync.Mutex
	reached    int64 // The offset after the last transaction's first record.

	// committed is told of each commit.
	committed func(store.Stamp)
	written   atomic.Uint64 // Bytes, since the last snapshot.

	checkpoints checkpoints

	mu sync.Mutex
	// last is the newest commit, and applied the one before, which the store is sure to have.
	last, applied store.Stamp
}

// beginTerm fences the owner before. That has the broker end its transaction, one way or the other.
func beginTerm(parent context.Context, lane *lane) (t *term, err error) {
	t = &term{lane: lane, committed: func(store.Stamp) {}}
	t.checkpoints.kept, t.checkpoints.putting = map[uint64]place{}, map[uint64]int64{}
	t.ctx, t.end = context.WithCancelCause(parent)
	id := fmt.Sprintf("%s-%d", lane.journal, lane.partition)
	t.journal, err = lane.dial(t.ctx, append(producerOptions(),
		kgo.TransactionalID(id), kgo.TransactionTimeout(2*commitTimeout), kgo.ConcurrentTransactionsBackoff(2*time.Millisecond))...)
	if err == nil {
		ctx, cancel := context.WithTimeout(t.ctx, commitTimeout)
		defer cancel()
		if _, _, err = t.journal.ProducerID(ctx); err != nil {
			err = fmt.Errorf("the transactional id %s: %w", id, err)
		}
	}
	if err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

func (t *term) close() {
	t.end(nil)
	t.dialling.Lock()
	defer t.dialling.Unlock()
	for _, client := range []*kgo.Client{t.journal, t.plain} {
		if client != nil {
			client.Close()
		}
	}
}

// fail ends the term if err is not nil.
func (t *term) fail(err error) error {
	if err != nil {
		t.end(err)
	}
	return err
}

// transact writes a message, or none. After an error, only the next term can tell which.
func (t *term) transact(m message) error {
	t.committing.Lock()
	defer t.committing.Unlock()
	if t.ctx.Err() != nil {
		return errDeposed
	}
	ctx, cancel := context.WithTimeout(t.ctx, commitTimeout)
	defer cancel()
	err := t.journal.BeginTransaction()
	if err == nil {
		w := newWriter(t.journal, t.lane.journal, t.lane.partition)
		w.write(ctx, m)
		if err = w.flush(ctx); err == nil && w.first < t.reached {
			err = errors.New("the journal has become shorter") // Committing would hide the gap from the next term.
		}
		t.reached = w.first + 1
	}
	if err == nil {
		err = t.journal.EndTransaction(ctx, kgo.TryCommit)
	}
	if err != nil {
		return t.fail(fmt.Errorf("Kafka has not confirmed a commit: %w", err)) //nolint:staticcheck // It is a name.
	}
	return nil
}

// barrier proves that the term was not over, and returns the id of a message that follows all earlier commits.
func (t *term) barrier(notBefore time.Time) (id uint64, err error) {
	id, now := rand.Uint64()|1, time.Now() //nolint:gosec // It is no secret.
	if now.Before(notBefore) {
		now = notBefore
	}
	return id, t.transact(message{kind: barrierKind, id: id, time: now})
}

func (t *term) Commit(stamp store.Stamp, entry []byte) error {
	if err := t.transact(message{head: head{commitKind, stamp.Number, stamp.Position}, time: stamp.Arrival.UTC(), body: entry}); err != nil {
		return err
	}
	t.written.Add(uint64(len(entry)))
	t.mu.Lock()
	t.applied, t.last = t.last, stamp
	t.mu.Unlock()
	t.committed(stamp)
	return nil
}

// stored returns a commit that the store is sure to have.
func (t *term) stored() store.Stamp {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.applied
}

// plainWriter writes outside transactions.
func (t *term) plainWriter(topic string) (_ *writer, err error) {
	t.dialling.Lock()
	defer t.dialling.Unlock()
	if t.plain == nil {
		t.plain, err = t.lane.dial(t.ctx, producerOptions()...)
	}
	return newWriter(t.plain, topic, t.lane.partition), err
}

// put writes the chunks that read visits, which are its to keep, and returns the offset of the first.
func (t *term) put(topic string, id uint64, read func(visit func([]byte) error) error) (offset int64, err error) {
	w, err := t.plainWriter(topic)
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithCancelCause(t.ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(commitTimeout, func() { cancel(context.DeadlineExceeded) })
	defer stalled.Stop()
	var chunks uint64
	err = read(func(chunk []byte) error {
		stalled.Reset(commitTimeout)
		w.write(ctx, message{head: head{chunkKind, id, chunks}, body: chunk})
		chunks++
		return w.err()
	})
	if err != nil {
		return 0, err
	}
	w.write(ctx, message{head: head{endKind, id, chunks}})
	if err := w.flush(ctx); err != nil {
		return 0, err
	}
	return w.first, nil
}
