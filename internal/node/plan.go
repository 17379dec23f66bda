package node

import (
	"fmt"
	"slices"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
)

// Fate is what a change does to a strategy's state.
type Fate string

// The fates.
const (
	// Kept state is all that the new version needs.
	Kept Fate = "kept"
	// Warmed state is built from the journal, but for that of the steps that are kept.
	Warmed  Fate = "warmed"
	Dropped Fate = "dropped"
)

// Effect is what a change does to one strategy.
type Effect struct {
	Strategy string
	Fate     Fate
	// KeptSteps and WarmedSteps number, from 1, the steps that have state.
	KeptSteps, WarmedSteps []int `json:",omitempty"`
	// PartialFrom, if not 0, is when the oldest stored event arrived: retention had removed earlier ones that the warming needed.
	PartialFrom event.Time `json:",omitempty"`
	// Retimed says that state which is kept was built under another lateness or forget.
	Retimed bool `json:",omitempty"`
}

// Plan is what a change would do.
type Plan struct {
	// Edits are as for [project.Edit].
	Edits []project.Definition
	// Effects leave out the strategies that stay as they are.
	Effects []Effect
	// Notes say what stored events will lack.
	Notes []string

	next *engine.Engine
}

// Warms reports whether the change has to read the journal before it takes effect.
func (p *Plan) Warms() bool {
	return slices.ContainsFunc(p.Effects, func(e Effect) bool { return len(e.WarmedSteps) > 0 })
}

// Plan says what it would do to run p in place of the live project. If p has mistakes,
// or would make stored events or rows unreadable, the error is [project.Diagnostics].
func (n *Node) Plan(p *project.Project) (*Plan, error) {
	live := n.Edition()
	return n.plan(live, live.Project.Definitions(), p)
}

func (n *Node) plan(live *Edition, was []project.Definition, p *project.Project) (*Plan, error) {
	next, mistakes := n.compile(p, coming, journal{n})
	if len(mistakes) > 0 {
		return nil, mistakes.Sorted()
	}
	plan := &Plan{Edits: editsBetween(was, p.Definitions()), next: next}
	if err := n.checkStored(p, plan); err != nil {
		return nil, err
	}
	for _, s := range next.Strategies() {
		old, effect := live.engine.Strategy(s.Name), Effect{Strategy: s.Name, Fate: Kept}
		if effect.KeptSteps, effect.WarmedSteps = s.Steps(old); old == nil || !s.CanAdopt(old) {
			effect.Fate = Warmed
		} else {
			effect.Retimed = s.Habits() != old.Habits()
		}
		if len(effect.WarmedSteps) > 0 {
			plan.Notes = append(plan.Notes, notesOnRetention(p, s)...)
			if up := plan.changedAbroad(s); up != "" {
				plan.Notes = append(plan.Notes, fmt.Sprintf("%s has another key than %s, so in a cluster it is warmed from the alerts that were raised before this change", s.Name, up))
			}
		}
		if effect.Fate == Warmed || s.Version != old.Version {
			plan.Effects = append(plan.Effects, effect)
		}
	}
	for _, old := range live.engine.Strategies() {
		if next.Strategy(old.Name) == nil {
			plan.Effects = append(plan.Effects, Effect{Strategy: old.Name, Fate: Dropped})
		}
	}
	return plan, nil
}

// notesOnRetention says which events may be gone too soon for a warming of s.
func notesOnRetention(p *project.Project, s *strategy.Strategy) (notes []string) {
	chain, depth := chainOf(s)
	for _, def := range p.Events {
		name := def.Name.Value
		if def.Retention.Set() && def.Retention.Value <= depth && slices.ContainsFunc(chain, func(one *strategy.Strategy) bool { return one.Reads(name) }) {
			notes = append(notes, fmt.Sprintf("%s reaches further back than %s events are kept, so its warming may be partial", s.Name, name))
		}
	}
	return notes
}

