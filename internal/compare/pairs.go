package compare

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"example.com/eddy/event"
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
			return nil, false, errors.New(suggest.Unknown("strategy", name, known, "add one"))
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

// Shadowed returns the real strategy that a shadow plainly stands beside, or nil. That is the one that emits its event, or else
// the one with its `from` and `key` whose name begins the shadow's, or whose steps differ from the shadow's only in numbers.
func Shadowed(v Version, shadow *project.Strategy) *strategy.Strategy {
	same := func(a, b project.Text) bool { return a.Value == b.Value }
	form := func(def *project.Strategy) string {
		return numbers.ReplaceAllString(written(&def.Document, "steps"), "0")
	}
	return cmp.Or(
		only(v.Engine.Strategies(), func(s *strategy.Strategy) bool { return !s.Shadow && s.Emits.Name == shadow.Emit.Event.Value }),
		only(v.Engine.Strategies(), func(s *strategy.Strategy) bool {
			def := v.Project.Strategy(s.Name)
			return !s.Shadow && slices.EqualFunc(def.From, shadow.From, same) && slices.EqualFunc(def.Key, shadow.Key, same) &&
				(strings.HasPrefix(shadow.Name.Value, s.Name) || form(def) == form(shadow))
		}))
}

// numbers matches those that are no part of a name.
var numbers = regexp.MustCompile(`\b\d[\d._]*`)

func only(all []*strategy.Strategy, fits func(*strategy.Strategy) bool) *strategy.Strategy {
	if found := slices.DeleteFunc(slices.Clone(all), func(s *strategy.Strategy) bool { return !fits(s) }); len(found) == 1 {
		return found[0]
	}
	return nil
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
