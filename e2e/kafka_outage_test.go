//go:build servers

package e2e

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestKafkaDown(t *testing.T) {
	t.Parallel()
	b := newBroker(t)
	s := b.serve(t, relay(t, plainConnection, "down", "json"), t.TempDir())
	s.call(http.MethodGet, "/readyz", "")
	wantText(t, s.post("test:In", entries(1, 2)), `"accepted":2`)
	s.complains("Hub", b.address())

	b.start(t).write(t, "down-in", entries(3, 3))
	wantEntries(t, b, "down", 1, 2, 3)
	recovered := func() bool { return !strings.Contains(s.stat(), b.address()) }
	eventually(t, "the complaint to end", recovered)

	// An outage while all is quiet is seen too.
	b.running.kill()
	s.complains("Hub", b.address())
	wantText(t, s.post("test:In", entries(4, 4)), `"accepted":1`)
	b.start(t).write(t, "down-in", entries(5, 5))
	wantEntries(t, b, "down", 1, 2, 3, 4, 5)
	eventually(t, "the complaint to end", recovered)
}

// The events have no id, so no duplicate check hides a record that is taken
// twice. Each result depends on all of its account's bookings before it.
const ledgerProject = plainConnection + `
---
{kind: topic, name: bookings, connection: Hub, format: json}
---
{kind: topic, name: balances, connection: Hub, format: json, partitions: 3}
---
{kind: event, name: Booking, reference: Account, fields: {Account: int, N: int}, consume: bookings}
---
{kind: event, name: Balance, fields: {N: int, Bookings: int, Total: int}, publish: balances}
---
kind: strategy
name: Balances
from: Booking
key: Account
steps: [{window: landmark, aggregate: {Bookings: count(), Total: sum(N)}}]
emit: {event: Balance, fields: {N: N, Bookings: Bookings, Total: Total}}
`

func TestKafkaExactlyOnceThroughKills(t *testing.T) {
	t.Parallel()
	const events, accounts = 1_000_000, 1000
	victims := []string{"eddy", "broker", "eddy", "both", "eddy", "broker", "eddy", "eddy"}
	b := newBroker(t).start(t)
	b.create(t, "bookings", 4)
	project, data := file(t, "p.yaml", ledgerProject), t.TempDir()
	s, results := b.serve(t, project, data), b.follow(t, "balances")

	producer := b.client(t, kgo.DefaultProduceTopic("bookings"), kgo.MaxBufferedRecords(events))
	var unsent atomic.Int64
	share := events / len(victims)
	for round, victim := range victims {
		first := round * share
		for n := first; n < first+share; n++ {
			account := strconv.Itoa(n % accounts)
			producer.Produce(t.Context(), kgo.KeyStringRecord(account, fmt.Sprintf(`{"Account":%s,"N":%d}`, account, n)), func(_ *kgo.Record, err error) {
				if err != nil {
					unsent.Add(1)
				}
			})
		}
		// The kill comes in the thick of this round's work: when it begins to come in, or to go out.
		eventually(t, fmt.Sprint("round ", round, " to be under way"), func() bool {
			accepted, _ := strconv.Atoi(s.stat("events", "Booking", "accepted"))
			return results.Load() > int64(first) || round%3 == 0 && accepted > first
		})
		if victim != "broker" {
			s.kill()
		}
		if victim != "eddy" {
			b.running.kill()
		}
		t.Logf("killed %s with %d results of %d seen", victim, results.Load(), first+share)
		if victim != "broker" {
			s = b.serve(t, project, data)
		}
		if victim != "eddy" {
			b.start(t)
		}
	}
	eventually(t, "all results", func() bool { return results.Load() >= events })
	wantEqual(t, "bookings that the test failed to send", unsent.Load(), 0)
	wantEqual(t, "bookings taken", reconciled(s, "Booking"), tally{Received: events, Accepted: events})
	s.stop()

	records := b.committed(t, "balances")
	wantEqual(t, "results", len(records), events)
	var seen [accounts]int // Results come in order for each account.
	for _, r := range records {
		key, value, _ := strings.Cut(r, " ")
		account, err := strconv.Atoi(key)
		must(t, err)
		before := seen[account]
		seen[account]++
		want := fmt.Sprintf(`{"N":%d,"Bookings":%d,"Total":%d}`, account+before*accounts, before+1, (before+1)*account+accounts*before*(before+1)/2)
		if value != want {
			t.Fatalf("result %d of account %d is %s, want %s", before+1, account, value, want)
		}
	}
}
