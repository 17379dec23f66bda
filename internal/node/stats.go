package node

import (
	"fmt"
	"maps"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/strategy"
)

// Stats are the node's totals at one moment.
type Stats struct {
	// Events is by name. "" is for those of an unknown type, if there are any.
	Events map[string]engine.Counts
	// Resolved is, by name, how many of the rejected and errored ones have been sent again.
	Resolved   map[string]uint64
	Strategies []StrategyStats
	Agents     []AgentStats
	// Queued is how many events are waiting to be stored.
	Queued int64
}

// StrategyStats is what a strategy has done, and where it stands. Offered = Done + Lag + Missed.
type StrategyStats struct {
	Name   string
	From   []string
	Emits  string
	Shadow bool
	// State is "running", "stopped" or "behind". Message says why it is stopped, or what it is waiting for.
	State, Message string
	// NeedsAdvance says that what it waits for is the next batch, or an advance.
	NeedsAdvance bool
	strategy.Counts
	strategy.Timing
	// Offered is how many of its events have been accepted. Lag is those that it
	// holds or has yet to take. Missed is those that it never will: a restart
	// left them out, or they were past retention when it was warmed.
	Offered, Done, Lag, Missed uint64
	// Behind is the part of the lag that it has yet to take, and LeftOut what restarts are known to have missed.
	Behind, LeftOut uint64
	Steps           []strategy.StepCount
	Keys            int
	// StateBytes is its size at its last checkpoint.
	StateBytes int64
}

// AgentStats is what an agent has done.
type AgentStats struct {
	Name string
	AgentCounts
	InFlight int
	// Removed says that the project no longer has it, so its deliveries wait.
	Removed bool
	// Bundles are open, and hold Bundled of the pending events.
	Bundles, Bundled int
}

// Stats returns the totals, all of one moment.
func (n *Node) Stats() (*Stats, error) {
	stats := &Stats{Events: map[string]engine.Counts{}, Queued: n.queued.Load()}
	return stats, n.do(func() error {
		for name, counts := range n.ledger.byName {
			stats.Events[name] = *counts
		}
		stats.Resolved = maps.Clone(n.ledger.resolved)
		for _, s := range n.strategies {
			stats.Strategies = append(stats.Strategies, n.strategyStats(s))
		}
		for _, q := range n.agents.queues {
			if n.Edition().checkAgent(q.name) == nil {
				stats.Agents = append(stats.Agents, AgentStats{q.name, q.counts, len(q.inFlight), q.agent == nil, q.bundles, q.bundled})
			}
		}
		return nil
	})
}

func (n *Node) strategyStats(s *running) StrategyStats {
	stats := StrategyStats{
		Name: s.Name, Emits: s.Emits.Name, Shadow: s.Shadow, State: "running", Counts: s.Counts, Timing: s.Timing(),
		Offered: n.offered(s), Behind: n.behindBy(s), Steps: s.StepCounts(), Keys: s.Keys(), StateBytes: s.MemoryBytes(),
	}
	for _, in := range s.Inputs() {
		stats.From = append(stats.From, in.Event.Name)
	}
	if last := len(s.restarts) - 1; last >= 0 && slices.Equal(s.restarts[last].From, stats.From) {
		stats.LeftOut = s.restarts[last].Missed
	}
	stats.balance()
	switch {
	case s.pause != nil && s.pause.Stopped:
		stats.State, stats.Message = "stopped", s.pause.Reason
	case s.pause != nil:
		stats.State = "behind"
	case stats.Next != event.End:
		stats.Message, stats.NeedsAdvance = waitingFor(s, stats.Timing)
	}
	return stats
}

// balance divides what was offered. The strategy also takes what those upstream make of history, which is not offered.
func (s *StrategyStats) balance() {
	s.Lag = min(s.Behind+uint64(s.Held), s.Offered)
	taken := s.Offered - s.Lag
	s.Missed = min(max(taken-min(s.In-min(uint64(s.Held), s.In), taken), s.LeftOut), taken)
	s.Done = taken - s.Missed
}

// waitingFor says why time alone will not release a strategy, or returns "".
func waitingFor(s *running, t strategy.Timing) (why string, batch bool) {
	for _, up := range s.Upstream() {
		if up.Mode() != strategy.Running && up.Frontier() < t.Next {
			return fmt.Sprintf("it waits for %s, which is stopped or behind", up.Name), false
		}
	}
	if t.Backlog {
		return "it waits for a source that has a backlog, or cannot be reached", false
	}
	if s.Wake() != event.End || t.Waits && t.Live {
		return "", false
	}
	return fmt.Sprintf("its input is a batch, so silence proves nothing: what is due from %s on waits for the next batch, or for an advance", t.Next), true
}
