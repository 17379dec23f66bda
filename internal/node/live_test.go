package node_test

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"example.com/eddy/internal/agent"
	"example.com/eddy/internal/node"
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
