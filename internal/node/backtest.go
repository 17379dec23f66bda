package node

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/eddy/internal/partition"

	"github.com/dustin/go-humanize/english"

	"example.com/eddy/event"
	"example.com/eddy/internal/compare"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
)

// BacktestRequest says what to try on the past.
type BacktestRequest struct {
	Project *project.Project
	// Strategies are those to compare. Without any, they are all whose alerts may differ.
	Strategies []string
	Range      compare.Range
	// History has events that were loaded as history raise alerts, on both sides.
	History bool
}

// A Backtest runs a changed project over the journal, and compares its alerts with the live version's.
type Backtest struct {
	// Revision is that of the live version.
	Revision uint64

	node      *Node
	request   BacktestRequest
	old, next compare.Version
	pairs     []compare.Pair
	notes     []string

	tallies compare.Tallies
	// since has, for the strategies whose stored alerts count only after a position, that position.
	since    map[string]uint64
	remarks  map[*compare.Tally][]string
	refused  map[string]uint64 // By event: how many the changed rules do not accept.
	events   uint64
	withheld uint64 // How many events were history.
}

// BacktestReport is what has come of a backtest.
type BacktestReport struct {
	Outcomes []*compare.Outcome
	Notes    []string
}

// NewBacktest prepares one. Its errors are those of [Node.Plan], and [ErrInvalid].
func (n *Node) NewBacktest(request BacktestRequest) (*Backtest, error) {
	live := n.Edition()
	plan, err := n.plan(live, live.Project.Definitions(), request.Project)
	if err != nil {
		return nil, err
	}
	b := &Backtest{
		Revision: live.Revision, node: n, request: request, notes: plan.Notes,
		old: live.version(), next: compare.Version{Project: request.Project, Engine: plan.next},
		since: map[string]uint64{}, remarks: map[*compare.Tally][]string{}, refused: map[string]uint64{},
	}
	pairs, same, err := compare.Pairs(b.old, b.next, request.Strategies)
	if err != nil {
		return nil, Refuse(ErrInvalid, "%v", err)
	}
	for _, pair := range pairs {
		if pair.New == nil {
			continue
		}
		if up := plan.changedAbroad(pair.New); up != "" {
			return nil, Refuse(ErrInvalid, "%s needs the alerts of %s under another key, and a cluster cannot try both: name only %[2]s, or backtest on files", pair.New.Name, up)
		}
	}
	if b.pairs = pairs; same && len(plan.Edits) > 0 {
		b.note("the edits bear on no strategy's alerts, so this is a backtest of the live version")
	}
	if slices.ContainsFunc(plan.Edits, func(d project.Definition) bool { return d.Kind == "agent" }) {
		b.note("no agent runs, so the edits of agents are not tried: what agents have published and written stands as it was")
	}
	return b, nil
}

func (b *Backtest) note(format string, args ...any) {
	b.notes = append(b.notes, fmt.Sprintf(format, args...))
}

func counted(n uint64, thing string) string { return english.Plural(int(n), thing, thing+"s") }

// Run can be called once. It ends early when the node is closed. progress is told, many
// times a second, how far it has got and how many events the changed strategies have had.
func (b *Backtest) Run(ctx context.Context, progress func(p Progress, events uint64)) (report *BacktestReport, err error) {
	err = b.node.looking(ctx, func(ctx context.Context, now *moment) error {
		if now.edition.Revision != b.Revision {
			return Refuse(ErrConflict, "the live project has just changed: start the backtest again")
		}
		g := &reading{node: b.node, lends: true}
		if err := b.cast(ctx, g, now); err != nil {
			return err
		}
		d := b.divide(g.rehearsals, now)
		defer d.running.Wait()
		memory := &gauge{limit: b.node.options.MaxState, rehearsals: g.rehearsals, division: d}
		g.hear = func(e *shaped) { b.hear(e, d) }
		g.played = func(position uint64) error {
			progress(progressOf(position, now.position), b.events)
			return cmp.Or(b.tallies.Err(), d.turn(false), memory.check())
		}
		if err := g.run(ctx, 0, now.position); err != nil {
			return err
		}
		if err := cmp.Or(d.finish(), b.tallies.Err()); err != nil {
			return err
		}
		progress(progressOf(now.position, now.position), b.events)
		report = b.report(g.rehearsals, now)
		return nil
	})
	return report, err
}

// cast decides where each side's alerts come from. The first rehearsal is the changed project's.
func (b *Backtest) cast(ctx context.Context, g *reading, now *moment) error {
	var rehearsed [2][]string
	for _, pair := range b.pairs {
		t := compare.NewTally(pair, b.request.Range)
		if b.tallies = append(b.tallies, t); pair.New != nil {
			rehearsed[compare.New] = append(rehearsed[compare.New], pair.New.Name)
		}
		if pair.Old == nil {
			continue
		}
		if err := b.chooseBaseline(ctx, t, now); err != nil {
			return err
		}
		if t.Stored[compare.Old] {
			g.heard = append(g.heard, pair.Old.Emits.Name)
		} else {
			rehearsed[compare.Old] = append(rehearsed[compare.Old], pair.Old.Name)
		}
	}
	for _, side := range []compare.Side{compare.New, compare.Old} {
		if side == compare.Old && rehearsed[side] == nil {
			break
		}
		r, err := b.rehearse(side, rehearsed[side], now)
		if err != nil {
			return err
		}
		if r.lacksVisitors(now.edition) {
			r.fetchAbroad(ctx, now.cut)
		}
		g.rehearsals, g.lends = append(g.rehearsals, r), g.lends && !slices.ContainsFunc(r.engine.Strategies(), (*strategy.Strategy).Ordered)
	}
	return nil
}

