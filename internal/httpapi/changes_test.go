package httpapi

import (
	"encoding/json"
	"strings"
	"testing"
)

func (r *rig) source(kind, name string) string {
	var d Definition
	r.must(json.Unmarshal([]byte(r.get("/v1/definitions/"+kind+"/"+name).is(200).text), &d))
	return d.Source
}

// changeOf asks for one edit. An empty source deletes.
func changeOf(kind, name, source string, base uint64) string {
	body, _ := json.Marshal(ChangeRequest{Comment: "why", Edits: []BasedEdit{{Edit{Kind: kind, Name: name, Source: source, Delete: source == ""}, base}}})
	return string(body)
}

func (r *rig) threshold(to string, base uint64) string {
	return changeOf("strategy", "Large", "kind: strategy\nname: Large\nfrom: Payment\nsteps:\n  - filter: Amount > "+to+"\nemit:\n  fields: {Amount: Amount}\n", base)
}

func TestAChangeIsAVersionThatCanBeRolledBack(t *testing.T) {
	const large = "/v1/definitions/strategy/Large"
	r := newRig(t)
	r.as("author", "POST /v1/changes?dryRun=true", r.threshold("200", 1)).is(200, "state", "planned", "effects.0.fate", "kept")
	r.as("author", "POST /v1/changes?wait=true", r.threshold("200", 1)).is(200, "state", "applied", "edits.0.version", "2", "id", "1")
	r.post(payments+"?wait=true", payment("a", 150)).is(202, "emitted", "[]")

	r.post("/v1/changes", r.threshold("300", 1)).is(409).says("author has changed it in version 2")
	r.post("/v1/changes", r.threshold("300", 0)).is(409)
	r.post("/v1/changes", r.threshold("200", 2)).is(422).says("changes nothing")
	r.post("/v1/changes", r.threshold("Amout", 2)).is(422, "mistakes.0.name", "Large", "mistakes.0.line", "5")
	r.get(large+"/versions").is(200, "versions.0.author", "author", "versions.0.comment", "why", "versions.0.change", "1").says("+  - filter: Amount > 200")

	r.post(large+"/rollback?wait=true", `{"version":1,"base":2}`).is(200, "state", "applied")
	r.post(payments+"?wait=true", payment("b", 150)).is(202, "emitted.0.data.Amount", "150")
	r.post("/v1/changes?wait=true", changeOf("strategy", "Large", "", 3)).is(200, "effects.0.fate", "dropped")
	r.get(large).is(404)
	r.post("/v1/changes", r.threshold("300", 3)).is(409).says("deleted it in version 4")
	r.post(large+"/rollback?wait=true", `{"version":2,"base":4}`).is(200, "edits.0.action", "add", "edits.0.version", "5")
	r.get("/v1/changes?limit=1").is(200, "changes.0.id", "4", "next", "4")
}

func TestWhatIsInUseCannotBeDeleted(t *testing.T) {
	r := newRig(t)
	r.get("/v1/definitions/strategy/Swiped").is(200, "usages.0.name", "Tell", "usages.0.how", "trigger")
	r.get("/v1/definitions/table/Cards").is(200, "usages.0.name", "Swipe", "usages.0.how", "lookup")
	r.post("/v1/changes", changeOf("event", "Payment", "", 1)).is(409).says("used by strategy Large, strategy Trial")
	r.post("/v1/changes", changeOf("strategy", "Swiped", "", 1)).is(409).says("used by agent Tell")
	r.post("/v1/changes", changeOf("strategy", "Larg", "", 0)).is(404).says("Large")
}

func TestACopyStandsOnItsOwn(t *testing.T) {
	r := newRig(t)
	r.post("/v1/definitions/event/Payment/copy?wait=true", `{"name":"Refund"}`).is(200, "state", "applied").says(`type: Refund`)
	r.post("/v1/definitions/strategy/Large/copy?wait=true", `{"name":"Larger","shadow":true}`).is(200, "state", "applied")
	r.get("/v1/strategies/Larger").is(200, "shadow", "true", "emits", "Larger")
	r.post("/v1/definitions/strategy/Large/copy", `{"name":"Larger"}`).is(409)
	r.post("/v1/definitions/strategy/Large/copy", `{"name":"Tick"}`).is(409)
	r.post("/v1/definitions/strategy/Large/copy", `{"name":"X\nshadow: true"}`).is(422)
}

