package compare

import (
	"fmt"
	"slices"
	"strings"

	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
)

// Version is a project, and an engine that was compiled from it.
type Version struct {
	Project *project.Project
	Engine  *engine.Engine
}

// EventsOf returns the names of the events that the chain of s reads and emits.
func EventsOf(s *strategy.Strategy) (names []string) {
	for _, one := range s.Chain() {
		for _, in := range one.Inputs() {
			names = append(names, in.Event.Name)
		}
		names = append(names, one.Emits.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Logic returns a text that stays the same as long as all definitions do that bear on a strategy's alerts, tables' rows aside.
func (v Version) Logic(s *strategy.Strategy) string {
	var text strings.Builder
	for _, one := range s.Chain() {
		fmt.Fprintln(&text, one.Name, one.Version)
	}
	for _, name := range EventsOf(s) {
		text.WriteString(v.Reading(name) + v.Rules(name))
	}
	for _, name := range v.tablesOf(s) {
		text.WriteString(written(&v.Project.Table(name).Document, "fields", "key"))
	}
	return text.String()
}

// Reading returns as text how an event is read from what is sent.
func (v Version) Reading(name string) string {
	return v.eventText(name, "fields", "id", "time", "reference", "zone", "csv", "remember")
}

// Rules returns as text an event's checks and enrichment.
func (v Version) Rules(name string) string { return v.eventText(name, "validate", "enrich") }

func (v Version) eventText(name string, keys ...string) (text string) {
	def := v.Project.Event(name)
	if def == nil {
		return ""
	}
	for p := v.Project.Payload(def.Payload.Value); p != nil; p = v.Project.Payload(p.Extends.Value) {
		text += written(&p.Document, keys...)
	}
	return text + written(&def.Document, keys...)
}

func written(d *project.Document, keys ...string) (text string) {
	data := d.Data()
	for _, key := range keys {
		if i := slices.IndexFunc(data.Keys, func(k project.Text) bool { return k.Value == key }); i >= 0 {
			text += key + string(data.Items[i].JSON())
		}
	}
	return text
}

// TableDiffers reports whether two projects give a table other fields, another key or other rows.
func TableDiffers(old, next Version, name string) bool {
	text := func(t *project.Table) string {
		if t == nil {
			return ""
		}
		return written(&t.Document, "fields", "key", "rows", "connection", "query", "path") + t.Definition().Rows
	}
	return text(old.Project.Table(name)) != text(next.Project.Table(name))
}

// RulesDiffer reports whether two projects could check or enrich the same event differently.
func RulesDiffer(old, next Version, name string) bool {
	def := next.Project.Event(name)
	return old.Rules(name) != next.Rules(name) ||
		def != nil && slices.ContainsFunc(project.Lookups(def.Enrich), func(table string) bool { return TableDiffers(old, next, table) })
}

func (v Version) tablesOf(s *strategy.Strategy) (tables []string) {
	for _, one := range s.Chain() {
		tables = append(tables, project.Lookups(v.Project.Strategy(one.Name).Steps)...)
	}
	for _, name := range EventsOf(s) {
		if def := v.Project.Event(name); def != nil {
			tables = append(tables, project.Lookups(def.Enrich)...)
		}
	}
	return tables
}

// LooksUp reports whether a strategy's steps, or the enrichment of what it emits, read a table.
func (v Version) LooksUp(s *strategy.Strategy) bool {
	emitted := v.Project.Event(s.Emits.Name)
	return len(project.Lookups(v.Project.Strategy(s.Name).Steps)) > 0 || emitted != nil && len(project.Lookups(emitted.Enrich)) > 0
}
