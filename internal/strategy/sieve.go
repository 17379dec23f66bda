package strategy

import (
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/expr"
)

// A Sieve finds the events that a strategy would only count, as its first step wants none of them. Where
// the strategy is divisible and its input in order, they can be left out. It is for one goroutine.
type Sieve struct {
	in           *Input
	conditions   []*expr.Expr
	event, frame expr.Env
	key          []event.Value
}

// NewSieve returns one, or nil if any event can matter. It reads nothing of the strategy that running changes.
func (in *Input) NewSieve() *Sieve {
	s := in.Strategy
	conditions := conditionsOf(s.first)
	if conditions == nil || s.forget > 0 || slices.ContainsFunc(conditions, func(e *expr.Expr) bool { return e.ReadsEvent }) {
		return nil
	}
	return &Sieve{in: in, conditions: conditions, frame: expr.Env{Row: make([]event.Value, len(s.env.Row))}, key: make([]event.Value, len(s.keys.read))}
}

// conditionsOf returns those of which a row must meet one for a step to do anything with it, or nil if there are none such.
func conditionsOf(st step) (all []*expr.Expr) {
	switch st := st.(type) {
	case *filterStep:
		return []*expr.Expr{st.condition}
	case *entrance:
		return conditionsOf(st.next)
	case *splitStep:
		for _, path := range st.paths {
			own := conditionsOf(path)
			if all = append(all, own...); own == nil {
				return nil
			}
		}
	case *patternStep:
		for _, one := range st.stages {
			for _, c := range append(slices.Clone(one.guards), one.when) {
				if c != nil && c.readsStages {
					return nil
				} else if c != nil {
					all = append(all, c.Expr)
				}
			}
		}
	}
	return all
}

// Drops reports whether the event of that data and time is such a one. One that would fail, or has no key, is not.
func (v *Sieve) Drops(data []event.Value, t event.Time) bool {
	v.event.Row, v.event.Err, v.frame.Time, v.frame.Err = data, nil, t, nil
	v.in.load.apply(&v.event, v.frame.Row)
	for _, c := range v.conditions {
		if c.Eval(&v.frame).Bool() {
			return false
		}
	}
	v.in.Strategy.keys.read.apply(&v.frame, v.key)
	return v.event.Err == nil && v.frame.Err == nil && !slices.ContainsFunc(v.key, event.Value.IsNull)
}
