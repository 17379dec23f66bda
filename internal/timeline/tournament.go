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

// match returns a and b as winner and loser.
func match(a, b contender) (winner, loser contender) {
	_, borrow := bits.Sub64(b.seq, a.seq, 0)
	_, borrow = bits.Sub64(b.time, a.time, borrow)
	time, seq, sequence := (a.time^b.time)&-borrow, (a.seq^b.seq)&-borrow, (a.sequence^b.sequence)&-borrow
	return contender{a.time ^ time, a.seq ^ seq, a.sequence ^ sequence}, contender{b.time ^ time, b.seq ^ seq, b.sequence ^ sequence}
}

// NewTournament returns a tournament of n sequences, given the first place of each.
func NewTournament(n int, first func(sequence int) Place) *Tournament {
	t := &Tournament{make([]contender, max(n, 1))}
	var play func(node int) contender
	play = func(node int) (winner contender) {
		if node >= n {
			return contenderAt(first(node-n), uint64(node-n))
		}
		winner, t.losers[node] = match(play(2*node), play(2*node+1))
		return winner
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

// Replace gives the first sequence its next place.
func (t *Tournament) Replace(next Place) {
	winner := contenderAt(next, t.losers[0].sequence)
	for node := (int(winner.sequence) + len(t.losers)) / 2; node > 0; node /= 2 {
		winner, t.losers[node] = match(winner, t.losers[node])
	}
	t.losers[0] = winner
}
