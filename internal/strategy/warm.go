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
		in.ring.listed = false
	}
}

func (in *Input) warm(batch []event.Event) {
	s, k, r := in.Strategy, &in.Strategy.keys, in.ring
	switch in.quiet = s.entrance.quiet(); {
	case in.quiet:
	case r == nil && k.len() >= warmFloor:
		k.guesses, k.warmth = k.guessAll(k.guesses[:0], in.hashes(&k.dictionary, batch))
		s.warmKeys(k.warmth)
	case r != nil && !r.listed && r.len()*len(r.members) >= warmFloor:
		r.tickets, k.warmth = r.guessAll(r.tickets[:0], in.hashes(&r.dictionary, batch))
		r.listed, r.taken, r.warmed = true, 0, 0
	}
}

// warmTurns is about how many turns' state stays in the cache, and warmAtLeast how many misses are worth overlapping.
const warmTurns, warmAtLeast = 512, 8

// warmAhead follows the taking of a ticket. It warms the members of that mode a few events at a time, as
// for a whole batch they would push each other out of the cache.
func (r *keyring) warmAhead(mode Mode) {
	step := max(warmTurns/len(r.members), warmAtLeast)
	// Keys that are new have no ticket in the list, and events that are refused take none.
	skipped := slices.Index(r.tickets[r.taken:min(r.taken+step, len(r.tickets))], r.ticket)
	if skipped < 0 {
		return
	}
	if r.taken += skipped + 1; r.taken <= r.warmed {
		return
	}
	r.warmed = min(r.taken-1+step, len(r.tickets))
	for _, in := range r.members {
		if s := in.Strategy; s.mode == mode && !in.quiet {
			s.keys.guesses = in.guess(s.keys.guesses[:0], r.tickets[r.taken-1:r.warmed])
			s.warmKeys(0)
		}
	}
}

// guess fills keys, which is empty, with the strategy's numbers for those tickets that it knows.
func (in *Input) guess(keys, tickets []int32) []int32 {
	for _, ticket := range tickets {
		if int(ticket) < len(in.numbers) {
			keys = append(keys, in.numbers[ticket]-1) // No branch waits for the load.
		}
	}
	return slices.DeleteFunc(keys, func(key int32) bool { return key < 0 })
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
