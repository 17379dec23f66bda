package node

import (
	"cmp"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/store"
)

// isOffered reports whether a record is an accepted event that s reads.
func (s *running) isOffered(r *store.Record) bool {
	return r.Kind == store.Event && r.Status == event.Accepted && reads(s.Strategy, r.Name)
}

// recount gives the strategies that have changed, or were warmed, the counts of what
// they have really emitted and noted: those of the last checkpoint, and the journal after it.
func (n *Node) recount(fresh []*running) error {
	var changed []*running
	from := n.Head()
	for _, s := range n.strategies {
		if m := s.manifest; slices.Contains(fresh, s) || m.Version != s.Version {
			s.Counts.Emitted, s.Counts.Outcomes = m.Counts.Emitted, m.Counts.Outcomes
			if m.Format == 0 { // It is new.
				continue
			}
			if changed, from = append(changed, s), min(from, m.Position); s.pause != nil {
				s.pause.Taken = n.offered(s) // Its inputs may be others now.
			}
		}
	}
	var damage error
	err := n.store.Records(from, func(r *store.Record) bool {
		for _, s := range changed {
			if r.Position > s.manifest.Position {
				damage = cmp.Or(damage, n.count(s, r))
			}
		}
		return damage == nil
	})
	for _, s := range changed {
		if s.pause != nil {
			n.setJSON(newKey(pauseKey, s.Name), s.pause)
		}
	}
	return cmp.Or(err, damage)
}

func (n *Node) count(s *running, r *store.Record) error {
	if s.pause != nil && r.Position > s.pause.Position && s.isOffered(r) {
		s.pause.Taken--
	}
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
