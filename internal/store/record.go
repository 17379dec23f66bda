package store

import "example.com/eddy/event"

// Kind says what a record's body holds. The node defines others from Event+1.
type Kind uint8

// Event is the only kind that the store knows.
const Event Kind = 1

// Record is one entry of the journal.
type Record struct {
	// Position is strictly rising from 1, with gaps allowed. It is an event's ID.
	Position uint64
	Kind     Kind
	// Arrival never goes back.
	Arrival event.Time
	// Name is the event's name, or "" if unknown. On other kinds it says whose retention
	// the record follows, or is "".
	Name string
	// Cause is the position of the earlier event that the record follows from or is about, or 0.
	Cause uint64

	// These are stored for Kind Event only.
	Status                        event.Status
	Registered                    bool // It holds its ExternalID for the duplicate check.
	Time                          event.Time
	Source, ExternalID, Reference string

	// Tags are rare marks on a record of any kind, such as "late".
	Tags []string
	// Body is opaque. An empty one is read back as nil.
	Body []byte
}

// Query selects the records that match all that is set. They are of Kind Event unless Tag
// is set: then a record of another kind matches if it has the tag and the name.
type Query struct {
	Name, Source, Reference, ExternalID, Tag string
	Status                                   *event.Status
	// From and To bound Time as [From, To). Use event.Beginning and event.End for none.
	From, To event.Time
	// After is exclusive, in the direction of travel. 0 starts at the first or the last.
	After      uint64
	Descending bool
}

// Rule is the retention of one name. Its records with Arrival <= KeepAfter go. A Registered
// one leaves a stub that only [Store.Original] sees, until Arrival <= RememberAfter as well.
type Rule struct{ KeepAfter, RememberAfter event.Time }
