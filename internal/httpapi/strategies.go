package httpapi

import (
	"context"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/mesh"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/strategy"
)

// Strategy is what a strategy has done, and where it stands.
type Strategy struct {
	Name       string         `json:"name"`
	From       []string       `json:"from"`
	Emits      string         `json:"emits"`
	Shadow     bool           `json:"shadow"`
	State      string         `json:"state" enum:"running,stopped,behind"`
	Message    string         `json:"message,omitempty" doc:"Why it is stopped, or what it waits for."`
	Counts     StrategyCounts `json:"counts"`
	Progress   Progress       `json:"progress"`
	Timing     Timing         `json:"timing"`
	Steps      []Step         `json:"steps"`
	Keys       int            `json:"keys" doc:"How many keys it has state for."`
	StateBytes int64          `json:"stateBytes" doc:"Its size at its last checkpoint."`

	NeedsAdvance bool     `json:"needsAdvance" doc:"Its input is a batch, and what is due waits for the next one or for an advance."`
	Warming      *Warming `json:"warming,omitempty" doc:"Its next version is being warmed, while this one runs."`
	PartialFrom  string   `json:"partialFrom,omitempty" format:"date-time" doc:"Its state was warmed without the events before this, which retention had removed."`
}

// Warming is how far a strategy's next version has caught up.
type Warming struct {
	Strategy string `json:"strategy"`
	Change   string `json:"change"`
	ChangeProgress
}

// Timing is where a strategy stands in time.
type Timing struct {
	Ordered   bool   `json:"ordered" doc:"It holds events until the watermark reaches them."`
	Live      bool   `json:"live" doc:"Its input is live, so silence closes its windows."`
	Watermark string `json:"watermark,omitempty" format:"date-time"`
	Released  string `json:"released,omitempty" format:"date-time"`
	Held      int    `json:"held"`
	Next      string `json:"next,omitempty" format:"date-time" doc:"Its first held event or deadline."`
}

// Step counts the rows that have entered and left one step.
type Step struct {
	Step string `json:"step"`
	In   uint64 `json:"in"`
	Out  uint64 `json:"out"`
}

// Strategies lists the strategies, each after those that it reads.
type Strategies struct {
	Strategies []Strategy `json:"strategies"`
	Warming    []Warming  `json:"warming,omitempty" doc:"All that are being warmed, with the new ones that do not run yet."`
}

// Note is a strategy's word on a row that did not go through it in full.
type Note struct {
	ID       string `json:"id"`
	Strategy string `json:"strategy"`
	Step     string `json:"step,omitempty"`
	Outcome  string `json:"outcome" enum:"late,noKey,suppressed,failed"`
	EventID  string `json:"eventId,omitempty" doc:"A window's summary or a match at a deadline has none."`
	Time     string `json:"time,omitempty" format:"date-time" doc:"The row's."`
	At       string `json:"at" format:"date-time" doc:"When the strategy took it."`
	Emission string `json:"emission,omitempty" format:"date-time" doc:"The time of the event that suppressed it."`
	Error    string `json:"error,omitempty"`
}

// Notes is a page of notes, newest first.
type Notes struct {
	Notes []Note `json:"notes"`
	Cursor
}

type notesInput struct {
	Named
	Outcome string `query:"outcome" required:"true" enum:"late,noKey,suppressed,failed"`
	Page
}

type notesQuery struct {
	Strategy string
	Outcome  strategy.Outcome
}

// A command is an operator's, for a strategy in all partitions. One without an actor is a repeat, and not for the audit log.
type command struct {
	Actor, Strategy string
	To              event.Time
}

// Advance says that no more events up to a time will come.
type Advance struct {
	To string `json:"to" minLength:"1" doc:"A time that is not in the future."`
}

func (a *API) routeStrategies() {
	const one = "/v1/strategies/{name}"
	handle(a, route{id: "listStrategies", pattern: "GET /v1/strategies", who: readers, summary: "List the strategies"},
		func(x *exchange, _ *none) (Strategies, error) { return a.strategies(x.context()) })
	handle(a, route{id: "getStrategy", pattern: "GET " + one, who: readers, summary: "Get a strategy's state and counts"},
		func(x *exchange, in *Named) (Strategy, error) { return a.strategy(x.context(), in.Name) })
	notes := defineList(a, "api.notes", a.notes)
	handle(a, route{id: "listNotes", pattern: "GET " + one + "/notes", who: readers, summary: "List the rows with one outcome"},
		func(x *exchange, in *notesInput) (page Notes, err error) {
			page.Notes, page.Cursor, err = notes.page(x, notesQuery{in.Name, *valueNamed(in.Outcome, strategy.Failed)}, true, in.Page)
			return page, err
		})
	for _, action := range []struct {
		verb, summary string
		do            func(actor, name string) error
	}{
		{"stop", "Pause a strategy, which keeps its state", a.node.Stop},
		{"continue", "Let a strategy catch up from where it stopped", a.node.Continue},
		{"restart", "Empty a strategy, and run it from the next event on", a.node.Restart},
	} {
		call := mesh.Define(a.mesh, "api."+action.verb, func(_ context.Context, in command) (none, error) {
			return none{}, action.do(in.Actor, in.Strategy)
		})
		handle(a, route{id: action.verb + "Strategy", pattern: "POST " + one + "/" + action.verb, who: operators, summary: action.summary},
			func(x *exchange, in *Named) (Strategy, error) {
				if err := a.command(x.context(), call, command{Actor: x.token.Name, Strategy: in.Name}); err != nil {
					return Strategy{}, err
				}
				return a.strategy(x.context(), in.Name)
			})
	}
	advance := mesh.Define(a.mesh, "api.advance", func(_ context.Context, in command) (none, error) {
		return none{}, a.node.Advance(in.Actor, in.Strategy, in.To)
	})
	handle(a, route{
		id: "advanceStrategy", pattern: "POST " + one + "/advance", who: operators, summary: "Release a strategy, and those that it reads, up to a time",
	}, func(x *exchange, in *struct {
		Named
		Body Advance
	},
	) (Strategy, error) {
		if err := a.advance(x, advance, in.Name, in.Body); err != nil {
			return Strategy{}, err
		}
		return a.strategy(x.context(), in.Name)
	})
	handle(a, route{id: "advanceAll", pattern: "POST /v1/advance", who: operators, summary: "Release every running strategy up to a time"},
		func(x *exchange, in *struct{ Body Advance }) (Strategies, error) {
			if err := a.advance(x, advance, "", in.Body); err != nil {
				return Strategies{}, err
			}
			return a.strategies(x.context())
		})
}

