package node

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"example.com/eddy/event"
	"example.com/eddy/internal/agent"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/store"
	"example.com/eddy/internal/strategy"
	"example.com/eddy/internal/wire"
)

// journalMove gives each record to the partitions that would have it.
type journalMove struct {
	*mover
	era
	routes    []pastRoute
	published func(name string) bool
	// frontiers are the strategies', as journaled so far.
	frontiers map[string]event.Time
	// By partition: the position of its last record, and when it last heard of the others.
	last    []uint64
	heardAt []event.Time
	to      []*Node // Scratch.
}

// era is the revision under which the current record was written, as a partition would run it.
type era struct {
	number uint64
	then   upgrades
	// awaited are the strategies whose frontiers another waits to hear of.
	awaited map[string]bool
}

// A pastRoute brings the events up to the end of the last revision that had it, which may have been warmed on them all.
type pastRoute struct {
	strategy.Route
	until   uint64
	readers map[int]keyReader // By shape.
}

func (m *mover) moveJournal(ctx context.Context) error {
	j := &journalMove{
		mover: m, published: m.Edition().published(m.Project(), coming), frontiers: map[string]event.Time{},
		last: make([]uint64, len(m.parts)), heardAt: make([]event.Time, len(m.parts)),
	}
	for number, until := m.Edition().Revision, m.head; number > 0; number, until = number-1, m.Edition().positions[number-1] {
		p, e := j.placed(number)
		for _, r := range routesOf(p, e, m.leader().Place()) {
			if !slices.ContainsFunc(j.routes, func(had pastRoute) bool {
				return routeName(had.Route) == routeName(r) && slices.Equal(had.Types, r.Types) && had.Nulls == r.Nulls
			}) {
				j.routes = append(j.routes, pastRoute{r, until, map[int]keyReader{}})
			}
		}
	}
	var failure error
	err := m.store.RecordsAndStubs(func(r *store.Record, stub bool) bool {
		failure = cmp.Or(j.add(r, stub), m.commitFull(r.Position, r.Arrival), ctx.Err())
		return failure == nil
	})
	return cmp.Or(err, failure)
}

// placed compiles a revision for a partition. One that this Eddy cannot run cannot be explained either, and counts as empty.
func (j *journalMove) placed(revision uint64) (*project.Project, *engine.Engine) {
	if p, err := j.ProjectAt(revision); err == nil {
		if e, mistakes := j.Edition().compile(p, revision, j.leader().Place(), unheard{}); len(mistakes) == 0 {
			return p, e
		}
	}
	e, _ := j.Edition().compile(new(project.Project), revision, j.leader().Place(), unheard{})
	return new(project.Project), e
}

func (j *journalMove) enter(revision uint64) {
	j.era = era{revision, j.newUpgrades(j.placed(revision)), map[string]bool{}}
	for _, s := range j.then.engine.Strategies() {
		for _, up := range s.Upstream() {
			j.awaited[up.Name] = j.awaited[up.Name] || s.Timing().Waits
		}
	}
}

func (j *journalMove) add(r *store.Record, stub bool) error {
	if revision := j.Edition().RevisionAt(r.Position); revision != j.number {
		j.enter(revision)
	}
	switch {
	case stub: // It has no reference any more, so its duplicate could be sent to any partition.
		for own, part := range j.parts {
			moved := *r
			moved.Position, j.last[own] = part.Place().ID(r.Position), r.Position
			part.store.AppendStub(&moved)
		}
		return nil
	case r.Kind == store.Event || r.Kind == unseen:
		return j.addEvent(r)
	case r.Kind == note:
		return j.addNote(r)
	case r.Kind == attempt:
		return j.addAttempt(*r)
	}
	signal := *r
	if body := wire.NewReader(r.Body); r.Kind == frontier {
		name := body.Str()
		if j.frontiers[name] = body.Time(); j.awaited[name] {
			signal.Kind, signal.Body = heard, j.hearing(r.Arrival)
		}
	}
	for _, part := range j.parts {
		j.put(part, signal)
	}
	return nil
}

// put appends one of the machine's records. Strategies that wait for other partitions can be run over the past only if they
// hear of them there, so a partition does before its first record of each moment, at a position that it has no use for.
func (j *journalMove) put(part *Node, r store.Record) {
	place := part.Place()
	if len(j.routes) > 0 && j.heardAt[place.Own] < r.Arrival && j.last[place.Own] < r.Position-1 {
		part.store.Append(&store.Record{Position: place.ID(r.Position - 1), Kind: heard, Arrival: r.Arrival, Body: j.hearing(r.Arrival)})
		j.heardAt[place.Own] = r.Arrival
	}
	j.last[place.Own], r.Position, r.Cause = r.Position, place.ID(r.Position), place.Moved(r.Cause)
	part.store.Append(&r)
}

// hearing says that nothing is on its way, as on one machine, and how far the awaited strategies have released.
func (j *journalMove) hearing(now event.Time) []byte {
	h, open := &strategy.Heard{At: now, Events: map[string]strategy.Reach{}}, strategy.Reach{Floor: event.End, Cap: event.End, Bound: event.End}
	for _, d := range j.Edition().shapes.byNumber[1:] {
		h.Events[d.Name] = open
	}
	for _, s := range j.then.engine.Strategies() {
		reach := h.Events[s.Emits.Name]
		for _, one := range append(slices.Clip(s.Upstream()), s) {
			if t, known := j.frontiers[one.Name]; known && j.awaited[one.Name] {
				reach.Bound = min(reach.Bound, t)
			}
		}
		h.Events[s.Emits.Name] = reach
	}
	return appendHeard(nil, h)
}

