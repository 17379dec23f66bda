package strategy

import (
	"hash/maphash"
	"iter"
)

// dictionary gives each name a small number, and reuses the numbers of names
// that were removed. Unlike a map, it can look up a batch in stages, so that
// cache misses overlap. Nothing depends on the order of its hashes.
type dictionary struct {
	seed maphash.Seed
	// table is open-addressed and at most half full. An entry is 0, or the name's
	// hash in its high half and its number plus one in its low half.
	table []uint64
	names // "" where a number is free.
	free  []int32
}

func newDictionary() dictionary {
	return dictionary{seed: maphash.MakeSeed(), table: make([]uint64, 16), names: newNames(0)}
}

func (d *dictionary) len() int { return len(d.spots) - len(d.free) }

func (d *dictionary) hash(name string) uint32 { return uint32(maphash.Comparable(d.seed, name)) }

// probe returns the first place from i on that is empty or has that hash.
func (d *dictionary) probe(i, hash uint32) uint32 {
	mask := uint32(len(d.table) - 1)
	for i &= mask; d.table[i] != 0 && uint32(d.table[i]>>32) != hash; {
		i = (i + 1) & mask
	}
	return i
}

// guess returns the number that most likely goes with a hash, or -1.
func (d *dictionary) guess(hash uint32) int32 { return int32(d.table[d.probe(hash, hash)]) - 1 }

// number returns the number of a name, which is not empty, adding it if it is new.
func (d *dictionary) number(name string) (n int32, added bool) {
	hash := d.hash(name)
	i := d.probe(hash, hash)
	for ; d.table[i] != 0; i = d.probe(i+1, hash) {
		if n := int32(d.table[i]) - 1; d.nameOf(n) == name {
			return n, false
		}
	}
	if last := len(d.free) - 1; last >= 0 {
		n, d.free = d.free[last], d.free[:last]
	} else {
		n, d.spots = int32(len(d.spots)), append(d.spots, spot{})
	}
	d.set(n, name)
	d.table[i] = uint64(hash)<<32 | uint64(n+1)
	if d.len()*2 > len(d.table) {
		d.grow()
	}
	return n, true
}

// remove frees a number, and closes the gap in the table by moving later entries back.
func (d *dictionary) remove(n int32) {
	mask := uint32(len(d.table) - 1)
	gap := d.hash(d.nameOf(n)) & mask
	for int32(d.table[gap]) != n+1 {
		gap = (gap + 1) & mask
	}
	for i := (gap + 1) & mask; d.table[i] != 0; i = (i + 1) & mask {
		if home := uint32(d.table[i] >> 32); (i-home)&mask >= (i-gap)&mask {
			d.table[gap], gap = d.table[i], i
		}
	}
	d.erase(n)
	d.table[gap], d.free = 0, append(d.free, n)
}

func (d *dictionary) grow() {
	old, mask := d.table, uint32(2*len(d.table)-1)
	d.table = make([]uint64, 2*len(old))
	for _, entry := range old {
		if entry == 0 {
			continue
		}
		i := uint32(entry>>32) & mask
		for d.table[i] != 0 {
			i = (i + 1) & mask
		}
		d.table[i] = entry
	}
}

// guessAll appends the numbers that most likely go with hashes.
func (d *dictionary) guessAll(numbers []int32, hashes []uint32) (_ []int32, warmth uint64) {
	mask := uint32(len(d.table) - 1)
	for _, hash := range hashes {
		warmth += d.table[hash&mask]
	}
	for _, hash := range hashes {
		if n := d.guess(hash); n >= 0 {
			numbers = append(numbers, n)
		}
	}
	return numbers, warmth + d.warmNames(numbers)
}

// warmNames reads the names of those numbers, for the sake of the caches.
func (d *dictionary) warmNames(numbers []int32) (sum uint64) {
	for _, n := range numbers {
		sum += uint64(d.spots[n].end)
	}
	for _, n := range numbers {
		if name := d.nameOf(n); name != "" {
			sum += uint64(name[0])
		}
	}
	return sum
}

// all yields the numbers in use. They may be removed on the way.
func (d *dictionary) all() iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for n := range int32(len(d.spots)) {
			if d.has(n) && !yield(n) {
				return
			}
		}
	}
}

// at returns the element of a column that a number indexes, making room for it.
func at[T any](column *[]T, n int32) *T {
	if short := int(n) + 1 - len(*column); short > 0 {
		*column = append(*column, make([]T, short)...)
	}
	return &(*column)[n]
}
