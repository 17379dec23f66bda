package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var yamlBlock = regexp.MustCompile("(?s)```yaml\n(.*?)```")

// TestTheManualsProjectsWork checks each page's first project, with every list of steps on the page as a strategy of it.
func TestTheManualsProjectsWork(t *testing.T) {
	for page, verb := range map[string]string{
		"README.md": "check", "docs/events.md": "check", "docs/strategies.md": "check", "docs/testing.md": "test",
	} {
		text, err := os.ReadFile(filepath.Join("..", page))
		if err != nil {
			t.Fatal(err)
		}
		blocks := yamlBlock.FindAllStringSubmatch(string(text), -1)
		project := blocks[0][1]
		for i, block := range blocks[1:] {
			project += "---\nkind: strategy\nfrom: Payment\nname: Steps" + strings.Repeat("I", i) + "\nsteps:\n" + block[1]
		}
		file := filepath.Join(t.TempDir(), "page.yaml")
		if err := os.WriteFile(file, []byte(project), 0o600); err != nil {
			t.Fatal(err)
		}
		succeed(t, eddy(t, verb, file))
	}
}
