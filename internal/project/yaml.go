package project

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"
)

const (
	// MaxDefinitionBytes is the size of the largest definition, with its aliases expanded.
	MaxDefinitionBytes = 1 << 20
	// MaxDepth is how many maps and lists may lie inside one another.
	MaxDepth = 64

	tooLarge    = "this definition is larger than 1 MiB, with its aliases expanded"
	tooLargeFix = "split it, or move a table's rows to a file"
	tooDeep     = "this is nested more than 64 levels deep"
)

var depthLimit = yaml.WithPlugin(loaderlimits.New(loaderlimits.DepthFunc(func(depth int, _ *yaml.DepthContext) error {
	if depth > MaxDepth {
		return errors.New(tooDeep)
	}
	return nil
})))

// A chunk is the lines of one YAML document. Each is parsed on its own, so that
// a syntax error in one hides nothing in the next.
type chunk struct {
	file       *File
	first, end int
}

func hasMarker(line, marker string) bool {
	rest, ok := strings.CutPrefix(line, marker)
	return ok && (rest == "" || rest[0] == ' ' || rest[0] == '\t')
}

// chunks leaves out the documents that hold only comments and directives.
func (f *File) chunks() (chunks []chunk) {
	first, content := 1, false
	cut := func(end, next int) {
		if content {
			chunks = append(chunks, chunk{f, first, end})
		}
		first, content = next, false
	}
	for number := 1; number <= len(f.starts); number++ {
		line := f.line(number)
		if hasMarker(line, "---") || hasMarker(line, "...") {
			if line = strings.TrimSpace(line[3:]); line == "" {
				cut(number, number+1)
			} else {
				cut(number, number)
			}
		}
		if !content && (strings.HasPrefix(line, "%YAML") || strings.HasPrefix(line, "%TAG")) {
			first = number + 1
			continue
		}
		line = strings.TrimSpace(line)
		content = content || line != "" && line[0] != '#'
	}
	cut(len(f.starts)+1, 0)
	return chunks
}

func (c chunk) text() string { return c.file.lines(c.first, c.end) }

func (c chunk) pos(line, column int) Pos { return Pos{c.file, c.first + line - 1, column} }

var (
	connectionKeys = regexp.MustCompile(`(?im)\bkind["']?\s*:\s*["']?conn|^\s*(kafka|http|postgres):`)
	declaredName   = regexp.MustCompile(`\b(?:name|event)["']?:\s+["']?([\pL\d_:]+)`)
)

// documents parses a file's documents and holds each to the grammar.
func (l *loader) documents(f *File) (sources []source) {
	for _, c := range f.chunks() {
		text := c.text()
		if mayBeConnection(text) {
			for line := c.first; line < c.end; line++ {
				f.secret[line] = true
			}
		}
		root := l.parse(c)
		if root == nil {
			for _, m := range declaredName.FindAllStringSubmatch(text[:min(len(text), MaxDefinitionBytes)], -1) {
				l.unreadable[m[1]] = true
			}
			continue
		}
		for _, n := range l.separate(root) {
			if l.conformDocument(n); n.section != nil {
				sources = append(sources, source{n, text})
			} else if name := n.written("name"); name != nil {
				l.unreadable[name.Value] = true
			}
		}
	}
	return sources
}

// mayBeConnection goes by the text, as a connection that cannot be parsed has secrets too.
func mayBeConnection(text string) bool {
	hints := []string{"onnection", "kafka", "http", "postgres"} // Far quicker than the pattern.
	return slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(text, hint) }) && connectionKeys.MatchString(text)
}

// maxRepairs is how many syntax errors of one document are reported.
const maxRepairs = 20

