// Package scenario runs the tests that users write for their projects, on a simulated clock.
package scenario

import (
	"fmt"
	"strconv"
	"strings"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
)

// Run runs one test of a project that has no mistakes. It stops after the first
// step that fails, and returns all that went wrong in that step.
func Run(p *project.Project, test *project.Test) project.Diagnostics {
	r := &run{project: p, emitted: map[string][]*event.Event{}}
	r.engine, _ = engine.Compile(p, r)
	r.engine.Advance(r.start(test))
	for i := range test.Steps {
		if r.step(&test.Steps[i]); len(r.failures) > 0 {
			break
		}
	}
	return r.failures
}

type run struct {
	project *project.Project
	engine  *engine.Engine
	// emitted and notes are those since the last expect.
	emitted  map[string][]*event.Event
	notes    []note
	failures project.Diagnostics
}

type note struct{ event, text string }

func (r *run) Emitted(_ *strategy.Strategy, e *event.Event) {
	r.emitted[e.Definition.Name] = append(r.emitted[e.Definition.Name], e.Clone())
}

func (r *run) Note(n *strategy.Note) {
	r.notes = append(r.notes, note{n.Strategy.Emits.Name, n.String()})
}

// start is the test's own, or else the newest time that it sends.
func (r *run) start(test *project.Test) event.Time {
	if test.Start != nil {
		return *test.Start
	}
	newest := event.Beginning
	for _, step := range test.Steps {
		if d := r.engine.Event(step.Send.Value); d != nil {
			for _, data := range step.Data {
				if row, err := decode(d, data); err == nil {
					newest = max(newest, d.TimeOf(row, event.Beginning))
				}
			}
		}
	}
	if newest == event.Beginning {
		return engine.Epoch
	}
	return newest
}

func decode(d *event.Definition, data project.Data) ([]event.Value, error) {
	row := make([]event.Value, len(d.Fields))
	return row, codec.NewDecoder(d.Payload(), d.Zone).JSON(data.JSON(), row)
}

func (r *run) step(step *project.TestStep) {
	switch {
	case step.Send.Set():
		for _, data := range step.Data {
			r.send(step, data)
		}
	case step.Rows.Set():
		r.rows(step)
	case step.Advance.Set():
		if now := r.engine.Now().Add(step.Advance.Value); now.InRange() {
			r.engine.Advance(now)
		} else {
			r.failures.Add(step.Advance.Pos, 1, "the clock cannot go there: "+event.ErrTimeRange.Error(), "advance by less")
		}
	case step.Restart:
		state := r.engine.Save()
		r.engine, _ = engine.Compile(r.project, r)
		if err := r.engine.Load(state); err != nil {
			r.failures.Add(step.Pos, 1, err.Error(), "")
		}
	case step.Apply != nil:
		r.failures.Add(step.Pos, len("apply"), "this Eddy cannot change a definition while it runs", "test each version as a project of its own")
	}
	if len(step.Calls) > 0 {
		r.failures.At(step.Calls[0].Name, "this Eddy does not run agents", "")
	}
	for _, expected := range step.Expect {
		r.expect(expected)
	}
	if step.Expect != nil {
		clear(r.emitted)
		r.notes = nil
	}
	for _, counts := range step.Counts {
		r.count(counts)
	}
}

func (r *run) send(step *project.TestStep, data project.Data) {
	d, now := r.engine.Event(step.Send.Value), r.engine.Now()
	row, err := decode(d, data)
	verdict := engine.Verdict{Status: event.Rejected}
	if err != nil {
		verdict.Messages = []string{err.Error()}
	} else {
		verdict = r.engine.Receive(&event.Event{
			Definition: d, Header: &event.Header{Source: step.Source}, Time: d.TimeOf(row, now), Arrival: now, Data: row,
		})
	}
	if verdict.Status != step.Status {
		r.failures.Add(data.Pos, 1, fmt.Sprintf("this %s should have the status %s, and got %s", d.Name, step.Status, verdict.Status),
			strings.Join(verdict.Messages, "; "))
	}
}

func (r *run) rows(step *project.TestStep) {
	table := r.engine.Table(step.Rows.Value)
	table.Remote = false // The test's rows stand in for the connection.
	decoder, row := codec.NewDecoder(table.Schema, r.project.Table(table.Name).Zone), make([]event.Value, len(table.Schema))
	for _, data := range step.Data {
		err := decoder.JSON(data.JSON(), row)
		if err == nil {
			err = table.Upsert(row)
		}
		if err != nil {
			r.failures.Add(data.Pos, 1, "this is no row of "+table.Name, err.Error())
		}
	}
}

func (r *run) count(counts project.Counts) {
	for _, s := range r.engine.Strategies() {
		if s.Name != counts.Strategy.Value {
			continue
		}
		for _, total := range counts.Totals {
			got, _ := s.Counts.Named(total.Name.Value)
			if want, _ := strconv.ParseUint(total.Value.Value, 10, 64); got != want {
				r.failures.At(total.Value, fmt.Sprintf("%s should count %d as %s, and counts %d", s.Name, want, total.Name.Value, got), "")
			}
		}
	}
}
