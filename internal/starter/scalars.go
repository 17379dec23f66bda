package starter

import (
	"regexp"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/go-faster/jx"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
)

const (
	// maxMisses is how often a reading may fail, if it mostly does, before it is no longer tried.
	maxMisses = 50
	// maxIDs is how many values of a likely id are remembered, to find a repeat.
	maxIDs = 1 << 20
	// maxQuantityDigits is the length past which a run of digits names something.
	maxQuantityDigits = 15
)

// A tally is how one way of reading has fared with a column's values.
type tally struct {
	hits, misses int
	missLine     int // Of the first miss.
}

func (t *tally) try(line int, reads func() bool) {
	if t.misses > maxMisses && t.misses > t.hits {
		return
	}
	if reads() {
		t.hits++
	} else if t.misses++; t.misses == 1 {
		t.missLine = line
	}
}

func (t *tally) all() bool  { return t.hits > 0 && t.misses == 0 }
func (t *tally) most() bool { return t.hits > t.misses }

// A timeReading is a `format`, or none, with the times that it has given.
type timeReading struct {
	tally
	field       event.Field
	first, last event.Time
}

func (r *timeReading) read(text string) bool {
	v, err := codec.ParseValue(&r.field, text, time.UTC)
	if err != nil {
		return false
	}
	if r.hits == 0 {
		r.first, r.last = v.Time(), v.Time()
	}
	r.first, r.last = min(r.first, v.Time()), max(r.last, v.Time())
	return true
}

func timeField(format string) event.Field {
	return event.Field{Type: event.Type{Kind: event.KindTime}, Format: format}
}

// scalars is what a column's single values have shown.
type scalars struct {
	filled, nulls int
	quoted        bool // One was a JSON string.

	// Numbers are tried with no decimal mark set, with each, and with either.
	unmarked, point, comma, number, float tally
	// twoReadings is the first line whose number depends on the mark.
	twoReadings int
	marked      bool // One is more than a sign and digits.
	fraction    bool // One is not whole.
	code        bool // One has a leading zero, or more digits than a quantity.

	truth     tally
	yes, no   bool
	trueFalse bool

	spelled, seconds, millis timeReading
	formats                  map[codec.DateOrder]*timeReading
	dated                    tally // It is a time, in whichever format.
	local                    bool  // The first time has no offset.
	clock                    tally // It is a time of day alone.
	colon                    bool  // One has a colon, which a date alone has not.

	account tally
	// rows has the hash of each value's record, if the column's name is that of an id.
	rows map[uint64]uint64
	// repeatLine is the first with the value of another, different record.
	repeatLine int
}

// add takes a value of that JSON form, or [jx.Invalid] for a cell.
func (c *column) add(s *survey, text string, form jx.Type) {
	if s.MeansNull(text) {
		c.nulls++
		return
	}
	if c.filled++; c.filled == 1 {
		c.spelled.field, c.seconds.field, c.millis.field = timeField(""), timeField("unix"), timeField("unix_ms")
		if idRank(c.name) > 0 {
			c.rows = map[uint64]uint64{}
		}
	}
	text, c.quoted = strings.TrimSpace(text), c.quoted || form == jx.String
	c.addNumber(s, text, form == jx.Number)
	c.addTime(s.line, text)
	c.truth.try(s.line, func() bool {
		v, err := codec.ParseValue(&event.Field{Type: event.Type{Kind: event.KindBool}}, text, nil)
		if err == nil {
			c.yes, c.no = c.yes || v.Bool(), c.no || !v.Bool()
			c.trueFalse = c.trueFalse || len(text) >= len("true")
		}
		return err == nil
	})
	c.account.try(s.line, func() bool { return isAccountNumber(text) })
	if c.rows != nil {
		id := xxhash.Sum64String(text)
		if row, seen := c.rows[id]; seen && row != s.hash {
			c.rows, c.repeatLine = nil, s.line
		} else if len(c.rows) < maxIDs {
			c.rows[id] = s.hash
		}
	}
}

