package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/strategy"
)

// An explanation runs a strategy again, with probes, over as little of the journal as is sure to give the same
// turn, and holds what comes of that against the alerts and notes that were stored. All of it runs beside the loop.

const (
	// maxWideReplays is how many explanations may read all of a strategy's events at once. Others wait.
	maxWideReplays = 1
	// maxExplainTime bounds the replays of one event, and their waiting.
	maxExplainTime = time.Minute
	// maxTurns is how many turns one explanation shows.
	maxTurns = 32
)

// Outcome is what came of an event in a strategy.
type Outcome string

// The outcomes.
const (
	Emitted    Outcome = "emitted"
	Suppressed Outcome = "suppressed"
	Faulted    Outcome = "failed"
	Late       Outcome = "late"
	Held       Outcome = "held"
	Stopped    Outcome = "stopped"
	Keyless    Outcome = "noKey"
	Unreached  Outcome = "pending"
	Missed     Outcome = "missed"
	Historic   Outcome = "history"
	Unknown    Outcome = "unknown"
)

// Replay is what was run again for an explanation.
type Replay string

// The replays.
const (
	NotReplayed   Replay = "none"
	EventReplay   Replay = "event"
	KeyReplay     Replay = "key"
	JournalReplay Replay = "journal"
	FailedReplay  Replay = "failed"
)

// Explained is an event's trail, with the reasons.
type Explained struct {
	*Trail
	// Unread, if not "", says why no strategy has read it.
	Unread string
	// Alert is nil unless a strategy emitted it. Explanations are those of the strategies that read it.
	Alert        *Explanation
	Explanations []*Explanation
}

// Explanation is what one strategy did.
type Explanation struct {
	Strategy string
	Version  uint64
	Source   string
	Shadow   bool
	Outcome  Outcome
	// Message holds no value from a row, unless the strategy has failed.
	Message string
	Replay  Replay
	// Caveat says why the replay has failed, or what it may lack.
	Caveat string
	// Turns are the event's own, and then those in which its windows closed or its attempts ended. Their
	// fields are sensitive if they were then, or have been since. SecretTimes says that the events' times are.
	Turns       []*strategy.Turn
	SecretTimes bool
	Emitted     []uint64
}

// Explain says why an event was emitted, and what the strategies that read it made of it; or only one of them, if that is not "".
// Each window lists up to limit of its rows.
func (n *Node) Explain(ctx context.Context, id uint64, only string, limit int) (*Explained, error) {
	t, err := n.Trail(ctx, id)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, maxExplainTime, errTooLong)
	defer cancel()
	defer context.AfterFunc(n.stopping, cancel)()
	var all standings
	var now event.Time
	if err := n.do(func() error { all, now = n.standings(), n.engine.Now(); return nil }); err != nil {
		return nil, err
	}
	shared := n.newArchive()
	ask := func(name string, alert bool) (*Explanation, error) {
		q := &inquiry{archive: shared, ctx: ctx, name: name, subject: t.Stored, alert: alert, limit: limit, head: n.Head(), now: now}
		if i := slices.IndexFunc(all, func(s standing) bool { return s.strategy.Name == name }); i >= 0 {
			q.live = &all[i]
		}
		return q.explain()
	}
	e := &Explained{Trail: t, Unread: t.unread()}
	if by := t.Sender().Source; t.Maker == Strategy && t.Home == 0 && (only == "" || only == by) {
		if e.Alert, err = ask(by, true); err != nil {
			return nil, err
		}
	}
	var readers []string
	if e.Unread == "" {
		if readers, err = shared.readersOf(t); err != nil {
			return nil, err
		}
		if readers == nil && t.Elsewhere == nil {
			e.Unread = "no strategy reads " + t.Definition.Name
		}
	}
	for _, name := range readers {
		if only == "" || only == name {
			one, err := ask(name, false)
			if err != nil {
				return nil, err
			}
			e.Explanations = append(e.Explanations, one)
		}
	}
	if only != "" && e.Alert == nil && e.Explanations == nil && t.Home == 0 && !slices.Contains(t.Elsewhere, only) && t.Status == event.Accepted {
		return nil, Refuse(ErrNotFound, "no strategy %.100q has emitted or read event %d: leave the strategy out to see those that have", only, id)
	}
	return e, nil
}

