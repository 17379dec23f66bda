package httpapi

import (
	"context"
	"net/http"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/mesh"
	"example.com/eddy/internal/node"
)

// Bundle is events that an agent has gathered, and not yet run on.
type Bundle struct {
	ID       string   `json:"id" doc:"That of its first event."`
	By       Object   `json:"by,omitzero" doc:"The fields that its events share."`
	Size     int      `json:"size"`
	EventIDs []string `json:"eventIds" doc:"The first 20."`
	Opened   string   `json:"opened" format:"date-time"`
	Ends     string   `json:"ends,omitempty" format:"date-time" doc:"When time ends it, if nothing does sooner."`
}

// Bundles is a page of open bundles, oldest first.
type Bundles struct {
	Bundles []Bundle `json:"bundles"`
	Cursor
}

type bundlesInput struct {
	Named
	Page
}

func (a *API) routeBundles() {
	const all = "/v1/agents/{name}/bundles"
	bundles := defineList(a, "api.bundles", a.bundles)
	handle(a, route{id: "listBundles", pattern: "GET " + all, who: readers, summary: "List the open bundles"},
		func(x *exchange, in *bundlesInput) (page Bundles, err error) {
			page.Bundles, page.Cursor, err = bundles.page(x, in.Name, false, in.Page)
			return page, err
		})
	closing := mesh.Define(a.mesh, "api.close", func(_ context.Context, in intervention) (none, error) {
		return none{}, a.node.CloseBundle(in.Actor, in.Agent, in.ID)
	})
	handleRaw(a, route{
		id: "closeBundle", pattern: "POST " + all + "/{id}/close", who: operators, summary: "End a bundle now, so that its agent runs on it",
		status: http.StatusNoContent,
	}, func(x *exchange, in *deliveryInput) error {
		id, err := parseID("bundle", in.ID)
		if err == nil {
			_, err = closing.At(x.context(), a.keeper(id), intervention{x.token.Name, in.Name, id})
		}
		return err
	})
}

// bundles lists those of the agent that is the query.
func (a *API) bundles(_ context.Context, v view, in listing[string]) (stretch[Bundle], error) {
	open, next, err := a.node.OpenBundles(in.Query, in.After, in.Limit)
	return stretch[Bundle]{Entries: each(open, func(b node.OpenBundle) entry[Bundle] {
		return entry[Bundle]{b.First.Arrival, b.First.ID, Bundle{
			idText(b.First.ID), v.sharedFields(in.Query, b.First), b.Size, each(b.EventIDs, v.eventID), timeText(b.First.Arrival), timeText(b.End),
		}}
	}), End: next, More: next != 0}, err
}

// sharedFields returns the fields of an event by which an agent bundles it.
func (v view) sharedFields(agent string, e *event.Event) Object {
	document := v.api.node.Project().Agent(agent)
	if document == nil || document.Bundle == nil {
		return Object{}
	}
	var fields event.Schema
	var values []event.Value
	data := v.event(e).Data
	for _, name := range document.Bundle.By {
		if i := e.Definition.Fields.Index(name.Value); i >= 0 {
			fields, values = append(fields, e.Definition.Fields[i]), append(values, data[i])
		}
	}
	return Object{codec.NewEncoder(fields).AppendJSON(nil, values)}
}
