package shuffle_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"example.com/eddy/event"
	"example.com/eddy/internal/agent"
	"example.com/eddy/internal/compare"
	"example.com/eddy/internal/intake"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/store"
)

// halt stops one machine, and returns its disk: as a crash would have left it, or else a clean stop.
func (r *rig) halt(crash bool) *vfs.MemFS {
	left := r.stop(0)
	if !crash {
		left = r.part(0).disk
	}
	return left
}

// divide starts a cluster on the data of a machine that has stopped.
func (r *rig) divide(disk *vfs.MemFS, count int) (*rig, error) {
	move := node.Move{From: store.Options{FS: disk, Dir: "data", Small: true}, Rereader: intake.Rereader}
	for range count {
		move.To = append(move.To, store.Options{FS: vfs.NewCrashableMem(), Dir: "data", Small: true})
	}
	if err := move.Run(r.t.Context()); err != nil {
		return nil, err
	}
	cluster := &rig{t: r.t, parts: make([]*part, count), links: r.links}
	for own, to := range move.To {
		cluster.open(own, to.FS.(*vfs.MemFS))
	}
	r.t.Cleanup(func() {
		for own := range count {
			cluster.stop(own)
		}
	})
	return cluster, nil
}

// moved returns a cluster with the data of one machine, which then goes on too.
func (r *rig) moved(count int, crash bool) *rig {
	disk := r.halt(crash)
	cluster, err := r.divide(disk, count)
	r.must(err)
	r.open(0, disk)
	return cluster
}

func (r *rig) sameTotals(alone *rig) {
	r.t.Helper()
	got, want := r.totals()+fmt.Sprint(r.stats().Events), alone.totals()+fmt.Sprint(alone.stats().Events)
	if got != want {
		r.t.Errorf("the totals are\n%s\nand alone they are\n%s", got, want)
	}
}

const repeats = `---
kind: strategy
name: Large
from: Payment
key: [Shop, Town]
steps:
  - filter: Amount > 50
emit: {once: 5m, fields: {ID: ID}}
---
kind: strategy
name: Quiet
from: Payment
key: Shop
steps:
  - pattern:
      - {name: Big, when: Amount > 80}
      - {not: Amount > 60}
    within: 30s
emit: {fields: {ID: Big.ID}}
---
kind: strategy
name: Huge
from: Payment
steps:
  - filter: Amount > 95
emit: {fields: {ID: ID}}
`

func TestAClusterGoesOnWhereOneMachineStopped(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				text := payments + spender + shops + chain + strings.Replace(repeats, "Town]\n", "Town]\nordered: true\n", 1)
				alone, random := newRig(t, 1, text), rand.New(rand.NewPCG(seed, 2))
				rigs, sent := []*rig{alone}, []string{}
				send := func(batches int) {
					for range batches {
						i := len(sent)
						sent = append(sent, batch(random, i, longAgo, time.Second))
						again := sent[random.IntN(len(sent))]
						for _, r := range rigs {
							r.send(i, "Payment", sent[i])
							if i%3 == 0 {
								r.send(i, "Payment", again+`{"Amount":"much"}`)
							} else if i%5 == 0 {
								r.writeRows("Limits", fmt.Sprintf(`{"Shop":"s%d","Limit":%d}`, i%12, 20*i))
							}
						}
						time.Sleep(70 * time.Millisecond)
					}
				}
				send(3)
				alone.must(alone.part(0).node.Restart("operator", "Spender"))
				send(4)
				text = strings.Replace(text, "sliding, size: 2m", "sliding, size: 150s", 1)
				alone.must(alone.apply(text))
				send(13) // Well past the backtests' range: at the end, a partition's own keys may hold its watermark back.
				if stats := alone.stats(); stats.Agents[0].Bundles == 0 || !slices.ContainsFunc(stats.Strategies, func(s node.StrategyStats) bool { return s.Held > 0 }) {
					t.Fatal("nothing is held or bundled, so this proves little")
				}

				cluster := alone.moved(3+int(seed), seed == 1)
				cluster.sameTotals(alone)
				for _, name := range []string{"Spender", "Shops", "Towns", "Large", "Quiet", "Huge"} {
					explained := 0
					cluster.each(name, func(p *part, s *node.Stored) {
						if explained++; explained%16 != 1 {
							return
						}
						e, err := p.node.Explain(t.Context(), s.ID, name, 10)
						if cluster.must(err); e.Alert.Outcome != node.Emitted || len(e.Alert.Turns) == 0 {
							t.Errorf("%s %d is explained as %+v", name, s.ID, e.Alert)
						}
					})
				}
				for _, next := range []string{strings.Replace(text, "size: 6m", "size: 3m", 1), strings.Replace(text, "Amount > 50", "Amount > 70", 1), text + towns} {
					if got, want := cluster.backtest(next), alone.backtest(next); got != want || want == (compare.Counts{}) {
						t.Errorf("a backtest gives %+v, and alone %+v", got, want)
					}
				}

				rigs = append(rigs, cluster)
				send(8)
				for _, r := range rigs {
					r.advance(timeOf(longAgo.Add(time.Hour)))
				}
				names := []string{"Payment", "Spender", "Shops", "Towns", "Busy", "Spending", "Review", "Large", "Quiet", "Huge"}
				same(t, cluster.data(names...), alone.data(names...))
				cluster.sameTotals(alone)
			})
		})
	}
}

