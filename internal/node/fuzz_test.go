package node

import (
	"testing"

	"example.com/eddy/event"
	"example.com/eddy/internal/store"
	"example.com/eddy/internal/wire"
)

// FuzzStoredValues gives the same bytes to each reader of what a node stores in binary.
func FuzzStoredValues(f *testing.F) {
	text := event.Field{Name: "Text", Type: event.Type{Kind: event.KindString}}
	d := &event.Definition{Name: "Ping", IDSlot: event.NoSlot, TimeSlot: event.NoSlot, Sent: 2, Fields: event.Schema{
		text, {Name: "List", Type: event.Type{Kind: event.KindList, Item: &text}},
	}}
	n, edition := new(Node), &Edition{shapes: shapes{byNumber: []*event.Definition{unknown, d}, current: []int{1}}}
	n.edition.Store(edition)
	e := &event.Event{Definition: d, Header: &event.Header{Source: "s"}, Data: []event.Value{event.StringValue("a"), event.ListValue(nil)}}
	f.Add(encodeDefinition(d))
	f.Add(append(edition.shapes.appendEvent(wire.AppendBool([]byte{byte(Agent)}, true), e), 0, 0, 0, 0, 0))
	f.Add(edition.shapes.appendEvent(append(wire.AppendTime(append(wire.AppendBool([]byte{0}, false), 0, 0), 0), 0, 0, 0), e))
	f.Fuzz(func(t *testing.T, b []byte) {
		record := &store.Record{Body: b}
		var s Stored
		if n.readEvent(record, &s) == nil && s.Data != nil && len(s.Data) != len(s.Definition.Fields) {
			t.Errorf("an event has %d values for %d fields", len(s.Data), len(s.Definition.Fields))
		}
		if d, err := n.readDelivery(b, false); err == nil && (len(d.events) == 0 || d.state >= states) {
			t.Errorf("a delivery is %+v", d)
		}
		if a, err := readAttempt(record); err == nil && a.State.String() == "" {
			t.Errorf("an attempt is %+v", a)
		}
		if note, err := readNote(record); err == nil && note.Outcome.String() == "" {
			t.Errorf("a note is %+v", note)
		}
		if d, err := readDefinition(string(b)); err == nil {
			if again, err := readDefinition(string(encodeDefinition(d))); err != nil || !event.ObjectOf(again.Fields).Equal(event.ObjectOf(d.Fields)) {
				t.Errorf("%+v comes back as %+v, %v", d, again, err)
			}
		}
	})
}
