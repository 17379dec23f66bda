package node_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/strategy"
)

var explainSeeds = flag.Uint64("explain-seeds", 8, "how many histories to explain")

const explained = `
kind: event
name: Pay
time: At
reference: Who
fields: {Who: "string?", Shop: string, Amount: int, At: time}
---
kind: table
name: Limits
key: Who
fields: {Who: string, Limit: int}
`

// A drawnRule's windows have the aggregates SumN and CountN, and its emit gives the key alone or the whole row.
type drawnRule struct {
	name, from, key, head, emit string
	steps                       []string
	least                       int
}

func (d *drawnRule) yaml() string {
	return fmt.Sprintf("---\nkind: strategy\nname: %s\nfrom: %s\nkey: %s\n%ssteps:\n  - %s\n  - filter: Amount%s >= %d\n%s",
		d.name, d.from, d.key, d.head, strings.Join(d.steps, "\n  - "), d.name, d.least, d.emit)
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// drawSteps ends with a field Amount+name, which is what a rule that reads this one adds up.
func (d *drawnRule) drawSteps(r *rand.Rand, amount string) {
	window := func(n int, kinds ...string) string {
		return fmt.Sprintf("{window: %s, aggregate: {Sum%s%d: sum(%s), Count%[2]s%[3]d: count()}}", oneOf(r, kinds...), d.name, n, amount)
	}
	rows := []string{"sliding, size: 40s", "sliding, size: 3", "sliding, size: 25s, excludeCurrent: true", "sliding, size: 2, excludeCurrent: true",
		"landmark, reset: " + amount + " > 7", "landmark, excludeCurrent: true"}
	summaries := []string{"tumbling, size: 3", "tumbling, size: 30s", "tumbling, size: 20s, align: first", "hopping, size: 40s, every: 20s", "session, gap: 12s"}
	if d.from == "Pay" {
		rows, summaries = append(rows, "sliding, size: 1m, by: [Shop]"), append(summaries, "tumbling, size: 1m, by: [Shop]")
	}
	d.steps = nil
	if r.IntN(3) == 0 {
		d.steps = append(d.steps, "filter: "+amount+" != 2")
	}
	if r.IntN(3) == 0 && d.from == "Pay" {
		d.steps = append(d.steps, "{lookup: Limits, key: Who, as: L}", "filter: Amount >= (L.Limit ?? 0)")
	}
	switch r.IntN(7) {
	case 0:
		d.steps = append(d.steps, fmt.Sprintf("{pattern: [{when: %s > 4}, {when: %[1]s < 5, times: 2}%s], within: 40s}", amount, oneOf(r, "", ", {not: "+amount+" == 9}")))
	case 1:
		d.steps = append(d.steps, fmt.Sprintf("{join: {primary: [], secondary: [{filter: %s > 5}]}, take: {Big%s: %[1]s}%[3]s}", amount, d.name, oneOf(r, "", ", keep: 2", ", keep: 30s")))
	}
	for n := range 1 + r.IntN(2) {
		if r.IntN(2) == 0 {
			d.steps = append(d.steps, window(n, rows...))
			continue
		}
		d.steps, amount = append(d.steps, window(n, summaries...)), fmt.Sprintf("Sum%s%d", d.name, n)
		rows, summaries = rows[:4], summaries[:5]
	}
	last := d.steps[len(d.steps)-1]
	last = last[strings.Index(last, "{Sum")+1:]
	result, _, _ := strings.Cut(last, ":")
	d.steps = append(d.steps, fmt.Sprintf("let: {Amount%s: %s}", d.name, result))
}

func drawRule(r *rand.Rand, name, from, amount string) *drawnRule {
	d := &drawnRule{name: name, from: from, key: "Who", least: r.IntN(15)}
	if from == "Pay" && name != "A" {
		d.key = oneOf(r, "Who", "Who", "Shop", "[Shop, Who]")
	}
	d.head = oneOf(r, "", "", "lateness: 20s\n", "ordered: true\n", "time: arrival\n", "forget: 45s\n")
	if name != "A" {
		d.head += oneOf(r, "", "", "shadow: true\n")
	}
	d.emit = fmt.Sprintf("emit: {%s}\n", oneOf(r, "", "once: 30s", "fields: {Seen: 'true'}"))
	if name == "A" {
		d.emit = fmt.Sprintf("emit: {fields: {Who: Who, AmountA: AmountA}%s}\n", oneOf(r, "", ", once: 15s"))
	}
	d.drawSteps(r, amount)
	return d
}

// drawHistory runs three rules, of which C reads A, through stragglers, table writes, edits and operators' actions.
func drawHistory(t *testing.T, r *rand.Rand) *rig {
	rules := []*drawnRule{drawRule(r, "A", "Pay", "Amount"), drawRule(r, "B", "Pay", "Amount"), drawRule(r, "C", "A", "AmountA")}
	text := func() string { return explained + rules[0].yaml() + rules[1].yaml() + rules[2].yaml() }
	n := newRig(t, text())
	t.Log(text())
	behind, straggling, eventful := oneOf(r, 0, 0, 48*time.Hour), r.IntN(2) == 0, r.IntN(3) > 0
	for range 120 {
		n.wait(time.Duration(r.IntN(6000)) * time.Millisecond)
		rule := oneOf(r, rules...)
		switch roll := r.IntN(100); {
		case roll < 6:
			n.setLimit(fmt.Sprintf(`{"Who":"w%d","Limit":%d}`, r.IntN(3), r.IntN(5)))
		case roll < 10 && eventful:
			if rule.least = r.IntN(15); r.IntN(2) == 0 {
				rule.drawSteps(r, map[string]string{"Pay": "Amount", "A": "AmountA"}[rule.from])
			}
			revision, err := n.Apply(context.Background(), node.Change{Project: parse(t, text()), Links: n.options.Links})
			n.must(err)
			t.Logf("%+v\n%s", revision, rule.yaml())
		case roll < 11 && eventful:
			n.must(oneOf(r, n.Restart, n.Stop)("test", rule.name))
			t.Log("stopped or restarted", rule.name, "at", n.Head())
		case roll < 20:
			n.must(n.Continue("test", rule.name))
		default:
			at := n.now().Add(-behind)
			if straggling && r.IntN(8) == 0 {
				at = at.Add(-time.Duration(r.IntN(70)) * time.Second)
			}
			s := n.submission("Pay", fmt.Sprintf(`{"Who":%s,"Shop":"s%d","Amount":%d,"At":%q}`, oneOf(r, `"w0"`, `"w1"`, `"w2"`, `"w0"`, `"w1"`, "null"), r.IntN(2), r.IntN(10), at))
			if r.IntN(10) == 0 {
				s.Event.Header = &event.Header{Reference: event.StringValue(oneOf(r, "w0", "other"))}
			}
			_, err := n.Submit(context.Background(), node.Request{Submissions: []node.Submission{s}})
			n.must(err)
		}
	}
	n.wait(oneOf(r, time.Second, time.Hour))
	return n
}

func field(row strategy.Row, prefix string) event.Value {
	for i, f := range slices.Backward(row.Fields) {
		if strings.HasPrefix(f.Name, prefix) {
			return row.Values[i]
		}
	}
	return event.Value{}
}

// addsUp holds each window's aggregates against the events that it lists, as the journal has them.
func addsUp(t *testing.T, n *rig, e *node.Explanation) (windows int) {
	for _, turn := range e.Turns {
		for _, v := range turn.Visits {
			if v.Kind != "window" || v.Result != strategy.Passed {
				continue
			}
			sum := int64(0)
			for _, m := range v.Members {
				amount := field(m.Row, "Amount")
				if amount.IsNull() {
					amount = field(m.Row, "Sum")
				} else if m.EventID != 0 {
					stored, err := n.Event(m.EventID)
					n.must(err)
					same(t, "a member's amount", amount, field(strategy.Row{Fields: stored.Definition.Fields, Values: stored.Data}, "Amount"))
				}
				if b := v.Window.Bounds; b != nil && (m.Time < b.Start || m.Time > b.End) {
					t.Errorf("a member of %s lies outside %v", m.Time, b)
				}
				sum += amount.Int()
			}
			same(t, "the sum and count", []any{field(v.Row, "Sum"), field(v.Row, "Count")}, []any{sum, len(v.Members)})
			windows++
		}
	}
	return windows
}

func TestExplanationsAddUpToTheirAlerts(t *testing.T) {
	ways, windows := map[string]int{}, 0
	for seed := range *explainSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 5))
			n := drawHistory(t, r)
			shadows := node.Everything()
			shadows.Shadow = true
			all := append(n.search(node.Everything()), n.search(shadows)...)
			for range 25 {
				subject := oneOf(r, all...)
				got, err := n.Explain(context.Background(), subject.ID, "", 1000)
				n.must(err)
				for _, e := range append(got.Explanations, got.Alert) {
					if e == nil {
						continue
					}
					ways[string(e.Replay)]++
					ways[string(e.Outcome)]++
					if e.Replay == node.FailedReplay && !strings.HasPrefix(e.Caveat, "it was still held when a change warmed") {
						t.Errorf("event %d in %s (alert: %t): %s", subject.ID, e.Strategy, e == got.Alert, e.Caveat)
					}
					if windows += addsUp(t, n, e); e == got.Alert && e.Replay != node.FailedReplay {
						emitted := func(v strategy.Visit) bool {
							return v.Result == strategy.Emitted && slices.EqualFunc(v.Row.Values, subject.Data, event.Value.Equal)
						}
						same(t, "the alert is shown", slices.ContainsFunc(e.Turns[0].Visits, emitted), true)
					}
					if e.Replay == node.KeyReplay || e.Replay == node.EventReplay {
						wide, err := n.ExplainFromTheBeginning(subject, e.Strategy, e == got.Alert)
						n.must(err)
						if a, b := describeTurns(e), describeTurns(wide); a != b {
							t.Errorf("event %d in %s (alert: %t): its %s gives\n%s\nand the whole journal\n%s", subject.ID, e.Strategy, e == got.Alert, e.Replay, a, b)
						}
					}
				}
			}
		})
	}
	t.Log(ways, windows)
	for _, way := range []string{"event", "key", "journal", "emitted", "stopped", "suppressed", "held", "noKey"} {
		if ways[way] == 0 || windows == 0 {
			t.Errorf("no explanation was %s", way)
		}
	}
}

func describeTurns(e *node.Explanation) string {
	text := fmt.Sprintln(e.Outcome, e.Version, e.Message, e.Emitted)
	for _, turn := range e.Turns {
		for _, v := range turn.Visits {
			text += fmt.Sprintln(turn.Cause, turn.Time, v.Path, v.Result, v.Late, v.Row.Values, v.Total)
			for _, m := range v.Members {
				text += fmt.Sprint(" ", m.EventID)
			}
			if v.Window != nil {
				text += fmt.Sprintln(v.Window.Bounds)
			}
		}
	}
	return text
}
