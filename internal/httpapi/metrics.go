package httpapi

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"example.com/eddy/event"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/strategy"
)

// metrics take their labels from the project and the routes, and never from what is sent.
type metrics struct {
	handler  http.Handler
	requests *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
}

func newMetrics(n *node.Node, topics func() map[string]TopicStats) *metrics {
	m := &metrics{
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "eddy_http_requests_total", Help: "Requests that were answered.",
		}, []string{"operation", "code"}),
		seconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "eddy_http_request_duration_seconds", Help: "How long requests took.",
			Buckets: []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10},
		}, []string{"operation"}),
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(m.requests, m.seconds, nodeCollector{n, topics},
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.handler = promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
	return m
}

func (m *metrics) observe(operation string, status int, took time.Duration) {
	m.requests.WithLabelValues(operation, strconv.Itoa(status)).Inc()
	m.seconds.WithLabelValues(operation).Observe(took.Seconds())
}

// nodeCollector reads the node's totals at each scrape, so counting costs intake nothing.
type nodeCollector struct {
	node   *node.Node
	topics func() map[string]TopicStats
}

// Describe leaves the collector unchecked: each metric is described where it is collected.
func (nodeCollector) Describe(chan<- *prometheus.Desc) {}

// A scrape takes metrics. Their labels are names and values in turn.
type scrape chan<- prometheus.Metric

func (s scrape) add(kind prometheus.ValueType, name, help string, value float64, labels []string) {
	constant := prometheus.Labels{}
	for i := 0; i < len(labels); i += 2 {
		constant[labels[i]] = labels[i+1]
	}
	s <- prometheus.MustNewConstMetric(prometheus.NewDesc("eddy_"+name, help, nil, constant), kind, value)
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
	stats, err := c.node.Stats()
	if s.gauge("ready", "1 if events are taken.", oneIf(err == nil && c.node.Ready() == nil)); err != nil {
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
	for name, topic := range c.topics() {
		s.topic(name, topic)
	}
	if used, free, err := c.node.Disk(); err == nil {
		s.gauge("disk_used_bytes", "The size of the data folder.", float64(used))
		s.gauge("disk_free_bytes", "What is free beside it.", float64(free))
	}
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
