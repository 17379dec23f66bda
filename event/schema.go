package event

import (
	"regexp"
	"slices"
)

// Kind is what a value holds.
type Kind uint8

// The kinds. Lists and objects come last.
const (
	KindNull Kind = iota
	KindString
	KindInt
	KindDecimal
	KindFloat
	KindBool
	KindTime
	KindDuration
	KindList
	KindObject
)

var kindNames = [...]string{"null", "string", "int", "decimal", "float", "bool", "time", "duration", "list", "object"}

// String returns the name that definitions use.
func (k Kind) String() string { return kindNames[k] }

// KindNamed returns the kind of that name, or [KindNull] if there is none.
func KindNamed(name string) Kind { return Kind(max(slices.Index(kindNames[:], name), 0)) }

// IsNumber reports whether k is int, decimal or float.
func (k Kind) IsNumber() bool { return k == KindInt || k == KindDecimal || k == KindFloat }

// Type describes values. A value of any type may be null, and the type of
// [KindNull] has no other value.
type Type struct {
	Kind   Kind
	Item   *Field // Of a list. It has no name.
	Fields Schema // Of an object.
}

// ListOf returns the type of a list of item.
func ListOf(item Type) Type { return Type{Kind: KindList, Item: &Field{Type: item, Optional: true}} }

// ObjectOf returns the type of an object with those fields.
func ObjectOf(fields Schema) Type { return Type{Kind: KindObject, Fields: fields} }

// String names t for a message.
func (t Type) String() string {
	if t.Kind == KindList {
		return "list of " + t.Item.Type.String()
	}
	return t.Kind.String()
}

// Equal reports whether t and u have the same kinds and names throughout.
func (t Type) Equal(u Type) bool {
	if t.Kind != u.Kind || t.Kind == KindList && !t.Item.Type.Equal(u.Item.Type) {
		return false
	}
	return slices.EqualFunc(t.Fields, u.Fields, func(f, g Field) bool { return f.Name == g.Name && f.Type.Equal(g.Type) })
}

// Field is a named slot of a row or object, with the rules that input must meet.
type Field struct {
	Name      string
	Type      Type
	Optional  bool
	Sensitive bool // Its values stay out of messages and logs.
	Label     string

	Default  Value          // Stands in for null, if not null itself.
	Min, Max Value          // Inclusive, if not null. For a string or list they are ints that bound its length.
	Pattern  *regexp.Regexp // What a string must match.
	Values   []Value        // All that is allowed, if not empty.

	Format       string // Of a time: strftime, "unix" or "unix_ms".
	TimeOfDay    string // Of a time that is given as a date: the string beside it that has the rest.
	Column       string // Its name in the input, if that is not Name.
	ColumnNumber int    // Its place in a CSV file, from 1; or 0.
}

// matches reports whether f and g take the same input, and make the same of it.
func (f Field) matches(g Field) bool {
	return f.Name == g.Name && f.Optional == g.Optional && f.Sensitive == g.Sensitive &&
		f.Format == g.Format && f.TimeOfDay == g.TimeOfDay && f.Column == g.Column && f.ColumnNumber == g.ColumnNumber &&
		(f.Pattern == nil) == (g.Pattern == nil) && (f.Pattern == nil || f.Pattern.String() == g.Pattern.String()) &&
		f.Default.Equal(g.Default) && f.Min.Equal(g.Min) && f.Max.Equal(g.Max) && slices.EqualFunc(f.Values, g.Values, Value.Equal) &&
		f.Type.Kind == g.Type.Kind && (f.Type.Item == nil || f.Type.Item.matches(*g.Type.Item)) &&
		slices.EqualFunc(f.Type.Fields, g.Type.Fields, Field.matches)
}

// Schema names the slots of a row, in order.
type Schema []Field

// Index returns the slot of the field with exactly that name, or -1.
func (s Schema) Index(name string) int {
	for i := range s {
		if s[i].Name == name {
			return i
		}
	}
	return -1
}

// Names returns the fields' names.
func (s Schema) Names() []string {
	names := make([]string, len(s))
	for i := range s {
		names[i] = s[i].Name
	}
	return names
}

// Plain returns s with every field optional and free of rules, for reading back rows that were checked once.
func (s Schema) Plain() Schema {
	var plain Schema
	for _, f := range s {
		t := Type{Kind: f.Type.Kind, Fields: f.Type.Fields.Plain()}
		if f.Type.Item != nil {
			t.Item = &Schema{*f.Type.Item}.Plain()[0]
		}
		plain = append(plain, Field{Name: f.Name, Type: t, Optional: true, Sensitive: f.Sensitive})
	}
	return plain
}
