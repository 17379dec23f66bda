package filerun_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/filerun"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/strategy"
)

const ticks = `
kind: table
name: Owners
key: Card
fields: {Card: string, Owner: string}
rows: [{Card: c1, Owner: c01}, {Card: c2, Owner: c01}, {Card: c3, Owner: c02}]
---
kind: event
name: Tick
id: ID
time: At
remember: 1m
fields: {ID: int, Card: "string?", Shop: int, At: time, N: int}
validate: [{check: N != 13, message: Unlucky}]
enrich: [{lookup: Owners, key: Card, as: Holder}]
`

var strategies = map[string]string{
	"Sliding":  "key: Card\nsteps: [{window: sliding, size: 10m, aggregate: {Rows: count()}}, {filter: N > 90}]\nemit: {once: 5m}",
	"Twin":     "key: Card\nsteps: [{window: sliding, size: 10m, aggregate: {Rows: count()}}, {filter: Rows > 3 and N > 90}]",
	"Tumbling": "key: Card\nforget: 4m\nsteps: [{window: tumbling, size: 10m, by: [Shop], aggregate: {Last: last(ID)}}]",
	"Hopping":  "key: [Shop, Card]\nsteps: [{filter: N > 80}, {window: hopping, size: 6m, every: 2m, aggregate: {Total: sum(N)}}]",
	"Sessions": "key: Card\nsteps: [{window: session, gap: 3m, aggregate: {Owner: first(Holder.Owner)}}]",
	"Counted":  "key: Card\nsteps: [{window: tumbling, size: 7, aggregate: {All: list(N)}}]",
	"Silence":  "key: Card\nsteps: [{pattern: [{name: A, when: N > 70}, {not: N < 20}], within: 2m}]",
	"Plain":    "steps: [{filter: N == 99}]",
	"ByOwner":  "key: Holder.Owner\nsteps: [{window: landmark, aggregate: {Total: sum(N)}}]",
	"Stacked":  "key: Shop\nsteps: [{window: tumbling, size: 1m, aggregate: {Rows: count()}}, {window: tumbling, size: 5, aggregate: {Most: max(Rows)}}]",
	"Large":    "key: Card\nsteps: [{filter: N > 95}, {window: tumbling, size: 1m, aggregate: {Rows: count()}}]",
	"Chained":  "from: [Large, Tick]\nkey: Card\nsteps: [{filter: Rows > 0 or N == 1}, {window: session, gap: 9m, aggregate: {Seen: list(event.name)}}]",
}

// lines is a sink that prints each event's lines apart.
type lines map[string][]byte

func (l lines) Emitted(_ *strategy.Strategy, e *event.Event) {
	d := e.Definition
	l[d.Name] = codec.NewEncoder(d.Fields).AppendEvent(l[d.Name], d.Name, e.Time, e.Data)
}

func (lines) Note(*strategy.Note) {}

