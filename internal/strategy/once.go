package strategy

import (
	"cmp"
	"slices"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/wire"
)

// keptEmissions is how many of a key's latest emissions are remembered for
// stragglers, besides all that a row ahead of the watermark could be near.
const keptEmissions = 32

// once suppresses the rows that are less than a period from an emission of their key.
type once struct {
	node
	period time.Duration
	keys   []emissions
}

type emissions struct {
	list []emission // In time order.
	// lostUntil is the end of the periods that are no longer remembered, if lost.
	lostUntil event.Time
	lost      bool
}

// An emission that is history was never seen, so it suppresses only other history.
type emission struct {
	time    event.Time
	history bool
}

// find returns the place of the first emission at or after t.
func (e *emissions) find(t event.Time) int {
	i, _ := slices.BinarySearchFunc(e.list, t, func(e emission, t event.Time) int { return cmp.Compare(e.time, t) })
	return i
}

// HasOnce reports whether s suppresses repeats.
func (s *Strategy) HasOnce() bool { return s.once != nil }

func (o *once) suppresses() bool {
	e, t := at(&o.keys, o.s.key), o.s.env.Time
	for i := e.find(t.Add(1 - o.period)); i < len(e.list) && e.list[i].time < t.Add(o.period); i++ {
		if o.s.history {
			return true
		}
		if !e.list[i].history {
			o.note(Note{Outcome: Suppressed, Emission: e.list[i].time})
			return true
		}
	}
	if e.lost && !o.s.history && t < e.lostUntil {
		o.late() // It may be a repeat. An alert too many is better than one too few.
	}
	return false
}

func (o *once) remember() {
	e, t := at(&o.keys, o.s.key), o.s.env.Time
	e.list = slices.Insert(e.list, e.find(t), emission{t, o.s.history})
	for len(e.list) > keptEmissions && e.list[0].time.Add(o.period) <= o.s.watermark {
		if end := e.list[0].time.Add(o.period); !e.list[0].history && (!e.lost || end > e.lostUntil) {
			e.lost, e.lostUntil = true, end
		}
		e.list = e.list[1:]
	}
}

func (o *once) idle(key int32) bool { return len(at(&o.keys, key).list) == 0 }
func (o *once) drop(key int32)      { *at(&o.keys, key) = emissions{} }

func (o *once) save(b []byte, key int32) []byte {
	e := at(&o.keys, key)
	b = wire.AppendLen(wire.AppendTime(wire.AppendBool(b, e.lost), e.lostUntil), len(e.list))
	for _, one := range e.list {
		b = wire.AppendBool(wire.AppendTime(b, one.time), one.history)
	}
	return b
}

func (o *once) load(r *wire.Reader, key int32) {
	e := at(&o.keys, key)
	e.lost, e.lostUntil = r.Bool(), r.Time()
	for range r.Len() {
		e.list = append(e.list, emission{r.Time(), r.Bool()})
	}
}

func (o *once) warm([]int32) uint64 { return 0 } // Few rows get this far.
