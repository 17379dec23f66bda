package checked_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/scenario"
)

// FuzzHalfBrokenProjects holds that the compiler and the check of tests survive whatever the
// loader leaves of a project, and that each mistake has a place. Changed bytes mostly
// break the YAML, so an edit drops or copies a line, or swaps in another line's key or value.
func FuzzHalfBrokenProjects(f *testing.F) {
	paths, err := filepath.Glob("../../testdata/cases/*.yaml")
	if err != nil || len(paths) == 0 {
		f.Fatalf("no cases: %v", err)
	}
	var cases [][]string
	for i, path := range paths {
		source, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		cases = append(cases, slices.Collect(strings.Lines(string(source))))
		for n := range byte(8) {
			f.Add(uint8(i), []byte{n, 0, 7 + 13*n, 0, 11 * n, n + 1, 0, 90 - 9*n, 0, 31 * n})
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, edits []byte) {
		source := strings.Join(edited(cases[int(which)%len(cases)], edits), "")
		t.Log(source)
		p, mistakes := project.Parse("case.yaml", []byte(source))
		e, more := engine.Compile(p, nil)
		for _, m := range slices.Concat(mistakes, more, scenario.Check(p, e)).Sorted() {
			if !strings.HasPrefix(project.Diagnostics{m}.Error(), "case.yaml:") {
				t.Errorf("a mistake has no place: %v", m)
			}
		}
	})
}

// edited applies edits of five bytes each: what to do, to which line, and with which other.
func edited(lines []string, edits []byte) []string {
	const editBytes, maxEdits = 5, 12
	lines = slices.Clone(lines)
	for e := range slices.Chunk(edits[:min(len(edits)/editBytes, maxEdits)*editBytes], editBytes) {
		at, other := (int(e[1])<<8|int(e[2]))%len(lines), lines[(int(e[3])<<8|int(e[4]))%len(lines)]
		key, value, _ := strings.Cut(lines[at], ":")
		otherKey, otherValue, _ := strings.Cut(other, ":")
		switch e[0] % 5 {
		case 0:
			lines[at] = ""
		case 1:
			lines[at] += other
		case 2:
			lines[at] = key + ":" + otherValue
		case 3:
			lines[at] = key[:len(key)-len(strings.TrimLeft(key, " -"))] + strings.TrimLeft(otherKey, " -") + ":" + value
		case 4:
			lines[at] = key + ":\n"
		}
	}
	return lines
}
