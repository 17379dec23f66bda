package codec

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"example.com/eddy/event"
)

// A splitTime is a time whose date and time of day come in two fields, by their slots.
type splitTime struct{ date, clock int }

func splitTimes(schema event.Schema) (all []splitTime) {
	for i := range schema {
		if clock := schema.Index(schema[i].TimeOfDay); schema[i].TimeOfDay != "" && clock >= 0 {
			all = append(all, splitTime{i, clock})
		}
	}
	return all
}

// join gives a date its time of day. To join a row again, as one that Eddy has written, changes nothing.
func (d *Decoder) join(s *shape, split splitTime, row []event.Value) {
	date, text := row[split.date], strings.TrimSpace(row[split.clock].Str())
	if date.IsNull() || text == "" {
		return
	}
	zone := cmp.Or(d.zone, time.UTC)
	dayOf := func(t event.Time) string { return time.Unix(0, int64(t)).In(zone).Format(time.DateOnly) }
	day, field, at := dayOf(date.Time()), s.slots[split.date].field, step{field: s.slots[split.clock].field}
	joined, err := parseTime(day+" "+text, "", zone)
	problem := ""
	switch midnight, _ := parseTime(day, "", zone); {
	case !isDigit(text[0]) || errors.Is(err, errNotTime):
		problem = "write it as 10:30, 10:30:00, 103000 or 3:30 PM"
	case err != nil:
		problem = err.Error()
	case dayOf(joined) != day:
		problem = "its offset puts it on another day in the event's `zone`: set that to the sender's"
	case date.Time() != midnight && date.Time() != joined:
		problem = "that has another time of day already: give the date alone, with no offset"
	default:
		row[split.date] = event.TimeValue(joined)
		return
	}
	d.add(at, fmt.Sprintf("%s cannot be the time of day of %s: %s", d.show(at, text), field.Name, problem))
}
