package codec

import (
	"maps"
	"slices"
	"strconv"

	"example.com/eddy/event"
)

// AppendEnvelope appends the members of e's envelope, without the braces around
// them, so that the caller can add its own. Those that are empty are left out,
// and so is the data if e has none. The encoder is for e's fields.
func (enc *Encoder) AppendEnvelope(b []byte, e *event.Event) []byte {
	b = append(strconv.AppendUint(append(b, `"eventId":"`...), e.KnownAs(), 10), '"')
	h, d := e.Sender(), e.Definition
	for _, member := range [...][2]string{
		{"event", d.Name}, {"eventType", d.Type}, {"eventSubtype", d.Subtype}, {"eventPurpose", e.Purpose()},
		{"source", h.Source}, {"channel", h.Channel}, {"externalId", e.ExternalID()},
		{"referenceKey", e.ReferenceKey()}, {"referenceValue", e.ReferenceValue()},
	} {
		if member[1] != "" {
			b = appendString(append(append(append(b, `,"`...), member[0]...), `":`...), member[1])
		}
	}
	b = append(e.Time.Append(append(b, `,"time":"`...)), '"')
	if len(h.Context) > 0 {
		lead := `,"context":{`
		for _, name := range slices.Sorted(maps.Keys(h.Context)) {
			b, lead = appendString(append(appendString(append(b, lead...), name), ':'), h.Context[name]), ","
		}
		b = append(b, '}')
	}
	if e.Data == nil {
		return b
	}
	return enc.AppendJSON(append(b, `,"data":`...), e.Data)
}
