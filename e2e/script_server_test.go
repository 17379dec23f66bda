package e2e

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/rogpeppe/go-internal/testscript"
)

// serve PROJECT FLAG... stops the script's server, if it has one, and starts one on the same data. It logs to server.log.
func serveInScript(ts *testscript.TestScript, _ bool, args []string) {
	stop := ts.Value(stopServer{}).(*func())
	(*stop)()
	log, err := os.Create(ts.MkAbs("server.log"))
	ts.Check(err)
	defer log.Close()
	cmd := exec.Command(filepath.Join(programFolder, "eddy"), append([]string{"serve", "--data", "data", "--listen", "127.0.0.1:0", "--min-free", "1MiB"}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = ts.MkAbs("."), []string{"EDDY_TOKEN=" + adminToken}, log
	out, err := cmd.StdoutPipe()
	ts.Check(err)
	ts.Check(cmd.Start())
	*stop = func() { _, _ = cmd.Process.Signal(syscall.SIGTERM), cmd.Wait() }
	ts.Defer(*stop)
	line, _ := bufio.NewReader(out).ReadString('\n')
	if !listeningLine.MatchString(line) {
		ts.Fatalf("the server has not started:\n%s", ts.ReadFile("server.log"))
	}
	ts.Setenv("EDDY_URL", listeningLine.FindStringSubmatch(line)[1])
	ts.Setenv("EDDY_TOKEN", adminToken)
	ts.Setenv("ADMIN", adminToken)
}

type stopServer struct{}

// edit FILE OLD NEW replaces the first OLD, which must be there.
func edit(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s has no %q:\n%s", args[0], args[1], text)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(text, args[1], args[2], 1)), 0o644))
}

// capture NAME PATTERN sets a variable to the first group of a match in the last command's output.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("the output has no %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}
