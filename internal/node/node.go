// Package node runs the engine against a journal, a clock and the outside world.
// It is one partition: everything that changes a result passes through one loop.
// In a cluster, it takes what it needs of the others' journals into its own: see [Node.Tell].
//
// A turn of that loop moves the clock, runs the operations that are waiting, and
// commits all that came of them in one synced write. Only then does it answer
// callers and start outside calls. So nobody ever hears of something that a
// crash could undo.
//
// Strategies are recovered from a checkpoint and the journal after it, without
// emitting: what they emitted is read from the journal. Everything else (tables,
// deliveries, bundles, counts, tokens) is keys and values that are written in
// the same commit as the events that changed them, and needs no recovery.
//
// A change of the project is one moment in the journal, at which a new engine takes
// over the state of the old one. What it cannot take over was warmed beside the loop.
package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"example.com/eddy/internal/partition"

	"example.com/eddy/event"
	"example.com/eddy/internal/agent"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/store"
)

// Defaults of [Options].
const (
	DefaultMaxState = 4 << 30
	DefaultMinFree  = 512 << 20
)

// Options configure a node.
type Options struct {
	Store store.Options
	// Links are those of the project that [Open] is given.
	Links
	Log *slog.Logger
	// MaxState is how many bytes of state a strategy may have before it is stopped.
	MaxState int64
	// MinFree is how much of the disk must be free for events to be taken.
	MinFree uint64
	// Rebuild warms every strategy from the journal, and does not read its checkpoints.
	Rebuild bool
	// Rereader, if not nil, gives stored events the fields that have been declared since they were sent.
	Rereader Rereader

	// Place is the node's in a cluster. Abroad reaches another partition's [Node.Tell].
	Place  partition.Place
	Abroad func(ctx context.Context, partition int, ask Ask) (Tidings, error)
	// Simulation, if not nil, replaces the clock and every goroutine: each call
	// does all its work, outside calls included, before it returns.
	Simulation *Simulation
}

// Simulation is the world of a node in a test.
type Simulation struct {
	// Now is the clock. [Node.AdvanceClock] moves it.
	Now event.Time
	// CheckpointBytes, if not 0, is how much is journaled between checkpoints.
	// These, and catching up, then go in small steps.
	CheckpointBytes uint64
	// LocalTables makes remote tables ordinary ones.
	LocalTables bool
	// KeepBacklogs has a start leave backlogs as they stood, so that it can be compared with no stop at all.
	KeepBacklogs bool
}

func (n *Node) smallSteps() bool {
	return n.options.Simulation != nil && n.options.Simulation.CheckpointBytes > 0
}

// Caller is the outside world.
type Caller interface {
	// Call makes one attempt, on a goroutine of its own. The text of an error is
	// stored and shown, so it must hold no secret.
	Call(ctx context.Context, call *agent.Call) (Answer, error)
}

// Answer is what a call brought back.
type Answer struct {
	// Row answers a question. It is nil for a miss.
	Row []event.Value
	// Publish is what a handler has published. It is stored together with the call's success.
	Publish []Submission
}

// Node is a running project. Its methods may be called from any goroutine.
type Node struct {
	options  Options
	edition  atomic.Pointer[Edition]
	store    *store.Store
	log      *slog.Logger
	tokens   tokens
	identity string
	followed sync.Map // Each follower's position.
	applying sync.Mutex
	decided  atomic.Uint64
	// upkeep is locked by a warming, which needs the journal and the checkpoints to stay. Those who delete from them share it.
	upkeep sync.RWMutex
	// replaying holds a token for each explanation that is reading the whole journal.
	replaying chan struct{}
	// comparing is shared by backtests and comparisons, which need the journal and the tables' versions to stay.
	comparing sync.RWMutex
	inbox     inbox
	outbox    outbox
	// oldestEvent is a position before which retention has left no event from outside, though perhaps days of ids.
	oldestEvent atomic.Uint64

	// These belong to the loop.
	engine      *engine.Engine
	tx          *store.Tx
	upgrades    upgrades
	usedShape   []bool // By number.
	started     bool   // It has recovered.
	strategies  []*running
	agents      agents
	ledger      ledger
	activity    activity
	tides       tides
	checkpoints checkpoints
	body        []byte   // Scratch: of the record being written.
	ids         []string // Scratch.
	afterCommit []func()
	failure     error // Once a commit has failed, nothing more is done.

	ops      chan *op
	queued   atomic.Int64 // Events in ops.
	inline   []*op        // In a simulation: what goroutines would have sent to ops.
	changed  atomic.Pointer[chan struct{}]
	diskLow  atomic.Pointer[error]
	stopping context.Context // Done once Close is called.
	stop     context.CancelFunc
	calling  context.Context // Done once calls in flight have had their time.
	hangUp   context.CancelFunc
	helpers  sync.WaitGroup // Every goroutine but the loop.
	quit     chan struct{}
	done     chan struct{}
	closing  sync.Once
}

