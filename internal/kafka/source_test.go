package kafka

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestATruncationIsFoundBehindTheRecordsThatFollowIt(t *testing.T) {
	fetch := func(p kgo.FetchPartition) kgo.Fetch {
		return kgo.Fetch{Topics: []kgo.FetchTopic{{Topic: "notes", Partitions: []kgo.FetchPartition{p}}}}
	}
	loss := &kgo.ErrDataLoss{Topic: "notes", ConsumedTo: 9, ResetTo: 5}
	poll := kgo.Fetches{
		fetch(kgo.FetchPartition{Records: []*kgo.Record{{Offset: 5}}}),
		fetch(kgo.FetchPartition{Err: loss}),
		fetch(kgo.FetchPartition{Partition: 1, Err: kgo.ErrClientClosed}),
	}
	if truncation(poll[:1]) != nil || truncation(poll) != loss {
		t.Errorf("got %v and %v", truncation(poll[:1]), truncation(poll))
	}
}

func TestHeadersCountTowardsTheBuffer(t *testing.T) {
	r := &kgo.Record{Value: []byte("{}"), Headers: []kgo.RecordHeader{{Key: "trace", Value: make([]byte, 1<<19)}}}
	if got := queuedSize(r); got < 1<<19 {
		t.Errorf("it counts as %d bytes", got)
	}
}
