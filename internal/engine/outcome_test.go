package engine_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"example.com/eddy/event"
)

type counts struct{ late, noKey, suppressed, failed uint64 }

// emission is a row that a strategy emitted, and the move of the script during which it did.
type emission struct {
	row
	move int
}

func (e emission) String() string { return fmt.Sprintf("move %d, at %s: %s", e.move, e.time, e.fields) }

// outcome is all that can be seen of a run, by strategy.
type outcome struct {
	move    int
	emitted map[string][]emission
	counts  map[string]*counts
}

func newOutcome(plans []*plan) *outcome {
	o := &outcome{emitted: map[string][]emission{}, counts: map[string]*counts{}}
	for _, p := range plans {
		o.counts[p.name] = new(counts)
	}
	return o
}

func (o *outcome) record(r row) { o.emitted[r.event] = append(o.emitted[r.event], emission{r, o.move}) }

// whenever leaves out when each row was emitted.
func (o *outcome) whenever() *outcome {
	for _, emitted := range o.emitted {
		for i := range emitted {
			emitted[i].move = 0
		}
	}
	return o
}

// differs describes the first difference, or returns "". Floats may be off by the share slack.
func (o *outcome) differs(want *outcome, slack float64) string {
	for _, name := range slices.Sorted(maps.Keys(want.counts)) {
		got, wanted := o.emitted[name], want.emitted[name]
		for i := range max(len(got), len(wanted)) {
			if i >= len(got) || i >= len(wanted) || got[i].move != wanted[i].move || got[i].time != wanted[i].time ||
				!got[i].fields.near(wanted[i].fields, slack) {
				return fmt.Sprintf("%s, row %d:\n got %v\nwant %v", name, i, got[i:min(i+1, len(got))], wanted[i:min(i+1, len(wanted))])
			}
		}
		if *o.counts[name] != *want.counts[name] {
			return fmt.Sprintf("%s counts:\n got %+v\nwant %+v", name, *o.counts[name], *want.counts[name])
		}
	}
	return ""
}

func (f fields) near(g fields, slack float64) bool {
	for _, either := range []fields{f, g} {
		for name := range either {
			a, b := f[name], g[name]
			floats := a.Kind() == event.KindFloat && b.Kind() == event.KindFloat
			if !a.Equal(b) && (!floats || math.Abs(a.Float()-b.Float()) > slack*math.Abs(b.Float())) {
				return false
			}
		}
	}
	return true
}

func (f fields) only(names []string) fields {
	some := fields{}
	for _, name := range names {
		some[name] = f[name]
	}
	return some
}

func (f fields) String() string {
	var parts []string
	for name, v := range f {
		if !v.IsNull() {
			parts = append(parts, name+"="+v.String())
		}
	}
	slices.Sort(parts)
	return strings.Join(parts, " ")
}

// add copies in a row of the engine.
func (f fields) add(prefix string, schema event.Schema, values []event.Value) fields {
	for i, v := range values {
		if name := prefix + schema[i].Name; v.Kind() == event.KindObject {
			f.add(name+".", schema[i].Type.Fields, v.Items())
		} else {
			f[name] = v.Clone()
		}
	}
	return f
}
