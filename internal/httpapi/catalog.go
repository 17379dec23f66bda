package httpapi

import (
	"net/http"

	"example.com/eddy/internal/catalog"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/node"
)

const schemaType = "application/schema+json"

func (a *API) routeCatalog(stage string) {
	described := node.PerEdition(a.node, func(live *node.Edition) *catalog.Catalog {
		e, _ := engine.Blank(live.Project, nil) // The node's own engine belongs to its loop.
		return catalog.New(live.Project, e, stage)
	})
	handleRaw(a, route{
		id: "getCatalog", pattern: "GET /v1/catalog", who: readers, summary: "Describe the project as AsyncAPI 3",
		answers: map[int]content{http.StatusOK: {jsonType: schemaOf[Object](a)}},
	}, func(x *exchange, _ *none) error {
		x.answer(http.StatusOK, jsonType, described().AsyncAPI())
		return nil
	})
	handleRaw(a, route{
		id: "getEventSchema", pattern: "GET /v1/catalog/{event}", who: readers, summary: "Describe an event's payload as JSON Schema",
		answers: map[int]content{http.StatusOK: {schemaType: schemaOf[Object](a)}},
	}, func(x *exchange, in *StreamName) error {
		schema := described().Schema(in.Event)
		if schema == nil {
			return a.noEvent(in.Event)
		}
		x.answer(http.StatusOK, schemaType, schema)
		return nil
	})
}
