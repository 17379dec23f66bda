package httpapi

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/eddy/internal/node"
)

func TestEveryRouteWithEveryRole(t *testing.T) {
	const (
		admin   = "admin"
		operate = "operator author " + admin
		read    = "viewer " + operate
		send    = "sender " + operate
		signed  = "sender " + read
		anybody = "nobody " + signed
	)
	allowed := map[string]string{
		"GET /healthz": anybody, "GET /readyz": anybody, "GET /metrics": read, "GET /openapi.json": signed,
		"POST /v1/session": signed, "GET /v1/session": signed, "DELETE /v1/session": signed,
		"POST /v1/events": send, "POST /v1/streams/{event}": send, "GET /v1/streams": signed, "GET /v1/streams/{event}": signed,
		"GET /v1/events": read, "GET /v1/events/{eventId}": read, "GET /v1/tail": read, "GET /v1/stats": read, "GET /v1/reconciliation": read,
		"POST /v1/events/{eventId}/resend": operate, "POST /v1/resend": operate,
		"GET /v1/strategies": read, "GET /v1/strategies/{name}": read, "GET /v1/strategies/{name}/notes": read,
		"POST /v1/strategies/{name}/stop": operate, "POST /v1/strategies/{name}/continue": operate,
		"POST /v1/strategies/{name}/restart": operate, "POST /v1/strategies/{name}/advance": operate, "POST /v1/advance": operate,
		"GET /v1/agents": read, "GET /v1/agents/{name}/deliveries": read,
		"POST /v1/agents/{name}/deliveries/{id}/retry": operate, "POST /v1/agents/{name}/deliveries/{id}/dismiss": operate,
		"POST /v1/agents/{name}/retry": operate, "POST /v1/agents/{name}/dismiss": operate,
		"GET /v1/agents/{name}/bundles": read, "POST /v1/agents/{name}/bundles/{id}/close": operate, "GET /v1/flows": read,
		"GET /v1/tables": read, "GET /v1/tables/{name}/rows": read, "POST /v1/tables/{name}/rows": operate, "DELETE /v1/tables/{name}/rows": operate,
		"POST /v1/backtests": operate, "GET /v1/backtests/{id}": read, "DELETE /v1/backtests/{id}": operate, "GET /v1/strategies/{name}/comparison": read,
		"GET /v1/catalog": read, "GET /v1/catalog/{event}": read, "GET /v1/cluster": read,
		"POST /v1/check": read, "GET /v1/language": read, "POST /v1/trials": operate, "GET /v1/events/{eventId}/explanation": read,
		"GET /v1/definitions": read, "GET /v1/definitions/{kind}/{name}": read, "GET /v1/definitions/{kind}/{name}/versions": read,
		"POST /v1/definitions/{kind}/{name}/rollback": "author admin", "POST /v1/definitions/{kind}/{name}/copy": "author admin",
		"POST /v1/compare": operate, "GET /v1/changes": read, "GET /v1/changes/{id}": read, "POST /v1/changes": "author admin", "POST /v1/changes/{id}/approve": "author admin",
		"POST /v1/changes/{id}/reject": "author admin", "POST /v1/changes/{id}/cancel": "author admin",
		"GET /v1/tokens": admin, "POST /v1/tokens": admin, "DELETE /v1/tokens/{name}": admin, "GET /v1/audit": operate, "GET /v1/backup": admin,
	}
	r := newRig(t)
	var document struct{ Paths map[string]map[string]any }
	r.must(json.Unmarshal([]byte(r.get("/openapi.json").is(200).text), &document))
	for path, methods := range document.Paths {
		for method := range methods {
			pattern := strings.ToUpper(method) + " " + path
			who := strings.Fields(allowed[pattern])
			if delete(allowed, pattern); len(who) == 0 {
				t.Errorf("say who may call %s", pattern)
			}
			call := regexp.MustCompile(`{\w+}`).ReplaceAllString(pattern, "1")
			for _, secret := range append([]string{"", "wrong"}, node.RoleNames...) {
				want := 0
				switch {
				case slices.Contains(who, secret) || slices.Contains(who, "nobody"):
				case slices.Contains(node.RoleNames, secret):
					want = http.StatusForbidden
				default:
					want = http.StatusUnauthorized
				}
				got := r.as(secret, call, "").hasHeader("X-Content-Type-Options", "nosniff").hasHeader("Cache-Control", "no-store")
				if refused := got.status == 401 || got.status == 403; got.status >= 500 || refused != (want != 0) || refused && got.status != want {
					t.Errorf("%s as %q: got %d, want %d (0 is let in): %s", pattern, secret, got.status, want, got.text)
				}
				if !strings.HasPrefix(got.header.Get("Content-Security-Policy"), "default-src 'self';") {
					t.Errorf("%s has no content security policy", pattern)
				}
			}
		}
	}
	if len(allowed) > 0 {
		t.Errorf("the document lacks %v", allowed)
	}
}

