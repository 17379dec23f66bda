package event_test

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"example.com/eddy/event"
)

func TestTimesAreWrittenAsTheStandardLibraryWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		step := rapid.SampledFrom([]int64{1, 10, 1e3, 1e6, 1e8, 1e9, 86400e9}).Draw(t, "step")
		at := event.Time(rapid.Int64().Draw(t, "time") / step * step)
		if got, want := at.String(), at.UTC().Format(time.RFC3339Nano); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}
