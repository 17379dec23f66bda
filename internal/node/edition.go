package node

import (
	"slices"
	"sync"
	"sync/atomic"

	"example.com/eddy/event"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
)

// Edition is the project as the node runs it between two changes. It never changes, and any goroutine may read it.
type Edition struct {
	// Revision is the number of the change that brought it.
	Revision uint64
	Project  *project.Project
	// Contents are the versions of its definitions, in order.
	Contents []Version

	// engine's state belongs to the loop. Others may read only what was compiled.
	engine    *engine.Engine
	events    []*event.Definition
	shapes    shapes
	spans     []span
	agents    []agentName
	positions []uint64   // Of every revision, from the first.
	publishes [][]string // Likewise.
	links     Links
	// routes are those by which it gets its visitors. whole names those that have brought all there ever were.
	routes []strategy.Route
	whole  []string
}

// agentName is an agent that has a queue.
type agentName struct {
	name   string
	inline bool
}

// Links are how an edition is tied to the outside world.
type Links struct {
	// Caller makes the calls of agents and remote tables.
	Caller Caller
	// Backlogged names the events that come from a source which may have a backlog. The
	// strategies that they feed wait until a request says how far that has been read.
	Backlogged []string
	// Followers name those that read the journal in order. Retention waits for each: see [Node.Followed].
	Followers []string
}

// Edition returns what the node runs now.
func (n *Node) Edition() *Edition { return n.edition.Load() }

// PerEdition returns a function that gives what derive makes of the node's edition of the moment.
func PerEdition[T any](n *Node, derive func(*Edition) T) func() T {
	type derived struct {
		from  *Edition
		value func() T
	}
	var last atomic.Pointer[derived]
	return func() T {
		d, e := last.Load(), n.Edition()
		if d == nil || d.from != e {
			d = &derived{e, sync.OnceValue(func() T { return derive(e) })}
			last.Store(d)
		}
		return d.value()
	}
}

// Project returns the project that the node runs now.
func (n *Node) Project() *project.Project { return n.Edition().Project }

// Definition returns the event that has that name now, or nil.
func (n *Node) Definition(name string) *event.Definition { return n.Edition().engine.Event(name) }

// Definitions returns the events that there are now, each at its index.
func (n *Node) Definitions() []*event.Definition { return n.Edition().events }

// Internal reports whether a strategy or an agent of the project makes events of d.
func (n *Node) Internal(d *event.Definition) bool {
	e := n.Edition().engine
	d = e.Event(d.Name)
	return d != nil && e.Internal(d)
}

// Events returns its events, each at its index.
func (e *Edition) Events() []*event.Definition { return e.events }

// EventsEver returns every definition that an event has had, in any revision up to this.
func (e *Edition) EventsEver() []*event.Definition { return e.shapes.byNumber }

// strategy returns one of which only what was compiled may be read.
func (e *Edition) strategy(name string) (*strategy.Strategy, error) {
	if s := e.engine.Strategy(name); s != nil {
		return s, nil
	}
	var names []string
	for _, s := range e.engine.Strategies() {
		names = append(names, s.Name)
	}
	return nil, notFound("strategy", name, names)
}

func (e *Edition) checkAgent(name string) error {
	var names []string
	for _, a := range e.agents {
		names = append(names, a.name)
	}
	if slices.Contains(names, name) {
		return nil
	}
	return notFound("agent", name, names)
}

// claim makes submissions that were decoded under an earlier edition this one's, if their events have not changed.
func (e *Edition) claim(submissions []Submission) error {
	var was, now *event.Definition
	for i := range submissions {
		d := submissions[i].Event.Definition
		if d == nil || d == unknown || d.Index < len(e.events) && e.events[d.Index] == d {
			continue
		}
		if d != was {
			if was, now = d, e.engine.Event(d.Name); now == nil || !now.Matches(d) {
				return ErrChanged
			}
		}
		submissions[i].Event.Definition = now
	}
	return nil
}
