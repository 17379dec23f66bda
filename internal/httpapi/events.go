package httpapi

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"unicode/utf8"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/project"
)

type searchInput struct {
	Filter
	Page
	Order string `query:"order" enum:"asc,desc" default:"asc" doc:"By arrival."`
}

// Events is a page of a search.
type Events struct {
	Events []Event `json:"events"`
	Cursor
}

// EventID is the event in a path.
type EventID struct {
	EventID string `path:"eventId"`
}

// TrackedEvent is an event with its trail.
type TrackedEvent struct {
	Event
	Trail
}

// MarshalJSON joins the members of both parts.
func (t TrackedEvent) MarshalJSON() ([]byte, error) {
	trail, err := json.Marshal(t.Trail)
	if err != nil {
		return nil, err
	}
	return slices.Concat(t.encoded[:len(t.encoded)-1], []byte(","), trail[1:]), nil
}

// Trail is all that has happened to an event.
type Trail struct {
	MadeBy   string `json:"madeBy" enum:"sender,strategy,agent"`
	Cause    string `json:"cause,omitempty" doc:"The event for which a strategy or an agent made it."`
	Replaces string `json:"replaces,omitempty" doc:"The event that was sent again as this one."`
	History  bool   `json:"history,omitempty" doc:"It was loaded as the past."`

	Raw         string `json:"raw,omitempty" doc:"The bytes that were sent, if they are UTF-8."`
	RawBase64   []byte `json:"rawBase64,omitempty" doc:"The bytes that were sent, if they are not."`
	RawWithheld bool   `json:"rawWithheld,omitempty" doc:"They may hold a sensitive value, which this role may not see."`

	Label string       `json:"label,omitempty" doc:"That of its definition today."`
	View  []FieldGroup `json:"view" doc:"The groups of its definition's view today, and then one without a title for the other fields."`

	Enrichment Object     `json:"enrichment,omitzero" doc:"The part of the data that enrichment added."`
	Strategies []Handling `json:"strategies"`
	Deliveries []Attempt  `json:"deliveries" doc:"Each step of its deliveries, in order."`
	Caused     []Event    `json:"caused" doc:"What strategies emitted and agents published for it directly."`
	Suppressed []Note     `json:"suppressed" doc:"The first 1,000 rows that were held back in favour of this event."`
}

// FieldGroup is fields that are shown together.
type FieldGroup struct {
	Title  string       `json:"title,omitempty"`
	Fields []FieldLabel `json:"fields"`
}

// FieldLabel is what to call a field.
type FieldLabel struct {
	Name  string `json:"name"`
	Label string `json:"label,omitempty"`
}

// Handling is what one strategy has done with an event.
type Handling struct {
	Strategy string `json:"strategy"`
	State    string `json:"state" enum:"done,held,pending,missed" doc:"held waits for the watermark, and pending for a strategy that is stopped or behind. missed was left out by a restart."`
	Notes    []Note `json:"notes"`
}

// Attempt is a step in the life of a delivery.
type Attempt struct {
	Agent    string `json:"agent"`
	Delivery string `json:"delivery,omitempty" doc:"There is none while the event waits in a bundle, or if the agent's when turned it away."`
	State    string `json:"state" enum:"bundled,waiting,pending,retrying,failed,done,skipped,dismissed"`
	At       string `json:"at" format:"date-time"`
	Error    string `json:"error,omitempty"`
}

// A partTrail is what one partition has of a trail. The event and the rest of its Trail count only where it is at home.
type partTrail struct {
	Event     []byte
	Trail     Trail
	Attempts  []entry[Attempt]
	Caused    []entry[[]byte]
	Elsewhere []string
}

func (a *API) routeEvents() {
	handle(a, route{id: "searchEvents", pattern: "GET /v1/events", who: readers, summary: "Search events"}, a.searchEvents)
	trails := defineInquiry(a, "api.trail", a.trail)
	handle(a, route{id: "getEvent", pattern: "GET /v1/events/{eventId}", who: readers, summary: "Get an event with its trail"},
		func(x *exchange, in *EventID) (TrackedEvent, error) {
			id, err := parseID("event", in.EventID)
			if err != nil {
				return TrackedEvent{}, err
			}
			parts, err := trails(x, id, none{})
			if err != nil {
				return TrackedEvent{}, err
			}
			return a.joinTrails(parts), nil
		})
}

