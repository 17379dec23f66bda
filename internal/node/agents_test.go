package node_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/agent"
	"example.com/eddy/internal/node"
)

const telling = payments + `
kind: event
name: Told
fields: {Amount: int, Limit: "int?"}
---
kind: agent
name: Tell
trigger: Payment
when: Amount > 0
retry: [5s, 1m]
do:
  - {lookup: Limits, key: Card, as: Own}
  - {publish: Told, fields: {Amount: -Amount}}
  - handler: Tell
  - {publish: Told, fields: {Amount: Amount, Limit: Own.Limit}}
`

func failFor(card string) func(*agent.Call) (node.Answer, error) {
	return func(call *agent.Call) (node.Answer, error) {
		if call.Events[0].ReferenceValue() == card {
			return node.Answer{}, errDown
		}
		return node.Answer{}, nil
	}
}

func TestAFailingDeliveryHoldsUpOnlyItsReference(t *testing.T) {
	r := newRig(t, telling)
	r.answer = failFor("a")
	first := r.send("Payment", pay(1), pay(2), pay(0), `{"Card":"b","Amount":3}`).Receipts[0].ID
	r.expect("Told", "Amount", "-1", "-3", "3")
	r.wait(time.Hour)
	same(t, "counts", r.agent("Tell"), node.AgentCounts{In: 4, Done: 1, Skipped: 1, Pending: 1, Failed: 1, Retries: 3})
	failed, err := r.Deliveries("Tell", true, 0, 10)
	r.must(err)
	same(t, "failed", []any{len(failed), failed[0].ID, failed[0].Error}, []any{1, first, errDown})

	r.setLimit(`{"Card":"a","Limit":20}`)
	r.answer = nil
	r.crash(telling)
	_, err = r.Retry("ops", "Tell", node.AllFailed)
	r.must(err)
	r.expect("Told", "Amount", "-1", "-3", "3", "1", "-2", "2")
	r.expect("Told", "Limit", "null", "null", "null", "10", "null", "20") // A retry resumes with the row that it had.
	trail, err := r.Trail(context.Background(), first)
	r.must(err)
	var states []node.State
	for _, a := range trail.Attempts {
		states = append(states, a.State)
	}
	same(t, "trail", states, "[pending retrying retrying failed pending done]")
}

func TestDismissingLetsTheNextGo(t *testing.T) {
	r := newRig(t, telling)
	r.answer = failFor("a")
	receipts := r.send("Payment", pay(1), pay(2)).Receipts
	if _, err := r.Dismiss("ops", "Tell", receipts[1].ID); !errors.Is(err, node.ErrConflict) {
		t.Fatalf("dismissing one that waits gave %v", err)
	}
	r.answer = nil
	_, err := r.Dismiss("ops", "Tell", receipts[0].ID)
	r.must(err)
	r.wait(time.Hour)
	r.expect("Told", "Amount", "-1", "-2", "2")
	same(t, "counts", r.agent("Tell"), node.AgentCounts{In: 2, Done: 1, Dismissed: 1, Retries: 1})
}

func TestDeliveriesOutliveTheirAgent(t *testing.T) {
	r := newRig(t, telling)
	r.answer = failFor("a")
	r.send("Payment", pay(1))
	r.change(payments)
	r.answer = nil
	r.wait(time.Hour)
	same(t, "pending", r.agent("Tell").Pending, 1)
	r.change(telling)
	r.expect("Told", "Amount", "-1", "1")
}

func TestALoopOfAgentsFailsVisibly(t *testing.T) {
	r := newRig(t, payments+`
kind: strategy
name: Echo
from: Payment
steps: []
---
kind: agent
name: Again
trigger: Echo
do: [{publish: Payment}]
`)
	r.send("Payment", pay(1))
	same(t, "payments", len(r.accepted("Payment")), 1+agent.MaxDepth)
	failed, err := r.Deliveries("Again", true, 0, 10)
	r.must(err)
	if len(failed) != 1 || !strings.Contains(failed[0].Error, "over 32") {
		t.Fatalf("failed: %+v", failed)
	}
}

func TestAWhenThatOverflowsIsNotTakenForFalse(t *testing.T) {
	r := newRig(t, strings.Replace(telling, "Amount > 0", "Amount * Amount > 0", 1))
	r.send("Payment", pay(1<<40))
	r.wait(time.Hour)
	same(t, "failed", r.agent("Tell").Failed, 1)
	r.change(telling)
	_, err := r.Retry("ops", "Tell", node.AllFailed)
	r.must(err)
	same(t, "done", r.agent("Tell").Done, 1)
}

