package httpapi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/danielgtaylor/huma/v2"

	"example.com/eddy/internal/agent"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/registry"
	"example.com/eddy/internal/store"
)

const bank = `
kind: event
name: Payment
type: PAY
subtype: CARD
id: ID
time: At
reference: Account
fields:
  ID: string
  Account: string
  Amount: {type: decimal, max: 1000000}
  At: time?
  Serial: int?
validate:
  - {check: Amount != 0, message: The amount is zero}
---
kind: event
name: Swipe
id: Code
reference: Card
fields:
  Code: {type: string, sensitive: true}
  Card: {type: string, sensitive: true}
  Amount: int
enrich:
  - {lookup: Cards, key: Card, as: Holder, required: true}
---
kind: event
name: Tick
time: At
fields: {At: time, Desk: "string?"}
---
kind: table
name: Cards
key: Card
fields:
  Card: {type: string, sensitive: true}
  Tier: string
rows:
  - {Card: "4111-SECRET-1", Tier: gold}
  - {Card: "4111-SECRET-2", Tier: plain}
---
kind: table
name: Limits
key: [Account, Year]
fields: {Account: string, Year: int, Limit: decimal}
---
kind: strategy
name: Large
from: Payment
steps:
  - filter: Amount > 100
emit:
  fields: {Amount: Amount}
---
kind: strategy
name: Trial
from: Payment
shadow: true
steps:
  - filter: Amount > 500
emit:
  fields: {Amount: Amount}
---
kind: strategy
name: Swiped
from: Swipe
key: Card
steps: []
emit:
  fields: {Card: Card, Amount: Amount}
---
kind: strategy
name: Hourly
from: Tick
key: Desk
steps:
  - window: tumbling
    size: 1h
    aggregate: {Ticks: count()}
emit:
  fields: {Ticks: Ticks}
---
kind: agent
name: Tell
trigger: Swiped
when: Amount > 100
mode: inline
retry: []
do:
  - handler: Tell
`

// A rig is a server on a real node, with a token for each role whose secret is the role's name.
type rig struct {
	t      testing.TB
	node   *node.Node
	api    *API
	server *httptest.Server
	disk   vfs.FS
	// receiverUp makes the calls of agents succeed.
	receiverUp atomic.Bool
	// fourEyes makes the next start require approval.
	fourEyes bool
	// slowChanges makes changes warm until they are cut short.
	slowChanges atomic.Bool

	mu   sync.Mutex
	logs bytes.Buffer
}

func newRig(t testing.TB) *rig { return newLimitedRig(t, func(*limits, *node.Options) {}) }

func newLimitedRig(t testing.TB, limit func(*limits, *node.Options)) *rig {
	r := &rig{t: t, disk: vfs.NewMem()}
	r.start(bank, limit)
	t.Cleanup(r.stop)
	for role, name := range node.RoleNames {
		r.must(r.node.CreateToken("test", node.Token{Name: name, Role: node.Role(role)}, name))
	}
	return r
}

func (r *rig) start(definitions string, limit func(*limits, *node.Options)) {
	p, mistakes := project.Parse("bank.yaml", []byte(definitions))
	if len(mistakes) > 0 {
		r.t.Fatal(mistakes)
	}
	l, options := defaultLimits, node.Options{Store: store.Options{FS: r.disk, Dir: "data", Small: true}, Caller: r}
	limit(&l, &options)
	var err error
	r.node, err = node.Open(p, options)
	r.must(err)
	changes := registry.New(r.node, registry.Options{RequireApproval: r.fourEyes, Apply: func(ctx context.Context, c node.Change) (*node.Revision, error) {
		if c.Links = options.Links; r.slowChanges.Load() {
			<-ctx.Done()
		}
		return r.node.Apply(ctx, c)
	}})
	r.must(changes.Start())
	r.api = newAPI(r.node, Options{Registry: changes, Log: slog.New(slog.NewJSONHandler(r, &slog.HandlerOptions{Level: slog.LevelDebug}))}, l)
	r.server = httptest.NewServer(r.api)
}

func (r *rig) stop() {
	r.api.Drain()
	r.server.Close()
	r.api.registry.Close()
	r.must(r.node.Close())
}

// redefine starts the server again, with one change to the definitions.
func (r *rig) redefine(old, replacement string) {
	r.stop()
	r.start(strings.Replace(bank, old, replacement, 1), func(*limits, *node.Options) {})
}

func (r *rig) Call(_ context.Context, call *agent.Call) (node.Answer, error) {
	if r.receiverUp.Load() {
		return node.Answer{}, nil
	}
	return node.Answer{}, errors.New("the receiver is down for " + call.Events[0].ReferenceValue())
}

