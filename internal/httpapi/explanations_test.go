package httpapi

import (
	"encoding/json"
	"strings"
	"testing"

	"example.com/eddy/internal/checked"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/scenario"
)

const holders = `kind: strategy
name: Holders
from: Swipe
key: Card
steps:
  - {lookup: Cards, key: Card, as: Row}
  - let: {Tag: Code + "!"}
  - {window: sliding, size: 5, aggregate: {Codes: list(Code), Total: sum(Amount)}}
  - {join: {primary: [], secondary: []}, take: {Same: Tag}}
  - filter: Tag != "" and Total > 5
`

func TestExplanationsAreMasked(t *testing.T) {
	r := newRig(t)
	r.redefine("kind: agent", holders+"---\nkind: agent")
	r.post(swipes, swipe("SECRET-a", goodCard, 1)+swipe("SECRET-b", goodCard, 200)+swipe("SECRET-b", goodCard, 1)+swipe("SECRET-c", "SECRET-x", 1))
	for _, id := range r.walk("admin", "/v1/events?limit=100", "events.*.eventId") {
		r.as("operator", "GET /v1/events/"+id+"/explanation", "").is(200).says("SECRET")
		if got := r.as("viewer", "GET /v1/events/"+id+"/explanation", "").is(200); strings.Contains(got.text, "SECRET") {
			t.Error(got.text)
		}
	}
	explain := func(query string) reply {
		return r.as("viewer", "GET /v1/events/"+r.get("/v1/events?"+query).at("events.0.eventId")+"/explanation", "")
	}
	explain("event=Holders").is(200, "alert.turns.0.key", "***", "alert.turns.0.steps.3.events.*.values.Amount", "[1 200]", "alert.turns.0.steps.1.lookup.row.Tier", "gold")
	explain("event=Swiped&order=desc").is(200, "alert.deliveries.*.state", "[pending failed]")
	explain("status=duplicate").is(200, "strategies", "[]").says("it is a duplicate of event")
	explain("status=error").says("its enrichment failed")
}

func TestAnExplanationMasksAFilterAsItsStrategyIs(t *testing.T) {
	r := newRig(t)
	r.redefine("steps: []", `steps: [{filter: Card == "SECRET-watched"}]`)
	path := "GET /v1/events/" + r.post(swipes, swipe("a", goodCard, 1)).id() + "/explanation"
	r.as("operator", path, "").is(200, "strategies.0.turns.0.steps.1.expression", `Card == "SECRET-watched"`)
	got := r.as("viewer", path, "").is(200, "strategies.0.message", `at steps.0 (filter), Card == "***" is not true`)
	if strings.Contains(got.text, "SECRET") {
		t.Error(got.text)
	}
}

func TestAnExplanationMasksAFilterOnAnAlias(t *testing.T) {
	r := newRig(t)
	r.redefine("steps: []", `steps: [{let: {C: Card}}, {filter: C == "SECRET-watched"}]`)
	path := "GET /v1/events/" + r.post(swipes, swipe("a", goodCard, 1)).id() + "/explanation"
	if got := r.as("viewer", path, "").is(200, "strategies.0.turns.0.steps.2.expression", `C == "***"`); strings.Contains(got.text, "SECRET") {
		t.Error(got.text)
	}
}

func TestAnOldVersionIsMaskedAsTodaysIs(t *testing.T) {
	r := newRig(t)
	id := r.post(payments, `{"ID":"1","Account":"a","Amount":777.125}`).id()
	r.redefine("Amount: {type: decimal,", "Amount: {sensitive: true, type: decimal,")
	for _, id := range []string{id, r.get("/v1/events?event=Large").at("events.0.eventId"), r.get("/v1/events?shadow=true").at("events.0.eventId")} {
		r.get("/v1/events/"+id+"/explanation").says("777.125", `"outcome":"emitted","message":"it emitted`, `"replay":"event"`)
		if got := r.as("viewer", "GET /v1/events/"+id+"/explanation", "").is(200); strings.Contains(got.text, "777.125") {
			t.Error(got.text)
		}
	}
}

func trialStep(text string) (step TrialStep) {
	if err := json.Unmarshal([]byte(text), &step); err != nil {
		panic(err)
	}
	return step
}

