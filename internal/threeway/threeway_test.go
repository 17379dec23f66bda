package threeway

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"example.com/eddy/internal/project"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// server is the least that keeps histories, by kind and name.
type server map[string][]Past

func (s server) live(name string) string {
	if h := s[name]; h != nil {
		return h[len(h)-1].Source
	}
	return ""
}

func (s server) compare(t *testing.T, dir string) (*project.Folder, Checkout, FolderComparison) {
	f, err := project.ReadFolder(dir, "")
	must(t, err)
	if len(f.Unreadable) > 0 {
		t.Fatal(f.Unreadable)
	}
	c, err := CheckoutOf(f)
	must(t, err)
	var records []SyncRecord
	if r, has := c.Records["s"]; has {
		records = append(records, r)
	}
	comparison := FolderComparison{Server: "s"}
	for _, name := range names {
		one := Judge(s[name], c.Texts[name], c.Evidence(records, name, dir))
		one.Kind, one.Name, _ = strings.Cut(name, " ")
		comparison.Standings = append(comparison.Standings, one)
	}
	return f, c, comparison
}

var (
	names = []string{"namespace A", "namespace B", "namespace C"}
	mark  = regexp.MustCompile(`m\d+`)
)

// Every edit writes a mark that no other has. A mark may vanish only by the hand of someone who has had it before them.
func TestNoCheckInOrLocalEditIsLost(t *testing.T) {
	var applied, merged, refused int
	for seed := range uint64(40) {
		random, s, marks := rand.New(rand.NewPCG(seed, 1)), server{}, 0
		dirs := []string{t.TempDir(), t.TempDir()}
		// overwritten is, for each folder, the marks that its user has removed, and those that they had removed in turn.
		overwritten := map[string]map[string]bool{dirs[0]: {}, dirs[1]: {}}
		everLive := map[string]bool{}
		edit := func(name, source string) string {
			marks++
			lines := strings.SplitAfter(source, "\n")
			switch at := 2 + random.IntN(6); {
			case source == "":
				return fmt.Sprintf("kind: namespace\nname: %s\n# a\n# b\n# c\n# d m%d\n# e\n# f\n", name[len("namespace "):], marks)
			case random.IntN(10) == 0:
				return ""
			case random.IntN(3) == 0:
				lines = slices.Insert(lines, at, fmt.Sprintf("# m%d\n", marks))
			default:
				lines[at] = fmt.Sprintf("# m%d\n", marks)
			}
			return strings.Join(lines, "")
		}
		checkIn := func(name string, p Past) {
			s[name] = append(s[name], p)
			for _, m := range mark.FindAllString(p.Source, -1) {
				everLive[m] = true
			}
		}
		lost := func(before, after string) []string {
			return slices.DeleteFunc(mark.FindAllString(before, -1), func(m string) bool { return slices.Contains(mark.FindAllString(after, -1), m) })
		}
		for step := range 40 {
			dir, name := dirs[random.IntN(2)], names[random.IntN(len(names))]
			f, c, comparison := s.compare(t, dir)
			switch random.IntN(9) {
			case 0:
				checkIn(name, Past{Source: edit(name, s.live(name)), Author: "api"})
			case 1:
				if h := s[name]; len(h) > 1 && h[len(h)-2].Source != s.live(name) {
					checkIn(name, Past{Text: h[len(h)-2].Text, Author: "api"})
				}
			case 2, 3, 4:
				kind, short, _ := strings.Cut(name, " ")
				d := project.Definition{Kind: kind, Name: short, Source: edit(name, c.Texts[name].Source)}
				for _, m := range lost(c.Texts[name].Source, d.Source) {
					overwritten[dir][m] = true
				}
				path := f.PathOf(d, nil)
				content, err := f.Rewritten(path, []project.Definition{d})
				must(t, err)
				must(t, replace(path, content))
				if len(c.Records) == 0 {
					must(t, c.Save(f, comparison, nil))
				}
			case 5, 6:
				edits, err := Edits(f.Project.Definitions(), comparison.Standings, false)
				if err != nil {
					continue
				}
				for _, d := range edits {
					for _, m := range lost(s.live(d.String()), d.Source) {
						if !overwritten[dir][m] {
							t.Fatalf("seed %d, step %d: apply undoes %s of\n%s\nwith\n%s", seed, step, m, s.live(d.String()), d.Source)
						}
					}
					applied++
					checkIn(d.String(), Past{TextOf(d), dir, true})
				}
				must(t, c.Save(f, comparison, edits))
			default:
				outcomes, err := Pull(f, c, comparison.Standings, false, false)
				must(t, err)
				must(t, c.Save(f, comparison, nil))
				_, now, after := s.compare(t, dir)
				for i, name := range names {
					if gone := slices.DeleteFunc(lost(c.Texts[name].Source, now.Texts[name].Source), func(m string) bool { return everLive[m] }); len(gone) > 0 {
						t.Fatalf("seed %d, step %d: pull loses the local %v", seed, step, gone)
					}
					j := slices.IndexFunc(outcomes, func(o Outcome) bool { return o.Definition == name })
					if j >= 0 && outcomes[j].Reason != "" {
						refused++
					} else if side := after.Standings[i].Changed; side == Server || side == Both {
						t.Fatalf("seed %d, step %d: after a pull, %s is changed by %s", seed, step, name, side)
					} else if j >= 0 && outcomes[j].Action == "merged" {
						merged++
					}
				}
			}
		}
	}
	if applied < 50 || merged < 3 || refused < 10 {
		t.Errorf("too little was tried: %d applied, %d merged, %d refused", applied, merged, refused)
	}
}

