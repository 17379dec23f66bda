package store

import (
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"syscall"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
)

const (
	// maxFailures background errors, each within failureMemory of the last, are fatal.
	// Pebble would try again for ever, with the writer stalled behind it.
	maxFailures   = 20
	failureMemory = time.Minute
	failurePause  = 50 * time.Millisecond

	maxMemtables  = 4
	maxOpenTables = 300
)

var synced, unsynced = pebble.Sync, pebble.NoSync

// database is one of the three Pebbles.
type database struct {
	*pebble.DB
	store   *Store
	name    string
	witness *witness

	mu          sync.Mutex
	failures    int
	lastFailure time.Time
}

func (s *Store) openDatabase(name string, create bool) (*database, error) {
	db := &database{store: s, name: name}
	dir := s.path(name)
	var err error
	if create {
		err = makeDir(s.options.FS, dir)
	}
	if err == nil {
		db.witness, err = openWitness(s.options.FS, dir, db.fail)
	}
	if err == nil {
		options := db.options()
		options.ErrorIfNotExists = !create
		if db.DB, err = pebble.Open(dir, options); err != nil {
			_ = db.witness.file.Close()
		}
	}
	if err == nil {
		return db, nil
	}
	// Pebble does not mark all damage as such. What the system has not refused is damage.
	if !errors.Is(err, ErrDamaged) && (errors.Is(err, fs.ErrNotExist) || !errors.As(err, new(syscall.Errno))) {
		err = damaged("%w", err)
	}
	return nil, fmt.Errorf("opening %s: %w", name, err)
}

func (db *database) options() *pebble.Options {
	o := &pebble.Options{
		FS:                          db.witness,
		Logger:                      db,
		FormatMajorVersion:          pebble.FormatTableFormatV6,
		DisableWAL:                  db.name != journalDir,
		MemTableStopWritesThreshold: maxMemtables,
		MaxOpenFiles:                maxOpenTables,
		L0StopWritesThreshold:       100,
		CompactionConcurrencyRange:  func() (int, int) { return 1, 2 },
		EventListener: &pebble.EventListener{
			BackgroundError: db.backgroundError,
			// The read that found the damage returns it as its error.
			DataCorruption: func(info pebble.DataCorruptionInfo) { db.Errorf("%s", info) },
		},
	}
	o.Experimental.FileCacheShards = 1
	switch db.name {
	case journalDir:
		o.MemTableSize, o.CacheSize = 16<<20, 8<<20
		o.Levels[0].BlockSize = 16 << 10
		tuneForRisingKeys(o)
	case blobsDir:
		o.MemTableSize, o.CacheSize = 8<<20, 8<<20
		tuneForRisingKeys(o)
	default:
		o.MemTableSize, o.CacheSize = 4<<20, 16<<20
		o.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	}
	if db.store.options.Small {
		o.MemTableSize, o.CacheSize = 64<<10, 256<<10
		o.Levels[0].BlockSize = 2 << 10
	}
	// Pebble takes the memtables out of the cache's allowance.
	o.CacheSize += 2 * int64(o.MemTableSize)
	return o
}

// tuneForRisingKeys makes each flush one file, which overlaps no other and so is moved down
// the levels without being rewritten.
func tuneForRisingKeys(o *pebble.Options) {
	// Pages are packed already, and hashes and checkpoints do not repay the time.
	o.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionNone })
	for level := range o.TargetFileSizes {
		o.TargetFileSizes[level] = 32 << 20
	}
	o.L0CompactionThreshold = 1
	o.Experimental.MultiLevelCompactionHeuristic = pebble.NoMultiLevel{}
	o.Experimental.ReadSamplingMultiplier = -1
}

func (db *database) close() error { return errors.Join(db.Close(), db.witness.file.Close()) }

// fail does not return.
func (db *database) fail(err error) {
	err = db.store.describe(fmt.Errorf("writing %s: %w", db.name, err))
	db.store.options.Fatal(err)
	panic(err)
}

func (db *database) backgroundError(err error) {
	db.mu.Lock()
	if time.Since(db.lastFailure) > failureMemory {
		db.failures = 0
	}
	db.failures++
	db.lastFailure = time.Now()
	failures := db.failures
	db.mu.Unlock()
	if failures >= maxFailures {
		db.fail(err)
	}
	if failures == 1 {
		db.Errorf("%v", err)
	}
	if !db.store.options.Small {
		time.Sleep(failurePause)
	}
}

// Infof, Errorf and Fatalf make a pebble.Logger.
func (db *database) Infof(string, ...any) {}

func (db *database) Errorf(format string, args ...any) {
	db.store.options.Log.Error("storage error", "in", db.name, "error", fmt.Sprintf(format, args...))
}

func (db *database) Fatalf(format string, args ...any) {
	for _, arg := range args {
		if err, ok := arg.(error); ok {
			db.fail(err)
		}
	}
	db.fail(fmt.Errorf(format, args...))
}
