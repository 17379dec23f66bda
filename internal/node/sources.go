package node

import (
	"crypto/rand"
	"maps"
	"slices"
	"strconv"
)

// Place is where a record is in Kafka.
type Place struct {
	Topic     string
	Partition int32
	Offset    int64
	// Log tells the topic from others of its name, and from itself before Kafka lost records.
	Log string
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

// readBefore reports whether a record of a topic has been stored. A cluster's leader stores how far it has read only after
// the partitions have stored their parts, so they may get those again. next has what has changed in this request.
func (n *Node) readBefore(at Place, next map[Place]int64) bool {
	offset := at.Offset
	at.Offset = 0
	expected, known := next[at]
	if !known {
		if stored := n.tx.Get(at.key()); stored != nil {
			expected = int64(numberAt(stored))
		}
	}
	next[at] = max(expected, offset+1)
	return offset < expected
}

func (p Place) key() key { return newKey(cursorKey, "read", p.Log).number(uint64(p.Partition)) }

func (n *Node) noteSource(request *Request) {
	for name, cursor := range request.Cursors {
		n.tx.Set(newKey(cursorKey, name), cursor)
	}
	if len(request.Backlogs) > 0 {
		for _, name := range slices.Sorted(maps.Keys(request.Backlogs)) {
			n.reportBacklog(name, request.Backlogs[name])
		}
		n.cascade()
	}
}
