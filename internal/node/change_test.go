package node_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"example.com/eddy/internal/node"
	"example.com/eddy/internal/project"
)

const totals = `
kind: event
name: Payment
retention: 1h
fields: {Card: string, Amount: int}
---
kind: strategy
name: Totals
from: Payment
key: Card
steps:
  - {window: landmark, aggregate: {Ever: sum(Amount)}}
  - {window: sliding, size: 10m, aggregate: {Lately: sum(Amount)}}
  - filter: Lately > 0
emit: {fields: {Ever: Ever, Lately: Lately}}
`

func edited(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

func (r *rig) pay(amount string) { r.t.Helper(); r.send("Payment", `{"Card":"a","Amount":`+amount+`}`) }

// expireOldPayment leaves a journal that lacks a payment of 100, and has one of 20.
func expireOldPayment(t *testing.T) *rig {
	r := newRig(t, totals)
	r.pay("100")
	r.wait(2 * time.Hour)
	r.pay("20")
	r.change(totals)
	r.must(r.Expire(t.Context()))
	r.expect("Payment", "Amount", "20")
	return r
}

func TestAnUnchangedStepKeepsWhatRetentionHasRemoved(t *testing.T) {
	r := expireOldPayment(t)
	r.wait(20 * time.Minute)
	plan, err := r.Plan(parse(t, edited(totals, "10m", "1d")))
	r.must(err)
	same(t, "the notes", plan.Notes, []string{"Totals reaches further back than Payment events are kept, so its warming may be partial"})
	revision := r.apply(edited(totals, "10m", "1d"))
	same(t, "the effects", revision.Effects, []node.Effect{
		{Strategy: "Totals", Fate: node.Warmed, KeptSteps: []int{1}, WarmedSteps: []int{2}, PartialFrom: r.now().Add(-20 * time.Minute)},
	})
	r.crash(edited(totals, "10m", "1d"))
	r.pay("3")
	r.expect("Totals", "Ever", "100", "120", "123")
	r.expect("Totals", "Lately", "100", "20", "23")
}

func TestAThresholdOnAPathKeepsEveryWindow(t *testing.T) {
	for _, steps := range []string{
		"split: {A: [{window: landmark, aggregate: {N: count()}}, {filter: N > 5}], B: [{window: sliding, size: 2, aggregate: {N: count()}}]}",
		"join: {secondary: [{window: tumbling, size: 2, aggregate: {M: count()}}], primary: [{window: landmark, aggregate: {N: count()}}, {filter: N > 5}]}\n    take: {M: M}",
	} {
		head, _, _ := strings.Cut(totals, "  - {window")
		text := head + "  - " + steps + "\n"
		same(t, steps, newRig(t, text).apply(edited(text, "> 5", "> 6")).Effects, []node.Effect{{Strategy: "Totals", Fate: node.Kept, KeptSteps: []int{1}}})
	}
}

func TestAWarmingReadsOnlyWhatItsWindowsReach(t *testing.T) {
	recent := edited(totals, "{window: landmark, aggregate: {Ever: sum(Amount)}}", "let: {Ever: 0}", "key: Card", "key: Card\nlateness: 1m")
	r := newRig(t, recent)
	for _, amount := range []string{"1", "2", "4", "8", "16", "32", "64", "128"} {
		r.wait(time.Hour)
		r.pay(amount)
	}
	r.apply(edited(recent, "10m", "90m"))
	s := r.strategy("Totals")
	same(t, "the events read, done and missed", []uint64{s.Steps[0].In, s.Done, s.Missed}, []uint64{4, 8, 0})
	r.pay("256")
	r.expect("Totals", "Lately", "1", "2", "4", "8", "16", "32", "64", "128", "448")
}

func TestAChangeSaysWhenKeptStateWasBuiltUnderAnotherLateness(t *testing.T) {
	revision := newRig(t, totals).apply(edited(totals, "key: Card", "key: Card\nlateness: 1m"))
	same(t, "the effects", revision.Effects, []node.Effect{{Strategy: "Totals", Fate: node.Kept, KeptSteps: []int{1, 2}, Retimed: true}})
}

func TestAWarmingIsPartialOnlyIfWhatIsGoneCouldMatter(t *testing.T) {
	r := expireOldPayment(t)
	r.wait(59 * time.Minute)
	r.pay("1")
	recent := edited(totals, "{window: landmark, aggregate: {Ever: sum(Amount)}}", "let: {Ever: 0}", "key: Card", "key: Card\nlateness: 1m")
	same(t, "a window of 10m", r.apply(recent).Effects[0].PartialFrom == 0, true)
	same(t, "a window of 3h", r.apply(edited(recent, "10m", "3h")).Effects[0].PartialFrom == 0, false)
}

func TestAnUnchangedStepStaysAsARestartLeftIt(t *testing.T) {
	r := newRig(t, totals)
	r.pay("100")
	r.must(r.Restart("test", "Totals"))
	r.pay("20")
	r.apply(edited(totals, "10m", "1d"))
	r.pay("3")
	r.expect("Totals", "Ever", "100", "20", "23")
}

func TestRealAlertsGoOnSuppressingAfterAnyEditAndACrash(t *testing.T) {
	once := edited(totals, "emit: {", "emit: {once: 1h, ")
	for name, text := range map[string]string{"kept": edited(once, "> 0", "> 1"), "warmed": edited(once, "landmark,", "sliding, size: 9,")} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, once)
			r.pay("1")
			r.apply(text)
			r.crash(text)
			r.pay("5")
			r.wait(time.Hour)
			r.pay("7")
			r.expect("Totals", "Lately", "1", "7")
			same(t, "the count", r.strategy("Totals").Emitted, 2)
		})
	}
}

