package main

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// server is a running eddy serve, with trend and the duplicate check.
type server struct {
	cmd        *exec.Cmd
	url, token string
	client     *http.Client
}

func (b *bench) startServer(data, token string, flags ...string) (*server, error) {
	project := filepath.Join(b.work, "server.yaml")
	text := strings.Replace(jobFile("payment.yaml"), "\ntime:", "\nid: ID\ntime:", 1) + "---\n" + jobFile("trend-windows.yaml")
	if err := os.WriteFile(project, []byte(text), 0o644); err != nil {
		return nil, err
	}
	cmd := exec.Command(b.eddy, append([]string{"serve", project, "--data", data, "--listen", "127.0.0.1:0"}, flags...)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "EDDY_TOKEN="+token), os.Stderr
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if _, url, found := strings.Cut(lines.Text(), "listening on "); found {
			transport := &http.Transport{MaxIdleConnsPerHost: callers, DisableCompression: true}
			return &server{cmd, url, token, &http.Client{Transport: transport, Timeout: time.Minute}}, nil
		}
	}
	return nil, fmt.Errorf("the server has not started: %w", cmd.Wait())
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
	var stats struct {
		Events     map[string]struct{ Accepted int64 }
		Strategies map[string]struct{ In, Emitted int64 }
	}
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

func measureAll(measures ...func() (string, error)) (lines []string, err error) {
	for _, measure := range measures {
		line, err := measure()
		if err != nil {
			return nil, err
		}
		progress("%s", line)
		lines = append(lines, line)
	}
	return lines, nil
}

// serve measures one server from empty to ten times -rows events, and then, after a kill, its start and the changing of a rule.
func (b *bench) serve() error {
	data, token := filepath.Join(b.work, "data"), rand.Text()
	if err := os.RemoveAll(data); err != nil {
		return err
	}
	defer os.RemoveAll(data)
	s, err := b.startServer(data, token)
	if err != nil {
		return err
	}
	load := newLoad(s, b.rows)
	lines, err := measureAll(
		func() (string, error) { return load.batches(b.rows) },
		func() (string, error) { return load.batches(9 * b.rows) },
		load.singles, load.searchByID, load.searchByReference,
		func() (string, error) { return load.batches(b.rows / 10) }, // So that the kill leaves a journal to replay.
	)
	if err != nil {
		s.kill()
		return err
	}
	alerts, err := s.holds(load.sent.Load())
	spent, began := s.kill(), time.Now()
	if err != nil {
		return err
	}
	if s, err = b.startServer(data, token); err != nil {
		return err
	}
	defer s.kill()
	again, err := s.holds(load.sent.Load())
	if err != nil || again != alerts {
		return cmp.Or(err, fmt.Errorf("after the kill it has %d of %d alerts", again, alerts))
	}
	lines = append(lines,
		fmt.Sprintf("Start after a kill\t%.2f s", time.Since(began).Seconds()),
		fmt.Sprintf("The server's processor time\t%d ns an event", spent.cpu.Nanoseconds()/load.sent.Load()),
		fmt.Sprintf("Its peak memory, state included\t%d MiB", spent.peakBytes>>20))
	load.server = s
	events := load.sent.Load()
	more, err := measureAll(load.changes(alerts)...)
	if err != nil {
		return err
	}
	b.runs = 1
	table := b.newTable(fmt.Sprintf("eddy serve with trend: %d events, %d alerts, the load on the same cores", events, alerts), "Measure\tResult")
	fmt.Fprintln(table, strings.Join(append(lines, more...), "\n"))
	return table.Flush()
}
