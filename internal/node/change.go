package node

import (
	"context"
	"errors"
	"slices"

	"example.com/eddy/internal/partition"

	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
)

// Change is a project to run in place of the live one.
type Change struct {
	Project *project.Project
	Authorship
	Links Links
	// Memos, if not nil, gives what is stored in one write with the revision, which is nil if no definition has changed.
	// It is called in the loop, so it must not call the node.
	Memos func(*Revision) Memos
	// Progress, if not nil, is told how far warming has got, many times a second.
	Progress func(Progress)
	// Ready, if not nil, is called just before the change takes effect, and may be called more than once. Its error ends the change.
	Ready func() error
	// Agreed, if not nil, is asked again and again once the change is warmed, until it lets that take effect. It should wait a moment.
	Agreed func(context.Context) (bool, error)
	// Identity, if not "", becomes the node's, at a start.
	Identity string
}

// Progress is how many of the journal's positions have been read, and how many there are.
type Progress struct{ Done, Total uint64 }

func progressOf(position, head uint64) Progress {
	return Progress{partition.Serial(position), partition.Serial(head)}
}

// errDisturbed says that an operator has stopped, continued or restarted a strategy that a warming depends on.
var errDisturbed = errors.New("the warming was disturbed")

// Apply makes a change, whole or not at all, and returns once that is durable. Events are taken
// all the while, and the live project answers them until the new one has caught up. Its errors are
// those of [Node.Plan], and [ErrConflict] while another is under way. The revision is nil if no definition has changed.
func (n *Node) Apply(ctx context.Context, c Change) (*Revision, error) {
	if !n.applying.TryLock() {
		return nil, Refuse(ErrConflict, "another change is being applied: wait for it, or cancel it")
	}
	defer n.applying.Unlock()
	plan, err := n.Plan(c.Project)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(n.stopping, cancel)()
	return n.apply(ctx, &c, plan, n.do)
}

// apply reaches the loop's state through do.
func (n *Node) apply(ctx context.Context, c *Change, plan *Plan, do func(func() error) error) (r *Revision, err error) {
	fresh := plan.fresh()
	if len(fresh) > 0 {
		n.upkeep.Lock()
		defer n.upkeep.Unlock()
		defer func() { n.inbox.want(n.Edition().routes) }()
	}
	for again := true; again; again = errors.Is(err, errDisturbed) {
		var w *warming
		if len(fresh) > 0 {
			if w, err = n.warm(ctx, c, plan, do); err != nil {
				return nil, err
			}
		}
		if err = w.await(ctx, c.Agreed); err == nil && c.Ready != nil {
			err = c.Ready()
		}
		if err != nil {
			return nil, err
		}
		err = do(func() (err error) {
			r, err = n.takeEffect(c, plan, w)
			return err
		})
	}
	return r, err
}

// takeEffect is the moment of a change. Nothing has changed if it returns an error, unless the node has failed.
func (n *Node) takeEffect(c *Change, plan *Plan, w *warming) (*Revision, error) {
	if w != nil && w.disturbed() {
		return nil, errDisturbed
	}
	if w != nil || slices.ContainsFunc(plan.Edits, func(d project.Definition) bool { return d.Kind != "strategy" }) {
		n.mark(tick, nil)
		n.commit() // From here on, the journal has all that has happened.
		if err := n.checkStored(c.Project, plan); err != nil {
			return nil, err
		}
	}
	if w != nil {
		if err := w.meet(); err != nil {
			return nil, err
		}
	}
	r := &Revision{Authorship: c.Authorship, Position: n.mark(tick, nil), Effects: plan.Effects, Paused: map[string]uint64{}}
	if w != nil {
		r.Cut = w.cut
	}
	backlogged := n.Edition().links.Backlogged
	n.succeed(plan.next, w, r)
	if err := n.install(c, plan.next, r, plan.Edits); err != nil {
		n.fail(err)
		return nil, err
	}
	if w != nil {
		w.finish(r.Position)
	}
	n.retellBacklogs(backlogged)
	n.endStaleBundles()
	n.engine.Settle()
	if len(plan.Edits) == 0 {
		r = nil
	}
	if c.Memos != nil {
		n.setMemos(c.Memos(r))
	}
	return r, nil
}

// succeed hands the strategies' state to those of the next engine.
func (n *Node) succeed(next *engine.Engine, w *warming, r *Revision) {
	before := n.strategies
	n.strategies = nil
	for _, s := range next.Strategies() {
		one := &running{}
		if i := slices.IndexFunc(before, func(old *running) bool { return old.Name == s.Name }); i >= 0 {
			one = before[i]
			before = slices.Delete(before, i, i+1)
		}
		if warmed := w.of(s.Name); warmed != nil {
			n.checkpoints.abandon(one)
			s.Adopt(warmed.succeed(one, r))
		} else {
			s.Adopt(one.Strategy)
			n.cutCheckpoint(one, s)
		}
		if s.SetMode(strategy.Running); one.pause != nil {
			s.SetMode(strategy.Behind)
			r.Paused[s.Name] = one.pause.Position
		}
		one.Strategy, n.strategies = s, append(n.strategies, one)
	}
	for _, gone := range before {
		n.checkpoints.abandon(gone)
		n.checkpoints.round = slices.DeleteFunc(n.checkpoints.round, func(s *running) bool { return s == gone })
		n.forgetStrategy(gone.Name)
	}
}

func (n *Node) forgetStrategy(name string) {
	for _, kind := range []byte{manifestKey, pauseKey, restartKey} {
		n.tx.Delete(newKey(kind, name))
	}
}

// install makes an engine the node's, with all that goes by its definitions. If there are edits, it records r.
func (n *Node) install(c *Change, next *engine.Engine, r *Revision, edits []project.Definition) error {
	before := n.Edition()
	e := &Edition{
		Revision: before.Revision, Contents: before.Contents, positions: before.positions, publishes: before.publishes,
		Project: c.Project, engine: next, events: next.Events(), links: c.Links,
	}
	next.Resume(journal{n}, n.engine.NextID(), n.engine.Now())
	n.engine = next
	if err := n.loadShapes(e); err != nil {
		return err
	}
	n.ledger.index(e.events)
	n.loadAgents(e)
	if err := n.loadSpans(e, r.Position); err != nil {
		return err
	}
	for _, def := range c.Project.Tables {
		edited := slices.ContainsFunc(edits, project.Definition{Kind: def.Kind, Name: def.Name.Value}.Is)
		if err := n.loadTable(def, before.engine, edited); err != nil {
			return err
		}
	}
	if len(edits) > 0 {
		n.record(r, edits, e)
	}
	n.loadRoutes(e, before)
	n.edition.Store(e)
	return nil
}
