package node

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/store"
	"example.com/eddy/internal/strategy"
)

const errDiffers = doubt("running the strategy again did not give what the journal recorded, so its rows are not shown")

// maxTurnRecords is how far before an alert the others of its turn are looked for.
const maxTurnRecords = 1 << 10

// recorded is what the journal has of a turn.
type recorded struct {
	alerts []*Stored
	notes  []Note
}

// gave reports whether a visit emitted an event's payload.
func gave(v *strategy.Visit, t *strategy.Turn, e *Stored) bool {
	return v.Result == strategy.Emitted && t.Time == e.Time && slices.EqualFunc(v.Row.Values, e.Data[:e.Definition.Sent], event.Value.Equal)
}

// conclude fills in the explanation, if the turns are those that happened.
func (r *replay) conclude(e *Explanation) error {
	if len(r.versions) == 0 {
		return errDiffers
	}
	for _, v := range r.versions {
		if v.err != nil {
			return v.err
		}
	}
	last, stateful := r.versions[len(r.versions)-1], len(r.turns) == 0
	for _, t := range r.turns {
		last = r.versions[slices.IndexFunc(r.versions, func(v *traced) bool { return v.Strategy == t.Strategy })]
		stateful = stateful || slices.ContainsFunc(t.Visits, func(v strategy.Visit) bool { return v.Stateful })
	}
	emitted, err := r.verify()
	if thinned, failure := r.thinned(last.Strategy); failure != nil {
		return failure
	} else if thinned && stateful {
		if err != nil || len(emitted) == 0 { // Too few events would explain a silence just as well.
			return doubt("retention may have removed events that the strategy had counted, so its rows cannot be worked out again")
		}
		r.caveat = "retention may have removed events that it had counted: those that are left give the same alert"
	}
	if err != nil {
		return err
	}
	if !r.alert {
		r.revision = max(r.revision, last.revision)
	}
	e.Turns, e.Emitted, e.Caveat = r.turns, emitted, r.caveat
	e.Outcome, e.Message = r.outcome()
	e.SecretTimes = slices.ContainsFunc(r.node.Edition().shapes.byNumber, func(d *event.Definition) bool {
		return d.Sensitive(d.TimeSlot) && last.Reads(d.Name)
	})
	return r.disownRehearsed(last)
}

// verify holds each turn against the journal, which also says what `once` did with its rows. It returns the alerts.
func (r *replay) verify() (emitted []uint64, err error) {
	if len(r.turns) == 0 && (r.alert || r.live == nil || r.live.state(r.subject) != "held") {
		return nil, errDiffers
	}
	for _, t := range r.turns {
		had, err := r.recordOf(t)
		if err != nil {
			return nil, err
		}
		ids, same := had.reconcile(t, r.alert)
		if emitted = append(emitted, ids...); !same {
			return nil, errDiffers
		}
	}
	if r.alert && r.subject.Status != event.Rejected && r.subject.Status != event.Errored && !slices.Contains(emitted, r.subject.ID) {
		return nil, errDiffers
	}
	return emitted, nil
}

// reconcile reports whether a turn is the one that was recorded, and marks its rows that were suppressed.
func (had recorded) reconcile(t *strategy.Turn, alert bool) (emitted []uint64, same bool) {
	var late, failed bool
	for i := range t.Visits {
		v := &t.Visits[i]
		if late, failed = late || v.Late, failed || v.Result == strategy.HasFailed; v.Result != strategy.Emitted {
			continue
		}
		if j := slices.IndexFunc(had.alerts, func(e *Stored) bool { return gave(v, t, e) }); j >= 0 {
			emitted, had.alerts = append(emitted, had.alerts[j].ID), slices.Delete(had.alerts, j, j+1)
		} else if j := slices.IndexFunc(had.notes, func(n Note) bool { return n.Outcome == strategy.Suppressed }); j >= 0 {
			v.Result, v.Message = strategy.WasSuppressed, strategy.Suppression(had.notes[j].Emission)
			had.notes = slices.Delete(had.notes, j, j+1)
		} else if !alert {
			return nil, false
		}
	}
	if t.Cause == 0 { // What is left may be another deadline's of the same time.
		return emitted, true
	}
	noted := func(o strategy.Outcome) bool {
		return slices.ContainsFunc(had.notes, func(n Note) bool { return n.Outcome == o && (o != strategy.Late || n.Step != "emit") })
	}
	unmatched := slices.ContainsFunc(had.alerts, func(e *Stored) bool { return e.Status == event.Accepted })
	return emitted, !unmatched && !noted(strategy.Suppressed) && noted(strategy.Late) == late && noted(strategy.Failed) == failed
}

func (q *inquiry) add(had *recorded, r *store.Record) (err error) {
	switch {
	case r.Kind == note:
		var n Note
		if n, err = readNote(r); n.Strategy == q.name {
			had.notes = append(had.notes, n)
		}
	case (r.Kind == store.Event || r.Kind == unseen) && makerOf(r) == Strategy:
		e := new(Stored)
		if err = q.node.readEvent(r, e); err == nil && e.Sender().Source == q.name {
			had.alerts = append(had.alerts, e)
		}
	}
	return err
}

