// Package registry is how a running server's definitions are changed.
//
// A change is a durable record. It names the version that each of its edits started
// from, is checked against the whole project, and takes effect whole or not at all, in
// the same write that marks it as applied. One change at a time has the turn, from its
// last check until it ends, so nothing can come between that check and its effect.
package registry

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"example.com/eddy/internal/node"
	"example.com/eddy/internal/project"
)

// ErrForbidden says that the caller may not do that. Other errors are of the node's kinds, or [project.Diagnostics].
var ErrForbidden = errors.New("forbidden")

const (
	// turnPatience is how long a change waits for another to end, before it is refused.
	turnPatience = 2 * time.Second
	// maxWaiting is how many changes may wait for approval.
	maxWaiting = 1000
)

// Options configure a registry.
type Options struct {
	// Apply makes a change, as [node.Node.Apply] does, and gives it its links.
	Apply func(context.Context, node.Change) (*node.Revision, error)
	// Admit, if not nil, refuses a project that needs what the server lacks.
	Admit           func(*project.Project) error
	RequireApproval bool
	Log             *slog.Logger
}

// Registry holds the changes of one node. Its methods may be called from any goroutine.
type Registry struct {
	node    *node.Node
	options Options
	// turn is full while a change is being applied.
	turn    chan struct{}
	closing context.Context
	stop    context.CancelCauseFunc
	runs    sync.WaitGroup

	// deciding is held while a change's record is read, judged and written.
	deciding sync.Mutex
	lastID   uint64
	waiting  map[uint64]bool

	mu      sync.Mutex
	running *run
	partial map[string]node.Effect
}

// A run is the change that is being applied.
type run struct {
	id       uint64
	effects  []node.Effect
	progress node.Progress
	cancel   context.CancelCauseFunc
	done     chan struct{}
}

// New returns the registry of a node. [Registry.Start] comes before any other call but Close.
func New(n *node.Node, options Options) *Registry {
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	r := &Registry{node: n, options: options, turn: make(chan struct{}, 1), waiting: map[uint64]bool{}, partial: map[string]node.Effect{}}
	r.closing, r.stop = context.WithCancelCause(context.Background())
	return r
}

// Start reads what is stored, and resumes the change that a stop or a crash has cut short.
func (r *Registry) Start() error {
	n := r.node
	for number := range n.Edition().Revision {
		revision, err := n.Revision(number + 1)
		if err != nil {
			return err
		}
		r.notePartial(revision.Effects)
	}
	var cutShort *Change
	err := eachChange(n, func(c *Change) bool {
		switch r.lastID = max(r.lastID, c.ID); c.State {
		case Warming:
			cutShort = c
		case Waiting:
			r.waiting[c.ID] = true
		default:
		}
		return true
	})
	if err = cmp.Or(err, r.noteApproval()); err == nil && cutShort != nil {
		r.resume(cutShort)
	}
	return err
}

// Close cuts short the change that is warming, which the next start resumes. It comes before the node's.
func (r *Registry) Close() {
	r.deciding.Lock()
	r.stop(node.ErrClosed)
	r.deciding.Unlock()
	r.runs.Wait()
}

// RequiresApproval reports whether a change waits for a second person.
func (r *Registry) RequiresApproval() bool { return r.options.RequireApproval }

// takeTurn's caller must give the turn back, or hand it to [Registry.launch].
func (r *Registry) takeTurn(ctx context.Context) error {
	select {
	case r.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(turnPatience):
	}
	if w := r.Warming(); w != nil {
		return node.Refuse(node.ErrConflict, "change %d is still warming, and changes are applied one at a time: wait for it, or cancel it", w.Change)
	}
	return node.Refuse(node.ErrConflict, "another change is being applied: try again in a moment")
}

// cancellation is the cause of a run that somebody has ended.
type cancellation struct{ by string }

func (c cancellation) Error() string { return "cancelled by " + c.by }

// launch applies a change that is stored as warming, and gives the turn back when it has ended.
func (r *Registry) launch(c Change, p *project.Project) {
	ctx, cancel := context.WithCancelCause(r.closing)
	current := &run{id: c.ID, effects: c.Effects, cancel: cancel, done: make(chan struct{})}
	r.mu.Lock()
	r.running = current
	r.mu.Unlock()
	r.runs.Go(func() {
		revision, err := r.options.Apply(ctx, node.Change{
			Project: p, Authorship: c.authorship(), Memos: c.applied,
			Progress: func(progress node.Progress) {
				r.mu.Lock()
				defer r.mu.Unlock()
				current.progress = progress
			},
		})
		if err != nil {
			r.abandon(&c, cmp.Or(context.Cause(ctx), err))
		}
		cancel(nil)
		r.mu.Lock()
		if r.running = nil; err == nil && revision != nil {
			r.notePartial(revision.Effects)
		}
		r.mu.Unlock()
		<-r.turn
		close(current.done)
	})
}

// abandon records why a warming change has not taken effect, unless it is to be resumed.
func (r *Registry) abandon(c *Change, cause error) {
	if errors.Is(cause, node.ErrClosed) {
		return
	}
	var err error
	if cancelled, is := errors.AsType[cancellation](cause); is {
		c.State, c.EndedBy = Cancelled, cancelled.by
		err = r.save(c, cancelled.by, "change.cancel", "")
	} else {
		c.State, c.Error = Failed, Summary(cause)
		r.options.Log.Error("a change has failed, and the project runs as before", "change", c.ID)
		err = r.save(c, node.ServerActor, "change.fail", c.Error)
	}
	if err != nil {
		r.options.Log.Error("cannot record the end of a change", "change", c.ID, "error", err)
	}
}

func (r *Registry) resume(c *Change) {
	p, err := r.recheck(c)
	if err != nil {
		r.abandon(c, err)
		return
	}
	r.options.Log.Info("resuming the change that was warming", "change", c.ID)
	r.turn <- struct{}{}
	r.launch(*c, p)
}

// Await returns a change once it no longer warms, or as it stands when ctx ends.
func (r *Registry) Await(ctx context.Context, id uint64) (*Change, error) {
	if current := r.run(id); current != nil {
		select {
		case <-current.done:
		case <-ctx.Done():
		}
	}
	return r.Change(id)
}

func (r *Registry) run(id uint64) *run {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.running != nil && r.running.id == id {
		return r.running
	}
	return nil
}

// Warmup is how far the change that is being applied has got.
type Warmup struct {
	Change     uint64
	Strategies []string
	node.Progress
}

// Warming returns nil while no change is being applied.
func (r *Registry) Warming() *Warmup {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.running == nil {
		return nil
	}
	w := &Warmup{Change: r.running.id, Progress: r.running.progress}
	for _, e := range r.running.effects {
		if e.Fate == node.Warmed {
			w.Strategies = append(w.Strategies, e.Strategy)
		}
	}
	return w
}

// Partial returns the effect of the last change that warmed a strategy, if retention had cut that short.
func (r *Registry) Partial(strategy string) (effect node.Effect, partial bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	effect, partial = r.partial[strategy]
	return effect, partial
}

func (r *Registry) notePartial(effects []node.Effect) {
	for _, e := range effects {
		if e.PartialFrom != 0 {
			r.partial[e.Strategy] = e
		} else if len(e.KeptSteps) == 0 {
			delete(r.partial, e.Strategy)
		}
	}
}
