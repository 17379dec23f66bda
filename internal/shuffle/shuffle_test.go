package shuffle_test

import (
	"cmp"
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
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/intake"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/store"
)

const payments = `
kind: table
name: Limits
key: Shop
fields: {Shop: string, Limit: int}
---
kind: event
name: Payment
id: ID
time: At
reference: Card
fields: {ID: string, Card: string, Shop: string, Town: {type: string, optional: true}, At: time, Amount: int}
`

const spender = `---
kind: strategy
name: Spender
from: Payment
key: Card
steps:
  - {window: sliding, size: 5m, aggregate: {Total: sum(Amount)}}
  - filter: Total > 700
emit: {fields: {ID: ID, Card: Card, Shop: Shop, Total: Total}}
`

const shops = `---
kind: strategy
name: Shops
from: Payment
key: Shop
ordered: true
steps:
  - {window: sliding, size: 2m, aggregate: {Total: sum(Amount)}}
  - {lookup: Limits, key: Shop, as: Own}
  - filter: Total > (Own.Limit ?? 400)
emit: {fields: {ID: ID, Shop: Shop, Town: Town, Total: Total}}
`

// The strategies after the first read across partitions what has crossed them before.
const chain = `---
kind: strategy
name: Towns
from: Shops
key: Town
steps:
  - {window: tumbling, size: 3m, aggregate: {Alerts: count(), Most: max(Total)}}
---
kind: strategy
name: Busy
from: Towns
steps:
  - {window: tumbling, size: 6m, aggregate: {All: sum(Alerts)}}
---
kind: strategy
name: Spending
from: Spender
key: Shop
steps:
  - {window: tumbling, size: 2m, aggregate: {Alerts: count()}}
---
kind: event
name: Review
fields: {Shop: string, Size: int}
---
kind: agent
name: Gather
trigger: Spender
bundle: {by: Shop, max: 4}
do:
  - {publish: Review, fields: {Shop: Shop, Size: len(bundle)}}
`

const towns = `---
kind: strategy
name: ByTown
from: Payment
key: Town
ordered: true
steps:
  - {window: sliding, size: 10m, aggregate: {Total: sum(Amount), Count: count()}}
emit: {fields: {ID: ID, Town: Town, Total: Total, Count: Count}}
`

const perBatch = 40

// batch returns payments at distinct times. They span far more than any lateness.
func batch(random *rand.Rand, number int, start time.Time, apart time.Duration) string {
	var body strings.Builder
	for n := number * perBatch; n < (number+1)*perBatch; n++ {
		town := fmt.Sprintf(`"t%d"`, random.IntN(6))
		if random.IntN(10) == 0 {
			town = "null"
		}
		fmt.Fprintf(&body, `{"ID":"p%d","Card":"c%d","Shop":"s%d","Town":%s,"At":%q,"Amount":%d}`+"\n",
			n, random.IntN(20), random.IntN(12), town, start.Add(time.Duration(n)*apart).Format(time.RFC3339Nano), random.IntN(100))
	}
	return body.String()
}

var longAgo = time.Date(1999, 1, 1, 0, 0, 0, 0, time.UTC)

func timeOf(t time.Time) event.Time { return event.Time(t.UnixNano()) }

func TestPartitionsGiveWhatOneMachineDoesThroughCrashes(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				text := payments + spender + shops + chain
				alone, cluster := newRig(t, 1, text), newRig(t, 3+int(seed), text)
				random := rand.New(rand.NewPCG(seed, 1))
				for i := range 30 {
					body := batch(random, i, longAgo, time.Second)
					var away sync.WaitGroup
					if victim, through := random.IntN(len(cluster.parts)), random.IntN(len(cluster.parts)); random.IntN(4) == 0 && victim != through {
						left, outage := cluster.stop(victim), time.Duration(random.IntN(40))*time.Second
						away.Go(func() { time.Sleep(outage); cluster.open(victim, left) })
						cluster.send(through, "Payment", body)
					} else {
						cluster.send(through, "Payment", body)
					}
					alone.send(0, "Payment", body)
					away.Wait()
					time.Sleep(time.Duration(random.IntN(3)) * 60 * time.Millisecond)
					for _, r := range []*rig{alone, cluster} {
						if i%9 == 4 {
							r.writeRows("Limits", fmt.Sprintf(`{"Shop":"s%d","Limit":%d}`, i%12, 20*i))
						}
					}
				}
				names := []string{"Payment", "Spender", "Shops", "Towns", "Busy", "Spending", "Review"}
				alone.advance(timeOf(longAgo.Add(time.Hour)))
				cluster.advance(timeOf(longAgo.Add(time.Hour)))
				same(t, cluster.data(names...), alone.data(names...))
				if got, want := cluster.totals(), alone.totals(); got != want {
					t.Errorf("the totals are\n%sand alone they are\n%s", got, want)
				}
			})
		})
	}
}

