package node

import (
	"fmt"
	"slices"
	"strings"

	"example.com/eddy/event"
	"example.com/eddy/internal/agent"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/store"
	"example.com/eddy/internal/strategy"
	"example.com/eddy/internal/wire"
)

const (
	// inlineWorkers is how many calls an inline agent makes at once. Senders wait for them, so they share with nobody.
	inlineWorkers = 64
	// maxCascade is how many events agents may publish for one that comes in, so that a loop that branches ends too.
	maxCascade = 100_000
)

// AgentCounts are an agent's totals, in events: In = Done + Skipped + Pending + Failed + Dismissed.
type AgentCounts struct {
	In, Done uint64
	// Skipped were turned away by `when` or a filter.
	Skipped uint64
	// Pending wait in a bundle, for their turn, for an answer or for a retry.
	Pending           uint64
	Failed, Dismissed uint64
	// Retries counts the attempts that have failed.
	Retries uint64
}

func (c *AgentCounts) all() []*uint64 {
	return []*uint64{&c.In, &c.Done, &c.Skipped, &c.Pending, &c.Failed, &c.Dismissed, &c.Retries}
}

// queue is one agent's deliveries and bundles. They are on disk; this is what saves looking there.
type queue struct {
	name string
	// agent is nil if the project no longer has it. Its deliveries then wait.
	agent   *agent.Agent
	counts  AgentCounts
	changed bool
	// bundles are open, and hold bundled events.
	bundles, bundled int

	workers  int
	inFlight map[uint64]bool
	waiters  map[uint64]*waiter
	due      agenda
	ends     agenda // Of bundles.
}

// agents is the state of all agents.
type agents struct {
	queues []*queue
	// triggers and enders are, by the index of an event, the agents that it triggers and whose bundles it ends.
	triggers, enders [][]*queue

	// pending is the accepted events that agents have yet to see.
	pending   []*event.Event
	copies    strategy.Copies
	published int // In the current cascade.

	// waiter is who waits for the inline deliveries that are queued now. While sending, one is made when needed.
	waiter  *waiter
	sending bool
}

// loadAgents gives each of an edition's agents its queue. One that is gone keeps its queue, and its deliveries wait.
func (n *Node) loadAgents(e *Edition) {
	a := &n.agents
	a.triggers, a.enders = make([][]*queue, len(e.events)), make([][]*queue, len(e.events))
	if a.queues == nil {
		prefix := newKey(agentKey)
		for _, one := range e.engine.Agents() {
			n.queue(one.Name)
		}
		n.tx.Scan(prefix, prefix.end(), false, func(k, value []byte) bool {
			r := wire.NewReader(value)
			for _, count := range n.queue(nameAt(k)).counts.all() {
				*count = r.Uint()
			}
			return true
		})
	}
	for _, q := range a.queues {
		q.agent = nil
	}
	a.pending = slices.DeleteFunc(a.pending, func(one *event.Event) bool { // The old version's last alerts.
		d := e.engine.Event(one.Definition.Name)
		if d != nil {
			strategy.Upgrade(one.Definition.Fields, d)(one)
		}
		return d == nil
	})
	for _, one := range e.engine.Agents() {
		q := n.queue(one.Name)
		q.agent, q.workers = one, workersOf(e, one)
		for _, d := range one.Triggers {
			a.triggers[d.Index] = append(a.triggers[d.Index], q)
		}
		if one.Bundle != nil {
			for _, d := range one.Bundle.Until {
				a.enders[d.Index] = append(a.enders[d.Index], q)
			}
		}
	}
	for _, q := range a.queues {
		if q.listed() {
			e.agents = append(e.agents, agentName{q.name, q.agent != nil && q.agent.Inline})
		}
		if q.listed() && q.agent == nil {
			n.log.Warn("deliveries wait for an agent that the project no longer has", "agent", q.name, "events", q.counts.Pending+q.counts.Failed)
		}
	}
}

func (q *queue) listed() bool { return q.agent != nil || q.counts.Pending+q.counts.Failed > 0 }