func TestTheOldVersionAnswersUntilTheNewHasCaughtUp(t *testing.T) {
	r := newRig(t, totals)
	r.pay("1")
	r.wait(20 * time.Minute)
	paid := false
	r.applyWhile(edited(totals, "10m", "1d"), func() {
		if !paid {
			r.pay("2")
			_, err := r.Apply(t.Context(), node.Change{Project: r.Project()})
			same(t, "a second change is a conflict", errors.Is(err, node.ErrConflict), true)
		}
		paid = true
	})
	r.pay("4")
	r.expect("Totals", "Lately", "1", "2", "7")
}

func TestACancelledChangeLeavesNoTrace(t *testing.T) {
	r := newRig(t, totals)
	r.pay("1")
	r.wait(20 * time.Minute)
	ctx, cancel := context.WithCancel(t.Context())
	_, err := r.Apply(ctx, node.Change{Project: parse(t, edited(totals, "10m", "1d")), Progress: func(node.Progress) { cancel() }})
	same(t, "the error", err, context.Canceled)
	r.pay("2")
	r.expect("Totals", "Lately", "1", "2")
	same(t, "the revision", r.Edition().Revision, 1)
}

func TestAStrategyThatIsStoppedWhileItsSuccessorWarmsMissesNothing(t *testing.T) {
	r := newRig(t, totals)
	r.pay("1")
	r.wait(20 * time.Minute)
	stopped := false
	r.applyWhile(edited(totals, "10m", "1d"), func() {
		if !stopped {
			r.must(r.Stop("test", "Totals"))
			r.pay("2")
		}
		stopped = true
	})
	same(t, "the lag", r.strategy("Totals").Lag, 1)
	r.must(r.Continue("test", "Totals"))
	r.wait(time.Second)
	r.expect("Totals", "Lately", "1", "3")
}

