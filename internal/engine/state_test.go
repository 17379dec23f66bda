package engine_test

import (
	"strings"
	"testing"
	"time"

	"example.com/eddy/event"
)

const sessions = `
key: K
steps:
  - window: session
    gap: 1m
    aggregate:
      Numbers: list(N)
`

// saved returns the checkpoint of a strategy with an open window and held events.
func saved(t *testing.T) checkpoint {
	d := example(t, sessions)
	for n := range 4 {
		d.ping(5*n, 5*n, fields{"K": event.StringValue("a"), "N": event.IntValue(int64(n))})
	}
	d.checkpoint()
	return d.saved["Out"]
}

func TestStateThatIsCutShortIsRefused(t *testing.T) {
	state := saved(t)
	for end := range state.header {
		if example(t, sessions).Strategies()[0].LoadHeader(state.header[:end]) == nil {
			t.Errorf("it loads a header that ends at %d", end)
		}
	}
	chunk := state.chunks[0]
	if example(t, sessions).Strategies()[0].LoadKeys(chunk[:len(chunk)-1]) == nil {
		t.Error("it loads a key that is cut short")
	}
}

func TestOnlyWhatBearsOnStateChangesTheShape(t *testing.T) {
	before := example(t, sessions).Strategies()[0]
	for _, c := range []struct {
		strategy       string
		shape, version bool // Whether each stays.
	}{
		{sessions + "# Reviewed.\n", true, true},
		{sessions + "    label: Visits\ndescription: By key\n", true, true},
		{sessions + "  - filter: len(Numbers) > 2\n", true, false},
		{strings.Replace(sessions, "1m", "2m", 1), false, false},
		{strings.Replace(sessions, "key: K", "key: G", 1), false, false},
		{strings.Replace(sessions, "steps:", "steps:\n  - filter: N > 0", 1), false, false},
	} {
		if s := example(t, c.strategy).Strategies()[0]; (s.Shape == before.Shape) != c.shape || (s.Version == before.Version) != c.version {
			t.Errorf("want the same shape: %t, and the same version: %t, for%s", c.shape, c.version, c.strategy)
		}
	}
}

func TestStateOutlivesItsBuffer(t *testing.T) {
	state, d := saved(t), example(t, sessions)
	if err := state.load(d.Strategies()[0]); err != nil {
		t.Fatal(err)
	}
	clear(state.header)
	clear(state.chunks[0])
	d.Finish(nine.Add(time.Hour), false)
	d.expect("Numbers", "[0, 1, 2, 3]", counts{})
	d.expect("K", "a", counts{})
}
