package eddy_test

import (
	"bufio"
	"context"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/eddy"
	"example.com/eddy/internal/store"
)

const (
	clusterSecret = "the-secret-of-the-tests"
	// Payments have no id, so one that is read twice counts twice.
	relay = `
{kind: connection, name: Hub, kafka: {brokers: ["%s"]}}
---
{kind: topic, name: in, connection: Hub, format: json}
---
{kind: topic, name: out, connection: Hub, format: json}
---
{kind: event, name: Payment, consume: in, fields: {Amount: int}}
---
{kind: event, name: Total, publish: out, fields: {Sum: int}}
---
kind: strategy
name: Adder
from: Payment
steps:
  - {window: landmark, aggregate: {Sum: sum(Amount)}}
emit: {event: Total, fields: {Sum: Sum}}
`
)

type testCluster struct {
	*testing.T
	broker, project string
}

func newCluster(t *testing.T) *testCluster {
	t.Parallel()
	kafka, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "in", "out"))
	must(t, err)
	t.Cleanup(kafka.Close)
	broker := kafka.ListenAddrs()[0]
	return &testCluster{t, broker, write(t, fmt.Sprintf(relay, broker))}
}

type clusterNode struct {
	*eddy.Member
	t      *testing.T
	server *httptest.Server
}

