//go:build servers

package e2e

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// TestKafka has the tests that can share a broker. Each has topics of its own.
func TestKafka(t *testing.T) {
	t.Parallel()
	b := newBroker(t).start(t)
	for name, test := range map[string]func(*testing.T, *broker){
		"between namespaces":         betweenNamespaces,
		"between two servers":        betweenTwoServers,
		"with outside systems":       withOutsideSystems,
		"numbers keep every digit":   numbersKeepEveryDigit,
		"the CloudEvents SDK":        withTheCloudEventsSDK,
		"TLS and SASL":               signingIn,
		"wrong credentials":          wrongCredentials,
		"lag in Kafka's own tool":    lagInKafkasTool,
		"offsets lost to retention":  lostOffsets,
		"unreadable records":         unreadableRecords,
		"one partition far behind":   onePartitionFarBehind,
		"aborted records are unread": abortedRecords,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, b)
		})
	}
}

const plainConnection = `{kind: connection, name: Hub, kafka: {brokers: "${KAFKA}"}}`

// relay returns a project that reads In from the topic NAME-in, and publishes each as Out to NAME-out.
func relay(t *testing.T, connection, name, format string) string {
	return file(t, name+".yaml", connection+fmt.Sprintf(`
---
{kind: topic, name: Inbound, connection: Hub, topic: %[1]s-in, format: %[2]s}
---
{kind: topic, name: Outbound, connection: Hub, topic: %[1]s-out, format: %[2]s}
---
{kind: payload, name: Entry, fields: {N: int, Amount: "decimal?"}}
---
{kind: event, name: "test:In", type: In, payload: Entry, reference: N, consume: Inbound}
---
{kind: event, name: "test:Out", type: Out, payload: Entry, reference: N, publish: Outbound}
---
{kind: agent, name: Relay, trigger: "test:In", do: [{publish: "test:Out"}]}
`, name, format))
}

// entries returns the payloads numbered from first to last, a line each.
func entries(first, last int) string {
	var lines strings.Builder
	for n := first; n <= last; n++ {
		fmt.Fprintf(&lines, "{\"N\": %d}\n", n)
	}
	return lines.String()
}

// wantEntries checks that a relay has written those numbers, in any order, and no others.
func wantEntries(t *testing.T, b *broker, name string, numbers ...int) {
	t.Helper()
	records := "\n" + strings.Join(b.await(t, name+"-out", len(numbers)), "\n")
	for _, n := range numbers {
		wantText(t, records, fmt.Sprintf("\n%d {\"N\":%[1]d,", n))
	}
}

func numbersKeepEveryDigit(t *testing.T, b *broker) {
	const numbers = `"N":-9223372036854775807,"Amount":1234567890123456789.123456789012345678`
	for format, record := range map[string]string{
		"json":        `any|{` + numbers + `}`,
		"envelope":    `any|{"eventType":"In","data":{` + numbers + `}}`,
		"cloudevents": `any|{"specversion":"1.0","id":"1","source":"core","type":"In","data":{` + numbers + `}}`,
		"workbench":   `test:In|{"type":"Entry","id":"0c7b1f5e-6a52-4c0b-9d57-3f1f0a9b2c11",` + numbers + `}`,
	} {
		t.Run(format, func(t *testing.T) {
			name := "digits-" + format
			b.write(t, name+"-in", record, "-K", "|")
			b.serve(t, relay(t, plainConnection, name, format), t.TempDir())
			wantText(t, b.await(t, name+"-out", 1)[0], numbers+"}")
		})
	}
}

func (b *broker) secureConnection(mechanism, ca string) string {
	return fmt.Sprintf(`{kind: connection, name: Hub, kafka: {brokers: "127.0.0.1:%s", tls: {ca: %q},
  sasl: {mechanism: %s, username: %s, password: "${PASSWORD}"}}}`, b.tls, ca, mechanism, kafkaUser)
}

