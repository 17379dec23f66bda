package httpapi

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/node"
)

// A transcript is the gist of answers, by what was asked.
type transcript map[string]string

func (all transcript) add(what string, answer reply, names map[string]string, without ...string) {
	var body map[string]any
	if err := json.Unmarshal([]byte(answer.text), &body); err != nil {
		answer.t.Fatal(what, err)
	}
	for _, member := range without {
		delete(body, member)
	}
	text, _ := json.MarshalIndent(gist(body, "", names), "", " ")
	all[what] = fmt.Sprint(answer.status, "\n", string(text))
}

// read adds what readers are shown.
func (all transcript) read(f *fleet, when string) {
	names := f.names()
	for _, secret := range []string{"operator", "viewer"} {
		ask := func(what, path string, without ...string) {
			answer := f.as(secret, "GET "+path, "").is(200)
			if all.add(when+" "+secret+" "+what, answer, names, without...); secret == "viewer" && strings.Contains(answer.text, "SECRET") {
				f.t.Errorf("%s shows a sensitive value: %s", path, answer.text)
			}
		}
		for _, path := range strings.Fields(`stats agents reconciliation reconciliation?event=Spent events?limit=1000 events?unresolved=true
			events?reference=a3 events?outcome=noKey events?shadow=true strategies/Hourly/notes?outcome=noKey strategies/SpentMore/comparison
			agents/Tell/deliveries agents/Tell/deliveries?status=failed agents/Gather/deliveries agents/Gather/bundles strategies flows`) {
			ask(path, "/v1/"+path, "time")
		}
		for id, name := range names {
			if strings.HasPrefix(name, "Payment") && !strings.Contains(name, "6 ") && !strings.Contains(name, "9 ") { // A few stand for all.
				continue
			}
			ask(name, "/v1/events/"+id)
			if secret == "viewer" || strings.HasPrefix(name, "Spent") {
				ask(name+" explained", "/v1/events/"+id+"/explanation")
			}
		}
	}
}

// story has an operator do all that one can.
func story(f *fleet) transcript {
	all := transcript{}
	f.sell(0, 48)
	f.post("/v1/strategies/Daily/advance", `{"to":"2026-01-03"}`).is(200, "counts.emitted", "5")
	f.rest()
	all.read(f, "first")

	for i, edits := range [][]Edit{
		f.edited("strategy", "Spent", "Sum > 600", "Sum < 700"), f.edited("strategy", "Spent", "Sum: Sum}", "Sum: Sum * 2}"),
		f.edited("event", "Payment", "enrich:", "validate: [{check: Amount > 50, message: It is small}]\nenrich:"),
	} {
		path := f.backtest(BacktestRequest{Edits: edits, Strategies: []string{"Spent", "Large"}})
		done := f.get(path)
		done.is(200, "state", "done", "progress.done", done.at("progress.total"))
		for _, secret := range []string{"operator", "viewer"} {
			all.add(fmt.Sprint("backtest ", i, secret), f.as(secret, "GET "+path, ""), f.names(), "progress")
		}
	}

	f.post("/v1/strategies/Spent/stop", "").is(200, "state", "stopped")
	f.post("/v1/tables/Cards/rows", `{"Card":"SECRET-7"}`).is(200)
	f.post("/v1/resend?dryRun=true", "").is(200, "matched", "8", "accepted", "0")
	f.post("/v1/resend", "").is(200, "matched", "8", "accepted", "6", "unreadable", "2")
	rejected := f.get("/v1/events?externalId=p16").at("events.0.eventId")
	f.post("/v1/events/"+rejected+"/resend", strings.Replace(sale(16), `"some"`, "5", 1)).is(202)
	f.post("/v1/events/"+rejected+"/resend", "").is(409)
	f.rest()
	all.add("stopped", f.get("/v1/strategies/Spent"), nil)
	f.post("/v1/strategies/Spent/restart", "").is(200, "state", "running")
	for _, b := range f.pages("/v1/agents/Gather/bundles?", "bundles", 2) {
		f.post("/v1/agents/Gather/bundles/"+b.at("id")+"/close", "").is(204)
	}
	f.rest()
	for _, d := range f.pages("/v1/agents/Gather/deliveries?", "deliveries", 100) {
		f.post("/v1/agents/Gather/deliveries/"+d.at("id")+"/retry", "").is(200, "deliveries", "1")
	}
	all.add("dismissed", f.post("/v1/agents/Tell/dismiss", ""), nil)
	f.rest()
	all.read(f, "last")
	actions := each(f.pages("/v1/audit?", "entries", 7), func(e reply) string { return e.at("actor") + " " + e.at("action") })
	all["audit"] = strings.Join(actions, "\n")
	return all
}

