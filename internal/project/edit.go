package project

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
)

// Definition is a document as text that needs no disk: what a server stores, and what is edited.
type Definition struct {
	Kind, Name string
	// Source is its YAML, with its comments.
	Source string
	// Rows are those of a table that has a file, as JSON Lines. They begin with a blank line, so "" says that none were given.
	Rows string
}

// String returns its kind and name, which is also the name of the file that its diagnostics point into.
func (d Definition) String() string { return d.Kind + " " + d.Name }

// Is reports whether d and e are versions of one definition.
func (d Definition) Is(e Definition) bool { return d.Kind == e.Kind && d.Name == e.Name }

// Portable reports whether a document may leave the disk that it was read from.
// A connection holds secrets, and a binding belongs to its environment.
func (d *Document) Portable() bool { return d.Kind != "connection" && !d.bound }

// Definition returns the document as text. Blank lines around it do not count.
func (d *Document) Definition() Definition {
	def := Definition{Kind: d.Kind, Name: d.Name.Value, Source: strings.TrimLeft(d.Source, "\n")}
	for strings.HasSuffix(def.Source, "\n\n") {
		def.Source = def.Source[:len(def.Source)-1]
	}
	if !strings.HasSuffix(def.Source, "\n") {
		def.Source += "\n"
	}
	if d.rows != nil {
		def.Rows = d.rows()
	}
	return def
}

// Definitions returns the portable documents, in order.
func (p *Project) Definitions() (all []Definition) {
	for _, d := range p.Documents {
		if d.Portable() {
			all = append(all, d.Definition())
		}
	}
	return all
}

// Edit returns definitions with each edit in place of the one of its kind and name, or at the end.
// One with no Source deletes, and one with no Rows keeps those that there are.
func Edit(definitions, edits []Definition) []Definition {
	definitions = slices.Clone(definitions)
	for _, edit := range edits {
		if i := slices.IndexFunc(definitions, edit.Is); i >= 0 {
			edit.Rows = cmp.Or(edit.Rows, definitions[i].Rows)
			definitions[i] = edit
		} else {
			definitions = append(definitions, edit)
		}
	}
	return slices.DeleteFunc(definitions, func(d Definition) bool { return d.Source == "" })
}

// With returns the project that has those definitions, and the connections and bindings of p.
// It reads no file, and parses only what p has not got from an earlier call.
func (p *Project) With(definitions []Definition) (*Project, Diagnostics) {
	l := newLoader("")
	next := l.assemble(bind(l.definitions(p, definitions), p.local)).Project
	next.local, next.parsed, next.tables = p.local, l.parsed, l.tables
	return next, l.kept.Sorted()
}

// Detached returns a project of past definitions, whose connections may be gone.
// It has no topics, tests or rows from files: it is for reading the journal, and must call nothing.
func Detached(definitions []Definition) (*Project, Diagnostics) {
	l := newLoader("")
	l.detached = true
	definitions = slices.DeleteFunc(slices.Clone(definitions), func(d Definition) bool { return d.Kind == "topic" || d.Kind == "test" })
	return l.assemble(l.definitions(&Project{}, definitions)).Project, l.kept.Sorted()
}

func (l *loader) definitions(before *Project, definitions []Definition) (sources []source) {
	for _, d := range definitions {
		s, known := before.parsed[d]
		if !known {
			var found bool
			clean := l.clean(func() { s, found = l.definition(d) })
			if known = clean; !found {
				continue
			}
		} else if t := before.tables[s.node]; t != nil {
			l.tables[s.node] = t
		}
		if sources = append(sources, s); known {
			l.parsed[d] = s
		}
	}
	return sources
}

// definition parses one, and sees that it is what it is said to be.
func (l *loader) definition(d Definition) (s source, ok bool) {
	f := newFile(d.String(), []byte(d.Source))
	f.of = &d
	var all []source
	clean := l.clean(func() { all = l.documents(f) })
	if len(all) == 0 {
		if l.unreadable[d.Name] = true; clean {
			l.Add(Pos{f, 1, 1}, 1, "there is no definition here", fmt.Sprintf("begin with kind: %s and name: %s", d.Kind, d.Name))
		}
		return s, false
	}
	s = all[0]
	s.rows = d.Rows
	switch name := s.text("name"); {
	case s.section.name == "connection":
		l.At(s.text("kind"), "a connection is read only from the server's own disk", "put it in the server's project or bindings, and restart")
		return s, false
	case len(all) > 1:
		l.Add(all[1].Pos, 1, "a second definition starts here", "give each on its own")
	case s.section.name != d.Kind:
		l.At(s.text("kind"), "this should be "+article(d.Kind), "")
	case name.Set() && name.Value != d.Name:
		l.At(name, fmt.Sprintf("this is the definition of %s, and a name never changes", quote(d.Name)), "copy it under the new name, and delete the old one")
	}
	return s, true
}

// uploadedRows reads what [portableRows] wrote. The table's fields may be others by now.
func (a *assembler) uploadedRows(rows *rowSet, text string) {
	decoder, row, line := codec.NewDecoder(rows.Schema.Plain(), nil), make([]event.Value, len(rows.Schema)), 0
	for record := range strings.Lines(strings.TrimLeft(text, "\n")) {
		line++
		err := decoder.JSON([]byte(record), row)
		if err == nil {
			if problems := codec.Complete(rows.Schema, row); len(problems) > 0 {
				err = problems
			}
		}
		if err := rows.add(row, line, err); err != nil {
			a.At(rows.File, fmt.Sprintf("row %d of the file, as it was last applied: %v", line, err), "change the table together with its file, by `eddy apply`")
			return
		}
	}
}

func portableRows(t *Table) func() string {
	return sync.OnceValue(func() string {
		encoder, text := codec.NewEncoder(t.Schema), []byte{'\n'}
		for _, row := range t.Rows {
			text = append(encoder.AppendJSON(text, row), '\n')
		}
		return string(text)
	})
}
