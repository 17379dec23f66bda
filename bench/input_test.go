package main

import (
	"slices"
	"strings"
	"testing"
)

func TestShuffledInputHasTheSameRows(t *testing.T) {
	lines := func(in input) []string {
		var text strings.Builder
		if err := in.write(&text); err != nil {
			t.Fatal(err)
		}
		return slices.Collect(strings.Lines(text.String()))
	}
	for _, rows := range []int{250, 1023, 1024, 1025} {
		in := standardInput(rows)
		sorted := lines(in)
		in.shape = shuffled
		mixed := lines(in)
		unmoved := 0
		for i := range rows {
			if sorted[i] == mixed[i] {
				unmoved++
			}
		}
		if unmoved > rows/20 {
			t.Errorf("%d of %d rows kept their place", unmoved, rows)
		}
		slices.Sort(sorted)
		if slices.Sort(mixed); !slices.Equal(sorted, mixed) {
			t.Errorf("shuffling %d rows changed them", rows)
		}
	}
}
