package node

import (
	"cmp"
	"slices"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/store"
	"example.com/eddy/internal/strategy"
	"example.com/eddy/internal/wire"
)

// Keys share nothing but the strategy's clock. So where a key's events can be picked out, and none of them
// came behind the watermark, those events alone give exactly the turns that they had among all the others.

const (
	// maxKeyEvents is how many events of one key are read at once.
	maxKeyEvents = 1 << 20
	// firstStride is how many positions are searched first for the turn that closes a window.
	firstStride = 1 << 16
)

// keyReplay is a replay of the events that have one part of the key.
type keyReplay struct {
	*replay
	*traced
	// part is the value of the key in field. indexed says that that is the events' reference.
	field   string
	part    event.Value
	indexed bool
	// began is when the journal did, and advances are an operator's.
	began    event.Time
	advances []fed
	// seen bounds the strategy's time at the last event.
	seen [2]event.Time
}

func (q *inquiry) replayKey() (*replay, error) {
	r := q.newReplay()
	v, err := r.openFed(q.revision)
	if err != nil {
		return nil, err
	}
	k := &keyReplay{replay: r, traced: v, seen: [2]event.Time{event.Beginning, event.Beginning}}
	from, err := k.prepare()
	if err != nil {
		return nil, err
	}
	until := q.subject.ID
	for stride := uint64(firstStride); ; stride *= 4 {
		if err := k.take(from, until); err != nil {
			return nil, err
		}
		if r.done() || until >= q.end() {
			break
		}
		if q.alteredSince() { // Only the whole journal tells which version had its next turn.
			return nil, errUnsure
		}
		from, until = until, min(until+stride, q.end())
	}
	if v.Ordered() && !q.alert && q.alteredSince() {
		return nil, errUnsure
	}
	r.finish(v)
	return r, nil
}

// prepare returns the position after which the key's events count, or errUnsure if they cannot be replayed alone.
func (k *keyReplay) prepare() (from uint64, err error) {
	forget := k.Habits().Forget
	if len(k.Ancestors()) > 0 || k.Crosses() || k.LooksUpAtDeadlines() || k.Ordered() && forget > 0 && forget <= k.Depth() {
		return 0, errUnsure
	}
	from = k.start
	restarted := false
	for _, a := range k.changes {
		switch {
		case !k.precedes(a) || a.position <= k.start:
		case a.revision == 0:
			from, restarted = a.position, true
		case a.Retimed || restarted && a.Fate != Kept:
			return 0, errUnsure
		}
	}
	if err := k.choosePart(); err != nil {
		return 0, err
	}
	if k.began, err = k.first(); err != nil || !k.Ordered() {
		return from, err
	}
	return from, k.node.store.Search(k.ctx, store.Query{Tag: advanceTag}, func(r *store.Record) bool {
		if body := wire.NewReader(r.Body); body.Str() == k.name {
			k.advances = append(k.advances, fed{position: r.Position, time: body.Time()})
		}
		return true
	})
}

// choosePart finds a part of the key that all stored inputs have as a field: if it can, their reference.
func (k *keyReplay) choosePart() error {
	stored, err := k.node.usedShapes()
	if err != nil {
		return err
	}
	p, err := k.projectAt(k.revision)
	if err != nil {
		return err
	}
	parts, values := p.Strategy(k.name).Key, []event.Value{k.key}
	if len(parts) > 1 {
		values = k.key.Items()
	}
	for i, part := range parts[:min(len(parts), len(values))] {
		value := values[i]
		plain, indexed := value.String() != "" && value.Kind() != event.KindList && value.Kind() != event.KindObject, true
		for _, in := range k.Inputs() {
			for _, d := range stored[in.Event.Name] {
				slot := d.Fields.Index(part.Value)
				plain, indexed = plain && slot >= 0 && d.Fields[slot].Type.Kind == value.Kind(), indexed && slot == d.ReferenceSlot
			}
		}
		if plain && (k.field == "" || indexed && !k.indexed) {
			k.field, k.part, k.indexed = part.Value, value, indexed
		}
	}
	if k.field == "" {
		return errUnsure
	}
	return nil
}

