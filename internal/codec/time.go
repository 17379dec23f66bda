package codec

import (
	"cmp"
	"errors"
	"math"
	"strings"
	"time"

	"example.com/eddy/event"
)

var (
	errNotTime     = errors.New("write it as 2026-03-04T10:00:00Z, or give the field a `format`")
	errBareNumber  = errors.New("a bare number needs `format: unix` (seconds) or `format: unix_ms` (milliseconds)")
	errDaySerial   = errors.New("it looks like a spreadsheet's count of days: format its cell as a date, and save the file again")
	errNoSuchTime  = errors.New("there is no such day or time of day")
	errZoneName    = errors.New("a zone's abbreviation has several meanings: write an offset such as +01:00, or set the event's `zone`")
	errSubNanosecs = errors.New("it is finer than a nanosecond: keep 9 digits after the point")
)

// ParseInstant reads a time that needs no zone: one with an offset, or a date, which starts in UTC.
func ParseInstant(text string) (event.Time, error) { return parseSpelledTime(text, unzoned, nil) }

func parseTime(text, format string, zone *time.Location) (event.Time, error) {
	if format == "" {
		return parseSpelledTime(text, zone, nil)
	}
	t, err := parseFormatted(text, format, zone)
	// Programs write ISO 8601 whatever the files of the same event hold, and so does Eddy.
	if err != nil && len(text) >= len("2026-03-04") && text[4] == '-' && text[7] == '-' && !readsDayBeforeMonth(format) {
		if t, err := parseSpelledTime(text, zone, nil); err == nil {
			return t, nil
		}
	}
	return t, err
}

// readsDayBeforeMonth reports whether format gives an ISO date another meaning.
func readsDayBeforeMonth(format string) bool { return strings.Contains(format, "%Y-%d") }

// lastDate is the last date that a field had, as neighbouring records mostly share theirs.
type lastDate struct {
	text lead // With the character after it.
	days int64
}

// noSuchDay is the number of a day that is well spelled, such as 30 February.
const noSuchDay = math.MinInt64

// parseSpelledTime reads every spelling that has one reading. last may be nil.
func parseSpelledTime(text string, zone *time.Location, last *lastDate) (t event.Time, err error) {
	var days int64
	var dateEnd int
	if last != nil && last.text.mask != 0 && last.text.endsAt(text, 0) {
		days, dateEnd = last.days, len(last.text.text)-1
	} else if days, dateEnd, err = dateAt(text, last); err != nil {
		return 0, err
	}
	second, nano, i, err := clockAt(text, dateEnd)
	if err != nil {
		return 0, err
	}
	offset, zoneName := 0, ""
	if rest := text[i:]; rest == "Z" {
		zone = time.UTC
	} else if rest != "" {
		r := timeReader{s: rest}
		if rest[0] == 'Z' || !r.zone() || r.i < len(rest) {
			return 0, errNotTime
		} else if offset, zoneName = r.offset, r.zoneName; zoneName == "" {
			zone = time.UTC
		}
	}
	switch wall := days*secondsPerDay + int64(second); {
	case days == noSuchDay || second < 0:
		return 0, errNoSuchTime
	case zone == time.UTC && zoneName == "":
		return event.UnixTime(wall-int64(offset), nano)
	case zone == unzoned && dateEnd < len(text):
		return 0, errNotTime
	default:
		return inZone(wall, nano, cmp.Or(zone, time.UTC), zoneName)
	}
}

// dateAt reads the date that starts text, as days since 1970. It leaves one that starts with its year in last, if that is not nil.
func dateAt(text string, last *lastDate) (days int64, end int, err error) {
	year, month, day, end := yearFirstDate(text)
	if end < 0 {
		r := timeReader{s: text}
		if err := r.otherDate(); err != nil {
			return 0, 0, err
		}
		year, month, day, end, last = r.year, r.month, r.day, r.i, nil
	}
	if month < 1 || month > 12 || day < 1 || day > 28 && day > daysIn(year, month) {
		return noSuchDay, end, nil
	}
	if days = epochDays(year, month, day); last != nil && end < len(text) && !isDigit(text[end]) {
		last.text.set(text[:end+1])
		last.days = days
	}
	return days, end, nil
}

// A timeReader takes the parts of a time from the front of its text.
type timeReader struct {
	s string
	i int

	year, month, day int
	offset           int // Seconds east of UTC.
	zoneName         string
}

func (r *timeReader) peek() byte {
	if r.i < len(r.s) {
		return r.s[r.i]
	}
	return 0
}

func (r *timeReader) take(c byte) bool {
	if r.peek() != c {
		return false
	}
	r.i++
	return true
}

// number takes up to most digits.
func (r *timeReader) number(most int) (n, digits int) {
	s := r.s[r.i:]
	for ; digits < most && digits < len(s) && s[digits]-'0' <= 9; digits++ {
		n = n*10 + int(s[digits]-'0')
	}
	r.i += digits
	return n, digits
}

