package node

import (
	"fmt"
	"slices"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/wire"
)

// shapes is every definition under which events have been stored, so that a
// change to an event's fields leaves the stored ones readable. An edition's never change.
type shapes struct {
	byNumber []*event.Definition
	texts    []string // Of those.
	current  []int    // The number of each of the project's definitions, by its index.
}

// unknown is shape 0: that of an event whose type is not known.
var unknown = &event.Definition{IDSlot: event.NoSlot, TimeSlot: event.NoSlot, ReferenceSlot: event.NoSlot, Zone: time.UTC}

func encodeDefinition(d *event.Definition) (b []byte) {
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

func (n *Node) loadShapes(e *Edition) error {
	s, stored, prefix := &e.shapes, []string{""}, newKey(shapeKey)
	n.tx.Scan(prefix, prefix.end(), false, func(_, value []byte) bool { stored = append(stored, string(value)); return true })
	for _, d := range e.events {
		text := string(encodeDefinition(d))
		if !slices.Contains(stored, text) {
			n.tx.Set(prefix.number(uint64(len(stored))), []byte(text))
			stored = append(stored, text)
		}
		s.current = append(s.current, slices.Index(stored, text))
	}
	s.byNumber, s.texts = []*event.Definition{unknown}, stored
	for number := 1; number < len(stored); number++ {
		d, err := readDefinition(stored[number])
		if err != nil {
			return fmt.Errorf("a stored definition: %w", err)
		}
		now := e.engine.Event(d.Name)
		if now != nil && s.current[now.Index] == number {
			d = now
		} else if now != nil {
			markSensitive(d.Fields, now.Fields)
		}
		for _, earlier := range s.byNumber { // The field, or the event, may be gone by now.
			if earlier.Name == d.Name && earlier != now {
				markSensitive(earlier.Fields, d.Fields)
			}
		}
		s.byNumber = append(s.byNumber, d)
	}
	n.upgrades, n.usedShape = n.newUpgrades(e.Project, e.engine), make([]bool, len(stored))
	return nil
}

// useShape notes that an accepted event of the project is being stored.
func (n *Node) useShape(s *shapes, d *event.Definition) {
	if number := s.current[d.Index]; !n.usedShape[number] {
		n.usedShape[number] = true
		n.tx.Set(newKey(usedShapeKey).number(uint64(number)), present)
	}
}

// usedShapes returns, by name and oldest first, the definitions under which accepted events have been committed.
func (n *Node) usedShapes() (map[string][]*event.Definition, error) {
	var numbers []uint64
	prefix, used := newKey(usedShapeKey), map[string][]*event.Definition{}
	err := n.store.Scan(prefix, prefix.end(), false, func(k, _ []byte) bool { numbers = append(numbers, lastNumber(k)); return true })
	for i := 0; i < len(numbers) && err == nil; i++ {
		var text []byte
		if text, err = n.store.Get(newKey(shapeKey).number(numbers[i])); err == nil {
			var d *event.Definition
			d, err = readDefinition(string(text))
			used[d.Name] = append(used[d.Name], d)
		}
	}
	return used, err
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
	return wire.AppendEvent(wire.AppendLen(b, s.numberOf(e.Definition)), e)
}

func (s *shapes) numberOf(d *event.Definition) (number int) {
	if d.Index < len(s.current) {
		number = s.current[d.Index]
	}
	if s.byNumber[number] != d {
		number = slices.Index(s.byNumber, d)
	}
	return number
}

// readEvent returns an event as it was stored, and the number of its shape.
func (s *shapes) readEvent(r *wire.Reader) (event.Event, int) {
	shape := r.Index(len(s.byNumber))
	return r.Event(s.byNumber[shape]), shape
}
