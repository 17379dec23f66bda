package node

import (
	"cmp"
	"context"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/pipeline"
	"example.com/eddy/internal/store"
	"example.com/eddy/internal/wire"
)

// A reading goes through the journal once, for any number of rehearsals. All cores unpack
// and decode it, a batch each, and they take turns at playing their batches in order.
type reading struct {
	node       *Node
	rehearsals []*rehearsal
	// heard names the events whose stored alerts go to hear, shadows' too. They are lent.
	heard []string
	hear  func(*shaped)
	// lends says that nothing keeps an event's strings past its turn, so that their memory can be used again.
	lends bool
	// played, if not nil, is called after each batch, with its last position.
	played func(position uint64) error
}

// wanted is an event that a reading has a use for.
type wanted struct {
	name        string
	read, heard bool
	reread      bool // The bytes that were sent are wanted too.
}

func (g *reading) wanted() (all []wanted) {
	of := func(name string) *wanted {
		if i := slices.IndexFunc(all, func(w wanted) bool { return w.name == name }); i >= 0 {
			return &all[i]
		}
		all = append(all, wanted{name: name})
		return &all[len(all)-1]
	}
	for _, r := range g.rehearsals {
		for name := range r.read {
			w := of(name)
			w.read, w.reread = true, w.reread || r.upgrades.rereads(name, g.node.Edition().shapes.byNumber)
		}
	}
	for _, name := range g.heard {
		of(name).heard = true
	}
	return all
}

// run reads the records in (after, until], which are committed. The rehearsals have had those before.
func (g *reading) run(ctx context.Context, after, until uint64) (err error) {
	if until > after {
		wanted := g.wanted()
		err = g.node.store.Stretches(after, until, func(take func(*store.Stretch) error) error {
			return pipeline.Run(func() pipeline.Job {
				return &readingJob{reading: g, take: take, stopped: ctx.Err, batch: batch{node: g.node, wanted: wanted}}
			})
		})
	}
	for _, r := range g.rehearsals {
		if r.position = max(r.position, until); err == nil {
			r.abroad.reach(until)
			r.takeCues(until + 1)
		}
		err = cmp.Or(err, r.err)
	}
	return err
}

type readingJob struct {
	*reading
	take    func(*store.Stretch) error
	stopped func() error
	stretch store.Stretch
	batch   batch
}

func (j *readingJob) Take() error { return j.take(&j.stretch) }

func (j *readingJob) Work() {
	if j.batch.reset(); j.lends {
		j.batch.text = slices.Grow(j.batch.text[:0], lentTextBytes)
	}
	err := j.stretch.Records(j.batch.add)
	j.batch.err = cmp.Or(j.batch.err, err)
}

func (j *readingJob) Commit() error {
	b := &j.batch
	if err := cmp.Or(b.err, j.stopped()); err != nil || len(b.entries) == 0 {
		return err
	}
	for _, r := range j.rehearsals {
		if r.play(b); r.err != nil {
			return r.err
		}
	}
	for i := range b.alerts {
		j.hear(&b.alerts[i])
	}
	if j.played == nil {
		return nil
	}
	return j.played(b.entries[len(b.entries)-1].position)
}

// A batch is records, decoded as far as they are wanted. Its memory is used again, but for its events' strings.
type batch struct {
	node   *Node
	wanted []wanted

	entries []entry
	// events are those from outside, and alerts those that strategies have emitted.
	events, alerts []shaped
	signals        []fed // Advances, downtimes, backlogs and what was heard.
	bytes          uint64
	err            error

	values  []event.Value
	headers []event.Header
	text    []byte
}

type entry struct {
	position uint64
	arrival  event.Time
	// wanted numbers an accepted event that is read, or is -1.
	wanted int32
	kind   store.Kind
	// Each says that it is the next of those in the batch.
	event, signal bool
}

// shaped is an event under the definition that it was stored with.
type shaped struct {
	event.Event
	shape int
	live  bool
	// stored is the shape's number and the event, in wire form.
	stored []byte
	// raw and form are as in [Stored], if they are wanted.
	raw, form []byte
}

// textBytes is how much memory is taken at once for the strings of events. lentTextBytes is enough for most batches.
const textBytes, lentTextBytes = 32 << 10, 256 << 10

func (b *batch) reset() {
	b.entries, b.events, b.alerts, b.signals, b.bytes = b.entries[:0], b.events[:0], b.alerts[:0], b.signals[:0], 0
	b.values, b.headers = b.values[:0], b.headers[:0]
}

// add takes a record that is lent.
func (b *batch) add(record *store.Record) {
	next := entry{position: record.Position, arrival: record.Arrival, wanted: -1, kind: record.Kind}
	b.bytes += uint64(len(record.Body))
	switch record.Kind {
	case store.Event, unseen, visitor:
		i := slices.IndexFunc(b.wanted, func(w wanted) bool { return w.name == record.Name })
		if i < 0 || record.Status != event.Accepted {
			break
		}
		if b.wanted[i].read && record.Kind != unseen {
			next.wanted = int32(i)
		}
		if record.Kind == visitor || makerOf(record) != Strategy { // What strategies have emitted here is emitted anew.
			if next.event = next.wanted >= 0; next.event {
				b.events = b.decode(b.events, record, b.wanted[i].reread)
			}
		} else if b.wanted[i].heard && (record.Kind == store.Event || slices.Contains(record.Tags, shadowTag)) {
			b.alerts = b.decode(b.alerts, record, false)
		}
	case advance, downtime, backlog, heard:
		signal, err := readSignal(record)
		b.signals, next.signal, b.err = append(b.signals, signal), true, cmp.Or(b.err, err)
	}
	b.entries = append(b.entries, next)
}

// decode appends a record's event, and of what was stored beside it at most the bytes that were sent.
func (b *batch) decode(to []shaped, record *store.Record, withBytes bool) []shaped {
	if cap(b.text)-len(b.text) < len(record.Body) {
		b.text = make([]byte, 0, max(textBytes, len(record.Body)))
	}
	body := append(b.text, record.Body...)[len(b.text):]
	r := wire.NewReader(body)
	_, live := readMaker(&r)
	start := r.Offset()
	shapes := b.node.Edition().shapes.byNumber
	shape := r.Index(len(shapes))
	d, used := shapes[shape], len(b.values)
	b.values = slices.Grow(b.values, len(d.Fields))[:used+len(d.Fields)]
	b.headers = slices.Grow(b.headers, 1)
	to = slices.Grow(to, 1)[:len(to)+1]
	e := &to[len(to)-1]
	r.EventInto(&e.Event, d, b.values[used:len(b.values):len(b.values)], &b.headers[:len(b.headers)+1][len(b.headers)])
	if e.shape, e.live, e.stored = shape, live && record.Kind == visitor, body[start:r.Offset()]; e.Header != nil {
		b.headers = b.headers[:len(b.headers)+1]
	}
	if e.raw, e.form = nil, nil; withBytes {
		e.raw, e.form = r.Bytes(), r.Bytes()
	}
	if b.text = b.text[:len(b.text)+r.Offset()]; r.Err() != nil {
		b.err = cmp.Or(b.err, damaged(record, &r))
	}
	return to
}