// queue returns an agent's, making it if there is none.
func (n *Node) queue(name string) *queue {
	if i := slices.IndexFunc(n.agents.queues, func(q *queue) bool { return q.name == name }); i >= 0 {
		return n.agents.queues[i]
	}
	q := &queue{
		name: name, inFlight: map[uint64]bool{}, waiters: map[uint64]*waiter{},
		due: newAgenda(newKey(dueKey, name)), ends: newAgenda(newKey(bundleEndKey, name)),
	}
	q.due.find(n.tx)
	q.ends.find(n.tx)
	n.countBundles(q)
	n.agents.queues = append(n.agents.queues, q)
	return q
}

// workersOf divides a namespace's workers among those of its agents that make
// calls, at least one each, so that a slow one cannot take them all.
func workersOf(e *Edition, a *agent.Agent) int {
	if a.Inline {
		return inlineWorkers
	}
	namespace := func(a *agent.Agent) string { return a.Name[:max(strings.Index(a.Name, ":"), 0)] }
	workers, sharers := project.DefaultWorkers, 0
	if def := e.Project.Namespace(namespace(a)); def != nil {
		workers = def.Workers
	}
	for _, other := range e.engine.Agents() {
		if other.Calls && !other.Inline && namespace(other) == namespace(a) {
			sharers++
		}
	}
	return max(workers/max(sharers, 1), 1)
}

func (a *agents) flush(tx *store.Tx) {
	for _, q := range a.queues {
		if q.changed {
			var value []byte
			for _, count := range q.counts.all() {
				value = wire.AppendUint(value, *count)
			}
			tx.Set(newKey(agentKey, q.name), value)
			q.changed = false
		}
	}
}

// trigger notes an accepted event. Agents act on it after the engine has settled,
// so what they do is ordinary input to it, which the journal can replay.
func (a *agents) trigger(e *event.Event) {
	if i := e.Definition.Index; len(a.triggers[i])+len(a.enders[i]) > 0 {
		a.pending = append(a.pending, a.copies.Of(e))
	}
}

// cascade gives agents the events that are pending, and those that come of them.
func (n *Node) cascade() {
	a := &n.agents
	for i := 0; i < len(a.pending); i++ { //nolint:intrange // It grows on the way.
		e := a.pending[i]
		if e.Depth == 0 {
			a.published = 0
		}
		for _, q := range a.triggers[e.Definition.Index] {
			if n.takes(q.agent, e) {
				n.offer(q, e)
			}
		}
		for _, q := range a.enders[e.Definition.Index] {
			n.endBundle(q, wire.AppendRow(nil, q.agent.BundleKey(e, true)))
		}
		a.copies.Return(e)
	}
	a.pending, a.published = slices.Delete(a.pending, 0, len(a.pending)), 0
}

// takes reports whether an agent is this partition's to run for an event: its own, or one whose bundle belongs here.
func (n *Node) takes(a *agent.Agent, e *event.Event) bool {
	if place := n.Place(); a.Bundle != nil && place.Divided() {
		return place.Of(strategy.KeyText(a.BundleKey(e, false))) == place.Own
	}
	return e.Home == 0
}

func (n *Node) offer(q *queue, e *event.Event) {
	q.counts.In++
	q.changed = true
	wanted, err := q.agent.Wants(e)
	if !wanted && err == nil {
		q.counts.Skipped++
		return
	}
	q.counts.Pending++
	if q.agent.Bundle != nil && err == nil {
		n.addToBundle(q, e)
		return
	}
	n.deliver(q, &delivery{events: []*event.Event{e}, line: e.ReferenceValue(), undecided: err != nil})
}

// world is the node as an agent sees it.
type world struct{ *Node }

func (w world) Now() event.Time { return w.engine.Now() }

func (w world) Write(t *strategy.Table, k []byte, row []event.Value) {
	w.writeRow(t, k, row, w.mark(tick, nil))
}

func (w world) Publish(e *event.Event, problems []string) error {
	if w.agents.published++; w.agents.published > maxCascade {
		return fmt.Errorf("agents have published over %d events for one: end the loop with `when`", maxCascade)
	}
	return w.receive(&Submission{Event: *e, Problems: problems}, Agent).rejection(e.Definition.Name)
}
