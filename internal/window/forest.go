package window

import (
	"math/big"
	"math/bits"

	"example.com/eddy/event"
	"example.com/eddy/internal/timeline"
	"example.com/eddy/internal/wire"
)

// forest is an ordered tree for each cell: the state of the aggregates that need more than one value.
type forest struct{ trees []tree }

func (f *forest) extend(c cell) { f.trees = extend(f.trees, c, tree{}) }

// clear keeps a small tree's memory for the cell's next window.
func (f *forest) clear(c cell) {
	t := &f.trees[c]
	clear(t.items)
	if t.items = t.items[:0]; t.branches != nil {
		*t = tree{}
	}
}

// absorb gives into the larger tree, and visits the items of the smaller.
func (f *forest) absorb(into, from cell, visit func(*item)) {
	if f.trees[into].len() < f.trees[from].len() {
		f.trees[into], f.trees[from] = f.trees[from], f.trees[into]
	}
	f.trees[from].each(visit)
}

func (f *forest) save(b []byte, c cell) []byte {
	b = wire.AppendLen(b, f.trees[c].len())
	f.trees[c].each(func(i *item) { b = i.save(b) })
	return b
}

func (f *forest) load(r *wire.Reader, c cell) {
	for rank := range r.Len() {
		f.trees[c].insert(rank, loadItem(r))
	}
}

func (f *forest) warm(cells []cell) (sum uint64) {
	for _, c := range cells {
		sum += uint64(len(f.trees[c].items))
	}
	for _, c := range cells {
		if items := f.trees[c].items; len(items) > 0 {
			sum += uint64(items[0].value.Int()) + items[len(items)/2].at.Seq + items[len(items)-1].at.Seq
		}
	}
	return sum
}

// sequence keeps the values by place. It answers list, and first where rows expire.
type sequence struct {
	forest
	firstOnly bool
}

func (a *sequence) add(c cell, at timeline.Place, v event.Value) {
	t := &a.trees[c]
	t.insert(t.rankOfPlace(at), item{v.Clone(), at})
}

func (a *sequence) expire(c cell, until event.Time, _ event.Value) {
	for t := &a.trees[c]; len(t.items) > 0 && t.at(0).at.Time <= until; {
		t.remove(0)
	}
}

func (a *sequence) merge(into, from cell) {
	a.absorb(into, from, func(i *item) { a.add(into, i.at, i.value) })
}

func (a *sequence) result(c cell) (event.Value, bool) {
	switch t := &a.trees[c]; {
	case !a.firstOnly:
		values := make([]event.Value, 0, t.len())
		t.each(func(i *item) { values = append(values, i.value) })
		return event.ListValue(values), true
	case len(t.items) == 0:
		return event.Value{}, true
	default:
		return t.at(0).value, true
	}
}

// staircase answers min and max where rows expire. It keeps only the values that
// beat every later one, since no other can become the answer; the first is the best.
type staircase struct {
	sequence
	sign int // 1 for max, -1 for min.
}

func (a *staircase) add(c cell, at timeline.Place, v event.Value) {
	t := &a.trees[c]
	rank := t.rankOfPlace(at)
	if rank < t.len() && v.Compare(t.at(rank).value) != a.sign {
		return
	}
	for ; rank > 0 && t.at(rank-1).value.Compare(v) != a.sign; rank-- {
		t.remove(rank - 1)
	}
	t.insert(rank, item{v.Clone(), at})
}

// distinct keeps each value once, in order. An item's Seq is how many rows have its value.
type distinct struct{ forest }

func (a *distinct) change(c cell, v event.Value, rows int64) {
	t := &a.trees[c]
	rank := t.rankOfValue(v)
	if rank < t.len() {
		if i := t.at(rank); i.value.Equal(v) {
			if i.at.Seq += uint64(rows); i.at.Seq == 0 {
				t.remove(rank)
			}
			return
		}
	}
	t.insert(rank, item{v.Clone(), timeline.Place{Seq: uint64(rows)}})
}

func (a *distinct) add(c cell, _ timeline.Place, v event.Value) { a.change(c, v, 1) }
func (a *distinct) expire(c cell, _ event.Time, v event.Value)  { a.change(c, v, -1) }

func (a *distinct) merge(into, from cell) {
	a.absorb(into, from, func(i *item) { a.change(into, i.value, int64(i.at.Seq)) })
}

func (a *distinct) result(c cell) (event.Value, bool) {
	return event.IntValue(int64(a.trees[c].len())), true
}

// percentile keeps the values in order, and interpolates between the two around its rank.
type percentile struct {
	forest
	fraction event.Decimal
	scratch  [4]big.Float
}

func (a *percentile) add(c cell, _ timeline.Place, v event.Value) {
	t := &a.trees[c]
	t.insert(t.rankOfValue(v), item{value: v})
}

func (a *percentile) expire(c cell, _ event.Time, v event.Value) {
	t := &a.trees[c]
	t.remove(t.rankOfValue(v)) // Any item of that value will do.
}

func (a *percentile) merge(into, from cell) {
	a.absorb(into, from, func(i *item) { a.add(into, i.at, i.value) })
}

// whole is the units of 1.
const whole = 1e18

func (a *percentile) result(c cell) (event.Value, bool) {
	t := &a.trees[c]
	if len(t.items) == 0 {
		return event.Value{}, true
	}
	_, fraction := a.fraction.Units() // It is from 0 to 1, so none of this overflows.
	hi, lo := bits.Mul64(fraction, uint64(t.len()-1))
	rank, weight := bits.Div64(hi, lo, whole)
	return a.interpolate(t.at(int(rank)).value, t.at(int(rank+min(weight, 1))).value, weight), true
}

// interpolate returns the value that is weight/whole of the way from low to high.
func (a *percentile) interpolate(low, high event.Value, weight uint64) event.Value {
	if low.Kind() != event.KindFloat {
		weighted := widen(exact(low)).times(whole - weight).plus(widen(exact(high)).times(weight))
		return between(weighted.over(whole), low.Kind())
	}
	if low.Equal(high) {
		return low
	}
	// Only the quotient is rounded: between values of opposite signs, earlier errors would swamp it.
	const everyBit = 2 * maxExponent
	x, n, left, right := a.scratch[0].SetPrec(everyBit), a.scratch[1].SetPrec(everyBit), a.scratch[2].SetPrec(everyBit), a.scratch[3].SetPrec(everyBit)
	left.Mul(x.SetFloat64(low.Float()), n.SetUint64(whole-weight))
	right.Mul(x.SetFloat64(high.Float()), n.SetUint64(weight))
	x.Add(left, right)
	f, _ := left.SetPrec(53).Quo(x, n.SetUint64(whole)).Float64()
	return event.FloatValue(f)
}
