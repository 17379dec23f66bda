package node_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/compare"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/node"
)

var pasts = flag.Uint64("pasts", 14, "how many pasts the properties of backtests are held against")

var bankStrategies = []string{"OverLimit", "PerMinute", "NoLogin", "Visits", "Busy", "Third"}

// dividable are strategies whose keys a backtest can divide, though their alerts depend on the times of all keys' events.
const dividable = `---
kind: strategy
name: Busy
from: Payment
key: Card
lateness: 2s
forget: 20s
steps:
  - {window: sliding, size: 9s, aggregate: {Rows: count(), Total: sum(Amount)}}
  - filter: Total > 50
emit: {once: 2s, fields: {Rows: Rows, Total: Total}}
---
kind: strategy
name: Third
from: Payment
key: [Card, Amount]
forget: 8m
steps:
  - {window: tumbling, size: 2, aggregate: {IDs: list(ID)}}
`

func bankText(t *testing.T) string {
	text, err := os.ReadFile("testdata/bank.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(text) + dividable
}

// drawPast draws all that can happen to a project that is not edited. Only the strategies that are named are stopped.
func drawPast(text string, random *rand.Rand, stopped ...string) (moves []move) {
	now, sent := engine.Epoch, 0
	card := func() string { return fmt.Sprintf(`"c%d"`, random.IntN(5)) }
	seconds := func(choices ...time.Duration) time.Duration { return choices[random.IntN(len(choices))] * time.Second }
	for range 150 {
		switch roll := random.IntN(100); {
		case roll < 45:
			var batch []string
			for range 1 + random.IntN(6) {
				sent++
				batch = append(batch, fmt.Sprintf(`{"ID":"p%d","Card":%s,"At":"%s","Amount":%d}`,
					sent-3*(random.IntN(10)/9), card(), now.Add(-seconds(0, 0, 0, 0, 1, 8, 25, 600)), random.IntN(70)))
			}
			request := node.Request{History: random.IntN(20) == 0}
			if random.IntN(8) == 0 {
				request.Backlogs = map[string]event.Time{"Payment": []event.Time{now.Add(-40 * time.Second), event.End, event.End}[random.IntN(3)]}
			}
			moves = append(moves, func(r *rig) { r.submit(request, "Payment", batch...) })
		case roll < 56:
			sent++
			login := fmt.Sprintf(`{"ID":"l%d","Card":%s}`, sent, card())
			moves = append(moves, func(r *rig) { r.send("Login", login) })
		case roll < 82:
			now = now.Add(seconds(1, 1, 3, 3, 10, 10, 35, 35, 360))
			moves = append(moves, reach(now))
		case roll < 84:
			now = now.Add(seconds(5, 90))
			up := now
			moves = append(moves, func(r *rig) {
				r.must(r.Close())
				r.options.Simulation.Now = up
				r.open(parse(r.t, text))
			})
		case roll < 89:
			row := fmt.Sprintf(`{"Card":%s,"Limit":%d}`, card(), random.IntN(150))
			moves = append(moves, func(r *rig) { r.setLimit(row) })
		case roll < 96 && len(stopped) > 0:
			name, then := stopped[random.IntN(len(stopped))], reach(now)
			if roll < 92 {
				moves = append(moves, func(r *rig) { r.must(r.Stop("test", name)) })
			} else {
				moves = append(moves, func(r *rig) { r.must(r.Continue("test", name)); then(r) })
			}
		case roll == 96 || roll == 97:
			name := bankStrategies[random.IntN(5)]
			moves = append(moves, func(r *rig) { r.must(r.Restart("test", name)) })
		case roll > 97:
			to := now.Add(-seconds(0, 5, 20))
			moves = append(moves, func(r *rig) { r.must(r.Advance("test", "", to)) })
		}
	}
	for _, name := range stopped {
		moves = append(moves, func(r *rig) { r.must(r.Continue("test", name)); reach(now)(r) })
	}
	return moves
}

func lived(t *testing.T, text string, moves []move) *rig {
	r := newRig(t, text, func(options *node.Options) { options.Simulation.CheckpointBytes = 1 << 20 }) // It makes all steps small.
	for _, m := range moves {
		m(r)
	}
	return r
}

// backtest returns the comparisons by strategy, and all notes.
func (r *rig) backtest(text string, configure ...func(*node.BacktestRequest)) (map[string]compare.Comparison, string) {
	r.t.Helper()
	request := node.BacktestRequest{Project: parse(r.t, text), Range: compare.Always}
	for _, f := range configure {
		f(&request)
	}
	b, err := r.NewBacktest(request)
	r.must(err)
	report, err := b.Run(context.Background(), func(node.Progress, uint64) {})
	r.must(err)
	all, notes := map[string]compare.Comparison{}, report.Notes
	for _, o := range report.Outcomes {
		c := o.Comparison(compare.Unmasked)
		all[c.Strategy], notes = c, append(notes, c.Notes...)
	}
	return all, strings.Join(notes, "\n")
}

func TestABacktestOfTheLiveVersionReproducesItsAlerts(t *testing.T) {
	text, reproduced := bankText(t), map[string]uint64{}
	for seed := range *pasts {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			stopped := [][]string{nil, {"Visits"}, {"NoLogin", "PerMinute"}, bankStrategies}[seed%4]
			r := lived(t, text, drawPast(text, rand.New(rand.NewPCG(seed, 1)), stopped...))
			all, _ := r.backtest(text)
			for i, name := range bankStrategies {
				// What a stop upstream has delayed depends on the pace of catching up, so that is compared with a rehearsal.
				c, mustBeStored := all[name], i < 2 || i > 3 || seed%4 < 2 || seed%4 == 2 && name == "NoLogin"
				if c.Added+c.Lost+c.Altered > 0 || mustBeStored && c.Baseline != "stored" {
					t.Fatalf("%s: %+v, %d altered, %s: %s", name, c.Counts, c.Altered, c.Baseline, c.Samples)
				}
				if c.Baseline == "stored" {
					same(t, name, c.Unchanged, len(r.accepted(name)))
					reproduced[name] += c.Unchanged
				}
			}
		})
	}
	if len(reproduced) > 0 && slices.Min(slices.Collect(maps.Values(reproduced))) == 0 {
		t.Errorf("some strategy has raised nothing: %v", reproduced)
	}
}

