package cluster

import (
	"context"
	"slices"
	"time"
)

// parting lets a member that has left in good order answer the calls that are on their way.
const parting = time.Second

// standing is what a member knows and runs at one moment. It is never changed.
type standing struct {
	roster roster
	// owners has, by partition, those that run here.
	owners []Owner
	// present has the roster's members, by id.
	present map[string]*presence
	// changed is closed once there is another standing.
	changed chan struct{}
}

// A presence is a member's time in the roster. One that has frozen would never answer, so calls to it end with this.
type presence struct {
	context.Context
	peer
	end context.CancelFunc
	// trouble is with reaching it.
	trouble
}

func (m *Member) now() *standing { return m.standing.Load() }

// update edits a copy of the standing, which then replaces it.
func (m *Member) update(edit func(*standing)) {
	m.updating.Lock()
	defer m.updating.Unlock()
	before := m.now()
	s := &standing{
		roster: roster{before.roster.Members, slices.Clone(before.roster.Partitions)},
		owners: slices.Clone(before.owners), present: map[string]*presence{}, changed: make(chan struct{}),
	}
	edit(s)
	for _, other := range s.roster.Members {
		if s.present[other.ID] = before.present[other.ID]; s.present[other.ID] == nil {
			p := &presence{peer: other}
			p.Context, p.end = context.WithCancel(context.Background())
			s.present[other.ID] = p
		}
	}
	m.standing.Store(s)
	close(before.changed)
	for id, p := range before.present {
		if s.present[id] == nil {
			time.AfterFunc(parting, p.end)
		}
	}
}

// until returns a context that is done once something holds of the standing.
func (m *Member) until(parent context.Context, holds func(*standing) bool) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(parent)
	if holds(m.now()) {
		cancel()
	}
	go func() {
		defer cancel()
		for s := m.now(); !holds(s) && s.await(ctx); s = m.now() {
			continue
		}
	}()
	return ctx, cancel
}

// await waits for the next standing, and reports whether ctx still goes on.
func (s *standing) await(ctx context.Context) bool {
	select {
	case <-s.changed:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// elsewhere returns a partition's owner, if that is another member.
func (m *Member) elsewhere(s *standing, partition int) *presence {
	if owner := s.roster.Partitions[partition].Owner; owner != m.id {
		return s.present[owner]
	}
	return nil
}

// bound returns a context that also ends with the presence.
func (p *presence) bound(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(parent)
	stop := context.AfterFunc(p.Context, cancel)
	return ctx, func() { stop(); cancel() }
}
