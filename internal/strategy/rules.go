package strategy

import (
	"fmt"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/project"
)

// Rules are an event's checks and its enrichment.
type Rules struct {
	// Reads marks the payload's fields that the rules look at.
	Reads []bool
	// Remote is the first table behind a connection that enrichment looks up, if any.
	Remote project.Text

	script *Script
	checks []check
	steps  []func() (bool, error)
	added  Values
}

type check struct {
	holds   func() (event.Value, error)
	message string
}

// CompileRules compiles the rules of def, and adds to d, which is in the catalog, the fields that enrichment gives.
func CompileRules(def *project.Event, d *event.Definition, catalog *Catalog) *Rules {
	sc := NewScript([]project.Text{def.Name}, def.Broken, catalog)
	r := &Rules{script: sc}
	for _, v := range def.Validate {
		r.checks = append(r.checks, check{sc.Condition(v.Check), v.Message.Value})
	}
	for i, step := range def.Enrich {
		r.steps = append(r.steps, sc.Step(&def.Enrich[i], i+1))
		sc.Outlined(fmt.Sprint("enrich.", i), step.Kind(), step.Label)
		if step.Lookup != nil && !r.Remote.Set() {
			if t := catalog.Tables[step.Lookup.Table.Value]; t != nil && t.Remote {
				r.Remote = step.Lookup.Table
			}
		}
	}
	fields, incomplete := sc.Fields()
	r.added = sc.Select(slices.DeleteFunc(fields, func(f event.Field) bool { return d.Fields.Index(f.Name) >= 0 }))
	sc.Close()
	r.Reads, d.Fields, catalog.Incomplete[d.Name] = sc.Inputs()[0].Reads, append(d.Fields, r.added.Fields...), incomplete
	return r
}

// Outline returns that of the enrichment.
func (r *Rules) Outline() Outline { return r.script.Outline }

// Empty reports whether there is neither a check nor enrichment.
func (r *Rules) Empty() bool { return len(r.checks)+len(r.steps) == 0 }

// Validate returns the message of every check that e fails.
func (r *Rules) Validate(e *event.Event) (messages []string) {
	if len(r.checks) > 0 {
		r.script.Load(e)
	}
	for _, c := range r.checks {
		if v, err := c.holds(); err != nil {
			messages = append(messages, fmt.Sprintf("%s (%v)", c.message, err))
		} else if !v.IsNull() && !v.Bool() {
			messages = append(messages, c.message)
		}
	}
	return messages
}

// Enrich fills the fields of e that come after its payload.
func (r *Rules) Enrich(e *event.Event) error {
	if len(r.steps) == 0 {
		return nil
	}
	added := e.Data[e.Definition.Sent:]
	clear(added)
	r.script.Load(e)
	for _, step := range r.steps {
		if _, err := step(); err != nil {
			return fmt.Errorf("enrich, %w", err)
		}
	}
	return r.added.Into(added)
}

// EnrichAsItStood is [Rules.Enrich] with the tables as they were when e came.
func (r *Rules) EnrichAsItStood(e *event.Event) error {
	r.script.s.cause = e
	defer func() { r.script.s.cause = nil }()
	return r.Enrich(e)
}
