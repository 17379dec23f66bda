package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/eddy/event"
)

// window is what every kind of window has.
type window struct {
	by         []string
	aggregates []aggregate
}

func (w window) yaml(head string) string {
	if len(w.by) > 0 {
		head += "\nby: [" + strings.Join(w.by, ", ") + "]"
	}
	head = "window: " + head + "\naggregate:"
	for _, a := range w.aggregates {
		head += "\n  " + a.String()
	}
	return head
}

// report passes on r with the aggregates of rows, or fails it.
func (w window) report(s *modelStrategy, r row, rows []row, pass func(row)) {
	results := fields{}
	for _, a := range w.aggregates {
		v, ok := a.over(rows)
		if !ok {
			s.failures++
			return
		}
		results[a.name] = v
	}
	pass(r.with(results))
}

func (w window) summarise(s *modelStrategy, at event.Time, bounds fields, rows []row, pass func(row)) {
	w.report(s, row{time: at, fields: s.key.fields}.with(rows[0].fields.only(w.by)).with(bounds), rows, pass)
}

// rolling is a window that passes every row. Given the earlier rows and a new one, covered
// returns which of them it holds before and after adding the new one.
func (w window) rolling(head string, excludeCurrent bool, covered func(s *modelStrategy, earlier []row, r row) (before, after []row)) step {
	if excludeCurrent {
		head += "\nexcludeCurrent: true"
	}
	return step{yaml: w.yaml(head), start: func(s *modelStrategy, pass func(row)) func(row) {
		id := s.number()
		return func(r row) {
			all := stateOf[[]row](s, id, r.fields.only(w.by))
			before, rows := covered(s, slices.Clip(*all), r)
			if *all = append(*all, r); excludeCurrent {
				rows = before
			}
			w.report(s, r, rows, pass)
		}
	}}
}

func lastOf(rows []row, n int) []row { return rows[max(len(rows)-n, 0):] }

func (w window) slidingCount(size int, excludeCurrent bool) step {
	return w.rolling(fmt.Sprint("sliding\nsize: ", size), excludeCurrent, func(_ *modelStrategy, earlier []row, r row) (_, _ []row) {
		return lastOf(earlier, size), lastOf(append(earlier, r), size)
	})
}

func (w window) slidingTime(size time.Duration, excludeCurrent bool) step {
	return w.rolling("sliding\nsize: "+spell(size), excludeCurrent, func(s *modelStrategy, earlier []row, r row) (_, _ []row) {
		newest := max(r.time, s.passed)
		for _, e := range earlier {
			newest = max(newest, e.time)
		}
		out := func(e row) bool { return newest.Sub(e.time) >= size }
		if out(r) || slices.ContainsFunc(earlier, func(e row) bool { return out(e) && r.time.Sub(e.time) < size }) {
			s.late = true
		}
		return slices.DeleteFunc(inTimeOrder(earlier), out), slices.DeleteFunc(inTimeOrder(append(earlier, r)), out)
	})
}

func (w window) landmark(reset *condition, excludeCurrent bool) step {
	head := "landmark"
	if reset != nil {
		head += "\nreset: " + reset.text
	}
	return w.rolling(head, excludeCurrent, func(_ *modelStrategy, earlier []row, r row) (_, _ []row) {
		var rows []row
		for _, e := range append(earlier, r) {
			if reset != nil && reset.holds(e) {
				rows = nil
			}
			rows = append(rows, e)
		}
		return rows[:len(rows)-1], rows
	})
}

func (w window) tumblingCount(size int) step {
	return step{yaml: w.yaml(fmt.Sprint("tumbling\nsize: ", size)), start: func(s *modelStrategy, pass func(row)) func(row) {
		id := s.number()
		return func(r row) {
			all := stateOf[[]row](s, id, r.fields.only(w.by))
			if *all = append(*all, r); len(*all)%size == 0 {
				w.summarise(s, r.time, nil, lastOf(*all, size), pass)
			}
		}
	}}
}

// span is the times in [start, end).
type span struct{ start, end event.Time }

func (a span) overlaps(b span) bool { return a.start < b.end && b.start < a.end }

func (a span) fields() fields {
	return fields{"WindowStart": event.TimeValue(a.start), "WindowEnd": event.TimeValue(a.end)}
}

// pane is one window that time closes.
type pane struct {
	span
	rows     []row
	closed   bool
	deadline *deadline
}

// timed is a step whose windows close by time, at the moment when it takes a row.
type timed struct {
	window
	*modelStrategy
	id    int
	out   func(row)
	fired event.Time
	panes *[]*pane // Of the row's group.
}

func (w window) closedByTime(head string, place func(*timed, row)) step {
	return step{yaml: w.yaml(head), waits: true, start: func(s *modelStrategy, pass func(row)) func(row) {
		t := &timed{window: w, modelStrategy: s, id: s.number(), out: pass, fired: event.Beginning}
		return func(r row) {
			t.panes = stateOf[[]*pane](s, t.id, r.fields.only(w.by))
			place(t, r)
		}
	}}
}

func (t *timed) over(a span) bool { return a.end <= max(t.passed, t.fired) }

