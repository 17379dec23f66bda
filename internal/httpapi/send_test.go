package httpapi

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/eddy/internal/httpapi/stream"
	"example.com/eddy/internal/node"
)

func zipped(text string) string {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	_, _ = io.WriteString(z, text)
	_ = z.Close()
	return b.String()
}

func TestEveryFormGivesTheSameEvents(t *testing.T) {
	const one, two = `{"ID":1,"Account":"ä","Amount":"1,234.50"}`, `{"id":"2","account":"b","amount":7}`
	const csv = "ID,Account,Amount\n1,ä,\"1,234.50\"\n2,b,7\n"
	envelope := func(data string) string { return `{"event_type":"PAY","EventSubtype":"CARD","data":` + data + `}` }
	cloud := func(id, data string) string {
		return `{"specversion":"1.0","type":"Payment","id":"` + id + `","source":"batch","data":` + data + `}`
	}
	r := newRig(t)
	for source, c := range map[string]struct {
		path, body string
		headers    []string
	}{
		"lines":     {payments + "?", one + "\r\n\r\n" + two, nil},
		"array":     {payments + "?", "[\n  " + one + ",\n  " + two + "\n]", nil},
		"csv":       {payments + "?", csv, nil},
		"excel":     {payments + "?", "\uFEFFMarch\r\n\r\nid;ACCOUNT;amount\r\n1;ä;1.234,50\r\n;;\r\n2;b;7\r\n", nil},
		"dialect":   {payments + "?encoding=latin1&delimiter=%7C&decimal=,&header=false&", "1|\xe4|1234,5\n2|b|7", nil},
		"gzip":      {payments + "?", zipped(csv), []string{"Content-Encoding", "gzip"}},
		"gz-file":   {payments + "?", zipped(one) + zipped(two), nil},
		"envelopes": {"/v1/events?", envelope(one) + "\n" + envelope(two), nil},
		"listed":    {"/v1/events?", "\uFEFF[" + envelope(one) + `,{"event":"Payment","data":` + two + "}]", nil},
		"batch":     {"/v1/events?", "[" + cloud("1", one) + "," + cloud("2", two) + "]", nil},
	} {
		r.post(c.path+"source="+source, c.body, c.headers...).is(202, "accepted", "2", "results.*.index", "[0 1]")
		r.get("/v1/events?source="+source).is(200, "events.*.data.Amount", "[1234.5 7]", "events.*.externalId", "[1 2]",
			"events.*.referenceValue", "[ä b]", "events.*.channel", "[http http]")
	}
}

func TestACloudEventInBinaryMode(t *testing.T) {
	r := newRig(t)
	headers := []string{
		"ce-specversion", "1.0", "ce-type", "PAY", "ce-eventsubtype", "CARD", "ce-id", "c1", "ce-source", "/pos/k%C3%B6ln",
		"ce-subject", "acc", "ce-time", "2026-01-02T03:04:05Z", "ce-priority", "high",
	}
	id := r.post("/v1/events", `{"ID":"1","Account":"a"}`, headers...).is(422).id()
	id = r.post("/v1/events/"+id+"/resend", payment("1", 5)).is(202).id()
	r.get("/v1/events/"+id).is(200, "externalId", "c1", "source", "/pos/köln", "referenceValue", "acc",
		"time", "2026-01-02T03:04:05Z", "context.priority", "high", "data.Amount", "5")
	r.post("/v1/events", payment("1", 5), headers...).is(202, "duplicate", "1")
}

func TestEachStatusAndItsCode(t *testing.T) {
	r := newRig(t)
	first := r.post(payments, payment("1", 5)).is(202, "accepted", "1", "results.0.status", "accepted", "emitted", absent).id()
	r.post(payments, payment("1", 5)).is(202, "duplicate", "1", "results.0.duplicateOf", first)
	r.post(payments+"?source=other", payment("1", 5)).is(202, "accepted", "1")
	r.post(swipes, swipe("1", "none", 5)).is(202, "error", "1", "results.0.status", "error")
	r.post(payments, payment("2", 0)).is(422, "rejected", "1", "results.0.messages", "[The amount is zero]")
	r.post(payments, "[]").is(202, "accepted", "0", "results", "[]")
	r.post(payments, payment("2", 1)+"{broken\n"+payment("3", 1)+payment("1", 1), "Prefer", "return=minimal").
		is(207, "accepted", "2", "results.*.index", "[1 3]", "results.*.status", "[rejected duplicate]").
		hasHeader("Preference-Applied", "return=minimal")
	r.post("/v1/events", `{"eventType":"PAYY"}`).is(422).says("did you mean PAY?")
	r.get("/v1/stats").is(200, "events.Payment", "map[accepted:4 duplicate:2 error:0 received:8 rejected:2]",
		"events.(unknown).rejected", "1", "strategies.Large.in", "4", "agents.Tell.in", "0")
}

