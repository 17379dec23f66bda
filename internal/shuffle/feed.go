package shuffle

import (
	"context"
	"errors"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/node"
)

// The leader reads the project's topics, and tells every partition of their backlogs at least each backlogsEvery.
// One that has not been told for backlogsLease takes it that anything may be piling up.
const backlogsEvery, backlogsLease = 500 * time.Millisecond, 2 * time.Second

type feed struct {
	// feeding is held from the backlogs being read until all partitions have them, so that none gets them out of order.
	feeding sync.Mutex
	fedAt   time.Time
	// cursors are those of requests that have been stored. They go with the leader's next part, which spares a commit.
	cursors map[string][]byte

	backlogsMu sync.Mutex
	backlogs   map[string]event.Time
	renewedAt  atomic.Int64
}

// Feed is [Shuffle.Submit] for the records of topics. It goes on until every part is stored. The cursors follow a little later.
// A partition passes over the records that it has had, so after any error they can be read again from the last cursors.
func (s *Shuffle) Feed(ctx context.Context, request node.Request) (*node.Result, error) {
	if !s.mesh.Divided() {
		return s.node.Submit(ctx, request)
	}
	// A change must not cut it short: read again under other definitions, a record could belong to another partition.
	return s.unpaused(ctx, func() (*node.Result, error) { return s.feedWhole(s.stopping, request) })
}

func (s *Shuffle) feedWhole(ctx context.Context, request node.Request) (*node.Result, error) {
	s.feeding.Lock()
	defer s.feeding.Unlock()
	cursors := request.Cursors
	request.Cursors, request.Backlogs = nil, s.noteBacklogs(request.Backlogs)
	parts := s.everywhere(s.split(request, s.homesOf(request.Submissions)), request.Backlogs)
	for results := make([]*node.Result, s.mesh.Count()); len(parts) > 0; {
		err := s.storeParts(ctx, parts, results)
		if errors.Is(err, node.ErrDiskFull) {
			return nil, err
		} else if err != nil && !sleep(ctx, retryPause) {
			return nil, node.ErrClosed
		}
	}
	s.fedAt, s.cursors = time.Now(), cursors
	return &node.Result{}, nil
}

// StoreCursors follows the last Feed, so that those who read next need not read anything again.
func (s *Shuffle) StoreCursors() {
	s.feeding.Lock()
	defer s.feeding.Unlock()
	if len(s.cursors) > 0 {
		_, _ = s.node.Submit(context.Background(), node.Request{Cursors: s.cursors}) // If not, they do.
		s.cursors = nil
	}
}

// everywhere gives each partition a part. Its caller is feeding.
func (s *Shuffle) everywhere(parts map[int]node.Request, backlogs map[string]event.Time) map[int]node.Request {
	for home := range s.mesh.Count() {
		if _, has := parts[home]; !has {
			parts[home] = node.Request{Backlogs: backlogs}
		}
	}
	own := parts[s.mesh.Own]
	own.Cursors = s.cursors
	parts[s.mesh.Own] = own
	return parts
}

// noteBacklogs returns those of all the events that come from topics.
func (s *Shuffle) noteBacklogs(changed map[string]event.Time) map[string]event.Time {
	s.backlogsMu.Lock()
	defer s.backlogsMu.Unlock()
	all := map[string]event.Time{}
	for _, name := range s.node.Backlogged() {
		t, known := s.backlogs[name]
		if all[name] = t; !known {
			all[name] = event.Beginning
		}
	}
	maps.Copy(all, changed)
	s.backlogs = all
	return all
}

// Hold is [node.Node.Hold]. The other partitions hear of it, or else their leases run out.
func (s *Shuffle) Hold(events []string) error {
	held := map[string]event.Time{}
	for _, name := range events {
		held[name] = event.Beginning
	}
	s.noteBacklogs(held)
	return s.node.Hold(events)
}

func (s *Shuffle) renewBacklogs() { s.renewedAt.Store(time.Now().UnixNano()) }

func (s *Shuffle) keepBacklogs() {
	for sleep(s.stopping, backlogsEvery/2) {
		switch events := s.node.Backlogged(); {
		case len(events) == 0:
		case !s.mesh.Leads():
			if time.Since(time.Unix(0, s.renewedAt.Load())) > backlogsLease {
				_ = s.node.Hold(events) // It fails only if the node has stopped.
			}
		case s.feeding.TryLock():
			if time.Since(s.fedAt) >= backlogsEvery {
				results := s.store.Each(s.stopping, s.everywhere(map[int]node.Request{}, s.noteBacklogs(nil)))
				if s.fedAt = time.Now(); results[s.mesh.Own].Err == nil {
					s.cursors = nil
				}
			}
			s.feeding.Unlock()
		}
	}
}
