package wire_test

import (
	"bytes"
	"errors"
	"maps"
	"runtime"
	"testing"
	"time"

	"pgregory.net/rapid"

	"example.com/eddy/event"
	"example.com/eddy/internal/wire"
)

func drawValue(t *rapid.T, depth int) event.Value {
	last := event.KindObject
	if depth == 0 {
		last = event.KindDuration
	}
	n := rapid.Int64().Draw(t, "n")
	switch event.Kind(rapid.IntRange(0, int(last)).Draw(t, "kind")) {
	case event.KindString:
		return event.StringValue(string(bytes.Repeat([]byte{byte(n)}, rapid.SampledFrom([]int{0, 1, 127, 128, 300}).Draw(t, "length"))))
	case event.KindInt:
		return event.IntValue(n)
	case event.KindDecimal:
		lo := rapid.Int64().Draw(t, "lo")
		d, _ := event.DecimalFromUnits(n>>rapid.IntRange(5, 63).Draw(t, "shift"), uint64(lo))
		return event.DecimalValue(d)
	case event.KindFloat:
		return event.FloatValue(rapid.Float64().Draw(t, "float"))
	case event.KindBool:
		return event.BoolValue(n&1 == 1)
	case event.KindTime:
		return event.TimeValue(event.Time(n))
	case event.KindDuration:
		return event.DurationValue(time.Duration(n))
	case event.KindList:
		return event.ListValue(drawRow(t, depth-1))
	case event.KindObject:
		return event.ObjectValue(drawRow(t, depth-1))
	default:
		return event.Value{}
	}
}

func drawRow(t *rapid.T, depth int) []event.Value {
	row := make([]event.Value, rapid.IntRange(0, 4).Draw(t, "items"))
	for i := range row {
		row[i] = drawValue(t, depth)
	}
	return row
}

func TestValuesComeBackAndServeAsKeys(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v, w := drawValue(t, 2), drawValue(t, 2)
		a, b := wire.AppendValue(nil, v), wire.AppendValue(nil, w)
		if bytes.HasPrefix(a, b) != v.Equal(w) || !bytes.Equal(a, wire.AppendValue(nil, v.Clone())) {
			t.Fatalf("%s is %x and %s is %x", v, a, w, b)
		}
		r := wire.NewReader(append(a, b...))
		if x, y := r.Value(), r.Value(); !x.Equal(v) || !y.Equal(w) || r.More() || r.Err() != nil {
			t.Fatalf("got %s and %s (%v), want %s and %s", x, y, r.Err(), v, w)
		}
	})
}

func TestEventsComeBackUnlessCutShort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := func() string { return rapid.StringN(0, 5, -1).Draw(t, "text") }
		e := event.Event{
			ID: rapid.Uint64().Draw(t, "id"), Data: drawRow(t, 1),
			Time: event.Time(rapid.Int64().Draw(t, "time")), Arrival: event.Time(rapid.Int64().Draw(t, "arrival")),
		}
		e.Definition = &event.Definition{Fields: make(event.Schema, len(e.Data))}
		if rapid.Bool().Draw(t, "header") {
			e.Header = &event.Header{
				Purpose: text(), Source: text(), Channel: text(), ExternalID: text(), ReferenceKey: text(),
				Reference: drawValue(t, 1), Context: rapid.MapOfN(rapid.String(), rapid.String(), 0, 3).Draw(t, "context"),
			}
		}
		b := wire.AppendEvent(nil, &e)
		r := wire.NewReader(b)
		got := r.Event(e.Definition)
		if r.Err() != nil || r.More() || !bytes.Equal(wire.AppendEvent(nil, &got), b) || got.ID != e.ID || got.Time != e.Time ||
			got.Sender().ExternalID != e.Sender().ExternalID || !maps.Equal(got.Sender().Context, e.Sender().Context) {
			t.Fatalf("got %+v (%v), want %+v", got, r.Err(), e)
		}
		for n := range b {
			r = wire.NewReader(b[:n])
			if got := r.Event(e.Definition); !errors.Is(r.Err(), wire.ErrDamaged) || got.Data != nil && len(got.Data) != len(e.Data) {
				t.Fatalf("%d of %d bytes gave %+v (%v)", n, len(b), got, r.Err())
			}
		}
	})
}

func TestDamagedCountsCostLittleMemory(t *testing.T) {
	const size = 10_000
	var b []byte
	for range 2000 {
		b = wire.AppendLen(append(b, wire.AppendValue(nil, event.ListValue(nil))[0]), size)
	}
	r := wire.NewReader(append(b, make([]byte, size)...))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	r.Value()
	runtime.ReadMemStats(&after)
	if spent := after.TotalAlloc - before.TotalAlloc; r.Err() == nil || spent > 200*size {
		t.Errorf("got %v after allocating %d bytes", r.Err(), spent)
	}
}

func TestOnlyABoolIsReadAsOne(t *testing.T) {
	r := wire.NewReader(wire.AppendValue(nil, event.IntValue(1)))
	if r.Bool() || r.Err() == nil {
		t.Error("an int was read as a bool")
	}
}

func TestNestedSchemasCannotAllClaimTheSameBytes(t *testing.T) {
	var b []byte
	for range 500 { // Each level claims 2,000 fields, of which the first is an object.
		b = wire.AppendBool(append(wire.AppendLen(b, 2000), 0, byte(event.KindObject)), false)
	}
	r, fields := wire.NewReader(append(b, make([]byte, 2000)...)), 0
	for s := r.Schema(); len(s) > 0; s = s[0].Type.Fields {
		fields += len(s)
	}
	if r.Err() == nil || fields > r.Offset() {
		t.Errorf("%d bytes were given %d fields (%v)", r.Offset(), fields, r.Err())
	}
}

func FuzzReader(f *testing.F) {
	row := []event.Value{event.StringValue("a"), event.DecimalValue(event.DecimalFromInt(-70)), event.FloatValue(0.5)}
	definition := &event.Definition{Fields: make(event.Schema, len(row))}
	f.Add(wire.AppendValue(nil, event.ListValue(row)))
	f.Add(wire.AppendEvent(nil, &event.Event{Data: row, Header: &event.Header{Context: map[string]string{"a": "b"}}}))
	f.Fuzz(func(t *testing.T, b []byte) {
		r := wire.NewReader(b)
		if e := r.Event(definition); e.Data != nil && len(e.Data) != len(row) || r.Offset() > len(b) {
			t.Fatalf("got %+v at %d", e, r.Offset())
		}
		r = wire.NewReader(b)
		v := r.Value()
		if r.Err() != nil {
			return
		}
		r = wire.NewReader(wire.AppendValue(nil, v))
		if again := r.Value(); !again.Equal(v) || r.Err() != nil {
			t.Fatalf("%s came back as %s (%v)", v, again, r.Err())
		}
	})
}

func FuzzSchema(f *testing.F) {
	text := event.Field{Name: "A", Type: event.Type{Kind: event.KindString}, Sensitive: true}
	f.Add(wire.AppendSchema(nil, event.Schema{{Name: "B", Type: event.Type{Kind: event.KindList, Item: &text}}, {Type: event.ObjectOf(event.Schema{text})}}))
	f.Fuzz(func(t *testing.T, b []byte) {
		r := wire.NewReader(b)
		s := r.Schema()
		if r.Err() != nil {
			return
		}
		r = wire.NewReader(wire.AppendSchema(nil, s))
		if again := r.Schema(); !event.ObjectOf(again).Equal(event.ObjectOf(s)) || r.Err() != nil {
			t.Fatalf("%v came back as %v (%v)", s, again, r.Err())
		}
	})
}
