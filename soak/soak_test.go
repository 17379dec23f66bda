//go:build linux

package main

import (
	"io"
	"testing"
	"time"
)

func TestABriefSoak(t *testing.T) {
	p := plan{mixed: 2 * time.Second, rate: 5000, overload: time.Second, capMiB: 2048, brief: true}
	if err := run(t.Context(), p, t.Output()); err != nil {
		t.Fatal(err)
	}
}

func TestALeakIsToldFromASawtooth(t *testing.T) {
	for leak, level := range map[float64]bool{0: true, 0.3: false} {
		g := &gauge{name: "heap"}
		for second := range 1200 {
			g.samples = append(g.samples, float64(min(second, 200)+second%100)+leak*float64(second))
		}
		g.samples[1100] *= 3
		if err := (&soak{out: io.Discard}).judge([]*gauge{g}); (err == nil) != level {
			t.Errorf("with a leak of %g a second: %v", leak, err)
		}
	}
}
