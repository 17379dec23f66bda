package window

import (
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/eddy/event"
)

// The engine's oracle has windows of hundreds of rows. This tree gets three levels deep, and empties again.
func TestATreeIsASortedSlice(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var got tree
	var want []int64
	for step := range 40_000 {
		if grows := step%20_000 < 8000; len(want) > 0 && random.IntN(5) > 0 != grows {
			rank := []int{0, len(want) - 1, random.IntN(len(want))}[random.IntN(3)]
			got.remove(rank)
			want = slices.Delete(want, rank, rank+1)
		} else {
			n := random.Int64N(3000)
			rank, _ := slices.BinarySearch(want, n)
			if found := got.rankOfValue(event.IntValue(n)); found != rank {
				t.Fatalf("step %d: %d has the rank %d, not %d", step, n, found, rank)
			}
			got.insert(rank, item{value: event.IntValue(n)})
			want = slices.Insert(want, rank, n)
		}
		if rank := random.IntN(len(want) + 1); got.len() != len(want) || rank < len(want) && got.at(rank).value.Int() != want[rank] {
			t.Fatalf("step %d: the tree of %d differs from the slice of %d at %d", step, got.len(), len(want), rank)
		}
		if step%1000 == 0 {
			var all []int64
			if got.each(func(i *item) { all = append(all, i.value.Int()) }); !slices.Equal(all, want) {
				t.Fatalf("step %d: the items differ", step)
			}
		}
	}
}
