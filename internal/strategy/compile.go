package strategy

import (
	"fmt"
	"slices"
	"strings"

	"example.com/eddy/event"
	"example.com/eddy/internal/expr"
	"example.com/eddy/internal/project"
)

// Compile returns an empty strategy, and adds to the catalog what it emits. The
// strategies that it reads must be in the catalog already. It can run only if
// the catalog has no diagnostics.
func Compile(def *project.Strategy, catalog *Catalog, out Output) *Strategy {
	s := &Strategy{Name: def.Name.Value, Shadow: def.Shadow, forget: def.Forget.Value, out: out, due: event.End}
	s.arrival, s.keys = event.Beginning, keys{dictionary: newDictionary(), sweepAt: SweepFloor, sweepFloor: SweepFloor}
	c := newCompiler(catalog, s)
	if t := catalog.Tracer; t != nil && (t.Only == "" || t.Only == s.Name) {
		s.trace = &trace{Tracer: t, s: s, probes: map[*project.Step]*probe{}}
	}
	scope := c.from(def.From, def.Broken)
	keySlots := c.keyOf(def, scope)
	c.source(def, scope)
	c.descend(def)
	row := scope
	for i := range def.Steps {
		c.top = i + 1
		place, stateless := c.tail, len(s.keepers) == 0
		if row = c.chain(def.Steps[i:i+1], row); stateless {
			c.placeEntrance(place, def.Steps[:i])
		}
	}
	place, stateless := c.tail, len(s.keepers) == 0
	if c.emit(def, row); stateless {
		c.placeEntrance(place, def.Steps)
	}
	c.close()
	s.env.Row = make([]event.Value, c.slots)
	for _, g := range c.gatherings {
		g.bind(s.env.Row)
	}
	for _, in := range s.inputs {
		c.load(in, scope, keySlots)
	}
	c.setClock(def)
	c.identify(def)
	catalog.Emitters[s.Emits.Name] = append(catalog.Emitters[s.Emits.Name], s)
	return s
}

// from returns the row that the strategy's events make.
func (c *compiler) from(events []project.Text, open bool) *expr.Scope {
	var shapes []*expr.Scope
	var names []project.Text
	for _, name := range events {
		d := c.Events[name.Value]
		if open = open || d == nil || c.Incomplete[name.Value]; d != nil {
			c.s.inputs = append(c.s.inputs, &Input{Strategy: c.s, Event: d, index: len(c.s.inputs)})
			shape := scopeOf(d.Fields)
			c.hideSecrets(d, shape)
			shape.SensitiveID = d.Sensitive(d.IDSlot)
			shape.SensitiveReference = d.Sensitive(d.ReferenceSlot) || slices.ContainsFunc(c.Emitters[d.Name], (*Strategy).SensitiveKey)
			shapes, names = append(shapes, shape), append(names, name)
		}
	}
	scope := c.union(shapes, func(i int, field string, had, has event.Type) {
		c.Diagnostics.At(names[i],
			fmt.Sprintf("%s has the type %s in %s, but %s in an event before it", field, has, names[i].Value, had),
			"give the field one type in all these events, or another name in one of them (`column` keeps its name in the input)")
	})
	scope.Open = open
	return scope
}

func scopeOf(fields event.Schema) *expr.Scope {
	scope := &expr.Scope{}
	for slot, f := range fields {
		scope.Vars = append(scope.Vars, expr.Var{Field: f, Slot: slot})
	}
	return scope
}

// keyOf compiles the key, and returns the slots that it reads.
func (c *compiler) keyOf(def *project.Strategy, scope *expr.Scope) (slots []int) {
	k := &c.s.keys
	var names []string
	summary := &expr.Scope{}
	for _, written := range def.Key {
		e, name := c.field(written, scope)
		if summary.Find(name.Value) != nil {
			c.Diagnostics.At(written, "the key already has a field called "+name.Value, "leave one out")
		}
		f := fieldOf(e)
		f.Name, c.keyNames = name.Value, append(c.keyNames, written.Value)
		summary.Vars = append(summary.Vars, expr.Var{Field: f, Broken: e.Broken})
		k.sensitive = k.sensitive || e.Sensitive
		k.read, names, slots = k.read.with(e), append(names, name.Value), append(slots, e.Reads...)
	}
	c.s.keyFields = fieldsOf(summary)
	c.key, k.fields, k.values = summary.Vars, strings.Join(names, ","), make([]event.Value, len(names))
	k.paths = c.keyNames
	return slots
}

// load settles how an event fills the frame, once it is known which slots are read.
func (c *compiler) load(in *Input, row *expr.Scope, keySlots []int) {
	in.Reads = make([]bool, len(in.Event.Fields))
	in.load = c.bring(scopeOf(in.Event.Fields), row, func(slot int) { in.Reads[slot] = true })
	for _, a := range in.load {
		if slices.Contains(keySlots, a.to) {
			in.loadKey = append(in.loadKey, a)
		}
	}
	in.load = in.load.merged()
	if ref := in.Event.ReferenceSlot; c.readsEvent && ref != event.NoSlot {
		in.Reads[ref] = true
	}
}

// setClock decides how the strategy goes by time, from its steps and from what feeds it.
func (c *compiler) setClock(def *project.Strategy) {
	s := c.s
	s.clock = clock{
		byArrival: def.ByArrival, untimed: true,
		ceiling: event.End, cap: event.End, bound: event.End, backlogs: map[string]event.Time{}, historyUntil: event.Beginning, answeredUntil: event.Beginning,
		newest: event.Beginning, released: event.Beginning, watermark: event.Beginning, now: event.Beginning,
	}
	sources := 0
	for _, in := range s.inputs {
		emitters := c.Emitters[in.Event.Name]
		sources += max(len(emitters), 1)
		s.untimed = s.untimed && in.Event.TimeSlot == event.NoSlot
		for _, up := range emitters {
			s.untimed = s.untimed && up.untimed
			s.ancestors = include(s.ancestors, up, up.ancestors)
			s.upstream = include(s.upstream, up, up.upstream)
		}
	}
	if s.byArrival {
		s.untimed, s.upstream = true, nil // The times of what comes from upstream mean nothing here.
	}
	s.ordered = def.Ordered || len(s.timers) > 0 || slices.ContainsFunc(s.upstream, (*Strategy).Ordered) && sources > 1
	for _, up := range s.ancestors {
		s.chained = s.chained || up.ordered
		up.chained = up.chained || s.ordered || s.byArrival
	}
	switch {
	case def.Lateness.Set():
		s.lateness = def.Lateness.Value
	case !s.ordered:
		s.lateness = immediateLateness
	case !s.untimed:
		s.lateness = orderedLateness
	}
}

// include adds to list those of up and beyond that are not in it yet.
func include(list []*Strategy, up *Strategy, beyond []*Strategy) []*Strategy {
	for _, s := range append(slices.Clone(beyond), up) {
		if !slices.Contains(list, s) {
			list = append(list, s)
		}
	}
	return list
}
