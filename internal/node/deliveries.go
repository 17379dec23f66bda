package node

import (
	"bytes"
	"cmp"
	"fmt"

	"example.com/eddy/event"
)

// Delivery is a run of an agent that has not ended.
type Delivery struct {
	Agent string
	// ID is that of its last event.
	ID       uint64
	EventIDs []uint64
	// Last is its last event, as it was stored.
	Last     *event.Event
	State    State
	Attempts int
	// Due is when it is next tried, if it is pending or retrying.
	Due   event.Time
	Error string
}

// Deliveries returns up to limit of an agent's deliveries with IDs above after, or only the failed ones.
func (n *Node) Deliveries(agent string, failedOnly bool, after uint64, limit int) (list []Delivery, err error) {
	if err := n.Edition().checkAgent(agent); err != nil {
		return nil, err
	}
	prefix := newKey(deliveryKey, agent)
	if failedOnly {
		prefix = newKey(failedKey, agent)
	}
	var failure error
	err = n.store.Scan(prefix.number(after).end(), prefix.end(), false, func(k, value []byte) bool {
		if failedOnly {
			if value, failure = n.store.Get(newKey(deliveryKey, agent).number(lastNumber(k))); value == nil {
				return failure == nil
			}
		}
		var d *delivery
		if d, failure = n.readDelivery(bytes.Clone(value), false); failure != nil {
			return false
		}
		one := Delivery{Agent: agent, ID: d.id(), Last: d.events[len(d.events)-1], State: d.state, Attempts: d.attempts, Due: d.due, Error: d.failure}
		for _, e := range d.events {
			one.EventIDs = append(one.EventIDs, e.ID)
		}
		list = append(list, one)
		return len(list) < limit
	})
	return list, cmp.Or(err, failure)
}

// AllFailed stands for every failed delivery of an agent.
const AllFailed = 0

// Retry gives a delivery that has failed, or is between retries, a new round of
// attempts, starting now. It returns how many it has taken up.
func (n *Node) Retry(actor, agent string, id uint64) (int, error) {
	return n.intervene(actor, "retry", agent, id, func(q *queue, d *delivery) {
		d.attempts = 0
		n.schedule(q, d, Pending, n.engine.Now())
	})
}

// Dismiss ends such a delivery undone, which lets the next of its reference go. It returns how many it has ended.
func (n *Node) Dismiss(actor, agent string, id uint64) (int, error) {
	return n.intervene(actor, "dismiss", agent, id, func(q *queue, d *delivery) { n.end(q, d, Dismissed) })
}

func (n *Node) intervene(actor, action, agent string, id uint64, act func(*queue, *delivery)) (count int, err error) {
	if err := n.Edition().checkAgent(agent); err != nil {
		return 0, err
	}
	one := func(id uint64) error {
		q := n.queue(agent)
		switch d := n.delivery(q, id); {
		case d == nil:
			return Refuse(ErrNotFound, "%s has no delivery %d that has not ended", agent, id)
		case q.inFlight[id] || d.state == Waiting || d.state == Pending && q.agent != nil:
			return Refuse(ErrConflict, "delivery %d of %s is under way or behind another: act on one that has failed", id, agent)
		default:
			n.audit(actor, "delivery."+action, agent, fmt.Sprint("delivery ", id))
			act(q, d)
			count++
			return nil
		}
	}
	if id != AllFailed {
		err = n.do(func() error { return one(id) })
		return count, err
	}
	// In batches, so that intake goes on. One that fails again meanwhile is not taken twice.
	for failed, more := newKey(failedKey, agent), true; more && err == nil; {
		err = n.do(func() error {
			var ids []uint64
			n.tx.Scan(failed.number(id).end(), failed.end(), false, func(k, _ []byte) bool {
				ids = append(ids, lastNumber(k))
				return len(ids) < dispatchBatch
			})
			for _, id = range ids {
				if err := one(id); err != nil {
					return err
				}
			}
			more = len(ids) == dispatchBatch
			return nil
		})
	}
	return count, err
}
