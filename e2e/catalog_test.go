package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const catalogued = "e2e/testdata/catalog"

// conformance returns what holds JSON against the schema at a pointer of a document.
func conformance(t *testing.T, document, pointer string) func(text string) error {
	t.Helper()
	parse := func(text string) any {
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		must(t, err)
		return value
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	must(t, compiler.AddResource("catalog.json", parse(document)))
	schema, err := compiler.Compile("catalog.json#" + pointer)
	must(t, err)
	return func(text string) error { return schema.Validate(parse(text)) }
}

func TestTheCatalogueDescribesWhatEddyTakesAndWrites(t *testing.T) {
	t.Parallel()
	const project, name, hooks = catalogued + "/events.yaml", "pay:Überweisung", 2*4 + 2
	type call struct{ path, contentType, body string }
	calls := make(chan call, hooks)
	service := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		calls <- call{r.URL.Path[1:], r.Header.Get("Content-Type"), string(body)}
	}))
	defer service.Close()
	cmd := serveCommand(t, project, t.TempDir())
	cmd.Env = append(cmd.Env, "HOOK_URL="+service.URL)
	s := listening(t, cmd)

	document := s.call(http.MethodGet, "/v1/catalog", "")
	printed, _ := succeed(t, eddy(t, "catalog", project))
	wantEqual(t, "the command's document", printed, document)
	printed, _ = succeed(t, eddy(t, "catalog", project, name))
	wantEqual(t, "the command's schema", printed, s.call(http.MethodGet, "/v1/catalog/"+name, ""))
	wantText(t, printed, `"check": "Amount != 13"`)
	conforms := conformance(t, printed, "")

	least := `{"ID": "p1", "Who": "c01", "Amount": 0.01}`
	must(t, conforms(least))
	s.post(name, least)
	s.post(name, `{"id": "p2", "Who": "c01", "Amount": "9999999999999999.99", "Count": 9223372036854775807, "Score": 1e-9, "Kind": "cash",
		"Code": "De1", "Day": "03/04/2026", "Held": "90.5 minutes", "Tags": ["a"], "Payee": {"Name": "Shop"}}`)
	s.reaches(2, "agents", "Each", "done")
	s.reaches(2, "agents", "Both", "done")
	for _, event := range []string{name, "Sums"} {
		stored := s.events("event=" + event)
		wantEqual(t, "events "+event, len(stored), 2)
		for _, e := range stored {
			must(t, conformance(t, s.call(http.MethodGet, "/v1/catalog/"+event, ""), "")(string(e.Data)))
		}
	}
	if conformance(t, s.call(http.MethodGet, "/v1/catalog/Sums", ""), "")(`{"Total": "much"}`) == nil {
		t.Error("an inferred event's schema takes anything")
	}
	var described struct {
		Components struct {
			Messages map[string]struct{ ContentType string }
		}
	}
	must(t, json.Unmarshal([]byte(document), &described))
	wantEqual(t, "calls", len(calls), hooks)
	for range len(calls) {
		c, found := <-calls, false
		for id, message := range described.Components.Messages {
			if strings.HasPrefix(id, "webhook-"+c.path) {
				found = true
				must(t, conformance(t, document, "/components/messages/"+id+"/payload")(c.body))
				wantEqual(t, id, strings.TrimPrefix(c.contentType, "application/json"), message.ContentType)
			}
		}
		wantEqual(t, c.path+" is described", found, true)
	}

	for _, violation := range []string{
		`"ID": null`, `"ID": "q1"`, `"Who": "a"`, `"Who": "annabel"`, `"Amount": 0.009`, `"Amount": 9999999999999999.991`, `"Amount": true`,
		`"Count": 1.5`, `"Count": 9223372036854775808`, `"Kind": "cheque"`, `"Day": "soon"`, `"Held": "long"`,
		`"Tags": ["a", "b", "c"]`, `"Tags": [{}]`, `"Payee": {}`, `"Payee": {"Name": "Shop", "Known": 7}`,
	} {
		var fields, change map[string]json.RawMessage
		must(t, json.Unmarshal([]byte(least), &fields))
		must(t, json.Unmarshal([]byte("{"+violation+"}"), &change))
		maps.Copy(fields, change)
		payload, err := json.Marshal(fields)
		must(t, err)
		status, _, err := s.try(http.MethodPost, "/v1/streams/"+name, string(payload))
		wantEqual(t, violation, fmt.Sprint(status, err, conforms(string(payload)) != nil), "422 <nil> true")
	}
	status, answer, _ := s.try(http.MethodGet, "/v1/catalog/Sum", "")
	wantText(t, fmt.Sprint(status, answer), "did you mean Sums?")
}

func TestTheCatalogueShowsHostsAndNoSecret(t *testing.T) {
	t.Parallel()
	for stage, wants := range map[string][]string{
		"":     {`"kafka.test.example:9093"`, `"kafka-secure"`, `"scramSha512"`, `"chat.example"`, `"mail.example:8443"`, `"const": "dom1:C_Payload"`, `"ce_specversion"`, `"retention.ms": 604800000`},
		"prod": {`"address": "live"`, `"plain"`},
	} {
		cmd := eddy(t, "catalog", catalogued, "--stage", stage)
		cmd.Env = append(cmd.Environ(), "HUSH=hush", "HUSH_BROKERS=hush")
		document, _ := succeed(t, cmd)
		for _, want := range wants {
			wantText(t, document, want)
		}
		for _, secret := range []string{"hush", "${", "hook_secret"} {
			wantEqual(t, "it holds "+secret, strings.Contains(strings.ToLower(document), secret), false)
		}
	}
}