func TestAViewerSeesNoDataInDefinitions(t *testing.T) {
	r := newRig(t)
	for _, change := range []string{
		changeOf("table", "Cards", r.source("table", "Cards")+"  - {Card: SECRET-3, Tier: gold}\n", 1),
		changeOf("test", "t", "kind: test\nname: t\nsteps:\n  - send: Swipe\n    data: {Code: SECRET, Card: 4111-SECRET-1, Amount: 1}\n", 0),
		changeOf("strategy", "One", "kind: strategy\nname: One\nfrom: Swipe\nsteps:\n  - filter: Card == \"SECRET\"\n", 0),
		`{"comment":"c","edits":[{"kind":"table","name":"F","base":0,"source":"{kind: table, name: F, key: A, fields: {A: string}, file: f.csv}","rows":"{\"A\":\"SECRET\"}"}]}`,
	} {
		r.post("/v1/changes?wait=true", change).is(200, "state", "applied")
	}
	for _, path := range []string{
		"/v1/definitions", "/v1/definitions/table/Cards", "/v1/definitions/table/Cards/versions", "/v1/definitions/table/F/versions",
		"/v1/definitions/test/t/versions", "/v1/changes/1", "/v1/changes/2", "/v1/changes/3", "/v1/changes/4",
	} {
		r.as("operator", "GET "+path, "").is(200).says("SECRET")
		if text := r.as("viewer", "GET "+path, "").is(200).text; strings.Contains(text, "SECRET") {
			t.Errorf("%s shows a viewer %s", path, text)
		}
	}
}

func TestAViewerSeesNoValueThatMeetsASensitiveField(t *testing.T) {
	r := newRig(t)
	const head = "kind: strategy\nname: One\nfrom: Swipe\nsteps:\n"
	for base, steps := range []string{
		"  - filter: >\n      Card in [\n        'SECRET',\n        \"SECRET\"]\n",
		"  - let: {C: Card}\n  - filter: C == \"a \\\" SECRET\" or C == string(411100)\n",
		"  # SECRET\n  - filter: Amount > 5 # SECRET\n# SECRET\n",
		"  - filter: 'event.externalId == ''SECRET'' '\n",
	} {
		r.post("/v1/changes?wait=true", changeOf("strategy", "One", head+steps, uint64(base))).is(200, "state", "applied")
	}
	checked := r.source("event", "Swipe") + "validate: [{check: Card != \"SECRET\", message: Blocked}]\n"
	r.post("/v1/changes?wait=true", changeOf("event", "Swipe", checked, 1)).is(200, "state", "applied")
	for _, path := range []string{"/v1/definitions", "/v1/definitions/strategy/One/versions", "/v1/changes/1", "/v1/changes/2", "/v1/changes/3", "/v1/changes/4"} {
		r.as("operator", "GET "+path, "").is(200).says("SECRET")
		shown := r.as("viewer", "GET "+path, "").is(200)
		if shown.says("from: Swipe"); strings.Contains(shown.text, "SECRET") || strings.Contains(shown.text, "411100") {
			t.Errorf("%s shows a viewer %s", path, shown.text)
		}
	}
	for _, path := range []string{"/v1/changes", "/v1/changes/5"} {
		if text := r.as("viewer", "GET "+path, "").is(200).text; strings.Contains(text, "SECRET") {
			t.Errorf("%s shows a viewer %s", path, text)
		}
	}
	r.as("viewer", "GET /v1/definitions/strategy/Large", "").is(200, "source", r.source("strategy", "Large"))
}

