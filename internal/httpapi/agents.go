package httpapi

import "example.com/eddy/internal/node"

// Agent is what an agent has done.
type Agent struct {
	Name string `json:"name"`
	AgentCounts
	InFlight int  `json:"inFlight" doc:"Its calls that wait for an answer."`
	Removed  bool `json:"removed" doc:"The project no longer has it, so its deliveries wait."`
}

// Agents lists the agents.
type Agents struct {
	Agents []Agent `json:"agents"`
}

// Delivery is a run of an agent that has not ended.
type Delivery struct {
	ID       string   `json:"id" doc:"That of its last event."`
	EventIDs []string `json:"eventIds"`
	State    string   `json:"state" enum:"waiting,pending,retrying,failed"`
	Attempts int      `json:"attempts"`
	Due      string   `json:"due,omitempty" format:"date-time" doc:"When it is next tried."`
	Error    string   `json:"error,omitempty"`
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
	Status string `query:"status" enum:"failed" doc:"Only those that have had their last retry."`
	Page
}

type deliveryInput struct {
	Named
	ID string `path:"id"`
}

func agentOf(s node.AgentStats) Agent {
	return Agent{s.Name, AgentCounts(s.AgentCounts), s.InFlight, s.Removed}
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
	list, err := a.node.Deliveries(in.Name, in.Status == "failed", after, in.Limit+1)
	list, next := pageOf(list, in.Limit, func(d node.Delivery) uint64 { return d.ID })
	return Deliveries{each(list, func(d node.Delivery) Delivery {
		delivery := Delivery{
			ID: idText(d.ID), EventIDs: each(d.EventIDs, idText), State: d.State.String(), Attempts: d.Attempts, Error: x.view().outsideError(d.Error),
		}
		if d.State == node.Pending || d.State == node.Retrying {
			delivery.Due = timeText(d.Due)
		}
		return delivery
	}), next}, err
}
