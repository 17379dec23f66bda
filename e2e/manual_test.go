package e2e

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
)

// read returns a file of the checkout.
func read(t *testing.T, name string) string {
	t.Helper()
	text, err := fs.ReadFile(os.DirFS(checkout), name)
	must(t, err)
	return string(text)
}

// find returns the files of the checkout that match, of which there must be some.
func find(t *testing.T, patterns ...string) (names []string) {
	t.Helper()
	for _, pattern := range patterns {
		found, err := fs.Glob(os.DirFS(checkout), pattern)
		must(t, err)
		names = append(names, found...)
	}
	if len(names) == 0 {
		t.Fatalf("nothing matches %s", patterns)
	}
	return names
}

func pages(t *testing.T) []string {
	t.Helper()
	return find(t, "*.md", "docs/*.md", "web/*.md")
}

// A block is fenced code. Its subject follows its language, where no reader sees it.
type block struct{ language, subject, text string }

var fenced = regexp.MustCompile("(?ms)^```(\\w*) ?([^\n]*)\n(.*?)^```$")

func blocks(page string) (all []block) {
	for _, match := range fenced.FindAllStringSubmatch(page, -1) {
		all = append(all, block{match[1], match[2], match[3]})
	}
	return all
}

// captures returns the first group of every match.
func captures(pattern, text string) (all []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		all = append(all, match[1])
	}
	return all
}

// shellWords divides a command line whose quotes are around whole words.
func shellWords(line string) (words []string) {
	for _, match := range regexp.MustCompile(`"([^"]*)"|'([^']*)'|(\S+)`).FindAllStringSubmatch(line, -1) {
		words = append(words, strings.Join(match[1:], ""))
	}
	return words
}

// anchors are those that GitHub gives a page's headings.
func anchors(page string) (all []string) {
	for _, heading := range captures(`(?m)^#+ (.*)$`, fenced.ReplaceAllString(page, "")) {
		all = append(all, strings.Map(func(r rune) rune {
			switch {
			case r == ' ' || r == '-':
				return '-'
			case r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r):
				return unicode.ToLower(r)
			}
			return -1
		}, heading))
	}
	return all
}

func TestLinks(t *testing.T) {
	index := read(t, "docs/README.md")
	for _, page := range pages(t) {
		if name, is := strings.CutPrefix(page, "docs/"); is && name != "README.md" && !strings.Contains(index, "]("+name+")") {
			t.Errorf("docs/README.md does not list %s", name)
		}
		text := read(t, page)
		links := captures(`\]\(([^):]+)\)`, fenced.ReplaceAllString(text, ""))
		for _, example := range captures("`(examples/[\\w./-]+)`", text) {
			links = append(links, strings.Repeat("../", strings.Count(page, "/"))+example)
		}
		for _, link := range links {
			name, anchor, _ := strings.Cut(link, "#")
			target := page
			if name != "" {
				target = path.Join(path.Dir(page), name)
			}
			if _, err := fs.Stat(os.DirFS(checkout), target); err != nil {
				t.Errorf("%s leads to %s: %v", page, link, err)
			} else if anchor != "" && !slices.Contains(anchors(read(t, target)), anchor) {
				t.Errorf("%s leads to %s, which is no heading there", page, link)
			}
		}
	}
}

// TestTheManualsProjectsWork makes a project of each page's definitions, with every list of steps as a strategy.
// What a page takes for granted is in testdata/manual.
func TestTheManualsProjectsWork(t *testing.T) {
	for _, page := range []string{
		"README.md", "docs/agents.md", "docs/events.md", "docs/expressions.md", "docs/kafka.md", "docs/strategies.md", "docs/testing.md",
	} {
		var documents []string
		if granted, err := os.ReadFile("testdata/manual/" + strings.TrimSuffix(path.Base(page), ".md") + ".yaml"); err == nil {
			documents = append(documents, string(granted))
		}
		for i, b := range blocks(read(t, page)) {
			if b.language != "yaml" {
				continue
			}
			if strings.HasPrefix(b.text, "- ") {
				b.text = "kind: strategy\nfrom: Payment\nname: Steps" + strings.Repeat("I", i) + "\nsteps:\n" + b.text
			}
			documents = append(documents, b.text)
		}
		project, verb := strings.Join(documents, "---\n"), "check"
		if strings.Contains(project, "kind: test") {
			verb = "test"
		}
		succeed(t, eddy(t, verb, file(t, path.Base(page)+".yaml", project)))
	}
}

func TestRecipesQuoteTheBank(t *testing.T) {
	bank, recipes := "\n", blocks(read(t, "docs/recipes.md"))
	for _, name := range find(t, "examples/bank/*.yaml") {
		bank += read(t, name) + "---\n"
	}
	for _, recipe := range recipes {
		if !strings.Contains(bank, "\n"+recipe.text) {
			t.Errorf("examples/bank does not have:\n%s", recipe.text)
		}
	}
	for document := range strings.SplitSeq(bank, "---\n") {
		acts := strings.Contains(document, "kind: strategy\n") || strings.Contains(document, "kind: agent\n")
		if acts && !slices.ContainsFunc(recipes, func(b block) bool { return strings.Contains(document, b.text) }) {
			t.Errorf("no recipe quotes %s", captures(`(?m)^name: (.*)$`, document))
		}
	}
}

func TestGuaranteesNameRealTests(t *testing.T) {
	named := regexp.MustCompile("`(\\w+)\\.((?:Test|Fuzz)\\w+)`( †)?").FindAllStringSubmatch(read(t, "docs/guarantees.md"), -1)
	if len(named) == 0 {
		t.Fatal("the page names no test")
	}
	for _, match := range named {
		pkg, test, needsServers := match[1], match[2], match[3] != ""
		if !slices.ContainsFunc(find(t, pkg+"/*_test.go", "internal/"+pkg+"/*_test.go"), func(name string) bool {
			source := read(t, name)
			return strings.Contains(source, "\nfunc "+test+"(") && strings.HasPrefix(source, "//go:build servers") == needsServers
		}) {
			t.Errorf("%s has no %s, or its † is wrong", pkg, test)
		}
	}
}
