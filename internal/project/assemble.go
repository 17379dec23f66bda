package project

import (
	"fmt"
	"slices"
	"strings"

	"example.com/eddy/internal/suggest"
)

// An assembler builds one Project from checked documents, and holds them against each other.
type assembler struct {
	*loader
	*Project
	sources []source

	// emitters are the strategies that emit each event.
	emitters map[string][]*Strategy
	// lineages has an entry for each payload that is built, or nil while it is being built.
	lineages map[*Payload]*lineage
	building []string // The names of those being built, outermost first.
}

// assemble builds each kind after those whose contents it depends on.
func (l *loader) assemble(sources []source) *assembler {
	a := &assembler{
		loader: l, Project: &Project{byName: map[identity]any{}, referred: l.references}, sources: sources,
		emitters: map[string][]*Strategy{}, lineages: map[*Payload]*lineage{},
	}
	first := map[identity]Text{}
	for _, s := range sources {
		a.doubt(func() { a.declare(s, first) })
	}
	each(a.Namespaces, a.namespace)
	each(a.Connections, a.connection)
	each(a.Topics, a.topic)
	each(a.Tables, a.table)
	each(a.Payloads, func(p *Payload) { a.payload(p) })
	each(a.Payloads, a.checkPayloadSteps)
	each(a.Events, a.event)
	each(a.Strategies, a.emit)
	each(a.Strategies, a.strategy)
	each(a.Agents, a.agent)
	a.checkCodes()
	a.checkTopics()
	a.checkCycles()
	each(a.Tests, a.test)
	a.dropUnusedBindings()
	return a
}

func each[T any](definitions []T, build func(T)) {
	for _, d := range definitions {
		build(d)
	}
}

// declare enters a definition under its name, so that any other can refer to it.
func (a *assembler) declare(s source, first map[identity]Text) {
	d := Document{
		Kind: s.section.name, Name: s.text("name"), Pos: s.Pos, Broken: s.flawed(), Source: s.yaml, root: s.node, chunk: s.chunk, bound: s.bound,
		Label: s.text("label").Value, ShortLabel: s.text("shortLabel").Value, Description: strings.TrimSpace(s.text("description").Value),
	}
	if s.rows != "" && s.has("file") {
		d.rows = func() string { return s.rows }
	}
	id := identity{d.Kind, d.Name.Value}
	if !d.Name.Set() {
		if name := s.written("name"); name != nil {
			a.unreadable[name.Value] = true
		}
		return
	}
	if other, ok := first[id]; ok {
		a.At(d.Name, fmt.Sprintf("there is already %s named %s, at %s", article(d.Kind), d.Name.Value, other.Pos), "rename or remove one of them")
		return
	}
	first[id] = d.Name
	switch d.Kind {
	case "event":
		enter(a.Project, &a.Events, &Event{Document: d})
	case "payload":
		enter(a.Project, &a.Payloads, &Payload{Document: d})
	case "table":
		enter(a.Project, &a.Tables, &Table{Document: d})
	case "strategy":
		enter(a.Project, &a.Strategies, &Strategy{Document: d})
	case "agent":
		enter(a.Project, &a.Agents, &Agent{Document: d})
	case "namespace":
		enter(a.Project, &a.Namespaces, &Namespace{Document: d})
	case "connection":
		enter(a.Project, &a.Connections, &Connection{Document: d})
	case "topic":
		enter(a.Project, &a.Topics, &Topic{Document: d})
	case "test":
		enter(a.Project, &a.Tests, &Test{Document: d})
	}
}

func (d *Document) document() *Document { return d }

func enter[T interface{ document() *Document }](p *Project, definitions *[]T, definition T) {
	d := definition.document()
	*definitions, p.Documents = append(*definitions, definition), append(p.Documents, d)
	p.byName[identity{d.Kind, d.Name.Value}] = definition
}

// resolve returns the definition that name refers to. It reports a name that has none, but not one that was not written.
func resolve[T any](a *assembler, kind string, name Text) *T {
	a.refer(kind, name)
	definition := find[T](a.Project, kind, name.Value)
	if definition == nil && name.Set() && (!a.detached || kind != "connection" && kind != "topic") {
		a.reportMissing(kind, name, a.names(kind))
	}
	return definition
}

func (a *assembler) names(kind string) (names []string) {
	for _, d := range a.Documents {
		if d.Kind == kind {
			names = append(names, d.Name.Value)
		}
	}
	return names
}

func (a *assembler) reportMissing(kind string, name Text, known []string) {
	if a.unreadable[name.Value] {
		return
	}
	fix := suggest.Fix(name.Value, known)
	if fix == "" {
		fix = "define it in a document with kind: " + kind
	}
	for _, other := range kinds {
		if a.byName[identity{other, name.Value}] != nil && other != "test" {
			fix = fmt.Sprintf("%s is %s; %s", name.Value, article(other), fix)
			break
		}
	}
	a.At(name, fmt.Sprintf("there is no %s named %s", kind, quote(name.Value)), fix)
}

// isEvent reports whether an event has a document or is emitted by a strategy, and reports it if not.
func (a *assembler) isEvent(name Text) bool {
	a.refer("event", name)
	if a.Event(name.Value) != nil || a.emitters[name.Value] != nil {
		return true
	}
	if s := a.Strategy(name.Value); s != nil {
		a.At(name, fmt.Sprintf("the strategy %s emits no event of its own name", name.Value), "write "+s.Emit.Event.Value)
		return false
	}
	known := a.names("event")
	for _, s := range a.Strategies {
		if name := s.Emit.Event.Value; a.Event(name) == nil && a.emitters[name][0] == s {
			known = append(known, name)
		}
	}
	a.reportMissing("event", name, known)
	return false
}

// listenable returns the events that exist and that no shadow strategy keeps to itself.
func (a *assembler) listenable(names []Text) (events []Text, all bool) {
	for _, name := range names {
		if !a.isEvent(name) {
			continue
		}
		// An event with a document of its own may come from elsewhere too.
		emitters := a.emitters[name.Value]
		private := a.Event(name.Value) == nil || slices.Contains(emitters, a.Strategy(name.Value))
		if private && !slices.ContainsFunc(emitters, func(s *Strategy) bool { return !s.Shadow }) {
			a.At(name, fmt.Sprintf("nothing may listen to %s, a shadow strategy", emitters[0].Name.Value), "remove its shadow: true to let it act")
			continue
		}
		events = append(events, name)
	}
	return events, len(events) == len(names)
}

func localName(name string) string { return name[strings.Index(name, ":")+1:] }
