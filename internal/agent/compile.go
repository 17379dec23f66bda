package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
)

// Compile compiles an agent, once all events and strategies are in the catalog.
// It can run only if the catalog has no diagnostics.
func Compile(def *project.Agent, catalog *strategy.Catalog) *Agent {
	sc := strategy.NewScript(def.Trigger, def.Broken, catalog)
	a := &Agent{Name: def.Name.Value, Inline: def.Inline, Retry: def.Retry, script: sc, Triggers: definitions(sc)}
	a.Bodies = map[*project.Webhook]event.Schema{}
	if def.When.Set() {
		a.when = sc.Condition(def.When)
	}
	if def.Bundle != nil {
		a.Bundle = compileBundle(def, sc, catalog)
		sc.Outlined("bundle", "bundle", "")
	}
	alike, before := map[string]int{}, map[string]int{}
	for i := range def.Do {
		a.actions = append(a.actions, a.compileAction(&def.Do[i], i+1, catalog))
		alike[a.actions[i].kind]++
		kind, _, _ := strings.Cut(a.actions[i].kind, " ")
		sc.Outlined(fmt.Sprint("do.", i), cmp.Or(kind, def.Do[i].Kind()), def.Do[i].Label)
	}
	for i := range a.actions {
		if act := &a.actions[i]; act.kind != "" {
			before[act.kind]++
			act.effect = fmt.Sprintf("%s\n%d of %d", act.kind, before[act.kind], alike[act.kind])
		}
	}
	sc.Close()
	return a
}

func definitions(sc *strategy.Script) (all []*event.Definition) {
	for _, in := range sc.Inputs() {
		all = append(all, in.Event)
	}
	return all
}

func compileBundle(def *project.Agent, sc *strategy.Script, catalog *strategy.Catalog) *Bundle {
	b := &Bundle{After: def.Bundle.After.Value, Max: cmp.Or(def.Bundle.Max, MaxBundle), by: sc.Key(def.Bundle.By), member: sc.Named(nil)}
	b.slot = sc.Add(project.Text{Value: "bundle", Pos: def.Name.Pos}, event.ListOf(event.ObjectOf(b.member.Fields)))
	if len(def.Bundle.Until) == 0 {
		return b
	}
	b.untilScript = strategy.NewScript(def.Bundle.Until, def.Broken, catalog)
	b.Until, b.untilBy = definitions(b.untilScript), b.untilScript.Key(def.Bundle.By)
	b.untilScript.Close()
	for i, ours := range b.by.Fields {
		if theirs := b.untilBy.Fields[i].Type; !ours.Type.Equal(theirs) && ours.Type.Kind != event.KindNull && theirs.Kind != event.KindNull {
			catalog.Diagnostics.At(def.Bundle.By[i],
				fmt.Sprintf("%s has the type %s in the bundle's events, but %s in the event that ends it", ours.Name, ours.Type, theirs),
				"give it one type in both")
		}
	}
	return b
}

func (a *Agent) compileAction(def *project.Action, number int, catalog *strategy.Catalog) action {
	sc := a.script
	effect := func(kind string, do func(*run) (bool, error)) action {
		return action{name: fmt.Sprintf("action %d (%s): ", number, cmp.Or(def.Label, kind)), kind: kind, do: do}
	}
	call := func(kind, target string, values strategy.Values) action {
		a.Calls = true
		act := effect(kind, func(r *run) (bool, error) { return r.ask(def, values) })
		act.kind += " " + target
		return act
	}
	switch {
	case def.Publish != nil && catalog.Events[def.Publish.Target.Value] != nil:
		d := catalog.Events[def.Publish.Target.Value]
		values := sc.Payload(d, def.Publish.Target, def.Publish.Fields)
		a.Publishes = append(a.Publishes, d)
		return effect("publish "+d.Name, func(r *run) (bool, error) { return r.publish(d, values) })
	case def.Upsert != nil && catalog.Tables[def.Upsert.Target.Value] != nil:
		t := catalog.Tables[def.Upsert.Target.Value]
		values := sc.Fill(t.Schema, def.Upsert.Target, def.Upsert.Fields)
		return effect("upsert "+t.Name, func(r *run) (bool, error) { return r.upsert(t, values) })
	case def.Delete != nil && catalog.Tables[def.Delete.Table.Value] != nil:
		t := catalog.Tables[def.Delete.Table.Value]
		values := sc.TableKey(t, def.Delete.Key)
		return effect("delete "+t.Name, func(r *run) (bool, error) { return r.delete(t, values) })
	case def.Webhook != nil:
		body := sc.Named(def.Webhook.Body)
		a.Bodies[def.Webhook] = body.Fields
		return call("webhook", def.Webhook.Connection.Value+" "+def.Webhook.Path.Value, body)
	case def.SQL != nil:
		params := []project.Named{}
		for i, p := range def.SQL.Params {
			params = append(params, project.Named{Name: project.Text{Value: fmt.Sprint("$", i+1)}, Value: p})
		}
		return call("sql", def.SQL.Connection.Value+" "+def.SQL.Query.Value, sc.Named(params))
	case def.Handler.Set():
		return call("handler", def.Handler.Value, sc.Named(nil))
	}
	step := sc.Step(&def.Step, number)
	act := action{do: func(*run) (bool, error) { return step() }}
	if def.Lookup != nil && catalog.Tables[def.Lookup.Table.Value] != nil {
		t, as := catalog.Tables[def.Lookup.Table.Value], def.Lookup.As.Value
		a.Calls = a.Calls || t.Remote
		act.lookup = &lookup{as, sc.Slot(as), codec.NewEncoder(t.Schema), codec.NewDecoder(t.Schema.Plain(), nil), len(t.Schema)}
	}
	return act
}

// TriggeredBy reports whether the agent runs for events of d.
func (a *Agent) TriggeredBy(d *event.Definition) bool { return slices.Contains(a.Triggers, d) }

// Outline returns the fields that its actions can use.
func (a *Agent) Outline() strategy.Outline { return a.script.Outline }
