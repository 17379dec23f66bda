package httpapi

import (
	"archive/tar"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

func TestAStrategyIsStoppedContinuedAndRestarted(t *testing.T) {
	r := newRig(t)
	r.get("/v1/strategies").is(200, "strategies.*.name", "[Large Trial Swiped Hourly]", "strategies.1.shadow", "true")
	r.post("/v1/strategies/Large/stop", "").is(200, "state", "stopped", "message", "stopped by admin")
	id := r.post(payments, payment("1", 200)+payment("2", 1)).id()
	r.get("/v1/events/"+id).is(200, "strategies.0.state", "pending")
	r.post("/v1/strategies/Large/continue", "").is(200)
	r.until(func() bool { return r.get("/v1/strategies/Large").at("state") == "running" })
	r.get("/v1/strategies/Large").is(200, "from", "[Payment]", "counts.emitted", "1", "steps.0.in", "2", "steps.0.out", "1", "progress.done", "2")
	r.post("/v1/strategies/Large/stop", "").is(200)
	r.post(payments, payment("3", 200))
	r.post("/v1/strategies/Large/restart", "").is(200, "state", "running", "progress", "map[done:2 missed:1 offered:3 pending:0]")
	r.post("/v1/strategies/Larg/stop", "").is(404).says("did you mean Large?")
	actions := r.walk("operator", "/v1/audit?limit=3", "entries.*.action")
	if want := []string{"strategy.restart", "strategy.stop", "strategy.continue", "strategy.stop"}; !slices.Equal(actions[:4], want) {
		t.Errorf("the audit log has %v", actions)
	}
}

func TestAdvanceClosesABatchAndWhatFollowsIsLate(t *testing.T) {
	r := newRig(t)
	r.post("/v1/streams/Tick", "At,Desk\n2026-01-01 10:00,d\n2026-01-01 10:30,d\n2026-01-01 10:31,").is(202)
	r.get("/v1/strategies/Hourly").is(200, "timing.ordered", "true", "timing.live", "false").says("advance")
	r.post("/v1/advance", `{"to":"2200-01-01"}`).is(422).says("future")
	r.post("/v1/advance", `{}`).is(422)
	r.post("/v1/strategies/Hourly/advance", `{"to":"2026-01-01 10:45"}`, "Content-Type", "application/x-www-form-urlencoded").is(200, "counts.emitted", "0")
	r.post("/v1/advance", `{"to":"2026-01-02"}`).is(200, "strategies.3.counts.emitted", "1", "strategies.3.counts.noKey", "1")
	r.get("/v1/events?event=Hourly").is(200, "events.*.data.Ticks", "[2]")
	late := r.post("/v1/streams/Tick", "At,Desk\n2026-01-01 10:10,d\n2026-01-01 10:20,d")
	r.get("/v1/events?outcome=late&strategy=Hourly").is(200, "events.*.eventId", late.at("results.*.eventId"))
	r.get("/v1/events?outcome=late&strategy=Large").is(200, "events", "[]")
	r.get("/v1/events/"+late.id()).is(200, "strategies.0.notes.0.outcome", "late")
	if got := r.walk("viewer", "/v1/strategies/Hourly/notes?outcome=late&limit=1", "notes.*.time"); !slices.Equal(got, []string{"2026-01-01T10:20:00Z", "2026-01-01T10:10:00Z"}) {
		t.Errorf("the notes are at %v", got)
	}
	r.get("/v1/strategies/Hourly/notes").is(422)
}

// failDeliveries leaves a failed delivery for each of the two cards.
func (r *rig) failDeliveries() (ids []string) {
	r.post(swipes, swipe("SECRET-a", goodCard, 200)+swipe("SECRET-b", "4111-SECRET-2", 200)).is(202)
	r.until(func() bool { return r.get("/v1/agents").at("agents.0.failed") == "2" })
	return r.walk("viewer", "/v1/agents/Tell/deliveries?status=failed&limit=1", "deliveries.*.id")
}

func TestFailedDeliveriesAreRetriedOrDismissed(t *testing.T) {
	for _, all := range []bool{false, true} {
		r := newRig(t)
		ids := r.failDeliveries()
		r.get("/v1/agents/Tell/deliveries").is(200, "deliveries.*.state", "[failed failed]", "deliveries.0.eventIds.0", ids[0]).says("receiver is down")
		r.post("/v1/agents/Tell/deliveries/0/dismiss", "").is(404) // It must not mean all.
		r.post("/v1/agents/Tel/retry", "").is(404)
		r.receiverUp.Store(true)
		if all {
			r.post("/v1/agents/Tell/deliveries/"+ids[0]+"/dismiss", "").is(200, "deliveries", "1")
			r.post("/v1/agents/Tell/retry", "").is(200, "deliveries", "1")
		} else {
			r.post("/v1/agents/Tell/deliveries/"+ids[0]+"/retry", "").is(200, "deliveries", "1")
			r.post("/v1/agents/Tell/dismiss", "").is(200, "deliveries", "1")
		}
		r.until(func() bool { return r.get("/v1/agents").at("agents.0.done") == "1" })
		r.get("/v1/stats").is(200, "agents.Tell", "map[dismissed:1 done:1 failed:0 in:2 pending:0 retries:2 skipped:0]")
		r.post("/v1/agents/Tell/deliveries/"+ids[0]+"/retry", "").is(404)
	}
}

func TestTableRows(t *testing.T) {
	const rows = "/v1/tables/Limits/rows"
	r := newRig(t)
	r.get("/v1/tables").is(200, "tables.*.name", "[Cards Limits]", "tables.1.key", "[Account Year]")
	r.post(rows, "account;year;limit\na,b;2026;1,5\nc;2026;2").is(200, "rows", "2", "existed", "0")
	r.post(rows, `[{"Account":"c","Year":2026,"Limit":9007199254740993},{"Account":"d","Year":2027,"Limit":4}]`).is(200, "existed", "1")
	r.post(rows, `{"Account":"e","Year":1,"Limit":1}`+"\n\n"+`{"Year":"x","Limit":1}`+"\n{oops").
		is(422, "errors.*.location", "[row 2, on line 3 row 2, on line 3 row 3, on line 4]").says("nothing was written")
	if got := r.walk("viewer", rows+"?limit=2", "rows.*.Limit"); !slices.Equal(slices.Sorted(slices.Values(got)), []string{"1.5", "4", "9007199254740993"}) {
		t.Errorf("the rows have %v", got)
	}
	r.as("viewer", "GET "+rows+"?key=a,b&key=2026", "").is(200, "rows.*.Limit", "[1.5]")
	r.get(rows+"?key=z&key=2026").is(200, "rows", "[]")
	r.get(rows + "?key=a").is(422).says("Account, Year")
	r.get(rows + "?after=AAAA").is(422)
	r.as("operator", "DELETE "+rows, "").is(422)
	r.as("operator", "DELETE "+rows+"?key=a,b&key=2026", "").is(200, "existed", "1")
	r.as("operator", "DELETE "+rows, "Year,Account\n2026,c\n2026,z").is(200, "rows", "2", "existed", "1")
	r.get(rows).is(200, "rows.*.Account", "[d]")
	r.get("/v1/tables/Limit/rows").is(404).says("did you mean Limits?")
}

func TestTokens(t *testing.T) {
	r := newRig(t)
	secret := r.post("/v1/tokens", `{"name":"risk@bank","role":"viewer"}`).is(201, "role", "viewer", "revoked", "false").at("secret")
	r.as(secret, "GET /v1/session", "").is(200, "name", "risk@bank")
	r.post("/v1/tokens", `{"name":"risk@bank","role":"admin"}`).is(409)
	for _, bad := range []string{`{"name":"a/b","role":"admin"}`, `{"name":"eddy","role":"admin"}`, `{"name":"b","role":"root"}`, `{"name":"b","role":"viewer","source":"s"}`} {
		r.post("/v1/tokens", bad).is(422)
	}
	r.as("admin", "DELETE /v1/tokens/risk@bank", "").is(204)
	r.as(secret, "GET /v1/session", "").is(401)
	r.as("admin", "DELETE /v1/tokens/admin", "").is(409)
	if list := r.get("/v1/tokens").is(200, "tokens.5.revoked", "true"); strings.Contains(list.text+r.get("/v1/audit").text, secret) {
		t.Error("a secret is shown a second time")
	}
}

// A brokenWriter takes one write and fails the next.
type brokenWriter struct{ *httptest.ResponseRecorder }

func (w brokenWriter) Write(b []byte) (int, error) {
	if w.Body.Len() > 0 {
		return 0, io.ErrShortWrite
	}
	return w.ResponseRecorder.Write(b)
}

func TestABackupIsWholeOrCutOff(t *testing.T) {
	r := newRig(t)
	r.post(payments, payment("1", 5))
	files := 0
	for archive := tar.NewReader(strings.NewReader(r.get("/v1/backup").is(200).text)); ; files++ {
		if _, err := archive.Next(); errors.Is(err, io.EOF) && files > 0 {
			break
		} else if err != nil {
			t.Fatal(err)
		}
	}
	defer func() {
		if err, _ := recover().(error); !errors.Is(err, http.ErrAbortHandler) {
			t.Errorf("a backup that failed midway ended with %v", err)
		}
	}()
	r.api.ServeHTTP(brokenWriter{httptest.NewRecorder()}, r.request("admin", "GET /v1/backup", nil))
}

func TestMetrics(t *testing.T) {
	r := newRig(t)
	r.post(payments+"?source=unbounded", payment("1", 200))
	r.post("/v1/events", `{"eventType":"unbounded"}`)
	r.get("/unbounded")
	metrics := r.get("/metrics").is(200).says(
		`eddy_events_total{event="Payment",status="accepted"} 1`, `eddy_events_total{event="(unknown)",status="rejected"} 1`,
		`eddy_strategy_emitted_total{strategy="Large"} 1`, `eddy_agent_failed_events{agent="Tell"} 0`, "eddy_disk_free_bytes ",
		`eddy_http_requests_total{code="202",operation="sendPayloads"} 1`, "eddy_ready 1", "go_goroutines ")
	if strings.Contains(metrics.text, "unbounded") {
		t.Error("a sender has chosen a label")
	}
}

func TestAnInsertReplacesNoRow(t *testing.T) {
	r := newRig(t)
	const rows = "/v1/tables/Limits/rows"
	row := func(account, limit string) string {
		return `{"Account":"` + account + `","Year":2026,"Limit":` + limit + "}\n"
	}
	r.post(rows+"?onlyNew=true", row("a", "1")).is(200, "existed", "0")
	r.post(rows+"?onlyNew=true", row("a", "2")).is(409).says("a row with this key exists")
	r.post(rows+"?onlyNew=true", row("b", "3")+row("a", "4")).is(409).says("row 2")
	r.post(rows+"?onlyNew=true", row("c", "5")+row("c", "6")).is(409).says("row 2")
	r.get(rows).is(200, "rows.*.Limit", "[1]")
}
