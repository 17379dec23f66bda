// Package compare holds the alerts of one strategy against those of another, or of another version.
//
// Two alerts are the same if they have the same key and the same event time, each alert
// counting once. The order in which alerts come, and from which side, changes no total. An alert
// is remembered only until its partner comes, so memory grows with the differences alone.
package compare

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/wire"
)

// Side is whose alert it is.
type Side uint8

// The sides.
const (
	// Old is what is compared against: the live version, or the real strategy.
	Old Side = iota
	// New is the changed version, or the shadow.
	New
)

const (
	// maxWaiting bounds the alerts that have no partner yet.
	maxWaiting = 1 << 23
	// firstSweep is how many of them bring on the first search for partners whose fields differ.
	firstSweep = 1 << 16
	// maxKeys bounds the keys that are remembered though none of their alerts differs.
	maxKeys = 1 << 20
	// maxKept is for how many waiting alerts of a side the fields are kept, as samples.
	maxKept = 1 << 12
)

// Range is the event times [From, To) of the alerts that count.
type Range struct{ From, To event.Time }

// Always is the range of all alerts.
var Always = Range{event.Beginning, event.End}

// A Tally compares the alerts of one pair. It is not for concurrent use.
type Tally struct {
	Pair
	Range Range
	// Stored marks the sides whose alerts are read from the journal, and so have ids.
	Stored [2]bool

	parts []*Tally // If it is divided. They share its limits.
	share int
	// all counts the alerts that wait in all parts, of which counted are this one's, each as of its last sweep.
	all     *atomic.Int64
	counted int
	sides   [2]side
	shared  []string // The fields that both sides have.
	seed    maphash.Seed
	scratch []byte

	waiting map[alert]waiter
	sweepAt int
	full    bool

	total     Counts
	altered   uint64
	alterings [][2]*event.Event
	days      map[event.Time]*Counts
	lastDay   event.Time
	last      *Counts
	keys      pool[keyTally]
	numbers   map[uint64]int32 // Of keys, by their hashes.
}

type side struct {
	absent bool
	// slots are those of the shared fields in the definition of the last alert.
	definition *event.Definition
	slots      []int
	first      *event.Event
	kept       pool[keptAlert]
	waiting    int
}

// identity has a seeded 64-bit hash in place of the key.
type identity struct {
	key  uint64
	time event.Time
}

type alert struct {
	identity
	fields uint64
}

// A waiter is equal alerts of one side that have no partner yet.
type waiter struct {
	count     uint32
	key, kept int32 // kept is -1 if there was no room.
	side      Side
}

type keyTally struct {
	hash  uint64
	value event.Value
	Counts
	waiting uint64
}

type keptAlert struct {
	definition *event.Definition
	wire       []byte
}

// pool numbers things, and uses the numbers again.
type pool[T any] struct {
	items []T
	free  []int32
}

func (p *pool[T]) used() int { return len(p.items) - len(p.free) }

func (p *pool[T]) take() (number int32) {
	if last := len(p.free) - 1; last >= 0 {
		number, p.free = p.free[last], p.free[:last]
		return number
	}
	p.items = append(p.items, *new(T))
	return int32(len(p.items) - 1)
}

// NewTally returns an empty tally.
func NewTally(pair Pair, times Range) *Tally {
	t := &Tally{
		Pair: pair, Range: times, seed: maphash.MakeSeed(), sweepAt: firstSweep, share: 1, all: new(atomic.Int64),
		waiting: map[alert]waiter{}, days: map[event.Time]*Counts{}, numbers: map[uint64]int32{},
	}
	t.sides[Old].absent, t.sides[New].absent = pair.Old == nil, pair.New == nil
	if pair.Old != nil && pair.New != nil {
		t.shared = slices.DeleteFunc(pair.New.Emits.Fields.Names(), func(name string) bool { return pair.Old.Emits.Fields.Index(name) < 0 })
	}
	return t
}

// Divide returns tallies that take the alerts in place of t, each those of its own keys. [Tally.Finish] joins them.
func (t *Tally) Divide(parts int) []*Tally {
	for range parts {
		part := NewTally(t.Pair, t.Range)
		part.share, part.sweepAt, part.all = parts, firstSweep/parts, t.all
		t.parts = append(t.parts, part)
	}
	return t.parts
}

