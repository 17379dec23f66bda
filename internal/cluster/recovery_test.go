package cluster

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/eddy/internal/mesh"
	"example.com/eddy/internal/partition"
	"example.com/eddy/internal/store"
)

// alone adds lines and a blob to a data folder, and Kafka hears of neither.
func (r *rig) alone(dir string, lines ...string) (blob uint64) {
	s, err := store.Open(store.Options{Dir: dir})
	must(r.T, err)
	n := &notebook{store: s, mesh: mesh.New(partition.Place{}, nil), done: make(chan struct{})}
	for _, line := range lines {
		n.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(r.Context(), http.MethodPost, "/", strings.NewReader(line)))
	}
	blob = putBlob(r.T, s, []byte("alone"))
	must(r.T, n.Close())
	return blob
}

func putBlob(t *testing.T, s *store.Store, chunk []byte) uint64 {
	t.Helper()
	blob := s.NewBlob()
	must(t, blob.Write(chunk))
	id, err := blob.Finish()
	must(t, err)
	return id
}

func (m *testMember) hasBlob(id uint64, want []byte) {
	m.t.Helper()
	var got []byte
	must(m.t, m.store().ReadBlob(id, func(chunk []byte) error { got = append(got, chunk...); return nil }))
	if !bytes.Equal(got, want) {
		m.t.Errorf("blob %d is %.20q, want %.20q", id, got, want)
	}
}

// visit has a node own the cluster, write lines and stop. It returns the node.
func (r *rig) visit(dir, has string, lines ...string) *testMember {
	r.Helper()
	m := r.join(dir)
	m.has(has)
	m.write(lines...)
	must(r.T, m.Close())
	return m
}

func (m *testMember) term() *term {
	return m.leader().replica.(*term)
}

func TestAnOwnerGivesBackWhatKafkaLacksBeforeItAcknowledgesMore(t *testing.T) {
	r := newRig(t)
	behind := r.visit(t.TempDir(), "; ", "a")
	ahead := r.visit(t.TempDir(), "a; a", "b")
	blob := r.alone(copyDir(ahead.Dir, 0), "c", "d")
	r.kafka.ControlKey(kmsg.DeleteRecords.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		answer := request.ResponseKind().(*kmsg.DeleteRecordsResponse)
		answer.Topics = []kmsg.DeleteRecordsResponseTopic{{
			Topic: ahead.topics.snapshots, Partitions: []kmsg.DeleteRecordsResponseTopicPartition{{ErrorCode: kerr.PolicyViolation.Code}},
		}}
		return answer, nil, true
	})
	r.visit(ahead.Dir, "a b c d; d", "e")
	for _, dir := range []string{behind.Dir, t.TempDir()} {
		m := r.join(dir)
		m.has("a b c d e; e")
		m.hasBlob(blob, []byte("alone"))
		must(t, m.Close())
	}
}

func TestACopyThatHasGoneAnotherWayStopsAndIsKept(t *testing.T) {
	for name, cluster := range map[string][]string{"shorter": {"b"}, "as long": {"b", "c"}, "longer": {"b", "c", "d", "e"}} {
		for _, role := range []string{"owner", "standby"} {
			t.Run(name+" "+role, func(t *testing.T) {
				r := newRig(t)
				stray := r.visit(t.TempDir(), "; ", "a")
				right := r.visit(t.TempDir(), "a; a", cluster...)
				r.alone(copyDir(stray.Dir, 0), "x", "y")
				want := "a " + strings.Join(cluster, " ")
				var owner *testMember
				if role == "standby" {
					owner = r.join(right.Dir)
					owner.write("f")
					want += " f"
				}
				stray = r.join(stray.Dir)
				eventually(t, "the node to stop", func() bool {
					if stray.Near(partition.Leader) != nil {
						t.Fatal("it has taken over")
					}
					select {
					case <-stray.Done():
						return true
					default:
						return false
					}
				})
				if err := stray.Close(); !errors.Is(err, store.ErrDiverged) {
					t.Fatal(err)
				}
				if owner != nil {
					must(t, owner.Close())
				}
				r.join(t.TempDir()).has(want + "; " + want[len(want)-1:])
				s, err := store.Open(store.Options{Dir: copyDir(stray.Dir, 0)})
				must(t, err)
				if got := contents(s); s.Close() != nil || got != "a x y; y" {
					t.Error("its folder has", got)
				}
			})
		}
	}
}

func TestAnOwnerNoticesThatTheJournalHasBecomeShorter(t *testing.T) {
	r := newRig(t)
	m := r.join(t.TempDir())
	m.write("a")
	now := m.term()
	now.committing.Lock()
	now.reached += 10 // The fake cannot lose records.
	now.committing.Unlock()
	if status, _ := m.try("after the gap"); status == http.StatusOK {
		t.Fatal("it has acknowledged a commit")
	}
	m.write("b")
	m.has("a b; b")
}

