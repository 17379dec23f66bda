package httpapi

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// backtest returns the path of one that has ended.
func (r *rig) backtest(request BacktestRequest) string {
	r.t.Helper()
	body, err := json.Marshal(request)
	r.must(err)
	started := r.post("/v1/backtests", string(body)).is(202)
	b, err := r.api.backtests.find(started.at("id"))
	r.must(err)
	<-b.ended
	return started.header.Get("Location")
}

// edited returns an edit that changes a text in one of the live definitions.
func (r *rig) edited(kind, name string, oldAndNew ...string) []Edit {
	source := r.get("/v1/definitions/" + kind + "/" + name).at("source")
	return []Edit{{Kind: kind, Name: name, Source: strings.NewReplacer(oldAndNew...).Replace(source)}}
}

func (r *rig) payOnTwoDays() {
	for i, amount := range []int{60, 150, 600, 70, 700} {
		r.post(payments, fmt.Sprintf(`{"ID":"p%d","Account":"a","Amount":%d,"At":"2026-01-0%dT10:00:0%dZ"}`, i, amount, 1+i/3, i)).is(202)
	}
}

func TestBacktests(t *testing.T) {
	r := newRig(t)
	r.payOnTwoDays()
	r.get(r.backtest(BacktestRequest{})).is(200, "state", "done", "events", "5", "comparisons.0.strategy", "Large", "comparisons.0.baseline", "stored",
		"comparisons.0.unchanged", "3", "comparisons.0.added", "0", "comparisons.0.lost", "0", "comparisons.1.unchanged", "2")

	edits := r.edited("strategy", "Large", "Amount > 100", "Amount < 200")
	done := r.get(r.backtest(BacktestRequest{Edits: edits})).is(200, "comparisons.1", absent,
		"comparisons.0.added", "2", "comparisons.0.lost", "2", "comparisons.0.unchanged", "1",
		"comparisons.0.days.1.day", "2026-01-02", "comparisons.0.days.1.unchanged", "0", "comparisons.0.samples.added.0.data.Amount", "60")
	r.get("/v1/events/"+done.at("comparisons.0.samples.lost.0.eventId")).is(200, "data.Amount", "600")
	r.get(r.backtest(BacktestRequest{Edits: edits, From: "2026-01-02"})).is(200, "comparisons.0.added", "1", "comparisons.0.days.1", absent)

	altered := r.backtest(BacktestRequest{Edits: r.edited("strategy", "Large", "Amount: Amount", "Amount: Amount * 2")})
	r.as("operator", "DELETE "+altered, "").is(200, "state", "done", "comparisons.0.unchanged", "3", "comparisons.0.altered", "3",
		"comparisons.0.samples.altered.0.data.Amount", "300", "comparisons.0.samples.altered.0.was.Amount", "150")
	r.get(r.backtest(BacktestRequest{Edits: []Edit{{Kind: "strategy", Name: "Large", Delete: true}}})).is(200, "comparisons.0.lost", "3")
	r.get("/v1/stats").is(200, "strategies.Large.emitted", "3")

	r.post("/v1/backtests", `{"strategies":["Larg"]}`).is(422).says("Large")
	r.post("/v1/backtests", `{"from":"2026-02-01","to":"2026-01-01"}`).is(422)
	r.post("/v1/backtests", `{"edits":[{"kind":"strategy","name":"Large","source":"kind: strategy\nname: Large\nfrom: Paymen\nsteps: []"}]}`).
		is(422, "mistakes.0.line", "3")
	for range keptBacktests {
		r.backtest(BacktestRequest{})
	}
	r.get(altered).is(404)
}

func TestOnlySoManyBacktestsRun(t *testing.T) {
	r := newRig(t)
	for range maxBacktests {
		running := &backtest{}
		running.status.State = "running"
		r.must(r.api.backtests.admit(running))
	}
	r.post("/v1/backtests", `{}`).is(429).says("cancel")
}

func TestBacktestsAreMasked(t *testing.T) {
	r := newRig(t)
	r.post(swipes, swipe("SECRET-a", goodCard, 1)).is(202)
	fewer := r.edited("strategy", "Swiped", "steps: []", "steps: [{filter: Amount > 1}]")
	open := append(r.edited("event", "Swipe", ", sensitive: true", ""), r.edited("strategy", "Swiped", "key: Card", "key: Code")...)
	for _, edits := range [][]Edit{fewer, open} {
		path := r.backtest(BacktestRequest{Edits: edits})
		r.as("operator", "GET "+path, "").is(200).says(goodCard)
		if shown := r.as("viewer", "GET "+path, "").is(200, "comparisons.0.keys.0.key", "***"); strings.Contains(shown.text, "SECRET") {
			t.Errorf("a sensitive value is shown: %s", shown.text)
		}
	}
	r.as("viewer", "GET /v1/strategies/Swiped/comparison?against=Large", "").is(200, "keys.0.key", "***", "samples.added.0.data.Card", "***")
}

func TestAShadowIsCompared(t *testing.T) {
	r := newRig(t)
	r.payOnTwoDays()
	r.get("/v1/strategies/Trial/comparison").is(200, "against", "Large", "added", "0", "lost", "1", "unchanged", "2", "samples.lost.0.data.Amount", "150")
	r.get("/v1/strategies/Trial/comparison?from=2026-01-02").is(200, "lost", "0", "unchanged", "1")
	r.post("/v1/strategies/Trial/stop", "").is(200)
	r.post(payments, `{"ID":"q","Account":"a","Amount":900}`).is(202)
	r.get("/v1/strategies/Trial/comparison").is(200, "lost", "1").says("stopped")
	r.get("/v1/strategies/Large/comparison").is(422).says("against")
	r.get("/v1/strategies/Trial/comparison?against=Larg").is(404)
}
