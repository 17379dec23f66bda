package store

import (
	"encoding/binary"

	"example.com/eddy/event"
	"example.com/eddy/internal/wire"
)

// A page is a run of records in order. Each stands alone, so retention can take any out:
//
//	size (4 bytes), position (8), arrival (8), kind (1), status (1), flags (1), name, cause,
//	for an event: time (8), source, external id, reference,
//	if tagged: a count and the tags,
//	the body.
//
// Strings follow their varint lengths. The size counts the whole record.
const (
	positionAt  = 4
	arrivalAt   = 12
	kindAt      = 20
	statusAt    = 21
	flagsAt     = 22
	headerBytes = 23
)

const (
	flagRegistered = 1 << iota
	flagTagged
	// flagStub marks what retention leaves of a registered event.
	flagStub
)

func appendRecord(page []byte, r *Record, flags byte) []byte {
	start := len(page)
	var status event.Status
	if r.Kind == Event {
		status = r.Status
		if r.Registered {
			flags |= flagRegistered
		}
	}
	if len(r.Tags) > 0 {
		flags |= flagTagged
	}
	page = wire.AppendTime(wire.AppendWord(append(page, 0, 0, 0, 0), r.Position), r.Arrival)
	page = wire.AppendUint(wire.AppendBytes(append(page, byte(r.Kind), byte(status), flags), r.Name), r.Cause)
	if r.Kind == Event {
		page = wire.AppendBytes(wire.AppendTime(page, r.Time), r.Source)
		page = wire.AppendBytes(wire.AppendBytes(page, r.ExternalID), r.Reference)
	}
	if len(r.Tags) > 0 {
		page = wire.AppendLen(page, len(r.Tags))
		for _, tag := range r.Tags {
			page = wire.AppendBytes(page, tag)
		}
	}
	page = append(page, r.Body...)
	binary.LittleEndian.PutUint32(page[start:], uint32(len(page)-start))
	return page
}

// appendStub appends just what the duplicate check needs of r.
func appendStub(page []byte, r *Record) []byte {
	return appendRecord(page, &Record{
		Position: r.Position, Kind: Event, Arrival: r.Arrival, Name: r.Name,
		Registered: true, Source: r.Source, ExternalID: r.ExternalID,
	}, flagStub)
}

// encoded is one record of a page, at least a header long.
type encoded []byte

// cutRecord splits the first record from a page.
func cutRecord(page []byte) (first encoded, rest []byte, err error) {
	if len(page) < headerBytes {
		return nil, nil, wire.ErrDamaged
	}
	size := uint64(binary.LittleEndian.Uint32(page))
	if size < headerBytes || size > uint64(len(page)) {
		return nil, nil, wire.ErrDamaged
	}
	return page[:size:size], page[size:], nil
}

func (e encoded) position() uint64 { return binary.LittleEndian.Uint64(e[positionAt:]) }
func (e encoded) isStub() bool     { return e[flagsAt]&flagStub != 0 }

// decode fills r with strings and a body that point into e.
func (e encoded) decode(r *Record) error {
	in := wire.NewReader(e[headerBytes:])
	r.Position, r.Arrival = e.position(), event.Time(binary.LittleEndian.Uint64(e[arrivalAt:]))
	r.Kind, r.Name, r.Cause = Kind(e[kindAt]), in.Str(), in.Uint()
	if r.Kind == Event {
		r.Status, r.Registered, r.Time = event.Status(e[statusAt]), e[flagsAt]&flagRegistered != 0, in.Time()
		r.Source, r.ExternalID, r.Reference = in.Str(), in.Str(), in.Str()
	} else {
		r.Status, r.Registered, r.Time = 0, false, 0
		r.Source, r.ExternalID, r.Reference = "", "", ""
	}
	r.Tags, r.Body = nil, nil
	if e[flagsAt]&flagTagged != 0 {
		for range in.Len() {
			r.Tags = append(r.Tags, in.Str())
		}
	}
	if in.More() {
		r.Body = e[headerBytes+in.Offset():]
	}
	return in.Err()
}

// skipTo returns the page from its first record at or after position.
func skipTo(page []byte, position uint64) ([]byte, error) {
	for len(page) > 0 {
		first, rest, err := cutRecord(page)
		if err != nil || first.position() >= position {
			return page, err
		}
		page = rest
	}
	return nil, nil
}