func TestSilenceClosesWindowsButAnOutageDoesNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		text := payments + strings.Replace(towns, "sliding, size: 10m", "tumbling, size: 10s", 1)
		text = strings.Replace(text, "ID: ID, Town", "Town", 1)
		alone, cluster := newRig(t, 1, text), newRig(t, 4, text)
		random, start := rand.New(rand.NewPCG(3, 1)), time.Now()
		var away sync.WaitGroup
		for i := range 12 {
			time.Sleep(time.Until(start.Add(time.Duration(i+1) * perBatch * 100 * time.Millisecond)))
			body := batch(random, i, start, 100*time.Millisecond)
			if i == 5 {
				left := cluster.stop(2)
				away.Go(func() { time.Sleep(time.Minute); cluster.open(2, left) })
			}
			cluster.send(0, "Payment", body)
		}
		away.Wait()
		time.Sleep(time.Minute)
		random = rand.New(rand.NewPCG(3, 1))
		for i := range 12 {
			alone.send(0, "Payment", batch(random, i, start, 100*time.Millisecond))
		}
		alone.advance(timeOf(time.Now()))
		same(t, cluster.data("ByTown"), alone.data("ByTown"))
	})
}

func TestTheLastBatchCountsOnceItHasHadTimeToBeCompleted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		alone, cluster, send := loaded(t, payments+towns)
		send(3)
		time.Sleep(time.Minute)
		// Each partition's watermark goes by its own keys, so it may hold a few more.
		if got, want := len(cluster.data("ByTown")), len(alone.data("ByTown")); got > want || got < want-10 {
			t.Errorf("%d events are answered, and alone %d", got, want)
		}
	})
}

func TestAPartitionIsNotServedAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := newRig(t, 2, payments)
		disk := cluster.part(0).disk.CrashClone(vfs.CrashCloneCfg{})
		_, err := node.Open(cluster.parse(payments), node.Options{Store: store.Options{FS: disk, Dir: "data", Small: true}})
		if err == nil || !strings.Contains(err.Error(), "only a part of the events") {
			t.Errorf("opening it gives %v", err)
		}
	})
}

func TestWaitNamesTheStrategiesOfAnotherKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := newRig(t, 4, payments+spender+strings.Replace(shops, "ordered: true\n", "", 1))
		for card := range 8 {
			result := cluster.send(0, "Payment", fmt.Sprintf(`{"ID":"p%d","Card":"c%[1]d","Shop":"s","At":"1999-01-01","Amount":800}`, card))
			if len(result.Emitted) == 0 || result.Emitted[0].Definition.Name != "Spender" || !slices.Equal(result.Incomplete, []string{"Shops"}) {
				t.Errorf("card %d: %d emitted, and incomplete are %q", card, len(result.Emitted), result.Incomplete)
			}
		}
	})
}

