package node

import (
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
)

// A Rereader returns what reads, from the bytes of an event that was stored under was, the fields
// that now has. The row is nil if they cannot be read so. p is the project of now.
type Rereader func(was, now *event.Definition, p *project.Project) func(*Stored) []event.Value

// upgrades make stored events those of an engine. A value that is stored always stands.
type upgrades struct {
	project  *project.Project
	engine   *engine.Engine
	rereader Rereader
	byShape  []*upgrade
}

// An upgrade is for the events of one shape.
type upgrade struct {
	reshape func(*event.Event)
	// sent and enriched are the slots that the shape lacks, and that can be made good.
	sent, enriched []int
	reread         func(*Stored) []event.Value
}

func (n *Node) newUpgrades(p *project.Project, e *engine.Engine) upgrades {
	return upgrades{project: p, engine: e, rereader: n.options.Rereader}
}

// apply gives an event the engine's fields, of which new ones are null or have
// their defaults. It leaves the event as it is if the engine has none of its name.
func (u *upgrades) apply(e *event.Event, shape int) {
	if shape >= len(u.byShape) {
		u.byShape = append(u.byShape, make([]*upgrade, shape+1-len(u.byShape))...)
	}
	if u.byShape[shape] == nil {
		u.byShape[shape] = u.from(e.Definition)
	}
	u.byShape[shape].reshape(e)
}

func (u *upgrades) from(was *event.Definition) *upgrade {
	now := u.engine.Event(was.Name)
	if now == nil {
		return &upgrade{reshape: func(*event.Event) {}}
	}
	up := &upgrade{reshape: strategy.Upgrade(was.Fields, now)}
	document := u.project.Event(now.Name)
	for slot, f := range now.Fields {
		switch {
		case document == nil || !lacks(was.Fields, f):
		case slot < now.Sent && u.rereader != nil:
			up.sent = append(up.sent, slot)
		case slot >= now.Sent && !u.engine.AsksRemote(now):
			up.enriched = append(up.enriched, slot)
		}
	}
	if up.sent != nil {
		up.reread = u.rereader(was, now, u.project)
	}
	return up
}

// lacks reports whether stored fields are without f, or a part of it.
func lacks(stored event.Schema, f event.Field) bool {
	slot := stored.Index(f.Name)
	if slot < 0 {
		return true
	}
	had, has := stored[slot].Type, f.Type
	for had.Item != nil && has.Item != nil {
		had, has = had.Item.Type, has.Item.Type
	}
	return slices.ContainsFunc(has.Fields, func(part event.Field) bool { return lacks(had.Fields, part) })
}

// rereads reports whether the events of a name may have to be read again from their bytes.
func (u *upgrades) rereads(name string, stored []*event.Definition) bool {
	now := u.engine.Event(name)
	return slices.ContainsFunc(stored, func(was *event.Definition) bool {
		return was.Name == name && slices.ContainsFunc(now.Payload(), func(f event.Field) bool { return lacks(was.Fields, f) })
	})
}

// fill follows apply, and gives the new fields what they would have had: from the bytes that
// were sent, and from enrichment with the tables as they stood. What cannot be had stays
// as it is. It reports whether there are any such fields.
func (u *upgrades) fill(e *event.Event, shape int, raw, form []byte) bool {
	up := u.byShape[shape]
	if up.sent == nil && up.enriched == nil {
		return false
	}
	take := func(slots []int, row []event.Value) {
		for i := 0; row != nil && i < len(slots); i++ {
			e.Data[slots[i]] = row[slots[i]] // The data is its own, since its fields are others.
		}
	}
	if up.sent != nil && len(raw) > 0 {
		take(up.sent, up.reread(&Stored{Event: *e, Raw: raw, Form: form}))
	}
	if up.enriched != nil {
		take(up.enriched, u.engine.Reenrich(*e))
	}
	return true
}

// complete returns a stored event as the engine's own, with its new fields filled.
func (u *upgrades) complete(s *Stored) event.Event {
	e := s.Event
	u.apply(&e, s.shape)
	u.fill(&e, s.shape, s.Raw, s.Form)
	return e
}