// chainOf returns s after all that it reads, and how far back they reach together.
func chainOf(s *strategy.Strategy) (chain []*strategy.Strategy, depth time.Duration) {
	chain = append(slices.Clone(s.Ancestors()), s)
	for _, one := range chain {
		depth = min(depth+one.Depth(), strategy.Forever)
	}
	return chain, depth
}

// fresh names the strategies that cannot adopt their state.
func (p *Plan) fresh() (names []string) {
	for _, e := range p.Effects {
		if e.Fate == Warmed {
			names = append(names, e.Strategy)
		}
	}
	return names
}

// checkStored holds a project against what has been committed.
func (n *Node) checkStored(p *project.Project, plan *Plan) error {
	stored, err := n.usedShapes()
	if err != nil {
		return err
	}
	live := n.Edition().engine
	var mistakes project.Diagnostics
	plan.Notes = nil
	for _, def := range p.Events {
		now := plan.next.Event(def.Name.Value)
		if live != nil && live.Event(now.Name) != nil && live.Event(now.Name).Matches(now) {
			continue
		}
		for _, d := range stored[now.Name] {
			if path, had, has := strategy.Unfit(d.Fields, now.Fields); path != "" {
				mistakes.At(def.Name, fmt.Sprintf("stored %s events have %s as %s, and their values could be lost as %s", now.Name, path, had, has),
					"keep its type, or give the field a new name (`column` keeps its name in the input)")
			}
		}
		if all := stored[now.Name]; all != nil {
			if n.Place().Divided() && referenceOf(all[len(all)-1]) != referenceOf(now) {
				mistakes.At(def.Name, fmt.Sprintf("stored %s events lie in the cluster's partitions by their reference, so that cannot change", now.Name),
					"keep it, or declare an event of a new name")
			}
			for slot, f := range now.Fields {
				if lacks(all[len(all)-1].Fields, f) {
					plan.Notes = append(plan.Notes, noteOnNewField(plan.next, now, slot))
				}
			}
		}
	}
	for _, def := range p.Tables {
		if t := plan.next.Table(def.Name.Value); live == nil || live.Table(t.Name) == nil || !live.Table(t.Name).Fits(t) {
			if _, err := reviseTable(n.store.Scan, t, def.Rows); err != nil {
				mistakes.At(def.Name, err.Error(), "")
			}
		}
	}
	if len(mistakes) > 0 && n.decided.Load() <= n.Edition().Revision {
		return mistakes.Sorted()
	}
	return nil
}

// Decide says that a cluster's leader has made a revision, so that it is too late for what is stored here to refuse it.
func (n *Node) Decide(revision uint64) { n.decided.Store(revision) }

func referenceOf(d *event.Definition) string {
	if d.ReferenceSlot == event.NoSlot {
		return ""
	}
	return d.Fields[d.ReferenceSlot].Name
}

// changedAbroad names a strategy that the plan has changed so far, and whose alerts s needs from other partitions too; or is "".
func (p *Plan) changedAbroad(s *strategy.Strategy) string {
	for _, one := range s.Chain() {
		for _, in := range one.Inputs() {
			for _, emitter := range p.next.Emitters(in.Event) {
				for _, up := range emitter.Chain() {
					if in.Foreign && slices.ContainsFunc(p.Effects, func(e Effect) bool { return e.Strategy == up.Name }) {
						return up.Name
					}
				}
			}
		}
	}
	return ""
}

func noteOnNewField(e *engine.Engine, d *event.Definition, slot int) string {
	how := "read it from the bytes that were sent, and it is null or has its default where those lack it"
	switch {
	case slot < d.Sent && len(e.Emitters(d)) > 0:
		how = "emit them anew"
	case slot < d.Sent:
	case e.AsksRemote(d):
		how = "take it as null, since its `enrich` looks up a remote table"
	default:
		how = "run `enrich` for it, with the tables as they stood"
	}
	return fmt.Sprintf("stored %s events have no %s: warming and backtests %s", d.Name, d.Fields[slot].Name, how)
}