func TestRowsThatAgentsWriteEndUpTheSameEverywhere(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := newRig(t, 5, payments+"---\nkind: agent\nname: Note\ntrigger: Payment\ndo: [{upsert: Limits, fields: {Shop: Shop, Limit: Amount}}]\n")
		random := rand.New(rand.NewPCG(5, 1))
		for i := range 10 {
			cluster.send(i, "Payment", batch(random, i, longAgo, time.Second))
			time.Sleep(time.Duration(i%3) * 400 * time.Millisecond)
		}
		cluster.open(1, cluster.stop(1))
		cluster.must(cluster.part(0).node.CreateToken("admin", node.Token{Name: "feed"}, "secret"))
		cluster.settle()
		var first string
		for own := range cluster.parts {
			n := cluster.part(own).node
			table, err := n.Table("Limits")
			cluster.must(err)
			rows, _, err := n.Rows(table, nil, 100)
			cluster.must(err)
			_, known := n.Authenticate("secret")
			if first = cmp.Or(first, fmt.Sprint(rows)); len(rows) != 12 || fmt.Sprint(rows) != first || !known {
				t.Errorf("partition %d has %v, and the first %s; it knows the token: %t", own, rows, first, known)
			}
		}
	})
}

func TestACorrectionGoesToItsOwnPartitionOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := newRig(t, 4, payments+spender)
		for card := range 6 {
			good := fmt.Sprintf(`{"ID":"p%d","Card":"c%[1]d","Shop":"s","At":"1999-01-01","Amount":800}`, card)
			id := cluster.send(1, "Payment", `{"Amount":"much"}`).Receipts[0].ID
			if card%2 == 0 { // Its sender has been quicker.
				cluster.send(0, "Payment", good)
			}
			correct := func() (*node.Result, error) {
				p := cluster.part(1)
				old, err := p.node.Event(id)
				cluster.must(err)
				s, err := intake.For(p.node)().Again(old, []byte(good))
				cluster.must(err)
				return p.Submit(t.Context(), node.Request{Submissions: []node.Submission{s}})
			}
			result, err := correct()
			cluster.must(err)
			by, _ := cluster.part(1).node.ReplacedBy(id)
			if _, err := correct(); !errors.Is(err, node.ErrConflict) || by != result.Receipts[0].ID {
				t.Errorf("event %d is replaced by %d, not %d, and a second time gives %v", id, by, result.Receipts[0].ID, err)
			}
		}
		if got := cluster.data("Spender"); len(got) != 6 {
			t.Errorf("the alerts are %q", got)
		}
	})
}

func TestRecordsOfATopicThatAreReadAgainAreStoredOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := newRig(t, 4, strings.Replace(payments, "id: ID\n", "", 1)+towns, "Payment")
		leader := cluster.part(0)
		feed := func(ctx context.Context, records int) {
			body := batch(rand.New(rand.NewPCG(1, 1)), 0, time.Now().Add(-time.Minute), time.Second)
			submissions, err := intake.For(leader.node)().Payloads("Payment", []byte(body), codec.Dialect{}, intake.Sender{})
			cluster.must(err)
			for i := range submissions {
				submissions[i].Place = node.Place{Topic: "payments", Log: "one", Partition: int32(i % 2), Offset: int64(i / 2)}
			}
			_, err = leader.Feed(ctx, node.Request{
				Submissions: submissions[:records], Backlogs: map[string]event.Time{"Payment": event.End}, Cursors: map[string][]byte{"in": {byte(records)}},
			})
			cluster.must(err)
		}
		// Its reader gives up, as at a change, while a partition is away.
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		var away sync.WaitGroup
		disk := cluster.stop(2)
		away.Go(func() { time.Sleep(3 * time.Second); cluster.open(2, disk) })
		feed(impatient, 25)
		if away.Wait(); len(cluster.data("Payment")) != 25 {
			t.Error("a request has been cut short")
		}
		cluster.open(2, cluster.stop(2))
		feed(t.Context(), 10)
		feed(t.Context(), perBatch)
		if got := len(cluster.data("Payment")); got != perBatch {
			t.Errorf("%d events are stored", got)
		}
		time.Sleep(time.Second)
		if cursor, _ := leader.node.Cursor("in"); !slices.Equal(cursor, []byte{perBatch}) {
			t.Errorf("the cursor is %v", cursor)
		}
		if cluster.stats().Strategies[0].Backlog {
			t.Error("a partition has not been told that the topic has been read to its end")
		}
		left := cluster.stop(0)
		time.Sleep(5 * time.Second)
		if stats, _ := cluster.part(1).node.Stats(); !stats.Strategies[0].Backlog {
			t.Error("silence counts while nobody reads the topic")
		}
		cluster.open(0, left)
	})
}
