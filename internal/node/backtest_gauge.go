package node

import (
	"github.com/dustin/go-humanize"

	"example.com/eddy/internal/strategy"
)

// A gauge holds each strategy of a backtest to the limit of a live one's state. To measure is to read all
// state, so it does that only when the bytes read since could have filled half the room that was left.
type gauge struct {
	limit      int64
	rehearsals []*rehearsal
	division   *division
	next       uint64 // In bytes read.
}

// The gauge first measures when that part of the limit has been read, and never for less growth than the other.
const firstMeasure, leastGrowth = 256, 8

func (g *gauge) check() error {
	read := g.rehearsals[0].bytes
	if read < max(g.next, uint64(g.limit/firstMeasure), 1) {
		return nil
	}
	if err := g.division.drain(); err != nil {
		return err
	}
	largest := int64(0)
	for _, r := range g.rehearsals {
		for _, s := range r.engine.Strategies() {
			size := g.measure(s)
			if largest = max(largest, size); size > g.limit {
				return Refuse(ErrConflict, "the state of %s has grown to %s, which is over --max-state, %s: give it `forget` or smaller windows, or raise that",
					s.Name, humanize.IBytes(uint64(size)), humanize.IBytes(uint64(g.limit)))
			}
		}
	}
	perByte := max(float64(largest)/float64(read), 1)
	g.next = read + uint64(float64(max((g.limit-largest)/2, g.limit/leastGrowth))/perByte)
	return nil
}

func (g *gauge) measure(s *strategy.Strategy) int64 {
	size := s.Measure()
	for _, sh := range g.division.shards {
		for _, side := range sh.sides {
			if side.whole == s {
				size += side.Measure()
			}
		}
	}
	return size
}
