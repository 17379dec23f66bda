package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/eddy/internal/mesh"
	"example.com/eddy/internal/partition"
	"example.com/eddy/internal/store"
)

func newDividedRig(t *testing.T, partitions int) *rig {
	r := newRig(t)
	r.config.Partitions = partitions
	return r
}

// settled waits until just these members have the partitions, and no copies but those that they need.
func (r *rig) settled(members ...*testMember) (s Survey) {
	r.Helper()
	eventually(r.T, "the cluster to settle", func() bool {
		s = members[0].Survey(r.Context())
		return len(s.Nodes) == len(members) && !slices.ContainsFunc(s.Partitions, func(p PartitionStatus) bool { return !p.Settled || len(p.Others) > 0 }) &&
			!slices.ContainsFunc(members, func(m *testMember) bool { return !m.whole(m.now()) })
	})
	for _, m := range members {
		for p, where := range s.Partitions {
			_, err := os.Stat(copyDir(m.Dir, p))
			if needed := where.Owner.URL == m.URL || where.Standby != nil && where.Standby.URL == m.URL; needed != (err == nil) {
				r.Fatalf("%s has a copy of partition %d: %t, want %t", m.URL, p, err == nil, needed)
			}
		}
	}
	return s
}

// writeAll adds a line to every partition, with its number, and compares what they then have.
func (m *testMember) writeAll(lines ...string) {
	m.t.Helper()
	ins := map[int]string{}
	for p := range m.Partitions {
		ins[p] = fmt.Sprint(lines[len(lines)-1], p)
	}
	outsider := &notebook{mesh: mesh.New(partition.Place{Own: -1, Others: m.Partitions - 1}, m.Member)}
	for p, result := range outsider.define().Each(m.t.Context(), ins) {
		if want := strings.Join(lines, fmt.Sprint(p, " ")) + fmt.Sprint(p, "; ", ins[p]); result.Err != nil || result.Out != want {
			m.t.Fatalf("partition %d has %q (%v), want %q", p, result.Out, result.Err, want)
		}
	}
}

func TestPartitionsSpreadOverNodesThatJoinAndLeave(t *testing.T) {
	r := newDividedRig(t, 6)
	first := r.join(t.TempDir())
	r.settled(first)
	first.writeAll("a")
	second := r.join(t.TempDir())
	before := r.settled(first, second)
	second.writeAll("a", "b")

	third := r.join(t.TempDir())
	after, moved := r.settled(first, second, third), 0
	for p, now := range after.Partitions {
		if now.Owner.URL == third.URL {
			moved++
		} else if was := before.Partitions[p]; now.Owner.URL != was.Owner.URL || now.Term != was.Term {
			t.Errorf("partition %d was to stay, and has been disturbed", p)
		}
	}
	if moved != 2 {
		t.Errorf("the third node has %d partitions", moved)
	}
	third.writeAll("a", "b", "c")

	must(t, first.Close())
	second.writeAll("a", "b", "c", "d") // It waits for the takeovers.
	r.settled(second, third)
	must(t, errors.Join(second.Close(), third.Close()))
	again := r.join(first.Dir)
	r.settled(again)
	again.writeAll("a", "b", "c", "d", "e")
}

func TestOnePartitionIsFencedAlone(t *testing.T) {
	r := newDividedRig(t, 3)
	m := r.join(t.TempDir())
	before := r.settled(m)
	usurper, err := beginTerm(t.Context(), m.topics.lane(1))
	must(t, err)
	defer usurper.close()
	if _, err := m.leader().add.At(t.Context(), 1, "lost"); err == nil {
		t.Fatal("it has acknowledged a commit")
	}
	eventually(t, "another term", func() bool { return m.now().roster.Partitions[1].Term > before.Partitions[1].Term })
	after := r.settled(m)
	m.writeAll("a")
	if after.Partitions[0].Term != before.Partitions[0].Term || after.Partitions[2].Term != before.Partitions[2].Term {
		t.Error("the others have been disturbed")
	}
}

func TestAClusterKeepsItsNumberOfPartitions(t *testing.T) {
	r := newDividedRig(t, 3)
	r.join(t.TempDir())
	r.config.Partitions = 4
	if _, err := r.tryJoin(t.TempDir()); err == nil || !strings.Contains(err.Error(), "has 3 partitions for good, not 4") {
		t.Error(err)
	}
	r.config.Partitions = 0
	if m := r.join(t.TempDir()); m.Partitions != 3 {
		t.Error("a node that was not told counts", m.Partitions)
	}
}

func TestPartitionsOpenIndependentlyAndAStopEndsThat(t *testing.T) {
	r := newDividedRig(t, 3)
	var waiting atomic.Int32
	r.opening = func(ctx context.Context, place partition.Place) error {
		if place.Own == partition.Leader {
			return nil
		}
		waiting.Add(1)
		<-ctx.Done()
		return errors.New("it has given up")
	}
	m := r.join(t.TempDir())
	m.write("a")
	eventually(t, "the others to be opening", func() bool { return waiting.Load() == 2 })
	if status := m.call("GET /readyz").Code; status != http.StatusServiceUnavailable {
		t.Error("/readyz gives", status)
	}
	if s := m.Survey(t.Context()); s.Partitions[0].Owner.State != Running || s.Partitions[2].Owner.State != Recovering {
		t.Errorf("%+v, %+v", s.Partitions[0].Owner, s.Partitions[2].Owner)
	}
	must(t, m.Close())
}

