package project

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/suggest"
)

// maxFields is how many fields a schema may have, with those of its objects.
// Payloads that nest one another could otherwise multiply without bound.
const maxFields = 10_000

// A lineage is a schema, with what is needed to extend or nest it.
type lineage struct {
	schema       event.Schema
	names        []Text // Where each field was declared.
	count, depth int    // With all that is nested and inherited.
	broken       bool   // A field may be missing or wrong.
}

// fields returns base with the fields of a map added.
func (a *assembler) fields(base lineage, n *node, zone *time.Location) lineage {
	l := base
	l.schema, l.names, l.broken = slices.Clone(base.schema), slices.Clone(base.names), base.broken || n.flawed()
	taken := map[string]int{}
	for i, f := range l.schema {
		taken[looseName(f.Name)] = i
	}
	for name, value := range n.entries {
		if i, ok := taken[looseName(name.Value)]; ok {
			if other := l.names[i]; other.Value == name.Value {
				a.At(name, fmt.Sprintf("%s is already inherited, from %s", name.Value, other.Pos), "remove it here, or give it another name")
			} else {
				l.broken = true
				a.At(name, fmt.Sprintf("%s cannot be told from %s (%s), as input names match ignoring case and _", name.Value, other.Value, other.Pos), "rename one of them; column: keeps its name in the input")
			}
			continue
		}
		f, inner := a.field(name.Value, value, zone)
		if l.broken = l.broken || inner.broken; f.Type.Kind == event.KindNull {
			continue
		}
		if l.count+inner.count+1 > maxFields || inner.depth >= MaxDepth {
			l.broken = true
			a.At(name, fmt.Sprintf("with %s there are more than %d fields or %d levels of nesting", name.Value, maxFields, MaxDepth), "")
			break
		}
		taken[looseName(name.Value)] = len(l.schema)
		l.schema, l.names = append(l.schema, f), append(l.names, name)
		l.count, l.depth = l.count+inner.count+1, max(l.depth, inner.depth+1)
	}
	for name, value := range n.entries {
		if i := l.schema.Index(name.Value); i >= len(base.schema) && value.shape == mapShape {
			a.timeOfDay(l, &l.schema[i], value.text("timeOfDay"))
		}
	}
	return l
}

// timeOfDay comes once all the fields beside f are known.
func (a *assembler) timeOfDay(l lineage, f *event.Field, name Text) {
	name, _ = a.fieldOf(l, "time of day", name, event.KindString)
	if f.TimeOfDay = name.Value; name.Set() && l.schema[l.schema.Index(name.Value)].Sensitive && !f.Sensitive {
		a.At(name, fmt.Sprintf("%s is sensitive, and %s would show it", name.Value, f.Name), "make both sensitive, or neither")
	}
}

// field returns a field, whose kind is null if its type is unknown, and the measures of what it holds.
func (a *assembler) field(name string, n *node, zone *time.Location) (f event.Field, inner lineage) {
	written := n.Text
	if n.shape == mapShape {
		written = n.text("type")
	}
	kind, optional := strings.CutSuffix(written.Value, "?")
	f = event.Field{
		Name: name, Type: event.Type{Kind: event.KindNamed(kind)}, Optional: optional || n.flag("optional"),
		Sensitive: n.flag("sensitive"), Label: n.text("label").Value, Format: n.text("format").Value,
	}
	switch f.Type.Kind {
	case event.KindList:
		if n.shape == scalarShape {
			a.At(written, "a list field needs items", "write {type: "+written.Value+", items: string}")
		}
		if items := n.get("items"); items != nil {
			if items.shape == mapShape && items.text("timeOfDay").Set() {
				a.At(items.text("timeOfDay"), "an item has no field beside it to give its time of day", "make the items objects with both fields")
			}
			var item event.Field
			if item, inner = a.field("", items, zone); item.Type.Kind != event.KindNull {
				f.Type.Item = &item
				inner.depth++
			}
		}
		if f.Type.Item == nil {
			return event.Field{}, lineage{broken: true}
		}
	case event.KindObject:
		if inner = a.object(n, written, zone); inner.broken {
			return event.Field{}, inner
		}
		f.Type.Fields = inner.schema
	case event.KindNull:
		return f, lineage{broken: true}
	default:
	}
	if optional && n.get("optional") != nil && !n.flag("optional") {
		a.At(n.text("optional"), "the ? after the type says that this field is optional", "remove one of the two")
	}
	a.column(&f, n.text("column"))
	a.rules(&f, n, zone)
	return f, inner
}

