package project

import (
	"errors"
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
				sources = append(sources, source{node: n, yaml: text, chunk: c})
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
		if l.Add(mistake.Pos, mistake.Length, mistake.Message, mistake.Fix); !local {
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
	c := cursor{rest: text, Column: 1}
	c.skip(func(rune) bool { return c.Line < line || c.Line == line && c.Column < column })
	before := text[:len(text)-len(c.rest)]
	c.skip(func(r rune) bool { return !isLineBreak(r) })
	return before + `""` + c.rest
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
	return &node{Pos: n.keys[from].Pos, shape: mapShape, keys: n.keys[from:to], items: n.items[from:to], partial: n.partial}
}
