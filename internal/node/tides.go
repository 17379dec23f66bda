package node

import (
	"example.com/eddy/event"
	"example.com/eddy/internal/store"
	"example.com/eddy/internal/strategy"
	"example.com/eddy/internal/wire"
)

// Report is how a partition stood after a turn.
type Report struct {
	Head uint64
	// Clock is a moment before which nothing more will arrive there.
	Clock  event.Time
	Events map[string]Tide
}

// Tide is how far the events of one name have come in one partition.
type Tide struct {
	// Top is the newest time. Floor is that too, but for a request that was split: then it is the earliest time in all its parts.
	Top event.Time
	strategy.Reach
}

// tides are, by name, the floors and tops of a cluster's partition. One machine has none.
type tides struct {
	byName map[string]*tide
	floor  event.Time // Of the request that is being received.
}

type tide struct {
	floor, top event.Time
	changed    bool
}

func (n *Node) loadTides() error {
	prefix := newKey(tideKey)
	n.tides = tides{map[string]*tide{}, event.End}
	return n.store.Scan(prefix, prefix.end(), false, func(k, value []byte) bool {
		r := wire.NewReader(value)
		n.tides.byName[nameAt(k)] = &tide{floor: r.Time(), top: r.Time()}
		return true
	})
}

func (all *tides) note(e *event.Event, floor event.Time) {
	if all.byName == nil {
		return
	}
	t := all.byName[e.Definition.Name]
	if t == nil {
		t = &tide{floor: event.Beginning, top: event.Beginning}
		all.byName[e.Definition.Name] = t
	}
	reached := min(e.Time, e.Arrival)
	t.floor, t.top, t.changed = max(t.floor, min(reached, floor)), max(t.top, reached), true
}

func (all *tides) flush(tx *store.Tx) {
	for name, t := range all.byName {
		if t.changed {
			tx.Set(newKey(tideKey, name), wire.AppendTime(wire.AppendTime(nil, t.floor), t.top))
			t.changed = false
		}
	}
}

// publishReport follows a commit, and comes before its callers hear of it.
func (n *Node) publishReport() {
	if !n.Place().Divided() || n.failure != nil {
		return
	}
	report := &Report{Head: n.Head(), Clock: n.engine.Now(), Events: map[string]Tide{}}
	for name, t := range n.tides.byName {
		reach := strategy.Unreached
		reach.Floor = t.floor
		report.Events[name] = Tide{t.top, reach}
	}
	for _, s := range n.strategies {
		if s.Shadow || len(n.engine.Listeners(s.Emits)) == 0 {
			continue
		}
		t, known := report.Events[s.Emits.Name]
		if !known {
			t = Tide{event.Beginning, strategy.Unreached}
		}
		watermark, release := s.Passes()
		t.Cap, t.Bound = min(t.Cap, watermark), min(t.Bound, release)
		report.Events[s.Emits.Name] = t
	}
	n.outbox.report.Store(report)
}
