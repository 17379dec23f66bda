// Package scenario runs the tests that users write for their projects. A test
// runs on a real node, whose disk is in memory and whose clock is simulated.
package scenario

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"example.com/eddy/event"
	"example.com/eddy/internal/agent"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/store"
)

// actor is who a test's changes are put down to.
const actor = "test"

// Run runs one test of a project that has no mistakes. It stops after the first
// step that fails, and returns all that went wrong in that step.
func Run(p *project.Project, test *project.Test) project.Diagnostics {
	r := begin(p, test)
	for i := 0; i < len(test.Steps) && len(r.failures) == 0; i++ {
		if r.act(&test.Steps[i]); r.node != nil {
			r.judge(&test.Steps[i])
		}
	}
	r.close(test.Pos)
	return r.failures
}

func begin(p *project.Project, test *project.Test) *run {
	r := &run{calls: map[string][]observed{}}
	r.options = node.Options{
		Store: store.Options{FS: vfs.NewMem(), Dir: "test", Small: true}, Caller: r,
		Simulation: &node.Simulation{Now: start(p, test), LocalTables: true},
	}
	r.open(test.Pos, p)
	return r
}

// Recorded is what a step could expect: the status of the last event that it sent, and the data of the events emitted.
type Recorded struct {
	Status  event.Status
	Emitted [][]event.Value
}

// Record runs a test that applies nothing, and returns what each step gave of one event, in place of judging that.
func Record(ctx context.Context, p *project.Project, test *project.Test, name string) ([]Recorded, project.Diagnostics) {
	r, steps := begin(p, test), make([]Recorded, len(test.Steps))
	r.recording = true
	for i := 0; i < len(steps) && len(r.failures) == 0; i++ {
		r.status = event.Accepted
		r.act(&test.Steps[i])
		for _, one := range r.emitted(project.Text{Value: name, Pos: test.Pos}) {
			steps[i].Emitted = append(steps[i].Emitted, one.values)
		}
		steps[i].Status, r.expectedTo = r.status, r.node.Head()
		r.check(test.Pos, ctx.Err())
	}
	r.close(test.Pos)
	return steps, r.failures
}

type run struct {
	// While it is recording, it notes the status of what it sends.
	recording bool
	status    event.Status

	options node.Options
	node    *node.Node
	// expectedTo is where the journal stood at the last expect, and calls are those since the last check of them.
	expectedTo uint64
	calls      map[string][]observed
	failures   project.Diagnostics
}

// Call notes a call instead of making it.
func (r *run) Call(_ context.Context, call *agent.Call) (node.Answer, error) {
	r.calls[call.Agent] = append(r.calls[call.Agent], observed{call.Fields, call.Values})
	return node.Answer{}, nil
}

func (r *run) check(at project.Pos, err error) {
	if mistakes, is := err.(project.Diagnostics); is { //nolint:errorlint // The node returns them as they are.
		r.failures = append(r.failures, mistakes...)
	} else if err != nil {
		r.failures.Add(at, 1, err.Error(), "")
	}
}

func (r *run) open(at project.Pos, p *project.Project) {
	r.close(at)
	var err error
	r.node, err = node.Open(p, r.options)
	r.check(at, err)
}

func (r *run) close(at project.Pos) {
	if r.node != nil {
		r.check(at, r.node.Close())
		r.node = nil
	}
}

// start is the test's own, or else the newest time that it sends.
func start(p *project.Project, test *project.Test) event.Time {
	if test.Start != nil {
		return *test.Start
	}
	newest := event.Beginning
	e, _ := engine.Blank(p, nil)
	for _, step := range test.Steps {
		if step.Apply != nil {
			e, _ = engine.Blank(step.Apply.Project, nil)
		}
		for _, data := range step.Data {
			if d := e.Event(step.Send.Value); d != nil {
				newest = max(newest, submission(d, step.Source, data).Event.Time)
			}
		}
	}
	if newest == event.Beginning {
		return engine.Epoch
	}
	return newest
}

