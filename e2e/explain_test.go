package e2e

import (
	"encoding/json"
	"net/http"
	"testing"
)

const spending = `kind: event
name: Pay
id: ID
time: At
reference: Who
fields: {ID: string, Who: string, Amount: {type: decimal, min: 0}, At: time}
---
kind: table
name: Limits
key: Who
fields: {Who: string, Limit: {type: decimal, column: Daily limit}, Since: {type: time, format: "%d/%m/%Y", optional: true}}
`

const overLimit = `---
kind: strategy
name: Over
from: Pay
key: Who
steps:
  - {lookup: Limits, key: Who, as: Own}
  - {window: sliding, size: 1d, aggregate: {Total: sum(Amount)}, label: Today}
  - filter: Total > Own.Limit
emit: {fields: {Total: Total}, once: 1h}
`

const spent = "ID;Who;Amount;At\n1;c01;60;2026-03-04 10:00\n2;c01;50.5;2026-03-04 11:00\n3;c01;1;2026-03-04 11:30\n4;c01;-1;2026-03-04 12:00\n"

func TestExplainAnAlertAndASilence(t *testing.T) {
	t.Parallel()
	s := serve(t, file(t, "bank.yaml", spending+overLimit), t.TempDir())
	defer s.stop()
	s.call(http.MethodPost, "/v1/tables/Limits/rows", `{"Who":"c01","Daily limit":100}`)
	s.client("send", file(t, "pay.csv", spent)).ends(3)
	s.call(http.MethodPost, "/v1/tables/Limits/rows", `{"Who":"c01","Daily limit":5000}`)
	var all struct{ Events []struct{ EventID string } }
	s.get("/v1/events", &all)
	id := func(i int) string { return all.Events[i].EventID }
	for i, texts := range [][]string{
		{"Over, version 1: stopped", "steps.2 filter: stopped\n      Total > Own.Limit, with ", "Total=60"},
		{"Over, version 1: emitted", "it emitted Over: event " + id(2)},
		{"Emitted by Over, version 1", `"Limit":100`, "sliding 1d (2026-03-03T11:00:00Z, 2026-03-04T11:00:00Z], 2 rows",
			"event " + id(0) + "  2026-03-04T10:00:00Z  Amount=60", "Total=110.5", "suppressed a repeat at 2026-03-04T11:30:00Z, for event " + id(3)},
		{"Over, version 1: suppressed", "emission of 2026-03-04T11:00:00Z"},
		{"it was rejected"},
	} {
		got := s.client("explain", id(i)).ends(0).stdout.String()
		t.Log(got)
		for _, text := range texts {
			wantText(t, got, text)
		}
	}
	var answer struct{ Alert struct{ Replay string } }
	must(t, json.Unmarshal([]byte(s.client("explain", id(2), "--json").ends(0).stdout.String()), &answer))
	wantEqual(t, "the replay", answer.Alert.Replay, "key")
	s.client("explain", "999999").ends(1, "there is no event 999999")
	s.client("explain", id(0), "--strategy", "Under").ends(1, `no strategy "Under"`)
}

func TestTryAnUnsavedStrategy(t *testing.T) {
	t.Parallel()
	s := serve(t, file(t, "bank.yaml", spending), t.TempDir())
	defer s.stop()
	s.call(http.MethodPost, "/v1/tables/Limits/rows", `{"Who":"c01","Daily limit":100,"Since":"03/04/2020"}`)
	args := []string{"trial", "Over", file(t, "pay.csv", spent), "--advance", "1h", "--draft", file(t, "draft.yaml", overLimit)}
	got := s.client(args...).ends(0).stdout.String()
	t.Log(got)
	for _, text := range []string{"pay.csv:3: event 2, accepted", "Total=110.5", "emit: suppressed", "pay.csv:5: event 5, rejected", "1 event emitted"} {
		wantText(t, got, text)
	}
	wantEqual(t, "the events stored", s.stat("events", "Pay", "received"), "0")

	test := s.client(append(args, "--test")...).ends(0).stdout.String()
	t.Log(test)
	wantText(t, test, "- {Total: 110.5}")
	succeed(t, eddy(t, "test", file(t, "tested.yaml", spending+overLimit+test)))

	args[len(args)-1] = file(t, "draft.yaml", overLimit+"ordered: true\n")
	wantText(t, s.client(args...).ends(0).stdout.String(), "event 1, accepted\n  1 event now held for the watermark")

	args[len(args)-1] = file(t, "draft.yaml", overLimit+"lateness: soon\n")
	s.client(args...).ends(1, "draft.yaml:11:11")
}

func TestATrialKnowsWhichEventItsStrategyReads(t *testing.T) {
	t.Parallel()
	const more = `---
{kind: event, name: Login, fields: {Who: string}}
---
{kind: strategy, name: Paid, from: Pay}
---
{kind: strategy, name: Any, from: [Paid, Login]}
`
	s := serve(t, file(t, "bank.yaml", spending+more), t.TempDir())
	defer s.stop()
	payments, draft := file(t, "pay.csv", spent), file(t, "draft.yaml", "{kind: strategy, name: Large, from: Paid, steps: [{filter: Amount > 55}]}")
	wantText(t, s.client("trial", "Paid", payments).ends(0).stdout.String(), "3 events emitted")
	wantText(t, s.client("trial", "Large", payments, "--draft", draft).ends(0).stdout.String(), "4 events emitted")
	s.client("trial", "Any", payments).ends(2, "say which event it holds")

	bare := file(t, "login.yaml", "{kind: event, name: Login, csv: {header: false}, fields: {Who: string}}")
	wantText(t, s.client("trial", "Any", "Login="+file(t, "logins.csv", "ann\nbob\n"), "--draft", bare).ends(0).stdout.String(), "2 events emitted")
}
