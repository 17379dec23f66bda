package node

import (
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/agent"
)

// A delivery runs at once, in the turn of its event, unless another of its line
// is under way. Most that make no call end there, and are never stored. The rest
// go to disk, and the first of each line is on the agent's agenda until it ends.

// dispatchBatch is how many deliveries of one agent are taken up in a turn.
const dispatchBatch = 1024

// waiter is a sender that waits for inline deliveries.
type waiter struct {
	left  int
	until event.Time
	done  chan struct{}
}

func (n *Node) deliver(q *queue, d *delivery) {
	line := newKey(lineKey, q.name, d.line)
	queued := q.counts.Pending + q.counts.Failed - uint64(len(d.events))
	if d.line != "" && queued > 0 && n.tx.Get(line) != nil {
		n.tx.Set(newKey(waitingKey, q.name, d.line).number(d.id()), present)
		n.move(q, d, Waiting)
	} else if call := n.carryOn(q, d); call != nil {
		n.schedule(q, d, Pending, n.engine.Now())
	}
	if !d.stored || d.state > Failed {
		return
	}
	if d.line != "" {
		n.tx.Set(line, present)
	}
	if a := &n.agents; q.agent.Inline && d.state < Retrying && (a.sending || a.waiter != nil) {
		if a.waiter == nil {
			a.waiter = &waiter{until: n.engine.Now().Add(inlineWait), done: make(chan struct{})}
		}
		a.waiter.left++
		q.waiters[d.id()] = a.waiter
	}
}

// carryOn runs a delivery until it needs a call, which it returns; or else ends it, or notes its failure.
func (n *Node) carryOn(q *queue, d *delivery) *agent.Call {
	before := d.progress.Steps()
	call, passed, err := n.runAgent(q.agent, d)
	if d.progress.Steps() != before {
		d.attempts, d.failure = 0, ""
	}
	switch {
	case err != nil:
		n.failDelivery(q, d, err)
	case call == nil && passed:
		n.end(q, d, Done)
	case call == nil:
		n.end(q, d, Skipped)
	}
	return call
}

func (n *Node) runAgent(a *agent.Agent, d *delivery) (call *agent.Call, passed bool, err error) {
	if i := slices.IndexFunc(d.events, func(e *event.Event) bool { return !a.TriggeredBy(e.Definition) }); i >= 0 {
		return nil, false, fmt.Errorf("the agent is no longer triggered by %s; %w", d.events[i].Definition.Name, agent.ErrFinal)
	}
	if len(d.events) > 1 && a.Bundle == nil {
		return nil, false, fmt.Errorf("this is a bundle of %d events, and the agent no longer has `bundle`; %w", len(d.events), agent.ErrFinal)
	}
	if d.undecided {
		if wanted, err := a.Wants(d.events[0]); !wanted {
			return nil, false, err
		}
		d.undecided = false
	}
	return a.Run(d.events, &d.progress, world{n})
}

// move stores a delivery in a new state, and tells its events' trails.
func (n *Node) move(q *queue, d *delivery, state State) {
	if d.stored && (d.state == Pending || d.state == Retrying) {
		q.due.remove(n.tx, d.due, key(nil).number(d.id()))
	}
	if d.state != state || state == Retrying {
		for _, e := range d.events {
			n.recordAttempt(q, e, state, d.id(), d.failure)
		}
	}
	size, failed := uint64(len(d.events)), newKey(failedKey, q.name).number(d.id())
	*q.counts.of(d.state) -= size
	*q.counts.of(state) += size
	switch {
	case state == Failed:
		n.tx.Set(failed, present)
	case d.state == Failed:
		n.tx.Delete(failed)
	}
	q.changed, d.state = true, state
	if w := q.waiters[d.id()]; w != nil && state >= Retrying {
		delete(q.waiters, d.id())
		n.afterCommit = append(n.afterCommit, func() {
			if w.left--; w.left == 0 {
				close(w.done)
			}
		})
	}
	if state == Waiting || state == Failed {
		n.saveDelivery(q, d)
	}
}

func (c *AgentCounts) of(state State) *uint64 {
	switch state {
	case Failed:
		return &c.Failed
	case Done:
		return &c.Done
	case Skipped:
		return &c.Skipped
	case Dismissed:
		return &c.Dismissed
	}
	return &c.Pending
}

func (n *Node) schedule(q *queue, d *delivery, state State, due event.Time) {
	n.move(q, d, state)
	d.due = due
	n.saveDelivery(q, d)
	q.due.add(n.tx, due, key(nil).number(d.id()))
}

func (n *Node) failDelivery(q *queue, d *delivery, err error) {
	d.failure = err.Error()
	d.attempts++
	q.counts.Retries++
	if d.attempts > len(q.agent.Retry) || errors.Is(err, agent.ErrFinal) {
		n.move(q, d, Failed)
		n.log.Warn("a delivery has failed, and waits for an operator", "agent", q.name, "delivery", d.id())
		return
	}
	wait := q.agent.Retry[d.attempts-1]
	if n.options.Simulation == nil {
		// Up to a tenth more, so that those which failed together do not come back together.
		spread := fnv.New32a()
		spread.Write(key(nil).number(d.id()).number(uint64(n.engine.Now())))
		wait += wait / 10 / 1000 * time.Duration(spread.Sum32()%1000)
	}
	n.schedule(q, d, Retrying, n.engine.Now().Add(wait))
}

