package node

import (
	"fmt"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/strategy"
)

func (b *Backtest) report(rehearsals []*rehearsal, now *moment) *BacktestReport {
	for _, d := range b.next.Engine.Events() {
		if refused := b.refused[d.Name]; refused > 0 {
			b.note("the changed `validate` and `enrich` of %s turn away %s that had been accepted", d.Name, counted(refused, "event"))
		}
	}
	for _, d := range b.old.Engine.Events() {
		accepted := now.counts[d.Name][event.Accepted]
		i := slices.IndexFunc(rehearsals, func(r *rehearsal) bool { return r.read[d.Name] != nil })
		if i < 0 || len(b.old.Engine.Emitters(d)) > 0 || rehearsals[i].read[d.Name].count >= accepted {
			continue
		}
		read := rehearsals[i].read[d.Name]
		b.note("retention has removed %d of %d %s events: both sides know only those that arrived from %s on, and their windows start empty there",
			accepted-read.count, accepted, d.Name, min(read.oldest, now.time))
	}
	if b.withheld > 0 {
		b.note("%s came as history, which raises no alerts: ask for `history` (--history) to have it do so", counted(b.withheld, "event"))
	}
	report := &BacktestReport{Notes: b.notes}
	for _, t := range b.tallies {
		o := t.Finish()
		if o.Notes = b.remarks[t]; t.New != nil {
			o.Notes = append(o.Notes, remarksOn(rehearsals[0].engine.Strategy(t.New.Name))...)
		}
		report.Outcomes = append(report.Outcomes, o)
	}
	return report
}

// remarksOn says why a rehearsed strategy may lack alerts.
func remarksOn(s *strategy.Strategy) (remarks []string) {
	for _, one := range s.Chain() {
		if failed := one.Counts.Outcomes[strategy.Failed]; failed > 0 {
			remarks = append(remarks, fmt.Sprintf("%s has failed on %s", one.Name, counted(failed, "event")))
		}
		if held := one.Timing().Held; held > 0 {
			remarks = append(remarks, fmt.Sprintf("%s has yet to answer %s, held for the watermark at the journal's end", one.Name, counted(uint64(held), "event")))
		}
	}
	return remarks
}
