package httpapi

import (
	"cmp"
	"context"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"example.com/eddy/event"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/strategy"
	"example.com/eddy/internal/suggest"
)

const (
	// unknownEvent is the name under which events of an unknown type are counted and found.
	unknownEvent = "(unknown)"
	// maxPageBytes ends a page early, so that large events cannot make a huge one.
	maxPageBytes = 16 << 20
)

// Filter selects the events that match all that is given.
type Filter struct {
	Event      string `query:"event" doc:"An event's name, or (unknown) for those of an unknown type."`
	Status     string `query:"status" enum:"accepted,duplicate,rejected,error"`
	Source     string `query:"source"`
	Reference  string `query:"reference" doc:"A referenceValue."`
	ExternalID string `query:"externalId"`
	From       string `query:"from" doc:"The earliest time."`
	To         string `query:"to" doc:"The first time that is left out."`
	Outcome    string `query:"outcome" enum:"late,noKey,suppressed,failed" doc:"What a strategy has noted of it."`
	Strategy   string `query:"strategy" doc:"With outcome: the strategy that has noted it."`
	Shadow     bool   `query:"shadow" doc:"What shadow strategies would have emitted, which no other search finds."`
	Unresolved bool   `query:"unresolved" doc:"Rejected or in error, and not sent again since."`
}

// A search is a filter as one reader may use it.
type search struct {
	view
	query               node.Query
	unknown, unresolved bool
}

// A hit is an event that a search has found.
type hit struct {
	*node.Stored
	cursor, replacedBy uint64
}

func (a *API) newSearch(x *exchange, f *Filter) (s *search, err error) {
	s = &search{view: x.view(), unresolved: f.Unresolved, query: node.Query{
		Name: f.Event, Source: f.Source, Reference: f.Reference, ExternalID: f.ExternalID, Strategy: f.Strategy, Shadow: f.Shadow,
		Status: valueNamed(f.Status, event.Errored), Outcome: valueNamed(f.Outcome, strategy.Failed),
	}}
	q := &s.query
	if q.From, q.To, err = parseRange(f.From, f.To); err != nil {
		return nil, err
	}
	switch {
	case q.Strategy != "" && q.Outcome == nil:
		return nil, invalid("strategy goes with outcome: for what a strategy has emitted, give its name as source")
	case q.Outcome != nil && (q.Shadow || s.unresolved):
		return nil, invalid("outcome goes with neither shadow nor unresolved: give one of them")
	case s.unresolved && q.Status != nil && !resendable(*q.Status):
		return nil, invalid("only events with the status rejected or error are unresolved: give one of those, or no status")
	}
	if q.Strategy != "" {
		if _, err := a.strategy(q.Strategy); err != nil {
			return nil, err
		}
	}
	if d := a.node.Definition(q.Name); d != nil {
		if e := (&event.Event{Definition: d}); s.confirms(e) {
			return nil, huma.Error403Forbidden("that field of " + d.Name + " is sensitive: search by it with the role operator")
		}
	}
	if s.unknown = q.Name == unknownEvent; s.unknown {
		q.Name, q.Status = "", cmp.Or(q.Status, new(event.Rejected))
	}
	return s, a.checkEvent(f.Event)
}

// checkEvent refuses a name that no event has or has had, so that a slip does not look like a quiet day.
func (a *API) checkEvent(name string) error {
	if name == "" || name == unknownEvent || a.node.Definition(name) != nil {
		return nil
	}
	stats, err := a.node.Stats()
	if err != nil {
		return err
	}
	if _, former := stats.Events[name]; !former {
		return a.noEvent(name)
	}
	return nil
}

func (a *API) noEvent(name string) error {
	return notFound("event", name, each(a.node.Definitions(), func(d *event.Definition) string { return d.Name }))
}

func notFound(kind, name string, known []string) error {
	return huma.Error404NotFound(suggest.Unknown(kind, name, known, "the project has none"))
}

func resendable(status event.Status) bool { return status == event.Rejected || status == event.Errored }

// confirms reports whether finding e would tell the reader a value that is masked.
func (s *search) confirms(e *event.Event) bool {
	return s.query.Reference != "" && s.hidesReference(e) || s.query.ExternalID != "" && s.hidesID(e)
}

// page returns up to limit events after a cursor and no later than head. next is 0 if there are no more.
func (s *search) page(ctx context.Context, after, head uint64, limit int) (hits []hit, next uint64, err error) {
	q := s.query
	if q.After = after; !s.unresolved || q.Status != nil {
		return s.scan(ctx, q, head, limit)
	}
	// The index finds one status at a time. Their merger is whole as far as the shorter scan has got.
	order := func(a, b uint64) int {
		if q.Descending {
			return cmp.Compare(b, a)
		}
		return cmp.Compare(a, b)
	}
	for _, status := range []event.Status{event.Rejected, event.Errored} {
		q.Status = &status
		some, end, err := s.scan(ctx, q, head, limit)
		if err != nil {
			return nil, 0, err
		}
		if hits = append(hits, some...); end != 0 && (next == 0 || order(end, next) < 0) {
			next = end
		}
	}
	hits = slices.DeleteFunc(hits, func(h hit) bool { return next != 0 && order(h.cursor, next) > 0 })
	if slices.SortFunc(hits, func(a, b hit) int { return order(a.cursor, b.cursor) }); len(hits) > limit {
		hits, next = hits[:limit], hits[limit-1].cursor
	}
	return hits, next, nil
}

func (s *search) scan(ctx context.Context, q node.Query, head uint64, limit int) (hits []hit, next uint64, err error) {
	var failure error
	size := 0
	err = s.api.node.Search(ctx, q, func(stored *node.Stored, cursor uint64) bool {
		if cursor > head {
			return q.Descending
		}
		if s.confirms(&stored.Event) || s.unknown && stored.Definition.Name != "" {
			return true
		}
		h := hit{Stored: stored, cursor: cursor}
		if resendable(stored.Status) {
			h.replacedBy, failure = s.api.node.ReplacedBy(stored.ID)
		}
		switch {
		case s.unresolved && h.replacedBy != 0:
		case len(hits) == limit || size > maxPageBytes:
			next = hits[len(hits)-1].cursor
			return false
		default:
			hits, size = append(hits, h), size+len(stored.Raw)
		}
		return failure == nil
	})
	return hits, next, cmp.Or(err, failure)
}