func TestFourEyes(t *testing.T) {
	r := newRig(t)
	r.fourEyes = true
	r.redefine("", "")
	token := func(name string) string {
		return r.post("/v1/tokens", `{"name":"`+name+`","role":"author"}`).is(201).at("secret")
	}
	laptop := token("Author+laptop")
	first := r.as("author", "POST /v1/changes", r.threshold("200", 1)).is(200, "state", "waiting")
	second := r.as("author", "POST /v1/changes", r.threshold("300", 1)).is(200, "state", "waiting")
	approval := func(of string) string { return `{"digest":"` + of + `"}` }
	r.get("/v1/definitions/strategy/Large").is(200, "version", "1")
	for _, secret := range []string{"author", laptop, token("made-for-this")} {
		r.as(secret, "POST /v1/changes/1/approve", approval(first.at("digest"))).is(403)
	}
	r.as(laptop, "GET /v1/changes/1", "").is(200, "allowed", "[cancel]")
	r.as("operator", "GET /v1/changes/1", "").is(200, "allowed", "[]")
	r.get("/v1/changes/1").is(200, "allowed", "[approve reject]")
	r.post("/v1/changes/1/cancel", "").is(403).says("reject it instead")
	r.as(laptop, "POST /v1/changes/1/reject", "{}").is(403).says("cancel it instead")
	r.post("/v1/changes/1/approve", approval(second.at("digest"))).is(409).says("another digest")
	r.post("/v1/changes/1/approve?wait=true", approval(first.at("digest"))).is(200, "state", "applied", "approver", "admin")
	r.post("/v1/changes/1/approve", approval(first.at("digest"))).is(409)
	r.post("/v1/changes/2/approve", approval(second.at("digest"))).is(409).says("started from version 1")
	r.post("/v1/changes/2/reject", `{"comment":"stale"}`).is(200, "state", "rejected", "error", "stale")
	r.post("/v1/definitions/strategy/Large/rollback", `{"version":1,"base":2}`).is(200, "state", "waiting")
	r.post("/v1/definitions/strategy/Large/copy", `{"name":"Other"}`).is(200, "state", "waiting")
	r.post("/v1/changes/3/cancel", "").is(200, "state", "cancelled")
	r.post("/v1/changes/1/cancel", "").is(409)
	r.get("/v1/changes?state=waiting").is(200, "changes.*.id", "[4]")
	r.get("/v1/changes?state=open").is(200, "changes.*.id", "[4]", "changes.0.edits.0.name", "Other", "changes.0.edits.0.after", absent)
	audit := r.get("/v1/audit")
	for _, action := range []string{"approval.on", "change.submit", "change.approve", "change.reject", "change.cancel", "definition.change"} {
		audit.says(action)
	}
}

func TestAWarmingShowsOnItsStrategies(t *testing.T) {
	r := newRig(t)
	r.slowChanges.Store(true)
	wider := changeOf("strategy", "Hourly", strings.Replace(r.source("strategy", "Hourly"), "1h", "2h", 1), 1)
	r.post("/v1/changes", wider).is(200, "state", "warming", "progress.done", "0", "effects.0.warmedSteps", "[1]")
	r.get("/v1/strategies/Hourly").is(200, "state", "running", "warming.change", "1")
	r.get("/v1/strategies/Large").is(200, "warming", absent)
	r.get("/v1/changes?state=open").is(200, "changes.*.id", "[1]")
	r.post("/v1/changes/1/cancel", "").is(200, "state", "cancelled", "endedBy", "admin")
	r.get("/v1/strategies").is(200, "warming", absent)
	r.get("/v1/definitions/strategy/Hourly").is(200, "version", "1")
}

func TestAMissingPartIsNamedForFormsAndFilesAlike(t *testing.T) {
	r := newRig(t)
	r.post("/v1/changes", changeOf("agent", "A", "kind: agent\nname: A\n", 0)).
		is(422, "mistakes.0.message", "an agent needs the events that it runs for (trigger) and at least one action (do)")
	r.post("/v1/changes", changeOf("table", "T", "kind: table\nname: T\n", 0)).
		is(422, "mistakes.0.message", "a table needs at least one field (fields) and what identifies a row (key)")
}
