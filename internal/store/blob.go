package store

import (
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/cockroachdb/pebble/v2"

	"example.com/eddy/internal/wire"
)

// A key in blobs is the blob's id, a part, and a number in that part, all big-endian.
// Pebble flushes in the order of writing, so a blob that has its trailer is whole.
const (
	partChunk = iota
	partStripes
	partTrailer

	blobKeyBytes = 17
)

// The first byte of a trailer. A count of chunks or a segment's summary follows.
const (
	holdsChunks = iota + 1
	holdsSegment
)

// idsPerCommit spaces blob ids by the journal's commits, so that none that was ever
// committed is given out again, even if the blobs are lost.
const idsPerCommit = 1 << 16

func blobKey(id uint64, part byte, n uint64) []byte {
	key := binary.BigEndian.AppendUint64(make([]byte, 0, blobKeyBytes), id)
	return binary.BigEndian.AppendUint64(append(key, part), n)
}

func splitBlobKey(key []byte) (id uint64, part byte) {
	return binary.BigEndian.Uint64(key), key[8]
}

// catalog knows the blobs that are not segments.
type catalog struct {
	mu     sync.Mutex
	lastID uint64
	// idle are those that nobody is writing: finished, or left by a crash.
	idle []uint64
}

// newID keeps the two kinds apart by parity: a store makes its own segments, but may copy chunks from another.
func (c *catalog) newID(holds uint64) uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID += 1 + (c.lastID+1+holds)%2
	return c.lastID
}

func (c *catalog) addIdle(id uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle = append(c.idle, id)
}

// takeIdle removes and returns all but those to keep.
func (c *catalog) takeIdle(keep []uint64) (taken []uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle = slices.DeleteFunc(c.idle, func(id uint64) bool {
		if slices.Contains(keep, id) {
			return false
		}
		taken = append(taken, id)
		return true
	})
	return taken
}

// readCatalog finds the blobs and the sealed segments, with two seeks for each.
func (s *Store) readCatalog(head commit) error {
	it, err := s.blobs.NewIter(nil)
	if err != nil {
		return err
	}
	defer it.Close()
	segments := map[uint64]*segment{}
	var id uint64
	var replaced []uint64
	for it.SeekGE(blobKey(id+1, 0, 0)) {
		id, _ = splitBlobKey(it.Key())
		trailer, err := readTrailer(it, id)
		if err != nil {
			return err
		}
		if len(trailer) == 0 || trailer[0] != holdsSegment {
			s.catalog.addIdle(id)
			continue
		}
		g, err := decodeSummary(s.shape, id, trailer[1:])
		if err != nil {
			return err
		}
		if old := segments[g.number]; old != nil {
			replaced = append(replaced, old.blob)
		}
		segments[g.number] = g
	}
	s.catalog.lastID = max(id, head.number*idsPerCommit)
	for _, number := range slices.Sorted(maps.Keys(segments)) {
		s.view.full = append(s.view.full, segments[number])
	}
	if err := it.Error(); err != nil {
		return err
	}
	return s.deleteBlobs(replaced...)
}

// readTrailer returns nil for a blob that has none.
func readTrailer(it *pebble.Iterator, id uint64) ([]byte, error) {
	key := blobKey(id, partTrailer, 0)
	if !it.SeekGE(key) || string(it.Key()) != string(key) {
		return nil, it.Error()
	}
	return it.ValueAndErr()
}

func (s *Store) endBlob(id uint64, trailer []byte) error {
	if err := s.blobs.Set(blobKey(id, partTrailer, 0), trailer, unsynced); err != nil {
		return err
	}
	return s.blobs.Flush()
}

func (s *Store) deleteBlobs(ids ...uint64) error {
	if len(ids) == 0 {
		return nil
	}
	for _, id := range ids {
		if err := s.blobs.DeleteRange(blobKey(id, 0, 0), blobKey(id, partTrailer+1, 0), unsynced); err != nil {
			return err
		}
	}
	return s.blobs.Flush()
}

var errBlobEnded = errors.New("the blob is already finished or aborted")

// BlobWriter writes one blob, from one goroutine at a time.
type BlobWriter struct {
	store  *Store
	id     uint64
	chunks uint64
	ended  bool
}

// NewBlob begins a blob. It must be finished or aborted.
func (s *Store) NewBlob() *BlobWriter { return &BlobWriter{store: s, id: s.catalog.newID(holdsChunks)} }

// Write adds a copy of chunk, which ReadBlob will give back whole.
func (w *BlobWriter) Write(chunk []byte) error {
	if w.ended {
		return errBlobEnded
	}
	w.chunks++
	return w.store.use(func() error {
		return w.store.describe(w.store.blobs.Set(blobKey(w.id, partChunk, w.chunks), chunk, unsynced))
	})
}

// Finish makes the blob durable and returns its id, which is never 0.
func (w *BlobWriter) Finish() (id uint64, err error) {
	if w.ended {
		return 0, errBlobEnded
	}
	s := w.store
	w.ended = true
	defer s.catalog.addIdle(w.id)
	err = s.use(func() error { return s.describe(s.endBlob(w.id, wire.AppendUint([]byte{holdsChunks}, w.chunks))) })
	if err == nil && s.options.Replica != nil {
		err = s.options.Replica.PutBlob(w.id, func(visit func([]byte) error) error { return s.ReadBlob(w.id, visit) })
	}
	return w.id, err
}

// Abort leaves the blob for KeepBlobs to delete. After Finish it does nothing.
func (w *BlobWriter) Abort() {
	if !w.ended {
		w.ended = true
		w.store.catalog.addIdle(w.id)
	}
}

// ReadBlob visits a blob's chunks in order, until visit fails. The chunks are the caller's
// to keep. A missing or partial blob is an [ErrDamaged].
func (s *Store) ReadBlob(id uint64, visit func(chunk []byte) error) error {
	return s.use(func() error {
		it, err := s.blobs.NewIter(nil)
		if err != nil {
			return err
		}
		defer it.Close()
		trailer, err := readTrailer(it, id)
		if err == nil && (len(trailer) == 0 || trailer[0] != holdsChunks) {
			err = damaged("there is no blob %d", id)
		}
		if err != nil {
			return s.describe(err)
		}
		chunks, _ := binary.Uvarint(trailer[1:])
		for n := range chunks {
			key := blobKey(id, partChunk, n+1)
			var chunk []byte
			if it.SeekGE(key) && string(it.Key()) == string(key) {
				chunk, err = it.ValueAndErr()
			} else if err = it.Error(); err == nil {
				err = damaged("blob %d lacks chunk %d of %d", id, n+1, chunks)
			}
			if err != nil {
				return s.describe(err)
			}
			if err := visit(append([]byte{}, chunk...)); err != nil {
				return err
			}
		}
		return nil
	})
}

// KeepBlobs makes the state durable, then deletes the finished blobs that are not listed,
// and what aborts and crashes left. It never touches one that is being written.
func (s *Store) KeepBlobs(ids []uint64) error {
	if s.options.Replica != nil {
		s.options.Replica.KeepBlobs(ids)
	}
	return s.use(func() error {
		unwanted := s.catalog.takeIdle(ids)
		s.upkeep.Lock()
		defer s.upkeep.Unlock()
		if err := s.state.Flush(); err != nil {
			return s.describe(err)
		}
		return s.describe(s.deleteBlobs(unwanted...))
	})
}