func (c *scalars) addNumber(s *survey, text string, literal bool) {
	c.float.try(s.line, func() bool {
		_, ok := s.ParseNumber(event.KindFloat, text, ".")
		return ok
	})
	c.number.try(s.line, func() bool {
		point, byPoint := s.ParseNumber(event.KindDecimal, text, ".")
		comma, byComma, unmarked := point, byPoint, byPoint // No setting bears on a JSON number.
		if !literal {
			comma, byComma = s.ParseNumber(event.KindDecimal, text, ",")
			_, unmarked = s.ParseNumber(event.KindDecimal, text, "")
		}
		c.point.try(s.line, func() bool { return byPoint })
		c.comma.try(s.line, func() bool { return byComma })
		c.unmarked.try(s.line, func() bool { return unmarked })
		if byPoint && byComma && !point.Equal(comma) && c.twoReadings == 0 {
			c.twoReadings = s.line
		}
		if _, whole := s.ParseNumber(event.KindInt, text, "."); !whole || !byPoint || byComma && !point.Equal(comma) {
			c.fraction = true
		}
		return byPoint || byComma
	})
	if digits := strings.TrimPrefix(text, "-"); !isDigits(digits) {
		c.marked = true
	} else if len(digits) > maxQuantityDigits || len(digits) > 1 && digits[0] == '0' {
		c.code = true
	}
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// A count from 1970 is taken for a time only in these years.
var unixFrom, unixTo = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)

func (r *timeReading) recent() bool {
	return r.all() && int64(r.first) >= unixFrom.UnixNano() && int64(r.last) < unixTo.UnixNano()
}

var timeOfDay = regexp.MustCompile(`(?i)^\d?\d:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)?$`)

func (c *scalars) addTime(line int, text string) {
	c.colon = c.colon || strings.Contains(text, ":")
	c.clock.try(line, func() bool { return timeOfDay.MatchString(text) })
	c.seconds.try(line, func() bool { return c.seconds.read(text) })
	c.millis.try(line, func() bool { return c.millis.read(text) })
	c.dated.try(line, func() (dated bool) {
		if c.formats == nil {
			c.startFormats(text)
		}
		for _, r := range c.formats {
			r.try(line, func() bool {
				read := r.read(text)
				dated = dated || read
				return read
			})
		}
		read := c.spelled.read(text)
		c.spelled.try(line, func() bool { return read })
		if c.dated.hits == 0 {
			elsewhere, _ := codec.ParseValue(&c.spelled.field, text, time.FixedZone("", 3600))
			c.local = !read || elsewhere.Time() != c.spelled.first
		}
		return dated || read || len(codec.TimeFormats(text)) > 0
	})
}

// startFormats begins to try the formats that read text, if there are any.
func (c *scalars) startFormats(text string) {
	for order, format := range codec.TimeFormats(text) {
		if c.formats == nil {
			c.formats = map[codec.DateOrder]*timeReading{}
		}
		// What has gone before was ISO 8601, which any format reads, or else was missed.
		c.formats[order] = &timeReading{field: timeField(format), misses: c.dated.misses, missLine: c.dated.missLine}
	}
}

var (
	iban       = regexp.MustCompile(`^[A-Z]{2}\d\d[A-Z\d]{4}\d{6}[A-Z\d]{1,20}$`)
	maskedCard = regexp.MustCompile(`^\d{0,8}[*xX•]{4,15}\d{4}$`)
	ungrouped  = strings.NewReplacer(" ", "", "-", "")
)

// isAccountNumber reports whether text has the shape of an IBAN, or is a card's number, masked or with a right check digit.
func isAccountNumber(text string) bool {
	if text = ungrouped.Replace(text); !isDigits(text) {
		return iban.MatchString(text) || maskedCard.MatchString(text)
	}
	sum := 0
	for i := range len(text) {
		digit := int(text[len(text)-1-i]-'0') << (i % 2)
		sum += digit/10 + digit%10
	}
	return len(text) >= 13 && len(text) <= 19 && text[0] >= '2' && sum%10 == 0
}
