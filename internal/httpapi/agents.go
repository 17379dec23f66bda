package httpapi

import (
	"slices"

	"example.com/eddy/internal/node"
)

// maxDeliveriesScan is how many deliveries a page of retrying ones looks at.
const maxDeliveriesScan = 10_000

// Agent is what an agent has done.
type Agent struct {
	Name string `json:"name"`
	AgentCounts
	InFlight int  `json:"inFlight" doc:"Its calls that wait for an answer."`
	Removed  bool `json:"removed" doc:"The project no longer has it, so its deliveries wait."`
	Bundles  int  `json:"bundles" doc:"How many are open."`
	Bundled  int  `json:"bundled" doc:"The pending events that wait in those."`
}

// Agents lists the agents.
type Agents struct {
	Agents []Agent `json:"agents"`
}

// Delivery is a run of an agent that has not ended.
type Delivery struct {
	ID        string   `json:"id" doc:"That of its last event."`
	EventIDs  []string `json:"eventIds"`
	Event     string   `json:"event" doc:"The name of its last event."`
	Reference string   `json:"reference,omitempty" doc:"That event's referenceValue."`
	State     string   `json:"state" enum:"waiting,pending,retrying,failed"`
	Attempts  int      `json:"attempts"`
	Due       string   `json:"due,omitempty" format:"date-time" doc:"When it is next tried."`
	Error     string   `json:"error,omitempty"`
}

// Deliveries is a page of deliveries, oldest first.
type Deliveries struct {
	Deliveries []Delivery `json:"deliveries"`
	Cursor
}

// Affected counts the deliveries that a call has retried or dismissed.
type Affected struct {
	Deliveries int `json:"deliveries"`
}

type deliveriesInput struct {
	Named
	Status string `query:"status" enum:"failed,retrying" doc:"Only those that have had their last retry, or that wait for the next."`
	Page
}

type deliveryInput struct {
	Named
	ID string `path:"id"`
}

func agentOf(s node.AgentStats) Agent {
	return Agent{s.Name, AgentCounts(s.AgentCounts), s.InFlight, s.Removed, s.Bundles, s.Bundled}
}

func (a *API) routeAgents() {
	const one = "/v1/agents/{name}"
	handle(a, route{id: "listAgents", pattern: "GET /v1/agents", who: readers, summary: "List the agents"},
		func(*exchange, *none) (Agents, error) {
			stats, err := a.node.Stats()
			if err != nil {
				return Agents{}, err
			}
			return Agents{each(stats.Agents, agentOf)}, nil
		})
	handle(a, route{id: "listDeliveries", pattern: "GET " + one + "/deliveries", who: readers, summary: "List the deliveries that have not ended"},
		a.deliveries)
	for _, action := range []struct {
		verb, summary string
		do            func(actor, agent string, id uint64) (int, error)
	}{{"retry", "Retry", a.node.Retry}, {"dismiss", "Dismiss", a.node.Dismiss}} {
		handle(a, route{
			id: action.verb + "Delivery", pattern: "POST " + one + "/deliveries/{id}/" + action.verb, who: operators,
			summary: action.summary + " a delivery that has failed, or is between retries",
		}, func(x *exchange, in *deliveryInput) (Affected, error) {
			id, err := parseID("delivery", in.ID)
			if err != nil {
				return Affected{}, err
			}
			count, err := action.do(x.token.Name, in.Name, id)
			return Affected{count}, err
		})
		handle(a, route{
			id: action.verb + "Failed", pattern: "POST " + one + "/" + action.verb, who: operators,
			summary: action.summary + " every failed delivery of an agent",
		}, func(x *exchange, in *Named) (Affected, error) {
			count, err := action.do(x.token.Name, in.Name, node.AllFailed)
			return Affected{count}, err
		})
	}
}

func (a *API) deliveries(x *exchange, in *deliveriesInput) (Deliveries, error) {
	after, err := parseCursor(in.After)
	if err != nil {
		return Deliveries{}, err
	}
	scan := in.Limit
	if in.Status == "retrying" {
		scan = maxDeliveriesScan
	}
	list, err := a.node.Deliveries(in.Name, in.Status == "failed", after, scan+1)
	id := func(d node.Delivery) uint64 { return d.ID }
	list, next := pageOf(list, scan, id)
	if in.Status == "retrying" {
		if list = slices.DeleteFunc(list, func(d node.Delivery) bool { return d.State != node.Retrying }); len(list) > in.Limit {
			list, next = pageOf(list, in.Limit, id)
		}
	}
	return Deliveries{each(list, func(d node.Delivery) Delivery {
		delivery := Delivery{
			ID: idText(d.ID), EventIDs: each(d.EventIDs, idText), State: d.State.String(), Attempts: d.Attempts, Error: x.view().outsideError(d.Error),
			Event: d.Last.Definition.Name, Reference: x.view().event(d.Last).ReferenceValue(),
		}
		if d.State == node.Pending || d.State == node.Retrying {
			delivery.Due = timeText(d.Due)
		}
		return delivery
	}), next}, err
}
