package store

import (
	"runtime"
	"sync/atomic"

	"example.com/eddy/event"
)

// Both tables here are cache lines that fill from the front. A term's home line depends on the id
// alone, so that WarmIDs can fetch it. If that and its neighbour are full, the whole term says
// where to go on from. A method keeps its table alive to the end, as [makeLines] requires.

const lineWords = 8

func homeLine(term uint64, lines int) int {
	const idBits = classShift - scopeBits - offsetBits
	return int(term << 2 >> (64 - idBits) * uint64(lines) >> idBits)
}

func nextLine(term uint64, line, tried, lines int) int {
	if tried == 1 {
		return int(mix(term, 0) >> 32 * uint64(lines) >> 32)
	}
	return (line + 1) % lines
}

// idTable finds the registered ids of a segment in memory. It is never more than half full.
type idTable struct {
	lines [][lineWords]uint64 // The newest entry of each term.
	older map[uint64]uint64   // The entry that an entry replaced.
}

func newIDTable(shape shape) *idTable {
	t := &idTable{older: map[uint64]uint64{}}
	t.lines = makeLines[[lineWords]uint64](t, 2<<shape.segmentBits/lineWords)
	return t
}

// slot returns where a term's entry is, or the zero where it would go.
func (t *idTable) slot(term uint64) *uint64 {
	line := homeLine(term, len(t.lines))
	for tried := 0; ; tried++ {
		slots := &t.lines[line]
		for i := range slots {
			if slots[i] == 0 || slots[i]&^offsetMask == term {
				return &slots[i]
			}
		}
		line = nextLine(term, line, tried, len(t.lines))
	}
}

func (t *idTable) add(entry uint64) {
	slot := t.slot(entry &^ offsetMask)
	if *slot != 0 {
		t.older[entry] = *slot
	}
	*slot = entry
	runtime.KeepAlive(t)
}

// newest returns a term's newest entry, or 0.
func (t *idTable) newest(term uint64) uint64 {
	entry := *t.slot(term)
	runtime.KeepAlive(t)
	return entry
}

// A word of a filter is three slots, each 17 bits of a term above the 4 that say which segment has it.
const (
	slotBits       = 21
	slotMask       = 1<<slotBits - 1
	wordSlots      = 3
	memberBits     = 4
	filterSegments = 1 << memberBits
	everySlot      = 1 | 1<<slotBits | 1<<(2*slotBits)
	// lineIDs of a line's 24 slots are used on average: 3.6 bytes an id.
	lineIDs = 18
)

// filter says which of a group of sealed segments may hold a registered term. It errs once in
// 7,000 times, and that costs one read. A Bloom filter of this size errs as often, but cannot name
// the segment, so an error or a true duplicate would cost a read of each.
//
// One goroutine adds to it while the writer reads.
type filter struct {
	lines [][lineWords]atomic.Uint64
	room  int // For this many more ids.
	// members are the numbers of its segments, rising. Store.mu guards changes.
	members     []uint64
	lastArrival event.Time
}

func filterBytes(ids int) int { return (ids/lineIDs + 1) * lineWords * 8 }

func newFilter(ids int) *filter {
	f := &filter{room: ids}
	f.lines = makeLines[[lineWords]atomic.Uint64](f, ids/lineIDs+1)
	return f
}

func (f *filter) bytes() int { return len(f.lines) * lineWords * 8 }

func fingerprint(term uint64) uint64 {
	return max(term>>offsetBits<<memberBits&slotMask, filterSegments)
}

func (f *filter) add(term uint64, member int) {
	line := homeLine(term, len(f.lines))
	for tried := 0; ; tried++ {
		for i := range f.lines[line] {
			word := f.lines[line][i].Load()
			if word>>(2*slotBits) != 0 {
				continue
			}
			shift := 0
			for word>>shift != 0 {
				shift += slotBits
			}
			f.lines[line][i].Store(word | (fingerprint(term)|uint64(member))<<shift)
			runtime.KeepAlive(f)
			return
		}
		line = nextLine(term, line, tried, len(f.lines))
	}
}

// find returns a bit for each member that may hold the term.
func (f *filter) find(term uint64) (members uint) {
	const fingerprints = (slotMask &^ (filterSegments - 1)) * everySlot
	want := fingerprint(term)
	line := homeLine(term, len(f.lines))
	for tried := 0; ; tried++ {
		words := &f.lines[line]
		var word uint64
		for i := range words {
			word = words[i].Load()
			// Subtracting one from each slot borrows only where the fingerprints are equal.
			if x := word&fingerprints ^ want*everySlot; (x-everySlot)&^x&(everySlot<<(slotBits-1)) == 0 {
				continue
			}
			for j := range wordSlots {
				if member := word>>(j*slotBits)&slotMask ^ want; member < filterSegments {
					members |= 1 << member
				}
			}
		}
		if word>>(2*slotBits) == 0 {
			runtime.KeepAlive(f)
			return members
		}
		line = nextLine(term, line, tried, len(f.lines))
	}
}

func (t *idTable) warm(terms []uint64) (sum uint64) {
	for _, term := range terms {
		sum += t.lines[homeLine(term, len(t.lines))][0]
	}
	runtime.KeepAlive(t)
	return sum
}

func (f *filter) warm(terms []uint64) (sum uint64) {
	for _, term := range terms {
		sum += f.lines[homeLine(term, len(f.lines))][0].Load()
	}
	runtime.KeepAlive(f)
	return sum
}
