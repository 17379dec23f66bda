package timeline_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"example.com/eddy/event"
	"example.com/eddy/internal/timeline"
)

func TestATournamentMergesInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sequences := make([][]timeline.Place, rapid.IntRange(0, 9).Draw(t, "sequences"))
		var want, got []timeline.Place
		for i := range min(len(sequences), 1) * 40 {
			want = append(want, timeline.Place{Time: event.Time(rapid.IntRange(-3, 3).Draw(t, "time")), Seq: uint64(i) << 58})
		}
		slices.SortFunc(want, timeline.Place.Compare)
		for _, p := range want {
			i := rapid.IntRange(0, len(sequences)-1).Draw(t, "sequence")
			sequences[i] = append(sequences[i], p)
		}
		head := func(i int) timeline.Place { return append(sequences[i], timeline.Never)[0] }
		merge := timeline.NewTournament(len(sequences), head)
		for i := merge.First(); i >= 0; i = merge.First() {
			got, sequences[i] = append(got, sequences[i][0]), sequences[i][1:]
			merge.Replace(head(i))
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