// join starts a node that serves TLS. All have one certificate, which the system does not know.
func (c *testCluster) join(trusting bool) *clusterNode {
	var member atomic.Pointer[eddy.Member]
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if m := member.Load(); m != nil {
			m.ServeHTTP(w, r)
		} else {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	log := slog.NewTextHandler(c.Output(), nil)
	server.EnableHTTP2, server.Config.ErrorLog = true, slog.NewLogLogger(log, slog.LevelWarn)
	server.StartTLS()
	c.Cleanup(server.Close)
	cluster := eddy.Cluster{Brokers: c.broker, Partitions: 1, Advertise: server.URL, Secret: clusterSecret, Authorities: x509.NewCertPool()}
	if trusting {
		cluster.Authorities.AddCert(server.Certificate())
	}
	m, err := eddy.Join(c.Context(), c.project, eddy.Options{Data: c.TempDir(), MinFree: 1, Log: slog.New(log)}, cluster)
	must(c.T, err)
	member.Store(m)
	c.Cleanup(func() { must(c.T, m.Close()) })
	return &clusterNode{m, c.T, server}
}

// open sends the admin's token unless it is given headers.
func (n *clusterNode) open(call, body string, headers ...string) *http.Response {
	n.t.Helper()
	method, path, _ := strings.Cut(call, " ")
	request, err := http.NewRequestWithContext(n.t.Context(), method, n.server.URL+path, strings.NewReader(body))
	must(n.t, err)
	if headers == nil {
		headers = []string{"Authorization", "Bearer " + clusterSecret}
	}
	for header := range slices.Chunk(headers, 2) {
		request.Header.Set(header[0], header[1])
	}
	answer, err := n.server.Client().Do(request)
	must(n.t, err)
	return answer
}

// says makes a call until its status and body, together, hold a text.
func (n *clusterNode) says(want, call, body string, headers ...string) http.Header {
	n.t.Helper()
	for tick, deadline := time.Tick(10*time.Millisecond), time.Now().Add(time.Minute); ; <-tick {
		answer := n.open(call, body, headers...)
		text, err := io.ReadAll(answer.Body)
		must(n.t, err)
		must(n.t, answer.Body.Close())
		if got := answer.Status + string(text); strings.Contains(got, want) {
			return answer.Header
		} else if time.Now().After(deadline) {
			n.t.Fatalf("%s gives %s, want %s", call, got, want)
		}
	}
}

func (c *testCluster) pair() (owner, standby *clusterNode) {
	owner = c.join(true)
	owner.says("200 OK", "GET /readyz", "")
	standby = c.join(true)
	standby.says(`"standby"`, "GET /v1/cluster", "")
	return owner, standby
}

func TestTopicsAreReadAndWrittenOnceAcrossTakeovers(t *testing.T) {
	c := newCluster(t)
	owner, standby := c.pair()
	client, err := kgo.NewClient(kgo.SeedBrokers(c.broker), kgo.ConsumeTopics("out"), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	must(t, err)
	defer client.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	sent, seen := 0, 0
	send := func(count int) {
		for sent += count; count > 0; count-- {
			client.Produce(ctx, &kgo.Record{Topic: "in", Value: []byte(`{"Amount": 1}`)}, nil)
		}
	}
	await := func(count int) {
		for seen < count {
			fetches := client.PollFetches(ctx)
			must(t, fetches.Err())
			for r := range fetches.RecordsAll() {
				var total struct{ Sum int }
				must(t, json.Unmarshal(r.Value, &total))
				if seen++; total.Sum != seen {
					t.Fatalf("record %d is %s", seen, r.Value)
				}
			}
		}
	}

	// A fenced owner has no time to save anything.
	send(100)
	await(1)
	usurper, err := kgo.NewClient(kgo.SeedBrokers(c.broker), kgo.TransactionalID("eddy.journal-0"))
	must(t, err)
	defer usurper.Close()
	_, _, err = usurper.ProducerID(ctx)
	must(t, err)
	send(100)
	await(101)

	send(100)
	must(t, owner.Close())
	send(100)
	await(301)
	must(t, standby.Close())
	empty := c.join(true)
	send(100)
	await(sent)
	empty.says(`"accepted":500`, "GET /v1/stats", "")
}

func TestAStandbyServesSessionsAndTails(t *testing.T) {
	_, standby := newCluster(t).pair()
	cookie, err := http.ParseSetCookie(standby.says("200 OK", "POST /v1/session", "").Get("Set-Cookie"))
	if must(t, err); !cookie.Secure || !cookie.HttpOnly {
		t.Error("the cookie is", cookie)
	}
	session := []string{"Cookie", cookie.Name + "=" + cookie.Value}
	tail := standby.open("GET /v1/tail?event=Total", "", session...)
	defer tail.Body.Close()
	standby.says("403", "POST /v1/streams/Payment", `{"Amount": 1}`, append(session, "Origin", "https://elsewhere.example")...)
	standby.says("accepted", "POST /v1/streams/Payment", `{"Amount": 7}`, append(session, "Origin", standby.server.URL)...)
	lines := bufio.NewScanner(tail.Body)
	for lines.Scan() && !strings.HasPrefix(lines.Text(), "data:") {
		continue
	}
	if !strings.Contains(lines.Text(), `"Sum":7`) {
		t.Fatal("the tail has", lines.Text(), lines.Err())
	}
	standby.Drain()
	_, _ = io.Copy(io.Discard, tail.Body) // It ends, one way or the other.
	standby.says("503", "GET /readyz", "")
}

func TestAStandbySendsNothingToAnOwnerWhoseCertificateItDoesNotTrust(t *testing.T) {
	c := newCluster(t)
	owner := c.join(true)
	owner.says("200 OK", "GET /readyz", "")
	c.join(false).says("owner has not answered", "GET /v1/stats", "")
	owner.says("unknown authority", "GET /v1/cluster", "")
}

func TestABackupOfAClusterIsServedAlone(t *testing.T) {
	c := newCluster(t)
	owner, standby := c.pair()
	standby.says("accepted", "POST /v1/streams/Payment", `{"Amount": 7}`)
	must(t, owner.Close()) // The total is then in a checkpoint that has come through Kafka.
	standby.says(`"owner"`, "GET /v1/cluster", "")
	third := c.join(true)
	third.says(`"standby"`, "GET /v1/cluster", "")
	backup, data := third.open("GET /v1/backup", ""), t.TempDir()
	defer backup.Body.Close()
	must(t, store.Unpack(backup.Body, data))
	must(t, third.Close())
	must(t, standby.Close())

	e, err := eddy.Open(c.project, eddy.Options{Data: data, MinFree: 1, Log: slog.New(slog.DiscardHandler)})
	must(t, err)
	defer func() { must(t, e.Close()) }()
	result, err := e.SendBatch(t.Context(), eddy.Batch{Wait: true, Messages: []eddy.Message{{Event: "Payment", Data: []byte(`{"Amount": 1}`)}}})
	must(t, err)
	var total struct{ Sum int }
	if must(t, result.Emitted[0].Data.Decode(&total)); total.Sum != 8 {
		t.Error("the total is", total.Sum)
	}
}
