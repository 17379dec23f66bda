package node

import (
	"cmp"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/store"
	"example.com/eddy/internal/strategy"
)

// A replay is one attempt to have the subject's turns again.
type replay struct {
	*inquiry
	versions []*traced
	deaf     bool // What is being run has only built state.
	caveat   string
	// rehearsed is the position up to which strategies upstream were run again too.
	rehearsed uint64

	turns []*strategy.Turn
	// While the event is held: the steps that hold it, how many of their windows have yet to close, and when its attempts
	// have all ended. If byRows, that may be in the turn of another event.
	holders []string
	awaits  int
	until   event.Time
	byRows  bool
	// reached is how far the last version has released, at the end.
	reached event.Time
}

// traced is one version of the strategy, with probes.
type traced struct {
	*strategy.Strategy
	*rehearsal
	revision uint64
}

func (q *inquiry) newReplay() *replay {
	r := &replay{inquiry: q, until: event.Beginning}
	r.tracer = strategy.Tracer{Only: q.name, Key: &q.key, IgnoreOnce: true, MaxMembers: q.limit, Watch: r.watch, Turn: r.hear}
	if !q.alert {
		r.tracer.Seek = q.subject.ID
	}
	return r
}

// open returns an empty version, ready to be rehearsed.
func (r *replay) open(revision uint64) (*traced, error) {
	p, whole, err := r.engineAt(revision)
	if err != nil {
		return nil, err
	}
	if whole == nil || whole.Strategy(r.name) == nil {
		return nil, doubt("its version cannot be run again by this Eddy")
	}
	v := &traced{revision: revision}
	if v.rehearsal, err = r.node.rehearse(p, whole, []string{r.name}, unheard{}); err != nil {
		return nil, err
	}
	v.Strategy, r.versions = v.engine.Strategy(r.name), append(r.versions, v)
	return v, nil
}

// openFed returns an empty version that takes the stored events of its inputs.
func (r *replay) openFed(revision uint64) (*traced, error) {
	v, err := r.open(revision)
	if err == nil {
		v.takeFromJournal()
	}
	return v, err
}

// takeFromJournal ends its rehearsal: from here on, what strategies upstream emitted is what was stored.
func (v *traced) takeFromJournal() {
	v.SetMode(strategy.Recovering)
	v.skipTo(v.node.Head())
}

// give hands v a stored event, if it reads it.
func (v *traced) give(s *Stored) {
	e := v.upgrades.complete(s)
	for _, in := range v.Inputs() {
		if in.Event == e.Definition {
			in.Take(&e, s.live)
		}
	}
}

func (v *traced) rowTime(e *event.Event) event.Time {
	if v.Habits().ByArrival {
		return e.Arrival
	}
	return e.Time
}

// own returns the event whose turn is the first that is wanted, or 0 for a deadline's.
func (q *inquiry) own() uint64 {
	if q.alert {
		return q.subject.Cause
	}
	return q.subject.ID
}

func (r *replay) done() bool {
	return len(r.turns) >= maxTurns || len(r.turns) > 0 && r.awaits == 0 && r.until == event.Beginning
}

func (r *replay) watch(cause *event.Event, t event.Time) bool {
	switch {
	case r.deaf || r.done():
		return false
	case len(r.turns) > 0:
		if t > r.until && r.awaits == 0 {
			r.until = event.Beginning
			return false
		}
		return cause == nil || r.byRows
	case cause != nil:
		return cause.ID == r.own()
	}
	return r.own() == 0 && (t == r.subject.Time || t-1 == r.subject.Time) // A summary's time is just before its deadline.
}

func (r *replay) hear(t *strategy.Turn) {
	switch {
	case r.alert:
		if t.Cause != 0 || slices.ContainsFunc(t.Visits, func(v strategy.Visit) bool { return gave(&v, t, r.subject) }) {
			r.turns = append(r.turns, t)
		}
	case len(r.turns) == 0:
		r.turns = append(r.turns, t)
		for _, v := range t.Visits {
			if v.Result == strategy.Held {
				r.holders, r.awaits, r.byRows = append(r.holders, v.Path), r.awaits+v.Awaits, r.byRows || v.Window.Bounds == nil || v.Awaits == 0
				if v.Awaits == 0 {
					r.until = max(r.until, v.Until)
				}
			}
		}
	default:
		r.follow(t)
	}
}

