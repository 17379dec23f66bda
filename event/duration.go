package event

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Day and Week are fixed lengths. Only windows follow the calendar.
const (
	Day  = 24 * time.Hour
	Week = 7 * Day
)

// MaxDuration is the longest duration that can be written. It keeps sums of a
// few durations far from overflow.
const MaxDuration = 36500 * Day

// durationUnits runs from longest to shortest. The first name is the one printed.
var durationUnits = []struct {
	length time.Duration
	names  []string
}{
	{Week, []string{"w", "week", "weeks"}},
	{Day, []string{"d", "day", "days"}},
	{time.Hour, []string{"h", "hr", "hrs", "hour", "hours"}},
	{time.Minute, []string{"m", "min", "mins", "minute", "minutes"}},
	{time.Second, []string{"s", "sec", "secs", "second", "seconds"}},
	{time.Millisecond, []string{"ms", "millisecond", "milliseconds"}},
	{time.Microsecond, []string{"us", "µs", "microsecond", "microseconds"}},
	{time.Nanosecond, []string{"ns", "nanosecond", "nanoseconds"}},
}

var errNotDuration = errors.New("a duration is a number and a unit, such as 500ms, 30s, 5m, 24h, 7d, 2w or 7 days")

// ParseDuration reads "30s", "7 days", "1.5h", "1h30m", "-2h" or "0".
func ParseDuration(s string) (time.Duration, error) {
	rest, negative := strings.CutPrefix(strings.TrimSpace(s), "-")
	if rest == "0" {
		return 0, nil
	}
	var total time.Duration
	for first := true; first || rest != ""; first = false {
		var number, name string
		number, rest = cutRun(rest, func(r rune) bool { return r == '.' || r >= '0' && r <= '9' })
		name, rest = cutRun(rest, unicode.IsLetter)
		part, err := durationOf(number, name)
		if err != nil {
			return 0, err
		}
		if total += part; total > MaxDuration {
			return 0, errDurationRange
		}
	}
	if negative {
		total = -total
	}
	return total, nil
}

var errDurationRange = errors.New("a duration is a whole number of nanoseconds, and 100 years at most")

func cutRun(s string, in func(rune) bool) (run, rest string) {
	rest = strings.TrimLeftFunc(s, in)
	return s[:len(s)-len(rest)], strings.TrimLeft(rest, " ")
}

func durationOf(number, name string) (time.Duration, error) {
	count, err := ParseDecimal(number)
	if err != nil || name == "" {
		return 0, errNotDuration
	}
	if name == "M" {
		return 0, errors.New("the unit M could be minutes or months: write m for minutes")
	}
	for _, u := range durationUnits {
		for _, n := range u.names {
			if !strings.EqualFold(n, name) {
				continue
			}
			product, ok := count.Mul(DecimalFromInt(int64(u.length)))
			nanos, whole := product.Int()
			if !ok || !whole || time.Duration(nanos) > MaxDuration {
				return 0, errDurationRange
			}
			return time.Duration(nanos), nil
		}
	}
	return 0, fmt.Errorf("%q is not a unit here: use ms, s, m, h, d or w", name)
}

// AppendDuration appends d in days and smaller units, such as "7d" or "1h30m".
func AppendDuration(b []byte, d time.Duration) []byte {
	if d == 0 {
		return append(b, "0s"...)
	}
	rest := uint64(d)
	if d < 0 {
		b, rest = append(b, '-'), -rest
	}
	for _, u := range durationUnits[1:] {
		if n := rest / uint64(u.length); n > 0 {
			b = append(strconv.AppendUint(b, n, 10), u.names[0]...)
			rest %= uint64(u.length)
		}
	}
	return b
}
