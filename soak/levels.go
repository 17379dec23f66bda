package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// shortestToLevel lets each third see an outage, and retention free a whole segment of the journal.
	shortestToLevel = 12 * time.Minute
	// maxRise is how far the last third's level may be above the middle's. A leak from nothing gives at least 50%.
	maxRise = 0.15
)

// A gauge is one of the server's metrics, once a second.
type gauge struct {
	name, metric string
	unit         float64
	samples      []float64
}

func newGauges() []*gauge {
	return []*gauge{
		{name: "resident MiB", metric: "process_resident_memory_bytes", unit: 1 << 20},
		{name: "heap MiB", metric: "go_memstats_heap_alloc_bytes", unit: 1 << 20},
		{name: "goroutines", metric: "go_goroutines", unit: 1},
		{name: "open files", metric: "process_open_fds", unit: 1},
		{name: "disk MiB", metric: "eddy_disk_used_bytes", unit: 1 << 20},
	}
}

func (s *soak) sample(gauges []*gauge, second int) error {
	r, err := s.server.do("GET /metrics", nil)
	if err != nil {
		return err
	}
	var line []string
	for _, g := range gauges {
		value := numberAfter(g.metric, r.body) / g.unit
		if value == 0 {
			return fmt.Errorf("the server has no metric %s", g.metric)
		}
		g.samples, line = append(g.samples, value), append(line, fmt.Sprintf("%.0f %s", value, g.name))
	}
	if second%60 == 59 {
		s.report("minute %d: %s", second/60+1, strings.Join(line, ", "))
	}
	return nil
}

// levels gives the level of each third of the samples: its 90th percentile, which is near the top of
// the sawtooth that collection and retention make, and is not moved by one spike.
func levels(samples []float64) (thirds [3]float64) {
	for i := range thirds {
		third := slices.Sorted(slices.Values(samples[i*len(samples)/3 : (i+1)*len(samples)/3]))
		thirds[i] = third[len(third)*9/10]
	}
	return thirds
}

func (s *soak) judge(gauges []*gauge) (err error) {
	for _, g := range gauges {
		thirds := levels(g.samples)
		if s.report("%s, by thirds: %.0f", g.name, thirds); thirds[2] > thirds[1]*(1+maxRise) {
			err = errors.Join(err, fmt.Errorf("%s: no level was reached: %.0f", g.name, thirds))
		}
	}
	return err
}
