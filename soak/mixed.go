package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	batchesASecond = 10
	// A customer makes about paymentsEach payments among those of activeCustomers others, and never comes back.
	paymentsEach, activeCustomers = 20, 2000
	shops                         = 100
	// edited is the strategy that is made, changed and deleted again and again.
	edited = "Edited"
)

// mix is senders, readers, an author and an operator at work.
type mix struct {
	*soak
	numbered, reads atomic.Int64
	changes         int
}

func (s *soak) mixedWork(ctx context.Context) error {
	m, gauges := &mix{soak: s}, newGauges()
	working, stop := context.WithTimeout(ctx, s.mixed)
	defer stop()
	group, working := errgroup.WithContext(working)
	for _, job := range []struct {
		interval time.Duration
		do       func(turn int) error
	}{
		{time.Second / batchesASecond, m.sendBatch},
		{50 * time.Millisecond, m.sendOne},
		{200 * time.Millisecond, m.read},
		{time.Millisecond, func(int) error { return m.tail(working) }},
		{min(15*time.Second, s.mixed/5), m.edit},
		{min(time.Minute, s.mixed), m.backtest},
		{10 * time.Second, func(int) error { return m.retry() }},
		{time.Second, func(turn int) error { return s.sample(gauges, turn) }},
	} {
		group.Go(func() error { return every(working, job.interval, job.do) })
	}
	if err := errors.Join(group.Wait(), ctx.Err()); err != nil {
		return err
	}
	s.report("%s: %+v, %d reads, %d changes", s.mixed, s.payments.counts, m.reads.Load(), m.changes)
	if err := errors.Join(s.reconcile(), m.deliverAll(ctx)); err != nil || s.brief {
		return err
	}
	return s.judge(gauges)
}

func customer(number int64) string {
	return fmt.Sprint("c", number/paymentsEach+rand.Int64N(activeCustomers))
}

// payment gives the next one's fields. One in twenty is a straggler, and half of those are late.
func (m *mix) payment(format string) string {
	number, at := m.numbered.Add(1), time.Now()
	if rand.N(20) == 0 {
		at = at.Add(-rand.N(20 * time.Second))
	}
	return fmt.Sprintf(format, number, customer(number), rand.N(shops), rand.Float64()*1000, at.Format(time.RFC3339Nano))
}

const (
	payments = "/v1/streams/Payment"
	asJSON   = `{"ID":"p%d","Customer":%q,"Shop":%d,"Amount":%.2f,"Time":%q}`
)

// sendBatch takes each format in turn. Every batch has a repeat and a bad record.
func (m *mix) sendBatch(turn int) error {
	form := []struct{ path, header, record, bad string }{
		{payments, "", asJSON + "\n", `{"ID":"bad"}`},
		{payments, "ID,Customer,Shop,Amount,Time\n", "p%d,%s,%d,%.2f,%s\n", "bad,c,1,much,"},
		{"/v1/events", "", `{"event":"Payment","data":` + asJSON + "}\n", `{"event":"Payment","data":{"Amount":[]}}`},
	}[turn%3]
	body, size, last := []byte(form.header), max(m.rate/batchesASecond, 1), ""
	for range size {
		last = m.payment(form.record)
		body = append(body, last...)
	}
	return m.send(&m.payments, form.path, append(body, last+form.bad...), counts{Accepted: size, Duplicate: 1, Rejected: 1})
}

func (m *mix) sendOne(int) error {
	return m.send(&m.payments, payments+"?wait=true", []byte(m.payment(asJSON)), counts{Accepted: 1})
}

// read searches, and follows the first hit as the console would.
func (m *mix) read(turn int) error {
	m.reads.Add(1)
	number := m.numbered.Load()
	paths := []string{
		"/v1/events?reference=" + customer(number), fmt.Sprint("/v1/events?externalId=p", rand.N(number+1)),
		"/v1/events?status=rejected&order=desc", "/v1/events?event=Alert&order=desc", "/v1/events?outcome=late&strategy=Visits&order=desc",
		"/v1/flows", "/v1/reconciliation", "/v1/strategies", "/v1/agents/Notify/deliveries", "/v1/tables/LastTakings/rows",
	}
	var found struct{ Events any }
	if err := m.server.ask("GET "+paths[turn%len(paths)], nil, &found); err != nil {
		return err
	}
	events, _ := found.Events.([]any)
	if len(events) == 0 {
		return nil
	}
	first := events[0].(map[string]any)
	call := fmt.Sprint("GET /v1/events/", first["eventId"])
	if first["event"] == "Alert" && turn%(5*len(paths)) < len(paths) {
		call += "/explanation"
	}
	return m.server.ask(call, nil, nil, http.StatusNotFound) // It may just have expired.
}

