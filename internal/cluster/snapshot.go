package cluster

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"

	"golang.org/x/sync/errgroup"

	"example.com/eddy/internal/store"
)

// chunker gives each write to a function, which may keep it.
type chunker func([]byte) error

func (c chunker) Write(b []byte) (int, error) { return len(b), c(bytes.Clone(b)) }

// A snapshot is a backup that lies whole in its topic.
type snapshot struct {
	has    store.Stamp // A commit that it has.
	offset int64
}

// snapshot writes a backup to Kafka. Those before it may then be removed.
func (t *term) snapshot(ctx context.Context, backup func(io.Writer) error) (s snapshot, err error) {
	s.has = t.stored()
	written := t.written.Load()
	s.offset, err = t.put(t.lane.snapshots, rand.Uint64(), func(visit func([]byte) error) error { //nolint:gosec // It is no secret.
		w := bufio.NewWriterSize(chunker(func(chunk []byte) error { return cmp.Or(ctx.Err(), visit(chunk)) }), maxPartBytes)
		return cmp.Or(backup(w), w.Flush())
	})
	if err == nil {
		_, err = t.barrier(s.has.Arrival.UTC()) // Or those before it could be a later owner's.
	}
	if err != nil {
		return s, fmt.Errorf("writing a snapshot: %w", err)
	}
	t.written.Add(-written)
	return s, nil
}

// seed gives Kafka a store whose last commits the journal lacks. The journal says so last, and until then the next term would begin again.
func (t *term) seed(s *store.Store) error {
	saved, err := t.snapshot(t.ctx, s.Backup)
	if err == nil {
		err = t.lane.truncate(t.ctx, t.lane.snapshots, saved.offset)
	}
	if err != nil {
		return err
	}
	return t.Commit(s.Stamp(), nil) // With no entry, it sends every node that lacks it to the snapshot.
}

// errCutShort says that a snapshot was never finished.
var errCutShort = errors.New("the snapshot is cut short")

// restore makes the first whole snapshot the seat's copy, if there is one and the copy is not as new.
func (s *seat) restore(ctx context.Context) error {
	start, end, err := s.lane.bounds(ctx, s.lane.snapshots)
	if err != nil || start == end {
		return err
	}
	defer s.enter(s.now().state)
	s.enter(Restoring)
	dir := s.copy.dir + newSuffix
	for tried := map[uint64]bool{}; ; {
		if err := os.RemoveAll(dir); err != nil {
			return fatal{err}
		}
		count := len(tried)
		if err = s.unpack(ctx, start, end, tried, dir); !errors.Is(err, errCutShort) || len(tried) == count {
			break
		}
	}
	if errors.Is(err, errCutShort) {
		return s.lane.checkImport(ctx)
	} else if err != nil {
		return err
	}
	fetched, err := store.Open(store.Options{Dir: dir, Log: s.log})
	if err != nil {
		return fatal{fmt.Errorf("the snapshot in %s: %w", s.lane.snapshots, err)}
	}
	newer := fetched.Stamp().Number > s.copy.stamp().Number
	if err := fetched.Close(); err != nil {
		return fatal{err}
	} else if !newer {
		return errors.Join(errGap, os.RemoveAll(dir))
	}
	s.log.Info("restored the partition's snapshot")
	return s.copy.replace()
}

// unpack takes the first snapshot that has not been tried.
func (s *seat) unpack(ctx context.Context, start, end int64, tried map[uint64]bool, dir string) error {
	r, w := io.Pipe()
	var reading errgroup.Group
	reading.Go(func() error {
		var id, chunks uint64
		chosen, whole := false, false
		err := s.lane.read(ctx, s.lane.snapshots, start, end, func(msg message) (err error) {
			if !chosen && msg.seq == 0 && !tried[msg.id] {
				chosen, id, tried[msg.id] = true, msg.id, true
			}
			if !chosen || msg.id != id || msg.seq != chunks {
				return nil
			}
			if chunks, whole = chunks+1, msg.kind == endKind; whole {
				return errEnough
			}
			_, err = w.Write(msg.body)
			return err
		})
		if err == nil && !whole {
			err = errCutShort
		}
		w.CloseWithError(err)
		return err
	})
	err := store.Unpack(r, dir)
	if err == nil {
		_, err = io.Copy(io.Discard, r)
	}
	r.CloseWithError(fatal{err})
	return cmp.Or(reading.Wait(), err)
}
