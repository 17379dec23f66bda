package filerun

import (
	"maps"
	"math/bits"
	"slices"

	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/strategy"
)

const (
	// maxShards is how many shards a part can have. It is a power of two, and a key's hash is stored in a byte.
	maxShards = 128
	// shardRows is the least input that is worth a shard.
	shardRows = 1 << 14
	// partStrategies is how many are worth dealing a row to at once. More would push each other out of the cache.
	partStrategies = 5
)

// part is strategies that run in one engine, or in one for each share of the keys.
type part struct {
	strategies []*strategy.Strategy // Of the whole engine.
	// keySlots has the events that it reads, each with the slots of its key if the part is divided.
	keySlots map[string][]int
	divided  bool

	first, shards int // Its shards, among all.
}

// partsOf keeps together the strategies that feed each other, and those that can share a division of the keys.
func partsOf(e *engine.Engine) (parts []*part) {
	for _, s := range e.Strategies() {
		p := &part{strategies: []*strategy.Strategy{s}, keySlots: map[string][]int{}}
		slots, divisible := s.Divisible()
		p.divided = divisible && len(s.Ancestors()) == 0 && len(e.Listeners(s.Emits)) == 0
		for i, in := range s.Inputs() {
			if p.keySlots[in.Event.Name] = nil; p.divided {
				p.keySlots[in.Event.Name] = slots[i]
			}
		}
		parts = slices.DeleteFunc(parts, func(other *part) bool {
			alike := p.divided && other.divided && maps.EqualFunc(p.keySlots, other.keySlots, slices.Equal) &&
				(len(other.strategies)+len(p.strategies) <= partStrategies || slices.ContainsFunc(other.strategies, s.SharesWindowWith))
			joins := alike || slices.ContainsFunc(other.strategies, func(up *strategy.Strategy) bool { return slices.Contains(s.Ancestors(), up) })
			if joins {
				p.strategies = append(p.strategies, other.strategies...)
				maps.Copy(p.keySlots, other.keySlots)
			}
			return joins
		})
		parts = append(parts, p)
	}
	return parts
}

func (r *Run) makeShards(rows int64) {
	for _, p := range r.parts {
		p.first, p.shards = len(r.shards), 1
		if p.divided {
			p.shards = min(1<<bits.Len64(uint64(rows/shardRows/2)), maxShards)
		}
		for range p.shards {
			r.shards = append(r.shards, r.newShard(p))
		}
	}
}