// TestABacktestIsTheDifferenceOfTwoLiveRuns holds both kinds of baseline against nodes that have always run each version.
func TestABacktestIsTheDifferenceOfTwoLiveRuns(t *testing.T) {
	text, differences := bankText(t), uint64(0)
	edits := [][]string{
		{"?? 120", "?? 70", "Total > 50", "Total > 70"},
		{"size: 30s", "size: 50s", "size: 9s", "size: 20s"},
		{"once: 15s", "once: 1m", "gap: 25s", "gap: 10s"},
		{"lateness: 20s", "lateness: 1s"},
		{"size: 1m", "size: 2m", "key: [Card, Amount]", "key: Card"},
		{"check: Amount != 13", "check: Amount != 13 and Amount < 60"},
		{"Limit: 60}", "Limit: 60}, {Card: c9, Limit: 1}", "within: 40s", "within: 5s"},
	}
	for seed := range *pasts {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			edited := strings.NewReplacer(edits[seed%uint64(len(edits))]...).Replace(text)
			if strings.Contains(edited, "Amount < 60") { // An id that the new check leaves free would let a repeat in.
				text, edited := strings.Replace(text, "id: ID\ntime", "time", 1), strings.Replace(edited, "id: ID\ntime", "time", 1)
				differences += checkDifference(t, seed, text, edited)
			} else {
				differences += checkDifference(t, seed, text, edited)
			}
		})
	}
	if differences == 0 {
		t.Error("no edit has changed anything")
	}
}