func TestAFieldCannotTakeATypeThatWouldLoseStoredValues(t *testing.T) {
	r := newRig(t, totals)
	r.apply(edited(totals, "Card: string", "Card: bool")) // Nothing is stored yet.
	r.apply(totals)
	r.pay("1")
	_, err := r.Apply(t.Context(), node.Change{Project: parse(t, edited(totals, "Card: string", "Card: int"))})
	if mistakes, _ := errors.AsType[project.Diagnostics](err); len(mistakes) != 1 || !strings.Contains(mistakes[0].Message, "have Card as string") {
		t.Fatalf("got %v", err)
	}
	wider := edited(totals, "Amount: int", "Amount: decimal, Fee: int?", "retention: 1h\n", "")
	plan, err := r.Plan(parse(t, wider))
	r.must(err)
	same(t, "the notes", plan.Notes, []string{
		"stored Payment events have no Fee: warming and backtests read it from the bytes that were sent, and it is null or has its default where those lack it",
	})
	r.apply(wider)
	r.pay("0.5")
	r.expect("Totals", "Ever", "1", "1.5")
}

func TestWhatWasDecodedBeforeAChangeIsTakenOnlyIfItsEventIsTheSame(t *testing.T) {
	r := newRig(t, totals)
	submit := func(text string) error {
		s := r.submission("Payment", `{"Card":"a","Amount":1}`)
		r.apply(text)
		_, err := r.Submit(t.Context(), node.Request{Submissions: []node.Submission{s}})
		return err
	}
	r.must(submit("kind: event\nname: First\n---" + totals))
	same(t, "the error", submit(edited(totals, "Amount: int", "Amount: {type: int, min: 5}")), node.ErrChanged)
	r.expect("Totals", "Ever", "1")
}

func TestAnEventHasTheRevisionOfItsMoment(t *testing.T) {
	r := newRig(t, totals)
	r.pay("1")
	r.apply(edited(totals, "> 0", "> 1"))
	r.pay("1")
	for i, alert := range r.accepted("Totals") {
		p, err := r.ProjectAt(r.Edition().RevisionAt(alert.ID))
		r.must(err)
		same(t, "the filter", p.Strategy("Totals").Steps[2].Filter.Value, []string{"Lately > 0", "Lately > 1"}[i])
	}
	versions, err := r.Versions("strategy", "Totals")
	r.must(err)
	same(t, "the versions", versions, []node.Version{{Kind: "strategy", Name: "Totals", Number: 1, Revision: 1}, {Kind: "strategy", Name: "Totals", Number: 2, Revision: 2}})
}

func TestNewFieldsOfStoredEventsAreAsTheyWouldHaveBeen(t *testing.T) {
	const limits = "kind: table\nname: Limits\nkey: Card\nfields: {Card: string, Limit: int}\nrows: [{Card: a, Limit: 1000}]\n---"
	wider := limits + edited(totals, "Amount: int}", "Amount: int, Fee: int}\nenrich: [{lookup: Limits, key: Card, as: L}, {let: {Cost: L.Limit + (Fee ?? 0)}}]")
	costs := edited(wider, "Ever: sum(Amount)", "Ever: sum(Cost)")
	for name, change := range map[string]func(*rig){
		"at once":        func(r *rig) { r.apply(costs) },
		"in two changes": func(r *rig) { r.apply(wider); r.apply(costs) },
		"at a start":     func(r *rig) { r.change(costs) },
	} {
		for _, stopped := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", stopped ", stopped), func(t *testing.T) {
				r := newRig(t, limits+totals)
				r.send("Payment", `{"Card":"a","Amount":1,"Fee":1}`)
				if stopped {
					r.must(r.Stop("test", "Totals"))
				}
				r.setLimit(`{"Card":"a","Limit":200}`)
				r.send("Payment", `{"Card":"a","Amount":1,"Fee":2}`, `{"Card":"a","Amount":1}`)
				r.setLimit(`{"Card":"a","Limit":30}`)
				change(r)
				r.must(r.Continue("test", "Totals"))
				r.wait(time.Second)
				r.crash(costs)
				r.send("Payment", `{"Card":"a","Amount":1,"Fee":4}`)
				if stopped {
					r.expect("Totals", "Ever", "1", "1203", "1403", "1437")
				} else {
					r.expect("Totals", "Ever", "1", "2", "3", "1437")
				}
			})
		}
	}
}
