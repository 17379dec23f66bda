package strategy

import (
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/expr"
	"example.com/eddy/internal/wire"
)

// SweepFloor is how many keys and groups a strategy gathers before it first
// looks for idle ones. Below it, making them again would cost more than they take.
const SweepFloor = 1 << 17

// keys numbers a strategy's keys. A key that is one string, and not empty, is its
// own name. Any other is composite: a byte that no text has, and its values in wire form.
type keys struct {
	dictionary
	fields    string // What the key is, for the reference of emitted events.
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
	name := k.names[key]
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
func (s *Strategy) enter(name string) int32 {
	if s.keys.made > s.keys.sweepAt {
		s.Sweep()
	}
	key, added := s.keys.number(name)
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
	for _, k := range s.keepers {
		kept += k.groupCount()
	}
	s.keys.made, s.keys.sweepAt = 0, max(s.keys.sweepFloor, kept+s.keys.len())
	s.findDue()
}

// warmFloor is the number of keys below which their state is in the caches anyway.
const warmFloor = 2048

// Warm reads the state that a batch is about to need. It changes no result: it
// only lets the cache misses of many events overlap, which taking them one by one cannot.
func (in *Input) Warm(batch []event.Event) {
	k := &in.Strategy.keys
	if k.len() < warmFloor {
		return
	}
	k.hashes, k.guesses = k.hashes[:0], k.guesses[:0]
	for i := range batch {
		if batch[i].Definition != in.Event {
			continue
		}
		in.fill(in.loadKey, &batch[i])
		if name, ok := k.current(&in.Strategy.env); ok {
			k.hashes = append(k.hashes, k.hash(name))
		}
	}
	mask, sum := uint32(len(k.table)-1), uint64(0)
	for _, hash := range k.hashes {
		sum += k.table[hash&mask]
	}
	for _, hash := range k.hashes {
		if key := k.guess(hash); key >= 0 {
			k.guesses = append(k.guesses, key)
		}
	}
	in.Strategy.warmKeys(sum)
}

// WarmAll reads the state of every key, and reports true, if that is cheaper than warming that many events.
func (s *Strategy) WarmAll(events int) bool {
	k := &s.keys
	if k.len() > min(2*events, warmFloor) {
		return false
	}
	k.guesses = slices.AppendSeq(k.guesses[:0], k.all())
	sum := uint64(0)
	for i := 0; i < len(k.table); i += cacheLineWords {
		sum += k.table[i]
	}
	s.warmKeys(sum)
	return true
}

const cacheLineWords = 8

func (s *Strategy) warmKeys(sum uint64) {
	sum += s.keys.warmNames(s.keys.guesses)
	sum += s.changes.warm(s.keys.guesses)
	for _, keeper := range s.keepers {
		sum += keeper.warm(s.keys.guesses)
	}
	s.keys.warmth = sum
}
