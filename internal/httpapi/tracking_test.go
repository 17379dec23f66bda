package httpapi

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/eddy/internal/intake"
	"example.com/eddy/internal/node"
)

// walk returns what a path leads to in every page of a list.
func (r *rig) walk(secret, list, path string) (all []string) {
	r.t.Helper()
	for after := ""; after != absent; {
		page := r.as(secret, "GET "+list+"&after="+after, "").is(200)
		items := strings.Fields(strings.Trim(page.at(path), "[]"))
		if len(items) == 0 && after != "" {
			r.t.Errorf("%s: a next led to an empty page", list)
		}
		all, after = append(all, items...), page.at("next")
	}
	return all
}

func TestSearchByEachFilter(t *testing.T) {
	r := newRig(t)
	r.post(payments+"?source=s", "ID,Account,Amount,At\n1,a,5,2026-01-01\n2,b,600,2026-01-02\n3,b,x,2026-01-03\n1,a,5,2026-01-04").is(207)
	r.post("/v1/events", `{"eventType":"Lost","externalId":"4","referenceValue":"b"}`).is(422)
	for query, want := range map[string]string{
		"event=Payment": "[1 2 3 1]", "event=Payment&order=desc": "[1 3 2 1]", "status=rejected": "[3 4]", "status=duplicate": "[1]",
		"externalId=3": "[3]", "reference=b&source=s": "[2 3]", "reference=b&status=rejected": "[3 4]", "event=(unknown)": "[4]",
		"source=s&from=2026-01-02&to=2026-01-04": "[2 3]", "unresolved=true": "[3 4]", "source=nobody": "[]",
	} {
		r.get("/v1/events?"+query).is(200, "events.*.externalId", want, "next", absent)
	}
	r.get("/v1/events?shadow=true").is(200, "events.*.event", "[Trial]")
	r.get("/v1/events?event=Trial").is(200, "events", "[]")
	for _, query := range []string{
		"staus=rejected", "status=lost", "limit=0", "after=x", "from=03/04/2026", "from=2026-02-01&to=2026-01-01",
		"strategy=Large", "unresolved=true&status=accepted", "outcome=late&shadow=true",
	} {
		r.get("/v1/events?" + query).is(422)
	}
	r.get("/v1/events?event=Paymnt").is(404).says("did you mean Payment?")
	r.get("/v1/events?outcome=late&strategy=Larg").is(404).says("did you mean Large?")
}

func TestPagesHoldEveryEventOnce(t *testing.T) {
	r, random := newRig(t), rand.New(rand.NewPCG(1, 2))
	var all, unresolved []string
	for i := range 40 {
		kind := random.IntN(4)
		id := r.post(swipes, [...]string{swipe(fmt.Sprint(i), goodCard, 1), swipe(fmt.Sprint(i), "none", 1), "{}", "{}"}[kind]).id()
		if all = append(all, id); kind == 3 {
			all = append(all, r.post("/v1/events/"+id+"/resend", swipe(fmt.Sprint(i), goodCard, 1)).is(202).id())
		} else if kind != 0 {
			unresolved = append(unresolved, id)
		}
	}
	for query, want := range map[string][]string{"event=Swipe": all, "unresolved=true": unresolved} {
		for _, order := range []string{"asc", "desc"} {
			for _, limit := range []int{1, 3, len(want), 1000} {
				if got := r.walk("viewer", fmt.Sprintf("/v1/events?%s&order=%s&limit=%d", query, order, limit), "events.*.eventId"); !slices.Equal(got, want) {
					t.Errorf("%s, %s, %d a page: got %v, want %v", query, order, limit, got, want)
				}
			}
			slices.Reverse(want)
		}
	}
}

func TestATrailLeadsFromReceptionToDelivery(t *testing.T) {
	r := newRig(t)
	r.receiverUp.Store(true)
	sent := `{"Code":"1","Card":"` + goodCard + `","Amount":200,"Spare":true}`
	id := r.post(swipes, sent).id()
	alert := r.get("/v1/events/"+id).is(200, "madeBy", "sender", "raw", sent, "enrichment.Holder.Tier", "gold",
		"strategies", "[map[notes:[] state:done strategy:Swiped]]", "caused.*.event", "[Swiped]").at("caused.0.eventId")
	r.get("/v1/events/"+alert).is(200, "madeBy", "strategy", "cause", id, "raw", absent, "deliveries.0.agent", "Tell").says(`"state":"done"`)
	r.get("/v1/events/"+r.post(payments, "{\"ID\":\"\xff\"}").id()).is(200, "status", "rejected", "rawBase64", "eyJJRCI6Iv8ifQ==", "externalId", absent)
	for _, id := range []string{"0", "x", "999999", "18446744073709551615"} {
		r.get("/v1/events/" + id).is(404)
	}
}

