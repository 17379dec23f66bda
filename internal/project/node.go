package project

import (
	"slices"
	"strconv"
	"time"
	_ "time/tzdata" // Zones must not depend on what a machine has installed.

	"example.com/eddy/event"
)

type shape uint8

const (
	scalarShape shape = iota
	listShape
	mapShape
)

// A node is a YAML value with its aliases expanded. Once the grammar has checked
// it, its methods give only what is sound. They all take nil as an absent value.
type node struct {
	Text
	shape shape
	keys  []Text // Of a map, beside items.
	items []*node

	plain      bool // A scalar with no quotes and no block indicator.
	flow       bool // A list or map in brackets.
	idleAnchor bool // It has an anchor that no alias uses.

	bad     bool     // It was reported, and reads as absent.
	partial bool     // A key of it is missing, unknown or repeated.
	step    bool     // It is a step, which answers for its own mistakes.
	section *section // What the grammar took a map for.
}

func (n *node) isEmpty() bool { return n.shape == scalarShape && n.plain && n.Value == "" }

func (n *node) isNull() bool {
	return n.shape == scalarShape && n.plain && (n.Value == "" || n.Value == "null" || n.Value == "~")
}

// flawed reports whether a mistake was reported in n, outside any steps that it holds.
func (n *node) flawed() bool {
	return n != nil && (n.bad || n.partial || slices.ContainsFunc(n.items, func(item *node) bool { return !item.step && item.flawed() }))
}

func (n *node) index(key string) int {
	if n == nil {
		return -1
	}
	return slices.IndexFunc(n.keys, func(k Text) bool { return k.Value == key })
}

// has reports whether the key was written, soundly or not.
func (n *node) has(key string) bool { return n.index(key) >= 0 }

// key returns the key itself, to point at.
func (n *node) key(key string) Text { return n.keys[n.index(key)] }

// written returns a key's value even if it is bad.
func (n *node) written(key string) *node {
	if i := n.index(key); i >= 0 {
		return n.items[i]
	}
	return nil
}

func (n *node) get(key string) *node {
	if value := n.written(key); value != nil && !value.bad {
		return value
	}
	return nil
}

func (n *node) text(key string) Text {
	if value := n.get(key); value != nil {
		return value.Text
	}
	return Text{}
}

// list returns the sound items of a list, or a single value as a list of one.
func (n *node) list(key string) []*node { return n.get(key).each() }

func (n *node) each() []*node {
	switch {
	case n == nil || n.bad:
		return nil
	case n.shape != listShape:
		return []*node{n}
	}
	return slices.DeleteFunc(slices.Clone(n.items), func(item *node) bool { return item.bad })
}

func (n *node) texts(key string) []Text { return n.get(key).eachText() }

func (n *node) eachText() (texts []Text) {
	for _, item := range n.each() {
		texts = append(texts, item.Text)
	}
	return texts
}

// entries yields the sound entries of a map.
func (n *node) entries(yield func(Text, *node) bool) {
	for i := 0; n != nil && i < len(n.keys); i++ {
		if !n.items[i].bad && !yield(n.keys[i], n.items[i]) {
			return
		}
	}
}

func (n *node) named(key string) (named []Named) {
	for name, value := range n.get(key).entries {
		named = append(named, Named{name, value.Text})
	}
	return named
}

// The grammar has refused whatever the following cannot parse, so only an absent key fails.

func (n *node) flag(key string) bool {
	b, _ := parseBool(n.text(key).Value)
	return b
}

func (n *node) number(key string) int {
	i, _ := strconv.Atoi(n.text(key).Value)
	return i
}

func (n *node) duration(key string) Duration {
	t := n.text(key)
	d, _ := event.ParseDuration(t.Value)
	return Duration{d, t.Pos}
}

func (n *node) zone(key string) *time.Location {
	zone, _ := time.LoadLocation(n.text(key).Value) // "" is UTC.
	return zone
}

func (n *node) data() Data {
	d := Data{Pos: n.Pos, Keys: n.keys}
	switch {
	case n.shape == mapShape:
		d.Kind = event.KindObject
	case n.shape == listShape:
		d.Kind = event.KindList
	case !n.isNull():
		d.Kind, d.Text, d.Quoted = event.KindString, n.Value, n.Quoted
	}
	for _, item := range n.items {
		d.Items = append(d.Items, item.data())
	}
	return d
}

// over returns a map with the keys of n, and those of base that n lacks.
func (n *node) over(base *node) *node {
	if n == nil || base == nil {
		return base
	}
	return &node{Text: n.Text, shape: mapShape, keys: slices.Concat(n.keys, base.keys), items: slices.Concat(n.items, base.items)}
}
