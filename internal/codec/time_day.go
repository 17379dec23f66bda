package codec

import "example.com/eddy/event"

// lastDay is the last time that a field had, without its time of day. Neighbouring
// records mostly differ in no more, and then the date and zone need not be read again.
type lastDay struct {
	before   lead
	after    []byte
	midnight event.Time
}

func (d *lastDay) set(before, after string, midnight event.Time) {
	d.before.set(before)
	d.after, d.midnight = append(d.after[:0], after...), midnight
}

// read reads a time that is on the day, and spelled the same way. A nil lastDay has none.
func (d *lastDay) read(text string) (t event.Time, ok bool) {
	if d == nil || len(d.before.text) == 0 || len(text) < len(d.before.text)+len("23:11:12") ||
		!d.before.endsAt(text, 0) || !d.before.middleAt(text, 0) {
		return 0, false
	}
	clock := text[len(d.before.text):]
	second, nano, end := secondsAt(clock, 6)
	hour, _ := pairAt(clock[:2], 0)
	minute, _ := pairAt(clock[3:5], 0)
	if clock[2] != ':' || clock[5] != ':' || uint(hour) > 23 || uint(minute) > 59 || uint(second) > 59 || nano < 0 {
		return 0, false
	}
	t = d.midnight + sinceMidnight(hour, minute, second, nano)
	return t, t.InRange() && clock[end:] == string(d.after)
}

func sinceMidnight(hour, minute, second, nano int) event.Time {
	return event.Time(hour*3600+minute*60+second)*1e9 + event.Time(nano)
}
