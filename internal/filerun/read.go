package filerun

import (
	"cmp"
	"hash/maphash"
	"io"
	"sync/atomic"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/pipeline"
	"example.com/eddy/internal/timesort"
	"example.com/eddy/internal/wire"
)

// input is a file, and how its rows are packed for sorting: the origin in 8
// bytes, a byte of hash for each of its parts, and the values of some slots.
type input struct {
	// FileSummary lies apart, as it is written for every row while other cores read the rest.
	*FileSummary
	number     int
	definition *event.Definition
	parts      []*part // Those that read it.
	keySlots   [][]int // For each of them.
	screened   bool    // Its events can be refused or enriched.
	slots      []slotRange
	// timeSlot is a field that always equals the time by which the row is sorted, or event.NoSlot.
	timeSlot int
}

// slotRange is neighbouring slots, which are packed in one go.
type slotRange struct{ from, to int }

func (r *Run) newInput(from Input) *input {
	d := r.whole.Event(from.Event)
	in := &input{
		FileSummary: &FileSummary{Name: from.Name, Event: d.Name},
		number:      len(r.inputs), definition: d, screened: r.whole.Screens(d), timeSlot: event.NoSlot,
	}
	for slot, read := range r.whole.Reads(d) {
		switch last := len(in.slots) - 1; {
		case slot == d.TimeSlot && !d.Fields[slot].Optional:
			in.timeSlot = slot
		case read && last >= 0 && in.slots[last].to == slot:
			in.slots[last].to++
		case read:
			in.slots = append(in.slots, slotRange{slot, slot + 1})
		}
	}
	for _, p := range r.parts {
		if slots, reads := p.keySlots[d.Name]; reads {
			in.parts, in.keySlots = append(in.parts, p), append(in.keySlots, slots)
		}
	}
	r.inputs = append(r.inputs, in)
	return in
}

const originBytes = 8

// unpack reads the values of a packed row into data, whose other slots stay as they are.
func (in *input) unpack(packed *wire.Reader, t event.Time, data []event.Value) {
	for _, slots := range in.slots {
		packed.Values(data[slots.from:slots.to])
	}
	if in.timeSlot != event.NoSlot {
		data[in.timeSlot] = event.TimeValue(t)
	}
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
	err = pipeline.Run(func() pipeline.Job {
		return &decodeJob{run: r, in: in, source: source, reader: source.NewReader(), sorter: sorter, sieves: r.newSieves(in)}
	})
	return cmp.Or(source.Check(), err)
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

// keySeed decides which shard gets which key, and so nothing that is printed.
var keySeed = maphash.MakeSeed()

func hashOf(row []event.Value, slots []int) (hash byte) {
	for _, slot := range slots {
		if text := row[slot].Str(); text != "" {
			hash = hash*31 + byte(maphash.Comparable(keySeed, text))
		} else {
			var room [32]byte
			hash = hash*31 + byte(maphash.Bytes(keySeed, wire.AppendValue(room[:0], row[slot])))
		}
	}
	return hash
}

type decodeJob struct {
	run    *Run
	in     *input
	source *codec.Source
	reader *codec.Reader
	sorter *timesort.Sorter
	sieves *sieves

	chunk                   codec.Chunk
	block                   timesort.Block
	reports                 []byte
	good, dropped, rejected int
	last                    event.Time // The greatest of any row that is not rejected.
}

func (j *decodeJob) Take() error { return j.source.Next(&j.chunk) }

func (j *decodeJob) Work() {
	j.block.Reset()
	j.reports, j.good, j.dropped, j.rejected, j.last = j.reports[:0], 0, 0, 0, event.Beginning
	for record := range j.reader.Records(&j.chunk) {
		j.pack(record)
	}
	j.sieves.review(j.good, j.dropped)
}

func (j *decodeJob) pack(record *codec.Record) {
	in := j.in
	origin := uint64(record.Line)<<inputBits | uint64(in.number)
	if record.Err != nil {
		j.reports = j.run.appendBadRow(j.reports, origin, event.Rejected, record.Err)
		j.rejected++
		return
	}
	t := in.definition.TimeOf(record.Row, engine.Epoch)
	if j.last = max(j.last, t); j.sieves.drop(record.Row, t) {
		j.dropped++
		return
	}
	body := wire.AppendWord(j.block.Begin(t), origin)
	for _, slots := range in.keySlots {
		hash := byte(j.good) // Without a key, rows are dealt out in turn.
		if slots != nil {
			hash = hashOf(record.Row, slots)
		}
		body = append(body, hash)
	}
	for _, slots := range in.slots {
		body = wire.AppendValues(body, record.Row[slots.from:slots.to])
	}
	j.block.End(body)
	j.good++
}

func (j *decodeJob) Commit() error {
	j.run.report(j.reports)
	j.in.Counts[event.Rejected] += uint64(j.rejected)
	j.in.Counts[event.Accepted] += uint64(j.dropped)
	j.in.dropped, j.run.last = j.in.dropped+uint64(j.dropped), max(j.run.last, j.last)
	j.in.BlankRows += j.chunk.Blank
	j.run.Progress.Rows.Add(int64(j.good + j.dropped + j.rejected))
	j.run.Progress.Sorted.Add(int64(j.good))
	return j.sorter.Add(&j.block)
}