func TestATrialRunsThroughUpstreamAndGivesATestThatPasses(t *testing.T) {
	r := newRig(t)
	r.post("/v1/tables/Cards/rows", `{"Card":"4111-live","Tier":"silver"}`).is(200)
	request := TrialRequest{Strategy: "Tiers", Edits: []Edit{{Kind: "strategy", Name: "Tiers", Source: `kind: strategy
name: Tiers
from: Swiped
key: Card
steps:
  - {lookup: Cards, key: Card, as: Row}
  - {window: tumbling, size: 1m, aggregate: {Tiers: list(Row.Tier), Mean: avg(Amount), Spread: stddev(Amount), Span: 'last(duration("90m"))', Empty: 'last("")'}}
`}}, Steps: each([]string{
		`{"send":"Swipe","data":{"Code":"a: \"1\" 😀","Card":"4111-live","Amount":1}}`,
		`{"rows":"Cards","data":{"Card":"4111-live","Tier":"null"}}`,
		`{"send":"Swipe","data":{"Code":"b","Card":"4111-live","Amount":2}}`,
		`{"send":"Swipe","data":{"Code":"b","Card":"4111-live","Amount":2}}`,
		`{"send":"Swipe","data":{"Code":"c","Card":"none","Amount":2}}`,
		`{"send":"Swipe"}`,
		`{"advance":"2 minutes"}`,
	}, trialStep)}
	got := r.as("operator", "POST /v1/trials", jsonText(request)).is(200,
		"steps.*.status", "[accepted <nil> accepted duplicate error rejected <nil>]", "steps.0.turns.*.strategy", "[Swiped Tiers]",
		"steps.0.turns.1.steps.*.outcome", "[passed passed held]", "steps.6.turns.0.steps.0.total", "2",
		"steps.6.emitted.0.data.Tiers", "[silver null]", "steps.6.emitted.0.data.Mean", "1.5", "now", "2026-01-01T00:02:00Z")
	r.get("/v1/events").is(200, "events", "[]")
	r.get("/v1/tables/Cards/rows?key=4111-live").says("silver")

	test := got.at("test")
	live := r.node.Project()
	p, _, err := checked.With(live, append(live.Definitions(),
		project.Definition{Kind: "strategy", Name: "Tiers", Source: request.Edits[0].Source}, project.Definition{Kind: "test", Name: "trial of Tiers", Source: test}))
	r.must(err)
	if failures := scenario.Run(p, p.Tests[0]); len(failures) > 0 || !strings.Contains(test, "Mean: 1.5") || strings.Contains(test, "#") {
		t.Errorf("%v\n%s", failures, test)
	}

	for step, want := range map[string]string{
		`{}`: "one of send", `{"send":"Swip"}`: "Swipe", `{"advance":"-1s"}`: "cannot advance", `{"rows":"Cards","data":{}}`: "no row of Cards",
	} {
		request.Steps = []TrialStep{trialStep(step)}
		r.post("/v1/trials", jsonText(request)).is(422).says("steps[0]", want)
	}
	request.Edits[0].Source += "  - filter: Nope\n"
	r.post("/v1/trials", jsonText(request)).is(422, "mistakes.0.line", "8")
}

func TestATrialsTestHoldsNoSecretOfALiveRow(t *testing.T) {
	r := newRig(t)
	r.redefine("Limit: decimal}", "Limit: {type: decimal, sensitive: true}}")
	r.post("/v1/tables/Limits/rows", `{"Account":"a","Year":2026,"Limit":424242}`).is(200)
	got := r.post("/v1/trials", jsonText(TrialRequest{Strategy: "Own", Steps: []TrialStep{trialStep(`{"send":"Payment","data":` + payment("1", 5) + `}`)}, Edits: []Edit{
		{Kind: "strategy", Name: "Own", Source: "kind: strategy\nname: Own\nfrom: Payment\nsteps: [{lookup: Limits, key: [Account, 2026], as: Row}]"},
	}})).is(200, "steps.0.emitted.0.data.Row.Limit", "424242")
	if test := got.at("test"); strings.Contains(test, "424242") || !strings.Contains(test, "{Account: a, Year: 2026, Limit: 0}") {
		t.Error(test)
	}
}

func BenchmarkCheck(b *testing.B) {
	r := newRig(b)
	for i := 0; b.Loop(); i++ {
		r.post("/v1/check", jsonText(Draft{[]Edit{{Kind: "strategy", Name: "Holders", Source: holders + "# " + jsonText(i)}}})).is(200)
	}
}
