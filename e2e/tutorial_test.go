package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestTheTutorial does what the page says, block by block:
//
//	console         runs each "$ " line, which must print the lines below it; … stands for any text
//	diff FILE       edits the file
//	text receive    is what `eddy receive` goes on to print
//	anything FILE   is saved as the file
func TestTheTutorial(t *testing.T) {
	r := reader{t: t, folder: t.TempDir()}
	for _, b := range blocks(read(t, "docs/tutorial.md")) {
		switch {
		case b.language == "console":
			for _, turn := range strings.Split("\n"+b.text, "\n$ ")[1:] {
				line, shown, _ := strings.Cut(turn, "\n")
				r.enter(line, shown)
			}
		case b.language == "diff":
			r.edit(b.subject, b.text)
		case b.subject == "receive":
			r.sees(r.receiver, b.text)
		case b.subject != "":
			must(t, os.WriteFile(filepath.Join(r.folder, b.subject), []byte(strings.ReplaceAll(b.text, shownReceiver, r.receiverURL)), 0o600))
		default:
			t.Fatalf("nothing tests this block:\n%s", b.text)
		}
	}
	r.server.stop()
	r.receiver.stop()
}

const shownReceiver = "http://127.0.0.1:9000"

// A reader follows the tutorial, but on free ports, and with the token and the alert's id that they were given.
type reader struct {
	t                   *testing.T
	folder, receiverURL string
	environment         []string
	server, receiver    *process
}

func (r *reader) enter(line, shown string) {
	r.t.Helper()
	input := ""
	if echo, rest, piped := strings.Cut(line, " | "); piped {
		input, line = shellWords(echo)[1], rest
	}
	words := shellWords(line)
	switch words[0] + " " + words[1] {
	case "export EDDY_URL=http://127.0.0.1:7070":
		r.environment = strings.Fields(captures(`export (.*)`, r.server.stdout.String())[0])
	case "eddy serve":
		r.server = r.start("", append(words, "--listen", "127.0.0.1:0", "--min-free", "1MiB"))
		r.sees(r.server, shown)
	case "eddy receive":
		r.receiver = r.start("", append(words, "--listen", "127.0.0.1:0"))
		r.sees(r.receiver, shown)
		r.receiverURL = captures(`(http:\S+)`, r.receiver.stderr.String())[0]
	case "eddy explain":
		words[2] = captures(`"Alert":"(\d+)"`, r.receiver.stdout.String())[0]
		fallthrough
	default:
		r.sees(r.start(input, words).ends(0), shown)
	}
}

func (r *reader) start(input string, words []string) *process {
	r.t.Helper()
	wantEqual(r.t, "the program", words[0], "eddy")
	cmd := eddy(r.t, words[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin = r.folder, append([]string{"TMPDIR=" + r.folder}, r.environment...), strings.NewReader(input)
	return start(r.t, cmd)
}

var portOrEventID = regexp.MustCompile(`(127\.0\.0\.1:|[Ee]vent |"Alert":")\d+`)

// sees waits until the process has printed those lines, one after the other.
func (r *reader) sees(p *process, shown string) {
	r.t.Helper()
	general := func(text string) string { return portOrEventID.ReplaceAllString(text, "${1}N") }
	pattern := strings.NewReplacer("\n…\n", "\n(?s:.*)", "…", ".*").Replace(regexp.QuoteMeta(general("\n" + strings.TrimSpace(shown) + "\n")))
	lines := regexp.MustCompile(pattern)
	printed := func() string { return general("\n" + p.stdout.String() + p.stderr.String()) }
	eventually(r.t, "this output:\n"+shown, func() bool { return p.over() || lines.MatchString(printed()) })
	if !lines.MatchString(printed()) {
		r.t.Errorf("%s printed:%s\nThe tutorial shows:\n%s", p.cmd, printed(), shown)
	}
}

func (r *reader) edit(name, diff string) {
	r.t.Helper()
	path := filepath.Join(r.folder, name)
	text, err := os.ReadFile(path)
	must(r.t, err)
	before, after := strings.Join(captures(`(?m)^[- ](.*\n)`, diff), ""), strings.Join(captures(`(?m)^[+ ](.*\n)`, diff), "")
	wantText(r.t, string(text), before)
	must(r.t, os.WriteFile(path, []byte(strings.Replace(string(text), before, after, 1)), 0o600))
}
