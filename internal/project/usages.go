package project

import (
	"slices"
	"strings"
)

// Usage is a reference to a definition.
type Usage struct {
	// Kind and Name are those of the definition that has it.
	Kind, Name string
	// How is the key under which it is written, such as from or lookup, or prefix for a name in a namespace.
	How string
}

// Usages returns who uses each definition, by [Definition.String].
// Those who read an event that has no document use the strategy that emits it.
func (p *Project) Usages() map[string][]Usage {
	usages := map[string][]Usage{}
	for _, d := range p.Documents {
		use := func(id identity, how string) {
			if id.kind == "event" && p.Event(id.name) == nil {
				if i := slices.IndexFunc(p.Strategies, func(s *Strategy) bool { return s.Emit.Event.Value == id.name }); i >= 0 {
					id = identity{"strategy", p.Strategies[i].Name.Value}
				}
			}
			key, usage := id.kind+" "+id.name, Usage{d.Kind, d.Name.Value, how}
			if p.byName[id] != nil && id != (identity{d.Kind, d.Name.Value}) && !slices.Contains(usages[key], usage) {
				usages[key] = append(usages[key], usage)
			}
		}
		d.root.walk("", func(t Text, under string) {
			if id, refers := p.referred[t.Pos]; refers {
				use(id, under)
			}
		})
		if d.Kind == "strategy" {
			use(identity{"event", p.Strategy(d.Name.Value).Emit.Event.Value}, "emit")
		}
		if prefix, _, has := strings.Cut(d.Name.Value, ":"); has && d.Kind != "test" {
			use(identity{"namespace", prefix}, "prefix")
		}
	}
	return usages
}

// walk visits every key and scalar, with the key that it stands under.
func (n *node) walk(under string, visit func(t Text, under string)) {
	if n.shape == scalarShape {
		visit(n.Text, under)
	}
	for i, item := range n.items {
		if n.shape == mapShape {
			visit(n.keys[i], under)
			item.walk(n.keys[i].Value, visit)
		} else {
			item.walk(under, visit)
		}
	}
}

// refer notes a reference, for [Project.Usages].
func (l *loader) refer(kind string, name Text) {
	if name.Set() {
		l.references[name.Pos] = identity{kind, name.Value}
	}
}
