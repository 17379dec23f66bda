package httpapi

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"example.com/eddy/event"
	"example.com/eddy/internal/mesh"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/strategy"
)

// scrapePatience is how long a scrape waits for the partitions. Prometheus gives up after 10 s.
const scrapePatience = 5 * time.Second

// requestBuckets are the bounds of the times of requests, in seconds.
var requestBuckets = [...]float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10}

// metrics take their labels from the project and the routes, and never from what is sent.
type metrics struct {
	handler http.Handler

	mu       sync.Mutex
	requests map[string]*requests // By operation.
}

// requests are those of one operation that one partition has answered.
type requests struct {
	ByStatus map[int]uint64
	// ByBucket counts each only in the first bucket that holds it.
	ByBucket [len(requestBuckets) + 1]uint64
	Seconds  float64
}

// vitals are what a partition adds to a scrape, beside its totals.
type vitals struct {
	Ready, DiskKnown   bool
	DiskUsed, DiskFree uint64
	Requests           map[string]requests
}

func (a *API) newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(nodeCollector{a, mesh.Define(a.mesh, "api.vitals", a.vitals)},
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return &metrics{handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError}), requests: map[string]*requests{}}
}

func (m *metrics) observe(operation string, status int, took time.Duration) {
	bucket, _ := slices.BinarySearch(requestBuckets[:], took.Seconds())
	m.mu.Lock()
	defer m.mu.Unlock()
	r := m.requests[operation]
	if r == nil {
		r = &requests{ByStatus: map[int]uint64{}}
		m.requests[operation] = r
	}
	r.ByStatus[status]++
	r.ByBucket[bucket]++
	r.Seconds += took.Seconds()
}

func (a *API) vitals(context.Context, none) (vitals, error) {
	v := vitals{Ready: a.node.Ready() == nil, Requests: map[string]requests{}}
	used, free, err := a.node.Disk()
	v.DiskUsed, v.DiskFree, v.DiskKnown = used, free, err == nil
	a.metrics.mu.Lock()
	defer a.metrics.mu.Unlock()
	for operation, r := range a.metrics.requests {
		v.Requests[operation] = requests{maps.Clone(r.ByStatus), r.ByBucket, r.Seconds}
	}
	return v, nil
}

// nodeCollector reads the totals at each scrape, so counting costs intake nothing.
type nodeCollector struct {
	api    *API
	vitals *mesh.Call[none, vitals]
}

// Describe leaves the collector unchecked: each metric is described where it is collected.
func (nodeCollector) Describe(chan<- *prometheus.Desc) {}

// A scrape takes metrics. Their labels are names and values in turn.
type scrape chan<- prometheus.Metric

func describe(name, help string, labels []string) *prometheus.Desc {
	constant := prometheus.Labels{}
	for i := 0; i < len(labels); i += 2 {
		constant[labels[i]] = labels[i+1]
	}
	return prometheus.NewDesc("eddy_"+name, help, nil, constant)
}

func (s scrape) add(kind prometheus.ValueType, name, help string, value float64, labels []string) {
	s <- prometheus.MustNewConstMetric(describe(name, help, labels), kind, value)
}

func (s scrape) counter(name, help string, value uint64, labels ...string) {
	s.add(prometheus.CounterValue, name+"_total", help, float64(value), labels)
}

func (s scrape) gauge(name, help string, value float64, labels ...string) {
	s.add(prometheus.GaugeValue, name, help, value, labels)
}

func oneIf(truth bool) float64 {
	if truth {
		return 1
	}
	return 0
}

func (c nodeCollector) Collect(out chan<- prometheus.Metric) {
	s := scrape(out)
	ctx, cancel := context.WithTimeout(context.Background(), scrapePatience)
	defer cancel()
	all, err := c.vitals.All(ctx, none{})
	for p, one := range all {
		var labels []string
		if c.api.mesh.Divided() { // These begin anew when their partition moves, which a sum would hide from Prometheus.
			labels = []string{"partition", strconv.Itoa(p)}
		}
		for operation, r := range one.Requests {
			s.requests(r, append(labels, "operation", operation))
		}
	}
	var stats totals
	if err == nil {
		stats, err = c.api.totals(ctx)
	}
	if s.gauge("ready", "1 if events are taken.", oneIf(err == nil && !slices.ContainsFunc(all, func(v vitals) bool { return !v.Ready }))); err != nil {
		return
	}
	s.gauge("queued_events", "Events that wait to be stored.", float64(stats.Queued))
	for name, counts := range stats.Events {
		for status, count := range counts {
			s.counter("events", "Events that were received.", count, "event", cmp.Or(name, unknownEvent), "status", event.Status(status).String())
		}
	}
	for i := range stats.Strategies {
		s.strategy(&stats.Strategies[i])
	}
	for i := range stats.Agents {
		s.agent(&stats.Agents[i])
	}
	for name, topic := range stats.Topics {
		s.topic(name, topic)
	}
	s.disk(all)
}

