package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"time"
)

// server is a running eddy serve.
type server struct {
	cmd        *exec.Cmd
	url, token string
	client     *http.Client
}

// startServer starts one with trend and the duplicate check.
func (b *bench) startServer(data, token string, flags ...string) (*server, error) {
	project, err := b.project(jobs[trend], input{randomIDs: true}, "")
	if err != nil {
		return nil, err
	}
	return b.listen(b.serveCommand(project, data, flags...), token)
}

func (b *bench) serveCommand(project, data string, flags ...string) *exec.Cmd {
	return exec.Command(b.eddy, append([]string{"serve", project, "--data", data, "--listen", "127.0.0.1:0"}, flags...)...)
}

// listen starts the command, and returns once it listens.
func (b *bench) listen(cmd *exec.Cmd, token string) (*server, error) {
	cmd.Env, cmd.Stderr = append(cmd.Environ(), "EDDY_TOKEN="+token), b.log
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if _, url, found := strings.Cut(lines.Text(), "listening on "); found {
			return &server{cmd, url, token, newClient()}, nil
		}
	}
	return nil, fmt.Errorf("the server has not started: %w", cmd.Wait())
}

func newClient() *http.Client {
	return &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: callers, DisableCompression: true}, Timeout: time.Minute}
}

// kill ends the server without warning, and returns what it has cost.
func (s *server) kill() cost {
	_ = s.cmd.Process.Kill() // It has ended already, if this fails.
	_ = s.cmd.Wait()         // It always reports the kill.
	return costOf(s.cmd.ProcessState, 0)
}

// call decodes the answer into answer. Any status from 300 on, a refusal for overload too, is an error.
func (s *server) call(method, path string, body []byte, answer any) error {
	request, err := http.NewRequest(method, s.url+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + s.token}, "Prefer": {"return=minimal"}}
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode >= http.StatusMultipleChoices {
		return cmp.Or(err, fmt.Errorf("%s %s: %s %.300s", method, path, response.Status, text))
	}
	return json.Unmarshal(text, answer)
}

func (s *server) send(query string, body []byte, events int) error {
	var answer struct{ Accepted int }
	if err := s.call(http.MethodPost, "/v1/streams/Payment"+query, body, &answer); err != nil {
		return err
	}
	if answer.Accepted != events {
		return fmt.Errorf("%d of %d events were accepted", answer.Accepted, events)
	}
	return nil
}

// holds checks that the server has stored and processed exactly that many payments, and returns the number of alerts.
func (s *server) holds(events int64) (alerts int64, err error) {
	var stats stats
	if err := s.call(http.MethodGet, "/v1/stats", nil, &stats); err != nil {
		return 0, err
	}
	for name, trend := range stats.Strategies {
		if alerts = trend.Emitted; stats.Events["Payment"].Accepted != events || trend.In != events || stats.Events[name].Accepted != alerts {
			return 0, fmt.Errorf("%d payments were acknowledged, and the server has %+v", events, stats)
		}
	}
	return alerts, nil
}
