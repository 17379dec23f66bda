package httpapi

import (
	"context"

	"golang.org/x/sync/semaphore"

	"example.com/eddy/event"
	"example.com/eddy/internal/compare"
	"example.com/eddy/internal/node"
)

// A partition's share of a backtest or a comparison uses all cores, and has the memory of the
// strategies that it runs. So the partitions of a process take turns, however many it owns.
var backtesting, comparing = semaphore.NewWeighted(maxBacktests), semaphore.NewWeighted(maxBacktests)

// A backtestOrder asks a partition for its share of a backtest.
type backtestOrder struct {
	ID       string
	Request  BacktestRequest
	Range    compare.Range
	Revision uint64
	// prepared is for the partition that has checked the request.
	prepared *node.Backtest
}

// A share is how far one partition has got with a backtest.
type share struct{ Done, Total, Events uint64 }

// The sights are how much of the alerts a reader gets. A result is kept for each, since it outlasts the partitions that made it.
const (
	plainSight = iota
	maskedSight
	noSight
	sights
)

type shareReport struct {
	Share share
	Notes []string
	Parts [sights][]compare.Part
}

type comparisonOrder struct {
	Strategy, Against string
	Range             compare.Range
	Role              node.Role
}

func (a *API) prepare(order backtestOrder) (*node.Backtest, error) {
	p, _, err := a.draft(order.Request.Edits)
	if err != nil {
		return nil, err
	}
	run, err := a.node.NewBacktest(node.BacktestRequest{Project: p, Strategies: order.Request.Strategies, Range: order.Range, History: order.Request.History})
	if err == nil && run.Revision != order.Revision {
		err = node.Refuse(node.ErrChanged, "the live project has just changed: start the backtest again")
	}
	return run, err
}

func (a *API) runShare(ctx context.Context, order backtestOrder) (r shareReport, err error) {
	if err := backtesting.Acquire(ctx, 1); err != nil {
		return r, err
	}
	defer backtesting.Release(1)
	run, all := order.prepared, &a.backtests
	if run == nil {
		if run, err = a.prepare(order); err != nil {
			return r, err
		}
	}
	report, err := run.Run(ctx, func(p node.Progress, events uint64) {
		all.mu.Lock()
		defer all.mu.Unlock()
		all.own[order.ID] = share{p.Done, p.Total, events}
	})
	all.mu.Lock()
	r.Share = all.own[order.ID]
	delete(all.own, order.ID)
	all.mu.Unlock()
	if err != nil {
		return r, err
	}
	r.Notes = report.Notes
	for sight, mask := range [sights]compare.Mask{plainSight: compare.Unmasked, maskedSight: a.viewOf(node.Viewer).event, noSight: withhold} {
		r.Parts[sight] = each(report.Outcomes, func(o *compare.Outcome) compare.Part { return o.Part(mask) })
	}
	return r, nil
}

func (all *backtests) ownShare(_ context.Context, id string) (share, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.own[id], nil
}

func withhold(e *event.Event) *event.Event {
	return &event.Event{Definition: e.Definition, Time: e.Time, Header: &event.Header{Reference: event.StringValue(event.Mask)}}
}

func (a *API) compareShare(ctx context.Context, order comparisonOrder) (compare.Part, error) {
	if err := comparing.Acquire(ctx, 1); err != nil {
		return compare.Part{}, err
	}
	defer comparing.Release(1)
	outcome, err := a.node.Compare(ctx, order.Strategy, order.Against, order.Range)
	if err != nil {
		return compare.Part{}, err
	}
	return outcome.Part(a.viewOf(order.Role).event), nil
}
