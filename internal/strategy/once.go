package strategy

import (
	"slices"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/timeline"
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
	// list is in time order. A Seq is the emitted event's ID.
	list []timeline.Place
	// lostUntil is the end of the periods that are no longer remembered, if lost.
	lostUntil event.Time
	lost      bool
}

// find returns the place of the first emission at or after t.
func (e *emissions) find(t event.Time) int {
	i, _ := slices.BinarySearchFunc(e.list, timeline.Place{Time: t}, timeline.Place.Compare)
	return i
}

func (o *once) suppresses() bool {
	e, t := at(&o.keys, o.s.key), o.s.env.Time
	if i := e.find(t.Add(1 - o.period)); i < len(e.list) && e.list[i].Time < t.Add(o.period) {
		o.s.note(Note{Outcome: Suppressed, Step: o.name, Emission: e.list[i].Seq})
		return true
	}
	if e.lost && t < e.lostUntil {
		o.late() // It may be a repeat. An alert too many is better than one too few.
	}
	return false
}

func (o *once) remember(id uint64) {
	e, t := at(&o.keys, o.s.key), o.s.env.Time
	e.list = slices.Insert(e.list, e.find(t), timeline.Place{Time: t, Seq: id})
	for len(e.list) > keptEmissions && e.list[0].Time.Add(o.period) <= o.s.watermark {
		if end := e.list[0].Time.Add(o.period); !e.lost || end > e.lostUntil {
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
		b = wire.AppendUint(wire.AppendTime(b, one.Time), one.Seq)
	}
	return b
}

func (o *once) load(r *wire.Reader, key int32) {
	e := at(&o.keys, key)
	e.lost, e.lostUntil = r.Bool(), r.Time()
	for range r.Len() {
		e.list = append(e.list, timeline.Place{Time: r.Time(), Seq: r.Uint()})
	}
}

func (o *once) warm([]int32) uint64 { return 0 } // Few rows get this far.
