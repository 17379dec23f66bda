package project

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"
)

// A translator turns one document's YAML into nodes.
type translator struct {
	*loader
	chunk
	root    *yaml.Node
	blanked map[Pos]bool
	extents map[*yaml.Node]extent // Of anchored values.
	aliased map[*yaml.Node]bool
	last    cursor // Where the last value began.
}

// An extent is the size of a value with its aliases expanded.
type extent struct{ bytes, depth int }

func (t *translator) document(root *yaml.Node) *node {
	t.root = root
	switch e := t.measure(root); {
	case e.depth > MaxDepth:
		t.Add(t.pos(root.Line, root.Column), 1, tooDeep+", with its aliases expanded", "flatten it, and use no alias inside its own anchor")
	case e.bytes > MaxDefinitionBytes:
		t.Add(t.pos(root.Line, root.Column), 1, tooLarge, tooLargeFix)
	default:
		if n := t.node(root); !n.isNull() {
			return n
		}
	}
	return nil
}

// measure takes time by the text as written, however far its aliases multiply it.
func (t *translator) measure(y *yaml.Node) extent {
	if y.Kind == yaml.AliasNode {
		t.aliased[y.Alias] = true
		if e, ok := t.extents[y.Alias]; ok {
			return e
		}
		return extent{depth: MaxDepth + 1} // Its anchor is still open, so it holds itself.
	}
	e := extent{bytes: len(y.Value) + 1}
	for _, child := range y.Content {
		inner := t.measure(child)
		e = extent{min(e.bytes+inner.bytes, MaxDefinitionBytes+1), max(e.depth, inner.depth)}
	}
	if y.Kind != yaml.ScalarNode {
		e.depth++
	}
	if y.Anchor != "" {
		t.extents[y] = e
	}
	return e
}

// seek returns a cursor at pos. It goes on from the last, so that a document on one line is not walked once for each value.
func (t *translator) seek(pos Pos) cursor {
	if t.last.Line != pos.Line || t.last.Column > pos.Column {
		t.last = pos.cursor()
	}
	t.last.skip(func(rune) bool { return t.last.Line == pos.Line && t.last.Column < pos.Column })
	return t.last
}

func (t *translator) node(y *yaml.Node) *node {
	if y.Kind == yaml.AliasNode {
		y = y.Alias
	}
	n := &node{
		Value:      y.Value,
		Pos:        t.pos(y.Line, y.Column),
		Quoted:     y.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0,
		plain:      y.Kind == yaml.ScalarNode && y.Style&^yaml.TaggedStyle == 0,
		flow:       y.Style&yaml.FlowStyle != 0,
		idleAnchor: y.Anchor != "" && !t.aliased[y],
	}
	n.bad = y.Kind == yaml.ScalarNode && t.blanked[n.Pos]
	tagged := y.Style&yaml.TaggedStyle != 0 || y.Tag == "!"
	switch {
	case tagged && y.Tag != "!!str":
		n.bad = true
		t.Add(n.Pos, len(y.Tag), tagMessage, tagFix)
	case (tagged || y.Anchor != "") && y.Kind == yaml.ScalarNode && !n.isEmpty():
		n.Pos = pastProperties(t.seek(n.Pos))
	}
	switch y.Kind {
	case yaml.SequenceNode:
		n.shape = listShape
		for _, item := range y.Content {
			n.items = append(n.items, t.node(item))
		}
	case yaml.MappingNode:
		n.shape = mapShape
		t.entries(n, y)
	default:
	}
	return n
}

// pastProperties passes an anchor and a tag, to where the scalar itself begins.
func pastProperties(c cursor) Pos {
	for {
		switch c.peek() {
		case '&', '!':
			c.skip(func(r rune) bool { return !isBlank(r) })
		case '#':
			c.skip(func(r rune) bool { return !isLineBreak(r) })
		default:
			return c.Pos
		}
		c.skip(isBlank)
	}
}

func (t *translator) entries(n *node, y *yaml.Node) {
	content := y.Content
	var merged []*node
	var previous *node
	seen := map[string]Pos{}
	for i := 0; i+1 < len(content); i += 2 {
		k := t.node(content[i])
		colonless := n.flow && k.shape == scalarShape && content[i+1].Value == "" && !t.hasColon(k)
		value := t.node(content[i+1])
		first, repeated := seen[k.Value]
		if _, hasKind := seen["kind"]; repeated && hasKind && y == t.root && startsDefinition(content[i:]) {
			repeated, seen = false, map[string]Pos{} // It is for separate to report.
		}
		switch {
		case k.bad:
			n.partial = true
		case k.shape != scalarShape:
			n.partial = true
			t.reject(k, "a key must be a name, not a list or a map", "if this is text, put it in quotes")
		case colonless:
			n.partial = true
			t.reportColonless(k, previous)
			continue
		case k.plain && k.Value == "<<":
			merged = append(merged, value)
		case repeated:
			n.partial = true
			t.At(k.Text, fmt.Sprintf("%s is written twice; the first is at %s", k.Value, first), `remove or rename one; if it starts a new item of a list, put "- " before it`)
		default:
			seen[k.Value] = k.Pos
			n.keys, n.items = append(n.keys, k.Text), append(n.items, value)
		}
		previous = value
	}
	for _, value := range merged {
		n.partial = n.partial || value.flawed()
		for _, base := range value.each() {
			if base.shape != mapShape {
				n.partial = true
				t.reject(base, "<< merges a map or a list of maps", "give it an alias such as *defaults")
			}
			for i, k := range base.keys {
				if _, ok := seen[k.Value]; !ok {
					seen[k.Value] = k.Pos
					n.keys, n.items = append(n.keys, k), append(n.items, base.items[i])
				}
			}
		}
	}
}

// hasColon tells {a: } from {a}, which YAML reads alike.
func (t *translator) hasColon(k *node) bool {
	rest, ok := strings.CutPrefix(t.seek(k.Pos).rest, k.Value)
	if !k.plain || !ok {
		return true
	}
	return strings.HasPrefix(strings.TrimLeftFunc(rest, isBlank), ":")
}

// startsDefinition reports whether the keys and values that follow begin as a definition does.
func startsDefinition(rest []*yaml.Node) bool {
	return rest[0].Value == "kind" || rest[0].Value == "name" && len(rest) > 2 && rest[2].Value == "kind"
}
