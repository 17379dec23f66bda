package project

import (
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
)

// maxChanges is how many definitions one test may apply. Each assembles the project again.
const maxChanges = 100

func parseTime(s string) (event.Time, error) {
	v, err := codec.ParseValue(&event.Field{Type: event.Type{Kind: event.KindTime}}, s, nil)
	if err != nil || v.IsNull() {
		return 0, advice{quote(s) + " is not a time that has one reading", "write it as 2026-03-04T10:00:00Z"}
	}
	return v.Time(), nil
}

func (a *assembler) test(t *Test) {
	if start, err := parseTime(t.root.text("start").Value); err == nil {
		t.Start = &start
	}
	steps := t.root.get("steps")
	if steps == nil {
		return
	}
	current, changes := a, 0
	for _, n := range steps.items {
		step, ok := TestStep{Pos: n.Pos}, !n.flawed()
		if n.has("apply") && !n.bad {
			if changes++; changes > maxChanges {
				a.At(n.key("apply"), "a test applies at most "+plural(maxChanges, "definition"), "split it")
			} else {
				current, step.Apply = current.apply(n.get("apply"))
			}
			if step.Apply == nil { // The project is unknown from here on.
				t.Broken, t.Steps = true, append(t.Steps, TestStep{Pos: n.Pos, Broken: true})
				return
			}
		}
		if !n.bad {
			ok = current.testStep(&step, n) && ok
			ok = current.expectations(&step, n) && ok
		}
		if !ok {
			t.Broken, step = true, TestStep{Pos: n.Pos, Broken: true}
		}
		t.Steps = append(t.Steps, step)
	}
}

// apply assembles the project again, with a definition added or in place of the one of its kind and name.
func (a *assembler) apply(n *node) (*assembler, *Change) {
	name := n.text("name")
	if !name.Set() || n.section == nil {
		return a, nil
	}
	kind := n.section.name
	if kind == "test" || kind == "connection" {
		a.At(n.text("kind"), "a test cannot apply "+article(kind), "give it a document of its own")
		return a, nil
	}
	applied := source{node: n, yaml: string(n.data().JSON())}
	sources := slices.DeleteFunc(slices.Clone(a.sources), func(s source) bool { return s.section.name == "test" })
	if i := slices.IndexFunc(sources, func(s source) bool { return s.section == n.section && s.text("name").Value == name.Value }); i >= 0 {
		sources[i] = applied
	} else {
		sources = append(sources, applied)
	}
	changed := a.assemble(sources)
	return changed, &Change{kind, name, changed.Project}
}

func (a *assembler) testStep(step *TestStep, n *node) bool {
	step.Send, step.Rows, step.Source = n.text("send"), n.text("rows"), n.text("source").Value
	step.Advance, step.Restart, step.Data = n.duration("advance"), n.flag("restart"), allData(n.get("data"))
	for status := range event.Status(event.Statuses) {
		if status.String() == n.text("status").Value {
			step.Status = status
		}
	}
	switch {
	case step.Send.Set():
		if !n.has("data") {
			step.Data = []Data{{Kind: event.KindObject, Pos: step.Send.Pos}}
		}
		return a.isEvent(step.Send)
	case step.Rows.Set():
		return resolve[Table](a, "table", step.Rows) != nil
	}
	return true
}

func (a *assembler) expectations(step *TestStep, n *node) bool {
	ok := true
	for name, events := range n.get("expect").entries {
		ok = a.isEvent(name) && a.isEmitted(name) && ok
		step.Expect = append(step.Expect, Expected{name, allData(events)})
	}
	for name, calls := range n.get("calls").entries {
		ok = resolve[Agent](a, "agent", name) != nil && ok
		step.Calls = append(step.Calls, Expected{name, allData(calls)})
	}
	for name := range n.get("counts").entries {
		ok = resolve[Strategy](a, "strategy", name) != nil && ok
		step.Counts = append(step.Counts, Counts{name, n.get("counts").named(name.Value)})
	}
	return ok
}

// isEmitted refuses an expectation that could never fail, or never be met.
func (a *assembler) isEmitted(name Text) bool {
	mayPublish := func(g *Agent) bool {
		return g.Broken || slices.ContainsFunc(g.Do, func(action Action) bool {
			return action.Broken || action.Handler.Set() || action.Publish != nil && action.Publish.Target.Value == name.Value
		})
	}
	if a.emitters[name.Value] != nil || len(a.unreadable) > 0 || slices.ContainsFunc(a.Agents, mayPublish) ||
		slices.ContainsFunc(a.Strategies, func(s *Strategy) bool { return s.Broken }) {
		return true
	}
	a.At(name, "no strategy or agent emits "+name.Value, "expect lists what the project emits; status checks what the test sends")
	return false
}

func allData(n *node) (all []Data) {
	for _, item := range n.each() {
		all = append(all, item.data())
	}
	return all
}
