package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/eddy/event"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
	"example.com/eddy/internal/suggest"
)

// Pair is two strategies, of which only what was compiled is read. One may be nil.
type Pair struct{ Old, New *strategy.Strategy }

// Name returns that of the new one, or of one that is deleted.
func (p Pair) Name() string { return cmp.Or(p.New, p.Old).Name }

// Of returns the strategy of a side.
func (p Pair) Of(s Side) *strategy.Strategy { return [...]*strategy.Strategy{p.Old, p.New}[s] }

// Version is a project, and an engine that was compiled from it.
type Version struct {
	Project *project.Project
	Engine  *engine.Engine
}

// Pairs returns what to compare: the strategies of those names or, without any, those whose alerts may differ.
// If there are none of those either, it returns all, and same is true.
func Pairs(old, next Version, names []string) (pairs []Pair, same bool, err error) {
	var known []string
	for _, s := range next.Engine.Strategies() {
		pairs = append(pairs, Pair{cmp.Or(old.Engine.Strategy(s.Name), forerunner(old, next, s)), s})
	}
	for _, s := range old.Engine.Strategies() {
		if next.Engine.Strategy(s.Name) == nil && !slices.ContainsFunc(pairs, func(p Pair) bool { return p.Old == s }) {
			pairs = append(pairs, Pair{Old: s})
		}
	}
	for _, p := range pairs {
		known = append(known, p.Name())
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, false, fmt.Errorf("there is no strategy %.100q: %s", name, cmp.Or(suggest.Fix(name, known), "add one"))
		}
	}
	chosen := slices.DeleteFunc(slices.Clone(pairs), func(p Pair) bool {
		return len(names) > 0 && !slices.Contains(names, p.Name()) || len(names) == 0 && Same(old, next, p)
	})
	if len(chosen) == 0 {
		return pairs, true, nil
	}
	return chosen, false, nil
}

// Same reports whether a pair is one strategy, on whose alerts no difference between the projects bears.
func Same(old, next Version, p Pair) bool {
	return p.Old != nil && p.New != nil && old.Logic(p.Old) == next.Logic(p.New) &&
		!slices.ContainsFunc(next.tablesOf(p.New), func(table string) bool { return TableDiffers(old, next, table) })
}

// forerunner returns what a new strategy takes the place of, or shadows. It may be nil.
func forerunner(old, next Version, s *strategy.Strategy) *strategy.Strategy {
	if s.Shadow {
		return Shadowed(old, next.Project.Strategy(s.Name))
	}
	return only(old.Engine.Strategies(), func(other *strategy.Strategy) bool {
		return next.Engine.Strategy(other.Name) == nil && other.Emits.Name == s.Emits.Name
	})
}

// Shadowed returns the one real strategy that emits a shadow's event, or else the one that has its `from` and `key`, or else nil.
func Shadowed(v Version, shadow *project.Strategy) *strategy.Strategy {
	same := func(a, b project.Text) bool { return a.Value == b.Value }
	return cmp.Or(
		only(v.Engine.Strategies(), func(s *strategy.Strategy) bool { return !s.Shadow && s.Emits.Name == shadow.Emit.Event.Value }),
		only(v.Engine.Strategies(), func(s *strategy.Strategy) bool {
			def := v.Project.Strategy(s.Name)
			return !s.Shadow && slices.EqualFunc(def.From, shadow.From, same) && slices.EqualFunc(def.Key, shadow.Key, same)
		}))
}

func only(all []*strategy.Strategy, fits func(*strategy.Strategy) bool) *strategy.Strategy {
	if found := slices.DeleteFunc(slices.Clone(all), func(s *strategy.Strategy) bool { return !fits(s) }); len(found) == 1 {
		return found[0]
	}
	return nil
}

// Chain returns a strategy, after all that it reads.
func Chain(s *strategy.Strategy) []*strategy.Strategy { return append(slices.Clone(s.Ancestors()), s) }

// EventsOf returns the names of the events that the chain of s reads and emits.
func EventsOf(s *strategy.Strategy) (names []string) {
	for _, one := range Chain(s) {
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
	for _, one := range Chain(s) {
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
		def != nil && slices.ContainsFunc(lookups(def.Enrich), func(table string) bool { return TableDiffers(old, next, table) })
}

func (v Version) tablesOf(s *strategy.Strategy) (tables []string) {
	for _, one := range Chain(s) {
		tables = append(tables, lookups(v.Project.Strategy(one.Name).Steps)...)
	}
	for _, name := range EventsOf(s) {
		if def := v.Project.Event(name); def != nil {
			tables = append(tables, lookups(def.Enrich)...)
		}
	}
	return tables
}

// LooksUp reports whether a strategy's steps, or the enrichment of what it emits, read a table.
func (v Version) LooksUp(s *strategy.Strategy) bool {
	emitted := v.Project.Event(s.Emits.Name)
	return len(lookups(v.Project.Strategy(s.Name).Steps)) > 0 || emitted != nil && len(lookups(emitted.Enrich)) > 0
}

func lookups(steps []project.Step) (tables []string) {
	for _, step := range steps {
		for _, path := range step.Split {
			tables = append(tables, lookups(path.Steps)...)
		}
		if step.Join != nil {
			tables = slices.Concat(tables, lookups(step.Join.Primary), lookups(step.Join.Secondary))
		}
		if step.Lookup != nil {
			tables = append(tables, step.Lookup.Table.Value)
		}
	}
	return tables
}

// Tallies are those of several pairs.
type Tallies []*Tally

// Add gives an alert that a side has just raised to the tallies that have its strategy there, and do not go by stored ones.
func (all Tallies) Add(from Side, e *event.Event) {
	for _, t := range all {
		if s := t.Of(from); s != nil && !t.Stored[from] && s.Name == e.Sender().Source {
			t.Add(from, e)
		}
	}
}

// Err returns the first of their errors.
func (all Tallies) Err() (err error) {
	for _, t := range all {
		err = cmp.Or(err, t.Err())
	}
	return err
}