// parse returns nil for a document that cannot be read. Where a syntax error lies
// in one line's value, it blanks that value and reads the rest.
func (l *loader) parse(c chunk) *node {
	text := c.text()
	if len(text) > MaxDefinitionBytes {
		l.Add(c.pos(1, 1), 1, tooLarge, tooLargeFix)
		return nil
	}
	t := translator{loader: l, chunk: c, blanked: map[Pos]bool{}, extents: map[*yaml.Node]extent{}, aliased: map[*yaml.Node]bool{}}
	for range maxRepairs {
		document, err := parseYAML(text)
		if err == nil {
			return t.document(document)
		}
		mistake, local := c.syntaxError(err)
		if t.blanked[mistake.Pos] || !local && len(t.blanked) > 0 {
			break // It may only follow from the repair.
		}
		if l.Diagnostics = append(l.Diagnostics, mistake); !local {
			break
		}
		t.blanked[mistake.Pos] = true
		text = blankValue(text, mistake.Pos.Line-c.first, mistake.Pos.Column)
	}
	return nil
}

func parseYAML(text string) (*yaml.Node, error) {
	loader, err := yaml.NewLoader(strings.NewReader(text), depthLimit)
	if err != nil {
		return nil, err
	}
	var document, more yaml.Node
	if err := loader.Load(&document); err != nil {
		return nil, err
	}
	// What follows a complete value shows only when the next document is asked for.
	if err := loader.Load(&more); !errors.Is(err, io.EOF) {
		return nil, errors.Join(err, errors.New("there is more after the end of this definition"))
	}
	return document.Content[0], nil
}

// blankValue replaces the rest of a line, counted from 0, with an empty string.
func blankValue(text string, line, column int) string {
	c := cursor{rest: text, Pos: Pos{Column: 1}}
	c.skip(func(rune) bool { return c.Line < line || c.Line == line && c.Column < column })
	before := text[:len(text)-len(c.rest)]
	c.skip(func(r rune) bool { return !isLineBreak(r) })
	return before + `""` + c.rest
}

// A translator turns one document's YAML into nodes.
type translator struct {
	*loader
	chunk
	blanked map[Pos]bool
	extents map[*yaml.Node]extent // Of anchored values.
	aliased map[*yaml.Node]bool
	last    cursor // Where the last value began.
}

// An extent is the size of a value with its aliases expanded.
type extent struct{ bytes, depth int }

func (t *translator) document(root *yaml.Node) *node {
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
		Text:       Text{Value: y.Value, Pos: t.pos(y.Line, y.Column), Quoted: y.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0},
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
		t.entries(n, y.Content)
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

func (t *translator) entries(n *node, content []*yaml.Node) {
	var merged []*node
	var previous *node
	seen := map[string]Pos{}
	for i := 0; i+1 < len(content); i += 2 {
		k := t.node(content[i])
		colonless := n.flow && k.shape == scalarShape && content[i+1].Value == "" && !t.hasColon(k)
		value := t.node(content[i+1])
		first, repeated := seen[k.Value]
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
		case repeated && !(n.Pos.Column == 1 && hasTwoKinds(content)):
			n.partial = true
			t.At(k.Text, fmt.Sprintf("%s is written twice; the first is at line %d", k.Value, first.Line), `remove or rename one; if it starts a new item of a list, put "- " before it`)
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

func hasTwoKinds(content []*yaml.Node) bool {
	found := 0
	for i := 0; i < len(content) && found < 2; i += 2 {
		if content[i].Value == "kind" {
			found++
		}
	}
	return found == 2
}

// separate cuts apart the definitions between which a --- was forgotten.
func (l *loader) separate(root *node) (documents []*node) {
	start, kind := 0, false
	for i, k := range root.keys {
		if k.Value != "kind" {
			continue
		}
		if kind {
			if root.keys[start].Value == "name" && root.keys[i-1].Value == "name" && i-1 > start {
				i--
			}
			l.At(root.keys[i], "a second definition starts here, in the same document", "put a line with --- before it")
			documents = append(documents, root.slice(start, i))
			start = i
		}
		kind = true
	}
	if documents == nil {
		return []*node{root}
	}
	return append(documents, root.slice(start, len(root.keys)))
}

func (n *node) slice(from, to int) *node {
	return &node{Text: Text{Pos: n.keys[from].Pos}, shape: mapShape, keys: n.keys[from:to], items: n.items[from:to], partial: n.partial}
}
