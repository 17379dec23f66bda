// Package window keeps windows and their aggregates.
//
// A window serves many groups, each known by a small number that the caller
// hands out. State lies in columns indexed by that number, so a group costs no
// map entry and a row no allocation.
//
// Every aggregate is exact and incremental. Adding or expiring a row costs a
// constant for counts and sums, and a logarithm for those that keep a tree,
// for stragglers too. Sums are wide integers, so taking a value out leaves no
// trace of it; recomputing a window, or subtracting floats, would fail one of
// these two promises.
package window

import (
	"example.com/eddy/event"
	"example.com/eddy/internal/wire"
)

// Group numbers the rows that share a window: a key, or a part of one.
type Group = int32

// Window is what every kind of window does besides taking rows.
type Window interface {
	// Idle reports whether dropping g would change no later result, given that
	// the watermark never goes back.
	Idle(g Group, watermark event.Time) bool
	// Drop forgets g, so that its number can be used again.
	Drop(g Group)
	// Save appends the state of g, and Load reads it into a group that has none.
	Save(b []byte, g Group) []byte
	Load(r *wire.Reader, g Group)
	// Warm reads the memory that rows of these groups will need. The reads do
	// not depend on each other, so the processor overlaps their cache misses.
	// The result only keeps the compiler from removing them.
	Warm(groups []Group) uint64
}

// Aggregate describes one aggregate of a window.
type Aggregate struct {
	Name string // What users call its result.
	Func string
	// Input is the index of its value among a row's inputs, or EveryRow.
	Input    int
	Kind     event.Kind    // Of that value.
	Fraction event.Decimal // Of a percentile.
	// Wanted, if not nil, has the result be null, and cost nothing, while it is false.
	Wanted *bool
}

// EveryRow is the input of a count that has no argument and no condition.
const EveryRow = -1

// extend makes column long enough to hold index i, filling it with blank.
func extend[T any](column []T, i int32, blank T) []T {
	for len(column) <= int(i) {
		column = append(column, blank)
	}
	return column
}
