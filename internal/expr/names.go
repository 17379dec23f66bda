package expr

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/eddy/event"
	"example.com/eddy/internal/suggest"
)

// envelopeText reads the strings of the envelope.
var envelopeText = map[string]func(*event.Event) string{
	"name":           func(e *event.Event) string { return e.Definition.Name },
	"id":             func(e *event.Event) string { return strconv.FormatUint(e.KnownAs(), 10) },
	"type":           func(e *event.Event) string { return e.Definition.Type },
	"subtype":        func(e *event.Event) string { return e.Definition.Subtype },
	"purpose":        (*event.Event).Purpose,
	"source":         func(e *event.Event) string { return e.Sender().Source },
	"channel":        func(e *event.Event) string { return e.Sender().Channel },
	"externalId":     (*event.Event).ExternalID,
	"referenceKey":   (*event.Event).ReferenceKey,
	"referenceValue": (*event.Event).ReferenceValue,
}

// EnvelopeNames returns what may follow "event.".
func EnvelopeNames() []string {
	return append(slices.Sorted(maps.Keys(envelopeText)), "time", "arrival", "context")
}

func (n *node) isEnvelope() bool {
	return n.kind == nodeName && n.token.kind == tokenName && n.token.text == "event"
}

func (c *compiler) name(n *node) *Expr {
	name := n.token.text
	if v := c.scope.Find(name); v != nil {
		return Read(*v)
	}
	if c.scope.Open || len(c.mistakes) == maxMistakes {
		return broken()
	}
	if slices.Contains(c.scope.Summarised, name) {
		return c.fail(n.token.span, excerpt(name)+" is not known here: this row is a window's summary of many events",
			"keep it in the window's by, or in its aggregate, as last("+excerpt(name)+")")
	}
	known := make([]string, len(c.scope.Vars))
	for i := range known {
		known[i] = c.scope.Vars[i].Name
	}
	message, fix := unknownField(name, known)
	switch closest := suggest.Closest(name, known); {
	case strings.EqualFold(closest, name):
	case strings.EqualFold(name, "event"):
		fix = "write event.name, event.time or another part of the envelope"
	case keywordLike(name) != "":
		fix = "write " + keywordLike(name)
	case name == "nil" || name == "None":
		fix = "write null"
	case closest == "":
		fix = strings.TrimSuffix(fmt.Sprintf("write %q in quotes if it is text, or %s", excerpt(name), fix), ", or ")
	}
	return c.fail(n.token.span, message, fix)
}

func unknownField(name string, known []string) (message, fix string) {
	message = "there is no field " + excerpt(name)
	if strings.EqualFold(suggest.Closest(name, known), name) {
		message += ": names are case-sensitive"
	}
	return message, suggest.Fix(name, known)
}

func (c *compiler) member(n *node) *Expr {
	owner, name := n.operands[0], n.token.text
	if owner.isEnvelope() {
		return c.envelope(n)
	}
	if owner.kind == nodeMember && owner.token.text == "context" && owner.operands[0].isEnvelope() {
		return c.eventText(n, func(e *event.Event) string { return e.Sender().Context[name] })
	}
	object := c.compile(owner)
	if object.Broken {
		return object
	}
	if object.Type.Kind != event.KindObject {
		fix := ""
		if slices.Contains([]string{"length", "size", "count"}, strings.ToLower(name)) {
			fix = "write len(" + excerpt(object.source) + ")"
		}
		return c.fail(n.token.span, describe(object)+", which has no fields", fix)
	}
	i := object.Type.Fields.Index(name)
	if i < 0 {
		message, fix := unknownField(name, object.Type.Fields.Names())
		return c.fail(n.token.span, "in "+excerpt(object.source)+" "+message, fix)
	}
	field := &object.Type.Fields[i]
	e := derive(c.text(n), field.Type, func(env *Env) event.Value {
		if fields := object.value(env).Items(); i < len(fields) {
			return fields[i]
		}
		return event.Value{}
	}, object)
	e.allSensitive = object.allSensitive || field.Sensitive
	e.Sensitive = e.allSensitive || field.HasSensitive()
	return e
}

func (c *compiler) envelope(n *node) *Expr {
	name := n.token.text
	switch name {
	case "time":
		return &Expr{
			Type: typeOf(event.KindTime), Slot: event.NoSlot, source: c.text(n),
			Eval: func(env *Env) event.Value { return event.TimeValue(env.Time) },
		}
	case "arrival":
		return c.eventPart(n, event.KindTime, func(env *Env) event.Value { return event.TimeValue(env.Event.Arrival) })
	case "context":
		return c.fail(n.span, "event.context is not a value itself", "name one of its options, as in event.context.Priority")
	}
	read := envelopeText[name]
	if read == nil {
		fix := suggest.Fix(name, EnvelopeNames())
		if c.scope.Find(name) != nil {
			fix = "write " + name + " alone for the field"
		}
		return c.fail(n.token.span, "the envelope has no "+excerpt(name), fix)
	}
	e := c.eventText(n, read)
	e.Sensitive = name == "externalId" && c.scope.SensitiveID || name == "referenceValue" && c.scope.SensitiveReference
	return e
}

func (c *compiler) eventText(n *node, read func(*event.Event) string) *Expr {
	return c.eventPart(n, event.KindString, func(env *Env) event.Value {
		if s := read(env.Event); s != "" {
			return event.StringValue(s)
		}
		return event.Value{}
	})
}

func (c *compiler) eventPart(n *node, k event.Kind, eval func(*Env) event.Value) *Expr {
	source := c.text(n)
	if c.scope.NoEvent {
		return c.fail(n.span, excerpt(source)+" is not known here: this row is a window's summary of many events",
			"keep it in the window's aggregate, as last("+excerpt(source)+")")
	}
	return &Expr{Type: typeOf(k), Eval: eval, Slot: event.NoSlot, ReadsEvent: true, source: source}
}
