package node

import (
	"example.com/eddy/event"
	"example.com/eddy/internal/compare"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
)

// tryEdits has a rehearsal follow the edits of tables, checks and enrichment, or notes why it cannot.
func (b *Backtest) tryEdits(r *rehearsal, now *moment) error {
	for _, def := range b.next.Project.Tables {
		if t := r.engine.Table(def.Name.Value); t.OnlyPast && compare.TableDiffers(b.old, b.next, t.Name) {
			if err := b.node.showRevised(t, def); err != nil {
				return err
			}
		}
	}
	readmit := make([]bool, len(r.engine.Events()))
	for _, d := range r.engine.Events() {
		if r.read[d.Name] == nil || b.old.Project.Event(d.Name) == nil || now.counts[d.Name].Received() == 0 {
			continue
		}
		rules, reading := compare.RulesDiffer(b.old, b.next, d.Name), b.old.Reading(d.Name) != b.next.Reading(d.Name)
		if reading {
			b.note("stored %s events are not read again from what was sent, except for new fields: they keep their values, times and ids", d.Name)
		}
		if readmit[d.Index] = rules && !r.engine.AsksRemote(d); rules && !readmit[d.Index] {
			b.note("the changed `validate` and `enrich` of %s are NOT tried, since it looks up a remote table: its events keep what they were enriched with", d.Name)
		}
		if left := now.counts[d.Name][event.Rejected] + now.counts[d.Name][event.Errored]; left > 0 && (rules || reading) {
			b.note("the changed definition is not tried on %s that came and ended as rejected or in error", counted(left, d.Name+" event"))
		}
	}
	history := r.prepare
	var own []event.Value
	r.prepare = func(e *event.Event) bool {
		counts := uint64(1)
		if e.Home != 0 { // Its own partition counts it.
			counts = 0
		}
		if b.events += counts; history(e) && e.History {
			b.withheld += counts
		}
		if !readmit[e.Definition.Index] {
			return true
		}
		own = append(own[:0], e.Data...)
		e.Data, r.stored = own, nil
		accepted := r.engine.Readmit(e)
		if !accepted {
			b.refused[e.Definition.Name] += counts
		}
		return accepted
	}
	return nil
}

// showRevised has a table that shows the past take the rows that its edit writes as having always been so.
func (n *Node) showRevised(t *strategy.Table, def *project.Table) error {
	revised, err := reviseTable(n.store.Scan, t, def.Rows)
	if err != nil {
		return err
	}
	rows, decode, past := map[string]event.Value{}, rowDecoder(t), t.Past
	for k, value := range revised.versions {
		fields, err := decode(value)
		if err != nil {
			return err
		}
		if rows[k] = (event.Value{}); fields != nil {
			rows[k] = event.ObjectValue(fields)
		}
	}
	t.Past = func(k []byte, before uint64) event.Value {
		if row, edited := rows[string(k)]; edited {
			return row
		}
		return past(k, before)
	}
	return nil
}
