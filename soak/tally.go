package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"sync"
)

// counts are events by status.
type counts struct{ Accepted, Duplicate, Rejected, Error int }

// A tally adds up what a server has acknowledged.
type tally struct {
	sync.Mutex
	counts
}

// expect counts an answer, which must be as wanted.
func (t *tally) expect(r reply, want counts) error {
	var got counts
	if json.Unmarshal(r.body, &got) != nil || got != want {
		return fmt.Errorf("%w: want %+v", r.unexpected(), want)
	}
	t.Lock()
	defer t.Unlock()
	t.Accepted += got.Accepted
	t.Duplicate += got.Duplicate
	t.Rejected += got.Rejected
	return nil
}

func (s *soak) send(t *tally, path string, body []byte, want counts) error {
	r, err := s.server.do("POST "+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	return t.expect(r, want)
}

type stats struct {
	Events     map[string]counts
	Strategies map[string]struct{ In int }
	Agents     map[string]struct{ Done, Pending, Failed, Retries int }
}

// reconcile checks that the server has just what it has acknowledged, and that no strategy has missed any of it.
// Nothing may be sent meanwhile.
func (s *soak) reconcile() error {
	var has stats
	if err := s.server.ask("GET /v1/stats", nil, &has); err != nil {
		return err
	}
	for name, want := range map[string]counts{"Payment": s.payments.counts, "Transfer": s.transfers.counts} {
		if got := has.Events[name]; got != want {
			return fmt.Errorf("of %s, the server has acknowledged %+v, and has %+v", name, want, got)
		}
	}
	for name, got := range has.Strategies {
		want := s.payments.Accepted
		if name == "Spending" {
			want += s.transfers.Accepted
		}
		if name != edited && got.In != want {
			return fmt.Errorf("%s was given %d events, and has %+v", name, want, got)
		}
	}
	return nil
}
