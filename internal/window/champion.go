package window

import (
	"example.com/eddy/event"
	"example.com/eddy/internal/timeline"
	"example.com/eddy/internal/wire"
)

// item is a value at its place in a window.
type item struct {
	value event.Value
	at    timeline.Place
}

func (i item) save(b []byte) []byte {
	return wire.AppendUint(wire.AppendTime(wire.AppendValue(b, i.value), i.at.Time), i.at.Seq)
}

func loadItem(r *wire.Reader) item {
	return item{r.Value().Clone(), timeline.Place{Time: r.Time(), Seq: r.Uint()}}
}

// champion keeps the one best value: min, max, first or last. Only last can
// expire, because whatever it has beaten has expired before it.
type champion struct {
	sign    int // 1 keeps the greatest, -1 the least.
	byPlace bool
	cells   []item
}

func (a *champion) extend(c cell) { a.cells = extend(a.cells, c, item{}) }

func (a *champion) add(c cell, at timeline.Place, v event.Value) {
	best := &a.cells[c]
	if best.value.IsNull() || a.byPlace && at.Compare(best.at) == a.sign || !a.byPlace && v.Compare(best.value) == a.sign {
		*best = item{v.Clone(), at}
	}
}

func (a *champion) expire(c cell, t event.Time, _ event.Value) {
	if a.cells[c].at.Time <= t {
		a.clear(c)
	}
}

func (a *champion) merge(into, from cell) {
	if other := a.cells[from]; !other.value.IsNull() {
		a.add(into, other.at, other.value)
	}
}

func (a *champion) result(c cell) (event.Value, bool) { return a.cells[c].value, true }
func (a *champion) clear(c cell)                      { a.cells[c] = item{} }
func (a *champion) save(b []byte, c cell) []byte      { return a.cells[c].save(b) }
func (a *champion) load(r *wire.Reader, c cell)       { a.cells[c] = loadItem(r) }

func (a *champion) warm(cells []cell) (sum uint64) {
	for _, c := range cells {
		sum += uint64(a.cells[c].value.Int())
	}
	return sum
}
