package window

import (
	"slices"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/timeline"
	"example.com/eddy/internal/wire"
)

// Sliding covers each group's last rows, or its last stretch of time. A count
// window is a time window whose clock ticks once a row.
type Sliding struct {
	aggregates
	size           time.Duration // Or a number of rows.
	byCount        bool
	excludeCurrent bool
	groups         []slide

	inputs []event.Value // Scratch: of a row that is leaving.
	row    []byte        // Scratch: a row that is entering.
}

// slide is one group's rows. It fills one cache line.
type slide struct {
	// rows[head:] are those that came in order, each its time and then its inputs.
	rows []byte
	head int
	// stragglers are the others, in the same form.
	stragglers *timeline.Queue[[]byte]
	oldest     event.Time // Of all the rows held.
	now        event.Time // Where the window ends.
	expired    event.Time // The newest row that is no longer held.
}

const cacheLine = 64

var blankSlide = slide{oldest: event.End, now: event.Beginning, expired: event.Beginning}

// NewSliding returns a window of count rows, or if that is 0, of that length. Each row has that many inputs.
func NewSliding(list []Aggregate, inputs, count int, length time.Duration, excludeCurrent bool) *Sliding {
	w := &Sliding{
		aggregates: newAggregates(list, true), size: length, excludeCurrent: excludeCurrent,
		inputs: make([]event.Value, inputs),
	}
	if count > 0 {
		w.size, w.byCount = time.Duration(count), true
	}
	return w
}

func (w *Sliding) group(g Group) *slide {
	if int(g) >= len(w.groups) {
		w.groups = extend(w.groups, g, blankSlide)
		w.extend(g)
	}
	return &w.groups[g]
}

// Add takes a row of time t and writes the aggregates to out. The row is late
// if the window cannot hold all that belongs with it. An error is about the
// results alone: the row has been counted.
func (w *Sliding) Add(g Group, t, watermark event.Time, inputs, out []event.Value) (late bool, err error) {
	s := w.group(g)
	if w.byCount {
		t = max(s.now, 0) + 1
	} else {
		w.slideTo(g, s, max(s.now, t, watermark))
	}
	if w.excludeCurrent {
		err = w.results(g, out)
	}
	if w.byCount {
		w.slideTo(g, s, t)
	}
	if t <= s.now.Add(-w.size) {
		late, s.expired = true, max(s.expired, t)
	} else {
		late = t < s.now && s.expired > t.Add(-w.size)
		w.insert(g, s, t, inputs, t < s.now)
	}
	if !w.excludeCurrent {
		err = w.results(g, out)
	}
	return late, err
}

func (w *Sliding) insert(g Group, s *slide, t event.Time, inputs []event.Value, straggler bool) {
	w.add(g, t, inputs)
	s.oldest = min(s.oldest, t)
	row := wire.AppendTime(w.row[:0], t)
	for _, v := range inputs {
		row = wire.AppendValue(row, v)
	}
	w.row = row
	if straggler {
		if s.stragglers == nil {
			s.stragglers = new(timeline.Queue[[]byte])
		}
		s.stragglers.Push(timeline.Place{Time: t, Seq: w.seq}, slices.Clone(row))
		return
	}
	if len(s.rows)+len(row) > cap(s.rows) {
		s.makeRoom(len(row))
	}
	s.rows = append(s.rows, row...)
}

// makeRoom moves the rows to the front of a buffer with a fifth or more to spare,
// which keeps the copying constant for each row.
func (s *slide) makeRoom(more int) {
	held := s.rows[s.head:]
	need := len(held) + more
	if need+need/5 > cap(s.rows) || need*4 < cap(s.rows) {
		s.rows = slices.Grow([]byte(nil), need+need/2+more)
	}
	s.rows, s.head = append(s.rows[:0], held...), 0
}

func (w *Sliding) slideTo(g Group, s *slide, now event.Time) {
	s.now = now
	horizon := now.Add(-w.size)
	if s.oldest > horizon {
		return
	}
	s.oldest = event.End
	for r := wire.NewReader(s.rows[s.head:]); r.More(); {
		start := r.Offset()
		t := r.Time()
		if t > horizon {
			s.oldest = t
			break
		}
		w.expireRow(g, s, t, &r)
		s.head += r.Offset() - start
	}
	if s.stragglers == nil {
		return
	}
	for s.stragglers.FirstTime() <= horizon {
		r := wire.NewReader(s.stragglers.Pop().Item)
		w.expireRow(g, s, r.Time(), &r)
	}
	if s.oldest = min(s.oldest, s.stragglers.FirstTime()); s.stragglers.Len() == 0 {
		s.stragglers = nil
	}
}

func (w *Sliding) expireRow(g Group, s *slide, t event.Time, r *wire.Reader) {
	s.expired = max(s.expired, t)
	w.expire(g, t, w.readInputs(r))
}

func (w *Sliding) readInputs(r *wire.Reader) []event.Value {
	for i := range w.inputs {
		w.inputs[i] = r.Value()
	}
	return w.inputs
}

// Idle implements [Window]. For one size after its rows have left, a group must
// still tell a straggler that it missed them.
func (w *Sliding) Idle(g Group, watermark event.Time) bool {
	s := w.group(g)
	return s.now == event.Beginning || !w.byCount && s.now.Add(2*w.size) <= watermark
}

// Drop implements [Window].
func (w *Sliding) Drop(g Group) {
	*w.group(g) = blankSlide
	w.clear(g)
}

// Save implements [Window]. It saves the rows, from which Load rebuilds the aggregates.
func (w *Sliding) Save(b []byte, g Group) []byte {
	s := w.group(g)
	b = wire.AppendBytes(wire.AppendTime(wire.AppendTime(b, s.now), s.expired), s.rows[s.head:])
	var stragglers []byte
	if s.stragglers != nil {
		for _, e := range s.stragglers.Sorted() {
			stragglers = append(stragglers, e.Item...)
		}
	}
	return wire.AppendBytes(b, stragglers)
}

// Load implements [Window]. Of two rows of one time, the straggler came second.
func (w *Sliding) Load(r *wire.Reader, g Group) {
	s := w.group(g)
	s.now, s.expired = r.Time(), r.Time()
	for _, straggler := range [...]bool{false, true} {
		rows := wire.NewReader(r.Bytes())
		for rows.More() {
			t := rows.Time()
			w.insert(g, s, t, w.readInputs(&rows), straggler)
		}
		if rows.Err() != nil {
			r.Fail()
		}
	}
}

// Warm implements [Window].
func (w *Sliding) Warm(groups []Group) (sum uint64) {
	for _, g := range groups {
		sum += uint64(w.group(g).head)
	}
	sum += w.warm(groups)
	for _, g := range groups {
		if s := &w.groups[g]; s.head < len(s.rows) {
			// Where rows leave and where they enter, each with the line after it.
			room := s.rows[:cap(s.rows)]
			sum += uint64(room[s.head]) + uint64(room[min(s.head+cacheLine, len(room)-1)]) +
				uint64(room[len(s.rows)-1]) + uint64(room[min(len(s.rows)+cacheLine, len(room)-1)])
		}
	}
	return sum
}
