package window

import (
	"math"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/timeline"
	"example.com/eddy/internal/wire"
)

// Timed is the windows that time closes: tumbling, hopping and sessions. One
// Timed is filled through one of its Add methods, and emptied by Close.
type Timed struct {
	aggregates // A cell for each span.
	groups     []spans
	spans      []span
	free       []cell
	// deadlines has an entry for each open span, at its end or, where a session
	// has grown since, earlier. Its Seq is the span's opened.
	deadlines timeline.Queue[cell]
	opened    uint64
	next      closing // As [Timed.Next] last found it.
	// memory is how long the end of a closed window can still make a row late.
	memory time.Duration
	// Fired is the latest deadline that has fired. It is the only state that is no group's.
	Fired event.Time

	// Mark is that of the rows now being added.
	Mark Mark

	warmCells []cell
}

// closing is the window that closes first. It is asked for on every row, and seldom changes.
type closing struct {
	end   event.Time
	group Group
	known bool
}

// Mark is what a window remembers of its rows besides their aggregates.
type Mark struct {
	Rank uint64 // A number of the caller's, from the row that opened it. It is not saved.
	Live bool   // Some row was not history.
}

// Forever is the memory of windows whose sizes have no bound.
const Forever = time.Duration(math.MaxInt64)

const noCell cell = -1

// spans is one group's open windows: a list, the latest first.
type spans struct {
	latest    cell
	closedEnd event.Time
}

var blankSpans = spans{latest: noCell, closedEnd: event.Beginning}

type span struct {
	Bounds
	opened         uint64 // Its place among all that were opened; 0 once it has gone.
	group          Group
	later, earlier cell
	mark           Mark
}

// NewTimed returns empty windows that remember a closed one for that long.
func NewTimed(list []Aggregate, memory time.Duration) *Timed {
	return &Timed{aggregates: newAggregates(list, false), memory: memory, Fired: event.Beginning}
}

func (w *Timed) group(g Group) *spans {
	if int(g) >= len(w.groups) {
		w.groups = extend(w.groups, g, blankSpans)
	}
	return &w.groups[g]
}

// seek walks from c to the first span that starts at or before t. It also returns the span before that in the list.
func (w *Timed) seek(later, c cell, t event.Time) (cell, cell) {
	for c != noCell && w.spans[c].Start > t {
		later, c = c, w.spans[c].earlier
	}
	return later, c
}

// AddAligned adds a row to those of its windows, given latest first, that are still open. It is late if any is not.
func (w *Timed) AddAligned(g Group, t, watermark event.Time, windows []Bounds, inputs []event.Value) (late bool) {
	later, c := noCell, w.group(g).latest
	for _, b := range windows {
		if b.End <= max(watermark, w.Fired) {
			return true
		}
		if later, c = w.seek(later, c, b.Start); c == noCell || w.spans[c].Bounds != b {
			c = w.open(g, b, w.opened+1, later, c)
		}
		w.put(c, t, inputs)
		later, c = c, w.spans[c].earlier
	}
	return false
}

// Holds reports whether an open window of g holds t.
func (w *Timed) Holds(g Group, t event.Time) bool {
	_, c := w.seek(noCell, w.group(g).latest, t)
	return c != noCell && t < w.spans[c].End
}

// Holding returns all the open windows of g that hold t, latest first.
func (w *Timed) Holding(g Group, t event.Time) (all []Bounds) {
	for _, c := w.seek(noCell, w.group(g).latest, t); c != noCell && t < w.spans[c].End; c = w.spans[c].earlier {
		all = append(all, w.spans[c].Bounds)
	}
	return all
}

// AddFirst adds a row to the window that holds it, or starts one of that size.
// A late row is left out.
func (w *Timed) AddFirst(g Group, t, watermark event.Time, size time.Duration, inputs []event.Value) (late bool) {
	closedEnd := w.closedEnd(g, watermark)
	later, c := w.seek(noCell, w.groups[g].latest, t)
	if c == noCell || t >= w.spans[c].End {
		end := t.Add(size)
		if end <= max(watermark, w.Fired) || t < closedEnd || later != noCell && end > w.spans[later].Start {
			return true
		}
		c = w.open(g, Bounds{t, end}, w.opened+1, later, c)
	}
	w.put(c, t, inputs)
	return false
}

// AddSession adds a row to the sessions that are less than gap from it, which
// become one, or starts a session. A late row is left out.
func (w *Timed) AddSession(g Group, t, watermark event.Time, gap time.Duration, inputs []event.Value) (late bool) {
	if t < w.closedEnd(g, watermark) {
		return true
	}
	b := Bounds{t, t.Add(gap)}
	later, c := w.seek(noCell, w.groups[g].latest, b.End-1)
	switch {
	case c != noCell && t < w.spans[c].End:
		if earlier := w.spans[c].earlier; earlier != noCell && t < w.spans[earlier].End {
			c = w.join(earlier, c)
		}
		s := &w.spans[c]
		s.Bounds = Bounds{min(s.Start, b.Start), max(s.End, b.End)}
		w.next.known = false
	case b.End <= max(watermark, w.Fired):
		return true
	default:
		c = w.open(g, b, w.opened+1, later, c)
	}
	w.put(c, t, inputs)
	return false
}

func (w *Timed) put(c cell, t event.Time, inputs []event.Value) {
	w.spans[c].mark.Live = w.spans[c].mark.Live || w.Mark.Live
	w.add(c, t, inputs)
}

// join makes two neighbouring sessions one, which keeps the earlier opening.
func (w *Timed) join(earlier, later cell) cell {
	both := Bounds{w.spans[earlier].Start, w.spans[later].End}
	kept, gone := earlier, later
	if w.spans[later].opened < w.spans[earlier].opened {
		kept, gone = later, earlier
	}
	w.merge(kept, gone)
	w.spans[kept].mark.Live = w.spans[kept].mark.Live || w.spans[gone].mark.Live
	w.remove(gone)
	w.spans[kept].Bounds = both
	return kept
}

