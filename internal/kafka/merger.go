package kafka

import (
	"container/heap"
	"context"
	"errors"
	"sync"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/intake"
	"example.com/eddy/internal/node"
)

const (
	// maxRequestEvents is how many events go to the node at once.
	maxRequestEvents = 1 << 14
	// maxRequestBytes ends a request of large records sooner.
	maxRequestBytes = 16 << 20
	// tick is how often partitions are looked at when nothing happens.
	tick = 250 * time.Millisecond
)

// A merger hands the partitions of its sources to the node, earliest event first.
//
// A record is taken only if every other partition has a later one waiting, or is
// known to have had none when that record was fetched. So no event passes an
// earlier one that was there to be read, and this alone keeps a burst from making
// events late. A partition that outlasts [patience] is left behind, by which time
// its backlog holds the watermarks.
type merger struct {
	host
	store   func(context.Context, node.Request) (*node.Result, error) // The intake's Feed.
	sources []*source
	news    signal

	mu       sync.Mutex // Guards the sources' partitions too.
	activeAt time.Time  // When a record was last fetched or taken.
	heads    heads      // Those that the last merge left waiting.

	batch []node.Submission
}

func newMerger(h host, sources []*source, decoder *intake.Decoder) *merger {
	m := &merger{host: h, store: h.intake.Feed, sources: sources, news: make(signal, 1)}
	for _, s := range sources {
		s.merger, s.health, s.reader = m, newHealth(h.log, "read", s.topic), decoder.Topic(s.name, s.events)
		s.room, s.doubt, s.told = make(signal, 1), make(signal, 1), event.Beginning
		s.partitions = []*partition{newPartition(s, position{none, none})} // It stands for those that are not known yet.
	}
	return m
}

func (m *merger) run(ctx context.Context) {
	for ctx.Err() == nil {
		requests := m.plan()
		for _, request := range requests {
			stored, stalled := m.submitOrHold(ctx, request)
			if !stored {
				return
			} else if stalled { // What the next one says of backlogs is out of date.
				break
			}
		}
		if len(requests) == 0 {
			m.news.wait(ctx, tick)
			continue
		}
		clear(m.batch)
		m.mu.Lock()
		for _, s := range m.sources {
			for i, at := range s.sending {
				s.partitions[i].stored = at
			}
			s.sending = s.sending[:0]
		}
		m.mu.Unlock()
	}
}

// submitOrHold holds the watermarks if a request is kept waiting, as by a full disk or a slow remote
// table. Records pile up meanwhile, and backlogs travel with requests, so that would pass for silence.
func (m *merger) submitOrHold(ctx context.Context, request node.Request) (stored, stalled bool) {
	held := make(chan struct{})
	timer := time.AfterFunc(liveDelay, func() {
		defer close(held)
		var events []string
		for _, s := range m.sources {
			events = append(events, s.events...)
		}
		_ = m.intake.Hold(events) // If the node has stopped, the request fails too.
	})
	if stored = m.submit(ctx, request); timer.Stop() {
		return stored, false
	}
	<-held
	for _, s := range m.sources {
		s.told = untold // The node may have had either of the two last.
	}
	return stored, true
}

// untold is a backlog that no partition has, so the next one is told whatever it is.
const untold = event.End - 1

// submit waits out overload and a full disk. The queues fill meanwhile, and fetching stops.
func (m *merger) submit(ctx context.Context, request node.Request) bool {
	for {
		_, err := m.store(ctx, request)
		pause := minRetryPause
		switch {
		case err == nil:
			m.setBlocked(nil)
			return true
		case errors.Is(err, node.ErrDiskFull):
			m.setBlocked(err)
			pause = maxRetryPause
		case !errors.Is(err, node.ErrOverloaded): // The request may have been stored, so it cannot be made again.
			m.setBlocked(err)
			return false
		}
		if !sleep(ctx, pause) {
			return false
		}
	}
}

func (m *merger) setBlocked(err error) {
	for _, s := range m.sources {
		if s.blocked.Store(err != nil); err != nil && !errors.Is(err, node.ErrClosed) {
			s.health.fail(err)
		}
	}
}

// plan returns the next requests: one with events, and one that lets backlogs move past them.
func (m *merger) plan() (requests []node.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	m.merge(now)
	first, then := node.Request{Submissions: m.batch, Cursors: map[string][]byte{}}, node.Request{}
	for _, s := range m.sources {
		after := event.End
		for _, p := range s.partitions {
			after = min(after, p.backlog(now))
		}
		during := after
		if s.told != event.End || after != event.End { // A backlog moves before its request's events are handed over.
			during = min(after, s.earliest)
		}
		s.tell(&first, during)
		if after == event.End || len(m.heads) == 0 { // Otherwise the next events come soon, and bring it along.
			s.tell(&then, after)
		}
		s.addCursor(first.Cursors)
		s.room.raise()
	}
	for _, r := range [...]node.Request{first, then} {
		if len(r.Submissions)+len(r.Cursors)+len(r.Backlogs) > 0 {
			requests = append(requests, r)
		}
	}
	return requests
}

func (s *source) tell(request *node.Request, backlog event.Time) {
	if backlog == s.told {
		return
	}
	if s.told = backlog; request.Backlogs == nil {
		request.Backlogs = map[string]event.Time{}
	}
	for _, name := range s.events {
		request.Backlogs[name] = backlog
	}
}

// merge fills the batch.
func (m *merger) merge(now time.Time) {
	m.batch, m.heads = m.batch[:0], m.heads[:0]
	horizon := now // What was fetched after this must wait.
	for _, s := range m.sources {
		s.earliest = event.End
		for _, p := range s.partitions {
			if len(p.queue) > 0 {
				m.heads = append(m.heads, p)
			} else if now.Sub(p.hopeAt) < patience && p.clearAt.Before(horizon) {
				horizon = p.clearAt
			}
		}
	}
	heap.Init(&m.heads)
	for bytes := 0; len(m.heads) > 0 && len(m.batch) < maxRequestEvents && bytes < maxRequestBytes; {
		p := m.heads[0]
		if p.queue[0].at.After(horizon) {
			m.doubt(p.queue[0].at)
			break
		}
		m.batch, m.activeAt = p.take(m.batch), now
		bytes += len(m.batch[len(m.batch)-1].Raw)
		if p.source.earliest = min(p.source.earliest, p.takenTime); len(p.queue) > 0 {
			heap.Fix(&m.heads, 0)
		} else if heap.Pop(&m.heads); p.clearAt.Before(horizon) {
			horizon = p.clearAt
		}
	}
}

// doubt has sources look where their empty partitions end, unless they have done so since a moment.
func (m *merger) doubt(since time.Time) {
	for _, s := range m.sources {
		for _, p := range s.partitions {
			if len(p.queue) == 0 && p.newest.at.Before(since) {
				s.doubt.raise()
			}
		}
	}
}

// wake notes that records have come. After a lull in which none waited, such as an outage, every partition is waited for anew.
func (m *merger) wake(now time.Time) {
	if len(m.heads) == 0 && now.Sub(m.activeAt) > liveDelay {
		for _, s := range m.sources {
			for _, p := range s.partitions {
				p.hopeAt = now
			}
		}
	}
	m.activeAt = now
	m.news.raise()
}

// heads is a heap of partitions that have a head.
type heads []*partition

func (h heads) Len() int           { return len(h) }
func (h heads) Less(i, j int) bool { return h[i].head() < h[j].head() }
func (h heads) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *heads) Push(p any)        { *h = append(*h, p.(*partition)) }

func (h *heads) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}