func (a *assembler) object(n *node, written Text, zone *time.Location) lineage {
	if fields := n.get("fields"); fields != nil {
		return a.fields(lineage{}, fields, zone)
	}
	if !n.has("payload") && !n.flawed() {
		a.At(written, "an object field needs fields or a payload", "write {type: "+written.Value+", fields: {Name: string}}")
	}
	name := n.text("payload")
	p, inner := a.inherit(name)
	if p != nil && len(p.Validate)+len(p.Enrich) > 0 {
		a.At(name, name.Value+" has validate or enrich, which run only on whole events and would be lost in an object",
			"move them to the event, or to a payload that extends this one")
	}
	return inner
}

func (a *assembler) column(f *event.Field, column Text) {
	switch number, err := strconv.Atoi(column.Value); {
	case err != nil || column.Quoted:
		f.Column = column.Value
	case number < 1 || number > maxFields:
		a.At(column, fmt.Sprintf("columns are numbered from 1 to %d", maxFields), "if it is a column's name, put it in quotes")
	default:
		f.ColumnNumber = number
	}
}

// rules reads each rule after those that it must itself meet.
func (a *assembler) rules(f *event.Field, n *node, zone *time.Location) {
	bound := event.Field{Name: f.Name, Type: f.Type, Format: f.Format}
	isLength := f.Type.Kind == event.KindString || f.Type.Kind == event.KindList
	if isLength {
		bound.Type, bound.Min = event.Type{Kind: event.KindInt}, event.IntValue(0)
	}
	f.Min, f.Max = a.value(&bound, n.get("min"), zone), a.value(&bound, n.get("max"), zone)
	if !f.Min.IsNull() && !f.Max.IsNull() && f.Min.Compare(f.Max) > 0 {
		a.At(n.text("max"), "max is below min, so no value could pass", "swap them")
		f.Min, f.Max = event.Value{}, event.Value{}
	}
	if pattern := n.text("pattern"); pattern.Set() {
		var err error
		if f.Pattern, err = regexp.Compile(pattern.Value); err != nil {
			a.At(pattern, "this is not a regular expression: "+strings.TrimPrefix(err.Error(), "error parsing regexp: "), "use RE2 syntax, which has no look-around or back-references")
		}
	}
	var values []event.Value
	for _, item := range n.list("values") {
		if v := a.value(f, item, zone); !v.IsNull() {
			values = append(values, v)
		}
	}
	f.Values = values
	if d := n.get("default"); d != nil && !d.isNull() {
		f.Default = a.value(f, d, zone)
	}
}

// value reads a value of a field and holds it to the field's rules. It is null if absent or reported.
func (a *assembler) value(f *event.Field, n *node, zone *time.Location) (v event.Value) {
	if n == nil || n.flawed() {
		return v
	}
	var err error
	if n.shape == scalarShape && f.Type.Kind < event.KindList {
		if v, err = codec.ParseValue(f, n.Value, zone); err != nil && f.Format != "" {
			// The format is the input's. A definition may use the usual spelling too.
			if usual, usualErr := codec.ParseValue(&event.Field{Type: f.Type}, n.Value, zone); usualErr == nil {
				v, err = usual, nil
			}
		}
		if err == nil {
			err = codec.Check(f, v)
		}
	} else {
		only, row := *f, make([]event.Value, 1)
		only.Name, only.Column = "default", ""
		object := Data{Kind: event.KindObject, Keys: []Text{{Value: only.Name}}, Items: []Data{n.data()}}
		err = codec.NewDecoder(event.Schema{only}, zone).JSON(object.JSON(), row)
		v = row[0]
	}
	if err != nil {
		a.reject(n, err.Error(), "")
		return event.Value{}
	}
	return v
}

// fieldOf returns the field that a key such as id names, if it exists and is of one of those kinds.
func (a *assembler) fieldOf(l lineage, role string, name Text, kinds ...event.Kind) (Text, bool) {
	if !name.Set() {
		return name, true
	}
	i := l.schema.Index(name.Value)
	if i < 0 {
		if !l.broken {
			a.At(name, "there is no field named "+quote(name.Value), suggest.Fix(name.Value, l.schema.Names()))
		}
		return Text{}, false
	}
	if t := l.schema[i].Type; !slices.Contains(kinds, t.Kind) {
		var names []string
		for _, k := range kinds {
			names = append(names, k.String())
		}
		a.At(name, fmt.Sprintf("%s is %s, and cannot be the %s", name.Value, article(t.String()), role), "use a field of type "+list(names, "or"))
		return Text{}, false
	}
	return name, true
}

// looseName is what is left of a field's name when input is matched to it.
func looseName(name string) string {
	return strings.ToLower(strings.ToUpper(strings.ReplaceAll(name, "_", "")))
}

func dialect(n *node) codec.Dialect {
	return codec.Dialect{
		Encoding: n.text("encoding").Value, Delimiter: n.text("delimiter").Value, Decimal: n.text("decimal").Value,
		NoHeader: n.get("header") != nil && !n.flag("header"), Sheet: n.text("sheet").Value,
	}
}
