package e2e

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// receiver is a web service that takes only what is signed, and keeps it.
type receiver struct {
	mu    sync.Mutex
	calls map[string][]hookCall // By path.
}

type hookCall struct{ id, body string }

func (r *receiver) at(path string) []hookCall {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.calls[path])
}

// withReceiver returns a project of those agents, an event Order and the connection Hooks.
func withReceiver(t *testing.T, definitions string, answer http.HandlerFunc) (project string, r *receiver) {
	verifier, err := standardwebhooks.NewWebhook(hookSecret)
	must(t, err)
	r = &receiver{calls: map[string][]hookCall{}}
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return
		}
		if err := verifier.Verify(body, request.Header); err != nil && request.Method == http.MethodPost || request.Header.Get("X-Key") != hookKey {
			t.Errorf("%s: %v, with the headers %v", request.URL, err, request.Header)
		}
		r.mu.Lock()
		r.calls[request.URL.Path] = append(r.calls[request.URL.Path], hookCall{request.Header.Get("Webhook-Id"), string(body)})
		r.mu.Unlock()
		answer(w, request)
	}))
	t.Cleanup(service.Close)
	return file(t, "p.yaml", `
kind: connection
name: Hooks
http:
  url: `+service.URL+`
  secret: ${HOOK_SECRET}
  headers: {X-Key: "${HOOK_KEY}"}
---
kind: event
name: Order
reference: Who
fields: {Who: string, N: int, Card: {type: string, optional: true, sensitive: true, pattern: "^[0-9]+$"}}
---`+definitions), r
}

func TestAHangingWebhookHoldsUpNothingElse(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	project, r := withReceiver(t, `
{kind: agent, name: Slow, trigger: Order, do: [{webhook: Hooks, path: /slow}]}
---
{kind: agent, name: Quick, trigger: Order, do: [{webhook: Hooks, path: /quick, body: {N: N}}]}
`, func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/slow" && !mended.Load() {
			<-request.Context().Done()
		}
		w.WriteHeader(http.StatusNoContent)
	})
	data := t.TempDir()
	s := serve(t, project, data)
	for n := range 100 {
		s.post("Order", fmt.Sprintf(`{"Who": "c%d", "N": %d}`, n%20, n))
	}
	s.reaches(100, "agents", "Quick", "done")
	// No attempt has timed out yet, so nothing has waited for one.
	wantEqual(t, "the slow agent", s.stat("agents", "Slow", "pending")+" "+s.stat("agents", "Slow", "retries"), "100 0")

	s.kill()
	hung := r.at("/slow")[0]
	wantText(t, hung.body, `"eventType":"Order"`)
	mended.Store(true)
	serve(t, project, data).reaches(100, "agents", "Slow", "done")
	wantEqual(t, "the call that hung came again under its id", slices.Contains(r.at("/slow")[1:], hung), true)
	wantEqual(t, "calls of the quick agent", len(r.at("/quick")), 100)
}

func TestFailedDeliveriesWaitForAnOperator(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	project, r := withReceiver(t, `
{kind: agent, name: Ship, trigger: Order, retry: [1ms, 1ms], do: [{webhook: Hooks, path: /ship, body: {N: N, Card: Card}}]}
`, func(w http.ResponseWriter, _ *http.Request) {
		if !mended.Load() {
			http.Error(w, "text-of-the-answer", http.StatusInternalServerError)
		}
	})
	data := t.TempDir()
	s := serve(t, project, data, "--log-format", "json")
	s.post("Order", `[{"Who": "c01", "N": 1, "Card": "4000123412341234"}, {"Who": "c01", "N": 2}, {"Who": "c02", "N": 3}, {"Who": "c3", "N": 4, "Card": "4000-9999"}]`)
	s.reaches(2, "agents", "Ship", "failed")
	wantEqual(t, "attempts, with c01's second order waiting", len(r.at("/ship")), 6)
	failed := s.call(http.MethodGet, "/v1/agents/Ship/deliveries?status=failed", "")
	wantText(t, failed, "the connection Hooks: it answered 500")

	mended.Store(true)
	orders := s.events("event=Order")
	s.call(http.MethodPost, "/v1/agents/Ship/deliveries/"+orders[2].EventID+"/dismiss", "")
	s.call(http.MethodPost, "/v1/agents/Ship/deliveries/"+orders[0].EventID+"/retry", "")
	s.reaches(2, "agents", "Ship", "done")
	wantEqual(t, "dismissed", s.stat("agents", "Ship", "dismissed"), "1")
	calls := r.at("/ship")
	wantEqual(t, "the calls after the retry", calls[6].body+calls[7].body, `{"N":1,"Card":"4000123412341234"}{"N":2,"Card":null}`)
	wantEqual(t, "the retry had the id of the first attempt", slices.Contains(calls[:6], calls[6]), true)

	shown := failed + s.call(http.MethodGet, "/v1/events/"+orders[0].EventID, "")
	s.kill() // So that the data is still in the store's logs, which are not compressed.
	logged, stored := s.stdout.String()+s.stderr.String(), folderText(t, data)
	wantText(t, stored, "it answered 500")
	wantText(t, logged, `"msg":"a delivery has failed`)
	for _, secret := range []string{adminToken, hookSecret[len("whsec_"):], "secret-of-the-tests", hookKey, "text-of-the-answer"} {
		wantEqual(t, secret+" has got out", strings.Contains(shown+logged+stored, secret), false)
	}
	wantEqual(t, "a card is in the log", strings.Contains(logged, "4000123412341234") || strings.Contains(logged, "4000-9999"), false)
}

