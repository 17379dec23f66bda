package kafka_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/eddy"
	"example.com/eddy/internal/httpapi"
)

const token = "a-token-for-the-tests"

// rig is an engine and a cluster, as their users see them.
type rig struct {
	testing.TB
	cluster *kfake.Cluster
	address string
	client  *kgo.Client
	admin   *kadm.Client
	// settings go into the connection Hub.
	settings string
	stage    string
	data     string
	engine   *eddy.Engine
	minFree  uint64
	log      lockedBuffer
}

type lockedBuffer struct {
	mu sync.Mutex
	b  bytes.Buffer
}

func (l *lockedBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.b.Write(p)
}

func (l *lockedBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.b.String()
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newRig(t *testing.T, options ...kfake.Opt) *rig {
	t.Parallel()
	return newSerialRig(t, options...)
}

func newSerialRig(t testing.TB, options ...kfake.Opt) *rig {
	r := &rig{TB: t, data: t.TempDir()}
	r.startCluster(options...)
	t.Cleanup(r.stop)
	return r
}

func (r *rig) startCluster(options ...kfake.Opt) {
	r.cluster = must(kfake.NewCluster(append([]kfake.Opt{kfake.NumBrokers(1)}, options...)...))
	r.address, r.client = r.cluster.ListenAddrs()[0], r.newClient()
	r.admin = kadm.NewClient(r.client)
	r.Cleanup(r.cluster.Close)
}

func (r *rig) newClient(options ...kgo.Opt) *kgo.Client {
	client := must(kgo.NewClient(append(options, kgo.SeedBrokers(r.cluster.ListenAddrs()...), kgo.MetadataMinAge(10*time.Millisecond),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchMaxBytes(4<<20))...))
	r.Cleanup(client.Close)
	return client
}

func (r *rig) open(project string) (*eddy.Engine, error) {
	path := filepath.Join(r.TempDir(), "project.yaml")
	project = fmt.Sprintf("kind: connection\nname: Hub\nkafka: {brokers: %q%s}\n---%s", r.address, r.settings, project)
	if err := os.WriteFile(path, []byte(project), 0o600); err != nil {
		return nil, err
	}
	return eddy.Open(path, eddy.Options{Data: r.data, Stage: r.stage, MinFree: max(r.minFree, 1), Log: slog.New(slog.NewTextHandler(&r.log, nil))})
}

func (r *rig) start(project string) {
	r.Helper()
	r.stop()
	var err error
	if r.engine, err = r.open(project); err != nil {
		r.Fatal(err)
	}
	if !r.engine.HasTokens() {
		must(r.engine.AddAdminToken(token))
	}
}

func (r *rig) stop() {
	if r.engine != nil {
		if err := r.engine.Close(); err != nil {
			r.Error(err)
		}
		r.engine = nil
	}
}

func (r *rig) call(method, path, body string) string {
	r.Helper()
	request, answer := httptest.NewRequestWithContext(r.Context(), method, path, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+token)
	if r.engine.ServeHTTP(answer, request); answer.Code >= 300 && answer.Code != http.StatusUnprocessableEntity {
		r.Fatalf("%s %s: %d %s", method, path, answer.Code, answer.Body)
	}
	return answer.Body.String()
}

func (r *rig) stats() (stats httpapi.Stats) {
	must(0, json.Unmarshal([]byte(r.call("GET", "/v1/stats", "")), &stats))
	return stats
}

type stored struct {
	EventID, Channel, ExternalID, Source string
	Messages                             []string
	Context                              map[string]string
	Data                                 json.RawMessage
}

// events returns those that match, oldest first.
func (r *rig) events(query string) []stored {
	var page struct{ Events []stored }
	must(0, json.Unmarshal([]byte(r.call("GET", "/v1/events?limit=10000&"+query, "")), &page))
	slices.SortFunc(page.Events, func(a, b stored) int {
		return strings.Compare(fmt.Sprintf("%20s", a.EventID), fmt.Sprintf("%20s", b.EventID))
	})
	return page.Events
}

func (r *rig) until(what string, done func(httpapi.Stats) bool) {
	r.Helper()
	poll, late := time.NewTicker(10*time.Millisecond), time.After(30*time.Second)
	defer poll.Stop()
	for !done(r.stats()) {
		select {
		case <-poll.C:
		case <-late:
			r.Fatalf("waited in vain until %s: %+v\n%s", what, r.stats(), r.log.String())
		}
	}
}

// received waits until there is no lag and that many events of a name, and then wants no more.
func (r *rig) received(name string, n uint64) {
	r.Helper()
	r.until(fmt.Sprint(n, " of ", name, " have come"), func(s httpapi.Stats) bool { return s.Events[name].Received >= n })
	r.settle()
	if got := r.stats().Events[name].Received; got != n {
		r.Fatalf("%d of %s have come, want %d", got, name, n)
	}
}

// settle waits until all that is in the topics has been read, and all events have been written.
func (r *rig) settle() {
	r.Helper()
	r.until("the topics are idle", func(s httpapi.Stats) bool {
		for _, t := range s.Topics {
			if t.State != "running" || t.LagIn+t.LagOut > 0 {
				return false
			}
		}
		return true
	})
}

func (r *rig) send(name string, data ...string) {
	r.Helper()
	for _, one := range data {
		if receipt := must(r.engine.Send(r.Context(), name, []byte(one))); len(receipt.Messages) > 0 {
			r.Fatal(receipt.Messages)
		}
	}
}

func record(topic string, partition int, value string) *kgo.Record {
	return &kgo.Record{Topic: topic, Partition: int32(partition), Value: []byte(value)}
}

func (r *rig) produce(records ...*kgo.Record) {
	r.Helper()
	if err := r.client.ProduceSync(r.Context(), records...).FirstErr(); err != nil {
		r.Fatal(err)
	}
}

// committed returns all that a read-committed consumer sees in a topic, once nothing is left to write.
func (r *rig) committed(topic string) (records []*kgo.Record) {
	r.Helper()
	r.settle()
	ends := map[int32]int64{}
	must(r.admin.ListEndOffsets(r.Context(), topic)).Each(func(o kadm.ListedOffset) {
		if o.Offset > 0 {
			ends[o.Partition] = o.Offset
		}
	})
	client := r.newClient(kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords())
	ctx, cancel := context.WithTimeout(r.Context(), 30*time.Second)
	defer cancel()
	for len(ends) > 0 {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			r.Fatal(err)
		}
		for _, one := range fetches.Records() {
			if !one.Attrs.IsControl() {
				records = append(records, one)
			}
			if one.Offset+1 >= ends[one.Partition] {
				delete(ends, one.Partition)
			}
		}
	}
	return records
}

func (r *rig) wantNotes(want ...string) {
	r.Helper()
	var got []string
	for _, one := range r.committed("notes") {
		got = append(got, string(one.Value))
	}
	if !slices.Equal(got, want) {
		r.Fatalf("the topic has %.200q, want %.200q", got, want)
	}
}

func (r *rig) wantIn(text string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.Errorf("%q is not in %.2000s", part, text)
		}
	}
}

// note is a project with one event. Its uses are publish, consume or both.
func note(topic string, uses ...string) string {
	return "\nkind: topic\nname: notes\nconnection: Hub\n" + topic + "\n---\nkind: event\nname: Note\nfields: {N: int, Text: \"string?\"}\n" +
		strings.Join(uses, ": notes\n") + ": notes\n"
}

func numbered(n int) string { return fmt.Sprintf(`{"N":%d,"Text":null}`, n) }
