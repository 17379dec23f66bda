// Package partition says which of a cluster's partitions a thing belongs to. One machine is one partition.
package partition

import "github.com/cespare/xxhash/v2"

const (
	// Max is how many partitions a cluster may have.
	Max = 256
	// Leader is the partition that decides on definitions and tokens, and reads the project's topics.
	Leader = 0
)

// Place is one partition among all. The zero value is the only one.
type Place struct {
	Own int
	// Others is how many there are beside it.
	Others int
}

// Count returns how many partitions there are.
func (p Place) Count() int { return p.Others + 1 }

// Divided reports whether there are others.
func (p Place) Divided() bool { return p.Others > 0 }

// Leads reports whether it is the [Leader].
func (p Place) Leads() bool { return p.Own == Leader }

// Of returns the partition of a reference or a key, which go by their text so that equal ones meet. Stored data depends on it.
func (p Place) Of(text string) int { return int(xxhash.Sum64String(text) % uint64(p.Count())) }

// idSpan is how many ids each partition has. It is a power of ten, so that people can tell an id's partition.
const idSpan = 1e15

// OfID returns the partition that has given an id. No partition has one that none could have given.
func (p Place) OfID(id uint64) int { return int(min(id/idSpan, uint64(p.Others))) }

// ID returns this partition's id of a serial number. Ids are the positions of its journal.
func (p Place) ID(serial uint64) uint64 { return uint64(p.Own)*idSpan + serial }

// Moved returns what one machine's position becomes in this partition, when its data is imported. 0 stays before all.
func (p Place) Moved(position uint64) uint64 {
	if position == 0 {
		return 0
	}
	return p.ID(position)
}

// Serial returns how many ids its partition had given up to this one.
func Serial(id uint64) uint64 { return id % idSpan }
