package node_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/node"
)

func (r *rig) spend(who string, amount int64, ago time.Duration) uint64 {
	return r.send("Pay", fmt.Sprintf(`{"Who":%q,"Shop":"s","Amount":%d,"At":%q}`, who, amount, r.now().Add(-ago))).Receipts[0].ID
}

func ruleOf(lines string) string {
	return explained + "---\nkind: strategy\nname: S\nfrom: Pay\nkey: Who\n" + lines + "\n"
}

func TestEachReasonForSilence(t *testing.T) {
	const (
		minutely = "steps: [{window: tumbling, size: 1m, aggregate: {N: count()}}, {filter: N > 1}]"
		sequence = "steps: [{pattern: [{when: Amount == 1}, {not: Amount == 2}, {name: Last, when: Amount == 3}], within: 1m}]"
		landmark = "steps: [{window: landmark, aggregate: {N: count()}}, {filter: N > 5}]"
	)
	then := func(after func(*rig)) func(*rig) uint64 {
		return func(r *rig) uint64 { defer after(r); return r.spend("a", 1, 0) }
	}
	after := func(before func(*rig)) func(*rig) uint64 {
		return func(r *rig) uint64 { before(r); return r.spend("a", 1, 0) }
	}
	wait := func(d time.Duration) func(*rig) { return func(r *rig) { r.wait(d) } }
	for _, c := range []struct {
		rule string
		act  func(*rig) uint64
		want string
	}{
		{"steps: [{filter: Amount > 1, label: Large}]", then(wait(0)), "stopped event at steps.0 (Large), Amount > 1 is not true"},
		{minutely, then(wait(0)), "held none it waits for the watermark"},
		{minutely, then(wait(20 * time.Second)), "held key at steps.0 (window), it entered a window"},
		{minutely, then(wait(time.Hour)), "stopped key at steps.1 (filter), N > 1 is not true"},
		{minutely, func(r *rig) uint64 { r.spend("b", 1, 0); return r.spend("a", 1, time.Hour) }, "late journal at steps.0 (window), it came too late"},
		{"steps: [{window: tumbling, size: 3, aggregate: {N: count()}}]", then(wait(0)), "held key at steps.0 (window), it is row 1 of the 3"},
		{sequence, then(wait(20 * time.Second)), "held key at steps.0 (pattern), an attempt took it that waits for Last"},
		{sequence, then(wait(time.Hour)), "stopped key at steps.0 (pattern), the attempt ran out of time while it waited for Last"},
		{sequence, then(func(r *rig) { r.spend("a", 2, 0); r.wait(time.Hour) }), "stopped key at steps.0 (pattern), it fits a `not` stage"},
		{"steps: [{join: {primary: [], secondary: [{filter: Amount > 1}]}}]", then(wait(0)), "stopped key at steps.0 (join), the secondary path has no row"},
		{"steps: [{lookup: Limits, key: Who, required: true}]", then(wait(0)), "failed event at steps.0 (lookup), the table Limits has no row"},
		{"steps: []\nemit: {once: 1h}", after(func(r *rig) { r.spend("a", 1, 0) }), "suppressed event once holds it back"},
		{"steps: []", func(r *rig) uint64 {
			return r.send("Pay", `{"Shop":"s","Amount":1,"At":"2026-01-01"}`).Receipts[0].ID
		}, "noKey event it has no value for the key, Who"},
		{landmark, after(func(r *rig) { r.must(r.Stop("test", "S")) }), "pending none"},
		{landmark, func(r *rig) uint64 {
			r.must(r.Stop("test", "S"))
			defer func() { r.must(r.Restart("test", "S")) }()
			return r.spend("a", 1, 0)
		}, "missed none the strategy was restarted"},
		{landmark, func(r *rig) uint64 {
			return r.submit(node.Request{History: true}, "Pay", `{"Who":"a","Shop":"s","Amount":1,"At":"2026-01-01"}`).Receipts[0].ID
		}, "history none"},
		{landmark, then(func(r *rig) { r.change(explained) }), "stopped key at steps.1 (filter), N > 5"},
	} {
		r := newRig(t, ruleOf(c.rule))
		got, err := r.Explain(context.Background(), c.act(r), "S", 10)
		r.must(err)
		if e := got.Explanations[0]; !strings.HasPrefix(fmt.Sprintf("%s %s %s", e.Outcome, e.Replay, e.Message), c.want) {
			t.Errorf("%s: got %s %s %s (%s), want %s", c.rule, e.Outcome, e.Replay, e.Message, e.Caveat, c.want)
		}
	}
}

func TestWhatRetentionHasThinnedIsNotExplainedWrongly(t *testing.T) {
	text := ruleOf("steps: [{window: landmark, aggregate: {N: count()}}, {filter: N == 3}]")
	r := newRig(t, strings.Replace(text, "time: At\n", "time: At\nretention: 10d\n", 1))
	r.spend("a", 1, 0)
	r.wait(30 * event.Day)
	silent := r.spend("a", 1, 0)
	r.spend("a", 1, 0)
	got, err := r.Explain(context.Background(), silent, "", 10)
	r.must(err)
	e := got.Explanations[0]
	same(t, "the silence", []any{e.Outcome, e.Replay, len(e.Turns), strings.HasPrefix(e.Caveat, "retention")}, []any{node.Unknown, node.FailedReplay, 0, true})
}

func TestAKeyThatIsNoReferenceIsReplayedAlone(t *testing.T) {
	r := newRig(t, strings.Replace(ruleOf("steps: [{window: sliding, size: 1h, aggregate: {N: count()}}, {filter: N > 5}]"), "from: Pay\nkey: Who", "from: Pay\nkey: Shop", 1))
	r.spend("a", 1, 0)
	r.send("Pay", fmt.Sprintf(`{"Who":"s","Shop":"other","Amount":1,"At":%q}`, r.now())) // It has the key's bytes in another field.
	got, err := r.Explain(context.Background(), r.spend("b", 1, 0), "S", 10)
	r.must(err)
	same(t, "the replay", []any{got.Explanations[0].Replay, got.Explanations[0].Turns[0].Visits[1].Total}, []any{node.KeyReplay, 2})
}
