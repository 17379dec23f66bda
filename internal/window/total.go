package window

import (
	"math/bits"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/timeline"
	"example.com/eddy/internal/wire"
)

// total answers sum and avg of ints, decimals and durations.
type total struct {
	mean  bool
	kind  event.Kind
	cells []sum
}

type sum struct {
	wide
	count uint64
}

func (a *total) extend(c cell) { a.cells = extend(a.cells, c, sum{}) }

func (a *total) add(c cell, _ timeline.Place, v event.Value) {
	s := &a.cells[c]
	s.wide = s.plus(widen(exact(v)))
	s.count++
}

func (a *total) expire(c cell, _ event.Time, v event.Value) {
	s := &a.cells[c]
	s.wide = s.plus(widen(exact(v).Neg()))
	s.count--
}

func (a *total) merge(into, from cell) {
	s, other := &a.cells[into], a.cells[from]
	*s = sum{s.plus(other.wide), s.count + other.count}
}

func (a *total) result(c cell) (event.Value, bool) {
	s := &a.cells[c]
	switch {
	case a.mean && s.count == 0:
		return event.Value{}, true
	case a.mean:
		return between(s.over(s.count), a.kind), true
	}
	d, ok := s.decimal()
	if a.kind == event.KindDecimal || !ok {
		return event.DecimalValue(d), ok
	}
	n, ok := d.Int()
	if a.kind == event.KindDuration {
		return event.DurationValue(time.Duration(n)), ok
	}
	return event.IntValue(n), ok
}

func (a *total) safe(c cell) bool {
	s := &a.cells[c]
	sign := uint64(int64(s.top) >> 63)
	return a.mean || s.top == sign && s.hi^sign < 1<<58 // 2^122 units are under 2^63.
}

func (a *total) clear(c cell) { a.cells[c] = sum{} }

func (a *total) save(b []byte, c cell) []byte {
	s := a.cells[c]
	for _, word := range [...]uint64{s.top, s.hi, s.lo, s.count} {
		b = wire.AppendUint(b, word)
	}
	return b
}

func (a *total) load(r *wire.Reader, c cell) {
	a.cells[c] = sum{wide{r.Uint(), r.Uint(), r.Uint()}, r.Uint()}
}

func (a *total) warm(cells []cell) (sum uint64) {
	for _, c := range cells {
		sum += a.cells[c].count
	}
	return sum
}

// exact returns an int, a decimal or a duration's nanoseconds as a decimal.
func exact(v event.Value) event.Decimal {
	if v.Kind() == event.KindDecimal {
		return v.Decimal()
	}
	return event.DecimalFromInt(v.Int())
}

// between returns w, which lies between two values of that kind and so cannot overflow.
func between(w wide, kind event.Kind) event.Value {
	d, _ := event.DecimalFromUnits(int64(w.hi), w.lo)
	if kind != event.KindDuration {
		return event.DecimalValue(d)
	}
	d, _ = d.Round(0)
	n, _ := d.Int()
	return event.DurationValue(time.Duration(n))
}

// wide is a signed 192-bit count of a decimal's units. It holds the sum of any
// 2^64 decimals, so a total may pass the range of a decimal and come back.
type wide struct{ top, hi, lo uint64 }

func widen(d event.Decimal) wide {
	hi, lo := d.Units()
	return wide{uint64(hi >> 63), uint64(hi), lo}
}

func (w wide) plus(x wide) wide {
	lo, carry := bits.Add64(w.lo, x.lo, 0)
	hi, carry := bits.Add64(w.hi, x.hi, carry)
	return wide{w.top + x.top + carry, hi, lo}
}

func (w wide) negated() wide { return wide{^w.top, ^w.hi, ^w.lo}.plus(wide{lo: 1}) }

func (w wide) times(n uint64) wide {
	loCarry, lo := bits.Mul64(w.lo, n)
	hiCarry, hi := bits.Mul64(w.hi, n)
	return wide{w.top*n + hiCarry, hi, lo}.plus(wide{hi: loCarry})
}

// over returns w / n, rounded half away from zero. The quotient must fit in two words.
func (w wide) over(n uint64) wide {
	negative := int64(w.top) < 0
	if negative {
		w = w.negated()
	}
	w = w.plus(wide{lo: n / 2})
	var q wide
	q.hi, w.hi = bits.Div64(w.top, w.hi, n)
	q.lo, _ = bits.Div64(w.hi, w.lo, n)
	if negative {
		return q.negated()
	}
	return q
}

func (w wide) decimal() (event.Decimal, bool) {
	d, ok := event.DecimalFromUnits(int64(w.hi), w.lo)
	return d, ok && w.top == uint64(int64(w.hi)>>63)
}
