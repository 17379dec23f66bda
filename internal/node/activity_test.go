package node_test

import (
	"testing"

	"example.com/eddy/internal/node"
)

func TestActivityCountsWholeStepsAndForgetsOldOnes(t *testing.T) {
	r := newRig(t, "{kind: event, name: Ping}")
	ping := func() {
		_, err := r.Submit(t.Context(), node.Request{Submissions: []node.Submission{r.submission("Ping", "{}")}})
		r.must(err)
	}
	pings := func() []uint64 {
		counts, end, err := r.Activity()
		r.must(err)
		same(t, "the end", end, r.now())
		return counts[node.Part{Kind: "event", Name: "Ping"}]
	}
	ping()
	ping()
	r.wait(3 * node.ActivityStep)
	ping()
	same(t, "while a step is open", pings(), []uint64{2, 0, 0})
	r.wait(node.ActivityStep)
	same(t, "after it", pings(), []uint64{2, 0, 0, 1})
	r.wait(1000 * node.ActivityStep)
	same(t, "much later", pings(), make([]uint64, 60))
}
