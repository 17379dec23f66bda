package cluster

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"example.com/eddy/internal/partition"
	"example.com/eddy/internal/store"
)

// own takes over, and runs the node until the roster names another term or has it yield, Kafka fails, or the member stops.
func (s *seat) own(p placing) error {
	m, started := s.member, time.Now()
	assigned, cancel := m.until(context.Background(), func(now *standing) bool { return !now.roster.Partitions[s.number].sameTerm(p) })
	defer cancel()
	// An owner that is to leave goes on long enough to write its checkpoints. One that is still taking over gives up.
	leaving, left := m.until(m.stopping, func(now *standing) bool { return now.roster.Partitions[s.number].Yield })
	defer left()
	if leaving.Err() != nil {
		return nil
	}
	recovering := context.AfterFunc(leaving, cancel)
	defer recovering()
	s.enter(Recovering)
	defer s.enter(CatchingUp)
	t, owner, err := s.takeOver(assigned)
	switch recovering(); {
	case err != nil && assigned.Err() != nil && !errors.As(err, new(fatal)):
		return nil
	case err != nil:
		s.note(func(now *progress) { now.failures, now.failed = now.failures+1, time.Now() })
		return err
	}
	defer t.close()
	s.forget()
	s.note(func(now *progress) { now.state, now.failures = Running, 0 })
	m.update(func(now *standing) { now.owners[s.number] = owner })
	defer context.AfterFunc(m.draining, owner.Drain)()
	s.log.Info("this node owns the partition, and takes its events", "took", time.Since(started).Round(time.Millisecond).String())

	upkeep, endUpkeep := context.WithCancel(t.ctx)
	var keeping sync.WaitGroup
	keeping.Go(func() { s.keepTopics(upkeep, t, owner) })
	select {
	case <-t.ctx.Done():
	case <-owner.Done():
	case <-leaving.Done():
	}
	m.update(func(now *standing) { now.owners[s.number] = nil })
	owner.Drain()
	endUpkeep()
	keeping.Wait()
	return t.blame(owner.Close())
}

// blame tells Kafka's failures, which the next term may not have, from this machine's.
func (t *term) blame(err error) error {
	switch cause := context.Cause(t.ctx); {
	case errors.Is(cause, context.Canceled) && cause == t.ctx.Err(): //nolint:errorlint // A failure that wraps it is another matter.
		return errDeposed
	case cause != nil || err == nil:
		return cause
	}
	return fatal{err}
}

// takeOver begins a term, and opens the node.
func (s *seat) takeOver(ctx context.Context) (*term, Owner, error) {
	err := s.ensureCopy(ctx) // Before an import that is running would be fenced.
	for errors.Is(err, errImporting) && sleep(ctx, retryPause) {
		s.report(s.log, err)
		err = s.ensureCopy(ctx)
	}
	if err != nil {
		return nil, nil, err
	}
	t, err := beginTerm(ctx, s.lane)
	if err != nil {
		return nil, nil, err
	}
	var owner Owner
	if err = s.recover(t); err == nil {
		m := s.member
		t.committed = func(stamp store.Stamp) { s.note(func(now *progress) { now.stamp = stamp }) }
		if owner, err = m.Open(t.ctx, partition.Place{Own: s.number, Others: m.Partitions - 1}, s.copy.dir, t, m); err == nil {
			return t, owner, nil
		}
		err = t.blame(err)
	}
	t.close()
	return nil, nil, err
}

// recover gives the copy all that earlier terms have committed, and closes it.
func (s *seat) recover(t *term) error {
	barrier, err := t.barrier(s.copy.stamp().Arrival.UTC())
	if err != nil {
		return err
	}
	covered, err := s.follow(t.ctx, pursuit{state: Recovering, barrier: barrier})
	if err == nil {
		err = t.fetchBlobs(s.copy.store)
	}
	t.last, t.applied = s.copy.stamp(), s.copy.stamp()
	if err == nil && !covered {
		err = s.heal(t)
	}
	if err != nil {
		return err
	}
	return s.copy.release()
}

// heal gives Kafka the commits that it has lost, and this member has. It comes before the term's first commit, which would hide the gap.
func (s *seat) heal(t *term) error {
	if err := s.checkAncestry(t.ctx); err != nil {
		return err
	}
	s.log.Error("Kafka lacks commits that this node has: it is given a snapshot, from which the other nodes go on")
	if err := t.returnBlobs(s.copy.store); err != nil {
		return err
	}
	return t.seed(s.copy.store)
}

// keepTopics removes from Kafka what is no longer needed, and writes the snapshots that allow that.
func (s *seat) keepTopics(ctx context.Context, t *term, owner Owner) {
	var saved snapshot
	for sleep(ctx, s.member.limits.upkeepEvery) {
		due, err := s.snapshotDue(ctx, t, owner, saved.has)
		if err == nil && due {
			var next snapshot
			if s.member.snapshotting.Acquire(ctx, 1) != nil {
				return
			}
			if next, err = t.snapshot(ctx, owner.Snapshot); err == nil {
				saved = next
			}
			s.member.snapshotting.Release(1)
		}
		if err = cmp.Or(err, t.trimCheckpoints(ctx), s.trimJournal(ctx, saved)); err != nil && ctx.Err() == nil {
			s.log.Warn("cannot tidy the cluster's topics", "error", err)
		}
	}
}

func (s *seat) snapshotDue(ctx context.Context, t *term, owner Owner, saved store.Stamp) (bool, error) {
	if t.written.Load() >= max(s.member.limits.snapshotBytes/uint64(s.member.Partitions), 1, owner.Size()) {
		return true, nil
	}
	start, _, err := s.lane.bounds(ctx, s.lane.journal)
	if err != nil || t.written.Load() == 0 || time.Since(saved.Arrival.UTC()) < s.member.limits.snapshotAge {
		return false, err
	}
	young, err := s.lane.firstSince(ctx, time.Now().Add(-s.member.limits.snapshotAge))
	return young > start, err
}

// trimJournal leaves the snapshot's own commit, so that a copy which is older finds a gap.
func (s *seat) trimJournal(ctx context.Context, saved snapshot) error {
	if saved.has.Number == 0 {
		return nil
	}
	if err := s.lane.truncate(ctx, s.lane.snapshots, saved.offset); err != nil { // An older one needs more of the journal.
		return err
	}
	keep := saved.has.Arrival.UTC()
	if recent := time.Now().Add(-s.member.limits.grace); recent.Before(keep) {
		keep = recent
	}
	offset, err := s.lane.firstSince(ctx, keep)
	if err != nil {
		return err
	}
	return s.lane.truncate(ctx, s.lane.journal, offset)
}
