package strategy

import (
	"errors"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/expr"
	"example.com/eddy/internal/timeline"
	"example.com/eddy/internal/window"
)

// windowStep is what the steps of all kinds of window share.
type windowStep struct {
	groups
	inputs *gathering // Of the aggregates.
	// A summary's slots are, from summarySlot on: the key, the by fields, the
	// aggregates, and the bounds. Other rows gain only the aggregates.
	summarySlot             int
	resultSlot, resultCount int
}

// take reads the row's inputs and finds its group. It reports false if the row has failed.
func (w *windowStep) take() (window.Group, bool) {
	if w.inputs.update(&w.s.env); w.failed() {
		return 0, false
	}
	return w.group(), true
}

func (w *windowStep) place() timeline.Place { return timeline.Place{Time: w.s.env.Time, Seq: w.s.rank} }

func (w *windowStep) results() []event.Value { return w.s.env.Row[w.resultSlot:][:w.resultCount] }

func (w *windowStep) pass(err error) {
	if err != nil {
		w.fail(err)
		return
	}
	w.onward()
}

// summarise passes on the summary of the current key and group, whose results are in the frame.
func (w *windowStep) summarise(err error) {
	row := w.s.env.Row[w.summarySlot:]
	for i, v := range w.s.keys.values { //nolint:staticcheck // A call costs more than the usual one value.
		row[i] = v
	}
	if len(w.values) > 0 {
		copy(row[len(w.s.keys.values):], w.values)
	}
	w.pass(err)
}

type slidingStep struct {
	windowStep
	sliding *window.Sliding
	// guard, if not nil, is a condition that needs none of its results, and without which the next step drops the row.
	guard func(*expr.Env) event.Value

	twin    *slidingStep // If not nil, it keeps the rows for this one: see [ShareWindows].
	wasLate bool         // Of the last row, like err.
	err     error
}

func (w *slidingStep) push() {
	g, ok := w.take()
	if !ok {
		return
	}
	out, doomed := w.results(), w.guard != nil && w.doomed()
	if doomed {
		out = nil
	}
	if w.twin != nil {
		w.wasLate, w.err = w.follow(out)
	} else {
		w.wasLate, w.err = w.sliding.Add(g, w.s.env.Time, w.s.watermark, w.inputs.values, out)
	}
	if w.wasLate {
		w.late()
	}
	switch {
	case w.err != nil:
		w.fail(w.err)
	case doomed:
		w.out++
	default:
		w.onward()
	}
}

// doomed reports whether the guard is false. If it fails, the filter is left to say so.
func (w *slidingStep) doomed() bool {
	env := &w.s.env
	v := w.guard(env)
	if env.Err != nil {
		env.Err = nil
		return false
	}
	return !v.IsNull() && !v.Bool()
}

type landmarkStep struct {
	windowStep
	running        *window.Running
	reset          func(*expr.Env) event.Value
	excludeCurrent bool
}

func (w *landmarkStep) push() {
	reset := w.reset(&w.s.env).Bool()
	g, ok := w.take()
	if !ok {
		return
	}
	if reset {
		w.running.Drop(g)
	}
	var err error
	if w.excludeCurrent {
		err = w.running.Results(g, w.results())
	}
	if w.running.Add(g, w.place(), w.inputs.values); !w.excludeCurrent {
		err = w.running.Results(g, w.results())
	}
	w.pass(err)
}

// countStep is a tumbling window of so many rows.
type countStep struct {
	windowStep
	running *window.Running
	size    uint64
}

func (w *countStep) push() {
	if g, ok := w.take(); ok && w.running.Add(g, w.place(), w.inputs.values) == w.size {
		w.close(g)
	}
}

func (w *countStep) close(g window.Group) {
	err := w.running.Results(g, w.results())
	w.running.Drop(g)
	w.summarise(err)
}

// finish returns how many windows are left unfinished: none, with flush.
func (w *countStep) finish(flush bool) (left int) {
	for _, filled := range w.running.Filled() {
		switch key := w.recall(filled.Item); {
		case w.s.forgotten(key):
		case flush:
			w.s.beginFor(key, filled.Time)
			w.s.rank = filled.Seq
			w.close(filled.Item)
		default:
			left++
		}
	}
	return left
}

