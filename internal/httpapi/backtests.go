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
	"golang.org/x/sync/errgroup"

	"example.com/eddy/internal/compare"
	"example.com/eddy/internal/mesh"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/partition"
)

const (
	// maxBacktests may run at once.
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
	// own are this partition's shares of those that run, by id.
	own map[string]share

	run    *mesh.Call[backtestOrder, shareReport]
	report *mesh.Call[string, share]
}

type backtest struct {
	status compare.Backtest // Without its progress and comparisons.
	// shares are by partition. The comparisons are by sight.
	shares      []share
	comparisons [sights][]compare.Comparison
	began       time.Time
	cancel      context.CancelFunc
	ended       chan struct{}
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
	a.backtests.own = map[string]share{}
	a.backtests.run = mesh.Define(a.mesh, "api.backtest", a.runShare)
	a.backtests.report = mesh.Define(a.mesh, "api.progress", a.backtests.ownShare)
	comparisons := mesh.Define(a.mesh, "api.compare", a.compareShare)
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
			a.backtests.refresh(x.context(), b)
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
	}, func(x *exchange, in *comparisonInput) (compare.Comparison, error) {
		from, to, err := parseRange(in.From, in.To)
		if err != nil {
			return compare.Comparison{}, err
		}
		parts, err := comparisons.All(x.context(), comparisonOrder{in.Name, in.Against, compare.Range{From: from, To: to}, x.token.Role})
		if err != nil {
			return compare.Comparison{}, err
		}
		return compare.Join(parts), nil
	})
}

func (a *API) startBacktest(x *exchange, in *struct{ Body BacktestRequest }) (started compare.Backtest, err error) {
	order := backtestOrder{ID: strings.ToLower(rand.Text()), Request: in.Body}
	if order.Range.From, order.Range.To, err = parseRange(in.Body.From, in.Body.To); err != nil {
		return started, err
	}
	if err := a.settle(x.context()); err != nil {
		return started, err
	}
	order.Revision = a.node.Edition().Revision
	run, err := a.prepare(order)
	if err != nil {
		return started, err
	}
	heads, err := a.finder.heads.All(x.context(), none{})
	if err != nil {
		return started, err
	}
	ctx, cancel := context.WithCancel(a.draining)
	b := &backtest{
		status: compare.Backtest{ID: order.ID, State: compare.Running}, shares: each(heads, func(head uint64) share { return share{Total: partition.Serial(head)} }),
		began: time.Now(), cancel: cancel, ended: make(chan struct{}), revision: order.Revision,
		reshapes: slices.ContainsFunc(in.Body.Edits, func(e Edit) bool { return e.Kind != "strategy" }),
	}
	if err := a.backtests.admit(b); err != nil {
		cancel()
		return started, err
	}
	go a.runBacktest(ctx, b, order, run)
	x.Header().Set("Location", "/v1/backtests/"+order.ID)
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

// runBacktest has every partition run its share, and ends them all when one fails. own is this one's.
func (a *API) runBacktest(ctx context.Context, b *backtest, order backtestOrder, own *node.Backtest) {
	defer close(b.ended)
	defer b.cancel()
	all, reports := &a.backtests, make([]shareReport, a.mesh.Count())
	running, together := errgroup.WithContext(ctx)
	for p := range reports {
		order := order
		if p == a.mesh.Own {
			order.prepared = own
		}
		running.Go(func() (err error) {
			reports[p], err = all.run.At(together, p, order)
			if all.note(b, p, reports[p].Share); errors.Is(err, node.ErrClosed) && a.mesh.Divided() {
				return fmt.Errorf("partition %d has moved or stopped, and its share of the backtest is lost: start the backtest again", p)
			}
			return err
		})
	}
	err := running.Wait()
	all.mu.Lock()
	defer all.mu.Unlock()
	switch b.status.Seconds = time.Since(b.began).Seconds(); {
	case err == nil:
		b.status.State, b.status.Notes = compare.Done, compare.JoinNotes(each(reports, func(r shareReport) []string { return r.Notes }))
		for sight, parts := range reports[0].Parts {
			for i := range parts {
				b.comparisons[sight] = append(b.comparisons[sight], compare.Join(each(reports, func(r shareReport) compare.Part { return r.Parts[sight][i] })))
			}
		}
	case ctx.Err() != nil:
		b.status.State = compare.Cancelled
	default:
		b.status.State, b.status.Error = compare.Failed, err.Error()
	}
}

// refresh asks how far a backtest that is running has got.
func (all *backtests) refresh(ctx context.Context, b *backtest) {
	select {
	case <-b.ended:
	default:
		shares, _ := all.report.All(ctx, b.status.ID) // A partition that does not answer fails the backtest itself.
		for p, s := range shares {
			all.note(b, p, s)
		}
	}
}

func (all *backtests) note(b *backtest, p int, s share) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if s.Done > b.shares[p].Done {
		b.shares[p] = s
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
	sight := plainSight
	if v.masked && v.api.secrecy().anywhere && (b.reshapes || b.revision != v.api.node.Edition().Revision) {
		sight = noSight // Its alerts' definitions do not say what is sensitive on the server.
	} else if v.masked {
		sight = maskedSight
	}
	v.api.backtests.mu.Lock()
	defer v.api.backtests.mu.Unlock()
	status := b.status
	if status.State == compare.Running {
		status.Seconds = time.Since(b.began).Seconds()
	}
	for _, s := range b.shares {
		status.Progress.Done, status.Progress.Total, status.Events = status.Progress.Done+s.Done, status.Progress.Total+s.Total, status.Events+s.Events
	}
	status.Comparisons = append([]compare.Comparison{}, b.comparisons[sight]...)
	status.Notes, status.Error = append([]string{}, status.Notes...), v.ownError(status.Error)
	return status
}
