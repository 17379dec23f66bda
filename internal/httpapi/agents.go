package httpapi

import (
	"context"
	"slices"

	"example.com/eddy/internal/mesh"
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

type deliveriesQuery struct{ Agent, Status string }

// An intervention is an operator's, in a delivery or a bundle.
type intervention struct {
	Actor, Agent string
	ID           uint64
}

func agentOf(s node.AgentStats) Agent {
	return Agent{s.Name, AgentCounts(s.AgentCounts), s.InFlight, s.Removed, s.Bundles, s.Bundled}
}

func (a *API) routeAgents() {
	const one = "/v1/agents/{name}"
	handle(a, route{id: "listAgents", pattern: "GET /v1/agents", who: readers, summary: "List the agents"},
		func(x *exchange, _ *none) (Agents, error) {
			stats, err := a.totals(x.context())
			if err != nil {
				return Agents{}, err
			}
			return Agents{each(stats.Agents, agentOf)}, nil
		})
	deliveries := defineList(a, "api.deliveries", a.deliveries)
	handle(a, route{id: "listDeliveries", pattern: "GET " + one + "/deliveries", who: readers, summary: "List the deliveries that have not ended"},
		func(x *exchange, in *deliveriesInput) (page Deliveries, err error) {
			page.Deliveries, page.Cursor, err = deliveries.page(x, deliveriesQuery{in.Name, in.Status}, false, in.Page)
			return page, err
		})
	for _, action := range []struct {
		verb, summary string
		do            func(actor, agent string, id uint64) (int, error)
	}{{"retry", "Retry", a.node.Retry}, {"dismiss", "Dismiss", a.node.Dismiss}} {
		call := mesh.Define(a.mesh, "api."+action.verb, func(_ context.Context, in intervention) (int, error) {
			return action.do(in.Actor, in.Agent, in.ID)
		})
		handle(a, route{
			id: action.verb + "Delivery", pattern: "POST " + one + "/deliveries/{id}/" + action.verb, who: operators,
			summary: action.summary + " a delivery that has failed, or is between retries",
		}, func(x *exchange, in *deliveryInput) (Affected, error) {
			id, err := parseID("delivery", in.ID)
			if err != nil {
				return Affected{}, err
			}
			count, err := call.At(x.context(), a.keeper(id), intervention{x.token.Name, in.Name, id})
			return Affected{count}, err
		})
		handle(a, route{
			id: action.verb + "Failed", pattern: "POST " + one + "/" + action.verb, who: operators,
			summary: action.summary + " every failed delivery of an agent",
		}, func(x *exchange, in *Named) (sum Affected, err error) {
			counts, err := call.All(x.context(), intervention{x.token.Name, in.Name, node.AllFailed})
			for _, count := range counts {
				sum.Deliveries += count
			}
			return sum, err
		})
	}
}

func (a *API) deliveries(_ context.Context, v view, in listing[deliveriesQuery]) (stretch[Delivery], error) {
	scan := in.Limit
	if in.Query.Status == "retrying" {
		scan = maxDeliveriesScan
	}
	found, err := a.node.Deliveries(in.Query.Agent, in.Query.Status == "failed", in.After, scan+1)
	scanned := uint64(0)
	if len(found) > scan {
		found, scanned = found[:scan], found[scan-1].ID
	}
	if in.Query.Status == "retrying" {
		found = slices.DeleteFunc(found, func(d node.Delivery) bool { return d.State != node.Retrying })
	}
	s := stretchOf(found, in.Limit, func(d node.Delivery) entry[Delivery] { return entry[Delivery]{d.Last.Arrival, d.ID, v.delivery(d)} })
	if !s.More {
		s.End, s.More = scanned, scanned != 0
	}
	return s, err
}

func (v view) delivery(d node.Delivery) Delivery {
	delivery := Delivery{
		ID: idText(d.ID), EventIDs: each(d.EventIDs, v.eventID), State: d.State.String(), Attempts: d.Attempts, Error: v.outsideError(d.Error),
		Event: d.Last.Definition.Name, Reference: v.event(d.Last).ReferenceValue(),
	}
	if d.State == node.Pending || d.State == node.Retrying {
		delivery.Due = timeText(d.Due)
	}
	return delivery
}
