package window

import (
	"math"
	"math/big"
	"math/bits"

	"example.com/eddy/event"
	"example.com/eddy/internal/timeline"
	"example.com/eddy/internal/wire"
)

// moments answers stddev, and sum and avg of floats. Every float is an integer
// times a power of two, so big integers hold the sums exactly, and only the
// result is rounded.
type moments struct {
	of    string
	kind  event.Kind
	cells []*powers // Nil while a cell is empty.

	one       powers // Scratch, like the rest.
	x, y      big.Int
	top, base big.Float
	quotient  big.Float
}

// powers holds Σx = sum × 2^exponent and Σx² = squares × 4^exponent. A decimal x is counted in units.
type powers struct {
	count        int64
	exponent     int
	sum, squares big.Int
}

// The exponents of floats' lowest bits lie within this bound.
const maxExponent = 1200

var unitsSquared = new(big.Int).Exp(big.NewInt(10), big.NewInt(2*event.DecimalPlaces), nil)

func (a *moments) extend(c cell) { a.cells = extend(a.cells, c, nil) }

func (a *moments) add(c cell, _ timeline.Place, v event.Value) { a.combine(c, a.single(v)) }

func (a *moments) expire(c cell, _ event.Time, v event.Value) {
	p := a.single(v)
	p.count = -1
	p.sum.Neg(&p.sum)
	p.squares.Neg(&p.squares)
	a.combine(c, p)
}

func (a *moments) merge(into, from cell) {
	if a.cells[from] != nil {
		a.combine(into, a.cells[from])
	}
}

func (a *moments) single(v event.Value) *powers {
	p := &a.one
	p.count, p.exponent = 1, 0
	if a.kind == event.KindFloat {
		fraction, exponent := math.Frexp(v.Float())
		mantissa := int64(fraction * (1 << 53))
		zeros := min(bits.TrailingZeros64(uint64(mantissa)), 53)
		p.sum.SetInt64(mantissa >> zeros)
		p.exponent = exponent - 53 + zeros
	} else {
		hi, lo := exact(v).Units()
		p.sum.Add(p.sum.Lsh(p.sum.SetInt64(hi), 64), a.x.SetUint64(lo))
	}
	if a.of == "stddev" {
		p.squares.Mul(&p.sum, &p.sum)
	}
	return p
}

func (a *moments) combine(c cell, other *powers) {
	p := a.cells[c]
	if p == nil {
		p = &powers{exponent: other.exponent}
		a.cells[c] = p
	}
	low := min(p.exponent, other.exponent)
	p.lower(low)
	other.lower(low)
	p.sum.Add(&p.sum, &other.sum)
	p.squares.Add(&p.squares, &other.squares)
	if p.count += other.count; p.count == 0 {
		a.cells[c] = nil
	}
}

func (p *powers) lower(exponent int) {
	if shift := uint(p.exponent - exponent); shift > 0 {
		p.sum.Lsh(&p.sum, shift)
		p.squares.Lsh(&p.squares, 2*shift)
		p.exponent = exponent
	}
}

func (a *moments) result(c cell) (event.Value, bool) {
	var f float64
	switch p := a.cells[c]; {
	case p == nil && a.of == "sum":
	case p == nil, p.count == 1 && a.of == "stddev":
		return event.Value{}, true
	case a.of == "sum":
		f, _ = a.quotient.SetMantExp(a.quotient.SetPrec(53).SetInt(&p.sum), p.exponent).Float64()
	case a.of == "avg":
		f, _ = a.ratio(&p.sum, a.y.SetInt64(p.count), p.exponent).Float64()
	default:
		f = a.deviation(p)
	}
	if math.IsInf(f, 0) {
		return event.Value{}, false
	}
	return event.FloatValue(f), true
}

func (a *moments) safe(c cell) bool {
	p := a.cells[c]
	return p == nil || max(p.sum.BitLen(), p.squares.BitLen()/2)+p.exponent < 1000
}

// ratio returns top / base × 2^exponent, rounded once to a float's precision.
func (a *moments) ratio(top, base *big.Int, exponent int) *big.Float {
	q := a.quotient.SetPrec(53).Quo(a.top.SetPrec(0).SetInt(top), a.base.SetPrec(0).SetInt(base))
	return q.SetMantExp(q, exponent)
}

// deviation is the root of (nΣx² − (Σx)²) / n(n − 1).
func (a *moments) deviation(p *powers) float64 {
	n := a.one.sum.SetInt64(p.count)
	a.x.Sub(a.x.Mul(n, &p.squares), a.y.Mul(&p.sum, &p.sum))
	a.y.Mul(n, a.one.squares.SetInt64(p.count-1))
	if a.kind != event.KindFloat {
		a.y.Mul(&a.y, unitsSquared)
	}
	// The variance may be past the range of a float while its root is not.
	variance := a.ratio(&a.x, &a.y, 2*p.exponent)
	exponent := variance.MantExp(variance)
	mantissa, _ := variance.Float64()
	return math.Ldexp(math.Sqrt(math.Ldexp(mantissa, exponent&1)), exponent>>1)
}

func (a *moments) clear(c cell) { a.cells[c] = nil }

func (a *moments) save(b []byte, c cell) []byte {
	p := a.cells[c]
	if p == nil {
		return wire.AppendUint(b, 0)
	}
	b = wire.AppendLen(wire.AppendUint(b, uint64(p.count)), p.exponent+maxExponent)
	b = wire.AppendBytes(wire.AppendBool(b, p.sum.Sign() < 0), p.sum.Bytes())
	return wire.AppendBytes(b, p.squares.Bytes())
}

func (a *moments) load(r *wire.Reader, c cell) {
	count := int64(r.Uint())
	if count <= 0 {
		return
	}
	p := &powers{count: count, exponent: r.Index(2*maxExponent) - maxExponent}
	negative := r.Bool()
	if p.sum.SetBytes(r.Bytes()); negative {
		p.sum.Neg(&p.sum)
	}
	p.squares.SetBytes(r.Bytes())
	a.cells[c] = p
}

func (a *moments) warm(cells []cell) (sum uint64) {
	for _, c := range cells {
		if p := a.cells[c]; p != nil {
			sum += uint64(p.count)
		}
	}
	return sum
}