func signingIn(t *testing.T, b *broker) {
	for _, mechanism := range []string{"SCRAM-SHA-256", "SCRAM-SHA-512", "PLAIN"} {
		t.Run(mechanism, func(t *testing.T) {
			b.write(t, mechanism+"-in", entries(1, 2))
			s := b.serve(t, relay(t, b.secureConnection(mechanism, b.ca), mechanism, "json"), t.TempDir(), "PASSWORD="+kafkaPassword)
			wantEntries(t, b, mechanism, 1, 2)
			wantNoSecret(s, kafkaPassword)
		})
	}
}

func wrongCredentials(t *testing.T, b *broker) {
	const wrongPassword = "not-the-right-password"
	_, stranger := selfSigned(t)
	for name, c := range map[string]struct{ connection, password, cause string }{
		"scram":     {b.secureConnection("SCRAM-SHA-512", b.ca), wrongPassword, "password"},
		"plain":     {b.secureConnection("PLAIN", b.ca), wrongPassword, "password"},
		"authority": {b.secureConnection("PLAIN", file(t, "ca.pem", stranger)), kafkaPassword, "certificate"},
	} {
		t.Run(name, func(t *testing.T) {
			s := b.serve(t, relay(t, c.connection, "refused-"+name, "json"), t.TempDir(), "PASSWORD="+c.password)
			s.complains("Hub", c.cause)
			wantText(t, s.post("test:In", entries(1, 1)), `"accepted":1`)
			wantNoSecret(s, c.password)
		})
	}
}

// complains waits until one line of the log holds all the texts, and the statistics do too.
func (s *server) complains(texts ...string) {
	s.t.Helper()
	holdsAll := func(line string) bool {
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(line, text) })
	}
	eventually(s.t, fmt.Sprint("the log to say ", texts), func() bool {
		return slices.ContainsFunc(strings.Split(s.stderr.String(), "\n"), holdsAll)
	})
	eventually(s.t, fmt.Sprint("the statistics to say ", texts), func() bool { return holdsAll(s.stat()) })
}

func wantNoSecret(s *server, secret string) {
	s.t.Helper()
	shown := s.stat() + s.call(http.MethodGet, "/metrics", "")
	s.stop()
	if shown += s.stdout.String() + s.stderr.String(); strings.Contains(shown, secret) {
		s.t.Errorf("the password is shown in:\n%.4000s", shown)
	}
}

func lagInKafkasTool(t *testing.T, b *broker) {
	b.write(t, "lag-in", entries(1, 5))
	project, data := relay(t, plainConnection, "lag", "json"), t.TempDir()
	s := b.serve(t, project, data)
	s.reaches(5, "events", "test:In", "accepted")
	s.reaches(`"running"`, "topics", "Inbound", "state")
	group := strings.Trim(s.stat("topics", "Inbound", "group"), `"`)
	shows := func(current, end, lag int) {
		line := regexp.MustCompile(fmt.Sprintf(`(?m)^%s +lag-in +0 +%d +%d +%d `, group, current, end, lag))
		eventually(t, "the tool to show "+line.String(), func() bool {
			// It fails until the group has its first offset.
			out, _ := kafkaScript(t, "tool", "consumer.group.ConsumerGroupCommand", "--bootstrap-server", b.address(), "--describe", "--group", group).Output()
			return line.Match(out)
		})
	}
	shows(5, 5, 0)
	s.stop()
	b.write(t, "lag-in", entries(6, 8))
	shows(5, 8, 3)
	b.serve(t, project, data)
	shows(8, 8, 0)
}

func lostOffsets(t *testing.T, b *broker) {
	b.write(t, "lost-in", entries(0, 2))
	project, data := relay(t, plainConnection, "lost", "json"), t.TempDir()
	s := b.serve(t, project, data)
	s.reaches(3, "events", "test:In", "accepted")
	s.stop()

	b.write(t, "lost-in", entries(3, 9))
	var before kadm.Offsets
	before.AddOffset("lost-in", 0, 8, -1)
	deleted, err := kadm.NewClient(b.client(t)).DeleteRecords(t.Context(), before)
	must(t, cmp.Or(err, deleted.Error()))

	s = b.serve(t, project, data)
	wantEntries(t, b, "lost", 0, 1, 2, 8, 9)
	const report = "offsets 3 to 7 of partition 0 of lost-in were deleted"
	s.stop()
	wantText(t, s.stderr.String(), report)

	s = b.serve(t, project, data)
	s.reaches(5, "topics", "Inbound", "lost")
	wantEqual(t, "reports in the audit log", strings.Count(s.call(http.MethodGet, "/v1/audit", ""), report), 1)
}

