package httpapi

import (
	"net/http"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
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
	handle(a, route{id: "listBundles", pattern: "GET " + all, who: readers, summary: "List the open bundles"}, a.bundles)
	handleRaw(a, route{
		id: "closeBundle", pattern: "POST " + all + "/{id}/close", who: operators, summary: "End a bundle now, so that its agent runs on it",
		status: http.StatusNoContent,
	}, func(x *exchange, in *deliveryInput) error {
		id, err := parseID("bundle", in.ID)
		if err != nil {
			return err
		}
		return a.node.CloseBundle(x.token.Name, in.Name, id)
	})
}

func (a *API) bundles(x *exchange, in *bundlesInput) (Bundles, error) {
	after, err := parseCursor(in.After)
	if err != nil {
		return Bundles{}, err
	}
	list, next, err := a.node.OpenBundles(in.Name, after, in.Limit)
	return Bundles{each(list, func(b node.OpenBundle) Bundle {
		return Bundle{idText(b.First.ID), x.view().sharedFields(in.Name, b.First), b.Size, each(b.EventIDs, idText), timeText(b.First.Arrival), timeText(b.End)}
	}), Cursor{idText(next)}}, err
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
