package httpapi

import (
	"cmp"

	"example.com/eddy/event"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/strategy"
)

// Stats are the totals since the data folder was made, by name. Those of a partition are all of one moment.
type Stats struct {
	Events     map[string]EventCounts    `json:"events" doc:"Those of an unknown type are under (unknown)."`
	Strategies map[string]StrategyCounts `json:"strategies"`
	Agents     map[string]AgentCounts    `json:"agents"`
	Topics     map[string]TopicStats     `json:"topics" doc:"The Kafka topics that events use, as they are now."`
}

// TopicStats say how a Kafka topic is doing.
type TopicStats struct {
	Connection string `json:"connection"`
	Topic      string `json:"topic" doc:"Its name in Kafka."`
	State      string `json:"state" enum:"connecting,running,failing"`
	Error      string `json:"error,omitempty" doc:"Why it is failing."`
	Group      string `json:"group,omitempty" doc:"The consumer group under which Kafka's own tools show lagIn."`
	LagIn      uint64 `json:"lagIn" doc:"The offsets that have yet to be read, as last seen."`
	LagOut     uint64 `json:"lagOut" doc:"The events that have yet to be written. Past 100,000, it may be too low."`
	Lost       uint64 `json:"lost" doc:"The offsets that were deleted before they were read. The audit log names them."`
	Refused    uint64 `json:"refused" doc:"The events that were too large for the topic. The audit log names them."`
}

// StatusCounts counts events by how their intake ended.
type StatusCounts struct {
	Accepted  uint64 `json:"accepted"`
	Duplicate uint64 `json:"duplicate"`
	Rejected  uint64 `json:"rejected"`
	Error     uint64 `json:"error"`
}

// EventCounts adds their sum.
type EventCounts struct {
	Received uint64 `json:"received" doc:"accepted + duplicate + rejected + error"`
	StatusCounts
}

// StrategyCounts are a strategy's totals.
type StrategyCounts struct {
	In         uint64 `json:"in"`
	Emitted    uint64 `json:"emitted"`
	Late       uint64 `json:"late"`
	NoKey      uint64 `json:"noKey"`
	Suppressed uint64 `json:"suppressed"`
	Failed     uint64 `json:"failed"`
	Lag        uint64 `json:"lag" doc:"The events that it holds or has yet to take."`
}

// AgentCounts are an agent's totals, in events.
type AgentCounts struct {
	In        uint64 `json:"in" doc:"done + skipped + pending + failed + dismissed"`
	Done      uint64 `json:"done"`
	Skipped   uint64 `json:"skipped" doc:"Turned away by when or a filter."`
	Pending   uint64 `json:"pending" doc:"Waiting in a bundle, for their turn, for an answer or for a retry."`
	Failed    uint64 `json:"failed"`
	Dismissed uint64 `json:"dismissed"`
	Retries   uint64 `json:"retries" doc:"The attempts that have failed."`
}

func statusCountsOf(c engine.Counts) StatusCounts {
	return StatusCounts{c[event.Accepted], c[event.Duplicate], c[event.Rejected], c[event.Errored]}
}

func eventCountsOf(c engine.Counts) EventCounts { return EventCounts{c.Received(), statusCountsOf(c)} }

func strategyCountsOf(s node.StrategyStats) StrategyCounts {
	o := s.Outcomes
	return StrategyCounts{s.In, s.Emitted, o[strategy.Late], o[strategy.NoKey], o[strategy.Suppressed], o[strategy.Failed], s.Lag}
}

func (a *API) routeStats() {
	handle(a, route{id: "getStats", pattern: "GET /v1/stats", who: readers, summary: "Get the totals of events, strategies and agents"}, a.stats)
}

func (a *API) stats(x *exchange, _ *none) (Stats, error) {
	all, err := a.totals(x.context())
	if err != nil {
		return Stats{}, err
	}
	stats := Stats{map[string]EventCounts{}, map[string]StrategyCounts{}, map[string]AgentCounts{}, all.Topics}
	for name, counts := range all.Events {
		stats.Events[cmp.Or(name, unknownEvent)] = eventCountsOf(counts)
	}
	for _, s := range all.Strategies {
		stats.Strategies[s.Name] = strategyCountsOf(s)
	}
	for _, agent := range all.Agents {
		stats.Agents[agent.Name] = AgentCounts(agent.AgentCounts)
	}
	return stats, nil
}
