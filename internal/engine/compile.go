package engine

import (
	"fmt"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/agent"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
)

// Compile returns an empty engine for a project, and the mistakes in its
// expressions and steps. If there are any, here or from loading, it must not be run.
func Compile(p *project.Project, sink Sink) (*Engine, project.Diagnostics) {
	e, diagnostics := Blank(p, sink)
	for _, def := range p.Tables {
		if t := e.Table(def.Name.Value); t != nil {
			t.Seed(def.Rows)
		}
	}
	return e, diagnostics
}

// Blank is [Compile] with empty tables, for a caller that keeps their rows or needs none.
func Blank(p *project.Project, sink Sink) (*Engine, project.Diagnostics) {
	return Traced(p, sink, nil, nil)
}

// Traced is [Blank] with probes for a tracer, which the engine's parts have too. secrets are sensitive whatever p says.
func Traced(p *project.Project, sink Sink, tracer *strategy.Tracer, secrets []strategy.Secret) (*Engine, project.Diagnostics) {
	// A field that turns out to be sensitive makes sensitive all that is made from it, so compile until none is new.
	for {
		e, diagnostics := compile(p, sink, nil, secrets, tracer)
		if len(e.catalog.Secrets) == len(secrets) {
			return e, diagnostics
		}
		secrets = e.catalog.Secrets
	}
}

// Part returns a new engine that has some of the strategies of e, which was
// compiled from p, and shares its tables. These must not be written afterwards.
func (e *Engine) Part(p *project.Project, names []string, sink Sink) *Engine {
	return e.part(p, nil, names, sink, e.catalog.Tables)
}

// Apart is [Engine.Part] with empty tables of its own. It reads nothing of e that running changes.
func (e *Engine) Apart(p *project.Project, names []string, sink Sink) *Engine {
	return e.part(p, p.Tables, names, sink, nil)
}

func (e *Engine) part(p *project.Project, own []*project.Table, names []string, sink Sink, shared map[string]*strategy.Table) *Engine {
	some := *p
	some.Tables, some.Agents = own, nil
	some.Strategies = slices.DeleteFunc(slices.Clone(p.Strategies), func(s *project.Strategy) bool { return !slices.Contains(names, s.Name.Value) })
	part, _ := compile(&some, sink, shared, slices.Clone(e.catalog.Secrets), e.catalog.Tracer)
	part.Place(e.place, e.published)
	return part
}

func compile(p *project.Project, sink Sink, shared map[string]*strategy.Table, secrets []strategy.Secret, tracer *strategy.Tracer) (*Engine, project.Diagnostics) {
	var diagnostics project.Diagnostics
	e := &Engine{sink: sink, now: event.Beginning, catalog: &strategy.Catalog{
		Events: map[string]*event.Definition{}, Incomplete: map[string]bool{}, Tables: map[string]*strategy.Table{},
		Emitters: map[string][]*strategy.Strategy{}, Diagnostics: &diagnostics, Secrets: secrets, Tracer: tracer,
	}}
	for name, t := range shared {
		e.catalog.Tables[name] = t.Shared()
	}
	for _, def := range p.Tables {
		e.addTable(def)
	}
	for _, def := range p.Events {
		e.addEvent(def)
	}
	begun := map[*project.Strategy]bool{}
	for _, def := range p.Strategies {
		e.addStrategy(p, def, begun)
	}
	for _, s := range e.strategies {
		watched := slices.ContainsFunc(e.ordered, func(down *strategy.Strategy) bool { return slices.Contains(down.Upstream(), s) })
		if e.chained = e.chained || watched && s.Ordered(); watched || s.Ordered() {
			e.settling = append(e.settling, settling{Strategy: s, watched: watched})
		}
	}
	strategy.ShareKeys(e.strategies)
	for _, def := range p.Agents {
		e.agents = append(e.agents, agent.Compile(def, e.catalog))
	}
	e.checkRemoteEnrichment()
	return e, diagnostics
}

