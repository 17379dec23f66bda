package engine_test

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"time"

	"example.com/eddy/event"
)

// column is an expression with its type. Most are plain fields.
type column struct {
	name string
	kind event.Kind
}

// age is the one column that is no field, since no event carries a duration.
var age = column{"At - Since", event.KindDuration}

func (c column) of(r row) event.Value {
	if c != age {
		return r.fields[c.name]
	}
	if since := r.fields["Since"]; !since.IsNull() {
		return event.DurationValue(r.fields["At"].Time().Sub(since.Time()))
	}
	return event.Value{}
}

// condition is an expression in which null counts as false.
type condition struct {
	text  string
	holds func(row) bool
}

type aggregate struct {
	name, function string
	of             *column // Nil for count().
	fraction       string
	where          *condition
}

func (a aggregate) String() string {
	arguments := ""
	if a.of != nil {
		arguments = a.of.name
	}
	if a.function == "percentile" {
		arguments += ", " + a.fraction
	}
	text := fmt.Sprintf("%s: %s(%s)", a.name, a.function, arguments)
	if a.where != nil {
		text += " where " + a.where.text
	}
	return text
}

func (a aggregate) kind() event.Kind {
	switch a.function {
	case "count", "distinct":
		return event.KindInt
	case "stddev":
		return event.KindFloat
	case "list":
		return event.KindList
	case "avg", "median", "percentile":
		if a.of.kind == event.KindInt {
			return event.KindDecimal
		}
	}
	return a.of.kind
}

// over computes the aggregate from nothing. It is not ok if the result overflows.
func (a aggregate) over(rows []row) (result event.Value, ok bool) {
	var values []event.Value
	for _, r := range rows {
		v := event.BoolValue(true)
		if a.of != nil {
			v = a.of.of(r)
		}
		if !v.IsNull() && (a.where == nil || a.where.holds(r)) {
			values = append(values, v)
		}
	}
	n, sorted := len(values), slices.SortedFunc(slices.Values(values), event.Value.Compare)
	switch a.function {
	case "count":
		return event.IntValue(int64(n)), true
	case "distinct":
		return event.IntValue(int64(len(slices.CompactFunc(sorted, event.Value.Equal)))), true
	case "list":
		return event.ListValue(values), true
	case "sum":
		return rounded(sum(values), a.kind())
	}
	if n == 0 {
		return event.Value{}, true
	}
	switch a.function {
	case "first":
		return values[0], true
	case "last":
		return values[n-1], true
	case "min", "all":
		return sorted[0], true
	case "max", "any":
		return sorted[n-1], true
	case "avg":
		return rounded(mean(values), a.kind())
	case "stddev":
		return deviation(values)
	}
	rank := rational(a.fraction)
	rank.Mul(rank, big.NewRat(int64(n-1), 1))
	below := new(big.Int).Quo(rank.Num(), rank.Denom()).Int64()
	low, high := exact(sorted[below]), exact(sorted[min(int(below)+1, n-1)])
	high.Sub(high, low).Mul(high, rank.Sub(rank, big.NewRat(below, 1)))
	return rounded(low.Add(low, high), a.kind())
}

func sum(values []event.Value) *big.Rat {
	total := new(big.Rat)
	for _, v := range values {
		total.Add(total, exact(v))
	}
	return total
}

func mean(values []event.Value) *big.Rat {
	return new(big.Rat).Quo(sum(values), big.NewRat(int64(len(values)), 1))
}

func deviation(values []event.Value) (event.Value, bool) {
	if len(values) < 2 {
		return event.Value{}, true
	}
	centre, squares := mean(values), new(big.Rat)
	for _, v := range values {
		d := new(big.Rat).Sub(exact(v), centre)
		squares.Add(squares, d.Mul(d, d))
	}
	variance := new(big.Float).SetPrec(200).SetRat(squares.Quo(squares, big.NewRat(int64(len(values)-1), 1)))
	root, _ := variance.Sqrt(variance).Rat(nil)
	return rounded(root, event.KindFloat)
}

func rational(text string) *big.Rat {
	r, _ := new(big.Rat).SetString(text)
	return r
}

func exact(v event.Value) *big.Rat {
	switch v.Kind() {
	case event.KindFloat:
		return new(big.Rat).SetFloat64(v.Float())
	case event.KindDuration:
		return big.NewRat(int64(v.Duration()), 1)
	}
	return rational(v.String())
}

// rounded returns the value of a kind that is nearest to r. FloatString takes halves away from zero.
func rounded(r *big.Rat, kind event.Kind) (v event.Value, ok bool) {
	switch kind {
	case event.KindFloat:
		f, _ := r.Float64()
		if math.IsInf(f, 0) {
			return v, false
		}
		return event.FloatValue(f), true
	case event.KindDecimal:
		d, err := event.ParseDecimal(r.FloatString(event.DecimalPlaces))
		return event.DecimalValue(d), err == nil
	}
	whole := rational(r.FloatString(0)).Num()
	if kind == event.KindDuration {
		return event.DurationValue(time.Duration(whole.Int64())), whole.IsInt64()
	}
	return event.IntValue(whole.Int64()), whole.IsInt64()
}
