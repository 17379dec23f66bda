package project

import (
	"fmt"
	"slices"
	"strings"
)

// maxOpenWindows is how many hopping windows one row may enter.
const maxOpenWindows = 10_000

// emit reads what a strategy emits, which others need before they can listen.
func (a *assembler) emit(s *Strategy) {
	n := s.root.get("emit")
	s.Emit = Emit{Event: n.text("event").or(s.Name.Value, s.Name), Fields: n.named("fields"), Once: n.duration("once")}
	s.Shadow = s.root.flag("shadow")
	s.Broken = s.root.partial || slices.ContainsFunc([]string{"from", "key", "emit"}, func(key string) bool { return s.root.written(key).flawed() })
	if written := n.written("event"); written.flawed() {
		a.unreadable[written.Value] = true
	}
	name := s.Emit.Event.Value
	if others := a.emitters[name]; others != nil && a.Event(name) == nil {
		s.Broken = true
		if !a.unreadable[name] {
			a.At(s.Emit.Event, fmt.Sprintf("the strategy %s (%s) emits %s too, and nothing says what fields it has", others[0].Name.Value, others[0].Name.Pos, name),
				"add an event document named "+name+", or emit another event")
		}
	}
	a.emitters[name] = append(a.emitters[name], s)
}

func (a *assembler) strategy(s *Strategy) {
	n := s.root
	from, all := a.listenable(n.texts("from"))
	s.From, s.Key, s.Broken = from, n.texts("key"), s.Broken || !all
	s.ByArrival, s.Ordered = n.text("time").Value == "arrival", n.flag("ordered")
	s.Lateness, s.Forget = n.duration("lateness"), n.duration("forget")
	s.Steps = a.steps(n.written("steps"))
	a.checkLookups(s.Steps, false)
}

// steps keeps a Broken step in the place of each bad one, or of a bad list, since the row is unknown from there on.
func (a *assembler) steps(n *node) (steps []Step) {
	switch {
	case n == nil:
		return nil
	case n.bad:
		return []Step{{Pos: n.Pos, Broken: true}}
	}
	for _, item := range n.items {
		steps = append(steps, a.step(item))
	}
	return steps
}

func (a *assembler) step(n *node) Step {
	s := Step{Label: n.text("label").Value, Pos: n.Pos, Text: string(n.data().Without("label").Without("split").Without("join").JSON())}
	sound := !n.bad && a.clean(func() {
		switch n.section.keys[0].name {
		case "filter":
			s.Filter = new(n.text("filter"))
		case "let":
			s.Let = n.named("let")
		case "lookup":
			table := n.text("lookup")
			s.Lookup = &Lookup{Table: table, Key: n.texts("key"), As: n.text("as").or(localName(table.Value), table), Required: n.flag("required")}
		case "window":
			s.Window = a.window(n)
		case "pattern":
			s.Pattern = a.pattern(n)
		case "join":
			s.Join = a.join(n)
		}
	})
	// A mistake in a path marks only the step that has it.
	if paths := n.get("join"); s.Join != nil {
		s.Join.Primary, s.Join.Secondary = a.steps(paths.written("primary")), a.steps(paths.written("secondary"))
	}
	for name, path := range n.get("split").entries {
		s.Split = append(s.Split, Path{name, a.steps(path)})
	}
	if !sound || n.flawed() {
		s.abandon()
	}
	return s
}

func (s *Step) abandon() { *s = Step{Label: s.Label, Pos: s.Pos, Broken: true} }

// checkLookups abandons each lookup whose table cannot answer it.
func (a *assembler) checkLookups(steps []Step, mayBeRemote bool) {
	for i := range steps {
		s := &steps[i]
		for _, path := range s.Split {
			a.checkLookups(path.Steps, mayBeRemote)
		}
		if s.Join != nil {
			a.checkLookups(s.Join.Primary, mayBeRemote)
			a.checkLookups(s.Join.Secondary, mayBeRemote)
		}
		if s.Lookup == nil {
			continue
		}
		t := resolve[Table](a, "table", s.Lookup.Table)
		if t != nil && t.Connection.Set() && !mayBeRemote {
			a.At(s.Lookup.Table, t.Name.Value+" lives elsewhere, so only enrich and agents may look it up", "look it up in the event's enrich, which stores the answer")
			t = nil
		}
		if t == nil || !a.fitsKey(t, s.Lookup.Key) {
			s.abandon()
		}
	}
}

func (a *assembler) fitsKey(t *Table, key []Text) bool {
	if !t.Broken && len(key) != len(t.Key) {
		a.At(key[0], fmt.Sprintf("the key of %s has %s, not %d", t.Name.Value, plural(len(t.Key), "field"), len(key)), "give a value for each of ["+strings.Join(values(t.Key), ", ")+"]")
		return false
	}
	return !t.Broken
}

