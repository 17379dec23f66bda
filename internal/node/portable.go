package node

import (
	"encoding/json"

	"example.com/eddy/event"
	"example.com/eddy/internal/wire"
)

// Portable is a stored event that crosses to another partition within JSON, with the definition that it was stored under.
type Portable struct{ *Stored }

// MarshalJSON keeps every byte that was sent.
func (p Portable) MarshalJSON() ([]byte, error) {
	own := shapes{byNumber: []*event.Definition{p.Definition}}
	return json.Marshal(own.appendStored(wire.AppendBytes([]byte{byte(p.Status)}, encodeDefinition(p.Definition)), p.Stored))
}

// UnmarshalJSON gives the event a definition of its own, which is no node's.
func (p *Portable) UnmarshalJSON(text []byte) error {
	var b []byte
	if err := json.Unmarshal(text, &b); err != nil {
		return err
	}
	r := wire.NewReader(b)
	p.Stored = &Stored{Status: event.Status(r.Index(event.Statuses))}
	d, err := readDefinition(r.Str())
	if err != nil {
		return err
	}
	own := shapes{byNumber: []*event.Definition{d}}
	own.readStored(&r, p.Stored)
	return r.Err()
}
