package node

import (
	"cmp"
	"context"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/store"
	"example.com/eddy/internal/strategy"
)

// maxSuppressed is how many suppressed rows a trail lists.
const maxSuppressed = 1000

// Trail is all that has happened to an event.
type Trail struct {
	*Stored
	// ReplacedBy is the event as which it was sent again, or 0.
	ReplacedBy uint64
	// Strategies has each one that listens to it, or has left a note on it.
	Strategies []Handling
	// Elsewhere names those that take it in another partition, and are not among these.
	Elsewhere []string
	// Attempts are the steps of its deliveries, in order. One that `when` turned away is Skipped, and has no id.
	Attempts []Attempt
	// Caused is what strategies emitted and agents published for it directly.
	Caused []*Stored
	// Suppressed is the rows that `once` held back in favour of this one.
	Suppressed []Note
}

// Handling is what one strategy has done with an event.
type Handling struct {
	Strategy string
	// State is "done", "held" (it waits for the watermark), "pending" (the strategy
	// is stopped or behind) or "missed" (a restart left it out).
	State string
	Notes []Note
}

// standings is where each strategy stood at one moment.
type standings []standing

type standing struct {
	strategy *strategy.Strategy // Only its name and definition may be read.
	timing   strategy.Timing
	paused   bool
	position uint64
	restarts []restart
}

func (n *Node) standings() standings {
	all := make(standings, len(n.strategies))
	for i, s := range n.strategies {
		all[i] = standing{s.Strategy, s.Timing(), s.pause != nil, s.Position(), s.restarts}
	}
	return all
}

func (s *standing) state(e *Stored) string {
	if i := slices.IndexFunc(s.restarts, func(r restart) bool { return r.Position > e.ID }); i >= 0 {
		then := s.timing
		then.Ordered, then.Released = s.restarts[i].Held, s.restarts[i].Released
		if s.restarts[i].Taken < e.ID || then.Holds(&e.Event) {
			return "missed"
		}
		return "done"
	}
	switch {
	case s.paused && s.position < e.ID:
		return "pending"
	case s.timing.Holds(&e.Event):
		return "held"
	}
	return "done"
}

// Trail returns an event with its trail.
func (n *Node) Trail(ctx context.Context, id uint64) (*Trail, error) {
	s, err := n.Event(id)
	if err != nil {
		return nil, err
	}
	var standings standings
	var strategies, agents []string
	err = n.do(func() error {
		strategies, agents = n.elsewhere(s)
		standings = slices.DeleteFunc(n.standings(), func(one standing) bool { return slices.Contains(strategies, one.strategy.Name) })
		return nil
	})
	if err != nil {
		return nil, err
	}
	t, err := n.follow(s, standings)
	if err != nil {
		return nil, err
	}
	if t.Elsewhere = strategies; s.Status == event.Accepted && !s.History && !s.shadow {
		n.addSkipped(t, agents)
	}
	if t.ReplacedBy, err = n.ReplacedBy(id); err != nil || s.Maker != Strategy || s.Home != 0 {
		return t, err
	}
	tag := suppressedTag(s.Sender().Source, s.Sender().Reference, s.Time)
	return t, n.notes(ctx, store.Query{Tag: tag, After: id}, func(note Note) bool {
		t.Suppressed = append(t.Suppressed, note)
		return len(t.Suppressed) < maxSuppressed
	})
}

// elsewhere names the strategies and agents that listen to an event, and take it in another partition. It is for the loop.
func (n *Node) elsewhere(s *Stored) (strategies, agents []string) {
	if !n.Place().Divided() || s.Status != event.Accepted || s.shadow || n.engine.Event(s.Definition.Name) == nil {
		return nil, nil
	}
	e := n.upgrades.complete(s)
	for _, in := range n.engine.Listeners(e.Definition) {
		if !in.Takes(&e) {
			strategies = append(strategies, in.Strategy.Name)
		}
	}
	for _, q := range n.agents.triggers[e.Definition.Index] {
		if !n.takes(q.agent, &e) {
			agents = append(agents, q.name)
		}
	}
	return strategies, agents
}

