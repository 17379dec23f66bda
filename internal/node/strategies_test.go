package node_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/strategy"
)

const payments = `
kind: table
name: Limits
key: Card
fields: {Card: string, Limit: int}
rows: [{Card: a, Limit: 10}]
---
kind: event
name: Payment
id: ID
time: At
reference: Card
fields: {ID: "string?", Card: string, Amount: int, At: "time?"}
---
`

const spending = payments + `
kind: strategy
name: Spending
from: Payment
key: Card
steps:
  - window: sliding
    size: 1h
    aggregate: {Total: sum(Amount)}
  - {lookup: Limits, key: Card, as: Own}
  - filter: Total > Own.Limit
`

const perMinute = payments + `
kind: strategy
name: PerMinute
from: Payment
key: Card
steps:
  - window: tumbling
    size: 1m
    aggregate: {Total: sum(Amount)}
`

func pay(amount int) string { return fmt.Sprintf(`{"Card":"a","Amount":%d}`, amount) }

func payAt(amount int, at event.Time) string {
	return fmt.Sprintf(`{"Card":"a","Amount":%d,"At":"%s"}`, amount, at)
}

func TestContinueCatchesUpAgainstTablesAsTheyStood(t *testing.T) {
	r := newRig(t, spending)
	r.send("Payment", pay(6))
	r.must(r.Stop("ops", "Spending"))
	same(t, "incomplete", r.send("Payment", pay(6)).Incomplete, []string{"Spending"})
	r.setLimit(`{"Card":"a","Limit":20}`)
	r.send("Payment", pay(6), pay(6))
	r.crash(spending)
	s := r.strategy("Spending")
	same(t, "stopped", []any{s.State, s.Offered, s.Done, s.Lag}, []any{"stopped", 4, 1, 3})

	r.must(r.Continue("ops", "Spending"))
	r.wait(0)
	r.expect("Spending", "Total", "12", "24")
	s = r.strategy("Spending")
	same(t, "caught up", []any{s.State, s.Done, s.Lag, s.Missed}, []any{"running", 4, 0, 0})
	same(t, "steps", s.Steps, []strategy.StepCount{
		{Step: "step 1 (sliding window)", In: 4, Out: 4}, {Step: "step 2 (lookup)", In: 4, Out: 4},
		{Step: "step 3 (filter)", In: 4, Out: 2}, {Step: "emit", In: 2, Out: 2},
	})
}

func TestRestartEmptiesAndOwnsUpToWhatItLeftOut(t *testing.T) {
	r := newRig(t, spending)
	r.send("Payment", pay(9))
	r.must(r.Stop("ops", "Spending"))
	r.send("Payment", pay(9))
	r.must(r.Restart("ops", "Spending"))
	r.send("Payment", pay(9))
	r.crash(spending)
	r.send("Payment", pay(2))
	r.expect("Spending", "Total", "11")
	s := r.strategy("Spending")
	same(t, "offered, done, missed", []uint64{s.Offered, s.Done, s.Missed}, []uint64{4, 3, 1})
}

func TestAHeldEventSeesTheRowsWrittenBeforeIt(t *testing.T) {
	r := newRig(t, strings.Replace(spending, "key: Card\nsteps", "key: Card\nordered: true\nsteps", 1))
	same(t, "incomplete", r.send("Payment", pay(11)).Incomplete, []string{"Spending"})
	r.setLimit(`{"Card":"a","Limit":1000}`)
	r.wait(10 * time.Second)
	r.expect("Spending", "Total", "11")
}

func TestAStoppedStrategyHoldsBackThoseThatReadIt(t *testing.T) {
	r := newRig(t, spending+`---
kind: strategy
name: Both
from: [Payment, Spending]
key: Card
steps:
  - window: tumbling
    size: 1m
    aggregate: {Rows: count()}
`)
	r.must(r.Stop("ops", "Spending"))
	r.send("Payment", pay(11))
	r.wait(time.Hour)
	same(t, "message", r.strategy("Both").Message, "it waits for Spending, which is stopped or behind")
	r.must(r.Continue("ops", "Spending"))
	r.wait(time.Minute)
	r.expect("Both", "Rows", "2")
}

func TestDowntimeIsNotQuiet(t *testing.T) {
	r := newRig(t, perMinute)
	start := r.now()
	r.send("Payment", payAt(1, start))
	r.must(r.Close())
	r.options.Simulation.Now = start.Add(time.Hour)
	r.open(r.Project())
	r.wait(time.Second)
	r.send("Payment", payAt(2, start.Add(30*time.Second)), payAt(4, r.now()))
	r.expect("PerMinute", "Total", "3")
}

