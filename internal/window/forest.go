package window

import (
	"math/big"

	"github.com/tidwall/btree"

	"example.com/eddy/event"
	"example.com/eddy/internal/timeline"
	"example.com/eddy/internal/wire"
)

// forest is an ordered tree for each cell: the state of the aggregates that need more than one value.
type forest struct {
	less  func(a, b item) bool
	trees []*btree.BTreeG[item] // Nil until a cell has had a value.
}

func byPlace(a, b item) bool { return a.at.Before(b.at) }
func byValue(a, b item) bool { return a.value.Compare(b.value) < 0 }

func byValueThenSeq(a, b item) bool {
	order := a.value.Compare(b.value)
	return order < 0 || order == 0 && a.at.Seq < b.at.Seq
}

func (f *forest) extend(c cell) { f.trees = extend(f.trees, c, nil) }
func (f *forest) clear(c cell)  { f.trees[c] = nil }

func (f *forest) tree(c cell) *btree.BTreeG[item] {
	if f.trees[c] == nil {
		f.trees[c] = btree.NewBTreeGOptions(f.less, btree.Options{NoLocks: true, Degree: 16})
	}
	return f.trees[c]
}

func (f *forest) len(c cell) int {
	if f.trees[c] == nil {
		return 0
	}
	return f.trees[c].Len()
}

func (f *forest) each(c cell, visit func(item)) {
	if f.trees[c] != nil {
		f.trees[c].Scan(func(i item) bool { visit(i); return true })
	}
}

// from returns the first item that is not before pivot, which must exist.
func (f *forest) from(c cell, pivot item) (found item) {
	f.tree(c).Ascend(pivot, func(i item) bool { found = i; return false })
	return found
}

// upTo returns the last item that is not after pivot, or one whose value is null.
func (f *forest) upTo(c cell, pivot item) (found item) {
	f.tree(c).Descend(pivot, func(i item) bool { found = i; return false })
	return found
}

// add uses Load, which is Set but tries the end of the tree first.
func (f *forest) add(c cell, at timeline.Place, v event.Value) { f.tree(c).Load(item{v.Clone(), at}) }

// expire serves the trees that are ordered by place.
func (f *forest) expire(c cell, t event.Time, _ event.Value) {
	tree := f.tree(c)
	for first, ok := tree.Min(); ok && first.at.Time <= t; first, ok = tree.Min() {
		tree.PopMin()
	}
}

func (f *forest) merge(into, from cell) { f.absorb(into, from, func(i item) { f.tree(into).Set(i) }) }

// absorb gives into the larger tree, and visits the items of the smaller.
func (f *forest) absorb(into, from cell, visit func(item)) {
	if f.len(into) < f.len(from) {
		f.trees[into], f.trees[from] = f.trees[from], f.trees[into]
	}
	f.each(from, visit)
}

// oldest returns the first value, or null.
func (f *forest) oldest(c cell) event.Value {
	first, _ := f.tree(c).Min()
	return first.value
}

func (f *forest) save(b []byte, c cell) []byte {
	b = wire.AppendLen(b, f.len(c))
	f.each(c, func(i item) { b = i.save(b) })
	return b
}

func (f *forest) load(r *wire.Reader, c cell) {
	for range r.Len() {
		f.tree(c).Load(loadItem(r))
	}
}

func (f *forest) warm(cells []cell) (sum uint64) {
	for _, c := range cells {
		if t := f.trees[c]; t != nil {
			first, _ := t.Min()
			sum += first.at.Seq
		}
	}
	return sum
}

// sequence answers list, and first where rows expire.
type sequence struct {
	forest
	firstOnly bool
}

func (a *sequence) result(c cell) (event.Value, bool) {
	if a.firstOnly {
		return a.oldest(c), true
	}
	values := make([]event.Value, 0, a.len(c))
	a.each(c, func(i item) { values = append(values, i.value) })
	return event.ListValue(values), true
}

// staircase answers min and max where rows expire. It keeps only the values that
// beat every later one, since no other can become the answer; the oldest is the best.
type staircase struct {
	forest
	sign int // 1 for max, -1 for min.
}

func (a *staircase) add(c cell, at timeline.Place, v event.Value) {
	tree, pivot := a.tree(c), item{at: at}
	earlier, _ := tree.Max()
	straggler := !earlier.value.IsNull() && at.Before(earlier.at)
	if straggler {
		if v.Compare(a.from(c, pivot).value) != a.sign {
			return
		}
		earlier = a.upTo(c, pivot)
	}
	for !earlier.value.IsNull() && earlier.value.Compare(v) != a.sign {
		if straggler {
			tree.Delete(earlier)
			earlier = a.upTo(c, pivot)
		} else { // The end of a tree is reached without a search.
			tree.PopMax()
			earlier, _ = tree.Max()
		}
	}
	a.forest.add(c, at, v)
}

func (a *staircase) result(c cell) (event.Value, bool) { return a.oldest(c), true }

// distinct keeps each value once. An item's Seq is how many rows have its value.
type distinct struct{ forest }

func (a *distinct) change(c cell, v event.Value, rows int64) {
	i, known := a.tree(c).Get(item{value: v})
	if !known {
		i.value = v.Clone()
	}
	if i.at.Seq += uint64(rows); i.at.Seq == 0 {
		a.trees[c].Delete(i)
	} else {
		a.trees[c].Set(i)
	}
}

func (a *distinct) add(c cell, _ timeline.Place, v event.Value) { a.change(c, v, 1) }
func (a *distinct) expire(c cell, _ event.Time, v event.Value)  { a.change(c, v, -1) }

func (a *distinct) merge(into, from cell) {
	a.absorb(into, from, func(i item) { a.change(into, i.value, int64(i.at.Seq)) })
}

func (a *distinct) result(c cell) (event.Value, bool) { return event.IntValue(int64(a.len(c))), true }

// percentile keeps the values in order, and interpolates between the two around its rank.
type percentile struct {
	forest
	fraction event.Decimal
	scratch  [4]big.Float
}

func (a *percentile) expire(c cell, _ event.Time, v event.Value) {
	equal := a.from(c, item{value: v}) // Any item of that value will do.
	a.trees[c].Delete(equal)
}

func (a *percentile) result(c cell) (event.Value, bool) {
	if a.len(c) == 0 {
		return event.Value{}, true
	}
	// The fraction is from 0 to 1, so none of this overflows or rounds.
	rank, _ := a.fraction.Mul(event.DecimalFromInt(int64(a.len(c) - 1)))
	floor, _ := rank.Floor()
	part, _ := rank.Sub(floor)
	index, _ := floor.Int()
	low, _ := a.trees[c].GetAt(int(index))
	high, _ := a.trees[c].GetAt(int(index) + part.Sign())
	return a.interpolate(low.value, high.value, part), true
}

func (a *percentile) interpolate(low, high event.Value, part event.Decimal) event.Value {
	_, whole := event.DecimalFromInt(1).Units()
	_, weight := part.Units()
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
