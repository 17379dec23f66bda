package node

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/eddy/internal/partition"

	"example.com/eddy/internal/project"
	"example.com/eddy/internal/store"
	"example.com/eddy/internal/strategy"
)

// recover brings the engine to where the journal ends, under the project that
// wrote it, and then makes the change that choose gives, as a live node would.
func (n *Node) recover(choose func(*Node) (Change, error)) error {
	n.tx = n.store.Tx()
	if stored := n.tx.Get(newKey(formatKey)); stored != nil && stored[0] != format {
		return fmt.Errorf("its data has format %d, and this Eddy reads format %d: use the Eddy that wrote it, or a later one", stored[0], format)
	}
	n.tx.Set(newKey(formatKey), []byte{format})
	n.loadIdentity()
	if err := cmp.Or(n.loadLedger(), n.loadTokens(), n.loadRevisions(), n.loadInbox()); err != nil {
		return err
	}
	c, err := choose(n)
	if err != nil {
		return err
	}
	if c.Identity != "" {
		n.identity = c.Identity
		n.tx.Set(newKey(identityKey), []byte(n.identity))
	}
	was, err := n.Texts(n.Edition().Revision)
	if err != nil {
		return err
	}
	first, edits := c, editsBetween(was, c.Project.Definitions())
	if len(edits) > 0 && len(was) > 0 && !n.options.Rebuild {
		if p, _, err := n.engineAt(n.Edition().Revision); err == nil {
			first, edits = Change{Project: p}, nil
		} else {
			n.log.Warn("the last project cannot be read, so all strategies are warmed from the journal", "error", err)
		}
	}
	r, err := n.reopen(&first, edits)
	if err != nil {
		return err
	}
	if first.Project != c.Project {
		err = n.applyAtStart(&c, was)
	} else if c.Memos != nil {
		n.setMemos(c.Memos(r))
	}
	if err != nil {
		return err
	}
	n.skipDowntime()
	n.commit()
	n.publishReport()
	n.started = true
	return n.failure
}

// reopen returns the revision that the edits make, or nil if there are none.
func (n *Node) reopen(c *Change, edits []project.Definition) (*Revision, error) {
	next, mistakes := n.compile(c.Project, coming, journal{n})
	if len(mistakes) > 0 {
		return nil, mistakes
	}
	if len(edits) > 0 {
		if err := n.checkStored(c.Project, &Plan{next: next}); err != nil {
			return nil, err
		}
	}
	head, arrival := n.store.Head()
	if head == 0 {
		arrival = n.clock()
	}
	next.Resume(nil, n.Place().ID(partition.Serial(head)), arrival)
	n.engine = next
	r := &Revision{Authorship: c.Authorship, Position: head}
	if err := cmp.Or(n.install(c, next, r, edits), n.loadStrategies()); err != nil {
		return nil, err
	}
	fresh := n.strategies
	if !n.options.Rebuild && len(edits) == 0 {
		var err error
		if fresh, err = n.replay(head); err != nil {
			return nil, err
		}
	}
	if err := n.rebuild(fresh, head); err != nil {
		return nil, err
	}
	for _, s := range n.strategies {
		if s.pause == nil && !slices.Contains(fresh, s) {
			s.Reach(head, arrival, false)
		}
	}
	for _, s := range n.strategies {
		if s.SetMode(strategy.Running); s.pause != nil {
			s.SetMode(strategy.Behind)
		}
	}
	n.endStaleBundles()
	n.commit()
	for _, s := range fresh {
		n.checkpointNow(s)
	}
	if len(edits) == 0 {
		r = nil
	}
	return r, n.failure
}

func (n *Node) applyAtStart(c *Change, was []project.Definition) error {
	plan, err := n.plan(n.Edition(), was, c.Project)
	if err != nil {
		return err
	}
	if plan.Warms() {
		n.log.Info("warming new and changed strategies from the journal", "strategies", plan.fresh())
	}
	_, err = n.apply(context.Background(), c, plan, func(f func() error) error {
		err := f()
		n.cascade()
		n.commit()
		return cmp.Or(n.failure, err)
	})
	return err
}

// skipDowntime moves the strategies' clocks past the time in which nothing could arrive.
func (n *Node) skipDowntime() {
	arrival := n.engine.Now()
	now := max(n.clock(), arrival)
	if sim := n.options.Simulation; sim != nil {
		sim.Now = now
	}
	n.mark(downtime, appendNameAndTime("", now))
	for _, s := range n.strategies {
		if s.pause == nil {
			s.Skip(now.Sub(arrival))
		}
	}
	n.expectBacklogs()
}