func (a *API) searchEvents(x *exchange, in *searchInput) (Events, error) {
	s, err := a.selectionOf(x, &in.Filter)
	if err != nil {
		return Events{}, err
	}
	found, next, err := a.finder.events.page(x, s, in.Order == "desc", in.Page)
	return Events{each(found, encoded), next}, err
}

func (v view) attempt(a node.Attempt) entry[Attempt] {
	return entry[Attempt]{Arrival: a.At, Value: Attempt{a.Agent, idText(a.Delivery), a.State.String(), timeText(a.At), v.outsideError(a.Error)}}
}

func (a *API) joinTrails(parts []*partTrail) TrackedEvent {
	home := parts[0]
	t := TrackedEvent{encoded(home.Event), home.Trail}
	t.Strategies = byStrategy(each(parts, func(p *partTrail) []Handling { return p.Trail.Strategies }), a.node.Edition().StrategyNames(), home.Elsewhere,
		func(h Handling) string { return h.Strategy }, func(name string) Handling { return Handling{name, "pending", []Note{}} })
	t.Deliveries = byArrival(parts, func(p *partTrail) []entry[Attempt] { return p.Attempts })
	t.Caused = each(byArrival(parts, func(p *partTrail) []entry[[]byte] { return p.Caused }), encoded)
	return t
}

func (a *API) trail(ctx context.Context, v view, id uint64, _ none) (*partTrail, error) {
	t, err := a.node.Trail(ctx, id)
	if err != nil {
		return nil, err
	}
	trail := Trail{
		MadeBy: [...]string{node.Sender: "sender", node.Strategy: "strategy", node.Agent: "agent"}[t.Maker],
		Cause:  v.eventID(t.Cause), Replaces: idText(t.Replaces), History: t.History,
		Strategies: each(t.Strategies, func(h node.Handling) Handling { return Handling{h.Strategy, h.State, each(h.Notes, v.note)} }),
		Suppressed: each(t.Suppressed, v.note),
	}
	d := t.Definition
	trail.Label, trail.View = a.layout(d)
	switch {
	case len(t.Raw) > 0 && v.hidesBytes(d):
		trail.RawWithheld = true
	case utf8.Valid(t.Raw):
		trail.Raw = string(t.Raw)
	default:
		trail.RawBase64 = t.Raw
	}
	if t.Data != nil && len(d.Fields) > d.Sent {
		trail.Enrichment.RawMessage = codec.NewEncoder(d.Fields[d.Sent:]).AppendJSON(nil, v.event(&t.Event).Data[d.Sent:])
	}
	caused := each(t.Caused, func(s *node.Stored) entry[[]byte] {
		return entry[[]byte]{Arrival: s.Arrival, Value: v.appendEvent(nil, s, 0)}
	})
	return &partTrail{v.appendEvent(nil, t.Stored, t.ReplacedBy), trail, each(t.Attempts, v.attempt), caused, t.Elsewhere}, nil
}

// layout arranges the fields that an event was stored with as its definition does today.
func (a *API) layout(stored *event.Definition) (label string, groups []FieldGroup) {
	grouped, today := map[string]bool{}, cmp.Or(a.node.Definition(stored.Name), stored)
	add := func(title string, names []string) {
		group := FieldGroup{Title: title}
		for _, name := range names {
			field := FieldLabel{Name: name}
			if i := today.Fields.Index(name); i >= 0 {
				field.Label = today.Fields[i].Label
			}
			if stored.Fields.Index(name) >= 0 {
				group.Fields, grouped[name] = append(group.Fields, field), true
			}
		}
		if group.Fields != nil {
			groups = append(groups, group)
		}
	}
	groups = []FieldGroup{}
	if document := a.node.Project().Event(stored.Name); document != nil {
		label = document.Label
		for _, group := range document.View {
			add(group.Title, each(group.Fields, func(t project.Text) string { return t.Value }))
		}
	}
	add("", slices.DeleteFunc(stored.Payload().Names(), func(name string) bool { return grouped[name] }))
	return label, groups
}
