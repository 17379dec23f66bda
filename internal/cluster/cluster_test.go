package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/eddy/event"
	"example.com/eddy/internal/mesh"
	"example.com/eddy/internal/partition"
	"example.com/eddy/internal/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for tick, deadline := time.Tick(5*time.Millisecond), time.After(time.Minute); !holds(); {
		select {
		case <-tick:
		case <-deadline:
			t.Fatal("gave up waiting for " + what)
		}
	}
}

// notebook is an owner that appends what is posted to its journal, and answers with all of that.
type notebook struct {
	mu      sync.Mutex
	store   *store.Store
	replica store.Replica
	mesh    *mesh.Mesh
	add     *mesh.Call[string, string]
	done    chan struct{}
	err     error
	// flooded says that an endless answer has been cut off.
	flooded atomic.Bool
}

func (n *notebook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/refuse" { // As the API does, before it has read the body.
		w.Header().Set("Content-Length", "0")
		w.WriteHeader(http.StatusForbidden)
		_ = http.NewResponseController(w).Flush()
		_, _ = io.Copy(io.Discard, r.Body)
		return
	}
	for r.URL.Path == "/flood" {
		if _, err := w.Write(make([]byte, 1<<16)); err != nil {
			n.flooded.Store(true)
			return
		}
	}
	w.Header().Set(partitionHeader, fmt.Sprint(n.mesh.Own))
	line, _ := io.ReadAll(r.Body)
	all, err := n.append(line)
	if err != nil {
		w.WriteHeader(http.StatusInternalServerError)
	}
	_, _ = io.WriteString(w, all)
}

// partitionHeader says which has answered.
const partitionHeader = "Partition"

// define lets other partitions append too.
func (n *notebook) define() *mesh.Call[string, string] {
	n.add = mesh.Define(n.mesh, "add", func(_ context.Context, line string) (string, error) { return n.append([]byte(line)) })
	return n.add
}

func (n *notebook) append(line []byte) (string, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(line) > 0 && n.err == nil {
		position, _ := n.store.Head()
		now := event.Time(time.Now().UnixNano())
		n.store.Append(&store.Record{Position: position + 1, Kind: store.Event, Name: string(line[:1]), Arrival: now, Body: line})
		n.store.Tx().Set([]byte("last"), line)
		if n.err = n.store.Commit(position+1, now); n.err != nil {
			close(n.done)
		}
	}
	if n.err != nil {
		return "", n.err
	}
	return contents(n.store), nil
}

func contents(s *store.Store) string {
	var lines []string
	_ = s.Records(0, func(r *store.Record) bool { lines = append(lines, string(r.Body)); return true })
	last, _ := s.Get([]byte("last"))
	return strings.Join(lines, " ") + "; " + string(last)
}

func (n *notebook) Mesh() *mesh.Mesh           { return n.mesh }
func (n *notebook) Drain()                     {}
func (n *notebook) Done() <-chan struct{}      { return n.done }
func (n *notebook) Snapshot(w io.Writer) error { return n.store.Backup(w) }
func (n *notebook) Size() uint64               { return 0 }

func (n *notebook) Close() error {
	n.mesh.Close()
	n.mu.Lock()
	defer n.mu.Unlock()
	err := errors.Join(n.err, n.store.Close())
	n.err = store.ErrClosed
	return err
}

func quickLimits() limits {
	l := defaultLimits
	l.keyRounds = 1
	return l
}

type rig struct {
	*testing.T
	kafka  *kfake.Cluster
	config Config
	// opening, if not nil, comes before each partition is opened.
	opening func(context.Context, partition.Place) error
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	kafka, err := kfake.NewCluster(kfake.NumBrokers(1))
	must(t, err)
	t.Cleanup(kafka.Close)
	return &rig{T: t, kafka: kafka, config: Config{
		Dial: func(ctx context.Context, options ...kgo.Opt) (*kgo.Client, error) {
			return kgo.NewClient(append(options, kgo.SeedBrokers(kafka.ListenAddrs()...), kgo.WithContext(ctx), kgo.MetadataMinAge(10*time.Millisecond))...)
		},
		Partitions: 1, Secret: "a secret", Log: slog.New(slog.NewTextHandler(t.Output(), nil)), limits: quickLimits(),
	}}
}

type testMember struct {
	*Member
	t *testing.T
}

