package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/checked"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
)

// warmEvents is how many events the engine is shown before it takes them.
const warmEvents = 128

// eddyEngine times the engine alone, on one thread, with events that are decoded and in memory.
func (b *bench) eddyEngine(t trial) (_ cost, err error) {
	if t.job, err = t.asItArrives(t.in); err != nil {
		return cost{}, err
	}
	return b.fileToFile(t, enveloped, func(input, output string) (cost, error) {
		project, err := b.project(t.job, t.in, "")
		if !t.check {
			output = ""
		}
		cmd, failure := task{Way: "engine", Project: project, Input: input, Output: output, InOrder: t.in.shape != stragglers}.command()
		if err := errors.Join(err, failure); err != nil {
			return cost{}, err
		}
		spent, err := selfTimed(t.profiled(cmd))
		return cost{wall: spent.wall}, err // Its peak is mostly the input.
	})
}

// decoded is a project and its input.
type decoded struct {
	task
	project *project.Project
	events  []event.Event
}

func (t task) decode() (*decoded, error) {
	p, e, err := checked.Load(t.Project, "")
	if err != nil {
		return nil, err
	}
	file, err := os.Open(t.Input)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	definition := e.Event("Payment")
	source, err := codec.Open(file, definition.Payload(), nil, codec.Dialect{})
	if err != nil {
		return nil, err
	}
	d, newest := &decoded{task: t, project: p}, event.Time(0)
	return d, source.Each(source.NewReader(), func(r *codec.Record) error {
		if r.Err != nil {
			return r.Err
		}
		data := make([]event.Value, len(r.Row))
		for i, value := range r.Row {
			data[i] = value.Clone()
		}
		at := definition.TimeOf(data, 0)
		newest = max(newest, at)
		d.events = append(d.events, event.Event{Time: at, Arrival: newest, Data: data})
		return nil
	})
}

// start returns a new engine, to which the events then belong.
func (d *decoded) start(sink engine.Sink) *engine.Engine {
	e, _ := engine.Compile(d.project, sink) // It has been checked.
	if d.InOrder {
		e.ExpectOrder()
	}
	definition := e.Event("Payment")
	for i := range d.events {
		d.events[i].Definition = definition
	}
	return e
}

func receive(e *engine.Engine, events []event.Event) {
	for batch := range slices.Chunk(events, warmEvents) {
		e.Warm(batch)
		for i := range batch {
			e.Receive(&batch[i])
		}
	}
}

// timeEngine counts the results. To write them takes a second pass, which is not timed.
func (t task) timeEngine() (took time.Duration, err error) {
	d, err := t.decode()
	if err != nil {
		return 0, err
	}
	pass := func(e *engine.Engine) {
		receive(e, d.events)
		e.Finish(e.Now(), false)
	}
	var counted results
	e := d.start(&counted)
	runtime.GC()
	err = profiling(func() error {
		began := time.Now()
		pass(e)
		took = time.Since(began)
		return nil
	})
	if err != nil {
		return took, err
	}
	return took, writeFile(t.Output, func(to io.Writer) error {
		written := results{to: to, encoders: map[*event.Definition]*codec.Encoder{}}
		if pass(d.start(&written)); written.count != counted.count {
			return fmt.Errorf("the timed pass gave %d results, and the second %d", counted.count, written.count)
		}
		return nil
	})
}

// results counts what an engine emits, and writes it too if it has a writer.
type results struct {
	count    int
	to       io.Writer
	encoders map[*event.Definition]*codec.Encoder
}

func (r *results) Emitted(_ *strategy.Strategy, e *event.Event) {
	if r.count++; r.to == nil {
		return
	}
	d := e.Definition
	if r.encoders[d] == nil {
		r.encoders[d] = codec.NewEncoder(d.Fields)
	}
	_, _ = r.to.Write(r.encoders[d].AppendEvent(nil, d.Name, e.Time, e.Data)) // writeFile reports it.
}

func (*results) Note(*strategy.Note) {}
