package store

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sort"

	"github.com/cockroachdb/pebble/v2"

	"example.com/eddy/event"
	"example.com/eddy/internal/wire"
)

const (
	// blockEntries make one chunk of a sealed segment, keyed by its last entry.
	blockEntries = 500
	// maxRepeats is how many repeated ids a segment lists.
	maxRepeats = 64
)

// segment indexes a run of positions. It is in memory until it is sealed into a blob.
type segment struct {
	shape
	number      uint64
	lastArrival event.Time
	times       span
	minCause    uint64
	ids         int // How many are registered.

	// In memory:
	entries []uint64 // In order of offset.
	stripes []span   // Those that have ended.
	table   *idTable // Only the writer looks into it.

	// Sealed:
	blob uint64
	size int // How many entries there are.
	// repeats are the registered terms that occur twice, unless there are maxRepeats or more.
	repeats []uint64
}

func (g *segment) start() uint64    { return g.number << g.segmentBits }
func (g *segment) end() uint64      { return (g.number + 1) << g.segmentBits }
func (g *segment) stripeCount() int { return 1 << (g.segmentBits - g.stripeBits) }

// hasOnce reports whether a registered term is sure to occur no more than once.
func (g *segment) hasOnce(term uint64) bool {
	return len(g.repeats) < maxRepeats && !slices.Contains(g.repeats, term)
}

// unsealed returns the full segments that are still in memory.
func (v *view) unsealed() []*segment {
	i := len(v.full)
	for i > 0 && v.full[i-1].blob == 0 {
		i--
	}
	return v.full[i:]
}

// each visits the entries from first to last, but for some with offsets below skip.
func (g *segment) each(blobs *pebble.Iterator, first, last, skip uint64, visit func(entry uint64)) error {
	if g.blob == 0 {
		// A scan takes a millisecond or two. A structure to avoid it would cost the writer a cache miss an entry.
		from := sort.Search(len(g.entries), func(i int) bool { return g.entries[i]&offsetMask >= skip })
		for _, entry := range g.entries[from:] {
			if entry-first <= last-first {
				visit(entry)
			}
		}
		return nil
	}
	for found := blobs.SeekGE(blobKey(g.blob, partChunk, first)); found; found = blobs.Next() {
		id, part := splitBlobKey(blobs.Key())
		if id != g.blob {
			break
		}
		if part != partChunk {
			return nil
		}
		block, err := blobs.ValueAndErr()
		if err != nil {
			return err
		}
		at := func(i int) uint64 { return binary.LittleEndian.Uint64(block[8*i:]) }
		n := len(block) / 8
		for i := sort.Search(n, func(i int) bool { return at(i) >= first }); i < n; i++ {
			if at(i) > last {
				return nil
			}
			visit(at(i))
		}
	}
	return g.missing(blobs)
}

func (g *segment) missing(blobs *pebble.Iterator) error {
	if err := blobs.Error(); err != nil {
		return err
	}
	return damaged("the index of positions from %d is missing", g.start())
}

// stripeTimes returns the times in each stripe. Stripes past its end may hold any.
func (g *segment) stripeTimes(blobs *pebble.Iterator) ([]span, error) {
	if g.blob == 0 {
		return g.stripes, nil
	}
	key := blobKey(g.blob, partStripes, 0)
	if !blobs.SeekGE(key) || string(blobs.Key()) != string(key) {
		return nil, g.missing(blobs)
	}
	in := wire.NewReader(blobs.Value())
	stripes := make([]span, g.stripeCount())
	for i := range stripes {
		stripes[i] = span{in.Time(), in.Time()}
	}
	return stripes, in.Err()
}

// seal writes a full segment to a blob, durably, and returns it as it then is.
func (s *Store) seal(g *segment) (*segment, error) {
	entries := slices.Compact(sortEntries(g.entries))
	sealed := *g
	sealed.entries, sealed.stripes, sealed.table = nil, nil, nil
	sealed.blob, sealed.size = s.catalog.newID(holdsSegment), len(entries)
	for i := 1; i < len(entries) && len(sealed.repeats) < maxRepeats; i++ {
		term := entries[i] &^ offsetMask
		if term == entries[i-1]&^offsetMask && term>>classShift == classRegistered>>classShift {
			sealed.repeats = append(sealed.repeats, term)
		}
	}
	var value []byte
	for block := range slices.Chunk(entries, blockEntries) {
		value = value[:0]
		for _, entry := range block {
			value = wire.AppendWord(value, entry)
		}
		if err := s.blobs.Set(blobKey(sealed.blob, partChunk, block[len(block)-1]), value, unsynced); err != nil {
			return nil, err
		}
	}
	value = value[:0]
	for _, stripe := range g.stripes {
		value = wire.AppendTime(wire.AppendTime(value, stripe.from), stripe.to)
	}
	if err := s.blobs.Set(blobKey(sealed.blob, partStripes, 0), value, unsynced); err != nil {
		return nil, err
	}
	return &sealed, s.endBlob(sealed.blob, sealed.appendSummary([]byte{holdsSegment}))
}

// sortEntries returns a sorted copy. Hashes are even, so one pass leaves only short runs to sort.
func sortEntries(entries []uint64) []uint64 {
	shift := 64 - bits.Len(uint(len(entries)/16))
	ends := make([]uint32, 1<<(64-shift)+1)
	for _, entry := range entries {
		ends[entry>>shift+1]++
	}
	for i := 1; i < len(ends); i++ {
		ends[i] += ends[i-1]
	}
	sorted := make([]uint64, len(entries))
	for _, entry := range entries {
		sorted[ends[entry>>shift]] = entry
		ends[entry>>shift]++
	}
	var start uint32
	for _, end := range ends {
		slices.Sort(sorted[start:end])
		start = end
	}
	return sorted
}

func (g *segment) appendSummary(b []byte) []byte {
	b = wire.AppendUint(wire.AppendUint(b, g.number), g.minCause)
	b = wire.AppendTime(wire.AppendTime(wire.AppendTime(b, g.lastArrival), g.times.from), g.times.to)
	b = wire.AppendLen(wire.AppendLen(b, g.ids), g.size)
	for _, term := range g.repeats {
		b = wire.AppendWord(b, term)
	}
	return b
}

func decodeSummary(shape shape, blob uint64, summary []byte) (*segment, error) {
	in := wire.NewReader(summary)
	g := &segment{
		shape: shape, blob: blob, number: in.Uint(), minCause: in.Uint(),
		lastArrival: in.Time(), times: span{in.Time(), in.Time()}, ids: int(in.Uint()), size: int(in.Uint()),
	}
	for in.More() {
		g.repeats = append(g.repeats, in.Word())
	}
	return g, in.Err()
}
