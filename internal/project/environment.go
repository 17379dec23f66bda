package project

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// At returns what the connection reaches at a stage: its own settings, if it has none for that stage.
func (c *Connection) At(stage string) Endpoint {
	if staged, found := c.Stages[stage]; found {
		return staged
	}
	return c.Endpoint
}

// At returns the topic's binding at a stage: its own, if it has none for that stage.
func (t *Topic) At(stage string) Binding {
	if staged, found := t.Stages[stage]; found {
		return staged
	}
	return t.Binding
}

// CheckStage refuses a stage that nothing names: misspelt, it would send to the wrong systems.
func (p *Project) CheckStage(stage string) error {
	if stage == "" || len(p.stages) == 0 || slices.Contains(p.stages, stage) {
		return nil
	}
	return fmt.Errorf("no connection or topic has the stage %q: choose %s, or none for their own settings", stage, strings.Join(p.stages, ", "))
}

// Environment looks up a variable, as [os.LookupEnv] does.
type Environment func(name string) (value string, set bool)

var variableUse = regexp.MustCompile(`\$\{([^{}]*)\}`)

// Expand returns a connection's setting with each ${NAME} replaced. It reports, and is not
// ok, if a variable is missing or empty, which a script that has lost a secret leaves it.
func (env Environment) Expand(t Text, mistakes *Diagnostics) (text string, ok bool) {
	before := len(*mistakes)
	text = variableUse.ReplaceAllStringFunc(t.Value, func(use string) string {
		name := use[len("${") : len(use)-len("}")]
		value, _ := env(name)
		if value == "" {
			mistakes.At(t, "the environment variable "+name+" is not set, or is empty", "set it where the server starts")
		}
		return value
	})
	return text, len(*mistakes) == before
}

// bindings parses an environment's files.
func (l *loader) bindings(files []*File) (bound []source) {
	for _, f := range files {
		for _, s := range l.documents(f) {
			if kind := s.section.name; kind != "connection" && kind != "topic" {
				l.At(s.text("kind"), "bindings hold only connections and topics, and this is "+article(kind), "move it into a project")
			} else {
				s.bound = true
				bound = append(bound, s)
			}
		}
	}
	return bound
}

// bind adds others to a project's own documents, which win.
func bind(own, others []source) []source {
	taken := map[identity]bool{}
	for _, s := range own {
		taken[identity{s.section.name, s.text("name").Value}] = true
	}
	return append(own, slices.DeleteFunc(slices.Clone(others), func(s source) bool { return taken[identity{s.section.name, s.text("name").Value}] })...)
}

// dropUnusedBindings leaves nothing to expand or contact for what only other projects use.
// Their stages stay known, since an environment gives one stage to all its projects.
func (a *assembler) dropUnusedBindings() {
	for _, c := range a.Connections {
		a.stages = slices.AppendSeq(a.stages, maps.Keys(c.Stages))
	}
	for _, t := range a.Topics {
		a.stages = slices.AppendSeq(a.stages, maps.Keys(t.Stages))
	}
	slices.Sort(a.stages)
	a.stages = slices.Compact(a.stages)

	used := map[identity]bool{}
	use := func(kind string, name Text) { used[identity{kind, name.Value}] = true }
	unused := func(d *Document) bool { return d.bound && !used[identity{d.Kind, d.Name.Value}] }
	for _, e := range a.Events {
		use("topic", e.Publish)
		use("topic", e.Consume)
	}
	a.Topics = slices.DeleteFunc(a.Topics, func(t *Topic) bool { return unused(&t.Document) })
	for _, t := range a.Topics {
		use("connection", t.Connection)
		for _, staged := range t.Stages {
			use("connection", staged.Connection)
		}
	}
	for _, t := range a.Tables {
		use("connection", t.Connection)
	}
	for _, g := range a.Agents {
		for _, action := range g.Do {
			if action.Webhook != nil {
				use("connection", action.Webhook.Connection)
			} else if action.SQL != nil {
				use("connection", action.SQL.Connection)
			}
		}
	}
	a.Connections = slices.DeleteFunc(a.Connections, func(c *Connection) bool { return unused(&c.Document) })
	a.Documents = slices.DeleteFunc(a.Documents, unused)
}
