package strategy

import (
	"slices"

	"example.com/eddy/event"
)

// warmFloor is the number of keys below which their state is in the caches anyway.
const warmFloor = 2048

// Warm is [Input.Warm] for all the inputs of the strategies that are not behind.
func Warm(strategies []*Strategy, batch []event.Event) {
	for _, s := range strategies {
		for _, in := range s.inputs {
			in.cool()
		}
	}
	for _, s := range strategies {
		for _, in := range s.inputs {
			if s.mode != Behind {
				in.warm(batch)
			}
		}
	}
}

// Warm reads the state that a batch is about to need. It changes no result: it
// only lets the cache misses of many events overlap, which taking them one by one cannot.
func (in *Input) Warm(batch []event.Event) {
	in.cool()
	in.warm(batch)
}

func (in *Input) cool() {
	if in.ring != nil {
		in.ring.warmed = false
	}
}

func (in *Input) warm(batch []event.Event) {
	s, k, r := in.Strategy, &in.Strategy.keys, in.ring
	var sum uint64
	switch {
	case s.entrance.quiet(), r == nil && k.len() < warmFloor, r != nil && k.len()*len(r.members) < warmFloor:
		return
	case r == nil:
		k.guesses, sum = k.guessAll(k.guesses[:0], in.hashes(&k.dictionary, batch))
	default:
		if !r.warmed {
			r.tickets, sum = r.guessAll(r.tickets[:0], in.hashes(&r.dictionary, batch))
		}
		k.guesses, r.warmed = in.guessByTickets(k.guesses[:0]), true
	}
	s.warmKeys(sum)
}

// hashes returns those of a batch's keys in d. They are lent.
func (in *Input) hashes(d *dictionary, batch []event.Event) []uint32 {
	k := &in.Strategy.keys
	k.hashes = k.hashes[:0]
	for i := range batch {
		if batch[i].Definition != in.Event {
			continue
		}
		in.fill(in.loadKey, &batch[i])
		if name, ok := k.current(&in.Strategy.env); ok {
			k.hashes = append(k.hashes, d.hash(name))
		}
	}
	return k.hashes
}

// WarmAll reads the state of every key, and reports true, if that is cheaper than warming that many events.
func (s *Strategy) WarmAll(events int) bool {
	k := &s.keys
	if k.len() > min(2*events, warmFloor) {
		return false
	}
	k.guesses = slices.AppendSeq(k.guesses[:0], k.all())
	sum := k.warmNames(k.guesses)
	for i := 0; i < len(k.table); i += cacheLineWords {
		sum += k.table[i]
	}
	s.warmKeys(sum)
	return true
}

const cacheLineWords = 8

func (s *Strategy) warmKeys(sum uint64) {
	sum += s.changes.warm(s.keys.guesses)
	for _, keeper := range s.keepers {
		sum += keeper.warm(s.keys.guesses)
	}
	s.keys.warmth = sum
}