// TestShardsGiveTheRowsOfOneEngine uses enough rows for several shards and epochs, with many ties.
func TestShardsGiveTheRowsOfOneEngine(t *testing.T) {
	text := ticks
	for name, body := range strategies {
		if !strings.HasPrefix(body, "from") {
			body = "from: Tick\n" + body
		}
		text += fmt.Sprintf("---\nkind: strategy\nname: %s\n%s\n", name, body)
	}
	p, mistakes := project.Parse("project.yaml", []byte(text))
	want := lines{}
	one, more := engine.Compile(p, want)
	if len(mistakes)+len(more) > 0 {
		t.Fatal(mistakes, more)
	}
	d, random, at := one.Event("Tick"), rand.New(rand.NewPCG(1, 2)), engine.Epoch
	decoder := codec.NewDecoder(d.Payload(), nil)
	var file bytes.Buffer
	for i := range 70_000 {
		at = at.Add(time.Duration(random.IntN(40)/39) * 10 * time.Second)
		card := []string{fmt.Sprintf(`"c%d"`, random.IntN(900)), "null"}[random.IntN(50)/49]
		row := fmt.Appendf(nil, `{"ID":%d,"Card":%s,"Shop":%d,"At":"%s","N":%d}`+"\n", i-random.IntN(30)/29*100, card, random.IntN(3), at, random.IntN(100))
		file.Write(row)
		e := event.Event{Definition: d, Time: at, Arrival: at, Data: make([]event.Value, len(d.Fields))}
		if err := decoder.JSON(row, e.Data); err != nil {
			t.Fatal(err)
		}
		one.Receive(&e)
	}
	one.Finish(at, true)

	var out bytes.Buffer
	input := filerun.Input{Name: "ticks", Event: "Tick", Open: func() (io.ReadCloser, error) { return io.NopCloser(&file), nil }}
	options := filerun.Options{Format: filerun.JSON, Flush: true, TempDir: t.TempDir()}
	if _, err := filerun.New(p).Do([]filerun.Input{input}, options, &out, io.Discard); err != nil {
		t.Fatal(err)
	}
	got := lines{}
	for line := range bytes.Lines(out.Bytes()) {
		name, _, _ := strings.Cut(string(line[len(`{"eventType":"`):]), `"`)
		got[name] = append(got[name], line...)
	}
	for name := range strategies {
		ours, theirs := strings.Split(string(got[name]), "\n"), strings.Split(string(want[name]), "\n")
		if len(theirs) < 50 || len(ours) != len(theirs) {
			t.Fatalf("%s gave %d rows, and %d in one engine", name, len(ours), len(theirs))
		}
		for i := range ours {
			if ours[i] != theirs[i] {
				t.Fatalf("row %d is\n%s\nand in one engine\n%s", i, ours[i], theirs[i])
			}
		}
	}
}

// An event that has neither id nor rules is sieved, until its rows are mostly wanted.
func TestSievedRowsChangeNothing(t *testing.T) {
	const plain = "kind: event\nname: Tick\ntime: At\nfields: {Card: \"string?\", At: time, N: int}\n"
	var file bytes.Buffer
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 12_000 {
		card := []string{fmt.Sprintf(`"c%d"`, random.IntN(20)), "null"}[random.IntN(200)/199]
		fmt.Fprintf(&file, `{"Card":%s,"At":"%s","N":%d}`+"\n", card, engine.Epoch.Add(time.Duration(i/3)*time.Second), random.IntN(100))
	}
	fmt.Fprintf(&file, `{"Card":"c1","At":"%s","N":50}`, engine.Epoch.Add(2*time.Hour)) // It only moves the clock.
	run := func(text string) string {
		p, mistakes := project.Parse("project.yaml", []byte(text))
		if _, more := engine.Compile(p, nil); len(mistakes)+len(more) > 0 {
			t.Fatal(mistakes, more)
		}
		var out, reports bytes.Buffer
		input := filerun.Input{Name: "ticks", Event: "Tick", Open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(file.Bytes())), nil }}
		summary, err := filerun.New(p).Do([]filerun.Input{input}, filerun.Options{Format: filerun.JSON, TempDir: t.TempDir()}, &out, &reports)
		if err != nil || out.Len() == 0 {
			t.Fatalf("%v, and %d bytes from\n%s", err, out.Len(), text)
		}
		return out.String() + reports.String() + summary.String()
	}
	for _, body := range []string{
		strategies["Hopping"], strategies["Silence"], strategies["Plain"], strategies["Large"],
		"key: Card\nsteps: [{split: {High: [{filter: N > 97}], Odd: [{filter: N * 93000000000000000 < 1}]}}]",
		"key: Card\nsteps: [{pattern: [{name: A, when: N > 90}, {when: N == A.N - 50}], within: 2m}]",
		"steps: [{filter: N == 99}, {let: {Number: event.id}}]",
		"key: Card\nforget: 1m\nsteps: [{filter: N > 95}, {window: landmark, aggregate: {Rows: count()}}]",
	} {
		rule := "---\nkind: strategy\nname: Rule\nfrom: Tick\n" + strings.Replace(body, "[Shop, Card]", "Card", 1)
		if run(plain+rule) != run(plain+"validate: [{check: N >= 0, message: Negative}]\n"+rule) {
			t.Errorf("the sieve changes what this gives:\n%s", body)
		}
	}
}
