package shuffle_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/compare"
	"example.com/eddy/internal/node"
)

// loaded returns one machine and a cluster, and a function that sends both their next batches.
func loaded(t *testing.T, text string) (alone, cluster *rig, send func(batches int)) {
	alone, cluster = newRig(t, 1, text), newRig(t, 4, text)
	random, next := rand.New(rand.NewPCG(7, 1)), 0
	return alone, cluster, func(batches int) {
		for range batches {
			body := batch(random, next, longAgo, time.Second)
			alone.send(0, "Payment", body)
			cluster.send(next, "Payment", body)
			next++
		}
	}
}

// from leaves out the alerts for the payments of the first batches.
func from(batches int, alerts []string) (later []string) {
	for _, alert := range alerts {
		_, id, _ := strings.Cut(alert, `"ID":"p`)
		id, _, _ = strings.Cut(id, `"`)
		if n, _ := strconv.Atoi(id); n >= batches*perBatch {
			later = append(later, alert)
		}
	}
	return later
}

func TestANewKeyIsWarmedFromAllPartitions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		alone, cluster, send := loaded(t, payments+spender+shops)
		send(10)
		next := payments + spender + strings.Replace(shops, "2m", "4m", 1) + towns
		alone.must(alone.apply(next))

		// One partition is away when the change comes, and another loses its warming.
		var changing sync.WaitGroup
		left := cluster.stop(1)
		changing.Go(func() { cluster.must(cluster.apply(next)) })
		time.Sleep(time.Second)
		cluster.open(2, cluster.stop(2))
		cluster.open(1, left)
		send(3)
		changing.Wait()
		send(3)
		cluster.open(3, cluster.stop(3))
		send(4)

		alone.advance(timeOf(longAgo.Add(time.Hour)))
		cluster.advance(timeOf(longAgo.Add(time.Hour)))
		same(t, from(13, cluster.data("ByTown", "Shops")), from(13, alone.data("ByTown", "Shops")))
		for _, s := range cluster.stats().Strategies {
			if s.Offered != 20*perBatch || s.Done != s.Offered {
				t.Errorf("%s was offered %d events, and has done %d", s.Name, s.Offered, s.Done)
			}
		}

		explained := 0
		cluster.each("ByTown", func(p *part, s *node.Stored) {
			if s.ID%7 != 0 {
				return
			}
			e, err := p.node.Explain(t.Context(), s.ID, "", 1000)
			if cluster.must(err); e.Alert.Replay != node.JournalReplay {
				t.Fatalf("alert %d: %+v", s.ID, e.Alert)
			}
			for _, v := range e.Alert.Turns[0].Visits {
				if v.Kind == "window" && int64(len(v.Members)) == s.Data[3].Int() {
					explained++
				}
			}
		})
		if explained < 10 {
			t.Errorf("only %d explanations list as many events as their alerts have counted", explained)
		}
	})
}

func TestAPartitionThatMissesTheDecisionFollowsLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		alone, cluster, send := loaded(t, payments+spender+shops)
		send(5)
		// It has warmed, and stops while the others wait for the last.
		last := cluster.stop(1)
		var changing sync.WaitGroup
		changing.Go(func() { cluster.must(cluster.apply(payments + spender + shops + towns)) })
		time.Sleep(time.Second)
		cluster.open(1, last)
		for changed := cluster.part(0).node.Changed(); cluster.part(0).node.Edition().Revision < 2; changed = cluster.part(0).node.Changed() {
			<-changed
		}
		left := cluster.stop(3)
		changing.Wait()
		cluster.open(3, left)
		cluster.settle()
		alone.must(alone.apply(payments + spender + shops + towns))
		send(5)
		alone.advance(timeOf(longAgo.Add(time.Hour)))
		cluster.advance(timeOf(longAgo.Add(time.Hour)))
		same(t, from(5, cluster.data("ByTown", "Shops")), from(5, alone.data("ByTown", "Shops")))
	})
}

func TestEachEventIsAnsweredOnceWhileAStrategyGetsAnotherKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		keyed := func(key string) string {
			return payments + fmt.Sprintf("---\n{kind: strategy, name: All, from: Payment, key: %s, steps: [{window: sliding, size: 1h, aggregate: {N: count()}}], emit: {fields: {ID: ID}}}", key)
		}
		cluster := newRig(t, 4, keyed("Card"))
		var changing sync.WaitGroup
		changing.Go(func() {
			for _, key := range []string{"Shop", "Amount", "Card", "Shop"} {
				time.Sleep(100 * time.Millisecond)
				cluster.must(cluster.apply(keyed(key)))
			}
		})
		random := rand.New(rand.NewPCG(9, 1))
		var want []string
		for i := 0; cluster.part(0).node.Edition().Revision < 5 || i%10 > 0; i++ {
			cluster.send(i, "Payment", batch(random, i, longAgo, time.Second))
			for n := range perBatch {
				want = append(want, fmt.Sprintf(`All{"ID":"p%d"}`, i*perBatch+n))
			}
			time.Sleep(20 * time.Millisecond)
		}
		changing.Wait()
		cluster.settle()
		slices.Sort(want)
		same(t, cluster.data("All"), want)
	})
}

func TestOnePartitionCanRefuseAChangeForAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := newRig(t, 4, payments+spender)
		for card := 0; ; card++ {
			if id := fmt.Sprint("c", card); cluster.part(0).mesh.Of(id) == 3 {
				cluster.send(0, "Payment", fmt.Sprintf(`{"ID":"p","Card":%q,"Shop":"s","At":"1999-01-01","Amount":1}`, id))
				break
			}
		}
		err := cluster.apply(strings.Replace(payments, "reference: Card", "reference: Shop", 1) + spender)
		if !errors.Is(err, node.ErrConflict) || !strings.Contains(err.Error(), "by their reference") {
			t.Errorf("a new reference gives %v", err)
		}
		cluster.must(cluster.apply(payments + spender + shops))
		for own := range cluster.parts {
			if e := cluster.part(own).node.Edition(); e.Revision != 2 || e.Project.Strategy("Shops") == nil {
				t.Errorf("partition %d has revision %d", own, e.Revision)
			}
		}
	})
}

func (r *rig) backtest(text string) (sum compare.Counts) {
	r.settle()
	for own := range r.parts {
		b, err := r.part(own).node.NewBacktest(node.BacktestRequest{
			Project: r.parse(text), Range: compare.Range{From: event.Beginning, To: timeOf(longAgo.Add(10 * time.Minute))},
		})
		r.must(err)
		report, err := b.Run(r.t.Context(), func(node.Progress, uint64) {})
		r.must(err)
		for _, o := range report.Outcomes {
			c := o.Comparison(func(e *event.Event) *event.Event { return e })
			sum.Added, sum.Lost, sum.Unchanged = sum.Added+c.Added, sum.Lost+c.Lost, sum.Unchanged+c.Unchanged
		}
	}
	return sum
}

func TestBacktestsAddUpToOneMachines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		live := payments + spender + shops
		alone, cluster, send := loaded(t, live)
		send(8)
		for _, r := range []*rig{alone, cluster} {
			r.writeRows("Limits", `{"Shop":"s1","Limit":0}`)
		}
		send(12)
		time.Sleep(time.Second)
		for name, text := range map[string]string{
			"the live version": live, "a new threshold": strings.Replace(live, "?? 400", "?? 500", 1), "a new key": live + towns,
		} {
			if got, want := cluster.backtest(text), alone.backtest(text); got != want || want == (compare.Counts{}) {
				t.Errorf("%s gives %+v, and alone %+v", name, got, want)
			}
		}
	})
}
