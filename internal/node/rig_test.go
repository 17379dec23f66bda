package node_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"example.com/eddy/event"
	"example.com/eddy/internal/agent"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/intake"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/store"
)

// rig is a node on a simulated clock, with its disk in memory.
type rig struct {
	*node.Node
	t       *testing.T
	options node.Options
	// answer decides the calls of agents. Without it they succeed.
	answer func(*agent.Call) (node.Answer, error)
	calls  []*agent.Call
}

var errDown = errors.New("the service is down")

func parse(t testing.TB, text string) *project.Project {
	t.Helper()
	p, mistakes := project.Parse("project.yaml", []byte(text))
	if len(mistakes) > 0 {
		t.Fatal(mistakes)
	}
	return p
}

func newRig(t *testing.T, text string, configure ...func(*node.Options)) *rig {
	r := &rig{t: t}
	r.options = node.Options{
		Store: store.Options{FS: vfs.NewCrashableMem(), Dir: "data", Small: true}, Caller: r,
		Simulation: &node.Simulation{Now: engine.Epoch}, Rereader: intake.Rereader,
	}
	for _, f := range configure {
		f(&r.options)
	}
	r.open(parse(t, text))
	t.Cleanup(func() { r.must(r.Close()) })
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) open(p *project.Project) {
	r.t.Helper()
	n, err := node.Open(p, r.options)
	r.must(err)
	r.Node = n
}

// openStored starts with the project that the disk has.
func (r *rig) openStored() {
	r.t.Helper()
	n, err := node.OpenWith(r.options, func(n *node.Node) (node.Change, error) {
		texts, err := n.Texts(n.Edition().Revision)
		p, _ := r.Project().With(texts)
		return node.Change{Project: p, Links: r.options.Links}, err
	})
	r.must(err)
	r.Node = n
}

// change stops the node, and starts it with another project.
func (r *rig) change(text string) {
	r.t.Helper()
	r.must(r.Close())
	r.open(parse(r.t, text))
}

// crash cuts the power, and starts again with that project.
func (r *rig) crash(text string) {
	r.t.Helper()
	left := r.options.Store.FS.(*vfs.MemFS).CrashClone(vfs.CrashCloneCfg{})
	r.must(r.Close())
	r.options.Store.FS = left
	r.open(parse(r.t, text))
}

func (r *rig) Call(_ context.Context, call *agent.Call) (node.Answer, error) {
	if r.calls = append(r.calls, call); r.answer != nil {
		return r.answer(call)
	}
	return node.Answer{}, nil
}

func (r *rig) now() event.Time { return r.options.Simulation.Now }

func (r *rig) wait(d time.Duration) {
	r.t.Helper()
	r.must(r.AdvanceClock(r.now().Add(d)))
}

func (r *rig) submission(name, payload string) node.Submission {
	d := r.Definition(name)
	s := node.Submission{Event: event.Event{Definition: d, Time: node.NoTime}, Raw: []byte(payload)}
	row := make([]event.Value, len(d.Fields))
	if err := codec.NewDecoder(d.Payload(), d.Zone).JSON(s.Raw, row); err != nil {
		s.Problems = []string{err.Error()}
	} else {
		s.Event.Data, s.Event.Time = row, d.TimeOf(row, node.NoTime)
	}
	return s
}

func (r *rig) submit(request node.Request, name string, payloads ...string) *node.Result {
	r.t.Helper()
	for _, payload := range payloads {
		request.Submissions = append(request.Submissions, r.submission(name, payload))
	}
	result, err := r.Submit(context.Background(), request)
	r.must(err)
	return result
}

func (r *rig) send(name string, payloads ...string) *node.Result {
	r.t.Helper()
	return r.submit(node.Request{Wait: true}, name, payloads...)
}

func (r *rig) setLimit(payload string) {
	r.t.Helper()
	t, err := r.Table("Limits")
	r.must(err)
	row := make([]event.Value, len(t.Schema))
	r.must(codec.NewDecoder(t.Schema, nil).JSON([]byte(payload), row))
	_, err = r.WriteRows("test", t, [][]event.Value{row}, node.UpsertRows)
	r.must(err)
}

func (r *rig) search(q node.Query) (found []*node.Stored) {
	r.t.Helper()
	r.must(r.Search(context.Background(), q, func(s *node.Stored, _ uint64) bool { found = append(found, s); return true }))
	return found
}

func (r *rig) accepted(name string) []*node.Stored {
	r.t.Helper()
	q := node.Everything()
	q.Name, q.Status = name, new(event.Accepted)
	return r.search(q)
}

// expect compares one field of all the accepted events of a name.
func (r *rig) expect(name, field string, want ...string) {
	r.t.Helper()
	var got []string
	for _, s := range r.accepted(name) {
		got = append(got, s.Data[s.Definition.Fields.Index(field)].String())
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("%s.%s is %q, want %q", name, field, got, want)
	}
}

func (r *rig) stats() *node.Stats {
	r.t.Helper()
	stats, err := r.Stats()
	r.must(err)
	return stats
}

func (r *rig) strategy(name string) node.StrategyStats {
	all := r.stats().Strategies
	return all[slices.IndexFunc(all, func(s node.StrategyStats) bool { return s.Name == name })]
}

func (r *rig) agent(name string) node.AgentCounts {
	all := r.stats().Agents
	return all[slices.IndexFunc(all, func(a node.AgentStats) bool { return a.Name == name })].AgentCounts
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprintf("%+v", got) != fmt.Sprintf("%+v", want) {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}
