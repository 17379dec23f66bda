package node

import (
	"slices"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/store"
	"example.com/eddy/internal/strategy"
)

const (
	// A round of checkpoints starts after checkpointBytes have been journaled, or
	// as many as the last round wrote; or after checkpointAfter, if anything has.
	checkpointBytes = 384 << 20
	checkpointAfter = time.Minute
	// chunkBytes is written in a turn, beyond as much as the turn has journaled.
	chunkBytes = 256 << 10
	// maxIncrements is how many checkpoints may follow a whole one.
	maxIncrements = 16
	// maxInlineHeader is the largest header that a manifest holds itself.
	maxInlineHeader = 16 << 10
)

// manifest is a strategy's last checkpoint. It is written last, so a checkpoint that a crash cut short is not there.
type manifest struct {
	Format   int
	Shape    uint64
	Revision uint64          // The one under which it was begun.
	Position uint64          // The last record that it reflects.
	Counts   strategy.Counts // Up to there. They outlive a change that makes the rest useless.
	// Header is nil if it is the first chunk of the first blob. Otherwise that chunk is a placeholder.
	Header []byte
	// Blobs hold its keys, newest first, down to a whole checkpoint.
	Blobs []uint64
	Bytes int64 // Of those blobs.
}

// checkpoints writes the strategies' checkpoints, one after another, between turns.
type checkpoints struct {
	round   []*running // Those still to come.
	current *checkpoint
	waiting bool // For work off the loop.

	work, written uint64 // Bytes journaled since this round began, and written in it.
	began         event.Time
}

type checkpoint struct {
	of        *running // Nil if it is a rehearsal's.
	strategy  *strategy.Strategy
	manifest  manifest
	header    []byte
	blob      *store.BlobWriter // Nil until there is something to put in it.
	abandoned bool
}

func (c *checkpoints) writing() bool { return !c.waiting && (c.current != nil || len(c.round) > 0) }

func (c *checkpoints) abandon(s *running) {
	if c.current != nil && c.current.of == s {
		c.current.abandoned = true
	}
}

func (n *Node) checkpointDue() bool {
	c := &n.checkpoints
	if n.smallSteps() {
		return c.work >= n.options.Simulation.CheckpointBytes
	}
	// State is measured as it is saved, so a low limit on it needs frequent checkpoints.
	limit := min(max(checkpointBytes, c.written), uint64(n.options.MaxState)/4)
	return c.work >= limit || n.options.Simulation == nil && c.work > 0 && n.engine.Now().Sub(c.began) >= checkpointAfter
}

// checkpointStep comes after a commit of that many bytes. What a round journals
// itself must not bring on the next, so during one only commits of events count.
func (n *Node) checkpointStep(journaled uint64, events bool) {
	c := &n.checkpoints
	idle := !c.waiting && !c.writing()
	if idle || events {
		c.work += journaled
	}
	if idle {
		if !n.checkpointDue() {
			return
		}
		*c = checkpoints{round: slices.Clone(n.strategies), began: n.engine.Now()}
	}
	if c.waiting || !c.writing() {
		return
	}
	if c.current == nil {
		c.current, c.round = n.beginCheckpoint(c.round[0]), c.round[1:]
	}
	size := chunkBytes + int(journaled)
	if n.smallSteps() {
		size = 1
	}
	if n.writeChunk(c.current, size) {
		return
	}
	c.waiting = true
	current := c.current
	n.aside(func() func() {
		err := current.finish()
		return func() { n.endCheckpoint(current, err) }
	})
}

func (n *Node) beginCheckpoint(s *running) *checkpoint {
	if s.pause == nil {
		head, _ := n.store.Head()
		s.Mark(head, n.engine.Now())
	}
	old := s.manifest
	c := newCheckpoint(s.Strategy, old, len(old.Blobs) > maxIncrements || old.Bytes > 2*s.SavedBytes())
	c.of, c.manifest.Revision = s, n.Edition().Revision
	return c
}

// newCheckpoint begins one that builds on old, unless it is to be whole or cannot.
func newCheckpoint(s *strategy.Strategy, old manifest, whole bool) *checkpoint {
	c := &checkpoint{strategy: s, manifest: manifest{Shape: s.Shape, Position: s.Position(), Counts: s.Counts}}
	if whole = whole || !s.Tracking() || old.Shape != s.Shape; !whole {
		c.manifest.Blobs, c.manifest.Bytes = old.Blobs, old.Bytes
	}
	if c.header = s.BeginCheckpoint(whole); len(c.header) <= maxInlineHeader {
		c.manifest.Header, c.header = c.header, []byte{0}
	}
	return c
}