func (m *testMember) call(call string, headers ...string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(call, " ")
	request, w := httptest.NewRequestWithContext(m.t.Context(), method, path, nil), httptest.NewRecorder()
	for header := range slices.Chunk(headers, 2) {
		request.Header.Set(header[0], header[1])
	}
	m.ServeHTTP(w, request)
	return w
}

func TestEventsWithATokenAreTakenWhereTheyArriveAndAllElseByTheLeader(t *testing.T) {
	r := newDividedRig(t, 2)
	members := []*testMember{r.join(t.TempDir()), r.join(t.TempDir()), r.join(t.TempDir())}
	s := r.settled(members...)
	for _, m := range members {
		own := fmt.Sprint(point(s.Partitions[1].Owner.URL == m.URL))
		for call, want := range map[string]string{
			"POST /v1/events": own, "POST /v1/streams/Payment": own, "GET /v1/events": "0", "POST /v1/streams/Payment/more": "0", "POST /v1/changes": "0",
		} {
			if got := m.call(call, "Authorization", "Bearer token").Header().Get(partitionHeader); got != want {
				t.Errorf("%s is answered by partition %q, want %s", call, got, want)
			}
			if got := m.call(call).Header().Get(partitionHeader); got != "0" {
				t.Errorf("%s without a token is answered by partition %q", call, got)
			}
		}
		if status := m.call("GET /readyz").Code; status != http.StatusOK {
			t.Error("/readyz gives", status)
		}
	}
}

func TestNoPartitionStartsBeforeAllHaveBeenImported(t *testing.T) {
	r := newDividedRig(t, 0)
	data := t.TempDir()
	for _, p := range []int{0, 2} {
		r.alone(copyDir(data, p), fmt.Sprint("a", p))
	}
	wantError(t, Import(t.Context(), r.config, data), "partition-1 is missing")
	r.alone(copyDir(data, 1), "a1")

	// One is cut short when it has written only partition 1.
	r.config.Name, r.config.Partitions = DefaultName, 3
	topics, err := openTopics(t.Context(), r.config)
	must(t, err)
	defer topics.close()
	for p, step := range []func(*seed, context.Context) error{(*seed).announce, (*seed).sow} {
		s := &seed{lane: topics.lane(p)}
		s.store, err = store.Open(store.Options{Dir: copyDir(data, p)})
		must(t, errors.Join(err, s.fence(t.Context()), step(s, t.Context()), s.close()))
	}
	m := r.join(t.TempDir())
	eventually(t, "all to wait", func() bool {
		return !slices.ContainsFunc(m.seats, func(s *seat) bool { return s.problem() != errImporting.Error() })
	})

	other := t.TempDir()
	for p := range 3 {
		r.alone(copyDir(other, p), "x", "y")
	}
	wantError(t, Import(t.Context(), r.config, other), "has data already")
	must(t, Import(t.Context(), r.config, data))
	r.settled(m)
	m.writeAll("a", "b")
	wantError(t, Import(t.Context(), r.config, data), "has data already")
}

func TestAFolderThatIsRefusedCanStillBeImported(t *testing.T) {
	r := newDividedRig(t, 0)
	data := t.TempDir()
	r.alone(data, "a")
	_, err := r.tryJoin(data)
	wantError(t, err, "eddy cluster import")
	must(t, Import(t.Context(), r.config, data))
	r.join(t.TempDir()).has("a; a")
}

func TestANodesFolderThatLacksPartitionsIsNotImported(t *testing.T) {
	r := newDividedRig(t, 2)
	m := r.join(t.TempDir())
	r.settled(m)
	m.writeAll("a")
	must(t, errors.Join(m.Close(), os.RemoveAll(copyDir(m.Dir, 1))))
	r.config.Name, r.config.Partitions = "other", 0
	wantError(t, Import(t.Context(), r.config, m.Dir), "needs all 2 partitions")
}

func TestACopyThatIsNotNeededIsKeptIfItHasGoneAnotherWay(t *testing.T) {
	r := newRig(t)
	stray := r.visit(t.TempDir(), "; ", "a")
	owner, standby := r.join(t.TempDir()), r.join(t.TempDir())
	r.settled(owner, standby)
	r.alone(copyDir(stray.Dir, 0), "x")
	stray = r.join(stray.Dir)
	eventually(t, "it to look at its copy", func() bool { return len(stray.now().roster.Members) == 3 })
	owner.write("b")
	<-stray.Done()
	if err := stray.Close(); !errors.Is(err, store.ErrDiverged) || !stray.seats[0].copy.exists() {
		t.Fatal(err)
	}
}
