package httpapi

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/semaphore"

	"example.com/eddy/event"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/project"
)

// maxExplanations is how many are worked out at once. Others wait.
const maxExplanations = 8

type explainInput struct {
	EventID
	Strategy string `query:"strategy" doc:"Only this one."`
	Limit    int    `query:"limit" minimum:"0" maximum:"100000" default:"1000" doc:"How many of a window's events to list."`
}

// EventExplanation is why an event was emitted, and what strategies made of it.
type EventExplanation struct {
	Event      Event         `json:"event"`
	Message    string        `json:"message,omitempty" doc:"Why no strategy has read it."`
	Alert      *Explanation  `json:"alert,omitempty" doc:"If a strategy emitted it."`
	Strategies []Explanation `json:"strategies" doc:"One for each that reads it."`
}

// Explanation is what one strategy did.
type Explanation struct {
	Strategy string `json:"strategy"`
	Version  uint64 `json:"version"`
	Source   string `json:"source" doc:"That version's YAML."`
	Shadow   bool   `json:"shadow,omitempty"`
	Outcome  string `json:"outcome" enum:"emitted,suppressed,failed,late,held,stopped,noKey,pending,missed,history,unknown" doc:"held waits for the watermark, or in a window or a pattern. pending waits for a strategy that is stopped or behind. missed was never answered. unknown raised nothing, and could not be replayed."`
	Message  string `json:"message"`
	Replay   string `json:"replay" enum:"none,event,key,journal,failed" doc:"What was run again to get the turns: the event alone, its key's events, or all of the strategy's. If that failed to give what the journal recorded, there are no turns."`
	Caveat   string `json:"caveat,omitempty" doc:"Why the replay failed, or what it may lack."`
	Turns    []Turn `json:"turns" doc:"The event's own, and then those in which its windows closed or its attempts ended."`

	Emitted    []string  `json:"emitted,omitempty" doc:"The ids of the events that these turns emitted."`
	Suppressed []Note    `json:"suppressed,omitempty" doc:"Of an alert: the first 1,000 repeats that were held back in its favour."`
	Deliveries []Attempt `json:"deliveries,omitempty" doc:"Of an alert: each step of its deliveries, in order."`
}

type explainQuery struct {
	Strategy string
	Limit    int
}

// A partExplanation is what one partition has to say. All but Strategies and Attempts counts only where the event is at home.
type partExplanation struct {
	Event      []byte
	Unread     string
	Alert      *Explanation
	Strategies []Explanation
	Attempts   []entry[Attempt]
	Elsewhere  []string
}

func (a *API) routeExplanations() {
	a.explaining = semaphore.NewWeighted(maxExplanations)
	explain := defineInquiry(a, "api.explain", a.explain)
	handle(a, route{
		id: "explainEvent", pattern: "GET /v1/events/{eventId}/explanation", who: readers, summary: "Explain an alert, or why an event raised none",
	}, func(x *exchange, in *explainInput) (EventExplanation, error) {
		id, err := parseID("event", in.EventID.EventID)
		if err == nil {
			err = a.explaining.Acquire(x.context(), 1)
		}
		if err != nil {
			return EventExplanation{}, err
		}
		defer a.explaining.Release(1)
		parts, err := explain(x, id, explainQuery{in.Strategy, in.Limit})
		if err != nil {
			return EventExplanation{}, err
		}
		return x.view().joinExplanations(parts)
	})
}

func (a *API) explain(ctx context.Context, v view, id uint64, q explainQuery) (*partExplanation, error) {
	e, err := a.node.Explain(ctx, id, q.Strategy, q.Limit)
	if err != nil {
		return nil, err
	}
	part := &partExplanation{Event: v.appendEvent(nil, e.Stored, e.ReplacedBy), Unread: e.Unread}
	part.Strategies, part.Attempts = each(e.Explanations, v.explanation), each(e.Attempts, v.attempt)
	part.Elsewhere = slices.DeleteFunc(slices.Clone(e.Elsewhere), func(name string) bool { return q.Strategy != "" && q.Strategy != name })
	if e.Alert != nil {
		part.Alert = new(v.explanation(e.Alert))
		part.Alert.Suppressed = each(e.Suppressed, v.note)
	}
	return part, nil
}

func (v view) joinExplanations(parts []*partExplanation) (EventExplanation, error) {
	home, live := parts[0], v.api.node.Edition()
	answer := EventExplanation{Event: encoded(home.Event), Message: home.Unread, Alert: home.Alert}
	var failure error
	answer.Strategies = byStrategy(each(parts, func(p *partExplanation) []Explanation { return p.Strategies }),
		each(live.Project.Strategies, func(s *project.Strategy) string { return s.Name.Value }), home.Elsewhere,
		func(e Explanation) string { return e.Strategy },
		func(name string) Explanation {
			e, err := v.api.unreached(live, name)
			failure = cmp.Or(failure, err)
			return v.explanation(e)
		})
	if answer.Alert != nil {
		answer.Alert.Deliveries = byArrival(parts, func(p *partExplanation) []entry[Attempt] { return p.Attempts })
	}
	return answer, failure
}

// unreached explains a strategy whose partition has yet to get the event.
func (a *API) unreached(live *node.Edition, name string) (*node.Explanation, error) {
	e := &node.Explanation{Strategy: name, Outcome: node.Unreached, Replay: node.NotReplayed, Message: "the event is on its way to the partition of its key"}
	i := slices.IndexFunc(live.Contents, func(v node.Version) bool { return v.Kind == "strategy" && v.Name == name })
	if i < 0 {
		return e, nil
	}
	text, err := a.node.Text(live.Contents[i])
	e.Version, e.Source, e.Shadow = live.Contents[i].Number, text.Source, live.Project.Strategy(name).Shadow
	return e, err
}

func (v view) explanation(e *node.Explanation) Explanation {
	v = v.within(e.Source)
	x := Explanation{
		Strategy: e.Strategy, Version: e.Version, Source: v.source("strategy", e.Source), Shadow: e.Shadow, Outcome: string(e.Outcome), Message: e.Message,
		Replay: string(e.Replay), Caveat: e.Caveat, Turns: each(e.Turns, v.turn), Emitted: each(e.Emitted, idText),
	}
	for _, turn := range e.Turns {
		for _, visit := range turn.Visits {
			if strings.HasPrefix(e.Message, "at "+visit.Path+" ") {
				x.Message = v.quoting(x.Message, visit)
			}
		}
	}
	if e.Outcome == node.Faulted {
		x.Message = v.ownError(x.Message)
	}
	if v.masked && e.SecretTimes {
		x.Turns, x.Replay, x.Caveat = []Turn{}, string(node.NotReplayed), "its events' times are sensitive, so only an operator is shown its steps"
		x.Message = event.Mask
	}
	return x
}
