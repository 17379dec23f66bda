// Package e2e tests Eddy as its users meet it: through the built program.
package e2e

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
)

// checkout and programFolder are absolute, and set before any test runs.
var checkout, programFolder string

func TestMain(m *testing.M) {
	err := build()
	if err == nil {
		m.Run()
	}
	if err := errors.Join(err, os.RemoveAll(programFolder)); err != nil {
		fmt.Fprintln(os.Stderr, "e2e:", err)
		os.Exit(1)
	}
}

// build builds the program, with the race detector if the tests have it.
func build() (err error) {
	if checkout, err = filepath.Abs(".."); err != nil {
		return err
	}
	if programFolder, err = os.MkdirTemp("", "eddy-e2e-"); err != nil {
		return err
	}
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	cmd := exec.Command("go", "build", fmt.Sprint("-race=", race), "-o", programFolder+string(filepath.Separator), "./cmd/eddy")
	cmd.Dir, cmd.Stderr = checkout, os.Stderr
	return cmd.Run()
}

// watchSources lists the checkout's folders. The go command caches a result until
// a file that the test looked at changes, and it cannot see what the build read.
var watchSources = sync.OnceValue(func() error {
	return filepath.WalkDir(checkout, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != checkout && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return err
	})
})

func program(t *testing.T) string {
	t.Helper()
	must(t, watchSources())
	return filepath.Join(programFolder, "eddy")
}

func eddy(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program(t), args...)
	cmd.Dir = checkout
	return cmd
}

// succeed runs a command that must end with status 0.
func succeed(t *testing.T, cmd *exec.Cmd) (stdout, stderr string) {
	t.Helper()
	var out, messages strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &messages
	if err := cmd.Run(); err != nil {
		t.Fatalf("%s: %v\n%.4000s\n%.4000s", cmd, err, out.String(), messages.String())
	}
	return out.String(), messages.String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%q is missing from:\n%.4000s", want, got)
	}
}
