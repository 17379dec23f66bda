package node

import (
	"bytes"
	"slices"

	"example.com/eddy/event"
)

// Backlogged is that of the node's [Links].
func (n *Node) Backlogged() []string { return n.Edition().links.Backlogged }

// Hold says that any events of those names may be waiting, until a request gives their
// backlogs. Unlike a request, it is taken under overload and with a full disk.
func (n *Node) Hold(events []string) error {
	return n.do(func() error {
		for _, name := range events {
			n.reportBacklog(name, event.Beginning)
		}
		return nil
	})
}

// reportBacklog passes over word that has crossed, in a cluster, with a change that ends the topic.
func (n *Node) reportBacklog(name string, t event.Time) {
	if !n.Place().Divided() || slices.Contains(n.Backlogged(), name) {
		n.setBacklog(name, t)
	}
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
