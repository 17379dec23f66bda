package project

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"example.com/eddy/event"
)

func loadClean(t *testing.T, path string) *Project {
	t.Helper()
	p, diagnostics, err := Load(path)
	if err != nil || len(diagnostics) > 0 {
		t.Fatalf("%s: %v\n%v", path, err, diagnostics)
	}
	return p
}

func TestSoundProjectsLoadClean(t *testing.T) {
	for _, path := range soundProjects(t) {
		for _, d := range loadClean(t, path).Documents {
			alone, _ := Parse("alone", []byte(d.Source))
			if d.Broken || len(alone.Documents) != 1 || string(alone.Documents[0].Data().JSON()) != string(d.Data().JSON()) {
				t.Errorf("%s: %s is broken, or its source does not stand alone", path, d.Name.Value)
			}
		}
	}
}

func TestMistakes(t *testing.T) {
	for _, path := range must(filepath.Glob("testdata/mistakes/*.yaml")) {
		_, diagnostics := Parse(filepath.Base(path), read(t, path))
		golden(t, strings.TrimSuffix(path, ".yaml")+".txt", []byte(diagnostics.Error()+"\n"))
		if strings.Contains(diagnostics.Error(), "hunter2") {
			t.Errorf("%s: a secret is shown", path)
		}
	}
}

