package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"example.com/eddy/event"
)

const (
	aimPerEvent, aimPerKey = 32, 200 // Bytes.
	longestWindow          = 31 * event.Day
)

// weight is the live heap of trend, in bytes.
type weight struct {
	// PerKey is that of a key with one payment.
	PerKey float64
	// PerEvent is what each further payment in the longest window adds, once the whole input is in.
	PerEvent float64
}

func (b *bench) memory(t trial) ([]line, error) {
	if !strings.HasPrefix(t.name, "trend") {
		return nil, errors.New("only trend is weighed")
	}
	input, noInput := b.file(t.in)
	project, noProject := b.project(t.job, t.in, "")
	cmd, err := task{Way: "memory", Project: project, Input: input}.command()
	if err := errors.Join(noInput, noProject, err); err != nil {
		return nil, err
	}
	var printed strings.Builder
	cmd.Stdout = &printed
	if _, err := timed(cmd); err != nil {
		return nil, err
	}
	var w weight
	if err := json.Unmarshal([]byte(printed.String()), &w); err != nil {
		return nil, err
	}
	l := line{events: t.in.rows, eddy: fmt.Sprintf("%.0f B an event, %.0f B a key", w.PerEvent, w.PerKey)}
	if w.PerEvent > aimPerEvent {
		l.missed = append(l.missed, fmt.Sprintf("%d B an event", aimPerEvent))
	}
	if w.PerKey > aimPerKey {
		l.missed = append(l.missed, fmt.Sprintf("%d B a key", aimPerKey))
	}
	return []line{l}, nil
}

func (t task) weighEngine() (weight, error) {
	d, err := t.decode()
	if err != nil {
		return weight{}, err
	}
	weigh := func(events []event.Event) float64 {
		d.events = events
		e := d.start(new(results))
		before := liveHeap()
		receive(e, events)
		defer runtime.KeepAlive(e)
		defer runtime.KeepAlive(events)
		return liveHeap() - before
	}
	all := d.events
	end := all[len(all)-1].Arrival
	customer := d.start(nil).Event("Payment").ReferenceSlot
	var firsts []event.Event // Of each customer, all at one time, so that none is forgotten.
	seen, held := map[string]bool{}, 0
	for _, e := range all {
		if key := e.Data[customer].Str(); !seen[key] {
			seen[key], firsts = true, append(firsts, event.Event{Time: end, Arrival: end, Data: e.Data})
		}
		if e.Time > end.Add(-longestWindow) {
			held++
		}
	}
	keys := weigh(firsts)
	return weight{keys / float64(len(firsts)), (weigh(all) - keys) / float64(held-len(firsts))}, nil
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // Pools are emptied only by the second.
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
