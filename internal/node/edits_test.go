package node_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/node"
)

var editRuns = flag.Int("edit-runs", 12, "how many runs of random edits each of their tests makes")

const editedBase = `
kind: table
name: Limits
key: Card
fields: {Card: string, Limit: int}
rows: [{Card: c0, Limit: 60}]
---
kind: event
name: Payment
id: ID
time: At
fields: {ID: string, Card: string, At: time, Amount: int}
---
kind: strategy
name: Large
from: Payment
key: Card
steps:
  - {window: sliding, size: 2, aggregate: {Pair: sum(Amount)}}
  - filter: Pair > 30
emit: {fields: {ID: ID, Card: Card, At: At, Amount: Pair}}
---
kind: strategy
name: Edited
key: Card
`

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

// drawStep draws step number i, which reads the number V(i-1) and adds V(i).
func drawStep(random *rand.Rand, i int, ordered bool) string {
	aggregate := fmt.Sprintf("aggregate: {V%d: %s(V%d)}", i, pick(random, "sum", "max", "count", "first"), i-1)
	steps := []string{
		fmt.Sprintf("{window: sliding, size: %s, %s}", pick(random, "3", "20s", "2m"), aggregate),
		fmt.Sprintf("{window: landmark, reset: V%d %% 7 == 0, %s}", i-1, aggregate),
		fmt.Sprintf("{window: tumbling, size: 2, %s}", aggregate),
		fmt.Sprintf("{let: {G%d: V%d %% 2}}\n  - {window: sliding, size: 1m, by: [G%[1]d], %[3]s}", i, i-1, aggregate),
		fmt.Sprintf("{filter: V%d > %d}\n  - {let: {V%d: V%[1]d}}", i-1, random.IntN(12), i),
		fmt.Sprintf("{lookup: Limits, key: Card, as: L%d}\n  - {let: {V%[1]d: V%d + (L%[1]d.Limit ?? 0)}}", i, i-1),
		fmt.Sprintf("{join: {primary: [], secondary: [{filter: V%d %% 3 == 0}]}, take: {V%d: V%[1]d}}", i-1, i),
		fmt.Sprintf("{join: {primary: [%s, {filter: V%d > %d}], secondary: [{window: sliding, size: %s, aggregate: {X: count()}}, {filter: X > %d}]}, take: {X%[2]d: X}}",
			"{window: sliding, size: 3, aggregate: {"+fmt.Sprintf("V%d: sum(V%d)}}", i, i-1), i, random.IntN(20), pick(random, "3", "4"), random.IntN(2)),
	}
	if ordered {
		steps = append(steps,
			fmt.Sprintf("{window: tumbling, size: %s, %s}\n  - {window: sliding, size: 1, aggregate: {W%d: count()}}", pick(random, "15s", "1m"), aggregate, i),
			fmt.Sprintf("{pattern: [{name: P%d, when: V%d %% 2 == 0}, {not: V%[2]d %% 5 == 0}], within: 20s}\n  - {let: {V%[1]d: P%[1]d.V%[2]d}}", i, i-1))
	}
	return pick(random, steps...)
}

// drawVersions draws versions that all take their events at the same moments. Most keep some of the steps of the one before.
func drawVersions(random *rand.Rand) func() string {
	ordered, from := random.IntN(2) == 0, "Payment"
	var steps []string
	return func() string {
		if i := random.IntN(4); i < len(steps) { // A threshold, wherever it stands.
			steps[i] = strings.Replace(steps[i], " > ", " > 1 + ", 1)
		}
		if steps = steps[:min(len(steps), random.IntN(4))]; random.IntN(6) == 0 {
			from = pick(random, "Payment", "Large", "[Payment, Large]")
		}
		for len(steps) < 3 && (steps == nil || random.IntN(3) > 0) {
			step := drawStep(random, len(steps)+1, ordered)
			if !strings.Contains(step, "size: 1m, agg") && !strings.Contains(step, "15s") || !strings.Contains(strings.Join(steps, ""), "{W") {
				steps = append(steps, step)
			}
		}
		text := fmt.Sprintf("%sfrom: %s\nordered: %t\nlateness: 10s\nsteps:\n  - let: {V0: Amount}\n", editedBase, from, ordered)
		for _, step := range steps {
			text += "  - " + step + "\n"
		}
		return text + fmt.Sprintf("  - filter: V%d > %d\nemit: {fields: {Card: Card, V: V%[1]d}}\n", len(steps), random.IntN(8))
	}
}

const editedMoves = 90

func drawTraffic(random *rand.Rand, delays ...time.Duration) (moves []move) {
	now, sent := engine.Epoch, 0
	for range editedMoves {
		switch roll := random.IntN(100); {
		case roll < 55:
			var batch []string
			for range 1 + random.IntN(5) {
				sent++
				batch = append(batch, fmt.Sprintf(`{"ID":"p%d","Card":"c%d","At":"%s","Amount":%d}`,
					sent, random.IntN(3), now.Add(-pick(random, delays...)), random.IntN(40)))
			}
			moves = append(moves, func(r *rig) { r.submit(node.Request{}, "Payment", batch...) })
		case roll < 93:
			now = now.Add(pick(random, time.Second, time.Second, 3*time.Second, 10*time.Second, 35*time.Second, 35*time.Second, 3*time.Minute))
			moves = append(moves, reach(now))
		default:
			row := fmt.Sprintf(`{"Card":"c%d","Limit":%d}`, random.IntN(3), random.IntN(50))
			moves = append(moves, func(r *rig) { r.setLimit(row) })
		}
	}
	return append(moves, reach(now.Add(time.Hour)))
}

