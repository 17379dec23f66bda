package e2e

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

var signInLink = regexp.MustCompile(`(http://127\.0\.0\.1:\d+)/#token=(\S+)\n`)

// demo runs away from the checkout, with that folder for temporary files, and signs in by its link.
func demo(t *testing.T, temp string, args ...string) *server {
	t.Helper()
	cmd := eddy(t, append([]string{"demo", "--listen", "127.0.0.1:0"}, args...)...)
	cmd.Dir, cmd.Env = temp, append(os.Environ(), "TMPDIR="+temp)
	s := listening(t, cmd)
	link := signInLink.FindStringSubmatch(s.stdout.String())
	if link == nil {
		t.Fatalf("no link in:\n%s", &s.stdout)
	}
	s.url, s.token = link[1], link[2]
	return s
}

func TestDemoHasAlertsAndWorkForOperators(t *testing.T) {
	t.Parallel()
	temp := t.TempDir()
	s := demo(t, temp)
	now := url.QueryEscape(time.Now().Format(time.RFC3339Nano))
	for _, query := range []string{
		"event=fraud:SpendingTrendAlert", "event=fraud:CardTestingAlert", "event=fraud:ImpossibleTravelAlert",
		"event=fraud:AddressThenCardAlert", "event=fraud:WatchedPayoutAlert", "event=aml:StructuringAlert",
		"event=kyc:ReviewOpened", "event=cases:CaseOpened", "shadow=true",
		"status=rejected", "status=duplicate", "status=error", "outcome=late&strategy=aml:Structuring",
		"source=card-processor&from=" + now,
	} {
		eventually(t, query, func() bool { return len(s.events(query)) > 0 })
	}
	wantEqual(t, "kyc:OpenReview has an open bundle", s.stat("agents", "kyc:OpenReview", "pending") != "0", true)
	eventually(t, "a delivery without a queue", func() bool {
		return strings.Contains(s.call("GET", "/v1/agents/cases:OpenCase/deliveries", ""), "cases:Queues")
	})
	s.stop()
	left, err := os.ReadDir(temp)
	must(t, err)
	wantEqual(t, "files left behind", len(left), 0)
}

func TestDemoGoesOnInTheFolderItIsGiven(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(t.TempDir(), "kept")
	past := "event=core:CashDeposit&to=" + time.Now().UTC().AddDate(0, 0, -3).Format(time.RFC3339)
	s := demo(t, t.TempDir(), "--data", folder, "--rate", "0")
	deposits := len(s.events(past))
	s.stop()
	s = demo(t, t.TempDir(), "--data", folder, "--rate", "0")
	wantEqual(t, "past deposits after a second start", len(s.events(past)), deposits)
	s.stop()
	succeed(t, eddy(t, "check", filepath.Join(folder, "demo-bank")))
}

func TestDemoRefusesWhatItCannotDo(t *testing.T) {
	t.Parallel()
	foreign := filepath.Dir(file(t, "FORMAT", "a server's"))
	start(t, eddy(t, "demo", "--listen", "127.0.0.1:0", "--data", foreign)).ends(2, "not a demo's")
	start(t, eddy(t, "demo", "--listen", "127.0.0.1:0", "--rate", "NaN")).ends(2, "--rate")
}
