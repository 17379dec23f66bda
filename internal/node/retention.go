package node

import (
	"bytes"
	"context"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/store"
)

// Expire removes the events that are past their retention, but none that a
// strategy could still need for recovering or catching up, or that a follower has yet to read.
// It does nothing during a warming or a backtest.
func (n *Node) Expire(ctx context.Context) error {
	if !n.upkeep.TryRLock() {
		return nil
	}
	defer n.upkeep.RUnlock()
	if !n.comparing.TryLock() {
		return nil
	}
	defer n.comparing.Unlock()
	var now event.Time
	upTo := min(n.Head(), n.followedTo())
	err := n.do(func() error {
		now = n.engine.Now()
		n.agents.forgetWaiters(now)
		for _, s := range n.strategies {
			upTo = min(upTo, s.manifest.Position)
		}
		return nil
	})
	rules := retention(n.Project(), now)
	if err != nil || len(rules) == 0 {
		return err
	}
	removed, err := n.store.Expire(ctx, rules, upTo)
	if err != nil || removed == 0 {
		return err
	}
	n.log.Info("removed records past their retention", "records", removed)
	return n.expireVersions(upTo)
}

func retention(p *project.Project, now event.Time) map[string]store.Rule {
	rules, longest := map[string]store.Rule{}, store.Rule{KeepAfter: event.End}
	for _, def := range p.Events {
		if def.Retention.Set() {
			rule := store.Rule{KeepAfter: now.Add(-def.Retention.Value), RememberAfter: now.Add(-def.Remember.Value)}
			rules[def.Name.Value], longest.KeepAfter = rule, min(longest.KeepAfter, rule.KeepAfter)
		}
	}
	// An event of unknown type could be any of them.
	if len(rules) > 0 && len(rules) == len(p.Events) {
		rules[""] = longest
	}
	return rules
}

// expireVersions removes the versions of tables' rows that had been replaced before the
// oldest event from outside, and before the position from which any strategy may read on.
func (n *Node) expireVersions(oldest uint64) error {
	err := n.store.Records(max(n.oldestEvent.Load(), 1)-1, func(r *store.Record) bool {
		if r.Kind == store.Event && makerOf(r) != Strategy {
			oldest = min(oldest, r.Position)
		}
		return r.Position < oldest
	})
	if err != nil {
		return err
	}
	n.oldestEvent.Store(oldest)
	var stale []key
	var seen []byte // The last key that had a version before the oldest event.
	prefix := newKey(rowKey)
	err = n.store.Scan(prefix, prefix.end(), false, func(version, _ []byte) bool {
		if k := version[:len(version)-8]; bytes.Equal(k, seen) {
			stale = append(stale, bytes.Clone(version))
		} else if ^lastNumber(version) < oldest {
			seen = bytes.Clone(k)
		}
		return true
	})
	for batch := range slices.Chunk(stale, maxTurnEvents) {
		if err == nil {
			err = n.do(func() error {
				for _, k := range batch {
					n.tx.Delete(k)
				}
				return nil
			})
		}
	}
	return err
}
