package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/eddy/event"
)

// plan is a strategy as its author writes it.
type plan struct {
	name            string
	from, keyFields []string
	steps           []step
	saysOrdered     bool
	saysLateness    *time.Duration
	byArrival       bool
	forget, once    time.Duration
	shape           shape // Of what it emits.
}

func (p *plan) yaml() string {
	text := fmt.Sprintf("kind: strategy\nname: %s\nfrom: [%s]\n", p.name, strings.Join(p.from, ", "))
	say := func(wanted bool, line string) {
		if wanted {
			text += line + "\n"
		}
	}
	say(len(p.keyFields) > 0, "key: ["+strings.Join(p.keyFields, ", ")+"]")
	say(p.saysOrdered, "ordered: true")
	say(p.byArrival, "time: arrival")
	say(p.forget > 0, "forget: "+spell(p.forget))
	say(p.once > 0, "emit: {once: "+spell(p.once)+"}")
	if p.saysLateness != nil {
		say(true, "lateness: "+spell(*p.saysLateness))
	}
	return text + "steps:" + indent(list(p.steps), 2) + "\n"
}

func list(steps []step) (text string) {
	for _, s := range steps {
		text += "\n- " + indent(s.yaml, 2)
	}
	return text
}

func indent(text string, n int) string {
	return strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", n))
}

// shape is what later steps may use of a row.
type shape struct {
	columns []column
	key     []string
	split   bool // It has a Path.
}

func (s shape) has(name string) bool {
	return slices.ContainsFunc(s.columns, func(c column) bool { return c.name == name })
}

func (s shape) of(kinds ...event.Kind) []column {
	return slices.DeleteFunc(slices.Clone(s.columns), func(c column) bool { return !slices.Contains(kinds, c.kind) })
}

func (s *shape) add(columns ...column) {
	for _, c := range columns {
		if !s.has(c.name) {
			s.columns = append(slices.Clip(s.columns), c)
		}
	}
}

// drawer draws a step for rows of a shape, and changes the shape to that of its output.
type drawer func(*world, *shape) step

func (w *world) name(prefix string) string {
	w.names++
	return fmt.Sprint(prefix, w.names)
}

// plan draws a strategy with the given steps, which reads the inputs.
func (w *world) plan(steps ...drawer) *plan {
	return w.planFrom(pick(w.dice, []string{"Ping", "Pong"}, []string{"Ping", "Pong"}, []string{"Ping"}), shape{columns: inputColumns}, steps...)
}

func (w *world) planFrom(from []string, s shape, steps ...drawer) *plan {
	s.key = slices.DeleteFunc(pick(w.dice, []string{"K"}, []string{"K"}, nil, []string{"K", "G"}), func(name string) bool { return !s.has(name) })
	p := &plan{name: w.name("Out"), from: from, keyFields: s.key, saysOrdered: w.oneIn(4), byArrival: w.oneIn(10)}
	if !w.oneIn(4) {
		p.saysLateness = new(w.units(0, 8))
	}
	p.steps = w.steps(&s, steps...)
	p.shape = s
	return p
}

func (w *world) steps(s *shape, drawers ...drawer) (steps []step) {
	for _, draw := range drawers {
		steps = append(steps, draw(w, s))
	}
	return steps
}

func (w *world) condition(s shape) condition {
	switch c := pick(w.dice, s.of(event.KindInt, event.KindBool, event.KindString)...); {
	case c.kind == event.KindBool:
		return condition{c.name, func(r row) bool { return c.of(r).Bool() }}
	case c.kind == event.KindString:
		text := pick(w.dice, "x", "g", "a")
		return condition{fmt.Sprintf("%s != %q", c.name, text), func(r row) bool { return !c.of(r).Equal(event.StringValue(text)) }}
	case w.oneIn(2):
		return condition{c.name + " > 1", func(r row) bool { return !c.of(r).IsNull() && c.of(r).Int() > 1 }}
	default:
		n := pick[int64](w.dice, 2, 3)
		return condition{fmt.Sprintf("%s %% %d != 1", c.name, n), func(r row) bool { return c.of(r).IsNull() || c.of(r).Int()%n != 1 }}
	}
}

var (
	numbers = []event.Kind{event.KindInt, event.KindDecimal, event.KindFloat}
	amounts = append([]event.Kind{event.KindDuration}, numbers...)
	sorts   = append([]event.Kind{event.KindString}, amounts...)
	scalars = append([]event.Kind{event.KindBool}, sorts...)

	functions = []struct {
		name  string
		takes []event.Kind
	}{
		{"count", scalars}, {"sum", amounts}, {"avg", amounts}, {"min", sorts}, {"max", sorts}, {"first", scalars},
		{"last", scalars}, {"distinct", scalars}, {"median", amounts}, {"percentile", amounts}, {"stddev", numbers},
		{"all", []event.Kind{event.KindBool}}, {"any", []event.Kind{event.KindBool}}, {"list", scalars},
	}
)

func (w *world) aggregate(function string, of column) aggregate {
	a := aggregate{name: w.name("Agg"), function: function, of: &of, fraction: "0.5"}
	if function == "percentile" {
		a.fraction = pick(w.dice, "0.95", "0", "1", "0.25", "0.333333333333333333")
	}
	return a
}

