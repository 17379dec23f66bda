package shuffle_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/node"
)

func TestWhatWasPassedOverBeforeAChangeDoesNotCrossAfterACrash(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		alone, cluster, send := loaded(t, payments)
		for range 2 { // How far they have read is stored the first time only.
			send(1)
			cluster.settle()
		}
		for _, r := range []*rig{alone, cluster} {
			r.must(r.apply(payments + "---\nkind: strategy\nname: Count\nfrom: Payment\nkey: Shop\n" +
				"steps: [{window: sliding, size: 1h, aggregate: {N: count()}}]\nemit: {fields: {Shop: Shop, N: N}}\n"))
		}
		for own := range cluster.parts {
			cluster.open(own, cluster.stop(own))
		}
		send(1)
		cluster.settle()
		same(t, cluster.data("Count"), alone.data("Count"))
	})
}

func TestEachEventIsDeliveredOnceWhileABundleGetsAnotherKey(t *testing.T) {
	agent := func(bundle string) string {
		return payments + "---\nkind: event\nname: Review\nfields: {Size: int}\n---\nkind: agent\nname: Gather\ntrigger: Payment\n" +
			bundle + "do: [{publish: Review, fields: {Size: 1}}]\n"
	}
	synctest.Test(t, func(t *testing.T) {
		cluster, sent := newRig(t, 4, agent("")), 0
		for _, bundle := range []string{"bundle: {by: Shop, max: 4}\n", "bundle: {by: Town, max: 4}\n", ""} {
			changeUnderLoad(cluster, agent(bundle), &sent)
			if got := cluster.stats().Agents[0].In; got != uint64(sent) {
				t.Fatalf("after the change to %q the agent has had %d of %d events", bundle, got, sent)
			}
		}
	})
}

const (
	reviews = payments + "---\nkind: event\nname: Review\nreference: Shop\nfields: {Shop: string}\n"
	ask     = "---\nkind: agent\nname: Ask\ntrigger: Payment\ndo: [{publish: Review, fields: {Shop: Shop}}]\n"
	count   = `---
kind: strategy
name: Count
from: Review
key: Shop
steps: [{window: sliding, size: 1h, aggregate: {N: count()}}]
emit: {fields: {Shop: Shop, N: N}}
`
)

func TestNoEventIsMissedWhenItsPublisherIsRemoved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := newRig(t, 4, reviews+count+ask)
		changeUnderLoad(cluster, reviews+count, new(0))
		if got, want := len(cluster.data("Count")), len(cluster.data("Review")); got != want || want == 0 {
			t.Errorf("%d of %d events are answered", got, want)
		}
	})
}

func TestWindowsCloseBehindAStrategyThatGoesByArrival(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		alone, cluster, send := loaded(t, payments+`---
kind: strategy
name: Arrived
from: Payment
key: Card
time: arrival
steps: [{window: sliding, size: 1h, aggregate: {N: count()}}]
emit: {fields: {Shop: Shop}}
---
kind: strategy
name: Count
from: Arrived
key: Shop
steps: [{window: tumbling, size: 1m, aggregate: {N: count()}}]
`)
		send(2)
		time.Sleep(2 * time.Minute)
		same(t, cluster.data("Count"), alone.data("Count"))
	})
}

func TestEachEventIsAnsweredOnceWhileTheEndOfAChainGetsAnotherKey(t *testing.T) {
	link := func(name, from, key string) string {
		return fmt.Sprintf("---\n{kind: strategy, name: %s, from: %s, key: %s, steps: [{window: sliding, size: 1h, aggregate: {N: count()}}], "+
			"emit: {fields: {ID: ID, Shop: Shop, Town: Town, Card: Card}}}\n", name, from, key)
	}
	synctest.Test(t, func(t *testing.T) {
		start := payments + link("A", "Payment", "Shop") + link("B", "A", "Town")
		cluster, sent := newRig(t, 4, start+link("C", "B", "Card")), 0
		for _, key := range []string{"Shop", "ID", "Card", "Shop"} {
			changeUnderLoad(cluster, start+link("C", "B", key), &sent)
			cluster.settle()
			cluster.settle()
			if got := len(cluster.data("C")); got != sent {
				t.Fatalf("after the change to %s, %d of %d events are answered", key, got, sent)
			}
		}
	})
}

func TestWordOfABacklogThatComesAfterItsTopicHasGoneHoldsNothingBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := newRig(t, 2, payments+towns)
		_, err := cluster.part(0).Feed(t.Context(), node.Request{Backlogs: map[string]event.Time{"Payment": event.Beginning}})
		cluster.must(err)
		if time.Sleep(time.Minute); cluster.stats().Strategies[0].Backlog {
			t.Error("it waits for a topic that nobody reads")
		}
	})
}

func TestANewStrategyIsWarmedFromWhatAFormerAgentPublished(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		alone, cluster, send := loaded(t, reviews+ask)
		send(2)
		for _, r := range []*rig{alone, cluster} {
			r.must(r.apply(reviews + count))
			for shop := range 12 {
				r.send(0, "Review", fmt.Sprintf(`{"Shop":"s%d"}`, shop))
			}
			r.settle()
		}
		same(t, cluster.data("Count"), alone.data("Count"))
	})
}

// changeUnderLoad sends payments, which it counts, until a change has been made.
func changeUnderLoad(r *rig, text string, sent *int) {
	changed := make(chan error, 1)
	go func() { changed <- r.apply(text) }()
	for ; len(changed) == 0; *sent++ {
		r.send(*sent, "Payment", fmt.Sprintf(`{"ID":"p%d","Card":"c%[1]d","Shop":"s%[1]d","Town":"t%[1]d","At":"1999-01-01","Amount":1}`, *sent))
		time.Sleep(5 * time.Millisecond)
	}
	r.must(<-changed)
	r.settle()
}
