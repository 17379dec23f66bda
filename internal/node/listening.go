package node

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
)

// A span is the positions between which an event has triggered an agent.
//
// Every event that an agent takes leaves an attempt in the journal. So one that lies
// in a span and has none was turned away by `when`, which costs no record to tell.
type span struct {
	Agent, Event string
	From, To     uint64
}

const stillOpen = math.MaxUint64

// loadSpans ends the spans of triggers that the project has lost, and begins those of new ones.
func (n *Node) loadSpans(e *Edition, head uint64) error {
	var spans []span
	if stored := n.tx.Get(newKey(listeningKey)); stored != nil {
		if err := json.Unmarshal(stored, &spans); err != nil {
			return fmt.Errorf("the stored triggers are damaged: %w", err)
		}
	}
	for i := range spans {
		spans[i].To = min(spans[i].To, head)
	}
	for _, a := range n.engine.Agents() {
		for _, d := range a.Triggers {
			if i := slices.IndexFunc(spans, func(s span) bool { return s.Agent == a.Name && s.Event == d.Name && s.To == head }); i >= 0 {
				spans[i].To = stillOpen
			} else {
				spans = append(spans, span{a.Name, d.Name, head, stillOpen})
			}
		}
	}
	e.spans = spans
	n.setJSON(newKey(listeningKey), spans)
	return nil
}

// addSkipped adds to a trail the agents whose `when` turned its event away, but for those that take it elsewhere.
func (n *Node) addSkipped(t *Trail, elsewhere []string) {
	for _, s := range n.Edition().spans {
		if s.Event == t.Definition.Name && s.From < t.ID && t.ID <= s.To && !slices.Contains(elsewhere, s.Agent) &&
			!slices.ContainsFunc(t.Attempts, func(a Attempt) bool { return a.Agent == s.Agent }) {
			t.Attempts = slices.Insert(t.Attempts, 0, Attempt{Agent: s.Agent, State: Skipped, At: t.Arrival})
		}
	}
}
