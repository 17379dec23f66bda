package engine_test

import (
	"bytes"
	"testing"

	"example.com/eddy/event"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/strategy"
)

const everyState = `aggregate: {C: count(), T: sum(D), X: max(D), M: median(N), U: distinct(S), V: stddev(F), L: list(N), A: any(B), E: last(S)}`

// stateful has a strategy for each kind of step that saves state.
var stateful = []string{
	"steps: [{window: sliding, size: 1m, " + everyState + "}]",
	"steps: [{window: sliding, size: 3, by: [G], " + everyState + "}]",
	"forget: 1h\nsteps: [{window: landmark, " + everyState + "}]",
	"steps: [{window: tumbling, size: 10, " + everyState + "}]",
	"steps: [{window: hopping, size: 1m, every: 20s, by: [G], " + everyState + "}]",
	"steps: [{window: session, gap: 1m, " + everyState + "}]",
	"steps: [{pattern: [{name: A, when: N > 0, times: 2}, {not: N < 0}], within: 1h}]",
	"steps: [{join: {primary: [], secondary: [filter: N > 0]}, keep: 1m, take: {Partner: N}}]\nemit: {once: 1m}",
}

func statefulExample(t fataler, i uint8) *driver {
	return newDriver(t, inputs+"---\nkind: strategy\nname: Out\nfrom: Ping\nkey: K\n"+stateful[int(i)%len(stateful)])
}

// FuzzCheckpoint holds that any bytes are refused, or load as a state that can be saved and loaded again.
func FuzzCheckpoint(f *testing.F) {
	var drivers []*driver
	for i := range uint8(len(stateful)) {
		d := statefulExample(f, i)
		for n, at := range []int{0, 10, 5, 25, 30} {
			d.ping(at, 30, fields{
				"K": event.StringValue("k"), "N": event.IntValue(int64(n)), "D": event.DecimalValue(event.DecimalFromInt(7)),
				"F": event.FloatValue(0.5), "S": event.StringValue("s"), "B": event.BoolValue(true),
			})
		}
		state := whole(d.Strategies()[0])
		f.Add(i, state.header, state.chunks[0])
		drivers = append(drivers, d)
	}
	f.Fuzz(func(t *testing.T, i uint8, header, chunk []byte) {
		d := drivers[int(i)%len(drivers)]
		reload := func(c checkpoint) (checkpoint, error) {
			e, _ := engine.Compile(d.project, d)
			s := e.Strategies()[0]
			err := s.LoadHeader(c.header)
			for i := 0; i < len(c.chunks) && err == nil; i++ {
				err = s.LoadKeys(c.chunks[i])
			}
			if err != nil {
				return c, err
			}
			s.Sweep()
			return whole(s), nil
		}
		first, err := reload(checkpoint{header, [][]byte{chunk}})
		if err != nil {
			return
		}
		if second, err := reload(first); err != nil || !bytes.Equal(first.header, second.header) {
			t.Fatalf("what was saved as %x comes back as %x, %v", first.header, second.header, err)
		}
	})
}

func whole(s *strategy.Strategy) checkpoint {
	c := checkpoint{header: s.BeginCheckpoint(true)}
	for chunk := s.NextChunk(1 << 20); chunk != nil; chunk = s.NextChunk(1 << 20) {
		c.chunks = append(c.chunks, chunk)
	}
	return c
}
