package httpapi

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// maxSettingsBytes bounds the bodies that are not events or rows.
const maxSettingsBytes = 64 << 10

// A route is one operation.
type route struct {
	id, pattern string // The pattern is a method and a path.
	who         roles
	summary     string
	// status is that of success, if it is not 200.
	status int
	// maxBody bounds a JSON body, if not by maxSettingsBytes.
	maxBody int64
	// body describes a request's body that the handler reads itself, and answers what it writes itself.
	body    *huma.RequestBody
	answers map[int]content
}

// content is schemas by media type.
type content map[string]*huma.Schema

// none is the input of a route that has no parameters.
type none struct{}

// handle serves a route whose answer is JSON.
func handle[I, O any](a *API, r route, handler func(x *exchange, in *I) (O, error)) {
	register(a, r, func(ctx context.Context, in *I) (*struct{ Body O }, error) {
		x := exchangeOf(ctx)
		out, err := handler(x, in)
		if err != nil {
			return nil, x.problem(err)
		}
		return &struct{ Body O }{out}, nil
	})
}

// handleRaw serves a route whose handler writes its own answer, or none for a 204.
func handleRaw[I any](a *API, r route, handler func(x *exchange, in *I) error) {
	register(a, r, func(ctx context.Context, in *I) (*huma.StreamResponse, error) {
		return &huma.StreamResponse{Body: func(huma.Context) {
			x := exchangeOf(ctx)
			if err := handler(x, in); err != nil {
				x.fail(err)
			} else if x.status == 0 {
				x.WriteHeader(http.StatusNoContent)
			}
		}}, nil
	})
}

func register[I, O any](a *API, r route, handler func(context.Context, *I) (*O, error)) {
	op := a.operation(r)
	huma.Register(a.huma, op, handler)
	if r.body != nil { // It is described only now, because huma reads any body that it is told of.
		item := a.huma.OpenAPI().Paths[op.Path]
		map[string]*huma.Operation{http.MethodPost: item.Post, http.MethodDelete: item.Delete}[op.Method].RequestBody = r.body
	}
}

func (a *API) operation(r route) huma.Operation {
	method, path, _ := strings.Cut(r.pattern, " ")
	op := huma.Operation{
		OperationID: r.id, Method: method, Path: path, Summary: r.summary, DefaultStatus: r.status,
		MaxBodyBytes: cmp.Or(r.maxBody, maxSettingsBytes), BodyReadTimeout: a.limits.stall,
		// A filter that is misspelt must not match everything.
		RejectUnknownQueryParameters: r.who != public,
		Responses: map[string]*huma.Response{
			"default": {Description: "A problem, as in RFC 9457.", Content: content{problemType: schemaOf[Problem](a)}.media()},
		},
		Middlewares: huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
			x := exchangeOf(ctx.Context())
			if x.operation = r.id; r.body == nil && x.request.ContentLength != 0 {
				x.request.Header.Set("Content-Type", jsonType) // Whatever `curl -d` calls it.
			}
			if err := a.authorize(x, r.who); err != nil {
				x.fail(err)
				return
			}
			next(ctx)
		}},
	}
	for status, c := range r.answers {
		op.Responses[strconv.Itoa(status)] = &huma.Response{Description: http.StatusText(status), Content: c.media()}
	}
	if r.who != public {
		op.Security = []map[string][]string{{"token": {}}, {"session": {}}}
		op.Extensions = map[string]any{"x-roles": r.who.names()}
	}
	return op
}

func (c content) media() map[string]*huma.MediaType {
	media := map[string]*huma.MediaType{}
	for mediaType, schema := range c {
		media[mediaType] = &huma.MediaType{Schema: schema}
	}
	return media
}

// records describes a body of one record, an array or JSON Lines, or one of the other types.
func records(description string, one *huma.Schema, others content) *huma.RequestBody {
	c := content{jsonType: {OneOf: []*huma.Schema{one, {Type: huma.TypeArray, Items: one}}}, "application/x-ndjson": text()}
	maps.Copy(c, others)
	return &huma.RequestBody{Description: description + " It may be gzipped.", Required: true, Content: c.media()}
}

func text() *huma.Schema { return &huma.Schema{Type: huma.TypeString} }

func schemaOf[T any](a *API) *huma.Schema {
	return a.huma.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
}

// Object is a JSON object as it was written, so that its numbers keep every digit.
type Object struct{ json.RawMessage }

// Schema describes any object.
func (Object) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeObject, AdditionalProperties: true}
}

func openAPIConfig(version string) huma.Config {
	config := huma.DefaultConfig("Eddy", version)
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", "", nil
	config.Info.Description = "Each operation's x-roles lists the roles that may call it. " +
		"Numbers in an event's data keep every digit, so read them with a parser that does too."
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{
		"token":   {Type: "http", Scheme: "bearer"},
		"session": {Type: "apiKey", In: "cookie", Name: sessionCookie},
	}
	return config
}

// routeOpenAPI comes after all other routes.
func (a *API) routeOpenAPI() {
	var document []byte
	handleRaw(a, route{
		id: "getOpenAPI", pattern: "GET /openapi.json", who: anyRole, summary: "This document",
		answers: map[int]content{http.StatusOK: {jsonType: schemaOf[Object](a)}},
	}, func(x *exchange, _ *none) error {
		x.answer(http.StatusOK, jsonType, document)
		return nil
	})
	for _, schema := range a.huma.OpenAPI().Components.Schemas.Map() {
		for _, property := range schema.Properties {
			property.Nullable = false // No answer has a null list.
		}
	}
	document, err := json.Marshal(a.huma.OpenAPI())
	if err != nil {
		panic(err)
	}
}

// each maps a slice to one that is never nil, which JSON would write as null.
func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
