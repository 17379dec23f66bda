package httpapi

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/mesh"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/project"
)

// Senders name their own sources, so the graph has only the busiest of the last days.
const (
	sourceDays       = 7
	maxSources       = 24
	maxSourceTallies = 20_000
)

// Flows is the project as a graph, with how each part is doing.
type Flows struct {
	Nodes       []FlowNode `json:"nodes"`
	Links       []FlowLink `json:"links"`
	Time        string     `json:"time" format:"date-time" doc:"When the last step of activity ended."`
	StepSeconds int        `json:"stepSeconds"`
}

// FlowNode is one part. Of source, event, strategy, agent and topic it has at most that of its kind.
type FlowNode struct {
	ID          string      `json:"id" doc:"Its kind, a slash and its name."`
	Kind        string      `json:"kind" enum:"source,event,strategy,agent,table,topic,connection"`
	Name        string      `json:"name"`
	Label       string      `json:"label,omitempty"`
	Description string      `json:"description,omitempty"`
	Declared    bool        `json:"declared" doc:"It has a definition of its own, as a source or an inferred event has not."`
	Activity    []uint64    `json:"activity,omitempty" doc:"The events that an event, strategy or agent took in each of the last steps, oldest first."`
	Source      *Balance    `json:"source,omitempty" doc:"Over the last 7 days."`
	Event       *Balance    `json:"event,omitempty"`
	Strategy    *Strategy   `json:"strategy,omitempty"`
	Agent       *Agent      `json:"agent,omitempty"`
	Topic       *TopicStats `json:"topic,omitempty"`
}

// FlowLink joins two nodes, in the direction in which data goes.
type FlowLink struct {
	From string `json:"from"`
	To   string `json:"to"`
	How  string `json:"how" enum:"sends,feeds,emits,ends,writes,calls,lookup" doc:"ends is an event that ends an agent's bundles, and lookup leads from a table to its reader."`
}

// graph gathers flows. A node is added the first time that it is named.
type graph struct {
	Flows
	places map[string]int
	linked map[FlowLink]bool
}

// node's answer is good until the next call.
func (g *graph) node(kind, name string) *FlowNode {
	id := kind + "/" + name
	if _, has := g.places[id]; !has {
		g.places[id], g.Nodes = len(g.Nodes), append(g.Nodes, FlowNode{ID: id, Kind: kind, Name: name})
	}
	return &g.Nodes[g.places[id]]
}

func (g *graph) id(kind, name string) string {
	if name == "" {
		return ""
	}
	return g.node(kind, name).ID
}

// link does nothing if an end is "".
func (g *graph) link(from, how, to string) {
	if l := (FlowLink{from, to, how}); from != "" && to != "" && !g.linked[l] {
		g.linked[l], g.Links = true, append(g.Links, l)
	}
}

func (g *graph) linkEvents(events []project.Text, how, to string) {
	for _, name := range events {
		g.link(g.id("event", name.Value), how, to)
	}
}

func (g *graph) linkLookups(steps []project.Step, reader string) {
	for _, table := range project.Lookups(steps) {
		g.link(g.id("table", table), "lookup", reader)
	}
}

func (g *graph) addAgent(agent *project.Agent) {
	id := g.id("agent", agent.Name.Value)
	g.linkEvents(agent.Trigger, "feeds", id)
	if agent.Bundle != nil {
		g.linkEvents(agent.Bundle.Until, "ends", id)
	}
	for _, action := range agent.Do {
		switch {
		case action.Publish != nil:
			g.link(id, "emits", g.id("event", action.Publish.Target.Value))
		case action.Upsert != nil:
			g.link(id, "writes", g.id("table", action.Upsert.Target.Value))
		case action.Delete != nil:
			g.link(id, "writes", g.id("table", action.Delete.Table.Value))
		case action.Webhook != nil:
			g.link(id, "calls", g.id("connection", action.Webhook.Connection.Value))
		case action.SQL != nil:
			g.link(id, "calls", g.id("connection", action.SQL.Connection.Value))
		default:
			g.linkLookups([]project.Step{action.Step}, id)
		}
	}
}

func (g *graph) addProject(p *project.Project) {
	for _, e := range p.Events {
		id := g.id("event", e.Name.Value)
		g.link(g.id("topic", e.Consume.Value), "sends", id)
		g.link(id, "writes", g.id("topic", e.Publish.Value))
		g.linkLookups(e.Enrich, id)
	}
	for _, s := range p.Strategies {
		id := g.id("strategy", s.Name.Value)
		g.linkEvents(s.From, "feeds", id)
		g.linkLookups(s.Steps, id)
		if !s.Shadow { // Nothing listens to a shadow.
			g.link(id, "emits", g.id("event", s.Emit.Event.Value))
		}
	}
	for _, agent := range p.Agents {
		g.addAgent(agent)
	}
	for _, t := range p.Tables {
		g.node("table", t.Name.Value)
	}
	for _, d := range p.Documents {
		if i, shown := g.places[d.Kind+"/"+d.Name.Value]; shown {
			g.Nodes[i].Declared, g.Nodes[i].Label, g.Nodes[i].Description = true, cmp.Or(d.ShortLabel, d.Label), d.Description
		}
	}
}

