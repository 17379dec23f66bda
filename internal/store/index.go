package store

import (
	"math"
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"example.com/eddy/event"
)

// shape says how many positions make a segment of the index, and a stripe of a segment.
type shape struct{ segmentBits, stripeBits uint }

var (
	fullShape  = shape{segmentBits: offsetBits, stripeBits: 8}
	smallShape = shape{segmentBits: 8, stripeBits: 3}
)

// An entry of the index is a term and the offset in its segment of a record that has it.
// A term is 2 bits of class and 42 of hash, above 20 zeros.
//
// The hash of a registered id is 26 bits from the id, so that a search can find it by that
// alone, then 16 that mix in the name and source, so that senders who count alike do not collide.
const (
	offsetBits = 20
	offsetMask = 1<<offsetBits - 1
	scopeBits  = 16
	scopeMask  = (1<<scopeBits - 1) << offsetBits
	classShift = 62
)

const (
	classOther uint64 = iota << classShift
	classRegistered
	classID
	classReference
)

// What a term of classOther stands for.
const (
	ofName = iota + 1
	ofSource
	ofTag
	ofStatus
	ofCause
)

func term(class, hash uint64) uint64 { return class | hash>>2&^offsetMask }

// mix scatters two words over one.
func mix(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a^0x9e3779b97f4a7c15, b^0xd1b54a32d192ed03)
	return (hi ^ lo) * 0xff51afd7ed558ccd
}

func numberTerm(of, n uint64) uint64         { return term(classOther, mix(n, of)) }
func textTerm(of uint64, text string) uint64 { return numberTerm(of, xxhash.Sum64String(text)) }
func idTerm(id string) uint64                { return term(classID, xxhash.Sum64String(id)) }
func referenceTerm(text string) uint64       { return term(classReference, xxhash.Sum64String(text)) }

// registeredPrefix is the least term that an id can be registered under.
func registeredPrefix(idHash uint64) uint64 { return term(classRegistered, idHash) &^ scopeMask }

func registeredTerm(name, source uint64, id string) uint64 {
	hash := xxhash.Sum64String(id)
	return registeredPrefix(hash) | mix(hash+name, source)>>(64-scopeBits-offsetBits)&scopeMask
}

// span is the least and greatest of some event times. It is empty if from is above to.
type span struct{ from, to event.Time }

var noSpan = span{event.End, event.Beginning}

func (s span) with(t span) span { return span{min(s.from, t.from), max(s.to, t.to)} }

// meets reports whether a time of s could be in [from, to).
func (s span) meets(from, to event.Time) bool { return s.from < to && s.to >= from }

// builder is a segment that is taking records. It only appends to the segment's slices,
// so readers need no lock for a copy of it.
type builder struct {
	segment
	stripe span // Of the stripe after those in the segment.
	// posted holds terms lately posted, each with its stripe. To forget one costs a spare entry.
	posted [256]uint64
}

func newBuilder(shape shape, number uint64) *builder {
	return &builder{stripe: noSpan,
		shape: shape, number: number,
		lastArrival: event.Beginning, times: noSpan, minCause: math.MaxUint64,
		entries: make([]uint64, 0, 5<<shape.segmentBits/2),
		table:   newIDTable(shape)}
}

func (b *builder) add(r *Record, stub bool) {
	offset := r.Position - b.start()
	b.endStripes(int(offset >> b.stripeBits))
	b.lastArrival = max(b.lastArrival, r.Arrival)
	if r.Cause != 0 {
		b.entries = append(b.entries, numberTerm(ofCause, r.Cause)|offset)
		b.minCause = min(b.minCause, r.Cause)
	}
	for _, tag := range r.Tags {
		b.postStripe(textTerm(ofTag, tag), offset)
	}
	if r.Kind != Event {
		if len(r.Tags) > 0 {
			b.postStripe(textTerm(ofName, r.Name), offset)
		}
		return
	}
	name, source := textTerm(ofName, r.Name), textTerm(ofSource, r.Source)
	switch {
	case r.ExternalID == "":
	case r.Registered:
		entry := registeredTerm(name, source, r.ExternalID) | offset
		b.entries = append(b.entries, entry)
		b.table.add(entry)
		b.ids++
	default:
		b.entries = append(b.entries, idTerm(r.ExternalID)|offset)
	}
	if stub {
		return
	}
	if r.Reference != "" {
		b.entries = append(b.entries, referenceTerm(r.Reference)|offset)
	}
	b.postStripe(name, offset)
	b.postStripe(source, offset)
	b.postStripe(numberTerm(ofStatus, uint64(r.Status)), offset)
	at := span{r.Time, r.Time}
	b.stripe, b.times = b.stripe.with(at), b.times.with(at)
}

// postStripe posts a term that many records share, once for their stripe.
func (b *builder) postStripe(term, offset uint64) {
	slot, key := &b.posted[uint8(term>>offsetBits)], term|(offset>>b.stripeBits+1)
	if *slot != key {
		*slot = key
		b.entries = append(b.entries, term|offset)
	}
}

func (b *builder) endStripes(n int) {
	for len(b.stripes) < n {
		b.stripes, b.stripe = append(b.stripes, b.stripe), noSpan
	}
}

func (b *builder) finish() *builder {
	b.endStripes(b.stripeCount())
	return b
}
