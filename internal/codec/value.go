package codec

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"example.com/eddy/event"
)

// ParseValue reads one scalar by the field's type and format. It applies no
// default and no constraint. Blank text is null, except in a string. A nil zone
// is UTC. The error gives the value, unless it is sensitive, the cause and the fix.
func ParseValue(f *event.Field, text string, zone *time.Location) (event.Value, error) {
	v, err := parseScalar(f, text, zone, pointLikely)
	if err != nil {
		return event.Value{}, unreadable(f, show(text, f.Sensitive), err)
	}
	return v, nil
}

func unreadable(f *event.Field, shown string, cause error) error {
	return fmt.Errorf("%s cannot be read as %s: %w", shown, withArticle(f.Type.Kind), cause)
}

func withArticle(k event.Kind) string {
	if k == event.KindInt || k == event.KindObject {
		return "an " + k.String()
	}
	return "a " + k.String()
}

var (
	errNotBool   = errors.New("write true or false, yes or no, or 1 or 0")
	errNotScalar = errors.New("write it as JSON: a list in [ ], an object in { }")
)

// parseScalar's errors never repeat the text, which may be sensitive.
func parseScalar(f *event.Field, text string, zone *time.Location, n notation) (event.Value, error) {
	if f.Type.Kind == event.KindString {
		return event.StringValue(text), nil
	}
	if text == "" || !isDigit(text[0]) || text[len(text)-1]-'0' > 'z'-'0' {
		if text = strings.TrimSpace(text); text == "" {
			return event.Value{}, nil
		}
	}
	switch f.Type.Kind {
	case event.KindInt, event.KindDecimal, event.KindFloat:
		return parseNumber(f.Type.Kind, text, n)
	case event.KindTime:
		t, err := parseTime(text, f.Format, zone)
		return event.TimeValue(t), err
	case event.KindBool:
		truth := oneOf(text, "true", "1", "yes", "y", "t", "1.0")
		if !truth && !oneOf(text, "false", "0", "no", "n", "f", "0.0") {
			return event.Value{}, errNotBool
		}
		return event.BoolValue(truth), nil
	case event.KindDuration:
		d, err := parseDuration(text)
		return event.DurationValue(d), err
	default:
		return event.Value{}, errNotScalar
	}
}

var errNotDuration = errors.New("write a number and a unit, such as 500ms, 30s, 5m, 24h or 7d, up to 100 years")

// meansNull reports whether a cell holds what databases and spreadsheets export for no value.
func meansNull(cell string) bool {
	return oneOf(strings.TrimSpace(cell), "null", "(null)", "nan", "nat", "n/a", "#n/a", "na", "<na>", "none", "nil", `\N`)
}

func oneOf(text string, words ...string) bool {
	for _, word := range words {
		if len(word) == len(text) && strings.EqualFold(word, text) {
			return true
		}
	}
	return false
}

func isDigit(c byte) bool  { return c-'0' <= 9 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

func countDigits(s string) int { return digitsEnd(s, 0) }

func digitsEnd(s string, i int) int {
	for uint(i) < uint(len(s)) && isDigit(s[i]) {
		i++
	}
	return i
}
