package node

import (
	"context"

	"example.com/eddy/event"
	"example.com/eddy/internal/compare"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/store"
	"example.com/eddy/internal/strategy"
)

// A moment is how the node stood at a position, up to which all is committed.
type moment struct {
	position uint64
	time     event.Time
	edition  *Edition
	of       map[string]career // By strategy.
	counts   map[string]engine.Counts
	cut      *Cut
}

// career is what operators have done to a strategy, and how far it has got.
type career struct {
	restarts []restart
	pause    *pause
	halted   bool
	timing   strategy.Timing
}

func (e *Edition) version() compare.Version {
	return compare.Version{Project: e.Project, Engine: e.engine}
}

// looking calls look with the present moment. Until it returns, nothing expires and the node is not closed.
func (n *Node) looking(ctx context.Context, look func(context.Context, *moment) error) error {
	n.comparing.RLock()
	defer n.comparing.RUnlock()
	if n.stopping.Err() != nil {
		return ErrClosed
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(n.stopping, cancel)()
	now := &moment{of: map[string]career{}, counts: map[string]engine.Counts{}}
	err := n.do(func() error {
		now.position, now.time, now.edition = n.engine.NextID(), n.engine.Now(), n.Edition()
		now.cut = n.inbox.cut(now.position)
		for _, s := range n.strategies {
			c := career{restarts: s.restarts, halted: n.tx.Get(newKey(haltedKey, s.Name)) != nil, timing: s.Timing()}
			if s.pause != nil {
				c.pause = new(*s.pause)
			}
			now.of[s.Name] = c
		}
		for name, counts := range n.ledger.byName {
			now.counts[name] = *counts
		}
		return nil
	})
	if err == nil {
		err = look(ctx, now)
	}
	if err != nil && n.stopping.Err() != nil {
		return ErrClosed
	}
	return err
}

// unchangedSince returns the revision since which all has been as it is that bears on a strategy's alerts.
// It is the zero value if that came before the first stored event that the strategy has a part in.
func (n *Node) unchangedSince(ctx context.Context, live *Edition, s *strategy.Strategy) (Revision, error) {
	first := n.Head() + 1
	for _, name := range compare.EventsOf(s) {
		err := n.store.Search(ctx, store.Query{Name: name, From: event.Beginning, To: event.End}, func(r *store.Record) bool {
			first = min(first, r.Position)
			return false
		})
		if err != nil {
			return Revision{}, err
		}
	}
	logic := live.version().Logic(s)
	for number := live.Revision; number > 1 && live.positions[number-1] >= first; number-- {
		if err := ctx.Err(); err != nil {
			return Revision{}, err
		}
		p, e, err := n.engineAt(number - 1)
		if err != nil || e.Strategy(s.Name) == nil || (compare.Version{Project: p, Engine: e}).Logic(e.Strategy(s.Name)) != logic {
			r, err := n.Revision(number)
			if err != nil {
				return Revision{}, err
			}
			return *r, nil
		}
	}
	return Revision{}, nil
}