// Every sensitive value in these tests has SECRET in it.
func TestSensitiveValuesAreMaskedEverywhere(t *testing.T) {
	r := newRig(t)
	live := r.tail("viewer", "event=Swipe")
	r.failDeliveries()
	r.post(swipes, "Code,Card,Amount\nSECRET-c,5,"+goodCard+"\nSECRET-d,SECRET-unknown,1").is(207, "error", "1")
	r.post("/v1/events", `{"eventType":"Swip","externalId":"SECRET-e","referenceValue":"`+goodCard+`","data":{"Card":"`+goodCard+`"}}`).is(422)
	waited := r.as("sender", "POST "+swipes+"?wait=true", swipe("SECRET-f", goodCard, 1)).is(202, "emitted.0.data.Card", "***", "emitted.0.referenceValue", "***")
	masked := waited.text + live.next().is(200, "externalId", "***", "data.Amount", "200").text
	paths := []string{"/v1/events", "/v1/agents/Tell/deliveries", "/v1/tables/Cards/rows?limit=1"}
	for _, id := range r.walk("viewer", "/v1/events?limit=100", "events.*.eventId") {
		paths = append(paths, "/v1/events/"+id)
	}
	for _, path := range paths {
		masked += r.as("viewer", "GET "+path, "").is(200).text
		r.as("operator", "GET "+path, "").is(200).says("SECRET")
	}
	r.as("viewer", "GET "+paths[3], "").is(200, "rawWithheld", "true")
	r.as("viewer", "GET /v1/events/"+r.post(payments, payment("1", 0)).id(), "").is(200, "raw", strings.TrimSpace(payment("1", 0)))

	for _, query := range []string{"reference=" + goodCard, "externalId=SECRET-a", "externalId=SECRET-c", "externalId=SECRET-e"} {
		r.as("viewer", "GET /v1/events?limit=1&"+query, "").is(200, "events", "[]", "next", absent)
		r.as("viewer", "GET /v1/events?event=Swipe&"+query, "").is(403)
		r.as("operator", "GET /v1/events?"+query, "").says("SECRET")
	}
	r.as("viewer", "GET /v1/tables/Cards/rows?key="+goodCard, "").is(403)
	cursor, _ := base64.RawURLEncoding.DecodeString(r.as("viewer", "GET "+paths[2], "").at("next"))
	r.mu.Lock()
	defer r.mu.Unlock()
	if found := regexp.MustCompile(`.{0,200}SECRET.{0,20}`).FindString(masked + string(cursor) + r.logs.String()); found != "" || r.logs.Len() == 0 {
		t.Errorf("a sensitive value is shown: %s", found)
	}
}

func TestAFieldThatBecomesSensitiveIsMaskedInOldEvents(t *testing.T) {
	r := newRig(t)
	id := r.post(payments, `{"ID":"1","Account":"SECRET","Amount":"SECRET"}`).is(422).id()
	r.redefine("  Account: string\n", "  Account: {type: string, sensitive: true}\n")
	if got := r.as("viewer", "GET /v1/events/"+id, "").is(200, "referenceValue", "***"); strings.Contains(got.text, "SECRET") {
		t.Error(got.text)
	}
}