func checkDifference(t *testing.T, seed uint64, text, edited string) (differences uint64) {
	baseline := "stored"
	if seed%2 == 1 { // It never comes to pass, but the stored alerts cannot be relied on.
		keep := strings.NewReplacer("name: Payment\n", "name: Payment\nretention: 900d\n")
		text, edited, baseline = keep.Replace(text), keep.Replace(edited), "rehearsed"
	}
	old := lived(t, text, drawPast(text, rand.New(rand.NewPCG(seed, 2))))
	next := lived(t, edited, drawPast(edited, rand.New(rand.NewPCG(seed, 2))))
	all, _ := old.backtest(edited)
	for _, name := range bankStrategies {
		type identity struct {
			key  string
			time event.Time
		}
		counts := map[identity][2]uint64{}
		for side, r := range []*rig{old, next} {
			for _, s := range r.accepted(name) {
				id := identity{s.ReferenceValue(), s.Time}
				both := counts[id]
				both[side]++
				counts[id] = both
			}
		}
		var want compare.Counts
		byKey := map[string]compare.Counts{}
		for id, both := range counts {
			shared := min(both[0], both[1])
			add := func(c compare.Counts) compare.Counts {
				return compare.Counts{Added: c.Added + both[1] - shared, Lost: c.Lost + both[0] - shared, Unchanged: c.Unchanged + shared}
			}
			want, byKey[id.key] = add(want), add(byKey[id.key])
		}
		c, compared := all[name]
		if !compared {
			same(t, name+", which is left out", want.Added+want.Lost, 0)
			continue
		}
		same(t, name, c.Counts, want)
		same(t, "the baseline", c.Baseline, baseline)
		for _, k := range c.Keys {
			same(t, name+" for "+k.Key, k.Counts, byKey[k.Key])
		}
		differences += want.Added + want.Lost
	}
	return differences
}

const tiers = `
kind: table
name: Limits
key: Card
fields: {Card: string, Limit: int}
rows: [{Card: a, Limit: 10}]
---
kind: event
name: Payment
fields: {Card: string, Amount: int}
validate: [{check: Amount > 0}]
enrich:
  - {lookup: Limits, key: Card, as: Own}
  - let: {Over: Amount - Own.Limit}
---
kind: strategy
name: Large
from: Payment
key: Card
steps: [{filter: Over > 0}]
`

// payTiers raises alerts for 20 and 40, with a limit that goes from 10 to 30.
func payTiers(r *rig) {
	for _, amount := range []int{-1, 5, 20, 0, 25, 40} {
		if r.wait(time.Second); amount == 0 {
			r.setLimit(`{"Card":"a","Limit":30}`)
		} else {
			r.send("Payment", fmt.Sprintf(`{"Card":"a","Amount":%d}`, amount))
		}
	}
}

func TestABacktestTriesEditsOrSaysThatItDoesNot(t *testing.T) {
	r := newRig(t, tiers)
	payTiers(r)
	for _, c := range []struct {
		old, edited, note string
		want              compare.Counts
	}{
		{"Amount - Own", "Amount + 6 - Own", "not tried on 1 Payment event that", compare.Counts{Added: 2, Unchanged: 2}},
		{"Amount - Own", "Amount - 5 - Own", "", compare.Counts{Unchanged: 2}},
		{"Amount > 0", "Amount > 21", "turn away 2 events", compare.Counts{Lost: 1, Unchanged: 1}},
		{"Limit: 10", "Limit: 22", "", compare.Counts{Added: 1, Lost: 1, Unchanged: 1}},
		{"Amount: int", "Amount: {type: int, max: 30}", "not read again", compare.Counts{Unchanged: 2}},
		{"name: Large", "name: Large\nlabel: Big", "no strategy's alerts", compare.Counts{Unchanged: 2}},
	} {
		all, notes := r.backtest(strings.Replace(tiers, c.old, c.edited, 1))
		if same(t, c.edited, all["Large"].Counts, c.want); !strings.Contains(notes, c.note) {
			t.Errorf("%s: the notes are %q", c.edited, notes)
		}
	}
	all, _ := r.backtest(strings.Replace(tiers, "name: Large", "name: Big", 1))
	same(t, "a new name", []any{all["Big"].Added, all["Big"].Baseline, all["Large"].Lost}, []any{2, "none", 2})
	all, _ = r.backtest(strings.Replace(tiers, "name: Large", "name: Big\nemit: {event: Large}", 1))
	same(t, "a successor", []any{len(all), all["Big"].Against, all["Big"].Unchanged}, []any{1, "Large", 2})
}

