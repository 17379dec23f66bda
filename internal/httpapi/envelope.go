package httpapi

import (
	"strconv"

	"github.com/go-faster/jx"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/node"
)

// encoders are by the definition that events were stored under.
type encoders map[*event.Definition]*codec.Encoder

// appendEvent appends an [Event]. replacedBy is 0 unless it has been sent again.
func (v view) appendEvent(b []byte, s *node.Stored, replacedBy uint64) []byte {
	all := v.api.encoders.Get().(encoders)
	defer v.api.encoders.Put(all)
	if all[s.Definition] == nil {
		all[s.Definition] = codec.NewEncoder(s.Definition.Fields)
	}
	b = all[s.Definition].AppendEnvelope(append(b, '{'), v.event(&s.Event))
	b = append(s.Arrival.Append(append(b, `,"arrival":"`...)), '"')
	return append(appendID(appendVerdict(b, s.Status, v.messages(s), s.Original), "replacedBy", replacedBy), '}')
}

// appendVerdict appends the members that an [Event] and a [Receipt] share.
func appendVerdict(b []byte, status event.Status, messages []string, original uint64) []byte {
	b = append(append(append(b, `,"status":"`...), status.String()...), '"')
	if len(messages) > 0 {
		b = appendStrings(append(b, `,"messages":`...), messages)
	}
	return appendID(b, "duplicateOf", original)
}

// appendID appends a member that is not the first, unless its id is 0.
func appendID(b []byte, name string, id uint64) []byte {
	if id == 0 {
		return b
	}
	return append(strconv.AppendUint(append(append(append(b, `,"`...), name...), `":"`...), id, 10), '"')
}

func appendStrings(b []byte, texts []string) []byte {
	w := jx.Writer{Buf: append(b, '[')}
	for i, text := range texts {
		if i > 0 {
			w.Comma()
		}
		w.Str(text)
	}
	return append(w.Buf, ']')
}

// Envelope is an event as it is sent. Its keys match whatever their case, spaces, _ and -.
type Envelope struct {
	Event          string            `json:"event,omitempty" doc:"The event's name, which may stand in for its type and subtype."`
	EventType      string            `json:"eventType,omitempty"`
	EventSubtype   string            `json:"eventSubtype,omitempty"`
	EventPurpose   string            `json:"eventPurpose,omitempty"`
	Source         string            `json:"source,omitempty"`
	Channel        string            `json:"channel,omitempty"`
	ExternalID     string            `json:"externalId,omitempty" doc:"With the event's name and source, what makes a duplicate."`
	ReferenceKey   string            `json:"referenceKey,omitempty"`
	ReferenceValue string            `json:"referenceValue,omitempty"`
	Time           string            `json:"time,omitempty" format:"date-time"`
	Context        map[string]string `json:"context,omitempty"`
	Data           Object            `json:"data,omitzero"`
}

// Event is a stored event. Its fields only describe it: [view.appendEvent] writes it.
type Event struct {
	EventID string `json:"eventId"`
	Envelope
	Arrival string `json:"arrival" format:"date-time"`
	Verdict
	ReplacedBy string `json:"replacedBy,omitempty" doc:"The event as which it was sent again."`

	encoded []byte
}

// Verdict is how the intake of an event ended.
type Verdict struct {
	Status      string   `json:"status" enum:"accepted,duplicate,rejected,error"`
	Messages    []string `json:"messages,omitempty" doc:"Why it was rejected, or is in error."`
	DuplicateOf string   `json:"duplicateOf,omitempty" doc:"The event that it repeats."`
}

// MarshalJSON returns the event as it was encoded.
func (e Event) MarshalJSON() ([]byte, error) { return e.encoded, nil }

func encoded(b []byte) Event { return Event{encoded: b} }
