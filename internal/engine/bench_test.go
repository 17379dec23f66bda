package engine_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/strategy"
)

type discard struct{}

func (discard) Emitted(*strategy.Strategy, *event.Event) {}
func (discard) Note(*strategy.Note)                      {}

const hotKey = `kind: event
name: Payment
time: At
fields:
  Card: string
  At: time
  Amount: decimal
  Falling: int
  Score: float
  Abroad: bool
---
kind: strategy
name: Hot
from: Payment
key: Card
steps:
  - window: sliding
    size: %dms
    aggregate:
      Result: %s
emit:
  fields: {Result: Result}
`

// BenchmarkHotKey is the cost of an event for one key whose sliding window is full. A straggler
// lands anywhere in the window. max(Falling) can discard no row, and list is left out because
// its result is as long as the window.
func BenchmarkHotKey(b *testing.B) {
	for _, aggregate := range []string{
		"count()", "sum(Amount)", "avg(Amount)", "sum(Score)", "avg(Score)", "stddev(Amount)", "min(Amount)", "max(Amount)",
		"max(Falling)", "first(Amount)", "last(Amount)", "distinct(Amount)", "median(Amount)", "percentile(Amount, 0.95)",
		"median(Score)", "all(Abroad)", "any(Abroad)",
	} {
		for _, rows := range []int{10, 1_000_000} {
			for _, stragglers := range []int{0, 5} {
				b.Run(fmt.Sprintf("%s/rows=%d/stragglers=%d%%", aggregate, rows, stragglers), func(b *testing.B) {
					_, e := compile(b, fmt.Sprintf(hotKey, rows, aggregate), discard{})
					random, now := rand.New(rand.NewPCG(1, 1)), nine
					ev := event.Event{Definition: e.Event("Payment")}
					send := func() {
						now = now.Add(time.Millisecond)
						if ev.Time, ev.Arrival = now, now; random.IntN(100) < stragglers {
							ev.Time = now.Add(-time.Duration(random.IntN(rows)) * time.Millisecond)
						}
						n := random.Int64N(10_000_000)
						ev.Data = append(ev.Data[:0], event.StringValue("hot"), event.TimeValue(ev.Time), event.DecimalValue(event.DecimalFromInt(n)),
							event.IntValue(-int64(ev.Time)), event.FloatValue(float64(n)/100), event.BoolValue(n%2 == 0))
						e.Receive(&ev)
					}
					for range rows + rows/10 {
						send()
					}
					b.ReportAllocs()
					for b.Loop() {
						send()
					}
				})
			}
		}
	}
}
