package node

import (
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
)

// An archive has the revisions that one event's explanations need. These are worked out one at a time, and share a tracer.
type archive struct {
	node     *Node
	tracer   strategy.Tracer
	projects map[uint64]*project.Project
	engines  map[uint64]*engine.Engine
}

func (n *Node) newArchive() *archive {
	return &archive{node: n, projects: map[uint64]*project.Project{}, engines: map[uint64]*engine.Engine{}}
}

func (a *archive) projectAt(revision uint64) (p *project.Project, err error) {
	if a.projects[revision] == nil {
		a.projects[revision], err = a.node.ProjectAt(revision)
	}
	return a.projects[revision], err
}

// engineAt returns one whose parts are traced, or nil if the project cannot be compiled.
func (a *archive) engineAt(revision uint64) (*project.Project, *engine.Engine, error) {
	p, err := a.projectAt(revision)
	if err == nil && a.engines[revision] == nil {
		if e, mistakes := engine.Traced(p, unheard{}, &a.tracer, a.secrets(p)); len(mistakes) == 0 {
			e.Place(a.node.Place(), a.node.Edition().published(p, revision))
			a.engines[revision] = e
		}
	}
	return p, a.engines[revision], err
}

// secrets returns the fields that are sensitive now, or have been in any event that is stored, where they are not all so in p.
func (a *archive) secrets(p *project.Project) (secrets []strategy.Secret) {
	edition := a.node.Edition()
	add := func(kind, name string, fields, then event.Schema) {
		for _, f := range fields {
			if slot := then.Index(f.Name); f.HasSensitive() && (slot < 0 || !hidesAll(then[slot], f)) {
				secrets = append(secrets, strategy.Secret{Kind: kind, Name: name, Field: f.Name})
			}
		}
	}
	for _, d := range edition.shapes.byNumber {
		var then event.Schema
		if now := edition.engine.Event(d.Name); now != nil && p == edition.Project {
			then = now.Fields
		} else if def := p.Event(d.Name); def != nil {
			then = def.Schema
		}
		add("event", d.Name, d.Fields, then)
	}
	for _, def := range p.Tables {
		if now := edition.engine.Table(def.Name.Value); now != nil {
			add("table", now.Name, now.Schema, def.Schema)
		}
	}
	return secrets
}

// hidesAll reports whether all that is sensitive in g is so in f.
func hidesAll(f, g event.Field) bool {
	if f.Sensitive || g.Sensitive {
		return f.Sensitive
	}
	if f.Type.Item != nil && g.Type.Item != nil {
		return hidesAll(*f.Type.Item, *g.Type.Item)
	}
	return !slices.ContainsFunc(g.Type.Fields, func(part event.Field) bool {
		slot := f.Type.Fields.Index(part.Name)
		return slot >= 0 && !hidesAll(f.Type.Fields[slot], part)
	})
}
