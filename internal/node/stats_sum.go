package node

import (
	"cmp"
	"slices"

	"example.com/eddy/event"
)

// Add adds another partition's. A strategy or an agent that s lacks, as for a moment at a change, is left out.
func (s *Stats) Add(other *Stats) {
	for name, counts := range other.Events {
		sum := s.Events[name]
		for status, count := range counts {
			sum[status] += count
		}
		s.Events[name] = sum
	}
	for name, count := range other.Resolved {
		s.Resolved[name] += count
	}
	for i := range s.Strategies {
		if at := slices.IndexFunc(other.Strategies, func(o StrategyStats) bool { return o.Name == s.Strategies[i].Name }); at >= 0 {
			s.Strategies[i].add(&other.Strategies[at])
		}
	}
	for _, theirs := range other.Agents {
		if at := slices.IndexFunc(s.Agents, func(a AgentStats) bool { return a.Name == theirs.Name }); at >= 0 {
			s.Agents[at].add(&theirs)
		} else if theirs.Removed { // Only where its deliveries wait.
			s.Agents = append(s.Agents, theirs)
		}
	}
	s.Queued += other.Queued
}

func (a *AgentStats) add(other *AgentStats) {
	for i, count := range other.all() {
		*a.all()[i] += *count
	}
	a.InFlight, a.Bundles, a.Bundled = a.InFlight+other.InFlight, a.Bundles+other.Bundles, a.Bundled+other.Bundled
}

func (s *StrategyStats) add(other *StrategyStats) {
	if worse := []string{"running", "behind", "stopped"}; slices.Index(worse, other.State) > slices.Index(worse, s.State) {
		s.State, s.Message, s.NeedsAdvance = other.State, other.Message, false
	} else if other.State == s.State && (s.Message == "" || other.Message != "" && other.Next < s.Next) {
		s.Message, s.NeedsAdvance = cmp.Or(other.Message, s.Message), other.NeedsAdvance
	}
	s.In, s.Emitted, s.Offered = s.In+other.In, s.Emitted+other.Emitted, s.Offered+other.Offered
	s.Held, s.Behind, s.LeftOut = s.Held+other.Held, s.Behind+other.Behind, s.LeftOut+other.LeftOut
	s.Keys, s.StateBytes = s.Keys+other.Keys, s.StateBytes+other.StateBytes
	for i, count := range other.Outcomes {
		s.Outcomes[i] += count
	}
	for i := range min(len(s.Steps), len(other.Steps)) {
		s.Steps[i].In, s.Steps[i].Out = s.Steps[i].In+other.Steps[i].In, s.Steps[i].Out+other.Steps[i].Out
	}
	s.Live, s.Backlog, s.Next = s.Live || other.Live, s.Backlog || other.Backlog, min(s.Next, other.Next)
	s.Watermark, s.Released = slower(s.Watermark, other.Watermark), slower(s.Released, other.Released)
	s.balance()
}

// slower passes over a partition that has had no event.
func slower(a, b event.Time) event.Time {
	if !a.InRange() || b.InRange() && b < a {
		return b
	}
	return a
}
