package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// gateway stands before a server, so that senders keep one address across its restarts and a test sees their batches.
type gateway struct {
	url     string
	to      atomic.Pointer[server]
	batches atomic.Int64 // That the server has answered.
}

// newGateway calls answered, if it is not nil, before it passes on the answer to a batch. An error loses that answer.
func newGateway(t *testing.T, to *server, answered func(batch int64) error) *gateway {
	g := new(gateway)
	g.to.Store(to)
	front := httptest.NewServer(&httputil.ReverseProxy{
		ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) {
			target, _ := url.Parse(g.to.Load().url)
			r.SetURL(target)
		},
		ModifyResponse: func(r *http.Response) error {
			if r.Request.Method != http.MethodPost {
				return nil
			}
			if batch := g.batches.Add(1); answered != nil {
				return answered(batch)
			}
			return nil
		},
	})
	t.Cleanup(front.Close)
	g.url = front.URL
	return g
}

func rowsOf(events []envelope) (rows []string) {
	for _, e := range events {
		rows = append(rows, fmt.Sprint(e.EventType, " ", e.Time, " ", string(e.Data)))
	}
	return rows
}

func runRows(t *testing.T, args ...string) []string {
	t.Helper()
	out, _ := succeed(t, eddy(t, append([]string{"run"}, args...)...))
	var events []envelope
	for line := range strings.Lines(out) {
		events = append(events, envelope{})
		must(t, json.Unmarshal([]byte(line), &events[len(events)-1]))
	}
	return rowsOf(events)
}

func wantRows(t *testing.T, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("row %d:\n got %s\nwant %s", i+1, got[i], want[i])
		}
	}
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
}

func TestHandbookSentLiveGivesTheRowsOfARun(t *testing.T) {
	t.Parallel()
	project, path := "e2e/testdata/data/handbook.yaml", dataFile(t, "handbook_customers_0-74.csv")
	s := serve(t, project, t.TempDir())
	s.client("send", path).ends(0, "25,117 rows = 25,117 accepted")
	wantRows(t, rowsOf(s.events("event=Features")), runRows(t, project, path))
}

func TestCDNOWInterruptedSentAgainAndRestored(t *testing.T) {
	t.Parallel()
	project, path := "e2e/testdata/data/cdnow.yaml", dataFile(t, "CDNOW_master.txt")
	s := serve(t, project, t.TempDir())
	killed := make(chan struct{})
	g := newGateway(t, s, func(batch int64) error {
		if batch == 10 {
			select {
			case <-killed:
			case <-t.Context().Done():
			}
		}
		return nil
	})
	first := s.client("send", path, "--url", g.url)
	eventually(t, "ten batches", func() bool { return g.batches.Load() == 10 })
	first.kill()
	close(killed)
	s.client("send", path).ends(0, "69,659 rows = 49,659 accepted + 20,000 duplicate + 0 rejected + 0 error")

	backup, restored := filepath.Join(t.TempDir(), "backup.tar"), t.TempDir()
	s.client("backup", backup).ends(0)
	info, err := os.Stat(backup)
	must(t, err)
	wantEqual(t, "the backup's mode", info.Mode(), 0o600)
	succeed(t, exec.Command("tar", "-xf", backup, "-C", restored))
	again := serve(t, project, restored)
	for _, s := range []*server{s, again} {
		wantEqual(t, "reconciled", reconciled(s, "Purchase"), tally{Received: 89_659, Accepted: 69_659, Duplicate: 20_000})
		wantEqual(t, "monitored", s.stat("strategies", "Totals", "in"), "69659")
		wantEqual(t, "true repeats", len(s.events("event=Repeat")), 255)
	}
	wantEqual(t, "restored events", len(again.events("event=Purchase&status=accepted")), 69_659)
	wantText(t, again.call(http.MethodGet, "/v1/events?event=Totals&order=desc&limit=1", ""), `"Rows":69659,"Customers":23570,"Sum":2500315.63`)
}

type tally struct{ Received, Accepted, Duplicate, Rejected, Error int }

func reconciled(s *server, name string) tally {
	var report struct{ Total tally }
	s.get("/v1/reconciliation?event="+name, &report)
	return report.Total
}

const payments = `
kind: event
name: Payment
time: Time
reference: Who
fields: {Who: string, Value: {type: decimal, min: 0}, Time: time}
---
kind: strategy
name: Alert
from: Payment
key: Who
steps:
  - window: sliding
    size: 1h
    aggregate: {Total: sum(Value), Rows: count()}
  - filter: Value > 950
`

func TestKillingTheServerUnderLoadLosesNothing(t *testing.T) {
	t.Parallel()
	const senders, rows, kills = 3, 20_000, 4
	project, data := file(t, "p.yaml", payments), t.TempDir()
	s := serve(t, project, data)
	g := newGateway(t, s, nil)
	var paths []string
	var sending []*process
	for sender := range senders {
		random, text := rand.New(rand.NewPCG(7, uint64(sender))), []byte("Who,Value,Time\n")
		for i := range rows {
			at := time.Date(2026, 3, 1, 0, 0, i, 0, time.UTC).Format(time.DateTime)
			text = fmt.Appendf(text, "c%d-%d,%d.%02d,%s\n", sender, random.IntN(300), random.IntN(1000), random.IntN(100), at)
		}
		paths = append(paths, file(t, "in.csv", string(text)))
	}
	for _, path := range paths {
		sending = append(sending, s.client("send", path, "--url", g.url))
	}
	for range kills {
		from := g.batches.Load()
		eventually(t, "more batches", func() bool {
			return g.batches.Load() >= from+2 || !slices.ContainsFunc(sending, func(p *process) bool { return !p.over() })
		})
		s.kill()
		s = serve(t, project, data)
		g.to.Store(s)
	}
	retried := false
	for _, p := range sending {
		retried = strings.Contains(p.ends(0, "20,000 rows = ").stderr.String(), "trying again") || retried
	}
	wantEqual(t, "a sender had to try again", retried, true)
	wantEqual(t, "accepted", s.stat("events", "Payment", "accepted"), fmt.Sprint(senders*rows))
	got, want := rowsOf(s.events("event=Alert")), runRows(t, append([]string{project}, paths...)...)
	slices.Sort(got)
	slices.Sort(want)
	wantRows(t, got, want)
}