func (r *rig) tryJoin(dir string) (*testMember, error) {
	var member atomic.Pointer[Member]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if m := member.Load(); m != nil {
			m.ServeHTTP(w, request)
		} else {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	r.Cleanup(server.Close)
	c := r.config
	c.URL, c.Dir = server.URL, dir
	c.Open = func(ctx context.Context, place partition.Place, dir string, replica store.Replica, network mesh.Network) (_ Owner, err error) {
		if r.opening != nil {
			if err := r.opening(ctx, place); err != nil {
				return nil, err
			}
		}
		n := &notebook{replica: replica, mesh: mesh.New(place, network), done: make(chan struct{})}
		n.define()
		n.store, err = store.Open(store.Options{Dir: dir, Replica: replica})
		return n, err
	}
	m, err := Join(r.Context(), c)
	if err != nil {
		return nil, err
	}
	member.Store(m)
	r.Cleanup(func() { _ = m.Close() })
	return &testMember{m, r.T}, nil
}

func (r *rig) join(dir string) *testMember {
	r.Helper()
	m, err := r.tryJoin(dir)
	must(r.T, err)
	return m
}

func (m *testMember) try(line string, headers ...string) (status int, answer string) {
	request := httptest.NewRequestWithContext(m.t.Context(), http.MethodPost, "/", strings.NewReader(line))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	w := httptest.NewRecorder()
	m.ServeHTTP(w, request)
	return w.Code, w.Body.String()
}

// has waits until the cluster answers, and compares what it has.
func (m *testMember) has(want string) {
	m.t.Helper()
	var status int
	var got string
	eventually(m.t, "an answer", func() bool { status, got = m.try(""); return status == http.StatusOK })
	if got != want {
		m.t.Fatalf("the cluster has %.200q, want %.200q", got, want)
	}
}

func (m *testMember) write(lines ...string) {
	m.t.Helper()
	for _, line := range lines {
		eventually(m.t, "an owner", func() bool { status, _ := m.try(""); return status == http.StatusOK })
		if status, answer := m.try(line); status != http.StatusOK {
			m.t.Fatal(status, answer)
		}
	}
}

func (m *testMember) leader() *notebook { return m.now().owners[partition.Leader].(*notebook) }

func (m *testMember) store() *store.Store { return m.leader().store }

func (m *testMember) lane() *lane { return m.topics.lane(partition.Leader) }

func noise(size int) []byte {
	b := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(b)
	return b
}

func TestAStandbyTakesOverWithAllThatWasCommitted(t *testing.T) {
	r := newRig(t)
	first := r.join(t.TempDir())
	first.write("a")
	second, large := r.join(t.TempDir()), "b"+string(noise(3*maxPartBytes))
	second.write(large, "c")
	blob := first.store().NewBlob()
	must(t, errors.Join(blob.Write([]byte("head")), blob.Write(noise(2*maxPartBytes))))
	id, err := blob.Finish()
	must(t, err)
	must(t, first.Close())

	second.has("a " + large + " c; c")
	var chunks [][]byte
	must(t, second.store().ReadBlob(id, func(chunk []byte) error { chunks = append(chunks, chunk); return nil }))
	if len(chunks) != 2 || string(chunks[0]) != "head" || !bytes.Equal(chunks[1], noise(2*maxPartBytes)) {
		t.Errorf("the checkpoint has come as %d other chunks", len(chunks))
	}
}

func TestAFencedOwnerAcknowledgesNothing(t *testing.T) {
	r := newRig(t)
	m := r.join(t.TempDir())
	m.write("a")
	usurper, err := beginTerm(t.Context(), m.lane())
	must(t, err)
	defer usurper.close()
	if status, _ := m.try("lost"); status == http.StatusOK {
		t.Fatal("it has acknowledged a commit")
	}
	m.write("b")
	m.has("a b; b")
}

func TestACommitWhoseOutcomeIsUnknownIsNeitherLostNorHalfThere(t *testing.T) {
	r := newRig(t)
	m := r.join(t.TempDir())
	m.write("a")
	r.kafka.ControlKey(kmsg.EndTxn.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		answer := request.ResponseKind().(*kmsg.EndTxnResponse)
		answer.ErrorCode = kerr.InvalidTxnState.Code
		return answer, nil, true
	})
	if status, _ := m.try("refused"); status == http.StatusOK {
		t.Fatal("it has acknowledged a commit that Kafka refused")
	}
	m.write("b")
	m.has("a b; b")
}

func TestRetentionReachesStandbys(t *testing.T) {
	r := newRig(t)
	first := r.join(t.TempDir())
	first.write("x1", "y1")
	second := r.join(t.TempDir())
	removed, err := first.store().Expire(t.Context(), map[string]store.Rule{"x": {KeepAfter: event.End, RememberAfter: event.End}}, 2)
	if must(t, err); removed != 1 {
		t.Fatal("removed", removed)
	}
	first.write("y2")
	must(t, first.Close())
	second.has("y1 y2; y2")
}

func TestAnEmptyOrStaleCopyIsRebuiltFromASnapshotAndTheTail(t *testing.T) {
	r := newRig(t)
	stale := r.join(t.TempDir())
	stale.write("a")
	must(t, stale.Close())
	r.config.limits.snapshotBytes, r.config.limits.grace, r.config.limits.upkeepEvery = 1, 0, 10*time.Millisecond
	owner, want := r.join(t.TempDir()), "a"
	eventually(t, "the journal to be trimmed", func() bool {
		line := fmt.Sprint(len(want))
		owner.write(line)
		want += " " + line
		start, _, err := owner.lane().bounds(t.Context(), owner.topics.journal)
		return err == nil && start > 12
	})
	owner.write("z")
	must(t, owner.Close())
	r.config.limits = quickLimits()
	for _, dir := range []string{stale.Dir, t.TempDir()} {
		m := r.join(dir)
		m.has(want + " z; z")
		must(t, m.Close())
	}
}

func TestACopyIsNeverTakenForAnotherClustersOrOverwritten(t *testing.T) {
	r := newRig(t)
	m := r.join(t.TempDir())
	m.write("a")
	must(t, m.Close())
	r.config.Name = "other"
	if _, err := r.tryJoin(m.Dir); err == nil || !strings.Contains(err.Error(), "a copy of another cluster") {
		t.Fatal(err)
	}
	must(t, Import(t.Context(), r.config, copyDir(m.Dir, 0)))
	r.join(t.TempDir()).has("a; a")
}

func TestOnlyMembersMayCallAsMembers(t *testing.T) {
	r := newRig(t)
	m := r.join(t.TempDir())
	m.write("a")
	forged := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", nil)
	newKey("another secret", DefaultName, 1).signCall(forged, "client")
	if status, _ := m.try("b", peerHeader, forged.Header.Get(peerHeader)); status != http.StatusUnauthorized {
		t.Errorf("a call signed with another secret got %d", status)
	}
	r.config.Secret = "another secret"
	if _, err := r.tryJoin(t.TempDir()); !errors.Is(err, errSecret) {
		t.Error(err)
	}
	m.has("a; a")
}
