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

// closely is how soon a follower must reach what was the journal's end to have caught up.
const closely = time.Second

// A pursuit says how far to follow the journal.
type pursuit struct {
	state State
	// barrier, if not zero, is the id of the one at which to stop.
	barrier uint64
	// passed, if not nil, is told each offset that is next, and may say errEnough.
	passed func(next int64, covered bool) error
}

// standBy is a pursuit without end, which notes when it has caught up.
func (s *seat) standBy(ctx context.Context) pursuit {
	var end int64
	var asked time.Time
	return pursuit{state: CatchingUp, passed: func(next int64, _ bool) (err error) {
		for err == nil && next >= end && s.now().state != Following {
			if time.Since(asked) < closely {
				s.enter(Following)
			} else if end, err = s.lane.committedEnd(ctx); err == nil {
				asked = time.Now()
			}
		}
		return err
	}}
}

// follow brings the copy up to date and keeps it so. It reports whether Kafka has all that the copy has.
func (s *seat) follow(ctx context.Context, p pursuit) (covered bool, err error) {
	if err = s.ensureCopy(ctx); err == nil {
		covered, err = s.readJournal(ctx, p)
	}
	if errors.Is(err, errGap) {
		if err = s.checkAncestry(ctx); err == nil {
			err = s.restore(ctx)
		}
		if err == nil {
			return s.readJournal(ctx, p)
		}
	}
	return covered, err
}

// discard deletes the copy, once it is sure that the copy has nothing which Kafka lacks.
func (s *seat) discard(ctx context.Context) error {
	_, err := s.readJournal(ctx, pursuit{state: CatchingUp, passed: func(_ int64, covered bool) error {
		if covered {
			return errEnough
		}
		return nil
	}})
	if errors.Is(err, errGap) {
		err = s.checkAncestry(ctx)
	}
	if err != nil {
		return err
	}
	s.note(func(now *progress) { now.stamp = store.Stamp{} })
	s.log.Info("this node deletes its copy of the partition, which two others have")
	return s.copy.remove()
}

// ensureCopy opens the copy or, if it has nothing, fetches the snapshot.
func (s *seat) ensureCopy(ctx context.Context) (err error) {
	if s.copy.exists() {
		err = s.copy.open()
	}
	if err != nil || s.copy.stamp().Number > 0 {
		return err
	}
	if err := s.lane.checkImport(ctx); err != nil {
		return err
	}
	return s.restore(ctx)
}

// checkAncestry is for a copy whose last commit was not found where its time says. It may only be older or newer
// than the journal, or it has gone another way, as by being served alone. The last commit that both should have tells.
func (s *seat) checkAncestry(ctx context.Context) error {
	var shared message
	number := s.copy.stamp().Number
	err := s.lane.commits(ctx, func(msg message) bool {
		if msg.id <= number {
			shared = msg
		}
		return msg.id < number
	})
	if err != nil || shared.id == 0 {
		return err
	}
	own, err := s.copy.store.StampOf(shared.id, shared.seq)
	if err == nil && (own.Position != shared.seq || own.Arrival.UTC().UnixMilli() != shared.time.UnixMilli()) {
		err = store.ErrDiverged
	}
	if err != nil {
		return s.cannotApply(shared, err)
	}
	return nil
}

func (s *seat) readJournal(ctx context.Context, p pursuit) (covered bool, err error) {
	if err := s.copy.open(); err != nil {
		return false, err
	}
	stamp := s.copy.stamp()
	from, err := s.lane.firstSince(ctx, stamp.Arrival.UTC())
	if err != nil {
		return false, err
	}
	s.note(func(now *progress) { now.state, now.stamp = p.state, stamp })
	s.forget()
	covered = stamp.Number == 0
	passed := func(next int64) error {
		if p.passed == nil {
			return nil
		}
		return p.passed(next, covered)
	}
	err = s.lane.tail(ctx, s.lane.journal, from, passed, func(msg message) error {
		switch {
		case msg.kind == barrierKind && msg.id == p.barrier && p.barrier != 0:
			return errEnough
		case msg.kind != commitKind:
			return nil
		case msg.id > stamp.Number+1 || msg.id > stamp.Number && len(msg.body) == 0:
			return errGap
		case msg.id > stamp.Number:
			if err := s.copy.store.Apply(context.WithoutCancel(ctx), msg.body); err != nil {
				return s.cannotApply(msg, err)
			}
			covered, stamp = true, s.copy.stamp()
			s.note(func(now *progress) { now.stamp = stamp })
		case msg.time.After(stamp.Arrival.UTC().Add(time.Millisecond)) || msg.id == stamp.Number && msg.seq != stamp.Position:
			return s.cannotApply(msg, store.ErrDiverged)
		default:
			covered = msg.id == stamp.Number
		}
		return nil
	})
	return covered, err
}

func (s *seat) cannotApply(msg message, err error) error {
	err = fmt.Errorf("commit %d of %s cannot be applied: %w", msg.id, s.lane.journal, err)
	if errors.Is(err, store.ErrDiverged) {
		err = fmt.Errorf("%w; %s has commits that the cluster lacks, because it was served alone or Kafka has lost them: "+
			"keep that folder to reconcile from, and give this node an empty one", err, s.member.Dir)
	}
	return fatal{err}
}
