package node

import (
	"context"

	"example.com/eddy/event"
)

// ExplainFromTheBeginning is an explanation that takes no short cut.
func (n *Node) ExplainFromTheBeginning(subject *Stored, name string, alert bool) (*Explanation, error) {
	q := &inquiry{archive: n.newArchive(), ctx: context.Background(), name: name, subject: subject, alert: alert, limit: 1000, head: n.Head(), now: n.engine.Now()}
	for _, s := range n.standings() {
		if s.strategy.Name == name {
			q.live = &s
		}
	}
	if err := q.loadChanges(); err != nil {
		return nil, err
	}
	_, _ = q.replayAlone() // For the key.
	q.start, q.cutoff = 0, event.Beginning
	r, err := q.replayJournal()
	e := &Explanation{}
	if err == nil {
		err = r.conclude(e)
	}
	if err != nil {
		return &Explanation{Message: err.Error()}, nil //nolint:nilerr // It is compared.
	}
	return e, q.identify(e)
}
