package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

//go:embed project.yaml
var project []byte

// server is eddy serve, through any number of starts on one data folder.
type server struct {
	plan
	folder, receiver, token string
	client                  *http.Client

	url   string
	cmd   *exec.Cmd
	ended chan struct{}
}

func newServer(p plan, folder, receiver string) (*server, error) {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: maxCallers}, Timeout: 2 * time.Minute}
	return &server{plan: p, folder: folder, receiver: receiver, token: rand.Text(), client: client},
		os.WriteFile(filepath.Join(folder, "project.yaml"), project, 0o600)
}

// start has the kernel refuse the server any memory beyond the cap, which ends it.
func (s *server) start(flags ...string) error {
	log, err := os.OpenFile(filepath.Join(s.folder, "log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command("sh", append([]string{
		"-c", fmt.Sprintf(`ulimit -d %d && exec "$@"`, s.capMiB<<10), "sh",
		s.eddy, "serve", filepath.Join(s.folder, "project.yaml"), "--data", filepath.Join(s.folder, "data"), "--listen", "127.0.0.1:0",
	}, flags...)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "EDDY_TOKEN="+s.token, "RECEIVER="+s.receiver), log
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	line, _ := bufio.NewReader(out).ReadString('\n')
	_, url, listens := strings.Cut(strings.TrimSpace(line), "listening on ")
	ended := make(chan struct{})
	s.url, s.cmd, s.ended = url, cmd, ended
	go func() {
		_ = cmd.Wait() // See death.
		close(ended)
	}()
	if !listens {
		s.kill()
		return fmt.Errorf("the server has not started: %s", cmd.ProcessState)
	}
	return nil
}

func (s *server) kill() {
	_ = s.cmd.Process.Kill() // It has ended already, if this fails.
	<-s.ended
}

func (s *server) killAndStart(flags ...string) error {
	s.kill()
	return s.start(flags...)
}

// death is asked after a failure, and says whether the server has ended by itself.
func (s *server) death() error {
	select {
	case <-s.ended:
		return fmt.Errorf("the server has ended with %s", s.cmd.ProcessState)
	case <-time.After(time.Second):
		return nil
	}
}

func (s *server) peakMiB() int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.cmd.Process.Pid))
	return int(numberAfter("VmHWM:", status)) >> 10
}

// numberAfter reads the number on the line that starts with name, or gives 0.
func numberAfter(name string, text []byte) (n float64) {
	if match := regexp.MustCompile(`(?m)^` + name + `\s+(\S+)`).FindSubmatch(text); match != nil {
		n, _ = strconv.ParseFloat(string(match[1]), 64)
	}
	return n
}

// A reply is a whole answer.
type reply struct {
	call   string
	status int
	header http.Header
	body   []byte
}

func (r reply) unexpected() error { return fmt.Errorf("%s: %d %.400s", r.call, r.status, r.body) }

// open begins a call, such as "GET /v1/stats".
func (s *server) open(ctx context.Context, call string, body io.Reader) (*http.Response, error) {
	method, path, _ := strings.Cut(call, " ")
	request, err := http.NewRequestWithContext(ctx, method, s.url+path, body)
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + s.token}, "Prefer": {"return=minimal"}}
	return s.client.Do(request)
}

// do is never interrupted, so that whatever the server acknowledges is counted.
func (s *server) do(call string, body io.Reader) (reply, error) {
	response, err := s.open(context.Background(), call, body)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return reply{call, response.StatusCode, response.Header, text}, err
}

// ask makes a call in JSON, which must succeed or get a status that is also allowed. request and answer may be nil.
func (s *server) ask(call string, request, answer any, also ...int) (err error) {
	var body []byte
	if request != nil {
		if body, err = json.Marshal(request); err != nil {
			return err
		}
	}
	r, err := s.do(call, bytes.NewReader(body))
	switch {
	case err != nil || slices.Contains(also, r.status):
		return err
	case r.status >= http.StatusMultipleChoices:
		return r.unexpected()
	case answer == nil:
		return nil
	}
	return json.Unmarshal(r.body, answer)
}
