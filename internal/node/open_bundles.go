package node

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/wire"
)

// listedMembers is how many of a bundle's events are named.
const listedMembers = 20

// OpenBundle is events that an agent has gathered, and not yet run on. Its id is that of its first event.
type OpenBundle struct {
	// First is its first event, as it was stored.
	First *event.Event
	Size  int
	// EventIDs are those of its first events.
	EventIDs []uint64
	// End is when time ends it, or event.End.
	End event.Time
}

// eachBundle visits the key and the id of each of an agent's open bundles. The key is lent.
func (n *Node) eachBundle(agent string, visit func(k []byte, id uint64) bool) error {
	if err := n.Edition().checkAgent(agent); err != nil {
		return err
	}
	var last []byte
	prefix := newKey(memberKey, agent)
	return n.store.Scan(prefix, prefix.end(), false, func(member, _ []byte) bool {
		if bytes.Equal(member[:len(member)-8], last) {
			return true
		}
		last = append(last[:0], member[:len(member)-8]...)
		return visit(last[len(prefix):], lastNumber(member))
	})
}

// OpenBundles returns up to limit of an agent's bundles with ids above after, oldest first, and the
// id to go on from if there are more. They are stored by key, so it reads through them all.
func (n *Node) OpenBundles(agent string, after uint64, limit int) (list []OpenBundle, next uint64, err error) {
	type found struct {
		id  uint64
		key []byte
	}
	var oldest []found
	more := false
	trim := func() {
		slices.SortFunc(oldest, func(a, b found) int { return cmp.Compare(a.id, b.id) })
		more, oldest = more || len(oldest) > limit, oldest[:min(len(oldest), limit)]
	}
	err = n.eachBundle(agent, func(k []byte, id uint64) bool {
		if id > after {
			oldest = append(oldest, found{id, bytes.Clone(k)})
		}
		if len(oldest) > 2*limit {
			trim()
		}
		return true
	})
	if err != nil {
		return nil, 0, err
	}
	if trim(); more {
		next = oldest[limit-1].id
	}
	for _, one := range oldest {
		b, err := n.openBundle(agent, one.key)
		if err != nil {
			return nil, 0, err
		}
		if b.Size > 0 && b.First != nil && b.First.ID == one.id { // Or else it has just ended.
			list = append(list, b)
		}
	}
	return list, next, nil
}

func (n *Node) openBundle(agent string, k []byte) (OpenBundle, error) {
	value, err := n.store.Get(newKey(bundleKey, agent).with(k))
	if err != nil {
		return OpenBundle{}, err
	}
	stored, members := bundleIn(value), newKey(memberKey, agent).with(k)
	b := OpenBundle{Size: stored.size, End: stored.end}
	var damage error
	err = n.store.Scan(members, members.end(), false, func(member, value []byte) bool {
		if b.First == nil {
			r := wire.NewReader(bytes.Clone(value))
			first, _ := n.Edition().shapes.readEvent(&r)
			b.First, damage = &first, r.Err()
		}
		b.EventIDs = append(b.EventIDs, lastNumber(member))
		return len(b.EventIDs) < listedMembers
	})
	return b, cmp.Or(err, damage)
}

// CloseBundle ends a bundle now, as its time or its until event would.
func (n *Node) CloseBundle(actor, agent string, id uint64) error {
	var k []byte
	err := n.eachBundle(agent, func(candidate []byte, first uint64) bool {
		if first == id {
			k = bytes.Clone(candidate)
		}
		return first != id
	})
	if err != nil {
		return err
	}
	return n.do(func() error {
		q := n.queue(agent)
		switch {
		case n.tx.Get(newKey(memberKey, agent).with(k).number(id)) == nil:
			return Refuse(ErrNotFound, "%s has no open bundle %d: it may have just ended", agent, id)
		case q.agent == nil:
			return Refuse(ErrConflict, "the project no longer has %s, so its bundles wait: put it back first", agent)
		}
		n.audit(actor, "bundle.close", agent, fmt.Sprint("bundle ", id))
		n.endBundle(q, k)
		return nil
	})
}
