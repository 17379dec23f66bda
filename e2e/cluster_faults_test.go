//go:build servers

package e2e

import (
	"flag"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

var (
	clusterRounds     = flag.Int("cluster-rounds", 1, "how often the cluster's test goes through all its faults")
	clusterPartitions = flag.String("cluster-partitions", "6", "how many partitions it has")
)

func TestAClusterGivesWhatOneMachineDoesThroughEveryFault(t *testing.T) {
	b := newBroker(t).start(t)
	b.create(t, "relay-in", 3)
	c := &testCluster{
		t: t, project: relay(t, clusterProject+"---\n"+plainConnection, "relay", "json"),
		flags: []string{"--cluster", b.address(), "--partitions", *clusterPartitions}, env: []string{"KAFKA=" + b.address()},
	}
	for range 3 {
		c.join(t.TempDir())
	}
	c.settled()

	var acknowledged atomic.Int64
	var stop atomic.Bool
	var sending sync.WaitGroup
	t.Cleanup(sending.Wait)
	sending.Go(func() {
		for tick := time.Tick(20 * time.Millisecond); !stop.Load() && t.Context().Err() == nil; <-tick {
			next := stepOf(int(acknowledged.Load()))
			if status, _, err := c.any().try(http.MethodPost, next.path, next.body); err == nil && status/100 == 2 {
				acknowledged.Add(1)
			}
		}
	})
	var relayed []int
	flows := func(after string) {
		t.Helper()
		began, from := time.Now(), acknowledged.Load()
		eventually(t, "events to be taken after "+after, func() bool { return acknowledged.Load() > from+1 })
		t.Logf("events were taken %.1fs after %s", time.Since(began).Seconds(), after)
		eventually(t, "more events after "+after, func() bool { return acknowledged.Load() > from+15 })
		b.write(t, "relay-in", entries(len(relayed), len(relayed)+49)) // They have no ids, and the next fault meets them on their way.
		for range 50 {
			relayed = append(relayed, len(relayed))
		}
	}
	flows("the start")

	for range *clusterRounds {
		killed := c.settled()
		c.drop(killed)
		killed.kill()
		flows("kill -9")
		c.join(killed.data())

		frozen := c.settled()
		c.drop(frozen)
		must(t, frozen.cmd.Process.Signal(syscall.SIGSTOP))
		// What it is sent while it is frozen, it must refuse or pass on.
		var stale sync.WaitGroup
		var status int
		stale.Go(func() {
			status, _, _ = frozen.try(http.MethodPost, "/v1/tables/Limits/rows", `{"Shop":"frozen","Limit":1}`)
		})
		c.settled()
		must(t, frozen.cmd.Process.Signal(syscall.SIGCONT))
		stale.Wait()
		c.mu.Lock()
		c.nodes = append(c.nodes, frozen)
		c.mu.Unlock()
		flows("a frozen owner has woken")
		if c.settled(); status/100 == 2 {
			wantText(t, c.any().call(http.MethodGet, "/v1/tables/Limits/rows", ""), "frozen")
		}

		wiped := c.settled()
		c.drop(wiped)
		wiped.stop()
		flows("a clean stop")
		must(t, os.RemoveAll(wiped.data()))
		wiped = c.join(wiped.data())

		fourth := c.join(t.TempDir())
		flows("a fourth node has joined")
		c.settled()
		b.running.kill()
		b.start(t)
		flows("a broker has come back")

		// The two that have built their copies from Kafka are left to carry on.
		c.settled()
		for _, s := range slices.Clone(c.nodes) {
			if s != wiped && s != fourth {
				c.drop(s)
				s.stop()
			}
		}
		flows("the first nodes have left")
		c.join(t.TempDir())
	}
	c.settled()
	stop.Store(true)
	sending.Wait()

	alone, steps := serve(t, file(t, "project.yaml", clusterProject), t.TempDir()), int(acknowledged.Load())
	c.any().call(http.MethodPost, stepOf(steps).path, stepOf(steps).body) // It may have been taken without an answer.
	for i := range steps + 1 {
		alone.call(http.MethodPost, stepOf(i).path, stepOf(i).body)
	}
	got, want := c.any().results(), alone.results()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("result %d is %s, and on one machine %s", i, got[i], want[i])
		}
	}
	wantEqual(t, "results", len(got), len(want))
	wantEntries(t, b, "relay", relayed...)
	for _, counts := range [][]string{{"events", "Payment", "accepted"}, {"strategies", "Shops", "in"}, {"strategies", "Shops", "late"}, {"agents", "Gather", "done"}} {
		wantEqual(t, strings.Join(counts, " "), c.any().stat(counts...), alone.stat(counts...))
	}
	alert := c.any().events("event=Shops")[10].EventID
	wantText(t, c.any().call(http.MethodGet, "/v1/events/"+alert+"/explanation", ""), `"replay":"journal"`)
	c.any().client("backtest", file(t, "project.yaml", clusterProject), "--strategy", "Shops").ends(0)
	wantText(t, c.any().client("cluster").ends(0).stdout.String(), "following")
}
