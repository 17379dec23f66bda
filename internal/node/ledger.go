package node

import (
	"fmt"
	"maps"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/store"
	"example.com/eddy/internal/wire"
)

// Tally counts the events of one name and source that arrived on one day in UTC.
// Tallies outlive retention.
type Tally struct {
	Day           event.Time
	Event, Source string
	Counts        engine.Counts
	// Resolved is how many of the rejected and errored ones have been sent again.
	Resolved uint64
}

// Add adds the counts of another to t.
func (t *Tally) Add(other *Tally) {
	for status, count := range other.Counts {
		t.Counts[status] += count
	}
	t.Resolved += other.Resolved
}

type tallyID struct {
	day           event.Time
	event, source string
}

func (id tallyID) key() key {
	return wire.AppendBytes(wire.AppendBytes(newKey(ledgerKey).time(id.day), id.event), id.source)
}

// ledger keeps the tallies that the current turn has changed, and each event's totals.
type ledger struct {
	open map[tallyID]*Tally
	last [2]*Tally // A run of events and what they emit alternate between two.
	// byName has the totals of every name that has had events, and of the project's; "" is for unknown types.
	byName  map[string]*engine.Counts
	byIndex []*engine.Counts // The project's.
	// resolved is, by name, how many have been sent again.
	resolved map[string]uint64
}

func dayOf(t event.Time) event.Time { return event.Time(t.UTC().Truncate(24 * time.Hour).UnixNano()) }

func (l *ledger) tally(tx *store.Tx, arrival event.Time, name, source string) *Tally {
	for _, t := range l.last {
		if t != nil && t.Event == name && t.Source == source && arrival >= t.Day && arrival < t.Day.Add(event.Day) {
			return t
		}
	}
	id := tallyID{dayOf(arrival), name, source}
	t := l.open[id]
	if t == nil {
		t = &Tally{Day: id.day, Event: name, Source: source}
		t.read(tx.Get(id.key()))
		l.open[id] = t
	}
	l.last[0], l.last[1] = t, l.last[0]
	return t
}

func (l *ledger) total(d *event.Definition) *engine.Counts {
	if d == unknown {
		return l.named("")
	}
	return l.byIndex[d.Index]
}

func (l *ledger) named(name string) *engine.Counts {
	if l.byName[name] == nil {
		l.byName[name] = new(engine.Counts)
	}
	return l.byName[name]
}

func (l *ledger) index(events []*event.Definition) {
	maps.DeleteFunc(l.byName, func(_ string, counts *engine.Counts) bool { return counts.Received() == 0 })
	l.byIndex = nil
	for _, d := range events {
		l.byIndex = append(l.byIndex, l.named(d.Name))
	}
}

func (t *Tally) read(value []byte) {
	r := wire.NewReader(value)
	for i := range t.Counts {
		t.Counts[i] = r.Uint()
	}
	t.Resolved = r.Uint()
}

func (t *Tally) value() (value []byte) {
	for _, count := range t.Counts {
		value = wire.AppendUint(value, count)
	}
	return wire.AppendUint(value, t.Resolved)
}

func (l *ledger) flush(tx *store.Tx) {
	for id, t := range l.open {
		tx.Set(id.key(), t.value())
	}
	clear(l.open)
	l.last = [2]*Tally{}
}

func (n *Node) loadLedger() error {
	l := &n.ledger
	*l = ledger{open: map[tallyID]*Tally{}, byName: map[string]*engine.Counts{}, resolved: map[string]uint64{}}
	return n.Tallies(event.Beginning, event.End, func(t *Tally) bool {
		total := l.named(t.Event)
		l.resolved[t.Event] += t.Resolved
		for status, count := range t.Counts {
			total[status] += count
		}
		return true
	})
}

// Tallies visits the tallies of the days that start in [from, to), by day.
func (n *Node) Tallies(from, to event.Time, visit func(*Tally) bool) error {
	prefix := newKey(ledgerKey)
	err := n.store.Scan(prefix.time(from), prefix.time(to), false, func(k, value []byte) bool {
		names := wire.NewReader(k[len(prefix.time(from)):])
		t := &Tally{Day: timeAt(k[len(prefix):]), Event: string(names.Bytes()), Source: string(names.Bytes())}
		t.read(value)
		return visit(t)
	})
	if err != nil {
		return fmt.Errorf("reading the tallies: %w", err)
	}
	return nil
}
