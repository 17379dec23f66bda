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
	"path/filepath"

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
	s.offset, err = t.put(t.topics.snapshots, rand.Uint64(), func(visit func([]byte) error) error { //nolint:gosec // It is no secret.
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
		err = t.topics.truncate(t.ctx, t.topics.snapshots, saved.offset)
	}
	if err != nil {
		return err
	}
	return t.Commit(s.Stamp(), nil) // With no entry, it sends every node that lacks it to the snapshot.
}

// errCutShort says that a snapshot was never finished.
var errCutShort = errors.New("the snapshot is cut short")

// restore makes the first whole snapshot the member's copy, if there is one and the copy is not as new.
func (m *Member) restore(ctx context.Context) error {
	start, end, err := m.topics.bounds(ctx, m.topics.snapshots)
	if err != nil || start == end {
		return err
	}
	m.update(func(s *standing) { s.state = Restoring })
	dir := m.folder.path(newCopyDir)
	for tried := map[uint64]bool{}; ; {
		if err := os.RemoveAll(dir); err != nil {
			return fatal{err}
		}
		count := len(tried)
		if err = m.unpack(ctx, start, end, tried, dir); !errors.Is(err, errCutShort) || len(tried) == count {
			break
		}
	}
	if errors.Is(err, errCutShort) {
		return m.checkBegun(ctx)
	} else if err != nil {
		return err
	}
	fetched, err := store.Open(store.Options{Dir: dir, Log: m.Log})
	if err != nil {
		return fatal{fmt.Errorf("the snapshot in %s: %w", m.topics.snapshots, err)}
	}
	newer := fetched.Stamp().Number > m.folder.stamp().Number
	if err := fetched.Close(); err != nil {
		return fatal{err}
	} else if !newer {
		return errors.Join(errGap, os.RemoveAll(dir))
	}
	m.Log.Info("restored the cluster's snapshot")
	return m.folder.replace()
}

// checkBegun keeps a cluster from starting empty in the middle of an import.
func (m *Member) checkBegun(ctx context.Context) error {
	begun, err := m.topics.begun(ctx)
	if err == nil && !begun {
		return errors.New("an import into this cluster has not finished: wait for it, or run `eddy cluster import` again")
	}
	return err
}

// begun reports whether the journal has ever had a commit. If so, it has one still.
func (t *topics) begun(ctx context.Context) (begun bool, err error) {
	err = t.commits(ctx, func(message) bool { begun = true; return false })
	return begun, err
}

// unpack takes the first snapshot that has not been tried.
func (m *Member) unpack(ctx context.Context, start, end int64, tried map[uint64]bool, dir string) error {
	r, w := io.Pipe()
	var reading errgroup.Group
	reading.Go(func() error {
		var id, chunks uint64
		chosen, whole := false, false
		err := m.topics.read(ctx, m.topics.snapshots, start, end, func(msg message) (err error) {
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

// Import makes one machine's data, which no server may be using, that of a new cluster. It needs only Dial, Name and Log.
func Import(ctx context.Context, c Config, dir string) (err error) {
	if _, err := os.Stat(filepath.Join(dir, store.FormatFile)); err != nil {
		return fmt.Errorf("%s is not a data folder: give the --data of the server that has run alone", dir)
	}
	s, err := store.Open(store.Options{Dir: dir, Log: c.Log})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	if s.Stamp().Number == 0 {
		return fmt.Errorf("%s has no data: start the cluster's nodes without an import", dir)
	}
	c.Name = cmp.Or(c.Name, DefaultName)
	topics, err := openTopics(ctx, c)
	if err != nil {
		return err
	}
	defer topics.close()
	refuse := func() error {
		begun, err := topics.begun(ctx)
		if begun {
			return fmt.Errorf("the cluster %s has data already, which an import would not be merged with: give it another name", c.Name)
		}
		return err
	}
	if err := refuse(); err != nil { // Before a running owner is fenced.
		return err
	}
	t, err := beginTerm(ctx, topics)
	if err != nil {
		return err
	}
	defer t.close()
	if err := refuse(); err != nil {
		return err
	}
	return t.seed(s)
}
