package kafka_test

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/eddy/internal/httpapi"
)

func TestBadRecordsAreRejectedWithTheirPlace(t *testing.T) {
	r := newRig(t, kfake.SeedTopics(2, "notes"))
	r.produce(record("notes", 1, `{"N":`), &kgo.Record{Topic: "notes", Partition: 1}, record("notes", 1, "\xff\x00"),
		record("notes", 1, `{"N":1,"Text":"`+strings.Repeat("x", 1<<20)+`"}`), record("notes", 1, `[{"N":1},{"N":2}]`), record("notes", 1, numbered(7)))
	r.start(note("format: json", "consume", "publish"))
	r.received("Note", 6)
	rejected := r.events("status=rejected")
	if len(rejected) != 5 {
		t.Fatalf("rejected: %+v", rejected)
	}
	for i, e := range rejected {
		if got, want := fmt.Sprint(e.Channel, e.Context), fmt.Sprintf("kafkamap[offset:%d partition:1 topic:notes]", i); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	r.wantIn(rejected[1].Messages[0], "tombstone")
	r.wantIn(rejected[3].Messages[0], "1 MiB")
	for _, e := range rejected[:4] {
		r.wantIn(r.call("POST", "/v1/events/"+e.EventID+"/resend", ""), `"status":"rejected"`)
	}
	r.call("POST", "/v1/events/"+rejected[4].EventID+"/resend", numbered(8))
	if got := r.events("status=accepted"); len(got) != 2 || got[1].Context["offset"] != "4" {
		t.Errorf("accepted: %+v", got)
	}
	if got := len(r.committed("notes")); got != 6 {
		t.Errorf("the topic has %d records: something was echoed", got)
	}
}

func TestReadingResumesAndFindsNewPartitions(t *testing.T) {
	r := newRig(t, kfake.SeedTopics(1, "notes"))
	project := note("format: json\nstart: latest", "consume")
	r.produce(record("notes", 0, numbered(0)))
	r.start(project)
	r.settle()
	r.stop()
	r.produce(record("notes", 0, numbered(1)))
	r.start(project)
	r.received("Note", 1)
	must(r.admin.UpdatePartitions(t.Context(), 2, "notes"))
	r.client = r.newClient()
	r.produce(record("notes", 1, numbered(2)))
	r.received("Note", 2)
	group := r.stats().Topics["notes"].Group
	r.stop()
	if got := must(r.admin.FetchOffsets(t.Context(), group))["notes"]; got[0].At != 2 || got[1].At != 1 {
		t.Errorf("the group has %+v", got)
	}
	r.produce(record("notes", 1, numbered(3)))
	r.start(project)
	r.received("Note", 3)
}

func TestLostOffsetsAreReported(t *testing.T) {
	r := newRig(t, kfake.SeedTopics(1, "notes"))
	project := note("format: json", "consume")
	r.produce(record("notes", 0, numbered(0)))
	r.start(project)
	r.received("Note", 1)
	r.stop()
	for n := range 3 {
		r.produce(record("notes", 0, numbered(n+1)))
	}
	var before kadm.Offsets
	before.AddOffset("notes", 0, 3, -1)
	must(r.admin.DeleteRecords(t.Context(), before))
	for range 2 {
		r.start(project)
		r.received("Note", 2)
		if got := r.stats().Topics["notes"].Lost; got != 2 {
			t.Errorf("%d are lost, want 2", got)
		}
	}
	r.wantIn(r.call("GET", "/v1/audit", ""), "offsets 1 to 2 of partition 0")
	r.wantIn(r.log.String(), "offsets 1 to 2 of partition 0")
	r.wantIn(r.call("GET", "/metrics", ""), `eddy_topic_lost_total{topic="notes"} 2`)
}

func TestAnotherTopicOfTheSameNameIsNoticed(t *testing.T) {
	r := newRig(t, kfake.SeedTopics(1, "notes"))
	project := note("format: json\npartitions: 1", "consume")
	r.produce(record("notes", 0, numbered(0)))
	r.start(project)
	r.received("Note", 1)
	must(r.admin.DeleteTopic(t.Context(), "notes"))
	r.until("it is back", func(httpapi.Stats) bool { return strings.Contains(r.log.String(), "created again") })
	r.client = r.newClient()
	r.produce(record("notes", 0, numbered(1)), record("notes", 0, numbered(2)))
	r.received("Note", 3)
	r.stop()
	r.startCluster(kfake.ClusterID("other"), kfake.SeedTopics(1, "notes"))
	r.produce(record("notes", 0, numbered(3)))
	r.start(project)
	r.received("Note", 4)
	r.wantIn(r.call("GET", "/v1/audit", ""), "created again", "another cluster")
}

func TestAFullDiskPushesBack(t *testing.T) {
	r := newRig(t, kfake.SeedTopics(1, "notes"))
	project := note("format: json", "consume")
	r.start(project)
	r.settle()
	r.minFree = math.MaxInt64
	r.start(project)
	r.produce(record("notes", 0, numbered(0)))
	r.until("it says so", func(s httpapi.Stats) bool {
		return s.Topics["notes"].State == "failing" && s.Topics["notes"].LagIn == 1
	})
	r.minFree = 0
	r.start(project)
	r.received("Note", 1)
}

// counting counts ticks in windows of a size, with no room for disorder.
func counting(size string) string {
	return `
kind: topic
name: ticks
connection: Hub
format: json
---
kind: topic
name: tocks
connection: Hub
format: json
---
kind: event
name: Tick
consume: ticks
time: At
fields: {At: time}
---
kind: event
name: Tock
consume: tocks
time: At
fields: {At: time}
---
kind: strategy
name: Count
from: [Tick, Tock]
lateness: 0s
steps:
  - {window: tumbling, size: ` + size + `, aggregate: {N: count()}}
emit: {event: Counted}
`
}

var past = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

func tick(topic string, partition int, at time.Time) *kgo.Record {
	return record(topic, partition, `{"At":"`+at.Format(time.RFC3339Nano)+`"}`)
}

func (r *rig) wantWindows(windows, each int) {
	r.Helper()
	r.until("the windows close", func(s httpapi.Stats) bool { return s.Events["Counted"].Received >= uint64(windows) })
	for _, e := range r.events("event=Counted") {
		var data struct{ N int }
		if must(0, json.Unmarshal(e.Data, &data)); data.N != each {
			r.Fatalf("a window has %s, want %d", e.Data, each)
		}
	}
	if s := r.stats(); s.Strategies["Count"].Late != 0 || s.Events["Counted"].Received != uint64(windows) {
		r.Fatalf("want %d windows and nothing late: %+v", windows, s)
	}
}

func TestPartitionsAndTopicsAreMergedByTime(t *testing.T) {
	r := newRig(t, kfake.NumBrokers(3), kfake.SeedTopics(4, "ticks", "tocks"))
	const hours = 20
	random := rand.New(rand.NewPCG(1, 2))
	var records []*kgo.Record
	for second := range hours*3600 + 1 {
		topic, partition := [...]string{"ticks", "tocks"}[random.IntN(2)], random.IntN(2+second/30000) // The last stays empty.
		if second < 100 {
			topic, partition = "tocks", 2
		}
		records = append(records, tick(topic, partition%3, past.Add(time.Duration(second)*time.Second)))
	}
	r.produce(records...)
	r.start(counting("1h"))
	r.wantWindows(hours, 3600)
}

func TestAPartitionThatCannotBeReadHoldsTheWatermark(t *testing.T) {
	r := newRig(t, kfake.SeedTopics(2, "ticks", "tocks"))
	for minute := range 181 {
		r.produce(tick("ticks", minute%2, past.Add(time.Duration(minute)*time.Minute)))
	}
	fault := r.cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Topic: "ticks", Partitions: []int32{1}, Err: kerr.NotLeaderForPartition, Count: -1})
	r.start(counting("1h"))
	r.until("the other goes on", func(s httpapi.Stats) bool { return s.Events["Tick"].Received == 91 && s.Topics["ticks"].LagIn == 90 })
	if s := r.stats(); s.Events["Counted"].Received != 0 {
		t.Fatalf("%+v", s)
	}
	fault.Remove()
	r.wantWindows(3, 60)
}

