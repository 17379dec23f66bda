package kafka_test

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/eddy"
	"example.com/eddy/internal/httpapi"
)

const onePartition = "format: json\npartitions: 1"

func (r *rig) copyData() string {
	r.stop()
	dir := r.TempDir()
	must(0, os.CopyFS(dir, os.DirFS(r.data)))
	return dir
}

func TestWhatIsPublished(t *testing.T) {
	r := newRig(t)
	r.start("\nkind: event\nname: Note\nfields: {N: int}")
	r.send("Note", numbered(0))
	r.start(note(onePartition+"\nretention: 2d", "publish", "consume"))
	must(r.engine.SendBatch(t.Context(), eddy.Batch{History: true, Messages: []eddy.Message{{Event: "Note", Data: []byte(numbered(1))}}}))
	must(r.engine.Send(t.Context(), "Note", []byte("{}")))
	r.send("Note", numbered(2))
	r.wantNotes(numbered(2))
	r.produce(record("notes", 0, numbered(3)))
	r.received("Note", 5)
	r.wantNotes(numbered(2), numbered(3))
	for _, c := range must(r.admin.DescribeTopicConfigs(t.Context(), "notes"))[0].Configs {
		if c.Key == "retention.ms" && c.MaybeValue() != "172800000" {
			t.Errorf("its retention is %s", c.MaybeValue())
		}
	}
}

func TestEachEventIsWrittenOnceThroughFaults(t *testing.T) {
	r := newRig(t)
	r.start(note(onePartition, "publish"))
	var want []string
	for _, key := range []kmsg.Key{kmsg.Produce, kmsg.AddOffsetsToTxn, kmsg.TxnOffsetCommit, kmsg.EndTxn} {
		for _, cause := range []*kerr.Error{kerr.UnknownServerError, kerr.ProducerFenced} {
			r.settle()
			fault := r.cluster.Fault(kfake.Fault{Keys: []kmsg.Key{key}, Err: cause})
			want = append(want, numbered(len(want)))
			r.send("Note", want[len(want)-1])
			if r.settle(); fault.Hits() == 0 {
				t.Errorf("%s was not asked", key.Name())
			}
		}
	}
	r.wantNotes(want...)
}

// The commit is carried out behind the client's back, and it is told that it failed.
func TestACommitWhoseAnswerIsLostIsNotRepeated(t *testing.T) {
	r := newRig(t)
	r.start(note(onePartition, "publish"))
	r.settle()
	var asked atomic.Bool
	r.cluster.ControlKey(kmsg.EndTxn.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		if asked.Swap(true) {
			return nil, nil, false
		}
		again := *request.(*kmsg.EndTxnRequest)
		answer := again.ResponseKind().(*kmsg.EndTxnResponse)
		answer.ErrorCode = kerr.UnknownServerError.Code
		r.cluster.SleepControl(func() {
			if done, err := again.RequestWith(t.Context(), r.client); err != nil || done.ErrorCode != 0 {
				t.Errorf("it was not committed: %+v, %v", done, err)
			}
		})
		return answer, nil, true
	})
	r.send("Note", numbered(0))
	r.wantNotes(numbered(0))
	r.wantIn(r.log.String(), "UNKNOWN_SERVER_ERROR")
}

// A data folder that is behind Kafka is what a crash leaves. One that then goes on differently is a restored backup.
func TestARestoredFolderRepeatsAndSkipsNothing(t *testing.T) {
	r := newRig(t)
	project := note(onePartition, "publish")
	fault := r.cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.InitProducerID}, Err: kerr.TransactionalIDAuthorizationFailed, Count: -1})
	r.start(project)
	r.send("Note", numbered(0))
	backup := r.copyData()
	fault.Remove()
	r.start(project)
	var want []string
	for n := range 20 {
		if want = append(want, numbered(n)); n > 0 {
			r.send("Note", numbered(n))
		}
	}
	r.settle()
	r.stop()
	r.data = backup
	r.start(project)
	r.send("Note", numbered(20))
	r.wantNotes(append(want, numbered(20))...)
}

func TestAnEventTooLargeForItsTopicIsReported(t *testing.T) {
	r := newRig(t)
	must(r.admin.CreateTopic(t.Context(), 1, 1, map[string]*string{"max.message.bytes": new("2000")}, "notes"))
	r.start(note(onePartition, "publish"))
	var batch eddy.Batch
	var want []string
	for n := range 200 {
		data := numbered(n)
		if n == 70 {
			data = `{"N":70,"Text":"` + strings.Repeat("x", 5000) + `"}`
		} else {
			want = append(want, data)
		}
		batch.Messages = append(batch.Messages, eddy.Message{Event: "Note", Data: []byte(data)})
	}
	id := must(r.engine.SendBatch(t.Context(), batch)).Receipts[70].ID
	r.wantNotes(want...)
	r.start(note(onePartition, "publish"))
	r.until("it is counted", func(s httpapi.Stats) bool { return s.Topics["notes"].Refused == 1 })
	r.wantIn(r.call("GET", "/v1/audit", ""), fmt.Sprintf("event %d (Note) is not written", id))
}

func TestTheLargestEventFitsACreatedTopic(t *testing.T) {
	r := newRig(t)
	r.start(note(onePartition, "publish"))
	data := `{"N":0,"Text":"` + strings.Repeat("x", 1<<20-100) + `"}`
	r.send("Note", data)
	r.wantNotes(data)
}
