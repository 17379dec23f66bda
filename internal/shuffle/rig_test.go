package shuffle_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
	"example.com/eddy/internal/intake"
	"example.com/eddy/internal/mesh"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/partition"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/shuffle"
	"example.com/eddy/internal/store"
)

// A rig is a cluster in one process, on a clock that passes only when all wait.
type rig struct {
	t       *testing.T
	first   string
	network mesh.Loopback
	mu      sync.Mutex
	parts   []*part
	links   node.Links
}

type part struct {
	*shuffle.Shuffle
	mesh *mesh.Mesh
	node *node.Node
	disk *vfs.MemFS
}

func newRig(t *testing.T, count int, text string, backlogged ...string) *rig {
	r := &rig{t: t, first: text, parts: make([]*part, count), links: node.Links{Backlogged: backlogged}}
	for own := range count {
		r.open(own, vfs.NewCrashableMem())
	}
	t.Cleanup(func() {
		for own := range count {
			r.stop(own)
		}
	})
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func assemble(definitions []project.Definition) (*project.Project, error) {
	p, mistakes := new(project.Project).With(definitions)
	if len(mistakes) > 0 {
		return nil, mistakes
	}
	return p, nil
}

func (r *rig) parse(text string) *project.Project {
	r.t.Helper()
	p, mistakes := project.Parse("project.yaml", []byte(text))
	if len(mistakes) > 0 {
		r.t.Fatal(mistakes)
	}
	return p
}

// problems fails a test on whatever a partition logs as an error.
type problems struct{ t *testing.T }

func (p problems) Write(b []byte) (int, error) {
	p.t.Errorf("%s", b)
	return len(b), nil
}

func (r *rig) open(own int, disk *vfs.MemFS) {
	r.t.Helper()
	p := &part{disk: disk, mesh: mesh.New(partition.Place{Own: own, Others: len(r.parts) - 1}, r.network.From(own))}
	log := slog.New(slog.NewTextHandler(problems{r.t}, &slog.HandlerOptions{Level: slog.LevelError}))
	p.Shuffle = shuffle.New(p.mesh, shuffle.Options{Log: log, Assemble: assemble, Apply: func(ctx context.Context, c node.Change) (*node.Revision, error) {
		c.Links, c.Ready = r.links, func() error { time.Sleep(time.Duration(own) * 30 * time.Millisecond); return nil } // No two change at once.
		return p.node.Apply(ctx, c)
	}})
	var err error
	p.node, err = node.OpenWith(node.Options{
		Store: store.Options{FS: disk, Dir: "data", Small: true}, Log: log, Place: p.mesh.Place, Abroad: p.Abroad, Rereader: intake.Rereader,
	}, func(n *node.Node) (c node.Change, err error) {
		if c.Author = "eddy"; own == partition.Leader && n.Edition().Revision == 0 {
			c.Project = r.parse(r.first)
		} else {
			c, err = p.Beginning(r.t.Context(), n)
		}
		c.Links = r.links
		return c, err
	})
	r.must(err)
	p.Start(p.node)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.parts[own] = p
	r.network.Set(own, p.mesh)
}

func (r *rig) part(own int) *part {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.parts[own]
}

// stop returns the disk as a crash would have left it, as of when the others last heard from it.
func (r *rig) stop(own int) *vfs.MemFS {
	p := r.part(own)
	r.network.Set(own, nil)
	p.mesh.Close()
	left := p.disk.CrashClone(vfs.CrashCloneCfg{})
	p.Close()
	r.must(p.node.Close())
	return left
}

// send is as a sender that tries again, and does not give up.
func (r *rig) send(through int, name, body string) *node.Result {
	for {
		p := r.part(through % len(r.parts))
		submissions, err := intake.For(p.node)().Payloads(name, []byte(body), codec.Dialect{}, intake.Sender{})
		r.must(err)
		result, err := p.Submit(r.t.Context(), node.Request{Submissions: submissions, Wait: true})
		if !errors.Is(err, node.ErrClosed) && !errors.Is(err, node.ErrChanged) {
			r.must(err)
			return result
		}
		time.Sleep(time.Second)
	}
}

func (r *rig) apply(text string) error {
	_, err := r.part(0).Lead(r.t.Context(), node.Change{Project: r.parse(text), Author: "author"})
	return err
}

func (r *rig) settle() { r.must(r.part(0).Settle(r.t.Context())) }

func (r *rig) writeRows(table, body string) {
	n := r.part(0).node
	t, err := n.Table(table)
	r.must(err)
	rows, err := intake.Rows(n.Project().Table(table), []byte(body), codec.Dialect{}, false)
	r.must(err)
	r.settle()
	_, err = n.WriteRows("operator", t, rows, node.UpsertRows)
	r.must(err)
	r.settle()
}

// advance goes down a chain of up to three strategies.
func (r *rig) advance(to event.Time) {
	for range 3 {
		r.settle()
		for own := range r.parts {
			r.must(r.part(own).node.Advance("operator", "", to))
		}
	}
	r.settle()
}

func (r *rig) each(name string, visit func(p *part, s *node.Stored)) {
	q := node.Everything()
	q.Name, q.Status = name, new(event.Accepted)
	for own := range r.parts {
		r.must(r.part(own).node.Search(r.t.Context(), q, func(s *node.Stored, _ uint64) bool { visit(r.part(own), s); return true }))
	}
}

// data returns that of the accepted events of some names, sorted.
func (r *rig) data(names ...string) (all []string) {
	for _, name := range names {
		r.each(name, func(_ *part, s *node.Stored) {
			all = append(all, name+string(codec.NewEncoder(s.Definition.Fields).AppendJSON(nil, s.Data)))
		})
	}
	slices.Sort(all)
	return all
}

func (r *rig) stats() (sum *node.Stats) {
	for own := range r.parts {
		stats, err := r.part(own).node.Stats()
		if r.must(err); sum == nil {
			sum = stats
		} else {
			sum.Add(stats)
		}
	}
	return sum
}

// totals returns those that must not depend on the number of partitions.
func (r *rig) totals() string {
	var text strings.Builder
	stats := r.stats()
	for _, s := range stats.Strategies {
		fmt.Fprintln(&text, s.Name, "offered", s.Offered, "done", s.Done, "lag", s.Lag, "missed", s.Missed, "emitted", s.Emitted, s.Outcomes)
	}
	for _, a := range stats.Agents {
		fmt.Fprintln(&text, a)
	}
	return text.String()
}

func same(t *testing.T, got, want []string) {
	t.Helper()
	if len(want) == 0 {
		t.Error("nothing is expected, so this proves nothing")
	}
	without := func(a, b []string) []string {
		a = slices.DeleteFunc(slices.Clone(a), func(s string) bool { _, found := slices.BinarySearch(b, s); return found })
		return a[:min(len(a), 8)]
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %d, and want %d. Too many: %q\nLacking: %q", len(got), len(want), without(got, want), without(want, got))
	}
}
