package e2e

import (
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

const onePayment = `{"Who": "c01", "Value": 999, "Time": "2026-03-01"}`

func wantUntouched(t *testing.T, data string) {
	t.Helper()
	if _, err := os.Stat(data); err == nil {
		t.Error("the data folder was made")
	}
}

func TestTokens(t *testing.T) {
	t.Parallel()
	project, data := file(t, "p.yaml", payments), t.TempDir()
	serveWithout := func(args ...string) *server {
		cmd := serveCommand(t, project, data, args...)
		cmd.Env = append(cmd.Env, "EDDY_TOKEN=")
		s := listening(t, cmd)
		s.token = regexp.MustCompile(`eddy_\w+`).FindString(s.stdout.String())
		return s
	}
	s := serveWithout()
	wantText(t, s.stdout.String(), "curl -H")
	wantText(t, s.stdout.String(), "/#token="+s.token)
	sender := *s
	sender.token = strings.TrimSpace(s.client("token", "create", "core", "--role", "sender", "--source", "core").ends(0).stdout.String())
	path := file(t, "in.json", onePayment)
	sender.client("send", path).ends(0, "1 accepted")
	wantEqual(t, "events of its source", len(s.events("source=core&event=Payment")), 1)
	sender.client("token", "list").ends(1, "403")
	sender.client("backup", filepath.Join(filepath.Dir(path), "b.tar")).ends(1, "no backup was made", "403")
	left, _ := os.ReadDir(filepath.Dir(path))
	wantEqual(t, "files beside the backup that failed", len(left), 1)
	s.client("token", "revoke", "core").ends(0)
	s.client("token", "revoke", "admin").ends(1, "last admin")
	sender.client("send", path).ends(1, "401", "EDDY_TOKEN")
	if list := s.client("token", "list").ends(0).stdout.String(); !regexp.MustCompile(`core +sender +core .* revoked`).MatchString(list) {
		t.Errorf("the list is:\n%s", list)
	}
	s.stop()
	wantEqual(t, "a secret is in the log", strings.Contains(s.stderr.String(), "eddy_"), false)

	s = serveWithout()
	wantEqual(t, "the token that a second start shows", s.token, "")
	s.client("token", "list").ends(2, "set EDDY_TOKEN")
	s.stop()
	s = serveWithout("--new-admin-token")
	wantText(t, s.client("token", "list").ends(0).stdout.String(), "admin-2")
}

func TestListening(t *testing.T) {
	t.Parallel()
	project, data := file(t, "p.yaml", payments), filepath.Join(t.TempDir(), "data")
	other := httptest.NewTLSServer(http.NotFoundHandler())
	defer other.Close()
	start(t, serveCommand(t, project, data, "--listen", other.Listener.Addr().String())).ends(1, "in use", "--listen")
	start(t, serveCommand(t, project, data, "--listen", ":0")).ends(2, "--tls-cert", "--insecure")
	start(t, serveCommand(t, project, data, "--tls-cert", "c.pem")).ends(2, "go together")
	start(t, serveCommand(t, project, data, "--max-state", "much")).ends(2, "4GiB")
	wantUntouched(t, data)

	s := serve(t, project, data, "--listen", ":0", "--insecure")
	s.post("Payment", onePayment)
	start(t, serveCommand(t, project, data)).ends(1, "another server is using it")
	s.stop()

	key, err := x509.MarshalPKCS8PrivateKey(other.TLS.Certificates[0].PrivateKey)
	must(t, err)
	cert := file(t, "cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: other.Certificate().Raw})))
	s = serve(t, project, data, "--tls-cert", cert, "--tls-key", file(t, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))))
	path := file(t, "in.json", onePayment)
	s.client("send", path).ends(1, "--ca")
	s.client("send", path, "--ca", cert).ends(0, "1 accepted")
}

func TestClientsFollowNoRedirect(t *testing.T) {
	t.Parallel()
	moved := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		wantEqual(t, "the path asked for", r.URL.Path, "/v1/tokens")
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	}))
	defer moved.Close()
	(&server{&process{t: t}, moved.URL, adminToken}).client("token", "list").ends(1, "redirects are not followed")
}

func TestSIGTERMFinishesTheRequestsInHand(t *testing.T) {
	t.Parallel()
	project, data := file(t, "p.yaml", payments), t.TempDir()
	s := serve(t, project, data)
	body, rest := io.Pipe()
	trace := &httptrace.ClientTrace{Got100Continue: func() { // The server is reading the request.
		if err := s.cmd.Process.Signal(syscall.SIGTERM); err != nil {
			t.Error(err)
		}
	}}
	request, err := http.NewRequestWithContext(httptrace.WithClientTrace(t.Context(), trace), http.MethodPost, s.url+"/v1/streams/Payment", body)
	must(t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + adminToken}, "Expect": {"100-continue"}}
	status := make(chan any, 1)
	go func() {
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			status <- err
			return
		}
		response.Body.Close()
		status <- response.StatusCode
	}()
	eventually(t, "the server to stop listening", func() bool { _, _, err := s.try(http.MethodGet, "/healthz", ""); return err != nil })
	fmt.Fprint(rest, onePayment)
	must(t, rest.Close())
	wantEqual[any](t, "the answer", <-status, http.StatusAccepted)
	s.ends(0, "stopped")
	wantText(t, serve(t, project, data, "--rebuild").post("Payment?wait=true", onePayment), `"Total":1998`)
}

