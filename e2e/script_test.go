package e2e

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestScripts runs testdata/*.txtar. With UPDATE=1, a failed cmp rewrites the file that it expected.
func TestScripts(t *testing.T) {
	path := filepath.Dir(program(t))
	testscript.Run(t, testscript.Params{
		Dir:           "testdata",
		UpdateScripts: os.Getenv("UPDATE") != "",
		Cmds:          map[string]func(*testscript.TestScript, bool, []string){"status": status, "gzip": compress, "unescape": unescape, "serve": serveInScript, "edit": edit, "capture": capture},
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", path)
			env.Values[stopServer{}] = new(func() {})
			env.Setenv("EXAMPLES", filepath.Join(checkout, "examples"))
			return nil
		},
	})
}

// status N COMMAND... runs a command that must end with that status.
func status(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: status N COMMAND...")
	}
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, is := errors.AsType[*exec.ExitError](err); is {
		got, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(got) != args[0] {
		ts.Fatalf("the exit status is %d, want %s", got, args[0])
	}
}

// gzip FILE [N] writes FILE.gz, without its last N bytes.
func compress(ts *testscript.TestScript, _ bool, args []string) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte(ts.ReadFile(args[0])))
	ts.Check(errors.Join(err, w.Close()))
	if len(args) > 1 {
		cut, err := strconv.Atoi(args[1])
		ts.Check(err)
		packed.Truncate(packed.Len() - cut)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]+".gz"), packed.Bytes(), 0o644))
}

// unescape FILE... turns Go's escapes, such as \xe9 and \r, into their bytes.
func unescape(ts *testscript.TestScript, _ bool, args []string) {
	for _, name := range args {
		text, err := strconv.Unquote(`"` + strings.NewReplacer(`"`, `\"`, "\n", `\n`).Replace(ts.ReadFile(name)) + `"`)
		ts.Check(err)
		ts.Check(os.WriteFile(ts.MkAbs(name), []byte(text), 0o644))
	}
}