func (q *inquiry) caused(id uint64) (had recorded, err error) {
	failure := q.node.store.Caused(id, func(r *store.Record) bool { err = q.add(&had, r); return err == nil })
	return had, cmp.Or(err, failure)
}

func (q *inquiry) recordOf(t *strategy.Turn) (had recorded, err error) {
	if t.Cause != 0 {
		return q.caused(t.Cause)
	}
	if !slices.ContainsFunc(t.Visits, func(v strategy.Visit) bool { return v.Result == strategy.Emitted }) {
		return had, nil
	}
	alerts := store.Query{Name: t.Strategy.Emits.Name, From: t.Time, To: t.Time + 1, After: q.subject.ID}
	if q.alert {
		had.alerts, alerts.After = []*Stored{q.subject}, q.subject.ID-min(q.subject.ID, maxTurnRecords)
	}
	repeats := alerts
	if repeats.Tag = strategy.Suppressed.String(); t.Strategy.Shadow {
		alerts.Tag = shadowTag
	} else if !t.Key.IsNull() {
		alerts.Reference = t.Key.String()
	}
	for _, query := range []store.Query{alerts, repeats} {
		failure := q.node.store.Search(q.ctx, query, func(r *store.Record) bool {
			var one recorded
			switch err = q.add(&one, r); {
			case err != nil:
			case len(one.alerts) > 0:
				if e := one.alerts[0]; e.ID != q.subject.ID && e.Sender().Reference.Equal(t.Key) {
					had.alerts = append(had.alerts, e)
				}
				return one.alerts[0].Time <= t.Time || r.Position < q.subject.ID
			case len(one.notes) > 0:
				if n := one.notes[0]; n.Time == t.Time && slices.Contains(r.Tags, suppressedTag(q.name, t.Key, n.Emission)) {
					had.notes = append(had.notes, n)
				}
				return one.notes[0].Time <= t.Time || r.Position < q.subject.ID
			}
			return err == nil
		})
		if err = cmp.Or(err, failure); err != nil {
			break
		}
	}
	return had, err
}

// disownRehearsed takes their ids from members that a warming has made up, which the journal does not have.
func (r *replay) disownRehearsed(v *traced) error {
	if len(v.Ancestors()) == 0 {
		return nil
	}
	for _, t := range r.turns {
		for _, visit := range t.Visits {
			for i := range visit.Members {
				m := &visit.Members[i]
				if m.EventID == 0 || m.EventID > r.rehearsed+1 {
					continue
				}
				e, err := r.node.Event(m.EventID)
				if ignoreMissing(err) != nil {
					return err
				}
				if err != nil || e.Maker == Strategy || !v.Reads(e.Definition.Name) || v.rowTime(&e.Event) != m.Time {
					m.EventID = 0
				}
			}
		}
	}
	return nil
}

// outcome picks the visit that says most.
func (r *replay) outcome() (Outcome, string) {
	if len(r.turns) == 0 {
		return Held, r.waiting()
	}
	last := map[strategy.Result]*strategy.Visit{}
	for i, t := range r.turns {
		for j := range t.Visits {
			v := &t.Visits[j]
			if open := r.awaits > 0 || r.until > r.reached; v.Result != strategy.Held || i > 0 || open {
				last[v.Result] = v
			}
		}
	}
	for _, one := range []struct {
		strategy.Result
		Outcome
	}{{strategy.Emitted, Emitted}, {strategy.HasFailed, Faulted}, {strategy.WasSuppressed, Suppressed}, {strategy.Held, Held}, {strategy.WasLate, Late}, {strategy.Stopped, Stopped}} {
		switch v := last[one.Result]; {
		case v == nil:
		case one.Outcome == Emitted:
			return Emitted, "it emitted " + r.turns[len(r.turns)-1].Strategy.Emits.Name
		case v.Kind == "source":
			return Keyless, v.Message
		case v.Kind == "emit":
			return one.Outcome, v.Message
		default:
			return one.Outcome, fmt.Sprintf("at %s (%s), %s", v.Path, cmp.Or(v.Label, v.Kind), v.Message)
		}
	}
	return Stopped, "the attempts that took it have ended without a match of their own"
}

// recount says what the journal alone knows.
func (q *inquiry) recount(e *Explanation) error {
	if q.alert {
		e.Outcome, e.Message, e.Emitted = Emitted, "it emitted "+q.subject.Definition.Name, []uint64{q.subject.ID}
		return nil
	}
	had, err := q.caused(q.subject.ID)
	e.Outcome, e.Message = Unknown, "it emitted nothing in its own turn"
	for _, n := range had.notes {
		e.Outcome, e.Message = Outcome(n.Outcome.String()), fmt.Sprintf("at %s, it counts as %s", n.Step, n.Outcome)
		if n.Error != "" {
			e.Message += ": " + n.Error
		}
	}
	for _, alert := range had.alerts {
		if alert.Status == event.Accepted {
			e.Outcome, e.Message, e.Emitted = Emitted, "it emitted "+alert.Definition.Name, append(e.Emitted, alert.ID)
		}
	}
	return err
}
