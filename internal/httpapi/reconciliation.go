package httpapi

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/node"
)

// maxReconciliationRows bounds a report.
const maxReconciliationRows = 200_000

type reconciliationInput struct {
	From   string `query:"from" doc:"The first day of arrival, in UTC."`
	To     string `query:"to" doc:"The first day that is left out."`
	Event  string `query:"event"`
	Source string `query:"source"`
	Format string `query:"format" enum:"json,csv" default:"json"`
	Part   string `query:"part" enum:"rows,strategies,agents" default:"rows" doc:"The list that CSV holds."`
}

// Reconciliation accounts for every event that was received.
type Reconciliation struct {
	Rows       []ReconciliationRow `json:"rows" doc:"By day, source and event."`
	Total      Balance             `json:"total" doc:"The sum of the rows."`
	Strategies []StrategyBalance   `json:"strategies" doc:"Over all days, sources and events."`
	Agents     []Agent             `json:"agents" doc:"Over all days, sources and events."`
}

// ReconciliationRow accounts for the events of one name and source that arrived on one day.
type ReconciliationRow struct {
	Day    string `json:"day" format:"date"`
	Source string `json:"source"`
	Event  string `json:"event"`
	Balance
}

// Balance says what became of events.
type Balance struct {
	EventCounts
	Resolved    uint64 `json:"resolved" doc:"Those rejected or in error that were sent again. Each is then received once more."`
	Outstanding uint64 `json:"outstanding" doc:"rejected + error - resolved"`
}

// StrategyBalance accounts for the events that a strategy was offered.
type StrategyBalance struct {
	Name string `json:"name"`
	Progress
}

// Progress is how far a strategy has got.
type Progress struct {
	Offered uint64 `json:"offered" doc:"done + pending + missed"`
	Done    uint64 `json:"done"`
	Pending uint64 `json:"pending" doc:"Those that it holds or has yet to take."`
	Missed  uint64 `json:"missed" doc:"Those that it never will take, as after a restart."`
}

func balanceOf(counts engine.Counts, resolved uint64) Balance {
	return Balance{eventCountsOf(counts), resolved, counts[event.Rejected] + counts[event.Errored] - resolved}
}

func progressOf(s node.StrategyStats) Progress { return Progress{s.Offered, s.Done, s.Lag, s.Missed} }

func (a *API) routeReconciliation() {
	handleRaw(a, route{
		id: "getReconciliation", pattern: "GET /v1/reconciliation", who: readers, summary: "Account for every event, by day, source and name",
		answers: map[int]content{http.StatusOK: {jsonType: schemaOf[Reconciliation](a), "text/csv": text()}},
	}, func(x *exchange, in *reconciliationInput) error {
		r, err := a.reconcile(x.context(), in)
		if err != nil {
			return err
		}
		if in.Format == "csv" {
			x.Header().Set("Content-Disposition", `attachment; filename="reconciliation-`+in.Part+`.csv"`)
			x.answer(http.StatusOK, "text/csv; charset=utf-8", r.csv(in.Part))
			return nil
		}
		body, err := json.Marshal(r)
		if err == nil {
			x.answer(http.StatusOK, jsonType, append(body, '\n'))
		}
		return err
	})
}

func (a *API) reconcile(ctx context.Context, in *reconciliationInput) (*Reconciliation, error) {
	from, to, err := parseRange(in.From, in.To)
	if err != nil {
		return nil, err
	}
	for _, t := range []event.Time{from, to} {
		if t.InRange() && t%event.Time(event.Day) != 0 {
			return nil, invalid("events are reconciled by whole days in UTC: give from and to as dates, such as 2026-03-04")
		}
	}
	if err := a.checkEvent(ctx, in.Event); err != nil {
		return nil, err
	}
	tallies, err := a.tallies(ctx, tallying{from, to, in.Event, in.Source, maxReconciliationRows})
	if err != nil {
		return nil, err
	} else if len(tallies) > maxReconciliationRows {
		return nil, invalid("the report has more than the limit of %d rows: ask for fewer days, or one event or source", maxReconciliationRows)
	}
	var total node.Tally
	r := &Reconciliation{Rows: each(tallies, func(t *node.Tally) ReconciliationRow {
		total.Add(t)
		return ReconciliationRow{t.Day.UTC().Format(time.DateOnly), t.Source, cmp.Or(t.Event, unknownEvent), balanceOf(t.Counts, t.Resolved)}
	})}
	stats, err := a.totals(ctx)
	if err != nil {
		return nil, err
	}
	r.Total, r.Agents = balanceOf(total.Counts, total.Resolved), each(stats.Agents, agentOf)
	r.Strategies = each(stats.Strategies, func(s node.StrategyStats) StrategyBalance { return StrategyBalance{s.Name, progressOf(s)} })
	return r, nil
}

func (r *Reconciliation) csv(part string) (b []byte) {
	b = []byte("\uFEFF") // Without it, Excel does not read UTF-8.
	line := func(texts []string, counts ...uint64) {
		for _, text := range texts {
			b = append(codec.AppendCSVCell(b, []byte(text), event.KindString), ',')
		}
		for _, count := range counts {
			b = fmt.Append(b, count, ",")
		}
		b[len(b)-1] = '\n'
	}
	switch part {
	case "strategies":
		line([]string{"strategy", "offered", "done", "pending", "missed"})
		for _, s := range r.Strategies {
			line([]string{s.Name}, s.Offered, s.Done, s.Pending, s.Missed)
		}
	case "agents":
		line([]string{"agent", "in", "done", "skipped", "pending", "failed", "dismissed"})
		for _, a := range r.Agents {
			line([]string{a.Name}, a.In, a.Done, a.Skipped, a.Pending, a.Failed, a.Dismissed)
		}
	default:
		line([]string{"day", "source", "event", "received", "accepted", "duplicate", "rejected", "error", "resolved", "outstanding"})
		for _, row := range r.Rows {
			line([]string{row.Day, row.Source, row.Event}, row.Received, row.Accepted, row.Duplicate, row.Rejected, row.Error, row.Resolved, row.Outstanding)
		}
	}
	return b
}
