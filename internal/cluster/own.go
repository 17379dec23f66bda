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

// own takes over, and runs the node until the roster names another term, Kafka fails, or the member stops.
func (m *Member) own(r roster) error {
	started := time.Now()
	// An owner that is stopped goes on long enough to write its checkpoints.
	assigned, cancel := m.until(context.Background(), func(s standing) bool { return !s.roster.sameTerm(r) })
	defer cancel()
	recovering := context.AfterFunc(m.stopping, cancel)
	defer recovering()
	m.update(func(s *standing) { s.state, s.failures = Recovering, s.failures+1 })
	defer m.update(func(s *standing) { s.state = Following })
	if err := m.ensureCopy(assigned); err != nil { // Before an import that is running would be fenced.
		return err
	}
	t, err := beginTerm(assigned, m.topics)
	if err != nil {
		return err
	}
	defer t.close()
	owner, err := m.takeOver(t)
	if recovering(); err != nil {
		return err
	}
	m.update(func(s *standing) { s.owner, s.state, s.problem, s.failures = owner, Owning, nil, 0 })
	defer context.AfterFunc(m.draining, owner.Drain)()
	m.Log.Info("this node owns the cluster's data, and takes events", "took", time.Since(started).Round(time.Millisecond).String())

	upkeep, endUpkeep := context.WithCancel(t.ctx)
	var keeping sync.WaitGroup
	keeping.Go(func() { m.keepTopics(upkeep, t, owner) })
	select {
	case <-t.ctx.Done():
	case <-owner.Done():
	case <-m.stopping.Done():
	}
	m.update(func(s *standing) { s.owner = nil })
	endUpkeep()
	keeping.Wait()
	return t.blame(owner.Close())
}

// blame tells Kafka's failures, which the next term may not have, from this machine's.
func (t *term) blame(err error) error {
	switch cause := context.Cause(t.ctx); {
	case errors.Is(cause, context.Canceled) && cause == t.ctx.Err(): //nolint:errorlint // A failure that wraps it is another matter.
		return errors.New("this node is no longer the cluster's owner")
	case cause != nil || err == nil:
		return cause
	}
	return fatal{err}
}

func (m *Member) takeOver(t *term) (Owner, error) {
	barrier, err := t.barrier(m.folder.stamp().Arrival.UTC())
	if err != nil {
		return nil, err
	}
	covered, err := m.follow(t.ctx, Recovering, barrier)
	if err == nil {
		err = t.fetchBlobs(m.folder.store)
	}
	t.last, t.applied = m.folder.stamp(), m.folder.stamp()
	if err == nil && !covered {
		err = m.heal(t)
	}
	if err == nil {
		err = m.folder.release()
	}
	if err != nil {
		return nil, err
	}
	t.committed = func(stamp store.Stamp) { m.update(func(s *standing) { s.stamp = stamp }) }
	opening, opened := context.WithCancel(t.ctx)
	defer opened()
	owner, err := m.Open(opening, partition.Place{}, m.folder.path(copyDir), t, nil)
	if err != nil {
		return nil, t.blame(err)
	}
	return owner, nil
}

// heal gives Kafka the commits that it has lost, and this member has. It comes before the term's first commit, which would hide the gap.
func (m *Member) heal(t *term) error {
	if err := m.checkAncestry(t.ctx); err != nil {
		return err
	}
	m.Log.Error("Kafka lacks commits that this node has: it is given a snapshot, from which the other nodes go on")
	if err := t.returnBlobs(m.folder.store); err != nil {
		return err
	}
	return t.seed(m.folder.store)
}

// keepTopics removes from Kafka what is no longer needed, and writes the snapshots that allow that.
func (m *Member) keepTopics(ctx context.Context, t *term, owner Owner) {
	var saved snapshot
	for sleep(ctx, m.limits.upkeepEvery) {
		due, err := m.snapshotDue(ctx, t, owner, saved.has)
		if err == nil && due {
			var next snapshot
			if next, err = t.snapshot(ctx, owner.Snapshot); err == nil {
				saved = next
			}
		}
		if err = cmp.Or(err, t.trimCheckpoints(ctx), m.trimJournal(ctx, saved)); err != nil && ctx.Err() == nil {
			m.Log.Warn("cannot tidy the cluster's topics", "error", err)
		}
	}
}

func (m *Member) snapshotDue(ctx context.Context, t *term, owner Owner, saved store.Stamp) (bool, error) {
	if t.written.Load() >= max(m.limits.snapshotBytes, owner.Size()) {
		return true, nil
	}
	start, _, err := m.topics.bounds(ctx, m.topics.journal)
	if err != nil || t.written.Load() == 0 || time.Since(saved.Arrival.UTC()) < m.limits.snapshotAge {
		return false, err
	}
	young, err := m.topics.firstSince(ctx, time.Now().Add(-m.limits.snapshotAge))
	return young > start, err
}

// trimJournal leaves the snapshot's own commit, so that a copy which is older finds a gap.
func (m *Member) trimJournal(ctx context.Context, saved snapshot) error {
	if saved.has.Number == 0 {
		return nil
	}
	if err := m.topics.truncate(ctx, m.topics.snapshots, saved.offset); err != nil { // An older one needs more of the journal.
		return err
	}
	keep := saved.has.Arrival.UTC()
	if recent := time.Now().Add(-m.limits.grace); recent.Before(keep) {
		keep = recent
	}
	offset, err := m.topics.firstSince(ctx, keep)
	if err != nil {
		return err
	}
	return m.topics.truncate(ctx, m.topics.journal, offset)
}