func (t *Trail) unread() string {
	again := ""
	if t.ReplacedBy != 0 {
		again = fmt.Sprintf(": it was sent again as event %d", t.ReplacedBy)
	}
	switch {
	case t.Status == event.Rejected:
		return "it was rejected, so no strategy has read it" + again
	case t.Status == event.Errored:
		return "its enrichment failed, so no strategy has read it" + again
	case t.Status == event.Duplicate:
		return fmt.Sprintf("it is a duplicate of event %d, so no strategy has read it", t.Original)
	case t.shadow:
		return "nothing listens to what a shadow emits"
	}
	return ""
}

// readersOf names the strategies that read an event's name when it came, or do now.
func (a *archive) readersOf(t *Trail) (names []string, err error) {
	p, err := a.projectAt(a.node.Edition().RevisionAt(t.ID))
	if err != nil {
		return nil, err
	}
	for _, def := range p.Strategies {
		if listensTo(def, t.Definition.Name) && t.Home == 0 && !slices.Contains(t.Elsewhere, def.Name.Value) {
			names = append(names, def.Name.Value)
		}
	}
	for _, h := range t.Strategies {
		if !slices.Contains(names, h.Strategy) {
			names = append(names, h.Strategy)
		}
	}
	return names, nil
}

// An inquiry is into what one strategy did with one event or, if alert, why it emitted it.
type inquiry struct {
	*archive
	ctx     context.Context //nolint:containedctx // It lives as long as one call.
	name    string
	subject *Stored
	alert   bool
	limit   int
	live    *standing // Nil if the strategy has been deleted.
	head    uint64
	now     event.Time

	// revision is the one that emitted the alert, or that the event reached.
	revision uint64
	changes  []alteration
	key      event.Value
	input    string // One of the events that it reads.
	// Events before the position start, and those timed before cutoff, have no bearing.
	start  uint64
	cutoff event.Time
}

// A doubt is why a replay cannot be shown.
type doubt string

func (d doubt) Error() string { return string(d) }

var (
	errTooLong = doubt(fmt.Sprintf("replaying the strategy's events would take over %s", maxExplainTime))
	// errUnsure says that a narrow replay might not give what happened.
	errUnsure = doubt("a wider replay is needed")
)

func (q *inquiry) explain() (*Explanation, error) {
	if err := q.loadChanges(); err != nil {
		return nil, err
	}
	e := &Explanation{Strategy: q.name, Replay: NotReplayed}
	p, err := q.projectAt(q.revision)
	if err != nil {
		return nil, err
	}
	def := p.Strategy(q.name)
	if !q.alert {
		e.Outcome, e.Message = q.untaken(def)
	}
	if e.Outcome == "" {
		err = q.replay(e)
	}
	if q.ctx.Err() != nil && err != nil {
		err = context.Cause(q.ctx)
	}
	if d, is := errors.AsType[doubt](err); is {
		e.Replay, e.Caveat = FailedReplay, string(d)
		err = q.recount(e)
	}
	e.Shadow = def != nil && def.Shadow
	return e, cmp.Or(err, q.identify(e))
}

// replay widens until it gives what the journal has.
func (q *inquiry) replay(e *Explanation) (err error) {
	for _, way := range []struct {
		Replay
		run func() (*replay, error)
	}{{EventReplay, q.replayAlone}, {KeyReplay, q.replayKey}, {JournalReplay, q.replayJournal}} {
		var r *replay
		if r, err = way.run(); err == nil {
			if err = r.conclude(e); err == nil {
				e.Replay = way.Replay
			}
		}
		if _, doubtful := errors.AsType[doubt](err); !doubtful {
			break
		}
	}
	return err
}

// identify names the version.
func (q *inquiry) identify(e *Explanation) error {
	for _, revision := range []uint64{q.revision, q.node.Edition().Revision} {
		contents, err := q.node.Contents(revision)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(contents, func(v Version) bool { return v.Kind == "strategy" && v.Name == q.name }); i >= 0 {
			text, err := q.node.Text(contents[i])
			e.Version, e.Source = contents[i].Number, text.Source
			return err
		}
	}
	return nil
}
