package node

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"example.com/eddy/event"
	"example.com/eddy/internal/store"
	"example.com/eddy/internal/strategy"
)

// catchUpRecords is how much of the journal a strategy that is behind takes in one turn.
const catchUpRecords = 1 << 14

// running is a strategy of the node.
type running struct {
	*strategy.Strategy
	manifest manifest
	// pause is nil unless it is stopped or behind.
	pause    *pause
	restarts []restart // Oldest first. They are only ever appended to.
}

// restart says which events a restart has left out.
type restart struct {
	// Position is where it happened, and Taken the last record that the strategy had had.
	Position, Taken uint64
	// If it Held any events, they were those after Released.
	Held     bool
	Released event.Time
	// Missed is how many events of From it has missed in all. No later warming makes up for them.
	Missed uint64
	From   []string
}

// pause is how far a strategy that does not take live events has got.
type pause struct {
	Position uint64
	// Taken is how many events its inputs had accepted up to there.
	Taken   uint64
	Stopped bool
	Reason  string
}

func (n *Node) strategy(name string) (*running, error) {
	if i := slices.IndexFunc(n.strategies, func(s *running) bool { return s.Name == name }); i >= 0 {
		return n.strategies[i], nil
	}
	_, err := n.Edition().strategy(name)
	return nil, err
}

// offered returns how many events of its inputs have been accepted.
func (n *Node) offered(s *running) (total uint64) {
	for _, in := range s.Inputs() {
		total += n.ledger.total(in.Event)[event.Accepted]
	}
	return total
}

func (n *Node) operate(actor, action, name string, do func(*running) (detail string, err error)) error {
	return n.do(func() error {
		s, err := n.strategy(name)
		if err != nil {
			return err
		}
		detail, err := do(s)
		if err == nil {
			n.auditOnce(actor, "strategy."+action, name, detail)
			n.engine.Settle()
		}
		return err
	})
}

// Stop pauses a strategy. It keeps its state, and the ordered strategies that read it wait.
func (n *Node) Stop(actor, name string) error {
	return n.operate(actor, "stop", name, func(s *running) (string, error) {
		n.halt(s, "stopped by "+actor)
		return "", nil
	})
}

func (n *Node) halt(s *running, reason string) {
	if s.pause == nil {
		s.pause = &pause{Position: n.mark(tick, nil), Taken: n.offered(s)}
		s.Mark(s.pause.Position, n.engine.Now())
		s.SetMode(strategy.Behind)
		n.tx.Set(newKey(haltedKey, s.Name), present)
	}
	s.pause.Stopped, s.pause.Reason = true, reason
	n.setJSON(newKey(pauseKey, s.Name), s.pause)
}

// Continue lets a stopped strategy catch up from where it stopped, and then run on.
func (n *Node) Continue(actor, name string) error {
	return n.operate(actor, "continue", name, func(s *running) (string, error) {
		if s.pause == nil {
			return "", nil
		}
		if reason := n.outgrown(s.MemoryBytes()); reason != "" {
			return "", Refuse(ErrConflict, "%s cannot continue: %s", name, reason)
		}
		s.pause.Stopped, s.pause.Reason = false, ""
		n.setJSON(newKey(pauseKey, s.Name), s.pause)
		return "", nil
	})
}

// Restart empties a strategy, and runs it from the next event on.
func (n *Node) Restart(actor, name string) error {
	return n.operate(actor, "restart", name, func(s *running) (string, error) {
		detail := fmt.Sprintf("%d events that it had yet to take are left out", n.behindBy(s)+uint64(s.Timing().Held))
		position, stats := n.mark(tick, nil), n.strategyStats(s)
		r := restart{position, position, stats.Held > 0, stats.Released, max(stats.Missed, stats.LeftOut) + stats.Behind + uint64(stats.Held), stats.From}
		if s.pause != nil {
			r.Taken = s.pause.Position
		}
		s.restarts = append(s.restarts, r)
		n.setJSON(newKey(restartKey, s.Name), s.restarts)
		n.checkpoints.abandon(s)
		s.Empty()
		n.resume(s)
		n.tellBacklogs(s)
		n.inbox.told = nil
		s.Mark(position, n.engine.Now())
		n.setManifest(s, manifest{Shape: s.Shape, Revision: n.Edition().Revision, Position: position, Counts: s.Counts, Header: s.BeginCheckpoint(true)})
		return detail, nil
	})
}

