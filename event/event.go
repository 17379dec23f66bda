package event

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Status is how the intake of an event ended.
type Status uint8

// Every event received ends in exactly one status.
const (
	// Accepted events are handed to everything that listens.
	Accepted Status = iota
	// Duplicate events repeat the name, source and external id of a remembered one.
	Duplicate
	// Rejected events could not be read or failed validation. Their ids stay free.
	Rejected
	// Errored events were registered, but their enrichment failed.
	Errored
)

// Statuses is the number of statuses.
const Statuses = 4

// String returns the name that users see.
func (s Status) String() string {
	return [Statuses]string{"accepted", "duplicate", "rejected", "error"}[s]
}

// NoSlot marks a role that no field of a payload plays.
const NoSlot = -1

// Definition is what all events of one name share.
type Definition struct {
	Name          string
	Type, Subtype string // The codes that senders use.
	Description   string
	// Index is the definition's place in its project, for tables that avoid a map.
	Index int

	// Fields are the payload's fields, and after the first Sent of them, those that enrichment adds.
	Fields Schema
	Sent   int
	// The slots that fill the envelope where the sender does not, or NoSlot.
	IDSlot, TimeSlot, ReferenceSlot int
	// Zone is the zone of times written without an offset.
	Zone *time.Location
}

// Payload returns the fields that a sender gives.
func (d *Definition) Payload() Schema { return d.Fields[:d.Sent] }

// Matches reports whether an event of d is one of e as it is: the two differ in no more than their places in their projects.
func (d *Definition) Matches(e *Definition) bool {
	return d.Name == e.Name && d.Type == e.Type && d.Subtype == e.Subtype && d.Description == e.Description &&
		d.Sent == e.Sent && d.IDSlot == e.IDSlot && d.TimeSlot == e.TimeSlot && d.ReferenceSlot == e.ReferenceSlot &&
		d.Zone.String() == e.Zone.String() && slices.EqualFunc(d.Fields, e.Fields, Field.matches)
}

// TimeOf returns the time that a payload gives itself, or else otherwise.
func (d *Definition) TimeOf(data []Value, otherwise Time) Time {
	if d.TimeSlot == NoSlot || data[d.TimeSlot].IsNull() {
		return otherwise
	}
	return data[d.TimeSlot].Time()
}

// Event is a payload in its envelope.
type Event struct {
	Definition *Definition
	// Header is nil when the sender said nothing beside the payload. Events may share one,
	// and like Data it is lent with the event.
	Header *Header
	// ID counts the events that an engine has received or emitted, from 1.
	ID uint64
	// Home is 0 unless it is a visitor: a copy, in a cluster, of the event with that ID in another partition.
	Home uint64
	// Origin is a number by which whoever gave the event to the engine can say where it came from, or 0.
	Origin uint64
	// Time is when it happened, and Arrival is when the engine got it.
	Time, Arrival Time
	// Data has a slot for each of Definition.Fields. It is nil in an event that could not be decoded.
	Data []Value

	// Cause is the ID of the event for which a strategy or agent made this one, or 0.
	Cause uint64
	// Depth is how many agents have published, one after another, to bring it about.
	Depth uint8
	// History marks the past: it builds state, and nothing is emitted or done for it.
	History bool
}

// Header is the part of the envelope that the sender writes.
type Header struct {
	Purpose      string
	Source       string
	Channel      string
	ExternalID   string
	ReferenceKey string
	// Reference is a list for an event emitted under a key of several fields.
	Reference Value
	// SensitiveReference says that Reference was made from a sensitive field.
	SensitiveReference bool
	Context            map[string]string
}

// Clone returns an event that shares only its definition with e.
func (e *Event) Clone() *Event {
	c := *e
	if e.Data != nil {
		c.Data = CloneRow(e.Data)
	}
	if h := e.Header; h != nil {
		c.Header = &Header{
			Purpose: strings.Clone(h.Purpose), Source: strings.Clone(h.Source), Channel: strings.Clone(h.Channel),
			ExternalID: strings.Clone(h.ExternalID), ReferenceKey: strings.Clone(h.ReferenceKey), Reference: h.Reference.Clone(),
			SensitiveReference: h.SensitiveReference,
		}
		for name, value := range h.Context {
			if c.Header.Context == nil {
				c.Header.Context = map[string]string{}
			}
			c.Header.Context[strings.Clone(name)] = strings.Clone(value)
		}
	}
	return &c
}

// KnownAs returns the ID that users see: for a visitor, its original's.
func (e *Event) KnownAs() uint64 { return cmp.Or(e.Home, e.ID) }

var noHeader Header

// Sender returns the header, or an empty one. It must not be changed.
func (e *Event) Sender() *Header {
	if e.Header == nil {
		return &noHeader
	}
	return e.Header
}

// Purpose returns why the event was sent: by default, its definition's description.
func (e *Event) Purpose() string {
	if p := e.Sender().Purpose; p != "" {
		return p
	}
	return e.Definition.Description
}

// ExternalID returns the sender's identifier, or "".
func (e *Event) ExternalID() string {
	if id := e.Sender().ExternalID; id != "" {
		return id
	}
	return e.slotText(e.Definition.IDSlot)
}

// ReferenceKey returns what kind of thing the event is about, or "".
func (e *Event) ReferenceKey() string {
	if key := e.Sender().ReferenceKey; key != "" || e.Definition.ReferenceSlot == NoSlot {
		return key
	}
	return e.Definition.Fields[e.Definition.ReferenceSlot].Name
}

// ReferenceValue returns which thing the event is about, or "".
func (e *Event) ReferenceValue() string {
	if v := e.Sender().Reference; !v.IsNull() {
		return v.String()
	}
	return e.slotText(e.Definition.ReferenceSlot)
}

func (e *Event) slotText(slot int) string {
	if slot == NoSlot || e.Data == nil || e.Data[slot].IsNull() {
		return ""
	}
	return e.Data[slot].String()
}