// pairAt reads exactly two digits at s[i], or gives -1.
func pairAt(s string, i int) (n, end int) {
	if uint(i) < uint(len(s)) && uint(i+1) < uint(len(s)) {
		if tens, ones := uint(s[i])-'0', uint(s[i+1])-'0'; tens <= 9 && ones <= 9 {
			return int(tens*10 + ones), i + 2
		}
	}
	return -1, i
}

// smallAt reads one or two digits at s[i], or gives -1.
func smallAt(s string, i int) (n, end int) {
	if uint(i) >= uint(len(s)) || s[i]-'0' > 9 {
		return -1, i
	}
	if n, i = int(s[i]-'0'), i+1; i < len(s) && s[i]-'0' <= 9 {
		return n*10 + int(s[i]-'0'), i + 1
	}
	return n, i
}

func (r *timeReader) word() string {
	start := r.i
	for isLetter(r.peek()) {
		r.i++
	}
	return r.s[start:r.i]
}

// skip passes over any of the characters in set.
func (r *timeReader) skip(set string) { r.i = skipAny(r.s, r.i, set) }

func skipAny(s string, i int, set string) int { return len(s) - len(strings.TrimLeft(s[i:], set)) }

const timeSpaces = " \u00a0\u202f"

// yearFirstDate reads 2026-03-04, 2026/3/4, 2026.03.04 or 20260304. Its end is -1 for any other text.
func yearFirstDate(s string) (year, month, day, end int) {
	century, _ := pairAt(s, 0)
	if year, _ = pairAt(s, 2); century|year < 0 {
		return 0, 0, 0, -1
	}
	year += century * 100
	if sep := byteAt(s, 4); sep-'-' <= '/'-'-' { // The point lies between these.
		month, i := smallAt(s, 5)
		if day, end = smallAt(s, i+1); byteAt(s, i) != sep || month|day < 0 || isDigit(byteAt(s, end)) {
			end = -1
		}
		return year, month, day, end
	}
	month, _ = pairAt(s, 4)
	day, end = pairAt(s, 6)
	digits := countDigits(s)
	fits := digits == len("20260304") && byteAt(s, end) != '.' || digits == len("20260304101112")
	return year, month, day, either(fits && month <= 12, end, -1)
}

// otherDate takes a date that ends in its year or names its month, after any weekday.
func (r *timeReader) otherDate() error {
	if _, err := event.ParseDecimal(r.s); err == nil {
		return either(countDigits(r.s) == len("46085"), errDaySerial, errBareNumber) // As seconds, it would be 1 January 1970.
	}
	if nameIndex(r.word(), weekdays) == 0 {
		r.i = 0
	}
	r.skip(", ")
	var numbers, digits [3]int
	count, named := 0, 0
	for part := range 3 {
		if part > 0 {
			r.skip(" ,./-")
		}
		if isLetter(r.peek()) && named == 0 {
			if named = nameIndex(r.word(), months); named == 0 {
				return errNotTime
			}
			continue
		}
		if numbers[count], digits[count] = r.number(4); digits[count] == 0 || isDigit(r.peek()) {
			return errNotTime
		}
		count++
		if rest := r.s[r.i:]; len(rest) >= 2 && oneOf(rest[:2], "st", "nd", "rd", "th") {
			r.i += 2
		}
	}
	r.year = numbers[count-1]
	switch {
	case r.peek() == ':':
		return errNotTime
	case named > 0 && digits[0] == 4 && digits[1] <= 2:
		r.year, r.month, r.day = numbers[0], named, numbers[1]
	case digits[0] > 2 || count == 3 && digits[1] > 2 || digits[count-1]%2 != 0:
		return errNotTime
	case digits[count-1] == 2:
		return needFormat("its year has two digits", r.s, r.i, numbers[0], numbers[1])
	case named > 0:
		r.month, r.day = named, numbers[0]
	case numbers[0] > 12 || numbers[0] == numbers[1]:
		r.day, r.month = numbers[0], numbers[1]
	case numbers[1] > 12:
		r.month, r.day = numbers[0], numbers[1]
	default:
		return needFormat("day and month could be either way round", r.s, r.i, numbers[0], numbers[1])
	}
	return nil
}

