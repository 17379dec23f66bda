package node

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/eddy/internal/store"

	"example.com/eddy/event"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
)

const (
	// warmStretch is how many positions are read between two reports of progress.
	warmStretch = 1 << 17
	// nearHead is how many positions may be left for the loop to read, while intake waits.
	nearHead = 1 << 14
	// maxLaps bounds the chase of the journal's head. After that, intake waits for the rest.
	maxLaps = 8
)

// A warming builds the state of new and changed strategies beside the loop, by
// rehearsing them and all that they read, and writes their first checkpoints.
type warming struct {
	*rehearsal
	progress func(Progress)
	fresh    []*warmed
	// stood is how the live strategies of the rehearsal's names were when it began.
	stood map[string]standstill
	// skipped names the events of which it has passed over some, as too old to matter.
	skipped map[string]bool
	// cut is nil unless it has fetched the other partitions' past.
	cut *Cut
}

type standstill struct {
	pause    pause
	restarts int
}

// warmed is a new version as it is rehearsed.
type warmed struct {
	*strategy.Strategy
	w        *warming
	manifest manifest
	// graftFrom, if not nil, is the live version's checkpoint, which has the steps that are kept.
	graftFrom *manifest
}

func (s *running) standstill() (at standstill) {
	if at.restarts = len(s.restarts); s.pause != nil {
		at.pause = pause{Position: s.pause.Position}
	}
	return at
}

// beginWarming is for the loop.
func (n *Node) beginWarming(p *project.Project, next *engine.Engine, names []string) (*warming, error) {
	r, err := n.rehearse(p, next, names, unheard{})
	if err != nil {
		return nil, err
	}
	w := &warming{rehearsal: r, stood: map[string]standstill{}, progress: func(Progress) {}}
	needsPast := false
	for _, s := range r.engine.Strategies() {
		live, _ := n.strategy(s.Name)
		if live != nil {
			// One that is stopped is warmed only so far, and emits for the rest when it continues.
			// That holds upstream too, or those that read it would get the rest twice.
			if w.stood[s.Name] = live.standstill(); live.pause != nil {
				r.stopAt(s, live.pause.Position)
			}
		}
		if len(r.engine.Listeners(s.Emits)) == 0 {
			s.Mute()
		}
		if slices.Contains(names, s.Name) {
			one := &warmed{Strategy: s, w: w}
			if live != nil && mustGraft(p, s, live) {
				one.graftFrom = new(live.manifest)
			}
			w.fresh, needsPast = append(w.fresh, one), needsPast || s.NeedsPast() || live != nil && live.pause != nil
		}
	}
	if !needsPast {
		r.skipTo(n.Head())
	}
	return w, nil
}

// mustGraft reports whether s takes steps' state from the live version. Where the two hold events back
// differently, that would release some early, so it is done only if the journal might not give the same.
func mustGraft(p *project.Project, s *strategy.Strategy, live *running) bool {
	mayDiffer := len(live.restarts) > 0 || len(s.Ancestors()) > 0 || slices.ContainsFunc(s.Inputs(), func(in *strategy.Input) bool {
		def := p.Event(in.Event.Name)
		return def != nil && def.Retention.Set()
	})
	return live.manifest.Format == strategy.StateFormat && s.Keeps(live.Strategy) && (mayDiffer || s.InStepWith(live.Strategy))
}