func (n *Node) resume(s *running) {
	s.pause = nil
	s.SetMode(strategy.Running)
	n.tx.Delete(newKey(pauseKey, s.Name))
}

// Advance says that no more events up to the time t will come, which closes the
// windows of a batch. It releases one strategy and those that it reads or, if name is "", all.
func (n *Node) Advance(actor, name string, t event.Time) error {
	return n.do(func() error {
		chosen := n.strategies
		if name != "" {
			last, err := n.strategy(name)
			if err != nil {
				return err
			}
			chosen = slices.DeleteFunc(slices.Clone(chosen), func(s *running) bool {
				return s != last && !slices.Contains(last.Ancestors(), s.Strategy)
			})
		}
		if t > n.engine.Now() {
			return Refuse(ErrInvalid, "%s is in the future, and every event until then would be late: advance to now at most", t)
		}
		if i := slices.IndexFunc(chosen, func(s *running) bool { return s.pause != nil }); i >= 0 && name != "" {
			return Refuse(ErrConflict, "%s is stopped or behind: let it catch up first", chosen[i].Name)
		}
		for _, s := range chosen {
			if s.Ordered() && s.pause == nil {
				n.append(store.Record{Kind: advance, Tags: []string{advanceTag}, Body: appendNameAndTime(s.Name, t)})
				s.ReleaseTo(t)
				n.engine.Settle()
			}
		}
		n.auditOnce(actor, "strategy.advance", name, "to "+t.String())
		return nil
	})
}

// behind returns the first strategy that is catching up, or nil.
func (n *Node) behind() *running {
	for _, s := range n.strategies {
		if s.pause != nil && !s.pause.Stopped {
			return s
		}
	}
	return nil
}

// catchUp gives one strategy its next stretch of the journal. It comes first in a
// turn, when all is committed, so a strategy that reaches the end has missed nothing.
func (n *Node) catchUp() {
	s := n.behind()
	if s == nil {
		return
	}
	now := n.mark(tick, nil)
	feeder, left := n.newFeeder(n.Project(), n.engine), catchUpRecords
	feeder.feed(s.Strategy, now)
	if n.smallSteps() {
		left = 8
	}
	err := n.store.Records(s.Position(), func(r *store.Record) bool {
		if feeder.add(r); r.Kind == store.Event && r.Status == event.Accepted && feeder.listens(r.Name) {
			s.pause.Taken++
		}
		n.checkpoints.work += uint64(len(r.Body))
		left--
		return left > 0
	})
	if err = feeder.finish(err); err != nil {
		n.fail(err)
		return
	}
	if s.pause.Position = s.Position(); left == 0 {
		n.setJSON(newKey(pauseKey, s.Name), s.pause)
	} else {
		s.Reach(now, n.engine.Now(), false)
		n.resume(s)
		n.log.Info("strategy has caught up", "strategy", s.Name)
	}
	n.engine.Settle()
	n.cascade()
}

// behindBy returns how many accepted events a strategy has yet to take.
func (n *Node) behindBy(s *running) uint64 {
	if s.pause == nil {
		return 0
	}
	return max(n.offered(s), s.pause.Taken) - s.pause.Taken
}

// outgrown returns why a strategy with that much state may not run, or "".
func (n *Node) outgrown(bytes int64) string {
	if bytes <= n.options.MaxState {
		return ""
	}
	return fmt.Sprintf("its state of %s is over --max-state, %s: raise that and continue it, or give it `forget` or smaller windows",
		humanize.IBytes(uint64(bytes)), humanize.IBytes(uint64(n.options.MaxState)))
}
