package node

import (
	"bytes"
	"context"
	"io"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"example.com/eddy/event"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/store"
)

const (
	diskCheckEvery = 100 * time.Millisecond
	expireEvery    = 10 * time.Second
)

// keepHouse does what must be done now and then, beside the loop.
func (n *Node) keepHouse() {
	n.helpers.Go(func() {
		n.every(expireEvery, func() {
			if err := n.Expire(n.stopping); err != nil && n.stopping.Err() == nil {
				n.log.Warn("cannot apply retention", "error", err)
			}
		})
	})
	n.every(diskCheckEvery, n.checkDisk)
}

func (n *Node) every(interval time.Duration, do func()) {
	for tick := time.Tick(interval); ; {
		select {
		case <-tick:
			do()
		case <-n.stopping.Done():
			return
		}
	}
}

// checkDisk refuses intake while there is still room to finish what has been taken.
func (n *Node) checkDisk() {
	_, free, err := n.store.Disk()
	if err != nil {
		return // The next write will tell.
	}
	if free >= n.options.MinFree {
		if n.diskLow.Swap(nil) != nil {
			n.log.Info("the disk has room again, and events are taken")
		}
		return
	}
	low := refuse(ErrDiskFull, "the disk has %s free, and events are taken only above %s (--min-free): make room, or give events a retention",
		humanize.IBytes(free), humanize.IBytes(n.options.MinFree))
	if n.diskLow.Swap(&low) == nil {
		n.log.Error("events are refused", "error", low)
	}
}

// Disk returns how many bytes the data takes, and how many are free beside it.
func (n *Node) Disk() (used, free uint64, err error) { return n.store.Disk() }

// Backup writes a tar of the data folder that holds every event acknowledged so far.
func (n *Node) Backup(actor string, w io.Writer) error {
	if err := n.Audit(actor, "backup", "", ""); err != nil {
		return err
	}
	return n.Snapshot(w)
}

// Snapshot is [Node.Backup] for Eddy's own use, and so not in the audit log.
func (n *Node) Snapshot(w io.Writer) error { return n.store.Backup(w) }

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
	err := n.store.Records(0, func(r *store.Record) bool {
		if r.Kind == store.Event && makerOf(r) != Strategy {
			oldest = min(oldest, r.Position)
		}
		return r.Position < oldest
	})
	if err != nil {
		return err
	}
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
