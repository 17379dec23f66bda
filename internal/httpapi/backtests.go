package httpapi

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"golang.org/x/sync/semaphore"

	"example.com/eddy/event"
	"example.com/eddy/internal/compare"
	"example.com/eddy/internal/node"
)

const (
	// maxBacktests may run at once, and as many comparisons. Each has the memory of the strategies that it runs.
	maxBacktests = 2
	// keptBacktests are remembered, until the server stops.
	keptBacktests = 32
)

// BacktestRequest says what to try on the past.
type BacktestRequest struct {
	Edits      []Edit   `json:"edits,omitempty" doc:"On the live project. Without any, the live version is held against the alerts that it has raised."`
	Strategies []string `json:"strategies,omitempty" maxItems:"1000" doc:"Those to compare. By default, all on whose alerts the edits bear."`
	From       string   `json:"from,omitempty" doc:"Only alerts with event times from here count. Earlier events still build state."`
	To         string   `json:"to,omitempty" doc:"Only alerts with event times before this count."`
	History    bool     `json:"history,omitempty" doc:"Events that were loaded as history raise alerts too, on both sides."`
}

// backtests are those that run and the last that have ended.
type backtests struct {
	mu  sync.Mutex
	all []*backtest // Oldest first.
}

type backtest struct {
	status   compare.Backtest // Without its comparisons.
	outcomes []*compare.Outcome
	began    time.Time
	cancel   context.CancelFunc
	ended    chan struct{}
	// revision is the live one that it started from. reshapes says that its edits could make a field less secret than it is there.
	revision uint64
	reshapes bool
}

type backtestID struct {
	ID string `path:"id"`
}

type comparisonInput struct {
	Named
	Against string `query:"against" doc:"By default, the one real strategy that emits the same event, or that it is plainly a variant of."`
	From    string `query:"from" doc:"Only alerts with event times from here count."`
	To      string `query:"to" doc:"Only alerts with event times before this count."`
}

func (a *API) routeBacktests() {
	a.comparing = semaphore.NewWeighted(maxBacktests)
	handle(a, route{
		id: "startBacktest", pattern: "POST /v1/backtests", who: operators, summary: "Run a changed project over the stored events",
		status: http.StatusAccepted, maxBody: maxDraftBytes,
	}, a.startBacktest)
	handle(a, route{id: "getBacktest", pattern: "GET /v1/backtests/{id}", who: readers, summary: "Get a backtest's progress or result"},
		func(x *exchange, in *backtestID) (compare.Backtest, error) {
			b, err := a.backtests.find(in.ID)
			if err != nil {
				return compare.Backtest{}, err
			}
			return x.view().backtest(b), nil
		})
	handle(a, route{id: "cancelBacktest", pattern: "DELETE /v1/backtests/{id}", who: operators, summary: "End a backtest that is running"},
		func(x *exchange, in *backtestID) (compare.Backtest, error) {
			b, err := a.backtests.find(in.ID)
			if err != nil {
				return compare.Backtest{}, err
			}
			b.cancel()
			select {
			case <-b.ended:
			case <-x.context().Done():
			}
			return x.view().backtest(b), nil
		})
	handle(a, route{
		id: "compareShadow", pattern: "GET /v1/strategies/{name}/comparison", who: readers, summary: "Compare a shadow's alerts with the real ones",
	}, a.compareShadow)
}

func (a *API) startBacktest(x *exchange, in *struct{ Body BacktestRequest }) (none compare.Backtest, err error) {
	request := node.BacktestRequest{Strategies: in.Body.Strategies, History: in.Body.History}
	if request.Range.From, request.Range.To, err = parseRange(in.Body.From, in.Body.To); err != nil {
		return none, err
	}
	revision := a.node.Edition().Revision
	if request.Project, _, err = a.draft(in.Body.Edits); err != nil {
		return none, err
	}
	run, err := a.node.NewBacktest(request)
	if err != nil {
		return none, err
	} else if run.Revision != revision {
		return none, node.ErrChanged
	}
	ctx, cancel := context.WithCancel(a.draining)
	b := &backtest{
		status: compare.Backtest{ID: strings.ToLower(rand.Text()), State: compare.Running, Progress: compare.BacktestProgress{Total: a.node.Head()}},
		began:  time.Now(), cancel: cancel, ended: make(chan struct{}), revision: revision,
		reshapes: slices.ContainsFunc(in.Body.Edits, func(e Edit) bool { return e.Kind != "strategy" }),
	}
	if err := a.backtests.admit(b); err != nil {
		cancel()
		return none, err
	}
	go a.backtests.run(ctx, b, run)
	x.Header().Set("Location", "/v1/backtests/"+b.status.ID)
	return x.view().backtest(b), nil
}

