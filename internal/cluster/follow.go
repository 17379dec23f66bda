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
	if err = m.ensureCopy(ctx); err == nil {
		covered, err = m.readJournal(ctx, state, barrier)
	}
	if errors.Is(err, errGap) {
		if err = m.checkAncestry(ctx); err == nil {
			err = m.restore(ctx)
		}
		if err == nil {
			return m.readJournal(ctx, state, barrier)
		}
	}
	return covered, err
}

// ensureCopy opens the copy or, if it has nothing, fetches the snapshot.
func (m *Member) ensureCopy(ctx context.Context) (err error) {
	if m.folder.hasCopy() {
		err = m.folder.open()
	}
	if err == nil && m.folder.stamp().Number == 0 {
		err = m.restore(ctx)
	}
	return err
}

// checkAncestry is for a copy whose last commit was not found where its time says. It may only be older or newer
// than the journal, or it has gone another way, as by being served alone. The last commit that both should have tells.
func (m *Member) checkAncestry(ctx context.Context) error {
	var shared message
	number := m.folder.stamp().Number
	err := m.topics.commits(ctx, func(msg message) bool {
		if msg.id <= number {
			shared = msg
		}
		return msg.id < number
	})
	if err != nil || shared.id == 0 {
		return err
	}
	own, err := m.folder.store.StampOf(shared.id, shared.seq)
	if err == nil && (own.Position != shared.seq || own.Arrival.UTC().UnixMilli() != shared.time.UnixMilli()) {
		err = store.ErrDiverged
	}
	if err != nil {
		return m.cannotApply(shared, err)
	}
	return nil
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
	m.update(func(now *standing) { now.state, now.stamp, now.problem = state, stamp, nil })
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
			m.update(func(now *standing) { now.stamp, now.failures = stamp, 0 })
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
		err = fmt.Errorf("%w; %s has commits that the cluster lacks, because it was served alone or Kafka has lost them: "+
			"keep that folder to reconcile from, and give this node an empty one", err, m.Dir)
	}
	return fatal{err}
}
