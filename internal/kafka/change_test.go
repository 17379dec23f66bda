package kafka_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/eddy/internal/httpapi"
)

// change makes those definitions live, and deletes the ones that have no more than a kind and a name.
func (r *rig) change(sources ...string) {
	r.Helper()
	var live httpapi.Definitions
	must(0, json.Unmarshal([]byte(r.call("GET", "/v1/definitions", "")), &live))
	request := httpapi.ChangeRequest{Comment: "why"}
	for _, source := range sources {
		var e httpapi.BasedEdit
		must(fmt.Sscanf(source, "kind: %s\nname: %s", &e.Kind, &e.Name))
		if e.Delete = strings.Count(source, "\n") == 1; !e.Delete {
			e.Source = source
		}
		for _, d := range live.Definitions {
			if d.Kind == e.Kind && d.Name == e.Name {
				e.Base = d.Version
			}
		}
		request.Edits = append(request.Edits, e)
	}
	r.wantIn(r.call("POST", "/v1/changes?wait=true", string(must(json.Marshal(request)))), `"state":"applied"`)
}

func topicOf(name, inKafka string) string {
	return fmt.Sprintf("kind: topic\nname: %s\ntopic: %s\nconnection: Hub\n%s\n", name, inKafka, onePartition)
}

func eventOf(name, fields, uses string) string {
	return fmt.Sprintf("kind: event\nname: %s\nfields: {N: int%s}\n%s\n", name, fields, uses)
}

func copier(window, threshold int) string {
	return fmt.Sprintf("kind: strategy\nname: Copier\nfrom: In\nsteps: [{window: sliding, size: %dd, aggregate: {Seen: count()}}, {filter: N > -%d}]\n"+
		"emit: {event: Out, fields: {N: Seen}}\n", window, threshold)
}

func projectOf(sources ...string) string { return "\n" + strings.Join(sources, "---\n") }

// wantNumbers wants the records of a topic to have each N from first to last once, in order.
func (r *rig) wantNumbers(topic string, first, last int) {
	r.Helper()
	var got, want []int
	for _, one := range r.committed(topic) {
		var data struct{ N int }
		must(0, json.Unmarshal(one.Value, &data))
		got = append(got, data.N)
	}
	for n := first; n <= last; n++ {
		want = append(want, n)
	}
	if !slices.Equal(got, want) {
		r.Fatalf("%s has %v, want %d to %d", topic, got, first, last)
	}
}

func TestAThresholdLeavesTopicsRunning(t *testing.T) {
	r := newRig(t, kfake.SeedTopics(1, "in"))
	r.start(projectOf(topicOf("in", "in"), topicOf("out", "out"), eventOf("In", "", "consume: in"), eventOf("Out", "", "publish: out"), copier(1, 1)))
	r.produce(record("in", 0, numbered(1)))
	r.received("Out", 1)
	var connected atomic.Int32
	r.cluster.ControlKey(kmsg.InitProducerID.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		connected.Add(1)
		return nil, nil, false
	})
	r.change(copier(1, 2))
	r.produce(record("in", 0, numbered(2)))
	r.received("Out", 2)
	if r.wantNumbers("out", 1, 2); connected.Load() > 0 {
		t.Error("the topics were started again")
	}
}

func TestChangesUnderTrafficLoseAndRepeatNothing(t *testing.T) {
	r := newRig(t, kfake.SeedTopics(1, "in"))
	r.start(projectOf(topicOf("in", "in"), topicOf("out", "out"), eventOf("In", "", ""), eventOf("Out", "", ""), copier(1, 1)))
	var produced atomic.Int64
	var done atomic.Bool
	var traffic sync.WaitGroup
	traffic.Go(func() {
		for !done.Load() {
			if err := r.client.ProduceSync(t.Context(), record("in", 0, numbered(int(produced.Add(1))))).FirstErr(); err != nil {
				t.Error(err)
			}
		}
	})
	stop := func() { done.Store(true); traffic.Wait() }
	defer stop()
	for _, sources := range [][]string{
		{eventOf("In", "", "consume: in"), eventOf("Out", "", "publish: out")},
		{eventOf("In", `, Text: "string?"`, "consume: in")},
		{copier(1, 2)},
		{eventOf("Out", `, Why: "string?"`, "publish: out")},
		{copier(2, 2)},
		{eventOf("In", "", "consume: in\npublish: copies"), topicOf("copies", "copies")},
		{eventOf("Out", "", "publish: renamed"), topicOf("renamed", "out"), "kind: topic\nname: out"},
	} {
		r.change(sources...)
		before := r.stats().Events["In"].Received
		r.until("more has been read", func(s httpapi.Stats) bool { return s.Events["In"].Received > before })
	}
	stop()
	total := int(produced.Load())
	r.received("In", uint64(total))
	r.wantNumbers("out", 1, total)
	r.wantNumbers("copies", total-len(r.committed("copies"))+1, total)
}

func TestWhatIsUnwrittenFollowsItsEventToANewTopic(t *testing.T) {
	r := newRig(t)
	fault := r.cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.InitProducerID}, Err: kerr.TransactionalIDAuthorizationFailed, Count: -1})
	r.start(projectOf(topicOf("old", "old"), eventOf("Note", "", "publish: old")))
	r.send("Note", numbered(1))
	r.change(topicOf("new", "new"), eventOf("Note", "", "publish: new"))
	fault.Remove()
	r.send("Note", numbered(2))
	r.wantNumbers("new", 1, 2)
}