func TestABacktestAfterAChangeIsAgainstTheLiveVersion(t *testing.T) {
	r, live := newRig(t, tiers), strings.Replace(tiers, "Over > 0", "Over > -10", 1)
	payTiers(r)
	r.change(live)
	r.send("Payment", `{"Card":"a","Amount":29}`)
	all, _ := r.backtest(tiers)
	same(t, "going back", []any{all["Large"].Baseline, all["Large"].Counts}, []any{"rehearsed", compare.Counts{Lost: 3, Unchanged: 2}})
	all, notes := r.backtest(live)
	same(t, notes, []any{all["Large"].Baseline, all["Large"].Counts, strings.Contains(notes, "since")}, []any{"stored", compare.Counts{Unchanged: 1}, true})
}

func TestABacktestTellsOfHistoryAndRetention(t *testing.T) {
	text := strings.Replace(tiers, "name: Payment", "name: Payment\nretention: 1h", 1)
	r := newRig(t, text)
	payTiers(r)
	r.wait(2 * time.Hour)
	r.submit(node.Request{History: true}, "Payment", `{"Card":"a","Amount":50}`)
	r.change(text) // It leaves a checkpoint, up to which retention may go.
	r.must(r.Expire(context.Background()))
	all, notes := r.backtest(text)
	if all["Large"].Counts != (compare.Counts{}) || !strings.Contains(notes, "removed 4 of 5 Payment") || !strings.Contains(notes, "1 event came as history") {
		t.Errorf("got %+v, with the notes %q", all["Large"].Counts, notes)
	}
	all, _ = r.backtest(text, func(request *node.BacktestRequest) { request.History = true })
	same(t, "with history", all["Large"].Counts, compare.Counts{Unchanged: 1})
}

func TestAShadowIsComparedFromWhenItRan(t *testing.T) {
	r := newRig(t, tiers)
	payTiers(r)
	r.change(tiers + "---\n{kind: strategy, name: Trial, shadow: true, from: Payment, key: Card, steps: [{filter: Over > -10 and Over < 15}]}")
	r.send("Payment", `{"Card":"a","Amount":25}`, `{"Card":"a","Amount":26}`)
	r.wait(time.Second)
	r.send("Payment", `{"Card":"a","Amount":35}`, `{"Card":"a","Amount":50}`)
	if _, err := r.Compare(context.Background(), "Trial", "", compare.Always); !errors.Is(err, node.ErrInvalid) {
		t.Errorf("Trial shares only its from and key with Large, and gives %v", err)
	}
	o, err := r.Compare(context.Background(), "Trial", "Large", compare.Always)
	r.must(err)
	c := o.Comparison(compare.Unmasked)
	same(t, "the comparison", []any{c.Against, c.Counts, c.Altered}, []any{"Large", compare.Counts{Added: 2, Lost: 1, Unchanged: 1}, 0})
}

func TestABacktestEndsWhenItIsCancelledOrTheNodeCloses(t *testing.T) {
	r := newRig(t, tiers)
	for range 40 {
		r.submit(node.Request{}, "Payment", slices.Repeat([]string{`{"Card":"a","Amount":1}`}, 1000)...)
	}
	run := func(ctx context.Context, meanwhile func()) error {
		b, err := r.NewBacktest(node.BacktestRequest{Project: r.Project(), Range: compare.Always})
		r.must(err)
		_, err = b.Run(ctx, func(node.Progress, uint64) { meanwhile() })
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	if err := run(ctx, cancel); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled backtest has ended with %v", err)
	}
	closed := make(chan error, 1)
	err := run(context.Background(), sync.OnceFunc(func() {
		go func() { closed <- r.Close() }()
		for r.Ready() == nil {
			runtime.Gosched()
		}
	}))
	if r.must(<-closed); err != nil && !errors.Is(err, node.ErrClosed) {
		t.Errorf("a backtest that Close has overtaken has ended with %v", err)
	}
}