func TestEventsAreRefusedBeforeTheDiskIsFull(t *testing.T) {
	t.Parallel()
	s := serve(t, file(t, "p.yaml", payments), t.TempDir(), "--min-free", "1EiB")
	s.client("send", file(t, "in.json", onePayment), "--retry-for", "0").ends(1, "--min-free", "acknowledged 0 of 1 row")
	status, _, _ := s.try(http.MethodGet, "/readyz", "")
	wantEqual(t, "readiness", status, http.StatusServiceUnavailable)
	wantEqual(t, "received", s.stat("events", "Payment", "received"), "0")
}

// The disk is a tmpfs that only the server can see. What it holds in the end is copied to one with room.
func TestADiskThatFillsLosesNothingAcknowledged(t *testing.T) {
	t.Parallel()
	project, small, copied := file(t, "p.yaml", payments), t.TempDir(), t.TempDir()
	onSmallDisk := func(args ...string) *exec.Cmd {
		const script = `disk=$1 copy=$2; shift 2; mount -t tmpfs -o size=48m tmpfs "$disk" || exit; "$@"; status=$?; cp -R "$disk/." "$copy"; exit $status`
		return exec.CommandContext(t.Context(), "unshare", append([]string{"-Urmpf", "--kill-child", "sh", "-c", script, "sh", small, copied}, args...)...)
	}
	if out, err := onSmallDisk("true").CombinedOutput(); err != nil {
		t.Logf("no tmpfs can be mounted here, so only --min-free is tested: %v %s", err, out)
		return
	}
	plain := serveCommand(t, project, small, "--min-free", "1")
	cmd := onSmallDisk(plain.Args...)
	cmd.Env = plain.Env
	s := listening(t, cmd)
	acknowledged := 0
	eventually(t, "the server to stop", func() bool {
		noise := make([]byte, 200<<10)
		rand.Read(noise)
		if status, _, _ := s.try(http.MethodPost, "/v1/streams/Payment", fmt.Sprintf(`{"Who": "c01", "Value": 1, "Time": "2026-03-01", "Noise": "%x"}`, noise)); status == http.StatusAccepted {
			acknowledged++
		}
		return s.over()
	})
	s.ends(1, "no space left")
	if kept := len(serve(t, project, copied).events("event=Payment")); acknowledged == 0 || kept < acknowledged {
		t.Errorf("%d events were acknowledged, and %d are kept", acknowledged, kept)
	}
}

func TestADamagedFileIsNamed(t *testing.T) {
	t.Parallel()
	project, data := file(t, "p.yaml", payments), t.TempDir()
	s := serve(t, project, data)
	for range 20 {
		s.post("Payment", onePayment)
	}
	s.kill()
	logs, _ := filepath.Glob(filepath.Join(data, "journal", "*.log"))
	path := logs[len(logs)-1]
	text, err := os.ReadFile(path)
	must(t, err)
	text[strings.Index(string(text), onePayment)] ^= 1
	must(t, os.WriteFile(path, text, 0o600))
	start(t, serveCommand(t, project, data)).ends(1, data, "damaged", "backup")
}

func TestAStrategyThatOutgrowsItsLimitStopsAndContinues(t *testing.T) {
	t.Parallel()
	project, data := file(t, "p.yaml", payments), t.TempDir()
	s := serve(t, project, data, "--max-state", "64KiB")
	var alert struct{ State, Message string }
	sent := 0
	eventually(t, "the strategy to stop", func() bool {
		var batch []byte
		for range 1000 {
			sent++
			batch = fmt.Appendf(batch, `{"Who": "c%d", "Value": 999, "Time": "2026-03-01"}`+"\n", sent)
		}
		s.post("Payment", string(batch))
		s.get("/v1/strategies/Alert", &alert)
		return alert.State == "stopped"
	})
	wantText(t, alert.Message, "--max-state")
	wantText(t, s.post("Payment?wait=true", onePayment), `"incomplete":["Alert"]`)
	s.stop()
	s = serve(t, project, data)
	s.call(http.MethodPost, "/v1/strategies/Alert/continue", "")
	s.reaches(sent+1, "events", "Alert", "accepted")
}

func TestRetentionRemovesEventsAndKeepsTheirCounts(t *testing.T) {
	t.Parallel()
	s := serve(t, file(t, "p.yaml", "{kind: event, name: Brief, retention: 1s, remember: 1s}\n---\n{kind: event, name: Kept}"), t.TempDir())
	s.post("Brief", "{}")
	s.post("Kept", "{}")
	eventually(t, "the event to go", func() bool { return len(s.events("event=Brief")) == 0 })
	wantEqual(t, "kept", len(s.events("event=Kept")), 1)
	wantEqual(t, "reconciled", reconciled(s, "Brief"), tally{Received: 1, Accepted: 1})
}

func TestTheDuplicateCheckIsExactWithLittleMemory(t *testing.T) {
	t.Parallel()
	s := listening(t, serveCommand(t, file(t, "p.yaml", payments), t.TempDir(), "--id-memory", "1KiB"))
	path := file(t, "in.json", onePayment)
	s.client("send", path).ends(0, "1 accepted")
	s.client("send", path).ends(0, "1 duplicate")
}
