package timeline_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/eddy/event"
	"example.com/eddy/internal/timeline"
)

func TestQueueIsASortedList(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 1))
		var q timeline.Queue[int]
		var want []timeline.Entry[int]
		stragglers, seqs := []int{0, 5, 50, 100}[seed%4], random.Perm(2000)
		for i, seq := range seqs {
			// The queue fills and drains by turns.
			if pushes := []int{80, 25}[i/300%2]; len(want) == 0 || random.IntN(100) < pushes {
				at := timeline.Place{Time: event.Time(i / 2), Seq: uint64(i)}
				if random.IntN(100) < stragglers {
					at = timeline.Place{Time: at.Time - event.Time(random.IntN(50)), Seq: uint64(len(seqs) + seq)}
				}
				q.Push(at, i)
				n := 0
				for n < len(want) && (want[n].Time < at.Time || want[n].Time == at.Time && want[n].Seq < at.Seq) {
					n++
				}
				want = slices.Insert(want, n, timeline.Entry[int]{Place: at, Item: i})
			} else {
				if got := q.Pop(); got != want[0] {
					t.Fatalf("seed %d, step %d: popped %v, want %v", seed, i, got, want[0])
				}
				want = want[1:]
			}
			if q.Len() != len(want) || i%50 == 0 && !slices.Equal(q.Sorted(), want) {
				t.Fatalf("seed %d, step %d: it holds %v, want %v", seed, i, q.Sorted(), want)
			}
			if len(want) == 0 && (q.First() != nil || q.FirstTime() != event.End) ||
				len(want) > 0 && (*q.First() != want[0] || q.FirstTime() != want[0].Time) {
				t.Fatalf("seed %d, step %d: the first is %v, of %v", seed, i, q.First(), want)
			}
		}
	}
}
