package httpapi

import (
	"cmp"
	"context"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"example.com/eddy/event"
	"example.com/eddy/internal/mesh"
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

// A selection is a filter that has been checked.
type selection struct {
	node.Query
	Unknown, Unresolved bool
	// Heads, if not nil, leave out what has been stored after them.
	Heads cursor
}

// A search is a selection as one reader may use it, in one partition.
type search struct {
	view
	selection
}

// A hit is an event that a search has found.
type hit struct {
	*node.Stored
	cursor, replacedBy uint64
}

// finder has the calls that search.
type finder struct {
	// events are each an [Event] in JSON.
	events list[selection, []byte]
	one    *mesh.Call[uint64, node.Portable]
	heads  *mesh.Call[none, uint64]
	// positions are those before an arrival.
	positions *mesh.Call[event.Time, uint64]
}

func (a *API) defineFinder() {
	a.finder.heads = mesh.Define(a.mesh, "api.head", func(context.Context, none) (uint64, error) { return a.node.Head(), nil })
	a.finder.positions = mesh.Define(a.mesh, "api.position", func(_ context.Context, t event.Time) (uint64, error) { return a.node.PositionBefore(t) })
	a.finder.one = mesh.Define(a.mesh, "api.event", func(_ context.Context, id uint64) (found node.Portable, err error) {
		found.Stored, err = a.node.Event(id)
		return found, err
	})
	a.finder.events = defineList(a, "api.search", func(ctx context.Context, v view, in listing[selection]) (stretch[[]byte], error) {
		var b []byte
		return find(ctx, v, in, func(h hit) []byte {
			b = v.appendEvent(b[:0], h.Stored, h.replacedBy)
			return slices.Clone(b)
		})
	})
}

// find returns a partition's next events, each as convert makes it.
func find[T any](ctx context.Context, v view, in listing[selection], convert func(hit) T) (stretch[T], error) {
	s, head := search{v, in.Query}, v.api.node.Head()
	if s.Descending = in.Descending; s.Heads != nil {
		head = s.Heads[v.api.mesh.Own]
	}
	hits, next, err := s.page(ctx, in.After, head, in.Limit)
	return stretch[T]{
		Entries: each(hits, func(h hit) entry[T] { return entry[T]{h.Arrival, h.cursor, convert(h)} }),
		End:     cmp.Or(next, max(head, in.After)), More: next != 0,
	}, err
}

func (a *API) selectionOf(x *exchange, f *Filter) (s selection, err error) {
	s = selection{Unresolved: f.Unresolved, Query: node.Query{
		Name: f.Event, Source: f.Source, Reference: f.Reference, ExternalID: f.ExternalID, Strategy: f.Strategy, Shadow: f.Shadow,
		Status: valueNamed(f.Status, event.Errored), Outcome: valueNamed(f.Outcome, strategy.Failed),
	}}
	if s.From, s.To, err = parseRange(f.From, f.To); err != nil {
		return s, err
	}
	switch {
	case s.Strategy != "" && s.Outcome == nil:
		return s, invalid("strategy goes with outcome: for what a strategy has emitted, give its name as source")
	case s.Outcome != nil && (s.Shadow || s.Unresolved):
		return s, invalid("outcome goes with neither shadow nor unresolved: give one of them")
	case s.Unresolved && s.Status != nil && !resendable(*s.Status):
		return s, invalid("only events with the status rejected or error are unresolved: give one of those, or no status")
	}
	if names := a.node.Edition().StrategyNames(); s.Strategy != "" && !slices.Contains(names, s.Strategy) {
		return s, notFound("strategy", s.Strategy, names)
	}
	if d := a.node.Definition(s.Name); d != nil && (&search{x.view(), s}).confirms(&event.Event{Definition: d}) {
		return s, huma.Error403Forbidden("that field of " + d.Name + " is sensitive: search by it with the role operator")
	}
	if s.Unknown = s.Name == unknownEvent; s.Unknown {
		s.Name, s.Status = "", cmp.Or(s.Status, new(event.Rejected))
	}
	return s, a.checkEvent(x.context(), f.Event)
}

// checkEvent refuses a name that no event has or has had, so that a slip does not look like a quiet day.
func (a *API) checkEvent(ctx context.Context, name string) error {
	if name == "" || name == unknownEvent || a.node.Definition(name) != nil {
		return nil
	}
	stats, err := a.totals(ctx)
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
	return s.Reference != "" && s.hidesReference(e) || s.ExternalID != "" && s.hidesID(e)
}

// page returns up to limit events after a cursor and no later than head. next is 0 if there are no more.
func (s *search) page(ctx context.Context, after, head uint64, limit int) (hits []hit, next uint64, err error) {
	q := s.Query
	if q.After = after; !s.Unresolved || q.Status != nil {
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
		if s.confirms(&stored.Event) || s.Unknown && stored.Definition.Name != "" {
			return true
		}
		h := hit{Stored: stored, cursor: cursor}
		if resendable(stored.Status) {
			h.replacedBy, failure = s.api.node.ReplacedBy(stored.ID)
		}
		switch {
		case s.Unresolved && h.replacedBy != 0:
		case len(hits) == limit || size > maxPageBytes/s.api.mesh.Count():
			next = hits[len(hits)-1].cursor
			return false
		default:
			hits, size = append(hits, h), size+len(stored.Raw)
		}
		return failure == nil
	})
	return hits, next, cmp.Or(err, failure)
}
