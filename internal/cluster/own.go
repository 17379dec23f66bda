package cluster

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"example.com/eddy/internal/store"
)

// own takes over, and runs the node until the roster names another term, Kafka fails, or the member stops.
func (m *Member) own(r roster) error {
	started := time.Now()
	// An owner that is stopped goes on long enough to write its checkpoints.
	assigned, cancel := m.until(context.Background(), func(s standing) bool { return !s.roster.sameTerm(r) })
	defer cancel()
	recovering := context.AfterFunc(m.stopping, cancel)
	m.update(func(s *standing) { s.state = Recovering })
	defer m.update(func(s *standing) { s.state = Following })
	t, err := beginTerm(assigned, m.topics)
	if err != nil {
		return err
	}
	defer t.close()
	owner, covered, err := m.takeOver(t)
	if recovering(); err != nil {
		return err
	}
	m.update(func(s *standing) { s.owner, s.state, s.problem = owner, Owning, "" })
	m.Log.Info("this node owns the cluster's data, and takes events", "took", time.Since(started).Round(time.Millisecond).String())

	upkeep, endUpkeep := context.WithCancel(t.ctx)
	var keeping sync.WaitGroup
	keeping.Go(func() { m.keepTopics(upkeep, t, owner, !covered) })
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

// takeOver also reports whether Kafka has all that the copy has.
func (m *Member) takeOver(t *term) (owner Owner, covered bool, err error) {
	s, _ := m.now()
	barrier, err := t.barrier(s.stamp.Arrival.UTC())
	if err == nil {
		covered, err = m.follow(t.ctx, Recovering, barrier)
	}
	if err == nil {
		t.blobs, err = m.fetchBlobs(t.ctx)
	}
	if err != nil {
		return nil, false, err
	}
	t.last, t.applied = m.folder.stamp(), m.folder.stamp()
	t.committed = func(stamp store.Stamp) { m.update(func(s *standing) { s.stamp = stamp }) }
	if err := m.folder.release(); err != nil {
		return nil, false, err
	}
	if owner, err = m.Open(m.folder.path(copyDir), t); err != nil {
		return nil, false, t.blame(err)
	}
	return owner, covered, nil
}

// keepTopics removes from Kafka what is no longer needed, and writes the snapshots that allow that.
// With heal, Kafka has lost commits that this member has, and a snapshot gives them back.
func (m *Member) keepTopics(ctx context.Context, t *term, owner Owner, heal bool) {
	if heal {
		m.Log.Error("Kafka has lost commits that this node has: it is given a snapshot, from which the other nodes go on")
	}
	var saved store.Stamp // A snapshot has all up to it.
	for heal || sleep(ctx, m.limits.upkeepEvery) {
		due, err := m.snapshotDue(ctx, t, owner, saved)
		if err == nil && (due || heal) {
			var stamp store.Stamp
			if stamp, err = t.snapshot(ctx, owner.Snapshot); err == nil {
				saved, heal = stamp, false
			}
		}
		if err = cmp.Or(err, t.trimCheckpoints(), m.trimJournal(ctx, saved)); ctx.Err() != nil {
			return
		} else if err != nil {
			m.Log.Warn("cannot tidy the cluster's topics", "error", err)
			sleep(ctx, retryPause)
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
func (m *Member) trimJournal(ctx context.Context, saved store.Stamp) error {
	if saved.Number == 0 {
		return nil
	}
	keep := saved.Arrival.UTC()
	if recent := time.Now().Add(-m.limits.grace); recent.Before(keep) {
		keep = recent
	}
	offset, err := m.topics.firstSince(ctx, keep)
	if err != nil {
		return err
	}
	return m.topics.truncate(ctx, m.topics.journal, offset)
}
