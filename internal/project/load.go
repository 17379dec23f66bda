package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxFileBytes is the size of the largest YAML file that is read.
const maxFileBytes = 64 << 20

// A loader gathers the mistakes of one project.
type loader struct {
	reporter
	// dir is the project's folder, or "" where it has none.
	dir string
	// unreadable holds what may be the names of documents that could not be read. References to them are not reported.
	unreadable map[string]bool
	// tables saves reading a table's rows again for each change that a test applies.
	tables map[*node]*Table
	// parsed holds the definitions that had no mistake of their own.
	parsed map[Definition]source
	// references are what each name that refers to a definition stands for.
	references map[Pos]identity
	// doubts are as [Folder.Unreadable].
	doubts Diagnostics
	// detached says that connections and topics are not looked for.
	detached bool
}

func newLoader(dir string) *loader {
	return &loader{dir: dir, unreadable: map[string]bool{}, tables: map[*node]*Table{}, parsed: map[Definition]source{}, references: map[Pos]identity{}}
}

// A source is a document that has been held to the grammar.
type source struct {
	*node
	yaml  string
	chunk chunk
	// bound says that it is one of an environment's bindings.
	bound bool
	rows  string // As in a [Definition].
}

// Load reads one YAML file, or all under a folder in the order of their paths,
// passing over hidden entries. The error is set only when the path cannot be read
// or has no YAML file. The diagnostics are sorted.
func Load(path string) (*Project, Diagnostics, error) { return LoadBound(path, "") }

// LoadBound is [Load] with an environment's bindings, unless their path is "": a file or
// folder of connections and topics. The project gets those that it uses and does not define.
func LoadBound(path, bindings string) (*Project, Diagnostics, error) {
	dir, files, bound, err := readProject(path, bindings)
	if err != nil {
		return nil, nil, err
	}
	p, diagnostics := load(dir, files, bound)
	return p, diagnostics, nil
}

var errNoFiles = errors.New("has no .yaml or .yml file")

// readProject returns all else too if the error is errNoFiles.
func readProject(path, bindings string) (dir string, files, bound []*File, err error) {
	if dir, files, err = readFiles("the project", path); err != nil {
		return "", nil, nil, err
	}
	if bindings != "" {
		if _, bound, err = readFiles("the bindings", bindings); err != nil {
			return "", nil, nil, err
		} else if len(bound) == 0 {
			return "", nil, nil, fmt.Errorf("%s %s: name the folder or file of the bindings", bindings, errNoFiles.Error())
		}
	}
	if len(files) == 0 {
		return dir, nil, bound, fmt.Errorf("%s %w: name the folder or file of the project", path, errNoFiles)
	}
	// Bindings may lie in the project's folder.
	files = slices.DeleteFunc(files, func(own *File) bool {
		return slices.ContainsFunc(bound, func(f *File) bool { return sameFile(own.Name, f.Name) })
	})
	return dir, files, bound, nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func readFiles(what, path string) (dir string, files []*File, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", nil, fmt.Errorf("cannot read %s: %w", what, err)
	}
	dir, paths := filepath.Dir(path), []string{path}
	if info.IsDir() {
		dir = path
		if paths, err = yamlFiles(dir, []fs.FileInfo{info}); err != nil {
			return "", nil, fmt.Errorf("cannot read %s: %w", what, err)
		}
		slices.Sort(paths)
	}
	files = make([]*File, len(paths))
	for i, path := range paths {
		if files[i], err = readFile(path); err != nil {
			return "", nil, fmt.Errorf("cannot read %s: %w", what, err)
		}
	}
	return dir, files, nil
}

// Parse is [Load] for one file's bytes. No table in them can have a file.
func Parse(name string, source []byte) (*Project, Diagnostics) {
	return load("", []*File{newFile(name, source)}, nil)
}

func load(dir string, files, bindings []*File) (*Project, Diagnostics) {
	l := newLoader(dir)
	p := l.load(files, bindings)
	return p, l.kept.Sorted()
}

func (l *loader) load(files, bindings []*File) *Project {
	var own, local []source
	for _, f := range files {
		l.doubt(func() { own = append(own, l.documents(f)...) })
	}
	for _, s := range own {
		if s.section.name == "connection" {
			local = append(local, s)
		}
	}
	var bound []source
	l.doubt(func() { bound = l.bindings(bindings) })
	p := l.assemble(bind(own, bound)).Project
	p.local = bind(local, bound)
	return p
}

func readFile(path string) (*File, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than 64 MiB: is it a file of definitions?", path)
	}
	source, err := os.ReadFile(path)
	return newFile(path, source), err
}

// yamlFiles follows links, as a folder passed over would lose its rules in silence, but none back into parents.
func yamlFiles(dir string, parents []fs.FileInfo) (paths []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		path, extension := filepath.Join(dir, entry.Name()), strings.ToLower(filepath.Ext(entry.Name()))
		isYAML := extension == ".yaml" || extension == ".yml"
		switch info, err := os.Stat(path); {
		case err != nil && (isYAML || entry.IsDir()):
			return nil, err
		case err != nil:
		case info.Mode().IsRegular() && isYAML:
			paths = append(paths, path)
		case info.IsDir() && !slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }):
			inner, err := yamlFiles(path, append(parents, info))
			if err != nil {
				return nil, err
			}
			paths = append(paths, inner...)
		}
	}
	return paths, nil
}
