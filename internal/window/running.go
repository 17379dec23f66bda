package window

import (
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/timeline"
	"example.com/eddy/internal/wire"
)

// Running covers everything since its group was last dropped, in order of
// arrival. Landmark windows and tumbling count windows are both made of it.
type Running struct {
	aggregates
	groups []run
}

type run struct {
	rows uint64
	last timeline.Place
}

// NewRunning returns an empty window.
func NewRunning(list []Aggregate) *Running { return &Running{aggregates: newAggregates(list, false)} }

func (w *Running) group(g Group) *run {
	if int(g) >= len(w.groups) {
		w.grow(g)
	}
	return &w.groups[g]
}

func (w *Running) grow(g Group) {
	w.groups = extend(w.groups, g, run{})
	w.extend(g)
}

// Add takes a row at a place of the caller's choosing, and returns how many rows the window now covers.
func (w *Running) Add(g Group, at timeline.Place, inputs []event.Value) uint64 {
	r := w.group(g)
	w.add(g, 0, inputs) // With one time for all, first and last go by arrival.
	*r = run{r.rows + 1, at}
	return r.rows
}

// Rows returns how many rows the window covers.
func (w *Running) Rows(g Group) uint64 { return w.group(g).rows }

// Results writes the aggregates to out.
func (w *Running) Results(g Group, out []event.Value) error {
	w.group(g)
	return w.results(g, out)
}

// Filled returns the groups that have rows, each at the place of its last row, in that order.
func (w *Running) Filled() []timeline.Entry[Group] {
	var filled []timeline.Entry[Group]
	for g, r := range w.groups {
		if r.rows > 0 {
			filled = append(filled, timeline.Entry[Group]{Place: r.last, Item: Group(g)})
		}
	}
	slices.SortStableFunc(filled, func(a, b timeline.Entry[Group]) int { return a.Compare(b.Place) })
	return filled
}

// Idle implements [Window].
func (w *Running) Idle(g Group, _ event.Time) bool { return w.group(g).rows == 0 }

// Drop implements [Window].
func (w *Running) Drop(g Group) {
	*w.group(g) = run{}
	w.clear(g)
}

// Save implements [Window].
func (w *Running) Save(b []byte, g Group) []byte {
	r := w.group(g)
	b = wire.AppendUint(wire.AppendTime(wire.AppendUint(b, r.rows), r.last.Time), r.last.Seq)
	return w.save(b, g)
}

// Load implements [Window].
func (w *Running) Load(r *wire.Reader, g Group) {
	*w.group(g) = run{r.Uint(), timeline.Place{Time: r.Time(), Seq: r.Uint()}}
	w.load(r, g)
}

// Warm implements [Window].
func (w *Running) Warm(groups []Group) (sum uint64) {
	for _, g := range groups {
		sum += w.group(g).rows
	}
	return sum + w.warm(groups)
}
