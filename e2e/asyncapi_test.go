//go:build servers

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const asyncAPIParserVersion = "3.6.6"

// asyncAPIParser returns a folder in which Node finds the official parser.
func asyncAPIParser(t *testing.T) string {
	cache, err := os.UserCacheDir()
	must(t, err)
	dir := filepath.Join(cache, "eddy-ci", "asyncapi-parser-"+asyncAPIParserVersion)
	installed := filepath.Join(dir, "installed")
	if _, err := os.Stat(installed); err != nil {
		succeed(t, exec.CommandContext(t.Context(), "npm", "install", "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund", "@asyncapi/parser@"+asyncAPIParserVersion))
		must(t, os.WriteFile(installed, nil, 0o600))
	}
	return dir
}

func TestTheOfficialParserTakesTheCatalogue(t *testing.T) {
	t.Parallel()
	dir := asyncAPIParser(t)
	errorsIn := func(document string) string {
		cmd := exec.CommandContext(t.Context(), "node", "-e",
			`new (require("@asyncapi/parser").Parser)().parse(fs.readFileSync(0, "utf8")).then(r => console.log(!!r.document, JSON.stringify(r.diagnostics.filter(d => d.severity < 2))))`)
		cmd.Dir, cmd.Stdin = dir, strings.NewReader(document)
		out, _ := succeed(t, cmd)
		return strings.TrimSpace(out)
	}
	examples, err := filepath.Glob(filepath.Join(checkout, "examples", "*"))
	must(t, err)
	projects := [][]string{{catalogued}, {catalogued, "--stage", "prod"}}
	for _, example := range examples {
		if definitions, _ := filepath.Glob(filepath.Join(example, "*.yaml")); definitions != nil {
			projects = append(projects, []string{example})
		}
	}
	var document string
	for _, args := range projects {
		document, _ = succeed(t, eddy(t, append([]string{"catalog"}, args...)...))
		wantEqual(t, "the errors and warnings of "+args[0], errorsIn(document), "true []")
	}
	wantText(t, errorsIn(strings.Replace(document, `"receive"`, `"listen"`, 1)), "false [{")
}
