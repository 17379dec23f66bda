package strategy

import (
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/window"
	"example.com/eddy/internal/wire"
)

// groups divides the keys of a window step by its `by` fields, and keeps the
// window's state with each key. Without such fields, a key is its own group.
type groups struct {
	node
	window window.Window
	by     projection
	values []event.Value // Of by, for the current row.

	// A group's name is its key's number and then its values.
	dictionary
	members [][]window.Group // By key.
	name    []byte           // Scratch.
}

// group returns the group of the current row.
func (g *groups) group() window.Group {
	if len(g.by) == 0 {
		return g.s.key
	}
	return g.divide()
}

func (g *groups) divide() window.Group {
	g.by.apply(&g.s.env, g.values)
	return g.member(g.s.key)
}

// member returns the group that has the current values under a key.
func (g *groups) member(key int32) window.Group {
	g.name = wire.AppendValues(wire.AppendLen(g.name[:0], int(key)), g.values)
	group, added := g.number(event.Text(g.name))
	if added {
		members := at(&g.members, key)
		*members = append(*members, group)
		g.s.keys.made++
	}
	return group
}

// recall makes a group's values the current ones, and returns its key.
func (g *groups) recall(group window.Group) (key int32) {
	if len(g.by) == 0 {
		return group
	}
	r := wire.NewStringReader(g.nameOf(group))
	key = int32(r.Uint())
	for i := range g.values {
		g.values[i] = r.Value()
	}
	return key
}

func (g *groups) keyOf(group window.Group) int32 {
	if len(g.by) == 0 {
		return group
	}
	return g.ownerOf(group)
}

func (g *groups) ownerOf(group window.Group) int32 {
	r := wire.NewStringReader(g.nameOf(group))
	return int32(r.Uint())
}

func (g *groups) idle(key int32) bool {
	if len(g.by) == 0 {
		return g.window.Idle(key, g.s.watermark)
	}
	members := at(&g.members, key)
	*members = slices.DeleteFunc(*members, func(group window.Group) bool {
		idle := g.window.Idle(group, g.s.watermark)
		if idle {
			g.dropGroup(group)
		}
		return idle
	})
	return len(*members) == 0
}

func (g *groups) groupCount() int { return g.len() }

func (g *groups) dropGroup(group window.Group) {
	g.window.Drop(group)
	g.remove(group)
}

func (g *groups) drop(key int32) {
	if len(g.by) == 0 {
		g.window.Drop(key)
		return
	}
	for _, group := range *at(&g.members, key) {
		g.dropGroup(group)
	}
	g.members[key] = nil
}

func (g *groups) save(b []byte, key int32) []byte {
	if len(g.by) == 0 {
		return g.window.Save(b, key)
	}
	b = wire.AppendLen(b, len(*at(&g.members, key)))
	for _, group := range g.members[key] {
		g.recall(group)
		b = g.window.Save(wire.AppendValues(b, g.values), group)
	}
	return b
}

func (g *groups) load(r *wire.Reader, key int32) {
	if len(g.by) == 0 {
		g.window.Load(r, key)
		return
	}
	for range r.Len() {
		for i := range g.values {
			g.values[i] = r.Value()
		}
		g.window.Load(r, g.member(key))
	}
}

func (g *groups) warm(keys []int32) uint64 {
	if len(g.by) > 0 {
		return 0 // The group is not known until the row gets here.
	}
	return g.window.Warm(keys)
}
