package codec

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"example.com/eddy/event"
)

func TestDurationsInISO8601(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"PT0S": 0, "P1W": event.Week, "P1DT-2H": 22 * time.Hour, "PT-1M-0.5S": -60500 * time.Millisecond,
	} {
		if got, err := parseDuration(text); got != want || err != nil {
			t.Errorf("%s gave %s, %v", text, got, err)
		}
	}
	for _, text := range []string{"P", "PT", "P1M", "P1Y", "P1DT", "PT1.2.3S", "P36500DT1S"} {
		if got, err := parseDuration(text); err == nil {
			t.Errorf("%s gave %s", text, got)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		want := time.Duration(rapid.Int64Range(-int64(event.MaxDuration), int64(event.MaxDuration)).Draw(t, "d"))
		if got, err := parseDuration(string(AppendISODuration(nil, want))); got != want || err != nil {
			t.Fatal(got, err)
		}
	})
}