func TestABatchWaitsForAnAdvance(t *testing.T) {
	r := newRig(t, perMinute)
	yesterday := r.now().Add(-event.Day)
	r.send("Payment", payAt(1, yesterday), payAt(2, yesterday+1))
	r.wait(event.Day)
	if s := r.strategy("PerMinute"); !strings.Contains(s.Message, "batch") || s.Lag != 2 {
		t.Fatalf("it says %q, with a lag of %d", s.Message, s.Lag)
	}
	if err := r.Advance("ops", "PerMinute", r.now()+1); !errors.Is(err, node.ErrInvalid) {
		t.Fatalf("an advance into the future gave %v", err)
	}
	r.must(r.Advance("ops", "PerMinute", yesterday.Add(time.Minute)))
	r.crash(perMinute)
	late := r.send("Payment", payAt(4, yesterday+2)).Receipts[0].ID
	r.expect("PerMinute", "Total", "3")
	q := node.Everything()
	q.Outcome = new(strategy.Late)
	same(t, "the late event", r.search(q)[0].ID, late)
}

func TestHistoryBuildsStateAndNothingElse(t *testing.T) {
	text := spending + "emit: {once: 1h}\n" + strings.Replace(perMinute, payments, "---", 1) + `---
kind: strategy
name: Repeats
from: Spending
key: Card
steps:
  - {window: landmark, aggregate: {Alerts: count()}}
---
kind: agent
name: Tell
trigger: [Payment, Spending]
do: [{handler: Tell}]
`
	r := newRig(t, text)
	r.wait(30 * time.Second)
	r.submit(node.Request{History: true}, "Payment", payAt(11, r.now().Add(-10*time.Minute)), payAt(1, r.now().Add(-20*time.Second)))
	r.crash(text)
	same(t, "calls", len(r.calls), 0)
	r.send("Payment", pay(1))
	r.wait(time.Minute)
	r.expect("Spending", "Total", "13") // What history would have emitted starts no period.
	r.expect("Repeats", "Alerts", "2")
	r.expect("PerMinute", "Total", "2") // The window that history had to itself is not emitted.
}

func TestAChangeAfterACrashWarmsOrKeepsState(t *testing.T) {
	r := newRig(t, spending+"emit: {once: 1m}")
	r.send("Payment", pay(5), pay(4))
	r.crash(strings.Replace(spending, "Total > Own.Limit", "Total > 3", 1) + "emit: {once: 1m}")
	r.send("Payment", pay(1))
	r.wait(2 * time.Hour)
	wider := strings.Replace(strings.Replace(spending, "1h", "1d", 1), "Amount: int", "Amount: decimal, Shop: {type: string, default: none}", 1)
	r.crash(wider)
	r.send("Payment", pay(2))
	r.expect("Spending", "Total", "10", "12")
	same(t, "the fields of a stored event", r.accepted("Payment")[0].Definition.Fields.Names(), []string{"ID", "Card", "Amount", "At"})
}

func TestAStrategyThatOutgrowsItsLimitStopsAndLosesNothing(t *testing.T) {
	r := newRig(t, spending, func(o *node.Options) { o.MaxState = 4000 })
	for i := range 100 {
		r.send("Payment", fmt.Sprintf(`{"Card":"c%d","Amount":1}`, i))
	}
	r.send("Payment", pay(11))
	if s := r.strategy("Spending"); s.State != "stopped" || !strings.Contains(s.Message, "--max-state") {
		t.Fatalf("it is %s: %s", s.State, s.Message)
	}
	if err := r.Continue("ops", "Spending"); !errors.Is(err, node.ErrConflict) {
		t.Fatalf("continuing under the same limit gave %v", err)
	}
	r.options.MaxState = 0
	r.change(spending)
	r.must(r.Continue("ops", "Spending"))
	r.wait(0)
	r.expect("Spending", "Total", "11")
}

func TestSuppressedRowsAreKeptWithTheirEmission(t *testing.T) {
	r := newRig(t, spending+"emit: {once: 1m}")
	alert := r.send("Payment", pay(11)).Emitted[0]
	repeat := r.send("Payment", pay(1)).Receipts[0].ID
	trail, err := r.Trail(context.Background(), alert.ID)
	r.must(err)
	if len(trail.Suppressed) != 1 || trail.Suppressed[0].EventID != repeat {
		t.Fatalf("it has suppressed %+v, want event %d", trail.Suppressed, repeat)
	}
}

func TestRetentionSparesWhatAStoppedStrategyNeedsAndRemembersIDs(t *testing.T) {
	text := strings.Replace(spending, "id: ID", "id: ID\nretention: 1h", 1)
	r := newRig(t, text)
	const first = `{"ID":"1","Card":"a","Amount":6}`
	r.send("Payment", first)
	r.must(r.Stop("ops", "Spending"))
	r.send("Payment", pay(7))
	r.wait(2 * time.Hour)
	r.change(text)
	r.must(r.Expire(context.Background()))
	r.expect("Payment", "Amount", "7")
	again := r.send("Payment", first)
	same(t, "a repeat", []any{again.Receipts[0].Status, again.Incomplete}, []any{event.Duplicate, []string{"Spending"}})
	r.must(r.Continue("ops", "Spending"))
	r.wait(0)
	r.expect("Spending", "Total", "13")
	same(t, "accepted, by the ledger", r.stats().Events["Payment"][event.Accepted], 2)
}

