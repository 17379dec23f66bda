package window

import (
	"fmt"

	"example.com/eddy/event"
	"example.com/eddy/internal/timeline"
	"example.com/eddy/internal/wire"
)

// cell numbers one set of rows being aggregated: a group, or one of its open windows.
type cell = int32

// accumulator computes one aggregate for many cells. It never sees a null.
type accumulator interface {
	extend(c cell)
	add(c cell, at timeline.Place, v event.Value)
	// expire takes out a value that was added at time t. Values of earlier times
	// have gone or are about to, and so are all others of time t.
	expire(c cell, t event.Time, v event.Value)
	// merge adds all that from holds to into.
	merge(into, from cell)
	result(c cell) (v event.Value, ok bool)
	clear(c cell)
	save(b []byte, c cell) []byte
	load(r *wire.Reader, c cell)
	warm(cells []cell) uint64
}

// bounded is an accumulator whose result can overflow.
type bounded interface {
	// safe reports, at less cost than the result, that it is far from doing so.
	safe(c cell) bool
}

// newAccumulator picks the least state that answers a. Without expiry, one value does for an extreme.
func newAccumulator(a Aggregate, expires bool) accumulator {
	if wanted := a.Wanted; wanted != nil {
		a.Wanted = nil
		return onDemand{newAccumulator(a, expires), wanted}
	}
	switch a.Func {
	case "count", "all", "any":
		return &tally{of: a.Func}
	case "sum", "avg":
		if a.Kind == event.KindFloat {
			return &moments{of: a.Func, kind: a.Kind}
		}
		return &total{mean: a.Func == "avg", kind: a.Kind}
	case "stddev":
		return &moments{of: a.Func, kind: a.Kind}
	case "min", "max":
		sign := map[string]int{"min": -1, "max": 1}[a.Func]
		if expires {
			return &staircase{firstOnly: true, sign: sign}
		}
		return &champion{sign: sign}
	case "first":
		if expires {
			return &sequence{firstOnly: true}
		}
		return &champion{sign: -1, byPlace: true}
	case "last":
		return &champion{sign: 1, byPlace: true}
	case "list":
		return &sequence{}
	case "distinct":
		return &distinct{}
	case "median", "percentile":
		return &percentile{fraction: a.Fraction}
	}
	panic("window: no aggregate is called " + a.Func)
}

// onDemand is an accumulator that works out its result only while that is wanted.
type onDemand struct {
	accumulator
	wanted *bool
}

func (d onDemand) result(c cell) (event.Value, bool) {
	if !*d.wanted {
		return event.Value{}, true
	}
	return d.accumulator.result(c)
}

// aggregates is all the aggregates of one window.
type aggregates struct {
	columns []column
	names   []string // Of each.
	cells   cell     // How many there is room for.
	seq     uint64   // Of the last row added; it orders rows of equal time.
}

type column struct {
	accumulator
	input   int
	bounded bounded // Nil if its result cannot overflow.
}

func newAggregates(list []Aggregate, expires bool) aggregates {
	var a aggregates
	for _, one := range list {
		col := column{accumulator: newAccumulator(one, expires), input: one.Input}
		col.bounded, _ = col.accumulator.(bounded)
		a.columns, a.names = append(a.columns, col), append(a.names, one.Name)
	}
	return a
}

func (col *column) value(inputs []event.Value) event.Value {
	if col.input == EveryRow {
		return event.BoolValue(true)
	}
	return inputs[col.input]
}

func (a *aggregates) extend(c cell) {
	if c >= a.cells {
		a.cells = c + 1
		for i := range a.columns {
			a.columns[i].extend(c)
		}
	}
}

func (a *aggregates) add(c cell, t event.Time, inputs []event.Value) {
	a.seq++
	for i := range a.columns {
		col := &a.columns[i]
		if v := col.value(inputs); !v.IsNull() {
			col.add(c, timeline.Place{Time: t, Seq: a.seq}, v)
		}
	}
}

func (a *aggregates) expire(c cell, t event.Time, inputs []event.Value) {
	for i := range a.columns {
		col := &a.columns[i]
		if v := col.value(inputs); !v.IsNull() {
			col.expire(c, t, v)
		}
	}
}

// results writes the aggregates to out. If that is nil, it only finds the error.
func (a *aggregates) results(c cell, out []event.Value) error {
	for i := range a.columns {
		if b := a.columns[i].bounded; out == nil && (b == nil || b.safe(c)) {
			continue
		}
		v, ok := a.columns[i].result(c)
		if !ok {
			return a.overflow(i)
		} else if out != nil {
			out[i] = v
		}
	}
	return nil
}

func (a *aggregates) overflow(i int) error {
	return fmt.Errorf("%s: %w", a.names[i], event.ErrOverflow)
}

func (a *aggregates) merge(into, from cell) {
	for i := range a.columns {
		a.columns[i].merge(into, from)
	}
}

func (a *aggregates) clear(c cell) {
	for _, col := range a.columns {
		col.clear(c)
	}
}

func (a *aggregates) save(b []byte, c cell) []byte {
	b = wire.AppendUint(b, a.seq)
	for i := range a.columns {
		b = a.columns[i].save(b, c)
	}
	return b
}

func (a *aggregates) load(r *wire.Reader, c cell) {
	a.seq = max(a.seq, r.Uint())
	for i := range a.columns {
		a.columns[i].load(r, c)
	}
}

func (a *aggregates) warm(cells []cell) (sum uint64) {
	for i := range a.columns {
		sum += a.columns[i].warm(cells)
	}
	return sum
}
