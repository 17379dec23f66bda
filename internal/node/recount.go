package node

import (
	"cmp"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/store"
)

// recount gives strategies that were rebuilt the counts of what they have
// really emitted and noted: those of the last checkpoint, and the journal after it.
func (n *Node) recount(fresh []*running) error {
	var known []*running
	from := n.Head()
	for _, s := range fresh {
		if m := s.manifest; m.Format != 0 {
			s.Counts.Emitted, s.Counts.Outcomes = m.Counts.Emitted, m.Counts.Outcomes
			known, from = append(known, s), min(from, m.Position)
		}
	}
	var damage error
	err := n.store.Records(from, func(r *store.Record) bool {
		for _, s := range known {
			if r.Position > s.manifest.Position {
				damage = cmp.Or(damage, n.count(s, r))
			}
		}
		return damage == nil
	})
	return cmp.Or(err, damage)
}

func (n *Node) count(s *running, r *store.Record) error {
	switch r.Kind {
	case note:
		one, err := readNote(r)
		if one.Strategy == s.Name {
			s.Counts.Outcomes[one.Outcome]++
		}
		return err
	case store.Event, unseen:
		emitted := r.Kind == store.Event && (r.Status == event.Accepted || r.Status == event.Duplicate) || slices.Contains(r.Tags, shadowTag)
		if !emitted || makerOf(r) != Strategy {
			return nil
		}
		var e Stored
		err := n.readEvent(r, &e)
		if e.Sender().Source == s.Name {
			s.Counts.Emitted++
		}
		return err
	}
	return nil
}
