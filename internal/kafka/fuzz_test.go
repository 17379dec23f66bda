package kafka

import (
	"slices"
	"testing"
)

func FuzzPositions(f *testing.F) {
	f.Add(encodePositions(3, []position{{none, none}, {1 << 40, 7}}))
	f.Fuzz(func(t *testing.T, stored []byte) {
		lost, positions, err := decodePositions(stored)
		if err != nil {
			return
		}
		if lostAgain, again, err := decodePositions(encodePositions(lost, positions)); err != nil || lostAgain != lost || !slices.Equal(again, positions) {
			t.Fatalf("%d and %v come back as %d and %v, %v", lost, positions, lostAgain, again, err)
		}
	})
}
