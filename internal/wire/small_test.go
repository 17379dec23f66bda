package wire_test

import (
	"testing"

	"pgregory.net/rapid"

	"example.com/eddy/event"
	"example.com/eddy/internal/wire"
)

func TestSmallValuesComeBackTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, err := event.ParseDecimal(rapid.StringMatching(`-?([0-9]{1,19}|6490371073168[0-9]{2})\.[0-9]{0,5}`).Draw(t, "decimal"))
		want := []event.Value{event.DecimalValue(d), {}, event.IntValue(100_000_000_000_000), event.DecimalValue(d.Neg())}
		r := wire.NewReader(wire.AppendSmall(nil, want))
		for _, v := range want {
			if got := r.Value(); err != nil || !got.Equal(v) {
				t.Fatalf("%v came back as %v (%v)", v, got, err)
			}
		}
	})
	amount, _ := event.ParseDecimal("-123.45")
	if size := len(wire.AppendSmall(nil, []event.Value{event.DecimalValue(amount)})); size != 4 {
		t.Errorf("%v takes %d bytes", amount, size)
	}
}
