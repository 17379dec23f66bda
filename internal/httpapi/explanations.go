package httpapi

import "github.com/danielgtaylor/huma/v2"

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
	handle(a, route{
		id: "explainEvent", pattern: "GET /v1/events/{eventId}/explanation", who: readers, summary: "Explain an alert, or why an event raised none",
	}, a.explainEvent)
}

func (a *API) explainEvent(_ *exchange, in *explainInput) (EventExplanation, error) {
	id, err := parseID("event", in.EventID.EventID)
	if err == nil {
		_, err = a.node.Event(id)
	}
	if err != nil {
		return EventExplanation{}, err
	}
	return EventExplanation{}, huma.Error501NotImplemented("this server cannot explain events")
}