func TestALostAnswerCountsNothingTwice(t *testing.T) {
	t.Parallel()
	s := serve(t, file(t, "p.yaml", payments), t.TempDir())
	g := newGateway(t, s, func(batch int64) error {
		return map[int64]error{1: errors.New("lost")}[batch]
	})
	// One line, longer than a chunk, of records that are all alike.
	record := `{"Who": "c01", "Value": 1, "Time": "2026-03-01", "Note": "` + strings.Repeat("x", 100) + `"}`
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	fmt.Fprint(w, "["+strings.Repeat(record+",", 4999)+record+"]")
	must(t, w.Close())
	cmd := s.clientCommand("send", "-", "--url", g.url, "--source", "core", "--history")
	cmd.Stdin = &zipped
	start(t, cmd).ends(0, "trying again", "stdin (Payment): 5,000 rows = 3,000 accepted + 2,000 duplicate")
	wantEqual(t, "accepted", len(s.events("status=accepted&source=core")), 5000)
}

func TestBadRowsAreStoredAndNeverReadAnotherWay(t *testing.T) {
	t.Parallel()
	s := serve(t, file(t, "p.yaml", payments), t.TempDir())
	path := file(t, "in.csv", "Export of March\nwho;value;time;Branch\nc01;1.234;2026-03-02;K\xf6ln\nc02;1.5;2026-03-03;x\n\nc3;1,234;2026-03-01;x\n"+
		"c4;-1;2026-03-04;x\nc5;1;2026-03-05;x;y\nc06;2,5;soon;x\n")
	s.client("send", path, "--decimal", ",", "--encoding", "windows-1252").ends(3,
		`in.csv:4: rejected: Value: "1.5"`, "in.csv:7: rejected: Value: ", "in.csv:8: rejected: the row has 5 cells", "in.csv:9: rejected: Time: ",
		"6 rows = 2 accepted + 0 duplicate + 4 rejected + 0 error; passed over 1 line above the header and 1 empty row")
	accepted, rejected := s.events("event=Payment&status=accepted"), s.events("event=Payment&status=rejected")
	wantRows(t, rowsOf(accepted), []string{
		`Payment 2026-03-01T00:00:00Z {"Who":"c3","Value":1.234,"Time":"2026-03-01T00:00:00Z"}`,
		`Payment 2026-03-02T00:00:00Z {"Who":"c01","Value":1234,"Time":"2026-03-02T00:00:00Z"}`,
	})
	wantText(t, s.call(http.MethodGet, "/v1/events/"+accepted[1].EventID, ""), "Köln")
	wantEqual(t, "rejected", len(rejected), 4)
	for _, e := range rejected {
		_, _, err := s.try(http.MethodPost, "/v1/events/"+e.EventID+"/resend", "")
		must(t, err)
	}
	rejected = s.events("event=Payment&status=rejected")
	wantEqual(t, "rejected, when each has been sent again as it was", len(rejected), 8)
	wantText(t, s.call(http.MethodPost, "/v1/events/"+rejected[4].EventID+"/resend", `{"Who": "c02", "Value": 1.5, "Time": "2026-03-03"}`), `"accepted":1`)

	s.client("send", "Paymnet="+path).ends(2, "did you mean")
	s.client("send", path, file(t, "other.csv", "Who,Price\n")).ends(1, "other.csv: no header")
	wantEqual(t, "received after a send that could not start", s.stat("events", "Payment", "received"), "11")
}

func TestTailGoesOnAcrossARestart(t *testing.T) {
	t.Parallel()
	project, data := file(t, "p.yaml", payments), t.TempDir()
	s := serve(t, project, data)
	g := newGateway(t, s, nil)
	pay := func(who string) { s.post("Payment", `{"Who": "`+who+`", "Value": 999, "Time": "2026-03-01"}`) }
	pay("earlier")
	tail := s.client("tail", "--event", "Alert", "--url", g.url)
	eventually(t, "the tail to start", func() bool { return strings.Contains(tail.stderr.String(), "Following") })
	for _, who := range []string{"c01", "c02"} { // The first restart comes before the tail has seen any event.
		s.stop()
		s = serve(t, project, data)
		pay(who)
		g.to.Store(s)
		eventually(t, who, func() bool { return strings.Contains(tail.stdout.String(), who) })
	}
	tail.stop()
	lines := strings.Split(strings.TrimSpace(tail.stdout.String()), "\n")
	if len(lines) != 2 || !json.Valid([]byte(lines[0])) {
		t.Errorf("the tail printed %q", lines)
	}
	s.client("tail", "--status", "fine").ends(1, "status")
}
