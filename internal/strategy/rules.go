package strategy

import (
	"fmt"

	"example.com/eddy/event"
	"example.com/eddy/internal/expr"
	"example.com/eddy/internal/project"
)

// Rules are an event's checks and its enrichment. Enrichment is the steps of a
// strategy that has no state, run with the event's own data as their frame.
type Rules struct {
	// Reads marks the payload's fields that the rules look at.
	Reads []bool

	checks []check
	steps  Strategy
	err    error
}

type check struct {
	holds   func(*expr.Env) event.Value
	message string
}

// CompileRules compiles the rules of def, and adds to d the fields that enrichment gives.
func CompileRules(def *project.Event, d *event.Definition, catalog *Catalog) *Rules {
	r := &Rules{Reads: make([]bool, d.Sent)}
	r.steps.out = enrichment{r}
	c := newCompiler(catalog, &r.steps)
	scope := scopeOf(d.Fields)
	scope.Open, c.slots = def.Broken, d.Sent
	for _, v := range def.Validate {
		r.checks = append(r.checks, check{c.condition(v.Check, scope).Eval, v.Message.Value})
	}
	scope = c.chain(def.Enrich, scope)
	*c.tail = enrichment{r}
	catalog.Incomplete[d.Name] = scope.Open
	for _, v := range scope.Vars[d.Sent:] {
		if v.Broken {
			catalog.Incomplete[d.Name] = true
		} else {
			d.Fields = append(d.Fields, v.Field)
		}
	}
	for slot := range r.Reads {
		r.Reads[slot] = c.read[slot] || c.readsEvent && slot == d.ReferenceSlot
	}
	return r
}

func (r *Rules) env(e *event.Event) *expr.Env {
	r.steps.turn = turn{env: expr.Env{Row: e.Data, Event: e, Time: e.Time}}
	return &r.steps.env
}

// Validate returns the message of every check that e fails.
func (r *Rules) Validate(e *event.Event) (messages []string) {
	for _, c := range r.checks {
		env := r.env(e)
		if v := c.holds(env); env.Err != nil {
			messages = append(messages, fmt.Sprintf("%s (%v)", c.message, env.Err))
		} else if !v.IsNull() && !v.Bool() {
			messages = append(messages, c.message)
		}
	}
	return messages
}

// Enrich fills the fields of e that come after its payload.
func (r *Rules) Enrich(e *event.Event) error {
	if len(e.Data) == e.Definition.Sent {
		return nil
	}
	r.env(e)
	r.err = nil
	r.steps.first.push()
	return r.err
}

// enrichment is the end of the steps of enrichment, and hears of their failure.
type enrichment struct{ *Rules }

func (enrichment) push()                                        {}
func (enrichment) Emit(*Strategy, *event.Event) (uint64, error) { return 0, nil }
func (e enrichment) Note(n *Note)                               { e.err = fmt.Errorf("enrich, %s: %w", n.Step, n.Err) }
