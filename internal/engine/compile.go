package engine

import (
	"hash/fnv"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
)

// Compile returns an empty engine for a project, and the mistakes in its
// expressions and steps. If there are any, here or from loading, it must not be run.
func Compile(p *project.Project, sink Sink) (*Engine, project.Diagnostics) {
	var diagnostics project.Diagnostics
	e := &Engine{sink: sink, now: event.Beginning, fingerprint: fingerprint(p), catalog: &strategy.Catalog{
		Events: map[string]*event.Definition{}, Incomplete: map[string]bool{}, Tables: map[string]*strategy.Table{},
		Emitters: map[string][]*strategy.Strategy{}, Diagnostics: &diagnostics,
	}}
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
	return e, diagnostics
}

// Incomplete reports whether a mistake has left the fields of an event unknown.
func (e *Engine) Incomplete(name string) bool {
	return e.Event(name) == nil || e.catalog.Incomplete[name]
}

func (e *Engine) addTable(def *project.Table) {
	if def.Broken {
		return
	}
	var key []int
	for _, name := range def.Key {
		key = append(key, def.Schema.Index(name.Value))
	}
	t := strategy.NewTable(def.Name.Value, def.Schema, key)
	t.Remote = def.Connection.Set()
	for _, row := range def.Rows {
		_ = t.Upsert(row) // The loader has refused null keys.
	}
	e.tables, e.catalog.Tables[t.Name] = append(e.tables, t), t
}

func (e *Engine) addEvent(def *project.Event) {
	d := &event.Definition{
		Name: def.Name.Value, Type: def.Type.Value, Subtype: def.Subtype.Value, Description: def.Description,
		Index: len(e.intakes), Fields: slices.Clone(def.Schema), Sent: len(def.Schema), Zone: def.Zone,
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

func fingerprint(p *project.Project) uint64 {
	h := fnv.New64a()
	for _, d := range p.Documents {
		if slices.Contains([]string{"event", "payload", "table", "strategy"}, d.Kind) {
			h.Write(d.Data().JSON())
		}
	}
	return h.Sum64()
}