func (s scrape) requests(r requests, labels []string) {
	total, within := uint64(0), map[float64]uint64{}
	for i, count := range r.ByBucket {
		if total += count; i < len(requestBuckets) {
			within[requestBuckets[i]] = total
		}
	}
	s <- prometheus.MustNewConstHistogram(describe("http_request_duration_seconds", "How long requests took.", labels), total, r.Seconds, within)
	for status, count := range r.ByStatus {
		s.counter("http_requests", "Requests that were answered.", count, append(labels, "code", strconv.Itoa(status))...)
	}
}

func (s scrape) disk(all []vitals) {
	used, free := uint64(0), all[0].DiskFree
	for _, one := range all {
		if !one.DiskKnown {
			return
		}
		used, free = used+one.DiskUsed, min(free, one.DiskFree)
	}
	s.gauge("disk_used_bytes", "The size of the data folder, or of a cluster's together.", float64(used))
	s.gauge("disk_free_bytes", "What is free beside it, or the least beside any.", float64(free))
}

func (s scrape) strategy(stats *node.StrategyStats) {
	name := []string{"strategy", stats.Name}
	s.counter("strategy_in", "Events that a strategy has taken.", stats.In, name...)
	s.counter("strategy_emitted", "Events that a strategy has emitted.", stats.Emitted, name...)
	for outcome, count := range stats.Outcomes {
		s.counter("strategy_outcomes", "Rows that did not go through a strategy in full.", count,
			"strategy", stats.Name, "outcome", strategy.Outcome(outcome).String())
	}
	s.gauge("strategy_running", "1 unless a strategy is stopped or behind.", oneIf(stats.State == "running"), name...)
	s.gauge("strategy_lag_events", "Events that a strategy holds or has yet to take.", float64(stats.Lag), name...)
	s.gauge("strategy_missed_events", "Events that a strategy will never take.", float64(stats.Missed), name...)
	s.gauge("strategy_keys", "Keys for which a strategy has state.", float64(stats.Keys), name...)
	s.gauge("strategy_state_bytes", "A strategy's size at its last checkpoint.", float64(stats.StateBytes), name...)
	if stats.Watermark.InRange() {
		s.gauge("strategy_watermark_seconds", "A strategy's watermark, as Unix time.", float64(stats.Watermark)/float64(time.Second), name...)
	}
}

func (s scrape) agent(stats *node.AgentStats) {
	name := []string{"agent", stats.Name}
	s.counter("agent_in", "Events that have triggered an agent.", stats.In, name...)
	for state, count := range map[node.State]uint64{node.Done: stats.Done, node.Skipped: stats.Skipped, node.Dismissed: stats.Dismissed} {
		s.counter("agent_ended", "Events whose delivery has ended.", count, "agent", stats.Name, "state", state.String())
	}
	s.counter("agent_retries", "Attempts that have failed.", stats.Retries, name...)
	s.gauge("agent_pending_events", "Events that an agent has yet to deliver.", float64(stats.Pending), name...)
	s.gauge("agent_failed_events", "Events whose delivery waits for an operator.", float64(stats.Failed), name...)
	s.gauge("agent_calls_in_flight", "Calls that wait for an answer.", float64(stats.InFlight), name...)
}

func (s scrape) topic(name string, stats TopicStats) {
	s.gauge("topic_running", "1 if a topic is being read and written as it should.", oneIf(stats.State == "running"), "topic", name)
	s.gauge("topic_lag_in_records", "Offsets of a topic that have yet to be read.", float64(stats.LagIn), "topic", name)
	s.gauge("topic_lag_out_events", "Events that have yet to be written to a topic.", float64(stats.LagOut), "topic", name)
	s.counter("topic_lost", "Offsets that were deleted before they were read.", stats.Lost, "topic", name)
	s.counter("topic_refused", "Events that were too large for their topic.", stats.Refused, "topic", name)
}
