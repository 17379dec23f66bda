// Package timeline is a priority queue for things that mostly come in time
// order: held events, deadlines, runs being merged. What comes in order goes
// through a plain queue at constant cost, and only the rest through a heap.
package timeline

import (
	"cmp"
	"slices"

	"example.com/eddy/event"
)

// Place orders things by time, and those of one time by a sequence number.
type Place struct {
	Time event.Time
	Seq  uint64
}

// Before reports whether p comes before q.
func (p Place) Before(q Place) bool { return p.Time < q.Time || p.Time == q.Time && p.Seq < q.Seq }

// Compare returns -1, 0 or 1 as p comes before, with or after q.
func (p Place) Compare(q Place) int {
	if p.Time != q.Time {
		return cmp.Compare(p.Time, q.Time)
	}
	return cmp.Compare(p.Seq, q.Seq)
}

// Entry is an item at its place.
type Entry[T any] struct {
	Place
	Item T
}

// Queue gives its entries back in order of place. The zero Queue is empty.
type Queue[T any] struct {
	line []Entry[T] // In order, from head on.
	head int
	heap []Entry[T]
}

// Len returns the number of entries.
func (q *Queue[T]) Len() int { return len(q.line) - q.head + len(q.heap) }

// Push adds an entry.
func (q *Queue[T]) Push(at Place, item T) {
	n := len(q.line)
	if n > q.head && at.Before(q.line[n-1].Place) {
		q.heap = append(q.heap, Entry[T]{at, item})
		q.up(len(q.heap) - 1)
		return
	}
	if q.head > n/2 && n == cap(q.line) || q.head == n {
		q.line, q.head = slices.Delete(q.line, 0, q.head), 0
	}
	q.line = append(q.line, Entry[T]{at, item})
}

func (q *Queue[T]) lineFirst() bool {
	return q.head < len(q.line) && (len(q.heap) == 0 || q.line[q.head].Before(q.heap[0].Place))
}

// First returns the first entry, good until the queue changes, or nil.
func (q *Queue[T]) First() *Entry[T] {
	switch {
	case q.lineFirst():
		return &q.line[q.head]
	case len(q.heap) > 0:
		return &q.heap[0]
	}
	return nil
}

// FirstTime returns the time of the first entry, or [event.End].
func (q *Queue[T]) FirstTime() event.Time {
	t := event.End
	if q.head < len(q.line) {
		t = q.line[q.head].Time
	}
	if len(q.heap) > 0 {
		t = min(t, q.heap[0].Time)
	}
	return t
}

// Pop removes and returns the first entry, which must exist.
func (q *Queue[T]) Pop() (first Entry[T]) {
	if q.lineFirst() {
		first, q.line[q.head] = q.line[q.head], first
		q.head++
		return first
	}
	last := len(q.heap) - 1
	first = q.heap[0]
	q.heap[0] = q.heap[last]
	q.heap = slices.Delete(q.heap, last, last+1)
	q.down(0)
	return first
}

// Ahead returns up to n entries that are likely to come next, to warm caches with.
func (q *Queue[T]) Ahead(n int) []Entry[T] { return q.line[q.head:min(q.head+n, len(q.line))] }

// Sorted returns a copy of the entries, in order.
func (q *Queue[T]) Sorted() []Entry[T] {
	all := slices.Concat(q.line[q.head:], q.heap)
	slices.SortFunc(all, func(a, b Entry[T]) int { return a.Compare(b.Place) })
	return all
}

func (q *Queue[T]) up(i int) {
	for h := q.heap; i > 0 && h[i].Before(h[(i-1)/2].Place); i = (i - 1) / 2 {
		h[i], h[(i-1)/2] = h[(i-1)/2], h[i]
	}
}

func (q *Queue[T]) down(i int) {
	for h := q.heap; 2*i+1 < len(h); {
		child := 2*i + 1
		if child+1 < len(h) && h[child+1].Before(h[child].Place) {
			child++
		}
		if !h[child].Before(h[i].Place) {
			return
		}
		h[i], h[child] = h[child], h[i]
		i = child
	}
}
