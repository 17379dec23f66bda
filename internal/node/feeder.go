package node

import (
	"cmp"
	"slices"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/store"
	"example.com/eddy/internal/strategy"
	"example.com/eddy/internal/wire"
)

// feeder gives the journal's records to strategies that are not running, each from its own position.
type feeder struct {
	node       *Node
	upgrades   upgrades
	strategies []stop                       // Each with the last position that it takes.
	inputs     map[string][]*strategy.Input // By event.

	// A batch, so that its state can be fetched at once.
	records []fed
	events  []event.Event
	err     error
}

type fed struct {
	position    uint64
	kind        store.Kind
	arrival     event.Time
	consequence bool
	inputs      []*strategy.Input // If not nil, it is the next of events.
	live        bool
	name        string // With time: the body of a frontier, an advance, a downtime or a backlog.
	time        event.Time
	heard       *strategy.Heard
}

// readSignal reads a record that tells strategies of time. It keeps nothing of the record.
func readSignal(r *store.Record) (signal fed, err error) {
	signal = fed{position: r.Position, kind: r.Kind, arrival: r.Arrival, consequence: r.Kind == frontier}
	body := wire.NewReader(r.Body)
	if r.Kind == heard {
		signal.heard = readHeard(&body)
	} else {
		signal.name, signal.time = string(body.Bytes()), body.Time()
	}
	return signal, damaged(r, &body)
}

func (n *Node) newFeeder(p *project.Project, e *engine.Engine) *feeder {
	return &feeder{node: n, upgrades: n.newUpgrades(p, e), inputs: map[string][]*strategy.Input{}}
}

// feed adds one of the engine's strategies, which takes the records up to a position.
func (f *feeder) feed(s *strategy.Strategy, until uint64) {
	f.strategies = append(f.strategies, stop{s, until})
	for _, in := range s.Inputs() {
		f.inputs[in.Event.Name] = append(f.inputs[in.Event.Name], in)
	}
}

func (f *feeder) listens(name string) bool { return f.inputs[name] != nil }

func (f *feeder) add(r *store.Record) {
	next := fed{position: r.Position, kind: r.Kind, arrival: r.Arrival}
	switch r.Kind {
	case store.Event, unseen, visitor:
		next.consequence = r.Kind != visitor && makerOf(r) == Strategy
		if inputs := f.inputs[r.Name]; inputs != nil && r.Status == event.Accepted && !slices.Contains(r.Tags, shadowTag) {
			var s Stored
			if f.err = cmp.Or(f.err, f.node.readEvent(r, &s)); f.err != nil {
				return
			}
			next.inputs, next.live, f.events = inputs, s.live, append(f.events, f.upgrades.complete(&s))
		}
	case frontier, advance, downtime, backlog, heard:
		var err error
		next, err = readSignal(r)
		f.err = cmp.Or(f.err, err)
	default:
		next.consequence = r.Kind != tick
	}
	if f.records = append(f.records, next); len(f.events) == warmEvents || len(f.records) == 8*warmEvents {
		f.flush()
	}
}

func (f *feeder) flush() {
	for _, inputs := range f.inputs {
		for _, in := range inputs {
			in.Warm(f.events)
		}
	}
	events := f.events
	for i := range f.records {
		r := &f.records[i]
		for _, one := range f.strategies {
			if s := one.strategy; r.position > s.Position() && r.position <= one.position {
				s.Reach(r.position, r.arrival, r.consequence)
				r.giveTo(s, events)
			}
		}
		if r.inputs != nil {
			events = events[1:]
		}
	}
	f.records, f.events = f.records[:0], f.events[:0]
}

func (r *fed) giveTo(s *strategy.Strategy, events []event.Event) {
	switch {
	case r.kind == frontier:
		s.SawFrontier(r.name, r.time)
	case r.kind == advance && r.name == s.Name:
		s.ReleaseTo(r.time)
	case r.kind == backlog:
		s.Backlog(r.name, r.time, r.arrival)
	case r.kind == heard:
		s.Hear(r.heard)
	case r.kind == downtime:
		s.Skip(time.Duration(r.time - r.arrival))
	}
	for _, in := range r.inputs {
		if in.Strategy == s {
			in.Take(&events[0], r.live)
		}
	}
}

// finish gives out what is left, and returns the first error, counting that of reading the records.
func (f *feeder) finish(err error) error {
	if err = cmp.Or(err, f.err); err == nil {
		f.flush()
	}
	return err
}
