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
	// rowBytes is what the next row is expected to take.
	rowBytes int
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
		w.grow(g)
	}
	return &w.groups[g]
}

func (w *Sliding) grow(g Group) {
	w.groups = extend(w.groups, g, blankSlide)
	w.extend(g)
}

// Add takes a row of time t and writes the aggregates to out, unless that is nil. The row is late
// if the window cannot hold all that belongs with it. An error is about the
// results alone: the row has been counted.
func (w *Sliding) Add(g Group, t, watermark event.Time, inputs, out []event.Value) (late bool, err error) {
	s := w.group(g)
	if w.byCount {
		t = max(s.now, 0) + 1
		s.now = t
	} else {
		s.now = max(s.now, t, watermark)
	}
	horizon := s.now.Add(-w.size)
	if w.excludeCurrent && w.byCount { // The oldest row makes way for this one, and so counts until it enters.
		err = w.results(g, out)
	}
	if s.oldest <= horizon {
		w.expireTo(g, s, horizon)
	}
	if w.excludeCurrent && !w.byCount {
		err = w.results(g, out)
	}
	switch {
	case t <= horizon:
		late, s.expired = true, max(s.expired, t)
	case t < s.now:
		late = s.expired > t.Add(-w.size)
		w.add(g, t, inputs)
		w.insertStraggler(s, t, inputs)
	default:
		w.add(g, t, inputs)
		w.insert(s, t, inputs)
	}
	if !w.excludeCurrent {
		err = w.results(g, out)
	}
	return late, err
}

// End returns where a time window of g ends now. It holds that instant.
func (w *Sliding) End(g Group) event.Time { return w.group(g).now }

func appendRow(b []byte, t event.Time, inputs []event.Value) []byte {
	return wire.AppendSmall(wire.AppendTime(b, t), inputs)
}

func (w *Sliding) insert(s *slide, t event.Time, inputs []event.Value) {
	s.oldest = min(s.oldest, t)
	// The row is written in place, so its size is a guess. If that falls short, append finds the room.
	if cap(s.rows)-len(s.rows) >= w.rowBytes+wire.Surplus {
		s.rows = appendRow(s.rows, t, inputs)
		return
	}
	w.row = appendRow(w.row[:0], t, inputs)
	if w.rowBytes = min(len(w.row), cacheLine); cap(s.rows)-len(s.rows) < len(w.row) {
		s.makeRoom(len(w.row))
	}
	s.rows = append(s.rows, w.row...)
}

func (w *Sliding) insertStraggler(s *slide, t event.Time, inputs []event.Value) {
	if s.oldest = min(s.oldest, t); s.stragglers == nil {
		s.stragglers = new(timeline.Queue[[]byte])
	}
	w.row = appendRow(w.row[:0], t, inputs)
	s.stragglers.Push(timeline.Place{Time: t, Seq: w.seq}, slices.Clone(w.row))
}

// makeRoom moves the rows to the front of a buffer with a fifth or more to spare, which keeps
// the copying constant for each row. A first row gets none, as most keys never have a second.
func (s *slide) makeRoom(more int) {
	held := s.rows[s.head:]
	if need := len(held) + more; need+len(held)/5 > cap(s.rows) || (need+more)*4 < cap(s.rows) {
		s.rows = slices.Grow([]byte(nil), need+len(held)/2+min(len(held), more))
	}
	s.rows, s.head = append(s.rows[:0], held...), 0
}

// expireTo takes out the rows up to the horizon.
func (w *Sliding) expireTo(g Group, s *slide, horizon event.Time) {
	r := wire.NewReader(s.rows)
	r.Skip(s.head)
	for s.oldest = event.End; r.More(); s.head = r.Offset() {
		t := r.Time()
		if t > horizon {
			s.oldest = t
			break
		}
		w.expireRow(g, s, t, &r)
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
	r.Values(w.inputs)
	w.expire(g, t, w.inputs)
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
	for _, insert := range [...]func(*slide, event.Time, []event.Value){w.insert, w.insertStraggler} {
		rows := wire.NewReader(r.Bytes())
		for rows.More() {
			t := rows.Time()
			rows.Values(w.inputs)
			w.add(g, t, w.inputs)
			insert(s, t, w.inputs)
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
