package project

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Folder is a project on disk, with the place of each definition.
type Folder struct {
	// Path is that of a folder, or of the one file.
	Path string
	// Project is as [LoadBound] gives it, with Mistakes.
	Project  *Project
	Mistakes Diagnostics
	// Unreadable are those of the mistakes that leave in doubt which definitions there are, or what rows they have.
	// Any other may be made good by what a server has.
	Unreadable Diagnostics

	dir    string
	single bool
}

// ReadFolder is [LoadBound] for a project that is kept in step with a server. It may have no files.
func ReadFolder(path, bindings string) (*Folder, error) {
	dir, files, bound, err := readProject(path, bindings)
	if err != nil && !errors.Is(err, errNoFiles) {
		return nil, err
	}
	l := newLoader(dir)
	f := &Folder{Path: path, Project: l.load(files, bound), dir: dir, single: dir != path}
	f.Mistakes, f.Unreadable = l.kept.Sorted(), l.doubts.Sorted()
	if len(f.Unreadable) == 0 && slices.ContainsFunc(f.Project.Tables, func(t *Table) bool { return t.File.Set() && t.Broken }) {
		f.Unreadable = f.Mistakes
	}
	return f, nil
}

// doubt runs a part of loading whose mistakes are [Folder.Unreadable].
func (l *loader) doubt(part func()) {
	before := len(l.kept)
	part()
	l.doubts = append(l.doubts, l.kept[before:]...)
}

// Beside returns the path of a hidden file that belongs to the project.
func (f *Folder) Beside(name string) string {
	if f.single {
		name = filepath.Base(f.Path) + "." + name
	}
	return filepath.Join(f.dir, "."+name)
}

func (f *Folder) document(d Definition) *Document {
	if found, is := f.Project.byName[identity{d.Kind, d.Name}].(interface{ document() *Document }); is && found.document().Portable() {
		return found.document()
	}
	return nil
}

// lines returns the first line of a document's [Definition] in its file, and the one after its last.
func (d *Document) lines() (first, end int) {
	first = d.chunk.first + len(d.Source) - len(strings.TrimLeft(d.Source, "\n"))
	return first, first + len(splitLines(d.Definition().Source))
}

// Place returns where a line and column of a definition's source are in the folder. For one that the folder lacks, the file is named after it.
func (f *Folder) Place(d Definition, line, column int) Pos {
	if doc := f.document(d); doc != nil && doc.Definition().Source == d.Source {
		first, _ := doc.lines()
		return Pos{doc.chunk.file, first + line - 1, column}
	}
	return Pos{newFile(fmt.Sprintf("the server's %s", d), []byte(d.Source)), line, column}
}

// Locate points the mistakes of a project that [Project.With] has made at the folder's files.
func (f *Folder) Locate(mistakes Diagnostics) Diagnostics {
	mistakes = slices.Clone(mistakes)
	for i, m := range mistakes {
		if file := m.Pos.File; file != nil && file.of != nil {
			mistakes[i].Pos = f.Place(*file.of, m.Pos.Line, m.Pos.Column)
		}
	}
	return mistakes
}
