package project

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/suggest"
)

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

var counted = regexp.MustCompile(`(?i)^(-?[0-9]+) *(events?|rows?|(mo|months?))?$`)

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
	return Size{Length: length}, nil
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