func (b *Backtest) version(side compare.Side) compare.Version {
	return [...]compare.Version{b.old, b.next}[side]
}

// divide gives the pairs that allow it to a division, if the journal is long enough for that to pay.
func (b *Backtest) divide(rehearsals []*rehearsal, now *moment) *division {
	d := b.node.newDivision(partition.Serial(now.position))
	for _, t := range b.tallies {
		var wholes [2]*strategy.Strategy
		var dealers [2]*rehearsal
		divisible := d.perPair > 1 && t.New != nil
		for i, side := range []compare.Side{compare.New, compare.Old} {
			s := t.Of(side)
			if s == nil || t.Stored[side] {
				continue
			}
			e := rehearsals[i].engine
			wholes[side], dealers[side] = e.Strategy(s.Name), rehearsals[i]
			shared := slices.ContainsFunc(b.tallies, func(other *compare.Tally) bool { return other != t && other.Of(side) == s })
			divisible = divisible && s.Dealable() && !shared && !b.version(side).LooksUp(s) && len(e.Listeners(wholes[side].Emits)) == 0 &&
				len(now.of[cmp.Or(t.Old, s).Name].restarts) == 0
		}
		if divisible {
			d.divide(b, t, wholes, dealers)
		}
	}
	return d
}

// hear takes a stored alert.
func (b *Backtest) hear(e *shaped, d *division) {
	for _, t := range b.tallies {
		switch source := e.Sender().Source; {
		case !t.Stored[compare.Old] || t.Old.Name != source || e.ID <= b.since[source]:
		case d.hearers[t] != nil:
			d.hearers[t](e)
		default:
			t.Add(compare.Old, &e.Event)
		}
	}
}

// chooseBaseline takes the stored alerts where a rehearsal of the live version would give just those, so that every
// difference is the change's. A strategy that is not changed is held against them whenever that says anything.
func (b *Backtest) chooseBaseline(ctx context.Context, t *compare.Tally, now *moment) error {
	since, err := b.node.unchangedSince(ctx, now.edition, t.Old)
	if err != nil || b.request.History {
		return err
	}
	stoppedUpstream := slices.ContainsFunc(t.Old.Ancestors(), func(up *strategy.Strategy) bool { return now.of[up.Name].halted })
	expires := slices.ContainsFunc(compare.EventsOf(t.Old), func(name string) bool {
		def := b.old.Project.Event(name)
		return def != nil && def.Retention.Set()
	})
	if now.of[t.Old.Name].pause != nil || stoppedUpstream || expires {
		return nil
	}
	if t.Stored[compare.Old] = since.Position == 0; !t.Stored[compare.Old] && compare.Same(b.old, b.next, t.Pair) &&
		!slices.ContainsFunc(b.pairs, func(other compare.Pair) bool { return other.Old == t.Old && other != t.Pair }) {
		t.Stored[compare.Old], b.since[t.Old.Name] = true, since.Position
		b.remarks[t] = append(b.remarks[t], fmt.Sprintf("only the alerts count that were raised since this version took effect, at %s", since.Time))
	}
	return nil
}

// listener is the sink of one side's rehearsal.
type listener struct {
	unheard
	*Backtest
	side      compare.Side
	rehearsal *rehearsal
}

func (l *listener) Emitted(from *strategy.Strategy, e *event.Event) {
	if l.side == compare.Old || l.rehearsal.at >= l.since[from.Name] {
		l.tallies.Add(l.side, e)
	}
}

func (b *Backtest) rehearse(side compare.Side, names []string, now *moment) (*rehearsal, error) {
	v, sink := b.version(side), &listener{Backtest: b, side: side}
	r, err := b.node.rehearse(v.Project, v.Engine, names, sink)
	if err != nil {
		return nil, err
	}
	for _, s := range r.engine.Strategies() {
		name := s.Name
		if i := slices.IndexFunc(b.pairs, func(p compare.Pair) bool { return p.Of(side) == v.Engine.Strategy(name) }); i >= 0 {
			name = cmp.Or(b.pairs[i].Old, s).Name // A successor is emptied where its forerunner was.
		}
		for _, at := range now.of[name].restarts {
			r.restartAt(s, at)
		}
	}
	sink.rehearsal, r.prepare = r, func(e *event.Event) bool {
		if e.History && b.request.History {
			e.History, r.stored = false, nil
		}
		return true
	}
	if side == compare.New {
		err = b.tryEdits(r, now)
	}
	return r, err
}