// follow gathers what the journal has on an event.
func (n *Node) follow(s *Stored, standings standings) (*Trail, error) {
	t := &Trail{Stored: s}
	for i := range standings {
		if one := &standings[i]; s.Status == event.Accepted && !s.shadow && one.strategy.Reads(s.Definition.Name) {
			t.Strategies = append(t.Strategies, Handling{Strategy: one.strategy.Name, State: one.state(s)})
		}
	}
	var damage error
	err := n.store.Caused(s.ID, func(r *store.Record) bool {
		switch r.Kind {
		case store.Event:
			t.Caused = append(t.Caused, new(Stored))
			damage = n.readEvent(r, t.Caused[len(t.Caused)-1])
		case attempt:
			var a Attempt
			a, damage = readAttempt(r)
			t.Attempts = append(t.Attempts, a)
		case note:
			var one Note
			one, damage = readNote(r)
			i := slices.IndexFunc(t.Strategies, func(h Handling) bool { return h.Strategy == one.Strategy })
			if i < 0 {
				i, t.Strategies = len(t.Strategies), append(t.Strategies, Handling{Strategy: one.Strategy, State: "done"})
			}
			t.Strategies[i].Notes = append(t.Strategies[i].Notes, one)
		}
		return damage == nil
	})
	return t, cmp.Or(err, damage)
}

// addConsequences reads from the journal what a request's events have caused, so
// that a duplicate gets its answer in the same way as its original did.
func (n *Node) addConsequences(result *Result, standings standings) error {
	var next []*Stored
	seen := map[uint64]bool{}
	for _, receipt := range result.Receipts {
		id := cmp.Or(receipt.Original, receipt.ID)
		if receipt.Status == event.Rejected || seen[id] {
			continue
		}
		seen[id] = true
		s, err := n.Event(id)
		if err != nil && ignoreMissing(err) != nil {
			return err
		}
		if err != nil { // Only its id is remembered, so nobody can say that it raised nothing.
			if s, err = n.Event(receipt.ID); err != nil {
				return err
			}
		}
		next = append(next, s)
	}
	for ; len(next) > 0; next = next[1:] {
		t, err := n.follow(next[0], standings)
		if err != nil {
			return err
		}
		result.addIncomplete(t, standings)
		result.addUnfinished(t, n.Edition().agents)
		for _, caused := range t.Caused {
			if caused.Status == event.Accepted {
				result.Emitted, next = append(result.Emitted, caused), append(next, caused)
			}
		}
	}
	slices.SortFunc(result.Emitted, func(a, b *Stored) int { return cmp.Compare(a.ID, b.ID) })
	return nil
}

func (r *Result) addIncomplete(t *Trail, standings standings) {
	for i := range standings {
		s := &standings[i]
		if s.strategy.Shadow || !s.strategy.Reads(t.Definition.Name) {
			continue
		}
		name := s.strategy.Name
		abroad := slices.ContainsFunc(s.strategy.Inputs(), func(in *strategy.Input) bool {
			return in.Event.Name == t.Definition.Name && (in.Foreign || in.Crosses && t.Maker == Agent)
		})
		if (abroad || !t.settled(name)) && !slices.Contains(r.Incomplete, name) {
			r.Incomplete = append(r.Incomplete, name)
		}
		for _, h := range t.Strategies {
			if h.Strategy == name {
				r.Notes = append(r.Notes, h.Notes...)
			}
		}
	}
}

// addUnfinished adds the inline agents that may yet publish, so that their silence does not pass for an answer.
func (r *Result) addUnfinished(t *Trail, agents []agentName) {
	for _, q := range agents {
		state := Done
		for _, a := range t.Attempts {
			if a.Agent == q.name {
				state = a.State
			}
		}
		if state != Done && state != Skipped && state != Bundled && q.inline && !slices.Contains(r.Incomplete, q.name) {
			r.Incomplete = append(r.Incomplete, q.name)
		}
	}
}

// settled reports whether a strategy has given its full answer to the event.
func (t *Trail) settled(name string) bool {
	return slices.ContainsFunc(t.Strategies, func(h Handling) bool {
		return h.Strategy == name && h.State == "done" && !slices.ContainsFunc(h.Notes, func(n Note) bool { return n.Outcome == strategy.Failed })
	})
}
