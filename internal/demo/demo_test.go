package demo

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"testing"
	"time"

	"example.com/eddy"
)

// The minute is one that has just ended, so the test need not wait for it.
func TestEveryDetectionAlertsInTheFirstLiveMinute(t *testing.T) {
	for seed, rate := range []float64{2, 200} {
		t.Run(fmt.Sprint("rate ", rate), func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			engine, err := eddy.Open("../../examples/bank", eddy.Options{Data: t.TempDir(), MinFree: 1, Log: slog.New(slog.DiscardHandler)})
			must(t, err)
			defer engine.Close()
			traffic, err := New(engine, uint64(seed))
			must(t, err)
			start := time.Now().Add(-time.Minute)
			must(t, traffic.Past(ctx, start))
			head, err := engine.Head()
			must(t, err)
			for passed := time.Duration(0); passed < time.Minute; passed += time.Second {
				must(t, traffic.step(ctx, start.Add(passed), rate))
			}

			missing := map[string]bool{
				"fraud:SpendingTrendAlert": true, "fraud:CardTestingAlert": true, "fraud:ImpossibleTravelAlert": true,
				"fraud:AddressThenCardAlert": true, "fraud:WatchedPayoutAlert": true, "aml:StructuringAlert": true,
				"kyc:ReviewOpened": true, "cases:CaseOpened": true,
			}
			for e, err := range engine.Subscribe(ctx, head, slices.Collect(maps.Keys(missing))...) {
				if err != nil {
					t.Fatalf("%v, and still no %v", err, slices.Sorted(maps.Keys(missing)))
				}
				if e.Time.After(start) {
					delete(missing, e.Name)
				}
				if len(missing) == 0 {
					break
				}
			}
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