func TestEveryKeyIsRead(t *testing.T) {
	p := loadClean(t, "testdata/everything")
	e, s, g, steps := p.Event("bank:Payment"), p.Strategy("Windows"), p.Agent("bank:Review"), p.Tests[0].Steps
	weeks, months := s.Steps[1].Split[0].Steps[0].Window, s.Steps[1].Split[1].Steps[0].Window
	kafka, topic := p.Connection("Bus").Stages["prod"].Kafka, p.Topic("bank:Payments")
	for _, c := range [][2]string{
		{fmt.Sprint(e.Schema.Names()), "[ID At Customer Country Amount Hold Home Tags Card Booked BookedAt]"},
		{fmt.Sprintln(e.Schema[1].ColumnNumber, e.Schema[1].Min, e.Schema[2].Column, e.Schema[2].Max), "2 2020-01-01T00:00:00Z 2024 9\n"},
		{fmt.Sprint(e.Schema[3].Values, e.Schema[3].Default, e.Schema[7].Default, e.Schema[6].Type.Fields.Names()), "[NO 00123] NO [a] [City Zip]"},
		{fmt.Sprintln(len(e.Validate), e.Validate[0].Message.Value, e.Enrich[0].Let[0].Name.Value, e.Enrich[1].Lookup.Required), "2 this check failed: ID != \"\" Short true\n"},
		{fmt.Sprint(values(e.View[0].Fields), values(p.Payload("bank:Base").View[0].Fields)), "[ID Amount Short] [ID]"},
		{fmt.Sprint(e.CSV, e.Zone, e.Remember.Value, p.Event("Close").Remember.Value), "{windows-1252 ; , true March} Europe/Oslo 48h0m0s 168h0m0s"},
		{fmt.Sprint(p.Table("crm:Customers").Rows, p.Table("Seen").Rows), "[[c1 2178.5] [c2 7]] [[007 1]]"},
		{fmt.Sprintln(s.Steps[0].Lookup.As.Value, s.Steps[0].Lookup.As.Set(), s.ByArrival, s.Lateness.Set()), "Customers false true true\n"},
		{fmt.Sprint(weeks.Size.Length == 2*event.Week), "true"},
		{fmt.Sprint(months.Size.Months, months.Every.Months, months.Zone, months.Offset.Value), "3 1 Europe/Oslo -2h0m0s"},
		{fmt.Sprint(s.Steps[2].Join.Keep.Count, s.Steps[3].Pattern.Stages[0].Times, s.Steps[3].Pattern.Stages[2].Times), "3 2 1"},
		{fmt.Sprintln(g.Retry, g.Inline, g.Bundle.Max, values(g.Do[5].Delete.Key), g.Do[8].Handler.Value), "[1s 1m0s] true 10 [Customer 0] review\n"},
		{fmt.Sprintln(values(kafka.Brokers), kafka.TLS.CA.Value, kafka.SASL.Password.Value), "[one:9092 ${BROKER}] ca.pem ${PASSWORD}\n"},
		{fmt.Sprintln(topic.Topic.Value, topic.Stages["prod"].Topic.Value, topic.Stages["prod"].Partitions), "bank.Payments payments 3\n"},
		{fmt.Sprintf("%v %v %s %s", p.Tests[0].Start, steps[0].Status, steps[0].Data[0].JSON(), steps[1].Data[0].JSON()), `2026-03-04T10:00:00Z rejected {} {"A":"NO","B":null}`},
		{fmt.Sprint(values(steps[5].Apply.Project.Strategy("Trial").From), values(p.Strategy("Trial").From), p.Strategy("Added")), "[Added] [Alert] <nil>"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestBrokenMarksOnlyWhatHoldsTheMistake(t *testing.T) {
	p, diagnostics := Parse("x", []byte(`{kind: event, name: E}
---
kind: strategy
name: S
from: E
lateness: soon
steps:
  - split: {A: [{filter: X}, {window: sliding}]}
  - {lookup: Nowhere, key: X}
  - filter: X
---
{kind: strategy, name: Cycle, from: Cycle}
---
{kind: strategy, name: Keyed, from: E, key: [A, A]}`))
	s := p.Strategy("S")
	path := s.Steps[0].Split[0].Steps
	got := []bool{s.Broken, s.Steps[0].Broken, path[0].Broken, path[1].Broken, s.Steps[1].Broken, s.Steps[2].Broken, p.Strategy("Cycle").Broken, p.Strategy("Keyed").Broken}
	if want := []bool{false, false, false, true, true, false, true, true}; !slices.Equal(got, want) || len(diagnostics) != 5 {
		t.Errorf("got %v, want %v\n%v", got, want, diagnostics)
	}
}

func TestWithinFindsTheSource(t *testing.T) {
	for _, written := range []string{
		"A > 1 and Bad", "é == 1 and\n      Bad", "'A == ''x'' and Bad'", `"A == \"\u00e9\\\" \x20and\tBad"`, "\"A and \\\n      Bad\"",
		">-  # why\n      A and\n\n      B or Bad", "|\n      A and\n        Bad\n", "&a A and Bad\n  - filter: *a", "!!str Bad",
	} {
		p, diagnostics := Parse("x", []byte("{kind: event, name: E}\n---\nkind: strategy\nname: S\nfrom: E\nsteps:\n  - filter: "+written))
		if len(diagnostics) > 0 {
			t.Fatal(diagnostics)
		}
		filter := *p.Strategies[0].Steps[0].Filter
		diagnostics.Within(filter, strings.Index(filter.Value, "Bad"), 3, "", "")
		if d := diagnostics[0]; !strings.HasPrefix(d.Pos.cursor().rest, "Bad") || d.Length != 3 {
			t.Errorf("%q:\n%v", written, d)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "kind: event\nname: É\ndescription: |\n  a\n  b\n---\nkind: strategy\nname: S\nfrom: É\n"
	for name, source := range map[string]string{
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "BOM": "\uFEFF" + clean,
		"UTF-16LE":  must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"UTF-16BE":  must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"empty":     "---\n# nothing\n---\n" + strings.ReplaceAll(clean, "---", "---\n\n--- # next") + "---\n",
		"directive": "%YAML 1.2\n---\n" + strings.ReplaceAll(clean, "---", "...\n---") + "...\n",
	} {
		p, diagnostics := Parse("x", []byte(source))
		if len(diagnostics) > 0 || len(p.Documents) != 2 || p.Event("É").Description != "a\nb" {
			t.Errorf("%s: %v", name, diagnostics)
		}
	}
	if _, diagnostics := Parse("x", []byte("kind: event\nname: \xc9")); !strings.HasPrefix(diagnostics.Error(), "x:2:7: this file is not in UTF-8") {
		t.Error(diagnostics)
	}
}

func TestLimits(t *testing.T) {
	aliases, payloads := "a0: &a0 [x, x]\n", "{kind: payload, name: P0, fields: {A: int}}\n"
	for i := 1; i < 50; i++ {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
		payloads += fmt.Sprintf("---\n{kind: payload, name: P%d, fields: {A: &o {type: object, payload: P%d}, B: *o}}\n", i, i-1)
	}
	for source, want := range map[string]string{
		aliases: "larger than 1 MiB", "a: " + strings.Repeat("x", MaxDefinitionBytes): "larger than 1 MiB",
		strings.Repeat("[", 100_000): "64 levels", strings.Repeat("- ", 65) + "x": "64 levels", payloads: "more than 10000 fields",
	} {
		if _, diagnostics := Parse("x", []byte(source)); len(diagnostics) != 1 || !strings.Contains(diagnostics[0].Message, want) {
			t.Errorf("%.40q: got %v, want %s", source, diagnostics, want)
		}
	}
}

func TestMistakesHaveALimit(t *testing.T) {
	_, diagnostics := Parse("x", []byte("{kind: strategy, name: S, from: E, steps: ["+strings.Repeat("1, ", 20_000)+"]}"))
	if last := diagnostics[len(diagnostics)-1]; len(diagnostics) != maxMistakes+1 || !strings.Contains(last.Message, "not shown") {
		t.Error(len(diagnostics), last)
	}
}

func TestFolders(t *testing.T) {
	dir := t.TempDir()
	table := func(name, file string) string {
		return fmt.Sprintf("kind: table\nname: %s\nkey: K\nfields: {K: int}\nfile: %s\n---\n", name, file)
	}
	for path, content := range map[string]string{
		"outside.csv": "K\n1\n", "p/data/rows.csv": "K\n1\nx\n1\n2\n", "p/.hidden/x.yaml": "?", "p/.x.yaml": "?", "none/notes.txt": "",
		"p/a/b.YML":  table("Rows", "../data/rows.csv"),
		"p/z.yaml":   table("Out", "../outside.csv") + table("Linked", "link.csv") + table("Gone", "gone.csv") + table("Lost", "lost.csv"),
		"p/lost.csv": "",
	} {
		path = filepath.Join(dir, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(dir)
	for link, target := range map[string]string{"p/link.csv": "../outside.csv", "p/a/up": ".."} {
		if err := os.Symlink(target, link); err != nil {
			t.Skip(err)
		}
	}
	p, diagnostics, err := Load("p")
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"p/data/rows.csv:3:1: bad row", "p/data/rows.csv:4:1: this row of Rows has the same key as the one at line 2",
		"p/z.yaml:5:7: a table's file must be inside", "p/z.yaml:11:7: cannot read", "p/z.yaml:17:7: there is no file", "p/z.yaml:23:7: cannot read p/lost.csv: it is empty"}
	if !slices.EqualFunc(diagnostics, want, func(d Diagnostic, want string) bool { return strings.HasPrefix(d.String(), want) }) {
		t.Error(diagnostics)
	}
	if got := fmt.Sprint(p.Tables[0].Rows, p.Table("Linked").Rows); got != "[[1] [2]] []" {
		t.Error(got)
	}
	for _, path := range []string{"none", "missing"} {
		if _, _, err := Load(path); err == nil {
			t.Errorf("%s loads", path)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, path := range append(soundProjects(f), must(filepath.Glob("testdata/mistakes/*.yaml"))...) {
		documents := strings.Split(string(read(f, path)), "---\n")
		for _, d := range documents {
			f.Add([]byte(documents[0] + "---\n" + d))
		}
	}
	f.Fuzz(checkOutcome)
}

// TestOneWordChanged reaches the checks between documents, which random bytes seldom do.
func TestOneWordChanged(t *testing.T) {
	source := strings.Replace(string(read(t, "testdata/everything/project.yaml")), "file: customers.csv", "", 1)
	words := regexp.MustCompile(`\w+(:\w+)?|\{[^{}\n]*\}|\[[^\[\]\n]*\]`).FindAllStringIndex(source, -1)
	others := []string{"", "x", "[]", "{}", "[x]", "{x: y}", `""`, "!x", "null", "0", "Close", "object"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		at := words[random.IntN(len(words))]
		changed := source[:at[0]] + others[random.IntN(len(others))] + source[at[1]:]
		if checkOutcome(t, []byte(changed)); t.Failed() {
			t.Fatal(changed)
		}
	}
}

// checkOutcome holds that nothing is Broken in silence, and that every mistake has a place.
func checkOutcome(t *testing.T, source []byte) {
	p, diagnostics := Parse("x", source)
	for _, d := range diagnostics {
		if d.Pos.Line < 1 || d.Pos.Column < 1 || d.Message == "" || !strings.HasPrefix(d.String(), "x:") {
			t.Errorf("no place or message: %#v", d)
		}
	}
	if len(diagnostics) > 0 {
		return
	}
	broken := slices.ContainsFunc(p.Documents, func(d *Document) bool { return d.Broken })
	for _, s := range p.Strategies {
		broken = broken || slices.ContainsFunc(s.Steps, func(s Step) bool { return s.Broken })
	}
	if broken {
		t.Error("Broken without a message")
	}
}

func BenchmarkParse(b *testing.B) {
	source := read(b, "../../testdata/cases/trend.yaml")
	for b.Loop() {
		if _, diagnostics := Parse("trend.yaml", source); len(diagnostics) > 0 {
			b.Fatal(diagnostics)
		}
	}
}
