package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	cloudevents "github.com/cloudevents/sdk-go/v2"
	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"
)

const cloudProject = `
{kind: event, name: Pay, type: com.bank.pay, subtype: CARD, fields: {Amount: decimal}}
---
{kind: connection, name: Out, http: {url: "%s", headers: {Content-Type: application/json}}}
---
{kind: agent, name: Forward, trigger: Pay, do: [{webhook: Out, format: cloudevents}]}
`

// withSDKReceiver returns a server that passes its events on to the SDK.
func withSDKReceiver(t *testing.T) (*server, <-chan *cloudevents.Event) {
	received := make(chan *cloudevents.Event, 16)
	service := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		e, err := cehttp.NewEventFromHTTPRequest(r)
		if err == nil {
			err = e.Validate()
		}
		if err != nil {
			t.Error(err)
			return
		}
		received <- e
	}))
	t.Cleanup(service.Close)
	return serve(t, file(t, "p.yaml", fmt.Sprintf(cloudProject, service.URL)), t.TempDir()), received
}

func nextCloudEvent(t *testing.T, received <-chan *cloudevents.Event) *cloudevents.Event {
	t.Helper()
	eventually(t, "a CloudEvent", func() bool { return len(received) > 0 })
	return <-received
}

// sendAsAdmin returns the status and the answer.
func sendAsAdmin(t *testing.T, request *http.Request) string {
	t.Helper()
	request.Header.Set("Authorization", "Bearer "+adminToken)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	must(t, err)
	return fmt.Sprint(response.StatusCode, " ", string(answer))
}

func TestTheSDKsEventsComeBackAsTheyWentInEveryMode(t *testing.T) {
	t.Parallel()
	s, received := withSDKReceiver(t)
	client, err := cloudevents.NewClientHTTP(cloudevents.WithTarget(s.url+"/v1/events"), cloudevents.WithHeader("Authorization", "Bearer "+adminToken))
	must(t, err)
	for _, mode := range []string{"binary", "structured", "base64", "batch"} {
		e := cloudevents.NewEvent()
		e.SetID(mode)
		e.SetType("com.bank.pay")
		e.SetSource("https://bank.example/pos?till=1")
		e.SetSubject(`5% of "Köln"`)
		e.SetTime(time.Date(2026, 1, 2, 3, 4, 5, 123456789, time.UTC))
		e.SetDataSchema("https://bank.example/pay.json")
		e.SetExtension("eventsubtype", "CARD")
		e.SetExtension("channel", "pos")
		e.SetExtension("priority", 7)
		must(t, e.SetData(cloudevents.ApplicationJSON, []byte(`{"Amount":1234567890123456789.000000000000000001}`)))
		e.DataBase64 = mode == "base64"
		ctx := cloudevents.WithEncodingStructured(t.Context())
		if mode == "binary" {
			ctx = cloudevents.WithEncodingBinary(t.Context())
		}
		if mode == "batch" {
			request, err := cehttp.NewHTTPRequestFromEvents(ctx, s.url+"/v1/events", []cloudevents.Event{e, e})
			must(t, err)
			wantText(t, sendAsAdmin(t, request), `202 {"accepted":1,"duplicate":1`)
		} else if result := client.Send(ctx, e); !cloudevents.IsACK(result) {
			t.Fatal(mode, result)
		}
		e.DataBase64 = false
		wantEqual(t, mode, nextCloudEvent(t, received).String(), e.String())
	}
}

func TestAnyEnvelopeMakesAValidCloudEventThatKeepsItsContext(t *testing.T) {
	t.Parallel()
	s, received := withSDKReceiver(t)
	const context = `"context":{"Priority":"high","data":"d","dataschema":"no uri","id":"i","plain":"p","trace-id":"t"}`
	s.call(http.MethodPost, "/v1/events", `{"event": "Pay", "source": "core banking: 5%", "data": {"Amount": 1}, `+context+`}`)
	e := nextCloudEvent(t, received)
	wantEqual(t, "the source and an extension", fmt.Sprint(e.Source(), " ", e.Extensions()["plain"]), "core%20banking%3A%205%25 p")

	request, err := cehttp.NewHTTPRequestFromEvent(t.Context(), s.url+"/v1/events", *e)
	must(t, err)
	wantText(t, sendAsAdmin(t, request), `202 {"accepted":1`)
	wantText(t, s.call(http.MethodGet, "/v1/events?externalId="+e.ID(), ""), context)
}
