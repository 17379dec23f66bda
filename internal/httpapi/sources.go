package httpapi

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"example.com/eddy/event"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/registry"
)

// withheldSource stands for a source that holds data. Old versions do, whatever is sensitive today.
const withheldSource = "# This definition holds data, so only operators, authors and admins see its text.\n"

var (
	word    = regexp.MustCompile(`[\pL\d_]+`)
	literal = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\b\d[\d_]{3,}\b`)
)

// sensitiveWords returns, in lower case, the names by which a definition of any version can get at a sensitive value.
func sensitiveWords(e *node.Edition) map[string]bool {
	words := map[string]bool{}
	var add func(event.Schema)
	add = func(fields event.Schema) {
		for _, f := range fields {
			if f.Sensitive || f.Type.Item != nil && f.HasSensitive() {
				words[strings.ToLower(f.Name)] = true
			}
			add(f.Type.Fields)
		}
	}
	for _, d := range e.EventsEver() {
		add(d.Fields)
	}
	for _, t := range e.Project.Tables {
		add(t.Schema)
	}
	if len(words) > 0 { // A sender may put one into the envelope.
		words["externalid"], words["referencevalue"] = true, true
	}
	return words
}

// source withholds the data in a definition. Where anything is sensitive it leaves out comments, and masks
// every literal of a definition that names such a field: a value can meet it under another name, in any step.
func (v view) source(kind, text string) string {
	switch {
	case !v.masked || text == "":
		return text
	case kind == "test" || kind == "table" && strings.Contains(text, "rows"):
		return withheldSource
	case len(v.api.secrecy().words) == 0:
		return text
	}
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) != nil {
		return withheldSource
	}
	if !maskNode(&document, v.within(text)) {
		return text
	}
	masked, err := yaml.Dump(&document, yaml.WithLineWidth(-1), yaml.WithCompactSeqIndent(false))
	if err != nil {
		return withheldSource
	}
	return string(masked)
}

// within returns the view of what a definition says. A source that is not known may name anything.
func (v view) within(source string) view {
	words := v.api.secrecy().words
	named := slices.ContainsFunc(word.FindAllString(strings.ToLower(source), -1), func(w string) bool { return words[w] })
	v.hidesLiterals = v.masked && (named || source == "" && len(words) > 0)
	return v
}

func (v view) expression(text string) string {
	if !v.hidesLiterals {
		return text
	}
	return literal.ReplaceAllLiteralString(text, `"`+event.Mask+`"`)
}

// maskNode reports whether it has changed anything.
func maskNode(n *yaml.Node, v view) (changed bool) {
	changed = n.HeadComment+n.LineComment+n.FootComment != ""
	n.HeadComment, n.LineComment, n.FootComment = "", "", ""
	if masked := v.expression(n.Value); masked != n.Value {
		n.Value, n.Tag, changed = masked, "!!str", true
	}
	for _, child := range n.Content {
		changed = maskNode(child, v) || changed
	}
	return changed
}

func (v view) diff(kind, name, before, after, rowsDiff string) string {
	if v.masked {
		rowsDiff = ""
	}
	return registry.Diff(kind+" "+name, v.source(kind, before), v.source(kind, after)) + rowsDiff
}
