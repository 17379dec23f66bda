package registry

import (
	"context"
	"errors"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"example.com/eddy/internal/node"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/store"
)

var maker = Request{By: node.Token{Name: "maker", Role: node.Author}, Comment: "why"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start opens a registry whose changes warm until they are cut short, if slow.
func start(t *testing.T, disk vfs.FS, slow bool) (r *Registry, stop func()) {
	p, _ := project.Parse("p.yaml", []byte("{kind: event, name: E, fields: {A: int}}"))
	n, err := node.Open(p, node.Options{Store: store.Options{FS: disk, Dir: "data", Small: true}})
	must(t, err)
	r = New(n, Options{Apply: func(ctx context.Context, c node.Change) (*node.Revision, error) {
		if slow {
			<-ctx.Done()
		}
		return n.Apply(ctx, c)
	}})
	must(t, r.Start())
	return r, func() { r.Close(); must(t, n.Close()) }
}

var counting = []Proposal{
	{Kind: "strategy", Name: "S", Source: "{kind: strategy, name: S, from: E, steps: [{window: sliding, size: 1d, aggregate: {N: count()}}]}"},
	{Kind: "table", Name: "T", Source: "{kind: table, name: T, key: A, fields: {A: int}, file: t.csv}", Rows: "\n{\"A\":7}\n"},
}

func TestAChangeThatIsCutShortResumes(t *testing.T) {
	disk := vfs.NewCrashableMem()
	r, stop := start(t, disk, true)
	c, err := r.Submit(t.Context(), maker, counting)
	must(t, err)
	crashed := disk.CrashClone(vfs.CrashCloneCfg{})
	if w := r.Warming(); w == nil || len(w.Strategies) != 1 || r.node.Project().Strategy("S") != nil {
		t.Errorf("it should be warming, and not live: %v", w)
	}
	stop()
	for _, disk := range []vfs.FS{disk, crashed} {
		r, stop := start(t, disk, false)
		c, err := r.Await(t.Context(), c.ID)
		must(t, err)
		if p := r.node.Project(); c.State != Applied || p.Strategy("S") == nil || len(p.Table("T").Rows) != 1 {
			t.Errorf("after a start, it is %s: %s", c.State, c.Error)
		}
		stop()
	}
}

func TestAWarmingKeepsOthersOutUntilItIsCancelled(t *testing.T) {
	r, stop := start(t, vfs.NewMem(), true)
	defer stop()
	c, err := r.Submit(t.Context(), maker, counting)
	must(t, err)
	if _, err := r.Submit(t.Context(), maker, counting[1:]); !errors.Is(err, node.ErrConflict) {
		t.Errorf("a second change got %v", err)
	}
	c, err = r.Cancel(t.Context(), maker.By, c.ID)
	must(t, err)
	if c.State != Cancelled || c.EndedBy != "maker" || r.node.Project().Strategy("S") != nil {
		t.Errorf("it is %s by %q", c.State, c.EndedBy)
	}
	_, err = r.Submit(t.Context(), maker, counting)
	must(t, err)
}
