package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// An excess is input past a limit, and the refusal that it must get.
type excess struct {
	name, call string
	body       []byte
	// unsized sends it without saying how long it is.
	unsized bool
	status  int
	says    string
}

func excesses() []excess {
	transfer := func(extra string) []byte {
		return []byte(`{"ID":"x","Customer":"x","Amount":1,"Extra":` + extra + `}`)
	}
	change := func(source string) []byte {
		body, _ := json.Marshal(map[string]any{"comment": "soak", "edits": []any{map[string]any{"kind": "event", "name": "X", "base": 0, "source": source}}})
		return body
	}
	aliases := "kind: event\nname: X\na0: &a0 [x, x]\n"
	for i := range 50 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	const send, edit = "POST " + transfers, "POST /v1/changes"
	blanks := bytes.Repeat([]byte{' '}, 64<<20+1)
	return []excess{
		{"a large event", send, transfer(`"` + strings.Repeat("x", 1<<20) + `"`), false, 422, "limit of 1 MiB"},
		{"a deep event", send, transfer(strings.Repeat("[", 64) + strings.Repeat("]", 64)), false, 422, "64 levels"},
		{"a very deep event", send, transfer(strings.Repeat("[", 400_000) + strings.Repeat("]", 400_000)), false, 422, "64 levels"},
		{"a large request", send, blanks, false, 413, "limit of 64 MiB"},
		{"a large request of no stated length", send, blanks, true, 413, "limit of 64 MiB"},
		{"a request that unpacks to 1 GiB", send, bytes.Repeat(zipped(blanks[:1<<20]), 1<<10), false, 413, "limit of 64 MiB"},
		{"too many records", send, bytes.Repeat([]byte("{}\n"), 500_001), false, 413, "500000 records"},
		{"a large definition", edit, change("kind: event\nname: X\ndescription: " + strings.Repeat("x", 1<<20)), false, 422, "larger than 1 MiB"},
		{"a definition that its aliases make large", edit, change(aliases), false, 422, "larger than 1 MiB"},
		{"a deep definition", edit, change("kind: event\nname: X\nfields: " + strings.Repeat("[", 100_000)), false, 422, "64 levels"},
	}
}

func zipped(text []byte) []byte {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	_, _ = z.Write(text) // A buffer takes all.
	_ = z.Close()
	return b.Bytes()
}

// inputLimits sends each excess alone, and then from many senders at once, who may also be told to come back later.
func (s *soak) inputLimits(context.Context) error {
	senders := 16
	if s.brief {
		senders = 1
	}
	for _, e := range excesses() {
		began := time.Now()
		if err := s.exceed(e, false); err != nil {
			return fmt.Errorf("%s: %w", e.name, err)
		}
		s.report("%s: %d in %d ms", e.name, e.status, time.Since(began).Milliseconds())
		var group errgroup.Group
		for range senders - 1 {
			group.Go(func() error { return s.exceed(e, true) })
		}
		if err := group.Wait(); err != nil {
			return fmt.Errorf("%s, from many: %w", e.name, err)
		}
	}
	return s.reconcile()
}

func (s *soak) exceed(e excess, crowded bool) error {
	var body io.Reader = bytes.NewReader(e.body)
	if e.unsized {
		body = io.MultiReader(body)
	}
	r, err := s.server.do(e.call, body)
	switch {
	case err != nil || crowded && (r.status == http.StatusTooManyRequests || r.status == http.StatusConflict):
		return err
	case r.status != e.status || !bytes.Contains(r.body, []byte(e.says)):
		return fmt.Errorf("%w: want %d and %q", r.unexpected(), e.status, e.says)
	case e.call == "POST "+transfers && r.status == http.StatusUnprocessableEntity:
		return s.transfers.expect(r, counts{Rejected: 1})
	}
	return nil
}

// resourceLimits starts the server with too little room for state, then with too little disk, and then with enough.
func (s *soak) resourceLimits(ctx context.Context) error {
	if err := s.server.killAndStart("--max-state", "16KiB"); err != nil {
		return err
	}
	sent := 0
	err := eventually(ctx, func() error {
		sent++
		return errors.Join(s.send(&s.transfers, transfers, batch("state", sent), counts{Accepted: batchEvents}), s.spendingIs("stopped", "--max-state"))
	})
	if err != nil {
		return err
	}
	if err := s.send(&s.transfers, transfers, batch("stopped", 0), counts{Accepted: batchEvents}); err != nil {
		return err
	}
	if err := s.server.killAndStart("--min-free", "1EiB"); err != nil {
		return err
	}
	if err := s.exceed(excess{call: "POST " + transfers, body: batch("disk", 0), status: http.StatusInsufficientStorage, says: "--min-free"}, false); err != nil {
		return err
	}
	if err := s.server.killAndStart(); err != nil {
		return err
	}
	if err := s.server.ask("POST /v1/strategies/Spending/continue", nil, nil); err != nil {
		return err
	}
	if err := eventually(ctx, func() error { return s.spendingIs("running", "") }); err != nil {
		return err
	}
	s.report("past --max-state a strategy stopped, and later caught up; below --min-free a sender got 507")
	return s.reconcile()
}

func (s *soak) spendingIs(state, says string) error {
	var strategy struct{ State, Message string }
	err := s.server.ask("GET /v1/strategies/Spending", nil, &strategy)
	if err == nil && (strategy.State != state || !strings.Contains(strategy.Message, says)) {
		return fmt.Errorf("the strategy is not %s, but %+v", state, strategy)
	}
	return err
}