func TestTheProjectsRowsChangeOnlyWhereItsFileHas(t *testing.T) {
	two := strings.Replace(spending, "{Card: a, Limit: 10}", "{Card: a, Limit: 10}, {Card: b, Limit: 1}, {Card: c, Limit: 1}", 1)
	r := newRig(t, two)
	r.setLimit(`{"Card":"a","Limit":20}`)
	r.change(strings.Replace(two, "{Card: b, Limit: 1}, {Card: c, Limit: 1}", "{Card: b, Limit: 2}", 1))
	table, err := r.Table("Limits")
	r.must(err)
	rows, _, err := r.Rows(table, nil, 10)
	r.must(err)
	same(t, "rows", rows, "[[a 20] [b 2]]")
	r.send("Payment", pay(15), `{"Card":"c","Amount":5}`, `{"Card":"b","Amount":3}`)
	r.expect("Spending", "Card", "b")
}

const repeats = `---
kind: strategy
name: Repeats
from: Spending
key: Card
steps:
  - {window: landmark, aggregate: {Alerts: count()}}
`

func TestWarmingLeavesOutWhatAStoppedStrategyHasYetToEmit(t *testing.T) {
	r := newRig(t, spending)
	r.send("Payment", pay(11))
	r.must(r.Stop("ops", "Spending"))
	r.send("Payment", pay(1))
	r.change(spending + repeats)
	r.must(r.Continue("ops", "Spending"))
	r.wait(0)
	r.expect("Repeats", "Alerts", "2")
}

func TestANewFieldOfATableUndoesNoWrite(t *testing.T) {
	r := newRig(t, spending)
	r.setLimit(`{"Card":"a","Limit":20}`)
	r.change(strings.Replace(spending, "Limit: int}", `Limit: int, Note: "string?", Tier: {type: string, default: plain}}`, 1))
	table, err := r.Table("Limits")
	r.must(err)
	rows, _, err := r.Rows(table, nil, 10)
	r.must(err)
	same(t, "rows", rows, "[[a 20 null plain]]")
}

func TestRetentionSparesTheRowsThatAStoppedStrategyWillSee(t *testing.T) {
	text := strings.Replace(perMinute, "id: ID", "id: ID\nretention: 1h", 1) + `---
kind: strategy
name: Over
from: PerMinute
steps:
  - {lookup: Limits, key: Card, as: Own}
  - filter: Total > Own.Limit
`
	r := newRig(t, text)
	r.send("Payment", pay(11))
	r.must(r.Stop("ops", "Over"))
	r.wait(2 * time.Hour)
	r.setLimit(`{"Card":"a","Limit":20}`)
	r.change(text)
	r.must(r.Expire(context.Background()))
	r.expect("Payment", "Amount")
	r.must(r.Continue("ops", "Over"))
	r.wait(0)
	r.expect("Over", "Total", "11")
}

func TestCountsGoOnThroughEveryKindOfChange(t *testing.T) {
	text := spending + "emit: {once: 1m}\n" + repeats
	for name, change := range map[string]func(*rig){
		"threshold": func(r *rig) { r.crash(strings.Replace(text, "Total > Own.Limit", "Total > 1000", 1)) },
		"window":    func(r *rig) { r.crash(strings.Replace(text, "1h", "2h", 1)) },
		"rebuild":   func(r *rig) { r.options.Rebuild = true; r.change(text) },
		"upstream": func(r *rig) {
			r.change(strings.NewReplacer("Total > Own.Limit", "Total > 1000", "landmark", "sliding, size: 9").Replace(text))
		},
	} {
		r := newRig(t, text)
		for range 2 {
			r.change(text)
			r.send("Payment", pay(11), pay(1))
			r.wait(time.Minute)
		}
		change(r)
		r.crash(text)
		s, down := r.strategy("Spending"), r.strategy("Repeats")
		same(t, name, []uint64{s.In, s.Emitted, s.Outcomes[strategy.Suppressed], down.Emitted, down.Done, down.Missed}, "[4 2 2 2 2 0]")
	}
}

func TestAStoppedStrategyThatReadsOtherEventsKnowsItsLag(t *testing.T) {
	text := spending + "---\nkind: event\nname: Refund\nfields: {Card: string, Amount: int}\n"
	r := newRig(t, text)
	r.send("Payment", pay(1), pay(1), pay(1))
	r.send("Refund", pay(1))
	r.must(r.Stop("ops", "Spending"))
	r.send("Refund", pay(1))
	r.change(strings.Replace(text, "from: Payment", "from: Refund", 1))
	s := r.strategy("Spending")
	same(t, "offered, done, lag", []uint64{s.Offered, s.Done, s.Lag}, "[2 1 1]")
}

func TestAShadowsCountGoesOnThroughAChange(t *testing.T) {
	text := spending + "shadow: true\n"
	r := newRig(t, text)
	r.send("Payment", pay(11), pay(1))
	r.crash(strings.Replace(text, "1h", "2h", 1))
	same(t, "emitted", r.strategy("Spending").Emitted, 2)
}
