package strategy

import (
	"fmt"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/expr"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/window"
)

// window compiles a window step. One that gives summaries starts a new row.
func (c *compiler) window(n node, def *project.Window, scope *expr.Scope) *expr.Scope {
	w := windowStep{node: n, dictionary: newDictionary()}
	kind := def.Kind.Value
	after := cloneScope(scope)
	summarises := kind != "sliding" && kind != "landmark"
	if summarises {
		after = &expr.Scope{NoEvent: true, Summarised: slices.Clone(scope.Summarised)}
		for _, v := range scope.Vars {
			after.Summarised = append(after.Summarised, v.Name)
		}
		w.summarySlot = c.slots
		for _, part := range c.key {
			after.Vars = append(after.Vars, expr.Var{Field: part.Field, Slot: c.slots, Broken: part.Broken})
			c.slots++
		}
	}
	for _, written := range def.By {
		e, name := c.field(written, scope)
		if e.Slot != event.NoSlot && slices.Contains(c.keyNames, written.Value) {
			continue // The key divides the rows by it already.
		}
		if w.by = w.by.with(e); summarises {
			c.add(after, name, fieldOf(e), e.Broken)
		}
	}
	w.values = make([]event.Value, len(w.by))
	list := c.aggregates(&w, def.Aggregate, scope, after)

	switch {
	case kind == "sliding":
		st := &slidingStep{windowStep: w, sliding: window.NewSliding(list, len(w.inputs.values), def.Size.Count, def.Size.Length, def.ExcludeCurrent)}
		st.window = st.sliding
		c.link(st, &st.node)
	case kind == "landmark":
		st := &landmarkStep{w, window.NewRunning(list), null.Eval, def.ExcludeCurrent}
		if st.window = st.running; def.Reset.Set() {
			st.reset = c.condition(def.Reset, scope).Eval
		}
		c.link(st, &st.node)
	case def.Size.Count > 0:
		st := &countStep{w, window.NewRunning(list), uint64(def.Size.Count)}
		st.window = st.running
		c.link(st, &st.node)
	default:
		c.timed(&timedStep{windowStep: w}, def, list, scope, after)
	}
	return after
}

// aggregates compiles a window's aggregates. Those of one plain field share an input.
func (c *compiler) aggregates(w *windowStep, defs []project.Named, scope, after *expr.Scope) (list []window.Aggregate) {
	var inputs projection
	w.resultSlot, w.resultCount = c.slots, len(defs)
	for _, def := range defs {
		a, mistakes := expr.CompileAggregate(def.Value.Value, scope)
		c.report(def.Value, mistakes)
		c.add(after, def.Name, derived(a.Type, a.Arg != nil && a.Arg.Sensitive), a.Broken)
		if a.Broken {
			continue
		}
		one := window.Aggregate{Name: def.Name.Value, Func: a.Func, Input: window.EveryRow, Fraction: a.Fraction}
		if a.Arg != nil {
			one.Kind = a.Arg.Type.Kind
		}
		if e := c.input(a); e != nil {
			one.Input = slices.IndexFunc(inputs, func(in assignment) bool { return in.from == e.Slot && e.Slot != event.NoSlot })
			if one.Input < 0 {
				one.Input, inputs = len(inputs), inputs.with(e)
			}
		}
		list = append(list, one)
	}
	if p := w.node.probe; p != nil { // One more aggregate lists the rows, so the window itself says which it holds.
		list = append(list, window.Aggregate{Func: "list", Input: len(inputs), Kind: event.KindObject, Wanted: &p.watching})
		inputs, w.resultCount = inputs.with(c.enlist(p, scope)), w.resultCount+1
	}
	w.inputs = c.gather(inputs)
	return list
}

// input returns what an aggregate takes from a row, null where it takes nothing; or nil if it counts every row.
func (c *compiler) input(a *expr.Aggregate) *expr.Expr {
	if a.Arg != nil {
		c.use(a.Arg)
	}
	if a.Where == nil {
		return a.Arg
	}
	where, value := c.use(a.Where).Eval, a.Where.Eval
	if a.Arg != nil {
		value = a.Arg.Eval
	}
	return &expr.Expr{Slot: event.NoSlot, Eval: func(env *expr.Env) event.Value {
		if !where(env).Bool() {
			return event.Value{}
		}
		return value(env)
	}}
}

func (c *compiler) timed(st *timedStep, def *project.Window, list []window.Aggregate, scope, after *expr.Scope) {
	for _, name := range []string{"WindowStart", "WindowEnd"} {
		if after.Find(name) != nil {
			c.Diagnostics.At(def.Kind, "this window adds "+name+", and its summary already has a field of that name",
				"give that field another name first, with let")
			after.Open = true
			return
		}
		c.add(after, project.Text{Value: name}, derived(event.Type{Kind: event.KindTime}, false), false)
	}
	// A straggler that could reach a closed window, by itself or through an open
	// one, is no more than twice the size behind.
	switch size := def.Size; {
	case def.Kind.Value == "session":
		st.timed, st.length, st.add = window.NewTimed(list, 2*def.Gap.Value), def.Gap.Value, st.addSession
	case size.Field != "":
		st.timed, st.seconds, st.add = window.NewTimed(list, window.Forever), c.seconds(size, scope), st.addSized
	case def.AlignFirst:
		st.timed, st.length, st.add = window.NewTimed(list, 2*size.Length), size.Length, st.addFirst
	default:
		every := size
		if def.Kind.Value == "hopping" {
			every = def.Every
		}
		st.grid = window.NewGrid(period(size), period(every), def.Zone, def.Offset.Value)
		st.timed, st.length, st.add = window.NewTimed(list, 0), st.grid.Reach(), st.addAligned
	}
	st.window = st.timed
	c.link(st, &st.node)
}

func period(size project.Size) window.Period {
	return window.Period{Length: size.Length, Months: size.Months}
}

// seconds compiles the field that gives a window its size.
func (c *compiler) seconds(size project.Size, scope *expr.Scope) func(*expr.Env) event.Value {
	name := project.Text{Value: size.Field, Pos: size.Pos}
	e, _ := c.field(name, scope)
	if kind := e.Type.Kind; !e.Broken && kind != event.KindInt && kind != event.KindDecimal && kind != event.KindDuration {
		c.Diagnostics.At(name, fmt.Sprintf("a window's size is a number of seconds, and %s has the type %s", size.Field, e.Type),
			"name an int, decimal or duration field")
	}
	return e.Eval
}