const gathering = payments + `
kind: event
name: Review
fields: {Size: int}
---
kind: agent
name: Gather
trigger: Payment
bundle: {by: Card, max: 3, after: 1h}
do: [{publish: Review, fields: {Size: len(bundle)}}]
`

func TestBundlesEndAtTheirSizeOrTimeOrWhenTheirKeyChanges(t *testing.T) {
	r := newRig(t, gathering)
	r.send("Payment", pay(1), pay(2), pay(3))
	r.wait(30 * time.Minute)
	r.send("Payment", pay(4))
	r.crash(gathering)
	r.wait(time.Hour - 1)
	r.expect("Review", "Size", "3")
	r.wait(1)
	r.send("Payment", pay(5), pay(6))
	r.change(strings.Replace(gathering, "by: Card", "by: Amount", 1))
	r.expect("Review", "Size", "3", "1", "2")
	same(t, "counts", r.agent("Gather"), node.AgentCounts{In: 6, Done: 6})
}

const remote = `
kind: connection
name: Core
http: {url: "http://127.0.0.1:1"}
---
kind: table
name: Owners
key: Card
connection: Core
path: /cards/{Card}
fields: {Card: string, Owner: string}
---
kind: event
name: Payment
id: ID
fields: {ID: string, Card: string}
enrich:
  - {lookup: Owners, key: Card, as: First, required: true}
  - {lookup: Owners, key: First.Owner, as: Second}
  - let: {Top: Second.Owner}
`

func TestAnEventInErrorGoesOnOnceWhenItIsSentAgain(t *testing.T) {
	r := newRig(t, remote)
	r.answer = func(*agent.Call) (node.Answer, error) { return node.Answer{}, errDown }
	const payment = `{"ID":"1","Card":"a"}`
	failed := r.send("Payment", payment).Receipts[0]
	same(t, "first", []any{failed.Status, failed.Messages},
		[]any{event.Errored, []string{"enrich, step 1 (lookup): the table Owners has not answered: the service is down"}})
	r.answer = func(call *agent.Call) (node.Answer, error) {
		key := call.Question.Values[0]
		return node.Answer{Row: []event.Value{key, event.StringValue(fmt.Sprint("over ", key))}}, nil
	}
	same(t, "a repeat", r.send("Payment", payment).Receipts[0].Status, event.Duplicate)

	resend := func() error {
		s := r.submission("Payment", payment)
		s.Replaces = failed.ID
		_, err := r.Submit(context.Background(), node.Request{Submissions: []node.Submission{s}, Actor: "ops"})
		return err
	}
	r.must(resend())
	if err := resend(); !errors.Is(err, node.ErrConflict) {
		t.Fatalf("sending it again twice gave %v", err)
	}
	r.expect("Payment", "Top", "over over a")
	r.must(r.Tallies(event.Beginning, event.End, func(tally *node.Tally) bool {
		same(t, "tally", []any{tally.Counts, tally.Resolved}, "[[1 1 0 1] 1]")
		return true
	}))
}

func TestAnEventIsNoDuplicateOfOneThatItHasReplaced(t *testing.T) {
	r := newRig(t, remote)
	r.answer = func(*agent.Call) (node.Answer, error) { return node.Answer{}, errDown }
	const payment = `{"ID":"1","Card":"a"}`
	last := r.send("Payment", payment).Receipts[0]
	r.answer = func(call *agent.Call) (node.Answer, error) {
		return node.Answer{Row: []event.Value{call.Question.Values[0], event.StringValue("b")}}, nil
	}
	var statuses []event.Status
	for _, correction := range []string{`{"ID":"1"}`, `{"ID":"1","Card":[]}`, payment} {
		s := r.submission("Payment", correction)
		s.Replaces = last.ID
		last = r.submit(node.Request{Submissions: []node.Submission{s}}, "Payment").Receipts[0]
		statuses = append(statuses, last.Status)
	}
	same(t, "statuses", statuses, "[rejected rejected accepted]")
}