func TestAnEventIsCorrectedOnce(t *testing.T) {
	r := newRig(t)
	first := r.post(payments+"?source=s&channel=file", "Amount;Account;ID\nfive;a;1").is(422).id()
	second := r.post("/v1/events/"+first+"/resend", "").is(422).says("five").id()
	r.post("/v1/events/"+first+"/resend", "600;a;1").is(409)
	r.post("/v1/events/"+second+"/resend", "600;a;1\n600;a;2").is(400).says("exactly one")
	third := r.post("/v1/events/"+second+"/resend?wait=true", "600;a;1").is(202, "emitted.*.event", "[Large]").id()
	r.post("/v1/events/"+third+"/resend", "").is(409)
	r.get("/v1/events/"+second).is(200, "replaces", first, "replacedBy", third)
	r.get("/v1/events/"+third).is(200, "source", "s", "channel", "file", "data.Amount", "600", "time", r.get("/v1/events/"+first).at("time"))
	r.get("/v1/audit").is(200, "entries.0.action", "event.resend", "entries.0.actor", "admin", "entries.0.target", second)
}

func TestResendByFilter(t *testing.T) {
	r := newRig(t)
	csv := "Amount\tID\tAccount\nfive\tbad\ta\n"
	for i := range 2*resendEvents + 1 {
		csv += fmt.Sprintf("2000000\t%d\ta\n", i)
	}
	r.post(payments+"?source=s", csv).is(422)
	r.post(payments+"?source=other", payment("1", 2000000)).is(422)
	r.post(swipes, swipe("1", "new", 1)).is(202, "error", "1")
	r.post("/v1/resend?source=s", "").is(200, "matched", "514", "unreadable", "514", "rejected", "0")
	r.redefine("max: 1000000", "max: 3000000")
	r.post("/v1/resend", `{"source":"s"}`).is(422)
	r.post("/v1/resend?source=s&dryRun=true", "").is(200, "matched", "514", "unreadable", "1", "accepted", "0")
	r.post("/v1/resend?source=s", "").is(200, "matched", "514", "unreadable", "1", "accepted", "513")
	r.post("/v1/resend?status=error", "").is(200, "matched", "1", "error", "1")
	r.post("/v1/tables/Cards/rows", `{"Card":"new","Tier":"gold"}`).is(200)
	r.post("/v1/resend?event=Swipe", "").is(200, "matched", "1", "accepted", "1")
	r.get("/v1/events?unresolved=true").is(200, "events.*.externalId", "[bad 1]")
	r.get("/v1/reconciliation").is(200, "total.outstanding", "2", "total.resolved", "515")
}

func TestAnUnknownTypeIsTakenOnceItIsDeclared(t *testing.T) {
	r := newRig(t)
	r.post("/v1/events", `{"eventType":"Login","data":{"User":"u"}}`).is(422)
	r.redefine("kind: event", "kind: event\nname: Login\nfields: {User: string}\n---\nkind: event")
	r.post("/v1/resend?event=(unknown)", "").is(200, "accepted", "1")
	r.get("/v1/events?event=Login").is(200, "events.*.data.User", "[u]")
}

