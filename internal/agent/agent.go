// Package agent compiles agents, and decides what they do.
//
// It does no I/O and keeps no queue. [Agent.Run] goes through the actions until
// one needs the outside world, and returns that call for someone else to make.
// To resume, it starts from the top: lookups give what they gave before, the
// values made from them come out the same, and what has been done is passed over.
// So a delivery needs to store only its events and its [Progress].
package agent

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
)

// MaxDepth is how many agents can publish, one after another.
const MaxDepth = 32

// MaxBundle is the size at which a bundle ends, if its agent sets none.
const MaxBundle = 10_000

// ErrFinal marks a failure that trying again cannot mend until the project is changed.
var ErrFinal = errors.New("it is not tried again by itself")

// Agent is a compiled agent. It is not for concurrent use.
type Agent struct {
	Name      string
	Inline    bool
	Retry     []time.Duration
	Triggers  []*event.Definition
	Publishes []*event.Definition
	Bundle    *Bundle // Nil if it runs for each event.
	// Calls says that it has an action that waits for the outside world.
	Calls bool
	// Bodies are the fields of each webhook's body, or of the whole row if it has none.
	Bodies map[*project.Webhook]event.Schema

	script  *strategy.Script
	when    func() (event.Value, error)
	actions []action
}

// Bundle is how an agent gathers events.
type Bundle struct {
	Until []*event.Definition
	After time.Duration // 0 if no time ends it.
	Max   int

	by, untilBy strategy.Values
	untilScript *strategy.Script
	member      strategy.Values // An event as an item of the list.
	slot        int             // Of the list.
}

// By returns the fields that a bundle's events share.
func (b *Bundle) By() event.Schema { return b.by.Fields }

// Progress is how far a delivery has got.
type Progress struct {
	// Done names the effects that it has had, so that a change to the agent's actions
	// repeats none and skips none. After a call that is no question has succeeded, add its Effect.
	Done []string
	// Lookups has the rows that were looked up, as JSON, by their names in the row. A miss is empty.
	Lookups map[string]string
}

// Steps returns a number that grows whenever the delivery gets further.
func (p *Progress) Steps() int { return len(p.Done) + len(p.Lookups) }

// World takes the effects that happen exactly once.
type World interface {
	// Publish takes an event that lacks its ID and arrival, and has those problems. An error says that it was rejected.
	Publish(e *event.Event, problems []string) error
	// Write puts a row under a key or, if row is nil, deletes it.
	Write(t *strategy.Table, key []byte, row []event.Value)
	Now() event.Time
}

// action is one action.
type action struct {
	name string
	// kind is what it does and to what, and effect adds its place among those of its kind. Both are "" for a step.
	kind, effect string
	do           func(*run) (goOn bool, err error)
	lookup       *lookup
}

type lookup struct {
	as      string
	slot    int
	encoder *codec.Encoder
	decoder *codec.Decoder
	fields  int
}

// run is one pass through the actions.
type run struct {
	*Agent
	world  World
	events []*event.Event
	last   *event.Event
	effect string // Of the current action.
	call   *Call
}

// Wants reports whether the agent runs for an event that triggers it.
func (a *Agent) Wants(e *event.Event) (bool, error) {
	if a.when == nil {
		return true, nil
	}
	a.script.Load(e)
	v, err := a.when()
	if err != nil {
		return false, fmt.Errorf("when: %w", err)
	}
	return v.Bool(), nil
}

// BundleKey returns the key of the bundle that an event joins or ends. Null is a key like any other.
func (a *Agent) BundleKey(e *event.Event, ends bool) []event.Value {
	script, by := a.script, a.Bundle.by
	if ends {
		script, by = a.Bundle.untilScript, a.Bundle.untilBy
	}
	script.Load(e)
	values, _ := by.Eval() // Fields cannot fail.
	return values
}

// Run carries a delivery on from p, and updates p. It returns the call that must
// be made next, or an error, or neither once the delivery has ended; then passed
// says that no filter stopped it.
func (a *Agent) Run(events []*event.Event, p *Progress, world World) (call *Call, passed bool, err error) {
	if err := a.checkDone(p); err != nil {
		return nil, false, err
	}
	r := &run{Agent: a, world: world, events: events, last: events[len(events)-1]}
	r.load()
	for i := range a.actions {
		act := &a.actions[i]
		if r.effect = act.effect; slices.Contains(p.Done, act.effect) || act.lookup.recall(p, a.script.Row()) {
			continue
		}
		goOn, err := act.do(r)
		if q, asks := errors.AsType[*strategy.Question](err); asks {
			r.call, err = &Call{Agent: a.Name, Question: q}, nil
		}
		if err != nil || r.call != nil {
			for _, before := range a.actions[:i] {
				before.lookup.remember(p, a.script.Row())
				if before.effect != "" && !slices.Contains(p.Done, before.effect) {
					p.Done = append(p.Done, before.effect)
				}
			}
			if err != nil {
				return nil, false, fmt.Errorf("%s%w", act.name, err)
			}
			return r.call, false, nil
		}
		if !goOn {
			return nil, false, nil
		}
	}
	return nil, true, nil
}

// checkDone refuses to guess which of several like actions a delivery has had, once their number has changed.
func (a *Agent) checkDone(p *Progress) error {
	for _, done := range p.Done {
		like := slices.IndexFunc(a.actions, func(act action) bool { return strings.HasPrefix(done, act.kind+"\n") })
		if like >= 0 && !slices.ContainsFunc(a.actions, func(act action) bool { return act.effect == done }) {
			return fmt.Errorf("%sone like it was added or removed after this delivery had run one: undo that and retry, or dismiss it; %w", a.actions[like].name, ErrFinal)
		}
	}
	return nil
}

func (r *run) load() {
	if b := r.Bundle; b != nil {
		members := make([]event.Value, len(r.events))
		for i, e := range r.events {
			r.script.Load(e)
			fields, _ := b.member.Eval() // Fields cannot fail.
			members[i] = event.ObjectValue(fields)
		}
		r.script.Row()[b.slot] = event.ListValue(members)
	}
	r.script.Load(r.last)
}

func (l *lookup) remember(p *Progress, row []event.Value) {
	if l == nil {
		return
	}
	if p.Lookups == nil {
		p.Lookups = map[string]string{}
	}
	if p.Lookups[l.as] = ""; !row[l.slot].IsNull() {
		p.Lookups[l.as] = string(l.encoder.AppendJSON(nil, row[l.slot].Items()))
	}
}

// recall reports whether it has put an earlier answer in the row. One that no longer fits the table is asked for again.
func (l *lookup) recall(p *Progress, row []event.Value) bool {
	if l == nil {
		return false
	}
	text, known := p.Lookups[l.as]
	if row[l.slot] = (event.Value{}); text == "" {
		return known
	}
	fields := make([]event.Value, l.fields)
	row[l.slot] = event.ObjectValue(fields)
	return l.decoder.JSON([]byte(text), fields) == nil
}