func TestACheckoutWithoutARecordOfItsOwn(t *testing.T) {
	text := func(a, b int) Text { return Text{Source: fmt.Sprintf("a: %d\nx\ny\nb: %d\n", a, b)} }
	files := func(t Text, by string) Past { return Past{t, by, true} }
	first := files(text(1, 1), "ci")
	carried := Evidence{Bases: []Base{{Version: 1, Digest: first.digest()}}, Carried: true, Caller: "ci"}
	for name, c := range map[string]struct {
		history  []Past
		local    Text
		evidence Evidence
		want     Side
	}{
		"edits what came from files":           {[]Past{first, files(text(2, 1), "ci")}, text(3, 1), Evidence{}, Folder},
		"has an older text":                    {[]Past{first, files(text(2, 1), "ci")}, text(1, 1), Evidence{}, Server},
		"has missed a check-in":                {[]Past{first, {Text: text(2, 1)}}, text(1, 5), Evidence{}, Both},
		"has missed one that others pulled":    {[]Past{first, {Text: text(2, 1)}, files(text(2, 2), "ci")}, text(7, 2), Evidence{}, Both},
		"has a check-in already":               {[]Past{first, {Text: text(2, 1)}}, text(2, 5), Evidence{}, Folder},
		"lacks a definition":                   {[]Past{first}, Text{}, Evidence{}, Server},
		"has deleted one that its record had":  {[]Past{first}, Text{}, carried, Folder},
		"goes on from its own last apply":      {[]Past{first, files(text(2, 1), "ci")}, text(3, 1), carried, Folder},
		"has missed what someone else applied": {[]Past{first, files(text(2, 1), "maker")}, text(3, 1), carried, Both},
		"has a record from before a restore":   {[]Past{{Text: text(9, 9)}}, text(1, 5), carried, Both},
	} {
		if got := Judge(c.history, c.local, c.evidence).Changed; got != c.want {
			t.Errorf("one that %s: changed by %s, want %s", name, got, c.want)
		}
	}
}

func TestAPullKeepsTheRestOfAFile(t *testing.T) {
	const (
		a, b, c = "# Één\nkind: namespace\nname: A\n", "--- # Two\nkind: namespace\nname: B\n", "kind: namespace\nname: C\n"
		secret  = "kind: connection\nname: Hook\nhttp: {url: \"${URL}\"}\n"
		before  = "# Header\n---\n\n" + a + "\n\n" + b + "---\n" + c + "---\n" + secret + "---\n# Footer"
		newB    = "kind: namespace\nname: B\nworkers: 2\n"
		after   = "# Header\n---\n\n" + a + "workers: 1\n\n\n---\n" + newB + "---\n" + secret + "---\n# Footer"
	)
	utf16 := func(text string) string {
		text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return text
	}
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for name, save := range map[string]func(string) string{
		"plain": strings.Clone, "CRLF": crlf, "BOM": func(s string) string { return "\uFEFF" + s }, "UTF-16": func(s string) string { return utf16(crlf(s)) },
	} {
		path := filepath.Join(t.TempDir(), "all.yaml")
		must(t, os.WriteFile(path, []byte(save(before)), 0o600))
		history := func(was, is string) []Past { return []Past{{Source: was}, {Source: is}} }
		s := server{names[0]: history(a, a+"workers: 1\n"), names[1]: history(b, newB), names[2]: history(c, "")}
		f, checkout, comparison := s.compare(t, path)
		outcomes, err := Pull(f, checkout, comparison.Standings, false, false)
		must(t, err)
		if got, _ := os.ReadFile(path); string(got) != save(after) {
			shown, _ := json.Marshal(outcomes)
			t.Errorf("%s: got %q, want %q, by %s", name, got, save(after), shown)
		}
		if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 {
			t.Errorf("%s: a private file has become %v", name, info.Mode())
		}
	}
}

func TestAPullWritesOnlyInsideTheProject(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "p")
	must(t, os.Mkdir(dir, 0o700))
	f, c, _ := server{}.compare(t, dir)
	standings := []Standing{{Kind: "test", Name: "../up", Changed: Server, LatestText: Text{Source: "kind: test\nname: ../up\n"}}}
	for _, file := range []string{"../out.csv", ".git/config.txt", "run.sh"} {
		source := "{kind: table, name: T, key: A, fields: {A: string}, file: " + file + "}\n"
		standings = append(standings, Standing{Kind: "table", Name: "T", Changed: Server, LatestText: Text{source, "rows"}, File: new("A\n")})
	}
	_, err := Pull(f, c, standings, true, false)
	must(t, err)
	all, _ := filepath.Glob(filepath.Join(dir, "..", "*"))
	inside, _ := filepath.Glob(filepath.Join(dir, "*"))
	if len(all) != 1 || len(inside) != 1 || filepath.Base(inside[0]) != "test--up.yaml" {
		t.Errorf("it has written %v and %v", all, inside)
	}
}
