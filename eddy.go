// Package eddy runs an Eddy project inside a Go program: the same engine, data
// folder and HTTP API as `eddy serve`, which is built on this package.
//
// [Open] a project, [Engine.Send] it events, and get what comes of them through a
// [Handler] or [Engine.Subscribe]. Whatever a call has acknowledged is synced to disk.
package eddy

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"example.com/eddy/internal/checked"
	"example.com/eddy/internal/console"
	"example.com/eddy/internal/httpapi"
	"example.com/eddy/internal/intake"
	"example.com/eddy/internal/mesh"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/partition"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/registry"
	"example.com/eddy/internal/shuffle"
	"example.com/eddy/internal/store"
)

// Defaults of [Options].
const (
	DefaultData     = "eddy-data"
	DefaultMaxState = node.DefaultMaxState
	DefaultMinFree  = node.DefaultMinFree
	DefaultIDMemory = store.DefaultFilterBytes
)

// The errors that callers can act on. Test for them with [errors.Is].
var (
	// ErrClosed says that the engine has been closed, or has stopped.
	ErrClosed = node.ErrClosed
	// ErrOverloaded says that nothing was stored, and that the call can be made again in a moment.
	ErrOverloaded = node.ErrOverloaded
	// ErrDiskFull says that nothing was stored, because less than [Options.MinFree] is free.
	ErrDiskFull = node.ErrDiskFull
)

// Options configure an engine. The zero value of each is its default.
type Options struct {
	// Data is the folder that holds all that is stored. It is made if it is missing.
	Data string
	// Handlers are the functions that the project's `handler` actions name.
	Handlers map[string]Handler
	// Stage chooses among the `stages` of connections.
	Stage string
	// Bindings is a folder of connections and topics that the project may use beside its own, which win.
	Bindings string
	// Log gets what an operator should know. The default is [slog.Default].
	Log *slog.Logger
	// MaxState is how many bytes of state a strategy may have before it is stopped.
	MaxState int64
	// MinFree is how many bytes of the disk must be free for events to be taken.
	MinFree uint64
	// IDMemory is how many bytes the duplicate check may use, at about 4 for each remembered id.
	// With too few it stays exact, but is much slower.
	IDMemory int
	// Rebuild warms every strategy from the journal, and does not read its checkpoints.
	Rebuild bool
	// RequireApproval makes a change wait until someone other than its author approves it.
	RequireApproval bool
}

// Engine is a running project. Its methods may be called from any goroutine, at any time.
type Engine struct {
	node     *node.Node
	decoder  func() *intake.Decoder
	api      *httpapi.API
	registry *registry.Registry // Nil in a partition that does not lead.
	mesh     *mesh.Mesh
	shuffle  *shuffle.Shuffle
	stage    string
	handlers map[string]Handler
	log      *slog.Logger
	opened   chan struct{} // Closed once the fields above are set: deliveries start before node.Open returns.

	// These are nil unless it is a cluster's partition.
	replica store.Replica
	survey  func(context.Context) httpapi.Survey

	links     atomic.Pointer[links]
	relinking sync.Mutex
	used      []*connections // All that are to be closed.

	// The node may be closed only when none of its methods is running, so calls are counted in and out.
	mu      sync.Mutex
	calls   sync.WaitGroup
	closing chan struct{}
	cutOff  context.Context // Done once the calls that Close found running have had their time.
	cut     context.CancelFunc
	close   func() error
}

// Open loads the project at a path, which is a YAML file or a folder of them,
// recovers the data folder and starts running. A project that has mistakes, or
// needs what this program lacks, is refused, and nothing of it is stored.
//
// What has changed in the files since the last Open is applied, and what has been changed
// through the API stays. If the two do not go together, the stored project runs, and the log says why.
func Open(path string, options Options) (*Engine, error) {
	options.Data = cmp.Or(options.Data, DefaultData)
	e := newEngine(options)
	folder, err := e.readFolder(path, options)
	if err == nil {
		err = e.open(context.Background(), folder, options)
	}
	if err != nil {
		return nil, err
	}
	return e, nil
}

