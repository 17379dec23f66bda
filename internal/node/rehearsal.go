package node

import (
	"cmp"
	"context"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/store"
	"example.com/eddy/internal/strategy"
	"example.com/eddy/internal/wire"
)

// A rehearsal runs strategies over the journal's events from outside, on an engine of its
// own, with tables as they stood. It touches nothing live, and belongs to one goroutine.
type rehearsal struct {
	node   *Node
	engine *engine.Engine
	// position is the last record that it has had, and bytes the size of all that it has read.
	position, bytes uint64
	read            map[string]*tally // By the events that its strategies read.
	// stops are still to come, the first last. passedBy counts, by strategy, its events since its stop.
	stops    []stop
	passedBy map[string]uint64

	upgrades upgrades
	records  []fed // A batch, so that its state can be fetched at once.
	events   []event.Event
	err      error
}

// tally counts the accepted events of one name that are stored.
type tally struct {
	count  uint64
	oldest event.Time // By arrival, or event.End.
}

type stop struct {
	strategy *strategy.Strategy
	position uint64
}

// unheard is the sink of a rehearsal that only builds state.
type unheard struct{}

func (unheard) Emitted(*strategy.Strategy, *event.Event) {}
func (unheard) Note(*strategy.Note)                      {}

// rehearse returns a rehearsal of the strategies of those names and all that they read. whole was compiled from p, and is only read.
func (n *Node) rehearse(p *project.Project, whole *engine.Engine, names []string, sink engine.Sink) (*rehearsal, error) {
	involved := slices.Clone(names)
	for _, name := range names {
		for _, up := range whole.Strategy(name).Ancestors() {
			involved = append(involved, up.Name)
		}
	}
	r := &rehearsal{node: n, engine: whole.Apart(p, involved, sink), read: map[string]*tally{}, passedBy: map[string]uint64{}}
	r.upgrades.engine = r.engine
	for _, s := range r.engine.Strategies() {
		s.Rehearse()
		for _, in := range s.Inputs() {
			r.read[in.Event.Name] = &tally{oldest: event.End}
		}
	}
	for _, def := range p.Tables {
		if err := n.showPast(r.engine.Table(def.Name.Value), def, &r.err); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// rehearseRevision is rehearse for the project of a revision.
func (n *Node) rehearseRevision(revision uint64, names []string, sink engine.Sink) (*rehearsal, error) {
	p, whole, err := n.engineAt(revision)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if whole.Strategy(name) == nil {
			return nil, refuse(ErrNotFound, "revision %d has no strategy %.100q", revision, name)
		}
	}
	return n.rehearse(p, whole, names, sink)
}

// engineAt returns a revision's project, and a new engine for it whose tables are empty.
func (n *Node) engineAt(revision uint64) (*project.Project, *engine.Engine, error) {
	p, err := n.ProjectAt(revision)
	if err != nil {
		return nil, nil, err
	}
	e, mistakes := engine.Blank(p, unheard{})
	if len(mistakes) > 0 {
		return nil, nil, mistakes
	}
	return p, e, nil
}

// stopAt has a strategy take nothing after a position, as if it had been stopped there.
func (r *rehearsal) stopAt(s *strategy.Strategy, position uint64) {
	r.stops = append(r.stops, stop{s, position})
	slices.SortFunc(r.stops, func(a, b stop) int { return cmp.Compare(b.position, a.position) })
}

// skipTo leaves out the records up to a position.
func (r *rehearsal) skipTo(position uint64) { r.position = position }

// offered returns how many stored events of its inputs have been read before s stopped.
func (r *rehearsal) offered(s *strategy.Strategy) (total uint64) {
	for _, in := range s.Inputs() {
		total += r.read[in.Event.Name].count
	}
	return total - r.passedBy[s.Name]
}

// run reads on, up to a position that is committed.
func (r *rehearsal) run(ctx context.Context, until uint64) error {
	for len(r.stops) > 0 && r.stops[len(r.stops)-1].position <= until {
		next := r.stops[len(r.stops)-1]
		if err := r.readTo(ctx, next.position); err != nil {
			return err
		}
		next.strategy.Mark(next.position, r.engine.Now())
		next.strategy.SetMode(strategy.Behind)
		r.stops, r.passedBy[next.strategy.Name] = r.stops[:len(r.stops)-1], 0
	}
	return r.readTo(ctx, until)
}

func (r *rehearsal) readTo(ctx context.Context, until uint64) error {
	if until <= r.position {
		return nil
	}
	err := r.node.store.Records(r.position, func(record *store.Record) bool {
		if record.Position > until {
			return false
		}
		if r.add(record); len(r.events) == warmEvents || len(r.records) == 8*warmEvents {
			r.flush()
			r.err = cmp.Or(r.err, ctx.Err())
		}
		return r.err == nil
	})
	r.flush()
	r.position = until
	return cmp.Or(err, r.err)
}

// add puts a record in the batch.
func (r *rehearsal) add(record *store.Record) {
	next := fed{position: record.Position, kind: record.Kind, arrival: record.Arrival}
	r.bytes += uint64(len(record.Body))
	switch record.Kind {
	case store.Event:
		if read := r.read[record.Name]; read != nil && record.Status == event.Accepted {
			r.count(record, read)
			next.inputs = r.take(record)
		}
	case advance, downtime, backlog:
		body := wire.NewReader(record.Body)
		next.name, next.time = body.Str(), body.Time()
		r.err = cmp.Or(r.err, damaged(record, &body))
	}
	r.records = append(r.records, next)
}

func (r *rehearsal) count(record *store.Record, read *tally) {
	read.count, read.oldest = read.count+1, min(read.oldest, record.Arrival)
	for name := range r.passedBy {
		if reads(r.engine.Strategy(name), record.Name) {
			r.passedBy[name]++
		}
	}
}

// take decodes an event from outside, and returns who listens to it. What strategies have emitted is emitted anew.
func (r *rehearsal) take(record *store.Record) []*strategy.Input {
	if makerOf(record) == Strategy {
		return nil
	}
	var s Stored
	if err := r.node.readEvent(record, &s); err != nil {
		r.err = cmp.Or(r.err, err)
		return nil
	}
	r.upgrades.apply(&s.Event, s.shape)
	r.events = append(r.events, s.Event)
	return r.engine.Listeners(s.Definition)
}

func (r *rehearsal) flush() {
	r.engine.Warm(r.events)
	events := r.events
	for i := range r.records {
		record := &r.records[i]
		switch r.engine.Rehearse(record.position, record.arrival); {
		case record.inputs != nil:
			r.engine.Hand(&events[0])
			events = events[1:]
		case record.kind == advance || record.kind == downtime || record.kind == backlog:
			for _, s := range r.engine.Strategies() {
				if s.Mode() == strategy.Running {
					record.giveTo(s, nil)
				}
			}
			r.engine.Settle()
		}
	}
	r.records, r.events = r.records[:0], r.events[:0]
}
