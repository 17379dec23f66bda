package node_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/compare"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/store"
)

// BenchmarkThePast has a million payments of 10,000 customers over 90 days, loaded as a batch.
func BenchmarkThePast(b *testing.B) {
	const events, keys = 1_000_000, 10_000
	trend := "steps: [{window: sliding, size: 7d, aggregate: {A: avg(Amount)}}, {window: sliding, size: 31d, aggregate: {B: avg(Amount)}}, {filter: A > B * 1.5}]\n"
	text := ruleOf(trend) + "---\nkind: strategy\nname: ByShop\nfrom: Pay\nkey: Shop\n" + trend
	n, err := node.Open(parse(b, text), node.Options{Store: store.Options{Dir: b.TempDir()}, Simulation: &node.Simulation{Now: engine.Epoch}})
	if err != nil {
		b.Fatal(err)
	}
	defer n.Close()
	var last []node.Receipt
	for i := 0; i < events; {
		var request node.Request
		for range keys {
			at := engine.Epoch.Add(-100 * event.Day).Add(time.Duration(i) * (90 * event.Day / events))
			who := event.StringValue(fmt.Sprint(i * 7919 % keys))
			request.Submissions = append(request.Submissions, node.Submission{Event: event.Event{
				Definition: n.Definition("Pay"), Time: at, Data: []event.Value{who, who, event.IntValue(int64(i * i % 997)), event.TimeValue(at)},
			}})
			i++
		}
		result, err := n.Submit(b.Context(), request)
		if err != nil {
			b.Fatal(err)
		}
		last = result.Receipts
	}
	for way, name := range map[string]string{"index": "S", "scan": "ByShop"} {
		b.Run("explain/"+way, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				if got, err := n.Explain(b.Context(), last[i*31%keys].ID, name, 1000); err != nil || got.Explanations[0].Replay != node.KeyReplay {
					b.Fatal(got, err)
				}
			}
		})
	}
	b.Run("backtest", func(b *testing.B) {
		edited := parse(b, strings.Replace(text, "1.5", "1.4", 1))
		for b.Loop() {
			test, err := n.NewBacktest(node.BacktestRequest{Project: edited, Range: compare.Always})
			if err == nil {
				_, err = test.Run(b.Context(), func(node.Progress, uint64) {})
			}
			if err != nil {
				b.Fatal(err)
			}
		}
	})
}