func TestTransactionsAtAPartitionsEnd(t *testing.T) {
	r := newRig(t, kfake.SeedTopics(3, "ticks", "tocks"))
	begin := func(id string, one *kgo.Record) *kgo.Client {
		client := r.newClient(kgo.TransactionalID(id))
		must(0, client.BeginTransaction())
		must(0, client.ProduceSync(t.Context(), one).FirstErr())
		return client
	}
	must(0, begin("aborted", tick("ticks", 0, past)).EndTransaction(t.Context(), kgo.TryAbort))
	open := begin("open", tick("ticks", 1, past.Add(time.Minute)))
	r.produce(tick("ticks", 2, past), tick("ticks", 2, past.Add(time.Hour)))
	r.start(counting("1h"))
	r.until("it sees the open one", func(s httpapi.Stats) bool { return s.Topics["ticks"].LagIn > 0 })
	must(0, open.EndTransaction(t.Context(), kgo.TryCommit))
	r.wantWindows(1, 2)
	r.received("Tick", 3)
}

func TestOtherTrafficKeepsNoWindowOpen(t *testing.T) {
	r := newRig(t, kfake.SeedTopics(2, "ticks", "tocks"))
	r.start(counting("300ms"))
	r.settle()
	var done atomic.Bool
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for n := 0; !done.Load(); n++ {
			r.client.ProduceSync(t.Context(), record("tocks", n%2, "{}"))
		}
	}()
	defer func() { done.Store(true); <-stopped }()
	r.produce(tick("ticks", 0, time.Now()))
	r.wantWindows(1, 1)
}

