package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const commandsIntro = `# The command line

<!-- Generated from each command's help by: UPDATE=1 go test ./e2e -run TestTheCommandsPageIsCurrent -->

What ~eddy COMMAND --help~ prints. A command that talks to a server reads ~EDDY_URL~ and ~EDDY_TOKEN~. The exit status is
0 for success, 1 for a failure, 2 for wrong usage, and 3 where a command finished but [some rows did not](run.md#bad-rows-and-the-summary).

| Command | Job |
|---|---|
`

var (
	listedCommand = regexp.MustCompile(`(?m)^  (\w+) +(.*)$`)
	helpOnHelp    = regexp.MustCompile(`(?m)^ +-h, --help .*\n|^Use "eddy.*\n`)
	emptyFlags    = regexp.MustCompile(`\nFlags:\n(\n|$)`)
)

// help returns a command's help, and the name and job of each command under it.
func help(t *testing.T, command string) (text string, under [][]string) {
	t.Helper()
	text, _ = succeed(t, eddy(t, append(strings.Fields(command)[1:], "--help")...))
	_, list, _ := strings.Cut(text, "Available Commands:\n")
	list, _, _ = strings.Cut(list, "\n\n")
	text = emptyFlags.ReplaceAllString(helpOnHelp.ReplaceAllString(text, ""), "$1")
	return strings.TrimSpace(text), listedCommand.FindAllStringSubmatch(list, -1)
}

func TestTheCommandsPageIsCurrent(t *testing.T) {
	var table, sections strings.Builder
	_, commands := help(t, "eddy")
	for _, command := range commands {
		name, job := "eddy "+command[1], command[2]
		if name == "eddy help" {
			continue
		}
		text, under := help(t, name)
		fmt.Fprintf(&table, "| [`%s`](#eddy-%s) | %s |\n", name, command[1], job)
		fmt.Fprintf(&sections, "\n## %s\n\n```text\n%s\n```\n", name, text)
		if name == "eddy completion" { // Its commands' help is the library's, and long.
			continue
		}
		for _, sub := range under {
			text, _ := help(t, name+" "+sub[1])
			fmt.Fprintf(&sections, "\n### %s %s\n\n```text\n%s\n```\n", name, sub[1], text)
		}
	}
	page := strings.ReplaceAll(commandsIntro, "~", "`") + table.String() + sections.String()
	if os.Getenv("UPDATE") != "" {
		must(t, os.WriteFile(filepath.Join(checkout, "docs/commands.md"), []byte(page), 0o644))
	}
	if read(t, "docs/commands.md") != page {
		t.Error("docs/commands.md is stale: run UPDATE=1 go test ./e2e -run TestTheCommandsPageIsCurrent")
	}
}

// TestTheManualsCommandsExist holds every command line that a page shows, and its flags, against the generated page.
func TestTheManualsCommandsExist(t *testing.T) {
	helps := map[string]string{}
	for _, section := range strings.Split(read(t, "docs/commands.md"), "\n## eddy ")[1:] {
		verb, text, _ := strings.Cut(section, "\n")
		helps[verb] = text
	}
	for _, page := range pages(t) {
		text := strings.ReplaceAll(read(t, page), "\\\n", "")
		for _, line := range captures("(?m)(?:^|^\\$ |`|\\| |&& )eddy ([a-z][^`#|&\n]*)", text) {
			verb := strings.Fields(line)[0]
			if helps[verb] == "" {
				t.Errorf("%s: there is no eddy %s", page, verb)
			}
			for _, flag := range captures(` (--[a-z-]+)`, line) {
				if flag != "--help" && !regexp.MustCompile(`(?m)^ +(-\w, )?`+flag+` `).MatchString(helps[verb]) {
					t.Errorf("%s: eddy %s has no %s", page, verb, flag)
				}
			}
		}
	}
}

func TestTheManualsRoutesAndMetricsAreTheServers(t *testing.T) {
	s := serve(t, "examples/bank", t.TempDir())
	defer s.stop()
	var api struct {
		Paths map[string]map[string]json.RawMessage
	}
	s.get("/openapi.json", &api)
	var served []string
	for path, operations := range api.Paths {
		for method := range operations {
			served = append(served, strings.ToUpper(method)+" "+path)
		}
	}
	for _, page := range pages(t) {
		routes := captures("`((?:GET|POST|DELETE) /[^`?]*)", read(t, page))
		for _, route := range routes {
			if !slices.Contains(served, route) {
				t.Errorf("%s: the server has no %s", page, route)
			}
		}
		for _, route := range served {
			if page == "docs/api.md" && !slices.Contains(routes, route) {
				t.Errorf("%s lacks %s", page, route)
			}
		}
	}

	s.post("crm:VisitEnded", `{"ID": "v1", "Time": "2026-03-01", "CustomerID": "C10001"}`)
	metrics := s.call(http.MethodGet, "/metrics", "")
	for _, name := range captures("`(eddy_\\w+)`", read(t, "docs/operations.md")) {
		wantText(t, metrics, "# TYPE "+name+" ")
	}
}

// TestTheAPIsExamples makes each call as curl would. The page's event 42 is one that was rejected.
func TestTheAPIsExamples(t *testing.T) {
	s := serve(t, "e2e/testdata/manual/api.yaml", t.TempDir())
	defer s.stop()
	s.post("Payment", `[{"Account": "a", "Amount": 1}, {"Account": "a", "Amount": 0}]`)
	rejected := s.events("status=rejected")[0].EventID
	calls := captures(`(?m)^api (.*)$`, read(t, "docs/api.md"))
	if len(calls) == 0 {
		t.Fatal("the page shows no call")
	}
	for _, call := range calls {
		words := shellWords(strings.Replace(call, "/42/", "/"+rejected+"/", 1))
		method, body := http.MethodPost, ""
		switch options := strings.Join(words[1:], " "); {
		case options == "" || options == "-N":
			method = http.MethodGet
		case options == "--data-binary @payments.csv":
			body = "Account,Amount\na,250\n"
		case words[1] == "-d":
			body = words[2]
		case options != "-X POST":
			t.Fatalf("%s: this test does not know those options", call)
		}
		request, err := http.NewRequestWithContext(t.Context(), method, s.url+words[0], strings.NewReader(body))
		must(t, err)
		request.Header.Set("Authorization", "Bearer "+s.token)
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		must(t, response.Body.Close()) // A tail has no end.
		if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusAccepted {
			t.Errorf("%s: %s", call, response.Status)
		}
	}
}
