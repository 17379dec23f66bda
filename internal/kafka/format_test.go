package kafka_test

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/eddy/internal/httpapi"
)

const payment = `{"Customer":"c1","Amount":1234567890123456789.123456789012345678,"Type":null,"Count":9007199254740993}`

func payments(format, use string) string {
	return fmt.Sprintf(`
kind: topic
name: pay
connection: Hub
format: %s
---
kind: event
name: bank:Payment
reference: Customer
%s: pay
fields: {Customer: string, Amount: decimal, Type: "string?", Count: int}
---
kind: event
name: Other
`, format, use)
}

func TestFormatsFromOneServerToAnother(t *testing.T) {
	fields := regexp.QuoteMeta(payment[1:])
	for format, want := range map[string]string{
		"json":        `^c1 \{` + fields + `$`,
		"envelope":    `^c1 \{"eventId":"\d+","event":"bank:Payment",.*"referenceValue":"c1",.*"data":\{` + fields + `\}$`,
		"cloudevents": `^c1 \{` + fields + `$`,
		"workbench":   `^bank:Payment \{"type":"bank:Payment_Payload","id":"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",` + fields + `$`,
	} {
		t.Run(format, func(t *testing.T) {
			r := newRig(t)
			r.start(payments(format, "publish"))
			r.send("bank:Payment", payment)
			records := r.committed("pay")
			if got := fmt.Sprintf("%s %s", records[0].Key, records[0].Value); len(records) != 1 || !regexp.MustCompile(want).MatchString(got) {
				t.Errorf("%d records, and the first is %s", len(records), got)
			}
			r.stop()
			r.data = t.TempDir()
			r.start(payments(format, "consume"))
			r.received("bank:Payment", 1)
			if got := r.events("status=accepted"); len(got) != 1 || string(got[0].Data) != payment || got[0].Channel != "kafka" {
				t.Errorf("it came as %+v", r.events(""))
			}
		})
	}
}

func TestWorkbenchIsReadByKey(t *testing.T) {
	r := newRig(t, kfake.SeedTopics(1, "pay"))
	keyed := func(key, id, rest string) *kgo.Record {
		return &kgo.Record{Topic: "pay", Key: []byte(key), Value: []byte(`{"type":"bank:Payment_Payload","id":"` + id + `","Customer":"c1","Count":1` + rest + `}`)}
	}
	r.produce(keyed("bank:Other", "a", ""), keyed("bank:Payment", "b", `,"Amount":1`), keyed("bank:Payment", "b", `,"Amount":1`), keyed("bank:Payment", "c", ""))
	r.start(payments("workbench", "consume"))
	r.received("bank:Payment", 3)
	r.call("POST", "/v1/events/"+r.events("status=rejected")[0].EventID+"/resend", `{"Customer":"c1","Count":1,"Amount":1}`)
	got := r.events("status=accepted")
	if len(got) != 2 || got[0].ExternalID != "b" || got[1].ExternalID != "c" || string(got[0].Data) != `{"Customer":"c1","Amount":1,"Type":null,"Count":1}` {
		t.Errorf("accepted: %+v", got)
	}
	if s := r.stats(); s.Events["bank:Payment"].Duplicate != 1 || s.Events["(unknown)"].Received != 0 {
		t.Errorf("%+v", s)
	}
}

func TestCloudEventsInBothModes(t *testing.T) {
	r := newRig(t, kfake.SeedTopics(1, "pay"))
	binary := record("pay", 0, payment)
	for name, value := range map[string]string{"ce_specversion": "1.0", "ce_id": "a", "ce_source": "/core", "ce_type": "bank:Payment", "ce_trace": "t"} {
		binary.Headers = append(binary.Headers, kgo.RecordHeader{Key: name, Value: []byte(value)})
	}
	r.produce(binary, record("pay", 0, `{"specversion":"1.0","id":"b","source":"/core","type":"bank:Payment","trace":"t","data":`+payment+`}`),
		record("pay", 0, `{"specversion":"1.0","id":"c","source":"/core","type":"Other"}`))
	r.start(payments("cloudevents", "consume"))
	r.received("Other", 1)
	got := r.events("status=accepted")
	for i, e := range got {
		if len(got) != 2 || e.ExternalID != "ab"[i:i+1] || e.Source != "/core" || e.Context["trace"] != "t" || string(e.Data) != payment {
			t.Errorf("it came as %+v", e)
		}
	}
	r.wantIn(fmt.Sprint(len(got), r.events("status=rejected")[0].Messages), "2 [Other is not consumed from the topic pay")
}

// Kafka Streams gives the headers of a record to those that it makes of it.
func TestARecordWithCopiedHeadersIsTaken(t *testing.T) {
	r := newRig(t, kfake.SeedTopics(1, "notes", "pay"))
	r.start(note("format: json", "publish", "consume") + "---" + payments("json", "consume"))
	r.send("Note", numbered(0))
	own := r.committed("notes")[0]
	r.produce(&kgo.Record{Topic: "notes", Value: []byte(numbered(1)), Headers: own.Headers},
		&kgo.Record{Topic: "notes", Key: []byte("other"), Value: own.Value, Headers: own.Headers},
		&kgo.Record{Topic: "pay", Value: own.Value, Headers: own.Headers})
	r.received("bank:Payment", 1)
	r.received("Note", 3)
}

func TestOwnRecordsAreKnownInEveryFormat(t *testing.T) {
	for _, format := range []string{"json", "envelope", "cloudevents", "workbench"} {
		t.Run(format, func(t *testing.T) {
			r := newRig(t, kfake.SeedTopics(1, "pay"))
			r.start(payments(format, "publish: pay\nconsume"))
			r.send("bank:Payment", payment, payment)
			r.committed("pay")
			r.until("it has read them", func(s httpapi.Stats) bool {
				offsets, _ := r.admin.FetchOffsets(t.Context(), s.Topics["pay"].Group)
				return offsets["pay"][0].At == must(r.admin.ListEndOffsets(t.Context(), "pay"))["pay"][0].Offset
			})
			r.received("bank:Payment", 2)
		})
	}
}

func TestEventsThatShareAnIDFieldAreDifferentCloudEvents(t *testing.T) {
	r := newRig(t)
	r.start(`
{kind: topic, name: pay, connection: Hub, format: cloudevents, partitions: 1}
---
{kind: event, name: Made, id: ID, publish: pay, fields: {ID: string}}
---
{kind: event, name: Settled, id: ID, publish: pay, fields: {ID: string}}
`)
	r.send("Made", `{"ID":"p1"}`)
	r.send("Settled", `{"ID":"p1"}`)
	r.call("POST", "/v1/events", `{"specversion":"1.0","id":"own","source":"/core","type":"Made","data":{"ID":"p2"}}`)
	var ids []string
	for _, one := range r.committed("pay") {
		for _, h := range one.Headers {
			if h.Key == "ce_id" {
				ids = append(ids, string(h.Value))
			}
		}
	}
	if got, want := fmt.Sprint(ids), "[Made:p1 Settled:p1 own]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
