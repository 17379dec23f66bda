package filerun

import (
	"cmp"
	"context"
	"io"
	"sync/atomic"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/pipeline"
	"example.com/eddy/internal/timesort"
	"example.com/eddy/internal/wire"
)

// input is a file, and how its rows are packed for sorting: the line, the
// input's number, and the values of some slots.
type input struct {
	FileSummary
	number     int
	definition *event.Definition
	slots      []int
	// timeSlot is a field that always equals the time by which the row is sorted, or event.NoSlot.
	timeSlot int
}

func (r *Run) newInput(from Input) *input {
	d := r.engine.Event(from.Event)
	in := &input{FileSummary: FileSummary{Name: from.Name, Event: d.Name}, number: len(r.inputs), definition: d, timeSlot: event.NoSlot}
	for slot, read := range r.engine.Reads(d) {
		switch {
		case slot == d.TimeSlot && !d.Fields[slot].Optional:
			in.timeSlot = slot
		case read:
			in.slots = append(in.slots, slot)
		}
	}
	r.inputs = append(r.inputs, in)
	return in
}

// read decodes one file into the sorter.
func (r *Run) read(from Input, sorter *timesort.Sorter) error {
	file, err := from.Open()
	if err != nil {
		return err
	}
	defer file.Close()
	in := r.newInput(from)
	source, err := codec.Open(r.Progress.Counting(file), in.definition.Payload(), in.definition.Zone, from.Dialect)
	if err != nil {
		return err
	}
	in.TitleLines = source.Skipped()
	return pipeline.Run(func() pipeline.Job {
		return &decodeJob{run: r, in: in, source: source, reader: source.NewReader(), sorter: sorter}
	})
}

// Counting returns a reader of r that adds to p.Bytes.
func (p *Progress) Counting(r io.Reader) io.Reader { return countingReader{r, &p.Bytes} }

type countingReader struct {
	io.Reader
	count *atomic.Int64
}

func (c countingReader) Read(b []byte) (int, error) {
	n, err := c.Reader.Read(b)
	c.count.Add(int64(n))
	return n, err
}

type decodeJob struct {
	run    *Run
	in     *input
	source *codec.Source
	reader *codec.Reader
	sorter *timesort.Sorter

	chunk    codec.Chunk
	block    timesort.Block
	body     []byte
	good     int
	rejected []rejection
}

type rejection struct {
	line  int
	cause error
}

func (j *decodeJob) Take() error { return j.source.Next(&j.chunk) }

func (j *decodeJob) Work() {
	j.block.Reset()
	j.good, j.rejected = 0, j.rejected[:0]
	in, body := j.in, j.body
	for record := range j.reader.Records(&j.chunk) {
		if record.Err != nil {
			j.rejected = append(j.rejected, rejection{record.Line, record.Err})
			continue
		}
		body = wire.AppendLen(wire.AppendLen(body[:0], record.Line), in.number)
		for _, slot := range in.slots {
			body = wire.AppendValue(body, record.Row[slot])
		}
		j.block.Add(in.definition.TimeOf(record.Row, engine.Epoch), body)
		j.good++
	}
	j.body = body
}

func (j *decodeJob) Commit() error {
	for _, bad := range j.rejected {
		j.run.reportRow(j.in, bad.line, event.Rejected, bad.cause)
	}
	j.in.Counts[event.Rejected] += uint64(len(j.rejected))
	j.in.BlankRows += j.chunk.Blank
	j.run.Progress.Rows.Add(int64(j.good + len(j.rejected)))
	j.run.Progress.Sorted.Add(int64(j.good))
	return j.sorter.Add(&j.block)
}

// batchEvents is how many events are unpacked at once: enough to overlap the
// cache misses on their state, and few enough to stay in the cache.
const batchEvents = 128

// batch is events on their way to the engine.
type batch struct {
	events []event.Event
	values []event.Value // The events' data.
}

// feed merges the sorted rows into the engine. Unpacking them on another core
// would cost more in moving them between caches than it saves.
func (r *Run) feed(ctx context.Context, sorter *timesort.Sorter) error {
	var b batch
	err := sorter.Merge(func(t event.Time, body []byte) bool {
		if b.add(r, t, body); len(b.events) < batchEvents {
			return true
		}
		r.receive(b.events)
		b.events, b.values = b.events[:0], b.values[:0]
		return ctx.Err() == nil
	})
	r.receive(b.events)
	return cmp.Or(err, ctx.Err())
}

func (b *batch) add(r *Run, t event.Time, body []byte) {
	packed := wire.NewReader(body)
	line, number := packed.Uint(), packed.Uint()
	in := r.inputs[number]
	b.values = append(b.values, make([]event.Value, len(in.definition.Fields))...)
	data := b.values[len(b.values)-len(in.definition.Fields):]
	for _, slot := range in.slots {
		data[slot] = packed.Value()
	}
	if in.timeSlot != event.NoSlot {
		data[in.timeSlot] = event.TimeValue(t)
	}
	b.events = append(b.events, event.Event{Definition: in.definition, Origin: line<<inputBits | number, Time: t, Arrival: t, Data: data})
}