func TestNodesWaitForAnImportThatWasCutShortAndDoNotFenceTheNext(t *testing.T) {
	r := newRig(t)
	data := t.TempDir()
	blob := r.alone(data, "a", "b")
	r.config.Name = DefaultName
	topics, err := openTopics(t.Context(), r.config)
	must(t, err)
	defer topics.close()
	importing, err := beginTerm(t.Context(), topics.lane(0))
	must(t, err)
	defer importing.close()
	s, err := store.Open(store.Options{Dir: data})
	must(t, err)
	var backup bytes.Buffer
	must(t, errors.Join(s.Backup(&backup), s.Close()))
	w, err := importing.plainWriter(topics.snapshots)
	must(t, err)
	w.write(t.Context(), message{head: head{chunkKind, 1, 0}, body: backup.Bytes()[:backup.Len()/2]})
	must(t, w.flush(t.Context()))

	m := r.join(t.TempDir())
	eventually(t, "it to wait", func() bool { return m.seats[0].problem() == errImporting.Error() })
	_, err = importing.barrier(time.Time{})
	must(t, err)
	must(t, m.Close())
	must(t, Import(t.Context(), r.config, data))
	m = r.join(m.Dir)
	m.has("a b; b")
	m.hasBlob(blob, []byte("alone"))
}

func TestACheckpointThatNeverChangesDoesNotKeepTheOthersInKafka(t *testing.T) {
	r := newRig(t)
	first := r.join(t.TempDir())
	first.write("a")
	idle, busy := putBlob(t, first.store(), noise(2*maxPartBytes)), uint64(0)
	for round := range 12 {
		busy = putBlob(t, first.store(), noise(maxPartBytes-round))
		must(t, first.store().KeepBlobs([]uint64{idle, busy}))
		must(t, first.term().trimCheckpoints(t.Context()))
	}
	start, end, err := first.lane().bounds(t.Context(), first.topics.checkpoints)
	if must(t, err); end-start > 13 {
		t.Errorf("the topic has %d records, for checkpoints of 5", end-start)
	}
	must(t, first.Close())
	second := r.join(t.TempDir())
	second.has("a; a")
	second.hasBlob(idle, noise(2*maxPartBytes))
	second.hasBlob(busy, noise(maxPartBytes-11))
}

func TestTrimmingSparesACheckpointThatIsBeingWrittenOrIsASuccessors(t *testing.T) {
	r := newRig(t)
	r.config.Name = DefaultName
	topics, err := openTopics(t.Context(), r.config)
	must(t, err)
	defer topics.close()
	begin := func() *term {
		now, err := beginTerm(t.Context(), topics.lane(0))
		must(t, err)
		t.Cleanup(now.close)
		return now
	}
	chunk := func(visit func([]byte) error) error { return visit([]byte("chunk")) }
	old, now := begin(), begin()
	must(t, now.PutBlob(1, func(visit func([]byte) error) error {
		return errors.Join(chunk(visit), now.PutBlob(3, chunk), now.trimCheckpoints(t.Context()), chunk(visit))
	}))
	must(t, old.PutBlob(5, chunk))
	if old.trimCheckpoints(t.Context()) == nil {
		t.Error("a fenced owner has trimmed")
	}
	s, err := store.Open(store.Options{Dir: t.TempDir()})
	must(t, err)
	must(t, begin().fetchBlobs(s))
	if got := slices.Sorted(slices.Values(s.Blobs())); !slices.Equal(got, []uint64{1, 3, 5}) {
		t.Error("the next owner has the blobs", got)
	}
	must(t, s.Close())
}

func TestANodeThatCannotTakeOverLeavesItToAnother(t *testing.T) {
	r := newRig(t)
	dial := r.config.Dial
	var broken atomic.Bool
	r.config.Dial = func(ctx context.Context, options ...kgo.Opt) (*kgo.Client, error) {
		if broken.Load() {
			return nil, os.ErrPermission
		}
		return dial(ctx, options...)
	}
	owner := r.join(t.TempDir())
	owner.write("a", "b")
	broken.Store(true)
	owner.term().end(io.ErrUnexpectedEOF)
	r.config.Dial = dial
	owner.seats[0].note(func(p *progress) { p.stamp.Number++ }) // So that it does not merely lose a tie.
	m := r.join(t.TempDir())
	m.write("c")
	m.has("a b c; c")
}

func TestATopicThatOneBrokerCouldAcknowledgeAloneIsRefused(t *testing.T) {
	kafka, err := kfake.NewCluster(kfake.NumBrokers(safeReplicas))
	must(t, err)
	defer kafka.Close()
	settings := maps.Clone(needed)
	settings["min.insync.replicas"] = "1"
	must(t, kafka.CreateTopic("eddy.snapshots", 1, settings))
	_, err = Join(t.Context(), Config{Dial: func(_ context.Context, options ...kgo.Opt) (*kgo.Client, error) {
		return kgo.NewClient(append(options, kgo.SeedBrokers(kafka.ListenAddrs()...))...)
	}})
	if err == nil || !strings.Contains(err.Error(), "min.insync.replicas is 1") {
		t.Error(err)
	}
}
