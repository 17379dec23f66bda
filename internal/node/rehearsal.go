package node

import (
	"cmp"
	"context"
	"slices"

	"example.com/eddy/internal/store"

	"example.com/eddy/event"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
)

// A rehearsal runs strategies over the journal's events from outside, on an engine of its
// own, with tables as they stood. It touches nothing live, and is for one goroutine at a time.
type rehearsal struct {
	node   *Node
	engine *engine.Engine
	// position is the last record that it has had, and bytes the size of all that it has read.
	position, bytes uint64
	read            map[string]*inputCount // By the events that its strategies read.
	// cues are still to come, the first last. passedBy counts, by strategy, its events since its stop.
	cues     []cue
	passedBy map[string]uint64
	// prepare, if not nil, may change an event from outside, and says whether to hand it on. Its data is shared.
	prepare func(*event.Event) bool
	// stored is that event as [shaped] has it, for its turn. Whatever changes the event must clear it.
	stored []byte
	// abroad, if not nil, gives the other partitions' events in place of the journal's visitors, up to its cut.
	abroad *abroad

	at       uint64                // The record that the engine has reached.
	backlogs map[string]event.Time // As they stand there.
	upgrades upgrades
	counts   []*inputCount // By the numbers of a batch's wanted events.
	events   []event.Event // The next few, so that their state can be fetched at once.
	err      error
}

// inputCount counts the accepted events of one name that are stored.
type inputCount struct {
	count  uint64
	oldest event.Time // By arrival, or event.End.
}

type stop struct {
	strategy *strategy.Strategy
	position uint64
}

// A cue is what an operator has done after a position.
type cue struct {
	position uint64
	do       func()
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
	r := &rehearsal{node: n, engine: whole.Apart(p, involved, sink), read: map[string]*inputCount{}, passedBy: map[string]uint64{}}
	r.upgrades, r.backlogs = n.newUpgrades(p, r.engine), map[string]event.Time{}
	for _, s := range r.engine.Strategies() {
		s.Rehearse()
		for _, in := range s.Inputs() {
			r.read[in.Event.Name] = &inputCount{oldest: event.End}
		}
	}
	for _, def := range p.Tables {
		t := r.engine.Table(def.Name.Value)
		if err := n.showPast(t, def, &r.err); err != nil {
			return nil, err
		}
		if past := t.Past; past != nil { // Enrichment asks for the latest row.
			t.Past = func(k []byte, before uint64) event.Value { return past(k, min(before, r.at+1)) }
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
			return nil, Refuse(ErrNotFound, "revision %d has no strategy %.100q", revision, name)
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
	e, mistakes := n.compile(p, revision, unheard{})
	if len(mistakes) > 0 {
		return nil, nil, mistakes
	}
	return p, e, nil
}

// stopAt has a strategy take nothing after a position, as if it had been stopped there.
func (r *rehearsal) stopAt(s *strategy.Strategy, position uint64) {
	r.cue(position, func() {
		s.Mark(position, r.engine.Now())
		s.SetMode(strategy.Behind)
		r.passedBy[s.Name] = 0
	})
}

// restartAt empties a strategy where an operator has, and leaves out what it missed then.
func (r *rehearsal) restartAt(s *strategy.Strategy, at restart) {
	if at.Taken < at.Position {
		r.stopAt(s, at.Taken)
	}
	r.cue(at.Position, func() {
		s.Empty()
		s.SetMode(strategy.Running)
		delete(r.passedBy, s.Name)
		for name, t := range r.backlogs {
			s.Backlog(name, t, r.engine.Now())
		}
		s.Mark(at.Position, r.engine.Now())
		r.engine.Settle()
	})
}

func (r *rehearsal) cue(position uint64, do func()) {
	r.cues = slices.Insert(r.cues, 0, cue{position, do})
	slices.SortStableFunc(r.cues, func(a, b cue) int { return cmp.Compare(b.position, a.position) })
}

// takeCues does those that come before a position.
func (r *rehearsal) takeCues(before uint64) {
	for last := len(r.cues) - 1; last >= 0 && r.cues[last].position < before; last-- {
		r.cues[last].do()
		r.cues = r.cues[:last]
	}
}

// skipTo leaves out the records up to a position.
func (r *rehearsal) skipTo(position uint64) { r.position, r.at = position, position }

// offered returns how many stored events of its inputs have been read before s stopped.
func (r *rehearsal) offered(s *strategy.Strategy) (total uint64) {
	for _, in := range s.Inputs() {
		total += r.read[in.Event.Name].count
	}
	return total - r.passedBy[s.Name]
}

// run reads on, up to a position that is committed.
func (r *rehearsal) run(ctx context.Context, until uint64) error {
	return (&reading{node: r.node, rehearsals: []*rehearsal{r}}).run(ctx, r.position, until)
}

// play gives the engine a batch, which it leaves as it is.
func (r *rehearsal) play(b *batch) {
	r.bytes, r.counts = r.bytes+b.bytes, r.counts[:0]
	for _, w := range b.wanted {
		r.counts = append(r.counts, r.read[w.name])
	}
	stored, signals, events := b.events, b.signals, r.events[:0]
	for i := range b.entries {
		record := &b.entries[i]
		if len(r.cues) > 0 {
			r.takeCues(record.position)
		}
		read := record.wanted >= 0 && r.counts[record.wanted] != nil
		if r.abroad != nil && !r.abroad.before(record, read, stored) {
			read = false
		}
		r.engine.Rehearse(record.position, record.arrival)
		if r.at = record.position; read && record.kind == store.Event {
			r.count(b.wanted[record.wanted].name, r.counts[record.wanted], record.arrival)
		}
		switch {
		case record.event:
			if len(events) == 0 {
				events = r.fetch(stored[:min(len(stored), warmEvents)])
			}
			// Not before now, when the tables show the rows of its moment.
			if r.stored = stored[0].stored; read && r.upgrades.fill(&events[0], stored[0].shape, stored[0].raw, stored[0].form) {
				r.stored = nil
			}
			if read && (r.prepare == nil || r.prepare(&events[0])) {
				r.engine.HandOn(&events[0], stored[0].live)
			}
			events, stored = events[1:], stored[1:]
		case record.signal:
			if r.abroad == nil || record.kind != heard {
				r.signal(&signals[0])
			}
			signals = signals[1:]
		}
	}
}

// fetch returns stored events as the engine's own, with their state at hand.
func (r *rehearsal) fetch(stored []shaped) []event.Event {
	r.events = slices.Grow(r.events[:0], len(stored))[:len(stored)]
	for i := range stored {
		r.events[i] = stored[i].Event
		r.upgrades.apply(&r.events[i], stored[i].shape)
	}
	r.engine.Warm(r.events)
	return r.events
}

func (r *rehearsal) count(name string, read *inputCount, arrival event.Time) {
	if read.count, read.oldest = read.count+1, min(read.oldest, arrival); len(r.passedBy) == 0 {
		return
	}
	for stopped := range r.passedBy {
		if r.engine.Strategy(stopped).Reads(name) {
			r.passedBy[stopped]++
		}
	}
}

func (r *rehearsal) signal(record *fed) {
	if record.kind == backlog {
		r.backlogs[record.name] = record.time
	}
	for _, s := range r.engine.Strategies() {
		if s.Mode() == strategy.Running {
			record.giveTo(s, nil)
		}
	}
	r.engine.Settle()
}
