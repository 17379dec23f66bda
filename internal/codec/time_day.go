package codec

import "example.com/eddy/event"

// lastDay is the last time that a field had, without its time of day. Neighbouring
// records mostly differ in no more, and then the date and zone need not be read again,
// which spares a run about a twelfth of its instructions.
type lastDay struct {
	before lead
	after  []byte
	start  event.Time
}

const midnight = "00:00:00"

func (d *lastDay) set(before, after string, start event.Time) {
	d.before.set(before)
	d.after, d.start = append(d.after[:0], after...), start
}

// read reads a time that is on the day, and spelled the same way. A nil lastDay has none.
func (d *lastDay) read(text string) (t event.Time, ok bool) {
	if d == nil || len(d.before.text) == 0 || len(text) < len(d.before.text)+len(midnight) ||
		!d.before.endsAt(text, 0) || !d.before.middleAt(text, 0) {
		return 0, false
	}
	nano, end := fractionAt(text, len(d.before.text)+len(midnight))
	// Against midnight, each digit becomes its value and each colon 0.
	// Adding room sets the high bit of any byte that is too large for its place.
	const room, highs = 0x76_7a_7f_76_7a_7f_76_7d, 0x8080808080808080
	clock := wordAt(text, len(d.before.text)) ^ wordAt(midnight, 0)
	pairs := clock*10 + clock>>8
	hour, minute, second := int(byte(pairs)), int(byte(pairs>>24)), int(byte(pairs>>48))
	t = d.start + sinceMidnight(hour, minute, second, nano)
	return t, (clock|(clock+room))&highs == 0 && hour < 24 && nano >= 0 && t.InRange() && text[end:] == string(d.after)
}

func sinceMidnight(hour, minute, second, nano int) event.Time {
	return event.Time(hour*3600+minute*60+second)*1e9 + event.Time(nano)
}
