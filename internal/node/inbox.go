package node

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/store"
	"example.com/eddy/internal/strategy"
	"example.com/eddy/internal/wire"
)

// With nothing else to store, how far the others have been read is stored after that many positions, or that long.
const savePositions, saveAfter = 1 << 16, time.Minute

// inbox is how far the other partitions' journals have been taken.
type inbox struct {
	mu             sync.Mutex
	pulled, stored []uint64
	savedAt        time.Time
	routes         []strategy.Route
	digest         string
	heard          *strategy.Heard // The latest.

	// told is the last that the journal has, or nil if a strategy may lack that. It belongs to the loop.
	told *strategy.Heard
}

// A Cut is how far a partition had taken each journal at a position of its own, and what it had heard by then.
type Cut struct {
	Position uint64
	Pulled   []uint64
	Heard    *strategy.Heard
}

func (n *Node) loadInbox() error {
	if !n.Place().Divided() && n.tx.Get(newKey(wholeKey)) != nil {
		return errors.New("it is one of a cluster's partitions, and has only a part of the events: import it together with the others")
	} else if !n.Place().Divided() {
		return nil
	}
	in := &n.inbox
	in.pulled, in.savedAt, in.heard = make([]uint64, n.Place().Count()), time.Now(), &strategy.Heard{At: event.Beginning}
	if _, err := n.getJSON(newKey(pulledKey), &in.pulled); err != nil {
		return err
	} else if len(in.pulled) != n.Place().Count() {
		return fmt.Errorf("it is one of %d partitions, and not of %d", len(in.pulled), n.Place().Count())
	}
	in.stored = slices.Clone(in.pulled)
	n.outbox.sorters = map[sorterKey]*sorter{}
	n.outbox.lastShared.Store(n.Head())
	return n.loadTides()
}

func (in *inbox) want(routes []strategy.Route) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.routes, in.digest = digestOf(routes)
}

// digestOf also leaves out the routes that come twice.
func digestOf(routes []strategy.Route) (distinct []strategy.Route, digest string) {
	hash, seen := sha256.New(), map[string]bool{}
	for _, r := range routes {
		if text, _ := json.Marshal(r); !seen[string(text)] {
			seen[string(text)], distinct = true, append(distinct, r)
			hash.Write(text)
		}
	}
	return distinct, fmt.Sprintf("%.16x", hash.Sum(nil))
}

func (in *inbox) cut(position uint64) *Cut {
	in.mu.Lock()
	defer in.mu.Unlock()
	return &Cut{position, slices.Clone(in.pulled), in.heard}
}

// Asks returns what to ask of each other partition next.
func (n *Node) Asks() map[int]Ask {
	revision, in, asks := n.Edition().Revision, &n.inbox, map[int]Ask{}
	in.mu.Lock()
	defer in.mu.Unlock()
	for from := range in.pulled {
		if from != n.Place().Own {
			asks[from] = Ask{To: n.Place().Own, After: in.pulled[from], Stored: in.stored[from], Revision: revision, Routes: in.routes, Digest: in.digest}
		}
	}
	return asks
}

// Report returns how this partition stands.
func (n *Node) Report() *Report { return n.outbox.report.Load() }

// Post is the answers to one round of [Node.Asks].
type Post struct {
	Digest  string // As was asked.
	Tidings map[int]Tidings
	// Heard is nil unless all have answered up to their heads. Urgent has strategies hear even of a change that releases nothing.
	Heard  *strategy.Heard
	Urgent bool
}

// A parcel is a record of another partition: an event, or else a shared write.
type parcel struct {
	Stored
	shared []byte
}

// unpack returns parcels that point into the bytes.
func (n *Node) unpack(b []byte) (parcels []parcel, err error) {
	if len(b) == 0 {
		return nil, nil
	}
	r := wire.NewReader(b)
	theirs, own := n.Edition().shapes.readBook(&r)
	for r.More() {
		kind, text := store.Kind(r.Uint()), r.Bytes()
		if parcels = append(parcels, parcel{}); kind == shared {
			parcels[len(parcels)-1].shared = text
			continue
		}
		s, body := &parcels[len(parcels)-1].Stored, wire.NewReader(text)
		if theirs.readStored(&body, s); body.Err() != nil {
			r.Fail()
		} else if s.shape = own[s.shape]; s.shape < 0 {
			return nil, fmt.Errorf("another partition has %s events with fields that this one has never had: give all nodes the same version of Eddy", s.Definition.Name)
		}
		s.Home, s.Cause, s.Replaces = s.ID, 0, 0
	}
	return parcels, r.Err()
}

// earliest returns the queue whose first parcel is to be taken next, or -1. Each keeps its order.
func earliest(queues [][]parcel, timeOf func(*parcel) event.Time) int {
	first, soonest := -1, event.End
	for i, queue := range queues {
		if len(queue) > 0 && (first < 0 || timeOf(&queue[0]) < soonest) {
			first, soonest = i, timeOf(&queue[0])
		}
	}
	return first
}

func (p *parcel) eventTime() event.Time {
	if p.shared != nil {
		return event.Beginning
	}
	return p.Time
}