func submission(d *event.Definition, source string, data project.Data) node.Submission {
	s := node.Submission{Event: event.Event{Definition: d, Header: &event.Header{Source: source}, Time: node.NoTime}, Raw: data.JSON()}
	row := make([]event.Value, len(d.Fields))
	if err := codec.NewDecoder(d.Payload(), d.Zone).JSON(s.Raw, row); err != nil {
		s.Problems = []string{err.Error()}
	} else {
		s.Event.Data, s.Event.Time = row, d.TimeOf(row, node.NoTime)
	}
	return s
}

func (r *run) act(step *project.TestStep) {
	switch {
	case step.Send.Set():
		for _, data := range step.Data {
			r.send(step, data)
		}
	case step.Rows.Set():
		r.rows(step)
	case step.Advance.Set():
		if now := r.options.Simulation.Now.Add(step.Advance.Value); now.InRange() {
			r.check(step.Pos, r.node.AdvanceClock(now))
		} else {
			r.failures.Add(step.Advance.Pos, 1, "the clock cannot go there: "+event.ErrTimeRange.Error(), "advance by less")
		}
	case step.Restart:
		r.open(step.Pos, r.node.Project())
	case step.Apply != nil:
		_, err := r.node.Apply(context.Background(), node.Change{Project: step.Apply.Project, Author: actor, Links: r.options.Links})
		r.check(step.Pos, err)
	}
}

func (r *run) judge(step *project.TestStep) {
	for _, expected := range step.Expect {
		r.expect(expected)
	}
	for _, expected := range step.Calls {
		r.match(expected, "called", time.UTC, r.calls[expected.Name.Value])
	}
	if step.Expect != nil {
		r.expectedTo = r.node.Head()
	}
	if step.Calls != nil {
		clear(r.calls)
	}
	for _, counts := range step.Counts {
		r.count(counts)
	}
}

func (r *run) send(step *project.TestStep, data project.Data) {
	name := step.Send.Value
	result, err := r.node.Submit(context.Background(), node.Request{
		Submissions: []node.Submission{submission(r.node.Definition(name), step.Source, data)},
	})
	if r.check(data.Pos, err); err == nil && r.recording {
		r.status = result.Receipts[0].Status
	} else if err == nil && result.Receipts[0].Status != step.Status {
		r.failures.Add(data.Pos, 1, fmt.Sprintf("this %s should have the status %s, and got %s", name, step.Status, result.Receipts[0].Status),
			strings.Join(result.Receipts[0].Messages, "; "))
	}
}

func (r *run) rows(step *project.TestStep) {
	table, err := r.node.Table(step.Rows.Value)
	if r.check(step.Pos, err); err != nil {
		return
	}
	decoder := codec.NewDecoder(table.Schema, r.node.Project().Table(table.Name).Zone)
	for _, data := range step.Data {
		row := make([]event.Value, len(table.Schema))
		if err = decoder.JSON(data.JSON(), row); err == nil {
			_, err = r.node.WriteRows(actor, table, [][]event.Value{row}, node.UpsertRows)
		}
		if err != nil {
			r.failures.Add(data.Pos, 1, "this is no row of "+table.Name, err.Error())
		}
	}
}

func (r *run) count(counts project.Counts) {
	stats, err := r.node.Stats()
	r.check(counts.Strategy.Pos, err)
	for _, s := range stats.Strategies {
		if s.Name != counts.Strategy.Value {
			continue
		}
		for _, total := range counts.Totals {
			got, _ := s.Named(total.Name.Value)
			if want, _ := strconv.ParseUint(total.Value.Value, 10, 64); got != want {
				r.failures.At(total.Value, fmt.Sprintf("%s should count %d as %s, and counts %d", s.Name, want, total.Name.Value, got), "")
			}
		}
	}
}
