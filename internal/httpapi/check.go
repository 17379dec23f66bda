package httpapi

import (
	"errors"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"example.com/eddy/event"
	"example.com/eddy/internal/expr"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
)

// Draft is edits of the live project that are not saved.
type Draft struct {
	Edits []Edit `json:"edits" maxItems:"10000"`
}

// Check is what is known of a draft without running it.
type Check struct {
	Mistakes []Mistake `json:"mistakes" doc:"In the whole project as it would be."`
	Outlines []Outline `json:"outlines" doc:"Of each edited strategy, agent and event, as far as its mistakes allow."`
}

// Outline is a definition's steps.
type Outline struct {
	Kind  string        `json:"kind"`
	Name  string        `json:"name"`
	Steps []OutlineStep `json:"steps" doc:"A split or join comes before the steps of its paths."`
}

// Place is where a step stands in its definition.
type Place struct {
	Path  string `json:"path" doc:"source, steps.0, steps.1.join.primary.0, steps.2.split.Big.1 or emit. An event has enrich.0, and an agent bundle and do.0."`
	Kind  string `json:"kind" doc:"source, filter, let, lookup, window, split, join, pattern or emit; an agent's action; or unknown, after a mistake."`
	Label string `json:"label,omitempty"`
}

// OutlineStep is a step, with the fields that rows have on either side of it.
type OutlineStep struct {
	Place
	Before []RowField `json:"before"`
	After  []RowField `json:"after"`
}

// RowField is a name that expressions can use.
type RowField struct {
	Name      string     `json:"name"`
	Type      string     `json:"type" doc:"It is null where a mistake has left it unknown."`
	Sensitive bool       `json:"sensitive,omitempty"`
	Fields    []RowField `json:"fields,omitempty" doc:"Of an object."`
}

// Language is what expressions are made of.
type Language struct {
	Functions  []Function `json:"functions"`
	Aggregates []Function `json:"aggregates"`
	Envelope   []string   `json:"envelope" doc:"What may follow event and a dot."`
	Keywords   []string   `json:"keywords"`
}

// Function is a function or an aggregate.
type Function struct {
	Name        string `json:"name"`
	Signature   string `json:"signature"`
	Description string `json:"description"`
}

func (a *API) routeCheck() {
	handle(a, route{
		id: "checkDraft", pattern: "POST /v1/check", who: readers, maxBody: maxDraftBytes, summary: "Find the mistakes in edits, and the fields at each step",
	}, a.checkDraft)
	handle(a, route{id: "getLanguage", pattern: "GET /v1/language", who: readers, summary: "List what expressions are made of"},
		func(*exchange, *none) (Language, error) {
			function := func(f expr.Function) Function { return Function{f.Name, f.Signature, f.Description} }
			return Language{each(expr.Functions(), function), each(expr.Aggregates(), function), expr.EnvelopeNames(), expr.Keywords()}, nil
		})
}

func (a *API) checkDraft(x *exchange, in *struct{ Body Draft }) (Check, error) {
	v := x.view()
	for _, edit := range in.Body.Edits { // Whether its rows meet a crafted rule would give their values away.
		if t := a.node.Project().Table(edit.Name); v.masked && edit.Kind == "table" && t != nil && t.Schema.HasSensitive() {
			return Check{}, huma.Error403Forbidden("the table " + edit.Name + " has sensitive fields: check an edit of it with the role operator")
		}
	}
	_, e, err := a.draft(in.Body.Edits)
	mistakes, has := errors.AsType[project.Diagnostics](err)
	if err != nil && !has {
		return Check{}, err
	}
	c := Check{each(mistakes, mistakeOf), []Outline{}}
	if v.masked {
		c.Mistakes = v.withoutData(c.Mistakes, in.Body.Edits)
	}
	for _, edit := range in.Body.Edits {
		if outline := e.Outline(edit.Kind, edit.Name); outline != nil {
			c.Outlines = append(c.Outlines, Outline{edit.Kind, edit.Name, each(outline, func(s strategy.OutlineStep) OutlineStep {
				return OutlineStep{Place{s.Path, s.Kind, s.Label}, each(s.Before, rowField), each(s.After, rowField)}
			})})
		}
	}
	return c, nil
}

// withoutData hides what mistakes would tell of the live tests, and of the values in other definitions than the reader has sent.
func (v view) withoutData(mistakes []Mistake, edits []Edit) []Mistake {
	shown := []Mistake{}
	for _, m := range mistakes {
		sent := slices.ContainsFunc(edits, func(e Edit) bool { return e.Kind == m.Kind && e.Name == m.Name })
		if !sent || m.Kind == "table" {
			m.Message, m.Fix = v.ownError(m.Message), v.ownError(m.Fix)
		}
		if sent || m.Kind != "test" {
			shown = append(shown, m)
		}
	}
	return shown
}

func rowField(f event.Field) RowField {
	return RowField{f.Name, f.Type.String(), f.Sensitive, each(f.Type.Fields, rowField)}
}