// end finishes the first delivery of a line, and makes the next one due.
func (n *Node) end(q *queue, d *delivery, state State) {
	d.failure = ""
	if n.move(q, d, state); !d.stored {
		return
	}
	n.tx.Delete(newKey(deliveryKey, q.name).number(d.id()))
	if d.line == "" {
		return
	}
	var next *delivery
	waiting := newKey(waitingKey, q.name, d.line)
	id := uint64(0)
	n.tx.Scan(waiting.number(d.id()), waiting.end(), false, func(k, _ []byte) bool { id = lastNumber(k); return false })
	if id != 0 {
		next = n.delivery(q, id)
	}
	if next == nil {
		n.tx.Delete(newKey(lineKey, q.name, d.line))
		return
	}
	n.tx.Delete(waiting.number(id))
	n.schedule(q, next, Pending, n.engine.Now())
}

// free reports whether the agent could take up a delivery.
func (q *queue) free() bool { return q.agent != nil && len(q.inFlight) < q.workers }

func (a *agents) nextDue() event.Time {
	next := event.End
	for _, q := range a.queues {
		if q.free() {
			next = min(next, q.due.next)
		}
	}
	return next
}

func (a *agents) ready(now event.Time) bool { return a.nextDue() <= now }

// dispatch takes up the deliveries that are due. Their calls start after the commit.
func (n *Node) dispatch() {
	now := n.engine.Now()
	for _, q := range n.agents.queues {
		for taken := 0; taken < dispatchBatch && q.free() && q.due.next <= now; {
			items := q.due.take(n.tx, now, q.workers-len(q.inFlight))
			taken += max(len(items), 1)
			for _, item := range items {
				if id := numberAt(item); !q.inFlight[id] {
					n.takeUp(q, n.delivery(q, id))
				}
			}
		}
	}
}

// takeUp carries on a stored delivery, and makes the call that it needs.
func (n *Node) takeUp(q *queue, d *delivery) {
	if d == nil {
		return
	}
	n.agents.waiter = q.waiters[d.id()]
	before := d.progress.Steps()
	if call := n.carryOn(q, d); call != nil {
		if d.progress.Steps() != before {
			n.saveDelivery(q, d)
		}
		q.inFlight[d.id()] = true
		e := n.Edition()
		n.afterCommit = append(n.afterCommit, func() {
			n.aside(func() func() {
				answer, err := e.links.Caller.Call(n.calling, call)
				return func() { n.answered(q, d, e, call, answer, err) }
			})
		})
	}
	n.cascade()
	n.agents.waiter = nil
}

// answered takes the outcome of a call that was made under the edition e.
func (n *Node) answered(q *queue, d *delivery, e *Edition, call *agent.Call, answer Answer, err error) {
	delete(q.inFlight, d.id())
	if n.calling.Err() != nil && err != nil {
		return // It was cut short, and is still on the agenda for the next start.
	}
	if e != n.Edition() {
		if d = n.delivery(q, d.id()); d == nil {
			return
		}
		if q.agent == nil || call.Question != nil {
			n.schedule(q, d, Pending, d.due) // The call is made again, if it is still wanted.
			return
		}
	}
	if err == nil {
		err = n.Edition().claim(answer.Publish)
	}
	for i := 0; i < len(answer.Publish) && err == nil; i++ {
		err = q.agent.Follow(&answer.Publish[i].Event, d.events)
	}
	if err != nil {
		n.failDelivery(q, d, err)
		return
	}
	n.agents.waiter = q.waiters[d.id()]
	if call.Question != nil { // An answer is no progress yet: the lookup may fail on it.
		known := answers{}
		known.add(call.Question, answer.Row, nil)
		defer known.install(n.engine)()
	} else {
		d.attempts, d.failure, d.progress.Done = 0, "", append(d.progress.Done, call.Effect)
	}
	if err := n.publish(answer.Publish); err != nil {
		n.failDelivery(q, d, err)
	} else if n.carryOn(q, d) != nil {
		n.schedule(q, d, Pending, d.due) // It keeps its place on the agenda.
	}
	n.cascade()
	n.agents.waiter = nil
}

// publish stores all that a handler has published, and tells of the first event that was
// rejected. The handler counts as done even so: calling it again would repeat the others.
func (n *Node) publish(submissions []Submission) (err error) {
	for i := range submissions {
		receipt := n.receive(&submissions[i], Agent)
		if rejection := receipt.rejection(submissions[i].Event.Definition.Name); rejection != nil && err == nil {
			err = fmt.Errorf("the handler's %w; correct event %d and send it again, then retry the delivery, which goes on after the handler; %w",
				rejection, receipt.ID, agent.ErrFinal)
		}
	}
	return err
}

// forgetWaiters drops the senders that have stopped waiting.
func (a *agents) forgetWaiters(now event.Time) {
	for _, q := range a.queues {
		maps.DeleteFunc(q.waiters, func(_ uint64, w *waiter) bool { return w.until < now })
	}
}
