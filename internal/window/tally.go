package window

import (
	"example.com/eddy/event"
	"example.com/eddy/internal/timeline"
	"example.com/eddy/internal/wire"
)

// tally answers count, all and any.
type tally struct {
	of    string
	cells []votes
}

type votes struct{ all, yes uint64 }

func vote(v event.Value) uint64 {
	if v.Bool() {
		return 1
	}
	return 0
}

func (a *tally) extend(c cell) { a.cells = extend(a.cells, c, votes{}) }

func (a *tally) add(c cell, _ timeline.Place, v event.Value) {
	a.cells[c].all++
	a.cells[c].yes += vote(v)
}

func (a *tally) expire(c cell, _ event.Time, v event.Value) {
	a.cells[c].all--
	a.cells[c].yes -= vote(v)
}

func (a *tally) merge(into, from cell) {
	a.cells[into].all += a.cells[from].all
	a.cells[into].yes += a.cells[from].yes
}

func (a *tally) result(c cell) (event.Value, bool) {
	switch n := a.cells[c]; {
	case a.of == "count":
		return event.IntValue(int64(n.all)), true
	case n.all == 0:
		return event.Value{}, true
	case a.of == "all":
		return event.BoolValue(n.yes == n.all), true
	default:
		return event.BoolValue(n.yes > 0), true
	}
}

func (a *tally) clear(c cell) { a.cells[c] = votes{} }

func (a *tally) save(b []byte, c cell) []byte {
	return wire.AppendUint(wire.AppendUint(b, a.cells[c].all), a.cells[c].yes)
}

func (a *tally) load(r *wire.Reader, c cell) { a.cells[c] = votes{r.Uint(), r.Uint()} }

func (a *tally) warm(cells []cell) (sum uint64) {
	for _, c := range cells {
		sum += a.cells[c].all
	}
	return sum
}