var (
	weekdays = []string{"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}
	months   = []string{
		"january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november", "december",
	}
)

// nameIndex returns the place, from 1, of the name that word spells or shortens; or 0.
func nameIndex(word string, names []string) int {
	for i, name := range names {
		if len(word) >= 3 && len(word) <= len(name) && strings.EqualFold(word, name[:len(word)]) {
			return i + 1
		}
	}
	return 0
}

var nanosPerDigit = [...]int{1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1}

// fractionAt reads the digits of a fraction of a second from s[i] on. It gives -1 for one that is finer than a nanosecond.
func fractionAt(s string, i int) (nano, end int) {
	for end = i; uint(end) < uint(len(s)) && isDigit(s[end]); end++ {
		if place := uint(end - i); place < uint(len(nanosPerDigit)) {
			nano += int(s[end]-'0') * nanosPerDigit[place]
		} else if s[end] != '0' {
			nano = -1
		}
	}
	return nano, end
}

// clockAt reads what lies between a date and its zone: nothing, 10:11, 10:11:12.345, 101112 or 3 PM.
// The hour stands alone only if marked by a T. second counts from midnight, and is -1 if no clock shows the time.
func clockAt(s string, i int) (second, nano, end int, err error) {
	marked := byteAt(s, i)|0x20 == 't'
	if marked {
		i++
	}
	if !isDigit(byteAt(s, i)) {
		if i = skipToClock(s, i); !marked && !isDigit(byteAt(s, i)) {
			return 0, 0, i, either(byteAt(s, i) == '-', errNotTime, nil) // 2026-03-04-10:00 could be a clock or an offset.
		}
	}
	// Every spelling is brought to the form 10:11:12, which is one word.
	w, partBytes := wordFrom(s, i), len(":11")
	if !isDigit(byte(w >> 8)) {
		w, i = w<<8|'0', i-1
	} else if isDigit(byte(w >> 16)) {
		w, partBytes = w&0xffff|':'<<16|w>>16&0xffff<<24|either[uint64](isDigit(byte(w>>32)), ':', 0)<<40|w>>32<<48, len("11")
	}
	w ^= wordAt("00:00:00", 0) // Each digit becomes its value, and each colon 0.
	switch i += len("10"); {
	case byte(w>>16) != 0:
		w &= 1<<16 - 1
	case byte(w>>40) != 0:
		w, i, marked = w&(1<<40-1), i+partBytes, true
	default:
		i, marked = i+2*partBytes, true
		if c := byteAt(s, i); (c == '.' || c == ',') && isDigit(byteAt(s, i+1)) {
			nano, i = fractionAt(s, i+1)
		}
	}
	const pastNine = ones * (0x80 - 10)
	if (w|(w+pastNine))&highs != 0 {
		return 0, 0, 0, errNotTime
	} else if nano < 0 {
		return 0, 0, 0, errSubNanosecs
	}
	w = w*10 + w>>8
	hour, minute, second := int(byte(w)), int(byte(w>>24)), int(byte(w>>48))
	if uint(i) < uint(len(s)) && s[i] != 'Z' {
		if hour, i, marked = halfOfDay(s, skipAny(s, i, timeSpaces), hour, marked); hour < 0 {
			return 0, 0, 0, errNoSuchTime
		}
	}
	if !marked {
		return 0, 0, 0, errNotTime
	} else if hour > 23 || minute > 59 || second > 59 {
		return -1, nano, i, nil
	}
	return hour*3600 + minute*60 + second, nano, i, nil
}

// skipToClock passes over the space or comma that follows a date.
func skipToClock(s string, i int) int {
	if byteAt(s, i) == ' ' {
		if i++; !isDigit(byteAt(s, i)) {
			return skipAny(s, i, timeSpaces)
		}
	} else if byteAt(s, i) == ',' {
		return skipAny(s, i+1, timeSpaces)
	}
	return i
}

// halfOfDay reads any AM or PM at s[i], which marks a clock as one. It returns the hour from 0 to 23, or -1 if it does not fit.
func halfOfDay(s string, i, hour int, marked bool) (_, end int, _ bool) {
	for _, half := range [...]string{"am", "pm", "a.m.", "p.m."} {
		if rest := s[i:]; len(rest) >= len(half) && rest[0]|0x20 == half[0] && strings.EqualFold(rest[:len(half)], half) {
			if hour > 12 || hour == 0 && half[0] == 'p' {
				return -1, i, true
			}
			return hour%12 + either(half[0] == 'p', 12, 0), i + len(half), true
		}
	}
	return hour, i, marked
}

// zone takes UTC, +01:00, GMT+1, "+0100 CET", "+01:00[Europe/Paris]" or an abbreviation.
func (r *timeReader) zone() bool {
	r.skip(timeSpaces)
	name := r.word()
	if name != "" && !oneOf(name, "z", "utc", "gmt", "ut") {
		r.zoneName = name
		return true
	}
	west := r.take('-')
	if !west && !r.take('+') {
		return name != ""
	}
	var hours, minutes int
	hours, r.i = smallAt(r.s, r.i)
	if r.take(':') || isDigit(r.peek()) {
		minutes, r.i = pairAt(r.s, r.i)
	}
	if r.offset = hours*3600 + minutes*60; west {
		r.offset = -r.offset
	}
	if rest := r.s[r.i:]; strings.HasPrefix(rest, "[") && strings.HasSuffix(rest, "]") ||
		strings.HasPrefix(rest, " (") && strings.HasSuffix(rest, ")") {
		r.i = len(r.s)
	} else if r.take(' ') && len(r.word()) < len("CET") {
		return false
	}
	return hours|minutes >= 0 && hours < 24 && minutes < 60
}
