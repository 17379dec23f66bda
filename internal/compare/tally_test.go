package compare

import (
	"math/rand/v2"
	"testing"

	"example.com/eddy/event"
	"example.com/eddy/internal/strategy"
)

var defined = &event.Definition{
	Fields: event.Schema{{Name: "Value", Type: event.Type{Kind: event.KindInt}}}, IDSlot: event.NoSlot, TimeSlot: event.NoSlot, ReferenceSlot: event.NoSlot,
}

func emptyTally() *Tally {
	s := &strategy.Strategy{Name: "Alert", Emits: defined}
	return NewTally(Pair{s, s}, Always)
}

func alertOf(key, at, value int) *event.Event {
	return &event.Event{
		Definition: defined, Time: event.Time(at), Data: []event.Value{event.IntValue(int64(value))},
		Header: &event.Header{Reference: event.IntValue(int64(key))},
	}
}

func TestATallyIsTheDifferenceOfTwoBags(t *testing.T) {
	for seed := range uint64(200) {
		random, tally := rand.New(rand.NewPCG(seed, 0)), emptyTally()
		parts := []*Tally{tally}
		if seed%2 == 1 {
			parts = tally.Divide(2)
		}
		var bags [3][4][2][2]uint64 // By key, time, value and side.
		for range random.IntN(80) {
			key, at, value, side := random.IntN(3), random.IntN(4), random.IntN(2), Side(random.IntN(2))
			parts[key%len(parts)].Add(side, alertOf(key, at*int(event.Day)/2-1, value))
			bags[key][at][value][side]++
		}
		var want Counts
		altered := uint64(0)
		for _, times := range bags {
			for _, bag := range times {
				was, now := bag[0][Old]+bag[1][Old], bag[0][New]+bag[1][New]
				both := min(was, now)
				want.Add(Counts{now - both, was - both, both})
				altered += both - min(bag[0][Old], bag[0][New]) - min(bag[1][Old], bag[1][New])
			}
		}
		got, byDay := tally.Finish().Comparison(Unmasked), Counts{}
		for _, day := range got.Days {
			byDay.Add(day.Counts)
		}
		if got.Counts != want || byDay != want || got.Altered != altered {
			t.Fatalf("seed %d: got %+v, by day %+v, and %d altered; want %+v and %d", seed, got.Counts, byDay, got.Altered, want, altered)
		}
	}
}

func TestAlertsThatMatchAreForgotten(t *testing.T) {
	const parts, alerts = 256, 50_000
	whole := emptyTally()
	tally := whole.Divide(parts)[0]
	for i := range alerts {
		tally.Add(New, alertOf(i, i, 0))
		tally.Add(Old, alertOf(i, i, i%2))
	}
	if waiting, keys := len(tally.waiting), len(tally.keys.items); waiting > firstSweep/parts || keys > (maxKeys+firstSweep)/parts {
		t.Errorf("it remembers %d alerts and %d keys", waiting, keys)
	}
	if got := whole.Finish().Comparison(Unmasked); got.Counts != (Counts{Unchanged: alerts}) || got.Altered != alerts/2 {
		t.Errorf("got %+v, and %d altered", got.Counts, got.Altered)
	}
}

func TestOneKeyMayDifferInMoreThanItsPartsShare(t *testing.T) {
	const parts, alerts = 1024, 3 * maxWaiting / 1024
	whole := emptyTally()
	part := whole.Divide(parts)[0]
	for i := range alerts {
		part.Add(New, alertOf(1, i, 0))
	}
	if got := whole.Finish().Comparison(Unmasked); part.Err() != nil || got.Added != alerts {
		t.Errorf("got %+v: %v", got.Counts, part.Err())
	}
}
