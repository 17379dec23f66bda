package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// What every server has in its environment.
const (
	adminToken = "token-of-the-tests-admin"
	hookSecret = "whsec_c2VjcmV0LW9mLXRoZS10ZXN0cw=="
	hookKey    = "header-key-of-the-tests"
)

// eventually is the one way in which a test waits.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for tick, deadline := time.Tick(10*time.Millisecond), time.After(time.Minute); !holds(); {
		select {
		case <-tick:
		case <-deadline:
			t.Fatal("waited in vain for", what)
		}
	}
}

// output is what a process has written so far.
type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(b []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(b)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// process is a command that runs beside a test, and no longer.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr output
	exited         chan struct{}
}

func start(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{t: t, cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	must(t, cmd.Start())
	go func() {
		_ = cmd.Wait() // The status tells.
		close(p.exited)
	}()
	t.Cleanup(func() {
		if <-p.exited; t.Failed() || strings.Contains(p.stderr.String(), "DATA RACE") {
			t.Errorf("%s wrote:\n%.4000s", cmd, &p.stderr)
		}
	})
	return p
}

func (p *process) over() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// ends waits for an exit with that status and those texts on standard error.
func (p *process) ends(status int, texts ...string) *process {
	p.t.Helper()
	eventually(p.t, "the end of "+p.cmd.String(), p.over)
	if got := p.cmd.ProcessState.ExitCode(); got != status {
		p.t.Fatalf("%s ended with %d, want %d", p.cmd, got, status)
	}
	for _, text := range texts {
		wantText(p.t, p.stderr.String(), text)
	}
	return p
}

func (p *process) kill() {
	p.t.Helper()
	must(p.t, p.cmd.Process.Kill())
	<-p.exited
}

func (p *process) stop() {
	p.t.Helper()
	must(p.t, p.cmd.Process.Signal(syscall.SIGTERM))
	p.ends(0)
}

type server struct {
	*process
	url, token string
}

func serveCommand(t *testing.T, project, data string, args ...string) *exec.Cmd {
	cmd := eddy(t, append([]string{"serve", project, "--data", data, "--listen", "127.0.0.1:0", "--min-free", "1MiB"}, args...)...)
	cmd.Env = append(os.Environ(), "EDDY_TOKEN="+adminToken, "HOOK_SECRET="+hookSecret, "HOOK_KEY="+hookKey)
	return cmd
}

func serve(t *testing.T, project, data string, args ...string) *server {
	t.Helper()
	return listening(t, serveCommand(t, project, data, args...))
}

var listeningLine = regexp.MustCompile(`listening on (\S+)\n`)

func listening(t *testing.T, cmd *exec.Cmd) *server {
	t.Helper()
	p := start(t, cmd)
	eventually(t, "the server to listen", func() bool { return p.over() || listeningLine.MatchString(p.stdout.String()) })
	if p.over() {
		t.Fatal("the server has not started")
	}
	return &server{p, listeningLine.FindStringSubmatch(p.stdout.String())[1], adminToken}
}

// client starts a command that talks to the server.
func (s *server) client(args ...string) *process {
	s.t.Helper()
	return start(s.t, s.clientCommand(args...))
}

func (s *server) clientCommand(args ...string) *exec.Cmd {
	cmd := eddy(s.t, args...)
	cmd.Env = append(os.Environ(), "EDDY_URL="+s.url, "EDDY_TOKEN="+s.token)
	return cmd
}

func (s *server) try(method, path, body string) (status int, answer string, err error) {
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	request.Header.Set("Authorization", "Bearer "+s.token)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return response.StatusCode, string(text), err
}

// call returns the answer to a request that must succeed.
func (s *server) call(method, path, body string) string {
	s.t.Helper()
	status, answer, err := s.try(method, path, body)
	if err != nil || status/100 != 2 {
		s.t.Fatalf("%s %s: %d %v\n%.4000s", method, path, status, err, answer)
	}
	return answer
}

func (s *server) post(name, payloads string) string {
	s.t.Helper()
	return s.call(http.MethodPost, "/v1/streams/"+name, payloads)
}

func (s *server) get(path string, into any) {
	s.t.Helper()
	must(s.t, json.Unmarshal([]byte(s.call(http.MethodGet, path, "")), into))
}

// stat returns one figure of the statistics, such as "events", "Payment", "accepted".
func (s *server) stat(path ...string) string {
	s.t.Helper()
	var at json.RawMessage
	s.get("/v1/stats", &at)
	for _, name := range path {
		var members map[string]json.RawMessage
		must(s.t, json.Unmarshal(at, &members))
		at = members[name]
	}
	return string(at)
}

func (s *server) reaches(want any, path ...string) {
	s.t.Helper()
	eventually(s.t, fmt.Sprint(path, " to be ", want), func() bool { return s.stat(path...) == fmt.Sprint(want) })
}

type envelope struct {
	EventID, EventType, ExternalID, Time, Status string
	Messages                                     []string
	Data                                         json.RawMessage
}

// events returns all that a search finds.
func (s *server) events(query string) (all []envelope) {
	s.t.Helper()
	for after := ""; ; {
		var page struct {
			Events []envelope
			Next   string
		}
		s.get("/v1/events?limit=1000&"+query+after, &page)
		if all, after = append(all, page.Events...), "&after="+page.Next; page.Next == "" {
			return all
		}
	}
}

// file writes a file for one test, and returns its path.
func file(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