func newEngine(options Options) *Engine {
	return &Engine{
		stage: options.Stage, handlers: maps.Clone(options.Handlers), log: cmp.Or(options.Log, slog.Default()),
		mesh: mesh.New(partition.Place{}, nil), opened: make(chan struct{}), closing: make(chan struct{}),
	}
}

func (e *Engine) open(ctx context.Context, folder *project.Folder, options Options) error {
	e.shuffle = shuffle.New(e.mesh, shuffle.Options{Log: e.log, Apply: e.apply, Assemble: func(definitions []project.Definition) (*project.Project, error) {
		p, _, err := checked.With(folder.Project, definitions)
		return p, err
	}})
	err := e.openNode(ctx, folder, options)
	if err != nil {
		return err
	}
	l := e.links.Load()
	if e.decoder = intake.For(e.node); e.mesh.Leads() {
		e.registry = registry.New(e.node, registry.Options{Apply: e.shuffle.Lead, Admit: e.admit, RequireApproval: options.RequireApproval, Log: e.log})
	}
	e.api = httpapi.New(e.node, httpapi.Options{
		Registry: e.registry, Log: e.log, Version: Version(), Stage: options.Stage, Topics: e.topicStats, Survey: e.survey, Console: console.Handler(),
		Mesh: e.mesh, Submit: e.shuffle.Submit, Settle: e.shuffle.Settle,
	})
	e.cutOff, e.cut = context.WithCancel(context.Background())
	e.close = sync.OnceValue(e.shutDown)
	e.relinking.Lock() // The leader's next revision may be waiting.
	e.shuffle.Start(e.node)
	if err = l.topics.Open(e.node, e.shuffle, e.log); err == nil {
		l.topics.Start(e.decoder())
	}
	if e.relinking.Unlock(); err == nil && e.registry != nil {
		err = e.registry.Start()
	}
	if close(e.opened); err != nil {
		return errors.Join(err, e.Close())
	}
	return nil
}

func (e *Engine) topicStats() map[string]httpapi.TopicStats {
	stats := map[string]httpapi.TopicStats{}
	for name, topic := range e.links.Load().topics.Stats() {
		stats[name] = httpapi.TopicStats(topic)
	}
	return stats
}

// Version returns that of this module, in whichever program it is: its tag, the Go
// pseudo-version of its commit, or "(devel)" if the build recorded neither.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == "example.com/eddy" {
				return module.Version
			}
		}
	}
	return "(devel)"
}

// Done is closed when the engine has stopped: after Close, or because it could
// not go on. In that case, Close returns the cause.
func (e *Engine) Done() <-chan struct{} { return e.node.Done() }

// closeGrace is how long Close lets running calls and requests go on.
const closeGrace = 10 * time.Second

// Close ends subscriptions, lets running calls and deliveries finish, writes a
// checkpoint and closes the data folder. Later calls get [ErrClosed]. Deliveries
// that it has to cut short are made again after the next Open.
func (e *Engine) Close() error { return e.close() }

func (e *Engine) shutDown() error {
	e.mu.Lock()
	close(e.closing)
	e.mu.Unlock()
	e.api.Drain()
	late := time.AfterFunc(closeGrace, e.cut)
	e.calls.Wait()
	late.Stop()
	e.mesh.Close()
	if e.shuffle.Close(); e.registry != nil { // A change may be waiting for what the shuffle does.
		e.registry.Close()
	}
	e.links.Load().topics.Close()
	e.shuffle.StoreCursors()
	for _, outside := range e.used {
		defer outside.close() // After the node, whose last calls use them.
	}
	return e.node.Close()
}

// use runs f while the node is open. Its context also ends if Close loses patience.
func (e *Engine) use(ctx context.Context, f func(context.Context) error) error {
	e.mu.Lock()
	select {
	case <-e.closing:
		e.mu.Unlock()
		return ErrClosed
	default:
	}
	e.calls.Add(1)
	e.mu.Unlock()
	defer e.calls.Done()

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(e.cutOff, cancel)()
	err := f(ctx)
	if errors.Is(err, context.Canceled) && e.cutOff.Err() != nil {
		return ErrClosed
	}
	return err
}
