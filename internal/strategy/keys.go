package strategy

import (
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/expr"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/wire"
)

// SweepFloor is how many keys and groups a strategy gathers before it first
// looks for idle ones. Below it, making them again would cost more than they take.
const SweepFloor = 1 << 17

// keys numbers a strategy's keys. A key that is one string, and not empty, is its
// own name. Any other is composite: a byte that no text has, and its values in wire form.
type keys struct {
	dictionary
	fields    string   // What the key is, for the reference of emitted events.
	paths     []string // The same, as it was written.
	sensitive bool
	read      projection    // From the frame to values.
	values    []event.Value // Of the current key.
	name      []byte        // Scratch.
	seen      []event.Time  // When each key last had a row, if keys are forgotten.

	// made counts the keys and groups made since the last sweep, and sweepAt is
	// how many bring on the next. It is at least as many as were kept, so
	// sweeping costs a constant for each.
	made, sweepAt, sweepFloor int

	hashes  []uint32 // Scratch, for Warm.
	guesses []int32
	warmth  uint64
}

const composite = 0xff

// current takes the key from the frame, and returns its name, which is lent; or false if any part is null.
func (k *keys) current(env *expr.Env) (name string, ok bool) {
	if len(k.read) == 1 && k.read[0].from != event.NoSlot { // The usual key is spared a call.
		k.values[0] = env.Row[k.read[0].from]
	} else {
		k.read.apply(env, k.values)
	}
	if len(k.values) == 1 {
		if name := k.values[0].Str(); name != "" && name[0] != composite {
			return name, true
		}
	}
	k.name = wire.AppendValues(append(k.name[:0], composite), k.values)
	return event.Text(k.name), !slices.ContainsFunc(k.values, event.Value.IsNull)
}

// recall makes a numbered key the current one.
func (k *keys) recall(key int32) {
	name := k.nameOf(key)
	if name[0] != composite {
		k.values[0] = event.StringValue(name)
		return
	}
	r := wire.NewStringReader(name[1:])
	for i := range k.values {
		k.values[i] = r.Value()
	}
}

// reference returns the current key as one value.
func (k *keys) reference() event.Value {
	switch len(k.values) {
	case 0:
		return event.Value{}
	case 1:
		return k.values[0]
	}
	return event.ListValue(slices.Clone(k.values))
}

// enter returns the number of a key that has a row now.
func (in *Input) enter(name string) int32 {
	s := in.Strategy
	if s.keys.made > s.keys.sweepAt {
		s.Sweep()
	}
	key, added := in.number(name)
	if s.changes.touch(s, key); added {
		s.keys.made++
	} else if s.forgotten(key) {
		s.dropState(key)
	}
	if s.forget > 0 {
		*at(&s.keys.seen, key) = s.now
	}
	return key
}

// entrance stands before the first step with state, if a filter comes earlier, so that the rows which that drops cost no key.
type entrance struct {
	next step
	in   *Input // Of the current row, like name.
	name string
	// offered and passed count the recent rows that came to the filter, and this far.
	offered, passed int
}

// placeEntrance puts one before the step at *first, if that has the strategy's first state.
func (c *compiler) placeEntrance(first *step, before []project.Step) {
	s := c.s
	filtered := slices.ContainsFunc(before, func(def project.Step) bool { return def.Filter != nil })
	if filtered && len(s.keepers) > 0 && s.forget == 0 && s.trace == nil { // Any row keeps its key from being forgotten.
		s.entrance = &entrance{next: *first}
		*first = s.entrance
	}
}

func (e *entrance) push() {
	e.passed++
	e.in.Strategy.key = e.in.enter(e.name)
	e.next.push()
}

// quiet reports whether too few rows have passed of late to be worth warming for all.
func (e *entrance) quiet() bool {
	if e == nil {
		return false
	}
	e.offered, e.passed = e.offered/2, e.passed/2
	return e.passed < e.offered/4
}

func (s *Strategy) forgotten(key int32) bool {
	return s.forget > 0 && s.now.Sub(s.keys.seen[key]) >= s.forget
}

func (s *Strategy) dropState(key int32) {
	for _, k := range s.keepers {
		k.drop(key)
	}
}

// Sweep frees the keys that can no longer change a result. A strategy sweeps by
// itself as it grows, and no result depends on when.
func (s *Strategy) Sweep() {
	kept := 0
	for key := range s.keys.all() {
		s.changes.preserve(s, key)
		idle := true
		for _, k := range s.keepers {
			idle = k.idle(key) && idle
		}
		// A deadline behind released holds the frontier back, whether or not its key is forgotten.
		if idle || s.forgotten(key) && s.due > s.released {
			s.changes.forget(s, key)
			s.dropState(key)
			s.keys.remove(key)
		}
	}
	s.voidTickets()
	for _, k := range s.keepers {
		kept += k.groupCount()
	}
	s.keys.made, s.keys.sweepAt = 0, max(s.keys.sweepFloor, kept+s.keys.len())
	s.findDue()
}
