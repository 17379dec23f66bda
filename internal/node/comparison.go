package node

import (
	"cmp"
	"context"
	"fmt"
	"slices"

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

// Compare holds the stored alerts of a strategy, as a rule a shadow, against those of another, over the
// time in which both have run as they are now. If against is "", it is the one that the first shadows.
func (n *Node) Compare(ctx context.Context, name, against string, times compare.Range) (o *compare.Outcome, err error) {
	err = n.looking(ctx, func(ctx context.Context, now *moment) error {
		pair, err := now.edition.pair(name, against)
		if err != nil {
			return err
		}
		span, err := n.sharedSpan(ctx, pair, now)
		if err != nil {
			return err
		}
		t := compare.NewTally(pair, compare.Range{From: times.From, To: min(times.To, span.released)})
		t.Stored = [2]bool{true, true}
		g := &reading{node: n, lends: true, heard: []string{pair.Old.Emits.Name, pair.New.Emits.Name}, played: func(uint64) error { return t.Err() }}
		g.hear = func(alert *shaped) {
			e := &alert.Event
			for _, side := range []compare.Side{compare.Old, compare.New} {
				if e.Sender().Source == pair.Of(side).Name && span.has(side, e) {
					t.Add(side, e)
				}
			}
		}
		if err := g.run(ctx, span.after, now.position); err != nil {
			return err
		}
		o = t.Finish()
		o.Notes = span.notes
		return nil
	})
	return o, err
}

func (e *Edition) pair(name, against string) (pair compare.Pair, err error) {
	if pair.New, err = e.strategy(name); err != nil {
		return pair, err
	}
	if against != "" {
		pair.Old, err = e.strategy(against)
	} else if pair.New.Shadow {
		pair.Old = compare.Shadowed(e.version(), e.Project.Strategy(name))
	}
	if err == nil && (pair.Old == nil || pair.Old == pair.New) {
		err = refuse(ErrInvalid, "it is not clear what %s shadows: name the real strategy with `against` (--against)", name)
	}
	return pair, err
}

// sharedSpan is where two strategies have both run.
type sharedSpan struct {
	after uint64
	// gaps are the positions that one of them has not had, as far as the other's alerts go.
	gaps [2][][2]uint64
	// released is the time before which neither holds anything back.
	released event.Time
	// kept is the arrival after which retention has removed the alerts of neither.
	kept  event.Time
	notes []string
}

func (s *sharedSpan) has(side compare.Side, e *event.Event) bool {
	at := cmp.Or(e.Cause, e.ID)
	return e.Arrival > s.kept && !slices.ContainsFunc(s.gaps[side], func(gap [2]uint64) bool { return gap[0] < at && at <= gap[1] })
}

func (n *Node) sharedSpan(ctx context.Context, pair compare.Pair, now *moment) (*sharedSpan, error) {
	span, began := &sharedSpan{released: event.End, kept: event.Beginning}, event.Beginning
	for _, side := range []compare.Side{compare.Old, compare.New} {
		s := pair.Of(side)
		since, err := n.unchangedSince(ctx, now.edition, s)
		if err != nil {
			return nil, err
		}
		if since.Position > span.after {
			span.after, began = since.Position, since.Time
		}
		c, gaps := now.of[s.Name], &span.gaps[1-side]
		for _, at := range c.restarts {
			*gaps = append(*gaps, [2]uint64{at.Taken, at.Position})
		}
		if c.pause != nil {
			*gaps = append(*gaps, [2]uint64{c.pause.Position, now.position})
			span.notes = append(span.notes, fmt.Sprintf("%s is stopped or behind, so what it has yet to take is left out", s.Name))
		}
		if c.timing.Ordered && !pair.New.InStepWith(pair.Old) {
			span.released = min(span.released, c.timing.Released.Add(1))
		}
		if def := now.edition.Project.Event(s.Emits.Name); def != nil && def.Retention.Set() {
			span.kept = max(span.kept, now.time.Add(-def.Retention.Value))
		}
	}
	if span.released.InRange() {
		span.notes = append(span.notes, "one holds events back longer than the other, so the comparison ends where both have released them")
	}
	if began = max(began, span.kept); began != event.Beginning {
		span.notes = slices.Insert(span.notes, 0, fmt.Sprintf("these are the alerts raised since %s, from when both have run as they are now and their alerts are kept", began))
	}
	return span, nil
}