// take replays the events in (from, until].
func (k *keyReplay) take(from, until uint64) error {
	events, err := k.gather(from, until)
	if err != nil {
		return err
	}
	limit := event.End // Nothing is released that the strategy itself has not.
	if k.live != nil && !k.alert {
		limit = k.live.timing.Released
	}
	for i, e := range events {
		if k.done() {
			events = events[:i]
			break
		}
		if !k.remembers(e) {
			return errUnsure
		}
		k.give(e)
		k.ReleaseTo(min(k.Timing().Watermark, limit))
	}
	return cmp.Or(k.checkPunctual(slices.DeleteFunc(events, k.onTime)), k.err)
}

// remembers reports whether it is sure, of a punctual event, if `forget` had dropped its key.
func (k *keyReplay) remembers(e *Stored) bool {
	h, t, last := k.Habits(), k.rowTime(&e.Event), k.seen
	if h.Forget == 0 || k.Ordered() {
		return true
	}
	k.seen = [2]event.Time{min(t, e.Arrival), min(t.Add(h.Lateness), e.Arrival)}
	return k.seen[0].Sub(last[1]) >= h.Forget || k.seen[1].Sub(last[0]) < h.Forget
}

// onTime reports whether an event is punctual by its arrival alone: no watermark is less than the lateness behind the clock.
func (k *keyReplay) onTime(e *Stored) bool {
	t := k.rowTime(&e.Event)
	return t >= e.Arrival.Add(-k.Habits().Lateness) && !k.advancedPast(e)
}

func (k *keyReplay) advancedPast(e *Stored) bool {
	return slices.ContainsFunc(k.advances, func(a fed) bool { return a.position < e.ID && a.time > k.rowTime(&e.Event) })
}

// checkPunctual returns errUnsure if an event before one of these was newer by more than the lateness. It asks for many at once.
func (k *keyReplay) checkPunctual(events []*Stored) error {
	if len(events) == 0 {
		return nil
	}
	oldest, newest, lateness := event.End, event.Beginning, k.Habits().Lateness
	for _, e := range events {
		oldest, newest = min(oldest, e.Time), max(newest, e.Time)
	}
	// Quiet releases more, but only after a live event, which a search from before the journal began would find.
	if k.Ordered() && (newest.Add(lateness+strategy.LiveWithin) >= k.began || slices.ContainsFunc(events, k.advancedPast)) {
		return errUnsure
	}
	overtaken, err := true, error(nil)
	if newest.Sub(oldest) <= lateness {
		overtaken, err = k.hadNewer(oldest.Add(lateness), events[len(events)-1].ID)
	}
	switch {
	case !overtaken || err != nil:
		return err
	case len(events) == 1:
		return errUnsure
	}
	if err := k.checkPunctual(events[:len(events)/2]); err != nil {
		return err
	}
	return k.checkPunctual(events[len(events)/2:])
}

// hadNewer reports whether the strategy had an event timed after t before a position.
func (k *keyReplay) hadNewer(t event.Time, before uint64) (found bool, err error) {
	query := store.Query{From: t.Add(time.Nanosecond), To: event.End, After: before, Descending: true}
	note := func(*store.Record) bool { found = true; return false }
	// There is usually none of any name, and a search by time alone costs far less.
	if err := k.node.store.Search(k.ctx, query, note); !found {
		return false, err
	}
	found, query.Status = false, new(event.Accepted)
	for i := 0; i < len(k.Inputs()) && !found && err == nil; i++ {
		query.Name = k.Inputs()[i].Event.Name
		err = k.node.store.Search(k.ctx, query, note)
	}
	return found, err
}
