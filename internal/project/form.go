package project

import (
	"errors"
	"slices"
	"strconv"
)

// A form says what may be written as a value. It allows the shapes whose fields are set.
type form struct {
	noun string // For messages and the reference: "a duration".

	scalar  bool
	values  []string           // All that the scalar may be.
	check   func(string) error // What else it must meet.
	schema  object             // What JSON Schema can say of check.
	formula bool               // The scalar is an expression.
	prose   bool               // The scalar is for people, so ${NAME} means nothing in it.
	env     bool               // The scalar may hold ${NAME}.

	item     *form // Of a list.
	single   bool  // One item may stand for a list of one.
	filled   bool  // The list or map must not be empty.
	distinct bool  // No item may be repeated.

	entry *form // The values of a map whose keys the user chooses,
	name  *form // and those keys, if they are not free text.

	sections []string // A map with known keys. Among several, the one whose first key it has.
	step     bool     // A mistake in it does not spread to what holds it.

	anything bool // Data, which a schema types later.
	document bool // A whole definition.
}

// A section is a map with known keys.
type section struct {
	name string // A noun, as in "a window step".
	doc  string
	keys []key
	// by is the key whose value decides which keys suit. See key.only.
	by string
	// atMostOne and atLeastOne are groups of keys.
	atMostOne, atLeastOne []string
}

// A key is the one description of a key.
type key struct {
	name     string
	form     *form
	required bool
	doc      string
	only     []string // The values of the section's by that it suits, if not all.
	need     string   // What a message calls it when it is missing, if its name would not do in a form.
}

const required, optional = true, false

func describe(name string, f *form, required bool, doc string, only ...string) key {
	return key{name: name, form: f, required: required, doc: doc, only: only}
}

func (k key) neededAs(need string) key {
	k.need = need
	return k
}

func (s *section) key(name string) *key {
	if i := slices.IndexFunc(s.keys, func(k key) bool { return k.name == name }); i >= 0 {
		return &s.keys[i]
	}
	return nil
}

func (s *section) names() (names []string) {
	for _, k := range s.keys {
		names = append(names, k.name)
	}
	return names
}

func (k *key) suits(variant string) bool { return k.only == nil || slices.Contains(k.only, variant) }

func (f *form) allows(s shape) bool {
	switch {
	case f.anything, f.single && f.item.allows(s):
		return true
	case s == scalarShape:
		return f.scalar
	case s == listShape:
		return f.item != nil
	}
	return f.entry != nil || f.sections != nil || f.document
}

func scalar(noun string, check func(string) error, schema object) *form {
	return &form{noun: noun, scalar: true, check: check, schema: schema}
}

func oneOf(values ...string) *form {
	return &form{noun: list(values, "or"), scalar: true, values: values}
}

func listOf(item *form, noun string) *form { return &form{noun: "a list of " + noun, item: item} }

func oneOrMore(item *form) *form {
	return &form{noun: item.noun + " or a list of them", item: item, single: true, filled: true, distinct: item.scalar && !item.formula}
}

func mapOf(name, entry *form, example string) *form {
	return &form{noun: "a map such as " + example, name: name, entry: entry}
}

func keysOf(section string) *form { return &form{noun: "a map", sections: []string{section}} }

func stepsOf(noun string, sections ...string) *form {
	return listOf(&form{noun: article(noun), sections: sections, step: true}, noun+"s")
}

func filled(f *form) *form {
	c := *f
	c.filled = true
	return &c
}

func orEmpty(f *form) *form {
	c := *f
	c.filled = false
	return &c
}

func withEnv(f *form) *form {
	c := *f
	c.env = true
	return &c
}

func orKeysOf(f *form, section string) *form {
	c := *f
	c.noun, c.sections = f.noun+", or a map", []string{section}
	return &c
}

// advice is an error with its fix.
type advice struct{ cause, fix string }

func (a advice) Error() string { return a.cause }

// explain splits an error into a diagnostic's message and fix.
func explain(err error) (message, fix string) {
	if a, ok := errors.AsType[advice](err); ok {
		return a.cause, a.fix
	}
	return err.Error(), ""
}

// maxQuoted is how many characters of a value a message repeats.
const maxQuoted = 60

func quote(s string) string {
	if runes := []rune(s); len(runes) > maxQuoted {
		s = string(runes[:maxQuoted]) + "…"
	}
	return strconv.Quote(s)
}
