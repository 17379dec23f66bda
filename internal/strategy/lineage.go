package strategy

import (
	"hash/fnv"
	"slices"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/wire"
)

// lineage tells which of a strategy's state another version of it has too.
type lineage struct {
	base      uint64 // Identifies its events, its key and what it goes by.
	stretches []stretch
	once      *once // Or nil. It is the last keeper.
	// depth is how far behind the watermark an event can lie and still bear on the state.
	depth time.Duration
}

// A stretch is a strategy's first steps, up to one that has state.
type stretch struct {
	steps, keepers int
	types          int    // How much of the compiler's shape they made.
	shape          uint64 // Identifies the base and all these steps.
}

func (l *lineage) keepersIn(stretches int) int {
	if stretches == 0 {
		return 0
	}
	return l.stretches[stretches-1].keepers
}

// identify works out the strategy's lineage, shape and version.
func (c *compiler) identify(def *project.Strategy, keyTypes int) {
	s, shape, version := c.s, fnv.New64a(), fnv.New64a()
	var steps []project.Data
	data := def.Data()
	for i, key := range data.Keys {
		switch value := data.Items[i]; key.Value {
		case "label", "shortLabel", "description":
		case "steps":
			for _, step := range value.Items {
				steps = append(steps, step.Without("label"))
				version.Write(steps[len(steps)-1].JSON())
			}
		default:
			version.Write(append([]byte(key.Value), value.JSON()...))
		}
	}
	for _, names := range [][]project.Text{def.From, def.Key} {
		for _, name := range names {
			shape.Write(wire.AppendBytes(nil, name.Value))
		}
		shape.Write([]byte{0})
	}
	shape.Write(wire.AppendBool(slices.Clone(c.shape[:keyTypes]), s.byArrival))
	s.base = shape.Sum64()
	before := stretch{types: keyTypes}
	for i, st := range s.stretches {
		for _, step := range steps[min(before.steps, len(steps)):min(st.steps, len(steps))] { // A broken document may have fewer.
			shape.Write(step.JSON())
		}
		shape.Write(c.shape[before.types:st.types])
		for _, k := range s.keepers[before.keepers:st.keepers] {
			if p, is := k.(*patternStep); is {
				shape.Write(p.shape)
			}
		}
		s.stretches[i].shape, before = shape.Sum64(), st
	}
	for _, is := range []bool{s.ordered, s.forget > 0, s.once != nil} {
		shape.Write(wire.AppendBool(nil, is))
	}
	version.Write(shape.Sum(slices.Clone(c.shape)))
	s.Shape, s.Version, s.depth = shape.Sum64(), version.Sum64(), depthOf(def.Steps)
}

// Forever is the depth of a strategy whose state can go back to its first event.
const Forever = event.MaxDuration

const longestMonth = 31 * event.Day

func depthOf(steps []project.Step) (depth time.Duration) {
	for _, step := range steps {
		var own time.Duration
		for _, path := range step.Split {
			own = max(own, depthOf(path.Steps))
		}
		switch w, j := step.Window, step.Join; {
		case step.Pattern != nil:
			own = Forever // An attempt that began earlier can take a row from a later one, and so on without end.
		case j != nil && (j.Keep.Length > 0 || j.Keep == project.Size{} && inStep(j.Secondary, true) && inStep(j.Primary, false)):
			own = max(depthOf(j.Primary), j.Keep.Length+depthOf(j.Secondary))
		case j != nil || w != nil && (w.AlignFirst || w.Size.Length == 0 && w.Size.Months == 0):
			own = Forever
		case w != nil && w.Kind.Value == "sliding":
			own = w.Size.Length
		case w != nil: // A day can be an hour longer.
			own = w.Size.Length + time.Duration(min(w.Size.Months, 1200))*longestMonth + time.Hour
		}
		depth = min(depth+min(own, Forever), Forever)
	}
	return depth
}

// Depth returns how far behind its watermark an event of its own inputs can lie and still bear on its steps' state, or [Forever].
func (s *Strategy) Depth() time.Duration { return s.depth }

// StatefulSteps returns the numbers, from 1, of the steps that have state.
func (s *Strategy) StatefulSteps() (numbers []int) {
	for _, st := range s.stretches {
		numbers = append(numbers, st.steps)
	}
	return numbers
}

// Keeps returns how many of [Strategy.StatefulSteps] have the state that they have in old.
func (s *Strategy) Keeps(old *Strategy) (kept int) {
	for kept < min(len(s.stretches), len(old.stretches)) && s.stretches[kept].shape == old.stretches[kept].shape {
		kept++
	}
	return kept
}

// CanAdopt reports whether old has all the state that s needs.
func (s *Strategy) CanAdopt(old *Strategy) bool {
	return s.base == old.base && s.Keeps(old) == len(s.stretches) && s.ordered == old.ordered && (s.forget == 0 || old.forget > 0)
}

// InStepWith reports whether s and old, given the same events, take each at the same moment.
func (s *Strategy) InStepWith(old *Strategy) bool {
	return s.ordered == old.ordered && s.lateness == old.lateness
}

// NeedsPast reports whether earlier events can bear on what s does, apart from `once`.
func (s *Strategy) NeedsPast() bool { return len(s.stretches) > 0 || s.ordered }