func (all *backtests) admit(b *backtest) error {
	all.mu.Lock()
	defer all.mu.Unlock()
	var running []string
	for _, other := range all.all {
		if other.status.State == compare.Running {
			running = append(running, other.status.ID)
		}
	}
	if len(running) >= maxBacktests {
		return huma.Error429TooManyRequests(fmt.Sprintf("%d backtests are running (%s): wait for one, or cancel it", len(running), strings.Join(running, ", ")))
	}
	if all.all = append(all.all, b); len(all.all) > keptBacktests {
		oldest := slices.IndexFunc(all.all, func(other *backtest) bool { return other.status.State != compare.Running })
		all.all = slices.Delete(all.all, oldest, oldest+1)
	}
	return nil
}

func (all *backtests) run(ctx context.Context, b *backtest, run *node.Backtest) {
	defer close(b.ended)
	defer b.cancel()
	report, err := run.Run(ctx, func(p node.Progress, events uint64) {
		all.mu.Lock()
		defer all.mu.Unlock()
		b.status.Progress, b.status.Events = compare.BacktestProgress(p), events
	})
	all.mu.Lock()
	defer all.mu.Unlock()
	switch b.status.Seconds = time.Since(b.began).Seconds(); {
	case err == nil:
		b.status.State, b.status.Notes, b.outcomes = compare.Done, report.Notes, report.Outcomes
	case errors.Is(err, context.Canceled):
		b.status.State = compare.Cancelled
	default:
		b.status.State, b.status.Error = compare.Failed, err.Error()
	}
}

func (all *backtests) find(id string) (*backtest, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if i := slices.IndexFunc(all.all, func(b *backtest) bool { return b.status.ID == id }); i >= 0 {
		return all.all[i], nil
	}
	return nil, huma.Error404NotFound(fmt.Sprintf("there is no such backtest: the last %d are kept, until the server stops", keptBacktests))
}

func (v view) backtest(b *backtest) compare.Backtest {
	v.api.backtests.mu.Lock()
	status, outcomes := b.status, b.outcomes
	v.api.backtests.mu.Unlock()
	if status.State == compare.Running {
		status.Seconds = time.Since(b.began).Seconds()
	}
	mask := v.event
	if v.masked && v.api.secrecy().anywhere && (b.reshapes || b.revision != v.api.node.Edition().Revision) {
		mask = withhold // Its alerts' definitions do not say what is sensitive on the server.
	}
	status.Comparisons = each(outcomes, func(o *compare.Outcome) compare.Comparison { return o.Comparison(mask) })
	status.Notes, status.Error = append([]string{}, status.Notes...), v.ownError(status.Error)
	return status
}

func withhold(e *event.Event) *event.Event {
	return &event.Event{Definition: e.Definition, Time: e.Time, Header: &event.Header{Reference: event.StringValue(event.Mask)}}
}

func (a *API) compareShadow(x *exchange, in *comparisonInput) (none compare.Comparison, err error) {
	var times compare.Range
	if times.From, times.To, err = parseRange(in.From, in.To); err != nil {
		return none, err
	}
	if err := a.comparing.Acquire(x.context(), 1); err != nil {
		return none, err
	}
	defer a.comparing.Release(1)
	outcome, err := a.node.Compare(x.context(), in.Name, in.Against, times)
	if err != nil {
		return none, err
	}
	return outcome.Comparison(x.view().event), nil
}