// window draws groups and aggregates. It always counts, so that later steps have an int to work on.
func (w *world) window(s *shape, summary bool) window {
	win := window{aggregates: []aggregate{{name: w.name("Rows"), function: "count"}}}
	if s.has("G") && !slices.Contains(s.key, "G") && w.oneIn(4) {
		win.by = []string{"G"}
	}
	for range w.between(0, 5) {
		f := pick(w.dice, functions...)
		if choices := s.of(f.takes...); len(choices) > 0 {
			a := w.aggregate(f.name, pick(w.dice, choices...))
			if w.oneIn(4) {
				a.where = new(w.condition(*s))
			}
			win.aggregates = append(win.aggregates, a)
		}
	}
	if summary {
		s.columns, s.split = nil, false
		for _, name := range slices.Concat(s.key, win.by) {
			s.add(column{name, event.KindString})
		}
	}
	for _, a := range win.aggregates {
		if a.kind() != event.KindFloat { // Its last bits may differ from the model's, and must not spread.
			s.add(column{a.name, a.kind()})
		}
	}
	return win
}

func drawSlidingCount(w *world, s *shape) step {
	return w.window(s, false).slidingCount(pick(w.dice, 1, 2, 3, 7, 20, 40), w.oneIn(3))
}

func drawSlidingTime(w *world, s *shape) step {
	return w.window(s, false).slidingTime(w.units(1, pick(w.dice, 8, 8, 80)), w.oneIn(3))
}

func drawLandmark(w *world, s *shape) step {
	var reset *condition
	if !w.oneIn(3) {
		reset = new(w.condition(*s))
	}
	return w.window(s, false).landmark(reset, w.oneIn(3))
}

func drawTumblingCount(w *world, s *shape) step {
	return w.window(s, true).tumblingCount(w.between(1, 5))
}

func drawTumblingTime(w *world, s *shape) step { return w.aligned(s, w.units(1, 8), 0) }

func drawHopping(w *world, s *shape) step { return w.aligned(s, w.units(1, 4), w.units(1, 7)) }

func (w *world) aligned(s *shape, every, overlap time.Duration) step {
	g := grid{size: every + overlap, every: every, zone: time.UTC}
	if w.oneIn(3) {
		g.offset = w.units(1, 7) % every
	}
	return w.window(s, true).aligned(g.yaml(), g.spans)
}

func drawAlignFirst(w *world, s *shape) step {
	size := w.units(1, 8)
	return w.window(s, true).fromFirstRow("tumbling\nalign: first\nsize: "+spell(size), func(row) time.Duration { return size })
}

func drawSizeField(w *world, s *shape) step {
	if !s.has("Hold") {
		return drawAlignFirst(w, s)
	}
	return w.window(s, true).fromFirstRow("tumbling\nsize: Hold", func(r row) time.Duration {
		return time.Duration(r.fields["Hold"].Int()) * time.Second
	})
}

func drawSession(w *world, s *shape) step { return w.window(s, true).session(w.units(1, 6)) }

func drawFilter(w *world, s *shape) step { return filter(w.condition(*s)) }

func drawLet(w *world, s *shape) step {
	c, name := pick(w.dice, s.of(event.KindInt, event.KindDecimal)...), w.name("Twice")
	s.add(column{name, c.kind})
	return doubled(name, c)
}

func drawPattern(w *world, s *shape) step {
	p := pattern{within: w.units(1, pick(w.dice, 10, 40))}
	condition := func() condition {
		if len(p.stages) == 0 || !w.oneIn(3) {
			return w.condition(*s)
		}
		name := pick(w.dice, s.of(event.KindInt, event.KindString)...).name
		earlier, same := pick(w.dice, p.stages...).name+"."+name, w.oneIn(2)
		return condition{name + map[bool]string{true: " == ", false: " != "}[same] + earlier, func(r row) bool {
			return r.fields[name].Equal(r.fields[earlier]) == same
		}}
	}
	for i := range w.between(1, 3) {
		st := stage{name: w.name("Stage"), when: condition(), times: pick(w.dice, 1, 1, 1, 2, 3)}
		for i > 0 && len(st.unless) < 2 && w.oneIn(4) {
			st.unless = append(st.unless, condition())
		}
		p.stages = append(p.stages, st)
	}
	if p.repeat = w.oneIn(4); !p.repeat && w.oneIn(3) {
		p.silence = append(p.silence, condition())
	}
	return p.step()
}

func drawPlain(w *world, s *shape) step {
	return pick(w.dice, drawFilter, drawLet, drawSlidingCount, drawSlidingTime, drawLandmark, drawTumblingCount,
		drawTumblingTime, drawHopping, drawAlignFirst, drawSizeField, drawSession, drawPattern)(w, s)
}

func drawAny(w *world, s *shape) step {
	return pick(w.dice, drawPlain, drawPlain, drawPlain, drawPlain, drawSplit, drawJoin)(w, s)
}

func (w *world) path(s *shape) []step {
	return w.steps(s, pick(w.dice, []drawer{drawFilter}, []drawer{drawPlain}, []drawer{drawFilter, drawPlain}, []drawer{drawLet})...)
}

func drawSplit(w *world, s *shape) step {
	if s.split {
		return drawPlain(w, s)
	}
	other := *s
	left, right := w.path(s), w.path(&other)
	s.add(other.columns...)
	s.split = true
	return split(left, right)
}

func drawJoin(w *world, s *shape) step {
	other := *s
	j := join{primary: w.path(s), secondary: w.path(&other), name: w.name("Taken"), optional: w.oneIn(3)}
	j.taken = other.of(event.KindInt)[0].name
	if s.has("G") && other.has("G") && w.oneIn(2) {
		j.match = []string{"G"}
	}
	switch w.evenly(3) {
	case 1:
		j.keepRows = w.between(1, 3)
	case 2:
		j.keepFor = w.units(1, 6)
	}
	s.add(column{j.name, event.KindInt})
	return j.step()
}
