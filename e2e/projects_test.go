package e2e

import (
	"path/filepath"
	"regexp"
	"slices"
	"testing"
)

// unsupported are the cases of features that Eddy does not have.
var unsupported = []string{"agents.yaml", "changes.yaml"}

var allPassed = regexp.MustCompile(`(?m)^[1-9]\d* passed, 0 failed$`)

func TestCases(t *testing.T) { testProjects(t, "testdata/cases/*.yaml") }

func TestExamples(t *testing.T) { testProjects(t, "examples/*") }

func testProjects(t *testing.T, pattern string) {
	paths, _ := filepath.Glob(filepath.Join(checkout, pattern))
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	for _, path := range paths {
		if slices.Contains(unsupported, filepath.Base(path)) {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			if out, _ := succeed(t, eddy(t, "test", path)); !allPassed.MatchString(out) {
				t.Errorf("no test ran:\n%s", out)
			}
		})
	}
}
