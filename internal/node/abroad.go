package node

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/strategy"
)

const (
	// partsWithin is how far apart the parts of one request may have arrived. Within it, events are merged by their times.
	partsWithin = 30 * time.Second
	// A partition that is away is asked again after askPause, for askPatience.
	askPause, askPatience = 250 * time.Millisecond, time.Minute
)

// abroad gives a rehearsal the events of the other partitions, fetched from there, between those of its own journal.
type abroad struct {
	*rehearsal
	ctx     context.Context //nolint:containedctx // It lives as long as one rehearsal.
	cut     *Cut
	ask     Ask
	fetched []uint64
	queues  [][]parcel
	timeOf  func(*parcel) event.Time
}

func (r *rehearsal) routes() (routes []strategy.Route) {
	for _, s := range r.engine.Strategies() {
		routes = append(routes, s.Routes()...)
	}
	return routes
}

// lacksVisitors reports whether the rehearsal needs any that the journal may not have.
func (r *rehearsal) lacksVisitors(live *Edition) bool {
	return slices.ContainsFunc(r.routes(), func(route strategy.Route) bool { return !slices.Contains(live.whole, routeName(route)) })
}

// fetchAbroad comes before the rehearsal's first record.
func (r *rehearsal) fetchAbroad(ctx context.Context, cut *Cut) {
	a := &abroad{
		rehearsal: r, ctx: ctx, cut: cut, ask: Ask{To: r.node.Place().Own}, timeOf: func(p *parcel) event.Time { return p.Arrival },
		fetched: make([]uint64, len(cut.Pulled)), queues: make([][]parcel, len(cut.Pulled)),
	}
	a.ask.Routes, a.ask.Digest = digestOf(r.routes())
	if slices.ContainsFunc(r.engine.Strategies(), func(s *strategy.Strategy) bool { return s.Crosses() && !s.Habits().ByArrival }) {
		a.timeOf = (*parcel).eventTime
	}
	for _, s := range r.engine.Strategies() {
		s.Foresee(cut.Heard)
	}
	r.abroad = a
}

// before gives out the events that come before a record, and reports whether the record itself counts.
// read says that it is the first of stored, and wanted.
func (a *abroad) before(record *entry, read bool, stored []shaped) (counts bool) {
	switch {
	case record.position > a.cut.Position:
		a.reach(record.position)
		return true
	case record.kind == visitor:
		return false
	case record.kind == tick || record.kind == advance: // Rows are written at a tick.
		a.give(func(p *parcel) bool { return p.Arrival <= record.arrival })
	case read && record.event:
		own := a.timeOf(&parcel{Event: stored[0].Event})
		a.give(func(p *parcel) bool {
			return p.Arrival <= record.arrival.Add(-partsWithin) || p.Arrival <= record.arrival.Add(partsWithin) && a.timeOf(p) <= own
		})
	}
	return true
}

// reach gives out all that is left, once the rehearsal has had its own journal up to the cut. It then reads on as any other.
func (a *abroad) reach(position uint64) {
	if a == nil || position < a.cut.Position {
		return
	}
	a.give(func(*parcel) bool { return true })
	a.signal(&fed{kind: heard, heard: a.cut.Heard})
	a.abroad = nil
}

func (a *abroad) give(due func(*parcel) bool) {
	for a.fill() {
		from := earliest(a.queues, a.timeOf)
		if from < 0 || !due(&a.queues[from][0]) {
			return
		}
		s := &a.queues[from][0].Stored
		a.queues[from] = a.queues[from][1:]
		s.ID, s.Origin, a.stored = a.at+1, strategy.Unstored, nil
		if e := a.upgrades.complete(s); a.prepare == nil || a.prepare(&e) {
			a.engine.HandOn(&e, s.live)
		}
	}
}

// fill sees that every partition that has more has a parcel waiting, and reports whether it could.
func (a *abroad) fill() bool {
	for from, until := range a.cut.Pulled {
		for len(a.queues[from]) == 0 && a.fetched[from] < until && a.err == nil {
			a.ask.After, a.ask.Until = a.fetched[from], until
			tidings, err := a.fetch(from)
			if err == nil {
				a.queues[from], err = a.node.unpack(tidings.Parcels)
			}
			a.fetched[from], a.bytes, a.err = tidings.Reached, a.bytes+uint64(len(tidings.Parcels)), cmp.Or(err, a.ctx.Err())
		}
	}
	return a.err == nil
}

func (a *abroad) fetch(from int) (Tidings, error) {
	for began := time.Now(); ; {
		tidings, err := a.node.options.Abroad(a.ctx, from, a.ask)
		if !errors.Is(err, ErrClosed) {
			return tidings, err
		} else if time.Since(began) > askPatience {
			return tidings, Refuse(ErrConflict, "the past of partition %d cannot be read: %v", from, err)
		}
		select {
		case <-time.After(askPause):
		case <-a.ctx.Done():
			return tidings, a.ctx.Err()
		}
	}
}
