package codec

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"

	"example.com/eddy/event"
)

// CheckFormat reports why a time field cannot have that `format`: strftime
// directives that give a whole date, "unix" or "unix_ms".
func CheckFormat(format string) error {
	if format == "" || format == "unix" || format == "unix_ms" {
		return nil
	}
	var used string
	for _, directive := range directives.FindAllString(format, -1) {
		last := directive[len(directive)-1:]
		switch {
		case last == "Z":
			return errors.New("%Z is not read, as a zone's abbreviation has several meanings: use %z, or write its letters out and set `zone`")
		case last == "s":
			return errors.New("write `format: unix` instead of %s")
		case len(directive) == 1 || !strings.ContainsAny(last, "YymBbhAaedjHkIlPpMSfztn%cvrFDxTXR"):
			return fmt.Errorf("%s is not a directive: use %%Y %%y %%m %%b %%B %%d %%j %%H %%I %%p %%M %%S %%f %%z", directive)
		case len(directive) > 2 && directive != "%:z":
			return fmt.Errorf("write %%%s instead of %s: it reads numbers with or without padding", last, directive)
		}
		used += last
	}
	has := func(set string) bool { return strings.ContainsAny(used, set) }
	switch {
	case !has("cvFDx") && (!has("Yy") || !has("j") && (!has("mBbh") || !has("de"))):
		return fmt.Errorf(`%q does not give a year, month and day: write a format such as "%%d/%%m/%%Y %%H:%%M", unix or unix_ms`, format)
	case strings.Count(used, "m") > 1:
		return errors.New("%m, the month, stands twice: minutes are %M")
	case has("Il") && !has("Pp"):
		return errors.New("%I counts hours to 12 and needs %p for AM or PM: add it, or use %H")
	case has("Hk") && has("Pp"):
		return errors.New("%H counts hours to 23: use %I with %p")
	}
	return nil
}

var directives = regexp.MustCompile(`(?s)%[-_0^#:]*.?`)

// unzoned marks a result for which the text gave no offset.
var unzoned = time.FixedZone("unzoned", 0)

func parseFormatted(text, format string, zone *time.Location) (event.Time, error) {
	switch format {
	case "unix":
		return parseUnix(text, time.Second)
	case "unix_ms":
		return parseUnix(text, time.Millisecond)
	}
	t, err := timefmt.ParseInLocation(text, format, unzoned)
	switch {
	case err != nil || t.Year() < 100:
		return 0, fmt.Errorf("it does not fit the field's format %q: correct one or the other", format)
	case rolledOver(t, text, format):
		return 0, errNoSuchTime
	case t.Location() == unzoned:
		return inZone(t.Unix(), t.Nanosecond(), zone, "")
	}
	return event.TimeOf(t)
}

// rolledOver reports whether timefmt made 31 February into 3 March, or a 60th
// second into a minute. A later directive overrides an earlier one, so reading
// the text again with a first day and second added shows the month and minute as written.
func rolledOver(t time.Time, text, format string) bool {
	if t.Day() > 3 && (t.Second() > 0 || !strings.Contains(text, "60")) {
		return false
	}
	if strings.Contains(format, "%j") {
		written, _ := timefmt.ParseInLocation(text+"|1|0", format+"|%j|%S", unzoned)
		return written.Year() != t.Year() || written.Minute() != t.Minute()
	}
	written, _ := timefmt.ParseInLocation(text+"|1|0", format+"|%d|%S", unzoned)
	return written.Month() != t.Month() || written.Minute() != t.Minute()
}

var (
	errNotUnix   = errors.New("the field's format asks for a number, counted from 1970")
	errUnixRange = fmt.Errorf("%w: `format: unix` counts seconds, and `format: unix_ms` milliseconds", event.ErrTimeRange)
)

func parseUnix(text string, unit time.Duration) (event.Time, error) {
	count, err := event.ParseDecimal(text)
	if err != nil {
		return 0, errNotUnix
	}
	product, fits := count.Mul(event.DecimalFromInt(int64(unit)))
	floor, _ := product.Floor()
	nanos, whole := floor.Int()
	switch {
	case !fits || !whole || !event.Time(nanos).InRange():
		return 0, errUnixRange
	case floor != product:
		return 0, errSubNanosecs
	}
	return event.Time(nanos), nil
}

// needFormat gives the formats that would read text, whose date ends at dateEnd
// and starts with the numbers first and second.
func needFormat(cause, text string, dateEnd, first, second int) error {
	dayFirst, monthFirst := formatOf(text, dateEnd, "%d", "%m"), formatOf(text, dateEnd, "%m", "%d")
	switch {
	case first > 12 || strings.Contains(strings.ToLower(dayFirst), "%b"):
		return fmt.Errorf("%s: give the field a format such as `format: %q`", cause, dayFirst)
	case second > 12:
		return fmt.Errorf("%s: give the field a format such as `format: %q`", cause, monthFirst)
	}
	return fmt.Errorf("%s: give the field `format: %q` if the day is first, or `format: %q` if the month is", cause, dayFirst, monthFirst)
}

var (
	dateParts  = regexp.MustCompile(`[0-9]+|[A-Za-z]+`)
	clockParts = regexp.MustCompile(`^([ ,T]+)\d\d?:\d\d(:\d\d)?(\.\d+)?( ?[AaPp][Mm])?( ?(?:Z|[-+][\d:]+))?`)
)

// formatOf keeps the punctuation of text, and none of its digits or words.
func formatOf(text string, dateEnd int, order ...string) string {
	date, clock := text[:dateEnd], text[dateEnd:]
	yearStart := len(strings.TrimRight(date, "0123456789"))
	format := dateParts.ReplaceAllStringFunc(date[:yearStart], func(part string) (directive string) {
		switch {
		case nameIndex(part, months) > 0:
			return either(len(part) == 3, "%b", "%B")
		case nameIndex(part, weekdays) > 0:
			return either(len(part) == 3, "%a", "%A")
		case isDigit(part[0]) && len(order) > 0:
			directive, order = order[0], order[1:]
		}
		return directive
	})
	format += either(dateEnd-yearStart == 4, "%Y", "%y")
	m := clockParts.FindStringSubmatch(clock)
	if m == nil {
		return format
	}
	format += m[1] + either(m[4] == "", "%H:%M", "%I:%M")
	for i, directive := range []string{":%S", ".%f", "%p", "%z"} {
		if part := m[i+2]; strings.HasPrefix(part, " ") {
			format += " " + directive
		} else if part != "" {
			format += directive
		}
	}
	return format
}

func either[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}
