package node_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"example.com/eddy/internal/node"
)

// trails returns where each event stands with its strategies and agents.
func (r *rig) trails(events []*node.Stored) (all [][]string) {
	for _, e := range events {
		trail, err := r.Trail(context.Background(), e.ID)
		r.must(err)
		var one []string
		for _, h := range trail.Strategies {
			one = append(one, h.State)
		}
		for _, a := range trail.Attempts {
			one = append(one, fmt.Sprint(a.State))
		}
		all = append(all, one)
	}
	return all
}

func TestATrailShowsTheAgentsThatTurnedItsEventAway(t *testing.T) {
	r := newRig(t, payments)
	r.send("Payment", pay(0))
	r.change(telling)
	r.send("Payment", pay(0), pay(1))
	r.submit(node.Request{History: true}, "Payment", pay(0))
	r.crash(telling)
	r.send("Payment", pay(0))
	r.crash(payments)
	r.send("Payment", pay(0))
	r.change(telling)
	r.send("Payment", pay(0))
	same(t, "trails", r.trails(r.accepted("Payment")), "[[] [skipped] [pending done] [] [skipped] [] [skipped]]")
}

func TestWhatARestartLeftOutStaysMissed(t *testing.T) {
	text := strings.Replace(spending, "key: Card\nsteps", "key: Card\nordered: true\nsteps", 1)
	r := newRig(t, text)
	r.send("Payment", payAt(1, r.now()))
	r.wait(time.Minute)
	r.send("Payment", payAt(1, r.now()))
	r.must(r.Stop("ops", "Spending"))
	const left = `{"ID":"1","Card":"a","Amount":11}`
	r.send("Payment", left)
	r.must(r.Restart("ops", "Spending"))
	r.send("Payment", pay(1))
	r.wait(time.Minute)
	r.options.Rebuild = true
	r.crash(text)
	r.wait(time.Minute)
	same(t, "trails", r.trails(r.accepted("Payment")), "[[done] [missed] [missed] [done]]")
	s := r.strategy("Spending")
	same(t, "done, missed", []uint64{s.Done, s.Missed}, "[2 2]")
	same(t, "a repeat", r.send("Payment", left).Incomplete, "[Spending]")
}
