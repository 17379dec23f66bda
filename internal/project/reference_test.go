package project

import (
	"fmt"
	"slices"
	"strings"
)

const referenceIntro = `# Definitions

<!-- Generated from internal/project/grammar.go by: go test ./internal/project -update -->

Every key of every kind of definition. 'eddy check PROJECT' reports all mistakes at once (up to 1,000), each with its place.

## Files

A project is one YAML file, or a folder of '.yaml' and '.yml' files in any layout. Hidden files and folders are passed
over. A file holds any number of definitions, with '---' between them, in UTF-8 or in UTF-16 with a byte-order mark.

- A **name** is 'Name' or 'prefix:Name': letters, digits and '_', with no leading digit. The name of a field has no prefix.
- A **duration** is such as '500ms', '30s', '5m', '24h', '7d', '2w', '7 days' or '1h30m'.
- A **size** is a duration, a count ('3', '3 events') or months ('1mo').
- Scalars are read as written, and typed by where they stand: '00123' and 'NO' stay text in a string field. In data,
  only 'null', '~' and nothing at all are null.
- Anchors, aliases and '<<' work within one definition. It may have 1 MiB with its aliases expanded, 64 levels of nesting
  and 10,000 fields.
- Put an expression in single quotes if it starts with a quote or a bracket, or holds ': ' or ' #'. Inside '{ }' or '[ ]',
  do so too if it holds a comma or a bracket.

For completion and checks in an editor that uses the YAML language server, start a file with this line, giving the path
to [eddy.schema.json](eddy.schema.json):

'''yaml
# yaml-language-server: $schema=eddy.schema.json
'''

## Keys of every kind
`

// referencePage writes the grammar as Markdown.
func referencePage() []byte {
	var b strings.Builder
	b.WriteString(strings.ReplaceAll(referenceIntro, "'", "`"))
	commonKeys := len(documentKeys("", nil))
	common := slices.Clone(sectionNamed("event").keys[:commonKeys])
	common[0].form = &form{sections: kinds}
	writeKeys(&b, &section{}, common)
	for _, s := range grammar {
		keys, level := s.keys, "###"
		if strings.HasSuffix(s.name, stageSuffix) {
			continue
		}
		if slices.Contains(kinds, s.name) {
			keys, level = keys[commonKeys:], "##"
		}
		fmt.Fprintf(&b, "\n%s %s\n\n%s", level, strings.ToUpper(s.name[:1])+s.name[1:], s.doc)
		switch {
		case s.atMostOne != nil && s.atLeastOne != nil:
			b.WriteString(" It has exactly one of " + list(ticked(s.atMostOne), "and") + ".")
		case s.atMostOne != nil:
			b.WriteString(" It has at most one of " + list(ticked(s.atMostOne), "and") + ".")
		case s.atLeastOne != nil:
			b.WriteString(" It has at least one of " + list(ticked(s.atLeastOne), "and") + ".")
		}
		if s.key("expect") != nil && s.name != "send step" {
			keys = keys[:len(keys)-len(testChecks)]
			b.WriteString(" It may have `expect`, `calls` and `counts`, as a [send step](#send-step) does.")
		}
		b.WriteString("\n")
		writeKeys(&b, s, keys)
	}
	return []byte(b.String())
}

func writeKeys(b *strings.Builder, s *section, keys []key) {
	b.WriteString("\n| Key | Value | Meaning |\n|---|---|---|\n")
	for _, k := range keys {
		doc := k.doc
		if k.required {
			doc = "**Required.** " + doc
		}
		if k.only != nil {
			doc = fmt.Sprintf("Where `%s` is %s. %s", s.by, list(ticked(k.only), "or"), doc)
		}
		fmt.Fprintf(b, "| `%s` | %s | %s |\n", k.name, k.form.markdown(), doc)
	}
}

func ticked(words []string) (all []string) {
	for _, w := range words {
		all = append(all, "`"+w+"`")
	}
	return all
}

func (f *form) markdown() string {
	noun := f.noun
	if before, example, ok := strings.Cut(noun, "a map such as "); ok {
		example, after, _ := strings.Cut(example, " or ")
		noun = before + "`" + example + "`" + strings.TrimSuffix(" or "+after, " or ")
	}
	var links []string
	for inner := f; inner != nil && links == nil; {
		for _, name := range inner.sections {
			if !strings.HasSuffix(name, stageSuffix) {
				links = append(links, fmt.Sprintf("[%s](#%s)", name, anchor(name)))
			}
		}
		if inner.item != nil {
			inner = inner.item
		} else {
			inner = inner.entry
		}
	}
	switch {
	case f.values != nil:
		return list(ticked(f.values), "or")
	case links == nil:
		return noun
	case noun == "" || noun == "a map":
		return list(links, "or")
	}
	return noun + ": " + list(links, "or")
}
