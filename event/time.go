package event

import (
	"encoding/binary"
	"errors"
	"math"
	"time"
)

// Time is an instant, in nanoseconds since 1970-01-01T00:00:00Z.
type Time int64

// Beginning and End lie before and after every time that an event can have.
const (
	Beginning Time = math.MinInt64
	End       Time = math.MaxInt64
)

// The years 1700 to 2249, in Unix seconds.
const firstSecond, lastSecond = -8520336000, 8835955199

// ErrTimeRange says that a time is outside the range that Eddy holds.
var ErrTimeRange = errors.New("it is outside the years 1700 to 2249")

// TimeOf converts t, or returns [ErrTimeRange].
func TimeOf(t time.Time) (Time, error) { return UnixTime(t.Unix(), t.Nanosecond()) }

// UnixTime returns the time that is nanos, from 0 to 999,999,999, into a second since 1970; or [ErrTimeRange].
func UnixTime(second int64, nanos int) (Time, error) {
	if second < firstSecond || second > lastSecond {
		return 0, ErrTimeRange
	}
	return Time(second*1e9 + int64(nanos)), nil
}

// InRange reports whether t is a time that an event can have.
func (t Time) InRange() bool { return t >= firstSecond*1e9 && t < (lastSecond+1)*1e9 }

// UTC returns t as the standard library holds it.
func (t Time) UTC() time.Time { return time.Unix(0, int64(t)).UTC() }

// Add returns t + d, stopping at [Beginning] and [End] instead of wrapping.
func (t Time) Add(d time.Duration) Time {
	switch sum := t + Time(d); {
	case (sum^t)&(sum^Time(d)) >= 0: // It has the sign of either, and so has not wrapped.
		return sum
	case d > 0:
		return End
	}
	return Beginning
}

// HasRoom reports whether t - d and t + d both lie between [Beginning] and [End].
func (t Time) HasRoom(d time.Duration) bool { return t.Add(-d) > Beginning && t.Add(d) < End }

// Sub returns t - u, stopping at the longest durations instead of wrapping.
func (t Time) Sub(u Time) time.Duration {
	switch d := t - u; {
	case (t^u)&(t^d) >= 0: // They are of one sign, or it has that of t.
		return time.Duration(d)
	case t > u:
		return math.MaxInt64
	}
	return math.MinInt64
}

// String returns t as [Time.Append] writes it.
func (t Time) String() string { return string(t.Append(nil)) }

// Append appends t in RFC 3339, in UTC, with as many places as it needs.
func (t Time) Append(b []byte) []byte {
	// The standard library's layouts take three times as long, and results are mostly times.
	utc := t.UTC()
	year, month, day := utc.Date()
	second := uint64(utc.Unix()%86400+86400) % 86400
	date := eightDigits(uint64(year*1e4+int(month)*100+day)) + zeros
	b = append(binary.LittleEndian.AppendUint32(b, uint32(date)), '-', byte(date>>32), byte(date>>40), '-', byte(date>>48), byte(date>>56), 'T')
	// The clock is made as 10011012, and its third and sixth digits turn into colons.
	const colons = (':'-'0')<<16 | (':'-'0')<<40
	b = binary.LittleEndian.AppendUint64(b, eightDigits(second/3600*1e6+second/60%60*1e3+second%60)+zeros+colons)
	return append(appendFraction(b, uint64(utc.Nanosecond())*1e9), 'Z')
}