func (g *graph) addStats(stats *node.Stats, strategies []Strategy, topics map[string]TopicStats) {
	for _, s := range strategies {
		g.node("strategy", s.Name).Strategy = &s
	}
	for _, agent := range stats.Agents {
		g.node("agent", agent.Name).Agent = new(agentOf(agent))
	}
	for _, name := range slices.Sorted(maps.Keys(stats.Events)) {
		// An event that the project does not have is shown while an operator has something to do about it.
		balance := balanceOf(stats.Events[name], stats.Resolved[name])
		if _, shown := g.places["event/"+name]; shown || balance.Outstanding > 0 {
			g.node("event", cmp.Or(name, unknownEvent)).Event = &balance
		}
	}
	for name, topic := range topics {
		if i, shown := g.places["topic/"+name]; shown {
			g.Nodes[i].Topic = &topic
		}
	}
}

func (g *graph) addSources(tallies []*node.Tally) {
	totals, sent := map[string]*node.Tally{}, map[string][]string{}
	for _, t := range tallies {
		id := "event/" + cmp.Or(t.Event, unknownEvent)
		// What the project makes or reads itself has its maker or its topic as its source.
		own := g.linked[FlowLink{"strategy/" + t.Source, id, "emits"}] || g.linked[FlowLink{"agent/" + t.Source, id, "emits"}] ||
			g.linked[FlowLink{"topic/" + t.Source, id, "sends"}]
		if _, shown := g.places[id]; shown && !own {
			total := cmp.Or(totals[t.Source], new(node.Tally))
			total.Add(t)
			totals[t.Source], sent[t.Source] = total, append(sent[t.Source], id)
		}
	}
	busiest := slices.SortedFunc(maps.Keys(totals), func(a, b string) int {
		return cmp.Or(cmp.Compare(totals[b].Counts.Received(), totals[a].Counts.Received()), cmp.Compare(a, b))
	})
	for _, name := range slices.Sorted(slices.Values(busiest[:min(len(busiest), maxSources)])) {
		source := g.node("source", name)
		source.Source = new(balanceOf(totals[name].Counts, totals[name].Resolved))
		for _, id := range slices.Sorted(slices.Values(sent[name])) {
			g.link(source.ID, "sends", id)
		}
	}
}

// activity is what a partition's nodes took in each step until End, oldest first, by their ids.
type activity struct {
	Counts map[string][]uint64
	End    event.Time
}

func (a *API) activity(context.Context, none) (activity, error) {
	byPart, end, err := a.node.Activity()
	counts := map[string][]uint64{}
	for part, steps := range byPart {
		counts[part.Kind+"/"+cmp.Or(part.Name, unknownEvent)] = steps
	}
	return activity{counts, end}, err
}

// addActivity adds the steps that ended by a time.
func (g *graph) addActivity(of activity, end event.Time) {
	newer := int(of.End-end) / int(node.ActivityStep)
	for id, steps := range of.Counts {
		place, shown := g.places[id]
		if !shown {
			continue
		}
		short, long := g.Nodes[place].Activity, steps[:max(len(steps)-newer, 0)]
		if len(short) > len(long) {
			short, long = long, short
		}
		for i, count := range short {
			long[len(long)-len(short)+i] += count
		}
		g.Nodes[place].Activity = long
	}
}

func (a *API) routeFlows() {
	activities := mesh.Define(a.mesh, "api.activity", a.activity)
	handle(a, route{id: "getFlows", pattern: "GET /v1/flows", who: readers, summary: "Get the project as a graph, with its counts and recent activity"},
		func(x *exchange, _ *none) (Flows, error) {
			all, err := activities.All(x.context(), none{})
			if err != nil {
				return Flows{}, err
			}
			return a.flows(x.context(), all)
		})
}

func (a *API) flows(ctx context.Context, activities []activity) (Flows, error) {
	sum, err := a.totals(ctx)
	if err != nil {
		return Flows{}, err
	}
	end := slices.Min(each(activities, func(one activity) event.Time { return one.End }))
	g := graph{Flows{[]FlowNode{}, []FlowLink{}, timeText(end), int(node.ActivityStep.Seconds())}, map[string]int{}, map[FlowLink]bool{}}
	g.addProject(a.node.Project())
	g.addStats(sum.Stats, a.strategiesOf(sum.Stats).Strategies, sum.Topics)
	for _, one := range activities {
		g.addActivity(one, end)
	}
	tallies, err := a.tallies(ctx, tallying{From: end.Add(-sourceDays * event.Day), To: event.End, Limit: maxSourceTallies})
	g.addSources(tallies)
	return g.Flows, err
}
