package webhook

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"example.com/eddy/event"
	"example.com/eddy/internal/checked"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/remote"
	"example.com/eddy/internal/strategy"
)

const definitions = `
kind: connection
name: Crm
http:
  url: ${URL}/base/?tenant=1
  headers: {X-Key: "${KEY}"}
  secret: ${SECRET}
stages:
  prod: {http: {headers: {X-Key: "${PROD_KEY}"}}}
---
kind: table
name: Customer
key: ID
fields: {ID: string, Limit: decimal}
connection: Crm
path: /customers/{ID}?id={ID}
cache: 1h
`

func open(t *testing.T, stage string, env map[string]string) (*remote.Table, project.Diagnostics) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "p.yaml")
	if err := os.WriteFile(path, []byte(definitions), 0o600); err != nil {
		t.Fatal(err)
	}
	p, _, err := checked.Load(path, "")
	if err != nil {
		t.Fatal(err)
	}
	c, mistakes := New(p, stage, func(name string) (string, bool) { return env[name], env[name] != "" })
	return c.Table(p.Table("Customer")), mistakes
}

// serve returns a function that looks up a key in a table behind the handler.
func serve(t *testing.T, handler http.HandlerFunc) func(key string) (string, error) {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	c, mistakes := open(t, "prod", map[string]string{"URL": server.URL, "PROD_KEY": "hush-key", "SECRET": "whsec_c2VjcmV0"})
	if len(mistakes) > 0 {
		t.Fatal(mistakes)
	}
	return func(key string) (string, error) {
		row, err := c.Row(t.Context(), &strategy.Question{Table: strategy.NewTable("Customer", nil, []int{0}), Key: key, Values: []event.Value{event.StringValue(key)}})
		return fmt.Sprint(row), err
	}
}

func TestTheEnvironmentIsCheckedWithoutBeingShown(t *testing.T) {
	_, mistakes := open(t, "", map[string]string{"URL": "hush://x", "SECRET": "hush!"})
	for _, want := range []string{"p.yaml:5:8: with its variables expanded", "p.yaml:6:20: the environment variable KEY", "p.yaml:7:11: a webhook's secret is whsec_"} {
		if text := mistakes.Error(); !strings.Contains(text, want) || strings.Contains(text, "hush") {
			t.Errorf("want %q and no value in:\n%s", want, text)
		}
	}
}

func TestAKeyStaysInItsPlace(t *testing.T) {
	asked := make(chan string, 1)
	lookUp := serve(t, func(w http.ResponseWriter, r *http.Request) {
		asked <- r.Header.Get("X-Key") + " " + r.RequestURI
		fmt.Fprint(w, `{"limit": 0.10}`)
	})
	for key, escaped := range map[string]string{"c1": "c1", "a/b": "a%2Fb", "../x": "..%2Fx", "a b&c=d?#+": "a%20b%26c%3Dd%3F%23%2B", "{ID}": "%7BID%7D", "%2e": "%252e"} {
		if row, err := lookUp(key); err != nil || row != "["+key+" 0.1]" {
			t.Fatalf("%s gave %s, %v", key, row, err)
		}
		if got, want := <-asked, "hush-key /base/customers/"+escaped+"?tenant=1&id="+escaped; got != want {
			t.Errorf("asked for %s, want %s", got, want)
		}
	}
	for key, refused := range map[string]bool{".": true, "..": true, "": false} {
		if row, err := lookUp(key); row != "[]" || (err != nil) != refused || len(asked) > 0 {
			t.Errorf("%q gave %s, %v, after %d calls", key, row, err, len(asked))
		}
	}
}

func TestFailuresNameOnlyTheirCause(t *testing.T) {
	lookUp := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Query().Get("id") {
		case "hush-moved":
			http.Redirect(w, r, "/elsewhere", http.StatusFound)
		case "hush-broken":
			http.Error(w, "hush", http.StatusBadGateway)
		case "hush-odd":
			fmt.Fprint(w, `{"Limit": "hush"}`)
		case "hush-long":
			fmt.Fprint(w, `{"Limit": 1, "x": "`+strings.Repeat("hush", 1<<20)+`"}`)
		case "hush-gone":
			panic(http.ErrAbortHandler)
		default:
			t.Error("followed to", r.URL)
		}
	})
	for key, want := range map[string]string{"moved": "redirects are not followed", "broken": "502", "odd": "Limit: the value", "long": "1 MiB", "gone": "hung up"} {
		_, err := lookUp("hush-" + key)
		if text := fmt.Sprint(err); !strings.Contains(text, "Crm") || !strings.Contains(text, want) || strings.Contains(text, "hush") || strings.Contains(text, "127.") {
			t.Errorf("%s: %s", key, text)
		}
	}
}

func TestMissesAreCachedAndFailuresAreNot(t *testing.T) {
	var calls atomic.Int32
	lookUp := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(map[bool]int{true: http.StatusInternalServerError, false: http.StatusNotFound}[calls.Add(1) == 1])
	})
	if _, err := lookUp("c1"); err == nil {
		t.Error("a failure passed for a miss")
	}
	var group sync.WaitGroup
	for range 20 {
		group.Go(func() {
			if row, err := lookUp("c1"); row != "[]" || err != nil {
				t.Error(row, err)
			}
		})
	}
	if group.Wait(); calls.Load() != 2 {
		t.Errorf("%d calls, want 2", calls.Load())
	}
}
