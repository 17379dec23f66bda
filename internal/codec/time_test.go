package codec_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
)

func TestATimeIsReadTheSameWhateverCameBefore(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	schema := event.Schema{{Name: "T", Type: event.Type{Kind: event.KindTime}}}
	random, row := rand.New(rand.NewPCG(1, 2)), make([]event.Value, 1)
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	for _, zone := range []*time.Location{nil, berlin} {
		decoder := codec.NewDecoder(schema, zone)
		for range 500 {
			date := pick("2026-03-29T", "2026-10-25 ", "2026/3/4 ", "4 March 2026, ", "Wednesday, 4 March 2026 ", "2249-12-31T", "1700-01-01T")
			after := pick("", "Z", "+05:30", "-11:00", " PM", " am UTC", " CET", "+01:00[Europe/Paris]")
			for range 20 {
				text := date + pick("00", "02", "09", "12", "23", "24", "30", "7", "1x") + pick(":", ":", ":", ":", ";") +
					pick("00", "30", "59", "60") + pick(":00", ":07", ":59", ":60", ":5:", "") +
					pick("", "", ".5", ",123456789", ".1234567891", ".1234567890", ".") + pick(after, after, after, "Z")
				want, wantErr := codec.ParseValue(&schema[0], text, zone)
				err := decoder.JSON(fmt.Appendf(nil, `{"T":%q}`, text), row)
				if (err == nil) != (wantErr == nil) || err == nil && !row[0].Equal(want) {
					t.Fatalf("%s in %v gives %v, %v; alone it gives %v, %v", text, zone, row[0], err, want, wantErr)
				}
			}
		}
	}
}
