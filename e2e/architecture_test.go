package e2e

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"
)

// layers returns, by its folder, the row that each package has in the architecture's table.
func layers(t *testing.T) map[string]int {
	rows := map[string]int{}
	for row, cell := range captures("(?m)^\\| (`.*?) \\|", read(t, "docs/architecture.md")) {
		names := captures("`([\\w/]+)`", cell)
		for i, folder := range names {
			if folder == "eddy" {
				folder = "."
			} else if i > 0 && strings.HasPrefix(names[0], "internal/") { // The first of a row gives the folder of the rest.
				folder = "internal/" + folder
			}
			rows[folder] = row
		}
	}
	return rows
}

// importsByFolder returns the folders of this module that each package imports, on any system, outside its tests.
func importsByFolder(t *testing.T) map[string][]string {
	imports := map[string][]string{}
	must(t, fs.WalkDir(os.DirFS(checkout), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (name == "web" || entry.Name() == "testdata" || name != "." && entry.Name()[0] == '.'):
			return fs.SkipDir
		case path.Ext(name) != ".go":
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, read(t, name), parser.ImportsOnly)
		must(t, err)
		own := imports[path.Dir(name)]
		for _, spec := range file.Imports {
			if rest, is := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "example.com/eddy"); is && !strings.HasSuffix(name, "_test.go") {
				own = append(own, path.Clean("."+rest))
			}
		}
		imports[path.Dir(name)] = own
		return nil
	}))
	return imports
}

func TestImportsPointDownTheArchitecturesTable(t *testing.T) {
	rows, imports := layers(t), importsByFolder(t)
	for folder := range rows {
		if _, exists := imports[folder]; !exists {
			t.Errorf("docs/architecture.md names %s, which is no package", folder)
		}
	}
	for folder, imported := range imports {
		row, named := rows[folder]
		if !named {
			t.Errorf("docs/architecture.md does not name %s", folder)
		}
		for _, other := range imported {
			if below, has := rows[other]; named && has && below <= row {
				t.Errorf("%s imports %s, which is not below it in docs/architecture.md", folder, other)
			}
		}
	}
}
