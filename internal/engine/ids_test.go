package engine_test

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"example.com/eddy/event"
	"example.com/eddy/internal/engine"
)

const identified = `kind: payload
name: Amount
fields:
  ID: string?
  Value: int
validate:
  - {check: Value > 0, message: it must be positive}
---
kind: event
name: Payment
payload: Amount
id: ID
remember: 10s
---
kind: event
name: Refund
payload: Amount
id: ID
remember: 3s
---
kind: strategy
name: Out
from: [Payment, Refund]
steps:
  - filter: Value != 0
`

func TestDuplicatesAreThoseRegisteredWithinRemember(t *testing.T) {
	type sent struct{ name, source, id string }
	type registered struct {
		sent
		at event.Time
		id uint64
	}
	remember := map[string]time.Duration{"Payment": 10 * time.Second, "Refund": 3 * time.Second}
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		d, roll, now := newDriver(t, identified), dice{t}, nine
		var all []registered
		for range roll.between(1, 80) {
			now = now.Add(pick(roll, 0, time.Second, 0, 3*time.Second))
			// The source "a" with the id "b" is not the id "ab".
			s, valid := sent{pick(roll, "Payment", "Refund"), pick(roll, "", "a"), pick(roll, "b", "ab", "")}, !roll.oneIn(5)
			want, f := engine.Verdict{Status: event.Rejected}, fields{"Value": event.IntValue(-1)}
			if valid {
				want.Status, f["Value"] = event.Accepted, event.IntValue(1)
			}
			if s.id != "" {
				f["ID"] = event.StringValue(s.id)
			}
			for _, r := range all {
				if valid && s.id != "" && r.sent == s && now.Sub(r.at) < remember[s.name] {
					want = engine.Verdict{Status: event.Duplicate, Original: r.id}
				}
			}
			e := d.eventOf(row{event: s.name, time: now, fields: f}, now)
			e.Header = &event.Header{Source: s.source}
			got := d.Receive(&e)
			if want.Status == event.Accepted {
				all = append(all, registered{s, now, e.ID})
			}
			if got.Status != want.Status || got.Original != want.Original || len(d.emitted["Out"]) != len(all) {
				t.Fatalf("%+v at %s: got %+v and %d rows, want %+v and %d", s, now, got, len(d.emitted["Out"]), want, len(all))
			}
		}
	})
}
