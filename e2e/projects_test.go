package e2e

import (
	"path/filepath"
	"regexp"
	"testing"
)

var allPassed = regexp.MustCompile(`(?m)^[1-9]\d* passed, 0 failed$`)

func TestCases(t *testing.T) { testProjects(t, "testdata/cases/*.yaml") }

func TestExamples(t *testing.T) { testProjects(t, "examples/*") }

func testProjects(t *testing.T, pattern string) {
	paths, _ := filepath.Glob(filepath.Join(checkout, pattern))
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			if out, _ := succeed(t, eddy(t, "test", path)); !allPassed.MatchString(out) {
				t.Errorf("no test ran:\n%s", out)
			}
		})
	}
}
