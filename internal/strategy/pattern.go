package strategy

import (
	"fmt"
	"slices"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/expr"
	"example.com/eddy/internal/timeline"
)

// MaxAttempts is how many attempts one key can have in one pattern.
const MaxAttempts = 10_000

var errAttempts = fmt.Errorf("the key has over %d attempts, so its oldest was ended: narrow the first stage, or shorten within", MaxAttempts)

// patternStep finds sequences of rows. Late rows are left out, so a key's rows
// come in time order, and its attempts reach their deadlines oldest first.
type patternStep struct {
	node
	// stages ends, in a pattern that ends in `not`, with one that takes no row and waits for the deadline.
	stages []stage
	last   int // The last stage that takes rows.
	repeat bool
	within time.Duration

	rowSlots   []int // What an attempt keeps of a row.
	keepsEvent bool
	shape      []byte // Of those two. Later steps decide them.

	keys []search
	// deadlines has an entry for each attempt, ended ones too. Its Seq is the attempt's first row.
	deadlines timeline.Queue[int32]
	rows      uint64 // Numbers the rows.

	// Scratch, for the current row.
	object          event.Value
	takers, stopped []*attempt
}

type stage struct {
	guards []*condition // The `not` stages before it.
	when   *condition
	times  int
	slot   int // Of its row as an object, if anything reads that.
}

// condition is the test of a stage. One that reads only the row is evaluated once for all attempts.
type condition struct {
	*expr.Expr
	readsStages bool
	row         uint64 // The row that answer is for.
	answer      bool
}

// search is one key's state.
type search struct {
	attempts []*attempt // Oldest first.
	waiting  []int      // How many of them are at each stage. Nil until the key has had a row.
	newest   event.Time // Of its rows and deadlines.
}

type attempt struct {
	deadline     event.Time
	first        uint64   // Its first row.
	rank         uint64   // Of that row's turn. It is not saved.
	holds        []uint64 // Its rows, in order, but for those that it has matched with.
	stage, taken int
	ended        bool
	history      bool          // Its last row was.
	objects      []event.Value // The last row of each stage that needs it. A probe appends all its rows.
	event        *event.Event  // Of the last row, while it waits for the deadline.
}

func (p *patternStep) endsInSilence() bool { return p.last < len(p.stages)-1 }

func (p *patternStep) push() {
	k, t := at(&p.keys, p.s.key), p.s.env.Time
	if k.waiting != nil && t < k.newest || t.Add(p.within) <= p.s.watermark {
		p.late()
		return
	}
	p.rows++
	p.object = event.Value{}
	// Nothing changes until every condition has been evaluated without failing.
	winner := p.offer(k, t)
	starts := winner == nil && p.fits(p.stages[0].when, nil)
	if p.failed() {
		return
	}
	if k.waiting == nil {
		k.waiting = make([]int, len(p.stages))
	}
	k.newest = t
	for _, a := range p.stopped {
		a.ended = true
	}
	if len(p.stopped) > 0 {
		k.prune(len(k.attempts))
	}
	if starts {
		a := p.start(k, t)
		if p.takers = append(p.takers, a); p.completes(a) {
			winner = a
		}
	}
	if winner != nil {
		p.take(k, winner)
		p.match(k, winner)
		return
	}
	for _, a := range p.takers {
		p.take(k, a)
	}
	if len(k.attempts) > MaxAttempts {
		k.attempts[0].ended = true
		k.prune(1)
		p.fail(errAttempts)
	}
}

// offer sorts the attempts into those that the row stops and those that would take it,
// and returns the oldest that it would complete.
func (p *patternStep) offer(k *search, t event.Time) (winner *attempt) {
	p.takers, p.stopped = p.takers[:0], p.stopped[:0]
	if !p.mayMatter(k) {
		return nil
	}
	for _, a := range k.attempts {
		st := &p.stages[a.stage]
		guarded := a.taken == 0 || a.taken >= st.times // It waits for the stage's first row, or a repeat.
		switch {
		case a.deadline <= t: // A straggler has come before this deadline could fire.
		case guarded && slices.ContainsFunc(st.guards, func(c *condition) bool { return p.fits(c, a) }):
			p.stopped = append(p.stopped, a)
		case winner == nil && st.when != nil && p.fits(st.when, a):
			if p.takers = append(p.takers, a); p.completes(a) {
				winner = a
			}
		}
	}
	return winner
}

// mayMatter spares a busy key the walk through its attempts, where the row alone shows that none wants it.
func (p *patternStep) mayMatter(k *search) bool {
	possible := func(c *condition) bool { return c != nil && (c.readsStages || p.fits(c, nil)) }
	if len(k.attempts) <= len(p.stages) {
		return true
	}
	for i, count := range k.waiting {
		if count > 0 && (possible(p.stages[i].when) || slices.ContainsFunc(p.stages[i].guards, possible)) {
			return true
		}
	}
	return false
}

