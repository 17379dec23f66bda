package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/eddy/internal/compare"
)

const (
	trendName = "TrendingUp"
	// thresholdChanges is even, so that they leave the threshold as it was.
	explanations, thresholdChanges = 200, 20
	askEvery                       = 20 * time.Millisecond
)

// changes measures what is done to a rule on a server that has raised that many alerts. It adds events only at the end.
func (l *load) changes(alerts int64) []func() (string, error) {
	return []func() (string, error){
		func() (string, error) { return l.backtest("Backtest of the live version", "0.15", "stored", alerts) },
		func() (string, error) { return l.backtest("Backtest of a lower threshold", "0.14", "stored", alerts) },
		l.explain, l.changeThreshold,
		func() (string, error) {
			return l.backtest("The same, with both versions rehearsed", "0.14", "rehearsed", alerts)
		},
		l.changeWindow,
	}
}

func trendWith(old, replacement string) map[string]any {
	return map[string]any{"kind": "strategy", "name": trendName, "source": strings.Replace(jobFile("trend-windows.yaml"), old, replacement, 1)}
}

func (s *server) post(path string, request map[string]any, answer any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	return s.call(http.MethodPost, path, body, answer)
}

// backtest checks that it reproduces every live alert, and that only a lower threshold adds any.
func (l *load) backtest(title, threshold, baseline string, alerts int64) (string, error) {
	var b compare.Backtest
	began := time.Now()
	err := l.post("/v1/backtests", map[string]any{"edits": []any{trendWith("0.15", threshold)}}, &b)
	for err == nil && b.State == compare.Running {
		time.Sleep(askEvery)
		err = l.call(http.MethodGet, "/v1/backtests/"+b.ID, nil, &b)
	}
	took := time.Since(began).Seconds()
	if err != nil || len(b.Comparisons) != 1 {
		return "", cmp.Or(err, fmt.Errorf("the backtest is %s: %s", b.State, b.Error))
	}
	c := b.Comparisons[0]
	if int64(b.Events) != l.sent.Load() || int64(c.Unchanged) != alerts || c.Lost+c.Altered > 0 || (c.Added == 0) != (threshold == "0.15") || c.Baseline != baseline {
		return "", fmt.Errorf("a backtest of %d events has found %+v and %d altered, against %d %s alerts", b.Events, c.Counts, c.Altered, alerts, c.Baseline)
	}
	return fmt.Sprintf("%s\t%.0f events/s, %.1f s", title, float64(b.Events)/took, took), nil
}

func (l *load) explain() (string, error) {
	waits := make([]time.Duration, explanations)
	for i := range waits {
		var page struct{ Events []struct{ EventID string } }
		// Events take more than one position each, so an alert follows any of these.
		err := l.call(http.MethodGet, fmt.Sprintf("/v1/events?event=%s&limit=1&after=%d", trendName, rand.Int64N(l.sent.Load())), nil, &page)
		if err != nil || len(page.Events) == 0 {
			return "", cmp.Or(err, fmt.Errorf("there is no alert of %s to explain", trendName))
		}
		var explained struct{ Alert struct{ Outcome string } }
		id, began := page.Events[0].EventID, time.Now()
		if err := l.call(http.MethodGet, "/v1/events/"+id+"/explanation", nil, &explained); err != nil || explained.Alert.Outcome != "emitted" {
			return "", cmp.Or(err, fmt.Errorf("the alert %s is explained as %q", id, explained.Alert.Outcome))
		}
		waits[i] = time.Since(began)
	}
	return "Explanation of an alert\t" + spread(waits), nil
}

// change returns how long it has taken until an edit of trend was in effect.
func (l *load) change(old, replacement, fate string) (time.Duration, error) {
	var live struct{ Version uint64 }
	if err := l.call(http.MethodGet, "/v1/definitions/strategy/"+trendName, nil, &live); err != nil {
		return 0, err
	}
	var c struct {
		ID, State, Error string
		Effects          []struct{ Fate string }
	}
	edit, began := trendWith(old, replacement), time.Now()
	edit["base"] = live.Version
	err := l.post("/v1/changes", map[string]any{"comment": "benchmark", "edits": []any{edit}}, &c)
	for err == nil && c.State == "warming" {
		time.Sleep(askEvery)
		err = l.call(http.MethodGet, "/v1/changes/"+c.ID, nil, &c)
	}
	if err == nil && (c.State != "applied" || len(c.Effects) != 1 || c.Effects[0].Fate != fate) {
		err = fmt.Errorf("the change to %s has ended as %+v", replacement, c)
	}
	return time.Since(began), err
}

func (l *load) changeThreshold() (_ string, err error) {
	waits := make([]time.Duration, thresholdChanges)
	for i := 0; i < len(waits) && err == nil; i++ {
		waits[i], err = l.change("0.15", []string{"0.2", "0.15"}[i%2], "kept")
	}
	return "A new threshold, until it is in effect\t" + spread(waits), err
}

// changeWindow warms, while one sender posts an event at a time.
func (l *load) changeWindow() (string, error) {
	var sender errgroup.Group
	var done atomic.Bool
	var waits []time.Duration
	sender.Go(func() (err error) {
		for more := true; more && err == nil; more = !done.Load() {
			began := time.Now()
			err = l.send("", l.appendNext(nil, 1), 1)
			waits = append(waits, time.Since(began))
		}
		return err
	})
	took, err := l.change("31d", "30d", "warmed")
	done.Store(true)
	err = cmp.Or(err, sender.Wait())
	return fmt.Sprintf("A new window, until it is warmed and in effect\t%.1f s; a sender's longest wait meanwhile %.0f ms",
		took.Seconds(), slices.Max(waits).Seconds()*1000), err
}
