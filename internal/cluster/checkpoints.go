package cluster

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"example.com/eddy/internal/store"
)

// checkpoints is what a term knows of the topic that holds the store's blobs.
type checkpoints struct {
	mu   sync.Mutex
	kept map[uint64]place
	// putting has, for each that is being written, an offset that it will not lie before.
	putting map[uint64]int64
	newest  int64  // The offset of the last that is whole.
	bytes   uint64 // Of all that the term has found or put.
	trimmed int64
}

// A place is where a blob lies in the topic.
type place struct {
	id     uint64
	offset int64
	// before is how many of the topic's bytes precede it, roughly.
	before, bytes uint64
}

// note counts a blob that is whole, and keeps it if it is new or still kept.
func (c *checkpoints) note(id uint64, offset int64, size uint64, isNew bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, kept := c.kept[id]; kept || isNew {
		c.kept[id] = place{id, offset, c.bytes, size}
	}
	delete(c.putting, id)
	c.newest, c.bytes = max(c.newest, offset), c.bytes+size
}

// fetchBlobs copies the checkpoints that a store lacks.
func (t *term) fetchBlobs(s *store.Store) error {
	type blob struct {
		offset        int64
		chunks, bytes uint64
		copy          *store.BlobWriter // Nil if the store has it.
	}
	start, end, err := t.lane.bounds(t.ctx, t.lane.checkpoints)
	if err != nil {
		return err
	}
	begun := map[uint64]*blob{}
	return t.lane.read(t.ctx, t.lane.checkpoints, start, end, func(msg message) (err error) {
		if msg.seq == 0 && begun[msg.id] == nil { // One that is written again is the same, so either copy may go on.
			var has bool
			begun[msg.id] = &blob{offset: msg.offset}
			if has, err = s.HasBlob(msg.id); !has {
				begun[msg.id].copy = s.CopyBlob(msg.id)
			}
		}
		switch b := begun[msg.id]; {
		case err != nil || b == nil || msg.seq != b.chunks: // Its start has been removed.
		case msg.kind == chunkKind:
			if b.chunks, b.bytes = b.chunks+1, b.bytes+uint64(len(msg.body)); b.copy != nil {
				err = b.copy.Write(msg.body)
			}
		default:
			delete(begun, msg.id)
			if t.checkpoints.note(msg.id, b.offset, b.bytes, true); b.copy != nil {
				_, err = b.copy.Finish()
			}
		}
		if err != nil {
			return fatal{err}
		}
		return nil
	})
}

// returnBlobs puts those that a store has, and the topic lacks.
func (t *term) returnBlobs(s *store.Store) error {
	for _, id := range s.Blobs() {
		whole, err := s.HasBlob(id)
		if _, there := t.checkpoints.kept[id]; whole && !there {
			err = t.PutBlob(id, func(visit func([]byte) error) error { return s.ReadBlob(id, visit) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *term) PutBlob(id uint64, read func(visit func([]byte) error) error) error {
	c := &t.checkpoints
	c.mu.Lock()
	c.putting[id] = c.newest
	c.mu.Unlock()
	return t.fail(t.putBlob(id, true, read))
}

func (t *term) putBlob(id uint64, isNew bool, read func(visit func([]byte) error) error) error {
	var size uint64
	offset, err := t.put(t.lane.checkpoints, id, func(visit func([]byte) error) error {
		return read(func(chunk []byte) error { size += uint64(len(chunk)); return visit(chunk) })
	})
	if err == nil {
		t.checkpoints.note(id, offset, size, isNew)
	}
	return err
}

func (t *term) KeepBlobs(ids []uint64) {
	c := &t.checkpoints
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.kept, func(id uint64, _ place) bool { return !slices.Contains(ids, id) })
}

// stragglers returns the kept blobs after which the topic has over twice the bytes of all that are kept, oldest first.
func (c *checkpoints) stragglers() []place {
	c.mu.Lock()
	defer c.mu.Unlock()
	var kept uint64
	all := slices.SortedFunc(maps.Values(c.kept), func(a, b place) int { return cmp.Compare(a.offset, b.offset) })
	for _, p := range all {
		kept += p.bytes
	}
	return slices.DeleteFunc(all, func(p place) bool { return c.bytes-p.before <= 2*kept })
}

// moveBlob writes a blob again, at the topic's end.
func (t *term) moveBlob(ctx context.Context, p place) error {
	_, end, err := t.lane.bounds(ctx, t.lane.checkpoints)
	if err != nil {
		return err
	}
	return t.putBlob(p.id, false, func(visit func([]byte) error) error {
		chunks, whole := uint64(0), false
		err := t.lane.read(ctx, t.lane.checkpoints, p.offset, end, func(msg message) error {
			if msg.id != p.id || msg.seq != chunks {
				return nil
			} else if whole = msg.kind == endKind; whole {
				return errEnough
			}
			chunks++
			return visit(bytes.Clone(msg.body))
		})
		if err == nil && !whole {
			return fmt.Errorf("the topic %s has lost a checkpoint", t.lane.checkpoints)
		}
		return err
	})
}

// needed returns the first offset that may not be removed.
func (c *checkpoints) needed() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	first := c.newest
	for _, p := range c.kept {
		first = min(first, p.offset)
	}
	for _, offset := range c.putting {
		first = min(first, offset)
	}
	return first
}

// trimCheckpoints removes those that lie before all that are kept. Any that a later term keeps are among these, or later.
// The checkpoint of a strategy that never changes is moved, or the topic would grow behind it for ever.
func (t *term) trimCheckpoints(ctx context.Context) error {
	c := &t.checkpoints
	for _, p := range c.stragglers() {
		if err := t.moveBlob(ctx, p); err != nil {
			return err
		}
	}
	first := c.needed()
	if first <= c.trimmed {
		return nil
	}
	_, err := t.barrier(t.stored().Arrival.UTC()) // A fenced owner can still put blobs, and those lie after its successor's.
	if err == nil {
		err = t.lane.truncate(ctx, t.lane.checkpoints, first)
	}
	if err == nil {
		c.trimmed = first
	}
	return err
}
