package httpapi

import (
	"strings"

	"golang.org/x/sync/semaphore"

	"example.com/eddy/event"
	"example.com/eddy/internal/node"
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

func (a *API) routeExplanations() {
	a.explaining = semaphore.NewWeighted(maxExplanations)
	handle(a, route{
		id: "explainEvent", pattern: "GET /v1/events/{eventId}/explanation", who: readers, summary: "Explain an alert, or why an event raised none",
	}, a.explainEvent)
}

func (a *API) explainEvent(x *exchange, in *explainInput) (EventExplanation, error) {
	id, err := parseID("event", in.EventID.EventID)
	if err == nil {
		err = a.explaining.Acquire(x.context(), 1)
	}
	if err != nil {
		return EventExplanation{}, err
	}
	defer a.explaining.Release(1)
	e, err := a.node.Explain(x.context(), id, in.Strategy, in.Limit)
	if err != nil {
		return EventExplanation{}, err
	}
	v := x.view()
	answer := EventExplanation{Event: v.encode(e.Stored, e.ReplacedBy), Message: e.Unread, Strategies: each(e.Explanations, v.explanation)}
	if e.Alert != nil {
		answer.Alert = new(v.explanation(e.Alert))
		answer.Alert.Suppressed, answer.Alert.Deliveries = each(e.Suppressed, v.note), each(e.Attempts, v.attempt)
	}
	return answer, nil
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