// closedEnd forgets here whatever Idle lets go, so that results do not depend on when groups are dropped.
func (w *Timed) closedEnd(g Group, watermark event.Time) event.Time {
	if w.Idle(g, watermark) {
		w.groups[g] = blankSpans
	}
	return w.groups[g].closedEnd
}

func (w *Timed) allocate() cell {
	if n := len(w.free); n > 0 {
		c := w.free[n-1]
		w.free = w.free[:n-1]
		return c
	}
	c := cell(len(w.spans))
	w.spans = append(w.spans, span{})
	w.extend(c)
	return c
}

func (w *Timed) release(c cell) {
	w.clear(c)
	w.spans[c].opened = 0
	w.free = append(w.free, c)
}

// open starts a span between two neighbours in the list of g.
func (w *Timed) open(g Group, b Bounds, opened uint64, later, earlier cell) cell {
	c := w.allocate()
	w.spans[c] = span{Bounds: b, opened: opened, group: g, mark: Mark{Rank: w.Mark.Rank}}
	w.link(g, later, c)
	w.link(g, c, earlier)
	w.opened = max(w.opened, opened)
	w.deadlines.Push(timeline.Place{Time: b.End, Seq: opened}, c)
	w.next.known = w.next.known && b.End > w.next.end
	return c
}

func (w *Timed) link(g Group, later, earlier cell) {
	if later == noCell {
		w.groups[g].latest = earlier
	} else {
		w.spans[later].earlier = earlier
	}
	if earlier != noCell {
		w.spans[earlier].later = later
	}
}

func (w *Timed) remove(c cell) {
	s := &w.spans[c]
	w.link(s.group, s.later, s.earlier)
	w.release(c)
	w.next.known = false
}

// WarmClosing is Warm for the next n windows to close. It appends their groups to groups.
func (w *Timed) WarmClosing(n int, groups []Group) ([]Group, uint64) {
	w.warmCells = w.warmCells[:0]
	for _, e := range w.deadlines.Ahead(n) {
		w.warmCells, groups = append(w.warmCells, e.Item), append(groups, w.spans[e.Item].group)
	}
	sum := w.warm(w.warmCells)
	for _, g := range groups {
		sum += uint64(w.groups[g].latest)
	}
	return groups, sum
}

// Alone writes to out the aggregates of a window that holds just this row.
func (w *Timed) Alone(t event.Time, inputs, out []event.Value) error {
	c := w.allocate()
	defer w.release(c)
	w.add(c, t, inputs)
	return w.results(c, out)
}

// Next returns the end of the window that closes first, and its group; or [event.End].
func (w *Timed) Next() (end event.Time, g Group) {
	if !w.next.known {
		w.findNext()
	}
	return w.next.end, w.next.group
}

func (w *Timed) findNext() {
	for first := w.deadlines.First(); first != nil; first = w.deadlines.First() {
		s := &w.spans[first.Item]
		if s.opened == first.Seq && s.End == first.Time {
			w.next = closing{s.End, s.group, true}
			return
		}
		if stale := w.deadlines.Pop(); s.opened == stale.Seq {
			w.deadlines.Push(timeline.Place{Time: s.End, Seq: s.opened}, stale.Item)
		}
	}
	w.next = closing{event.End, 0, true}
}

// Close closes the window that Next has just named, and writes its aggregates to out.
func (w *Timed) Close(out []event.Value) (b Bounds, mark Mark, err error) {
	c := w.deadlines.Pop().Item
	s := w.spans[c]
	err = w.results(c, out)
	w.remove(c)
	w.Fired = max(w.Fired, s.End)
	w.groups[s.group].closedEnd = s.End
	return s.Bounds, s.mark, err
}

// Idle implements [Window].
func (w *Timed) Idle(g Group, watermark event.Time) bool {
	s := w.group(g)
	return s.latest == noCell && (s.closedEnd == event.Beginning || w.memory != Forever && s.closedEnd.Add(w.memory) <= watermark)
}

// Drop implements [Window].
func (w *Timed) Drop(g Group) {
	for s := w.group(g); s.latest != noCell; {
		w.remove(s.latest)
	}
	w.groups[g] = blankSpans
}

// Save implements [Window].
func (w *Timed) Save(b []byte, g Group) []byte {
	b = wire.AppendTime(b, w.group(g).closedEnd)
	for c := w.groups[g].latest; c != noCell; c = w.spans[c].earlier {
		s := &w.spans[c]
		b = wire.AppendTime(wire.AppendTime(wire.AppendUint(b, s.opened), s.Start), s.End)
		b = w.save(wire.AppendBool(b, s.mark.Live), c)
	}
	return wire.AppendUint(b, 0)
}

// Load implements [Window].
func (w *Timed) Load(r *wire.Reader, g Group) {
	w.group(g).closedEnd = r.Time()
	c := noCell
	for opened := r.Uint(); opened != 0; opened = r.Uint() {
		c = w.open(g, Bounds{r.Time(), r.Time()}, opened, c, noCell)
		w.spans[c].mark.Live = r.Bool()
		w.load(r, c)
	}
}

// Warm implements [Window].
func (w *Timed) Warm(groups []Group) (sum uint64) {
	w.warmCells = w.warmCells[:0]
	for _, g := range groups {
		if c := w.group(g).latest; c != noCell {
			w.warmCells = append(w.warmCells, c)
		}
	}
	for _, c := range w.warmCells {
		sum += w.spans[c].opened
	}
	return sum + w.warm(w.warmCells)
}