// alerts returns what Edited has emitted after a position.
func (r *rig) alerts(after uint64) (alerts []string) {
	q := node.Everything()
	q.Name, q.After = "Edited", after
	for _, s := range r.search(q) {
		alerts = append(alerts, string(codec.NewEncoder(s.Definition.Fields).AppendEvent(nil, "", s.Time, s.Data)))
	}
	return alerts
}

// An outcome is what came of one move, with the edits before it, and the version that took it.
type outcome struct {
	version string
	alerts  []string
}

// playEdited makes the moves, with crashes, and edits between them: live, with more moves during the warming, or at a restart.
func playEdited(t *testing.T, moves []move, random *rand.Rand, nextVersion func() string) (outcomes []outcome) {
	version, seen, cutShort := nextVersion(), uint64(0), false
	s := newShaky(t, version, random, crashesPerRun)
	next := func(r *rig) {
		moves[len(outcomes)](r)
		if cutShort = s.isCut(); !cutShort {
			outcomes, seen = append(outcomes, outcome{version, r.alerts(seen)}), r.Head()
		}
	}
	for len(outcomes) < len(moves) {
		if random.IntN(8) > 0 || len(outcomes) == len(moves)-1 {
			s.do(next)
			continue
		}
		text := nextVersion()
		if random.IntN(4) == 0 {
			s.do(func(r *rig) { r.change(text) })
		} else {
			s.do(func(r *rig) {
				if cutShort { // The old version may have answered it.
					next(r)
				}
				r.applyWhile(text, func() {
					if !s.isCut() && len(outcomes) < len(moves)-1 && random.IntN(2) == 0 {
						next(r)
					}
				})
			})
		}
		version = text
	}
	return outcomes
}

func (r *rig) applyWhile(text string, meanwhile func()) *node.Revision {
	r.t.Helper()
	revision, err := r.Apply(context.Background(), node.Change{
		Project: parse(r.t, text), Links: r.options.Links, Progress: func(node.Progress) { meanwhile() },
	})
	r.must(err)
	return revision
}

func (r *rig) apply(text string) *node.Revision { r.t.Helper(); return r.applyWhile(text, func() {}) }

func forSeeds(t *testing.T, run func(t *testing.T, random *rand.Rand)) {
	for seed := range uint64(*editRuns) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { run(t, rand.New(rand.NewPCG(seed, 5))) })
	}
}

func TestAnEditedStrategyEmitsAsIfItHadAlwaysRun(t *testing.T) {
	forSeeds(t, func(t *testing.T, random *rand.Rand) {
		moves := drawTraffic(random, 0, 0, 0, time.Second, 8*time.Second, 25*time.Second)
		always := map[string][][]string{}
		for i, got := range playEdited(t, moves, random, drawVersions(random)) {
			if always[got.version] == nil {
				r := newRig(t, got.version)
				for _, m := range moves {
					seen := r.Head()
					m(r)
					always[got.version] = append(always[got.version], r.alerts(seen))
				}
			}
			if want := always[got.version][i]; !slices.Equal(got.alerts, want) {
				t.Fatalf("move %d gave\n%q\nand had this always run\n%q\n%s", i, got.alerts, want, strings.TrimPrefix(got.version, editedBase))
			}
		}
	})
}

// Where two versions hold events back differently, which of them answers one near the switch is open, but one must.
func TestEachEventIsAnsweredOnceHoweverVersionsHoldThem(t *testing.T) {
	for name, steps := range map[string]string{
		"rows":    "  - {window: sliding, size: %d, aggregate: {N: count()}}\nemit: {fields: {ID: ID}}\n",
		"windows": "  - {window: tumbling, size: 20s, aggregate: {N: count(), Other: sum(Amount * %d)}}\nemit: {fields: {Card: Card, N: N}}\n",
	} {
		t.Run(name, func(t *testing.T) {
			forSeeds(t, func(t *testing.T, random *rand.Rand) {
				version := func() string {
					return fmt.Sprintf("%sfrom: Payment\nordered: %t\nlateness: %s\nsteps:\n"+steps,
						editedBase, random.IntN(2) == 0, pick(random, "1s", "10s", "1m"), 1+random.IntN(3))
				}
				moves := drawTraffic(random, 0)
				var got []string
				for _, o := range playEdited(t, moves, random, version) {
					got = append(got, o.alerts...)
				}
				r := newRig(t, version())
				for _, m := range moves {
					m(r)
				}
				sameLists(t, slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(r.alerts(0))))
			})
		})
	}
}