// fits tests the row for an attempt, or for one that it would start.
func (p *patternStep) fits(c *condition, a *attempt) bool {
	if c.readsStages {
		p.show(a)
	} else if c.row == p.rows {
		return c.answer
	}
	c.row, c.answer = p.rows, c.Eval(&p.s.env).Bool()
	return c.answer
}

// show puts the rows of an attempt's named stages in the frame.
func (p *patternStep) show(a *attempt) {
	for i := range p.stages {
		if slot := p.stages[i].slot; slot != event.NoSlot {
			if p.s.env.Row[slot] = (event.Value{}); a != nil {
				p.s.env.Row[slot] = a.objects[i]
			}
		}
	}
}

func (p *patternStep) completes(a *attempt) bool {
	return !p.endsInSilence() && a.stage == p.last && a.taken+1 >= p.stages[a.stage].times
}

func (p *patternStep) start(k *search, t event.Time) *attempt {
	a := &attempt{deadline: t.Add(p.within), first: p.rows, rank: p.s.rank, objects: make([]event.Value, p.last+1)}
	p.admit(k, p.s.key, a)
	return a
}

func (p *patternStep) admit(k *search, key int32, a *attempt) {
	k.attempts = append(k.attempts, a)
	k.waiting[a.stage]++
	p.deadlines.Push(timeline.Place{Time: a.deadline, Seq: a.first}, key)
}

func (p *patternStep) take(k *search, a *attempt) {
	st := &p.stages[a.stage]
	a.holds, a.history = append(a.holds, p.rows), p.s.history
	if p.probe != nil {
		p.probe.taken(a)
	}
	a.taken = min(a.taken+1, st.times)
	advances := a.taken == st.times && a.stage < len(p.stages)-1
	outlived := advances && a.stage == p.last // The row is needed at the deadline.
	if st.slot != event.NoSlot || outlived {
		a.objects[a.stage] = p.rowObject()
	}
	if outlived && p.keepsEvent {
		a.event = p.s.env.Event.Clone()
	}
	if advances {
		k.waiting[a.stage]--
		a.stage, a.taken = a.stage+1, 0
		k.waiting[a.stage]++
	}
}

// rowObject returns the current row as an object, which the attempts that take it share.
func (p *patternStep) rowObject() event.Value {
	if p.object.IsNull() {
		fields := make([]event.Value, len(p.rowSlots))
		for i, slot := range p.rowSlots {
			fields[i] = p.s.env.Row[slot].Clone()
		}
		p.object = event.ObjectValue(fields)
	}
	return p.object
}

// match ends the attempts that share a row with a, and passes the match on.
func (p *patternStep) match(k *search, a *attempt) {
	within := 0 // Attempts that began after the last row of a hold none of its rows.
	for ; within < len(k.attempts) && k.attempts[within].first <= a.holds[len(a.holds)-1]; within++ {
		other := k.attempts[within]
		other.ended = overlap(other.holds, a.holds)
	}
	if p.repeat {
		a.ended, a.holds = false, a.holds[:0]
	}
	k.prune(within)
	if p.show(a); p.probe != nil {
		p.probe.attempt = a
	}
	p.onward()
}

func overlap(a, b []uint64) bool {
	return slices.ContainsFunc(a, func(row uint64) bool { _, found := slices.BinarySearch(b, row); return found })
}

// prune removes the ended attempts, which are all among the first n. It costs no more than n.
func (k *search) prune(n int) {
	kept := n
	for i := n - 1; i >= 0; i-- {
		if a := k.attempts[i]; a.ended {
			k.waiting[a.stage]--
		} else {
			kept--
			k.attempts[kept] = a
		}
	}
	clear(k.attempts[:kept])
	k.attempts = k.attempts[kept:]
}

func (p *patternStep) nextDeadline() (event.Time, int32) {
	for first := p.deadlines.First(); first != nil; first = p.deadlines.First() {
		if attempts := p.keys[first.Item].attempts; len(attempts) > 0 && attempts[0].first == first.Seq {
			return first.Time, first.Item
		}
		p.deadlines.Pop()
	}
	return event.End, 0
}

func (p *patternStep) fire() {
	k := &p.keys[p.deadlines.Pop().Item]
	a := k.attempts[0]
	k.newest = max(k.newest, a.deadline)
	if a.stage <= p.last {
		a.ended = true
		k.prune(1)
		return
	}
	for i, v := range a.objects[p.last].Items() {
		p.s.env.Row[p.rowSlots[i]] = v
	}
	p.s.env.Event = a.event
	p.s.deadlineOf(a.rank, a.history, a.deadline)
	p.match(k, a)
}

// awaitingSilence counts the attempts that need only their deadline to match.
func (p *patternStep) awaitingSilence() (n int) {
	for key, k := range p.keys {
		if p.endsInSilence() && k.waiting != nil && !p.s.forgotten(int32(key)) {
			n += k.waiting[p.last+1]
		}
	}
	return n
}