// tail follows the alerts for a while, and then leaves without a word.
func (m *mix) tail(ctx context.Context) error {
	ctx, leave := context.WithTimeout(ctx, 10*time.Second)
	defer leave()
	response, err := m.server.open(ctx, "GET /v1/tail?event=Alert", nil)
	if err == nil {
		defer response.Body.Close()
		_, err = io.Copy(io.Discard, response.Body)
	}
	if ctx.Err() == nil {
		return errors.Join(errors.New("a tail has ended by itself"), err)
	}
	return nil
}

func editedSource(seconds, threshold int) string {
	return fmt.Sprintf(`{kind: strategy, name: %s, from: Payment, key: Customer, lateness: 10s,
  steps: [{window: sliding, size: %ds, aggregate: {Total: sum(Amount)}}, filter: Total > %d],
  emit: {event: Finding, fields: {Customer: Customer}, once: 1m}}`, edited, seconds, threshold)
}

// edit makes a strategy, changes its threshold, changes its window, which needs warming, and deletes it.
func (m *mix) edit(turn int) error {
	var live struct{ Version int }
	if err := m.server.ask("GET /v1/definitions/strategy/"+edited, nil, &live, http.StatusNotFound); err != nil {
		return err
	}
	edit := map[string]any{"kind": "strategy", "name": edited, "base": live.Version}
	if sources := []string{editedSource(20, 15000), editedSource(20, 16000), editedSource(30, 16000)}; turn%4 < len(sources) {
		edit["source"] = sources[turn%4]
	} else {
		edit["delete"] = true
	}
	var change struct{ State, Error string }
	if err := m.server.ask("POST /v1/changes?wait=true", map[string]any{"comment": "soak", "edits": []any{edit}}, &change); err != nil {
		return err
	}
	if m.changes++; change.State != "applied" {
		return fmt.Errorf("a change has not been applied within a minute: %+v", change)
	}
	return nil
}

func (m *mix) backtest(int) error {
	var backtest struct{ ID, State, Error string }
	edit := map[string]any{"kind": "strategy", "name": edited, "source": editedSource(10, 12000)}
	err := m.server.ask("POST /v1/backtests", map[string]any{"edits": []any{edit}}, &backtest)
	for tick := time.Tick(100 * time.Millisecond); err == nil && backtest.State == "running"; <-tick {
		err = m.server.ask("GET /v1/backtests/"+backtest.ID, nil, &backtest)
	}
	if err == nil && backtest.State != "done" {
		return fmt.Errorf("a backtest has ended as %+v", backtest)
	}
	return err
}

func (m *mix) retry() error {
	return errors.Join(m.server.ask("POST /v1/agents/Notify/retry", nil, nil), m.server.ask("POST /v1/agents/Review/retry", nil, nil))
}

// deliverAll mends the receiver, which must then get every alert.
func (m *mix) deliverAll(ctx context.Context) error {
	m.receiver.mend()
	return eventually(ctx, func() error {
		var has stats
		if err := errors.Join(m.retry(), m.server.ask("GET /v1/stats", nil, &has)); err != nil {
			return err
		}
		alerts, agent := has.Events["Alert"].Accepted, has.Agents["Notify"]
		if got := m.receiver.alerts(); got != alerts || agent.Done != alerts || alerts == 0 {
			return fmt.Errorf("of %d alerts, the receiver has %d, and the agent %+v", alerts, got, agent)
		}
		if review := has.Agents["Review"]; review.Pending+review.Failed > 0 {
			return fmt.Errorf("bundles are left: %+v", review)
		}
		m.report("all %d alerts were delivered, through %d failed attempts", alerts, agent.Retries)
		return nil
	})
}
