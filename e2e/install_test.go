//go:build servers

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// TestInstalling uses only what is committed, as someone who has cloned it or downloaded an archive would.
func TestInstalling(t *testing.T) {
	const version = "v0.99.0"
	root := t.TempDir()
	clone := filepath.Join(root, "clone")
	run := func(t *testing.T, dir, name string, args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), name, args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOBIN="+filepath.Join(root, "bin"), "GOFLAGS="+os.Getenv("GOFLAGS")+" -buildvcs=auto")
		stdout, _ := succeed(t, cmd)
		return stdout
	}
	run(t, root, "git", "clone", "--quiet", "--depth=1", "--no-tags", "file://"+checkout, clone)
	run(t, clone, "git", "tag", version)

	use := func(t *testing.T, program string) {
		t.Helper()
		home := t.TempDir()
		wantText(t, run(t, home, program, "version"), "eddy "+version+" ")
		run(t, home, program, "init", "fraud")
		wantText(t, run(t, home, program, "test", "fraud"), "1 passed, 0 failed")
		wantText(t, run(t, home, program, "run", "fraud", "fraud/payments.csv"), `"Total":1150`)

		cmd := serveCommand(t, "fraud", "data")
		cmd.Path, cmd.Dir = program, home
		s := listening(t, cmd)
		s.post("Payment", `{"ID": "p1", "CustomerID": "c1", "Amount": 1000.01, "Time": "2026-03-02T09:00:00Z"}`)
		s.reaches(1, "events", "HeavySpending", "accepted")
		wantText(t, s.call("GET", "/", ""), "<title>")
		var api struct{ Info struct{ Version string } }
		s.get("/openapi.json", &api)
		wantEqual(t, "the API's version", api.Info.Version, version)
		s.stop()
	}

	t.Run("go install", func(t *testing.T) {
		run(t, clone, "go", "install", "./cmd/eddy")
		use(t, filepath.Join(root, "bin", "eddy"))
	})
	t.Run("an archive", func(t *testing.T) {
		dist, name := t.TempDir(), "eddy_"+version+"_"+runtime.GOOS+"_"+runtime.GOARCH
		run(t, clone, "go", "run", "./scripts/release", "-out", dist, runtime.GOOS+"/"+runtime.GOARCH)
		wantText(t, run(t, dist, "sha256sum", "--check", "SHA256SUMS"), name+".tar.gz: OK")
		run(t, dist, "tar", "-xzf", name+".tar.gz")
		program := filepath.Join(dist, name, "eddy")
		run(t, filepath.Dir(program), program, "test", "examples/trend")
		use(t, program)
	})
	t.Run("another module", func(t *testing.T) {
		module := t.TempDir()
		must(t, os.CopyFS(filepath.Join(module, "examples", "embed"), os.DirFS(filepath.Join(clone, "examples", "embed"))))
		run(t, module, "go", "mod", "init", "bank.example/cards")
		run(t, module, "go", "mod", "edit", "-require", "example.com/eddy@v0.0.0", "-replace", "example.com/eddy="+clone)
		wantText(t, run(t, module, "go", "run", "-mod=mod", "./examples/embed"), "blocking c1, which has spent 1200.3")
	})
}