// command has every partition carry one out, after all that was acknowledged before.
func (a *API) command(ctx context.Context, call *mesh.Call[command, none], c command) error {
	err := a.settle(ctx)
	if err == nil { // A caller who leaves must not leave it half done.
		_, err = call.All(context.WithoutCancel(ctx), c)
	}
	return err
}

func (a *API) advance(x *exchange, call *mesh.Call[command, none], name string, body Advance) error {
	to, err := parseTime("to", body.To, event.End)
	if err != nil {
		return err
	} else if to == event.End {
		return invalid("to is blank: give a time")
	}
	rounds := 1
	if a.mesh.Divided() { // A strategy can go only as far as it has heard that those which it reads have gone.
		rounds = max(rounds, a.node.Edition().ChainLength(name))
	}
	for c := (command{x.token.Name, name, to}); rounds > 0; rounds, c.Actor = rounds-1, "" {
		if err := a.command(x.context(), call, c); err != nil {
			return err
		}
	}
	return a.settle(x.context())
}

func (a *API) strategies(ctx context.Context) (Strategies, error) {
	sum, err := a.totals(ctx)
	if err != nil {
		return Strategies{}, err
	}
	return a.strategiesOf(sum.Stats), nil
}

func (a *API) strategiesOf(stats *node.Stats) Strategies {
	var warming []Warming
	if w := a.registry.Warming(); w != nil {
		warming = each(w.Strategies, func(name string) Warming { return Warming{name, idText(w.Change), ChangeProgress(w.Progress)} })
	}
	return Strategies{each(stats.Strategies, func(s node.StrategyStats) Strategy {
		one := Strategy{
			Name: s.Name, From: s.From, Emits: s.Emits, Shadow: s.Shadow, State: s.State, Message: s.Message, NeedsAdvance: s.NeedsAdvance,
			Counts: strategyCountsOf(s), Progress: progressOf(s), Keys: s.Keys, StateBytes: s.StateBytes,
			Timing: Timing{s.Ordered, s.Live, timeText(s.Watermark), timeText(s.Released), s.Held, timeText(s.Next)},
			Steps:  each(s.Steps, func(step strategy.StepCount) Step { return Step(step) }),
		}
		if i := slices.IndexFunc(warming, func(w Warming) bool { return w.Strategy == s.Name }); i >= 0 {
			one.Warming = &warming[i]
		}
		if effect, partial := a.registry.Partial(s.Name); partial {
			one.PartialFrom = timeText(effect.PartialFrom)
		}
		return one
	}), warming}
}

func (a *API) strategy(ctx context.Context, name string) (Strategy, error) {
	all, err := a.strategies(ctx)
	if err != nil {
		return Strategy{}, err
	}
	for _, s := range all.Strategies {
		if s.Name == name {
			return s, nil
		}
	}
	return Strategy{}, notFound("strategy", name, each(all.Strategies, func(s Strategy) string { return s.Name }))
}

func (a *API) notes(ctx context.Context, v view, in listing[notesQuery]) (stretch[Note], error) {
	var notes []node.Note
	err := a.node.Notes(ctx, in.Query.Strategy, in.Query.Outcome, in.After, func(n node.Note) bool {
		notes = append(notes, n)
		return len(notes) <= in.Limit
	})
	return stretchOf(notes, in.Limit, func(n node.Note) entry[Note] { return entry[Note]{n.At, n.ID, v.note(n)} }), err
}

func (v view) note(n node.Note) Note {
	note := Note{
		ID: idText(n.ID), Strategy: n.Strategy, Step: n.Step, Outcome: n.Outcome.String(), EventID: v.eventID(n.EventID),
		Time: timeText(n.Time), At: timeText(n.At), Error: v.ownError(n.Error),
	}
	if n.Outcome == strategy.Suppressed {
		note.Emission = timeText(n.Emission)
	}
	return note
}
