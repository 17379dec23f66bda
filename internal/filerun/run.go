// Package filerun runs a project's strategies over files.
//
// It works in two passes. The first decodes the files on every core and sorts
// the rows by time, keeping only the rows and fields that can change a result.
//
// The second goes through the sorted rows an epoch at a time. One goroutine
// admits them and deals them out to shards: engines that each have some of the
// strategies, and where these allow it, some of the keys. The cores take one
// shard after another, so a shard's state stays in the cache while it works. Each
// line that a shard prints has a place that does not depend on how the work was
// divided, and merging by it gives the same output for any number of cores.
package filerun

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/project"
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

	// strategies, if not nil, are those whose events are printed, shadows too.
	strategies []string
}

// Progress can be read while a run goes on.
type Progress struct {
	// Bytes and Rows have been read; Done of the Sorted rows have been through the strategies.
	Bytes, Rows, Sorted, Done atomic.Int64
}

// Run is one run of a project.
type Run struct {
	Progress Progress

	project *project.Project
	// whole admits the events. Its own strategies never get any.
	whole   *engine.Engine
	parts   []*part
	shards  []*shard
	inputs  []*input
	options Options
	layout  layout
	reports io.Writer
	last    event.Time // The greatest time of any row.
	pool    blocks
	// epochInput is how many bytes of input the next epoch should have.
	epochInput atomic.Int64
}

// New prepares one run of a project that has no mistakes.
func New(p *project.Project) *Run {
	r := &Run{project: p, last: event.Beginning}
	r.whole, _ = engine.Compile(p, nil)
	r.parts = partsOf(r.whole)
	return r
}

// Do writes emitted events to out, and a line for each bad row to reports. An
// error means that the results are missing or cut short.
func (r *Run) Do(inputs []Input, options Options, out, reports io.Writer) (*Summary, error) {
	r.options, r.layout, r.reports = options, newLayout(r.whole, options), reports
	sorter := timesort.New(options.TempDir, timesort.RunBytes)
	defer sorter.Close()
	for _, in := range inputs {
		if err := r.read(in, sorter); err != nil {
			return nil, fmt.Errorf("%s: %w", in.Name, err)
		}
	}
	until := r.last
	if options.Until != nil {
		if *options.Until < until {
			return nil, fmt.Errorf("--until %s is before the last event, at %s: it can only move the clock on", *options.Until, until)
		}
		until = *options.Until
	}
	r.makeShards(r.Progress.Sorted.Load())

	dealt, ran := make(chan *epoch), make(chan *epoch)
	group, ctx := errgroup.WithContext(context.Background())
	group.Go(func() error {
		defer close(dealt)
		return r.deal(ctx, sorter, until, dealt)
	})
	group.Go(func() error {
		defer close(ran)
		for e := range dealt {
			r.runShards(e)
			select {
			case ran <- e:
			case <-ctx.Done():
			}
		}
		return nil
	})
	group.Go(func() error { return r.write(out, ran) })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return r.summary(), nil
}

// An event's Origin is its line, and below that the number of its input.
const inputBits = 20

// MaxInputs is how many files one run can read.
const MaxInputs = 1 << inputBits

// appendPlace appends "file:line: ".
func (r *Run) appendPlace(b []byte, origin uint64) []byte {
	return fmt.Appendf(b, "%s:%d: ", r.inputs[origin%MaxInputs].Name, origin>>inputBits)
}

func (r *Run) appendBadRow(b []byte, origin uint64, status event.Status, cause error) []byte {
	return fmt.Appendf(r.appendPlace(b, origin), "%s: %v\n", status, cause)
}

// report writes whole lines. The exit status tells of bad rows even where their reports cannot be written.
func (r *Run) report(lines []byte) {
	if len(lines) > 0 {
		_, _ = r.reports.Write(lines)
	}
}