func (a *assembler) window(n *node) *Window {
	w := &Window{
		Kind: n.text("window"), Size: n.size("size"), Every: n.size("every"), Gap: n.duration("gap"), Offset: n.duration("offset"),
		Zone: n.zone("zone"), AlignFirst: n.text("align").Value == "first", Reset: n.text("reset"),
		ExcludeCurrent: n.flag("excludeCurrent"), By: n.texts("by"), Aggregate: n.named("aggregate"),
	}
	size, kind := n.text("size"), w.Kind.Value
	switch {
	case !size.Set() || kind == "":
		return w
	case w.Size.Field != "" && kind != "tumbling":
		a.At(size, "only a tumbling window can take its size from a field", "write a size such as 7d")
	case w.Size.Months != 0 && (kind == "sliding" || w.AlignFirst):
		a.At(size, "months differ in length, so only a window aligned to the clock can count in them", "write days, such as 30d")
	case w.Size.Count != 0 && kind == "hopping":
		a.At(size, "a hopping window's size is a duration", "add a unit, as in 10m; for a key's last rows, use a sliding window")
	case w.Size.Count != 0 && n.get("align") != nil:
		a.At(n.key("align"), "a window that counts rows has nothing to align", "remove align, or give the size a unit")
	case w.Size.Field != "" && n.get("align") != nil && !w.AlignFirst:
		a.At(n.text("align"), "a window that takes its size from a field starts at its first row", "remove align")
	case n.get("every") != nil:
		a.checkEvery(w, n.text("every"))
	}
	for _, key := range []string{"zone", "offset"} {
		if kind == "tumbling" && n.get(key) != nil && (w.Size.Count != 0 || w.Size.Field != "" || w.AlignFirst) {
			a.At(n.key(key), key+" is only for a window aligned to the clock", "remove it, or use a duration as the size, without align: first")
		}
	}
	return w
}

func (a *assembler) checkEvery(w *Window, written Text) {
	size, every := int64(w.Size.Length), int64(w.Every.Length)
	if w.Size.Months != 0 {
		size, every = int64(w.Size.Months), int64(w.Every.Months)
	}
	switch {
	case every == 0 && w.Size.Months != 0:
		a.At(written, "the size is in months, so every must be too", "write months, such as 1mo, or give the size in days")
	case every == 0:
		a.At(written, "the size is a duration, so every must be one too", "write a duration such as 5m or 1d")
	case every > size:
		a.At(written, "every is longer than size, so rows between the windows would be in none", "swap them, or shorten every")
	case (size-1)/every >= maxOpenWindows:
		a.At(written, fmt.Sprintf("each row would be in %d windows, and the limit is %d", (size-1)/every+1, maxOpenWindows), "lengthen every, or use a sliding window")
	}
}

func (a *assembler) join(n *node) *Join {
	j := &Join{Match: n.texts("match"), Take: n.named("take"), Keep: n.size("keep"), Optional: n.flag("optional")}
	if j.Keep.Months != 0 || j.Keep.Field != "" {
		a.At(n.text("keep"), "keep is a count or a fixed duration", "write a count such as 3, or a duration such as 30d")
	}
	return j
}

func (a *assembler) pattern(n *node) *Pattern {
	p, stages, names := &Pattern{Within: n.duration("within")}, n.get("pattern"), map[string]Pos{}
	if stages == nil {
		return p
	}
	for i, item := range stages.items {
		if item.bad {
			continue
		}
		s := Stage{Name: item.text("name"), When: item.text("when"), Not: item.text("not"), Times: max(item.number("times"), 1), Repeat: item.flag("repeat")}
		if i == 0 && s.Not.Set() {
			a.At(item.key("not"), "a pattern cannot begin with not, as no row would start it", "begin with the row after which nothing must come")
		}
		if s.Repeat && i < len(stages.items)-1 {
			a.At(item.key("repeat"), "only the last stage can repeat", "to take several rows here, use times")
		}
		if first, ok := names[s.Name.Value]; ok {
			a.At(s.Name, fmt.Sprintf("the stage at line %d is named %s too", first.Line, s.Name.Value), "rename one of them")
		} else if s.Name.Set() {
			names[s.Name.Value] = s.Name.Pos
		}
		p.Stages = append(p.Stages, s)
	}
	return p
}

// checkCycles reports each way in which a strategy would read what it emits, and marks the strategies on it.
func (a *assembler) checkCycles() {
	var path []*Strategy
	onPath, done := map[*Strategy]int{}, map[*Strategy]bool{}
	var visit func(*Strategy)
	visit = func(s *Strategy) {
		onPath[s], path = len(path), append(path, s)
		for _, from := range s.From {
			for _, upstream := range a.emitters[from.Value] {
				if start, cycle := onPath[upstream]; cycle && !upstream.Shadow {
					a.reportCycle(from, path[start:])
				} else if !done[upstream] && !upstream.Shadow {
					visit(upstream)
				}
			}
		}
		delete(onPath, s)
		done[s], path = true, path[:len(path)-1]
	}
	for _, s := range a.Strategies {
		if !done[s] {
			visit(s)
		}
	}
}

// reportCycle takes strategies of which each reads the next, and the last the first.
func (a *assembler) reportCycle(from Text, cycle []*Strategy) {
	names := []string{cycle[0].Name.Value}
	for _, s := range slices.Backward(cycle) {
		s.Broken, names = true, append(names, s.Name.Value)
	}
	fix := "remove one link, or emit under another name"
	if len(cycle) == 1 {
		fix = "a strategy emits an event of its own name: rename it, or set emit's event"
	}
	a.At(from, "strategies cannot feed themselves: "+strings.Join(names, " → "), fix)
}