func TestAnEndThatCompactionEmptiedIsNoBacklog(t *testing.T) {
	r := newRig(t, kfake.SeedTopics(2, "ticks", "tocks"))
	r.produce(tick("ticks", 0, past), tick("ticks", 1, past), tick("ticks", 1, past.Add(time.Hour)))
	// As Kafka's cleaner leaves a last batch: its offsets stay, and its records are gone.
	batch := kmsg.RecordBatch{Length: 49, Magic: 2, ProducerID: -1}
	batch.CRC = int32(crc32.Checksum(batch.AppendTo(nil)[21:], crc32.MakeTable(crc32.Castagnoli)))
	id := must(r.admin.ListTopics(t.Context(), "ticks"))["ticks"].ID
	r.cluster.ControlKey(kmsg.Fetch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		r.cluster.KeepControl()
		for _, topic := range request.(*kmsg.FetchRequest).Topics {
			for _, p := range topic.Partitions {
				if topic.TopicID == id && p.Partition == 0 && p.FetchOffset == 0 {
					answer := request.ResponseKind().(*kmsg.FetchResponse)
					emptied := kmsg.NewFetchResponseTopicPartition()
					emptied.HighWatermark, emptied.LastStableOffset, emptied.RecordBatches = 1, 1, batch.AppendTo(nil)
					answer.Topics = []kmsg.FetchResponseTopic{{TopicID: id, Partitions: []kmsg.FetchResponseTopicPartition{emptied}}}
					return answer, nil, true
				}
			}
		}
		return nil, nil, false
	})
	r.start(counting("1h"))
	r.wantWindows(1, 1)
	r.received("Tick", 2)
}

func TestAnEventThatFailsLaterHasItsPlace(t *testing.T) {
	r := newRig(t, kfake.SeedTopics(1, "notes"))
	r.produce(record("notes", 0, numbered(1)), record("notes", 0, numbered(0)), record("notes", 0, numbered(2)))
	r.start(note("format: json", "consume") + "validate: [{check: N > 0, message: too small}]\n")
	r.received("Note", 3)
	var got []map[string]string
	for _, e := range r.events("event=Note") {
		got = append(got, e.Context)
	}
	if want := "[map[] map[offset:1 partition:0 topic:notes] map[]]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

// With 64 partitions, one fetch is more than a partition's share of the buffer.
func TestAPartitionThatRunsAheadIsPausedAndLosesNothing(t *testing.T) {
	r := newRig(t, kfake.SeedTopics(64, "notes"))
	const each = 40
	noise, random := make([]byte, 50_000), rand.NewChaCha8([32]byte{})
	for n := range 2 * each {
		must(random.Read(noise))
		one := record("notes", 1-n/each, fmt.Sprintf(`{"N":%d,"Text":"%x"}`, n, noise))
		one.Timestamp = time.Now().Add(time.Duration(n-2*each) * time.Second)
		r.produce(one)
	}
	r.start(note("format: json", "consume"))
	r.received("Note", 2*each)
	for n, e := range r.events("event=Note") {
		if !strings.HasPrefix(string(e.Data), fmt.Sprintf(`{"N":%d,`, n)) {
			t.Fatalf("event %d is %.20s", n, e.Data)
		}
	}
}

func TestAStageChoosesTheTopic(t *testing.T) {
	r := newRig(t, kfake.SeedTopics(1, "notes", "notes-prod"))
	r.produce(record("notes", 0, numbered(0)), record("notes-prod", 0, numbered(1)), record("notes-prod", 0, numbered(2)))
	r.stage = "prod"
	r.start(note("format: json\nstages: {prod: {topic: notes-prod}}", "consume", "publish"))
	r.received("Note", 2)
	r.send("Note", numbered(3))
	if got := r.committed("notes-prod"); len(got) != 3 || string(got[2].Value) != numbered(3) {
		t.Errorf("the stage's topic has %d records", len(got))
	}
	r.wantNotes(numbered(0))
}

func TestRecordsThatWaitInsideEddyAreABacklog(t *testing.T) {
	r := newRig(t, kfake.SeedTopics(1, "ticks", "tocks"))
	answer := make(chan struct{})
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		select {
		case <-answer:
		case <-request.Context().Done():
		}
		w.WriteHeader(http.StatusNotFound)
	}))
	t.Cleanup(service.Close)
	r.start(strings.Replace(counting("1000d"), "consume: tocks", `consume: tocks
enrich: [{lookup: Slow, key: '"k"', as: Row}]`, 1) + `---
{kind: connection, name: Web, http: {url: "` + service.URL + `"}}
---
{kind: table, name: Slow, key: K, fields: {K: string}, connection: Web, path: "/{K}"}
`)
	r.produce(tick("ticks", 0, time.Now()))
	r.received("Tick", 1)
	held := func(httpapi.Stats) bool {
		return strings.Contains(r.call("GET", "/v1/strategies", ""), "has a backlog")
	}
	free := func(s httpapi.Stats) bool { return !held(s) }
	r.until("nothing holds it", free)
	r.produce(tick("tocks", 0, time.Now()))
	r.until("it is held", held)
	close(answer)
	r.received("Tock", 1)
	r.until("it is let go", free)
}