func TestPartitionsAnswerAsOneDoes(t *testing.T) {
	t.Parallel()
	one, several := story(newFleet(t, 1)), story(newFleet(t, 4))
	if len(one) != len(several) {
		t.Errorf("one partition has %d answers, and several have %d", len(one), len(several))
	}
	for _, what := range slices.Sorted(maps.Keys(one)) {
		want, got := strings.Split(one[what], "\n"), strings.Split(several[what], "\n")
		for i := range max(len(want), len(got)) {
			if i >= min(len(want), len(got)) || want[i] != got[i] {
				around := func(lines []string) string { return strings.Join(lines[max(i-4, 0):min(i+4, len(lines))], "\n") }
				t.Errorf("%s: one partition has\n%s\nand several have\n%s", what, around(want), around(got))
				break
			}
		}
	}
}

func TestPagesMissAndRepeatNothing(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 3)
	f.sell(0, 60)
	for i := range 40 { // One partition has far more than its share.
		f.post(payments, strings.Replace(sale(60+i), `"Account":"a`, `"Account":"a","Unused":"`, 1))
	}
	f.post("/v1/advance", `{"to":"2026-01-03"}`).is(200)
	f.rest()
	for path, list := range map[string]struct {
		member, time string
		sign         int
	}{
		"/v1/events?order=asc": {"events", "arrival", 1}, "/v1/events?order=desc": {"events", "arrival", -1},
		"/v1/events?unresolved=true&order=desc": {"events", "arrival", -1}, "/v1/events?outcome=noKey&order=desc": {"events", "", 0},
		"/v1/strategies/Hourly/notes?outcome=noKey": {"notes", "at", -1}, "/v1/audit?": {"entries", "time", -1},
		"/v1/agents/Tell/deliveries?": {"deliveries", "", 0}, "/v1/agents/Gather/bundles?": {"bundles", "opened", 1},
	} {
		whole := f.pages(path, list.member, 10_000)
		texts := func(items []reply) []string { return each(items, func(item reply) string { return item.text }) }
		for _, limit := range []int{1, 3, 40} {
			if got := texts(f.pages(path, list.member, limit)); len(whole) < 5 || !slices.Equal(got, texts(whole)) {
				t.Errorf("%s has %d items in one page, and %d or another order by %d", path, len(whole), len(got), limit)
			}
		}
		if list.sign != 0 && !slices.IsSortedFunc(whole, func(a, b reply) int { return list.sign * a.time(list.time).Compare(b.time(list.time)) }) {
			t.Errorf("%s is not in the order of arrival", path)
		}
	}
	if got := len(f.pages("/v1/events?event=Payment", "events", 7)); got != 100 {
		t.Errorf("%d payments are found", got)
	}
	f.get("/v1/events?event=Payment&limit=40&order=desc").is(200, "events.0.externalId", "p99", "events.39.externalId", "p60")

	newest := f.get("/v1/events?event=Payment&order=desc&limit=1")
	f.sell(100, 110)
	f.get("/v1/events?event=Payment&order=desc&limit=1&after="+newest.at("next")).is(200, "events.0.externalId", "p98")
	for _, after := range []string{"1.2", "1.2.3.4", "1..3", "7"} {
		f.get("/v1/events?after=" + after).is(422)
	}
}

func (a reply) time(path string) time.Time {
	at, err := time.Parse(time.RFC3339, a.at(path))
	if err != nil {
		a.t.Fatal(err)
	}
	return at
}

func TestATailFollowsAllPartitions(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 3)
	f.sell(0, 5)
	live := f.tail("viewer", "event=Payment")
	expect := func(tail *tail, from, to int) {
		t.Helper()
		var got, want []string
		for i := from; i < to; i++ {
			got, want = append(got, tail.next().is(200).at("externalId")), append(want, fmt.Sprint("p", i))
		}
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Fatalf("the tail has %v, and not %v", got, want)
		}
	}
	f.sell(5, 20)
	expect(live, 5, 20)
	resume := live.id

	f.network.Set(1, nil)
	f.get("/v1/tail").is(503)
	for i := 20; i < 30; i++ {
		f.storeAtHome(i)
	}
	<-f.missed
	f.network.Set(1, f.parts[1].api.mesh)
	expect(live, 20, 30)
	expect(f.tail("viewer", "event=Payment", "Last-Event-ID", resume), 20, 30)
	expect(f.tail("viewer", "event=Payment&after=0"), 0, 30)
	expect(f.tail("viewer", "event=Payment&after="+f.get("/v1/events?externalId=p12").at("events.0.eventId")), 13, 30)
	f.get("/v1/tail?after=1.99999.1").is(422)
}