func folderText(t *testing.T, folder string) string {
	var all []byte
	must(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		all = append(all, text...)
		return err
	}))
	return string(all)
}

func TestRemoteTablesAndInlineAgents(t *testing.T) {
	t.Parallel()
	project, r := withReceiver(t, `
{kind: table, name: Customer, key: ID, fields: {ID: string, Limit: decimal}, connection: Hooks, path: "/customers/{ID}", cache: 1h}
---
{kind: event, name: Login, fields: {Who: string}, enrich: [{lookup: Customer, key: Who, as: Customer}]}
---
{kind: event, name: Checked, fields: {Left: decimal}}
---
kind: agent
name: Check
trigger: Order
mode: inline
do:
  - {lookup: Customer, key: Who, as: Customer}
  - {webhook: Hooks, path: /check, body: {Limit: Customer.Limit}}
  - {publish: Checked, fields: {Left: Customer.Limit - N}}
`, func(w http.ResponseWriter, request *http.Request) {
		switch filepath.Base(request.URL.Path) {
		case "nobody":
			http.NotFound(w, request)
		case "broken":
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			fmt.Fprint(w, `{"limit": 100.10}`)
		}
	})
	s := serve(t, project, t.TempDir())
	s.post("Login", `[{"Who": "c01"}, {"Who": "nobody"}, {"Who": "broken"}]`)
	logins := s.events("event=Login")
	wantEqual(t, "a hit", string(logins[0].Data), `{"Who":"c01","Customer":{"ID":"c01","Limit":100.1}}`)
	wantEqual(t, "a miss", string(logins[1].Data), `{"Who":"nobody","Customer":null}`)
	wantText(t, fmt.Sprint(logins[2].Status, logins[2].Messages), "error[")
	wantText(t, fmt.Sprint(logins[2].Messages), "the connection Hooks: it answered 503")

	for _, who := range []string{"c01", "c02"} {
		wantText(t, s.post("Order?wait=true", `{"Who": "`+who+`", "N": 1}`), `"data":{"Left":99.1}`)
		wantEqual(t, "questions about "+who, len(r.at("/customers/"+who)), 1)
	}
	wantEqual(t, "the webhook", r.at("/check")[1].body, `{"Limit":100.1}`)
}

func TestAProjectThatCannotRunHereIsRefused(t *testing.T) {
	t.Parallel()
	data := filepath.Join(t.TempDir(), "data")
	start(t, serveCommand(t, "examples/agents", data)).ends(1, "agents.yaml:", "CASES_URL is not set", "CASES_SECRET is not set", "has 2 mistakes")
	start(t, serveCommand(t, "examples/embed", data)).ends(1, "no handler BlockCard")
	staged := file(t, "p.yaml", `{kind: connection, name: C, http: {url: "http://127.0.0.1"}, stages: {prod: {http: {secret: "not base64"}}}}`)
	start(t, serveCommand(t, staged, data, "--stage", "prod")).ends(1, "a webhook's secret is whsec_")
	start(t, serveCommand(t, staged, data, "--stage", "production")).ends(1, "choose prod")
	wantUntouched(t, data)
}

func TestTheEmbeddingExampleRuns(t *testing.T) {
	t.Parallel()
	must(t, watchSources())
	cmd := exec.Command("go", "run", "./examples/embed")
	cmd.Dir = checkout
	out, _ := succeed(t, cmd)
	wantEqual(t, "its output", out, "p1 is accepted\np1 is duplicate\nblocking c1, which has spent 1200.3 in an hour\np2 is accepted\nCardBlocked {\"Card\":\"c1\"}\n")
}
