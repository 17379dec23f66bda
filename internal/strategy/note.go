package strategy

import (
	"fmt"

	"example.com/eddy/event"
)

// Outcome is why a row did not go through a strategy in full.
type Outcome uint8

// The outcomes.
const (
	Late Outcome = iota
	NoKey
	Suppressed
	Failed
	outcomes
)

// String returns the name of the outcome's count.
func (o Outcome) String() string { return [outcomes]string{"late", "noKey", "suppressed", "failed"}[o] }

// Note tells of an outcome. A turn has at most one of each, but for Suppressed.
type Note struct {
	Strategy *Strategy
	Outcome  Outcome
	Step     string       // The step's label, or its kind and place.
	Event    *event.Event // Nil in the turn of a deadline.
	Time     event.Time   // The row's.
	Key      event.Value  // Null where there is none.
	Err      error        // Why it Failed.
	Emission event.Time   // Of the event that Suppressed it.
}

// String says what happened, where and to which row.
func (n *Note) String() string {
	text := fmt.Sprintf("%s: %s, %s, at %s", n.Outcome, n.Strategy.Name, n.Step, n.Time)
	if !n.Key.IsNull() && !n.Strategy.SensitiveKey() {
		text += fmt.Sprintf(" for %.100q", n.Key.String())
	}
	if n.Err != nil {
		text += ": " + n.Err.Error()
	}
	return text
}

// Counts are a strategy's totals.
type Counts struct {
	In, Emitted uint64
	Outcomes    [outcomes]uint64
}

// Named returns the total that users know by that name.
func (c *Counts) Named(name string) (n uint64, ok bool) {
	for o := range outcomes {
		if o.String() == name {
			return c.Outcomes[o], true
		}
	}
	n, ok = map[string]uint64{"in": c.In, "emitted": c.Emitted}[name]
	return n, ok
}

// StepCount is how many rows have entered and left one step.
type StepCount struct {
	Step    string
	In, Out uint64
}

// StepCounts returns the counts of every step, in step order, and last those of emit.
func (s *Strategy) StepCounts() []StepCount {
	counts := make([]StepCount, len(s.nodes))
	for i, n := range s.nodes {
		counts[i] = StepCount{n.name, *n.in, n.out}
	}
	return counts
}
