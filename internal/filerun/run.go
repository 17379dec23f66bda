// Package filerun runs a project's strategies over files.
//
// It works in two passes. The first decodes the files on every core and sorts
// the rows by time, keeping only the fields that can change a result. The second
// merges them into the engine, which has one core, while the others encode and
// write its output. Order is kept at every hand-over, so the output
// does not depend on the number of cores.
package filerun

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
	"example.com/eddy/internal/timesort"
)

// Input is one file of bare payloads.
type Input struct {
	Name    string // As messages show it.
	Event   string
	Dialect codec.Dialect
	Open    func() (io.ReadCloser, error)
}

// Options say how a run ends and what it prints.
type Options struct {
	Format Format
	// Only is the one emitted event to print, or "" for all but those of shadow strategies.
	Only string
	// Until moves the clock on after the last event, if it is not nil.
	Until *event.Time
	// Flush emits the count windows that are not full at the end.
	Flush   bool
	TempDir string
}

// Progress can be read while a run goes on.
type Progress struct {
	// Bytes and Rows have been read; Done of the Sorted rows have been through the strategies.
	Bytes, Rows, Sorted, Done atomic.Int64
}

// Run is one run of a project.
type Run struct {
	Progress Progress

	engine  *engine.Engine
	inputs  []*input
	options Options
	reports *bufio.Writer
	printer *printer
	summary Summary
}

// New prepares one run of a project that has no mistakes.
func New(p *project.Project) *Run {
	r := new(Run)
	r.engine, _ = engine.Compile(p, sink{r})
	r.engine.ExpectOrder()
	return r
}

// Do writes emitted events to out, and a line for each bad row to reports. An
// error means that the results are missing or cut short.
func (r *Run) Do(inputs []Input, options Options, out, reports io.Writer) (*Summary, error) {
	r.options, r.reports = options, bufio.NewWriter(reports)
	defer r.reports.Flush()
	sorter := timesort.New(options.TempDir, timesort.RunBytes)
	defer sorter.Close()
	for _, in := range inputs {
		if err := r.read(in, sorter); err != nil {
			return nil, fmt.Errorf("%s: %w", in.Name, err)
		}
	}
	_ = r.reports.Flush() // Rows that could not be read are reported before any result.
	until := sorter.Last()
	if options.Until != nil {
		if *options.Until < until {
			return nil, fmt.Errorf("--until %s is before the last event, at %s: it can only move the clock on", *options.Until, until)
		}
		until = *options.Until
	}

	group, ctx := errgroup.WithContext(context.Background())
	r.printer = newPrinter(ctx, r.engine, options, out)
	group.Go(r.printer.print)
	group.Go(func() error {
		defer r.printer.close()
		if err := r.feed(ctx, sorter); err != nil {
			return err
		}
		r.summarise(r.engine.Finish(until, options.Flush))
		return nil
	})
	return &r.summary, group.Wait()
}

func (r *Run) receive(events []event.Event) {
	r.engine.Warm(events)
	for i := range events {
		e := &events[i]
		verdict := r.engine.Receive(e)
		in, line := r.origin(e.Origin)
		in.Counts[verdict.Status]++
		if len(verdict.Messages) > 0 {
			r.reportRow(in, line, verdict.Status, codec.Problems(verdict.Messages))
		}
	}
	r.Progress.Done.Add(int64(len(events)))
}

// An event's Origin is its line, and below that the number of its input.
const inputBits = 20

// MaxInputs is how many files one run can read.
const MaxInputs = 1 << inputBits

func (r *Run) origin(origin uint64) (in *input, line int) {
	return r.inputs[origin%MaxInputs], int(origin >> inputBits)
}

func (r *Run) reportRow(in *input, line int, status event.Status, cause error) {
	r.report(fmt.Sprintf("%s:%d: %s: %v\n", in.Name, line, status, cause))
}

// report writes only whole lines, since results may be going to the same place.
func (r *Run) report(line string) {
	if len(line) > r.reports.Available() {
		_ = r.reports.Flush() // The exit status tells of bad rows even where their reports cannot be written.
	}
	_, _ = r.reports.WriteString(line)
}

// sink is the run as the engine sees it.
type sink struct{ *Run }

func (s sink) Emitted(from *strategy.Strategy, e *event.Event) {
	if s.options.prints(from, e.Definition) {
		s.printer.add(e)
	}
}

func (s sink) Note(n *strategy.Note) {
	if n.Outcome != strategy.Failed && n.Outcome != strategy.Late {
		return
	}
	place := ""
	if n.Event != nil && n.Event.Origin != 0 {
		in, line := s.origin(n.Event.Origin)
		place = fmt.Sprintf("%s:%d: ", in.Name, line)
	}
	s.report(place + n.String() + "\n")
}