func TestWhatCannotBeTakenStoresNothing(t *testing.T) {
	r := newRig(t)
	r.post("/v1/streams/Paymnet", payment("1", 5)).is(404).says("did you mean Payment?")
	r.post("/v1/streams/Large", `{"Amount":1}`).is(400).says("declare it")
	r.post(payments, " \n").is(400).says("empty")
	r.post(payments, "ID,Acount,Amount\n1,a,5").is(400).says("no header found", "Acount")
	r.post(payments+"?decimal=x", payment("1", 5)).is(400).says("decimal mark")
	r.post(payments+"?source="+strings.Repeat("s", 257), payment("1", 5)).is(400).says("limit of 256 bytes")
	r.post(payments+"?histroy=true", payment("1", 5)).is(422, "errors.0.location", "query.histroy")
	r.post(payments, payment("1", 5), "Content-Encoding", "br").is(415)
	r.post(payments, payment("1", 5), "Content-Encoding", "gzip").is(400)
	r.post(payments, zipped(payment("1", 5))[:30]).is(400).says("cut short")
	r.post(payments, zipped(zipped(payment("1", 5)))).is(400).says("only once")
	r.get("/v1/events").is(200, "events", "[]")
	r.get("/v1/event").is(404, "status", "404", "title", "Not Found")
	r.as("admin", "PUT /v1/events", "").is(405).hasHeader("Allow", "GET, POST")
}

func TestWhatIsSentOutCanBeSentBack(t *testing.T) {
	r := newRig(t)
	r.post("/v1/events", `{"eventType":"PAY","eventSubtype":"CARD","externalId":9007199254740993,"source":"s","channel":"atm",
		"context":{"Priority":1},"time":"2026-01-01 10:00","data":{"ID":"x","Account":"<b>","Amount":0.000000000000000001,"Serial":9007199254740993}}`).is(202)
	page := r.get("/v1/events").is(200, "events.0.externalId", "9007199254740993", "events.0.data.Serial", "9007199254740993",
		"events.0.data.Amount", "0.000000000000000001", "events.0.time", "2026-01-01T10:00:00Z", "events.0.context.Priority", "1")
	var found struct{ Events json.RawMessage }
	r.must(json.Unmarshal([]byte(page.text), &found))
	r.post("/v1/events", string(found.Events)).is(202, "duplicate", "1")
}

func TestWaitAnswersADuplicateAsItsOriginal(t *testing.T) {
	r := newRig(t)
	first := r.post(payments+"?wait=true", payment("1", 600)).is(202, "emitted.*.event", "[Large]", "emitted.0.data.Amount", "600", "incomplete", "[]")
	r.post(payments+"?wait=true", payment("1", 600)).is(202, "duplicate", "1", "emitted", first.at("emitted"))
	r.post(payments+"?wait=true", payment("2", 1)).is(202, "emitted", "[]", "incomplete", "[]")
	r.post("/v1/strategies/Large/stop", "").is(200)
	r.post(payments+"?wait=true", payment("3", 600)).is(202, "emitted", "[]", "incomplete", "[Large]")
	r.post("/v1/streams/Tick?wait=true", `{"At":"2026-01-01 10:00","Desk":"d"}`).is(202, "incomplete", "[Hourly]")
}

func TestWaitDoesNotPassSilenceOffAsAnAnswer(t *testing.T) {
	r := newRig(t)
	const ticks = "/v1/streams/Tick?wait=true"
	r.post(ticks, `{"At":"2026-01-01 12:00","Desk":"d"}`).is(202, "notes", absent)
	got := r.post(ticks, `{"At":"2026-01-01 10:00","Desk":"d"} {"At":"2026-01-01 10:00"}`)
	got.is(202, "incomplete", "[]", "notes.*.outcome", "[late noKey]", "notes.0.strategy", "Hourly", "notes.*.eventId", got.at("results.*.eventId"))

	for range 2 {
		r.post(swipes+"?wait=true", swipe("1", goodCard, 200)).is(202, "incomplete", "[Tell]")
	}
	r.receiverUp.Store(true)
	r.post(swipes+"?wait=true", swipe("2", "4111-SECRET-2", 200)).is(202, "incomplete", "[]")
}

func TestHistoryEmitsNothing(t *testing.T) {
	r := newRig(t)
	id := r.post(payments+"?history=true&wait=true", payment("1", 600)).is(202, "accepted", "1", "emitted", "[]").id()
	r.get("/v1/events?event=Large").is(200, "events", "[]")
	r.get("/v1/events/"+id).is(200, "history", "true")
}