// warm returns a warming that is near the journal's head.
func (n *Node) warm(ctx context.Context, c *Change, plan *Plan, do func(func() error) error) (w *warming, err error) {
	for w == nil && err == nil {
		err = do(func() (err error) {
			// One that is catching up would disturb the warming at once.
			if err = ctx.Err(); err == nil && (!n.started || n.behind() == nil) {
				w, err = n.beginWarming(c.Project, plan.next, plan.fresh())
			}
			if w != nil {
				err = w.reachAbroad(ctx, routesOf(c.Project, plan.next, n.Place()))
			}
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	if c.Progress != nil {
		w.progress = c.Progress
	}
	started := time.Now()
	if err := w.skipExpired(ctx); err != nil {
		return nil, err
	}
	if err := w.graft(ctx); err != nil {
		return nil, err
	}
	for lap := range maxLaps {
		if err := w.runTo(ctx, n.Head()); err != nil {
			return nil, err
		}
		if err := w.checkpoint(); err != nil {
			return nil, err
		}
		if w.progress(progressOf(w.position, n.Head())); n.Head()-w.position < nearHead || lap == maxLaps-1 {
			break
		}
	}
	if plan.Warms() && w.position > 0 {
		n.log.Info("warmed from the journal", "strategies", plan.fresh(), "took", time.Since(started).Round(time.Millisecond).String())
	}
	return w, nil
}

// reachAbroad has a warming fetch the past of the routes that the journal lacks, and the node take their visitors from now on. It is for the loop.
func (w *warming) reachAbroad(ctx context.Context, routes []strategy.Route) error {
	n := w.node
	if w.position > 0 || !n.started || !w.lacksVisitors(n.Edition()) {
		return nil
	}
	if len(w.cues) > 0 {
		return Refuse(ErrConflict, "this change needs events of other partitions, which cannot be had for a strategy that is stopped: continue it first")
	}
	n.inbox.want(slices.Concat(n.Edition().routes, routes))
	n.inbox.told, w.cut = nil, n.inbox.cut(n.mark(tick, nil))
	for _, s := range w.fresh {
		s.graftFrom = nil // The checkpoint has had the visitors in another order.
	}
	w.fetchAbroad(ctx, w.cut)
	return nil
}

// await keeps a warming, if there is one, near the journal's head until the change is agreed.
func (w *warming) await(ctx context.Context, agreed func(context.Context) (bool, error)) (err error) {
	for is := agreed == nil; !is && err == nil; {
		if is, err = agreed(ctx); err == nil && w != nil {
			err = w.runTo(ctx, w.node.Head())
		}
		err = cmp.Or(err, ctx.Err())
	}
	return cmp.Or(err, ctx.Err())
}

func (w *warming) runTo(ctx context.Context, position uint64) error {
	stretch := uint64(warmStretch)
	if w.node.smallSteps() {
		stretch = max(position/4, 64)
	}
	for measured := w.bytes; w.position < position; {
		next := position // Ids begin far from 0 in all partitions but the first.
		err := w.node.store.Records(w.position, func(r *store.Record) bool { next = r.Position; return false })
		if err = cmp.Or(err, w.run(ctx, min(position, next+stretch))); err != nil {
			return err
		}
		w.progress(progressOf(w.position, w.node.Head()))
		if w.bytes-measured > uint64(w.node.options.MaxState) {
			measured = w.bytes
			if err := w.measure(); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// measure refuses state that has outgrown its limit, before that takes the server's memory.
func (w *warming) measure() error {
	for _, s := range w.fresh {
		if err := s.checkSize(s.Measure()); err != nil {
			return err
		}
	}
	return nil
}

func (s *warmed) checkSize(bytes int64) error {
	if reason := s.w.node.outgrown(bytes); reason != "" {
		return Refuse(ErrConflict, "%s cannot be warmed: %s", s.Name, reason)
	}
	return nil
}

// graft takes the kept steps' state from the live versions' checkpoints, each when the rehearsal has got as far.
func (w *warming) graft(ctx context.Context) error {
	grafts := slices.DeleteFunc(slices.Clone(w.fresh), func(s *warmed) bool { return s.graftFrom == nil })
	slices.SortFunc(grafts, func(a, b *warmed) int { return int(a.graftFrom.Position) - int(b.graftFrom.Position) })
	for _, s := range grafts {
		if err := w.runTo(ctx, s.graftFrom.Position); err != nil {
			return err
		}
		old, err := w.node.revive(s.Name, s.graftFrom)
		if err == nil {
			w.engine.Advance(old.Arrival())
			err = s.Graft(old)
		}
		if err != nil {
			return fmt.Errorf("the state of %s cannot be carried over: %w", s.Name, err)
		}
		w.engine.Settle()
	}
	return nil
}

// revive returns a muted copy of a strategy as a checkpoint has it.
func (n *Node) revive(name string, m *manifest) (*strategy.Strategy, error) {
	r, err := n.rehearseRevision(m.Revision, []string{name}, unheard{})
	if err != nil {
		return nil, err
	}
	s := r.engine.Strategy(name)
	s.Mute()
	return s, n.loadCheckpoint(s, m)
}

func (w *warming) checkpoint() error {
	for _, s := range w.fresh {
		c := newCheckpoint(s.Strategy, s.manifest, false)
		if err := c.complete(w.node.store); err != nil {
			return err
		}
		s.manifest = c.manifest
		if err := s.checkSize(s.MemoryBytes()); err != nil {
			return err
		}
	}
	return nil
}

func (w *warming) of(name string) *warmed {
	for i := 0; w != nil && i < len(w.fresh); i++ {
		if w.fresh[i].Name == name {
			return w.fresh[i]
		}
	}
	return nil
}

// The rest is for the loop.

func (w *warming) disturbed() bool {
	for name, stood := range w.stood {
		if live, _ := w.node.strategy(name); live.standstill() != stood {
			return true
		}
	}
	return false
}

// meet brings the rehearsal to the head, where all is committed, and has the live versions answer all that it has taken.
// Recovery could not repeat that, so it must be committed together with the change.
func (w *warming) meet() error {
	n := w.node
	if err := w.run(context.Background(), n.Head()); err != nil {
		return err
	}
	for _, s := range w.fresh {
		if live, _ := n.strategy(s.Name); live != nil {
			live.Yield(s.Strategy)
			n.engine.Settle()
			s.CloseLike(live.Strategy)
			w.engine.Settle()
		}
	}
	return nil
}

// succeed returns the strategy that the new version adopts. live has no strategy if this one is new.
func (s *warmed) succeed(live *running, r *Revision) *strategy.Strategy {
	n, offered := s.w.node, uint64(0)
	for _, in := range s.Inputs() {
		offered += n.ledger.named(in.Event.Name)[event.Accepted]
	}
	stored, position := s.w.offered(s.Strategy), r.Position
	if live.pause != nil {
		position = live.pause.Position
		live.pause.Taken = offered - min(offered, s.w.passedBy[s.Name])
		n.setJSON(newKey(pauseKey, s.Name), live.pause)
	}
	if s.Counts.In = max(s.Counts.In, stored); !s.NeedsPast() || len(s.w.skipped) > 0 { // A changed strategy upstream may have given it fewer. It has not missed those.
		s.Counts.In = offered - min(offered, s.w.passedBy[s.Name])
	}
	if i := slices.IndexFunc(r.Effects, func(e Effect) bool { return e.Strategy == s.Name }); i >= 0 && len(r.Effects[i].WarmedSteps) > 0 {
		r.Effects[i].PartialFrom = s.partialFrom()
	}
	s.Succeed(live.Strategy, position)
	return s.Strategy
}

// partialFrom returns 0 unless events that could bear on the state were gone.
func (s *warmed) partialFrom() (from event.Time) {
	chain, depth := chainOf(s.Strategy)
	for _, one := range chain {
		for _, in := range one.Inputs() {
			read := s.w.read[in.Event.Name]
			if len(s.w.engine.Emitters(in.Event)) > 0 || s.w.skipped[in.Event.Name] || read.count >= s.w.node.ledger.named(in.Event.Name)[event.Accepted] {
				continue
			}
			oldest := min(read.oldest, s.w.engine.Now())
			if depth == strategy.Forever || oldest.Add(strategy.LiveWithin) >= s.Timing().Watermark.Add(-depth) {
				from = max(from, oldest)
			}
		}
	}
	return from
}

// finish gives the strategies that have adopted the rehearsal's a checkpoint of this moment. Recovery could not reach it from an earlier one.
func (w *warming) finish(position uint64) {
	n := w.node
	for _, s := range w.fresh {
		live, _ := n.strategy(s.Name)
		if live.pause == nil {
			live.Mark(position, n.engine.Now())
		}
		c := newCheckpoint(live.Strategy, s.manifest, false)
		if err := c.complete(n.store); err != nil {
			n.fail(err)
			return
		}
		c.manifest.Revision = n.Edition().Revision
		n.setManifest(live, c.manifest)
	}
}