func TestALookupThatKeepsMissingRunsOutOfRetries(t *testing.T) {
	plain, _, _ := strings.Cut(remote, "enrich:")
	r := newRig(t, plain+`---
kind: agent
name: Tell
trigger: Payment
retry: [5s, 1m]
do: [{lookup: Owners, key: Card, as: Own, required: true}, {handler: Tell}]
`)
	r.send("Payment", `{"ID":"1","Card":"a"}`)
	r.wait(time.Hour)
	same(t, "counts", r.agent("Tell"), node.AgentCounts{In: 1, Failed: 1, Retries: 3})
}

func TestARetryUnderChangedActionsRepeatsNoneAndSkipsNone(t *testing.T) {
	const publish, handler = "  - {publish: Told, fields: {Amount: Amount}}\n", "  - handler: Tell\n"
	head, _, _ := strings.Cut(telling, "  - {lookup")
	for actions, want := range map[string]string{
		handler: "[Tell]", "  - handler: New\n" + publish + handler: "[New Tell]", publish + publish + handler: "[]",
	} {
		r := newRig(t, head+publish+handler)
		r.answer = failFor("a")
		r.send("Payment", pay(1))
		id := r.calls[0].ID
		r.answer, r.calls = nil, nil
		r.change(head + actions)
		r.wait(time.Hour)
		r.expect("Told", "Amount", "1")
		var called []string
		for _, call := range r.calls {
			called = append(called, call.Action.Handler.Value)
			same(t, "it has the first id", call.ID == id, call.Action.Handler.Value == "Tell")
		}
		same(t, "calls", called, want)
		same(t, "failed", r.agent("Tell").Failed == 1, called == nil)
	}
}

func TestWhatAHandlerPublishesInVainFailsItsDelivery(t *testing.T) {
	r := newRig(t, strings.Replace(telling, "name: Told\n", "name: Told\nvalidate: [{check: Amount != 0, message: It is zero}]\n", 1))
	r.answer = func(*agent.Call) (node.Answer, error) {
		return node.Answer{Publish: []node.Submission{r.submission("Told", `{"Amount":0}`), r.submission("Told", `{"Amount":7}`)}}, nil
	}
	r.send("Payment", pay(1))
	r.wait(time.Hour)
	failed, err := r.Deliveries("Tell", true, 0, 10)
	r.must(err)
	if len(failed) != 1 || !strings.Contains(failed[0].Error, "It is zero") {
		t.Fatalf("failed: %+v", failed)
	}
	_, err = r.Retry("ops", "Tell", node.AllFailed)
	r.must(err)
	r.expect("Told", "Amount", "-1", "7", "1")
	same(t, "calls, done", []any{len(r.calls), r.agent("Tell").Done}, "[1 1]")
}

func TestAnAgentThatNoLongerBundlesPassesOverNoEvent(t *testing.T) {
	bundling := strings.Replace(telling, "retry:", "bundle: {by: Card, max: 3}\nretry:", 1)
	r := newRig(t, bundling)
	r.answer = failFor("b")
	const other = `{"Card":"b","Amount":9}`
	r.send("Payment", other, other, other, pay(1), pay(2))
	r.answer = nil
	r.change(telling)
	r.wait(time.Hour)
	r.expect("Told", "Amount", "-9", "-1", "1", "-2", "2")
	same(t, "counts", r.agent("Tell"), node.AgentCounts{In: 5, Done: 2, Failed: 3, Retries: 2})
}

func TestABundleEndsBeforeItIsTooLargeToStore(t *testing.T) {
	r := newRig(t, strings.Replace(gathering, "max: 3, ", "", 1), func(o *node.Options) { o.Simulation.CheckpointBytes = 1 << 20 })
	for range 40 {
		r.submit(node.Request{}, "Payment", fmt.Sprintf(`{"Card":"%s","Amount":1}`, strings.Repeat("a", 2<<10)))
	}
	r.expect("Review", "Size", "32")
}

func TestWhatAnAgentWritesOfASensitiveFieldStaysSensitive(t *testing.T) {
	r := newRig(t, strings.Replace(telling, "Amount: int, At", "Amount: {type: int, sensitive: true}, At", 1)+`
  - {upsert: Limits, fields: {Card: Card, Limit: Amount}}
`)
	r.send("Payment", pay(5))
	table, err := r.Table("Limits")
	r.must(err)
	rows, _, err := r.Rows(table, nil, 1)
	r.must(err)
	same(t, "the row", table.Schema.Masked(rows[0]), "[a ***]")
	same(t, "the event", r.accepted("Told")[1].Masked().Data, "[*** ***]")
}
