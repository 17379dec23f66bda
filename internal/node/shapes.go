package node

import (
	"fmt"
	"slices"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/strategy"
	"example.com/eddy/internal/wire"
)

// shapes is every definition under which events have been stored, so that a
// change to an event's fields leaves the stored ones readable. It is fixed at Open.
type shapes struct {
	byNumber []shape
	current  []int // The number of each of the project's definitions, by its index.
}

type shape struct {
	definition *event.Definition
	// upgrade makes an event of this shape one of the project's. It is nil if the project has none of that name.
	upgrade func(*event.Event)
}

// unknown is shape 0: that of an event whose type is not known.
var unknown = &event.Definition{IDSlot: event.NoSlot, TimeSlot: event.NoSlot, ReferenceSlot: event.NoSlot, Zone: time.UTC}

func appendDefinition(b []byte, d *event.Definition) []byte {
	for _, s := range []string{d.Name, d.Type, d.Subtype, d.Description} {
		b = wire.AppendBytes(b, s)
	}
	b = wire.AppendLen(wire.AppendSchema(b, d.Fields), d.Sent)
	for _, slot := range []int{d.IDSlot, d.TimeSlot, d.ReferenceSlot} {
		b = wire.AppendLen(b, slot-event.NoSlot)
	}
	return b
}

func readDefinition(text string) (*event.Definition, error) {
	r := wire.NewStringReader(text)
	d := &event.Definition{Name: r.Str(), Type: r.Str(), Subtype: r.Str(), Description: r.Str(), Fields: r.Schema(), Zone: time.UTC}
	d.Sent = r.Index(len(d.Fields) + 1)
	for _, slot := range []*int{&d.IDSlot, &d.TimeSlot, &d.ReferenceSlot} {
		*slot = r.Index(len(d.Fields)+1) + event.NoSlot
	}
	return d, r.Err()
}

func (n *Node) loadShapes() error {
	stored, prefix := []string{""}, newKey(shapeKey)
	n.tx.Scan(prefix, prefix.end(), false, func(_, value []byte) bool { stored = append(stored, string(value)); return true })
	for _, d := range n.engine.Events() {
		text := string(appendDefinition(nil, d))
		if !slices.Contains(stored, text) {
			n.tx.Set(prefix.number(uint64(len(stored))), []byte(text))
			stored = append(stored, text)
		}
		n.shapes.current = append(n.shapes.current, slices.Index(stored, text))
	}
	n.shapes.byNumber = []shape{{definition: unknown}}
	for number := 1; number < len(stored); number++ {
		d, err := readDefinition(stored[number])
		if err != nil {
			return fmt.Errorf("a stored definition: %w", err)
		}
		s := shape{definition: d}
		if now := n.engine.Event(d.Name); now != nil && n.shapes.current[now.Index] == number {
			s = shape{now, func(*event.Event) {}}
		} else if now != nil {
			markSensitive(d.Fields, now.Fields)
			s.upgrade = strategy.Upgrade(d.Fields, now)
		}
		for _, earlier := range n.shapes.byNumber { // The field, or the event, may be gone by now.
			if e := earlier.definition; e.Name == d.Name && e != n.engine.Event(d.Name) {
				markSensitive(e.Fields, d.Fields)
			}
		}
		n.shapes.byNumber = append(n.shapes.byNumber, s)
	}
	return nil
}

// markSensitive hides in stored events what has been declared sensitive since.
func markSensitive(stored, now event.Schema) {
	for i := range stored {
		if slot := now.Index(stored[i].Name); slot >= 0 {
			markField(&stored[i], &now[slot])
		}
	}
}

func markField(stored, now *event.Field) {
	stored.Sensitive = stored.Sensitive || now.Sensitive
	markSensitive(stored.Type.Fields, now.Type.Fields)
	if stored.Type.Item != nil && now.Type.Item != nil {
		markField(stored.Type.Item, now.Type.Item)
	}
}

// appendEvent appends an event of the project, or of a stored shape.
func (s *shapes) appendEvent(b []byte, e *event.Event) []byte {
	number, d := 0, e.Definition
	if d.Index < len(s.current) {
		number = s.current[d.Index]
	}
	if s.byNumber[number].definition != d {
		number = slices.IndexFunc(s.byNumber, func(one shape) bool { return one.definition == d })
	}
	return wire.AppendEvent(wire.AppendLen(b, number), e)
}

// readEvent returns an event as it was stored, and its shape.
func (s *shapes) readEvent(r *wire.Reader) (event.Event, *shape) {
	shape := &s.byNumber[r.Index(len(s.byNumber))]
	return r.Event(shape.definition), shape
}
