package window

import (
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/timeline"
)

// tree is a sequence of items, reached by rank in logarithmic time: a counted B+ tree. Most
// windows hold a few rows, and then it is one slice, where a library's tree is three objects deep.
type tree struct {
	// items are its own or, if it has branches, the last of each.
	items []item
	*branches
}

type branches struct {
	trees []tree // None is empty.
	sizes []int
	total int
}

// maxItems is how many items or branches a tree has before it is split.
const maxItems = 32

func (t *tree) len() int {
	if t.branches != nil {
		return t.total
	}
	return len(t.items)
}

// branch returns the branch that holds a rank, and the rank within it. The end belongs to the last.
func (b *branches) branch(rank int) (i, within int) {
	last := len(b.sizes) - 1
	if start := b.total - b.sizes[last]; rank >= start {
		return last, rank - start
	}
	for rank >= b.sizes[i] {
		rank, i = rank-b.sizes[i], i+1
	}
	return i, rank
}

// at returns the item of that rank, good until the tree changes. What it is ordered by must stay as it is.
func (t *tree) at(rank int) *item {
	for t.branches != nil {
		var i int
		i, rank = t.branch(rank)
		t = &t.trees[i]
	}
	return &t.items[rank]
}

// last returns the last item, which must exist, to be read.
func (t *tree) last() *item { return &t.items[len(t.items)-1] }

// search returns the rank of the first item that is not before, or the tree's length.
func (t *tree) search(before func(*item) bool) (rank int) {
	for {
		i, end := 0, len(t.items)
		for i < end {
			if middle := (i + end) / 2; before(&t.items[middle]) {
				i = middle + 1
			} else {
				end = middle
			}
		}
		if t.branches == nil {
			return rank + i
		} else if i == len(t.items) {
			return rank + t.total
		}
		for _, size := range t.sizes[:i] {
			rank += size
		}
		t = &t.trees[i]
	}
}

// rankOfPlace returns how many items are before a place, in a tree that is ordered by place.
func (t *tree) rankOfPlace(at timeline.Place) int {
	if len(t.items) == 0 || t.last().at.Before(at) {
		return t.len()
	}
	return t.search(func(i *item) bool { return i.at.Before(at) })
}

// rankOfValue returns how many items are less than v, in a tree that is ordered by value.
func (t *tree) rankOfValue(v event.Value) int {
	return t.search(func(i *item) bool { return i.value.Compare(v) < 0 })
}

func (t *tree) insert(rank int, it item) {
	if t.insertBelow(rank, it); len(t.items) > maxItems {
		*t = tree{make([]item, 1), &branches{[]tree{*t}, []int{0}, t.len()}}
		t.split(0)
	}
}

// insertBelow may leave t itself with one too many.
func (t *tree) insertBelow(rank int, it item) {
	if t.branches == nil {
		if t.items = append(t.items, it); rank < len(t.items)-1 {
			copy(t.items[rank+1:], t.items[rank:])
			t.items[rank] = it
		}
		return
	}
	i, within := t.branch(rank)
	t.trees[i].insertBelow(within, it)
	if t.total++; len(t.trees[i].items) > maxItems {
		t.split(i)
	} else {
		t.describe(i)
	}
}

// describe notes the size and the last item of a branch.
func (t *tree) describe(i int) { t.sizes[i], t.items[i] = t.trees[i].len(), *t.trees[i].last() }

// split moves the second half of a branch to a new one.
func (t *tree) split(i int) {
	whole := &t.trees[i]
	left, right := whole.part(0, maxItems/2), whole.part(maxItems/2, len(whole.items))
	t.trees = slices.Replace(t.trees, i, i+1, left, right)
	t.items, t.sizes = slices.Insert(t.items, i, item{}), slices.Insert(t.sizes, i, 0)
	t.describe(i)
	t.describe(i + 1)
}

// part returns a tree of some of the items or branches of t.
func (t *tree) part(from, to int) tree {
	p := tree{items: slices.Clone(t.items[from:to])}
	if t.branches != nil {
		p.branches = &branches{trees: slices.Clone(t.trees[from:to]), sizes: slices.Clone(t.sizes[from:to])}
		for _, size := range p.sizes {
			p.total += size
		}
	}
	return p
}

func (t *tree) remove(rank int) {
	for t.removeBelow(rank); t.branches != nil && len(t.trees) == 1; {
		*t = t.trees[0]
	}
}

func (t *tree) removeBelow(rank int) {
	if t.branches == nil {
		t.items = slices.Delete(t.items, rank, rank+1)
		return
	}
	i, within := t.branch(rank)
	t.trees[i].removeBelow(within)
	t.total--
	// Small neighbours become one, so that memory and depth follow what is held.
	switch first := max(i-1, 0); {
	case len(t.trees[i].items) == 0:
		t.cut(i)
	case len(t.trees) > 1 && len(t.trees[first].items)+len(t.trees[first+1].items) <= maxItems/2:
		t.trees[first].absorb(&t.trees[first+1])
		t.cut(first + 1)
		t.describe(first)
	default:
		t.describe(i)
	}
}

func (t *tree) cut(i int) {
	t.trees, t.items, t.sizes = slices.Delete(t.trees, i, i+1), slices.Delete(t.items, i, i+1), slices.Delete(t.sizes, i, i+1)
}

// absorb appends a tree of the same height.
func (t *tree) absorb(next *tree) {
	if t.items = append(t.items, next.items...); t.branches != nil {
		t.trees, t.sizes, t.total = append(t.trees, next.trees...), append(t.sizes, next.sizes...), t.total+next.total
	}
}

func (t *tree) each(visit func(*item)) {
	if t.branches == nil {
		for i := range t.items {
			visit(&t.items[i])
		}
		return
	}
	for i := range t.trees {
		t.trees[i].each(visit)
	}
}
