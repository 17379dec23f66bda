package codec

import (
	"fmt"
	"strings"
	"time"

	"example.com/eddy/event"
)

const secondsPerDay = 24 * 60 * 60

func daysIn(year, month int) int {
	return int(epochDays(year+month/12, month%12+1, 1) - epochDays(year, month, 1))
}

// epochDays counts days from 1970-01-01, in years that start in March so that a leap day comes last.
func epochDays(year, month, day int) int64 {
	y, m := uint32(year)+400, uint32(month) // The extra cycle of 146,097 days keeps y positive.
	if m < 3 {
		y, m = y-1, m+12
	}
	return int64(y*365+y/4-y/100+y/400+(153*(m-3)+2)/5) + int64(day) - 1 - 719468 - 146097
}

// inZone returns the first instant at which the zone's clocks show wall, in
// seconds as if it were UTC, and go by the abbreviation, if there is one.
func inZone(wall int64, nano int, zone *time.Location, abbreviation string) (event.Time, error) {
	if zone == nil || zone == time.UTC {
		if abbreviation != "" {
			return 0, errZoneName
		}
		return event.UnixTime(wall, nano)
	}
	// Where clocks went back, the offset of the day before gives the earlier instant.
	for _, near := range [...]int64{wall - secondsPerDay, wall + secondsPerDay} {
		_, offset := time.Unix(near, 0).In(zone).Zone()
		t := time.Unix(wall-int64(offset), int64(nano)).In(zone)
		if name, actual := t.Zone(); actual == offset && (abbreviation == "" || strings.EqualFold(name, abbreviation)) {
			return event.TimeOf(t)
		}
	}
	if abbreviation != "" {
		return 0, errZoneName
	}
	return 0, fmt.Errorf("clocks in %s skipped that time: correct it, or write it with an offset", zone)
}