// Add takes an alert, which is lent.
func (t *Tally) Add(from Side, e *event.Event) {
	if e.Time < t.Range.From || e.Time >= t.Range.To || t.full {
		return
	}
	own := &t.sides[from]
	if own.first == nil {
		own.first = e.Clone()
	}
	a := t.identify(own, e)
	w, found := t.waiting[a]
	switch {
	case found && w.side != from:
		t.count(a.time, w.key, Counts{Unchanged: 1})
		t.release(a, w, 1)
		return
	case !found:
		w = waiter{key: t.number(a.key, e.Sender().Reference), kept: -1, side: from}
	}
	if t.sides[1-from].absent && own.kept.used() == maxKept/t.share { // No partner can come, and there are samples enough.
		t.count(a.time, w.key, unmatched(from, 1))
		return
	}
	if !found && own.kept.used() < maxKept/t.share {
		w.kept = own.kept.take()
		kept := &own.kept.items[w.kept]
		kept.definition, kept.wire = e.Definition, wire.AppendEvent(kept.wire[:0], e)
	}
	w.count++
	own.waiting++
	t.keys.items[w.key].waiting++
	if t.waiting[a] = w; len(t.waiting) >= t.sweepAt {
		t.sweep()
		left := len(t.waiting)
		t.sweepAt = min(max(2*left, firstSweep/t.share), left+max(left, maxWaiting/t.share)/8)
		t.full, t.counted = t.all.Add(int64(left-t.counted)) > maxWaiting, left
	}
}

func (t *Tally) identify(own *side, e *event.Event) alert {
	if own.definition != e.Definition {
		own.definition, own.slots = e.Definition, own.slots[:0]
		for _, name := range t.shared {
			if slot := e.Definition.Fields.Index(name); slot >= 0 {
				own.slots = append(own.slots, slot)
			}
		}
	}
	b := wire.AppendValue(t.scratch[:0], e.Sender().Reference)
	key := len(b)
	for _, slot := range own.slots {
		b = wire.AppendValues(b, e.Data[slot:slot+1])
	}
	t.scratch = b
	return alert{identity{maphash.Bytes(t.seed, b[:key]), e.Time}, maphash.Bytes(t.seed, b[key:])}
}

func (t *Tally) number(hash uint64, key event.Value) int32 {
	number, known := t.numbers[hash]
	if !known {
		number = t.keys.take()
		t.numbers[hash], t.keys.items[number] = number, keyTally{hash: hash, value: key.Clone()}
	}
	return number
}

func unmatched(from Side, count uint64) Counts {
	if from == New {
		return Counts{Added: count}
	}
	return Counts{Lost: count}
}

func (t *Tally) count(at event.Time, key int32, c Counts) {
	if t.last == nil || at < t.lastDay || at >= t.lastDay.Add(event.Day) {
		t.lastDay = event.Time(at.UTC().Truncate(event.Day).UnixNano())
		if t.last = t.days[t.lastDay]; t.last == nil {
			t.last = new(Counts)
			t.days[t.lastDay] = t.last
		}
	}
	t.total.Add(c)
	t.last.Add(c)
	t.keys.items[key].Add(c)
}

// release forgets some of a waiter's alerts.
func (t *Tally) release(a alert, w waiter, count uint32) {
	own, key := &t.sides[w.side], &t.keys.items[w.key]
	own.waiting -= int(count)
	if key.waiting -= uint64(count); key.waiting == 0 && int(w.key) >= maxKeys/t.share && key.changed() == 0 {
		delete(t.numbers, key.hash)
		*key, t.keys.free = keyTally{}, append(t.keys.free, w.key)
	}
	if w.count -= count; w.count > 0 {
		t.waiting[a] = w
		return
	}
	if delete(t.waiting, a); w.kept >= 0 {
		own.kept.free = append(own.kept.free, w.kept)
	}
}