// writeChunk reports whether there may be more.
func (n *Node) writeChunk(c *checkpoint, size int) (more bool) {
	before := c.manifest.Bytes
	more, err := c.write(n.store, size)
	if err != nil {
		n.fail(err)
	}
	n.checkpoints.written += uint64(c.manifest.Bytes - before)
	return more
}

func (c *checkpoint) write(to *store.Store, size int) (more bool, err error) {
	var chunk []byte
	if !c.abandoned {
		chunk = c.strategy.NextChunk(size)
	}
	if c.blob == nil && (chunk != nil || c.manifest.Header == nil) {
		c.blob = to.NewBlob()
		err, c.manifest.Bytes = c.blob.Write(c.header), c.manifest.Bytes+int64(len(c.header))
	}
	if chunk != nil && err == nil {
		err, c.manifest.Bytes = c.blob.Write(chunk), c.manifest.Bytes+int64(len(chunk))
	}
	return chunk != nil && err == nil, err
}

// complete writes all that is left in one go.
func (c *checkpoint) complete(to *store.Store) (err error) {
	for more := true; more; {
		more, err = c.write(to, 16*chunkBytes)
	}
	if err != nil {
		return err
	}
	return c.finish()
}

// cutCheckpoint lets a checkpoint of s that is being written go on with the version that has adopted its state.
func (n *Node) cutCheckpoint(s *running, next *strategy.Strategy) {
	c := n.checkpoints.current
	switch {
	case c == nil || c.of != s || n.checkpoints.waiting:
	case s.Shape != next.Shape:
		c.abandoned = true
	default:
		c.strategy = next
		n.writeChunk(c, 0) // A chunk has the fields of one version's events.
	}
}

func (c *checkpoint) finish() error {
	if c.blob == nil {
		return nil
	}
	id, err := c.blob.Finish()
	c.manifest.Blobs = append([]uint64{id}, c.manifest.Blobs...)
	return err
}

func (n *Node) endCheckpoint(c *checkpoint, err error) {
	if n.checkpoints.current = nil; err != nil {
		n.fail(err)
		return
	}
	if s := c.of; !c.abandoned {
		n.setManifest(s, c.manifest)
		if reason := n.outgrown(s.MemoryBytes()); reason != "" && (s.pause == nil || !s.pause.Stopped) {
			n.halt(s, reason)
			n.audit(ServerActor, "strategy.stop", s.Name, reason)
			n.log.Error("stopped a strategy", "strategy", s.Name, "reason", reason)
			n.engine.Settle()
		}
	}
	if len(n.checkpoints.round) > 0 || n.stopping.Err() != nil {
		n.checkpoints.waiting = false
		return
	}
	n.afterCommit = append(n.afterCommit, func() {
		keep, free := n.blobs(), n.upkeep.TryRLock()
		n.aside(func() func() {
			if free {
				defer n.upkeep.RUnlock()
				if err := n.store.KeepBlobs(keep); err != nil {
					n.log.Warn("cannot delete old checkpoints", "error", err)
				}
			}
			return func() { n.checkpoints.waiting = false }
		})
	})
}

func (n *Node) blobs() (all []uint64) {
	for _, s := range n.strategies {
		all = append(all, s.manifest.Blobs...)
	}
	return all
}

func (n *Node) setManifest(s *running, m manifest) {
	m.Format = strategy.StateFormat
	s.manifest = m
	n.setJSON(newKey(manifestKey, s.Name), m)
}

// checkpointNow writes a checkpoint in one go, while the loop is not running and all is committed.
func (n *Node) checkpointNow(s *running) {
	if n.failure == nil {
		n.complete(n.beginCheckpoint(s))
	}
}

func (n *Node) complete(c *checkpoint) {
	if err := c.complete(n.store); err != nil {
		n.fail(err)
	} else if !c.abandoned {
		n.setManifest(c.of, c.manifest)
	}
	n.commit()
}

// checkpointAll leaves nothing to replay.
func (n *Node) checkpointAll() {
	if c := n.checkpoints.current; c != nil && n.failure == nil {
		n.complete(c)
	}
	for _, s := range n.strategies {
		n.checkpointNow(s)
	}
	if n.failure == nil {
		if err := n.store.KeepBlobs(n.blobs()); err != nil {
			n.fail(err)
		}
	}
}

func (n *Node) loadCheckpoint(s *strategy.Strategy, m *manifest) error {
	header := m.Header
	if header != nil {
		if err := s.LoadHeader(header); err != nil {
			return err
		}
	}
	for _, id := range m.Blobs {
		first := true
		err := n.store.ReadBlob(id, func(chunk []byte) error {
			if !first {
				return s.LoadKeys(chunk)
			}
			if first = false; header != nil {
				return nil
			}
			header = chunk
			return s.LoadHeader(header)
		})
		if err != nil {
			return err
		}
	}
	s.Sweep()
	return nil
}