func TestReconciliation(t *testing.T) {
	r := newRig(t)
	r.post("/v1/strategies/Large/stop", "").is(200)
	r.post(payments+"?source=core", payment("1", 5)+payment("1", 5)+payment("2", 0)).is(207)
	r.post("/v1/events?source==cmd", `{"eventType":"Lost"}`).is(422)
	day := r.get("/v1/reconciliation").is(200, "total.received", "4", "total.outstanding", "2",
		"strategies.0", "map[done:0 missed:0 name:Large offered:1 pending:1]", "agents.0.name", "Tell").at("rows.0.day")
	r.get("/v1/reconciliation?event=Payment&source=core&from=2026-01-01").is(200, "rows.*.event", "[Payment]",
		"total", "map[accepted:1 duplicate:1 error:0 outstanding:1 received:3 rejected:1 resolved:0]")
	r.get("/v1/reconciliation?to=2026-01-01").is(200, "rows", "[]", "total.received", "0")
	r.get("/v1/reconciliation?from=2026-01-01T10:00:00Z").is(422).says("whole days")
	r.get("/v1/reconciliation?format=csv").is(200).says("day,source,event,received,", ",'=cmd,(unknown),1,0,0,1,0,0,1\n", day+",")
	r.get("/v1/reconciliation?format=csv&part=strategies").is(200).says("\nLarge,1,0,1,0\n")
	r.get("/v1/reconciliation?format=csv&part=agents").is(200).says("\nTell,0,0,0,0,0,0\n")
}

type tail struct {
	*rig
	lines *bufio.Scanner
	id    string // The last that was received.
}

func (r *rig) tail(secret, query string, headers ...string) *tail {
	response, err := r.server.Client().Do(r.request(secret, "GET /v1/tail?"+query, nil, headers...))
	r.must(err)
	r.t.Cleanup(func() { response.Body.Close() })
	return &tail{rig: r, lines: bufio.NewScanner(response.Body)}
}

// next returns the next event, or a reply without a status at the end.
func (t *tail) next() reply {
	for t.lines.Scan() {
		if id, ok := strings.CutPrefix(t.lines.Text(), "id: "); ok {
			t.id = id
		} else if data, ok := strings.CutPrefix(t.lines.Text(), "data: "); ok {
			return reply{t: t.t, call: "the tail", status: 200, text: data}
		}
	}
	t.must(t.lines.Err())
	return reply{t: t.t, call: "the tail"}
}

func TestATailMissesNothingAndResumes(t *testing.T) {
	r := newRig(t)
	r.post(payments, payment("old", 1))
	live := r.tail("viewer", "event=Payment")
	var body strings.Builder
	for i := range 2*tailEvents + 1 {
		body.WriteString(payment(fmt.Sprint(i), 200))
	}
	r.post(payments, body.String())
	for i := range 2*tailEvents + 1 {
		live.next().is(200, "externalId", fmt.Sprint(i), "status", "accepted")
	}
	r.post(payments, payment("new", 0))
	r.tail("viewer", "event=Payment&after=0", "Last-Event-ID", live.id).next().is(200, "externalId", "new", "status", "rejected")
	r.tail("viewer", "after=0").next().is(200, "externalId", "old")
	r.get("/v1/tail?after=99999999").is(422)
}

func TestATailEnds(t *testing.T) {
	r := newLimitedRig(t, func(l *limits, _ *node.Options) { l.tails, l.heartbeat = 2, time.Millisecond })
	revoked, drained := r.tail("viewer", ""), r.tail("operator", "")
	for beats := 0; beats < 3 && drained.lines.Scan(); {
		beats += strings.Count(drained.lines.Text(), ": heartbeat")
	}
	r.get("/v1/tail").is(429)
	r.as("admin", "DELETE /v1/tokens/viewer", "").is(204)
	r.post(payments, payment("1", 1))
	revoked.next().is(0)
	drained.next().is(200)
	r.api.Drain()
	drained.next().is(0)
	r.as("", "GET /readyz", "").is(503)
}

func TestATailThatStallsIsCut(t *testing.T) {
	r := newLimitedRig(t, func(l *limits, o *node.Options) { l.tails, l.stall, o.Store.Small = 1, 500*time.Millisecond, false })
	// More than the buffers of a connection hold.
	large := `{"At":"2026-01-01","Desk":"` + strings.Repeat("d", 900<<10) + `"}`
	submissions, err := r.api.decoder().Payloads("Tick", []byte(strings.Repeat(large+"\n", 24)), new(Dialect{Header: true}).dialect(), intake.Sender{})
	r.must(err)
	_, err = r.node.Submit(t.Context(), node.Request{Submissions: submissions})
	r.must(err)
	response, err := r.server.Client().Do(r.request("viewer", "GET /v1/tail?after=0", nil))
	r.must(err)
	defer response.Body.Close()
	r.must(r.api.tails.Acquire(t.Context(), 1))
	if _, err := io.Copy(io.Discard, response.Body); err == nil {
		t.Error("the tail ended as if it were whole")
	}
}
