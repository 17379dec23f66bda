// Package trial sends events to a strategy that need not be saved, and tells what each step did with them.
//
// A trial has an engine of its own, which starts empty and goes by a simulated
// clock. It reads the rows of live tables, writes nothing, and runs no agent.
package trial

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
	"example.com/eddy/internal/suggest"
)

const (
	maxTime = 10 * time.Second
	// maxMembers is how many of a window's rows a step lists, and maxRows how many rows a trial shows in all.
	maxMembers = 100
	maxRows    = 250_000
	// maxDataBytes bounds the data of all steps. Every step of a strategy shows it again.
	maxDataBytes = 512 << 10
)

// Request is a trial to run.
type Request struct {
	Project  *project.Project // It has no mistakes.
	Strategy string
	// Start is where the clock starts or, if it is [event.Beginning], as in a test.
	Start event.Time
	Steps []Step
	// Rows returns what finds the live rows of a table by their keys.
	Rows func(*strategy.Table, *project.Table) (func(key []byte) ([]event.Value, error), error)
}

// Step has one of Send, Advance and Rows. Data is a JSON object, or nil for an empty one.
type Step struct {
	Send, Advance, Rows string
	Data                []byte
}

// Trial is what came of one.
type Trial struct {
	Now   event.Time
	Steps []Result
	// Test is the YAML of a test that repeats it, or a comment that says why there is none.
	Test string
}

// Result is what came of one step.
type Result struct {
	EventID uint64 // 0 unless it sent one.
	engine.Verdict
	Time    event.Time
	Turns   []*strategy.Turn
	Emitted []*event.Event
	Waiting int // How many events ordered strategies hold after it.
}

// Refusal says what is wrong with a request.
type Refusal string

func (r Refusal) Error() string { return string(r) }

func refuse(format string, args ...any) error { return Refusal(fmt.Sprintf(format, args...)) }

type run struct {
	Request
	ctx     context.Context //nolint:containedctx // It lives as long as one call.
	engine  *engine.Engine
	subject *strategy.Strategy
	tables  []*table
	result  *Result // Of the current step.
	shown   int     // Rows.
	err     error
}

// Run runs a trial.
func Run(ctx context.Context, request Request) (*Trial, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxTime, refuse("a trial may take %s: send fewer events", maxTime))
	defer cancel()
	r := &run{Request: request, ctx: ctx}
	if err := r.prepare(); err != nil {
		return nil, err
	}
	t := &Trial{Steps: make([]Result, len(r.Steps))}
	for i, step := range r.Steps {
		r.result = &t.Steps[i]
		if err := r.act(step); err != nil {
			return nil, refuse("steps[%d]: %v", i, err)
		}
		if err := errors.Join(r.err, context.Cause(ctx)); err != nil {
			return nil, err
		}
		r.result.Time = r.engine.Now()
		for _, s := range r.engine.Strategies() {
			r.result.Waiting += s.Timing().Held
		}
	}
	t.Now, t.Test = r.engine.Now(), r.test(t)
	return t, nil
}

func (r *run) prepare() error {
	tracer := &strategy.Tracer{MaxMembers: maxMembers, Turn: r.turn, Watch: func(*event.Event, event.Time) bool { return r.err == nil }}
	whole, _ := engine.Traced(r.Project, r, tracer, nil)
	s := whole.Strategy(r.Strategy)
	if s == nil {
		return Refusal(unknown("strategy", r.Strategy, whole.Strategies(), func(s *strategy.Strategy) string { return s.Name }).Error())
	}
	var names []string
	for _, one := range s.Chain() {
		names = append(names, one.Name)
	}
	r.engine = whole.Apart(r.Project, names, r)
	r.subject = r.engine.Strategy(s.Name)
	for _, def := range r.Project.Tables {
		if err := r.addTable(def); err != nil {
			return err
		}
	}
	size, newest := 0, event.Beginning
	for _, step := range r.Steps {
		if size += len(step.Data); size > maxDataBytes {
			return refuse("the data of a trial's steps may be %d KiB: try more with eddy run, or a backtest", maxDataBytes>>10)
		}
		if d := r.engine.Event(step.Send); d != nil {
			if row, err := decode(d.Payload(), len(d.Fields), d.Zone, step.Data); err == nil {
				newest = max(newest, d.TimeOf(row, event.Beginning))
			}
		}
	}
	if r.Start == event.Beginning {
		if r.Start = newest; newest == event.Beginning {
			r.Start = engine.Epoch
		}
	}
	r.engine.Advance(r.Start)
	return nil
}

func unknown[T any](kind, name string, known []T, nameOf func(T) string) error {
	var names []string
	for _, one := range known {
		names = append(names, nameOf(one))
	}
	return errors.New(suggest.Unknown(kind, name, names, ""))
}

func decode(fields event.Schema, slots int, zone *time.Location, data []byte) ([]event.Value, error) {
	if data == nil {
		data = []byte("{}")
	}
	row := make([]event.Value, slots)
	return row, codec.NewDecoder(fields, zone).JSON(data, row)
}

func (r *run) act(step Step) error {
	switch given := slices.DeleteFunc([]string{step.Send, step.Advance, step.Rows}, func(s string) bool { return s == "" }); {
	case len(given) != 1:
		return errors.New("give it one of send, advance and rows")
	case step.Send != "":
		return r.send(step)
	case step.Rows != "":
		return r.write(step)
	}
	length, err := event.ParseDuration(step.Advance)
	if now := r.engine.Now().Add(length); err == nil && length > 0 && now.InRange() {
		r.engine.Advance(now)
		return nil
	}
	return fmt.Errorf("the clock cannot advance by %.100q: give a duration such as 5m", step.Advance)
}

func (r *run) send(step Step) error {
	d := r.engine.Event(step.Send)
	if d == nil {
		return unknown("event", step.Send, r.engine.Events(), func(d *event.Definition) string { return d.Name })
	}
	e := &event.Event{Definition: d, Time: r.engine.Now()}
	var problems []string
	if row, err := decode(d.Payload(), len(d.Fields), d.Zone, step.Data); err != nil {
		problems = []string{err.Error()}
	} else {
		e.Data, e.Time = row, d.TimeOf(row, e.Time)
	}
	r.result.Verdict = r.engine.Admit(e, problems, 0)
	if r.result.EventID = e.ID; r.result.Status == event.Accepted {
		r.engine.Hand(e)
	}
	return nil
}

func (r *run) turn(t *strategy.Turn) {
	r.result.Turns = append(r.result.Turns, t)
	for _, v := range t.Visits {
		r.shown += 1 + len(v.Members)
	}
	if r.shown > maxRows {
		r.err = refuse("a trial may show %d rows, those in windows included: send fewer events", maxRows)
	}
}

// Emitted implements [engine.Sink].
func (r *run) Emitted(_ *strategy.Strategy, e *event.Event) {
	if r.err == nil {
		r.result.Emitted = append(r.result.Emitted, e.Clone())
	}
}

// Note implements [engine.Sink]. The turns say all that notes do.
func (r *run) Note(*strategy.Note) {}
