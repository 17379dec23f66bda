package engine_test

import (
	"slices"
	"strings"
	"testing"

	"example.com/eddy/event"
	"example.com/eddy/internal/engine"
)

const sessions = `
key: K
steps:
  - window: session
    gap: 1m
    aggregate:
      Numbers: list(N)
`

// saved returns a driver with an open window and held events, and its state.
func saved(t *testing.T) (*driver, []byte) {
	d := example(t, sessions)
	for n := range 4 {
		d.ping(5*n, 5*n, fields{"K": event.StringValue("a"), "N": event.IntValue(int64(n))})
	}
	return d, d.Save()
}

func TestDamagedStateIsRefused(t *testing.T) {
	d, state := saved(t)
	load := func(state []byte) error {
		e, _ := engine.Compile(d.project, d)
		return e.Load(state)
	}
	if err := load(state); err != nil {
		t.Fatal(err)
	}
	for i := range state {
		flipped := slices.Clone(state)
		flipped[i] ^= 1 << (i % 8)
		for how, damaged := range map[string][]byte{
			"a flipped bit": flipped, "an end": state[:i], "a lost byte": slices.Delete(slices.Clone(state), i, i+1),
			"an extra byte": slices.Insert(slices.Clone(state), i+1, 7),
		} {
			if load(damaged) == nil {
				t.Errorf("it loads a state with %s at %d", how, i)
			}
		}
	}
}

func TestForeignStateIsRefusedWithItsCause(t *testing.T) {
	_, state := saved(t)
	later := slices.Clone(state)
	later[len("eddy state\n")]++
	for _, c := range []struct {
		strategy string
		state    []byte
		want     string
	}{
		{sessions, []byte(inputs), "not Eddy's saved state"},
		{sessions, later, "use the Eddy that saved it"},
		{strings.Replace(sessions, "1m", "2m", 1), state, "other definitions"},
		{strings.Replace(sessions, "key: K", "key: G", 1), state, "other definitions"},
	} {
		if err := example(t, c.strategy).Load(c.state); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestStateOutlivesACommentAndItsBuffer(t *testing.T) {
	_, state := saved(t)
	d := example(t, sessions+"# Reviewed.\n")
	if err := d.Load(state); err != nil {
		t.Fatal(err)
	}
	clear(state)
	d.Finish(d.Now(), false)
	d.expect("Numbers", "[0, 1, 2, 3]", counts{})
	d.expect("K", "a", counts{})
}
