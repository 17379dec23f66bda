package node

import (
	"cmp"
	"slices"
	"sort"

	"example.com/eddy/event"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/store"
	"example.com/eddy/internal/strategy"
)

// An alteration is a change to a strategy, or its restart.
type alteration struct {
	Effect
	revision uint64 // 0 for a restart.
	// position is where it lies in the journal. The strategy had had the records up to taken.
	position, taken uint64
	cut             *Cut
}

// resumes returns the position after which the strategy takes records again.
func (a alteration) resumes() uint64 {
	if a.revision == 0 {
		return a.position
	}
	return a.taken
}

// afresh reports whether nothing of the state outlives it.
func (a alteration) afresh() bool { return a.Fate != Kept && len(a.KeptSteps) == 0 }

// loadChanges finds all that has been done to the strategy, and the revision that the inquiry is about.
func (q *inquiry) loadChanges() error {
	edition := q.node.Edition()
	q.revision = edition.RevisionAt(q.subject.ID)
	for number := uint64(2); number <= edition.Revision; number++ {
		r, err := q.node.Revision(number)
		if err != nil {
			return err
		}
		taken, paused := r.Paused[q.name]
		if !paused {
			taken = r.Position
		}
		if !q.alert && taken < q.subject.ID {
			q.revision = max(q.revision, number)
		}
		if i := slices.IndexFunc(r.Effects, func(e Effect) bool { return e.Strategy == q.name }); i >= 0 {
			q.changes = append(q.changes, alteration{r.Effects[i], number, r.Position, taken, r.Cut})
		}
	}
	if q.live != nil {
		for _, r := range q.live.restarts {
			q.changes = append(q.changes, alteration{position: r.Position, taken: r.Taken})
		}
	}
	slices.SortStableFunc(q.changes, func(a, b alteration) int { return cmp.Compare(a.position, b.position) })
	return nil
}

// precedes reports whether an alteration came before the strategy had the subject.
func (q *inquiry) precedes(a alteration) bool {
	return a.position < q.subject.ID || a.revision != 0 && a.revision <= q.revision
}

func (q *inquiry) alteredSince() bool {
	return len(q.changes) > 0 && !q.precedes(q.changes[len(q.changes)-1])
}

func listensTo(def *project.Strategy, name string) bool {
	return def != nil && slices.ContainsFunc(def.From, func(from project.Text) bool { return from.Value == name })
}

// untaken says why the strategy has not answered the event, or returns "".
func (q *inquiry) untaken(def *project.Strategy) (Outcome, string) {
	if !listensTo(def, q.subject.Definition.Name) {
		return Missed, "the strategy did not read such events when this one came, and warming emits nothing"
	}
	if q.subject.History {
		return Historic, "it was loaded as the past, which builds state and emits nothing"
	}
	if q.live == nil {
		return "", ""
	}
	switch q.live.state(q.subject) {
	case "missed":
		return Missed, "the strategy was restarted before it had taken it"
	case "pending":
		return Unreached, "the strategy is stopped or behind, and will take it as it catches up"
	case "held":
		if !q.alteredSince() {
			return Held, q.waiting()
		}
	}
	return "", ""
}

func (q *inquiry) waiting() string {
	if q.live != nil && !q.live.timing.Live {
		return "it waits for the watermark: the input is a batch, so send later events, or advance the strategy"
	}
	return "it waits for the watermark"
}

// bound finds where the events begin that can bear on a row of the time t.
func (q *inquiry) bound(s *strategy.Strategy, t event.Time) error {
	if q.start, q.cutoff = 0, event.Beginning; s.Depth() == strategy.Forever {
		return nil
	}
	q.cutoff = t.Add(-s.Depth())
	if s.Habits().ByArrival || len(s.Ancestors()) > 0 || s.Crosses() { // No search finds emitted history, or visitors. An event is hardly ahead of its arrival.
		return q.boundByArrival(q.cutoff.Add(-strategy.LiveWithin - 1))
	}
	q.start = q.subject.ID - 1
	for _, in := range s.Inputs() {
		query := store.Query{Name: in.Event.Name, Status: new(event.Accepted), From: q.cutoff, To: event.End}
		if err := q.node.store.Search(q.ctx, query, func(r *store.Record) bool { q.start = min(q.start, r.Position-1); return false }); err != nil {
			return err
		}
	}
	return nil
}

func (q *inquiry) boundByArrival(t event.Time) (err error) {
	q.start = uint64(sort.Search(int(q.subject.ID-1), func(position int) bool {
		arrival := event.End
		err = cmp.Or(err, q.node.store.Records(uint64(position), func(r *store.Record) bool { arrival = r.Arrival; return false }))
		return arrival >= t
	}))
	return err
}

// first returns when the journal began.
func (q *inquiry) first() (event.Time, error) {
	r, err := q.node.Revision(1)
	if err != nil {
		return 0, err
	}
	return r.Time, nil
}

// thinned reports whether retention may have removed events that bear on the subject.
func (q *inquiry) thinned(s *strategy.Strategy) (bool, error) {
	first, err := q.first()
	for _, one := range s.Chain() {
		for _, in := range one.Inputs() {
			def := q.node.Project().Event(in.Event.Name)
			if def == nil || !def.Retention.Set() {
				continue
			}
			if gone := q.now.Add(-def.Retention.Value); max(first, q.cutoff.Add(-strategy.LiveWithin)) <= gone {
				return true, err
			}
		}
	}
	return false, err
}