// timedStep is a window that time closes.
type timedStep struct {
	windowStep
	timed *window.Timed
	add   func(window.Group) (late bool) // One of the methods below.

	grid    *window.Grid
	length  time.Duration // The gap, the size, or the grid's reach.
	seconds func(*expr.Env) event.Value

	warmed  int // How many more windows can close before the next are warmed.
	closing []window.Group
}

var errNoRoom = errors.New("its window could reach past the times that Eddy holds: correct its time, or shorten the window")

func (w *timedStep) push() {
	if !w.s.env.Time.HasRoom(w.length) {
		w.fail(errNoRoom)
		return
	}
	w.timed.Mark = window.Mark{Rank: w.s.rank, Live: !w.s.history}
	if g, ok := w.take(); ok && w.add(g) {
		w.late()
	}
}

func (w *timedStep) addAligned(g window.Group) bool {
	t := w.s.env.Time
	return w.timed.AddAligned(g, t, w.s.watermark, w.grid.Covering(t), w.inputs.values)
}

func (w *timedStep) addSession(g window.Group) bool {
	return w.timed.AddSession(g, w.s.env.Time, w.s.watermark, w.length, w.inputs.values)
}

func (w *timedStep) addFirst(g window.Group) bool {
	return w.timed.AddFirst(g, w.s.env.Time, w.s.watermark, w.length, w.inputs.values)
}

var errSize = errors.New("the size of a window must be from 0 seconds to 100 years")

func (w *timedStep) addSized(g window.Group) bool {
	t := w.s.env.Time
	size, ok := lengthOf(w.seconds(&w.s.env))
	switch {
	case ok && !t.HasRoom(size):
		w.fail(errNoRoom)
	case size > 0 && ok || w.timed.Holds(g, t):
		return w.timed.AddFirst(g, t, w.s.watermark, size, w.inputs.values)
	case ok:
		w.summariseSpan(window.Bounds{Start: t, End: t}, w.timed.Alone(t, w.inputs.values, w.results()))
	default:
		w.fail(errSize)
	}
	return false
}

// lengthOf reads a duration or a number of seconds. Null is no time at all.
func lengthOf(v event.Value) (length time.Duration, ok bool) {
	seconds := v.Decimal()
	switch v.Kind() {
	case event.KindDuration:
		return v.Duration(), v.Duration() >= 0 && v.Duration() <= event.MaxDuration
	case event.KindInt:
		seconds = event.DecimalFromInt(v.Int())
	}
	if seconds.Sign() < 0 || seconds.Compare(event.DecimalFromInt(int64(event.MaxDuration/time.Second))) > 0 {
		return 0, false
	}
	nanos, _ := seconds.Mul(event.DecimalFromInt(int64(time.Second)))
	nanos, _ = nanos.Round(0)
	n, _ := nanos.Int()
	return time.Duration(n), true
}

func (w *timedStep) summariseSpan(b window.Bounds, err error) {
	bounds := w.s.env.Row[w.resultSlot+w.resultCount:]
	bounds[0], bounds[1] = event.TimeValue(b.Start), event.TimeValue(b.End)
	w.summarise(err)
}

func (w *timedStep) nextDeadline() (event.Time, int32) {
	end, g := w.timed.Next()
	if end == event.End {
		return event.End, 0
	}
	return end, w.keyOf(g)
}

func (w *timedStep) fire() {
	if w.warmed--; w.warmed < 0 {
		w.warmClosing()
	}
	end, g := w.timed.Next()
	w.recall(g)
	w.s.env.Time = end - 1
	b, mark, err := w.timed.Close(w.results())
	w.s.deadlineOf(mark.Rank, !mark.Live, end)
	w.summariseSpan(b, err)
}

// warmClosing fetches the state of the next windows to close, since many close at once.
func (w *timedStep) warmClosing() {
	const ahead = 64
	w.warmed = ahead
	w.closing, w.s.keys.warmth = w.timed.WarmClosing(ahead, w.closing[:0])
	if len(w.by) == 0 {
		w.s.keys.warmth += w.s.keys.warmNames(w.closing)
	}
}
