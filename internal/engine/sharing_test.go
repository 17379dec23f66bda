package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/strategy"
)

// transcript is all that each strategy has emitted and noted.
type transcript map[string][]string

func (t transcript) Emitted(from *strategy.Strategy, e *event.Event) {
	t[from.Name] = append(t[from.Name], fmt.Sprint(e.Time, e.Data))
}

func (t transcript) Note(n *strategy.Note) {
	t[n.Strategy.Name] = append(t[n.Strategy.Name], n.String())
}

// The keys come and go, so that strategies free theirs at different times, and numbers are used again.
func TestStrategiesTogetherDoWhatEachDoesAlone(t *testing.T) {
	t.Parallel()
	const payment = "kind: event\nname: Payment\ntime: At\nfields: {Card: string, At: time, N: int}\n"
	const minute = "{window: sliding, size: 1m, aggregate: {Total: sum(N), Most: max(N)}}"
	var documents []string
	for i, body := range []string{
		"lateness: 5s\nsteps: [" + minute + ", {filter: N > 90 and Total > 100}]",
		"lateness: 5s\nsteps: [" + minute + ", {filter: Most == 7}]",
		"lateness: 5s\nsteps: [" + minute + ", {window: sliding, size: 2s, aggregate: {Top: max(Total)}}, {filter: N < 5}]",
		"lateness: 0s\nsteps: [" + minute + ", {filter: N < 5}]",
		"lateness: 5s\nforget: 10s\nsteps: [" + minute + ", {filter: N < 5}]",
		"lateness: 5s\nsteps: [{filter: N > 50}, " + minute + ", {filter: N > 95}]",
		"lateness: 5s\nsteps: [{filter: N > 50}, " + minute + "]\nemit: {once: 30s}",
	} {
		documents = append(documents, fmt.Sprintf("---\nkind: strategy\nname: Rule%d\nfrom: Payment\nkey: Card\n%s\n", i, body))
	}
	run := func(into transcript, documents ...string) {
		_, e := compile(t, payment+strings.Join(documents, ""), into)
		strategy.ShareWindows(e.Strategies())
		for _, s := range e.Strategies() {
			s.Divide(strategy.SweepFloor / 16)
		}
		random, now := rand.New(rand.NewPCG(1, 2)), nine
		for round := range 200 {
			batch := make([]event.Event, 50)
			for i := range batch {
				now = now.Add(time.Second / 2)
				at, card, n := now.Add(-time.Duration(random.IntN(20)/19*random.IntN(90))*time.Second), 8*round+random.IntN(40), random.Int64N(100)
				if random.IntN(100) == 0 {
					n = 1 << 62 // Two overflow their sum.
				}
				batch[i] = event.Event{Definition: e.Event("Payment"), Time: at, Arrival: now}
				batch[i].Data = []event.Value{event.StringValue(fmt.Sprint(card % 700)), event.TimeValue(at), event.IntValue(n)}
			}
			e.Warm(batch)
			for i := range batch {
				e.Receive(&batch[i])
			}
		}
	}
	together, alone := transcript{}, transcript{}
	run(together, documents...)
	for i, document := range documents {
		run(alone, document)
		if name := fmt.Sprint("Rule", i); len(alone[name]) < 50 || !slices.Equal(together[name], alone[name]) {
			t.Errorf("%s gives %d lines alone, and %d others beside the rest", name, len(alone[name]), len(together[name]))
		}
	}
}
