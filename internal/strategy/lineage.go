package strategy

import (
	"cmp"
	"hash/fnv"
	"slices"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/wire"
)

// lineage tells which of a strategy's state another version of it has too.
type lineage struct {
	base    uint64   // Identifies its events, its key and what it goes by.
	origins []origin // Of each keeper but once.
	once    *once    // Or nil. It is the last keeper.
	// depth is how far behind the watermark an event can lie and still bear on the state.
	depth time.Duration
}

// An origin is where a keeper's state comes from. Keepers of one id have the same state.
type origin struct {
	id   uint64 // Of the base, the step and those before it on its path.
	step int    // The outermost that it is in, from 1.
}

func mix(id uint64, parts ...[]byte) uint64 {
	hash := fnv.New64a()
	hash.Write(wire.AppendUint(nil, id))
	for _, part := range parts {
		hash.Write(wire.AppendBytes(nil, part))
	}
	return hash.Sum64()
}

// descend begins the lineage, once the key has been compiled.
func (c *compiler) descend(def *project.Strategy) {
	for _, names := range [][]project.Text{def.From, def.Key} {
		for _, name := range names {
			c.descent = mix(c.descent, []byte(name.Value))
		}
		c.descent = mix(c.descent)
	}
	c.descent = mix(c.descent, c.shape, wire.AppendBool(nil, def.ByArrival))
	c.s.base = c.descent
}

// noteOrigin gives one to the keeper of that number, if the step has made it.
func (c *compiler) noteOrigin(keeper int, id uint64) {
	if keeper < len(c.s.keepers) {
		c.s.origins = append(c.s.origins, origin{id, c.top})
	}
}

// identify works out the strategy's shape and version.
func (c *compiler) identify(def *project.Strategy) {
	s := c.s
	s.Shape, s.depth = s.base, depthOf(def.Steps)
	for i := range s.origins {
		if p, is := s.keepers[i].(*patternStep); is {
			s.origins[i].id = mix(s.origins[i].id, p.shape)
		}
		s.Shape = mix(s.Shape, wire.AppendUint(nil, s.origins[i].id))
	}
	for _, is := range []bool{s.ordered, s.forget > 0, s.once != nil} {
		s.Shape = mix(s.Shape, wire.AppendBool(nil, is))
	}
	rest := def.Data().Without("label").Without("shortLabel").Without("description").Without("steps")
	s.Version = mix(s.Shape, wire.AppendUint(nil, c.descent), c.shape, rest.JSON())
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
		case j != nil && (j.Keep.Length > 0 || keepsNothing(j)):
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

// Horizon returns a time before which no event bears on s once its newest has reached another, or [event.Beginning].
// A sliding window remembers for twice its size what makes a straggler late.
func (s *Strategy) Horizon(reached event.Time) event.Time {
	if s.ordered || s.byArrival || len(s.ancestors) > 0 || s.Crosses() || s.depth == Forever {
		return event.Beginning
	}
	return reached.Add(-s.lateness).Add(-s.depth).Add(-s.depth).Add(-LiveWithin)
}

// kept returns, for each keeper but once, the one of old's that has its state, or nil.
func (s *Strategy) kept(old *Strategy) []keeper {
	kept, left := make([]keeper, len(s.origins)), slices.Clone(old.origins)
	for i, o := range s.origins {
		if at := slices.IndexFunc(left, func(other origin) bool { return other.id == o.id && other.step != 0 }); at >= 0 {
			kept[i], left[at].step = old.keepers[at], 0
		}
	}
	return kept
}

// Keeps reports whether any step of s has the state that one has in old.
func (s *Strategy) Keeps(old *Strategy) bool {
	return slices.ContainsFunc(s.kept(old), func(k keeper) bool { return k != nil })
}

// Steps numbers, from 1, the outermost steps with state: those that have all of it in old, which may be nil, and the others.
func (s *Strategy) Steps(old *Strategy) (kept, warmed []int) {
	for i, k := range s.kept(cmp.Or(old, &Strategy{})) {
		if k == nil {
			warmed = append(warmed, s.origins[i].step)
		} else {
			kept = append(kept, s.origins[i].step)
		}
	}
	return slices.DeleteFunc(slices.Compact(kept), func(step int) bool { return slices.Contains(warmed, step) }), slices.Compact(warmed)
}

// CanAdopt reports whether old has all the state that s needs.
func (s *Strategy) CanAdopt(old *Strategy) bool {
	return s.base == old.base && !slices.Contains(s.kept(old), nil) && s.ordered == old.ordered && (s.forget == 0 || old.forget > 0)
}

// InStepWith reports whether s and old, given the same events, take each at the same moment.
func (s *Strategy) InStepWith(old *Strategy) bool {
	return s.ordered == old.ordered && s.lateness == old.lateness
}

// NeedsPast reports whether earlier events can bear on what s does, apart from `once`.
func (s *Strategy) NeedsPast() bool { return len(s.origins) > 0 || s.ordered }