func TestAVisitorIsShownAsItsOriginal(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 3)
	f.sell(0, 30)
	visitors := 0
	for _, b := range f.pages("/v1/agents/Gather/bundles?", "bundles", 100) {
		if first := b.at("eventIds.0"); first != b.at("id") {
			visitors++
			f.get("/v1/events/"+b.at("id")).is(200, "eventId", first).says(`"bundled"`)
			f.get("/v1/events/"+b.at("id")+"/explanation?strategy=Spent").is(200, "event.eventId", first, "strategies.*.strategy", "[Spent]")
			f.get("/v1/events/" + first + "/explanation?strategy=Daily").is(404)
		}
	}
	if visitors == 0 {
		t.Error("no bundle has a visitor")
	}
}

func TestAStrategyIsPendingUntilItsVisitorComes(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 3)
	for _, s := range f.shuffles {
		s.Close()
	}
	i := 0
	for f.api.mesh.Of(fmt.Sprint("a", i)) == f.api.mesh.Of(fmt.Sprint("SECRET-", i)) {
		i++
	}
	path := "/v1/events/" + f.storeAtHome(i)
	f.get(path).is(200, "strategies.*.strategy", "[Large Spent SpentMore Hourly]", "strategies.0.state", "done", "strategies.1.state", "pending")
	f.get(path+"/explanation?strategy=SpentMore").is(200, "strategies.*.outcome", "[pending]", "strategies.0.shadow", "true", "strategies.0.version", "1")
}

func TestActivityIsAddedByItsTime(t *testing.T) {
	g := graph{places: map[string]int{}}
	g.node("event", "Payment")
	end := event.Time(node.ActivityStep)
	g.addActivity(activity{map[string][]uint64{"event/Payment": {1, 2}}, end}, end)
	g.addActivity(activity{map[string][]uint64{"event/Payment": {10, 20, 30, 40}, "event/Gone": {1}}, 2 * end}, end)
	if got := g.Nodes[0].Activity; !slices.Equal(got, []uint64{10, 21, 32}) {
		t.Errorf("the activity is %v", got)
	}
}

func TestAMissingPartitionLeavesNoPartialAnswer(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 3)
	f.sell(0, 12)
	f.get("/v1/stats").is(200, "topics.Alerts.state", "failing", "topics.Alerts.lagOut", "3")
	f.get("/metrics").is(200).says("eddy_ready 1", `eddy_events_total{event="Payment",status="accepted"} 11`,
		`eddy_http_requests_total{code="202",operation="sendPayloads",partition="2"} 4`)
	f.get("/v1/backup").is(409).says("Kafka", "docs/cluster.md")
	id := f.get("/v1/events").at("events.0.eventId")

	f.must(backtesting.Acquire(t.Context(), maxBacktests)) // No share begins until the partition has gone.
	started := f.post("/v1/backtests", "{}")
	f.network.Set(1, nil)
	f.parts[1].api.mesh.Close()
	backtesting.Release(maxBacktests)
	b, err := f.api.backtests.find(started.is(202).at("id"))
	f.must(err)
	<-b.ended
	f.get(started.header.Get("Location")).is(200, "state", "failed").says("partition 1 has moved")

	for _, path := range strings.Fields(`events events/` + id + ` events/` + id + `/explanation stats strategies strategies/Large agents flows audit
		reconciliation strategies/Hourly/notes?outcome=late strategies/SpentMore/comparison agents/Tell/deliveries agents/Gather/bundles`) {
		f.get("/v1/"+path).is(503).hasHeader("Retry-After", "1").says("partition 1")
	}
	f.post("/v1/resend", "").is(503)
	f.post("/v1/agents/Tell/retry", "").is(503)
	f.get("/metrics").is(200).says("eddy_ready 0")
	f.get("/v1/tables/Cards/rows").is(200)
}