func (t *timed) open(a span, rows ...row) *pane {
	p := &pane{span: a, rows: rows}
	*t.panes = append(*t.panes, p)
	p.deadline = t.schedule(t.id, a.end, func() {
		p.closed, t.fired = true, max(t.fired, a.end)
		t.summarise(t.modelStrategy, a.end-1, a.fields(), inTimeOrder(p.rows), t.out)
	})
	return p
}

func (t *timed) overlapping(a span) []*pane {
	return slices.DeleteFunc(slices.Clone(*t.panes), func(p *pane) bool { return !p.overlaps(a) })
}

// aligned is tumbling and hopping windows. spans lists those that hold a time, earliest first.
func (w window) aligned(head string, spans func(event.Time) []span) step {
	return w.closedByTime(head, func(t *timed, r row) {
		for _, a := range spans(r.time) {
			i := slices.IndexFunc(*t.panes, func(p *pane) bool { return p.span == a })
			switch {
			case t.over(a):
				t.late = true
			case i >= 0:
				(*t.panes)[i].rows = append((*t.panes)[i].rows, r)
			default:
				t.open(a, r)
			}
		}
	})
}

// fromFirstRow is windows that start at a row and last for as long as size says.
func (w window) fromFirstRow(head string, size func(row) time.Duration) step {
	return w.closedByTime(head, func(t *timed, r row) {
		own, around := span{r.time, r.time.Add(size(r))}, t.overlapping(span{r.time, r.time + 1})
		switch {
		case len(around) > 0 && !around[0].closed:
			around[0].rows = append(around[0].rows, r)
		case own.start == own.end:
			t.summarise(t.modelStrategy, r.time, own.fields(), []row{r}, t.out)
		case t.over(own) || len(t.overlapping(own)) > 0:
			t.late = true
		default:
			t.open(own, r)
		}
	})
}

func (w window) session(gap time.Duration) step {
	return w.closedByTime("session\ngap: "+spell(gap), func(t *timed, r row) {
		if !slices.ContainsFunc(*t.panes, func(p *pane) bool { return !p.closed || p.end.Add(2*gap) > t.passed }) {
			*t.panes = nil
		}
		whole := span{r.time, r.time.Add(gap)}
		touched := t.overlapping(whole)
		if slices.ContainsFunc(touched, func(p *pane) bool { return p.closed }) || len(touched) == 0 && t.over(whole) {
			t.late = true
			return
		}
		var rows []row
		opened := t.opened + 1
		for _, p := range touched {
			whole, rows = span{min(whole.start, p.start), max(whole.end, p.end)}, append(rows, p.rows...)
			opened = min(opened, p.deadline.opened)
			*t.panes = without(*t.panes, p)
			t.cancel(p.deadline)
		}
		t.open(whole, append(rows, r)...).deadline.opened = opened
	})
}

// grid is where clock-aligned windows lie. With months, size and every count them.
type grid struct {
	size, every, offset time.Duration
	months              bool
	zone                *time.Location
}

func (g grid) yaml() string {
	length := spell
	if g.months {
		length = func(n time.Duration) string { return fmt.Sprintf("%dmo", int(n)) }
	}
	text := "tumbling\nsize: " + length(g.size)
	if g.every != g.size {
		text = "hopping\nsize: " + length(g.size) + "\nevery: " + length(g.every)
	}
	if g.offset != 0 {
		text += "\noffset: " + spell(g.offset)
	}
	if g.zone != time.UTC {
		text += "\nzone: " + g.zone.String()
	}
	return text
}

// spans tries every window that starts anywhere near t.
func (g grid) spans(t event.Time) (spans []span) {
	near := int64(t) / int64(g.every)
	reach := int64((g.size+g.offset.Abs())/g.every) + 2
	switch {
	case g.months:
		near, reach = int64((t.UTC().Year()-1970)*12+int(t.UTC().Month()))/int64(g.every), int64(g.size)+3
	case g.zone != time.UTC:
		reach += int64(event.Day / g.every)
	}
	for n := near - reach; n <= near+reach; n++ {
		from := time.Duration(n) * g.every
		if a := (span{g.edge(from, t), g.edge(from+g.size, t)}); a.start <= t && t < a.end {
			spans = append(spans, a)
		}
	}
	return spans
}

// edge returns the instant at which the clock has run so far from its origin.
func (g grid) edge(far time.Duration, near event.Time) event.Time {
	shown := event.Time(far + g.offset)
	switch {
	case g.months:
		shown = event.Time(time.Date(1970, time.January+time.Month(far), 1, 0, 0, 0, 0, time.UTC).UnixNano()).Add(g.offset)
	case g.every <= time.Hour:
		return shown.Add(-g.ahead(near))
	case g.every%event.Week == 0:
		shown = shown.Add(4 * event.Day) // 5 January 1970 was a Monday.
	}
	// Clocks change on a quarter of an hour, by no more than two hours.
	at := shown.Add(-g.ahead(shown) - 2*time.Hour)
	for at.Add(g.ahead(at)) < shown {
		at = at.Add(15 * time.Minute)
	}
	return at
}

func (g grid) ahead(t event.Time) time.Duration {
	_, seconds := t.UTC().In(g.zone).Zone()
	return time.Duration(seconds) * time.Second
}
