package node

import (
	"cmp"
	"context"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/store"
	"example.com/eddy/internal/strategy"
)

// Query selects the events that match all that is set. Start from [Everything].
type Query struct {
	Name, Source, Reference, ExternalID string
	Status                              *event.Status
	// From and To bound the events' times as [From, To).
	From, To event.Time
	// Outcome selects the events that a strategy, or Strategy if that is set, has noted as late, say.
	Outcome  *strategy.Outcome
	Strategy string
	// Shadow selects what shadow strategies would have emitted, which no other search finds.
	Shadow bool
	// After is a cursor, or 0 to start from the first or, if Descending, the last.
	After      uint64
	Descending bool
}

// Everything matches all events.
func Everything() Query { return Query{From: event.Beginning, To: event.End} }

// Head returns a cursor after which every event is new.
func (n *Node) Head() uint64 {
	head, _ := n.store.Head()
	return head
}

// Event returns a stored event.
func (n *Node) Event(id uint64) (*Stored, error) {
	r, err := n.store.Read(id)
	if err != nil {
		return nil, err
	}
	if r == nil || r.Kind != store.Event && r.Kind != unseen && r.Kind != visitor {
		return nil, Refuse(ErrNotFound, "there is no event %d: it was never stored, or is past its retention", id)
	}
	s := new(Stored)
	err = n.readEvent(r, s)
	s.shadow = slices.Contains(r.Tags, shadowTag)
	return s, err
}

// Search visits the events that match, in the order of their arrival, each with the cursor that goes on after it.
func (n *Node) Search(ctx context.Context, q Query, visit func(s *Stored, cursor uint64) bool) error {
	if q.Outcome != nil {
		return n.searchNoted(ctx, q, visit)
	}
	indexed := store.Query{Name: q.Name, From: event.Beginning, To: event.End, Tag: shadowTag, After: q.After, Descending: q.Descending}
	if !q.Shadow {
		indexed.Source, indexed.Reference, indexed.ExternalID, indexed.Status = q.Source, q.Reference, q.ExternalID, q.Status
		indexed.From, indexed.To, indexed.Tag = q.From, q.To, ""
	}
	var damage error
	err := n.store.Search(ctx, indexed, func(r *store.Record) bool {
		s := new(Stored)
		damage = n.readEvent(r, s)
		return damage == nil && (!q.matches(s) || visit(s, r.Position))
	})
	return cmp.Or(err, damage)
}

func (q *Query) matches(s *Stored) bool {
	is := func(want, got string) bool { return want == "" || want == got }
	return is(q.Source, s.Sender().Source) && is(q.Reference, s.ReferenceValue()) && is(q.ExternalID, s.ExternalID()) &&
		(q.Status == nil || *q.Status == s.Status) && s.Time >= q.From && s.Time < q.To
}

func (n *Node) searchNoted(ctx context.Context, q Query, visit func(s *Stored, cursor uint64) bool) error {
	var failure error
	last := uint64(0)
	if r, _ := n.store.Read(q.After); r != nil && r.Kind == note {
		if at, _ := readNote(r); at.Outcome == *q.Outcome && cmp.Or(q.Strategy, at.Strategy) == at.Strategy { // It has been listed.
			last = at.EventID
		}
	}
	err := n.notes(ctx, store.Query{Name: q.Name, Tag: q.Outcome.String(), After: q.After, Descending: q.Descending}, func(note Note) bool {
		if note.EventID == 0 || note.EventID == last || q.Strategy != "" && note.Strategy != q.Strategy {
			return true
		}
		last = note.EventID // Several strategies may have noted it.
		s, err := n.Event(note.EventID)
		if err != nil {
			failure = ignoreMissing(err)
			return failure == nil
		}
		return !q.matches(s) || visit(s, note.ID)
	})
	return cmp.Or(err, failure)
}

func (n *Node) notes(ctx context.Context, q store.Query, visit func(Note) bool) error {
	var damage error
	q.From, q.To = event.Beginning, event.End
	err := n.store.Search(ctx, q, func(r *store.Record) bool {
		var note Note
		note, damage = readNote(r)
		return damage == nil && visit(note)
	})
	return cmp.Or(err, damage)
}

// Notes visits a strategy's notes of one outcome, newest first from a cursor, which is a note's ID or 0.
// Unlike a search, it includes those on summaries.
func (n *Node) Notes(ctx context.Context, name string, outcome strategy.Outcome, before uint64, visit func(Note) bool) error {
	if _, err := n.Edition().strategy(name); err != nil {
		return err
	}
	return n.notes(ctx, store.Query{Tag: outcome.String(), After: before, Descending: true}, func(note Note) bool {
		return note.Strategy != name || visit(note)
	})
}

// holderOfID goes back from an event that is being replaced, through rejected
// corrections, to the one in error that still holds their external id, if any.
func (n *Node) holderOfID(replaced uint64) uint64 {
	for replaced != 0 {
		s, err := n.Event(replaced)
		if err != nil || s.Status != event.Rejected || s.Replaces == 0 {
			break
		}
		replaced = s.Replaces
	}
	return replaced
}