func TestWhatHasBecomeSensitiveIsMaskedInOldEnvelopesAndStaysSo(t *testing.T) {
	r := newRig(t)
	r.post("/v1/streams/Tick", `{"At":"1999-01-01 10:00","Desk":"SECRET"}`).is(202)
	r.post("/v1/advance", `{"to":"1999-02-01"}`).is(200)
	const tick = "time: At\nfields: {At: time, Desk: \"string?\"}"
	r.redefine(tick, "fields: {At: {type: time, sensitive: true}, Desk: {type: string, sensitive: true}}")
	r.as("viewer", "GET /v1/events?event=Hourly", "").is(200, "events.*.referenceValue", "[***]")
	r.redefine(tick, "fields: {Desk: {type: string, sensitive: true}}")
	if got := r.as("viewer", "GET /v1/events?event=Tick", "").is(200, "events.*.data.At", "[***]"); strings.Contains(got.text, "1999-") {
		t.Error(got.text)
	}
}

func TestASensitiveValueIsMaskedWhereASenderRepeatsIt(t *testing.T) {
	r := newRig(t)
	r.post("/v1/events", `{"event":"Tick","referenceKey":"card","referenceValue":"SECRET","data":{"At":"2026-01-01"}}
		{"event":"Swipe","context":{"unreadable":"in.csv:2: Amount: \"SECRET\" is no int; Code: \"SECRET"},"data":{}}`).is(207)
	if got := r.as("viewer", "GET /v1/events", "").says("in.csv:2: Amount"); strings.Contains(got.text, "SECRET") {
		t.Error(got.text)
	}
}

func (r *rig) signIn(secret string) *http.Cookie {
	r.t.Helper()
	cookie, err := http.ParseSetCookie(r.as(secret, "POST /v1/session", "").is(200, "role", secret).header.Get("Set-Cookie"))
	r.must(err)
	return cookie
}

func TestASessionChangesThingsOnlyFromItsOwnOrigin(t *testing.T) {
	r := newRig(t)
	cookie := r.signIn("operator")
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode || cookie.Secure || strings.Contains(cookie.Value, "operator") {
		t.Errorf("the cookie is %v", cookie)
	}
	as := func(call string, headers ...string) reply {
		return r.as("", call, "", append(headers, "Cookie", cookie.Name+"="+cookie.Value)...)
	}
	const stop = "POST /v1/strategies/Large/stop"
	as("GET /v1/session").is(200, "name", "operator")
	as("GET /v1/tokens").is(403)
	as(stop).is(403)
	as(stop, "Origin", "http://127.0.0.1:1").is(403)
	as(stop, "Origin", "null").is(403)
	as(stop, "Origin", r.server.URL, "Sec-Fetch-Site", "same-site").is(403)
	as(stop, "Origin", r.server.URL).is(200, "message", "stopped by operator")
	as("POST /v1/session", "Origin", r.server.URL).is(401)
	as("DELETE /v1/session", "Origin", r.server.URL).is(204)
	as("GET /v1/session").is(401)

	cookie = r.signIn("operator")
	for range maxSessions {
		r.api.sessions.begin("operator", defaultLimits.session)
	}
	as("GET /v1/session").is(401)

	cookie = r.signIn("operator")
	r.as("admin", "DELETE /v1/tokens/operator", "").is(204)
	as("GET /v1/session").is(401).hasHeader("WWW-Authenticate", "Bearer")
}

func TestASessionEndsAndIsSecureUnderTLS(t *testing.T) {
	r := newLimitedRig(t, func(l *limits, _ *node.Options) { l.session = 0 })
	r.server.Close()
	r.server = httptest.NewTLSServer(r.api)
	cookie := r.signIn("viewer")
	if !cookie.Secure {
		t.Errorf("the cookie is %v", cookie)
	}
	r.as("", "GET /v1/session", "", "Cookie", cookie.Name+"="+cookie.Value).is(401).says("has ended")
}