func unreadableRecords(t *testing.T, b *broker) {
	b.create(t, "bad-in", 2)
	b.write(t, "bad-in", entries(1, 1)+"{\"N\": 2\n\xff\x00\xfe\n{\"N\": \"four\"}\n"+entries(5, 5), "-p", "1")
	b.write(t, "bad-in", "deleted|\n", "-p", "1", "-K", "|", "-Z")
	b.write(t, "bad-in", entries(7, 7), "-p", "1")
	s := b.serve(t, relay(t, plainConnection, "bad", "json"), t.TempDir())
	wantEntries(t, b, "bad", 1, 5, 7)
	var rejected struct {
		Events []struct {
			Context  map[string]string
			Messages []string
		}
	}
	s.get("/v1/events?status=rejected", &rejected)
	wantEqual(t, "rejected events", len(rejected.Events), 4)
	causes := map[string]string{"1": "cut short", "2": "UTF-8", "3": `"four"`, "5": "tombstone"}
	for _, e := range rejected.Events {
		offset := e.Context["offset"]
		if e.Context["topic"] != "bad-in" || e.Context["partition"] != "1" || causes[offset] == "" {
			t.Errorf("a rejected event is placed at %v", e.Context)
		}
		wantText(t, strings.Join(e.Messages, " "), causes[offset])
		delete(causes, offset)
	}
}

func abortedRecords(t *testing.T, b *broker) {
	b.create(t, "aborted-in", 1)
	b.serve(t, relay(t, plainConnection, "aborted", "json"), t.TempDir())
	producer := b.client(t, kgo.TransactionalID("aborting"), kgo.DefaultProduceTopic("aborted-in"))
	for n, end := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort, kgo.TryCommit} {
		must(t, producer.BeginTransaction())
		must(t, producer.ProduceSync(t.Context(), kgo.StringRecord(entries(n, n))).FirstErr())
		must(t, producer.EndTransaction(t.Context(), end))
	}
	wantEntries(t, b, "aborted", 0, 2)
}

func onePartitionFarBehind(t *testing.T, b *broker) {
	// Partition 0 takes many fetches to cover the days that partition 1 covers in its first.
	const days, perDay = 20, 10_000
	first := time.Date(2025, time.March, 1, 0, 0, 0, 0, time.UTC)
	var busy, quiet strings.Builder
	swipe := func(to *strings.Builder, day int, since time.Duration) {
		fmt.Fprintf(to, `{"Time": %q, "Memo": %q}`+"\n", first.AddDate(0, 0, day).Add(since).Format(time.RFC3339Nano), memo)
	}
	for day := range days {
		for n := range time.Duration(perDay) {
			swipe(&busy, day, n*24*time.Hour/perDay)
		}
		swipe(&quiet, day, time.Hour)
	}
	swipe(&quiet, days+1, 0)
	b.create(t, "swipes", 2)
	b.write(t, "swipes", busy.String(), "-p", "0")
	b.write(t, "swipes", quiet.String(), "-p", "1")

	s := b.serve(t, file(t, "p.yaml", plainConnection+`
---
{kind: topic, name: swipes, connection: Hub, format: json}
---
{kind: event, name: Swipe, time: Time, fields: {Time: time}, consume: swipes}
---
{kind: strategy, name: Daily, from: Swipe, steps: [{window: tumbling, size: 1d, aggregate: {Swipes: count()}}]}
`), t.TempDir())
	s.reaches(days*(perDay+1)+1, "events", "Swipe", "accepted")
	s.reaches(days, "events", "Daily", "accepted")
	wantEqual(t, "late events", s.stat("strategies", "Daily", "late"), "0")
	for _, e := range s.events("event=Daily") {
		wantText(t, string(e.Data), fmt.Sprintf(`"Swipes":%d`, perDay+1))
	}
}
