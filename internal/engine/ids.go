package engine

import (
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/timeline"
	"example.com/eddy/internal/wire"
)

// ids is the duplicate check of one event: the sources and external ids that
// were registered less than remember ago. A duplicate does not prolong that.
type ids struct {
	remember time.Duration
	original map[string]uint64
	byAge    timeline.Queue[string] // At their arrival. A Seq is the event's ID.
	name     []byte                 // Scratch.
}

// register returns the ID of the event that ev repeats, or remembers ev and returns 0.
func (r *ids) register(source, id string, ev *event.Event) uint64 {
	for horizon := ev.Arrival.Add(-r.remember); r.byAge.FirstTime() <= horizon; {
		delete(r.original, r.byAge.Pop().Item)
	}
	r.name = append(wire.AppendBytes(r.name[:0], source), id...)
	if original, known := r.original[string(r.name)]; known {
		return original
	}
	r.add(timeline.Place{Time: ev.Arrival, Seq: ev.ID}, string(r.name))
	return 0
}

func (r *ids) add(at timeline.Place, name string) {
	if r.original == nil {
		r.original = map[string]uint64{}
	}
	r.original[name] = at.Seq
	r.byAge.Push(at, name)
}

func (r *ids) save(b []byte) []byte {
	b = wire.AppendLen(b, r.byAge.Len())
	for _, e := range r.byAge.Sorted() {
		b = wire.AppendBytes(wire.AppendUint(wire.AppendTime(b, e.Time), e.Seq), e.Item)
	}
	return b
}

func (r *ids) load(from *wire.Reader) {
	for range from.Len() {
		r.add(timeline.Place{Time: from.Time(), Seq: from.Uint()}, string(from.Bytes()))
	}
}
