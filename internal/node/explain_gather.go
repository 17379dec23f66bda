package node

import (
	"bytes"
	"cmp"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/pipeline"
	"example.com/eddy/internal/store"
	"example.com/eddy/internal/wire"
)

// gather returns, in order, the strategy's events in (from, until] that have the part of the key and are not too old to matter.
func (k *keyReplay) gather(from, until uint64) ([]*Stored, error) {
	oldest := k.cutoff
	if k.Habits().ByArrival {
		oldest = event.Beginning
	}
	if k.indexed {
		return k.search(store.Query{Status: new(event.Accepted), From: oldest, To: event.End, After: from}, until)
	}
	return k.scan(from, until, oldest)
}

// keep appends a record's event, if it has the part of the key. The event points into the record.
func (k *keyReplay) keep(events []*Stored, r *store.Record) ([]*Stored, error) {
	e := new(Stored)
	if err := k.node.readEvent(r, e); err != nil || !e.Data[e.Definition.Fields.Index(k.field)].Equal(k.part) {
		return events, err
	}
	if len(events) == maxKeyEvents {
		return events, errUnsure
	}
	return append(events, e), nil
}

func (k *keyReplay) search(query store.Query, until uint64) (events []*Stored, err error) {
	byReference, strays := query, query
	byReference.Reference, strays.Tag = k.part.String(), strayTag
	for _, query := range []store.Query{byReference, strays} {
		failure := k.node.store.Search(k.ctx, query, func(r *store.Record) bool {
			if r.Position > until || r.Kind != store.Event || !k.Reads(r.Name) || query.Tag == "" && slices.Contains(r.Tags, strayTag) {
				return r.Position <= until
			}
			events, err = k.keep(events, r)
			return err == nil
		})
		if err = cmp.Or(err, failure); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(events, func(a, b *Stored) int { return cmp.Compare(a.ID, b.ID) })
	return events, nil
}

// scan reads the journal on all cores. Equal values have equal bytes, so it decodes only the events that have those of the part.
func (k *keyReplay) scan(from, until uint64, oldest event.Time) (events []*Stored, err error) {
	release, err := k.awaitWide()
	if err != nil {
		return nil, err
	}
	defer release()
	sought := wire.AppendValue(nil, k.part)
	err = k.node.store.Stretches(from, until, func(take func(*store.Stretch) error) error {
		return pipeline.Run(func() pipeline.Job {
			return &scanJob{keyReplay: k, next: take, sought: sought, oldest: oldest, events: &events}
		})
	})
	return events, err
}

type scanJob struct {
	*keyReplay
	next   func(*store.Stretch) error
	sought []byte
	oldest event.Time
	events *[]*Stored

	stretch store.Stretch
	likely  []store.Record
	failure error
}

func (j *scanJob) Take() error { return cmp.Or(j.ctx.Err(), j.next(&j.stretch)) }

func (j *scanJob) Work() {
	j.likely = j.likely[:0]
	j.failure = j.stretch.Records(func(r *store.Record) {
		if r.Kind == store.Event && r.Status == event.Accepted && r.Time >= j.oldest && bytes.Contains(r.Body, j.sought) && j.Reads(r.Name) {
			j.likely = append(j.likely, store.Record{Position: r.Position, Status: r.Status, Body: slices.Clone(r.Body)})
		}
	})
}

func (j *scanJob) Commit() error {
	for i := 0; i < len(j.likely) && j.failure == nil; i++ {
		*j.events, j.failure = j.keep(*j.events, &j.likely[i])
	}
	return j.failure
}
