package node

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/compare"
)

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
		err = Refuse(ErrInvalid, "it is not clear what %s shadows: name the real strategy with `against` (--against)", name)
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
