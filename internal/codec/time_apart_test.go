package codec_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
)

func TestADateAndItsTimeOfDay(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	d := codec.NewDecoder(event.Schema{
		{Name: "Date", Type: event.Type{Kind: event.KindTime}, Format: "%d.%m.%Y", TimeOfDay: "Clock", Optional: true},
		{Name: "Clock", Type: event.Type{Kind: event.KindString}, Optional: true},
	}, berlin)
	read := func(date, clock string) string {
		row := make([]event.Value, 2)
		if err := d.JSON(fmt.Appendf(nil, `{"Clock":%q,"Date":%q}`, clock, date), row); err != nil {
			return err.Error()
		}
		return row[0].String()
	}
	for _, c := range [][3]string{
		{"04.03.2026", "10:30", "2026-03-04T09:30:00Z"},
		{"04.03.2026", "000005", "2026-03-03T23:00:05Z"},
		{"04.03.2026", " 3:30:01.5 PM", "2026-03-04T14:30:01.5Z"},
		{"04.03.2026", "10:30Z", "2026-03-04T10:30:00Z"},
		{"04.03.2026", "", "2026-03-03T23:00:00Z"},
		{"29.03.2026", "10:30", "2026-03-29T08:30:00Z"}, // The day has 23 hours.
		{"25.10.2026", "02:30", "2026-10-25T00:30:00Z"},
	} {
		if got := read(c[0], c[1]); got != c[2] || read(got, c[1]) != got {
			t.Errorf("%q gives %s, and read again %s", c, got, read(got, c[1]))
		}
	}
	for _, c := range [][3]string{
		{"04.03.2026", "noon", `Clock: "noon" cannot be the time of day of Date: write it as 10:30`},
		{"04.03.2026", "UTC", "write it as"},
		{"04.03.2026", "10", "write it as"},
		{"04.03.2026", "24:00", "no such day or time"},
		{"29.03.2026", "02:30", "skip"},
		{"04.03.2026", "23:30Z", "another day"},
		{"2026-03-04 08:00", "10:30", "another time of day already"},
	} {
		if got := read(c[0], c[1]); !strings.Contains(got, c[2]) {
			t.Errorf("%q gives %s", c, got)
		}
	}
}
