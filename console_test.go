package eddy_test

import (
	"compress/gzip"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"example.com/eddy"
)

func TestConsole(t *testing.T) {
	engine, err := eddy.Open("examples/trend", eddy.Options{Data: t.TempDir(), Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	defer engine.Close()
	ask := func(method, path, encoding string) *httptest.ResponseRecorder {
		request, answer := httptest.NewRequest(method, path, nil), httptest.NewRecorder()
		request.Header.Set("Accept-Encoding", encoding)
		engine.ServeHTTP(answer, request)
		return answer
	}
	page := ask(http.MethodGet, "/", "")
	script := regexp.MustCompile(`/assets/index-[\w-]+\.js`).FindString(page.Body.String())

	const problem = "application/problem+json"
	for _, c := range []struct {
		method, path       string
		status             int
		contentType, cache string
	}{
		{http.MethodGet, "/", 200, "text/html", "no-store"},
		{http.MethodHead, "/", 200, "text/html", "no-store"},
		{http.MethodGet, "/strategies/risk.Trend?tab=yaml", 200, "text/html", "no-store"},
		{http.MethodGet, script, 200, "javascript", "immutable"},
		{http.MethodGet, "/assets/gone.js", 404, "text/plain", "no-store"},
		{http.MethodGet, "/assets/", 404, "text/plain", "no-store"},
		{http.MethodGet, "/v1", 404, problem, "no-store"},
		{http.MethodGet, "/v1/nothing", 404, problem, "no-store"},
		{http.MethodGet, "/v1/stats", 401, problem, "no-store"},
		{http.MethodGet, "/v1/resend", 405, problem, "no-store"},
		{http.MethodPost, "/events", 404, problem, "no-store"},
	} {
		got := ask(c.method, c.path, "")
		if got.Code != c.status || !strings.Contains(got.Header().Get("Content-Type"), c.contentType) ||
			!strings.Contains(got.Header().Get("Cache-Control"), c.cache) {
			t.Errorf("%s %s: %d %v", c.method, c.path, got.Code, got.Header())
		}
	}

	policy := page.Header().Get("Content-Security-Policy")
	nonce := regexp.MustCompile(`^default-src 'self';[^*]*; style-src 'self' 'nonce-(\w+)'$`).FindStringSubmatch(policy)
	if nonce == nil || strings.Contains(policy, "unsafe") || !strings.Contains(page.Body.String(), `nonce="`+nonce[1]+`"`) {
		t.Fatalf("the policy is %s, and the page\n%s", policy, page.Body)
	}
	if strings.Contains(ask(http.MethodGet, "/", "").Body.String(), nonce[1]) {
		t.Error("a nonce was used twice")
	}

	unzipped, err := gzip.NewReader(ask(http.MethodGet, script, "gzip").Body)
	if err != nil {
		t.Fatal(err)
	}
	if text, err := io.ReadAll(unzipped); err != nil || string(text) != ask(http.MethodGet, script, "").Body.String() {
		t.Errorf("the compressed script differs: %v", err)
	}
}