// Open recovers the data folder, brings it in line with the project, which must
// have no mistakes, and starts running.
func Open(p *project.Project, options Options) (*Node, error) {
	return OpenWith(options, func(*Node) (Change, error) {
		return Change{Project: p, Author: ServerActor, Comment: "at start, from its file", Links: options.Links}, nil
	})
}

// OpenWith is [Open] for a project that depends on what is stored. choose may read
// the node's revisions, versions and memos, and the revision and contents of its edition.
func OpenWith(options Options, choose func(*Node) (Change, error)) (*Node, error) {
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	options.Store.Log = options.Log
	options.MaxState, options.MinFree = cmp.Or(options.MaxState, DefaultMaxState), cmp.Or(options.MinFree, DefaultMinFree)
	n := &Node{
		options: options, log: options.Log,
		ops: make(chan *op, maxQueuedOps), quit: make(chan struct{}), done: make(chan struct{}),
		replaying: make(chan struct{}, maxWideReplays),
	}
	n.changed.Store(new(make(chan struct{})))
	var err error
	if n.store, err = store.Open(options.Store); err != nil {
		return nil, err
	}
	n.stopping, n.stop = context.WithCancel(context.Background())
	n.calling, n.hangUp = context.WithCancel(context.Background())
	if err := n.recover(choose); err != nil {
		if mistakes, are := errors.AsType[project.Diagnostics](err); are && n.store.Close() == nil {
			return nil, mistakes
		}
		return nil, errors.Join(fmt.Errorf("%s: %w", options.Store.Dir, err), n.store.Close())
	}
	if options.Simulation != nil {
		return n, n.do(func() error { return nil })
	}
	n.checkDisk()
	go n.loop()
	n.helpers.Go(n.keepHouse)
	return n, nil
}

// Place returns the node's among a cluster's partitions.
func (n *Node) Place() partition.Place { return n.options.Place }

// Changed returns a channel that is closed at the next commit. Get it before reading what there is.
func (n *Node) Changed() <-chan struct{} { return *n.changed.Load() }

// Done is closed when the node has stopped: after Close, or because it could not write.
func (n *Node) Done() <-chan struct{} { return n.done }

// Ready returns why events would be refused, or nil.
func (n *Node) Ready() error {
	if err := n.diskLow.Load(); err != nil {
		return *err
	}
	if n.stopping.Err() != nil {
		return ErrClosed
	}
	return nil
}

// callGrace is how long Close waits for calls in flight. Those that it cuts short are made again after the next start.
const callGrace = 5 * time.Second

// Close finishes what has been started, writes a checkpoint and closes the data
// folder. No other method may be running, but a backtest, which it ends. It returns the error that stopped the node, if any.
func (n *Node) Close() (err error) {
	n.closing.Do(func() {
		n.stop()
		n.comparing.Lock()
		defer n.comparing.Unlock()
		if n.options.Simulation == nil {
			cutShort := time.AfterFunc(callGrace, n.hangUp)
			_ = n.do(func() error { return nil }) // From this turn on, the loop starts nothing new.
			n.helpers.Wait()
			cutShort.Stop()
			close(n.quit)
			<-n.done
		}
		n.hangUp()
		if n.failure == nil {
			n.mark(tick, nil)
			n.commit()
			n.checkpointAll()
		}
		err = errors.Join(n.failure, n.store.Close())
	})
	return err
}
