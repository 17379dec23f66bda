package engine

import (
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/timeline"
	"example.com/eddy/internal/wire"
)

// ids is the duplicate check of one event where there is no [Journal]: the sources and external
// ids that were registered less than remember ago. A duplicate does not prolong that.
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
	if r.original == nil {
		r.original = map[string]uint64{}
	}
	name := string(r.name)
	r.original[name] = ev.ID
	r.byAge.Push(timeline.Place{Time: ev.Arrival, Seq: ev.ID}, name)
	return 0
}