// Take stores and processes a post. It returns [ErrChanged], and takes nothing, if other routes are wanted by now.
func (n *Node) Take(post Post) error {
	queues, count := make([][]parcel, n.Place().Count()), 0
	for from, tidings := range post.Tidings {
		var err error
		if queues[from], err = n.unpack(tidings.Parcels); err != nil {
			return err
		}
		count += len(queues[from])
	}
	if count > 0 {
		if err := n.Ready(); err != nil {
			return err
		}
	} else if idle, err := n.inbox.passIdle(post); idle {
		return err
	}
	n.queued.Add(int64(count))
	return n.await(&op{events: count, run: func() error {
		due, err := n.inbox.pass(post)
		if err != nil {
			return err
		}
		n.takeParcels(queues)
		if post.Heard != nil {
			n.hear(post.Heard, post.Urgent || count > 0)
		}
		if due || count > 0 {
			n.saveInbox()
		}
		return nil
	}})
}

// passIdle spares the loop a post without parcels, if nothing waits for it.
func (in *inbox) passIdle(post Post) (idle bool, err error) {
	in.mu.Lock()
	idle = len(in.routes) == 0 && !in.saveDue()
	in.mu.Unlock()
	if idle {
		_, err = in.pass(post)
	}
	return idle, err
}

// pass moves on past a post, and reports whether it is time to store that.
func (in *inbox) pass(post Post) (due bool, err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if post.Digest != in.digest {
		return false, ErrChanged
	}
	for from, tidings := range post.Tidings {
		in.pulled[from] = tidings.Reached
	}
	in.heard = cmp.Or(post.Heard, in.heard)
	return in.saveDue(), nil
}

func (in *inbox) saveDue() bool {
	for from, pulled := range in.pulled {
		if moved := pulled - in.stored[from]; moved >= savePositions || moved > 0 && time.Since(in.savedAt) >= saveAfter {
			return true
		}
	}
	return false
}

func (n *Node) saveInbox() {
	in := &n.inbox
	pulled := in.cut(0).Pulled
	n.setJSON(newKey(pulledKey), pulled)
	n.afterCommit = append(n.afterCommit, func() {
		in.mu.Lock()
		defer in.mu.Unlock()
		in.stored, in.savedAt = pulled, time.Now()
	})
}

func (n *Node) takeParcels(queues [][]parcel) {
	for from := earliest(queues, (*parcel).eventTime); from >= 0; from = earliest(queues, (*parcel).eventTime) {
		if p := &queues[from][0]; p.shared != nil {
			n.takeShared(p.shared, from)
		} else if n.engine.Event(p.Definition.Name) != nil {
			n.takeVisitor(&p.Stored)
		}
		queues[from] = queues[from][1:]
	}
}

func (n *Node) takeVisitor(s *Stored) {
	s.ID, s.Arrival = n.engine.NextID(), n.engine.Now()
	s.Event = n.upgrades.complete(s)
	if n.appendEvent(visitor, s, visitorTag(s.Home)); !s.History {
		n.agents.trigger(&s.Event)
	}
	n.engine.HandOn(&s.Event, s.live)
	n.cascade()
}

func visitorTag(home uint64) string { return "visitor " + strconv.FormatUint(home, 10) }

// Visitor returns the id under which this partition has a copy of another's event, or 0.
func (n *Node) Visitor(ctx context.Context, home uint64) (id uint64, err error) {
	err = n.store.Search(ctx, store.Query{Tag: visitorTag(home), From: event.Beginning, To: event.End, Descending: true},
		func(r *store.Record) bool { id = r.Position; return false })
	return id, err
}

// hear journals what has been heard and tells the strategies, unless that would change nothing for long.
func (n *Node) hear(h *strategy.Heard, urgent bool) {
	told := n.inbox.told
	same := told != nil && h.Stalled == 0 && maps.EqualFunc(told.Events, h.Events, func(a, b strategy.Reach) bool {
		return a.Floor == b.Floor && (!urgent || a == b)
	})
	if same && !slices.ContainsFunc(n.strategies, func(s *running) bool { return s.Stirs(h) }) {
		return
	}
	n.inbox.told = h
	n.mark(heard, appendHeard(nil, h))
	for _, s := range n.strategies {
		if s.pause == nil {
			s.Hear(h)
		}
	}
	n.engine.Settle()
}

func appendHeard(b []byte, h *strategy.Heard) []byte {
	b = wire.AppendUint(wire.AppendTime(b, h.At), uint64(h.Stalled))
	for _, name := range slices.Sorted(maps.Keys(h.Events)) {
		reach := h.Events[name]
		b = wire.AppendTime(wire.AppendTime(wire.AppendTime(wire.AppendBytes(b, name), reach.Floor), reach.Cap), reach.Bound)
	}
	return b
}

func readHeard(r *wire.Reader) *strategy.Heard {
	h := &strategy.Heard{At: r.Time(), Stalled: time.Duration(r.Uint()), Events: map[string]strategy.Reach{}}
	for r.More() {
		name := string(r.Bytes())
		h.Events[name] = strategy.Reach{Floor: r.Time(), Cap: r.Time(), Bound: r.Time()}
	}
	return h
}
