package timeline

import (
	"math"
	"math/bits"

	"example.com/eddy/event"
)

// Never is the place of a sequence that has ended.
var Never = Place{event.End, math.MaxUint64}

// Tournament merges sequences that are each in order, and have no place in
// common. It replays one path of a tree for each item, without a branch that
// depends on the places, where a heap would mispredict at every level.
type Tournament struct {
	// losers[0] is the winner, and losers[i] lost the match at node i. The leaves follow the nodes, and are not stored.
	losers []contender
}

type contender struct {
	// time is the place's with its sign flipped, so that the place is one 128-bit number.
	time, seq uint64
	sequence  uint64
}

func contenderAt(p Place, sequence uint64) contender {
	return contender{uint64(p.Time) ^ 1<<63, p.Seq, sequence}
}

// climb plays c at each node from one up to another, which is left out, and returns the winner.
func (t *Tournament) climb(c contender, from, to uint) contender {
	losers := t.losers
	for node := from; node > to; node /= 2 {
		other := &losers[node]
		_, loses := bits.Sub64(other.seq, c.seq, 0)
		_, loses = bits.Sub64(other.time, c.time, loses)
		time, seq, sequence := (c.time^other.time)&-loses, (c.seq^other.seq)&-loses, (c.sequence^other.sequence)&-loses
		c = contender{c.time ^ time, c.seq ^ seq, c.sequence ^ sequence}
		other.time ^= time
		other.seq ^= seq
		other.sequence ^= sequence
	}
	return c
}

// NewTournament returns a tournament of n sequences, given the first place of each.
func NewTournament(n int, first func(sequence int) Place) *Tournament {
	t := &Tournament{make([]contender, max(n, 1))}
	var play func(node int) contender
	play = func(node int) contender {
		if node >= n {
			return contenderAt(first(node-n), uint64(node-n))
		}
		t.losers[node] = play(2 * node)
		return t.climb(play(2*node+1), uint(node), uint(node/2))
	}
	if t.losers[0] = contenderAt(Never, 0); n > 0 {
		t.losers[0] = play(1)
	}
	return t
}

// First returns the sequence whose place is first, or -1 when all have ended.
func (t *Tournament) First() int {
	if w := t.losers[0]; w == contenderAt(Never, w.sequence) {
		return -1
	}
	return int(t.losers[0].sequence)
}

// Second returns the first place among the other sequences, or [Never].
func (t *Tournament) Second() Place {
	second := Never
	for node := (uint(t.losers[0].sequence) + uint(len(t.losers))) / 2; node > 0; node /= 2 {
		if p := (Place{event.Time(t.losers[node].time ^ 1<<63), t.losers[node].seq}); p.Before(second) {
			second = p
		}
	}
	return second
}

// Replace gives the first sequence its next place.
func (t *Tournament) Replace(next Place) {
	sequence := t.losers[0].sequence
	t.losers[0] = t.climb(contenderAt(next, sequence), (uint(sequence)+uint(len(t.losers)))/2, 0)
}
