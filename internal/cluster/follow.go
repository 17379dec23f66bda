package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/eddy/internal/store"
)

// errGap says that the journal no longer has the commit that the copy needs next.
var errGap = errors.New("the journal lacks commits that this node needs, and no snapshot has them")

// follow brings the copy up to date and keeps it so, until it meets a barrier with that id.
// It reports whether Kafka has all that the copy has.
func (m *Member) follow(ctx context.Context, state State, barrier uint64) (covered bool, err error) {
	if m.folder.hasCopy() {
		err = m.folder.open()
	}
	if err == nil && m.folder.stamp().Number == 0 {
		err = m.restore(ctx)
	}
	if err == nil {
		covered, err = m.readJournal(ctx, state, barrier)
	}
	if errors.Is(err, errGap) {
		if err = m.restore(ctx); err == nil {
			return m.readJournal(ctx, state, barrier)
		}
	}
	return covered, err
}

func (m *Member) readJournal(ctx context.Context, state State, barrier uint64) (covered bool, err error) {
	if err := m.folder.open(); err != nil {
		return false, err
	}
	s := m.folder.store
	stamp := s.Stamp()
	from, err := m.topics.firstSince(ctx, stamp.Arrival.UTC())
	if err != nil {
		return false, err
	}
	m.update(func(now *standing) { now.state, now.stamp, now.problem = state, stamp, "" })
	covered = stamp.Number == 0
	err = m.topics.read(ctx, m.topics.journal, from, endless, func(msg message) error {
		switch {
		case msg.kind == barrierKind && msg.id == barrier && barrier != 0:
			return errEnough
		case msg.kind != commitKind:
			return nil
		case msg.id > stamp.Number+1 || msg.id > stamp.Number && len(msg.body) == 0:
			return errGap
		case msg.id > stamp.Number:
			if err := s.Apply(context.WithoutCancel(ctx), msg.body); err != nil {
				return m.cannotApply(msg, err)
			}
			covered, stamp = true, s.Stamp()
			m.update(func(now *standing) { now.stamp = stamp })
		case msg.time.After(stamp.Arrival.UTC().Add(time.Millisecond)) || msg.id == stamp.Number && msg.seq != stamp.Position:
			return m.cannotApply(msg, store.ErrDiverged)
		default:
			covered = msg.id == stamp.Number
		}
		return nil
	})
	return covered, err
}

func (m *Member) cannotApply(msg message, err error) error {
	err = fmt.Errorf("commit %d of %s cannot be applied: %w", msg.id, m.topics.journal, err)
	if errors.Is(err, store.ErrDiverged) {
		err = fmt.Errorf("%w; Kafka may have lost commits that %s still has, so keep that folder to reconcile from, and give this node an empty one", err, m.Dir)
	}
	return fatal{err}
}

// fetchBlobs copies the checkpoints that the store lacks, and returns where each whole one begins.
func (m *Member) fetchBlobs(ctx context.Context) (offsets map[uint64]int64, err error) {
	type blob struct {
		offset int64
		chunks uint64
		copy   *store.BlobWriter // Nil if the store has it.
	}
	s, begun := m.folder.store, map[uint64]*blob{}
	start, end, err := m.topics.bounds(ctx, m.topics.checkpoints)
	if err != nil {
		return nil, err
	}
	offsets = map[uint64]int64{}
	return offsets, m.topics.read(ctx, m.topics.checkpoints, start, end, func(msg message) (err error) {
		if msg.kind == chunkKind && msg.seq == 0 {
			var has bool
			begun[msg.id] = &blob{offset: msg.offset}
			if has, err = s.HasBlob(msg.id); !has {
				begun[msg.id].copy = s.CopyBlob(msg.id)
			}
		}
		switch b := begun[msg.id]; {
		case err != nil || b == nil || msg.seq != b.chunks: // Its start has been removed.
		case msg.kind == chunkKind:
			if b.chunks++; b.copy != nil {
				err = b.copy.Write(msg.body)
			}
		default:
			if offsets[msg.id] = b.offset; b.copy != nil {
				_, err = b.copy.Finish()
			}
		}
		if err != nil {
			return fatal{err}
		}
		return nil
	})
}
