package node

import (
	"bytes"

	"example.com/eddy/event"
	"example.com/eddy/internal/wire"
)

// bundleBatch is how many bundles are ended between two looks at the disk.
const bundleBatch = 256

// maxBundleBytes ends a bundle early, since its delivery is one value and must fit in a commit.
const maxBundleBytes, smallBundleBytes = 64 << 20, 64 << 10

// bundle is an open bundle. Its events are stored each by itself.
type bundle struct {
	size, bytes int
	end         event.Time // Or event.End.
	// first is the id of its first event. Before it lie the deleted members of the key's earlier bundles.
	first uint64
}

func (n *Node) readBundle(q *queue, k []byte) (b bundle, open bool) {
	value := n.tx.Get(newKey(bundleKey, q.name).with(k))
	return bundleIn(value), value != nil
}

func bundleIn(value []byte) bundle {
	r := wire.NewReader(value)
	return bundle{int(r.Uint()), int(r.Uint()), r.Time(), r.Uint()}
}

func (n *Node) countBundles(q *queue) {
	prefix := newKey(bundleKey, q.name)
	n.tx.Scan(prefix, prefix.end(), false, func(_, value []byte) bool {
		q.bundles, q.bundled = q.bundles+1, q.bundled+bundleIn(value).size
		return true
	})
}

func (n *Node) addToBundle(q *queue, e *event.Event) {
	k, rule := wire.AppendRow(nil, q.agent.BundleKey(e, false)), q.agent.Bundle
	b, open := n.readBundle(q, k)
	if q.bundled++; !open {
		q.bundles, b.first = q.bundles+1, e.ID
		if b.end = event.End; rule.After > 0 {
			b.end = n.engine.Now().Add(rule.After)
			q.ends.add(n.tx, b.end, k)
		}
	}
	member, maxBytes := n.Edition().shapes.appendEvent(nil, e), maxBundleBytes
	if n.smallSteps() {
		maxBytes = smallBundleBytes
	}
	b.first, b.size, b.bytes = min(b.first, e.ID), b.size+1, b.bytes+len(member)
	n.tx.Set(newKey(bundleKey, q.name).with(k), wire.AppendUint(wire.AppendTime(wire.AppendLen(wire.AppendLen(nil, b.size), b.bytes), b.end), b.first))
	n.tx.Set(newKey(memberKey, q.name).with(k).number(e.ID), member)
	n.recordAttempt(q, e, Bundled, 0, "")
	if b.size >= rule.Max || b.bytes >= maxBytes {
		n.endBundle(q, k)
	}
}

// endBundle makes a delivery of the bundle that a key has open, if any.
func (n *Node) endBundle(q *queue, k []byte) {
	b, open := n.readBundle(q, k)
	if !open {
		return
	}
	q.bundles, q.bundled = q.bundles-1, q.bundled-b.size
	d, members := &delivery{line: string(k)}, newKey(memberKey, q.name).with(k)
	n.tx.Scan(members.number(b.first), members.end(), false, func(_, value []byte) bool {
		r := wire.NewReader(bytes.Clone(value))
		d.readEvent(n, &r, true)
		if r.Err() != nil {
			n.fail(r.Err())
		}
		return true
	})
	for _, e := range d.events {
		n.tx.Delete(members.number(e.ID))
	}
	n.tx.Delete(newKey(bundleKey, q.name).with(k))
	if b.end != event.End {
		q.ends.remove(n.tx, b.end, k)
	}
	if q.agent.Bundle == nil { // It now runs for each event.
		for _, e := range d.events {
			n.deliver(q, &delivery{events: []*event.Event{e}, line: d.line})
		}
	} else if len(d.events) > 0 {
		n.deliver(q, d)
	}
}

// endBundles ends those whose time has come.
func (n *Node) endBundles() {
	for now := n.engine.Now(); n.agents.nextBundleEnd() <= now; {
		for _, q := range n.agents.queues {
			if q.agent == nil || q.ends.next > now {
				continue
			}
			for _, k := range q.ends.take(n.tx, now, bundleBatch) {
				if b, open := n.readBundle(q, k); open && b.end <= now {
					n.endBundle(q, k)
					n.cascade()
				}
			}
		}
	}
}

func (a *agents) nextBundleEnd() event.Time {
	next := event.End
	for _, q := range a.queues {
		if q.agent != nil {
			next = min(next, q.ends.next)
		}
	}
	return next
}

// endStaleBundles ends the bundles that no event could join any more, because the agent's `by` has changed or gone.
func (n *Node) endStaleBundles() {
	for _, q := range n.agents.queues {
		if q.agent != nil {
			n.endStaleBundlesOf(q)
		}
	}
}

func (n *Node) endStaleBundlesOf(q *queue) {
	var by []byte
	if q.agent.Bundle != nil {
		by = wire.AppendSchema(nil, q.agent.Bundle.By())
	}
	if bytes.Equal(by, n.tx.Get(newKey(bundleRuleKey, q.name))) {
		return
	}
	if n.tx.Delete(newKey(bundleRuleKey, q.name)); by != nil {
		n.tx.Set(newKey(bundleRuleKey, q.name), by)
	}
	var stale [][]byte
	prefix := newKey(bundleKey, q.name)
	n.tx.Scan(prefix, prefix.end(), false, func(k, _ []byte) bool { stale = append(stale, bytes.Clone(k[len(prefix):])); return true })
	for _, k := range stale {
		n.endBundle(q, k)
		n.cascade()
	}
}
