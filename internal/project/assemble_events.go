package project

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/suggest"
)

const defaultRemember = 7 * event.Day

// inherit returns the payload that name refers to, built, or nil and a broken lineage.
func (a *assembler) inherit(name Text) (*Payload, lineage) {
	p := resolve[Payload](a, "payload", name)
	if p == nil {
		return nil, lineage{broken: true}
	}
	if l, begun := a.lineages[p]; begun && l == nil {
		path := append(slices.Clone(a.building[slices.Index(a.building, name.Value):]), name.Value)
		a.At(name, "a payload cannot extend or hold itself: "+strings.Join(path, " → "), "move the shared fields to a payload of their own")
		return nil, lineage{broken: true}
	}
	l := a.payload(p)
	if l.depth++; l.depth > MaxDepth {
		a.At(name, fmt.Sprintf("payloads extend or hold one another more than %d deep here", MaxDepth), "")
		return nil, lineage{broken: true}
	}
	return p, l
}

// payload builds a payload the first time that it is needed. Its lookups are checked later,
// since a table may need the payload before the tables that it looks up are built.
func (a *assembler) payload(p *Payload) lineage {
	if l := a.lineages[p]; l != nil {
		return *l
	}
	a.lineages[p], a.building = nil, append(a.building, p.Name.Value)
	p.Extends = p.root.text("extends")
	l := a.model(p, "extends", time.UTC)
	a.lineages[p], a.building = &l, a.building[:len(a.building)-1]
	return l
}

// model fills in what payloads and events share: the parent's, and then their own.
func (a *assembler) model(p *Payload, parentKey string, zone *time.Location) lineage {
	n := p.root
	parent, l := &Payload{}, lineage{}
	if n.has(parentKey) {
		var found *Payload
		if found, l = a.inherit(n.text(parentKey)); found != nil {
			parent = found
		}
	}
	l = a.fields(l, n.get("fields"), zone)
	l.broken = l.broken || n.partial || n.written("fields").flawed()
	p.Broken = p.Broken || parent.Broken || l.broken
	p.Schema, p.Validate = l.schema, slices.Clone(parent.Validate)
	for _, rule := range n.list("validate") {
		if check := rule.text("check"); check.Set() {
			p.Validate = append(p.Validate, Check{check, rule.text("message").or("this check failed: "+strings.TrimSpace(check.Value), check)})
		}
	}
	p.Enrich = slices.Concat(parent.Enrich, a.steps(n.written("enrich")))
	p.View = a.view(p, parent.View)
	return l
}

// view adds a document's groups to those that it inherits. One with an inherited title joins that group.
func (a *assembler) view(p *Payload, inherited []Group) []Group {
	groups, known, certain := slices.Clone(inherited), p.Schema.Names(), !p.Broken
	for _, step := range p.Enrich {
		certain = certain && !step.Broken
		for _, let := range step.Let {
			known = append(known, let.Name.Value)
		}
		if step.Lookup != nil {
			known = append(known, step.Lookup.As.Value)
		}
	}
	for title, fields := range p.root.get("view").entries {
		i := slices.IndexFunc(groups, func(g Group) bool { return g.Title == title.Value })
		if i < 0 {
			i, groups = len(groups), append(groups, Group{Title: title.Value})
		}
		for _, name := range fields.eachText() {
			if outer, _, _ := strings.Cut(name.Value, "."); slices.Contains(known, outer) {
				groups[i].Fields = append(slices.Clip(groups[i].Fields), name)
			} else if certain {
				a.Within(name, 0, len(outer), "there is no field named "+quote(outer), suggest.Fix(outer, known))
			}
		}
	}
	return groups
}

func (a *assembler) checkPayloadSteps(p *Payload) { a.checkLookups(p.Enrich, true) }

func (a *assembler) event(e *Event) {
	n := e.root
	model := Payload{Document: e.Document}
	e.Zone = n.zone("zone")
	l := a.model(&model, "payload", e.Zone)
	e.Schema, e.Validate, e.Enrich, e.View, e.Broken = model.Schema, model.Validate, model.Enrich, model.View, model.Broken
	a.checkLookups(e.Enrich, true)

	var id, at, reference bool
	e.ID, id = a.fieldOf(l, "id", n.text("id"), event.KindString, event.KindInt, event.KindDecimal)
	e.Time, at = a.fieldOf(l, "time", n.text("time"), event.KindTime)
	if e.Time.Set() && l.schema[l.schema.Index(e.Time.Value)].Sensitive {
		a.At(e.Time, e.Time.Value+" is sensitive, and an event's time cannot be masked: searches, windows and alerts show it",
			"use another field as the time, or remove sensitive")
	}
	e.Reference, reference = a.fieldOf(l, "reference", n.text("reference"), event.KindString, event.KindInt, event.KindDecimal)
	e.Broken = e.Broken || !id || !at || !reference

	e.Payload, e.Type, e.Subtype = n.text("payload"), n.text("type").or(e.Name.Value, e.Name), n.text("subtype")
	e.ClosesBundle = n.text("classification").Value == "bundle"
	e.Publish, e.Consume = n.text("publish"), n.text("consume")
	e.CSV, e.Remember, e.Retention = dialect(n.get("csv")), n.duration("remember"), n.duration("retention")
	if !e.Remember.Set() {
		e.Remember.Value = defaultRemember
	}
}

// checkCodes sees that senders and people can tell every two events apart.
func (a *assembler) checkCodes() {
	codes, labels := map[[2]string]Text{}, map[string]*Event{}
	for _, s := range a.Strategies {
		if name := s.Emit.Event; a.Event(name.Value) == nil {
			codes[[2]string{name.Value}] = name
		}
	}
	for _, e := range a.Events {
		code := [2]string{e.Type.Value, e.Subtype.Value}
		switch other, taken := codes[code]; {
		case e.root.written("type").flawed() || e.root.written("subtype").flawed():
		case taken:
			a.At(e.Type, fmt.Sprintf("the event %s (%s) has the same type and subtype", other.Value, other.Pos), "give one of them another type or subtype")
		default:
			codes[code] = e.Name
		}
		if other := labels[e.Label]; other != nil {
			a.At(e.root.text("label"), fmt.Sprintf("the event %s (%s) has the same label", other.Name.Value, other.Name.Pos), "change one of them")
		} else if e.Label != "" {
			labels[e.Label] = e
		}
	}
}
