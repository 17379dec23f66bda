package strategy

import "fmt"

// A keyring looks an event's key up once for all the strategies that have that key. It gives
// each name a ticket, and each strategy notes which of its own numbers a ticket stands for.
// It is only a cache: no strategy's state lies in it, or depends on another's.
type keyring struct {
	dictionary
	members []*Input
	// limit is how many tickets it gives before it asks whether to start again.
	limit int

	last   string // The name that was last asked for, and its ticket.
	ticket int32

	// tickets are those of the batch being warmed, if listed. The first taken have had
	// their turn, and the state of the first warmed has been read.
	tickets       []int32
	listed        bool
	taken, warmed int
}

// minKeyring is how many strategies make up for the keyring's own lookup.
const minKeyring = 3

// ShareKeys has strategies that take an event at once, by the same key, look that up together.
func ShareKeys(strategies []*Strategy) {
	alike := map[string][]*Input{}
	for _, s := range strategies {
		for _, in := range s.inputs {
			if !s.ordered && len(s.keepers) > 0 {
				id := fmt.Sprint(in.Event.Index, s.keys.paths)
				alike[id] = append(alike[id], in)
			}
		}
	}
	for _, members := range alike {
		if len(members) >= minKeyring {
			ring := &keyring{dictionary: newDictionary(), members: members}
			for _, in := range members {
				in.ring = ring
			}
		}
	}
}

// take makes a name the last one.
func (r *keyring) take(name string) {
	if r.len() > r.limit {
		r.review()
	}
	r.ticket, _ = r.number(name)
	r.last = r.nameOf(r.ticket)
}

// review starts again once most tickets are for keys that have been freed.
func (r *keyring) review() {
	most := 0
	for _, in := range r.members {
		most = max(most, in.Strategy.keys.len(), in.Strategy.keys.sweepFloor)
	}
	if r.len() > 2*most {
		r.dictionary = newDictionary()
		for _, in := range r.members {
			in.numbers = nil
		}
	}
	r.limit = r.len() + most
}

// voidTickets follows the removal of keys, before their numbers can stand for others.
func (s *Strategy) voidTickets() {
	for _, in := range s.inputs {
		for ticket, known := range in.numbers {
			if known > 0 && !s.keys.has(known-1) {
				in.numbers[ticket] = 0
			}
		}
	}
}

// number is [dictionary.number] for the strategy's keys.
func (in *Input) number(name string) (key int32, added bool) {
	r := in.ring
	if r == nil {
		return in.Strategy.keys.number(name)
	}
	if name != r.last {
		r.take(name)
		r.warmAhead(in.Strategy.mode)
	}
	known := at(&in.numbers, r.ticket)
	if *known == 0 {
		key, added = in.Strategy.keys.number(name)
		*known = key + 1
	}
	return *known - 1, added
}