// Incomplete reports whether a mistake has left the fields of an event unknown.
func (e *Engine) Incomplete(name string) bool {
	return e.Event(name) == nil || e.catalog.Incomplete[name]
}

// Outline returns that of a strategy, an agent or an event's enrichment, or nil.
func (e *Engine) Outline(kind, name string) strategy.Outline {
	if s := e.Strategy(name); s != nil && kind == "strategy" {
		return s.Outline
	}
	if i := slices.IndexFunc(e.agents, func(a *agent.Agent) bool { return a.Name == name }); i >= 0 && kind == "agent" {
		return e.agents[i].Outline()
	}
	if d := e.Event(name); d != nil && kind == "event" && e.intakes[d.Index].rules != nil {
		return e.intakes[d.Index].rules.Outline()
	}
	return nil
}

func (e *Engine) addTable(def *project.Table) {
	if def.Broken {
		return
	}
	var key []int
	for _, name := range def.Key {
		key = append(key, def.Schema.Index(name.Value))
	}
	t := strategy.NewTable(def.Name.Value, e.withSecrets(&def.Document, def.Schema), key)
	t.Remote = def.Connection.Set()
	e.catalog.Tables[t.Name] = t
}

// withSecrets returns a copy of a document's fields in which those that the project fills from sensitive ones are sensitive too.
func (e *Engine) withSecrets(def *project.Document, declared event.Schema) event.Schema {
	fields := slices.Clone(declared)
	for i := range fields {
		secret := strategy.Secret{Kind: def.Kind, Name: def.Name.Value, Field: fields[i].Name}
		fields[i].Sensitive = fields[i].Sensitive || slices.Contains(e.catalog.Secrets, secret)
	}
	return fields
}

func (e *Engine) addEvent(def *project.Event) {
	d := &event.Definition{
		Name: def.Name.Value, Type: def.Type.Value, Subtype: def.Subtype.Value, Description: def.Description,
		Index: len(e.intakes), Fields: e.withSecrets(&def.Document, def.Schema), Sent: len(def.Schema), Zone: def.Zone,
		IDSlot:        def.Schema.Index(def.ID.Value),
		TimeSlot:      def.Schema.Index(def.Time.Value),
		ReferenceSlot: def.Schema.Index(def.Reference.Value),
	}
	e.catalog.Events[d.Name] = d
	e.intakes = append(e.intakes, &intake{
		definition: d, rules: strategy.CompileRules(def, d, e.catalog), ids: ids{remember: def.Remember.Value},
	})
}

// addStrategy compiles def after the strategies that it reads. The loader has reported any cycle.
func (e *Engine) addStrategy(p *project.Project, def *project.Strategy, begun map[*project.Strategy]bool) {
	if begun[def] {
		return
	}
	begun[def] = true
	for _, other := range p.Strategies {
		if slices.ContainsFunc(def.From, func(from project.Text) bool { return from.Value == other.Emit.Event.Value }) {
			e.addStrategy(p, other, begun)
		}
	}
	s := strategy.Compile(def, e.catalog, output{e})
	if s.Emits.Index == len(e.intakes) {
		e.intakes = append(e.intakes, &intake{definition: s.Emits})
	}
	for _, in := range s.Inputs() {
		listeners := &e.intakes[in.Event.Index].listeners
		*listeners = append(*listeners, in)
	}
	if e.strategies = append(e.strategies, s); s.Ordered() {
		e.ordered = append(e.ordered, s)
	}
}

// checkRemoteEnrichment refuses what would make the engine wait for a connection in the middle of a turn.
func (e *Engine) checkRemoteEnrichment() {
	for _, in := range e.intakes {
		if d := in.definition; in.rules != nil && in.rules.Remote.Set() && e.Internal(d) {
			e.catalog.Diagnostics.At(in.rules.Remote,
				fmt.Sprintf("the project makes %s itself, and only an event from outside can wait for a remote table", d.Name),
				"look the table up in an agent instead")
		}
	}
}
