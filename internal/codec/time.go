package codec

import (
	"errors"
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

func parseTime(text, format string, zone *time.Location, last *lastDay) (event.Time, error) {
	if format == "" {
		return parseSpelledTime(text, zone, last)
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

// A timeReader takes the parts of a time from the front of its text.
type timeReader struct {
	s string
	i int

	year, month, day           int
	hour, minute, second, nano int
	offset                     int // Seconds east of UTC.
	hasOffset                  bool
	zoneName                   string
	// s[clockAt:clockEnd] is the time of day, if it is spelled as 23:11:12 with any fraction.
	clockAt, clockEnd int
}

// parseSpelledTime reads every spelling that has one reading. It leaves the time in last, if that is not nil.
func parseSpelledTime(text string, zone *time.Location, last *lastDay) (event.Time, error) {
	r := timeReader{s: text}
	if !r.yearFirstDate() {
		r.i = 0
		if err := r.otherDate(); err != nil {
			return 0, err
		}
	}
	if err := r.clockAndZone(); err != nil {
		return 0, err
	}
	if r.month < 1 || r.month > 12 || r.day < 1 || r.day > 28 && r.day > daysIn(r.year, r.month) ||
		r.hour > 23 || r.minute > 59 || r.second > 59 {
		return 0, errNoSuchTime
	}
	wall := epochDays(r.year, r.month, r.day)*secondsPerDay + int64(r.hour*3600+r.minute*60+r.second)
	if r.hasOffset {
		wall, zone = wall-int64(r.offset), time.UTC
	}
	t, err := inZone(wall, r.nano, zone, r.zoneName)
	if last != nil && err == nil && r.clockEnd > 0 && (zone == nil || zone == time.UTC) { // Other zones' clocks can change in a day.
		last.set(text[:r.clockAt], text[r.clockEnd:], t-sinceMidnight(r.hour, r.minute, r.second, r.nano))
	}
	return t, err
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

// pairAt reads exactly two digits at s[i], or gives -1. The parts that every
// ISO time has are read with it, by place, which keeps the place in a register.
func pairAt(s string, i int) (n, end int) {
	if uint(i) < uint(len(s)) && uint(i+1) < uint(len(s)) {
		if tens, ones := s[i]-'0', s[i+1]-'0'; tens <= 9 && ones <= 9 {
			return int(tens)*10 + int(ones), i + 2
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
func (r *timeReader) skip(set string) { r.i = len(r.s) - len(strings.TrimLeft(r.s[r.i:], set)) }

const timeSpaces = " \u00a0\u202f"

// yearFirstDate takes 2026-03-04, 2026/3/4, 2026.03.04 or 20260304.
func (r *timeReader) yearFirstDate() bool {
	s := r.s
	century, _ := pairAt(s, 0)
	year, _ := pairAt(s, 2)
	if r.year = century*100 + year; century|year < 0 {
		return false
	}
	if sep := byteAt(s, 4); sep == '-' || sep == '/' || sep == '.' {
		month, i := smallAt(s, 5)
		day, end := smallAt(s, i+1)
		r.month, r.day, r.i = month, day, end
		return byteAt(s, i) == sep && month|day >= 0 && !isDigit(byteAt(s, end))
	}
	r.month, _ = pairAt(s, 4)
	r.day, r.i = pairAt(s, 6)
	digits := countDigits(r.s)
	return (digits == len("20260304") && r.peek() != '.' || digits == len("20260304101112")) && r.month <= 12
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

// clockAndZone takes all that follows a date.
func (r *timeReader) clockAndZone() error {
	if r.i == len(r.s) {
		return nil
	}
	marked := r.take('T') || r.take('t')
	if r.take(' ') && !isDigit(r.peek()) || r.take(',') {
		r.skip(timeSpaces)
	}
	if marked || isDigit(r.peek()) {
		if err := r.clock(marked); err != nil {
			return err
		}
	} else if r.peek() == '-' { // 2026-03-04-10:00 could be a clock or an offset.
		return errNotTime
	}
	if r.hasOffset = r.take('Z'); !r.hasOffset && r.i < len(r.s) && !r.zone() || r.i < len(r.s) {
		return errNotTime
	}
	return nil
}

var nanosPerDigit = [...]int{1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1}

// fractionAt reads any fraction of a second at s[i]. It gives -1 for one that is finer than a nanosecond.
func fractionAt(s string, i int) (nano, end int) {
	if i+1 >= len(s) || s[i] != '.' && s[i] != ',' || !isDigit(s[i+1]) {
		return 0, i
	}
	places := 0
	for i++; uint(i) < uint(len(s)) && isDigit(s[i]); i++ {
		if places < len(nanosPerDigit) {
			nano, places = nano*10+int(s[i]-'0'), places+1
		} else if s[i] != '0' {
			return -1, i
		}
	}
	return nano * nanosPerDigit[places-1], i
}

// clock takes 10:11, 10:11:12.345, 101112 or 3 PM. The hour stands alone only if marked by a T.
func (r *timeReader) clock(marked bool) error {
	s, complete := r.s, marked
	hour, i := smallAt(s, r.i)
	colon := 0 // Its width.
	if byteAt(s, i) == ':' {
		colon = 1
	}
	if r.hour = hour; colon > 0 || isDigit(byteAt(s, i)) {
		complete = true
		if r.minute, i = pairAt(s, i+colon); colon > 0 && byteAt(s, i) == ':' || colon == 0 && isDigit(byteAt(s, i)) {
			r.second, i = pairAt(s, i+colon)
			if r.nano, i = fractionAt(s, i); r.nano < 0 {
				return errSubNanosecs
			} else if byteAt(s, r.i+2) == ':' {
				r.clockAt, r.clockEnd = r.i, i
			}
		}
	}
	r.i = i
	if r.hour|r.minute|r.second < 0 {
		return errNotTime
	}
	if r.i < len(r.s) && r.peek() != 'Z' {
		r.skip(timeSpaces)
		for _, half := range [...]string{"am", "pm", "a.m.", "p.m."} {
			if rest := r.s[r.i:]; len(rest) >= len(half) && strings.EqualFold(rest[:len(half)], half) {
				if r.hour > 12 || r.hour == 0 && half[0] == 'p' {
					return errNoSuchTime
				}
				if r.hour %= 12; half[0] == 'p' {
					r.hour += 12
				}
				r.i, r.clockEnd = r.i+len(half), 0
				return nil
			}
		}
	}
	if !complete {
		return errNotTime
	}
	return nil
}

// zone takes UTC, +01:00, GMT+1, "+0100 CET", "+01:00[Europe/Paris]" or an abbreviation.
func (r *timeReader) zone() bool {
	r.skip(timeSpaces)
	name := r.word()
	if r.hasOffset = name == "" || oneOf(name, "z", "utc", "gmt", "ut"); !r.hasOffset {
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
