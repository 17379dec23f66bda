package project

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/suggest"
)

var defaultRetry = []time.Duration{5 * time.Second, 5 * time.Minute, 30 * time.Minute, 2 * time.Hour, 5 * time.Hour, 10 * time.Hour}

func (a *assembler) namespace(n *Namespace) {
	n.Workers = cmp.Or(n.root.number("workers"), DefaultWorkers)
}

func (a *assembler) agent(g *Agent) {
	n := g.root
	trigger, all := a.listenable(n.texts("trigger"))
	g.Trigger, g.When, g.Inline, g.Broken = trigger, n.text("when"), n.text("mode").Value == "inline", g.Broken || !all
	if !n.has("retry") {
		g.Retry = slices.Clone(defaultRetry)
	}
	for _, wait := range n.texts("retry") {
		d, _ := event.ParseDuration(wait.Value) // The grammar has checked it.
		g.Retry = append(g.Retry, d)
	}
	if b := n.get("bundle"); b != nil {
		g.Bundle = &Bundle{By: b.texts("by"), After: b.duration("after"), Max: b.number("max")}
		g.Bundle.Until, all = a.listenable(b.texts("until"))
		g.Broken = g.Broken || !all
		for _, until := range g.Bundle.Until {
			if e := a.Event(until.Value); e == nil || !e.ClosesBundle && !e.Broken {
				a.At(until, until.Value+" cannot end a bundle", "give its event document classification: bundle")
			}
		}
	}
	if do := n.get("do"); do != nil {
		for _, item := range do.items {
			g.Do = append(g.Do, a.action(item))
		}
	}
}

func (a *assembler) action(n *node) Action {
	step := []Step{a.step(n)}
	a.checkLookups(step, true)
	action, ok := Action{Step: step[0]}, true
	if action.Broken {
		return action
	}
	switch n.section.keys[0].name {
	case "publish":
		action.Publish = &Write{n.text("publish"), n.named("fields")}
		e := resolve[Event](a, "event", action.Publish.Target)
		ok = e != nil && !e.Broken && a.fitsSchema(action.Publish, e.Schema, nil)
	case "upsert":
		action.Upsert = &Write{n.text("upsert"), n.named("fields")}
		t := a.writable(action.Upsert.Target)
		ok = t != nil && a.fitsSchema(action.Upsert, t.Schema, values(t.Key))
	case "delete":
		action.Delete = &Delete{n.text("delete"), n.texts("key")}
		t := a.writable(action.Delete.Table)
		ok = t != nil && a.fitsKey(t, action.Delete.Key)
	case "webhook":
		action.Webhook = &Webhook{n.text("webhook"), n.text("path"), n.named("body"), n.text("format").Value == "cloudevents"}
		ok = a.connectionOf(action.Webhook.Connection, "http") != nil || a.detached
	case "sql":
		action.SQL = &SQL{n.text("sql"), n.text("query"), n.texts("params")}
		ok = a.connectionOf(action.SQL.Connection, "postgres") != nil || a.detached
		a.checkParameters(action.SQL.Query, len(action.SQL.Params), "item of params")
	case "handler":
		action.Handler = n.text("handler")
	}
	if !ok {
		action = Action{Step: action.Step}
		action.abandon()
	}
	return action
}

// writable returns the sound table of that name, unless it lives elsewhere.
func (a *assembler) writable(name Text) *Table {
	t := resolve[Table](a, "table", name)
	if t == nil || t.Broken {
		return nil
	}
	if t.Connection.Set() {
		a.At(name, name.Value+" lives elsewhere, so Eddy cannot write its rows", "write to that system with a sql or webhook action")
		return nil
	}
	return t
}

// fitsSchema reports whether the fields that w names exist, and include the key and all that are required.
func (a *assembler) fitsSchema(w *Write, schema event.Schema, key []string) bool {
	given := map[string]bool{}
	return a.clean(func() {
		for _, f := range w.Fields {
			if given[f.Name.Value] = true; schema.Index(f.Name.Value) < 0 {
				a.At(f.Name, fmt.Sprintf("%s has no field named %s", w.Target.Value, f.Name.Value), suggest.Fix(f.Name.Value, schema.Names()))
			}
		}
	}) && a.clean(func() {
		var missing []string
		for _, f := range schema {
			if w.Fields != nil && !given[f.Name] && f.Default.IsNull() && (!f.Optional || slices.Contains(key, f.Name)) {
				missing = append(missing, f.Name)
			}
		}
		if missing != nil {
			a.At(w.Target, fmt.Sprintf("%s needs %s", w.Target.Value, list(missing, "and")), "add what is missing to fields")
		}
	})
}
