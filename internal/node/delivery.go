package node

import (
	"maps"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/agent"
	"example.com/eddy/internal/store"
	"example.com/eddy/internal/wire"
)

// State is where a delivery stands.
type State uint8

// The states. From Done on, the delivery is gone and only its trail is left.
const (
	// Bundled events wait for their bundle to end.
	Bundled State = iota
	// Waiting deliveries are behind another of their reference.
	Waiting
	// Pending deliveries are due, or have a call in flight.
	Pending
	// Retrying deliveries have failed, and will be tried again.
	Retrying
	// Failed deliveries have had their last retry, and wait for an operator.
	Failed
	Done
	Skipped
	Dismissed
	states
)

// String returns the name that users see.
func (s State) String() string {
	return [states]string{"bundled", "waiting", "pending", "retrying", "failed", "done", "skipped", "dismissed"}[s]
}

// delivery is one run of an agent. It holds its own events, so retention cannot take them from it.
type delivery struct {
	events []*event.Event
	// line is what it keeps order with: the reference or the bundle's key. With none, it keeps no order.
	line string
	// undecided says that `when` has failed, and must be tried again.
	undecided bool

	state    State
	attempts int // That have failed, of the current action.
	due      event.Time
	failure  string
	progress agent.Progress

	stored bool
}

// id is that of its last event, which is in no other delivery of the agent.
func (d *delivery) id() uint64 { return d.events[len(d.events)-1].ID }

// readEvent adds one as it was stored or, for the loop, as an event of the project.
func (d *delivery) readEvent(n *Node, r *wire.Reader, upgrade bool) {
	e, shape := n.Edition().shapes.readEvent(r)
	if upgrade {
		n.upgrades.apply(&e, shape)
	}
	d.events = append(d.events, &e)
}

func (n *Node) saveDelivery(q *queue, d *delivery) {
	b := wire.AppendBool(wire.AppendBytes(nil, d.line), d.undecided)
	b = wire.AppendBytes(wire.AppendTime(wire.AppendLen(wire.AppendLen(b, int(d.state)), d.attempts), d.due), d.failure)
	b = wire.AppendLen(b, len(d.progress.Done))
	for _, effect := range d.progress.Done {
		b = wire.AppendBytes(b, effect)
	}
	b = wire.AppendLen(b, len(d.progress.Lookups))
	for _, name := range slices.Sorted(maps.Keys(d.progress.Lookups)) {
		b = wire.AppendBytes(wire.AppendBytes(b, name), d.progress.Lookups[name])
	}
	for _, e := range d.events {
		b = n.Edition().shapes.appendEvent(b, e)
	}
	d.stored = true
	n.tx.Set(newKey(deliveryKey, q.name).number(d.id()), b)
}

// readDelivery keeps value.
func (n *Node) readDelivery(value []byte, upgrade bool) (*delivery, error) {
	r := wire.NewReader(value)
	d := &delivery{
		line: r.Str(), undecided: r.Bool(), state: State(r.Index(int(states))), attempts: int(r.Uint()), due: r.Time(),
		failure: r.Str(), progress: agent.Progress{Lookups: map[string]string{}}, stored: true,
	}
	for range r.Len() {
		d.progress.Done = append(d.progress.Done, r.Str())
	}
	for range r.Len() {
		name := r.Str()
		d.progress.Lookups[name] = r.Str()
	}
	for more := true; more; more = r.More() {
		d.readEvent(n, &r, upgrade)
	}
	return d, r.Err()
}

// delivery returns nil if there is none.
func (n *Node) delivery(q *queue, id uint64) *delivery {
	value := n.tx.Get(newKey(deliveryKey, q.name).number(id))
	if value == nil {
		return nil
	}
	d, err := n.readDelivery(value, true)
	if err != nil {
		n.fail(err)
		return nil
	}
	return d
}

// Attempt is a step in the life of a delivery, as an event's trail shows it.
type Attempt struct {
	Agent string
	State State
	At    event.Time
	// Delivery is the delivery's id: that of its last event. It is 0 for an event that waits in a bundle.
	Delivery uint64
	Error    string
}

func (n *Node) recordAttempt(q *queue, e *event.Event, state State, id uint64, failure string) {
	n.body = appendAttempt(n.body[:0], q.name, state, id, failure)
	n.append(store.Record{Kind: attempt, Name: e.Definition.Name, Cause: e.ID, Body: n.body})
}

func appendAttempt(b []byte, agent string, state State, id uint64, failure string) []byte {
	return wire.AppendBytes(wire.AppendUint(wire.AppendLen(wire.AppendBytes(b, agent), int(state)), id), failure)
}

func readAttempt(record *store.Record) (Attempt, error) {
	r := wire.NewReader(record.Body)
	return Attempt{Agent: r.Str(), State: State(r.Index(int(states))), At: record.Arrival, Delivery: r.Uint(), Error: r.Str()}, damaged(record, &r)
}
