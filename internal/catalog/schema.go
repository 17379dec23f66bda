package catalog

import (
	"cmp"
	"encoding/json"
	"math"
	"regexp"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
)

// Schemas use only keywords that mean the same in draft 7, on which AsyncAPI builds.

// payload describes the fields that a sender gives and, as read-only, those that enrichment adds.
func (c *Catalog) payload(d *event.Definition) object {
	sent, document := d.Payload(), c.project.Event(d.Name)
	if document == nil { // Any expression may give null.
		sent = sent.Plain()
	}
	schema := objectOf(sent)
	for _, f := range d.Fields[d.Sent:].Plain() {
		added := schemaOf(&f)
		added["readOnly"] = true
		schema["properties"] = append(schema["properties"].(members), member{f.Name, added})
	}
	schema.with("title", d.Name).with("description", d.Description)
	if document == nil {
		return schema
	}
	var checks []object
	for _, check := range document.Validate {
		checks = append(checks, object{"check": check.Check.Value, "message": check.Message.Value})
	}
	if checks != nil {
		schema["x-eddy-validate"] = checks
	}
	return schema.with("title", cmp.Or(document.Label, d.Name))
}

// objectOf allows other members, since undeclared fields are stored and ignored.
func objectOf(fields event.Schema) object {
	var properties members
	var required []string
	for i := range fields {
		f := &fields[i]
		if properties = append(properties, member{f.Name, schemaOf(f)}); !takesNull(f) {
			required = append(required, f.Name)
		}
	}
	schema := object{"type": "object", "properties": properties}
	if required != nil {
		schema["required"] = required
	}
	return schema
}

func takesNull(f *event.Field) bool { return f.Optional || !f.Default.IsNull() }

func schemaOf(f *event.Field) object {
	schema := typeOf(f.Type).with("title", f.Label)
	value := func(v event.Value) json.RawMessage { return codec.AppendValue(nil, f.Type, v) }
	if takesNull(f) && f.Type.Kind != event.KindNull {
		schema["type"] = []any{schema["type"], "null"}
	}
	if !f.Default.IsNull() {
		schema["default"] = value(f.Default)
	}
	if f.Sensitive {
		schema["x-eddy-sensitive"] = true
	}
	for i, bound := range []event.Value{f.Min, f.Max} {
		if !bound.IsNull() {
			schema[boundKeywords(f.Type.Kind)[i]] = value(bound)
		}
	}
	if f.Pattern != nil && onlyRE2.MatchString(f.Pattern.String()) {
		schema["x-eddy-pattern"] = f.Pattern.String()
	} else if f.Pattern != nil {
		schema["pattern"] = f.Pattern.String()
	}
	if len(f.Values) > 0 {
		var allowed []json.RawMessage
		for i, v := range f.Values {
			if !slices.ContainsFunc(f.Values[:i], v.Equal) {
				allowed = append(allowed, value(v))
			}
		}
		if takesNull(f) {
			allowed = append(allowed, value(event.Value{}))
		}
		schema["enum"] = allowed
	}
	return schema
}

// onlyRE2 finds what ECMAScript, whose patterns JSON Schema has, would refuse or read otherwise:
// flags, named groups, POSIX classes, and escapes such as \z and \pL.
var onlyRE2 = regexp.MustCompile(`\(\?[^:]|\[:\^?[a-z]+:\]|\[\^?\]|\\[AzQCa0-7]|\\[pP]|\\x\{`)

func boundKeywords(k event.Kind) [2]string {
	switch {
	case k.IsNumber():
		return [2]string{"minimum", "maximum"}
	case k == event.KindString:
		return [2]string{"minLength", "maxLength"}
	case k == event.KindList:
		return [2]string{"minItems", "maxItems"}
	}
	return [2]string{"x-eddy-min", "x-eddy-max"}
}

func typeOf(t event.Type) object {
	switch t.Kind {
	case event.KindString:
		return object{"type": "string"}
	case event.KindInt:
		return object{"type": "integer", "format": "int64", "minimum": int64(math.MinInt64), "maximum": int64(math.MaxInt64)}
	case event.KindDecimal:
		return object{"type": "number", "format": "decimal"}
	case event.KindFloat:
		return object{"type": "number", "format": "double"}
	case event.KindBool:
		return object{"type": "boolean"}
	case event.KindTime:
		return object{"type": "string", "format": "date-time"}
	case event.KindDuration:
		return object{"type": "string", "pattern": `^-?([0-9.]+(w|d|h|m|s|ms|us|ns))+$`}
	case event.KindList:
		return object{"type": "array", "items": schemaOf(t.Item)}
	case event.KindObject:
		return objectOf(t.Fields)
	}
	return object{"type": "null"}
}
