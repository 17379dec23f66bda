package event_test

import (
	"math"
	"math/big"
	"testing"
	"time"

	"pgregory.net/rapid"

	"example.com/eddy/event"
)

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0": 0, "500ms": 500 * time.Millisecond, "1.5h": 90 * time.Minute, "1h 30m": 90 * time.Minute,
		" 7 Days ": event.Week, "2w": 2 * event.Week, "-2h": -2 * time.Hour, "3µs": 3000, "36500d": event.MaxDuration,
	} {
		if got, err := event.ParseDuration(text); got != want || err != nil {
			t.Errorf("%q: got %v (%v), want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "-", "7", "d", "1M", "1mo", "1y", "1h30", "1h-5m", "1..5h", "0.5ns", "36500d1ns", "9999999999999999999w"} {
		if got, err := event.ParseDuration(text); err == nil {
			t.Errorf("%q: got %v, want an error", text, got)
		}
	}
}

func TestDurationRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := time.Duration(rapid.Int64Range(-int64(event.MaxDuration), int64(event.MaxDuration)).Draw(t, "nanoseconds"))
		text := string(event.AppendDuration(nil, want))
		if got, err := event.ParseDuration(text); got != want || err != nil {
			t.Fatalf("%s: got %v (%v), want %v", text, got, err, want)
		}
	})
}

func TestTimeArithmeticStopsAtTheEnds(t *testing.T) {
	clamp := func(n *big.Int) int64 {
		switch {
		case n.IsInt64():
			return n.Int64()
		case n.Sign() < 0:
			return math.MinInt64
		}
		return math.MaxInt64
	}
	rapid.Check(t, func(t *rapid.T) {
		a, b := rapid.Int64().Draw(t, "a"), rapid.Int64().Draw(t, "b")
		if got := event.Time(a).Add(time.Duration(b)); int64(got) != clamp(new(big.Int).Add(big.NewInt(a), big.NewInt(b))) {
			t.Fatalf("Add gives %d", got)
		}
		if got := event.Time(a).Sub(event.Time(b)); int64(got) != clamp(new(big.Int).Sub(big.NewInt(a), big.NewInt(b))) {
			t.Fatalf("Sub gives %d", got)
		}
	})
}

func FuzzParseDuration(f *testing.F) {
	for _, text := range []string{"0", "-1.5h", "1w 2 days3ms", "36500d", "1M"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, err := event.ParseDuration(text)
		if err != nil {
			return
		}
		if again, err := event.ParseDuration(string(event.AppendDuration(nil, d))); again != d || err != nil || d.Abs() > event.MaxDuration {
			t.Fatalf("%v came back as %v (%v)", d, again, err)
		}
		// The standard library computes fractions in floats.
		if standard, err := time.ParseDuration(text); err == nil && (standard-d).Abs() > time.Duration(len(text)) {
			t.Fatalf("got %v, want %v", d, standard)
		}
	})
}
