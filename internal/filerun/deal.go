package filerun

import (
	"cmp"
	"context"
	"encoding/binary"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/timeline"
	"example.com/eddy/internal/timesort"
	"example.com/eddy/internal/wire"
)

// The longer an epoch is, the more rows share each fetch of a key's state. Its input and
// output together aim for epochBytesPerKey for each key that has state, within these bounds.
const (
	epochBytesPerKey             = 400
	minEpochBytes, maxEpochBytes = 2 << 20, 40 << 20
	// firstEpochBytes is small, because nothing is known yet of how much each row prints.
	firstEpochBytes = 16 << 10
)

// epoch is a stretch of the sorted input, and what comes of it.
type epoch struct {
	// work has an entry for each shard, and a last one for the rows that were not admitted.
	work   []work
	rows   int
	dealt  int64      // Bytes.
	until  event.Time // Where the clock stands at its end.
	finish bool       // The input has ended.
}

// work is one shard's part of an epoch.
type work struct {
	// input is events: each its time and its ID in 8 bytes, and then its packed row.
	input, output   chain
	events, printed int
}

// stampBytes is the size of an event's time and ID.
const stampBytes = 16

// sizeNextEpoch goes by one that has just run.
func (r *Run) sizeNextEpoch(e *epoch) {
	keys, bytes := 0, e.dealt+1
	for i, s := range r.shards {
		bytes += int64(e.work[i].printed)
		for _, one := range s.engine.Strategies() {
			keys += one.Keys()
		}
	}
	aim := int64(min(max(keys*epochBytesPerKey, minEpochBytes), maxEpochBytes))
	r.epochInput.Store(min(aim*e.dealt/bytes, 4*e.dealt))
}

// deal admits the sorted rows, and deals them out to the shards an epoch at a time.
func (r *Run) deal(ctx context.Context, sorter *timesort.Sorter, until event.Time, dealt chan<- *epoch) error {
	d, limit := dealer{Run: r, refusals: printer{pool: &r.pool}}, int64(firstEpochBytes)
	var e *epoch
	begin := func() {
		e = &epoch{work: make([]work, len(r.shards)+1)}
		d.refusals.to = &e.work[len(r.shards)]
	}
	pass := func(until event.Time) bool {
		d.refusals.flush()
		e.until = until
		dealt <- e
		begin()
		limit = max(r.epochInput.Load(), firstEpochBytes)
		return ctx.Err() == nil
	}
	begin()
	err := sorter.Merge(func(t event.Time, body []byte) bool {
		d.deal(e, t, body)
		return e.dealt < limit || pass(t)
	})
	if err == nil && ctx.Err() == nil && pass(until) {
		e.until, e.finish = until, true
		dealt <- e
	}
	return cmp.Or(err, ctx.Err())
}

type dealer struct {
	*Run
	refusals printer
	event    event.Event // Scratch, like the rest.
	row      []byte
}

func (d *dealer) deal(e *epoch, t event.Time, row []byte) {
	in := d.inputs[binary.LittleEndian.Uint64(row)%MaxInputs]
	e.rows++
	id, status := uint64(0), event.Accepted
	if in.screened {
		status, row = d.screen(in, t, row)
		id = d.event.ID
	} else {
		id = d.whole.NextID()
	}
	size := stampBytes + len(row)
	if in.Counts[status]++; status != event.Accepted || len(in.parts) == 0 {
		e.dealt += int64(size)
		return
	}
	for i, p := range in.parts {
		w := &e.work[p.first+int(row[originBytes+i])&(p.shards-1)]
		w.events++
		e.dealt += int64(size)
		w.input.room(&d.pool, size)
		w.input.last = append(wire.AppendWord(wire.AppendTime(w.input.last, t), id), row...)
	}
}

// screen admits an event, and returns its row with the values that enrichment has added.
func (d *dealer) screen(in *input, t event.Time, row []byte) (event.Status, []byte) {
	ev, packed := &d.event, wire.NewReader(row)
	origin := packed.Word()
	packed.Skip(len(in.parts))
	*ev = event.Event{Definition: in.definition, Time: t, Data: append(ev.Data[:0], make([]event.Value, len(in.definition.Fields))...)}
	in.unpack(&packed, t, ev.Data)
	d.whole.Advance(t)
	verdict := d.whole.Admit(ev, nil, 0)
	if len(verdict.Messages) > 0 {
		d.refusals.begin(timeline.Place{Time: t, Seq: eventSeq(ev.ID, 0)})
		d.refusals.text = d.appendBadRow(d.refusals.text, origin, verdict.Status, codec.Problems(verdict.Messages))
		d.refusals.end(reportLine)
	}
	d.row = wire.AppendValues(append(d.row[:0], row...), ev.Data[in.definition.Sent:])
	return verdict.Status, d.row
}