// A hook notes the ids of its calls, and fails them until it is up.
type hook struct {
	mu  sync.Mutex
	up  bool
	ids []string
}

func (h *hook) Call(_ context.Context, call *agent.Call) (node.Answer, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.up {
		return node.Answer{}, errors.New("it is down")
	}
	h.ids = append(h.ids, call.ID)
	return node.Answer{}, nil
}

func TestDeliveriesMoveWithTheirIDs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const agents = `---
kind: agent
name: Each
trigger: Payment
retry: [1m]
do: [{handler: desk}]
---
kind: agent
name: Pairs
trigger: Payment
bundle: {by: Shop, max: 2, after: 1h}
retry: [1m]
do: [{handler: desk}]
`
		alone, first, second := newRig(t, 1, payments+agents), &hook{}, &hook{up: true}
		alone.links.Caller = first
		alone.open(0, alone.halt(false))
		random := rand.New(rand.NewPCG(4, 1))
		alone.send(0, "Payment", strings.Join(strings.SplitAfter(batch(random, 0, longAgo, time.Second), "\n")[:9], ""))
		time.Sleep(2 * time.Minute)
		alone.send(0, "Payment", batch(random, 1, longAgo, time.Second))
		time.Sleep(time.Second)

		disk := alone.halt(false)
		alone.links.Caller, first.up = second, true
		cluster, err := alone.divide(disk, 4)
		alone.must(err)
		alone.links.Caller = first
		alone.open(0, disk)
		cluster.sameTotals(alone)
		finish := func(wait time.Duration) {
			for _, p := range append(slices.Clone(cluster.parts), alone.parts...) {
				for _, name := range []string{"Each", "Pairs"} {
					_, err := p.node.Retry("operator", name, node.AllFailed)
					alone.must(err)
				}
			}
			time.Sleep(wait)
			synctest.Wait()
			cluster.sameTotals(alone)
		}
		finish(2 * time.Minute)
		first.mu.Lock()
		second.mu.Lock()
		same(t, slices.Sorted(slices.Values(second.ids)), slices.Sorted(slices.Values(first.ids)))
		first.mu.Unlock()
		second.mu.Unlock()
		for _, p := range cluster.parts {
			for _, name := range []string{"Each", "Pairs"} {
				if left, _ := p.node.Deliveries(name, false, 0, 10); len(left) > 0 {
					t.Errorf("%+v are left", left)
				}
			}
			bundles, _, err := p.node.OpenBundles("Pairs", 0, 100)
			for _, b := range bundles {
				if alone.must(err); b.End == event.End || p.node.CloseBundle("operator", "Pairs", b.First.ID) != nil {
					t.Errorf("the bundle %+v has lost its end, or cannot be closed", b)
				}
			}
		}
		time.Sleep(time.Second)
		for _, a := range cluster.stats().Agents {
			if a.Done != 9+perBatch {
				t.Errorf("%+v", a)
			}
		}
	})
}

func TestTheIDsOfExpiredEventsMove(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		alone := newRig(t, 1, strings.Replace(payments, "id: ID\n", "id: ID\nretention: 1m\nremember: 1d\n", 1))
		body := batch(rand.New(rand.NewPCG(4, 1)), 0, longAgo, time.Second)
		alone.send(0, "Payment", body)
		time.Sleep(2 * time.Minute)
		if alone.must(alone.part(0).node.Expire(t.Context())); len(alone.data("Payment")) > 0 {
			t.Fatal("the events have not expired")
		}
		cluster := alone.moved(4, false)
		for _, r := range []*rig{alone, cluster} {
			if r.send(1, "Payment", body); r.stats().Events["Payment"][event.Duplicate] != perBatch {
				t.Errorf("%d partitions count %v", len(r.parts), r.stats().Events)
			}
		}
		cluster.sameTotals(alone)
	})
}

func TestAStoppedStrategyIsNotMoved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		alone := newRig(t, 1, payments+spender)
		alone.must(alone.part(0).node.Stop("operator", "Spender"))
		disk := alone.halt(false)
		if _, err := alone.divide(disk, 2); err == nil || !strings.Contains(err.Error(), "Spender is stopped or behind") {
			t.Errorf("the error is %v", err)
		}
		alone.open(0, disk)
	})
}
