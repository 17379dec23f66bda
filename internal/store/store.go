// Package store keeps a node's journal, with its indexes, its small state and its checkpoints.
//
// One folder holds three Pebbles, because a journal that shares one with anything else is
// rewritten by compaction many times over:
//
//   - journal is the truth. A commit is one synced, atomic write of pages of records and of
//     the transaction's changes to the state. Its keys only rise.
//   - state holds ordered key-values. It has no log of its own: [Open] applies again what
//     the journal has and it lacks.
//   - blobs holds sealed index segments and the node's checkpoints. It has no log either,
//     and its keys only rise.
//
// Invariants:
//
//   - State and blobs are never ahead of the journal. If they are, acknowledged commits are
//     gone, and Open refuses.
//   - An index or filter only says where to look. Every answer is checked against the record.
//   - Segments are sealed in order, so Open indexes just what follows the newest sealed one.
//   - Pebble shows a write before it is synced, so readers go no further than [Store.Head].
//
// One goroutine, the writer, calls Append, Original, WarmIDs, Tx, Dirty, PendingBytes,
// Commit and Apply, and does not overlap Close. Every other method is for any goroutine.
package store

import (
	"cmp"
	"errors"
	"io"
	"log/slog"
	"math"
	"os"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"

	"example.com/eddy/event"
)

// ErrClosed is what readers get once Close has begun.
var ErrClosed = errors.New("the store is closed")

// DefaultFilterBytes screens about 70 million ids.
const DefaultFilterBytes = 256 << 20

// Options say where and how to open a store.
type Options struct {
	FS  vfs.FS // Nil means the disk.
	Dir string
	Log *slog.Logger
	// Fatal is told that a write has failed beyond repair, and must not return. It may be
	// called on any goroutine, more than once, and during Open. The default logs and exits with 1.
	Fatal func(error)
	// Small makes segments, pages, caches and memtables tiny, for simulations and tests.
	Small bool
	// FilterBytes bounds the memory that screens the duplicate check. 0 means [DefaultFilterBytes].
	FilterBytes int
	// Replica, if not nil, gets every commit and blob first. If it fails, so does the commit.
	Replica Replica
}

// Store is an open data folder.
type Store struct {
	options               Options
	shape                 shape
	lock                  io.Closer
	journal, state, blobs *database

	writer writer

	// mu makes a commit appear at once in the state and in what follows.
	mu      sync.RWMutex
	sealed  *sync.Cond // Signalled when a segment has been sealed.
	view    view
	filters []*filter
	plan    atomic.Pointer[[]screen]

	// reach is the furthest back, in nanoseconds, that Original has been asked to look.
	reach atomic.Int64
	// rewrites counts retention's writes, so that the writer drops the page that it holds.
	rewrites atomic.Uint64

	// swept is what retention has done since the last commit, for the replica.
	swept atomic.Pointer[[]byte]

	catalog catalog
	// upkeep is held to seal, rewrite or delete, and by a backup while it pins its files.
	upkeep   sync.Mutex
	expiring sync.Mutex
	backups  atomic.Uint64

	wake    chan struct{}
	closing atomic.Bool
	users   sync.WaitGroup
}

// view is the store as of one commit. Nothing that it points to is ever changed.
type view struct {
	head commit
	// full are the segments that will get no more records, oldest first.
	full []*segment
	open segment
}

// Open opens the data folder, or makes it if it is missing or empty, and recovers from a crash.
func Open(options Options) (*Store, error) {
	options.Log = cmp.Or(options.Log, slog.Default())
	options.FilterBytes = cmp.Or(options.FilterBytes, DefaultFilterBytes)
	if options.Fatal == nil {
		options.Fatal = func(err error) {
			options.Log.Error("stopping", "error", err)
			os.Exit(1)
		}
	}
	s := &Store{options: options, wake: make(chan struct{}, 1)}
	s.sealed = sync.NewCond(&s.mu)
	s.reach.Store(unasked)
	err := s.openFolder()
	if err == nil {
		err = s.restore()
	}
	if err != nil {
		_ = s.release()
		return nil, s.describe(err)
	}
	s.users.Go(s.maintain)
	s.nudge()
	return s, nil
}

// Close drops what is uncommitted, waits for calls in progress, and leaves nothing to recover.
func (s *Store) Close() error {
	s.mu.Lock()
	closed := s.closing.Swap(true)
	s.mu.Unlock()
	if closed {
		return ErrClosed
	}
	s.nudge()
	s.users.Wait()
	err := errors.Join(s.journal.Flush(), s.state.Set(appliedKey, s.view.head.mark(), unsynced), s.state.Flush())
	return s.describe(errors.Join(err, s.release()))
}

func (s *Store) release() error {
	var err error
	for _, db := range []*database{s.blobs, s.state, s.journal} {
		if db != nil {
			err = errors.Join(err, db.close())
		}
	}
	if s.lock != nil {
		err = errors.Join(err, s.lock.Close())
	}
	return err
}

// use runs f, and holds Close back until it returns.
func (s *Store) use(f func() error) error {
	s.mu.RLock()
	if s.closing.Load() {
		s.mu.RUnlock()
		return ErrClosed
	}
	s.users.Add(1)
	s.mu.RUnlock()
	defer s.users.Done()
	return f()
}

func (s *Store) current() view {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.view
}

// Head returns what the last Commit was given, or zeros.
func (s *Store) Head() (position uint64, arrival event.Time) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.view.head.position, s.view.head.arrival
}

// Disk returns the bytes that the store takes and those that its disk has left.
// A file system in memory has math.MaxInt64 left.
func (s *Store) Disk() (used, free uint64, err error) {
	err = s.use(func() error {
		for _, db := range []*database{s.journal, s.state, s.blobs} {
			used += db.Metrics().DiskSpaceUsage()
		}
		usage, err := s.options.FS.GetDiskUsage(s.options.Dir)
		free = usage.AvailBytes
		if errors.Is(err, vfs.ErrUnsupported) {
			free, err = math.MaxInt64, nil
		}
		return s.describe(err)
	})
	return used, free, err
}
