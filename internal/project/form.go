package project

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/suggest"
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
	var a advice
	if errors.As(err, &a) {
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

const (
	identifierPattern = `[\p{L}_][\p{L}0-9_]*`
	lengthPattern     = `( *[0-9.]+ *[A-Za-zµ]+)+ *`
)

var (
	identifier = regexp.MustCompile(`^` + identifierPattern + `$`)
	fullName   = regexp.MustCompile(`^(` + identifierPattern + `:)?` + identifierPattern + `$`)
	noSpaces   = regexp.MustCompile(`^\S+$`)
	kafkaTopic = regexp.MustCompile(`^[A-Za-z0-9._-]{1,249}$`)
	localPath  = regexp.MustCompile(`^/([^/\\\s]\S*)?$`)
	typeName   = regexp.MustCompile(`^(` + strings.Join(typeNames, "|") + `)\??$`)
	variable   = regexp.MustCompile(`\$\{[A-Za-z_]\w*\}`)

	typeNames = []string{"string", "int", "decimal", "float", "bool", "time", "duration", "list", "object"}
	// otherTypeNames are what other languages call the types.
	otherTypeNames = map[string]string{
		"text": "string", "str": "string", "varchar": "string", "uuid": "string", "integer": "int", "long": "int", "bigint": "int",
		"number": "decimal", "numeric": "decimal", "money": "decimal", "double": "float", "boolean": "bool",
		"date": "time", "datetime": "time", "timestamp": "time", "array": "list", "map": "object", "struct": "object",
	}
)

// matching is a scalar that must match a pattern.
func matching(noun string, pattern *regexp.Regexp, fix string) *form {
	return scalar(noun, func(s string) error {
		if !pattern.MatchString(s) {
			return advice{quote(s) + " is not " + noun, fix}
		}
		return nil
	}, object{"type": scalarTypes, "pattern": pattern.String()})
}

var (
	text       = scalar("text", nil, nil)
	prose      = &form{noun: "text", scalar: true, prose: true}
	reference  = scalar("a name", nil, nil)
	fieldRef   = scalar("a field", nil, nil)
	expression = &form{noun: "an expression", scalar: true, formula: true}
	anything   = &form{noun: "a value", anything: true}
	record     = mapOf(nil, anything, "{Field: value}")

	definitionName = matching("a name", fullName, "write Name or prefix:Name, in letters, digits and _, with no leading digit")
	prefixName     = matching("a prefix", identifier, "use letters, digits and _, with no leading digit")
	fieldName      = matching("a field's name", identifier, "use letters, digits and _, with no leading digit; column: gives a field another name in the input")
	newName        = scalar(fieldName.noun, checkNewName, object{"type": "string", "pattern": identifier.String(), "not": object{"const": "event"}})
	code           = matching("a code", noSpaces, "a code has no spaces")
	topicName      = matching("a Kafka topic's name", kafkaTopic, "use up to 249 letters, digits, dots, _ and -")
	urlPath        = matching("a path", localPath, "start with a single / and use no spaces; the host is the connection's")
	fieldType      = scalar("a type", checkType, object{"type": "string", "pattern": typeName.String()})

	boolean  = scalar("true or false", checkBool, object{"type": "boolean"})
	count    = wholeNumber(1)
	zone     = scalar("a time zone", checkZone, object{"type": "string", "not": object{"const": "Local"}})
	duration = durationFrom(1, `^`+lengthPattern+`$`)
	wait     = durationFrom(0, `^(0|`+lengthPattern+`)$`)
	shift    = durationFrom(-event.MaxDuration, `^(0|-?`+lengthPattern+`)$`)
	size     = scalar("a size", func(s string) error { _, err := parseSize(s); return err },
		object{"type": []string{"string", "integer"}, "minimum": 1, "pattern": `^([0-9]+|` + lengthPattern + `|` + identifierPattern + `)$`})

	formulas = filled(mapOf(newName, expression, "{Name: EXPR}"))
)

func checkNewName(s string) error {
	switch {
	case s == "event":
		return advice{"a field cannot be named event, which is the envelope in expressions", "choose another name; column: event still reads it from the input"}
	case !identifier.MatchString(s):
		return fieldName.check(s)
	}
	return nil
}

func checkType(s string) error {
	if typeName.MatchString(s) {
		return nil
	}
	name := strings.TrimSuffix(s, "?")
	if known, ok := otherTypeNames[strings.ToLower(name)]; ok {
		name = known
	}
	return advice{quote(s) + " is not a type", suggest.Fix(name, typeNames)}
}

func parseBool(s string) (value, ok bool) {
	value = strings.EqualFold(s, "true")
	return value, value || strings.EqualFold(s, "false")
}

func checkBool(s string) error {
	if _, ok := parseBool(s); !ok {
		return advice{quote(s) + " is neither true nor false", "write true or false"}
	}
	return nil
}

// maxCount keeps a count, and sums of a few, within an int32.
const maxCount = 1_000_000_000

func wholeNumber(least int) *form {
	return scalar("a whole number", func(s string) error {
		if n, err := strconv.Atoi(s); err != nil || n < least || n > maxCount {
			return fmt.Errorf("%s is not a whole number from %d to %d", quote(s), least, maxCount)
		}
		return nil
	}, object{"type": "integer", "minimum": least, "maximum": maxCount})
}

func checkZone(s string) error {
	if s == "Local" || s == "localtime" {
		return advice{"the local zone would make results depend on the machine", "name the zone, such as Europe/Berlin"}
	}
	if _, err := time.LoadLocation(s); err != nil {
		return advice{quote(s) + " is not a time zone", "use an IANA name, such as Europe/Berlin, America/New_York or UTC"}
	}
	return nil
}

func durationFrom(least time.Duration, pattern string) *form {
	schema := object{"type": "string", "pattern": pattern}
	if least <= 0 {
		schema["type"], schema["minimum"], schema["maximum"] = []string{"string", "integer"}, 0, 0
	}
	return scalar("a duration", func(s string) error {
		d, err := event.ParseDuration(s)
		switch {
		case err != nil:
			return advice{quote(s) + " is not a duration", err.Error()}
		case d < least && least == 0:
			return errors.New("this duration cannot be negative")
		case d < least:
			return errors.New("this duration must be above zero")
		}
		return nil
	}, schema)
}

const maxMonths = 1200

var (
	counted   = regexp.MustCompile(`(?i)^(-?[0-9]+) *(events?|rows?|(mo|months?))?$`)
	wholeDays = regexp.MustCompile(`(?i)^([0-9]+ *(d|days?|w|weeks?) *)+$`)
)

func parseSize(s string) (Size, error) {
	errZero := errors.New("a size must be above zero")
	if identifier.MatchString(s) {
		return Size{Field: s}, nil
	}
	if m := counted.FindStringSubmatch(s); m != nil {
		n, _ := strconv.Atoi(m[1]) // Out of range, it is the nearest int.
		switch {
		case n <= 0:
			return Size{}, errZero
		case m[3] != "" && n > maxMonths, n > maxCount:
			return Size{}, fmt.Errorf("a size is at most %d events or 100 years", maxCount)
		case m[3] != "":
			return Size{Months: n}, nil
		}
		return Size{Count: n}, nil
	}
	length, err := event.ParseDuration(s)
	switch {
	case err != nil:
		return Size{}, advice{quote(s) + " is not a size", "write a count such as 3 events, or a duration such as 30s, 5m, 24h, 7d, 2w or 1mo"}
	case length <= 0:
		return Size{}, errZero
	}
	days := wholeDays.MatchString(s)
	return Size{Length: length, Calendar: days, Weeks: days && !strings.ContainsAny(s, "dD")}, nil
}

func (n *node) size(key string) Size {
	t := n.text(key)
	if !t.Set() {
		return Size{}
	}
	s, _ := parseSize(t.Value) // The grammar has checked it.
	s.Pos = t.Pos
	return s
}