func (j *journalMove) addEvent(r *store.Record) error {
	s := new(Stored)
	if err := j.readEvent(r, s); err != nil {
		return err
	}
	home, err := j.homeOf(s)
	j.homes.set(s.ID, home.Place().Own)
	j.recent[s.ID%uint64(len(j.recent))] = s
	own, record := *s, *r
	j.adopt(home, &own.Event)
	own.Original, own.Replaces = j.movedID(s.Original, home), j.movedID(s.Replaces, home)
	j.body = j.Edition().shapes.appendStored(j.body[:0], &own)
	record.Body = j.body
	if j.put(home, record); r.Kind == store.Event {
		home.ledger.tally(home.tx, r.Arrival, r.Name, r.Source).Counts[r.Status]++
	}
	if r.Status != event.Accepted || slices.Contains(r.Tags, shadowTag) {
		return err
	}
	if from := j.then.engine.Strategy(r.Source); r.Kind == store.Event && (s.Maker != Strategy || from != nil && from.Ordered()) {
		home.tides.note(&s.Event, event.End)
	}
	for _, part := range j.hosts(s, home) {
		copied := *s
		j.adopt(part, &copied.Event)
		copied.Replaces = 0
		j.body = j.Edition().shapes.appendStored(j.body[:0], &copied)
		j.put(part, store.Record{Position: r.Position, Kind: visitor, Arrival: r.Arrival, Name: r.Name, Tags: []string{visitorTag(own.ID)}, Body: j.body})
	}
	return err
}

// homeOf returns where an event would have been emitted, published or sent.
func (j *journalMove) homeOf(s *Stored) (*Node, error) {
	switch from := s.Sender(); {
	case s.Maker == Strategy && !from.Reference.IsNull():
		return j.ofKey([]event.Value{from.Reference}), nil
	case s.Maker == Strategy:
		return j.takerOf(from.Source, s.Cause)
	case s.Maker == Agent && j.published(s.Definition.Name): // Or else no route would fetch it from the agent's partition.
		return j.runnerOf(from.Source, s.Cause)
	case s.Data == nil:
		return j.ofReference(&s.Event), nil
	}
	return j.ofReference(new(j.upgrades.complete(s))), nil
}

// hosts returns the other partitions that ask for an event. The list is lent.
func (j *journalMove) hosts(s *Stored, home *Node) []*Node {
	j.to = j.to[:0]
	for _, r := range j.routes {
		if r.Event != s.Definition.Name || s.ID > r.until {
			continue
		}
		read, known := r.readers[s.shape]
		if !known {
			read = r.Reader(s.Definition)
			r.readers[s.shape] = read
		}
		if read == nil {
			j.to = append(j.to[:0], j.parts...)
		} else if key, has := read(&s.Event); has && !slices.Contains(j.to, j.ofKey(key)) {
			j.to = append(j.to, j.ofKey(key))
		}
	}
	return slices.DeleteFunc(j.to, func(part *Node) bool { return part == home })
}

// cause returns an earlier event as the era has it, or nil.
func (j *journalMove) cause(id uint64) (e *event.Event, err error) {
	s := j.recent[id%uint64(len(j.recent))]
	if j.home(id, nil) == nil {
		return nil, nil
	} else if s.ID != id {
		if s, err = j.Event(id); err != nil {
			return nil, err
		}
	}
	return new(j.then.complete(s)), nil
}

// takerOf returns where a strategy would have answered an event. Without one, it is where a strategy that has no key runs.
func (j *journalMove) takerOf(name string, id uint64) (*Node, error) {
	e, err := j.cause(id)
	if s := j.then.engine.Strategy(name); s != nil && e != nil {
		for _, in := range s.Inputs() {
			if in.Event != e.Definition {
				continue
			}
			if taker, keyed := in.Taker(e); keyed {
				return j.parts[taker], nil
			}
		}
	}
	return j.home(id, j.ofKey(nil)), err
}

// runnerOf returns where an agent would have run for an event.
func (j *journalMove) runnerOf(name string, id uint64) (*Node, error) {
	a := bundler(j.then.engine, name)
	if a == nil {
		return j.home(id, j.leader()), nil
	}
	e, err := j.cause(id)
	if e != nil && a.TriggeredBy(e.Definition) {
		return j.ofKey(a.BundleKey(e, false)), nil
	}
	return j.home(id, j.leader()), err
}

// bundler returns the agent of that name if it has bundles, or else nil.
func bundler(e *engine.Engine, name string) *agent.Agent {
	if i := slices.IndexFunc(e.Agents(), func(a *agent.Agent) bool { return a.Name == name && a.Bundle != nil }); i >= 0 {
		return e.Agents()[i]
	}
	return nil
}

func (j *journalMove) addNote(r *store.Record) error {
	one, damage := readNote(r)
	part, err := j.takerOf(one.Strategy, r.Cause)
	for _, tag := range r.Tags { // Only there does a note on a summary have its key.
		if text, is := strings.CutPrefix(tag, suppressedPrefix(one.Strategy, one.Emission)); is && text != (event.Value{}).String() {
			part = j.parts[part.Place().Of(text)]
		}
	}
	j.put(part, *r)
	return cmp.Or(damage, err)
}

func (j *journalMove) addAttempt(r store.Record) error {
	a, damage := readAttempt(&r)
	part, err := j.runnerOf(a.Agent, r.Cause)
	r.Body = appendAttempt(nil, a.Agent, a.State, part.Place().Moved(a.Delivery), a.Error)
	j.put(part, r)
	return cmp.Or(damage, err)
}
