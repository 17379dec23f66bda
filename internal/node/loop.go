package node

import (
	"errors"
	"slices"
	"time"

	"example.com/eddy/event"
)

const (
	maxQueuedOps = 1 << 14
	// maxQueuedEvents is how many events may wait for the loop. A request is taken while there are fewer.
	maxQueuedEvents = 1 << 19
	// maxTurnEvents ends the gathering of a turn, so that the first to come is not kept waiting.
	maxTurnEvents = 1 << 14
	// maxSleep bounds the effect of a change to the system's clock.
	maxSleep = time.Second
)

// op is work for the loop. Its caller hears of it once it is durable.
type op struct {
	run    func() error
	events int
	err    error
	done   chan struct{}
}

// do runs f in the loop, and returns once what it wrote is durable.
func (n *Node) do(f func() error) error { return n.await(&op{run: f}) }

func (n *Node) await(o *op) error {
	o.done = make(chan struct{})
	if n.options.Simulation != nil {
		n.inline = append(n.inline, o)
		n.simulate()
		return o.err
	}
	select {
	case n.ops <- o:
	case <-n.done:
	}
	select {
	case <-o.done:
		return o.err
	case <-n.done:
		return n.stopped(o)
	}
}

func (n *Node) stopped(o *op) error {
	select {
	case <-o.done:
		return o.err
	default:
		return ErrClosed
	}
}

// aside runs work off the loop, and then what it returns, if anything, in the loop.
func (n *Node) aside(work func() (then func())) {
	finish := func(then func()) *op { return &op{run: func() error { then(); return nil }, done: make(chan struct{})} }
	if n.options.Simulation != nil {
		if then := work(); then != nil {
			n.inline = append(n.inline, finish(then))
		}
		return
	}
	n.helpers.Go(func() {
		if then := work(); then != nil {
			_ = n.await(finish(then)) // If the node has failed, the work is done again after the next start.
		}
	})
}

func (n *Node) loop() {
	defer close(n.done)
	timer := time.NewTimer(0)
	var ops []*op
	for n.failure == nil {
		if ops = ops[:0]; !n.busy() {
			timer.Reset(min(n.wake().Sub(n.clock()), maxSleep))
			select {
			case o := <-n.ops:
				ops = append(ops, o)
			case <-timer.C:
			case <-n.quit:
				return
			}
		}
		for events := 0; events < maxTurnEvents && len(ops) < maxQueuedOps && len(n.ops) > 0; {
			ops = append(ops, <-n.ops)
			events += ops[len(ops)-1].events
		}
		n.turn(ops)
		clear(ops)
	}
}

// simulate takes turns until nothing is left to do at this moment.
func (n *Node) simulate() {
	for more := true; more; more = len(n.inline) > 0 || n.failure == nil && n.agents.ready(n.engine.Now()) {
		ops := n.inline
		n.inline = nil
		n.turn(ops)
	}
}

// AdvanceClock lets time pass in a simulation, stopping at every moment at which something is due.
func (n *Node) AdvanceClock(to event.Time) error {
	for sim := n.options.Simulation; n.failure == nil && (sim.Now < to || n.busy()); {
		if !n.busy() {
			sim.Now = max(sim.Now, min(to, n.wake()))
		}
		n.simulate()
	}
	return n.failure
}

func (n *Node) clock() event.Time {
	if sim := n.options.Simulation; sim != nil {
		return sim.Now
	}
	return event.Time(time.Now().UnixNano())
}

// busy reports whether there is work that waits for nothing.
func (n *Node) busy() bool {
	return n.stopping.Err() == nil && (n.behind() != nil || n.checkpoints.writing() || n.agents.ready(n.engine.Now()))
}

// wake returns when time alone will bring work.
func (n *Node) wake() event.Time {
	if n.stopping.Err() != nil {
		return event.End
	}
	return min(n.engine.Wake(), n.agents.nextBundleEnd(), n.agents.nextDue())
}

func (n *Node) turn(ops []*op) {
	if n.failure == nil {
		active := n.stopping.Err() == nil
		n.sample(n.clock())
		if active {
			n.catchUp()
		}
		n.advance(n.clock())
		for _, o := range ops {
			o.err = o.run()
			n.cascade()
		}
		if active {
			n.dispatch()
		}
		journaled := uint64(n.store.PendingBytes())
		n.commit()
		n.publishReport()
		if active && n.failure == nil {
			defer n.checkpointStep(journaled, slices.ContainsFunc(ops, func(o *op) bool { return o.events > 0 }))
		}
	}
	for _, o := range ops {
		if n.failure != nil {
			o.err = n.failure
		}
		n.queued.Add(int64(-o.events))
		close(o.done)
	}
}

// advance moves the clock a deadline at a time, so that agents act on what each brings before the next.
func (n *Node) advance(now event.Time) {
	for n.endBundles(); n.engine.Now() < now; n.endBundles() {
		n.engine.Advance(min(now, n.engine.Wake(), n.agents.nextBundleEnd()))
		n.cascade()
	}
}

func (n *Node) commit() {
	n.ledger.flush(n.tx)
	n.agents.flush(n.tx)
	n.tides.flush(n.tx)
	if n.failure == nil && n.store.Dirty() {
		if err := n.store.Commit(n.engine.NextID(), n.engine.Now()); err != nil {
			n.fail(err)
		} else {
			close(*n.changed.Swap(new(make(chan struct{}))))
		}
	}
	after := n.afterCommit
	if n.afterCommit = nil; n.failure == nil {
		for _, f := range after {
			f()
		}
	}
}

// fail stops the node. Its memory is ahead of the journal, so only a new start can go on.
func (n *Node) fail(err error) {
	if n.failure == nil {
		n.failure = &refusal{errors.Join(ErrClosed, err), "the server cannot go on, and has acknowledged nothing that it did not store: " + err.Error()}
		n.log.Error("stopped", "error", n.failure)
	}
}
