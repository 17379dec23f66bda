package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// operate fills a server that runs trend, and measures single calls and searches; then, after a kill, its start and the changing of a rule.
func (b *bench) operate(t trial) (lines []line, err error) {
	if t.name != trend || t.in.shape != even {
		return nil, errors.New("only trend-windows/even is operated")
	}
	data, token := filepath.Join(b.work, "data"), rand.Text()
	defer os.RemoveAll(data)
	s, err := b.startServer(data, token)
	if err != nil {
		return nil, err
	}
	defer s.kill()
	// At this density, each customer has more payments than a search asks for.
	load := newLoad(s, t.in.rows/4)
	fill := func(events int) func() (string, error) {
		return func() (string, error) { return load.batches(events) }
	}
	measure := func(measures ...func() (string, error)) error {
		for _, measure := range measures {
			text, err := measure()
			if err != nil {
				return err
			}
			title, result, _ := strings.Cut(text, "\t")
			lines = append(lines, line{detail: ": " + title, events: int(load.sent.Load()), eddy: result})
		}
		return nil
	}
	// The last fill leaves the kill a journal to replay.
	if err := measure(fill(t.in.rows), load.singles, load.searchByID, load.searchByReference, fill(t.in.rows/10)); err != nil {
		return nil, err
	}
	alerts, err := s.holds(load.sent.Load())
	if err != nil {
		return nil, err
	}
	s.kill()
	began := time.Now()
	if load.server, err = b.startServer(data, token); err != nil {
		return nil, err
	}
	defer load.kill()
	restart := func() (string, error) {
		again, err := load.holds(load.sent.Load())
		if err != nil || again != alerts {
			return "", cmp.Or(err, fmt.Errorf("after the kill it has %d of %d alerts", again, alerts))
		}
		return fmt.Sprintf("Start after a kill\t%.2f s", time.Since(began).Seconds()), nil
	}
	err = measure(append([]func() (string, error){restart}, load.changes(alerts)...)...)
	return lines, err
}
