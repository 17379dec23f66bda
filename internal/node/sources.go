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
