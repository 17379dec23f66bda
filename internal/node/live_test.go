package node_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"example.com/eddy/internal/agent"
	"example.com/eddy/internal/intake"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/store"
)

type callerFunc func(*agent.Call) error

func (f callerFunc) Call(_ context.Context, call *agent.Call) (node.Answer, error) {
	return node.Answer{}, f(call)
}

// The crash simulation has no goroutines. This has them all, for the race detector too.
func TestALiveNodeLosesNothingWhileItIsOperatedAndClosed(t *testing.T) {
	const starts, senders, each = 4, 4, 25
	const counting = "---\nkind: strategy\nname: %s\nfrom: Payment\nkey: Card\nsteps: [{window: landmark, aggregate: {N: count()}}]\n"
	p := parse(t, strings.TrimSuffix(payments, "---\n")+fmt.Sprintf(counting, "Paused")+fmt.Sprintf(counting, "Emptied")+`---
kind: event
name: Told
fields: {N: int}
---
kind: agent
name: Tell
trigger: Paused
mode: inline
retry: [1ms]
do: [{handler: Tell}, {publish: Told}]
`)
	var tried sync.Map
	r := &rig{t: t, options: node.Options{
		Store: store.Options{FS: vfs.NewMem(), Dir: "data", Small: true}, MaxState: 8 << 10, // So checkpoints are frequent.
		Links: node.Links{Caller: callerFunc(func(call *agent.Call) error {
			if _, again := tried.LoadOrStore(call.ID, true); !again {
				return errDown
			}
			return nil
		})},
	}}
	repeat := func(group *sync.WaitGroup, do func() error) {
		group.Go(func() {
			for range each {
				if err := do(); err != nil {
					t.Error(err)
				}
			}
		})
	}
	for range starts {
		r.open(p)
		var group sync.WaitGroup
		for i := range senders {
			repeat(&group, func() error {
				s := r.submission("Payment", fmt.Sprintf(`{"Card":"c%d","Amount":1}`, i))
				_, err := r.Submit(t.Context(), node.Request{Submissions: []node.Submission{s}, Wait: true})
				return err
			})
		}
		repeat(&group, func() error { return r.Stop("ops", "Paused") })
		repeat(&group, func() error { return r.Continue("ops", "Paused") })
		repeat(&group, func() error { return r.Restart("ops", "Emptied") })
		repeat(&group, func() error { return r.Expire(t.Context()) })
		repeat(&group, func() error { _, err := r.Stats(); return err })
		group.Wait()
		r.must(r.Continue("ops", "Paused"))
		r.must(r.Close())
	}
	r.open(p)
	defer func() { r.must(r.Close()) }()
	for changed := r.Changed(); r.agent("Tell").Done < starts*senders*each; changed = r.Changed() {
		<-changed
	}
	var want []string
	for n := range starts * each {
		want = append(want, strconv.Itoa(n+1))
	}
	got := map[string][]string{}
	for _, told := range r.accepted("Told") {
		got[told.ReferenceValue()] = append(got[told.ReferenceValue()], told.Data[0].String())
	}
	for i := range senders {
		if told := got[fmt.Sprint("c", i)]; !slices.Equal(told, want) {
			t.Errorf("c%d was told %v", i, told)
		}
	}
}

func TestALiveNodeLosesAndRepeatsNothingWhileItIsChanged(t *testing.T) {
	const senders, each = 3, 60
	const template = `
kind: event
name: Payment
fields: {Card: string, Amount: int%s}
---
kind: event
name: Told
fields: {N: int}
---
kind: strategy
name: Counted
from: Payment
key: Card
steps: [{window: sliding, size: %dd, aggregate: {N: count()}}, {filter: N > -%d}]
emit: {fields: {N: N}}
---
kind: agent
name: Tell
trigger: Counted
retry: [1ms, %dh]
do: [{handler: Tell}, {publish: Told}]
`
	// In turn: a threshold, a window, the agent and the event's fields.
	version := func(i int) *project.Project {
		return parse(t, fmt.Sprintf(template, []string{"", ", Fee: int?"}[i/4%2], 1+(i+2)/4, (i+3)/4, 1+(i+1)/4))
	}
	r := &rig{t: t}
	var tried sync.Map
	r.options = node.Options{
		Store: store.Options{FS: vfs.NewMem(), Dir: "data", Small: true}, MaxState: 64 << 10, Rereader: intake.Rereader,
		Caller: callerFunc(func(call *agent.Call) error {
			if _, again := tried.LoadOrStore(call.ID, true); !again {
				return errDown
			}
			return nil
		}),
	}
	r.open(version(0))
	var sending, others sync.WaitGroup
	for i := range senders {
		sending.Go(func() {
			for sent := 0; sent < each; sent++ {
				s := r.submission("Payment", fmt.Sprintf(`{"Card":"c%d","Amount":1}`, i))
				if _, err := r.Submit(t.Context(), node.Request{Submissions: []node.Submission{s}, Wait: true}); errors.Is(err, node.ErrChanged) {
					sent--
				} else if err != nil {
					t.Error(err)
				}
			}
		})
	}
	var sent atomic.Bool
	meanwhile := func(atLeast int, do func(i int) error) {
		others.Go(func() {
			for i := 1; i <= atLeast || !sent.Load(); i++ {
				if err := do(i); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	meanwhile(8, func(i int) error {
		_, err := r.Apply(t.Context(), node.Change{Project: version(i), Links: r.options.Links})
		return err
	})
	meanwhile(1, func(i int) error { _, err := r.Plan(version(i)); return err })
	meanwhile(1, func(int) error { _, err := r.Stats(); return cmp.Or(err, r.Expire(t.Context())) })
	meanwhile(1, func(int) error {
		alerts := r.accepted("Counted")
		if len(alerts) == 0 {
			return nil
		}
		_, err := r.Explain(t.Context(), alerts[len(alerts)-1].ID, "", 10)
		return err
	})
	sending.Wait()
	sent.Store(true)
	others.Wait()
	last := r.Project()
	r.must(r.Close())
	r.open(last)
	defer func() { r.must(r.Close()) }()
	for changed := r.Changed(); r.agent("Tell").Pending > 0; changed = r.Changed() {
		<-changed
	}
	next := map[string]int{}
	for _, told := range r.accepted("Told") {
		next[told.ReferenceValue()]++
		same(t, told.ReferenceValue(), told.Data[0].String(), next[told.ReferenceValue()])
	}
	same(t, "the counts", next, map[string]int{"c0": each, "c1": each, "c2": each})
}