func TestABoundSenderStaysWithItsSource(t *testing.T) {
	r := newRig(t)
	secret := r.post("/v1/tokens", `{"name":"pos","role":"sender","source":"pos"}`).is(201).at("secret")
	r.as(secret, "POST "+payments, payment("1", 5)).is(202)
	r.as(secret, "POST "+payments+"?source=core", payment("2", 5)).is(403)
	id := r.as(secret, "POST /v1/events", `{"event":"Payment","source":"core","data":`+payment("3", 5)+`}`).is(422).says("only as the source").id()
	r.post("/v1/events/"+id+"/resend", "").is(422)
	r.get("/v1/events").is(200, "events.*.source", "[pos pos pos]", "events.*.externalId", "[1 3 3]")
}

func TestStreamsDescribeWhatASenderNeeds(t *testing.T) {
	r := newRig(t)
	r.as("sender", "GET /v1/streams", "").is(200, "events.0.name", "Payment", "events.0.internal", "false", "events.3.internal", "true")
	r.get("/v1/streams/Swip").is(404).says("did you mean Swipe?")
	var s stream.Stream
	r.must(json.Unmarshal([]byte(r.get(payments).is(200, "id", "ID", "time", "At", "zone", "UTC", "csv.header", "true").text), &s))
	for i, want := range r.node.Definition("Payment").Payload() {
		if got := s.Schema()[i]; got.Name != want.Name || !got.Type.Equal(want.Type) || got.Optional != want.Optional {
			t.Errorf("got the field %+v, want %+v", got, want)
		}
	}
	if s.Dialect() != r.node.Project().Event("Payment").CSV {
		t.Errorf("got the dialect %+v", s.Dialect())
	}
}

func TestLimitsAreRefusedByName(t *testing.T) {
	r := newLimitedRig(t, func(l *limits, _ *node.Options) { l.bodyBytes, l.inFlightBytes = 2<<20, 8<<20 })
	fits := payment("1", 5) + strings.Repeat(" ", 2<<20-len(payment("1", 5)))
	r.post(payments, fits).is(202)
	r.post(payments, zipped(fits)).is(202)
	r.post(payments, fits+" ").is(413).says("limit of 2.0 MiB")
	r.post(payments, zipped(fits+" ")).is(413).says("after decompression")
	r.do(r.request("admin", "POST "+payments, io.MultiReader(strings.NewReader(fits+" ")))).is(413) // Its length is not known.
	r.post(payments, payment(strings.Repeat("x", 1<<20), 5)+payment("2", 5)).is(207, "accepted", "1").says("limit of 1 MiB")
	r.post("/v1/events", `{"event":"Payment","data":{"x":`+strings.Repeat("[", 64)+strings.Repeat("]", 64)+`}}`).is(422).says("64 levels")
	r.post("/v1/tokens", strings.Repeat(" ", maxSettingsBytes+1)).is(413)

	r.must(r.api.inFlight.Acquire(t.Context(), 8<<20)) // Every request has given its bytes back.
	r.post(payments, payment("3", 5)).is(429).hasHeader("Retry-After", "1")
	r.api.inFlight.Release(8 << 20)
	r.post(payments, payment("3", 5)).is(202, "accepted", "1")
}

func TestARefusalReachesAClientThatSendsAllBeforeItReads(t *testing.T) {
	r := newLimitedRig(t, func(l *limits, _ *node.Options) { l.bodyBytes = 1 << 20 })
	connection, err := net.Dial("tcp", r.server.Listener.Addr().String())
	r.must(err)
	defer connection.Close()
	r.must(r.request("admin", "POST "+payments, bytes.NewReader(make([]byte, 32<<20))).Write(connection))
	if line, err := bufio.NewReader(connection).ReadString('\n'); !strings.Contains(line, " 413 ") {
		t.Errorf("got %q, %v", line, err)
	}
}

func TestABodyThatStallsTimesOut(t *testing.T) {
	r := newLimitedRig(t, func(l *limits, _ *node.Options) { l.stall = 200 * time.Millisecond })
	body, w := io.Pipe()
	defer w.Close()
	r.do(r.request("admin", "POST "+payments, io.MultiReader(strings.NewReader(payment("1", 5)), body))).is(408)
}