func TestABacktestIsHeldToTheLimitOfState(t *testing.T) {
	for _, steps := range []string{
		"key: Card\nsteps: [{window: landmark, aggregate: {N: count()}}]", // It is divided.
		"key: Card\nsteps: [{window: session, gap: 1d, aggregate: {N: count()}}]",
	} {
		r := newRig(t, tiers, func(o *node.Options) { o.MaxState, o.Simulation.CheckpointBytes = 100<<10, 1<<20 })
		var payments []string
		for i := range 3000 {
			payments = append(payments, fmt.Sprintf(`{"Card":"c%d","Amount":1}`, i))
		}
		r.submit(node.Request{}, "Payment", payments...)
		r.backtest(tiers)
		b, err := r.NewBacktest(node.BacktestRequest{Project: parse(t, tiers+"---\nkind: strategy\nname: Greedy\nfrom: Payment\n"+steps), Range: compare.Always})
		r.must(err)
		if _, err = b.Run(t.Context(), func(node.Progress, uint64) {}); err == nil || !strings.Contains(err.Error(), "Greedy has grown") {
			t.Errorf("%s: got %v", steps, err)
		}
	}
}

func TestABacktestEnrichesAlertsWithTheRowsOfTheirTime(t *testing.T) {
	text := tiers + `emit: {event: Flag, fields: {Card: Card}}
---
{kind: event, name: Flag, fields: {Card: string}, enrich: [{lookup: Limits, key: Card, as: Then}]}
---
{kind: strategy, name: Low, from: Flag, key: Card, steps: [{filter: Then.Limit == 10}]}`
	r := newRig(t, text)
	payTiers(r)
	r.setLimit(`{"Card":"a","Limit":99}`)
	all, _ := r.backtest(text)
	same(t, "Large", []any{all["Large"].Counts, all["Large"].Altered}, []any{compare.Counts{Unchanged: 2}, 0})
	same(t, "Low", all["Low"].Counts, compare.Counts{Unchanged: 1})
}

func TestShardsGetEventsAsTheEditMakesThem(t *testing.T) {
	text := strings.Replace(tiers, "[{filter: Over > 0}]", "[{window: sliding, size: 2, aggregate: {Sum: sum(Over)}}, {filter: Sum > 0}]", 1)
	r := newRig(t, text, func(o *node.Options) { o.Simulation.CheckpointBytes = 1 << 20 })
	payTiers(r) // Over is -5, 10, -5 and 10.
	r.submit(node.Request{History: true}, "Payment", `{"Card":"a","Amount":50}`)
	all, _ := r.backtest(strings.NewReplacer("fields: {Card: string, Amount", "fields: {Least: {type: int, default: 6}, Card: string, Amount", "Sum > 0", "Sum > Least - 12").Replace(text))
	same(t, "a new field", all["Large"].Counts, compare.Counts{Added: 1, Unchanged: 3})
	all, _ = r.backtest(strings.Replace(text, "Amount - Own", "Amount - 3 - Own", 1))
	same(t, "another enrichment", all["Large"].Counts, compare.Counts{Lost: 3})
	all, _ = r.backtest(text, func(request *node.BacktestRequest) { request.History = true })
	same(t, "with history", all["Large"].Counts, compare.Counts{Unchanged: 4})
}

func TestABacktestSaysThatOnceMovesAlerts(t *testing.T) {
	r := newRig(t, tiers+"emit: {once: 1h}")
	payTiers(r)
	all, notes := r.backtest(strings.Replace(tiers, "Over > 0", "Over > -9", 1) + "emit: {once: 1h}")
	same(t, notes, []any{all["Large"].Counts, strings.Contains(notes, "`once`")}, []any{compare.Counts{Added: 1, Lost: 1}, true})
}

func TestABacktestReadsANewFieldFromWhatWasSent(t *testing.T) {
	for _, divided := range []uint64{0, 1 << 20} {
		text := edited(totals, "retention: 1h\n", "", "  - {window: landmark, aggregate: {Ever: sum(Amount)}}\n", "", "Ever: Ever, ", "", "> 0", "> 10")
		r := newRig(t, text, func(o *node.Options) { o.Simulation.CheckpointBytes = divided })
		r.send("Payment", `{"Card":"a","Amount":1,"Fee":6}`, `{"Card":"a","Amount":1,"Fee":5}`, `{"Card":"b","Amount":1}`)
		all, _ := r.backtest(edited(text, "Amount: int", "Amount: int, Fee: int", "sum(Amount)", "sum(Fee)"))
		same(t, "the alerts", all["Totals"].Counts, compare.Counts{Added: 1})
	}
}
