package node

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"maps"
	"math"
	"slices"
	"strconv"

	"example.com/eddy/event"
	"example.com/eddy/internal/store"
)

// Place is where a record is in Kafka.
type Place struct {
	Topic     string
	Partition int32
	Offset    int64
}

func (p Place) context() map[string]string {
	return map[string]string{"topic": p.Topic, "partition": strconv.Itoa(int(p.Partition)), "offset": strconv.FormatInt(p.Offset, 10)}
}

// AddContext leaves the old header and its context as they are, since both may be shared.
func (s *Submission) AddContext(entries map[string]string) {
	h := *s.Event.Sender()
	h.Context = maps.Collect(maps.All(h.Context))
	maps.Copy(h.Context, entries)
	s.Event.Header = &h
}

// Identity returns a random name that the data folder got when it was made. A restored backup has the same.
func (n *Node) Identity() string { return n.identity }

func (n *Node) loadIdentity() {
	if n.identity = string(n.tx.Get(newKey(identityKey))); n.identity == "" {
		n.identity = rand.Text()
		n.tx.Set(newKey(identityKey), []byte(n.identity))
	}
}

// Cursor returns what the last request that had a cursor of that name gave for it, or nil.
func (n *Node) Cursor(name string) ([]byte, error) { return n.store.Get(newKey(cursorKey, name)) }

func (n *Node) noteSource(request *Request) {
	for name, cursor := range request.Cursors {
		n.tx.Set(newKey(cursorKey, name), cursor)
	}
	if len(request.Backlogs) > 0 {
		for _, name := range slices.Sorted(maps.Keys(request.Backlogs)) {
			n.setBacklog(name, request.Backlogs[name])
		}
		n.cascade()
	}
}

// Hold says that any events of those names may be waiting, until a request gives their
// backlogs. Unlike a request, it is taken under overload and with a full disk.
func (n *Node) Hold(events []string) error {
	return n.do(func() error {
		for _, name := range events {
			n.setBacklog(name, event.Beginning)
		}
		return nil
	})
}

func (n *Node) setBacklog(name string, t event.Time) {
	k, value := newKey(backlogKey, name), []byte(nil)
	if t != event.End {
		value = key(nil).time(t)
	}
	if bytes.Equal(n.tx.Get(k), value) {
		return
	}
	if n.tx.Delete(k); value != nil {
		n.tx.Set(k, value)
	}
	n.mark(backlog, appendNameAndTime(name, t))
	for _, s := range n.strategies {
		if s.pause == nil {
			s.Backlog(name, t, n.engine.Now())
		}
	}
	n.engine.Settle()
}

// expectBacklogs takes it that anything may have piled up while the node was down.
func (n *Node) expectBacklogs() {
	if sim := n.options.Simulation; sim != nil && sim.KeepBacklogs {
		return
	}
	for _, d := range n.engine.Events() {
		t := event.End
		if slices.Contains(n.Edition().links.Backlogged, d.Name) {
			t = event.Beginning
			n.tx.Delete(newKey(backlogKey, d.Name)) // So that new strategies hear of it too.
		}
		n.setBacklog(d.Name, t)
	}
	n.cascade()
}

// retellBacklogs follows a change: strategies may be fed by other events now, and events come from other sources.
func (n *Node) retellBacklogs(before []string) {
	for _, d := range n.engine.Events() {
		k, now := newKey(backlogKey, d.Name), slices.Contains(n.Edition().links.Backlogged, d.Name)
		switch was, value := slices.Contains(before, d.Name), n.tx.Get(k); {
		case now != was:
			n.setBacklog(d.Name, map[bool]event.Time{true: event.Beginning, false: event.End}[now])
		case value != nil:
			n.tx.Delete(k)
			n.setBacklog(d.Name, timeAt(value))
		}
	}
}

// tellBacklogs tells a strategy that has skipped part of the journal how the backlogs stand.
func (n *Node) tellBacklogs(s *running) {
	for _, d := range n.engine.Events() {
		t := event.End
		if value := n.tx.Get(newKey(backlogKey, d.Name)); value != nil {
			t = timeAt(value)
		}
		s.Backlog(d.Name, t, n.engine.Now())
	}
}

// Follow visits, in order, the accepted events after a position whose names are wanted, history
// too. It returns the position up to which it has gone, which includes an event at which visit
// stopped it. The event is lent, but what it points to stays good.
func (n *Node) Follow(after uint64, wanted func(name string) bool, visit func(*Stored) bool) (reached uint64, err error) {
	var s Stored
	var damage error
	reached = after
	err = n.store.Records(after, func(r *store.Record) bool {
		if r.Kind != store.Event || r.Status != event.Accepted || !wanted(r.Name) {
			reached = r.Position
			return true
		}
		if damage = n.readEvent(r, &s); damage != nil {
			return false
		}
		reached = r.Position
		return visit(&s)
	})
	return reached, cmp.Or(err, damage)
}

// Followed lets retention go up to a position, as far as one of [Links.Followers] is concerned.
func (n *Node) Followed(follower string, position uint64) { n.followed.Store(follower, position) }

func (n *Node) followedTo() uint64 {
	least := uint64(math.MaxUint64)
	for _, follower := range n.Edition().links.Followers {
		value, _ := n.followed.Load(follower)
		position, _ := value.(uint64)
		least = min(least, position)
	}
	return least
}