// sweep pairs the waiting alerts that differ only in their fields. It comes late, so that equal ones find each other first.
func (t *Tally) sweep() {
	fewer := Old
	if t.sides[New].waiting < t.sides[Old].waiting {
		fewer = New
	}
	if t.sides[fewer].waiting == 0 {
		return
	}
	partners := map[identity][]uint64{}
	for a, w := range t.waiting {
		if w.side == fewer {
			partners[a.identity] = append(partners[a.identity], a.fields)
		}
	}
	for a, w := range t.waiting {
		for list := partners[a.identity]; w.side != fewer && w.count > 0 && len(list) > 0; {
			b := alert{a.identity, list[0]}
			other := t.waiting[b]
			count := min(w.count, other.count)
			t.noteAltered(w, other)
			t.altered += uint64(count)
			t.count(a.time, w.key, Counts{Unchanged: uint64(count)})
			t.release(a, w, count)
			t.release(b, other, count)
			if w.count -= count; count == other.count {
				list = list[1:]
				partners[a.identity] = list
			}
		}
	}
}

func (t *Tally) noteAltered(a, b waiter) {
	if a.kept < 0 || b.kept < 0 {
		return
	}
	var both [2]*event.Event
	both[a.side], both[b.side] = t.keptEvent(a), t.keptEvent(b)
	t.alterings = keepFirst(t.alterings, both, byNewTime)
}

func (t *Tally) keptEvent(w waiter) *event.Event {
	kept := t.sides[w.side].kept.items[w.kept]
	r := wire.NewReader(slices.Clone(kept.wire))
	return new(r.Event(kept.definition))
}

func byTime(a, b *event.Event) int {
	return cmp.Or(cmp.Compare(a.Time, b.Time), a.Sender().Reference.Compare(b.Sender().Reference), slices.CompareFunc(a.Data, b.Data, event.Value.Compare))
}

func byNewTime(a, b [2]*event.Event) int { return byTime(a[New], b[New]) }

// keepFirst adds an item to a sorted list of samples.
func keepFirst[T any](list []T, item T, order func(a, b T) int) []T {
	at, _ := slices.BinarySearchFunc(list, item, order)
	list = slices.Insert(list, at, item)
	return list[:min(len(list), MaxSamples)]
}

// Err says that the tally has given up.
func (t *Tally) Err() error {
	if t.full {
		return fmt.Errorf("%s differs in too many alerts to keep, about %d: narrow the range with from and to", t.Name(), maxWaiting)
	}
	return nil
}

// Finish takes the alerts that have no partner as added and lost. The tally must not be used again.
func (t *Tally) Finish() *Outcome {
	o := &Outcome{strategy: t.Name(), stored: t.Stored, times: t.Range}
	if t.Old != nil {
		o.against = t.Old.Name
	}
	o.once = t.New != nil && t.New.HasOnce() || t.Old != nil && t.Old.HasOnce()
	days := map[event.Time]Counts{}
	for _, part := range append(t.parts, t) {
		part.settle(o)
		for day, counts := range part.days {
			counts.Add(days[day])
			days[day] = *counts
		}
	}
	for _, day := range slices.Sorted(maps.Keys(days)) {
		o.days = append(o.days, DayCounts{day.UTC().Format(time.DateOnly), days[day]})
	}
	slices.SortFunc(o.keys, func(a, b keyTally) int {
		return cmp.Or(cmp.Compare(b.changed(), a.changed()), a.value.Compare(b.value))
	})
	o.changedKeys, o.keys = len(o.keys), slices.Clone(o.keys[:min(len(o.keys), MaxListedKeys)])
	return o
}

// settle adds all but its days to an outcome.
func (t *Tally) settle(o *Outcome) {
	t.sweep()
	for a, w := range t.waiting {
		if t.count(a.time, w.key, unmatched(w.side, uint64(w.count))); w.kept >= 0 {
			o.samples[w.side] = keepFirst(o.samples[w.side], t.keptEvent(w), byTime)
		}
	}
	for _, both := range t.alterings {
		o.alterings = keepFirst(o.alterings, both, byNewTime)
	}
	o.total.Add(t.total)
	o.altered, o.first = o.altered+t.altered, [2]*event.Event{cmp.Or(o.first[Old], t.sides[Old].first), cmp.Or(o.first[New], t.sides[New].first)}
	o.keys = append(o.keys, slices.DeleteFunc(t.keys.items, func(k keyTally) bool { return k.changed() == 0 })...)
}
