package codec

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"example.com/eddy/event"
)

// isoDuration is ISO 8601 without years and months, which have no one length.
// A part may have a sign of its own, as PostgreSQL and Java write it.
var isoDuration = regexp.MustCompile(`^P(?:(-?\d+W))?(?:(-?\d+D))?(?:T(-?\d+H)?(-?\d+M)?(-?[\d.]+S)?)?$`)

// parseDuration reads Eddy's own spelling, or ISO 8601.
func parseDuration(text string) (time.Duration, error) {
	if d, err := event.ParseDuration(text); err == nil {
		return d, nil
	}
	parts := isoDuration.FindStringSubmatch(text)
	if parts == nil || text == "P" || text[len(text)-1] == 'T' {
		return 0, errNotDuration
	}
	var total time.Duration
	for _, part := range parts[1:] {
		if part == "" {
			continue
		}
		d, err := event.ParseDuration(strings.ToLower(part))
		if total += d; err != nil || total.Abs() > event.MaxDuration {
			return 0, errNotDuration
		}
	}
	return total, nil
}

// AppendISODuration appends d in ISO 8601, in hours and smaller units, such as PT25H0M1.5S.
func AppendISODuration(b []byte, d time.Duration) []byte {
	seconds, _ := event.DecimalFromInt(int64(d % time.Minute)).Div(event.DecimalFromInt(int64(time.Second)))
	return fmt.Appendf(b, "PT%dH%dM%sS", int64(d/time.Hour), int64(d%time.Hour/time.Minute), seconds)
}