// follow keeps a later turn if it ends a window or an attempt that holds the event.
func (r *replay) follow(t *strategy.Turn) {
	ends := false
	for _, v := range t.Visits {
		if !v.Holds || v.Result == strategy.Held || !slices.Contains(r.holders, v.Path) {
			continue
		}
		if ends = true; v.Kind == "window" {
			r.awaits = max(r.awaits-1, 0)
		} else if v.Result == strategy.Passed {
			r.until = event.Beginning
		}
	}
	if ends {
		r.turns = append(r.turns, t)
	}
}

// replayAlone gives the event to an empty strategy, which is enough if it meets no state. It also finds the key, and bounds the past.
func (q *inquiry) replayAlone() (*replay, error) {
	r := q.newReplay()
	r.tracer.Key = nil
	v, err := r.openFed(q.revision)
	if err != nil {
		return nil, err
	}
	t := q.subject.Time
	if q.input = v.Inputs()[0].Event.Name; q.alert {
		q.key = q.subject.Sender().Reference
	} else {
		t = v.rowTime(&q.subject.Event)
	}
	if q.own() != 0 {
		e, err := q.node.Event(q.own())
		if ignoreMissing(err) != nil {
			return nil, err
		}
		if err == nil {
			v.give(e)
			v.Hear(&strategy.Heard{At: event.Beginning}) // Alone, it has no other partition to wait for.
			v.ReleaseTo(t)
		}
	}
	if len(r.turns) > 0 {
		q.key = r.turns[0].Key
		sure := q.alert || !v.Ordered() || !q.alteredSince()
		if sure && !slices.ContainsFunc(r.turns[0].Visits, func(v strategy.Visit) bool { return v.Stateful }) {
			return r, nil
		}
	}
	return nil, cmp.Or(q.bound(v.Strategy, t), error(errUnsure))
}

// awaitWide waits for a turn at reading the whole journal.
func (q *inquiry) awaitWide() (release func(), err error) {
	select {
	case q.node.replaying <- struct{}{}:
		return func() { <-q.node.replaying }, nil
	case <-q.ctx.Done():
		return nil, q.ctx.Err()
	}
}

// replayJournal does again all that was done to the strategy since the events began that bear on the subject.
func (q *inquiry) replayJournal() (*replay, error) {
	release, err := q.awaitWide()
	if err != nil {
		return nil, err
	}
	defer release()
	r := q.newReplay()
	from, changes, err := q.origin()
	if err != nil {
		return nil, err
	}
	var v *traced
	if len(changes) == 0 || !changes[0].afresh() || !q.precedes(changes[0]) {
		if v, err = r.openFed(q.revisionBefore(changes)); err != nil {
			return nil, err
		}
		v.Mark(from, event.Beginning)
	}
	for _, a := range changes {
		if v != nil {
			err = r.feed(v, min(a.taken, q.end()))
		}
		if err != nil || r.done() {
			return r, err
		}
		if q.alert && !q.precedes(a) {
			break
		}
		if a.Fate == Dropped || a.revision == 0 && !q.precedes(a) {
			r.caveat = "the strategy has been restarted or deleted since, which emptied it"
			return r, nil
		}
		if v, err = r.alter(v, a, from); err != nil {
			return nil, err
		}
	}
	if err := r.feed(v, q.end()); err != nil {
		return nil, err
	}
	r.finish(v)
	return r, nil
}

