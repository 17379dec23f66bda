package node

import (
	"time"

	"example.com/eddy/event"
)

const (
	// ActivityStep is the time that each count of [Node.Activity] covers.
	ActivityStep = 5 * time.Second
	// activitySteps is how many of those are remembered.
	activitySteps = 60
)

// Part is an event, a strategy or an agent.
type Part struct{ Kind, Name string }

// activity is how many events each part had taken as each of the last steps began, oldest first. It is not stored.
type activity struct {
	step   int64 // The number of the newest, since 1970.
	totals []map[Part]uint64
}

// sample begins a turn. Totals change only in turns, so they have stood as they are since the last one.
func (n *Node) sample(now event.Time) {
	a, step := &n.activity, int64(now)/int64(ActivityStep)
	if a.totals != nil && step <= a.step {
		return
	}
	totals := map[Part]uint64{}
	for name, counts := range n.ledger.byName {
		totals[Part{"event", name}] = counts.Received()
	}
	for _, s := range n.strategies {
		totals[Part{"strategy", s.Name}] = s.Counts.In
	}
	for _, q := range n.agents.queues {
		totals[Part{"agent", q.name}] = q.counts.In
	}
	if a.totals == nil {
		a.step = step - 1
	}
	for range min(step-a.step, activitySteps+1) {
		a.totals = append(a.totals, totals)
	}
	a.step, a.totals = step, a.totals[max(0, len(a.totals)-activitySteps-1):]
}

// Activity returns how many events each part took in each of the last whole steps, oldest first, and when those end.
func (n *Node) Activity() (counts map[Part][]uint64, end event.Time, err error) {
	var a activity
	if err := n.do(func() error { a = n.activity; return nil }); err != nil {
		return nil, 0, err
	}
	counts = map[Part][]uint64{}
	for part := range a.totals[len(a.totals)-1] {
		steps := make([]uint64, len(a.totals)-1)
		for i := range steps {
			before, after := a.totals[i][part], a.totals[i+1][part]
			steps[i] = after - min(before, after) // A change may begin a strategy's totals anew.
		}
		counts[part] = steps
	}
	return counts, event.Time(a.step * int64(ActivityStep)), nil
}
