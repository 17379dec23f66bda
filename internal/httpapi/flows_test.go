package httpapi

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

const gathering = `---
kind: agent
name: Gather
trigger: Swipe
bundle: {by: Card, after: 24h}
do:
  - {upsert: Limits, fields: {Account: '"a"', Year: 2026, Limit: len(bundle)}}
---
kind: agent`

func TestFlowsDrawTheProject(t *testing.T) {
	r := newRig(t)
	r.redefine("---\nkind: agent", gathering)
	rejected := r.post(payments+"?source=core", payment("1", 0)+payment("2", 0)+payment("3", 200)).id()
	r.post("/v1/events/"+rejected+"/resend", payment("1", 5)).is(202)
	r.post("/v1/events?source=core", `{"eventType":"Nothing"}`)
	r.post("/v1/streams/Tick?source=clock", "At,Desk\n2026-01-01 10:00,d")
	for range 2 {
		var flows Flows
		r.must(json.Unmarshal([]byte(r.as("viewer", "GET /v1/flows", "").is(200).text), &flows))
		links := each(flows.Links, func(l FlowLink) string { return l.From + " " + l.How + " " + l.To })
		want := []string{
			"agent/Gather writes table/Limits", "event/Payment feeds strategy/Large", "event/Payment feeds strategy/Trial",
			"event/Swipe feeds agent/Gather", "event/Swipe feeds strategy/Swiped", "event/Swiped feeds agent/Tell", "event/Tick feeds strategy/Hourly",
			"source/clock sends event/Tick", "source/core sends event/(unknown)", "source/core sends event/Payment",
			"strategy/Hourly emits event/Hourly", "strategy/Large emits event/Large", "strategy/Swiped emits event/Swiped", "table/Cards lookup event/Swipe",
		}
		if slices.Sort(links); !slices.Equal(links, want) {
			t.Errorf("the links are\n%s", strings.Join(links, "\n"))
		}
		nodes := map[string]FlowNode{}
		for _, n := range flows.Nodes {
			nodes[n.ID] = n
		}
		if e := nodes["event/Payment"]; e.Event.Received != 4 || e.Event.Outstanding != 1 || !e.Declared || nodes["event/Large"].Declared {
			t.Errorf("Payment is %+v with %+v", e, e.Event)
		}
		if nodes["source/core"].Source.Outstanding != 2 || !nodes["strategy/Hourly"].Strategy.NeedsAdvance || nodes["strategy/Large"].Strategy.NeedsAdvance {
			t.Errorf("core is %+v, and Hourly %+v", nodes["source/core"].Source, nodes["strategy/Hourly"].Strategy)
		}
		r.redefine("---\nkind: agent", gathering)
	}
}

func TestOpenBundlesAreListedAndClosed(t *testing.T) {
	const bundles = "/v1/agents/Gather/bundles"
	r := newRig(t)
	r.redefine("---\nkind: agent", gathering)
	sent := r.post(swipes, swipe("a", "4111-SECRET-2", 1)+swipe("b", goodCard, 1)+swipe("c", "4111-SECRET-2", 1)).is(202)
	first, second := sent.id(), sent.at("results.1.eventId")
	r.redefine("---\nkind: agent", gathering)
	r.get("/v1/agents").is(200, "agents.0.pending", "3", "agents.0.bundled", "3", "agents.0.bundles", "2")
	r.get(bundles).is(200, "bundles.*.size", "[2 1]", "bundles.0.by.Card", "4111-SECRET-2", "bundles.0.eventIds.1", sent.at("results.2.eventId"))
	r.as("viewer", "GET "+bundles, "").is(200, "bundles.*.by.Card", "[*** ***]")
	if got := r.walk("viewer", bundles+"?limit=1", "bundles.*.id"); !slices.Equal(got, []string{first, second}) {
		t.Errorf("the pages have %v", got)
	}
	r.post(bundles+"/"+first+"/close", "").is(204)
	r.post(bundles+"/"+first+"/close", "").is(404)
	r.get("/v1/tables/Limits/rows").is(200, "rows.*.Limit", "[2]")
	r.post(swipes, swipe("d", goodCard, 1))
	r.get("/v1/agents").is(200, "agents.0.done", "2", "agents.0.bundled", "2", "agents.0.bundles", "1")
	r.get("/v1/audit?action=bundle").is(200, "entries.*.target", "[Gather]")
	r.get("/v1/agents/Gathe/bundles").is(404)
}

func TestRetryingDeliveriesAreListedApart(t *testing.T) {
	const retrying = "/v1/agents/Tell/deliveries?status=retrying"
	r := newRig(t)
	r.redefine("retry: []", "retry: [1h]")
	r.post(swipes, swipe("a", goodCard, 200)+swipe("b", goodCard, 200)+swipe("c", "4111-SECRET-2", 200)).is(202)
	r.until(func() bool { return r.get("/v1/agents").at("agents.0.retries") == "2" })
	r.as("viewer", "GET "+retrying, "").is(200, "deliveries.*.event", "[Swiped Swiped]", "deliveries.*.reference", "[*** ***]")
	if got := r.walk("operator", retrying+"&limit=1", "deliveries.*.reference"); !slices.Equal(got, []string{goodCard, "4111-SECRET-2"}) {
		t.Errorf("the pages have %v", got)
	}
}

func TestTheAuditLogIsFiltered(t *testing.T) {
	r := newRig(t)
	r.post("/v1/strategies/Large/stop", "")
	r.as("operator", "POST /v1/strategies/Hourly/stop", "")
	r.as("operator", "POST /v1/strategies/Large/restart", "")
	for query, want := range map[string]string{
		"action=strategy": "Large Hourly Large", "action=strategy.stop": "Hourly Large", "action=strategy.st": "", "actor=operator": "Large Hourly",
		"actor=operator&q=hOUR": "Hourly", "action=strategy&from=2020-01-01": "Large Hourly Large", "to=2020-01-01": "",
	} {
		if got := strings.Join(r.walk("operator", "/v1/audit?limit=1&"+query, "entries.*.target"), " "); got != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
}

func TestAnEventComesInItsView(t *testing.T) {
	r := newRig(t)
	id := r.post(payments, payment("1", 5)).id()
	r.redefine("  Serial: int?\n", "  Serial: {type: int, optional: true, label: Serial number}\n  New: int?\nlabel: Card payment\nview: {Money: [Amount, Serial, New]}\n")
	r.get("/v1/events/"+id).is(200, "label", "Card payment", "view.0.title", "Money", "view.*.fields.*.name", "[[Amount Serial] [ID Account At]]",
		"view.0.fields.1.label", "Serial number")
}
