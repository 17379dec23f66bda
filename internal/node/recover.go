package node

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/store"
	"example.com/eddy/internal/strategy"
	"example.com/eddy/internal/wire"
)

// recover brings the engine to where the journal ends, under the project as it is now.
func (n *Node) recover() error {
	n.tx = n.store.Tx()
	head, arrival := n.store.Head()
	if head == 0 {
		arrival = n.clock()
	}
	if stored := n.tx.Get(newKey(formatKey)); stored != nil && stored[0] != format {
		return fmt.Errorf("its data has format %d, and this Eddy reads format %d: use the Eddy that wrote it, or a later one", stored[0], format)
	}
	n.tx.Set(newKey(formatKey), []byte{format})
	n.engine.Resume(nil, head, arrival)
	for _, load := range []func() error{n.loadShapes, n.loadLedger, n.loadTokens, n.loadAgents, n.loadSpans, n.loadStrategies, n.auditProject} {
		if err := load(); err != nil {
			return err
		}
	}
	for _, def := range n.project.Tables {
		if err := n.loadTable(def); err != nil {
			return err
		}
	}
	lastID := n.engine.NextID()

	var kept, fresh []*running
	for _, s := range n.strategies {
		if m := s.manifest; m.Format == strategy.StateFormat && m.Shape == s.Shape && !n.options.Rebuild {
			kept = append(kept, s)
		} else {
			fresh = append(fresh, s)
		}
	}
	if err := n.warmStrategies(fresh, head, arrival); err != nil {
		return err
	}
	if err := n.replay(kept, head, arrival); err != nil {
		return err
	}
	if err := n.recount(fresh); err != nil {
		return err
	}
	for _, s := range n.strategies {
		s.SetWarming(false)
		if s.SetMode(strategy.Running); s.pause != nil {
			s.SetMode(strategy.Behind)
		}
	}
	n.engine.Resume(journal{n}, lastID, arrival)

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
	n.commit()
	for _, s := range n.strategies {
		if slices.Contains(fresh, s) || s.manifest.Version != s.Version {
			n.checkpointNow(s)
		}
	}
	for _, q := range n.agents.queues {
		if q.agent != nil {
			n.endStaleBundles(q)
		}
	}
	n.commit()
	return n.failure
}

func (n *Node) loadStrategies() error {
	for _, s := range n.engine.Strategies() {
		n.strategies = append(n.strategies, &running{Strategy: s})
	}
	err := eachJSON(n, newKey(manifestKey), func(k []byte, m *manifest) {
		if s, err := n.strategy(nameAt(k)); err == nil {
			s.manifest = *m
		} else {
			n.tx.Delete(k)
			n.tx.Delete(newKey(pauseKey, nameAt(k)))
			n.tx.Delete(newKey(restartKey, nameAt(k)))
			n.log.Info("dropped the state of a strategy that the project no longer has", "strategy", nameAt(k))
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

// warmStrategies builds the state of new and changed strategies, by running them
// and all that they read over the events from outside, as history.
func (n *Node) warmStrategies(fresh []*running, head uint64, arrival event.Time) error {
	var involved []*running
	for _, s := range n.strategies {
		s.SetMode(strategy.Behind)
		if slices.ContainsFunc(fresh, func(f *running) bool { return f == s || slices.Contains(f.Ancestors(), s.Strategy) }) {
			involved = append(involved, s)
			s.SetMode(strategy.Running)
			s.SetWarming(true)
		}
	}
	// One that is stopped is warmed only so far, and emits for the rest when it continues.
	// That holds upstream too, or those that read it would get the rest twice.
	stopAt := func(position uint64) {
		for _, s := range involved {
			if s.pause != nil && s.Mode() == strategy.Running && position > s.pause.Position {
				s.Mark(s.pause.Position, n.engine.Now())
				s.SetMode(strategy.Behind)
			}
		}
	}
	if len(fresh) > 0 && head > 0 {
		started := time.Now()
		n.log.Info("warming new and changed strategies from the journal", "strategies", namesOf(fresh))
		n.engine.Resume(nil, 0, event.Beginning)
		var damage error
		stored := make([]uint64, len(fresh))
		err := n.store.Records(0, func(r *store.Record) bool {
			stopAt(r.Position)
			for i, s := range fresh {
				if s.Mode() == strategy.Running && s.isOffered(r) {
					stored[i]++
				}
			}
			damage = n.rehearse(r, involved)
			return damage == nil
		})
		if err = cmp.Or(err, damage); err != nil {
			return err
		}
		n.engine.Rehearse(head, arrival)
		for i, s := range fresh { // A changed strategy upstream may have given it fewer. It has not missed those.
			s.Counts.In = max(s.Counts.In, stored[i])
		}
		n.log.Info("warmed", "took", time.Since(started).Round(time.Millisecond).String())
	}
	stopAt(head + 1)
	for _, s := range involved {
		if s.SetWarming(false); !slices.Contains(fresh, s) {
			s.Empty()
		}
	}
	return nil
}

func namesOf(strategies []*running) (names []string) {
	for _, s := range strategies {
		names = append(names, s.Name)
	}
	return names
}

func (n *Node) rehearse(r *store.Record, involved []*running) error {
	n.engine.Rehearse(r.Position, r.Arrival)
	switch r.Kind {
	case store.Event:
		d := n.engine.Event(r.Name)
		if d == nil || r.Status != event.Accepted || makerOf(r) == Strategy || len(n.engine.Listeners(d)) == 0 {
			return nil
		}
		var s Stored
		if err := n.readEvent(r, &s); err != nil {
			return err
		}
		s.shape.upgrade(&s.Event)
		n.engine.Hand(&s.Event)
	case advance, downtime:
		body := wire.NewReader(r.Body)
		control := fed{kind: r.Kind, arrival: r.Arrival, name: body.Str(), time: body.Time()}
		for _, s := range involved {
			if s.Mode() == strategy.Running {
				control.giveTo(s.Strategy, nil)
			}
		}
		n.engine.Settle()
		return damaged(r, &body)
	}
	return nil
}

// replay loads the checkpoints of strategies whose state still fits, and gives them what they had taken since.
func (n *Node) replay(kept []*running, head uint64, arrival event.Time) error {
	from := head
	for _, s := range kept {
		if err := n.loadCheckpoint(s); err != nil {
			return fmt.Errorf("the checkpoint of %s cannot be read: %w; restore a backup, or start with --rebuild to warm all strategies from the journal", s.Name, err)
		}
		s.SetMode(strategy.Recovering)
		// What another version would have emitted was never seen, and must not suppress anything.
		s.SetWarming(s.manifest.Version != s.Version)
		from = min(from, s.Position())
	}
	feeder := n.newFeeder(kept)
	err := n.store.Records(from, func(r *store.Record) bool {
		feeder.add(r)
		n.checkpoints.work += uint64(len(r.Body))
		return feeder.err == nil
	})
	if err = feeder.finish(err); err != nil {
		return err
	}
	for _, s := range kept {
		if s.pause == nil {
			s.Reach(head, arrival, false)
		}
	}
	return nil
}
