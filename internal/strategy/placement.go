package strategy

import (
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/partition"
	"example.com/eddy/internal/project"
)

// In a cluster, every partition runs each strategy for the keys that belong to it. An event whose key belongs
// to another partition than its own is copied there, as a visitor.

// Unstored is the Origin of a visitor that a rehearsal has fetched, and whose ID is therefore no record's.
const Unstored = ^uint64(0)

// storedCause returns the event whose turn it is, unless that has no record.
func (s *Strategy) storedCause() *event.Event {
	if s.cause == nil || s.cause.Origin == Unstored {
		return nil
	}
	return s.cause
}

// placement is which keys a strategy takes.
type placement struct {
	place     partition.Place
	keyFields event.Schema
	// keyOutputs has, for each field that it emits and that is a part of its key, that part's number.
	keyOutputs map[string]int
}

// Makers are all that can make the events of one name.
type Makers struct {
	Senders, Agents bool
	Strategies      []*Strategy
}

func (c *compiler) noteKeyOutputs(def *project.Strategy, outputs []output) {
	c.s.keyOutputs = map[string]int{}
	for _, o := range outputs { // A name is never given a second value, so one of the key's is the key.
		source := sourceOf(def, outputs, o.name.Value)
		if part := slices.Index(c.keyNames, source); part >= 0 {
			c.s.keyOutputs[o.name.Value] = part
		}
	}
}

// Place makes a new strategy one partition's, after those that it reads.
func (s *Strategy) Place(place partition.Place, makers func(*event.Definition) Makers) {
	s.place = place
	for _, in := range s.inputs {
		if s.anywhere() {
			continue
		}
		m := makers(in.Event)
		in.Foreign = m.Senders && !IsReference(in.Event, s.keys.paths) || slices.ContainsFunc(m.Strategies, func(up *Strategy) bool { return !s.sharesKey(up) })
		in.Crosses = in.Foreign || m.Agents
	}
	if s.waits = !s.byArrival && (s.Crosses() || slices.ContainsFunc(s.upstream, (*Strategy).Crosses)); s.waits {
		s.cap, s.bound, s.heardAt = event.Beginning, event.Beginning, event.Beginning
	}
}

// IsReference reports whether a key is the field by which the events of d that are sent find their partition.
func IsReference(d *event.Definition, key []string) bool {
	return d.ReferenceSlot != event.NoSlot && len(key) == 1 && key[0] == d.Fields[d.ReferenceSlot].Name
}

// sharesKey reports whether what up emits has the key for s that it had there.
func (s *Strategy) sharesKey(up *Strategy) bool {
	for i, path := range s.keys.paths {
		if part, is := up.keyOutputs[path]; !is || part != i || len(up.keys.paths) != len(s.keys.paths) || !up.keyFields[i].Type.Equal(s.keyFields[i].Type) {
			return false
		}
	}
	return len(s.keys.paths) == len(up.keys.paths) && !up.anywhere()
}

// anywhere reports that s has neither key nor state, so that any partition can take any event.
func (s *Strategy) anywhere() bool { return len(s.keys.paths) == 0 && len(s.keepers) == 0 }

// Crosses reports whether s may need events of other partitions.
func (s *Strategy) Crosses() bool {
	return slices.ContainsFunc(s.inputs, func(in *Input) bool { return in.Crosses })
}

// Takes reports whether an event is this partition's to answer. One without a key is answered in its own.
func (in *Input) Takes(e *event.Event) bool {
	if taker, keyed := in.Taker(e); keyed {
		return taker == in.Strategy.place.Own
	}
	return e.Home == 0
}

// Taker returns the partition of an event's key, or false if it is answered in its own.
func (in *Input) Taker(e *event.Event) (taker int, keyed bool) {
	s := in.Strategy
	if s.anywhere() {
		return 0, false
	}
	in.fill(in.loadKey, e)
	s.env.Event = e
	if _, ok := s.keys.current(&s.env); !ok {
		return 0, false
	}
	return s.place.Of(KeyText(s.keys.values)), true
}

// KeyText returns the text by which a key finds its partition. It is the reference of what is emitted under that key.
func KeyText(key []event.Value) string {
	if len(key) == 1 {
		return key[0].String()
	}
	return event.ListValue(key).String()
}

// A Route asks for the events of one name whose key belongs to the partition that asks.
type Route struct {
	Event string
	// Key is the paths of its parts, and Types their types.
	Key, Types []string
	// Nulls says that a key with a null part is one too.
	Nulls bool `json:",omitempty"`
}

// NewRoute returns the route for a key whose parts are those fields.
func NewRoute(name string, key []string, fields event.Schema) Route {
	r := Route{Event: name, Key: key}
	for _, f := range fields {
		r.Types = append(r.Types, f.Type.String())
	}
	return r
}

// Routes returns those by which s gets its visitors.
func (s *Strategy) Routes() (routes []Route) {
	for _, in := range s.inputs {
		if in.Crosses {
			routes = append(routes, NewRoute(in.Event.Name, s.keys.paths, s.keyFields))
		}
	}
	return routes
}

// Reader returns what gives the key of an event that was stored under d, or false if it has none. The key is lent.
// It is nil if such events lack a part of the key, or have it as another type: only their new fields could tell.
func (r Route) Reader(d *event.Definition) func(*event.Event) ([]event.Value, bool) {
	var mistakes project.Diagnostics
	sc := NewScript([]project.Text{{Value: d.Name}}, false, &Catalog{Events: map[string]*event.Definition{d.Name: d}, Diagnostics: &mistakes})
	var paths []project.Text
	for _, path := range r.Key {
		paths = append(paths, project.Text{Value: path})
	}
	values, key := sc.Key(paths), make([]event.Value, len(paths))
	if sc.Close(); len(mistakes) > 0 || !slices.Equal(NewRoute(r.Event, r.Key, values.Fields).Types, r.Types) {
		return nil
	}
	return func(e *event.Event) ([]event.Value, bool) {
		e.Definition = d // Each edition has its own copy of a stored definition.
		sc.Load(e)
		_ = values.Into(key) // Fields cannot fail.
		return key, r.Nulls || !slices.ContainsFunc(key, event.Value.IsNull)
	}
}