func (r *rig) Write(line []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.logs.Write(line)
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// until waits for the commit after which a condition holds.
func (r *rig) until(holds func() bool) {
	for changed := r.node.Changed(); !holds(); changed = r.node.Changed() {
		<-changed
	}
}

// request makes one from a method and a path, such as "GET /v1/stats". Headers are names and values in turn.
func (r *rig) request(secret, call string, body io.Reader, headers ...string) *http.Request {
	method, path, _ := strings.Cut(call, " ")
	request, err := http.NewRequest(method, r.server.URL+path, body)
	r.must(err)
	if secret != "" {
		request.Header.Set("Authorization", "Bearer "+secret)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	return request
}

// A reply is an answer that has been read.
type reply struct {
	t      testing.TB
	call   string
	status int
	header http.Header
	text   string
}

func (r *rig) as(secret, call, body string, headers ...string) reply {
	r.t.Helper()
	return r.do(r.request(secret, call, strings.NewReader(body), headers...))
}

func (r *rig) get(path string) reply {
	r.t.Helper()
	return r.as("admin", "GET "+path, "")
}

func (r *rig) post(path, body string, headers ...string) reply {
	r.t.Helper()
	return r.as("admin", "POST "+path, body, headers...)
}

func (r *rig) do(request *http.Request) reply {
	r.t.Helper()
	response, err := r.server.Client().Do(request)
	r.must(err)
	defer response.Body.Close()
	answer := reply{t: r.t, call: request.Method + " " + request.URL.RequestURI(), status: response.StatusCode, header: response.Header}
	if response.Header.Get("Content-Type") != "text/event-stream" {
		body, err := io.ReadAll(response.Body)
		r.must(err)
		answer.text = string(body)
	}
	r.conform(request, answer)
	return answer
}

// conform holds every answer of every test to the OpenAPI document.
func (r *rig) conform(request *http.Request, answer reply) {
	r.t.Helper()
	mediaType, _, _ := strings.Cut(answer.header.Get("Content-Type"), ";")
	if answer.status >= 400 && mediaType != problemType && answer.status != http.StatusUnprocessableEntity {
		r.t.Errorf("%s: %d is not a problem, but %s", answer.call, answer.status, mediaType)
	}
	_, pattern := r.api.mux.Handler(request)
	op := operations(r.api)[pattern]
	if op == nil || answer.status == http.StatusNoContent {
		return
	}
	media := cmp.Or(op.Responses[strconv.Itoa(answer.status)], op.Responses["default"]).Content[mediaType]
	if media == nil {
		r.t.Fatalf("%s: %d in %s is not described", answer.call, answer.status, mediaType)
	}
	if strings.HasSuffix(mediaType, "json") {
		var body any
		r.must(json.Unmarshal([]byte(answer.text), &body))
		var result huma.ValidateResult
		huma.Validate(r.api.huma.OpenAPI().Components.Schemas, media.Schema, huma.NewPathBuffer(nil, 0), huma.ModeReadFromServer, body, &result)
		for _, err := range result.Errors {
			r.t.Errorf("%s: the answer is not as described: %.300v", answer.call, err)
		}
	}
}

func operations(a *API) map[string]*huma.Operation {
	all := map[string]*huma.Operation{}
	for path, item := range a.huma.OpenAPI().Paths {
		for _, op := range []*huma.Operation{item.Get, item.Post, item.Delete} {
			if op != nil {
				all[op.Method+" "+path] = op
			}
		}
	}
	return all
}

// at returns what a path such as "results.0.status" leads to, as text. A * leads to every item of a list.
func (a reply) at(path string) string {
	a.t.Helper()
	decoder := json.NewDecoder(strings.NewReader(a.text))
	decoder.UseNumber()
	var body any
	if err := decoder.Decode(&body); err != nil {
		a.t.Fatalf("%s: %v in %q", a.call, err, a.text)
	}
	return fmt.Sprint(follow(body, strings.Split(path, ".")))
}

// absent is what a path gives that leads nowhere.
const absent = "<nil>"

func follow(v any, path []string) any {
	if len(path) == 0 {
		return v
	}
	switch v := v.(type) {
	case map[string]any:
		return follow(v[path[0]], path[1:])
	case []any:
		if path[0] == "*" {
			return each(v, func(item any) any { return follow(item, path[1:]) })
		}
		if i, _ := strconv.Atoi(path[0]); i < len(v) {
			return follow(v[i], path[1:])
		}
	}
	return nil
}

// is checks the status, and then paths and what they lead to, in turn.
func (a reply) is(status int, expected ...string) reply {
	a.t.Helper()
	if a.status != status {
		a.t.Fatalf("%s: got %d, want %d: %.2000s", a.call, a.status, status, a.text)
	}
	for i := 0; i < len(expected); i += 2 {
		if got := a.at(expected[i]); got != expected[i+1] {
			a.t.Errorf("%s: %s is %s, want %s: %.2000s", a.call, expected[i], got, expected[i+1], a.text)
		}
	}
	return a
}

func (a reply) says(texts ...string) reply {
	a.t.Helper()
	for _, text := range texts {
		if !strings.Contains(a.text, text) {
			a.t.Errorf("%s: %q is not in %.2000s", a.call, text, a.text)
		}
	}
	return a
}

func (a reply) hasHeader(name, want string) reply {
	a.t.Helper()
	if got := a.header.Get(name); got != want {
		a.t.Errorf("%s: %s is %q, want %q", a.call, name, got, want)
	}
	return a
}

// id returns that of the first event that was sent.
func (a reply) id() string { return a.at("results.0.eventId") }

func payment(id string, amount int) string {
	return fmt.Sprintf(`{"ID":%q,"Account":"a","Amount":%d}`+"\n", id, amount)
}

func swipe(code, card string, amount int) string {
	return fmt.Sprintf(`{"Code":%q,"Card":%q,"Amount":%d}`+"\n", code, card, amount)
}

const (
	payments = "/v1/streams/Payment"
	swipes   = "/v1/streams/Swipe"
	goodCard = "4111-SECRET-1"
)
