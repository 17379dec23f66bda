package node

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/partition"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
)

// compile returns an engine of this partition, with empty tables, for the project of a revision or of the [coming] one.
func (n *Node) compile(p *project.Project, revision uint64, sink engine.Sink) (*engine.Engine, project.Diagnostics) {
	return n.Edition().compile(p, revision, n.Place(), sink)
}

func (e *Edition) compile(p *project.Project, revision uint64, place partition.Place, sink engine.Sink) (*engine.Engine, project.Diagnostics) {
	compiled, mistakes := engine.Blank(p, sink)
	if len(mistakes) == 0 {
		compiled.Place(place, e.published(p, revision))
	}
	return compiled, mistakes
}

// coming stands for a revision after all that there are.
const coming = math.MaxUint64

// anyEvent is what a handler may publish.
const anyEvent = "*"

// publishes names the events that a project's agents may make. Those are stored in the agent's partition, whatever their reference.
func publishes(p *project.Project) (names []string) {
	for _, a := range p.Agents {
		for _, action := range a.Do {
			if action.Handler.Set() {
				names = append(names, anyEvent)
			} else if action.Publish != nil {
				names = append(names, action.Publish.Target.Value)
			}
		}
	}
	return names
}

// published tells which events the agents of a revision, or of any before it, may have made.
func (e *Edition) published(p *project.Project, revision uint64) func(name string) bool {
	return covers(slices.Concat(append(slices.Clone(e.publishes[:min(revision, e.Revision)]), publishes(p))...))
}

// covers tells which events are among those that agents publish.
func covers(names []string) func(name string) bool {
	return func(name string) bool { return slices.Contains(names, name) || slices.Contains(names, anyEvent) }
}

// routesOf returns those by which a project's strategies and bundles get their visitors.
func routesOf(p *project.Project, e *engine.Engine, place partition.Place) (routes []strategy.Route) {
	if !place.Divided() {
		return nil
	}
	for _, s := range e.Strategies() {
		routes = append(routes, s.Routes()...)
	}
	published := covers(publishes(p))
	for _, a := range e.Agents() {
		if a.Bundle == nil {
			continue
		}
		var by []string
		for _, path := range p.Agent(a.Name).Bundle.By {
			by = append(by, path.Value)
		}
		for _, d := range slices.Concat(a.Triggers, a.Bundle.Until) {
			if !strategy.IsReference(d, by) || d.Fields[d.ReferenceSlot].Optional || len(e.Emitters(d)) > 0 || published(d.Name) {
				route := strategy.NewRoute(d.Name, by, a.Bundle.By())
				route.Nulls = true
				routes = append(routes, route)
			}
		}
	}
	return routes
}

func routeName(r strategy.Route) string { return fmt.Sprintf("%q %q", r.Event, r.Key) }

// DropsRoutes reports whether a project would no longer ask for some of the visitors that the live one does.
func (n *Node) DropsRoutes(p *project.Project) bool {
	e, mistakes := n.compile(p, coming, unheard{})
	if len(mistakes) > 0 {
		return false // It will not take effect.
	}
	kept := routesOf(p, e, n.Place())
	return slices.ContainsFunc(n.Edition().routes, func(r strategy.Route) bool {
		return !slices.ContainsFunc(kept, func(k strategy.Route) bool { return routeName(k) == routeName(r) && k.Nulls == r.Nulls })
	})
}

// loadRoutes has the node take the visitors of a new edition. A route is whole if it is as old as its event.
func (n *Node) loadRoutes(e, before *Edition) {
	if !n.Place().Divided() {
		return
	}
	var whole []string
	stored := n.tx.Get(newKey(wholeKey))
	_ = json.Unmarshal(stored, &whole) // Without them, warmings only fetch what they could have read.
	e.routes = routesOf(e.Project, e.engine, n.Place())
	for _, r := range e.routes {
		isNew := !slices.ContainsFunc(before.shapes.byNumber, func(d *event.Definition) bool { return d.Name == r.Event })
		if stored == nil || before.engine != nil && isNew || slices.Contains(whole, routeName(r)) {
			e.whole = append(e.whole, routeName(r))
		}
	}
	n.setJSON(newKey(wholeKey), e.whole)
	n.inbox.told = nil
	n.inbox.want(e.routes)
	n.saveInbox() // Or a restart would ask again, by the new routes, for what the old ones have passed over.
}

// Home returns the partition that stores an event from outside: by its reference, or else its id; or false if it has neither.
func Home(place partition.Place, e *event.Event) (home int, has bool) {
	d := e.Definition
	if d == nil {
		e = &event.Event{Definition: unknown, Header: e.Header}
	} else if d.ReferenceSlot != event.NoSlot && e.Data != nil && !e.Data[d.ReferenceSlot].IsNull() {
		return place.Of(e.Data[d.ReferenceSlot].String()), true // Whatever the envelope says, since strategies go by the field.
	}
	text := e.ReferenceValue()
	if text == "" {
		text = e.ExternalID()
	}
	return place.Of(text), text != ""
}