// origin returns the position from which to replay, and the alterations from there on.
func (q *inquiry) origin() (from uint64, changes []alteration, err error) {
	from, changes = q.start, q.changes
	if from > 0 { // The event before gives an ordered strategy its clock.
		err = q.node.store.Search(q.ctx, store.Query{Name: q.input, Status: new(event.Accepted), From: event.Beginning, To: event.End, After: from + 1, Descending: true},
			func(r *store.Record) bool { from = r.Position - 1; return false })
	}
	for i, a := range q.changes {
		if a.resumes() <= from && q.precedes(a) {
			changes = q.changes[i+1:]
		} else if a.afresh() && q.precedes(a) && (a.revision == 0 || a.resumes() < q.own() || q.own() == 0) {
			changes = q.changes[i:]
		}
	}
	return from, changes, err
}

// revisionBefore returns one that has the version to which those alterations were made.
func (q *inquiry) revisionBefore(changes []alteration) uint64 {
	if i := slices.IndexFunc(changes, func(a alteration) bool { return a.revision != 0 }); i >= 0 {
		return min(q.revision, changes[i].revision-1)
	}
	return q.revision
}

// end returns the last position that can matter.
func (q *inquiry) end() uint64 {
	switch {
	case q.alert:
		return q.subject.ID
	case q.live != nil && q.live.paused:
		return q.live.position
	}
	return q.head
}

// feed gives v the journal up to a position, as recovery would.
func (r *replay) feed(v *traced, until uint64) error {
	f := r.node.newFeeder(v.upgrades.project, v.engine)
	f.feed(v.Strategy, until)
	var err error
	failure := r.node.store.Records(v.Position(), func(record *store.Record) bool {
		if f.add(record); len(f.records) == 0 {
			err = r.ctx.Err()
		}
		return f.err == nil && err == nil && record.Position < until && !r.done()
	})
	return f.finish(cmp.Or(failure, err))
}

// finish releases what quiet alone has released since the last record.
func (r *replay) finish(v *traced) {
	switch {
	case r.alert:
		if v.Release(r.subject.Arrival); !r.done() {
			v.ReleaseTo(r.subject.Time + 1)
		}
	case r.live != nil:
		v.ReleaseTo(r.live.timing.Released)
	}
	r.reached = v.Timing().Released
}

// alter returns the version that follows v, which is nil if nothing of it is needed.
func (r *replay) alter(v *traced, a alteration, from uint64) (*traced, error) {
	if a.revision == 0 {
		next, err := r.openFed(r.node.Edition().RevisionAt(a.position))
		if err == nil {
			next.Mark(a.position, event.Beginning)
		}
		return next, err
	}
	next, err := r.open(a.revision)
	if err != nil {
		return nil, err
	}
	if a.Fate == Kept && next.CanAdopt(v.Strategy) {
		next.Adopt(v.Strategy)
		next.takeFromJournal()
		return next, nil
	}
	if a.cut != nil {
		next.fetchAbroad(r.ctx, a.cut)
	} else if len(next.Ancestors()) == 0 && next.Depth() <= r.subject.Time.Sub(r.cutoff) {
		next.skipTo(from)
	}
	r.deaf = true
	err = next.run(r.ctx, a.taken)
	if r.deaf = false; err != nil {
		return nil, err
	}
	if v != nil {
		if v.Yield(next.Strategy); len(r.turns) == 0 && !r.alert && r.subject.Maker == Strategy && r.subject.ID < a.taken {
			return nil, doubt("it was still held when a change warmed the strategy, which ran those upstream again and took what they gave in its place")
		}
		r.deaf = true
		next.CloseLike(v.Strategy)
		if next.Keeps(v.Strategy) && (len(next.Ancestors()) > 0 || r.live != nil && len(r.live.restarts) > 0) {
			if err = next.Graft(v.Strategy); len(a.WarmedSteps) > 0 && !r.done() {
				r.caveat = "a change has kept the state of some steps and warmed others, and the moment at which they met is not recorded: " +
					"the warmed steps may have held other rows"
			}
		}
		r.deaf = false
		next.Succeed(v.Strategy, a.taken)
	}
	next.Mark(a.taken, next.engine.Now())
	next.takeFromJournal()
	r.rehearsed = a.taken
	return next, err
}