func TestALengthThatIsOnlyClaimedLeavesRoomForOthers(t *testing.T) {
	r := newLimitedRig(t, func(l *limits, _ *node.Options) { l.inFlightBytes = 1 << 20 })
	for range 8 {
		connection, err := net.Dial("tcp", r.server.Listener.Addr().String())
		r.must(err)
		defer connection.Close()
		request := r.request("admin", "POST "+payments, nil)
		fmt.Fprintf(connection, "POST %s HTTP/1.1\r\nHost: eddy\r\nAuthorization: %s\r\nContent-Length: 9000000\r\nExpect: 100-continue\r\n\r\n",
			payments, request.Header.Get("Authorization"))
		if line, err := bufio.NewReader(connection).ReadString('\n'); !strings.Contains(line, " 100 ") {
			t.Fatalf("got %q, %v", line, err)
		}
	}
	r.post(payments, payment("1", 5)).is(202)
}

func TestShortRecordsCountAsTheMemoryThatTheyTake(t *testing.T) {
	r := newLimitedRig(t, func(l *limits, _ *node.Options) { l.inFlightBytes = 1 << 20 })
	for _, body := range []string{strings.Repeat("{}\n", 3000), "[" + strings.Repeat("{},", 3000) + "{}]"} {
		r.must(r.api.inFlight.Acquire(t.Context(), 1<<19))
		r.post(payments, body).is(429)
		r.post(payments, payment("1", 5)).is(202)
		r.api.inFlight.Release(1 << 19)
		r.must(r.api.inFlight.Acquire(t.Context(), 1<<20)) // The last request has given its bytes back.
		r.api.inFlight.Release(1 << 20)
		r.post(payments, body).is(422)
	}
}

func TestAFullDiskRefusesEventsAndNotReading(t *testing.T) {
	r := newLimitedRig(t, func(_ *limits, o *node.Options) { o.MinFree = math.MaxUint64 })
	r.post(payments, payment("1", 5)).is(507).says("--min-free")
	r.as("", "GET /readyz", "").is(503)
	r.as("", "GET /healthz", "").is(200)
	r.get("/v1/events").is(200)
}

// BenchmarkIntake takes requests through the handler and the node, with no network and a disk in memory.
func BenchmarkIntake(b *testing.B) {
	const data = `{"ID":"%d","Account":"a%d","Amount":57.16,"At":"2026-03-04T10:00:00Z","Serial":596}`
	for _, c := range []struct {
		name, path, record string
		events             int
	}{
		{"payloads", payments, data, 1000},
		{"envelopes", "/v1/events", `{"eventType":"PAY","eventSubtype":"CARD","source":"pos","data":` + data + `}`, 1000},
		{"single", payments + "?wait=true", data, 1},
	} {
		b.Run(c.name, func(b *testing.B) {
			r := newLimitedRig(b, func(_ *limits, o *node.Options) { o.Store.Small = false })
			api, sent := New(r.node, Options{}), 0
			var body []byte
			b.ReportAllocs()
			for b.Loop() {
				b.StopTimer()
				for body = body[:0]; len(body) == 0 || sent%c.events != 0; sent++ {
					body = fmt.Appendf(body, c.record+"\n", sent, sent%5000)
				}
				w, request := httptest.NewRecorder(), r.request("sender", "POST "+c.path, bytes.NewReader(body))
				b.StartTimer()
				if api.ServeHTTP(w, request); w.Code != http.StatusAccepted {
					b.Fatal(w.Body)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(sent), "ns/event")
		})
	}
}

func TestCloudEventsAsTheSpecificationAllowsThem(t *testing.T) {
	r := newRig(t)
	for i, c := range [][2]string{{`"a \"b\" %25"`, `a "b" %`}, {"5%", "5%"}, {"%e2%82%AC+", "€+"}} {
		id := r.post("/v1/events", payment("1", 5), "ce-specversion", "1.0", "ce-type", "Payment", "ce-id", strconv.Itoa(i), "ce-source", "s", "ce-subject", c[0]).is(202).id()
		r.get("/v1/events/"+id).is(200, "referenceValue", c[1])
	}
	r.post("/v1/events", "{}", "ce-specversion", "1.0", "ce-subject", "%C0%A0").is(400).says("Ce-Subject")
	structured := func(members string) string {
		return `{"specversion":"1.0","type":"Payment","id":"x","source":"s","subject":null,` + members + `}`
	}
	r.post("/v1/events", structured(`"data_base64":null,"data":`+payment("1", 5)),
		"Content-Type", "Application/CloudEvents+JSON; charset=utf-8", "ce-specversion", "1.0").is(202, "accepted", "1")
	r.post("/v1/events", structured(`"data":{},"data_base64":"e30="`)).is(422).says("gives data twice")
	r.post("/v1/events", structured(`"data_base64":"PHgvPg=="`)).is(422).says("is not JSON in base64")
	r.post("/v1/events", structured(`"data_base64":"W10="`)).is(422)
	r.post("/v1/events", "[]", "Content-Type", "application/cloudevents-batch+json").is(202, "accepted", "0")
}