func (n *Node) loadStrategies() error {
	for _, s := range n.engine.Strategies() {
		n.strategies = append(n.strategies, &running{Strategy: s})
	}
	err := eachJSON(n, newKey(manifestKey), func(k []byte, m *manifest) {
		if s, err := n.strategy(nameAt(k)); err == nil {
			s.manifest = *m
		} else {
			n.forgetStrategy(nameAt(k))
		}
	})
	return cmp.Or(err, eachJSON(n, newKey(pauseKey), func(k []byte, p *pause) {
		if s, err := n.strategy(nameAt(k)); err == nil {
			s.pause = p
		}
	}), eachJSON(n, newKey(restartKey), func(k []byte, restarts *[]restart) {
		if s, err := n.strategy(nameAt(k)); err == nil {
			s.restarts = *restarts
		}
	}))
}

// rebuild warms the strategies that have no checkpoint to start from.
func (n *Node) rebuild(fresh []*running, head uint64) error {
	if len(fresh) == 0 || head == 0 {
		return nil
	}
	var names []string
	for _, s := range fresh {
		names = append(names, s.Name)
	}
	n.log.Info("warming strategies from the journal", "strategies", names)
	w, err := n.beginWarming(n.Project(), n.engine, names)
	if err != nil {
		return err
	}
	if err := w.run(context.Background(), head); err != nil {
		return err
	}
	for _, s := range fresh {
		s.Adopt(w.of(s.Name).succeed(&running{pause: s.pause}, &Revision{}))
	}
	return n.recount(fresh)
}

// replay loads the strategies' checkpoints, and gives each what it has taken since, under
// the revisions that it took that under. It returns those whose checkpoints are of no use.
func (n *Node) replay(head uint64) (fresh []*running, err error) {
	last := n.Edition().Revision
	first, state := last, map[*running]*strategy.Strategy{}
	for _, s := range n.strategies {
		if s.manifest.Format == strategy.StateFormat {
			first = min(first, s.manifest.Revision)
		}
	}
	for revision := first; revision <= last; revision++ {
		if err := n.replayRevision(revision, head, state); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(slices.Clone(n.strategies), func(s *running) bool { return state[s] != nil }), nil
}

// replayRevision carries state from the start of a revision, or from a checkpoint in it, to its end.
func (n *Node) replayRevision(revision, head uint64, state map[*running]*strategy.Strategy) error {
	under, e, end := n.Project(), n.engine, &Revision{Position: head}
	var failure error
	if revision < n.Edition().Revision {
		p, past, err := n.engineAt(revision)
		if err != nil {
			n.log.Warn("an earlier project cannot be read, so its strategies are warmed from the journal", "error", err)
			clear(state)
			return nil
		}
		for _, def := range p.Tables {
			failure = cmp.Or(failure, n.showPast(past.Table(def.Name.Value), def, &failure))
		}
		if end, err = n.Revision(revision + 1); err != nil {
			return err
		}
		under, e = p, past
	}
	feeder, from := n.newFeeder(under, e), head
	for _, s := range n.strategies {
		version, m := e.Strategy(s.Name), &s.manifest
		switch {
		case version != nil && state[s] != nil && version.CanAdopt(state[s]):
			version.Adopt(state[s])
		case version != nil && m.Format == strategy.StateFormat && m.Revision == revision && m.Shape == version.Shape:
			if err := n.loadCheckpoint(version, m); err != nil {
				return fmt.Errorf("the checkpoint of %s cannot be read: %w; restore a backup, or start with --rebuild to warm all strategies from the journal", s.Name, err)
			}
		default:
			delete(state, s)
			continue
		}
		until, paused := end.Paused[s.Name]
		if !paused {
			until = end.Position
		}
		if s.pause != nil {
			until = min(until, s.pause.Position)
		}
		version.SetMode(strategy.Recovering)
		feeder.feed(version, until)
		state[s], from = version, min(from, version.Position())
	}
	err := n.store.Records(from, func(r *store.Record) bool {
		feeder.add(r)
		n.checkpoints.work += uint64(len(r.Body))
		return feeder.err == nil && r.Position < end.Position
	})
	return cmp.Or(feeder.finish(err), failure)
}
