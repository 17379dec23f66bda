package node

import (
	"cmp"
	"context"

	"example.com/eddy/event"
	"example.com/eddy/internal/store"
)

// skipExpired has a warming start at the first event that can still bear on its strategies, so
// that its time goes by their windows and not by the journal's age. Where that is not certain, it skips nothing.
func (w *warming) skipExpired(ctx context.Context) error {
	if w.position > 0 || len(w.cues) > 0 || w.cut != nil || len(w.engine.Strategies()) > len(w.fresh) {
		return nil
	}
	start := w.node.Head()
	for _, s := range w.fresh {
		first, err := s.firstNeeded(ctx)
		if err != nil {
			return err
		}
		if start = min(start, first-1); s.graftFrom != nil {
			start = min(start, s.graftFrom.Position)
		}
	}
	w.skipped = map[string]bool{}
	for name := range w.read {
		oldest, err := w.node.firstAccepted(ctx, name, event.Beginning, false)
		if err != nil {
			return err
		}
		if oldest != nil && oldest.Position <= start {
			w.skipped[name] = true
		}
	}
	if len(w.skipped) > 0 {
		w.skipTo(start)
	}
	return nil
}

// firstNeeded returns a position before which no event can bear on s any more.
func (s *warmed) firstNeeded(ctx context.Context) (position uint64, err error) {
	n, reached, ceiling := s.w.node, event.Beginning, event.End
	for _, in := range s.Inputs() {
		last, err := n.firstAccepted(ctx, in.Event.Name, event.Beginning, true)
		backlog, failure := n.store.Get(newKey(backlogKey, in.Event.Name))
		if err = cmp.Or(err, failure); err != nil {
			return 0, err
		}
		if last != nil {
			reached = max(reached, min(last.Time, last.Arrival))
		}
		if backlog != nil {
			ceiling = min(ceiling, timeAt(backlog))
		}
	}
	horizon := s.Horizon(min(reached, ceiling))
	if horizon == event.Beginning {
		return 1, nil
	}
	position = n.Head() + 1
	for _, in := range s.Inputs() {
		first, err := n.firstAccepted(ctx, in.Event.Name, horizon, false)
		if err != nil {
			return 0, err
		}
		if first != nil {
			position = min(position, first.Position)
		}
	}
	return position, nil
}

// firstAccepted returns the first or last accepted event of a name whose time is not before from, or nil.
func (n *Node) firstAccepted(ctx context.Context, name string, from event.Time, last bool) (found *store.Record, err error) {
	q := store.Query{Name: name, Status: new(event.Accepted), From: from, To: event.End, Descending: last}
	err = n.store.Search(ctx, q, func(r *store.Record) bool { found = new(*r); return false })
	return found, err
}
