package kafka_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// BenchmarkThrough takes records through a strategy that passes one in eight on. It is for profiles: the broker is in the process.
func BenchmarkThrough(b *testing.B) {
	r := newSerialRig(b, kfake.SeedTopics(4, "in", "out"))
	records := make([]*kgo.Record, b.N)
	for i := range records {
		records[i] = record("in", i%4, fmt.Sprintf(`{"Customer":"c%d","Value":%d.25,"Time":%q}`, i%1000, i%8, past.Add(time.Duration(i)*time.Second).Format(time.RFC3339)))
	}
	r.produce(records...)
	b.ReportAllocs()
	b.ResetTimer()
	r.start(`
{kind: topic, name: in, connection: Hub, format: json}
---
{kind: topic, name: out, connection: Hub, format: json}
---
{kind: event, name: Payment, consume: in, time: Time, reference: Customer, fields: {Customer: string, Value: decimal, Time: time}}
---
{kind: event, name: Large, publish: out, fields: {Customer: string, Value: decimal, Time: time}}
---
{kind: strategy, name: Sift, from: Payment, key: Customer, steps: [{filter: Value > 7}], emit: {event: Large}}
`)
	r.received("Payment", uint64(b.N))
}
