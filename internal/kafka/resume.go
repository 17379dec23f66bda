package kafka

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/eddy/internal/node"
	"example.com/eddy/internal/wire"
)

// cursorVersion is that of all that this package stores, in the data folder and in Kafka.
const cursorVersion = 1

func readCursor(stored []byte) (wire.Reader, error) {
	r := wire.NewReader(stored)
	if version := r.Uint(); version != cursorVersion {
		return r, fmt.Errorf("its position is stored in version %d of the format, which this Eddy cannot read", version)
	}
	return r, nil
}

func encodePositions(lost uint64, positions []position) []byte {
	b := wire.AppendLen(wire.AppendUint(wire.AppendUint(nil, cursorVersion), lost), len(positions))
	for _, at := range positions {
		b = wire.AppendUint(wire.AppendUint(b, uint64(at.offset-none)), uint64(at.epoch-none))
	}
	return b
}

func decodePositions(stored []byte) (lost uint64, positions []position, err error) {
	r, err := readCursor(stored)
	if err != nil {
		return 0, nil, err
	}
	lost = r.Uint()
	for range r.Len() {
		positions = append(positions, position{int64(r.Uint()) + none, int32(r.Uint()) + none})
	}
	return lost, positions, r.Err()
}

// addCursor adds how far the partitions have been taken, if that is not stored yet.
func (s *source) addCursor(cursors map[string][]byte) {
	if !slices.ContainsFunc(s.partitions, func(p *partition) bool { return p.taken != p.stored }) {
		return
	}
	for _, p := range s.partitions {
		s.sending = append(s.sending, p.taken)
	}
	cursors[s.cursor] = encodePositions(s.lost, s.sending)
}

// resume brings the partitions in line with the topic as it is now, and returns where to fetch them from.
func (s *source) resume(ctx context.Context, client *kgo.Client, l layout) (map[int32]kgo.Offset, error) {
	starts, startErr := s.listOffsets(ctx, client, l, earliestOffset)
	ends, endErr := s.listOffsets(ctx, client, l, latestOffset)
	// Offsets mean something only in one topic of one cluster, so they are stored under both ids.
	if cursor := fmt.Sprintf("kafka in %s %s %x", l.cluster, s.name, l.id); cursor != s.cursor {
		if err := s.adopt(ctx, cursor, l, starts, ends, cmp.Or(startErr, endErr)); err != nil {
			return nil, err
		}
	}
	s.merger.mu.Lock()
	for len(s.partitions) < l.partitions {
		s.partitions = append(s.partitions, newPartition(s, position{0, none}))
	}
	for _, p := range s.partitions {
		p.paused = false
	}
	s.merger.mu.Unlock()
	offsets := map[int32]kgo.Offset{}
	for i := range int32(l.partitions) {
		var err error
		switch at := s.partitions[i].fetched; {
		case at.offset < starts[i]:
			err = s.skip(i, starts[i], "were deleted, by retention or by hand, before they were read")
		case ends[i] == none || at.offset <= ends[i]:
		case l.id == [16]byte{}: // Without ids, this is the only sign of a new topic.
			err = s.rewind(i, position{max(starts[i], 0), none})
		default: // By the epoch, the client finds out whether more was replaced.
			err = s.rewind(i, position{ends[i], at.epoch})
		}
		if err != nil {
			return nil, err
		}
		at := s.partitions[i].fetched
		offsets[i] = kgo.NewOffset().At(at.offset).WithEpoch(at.epoch)
	}
	return offsets, nil
}

// adopt turns to a topic that is not the one that has been read since the start.
func (s *source) adopt(ctx context.Context, cursor string, l layout, starts, ends []int64, unlisted error) error {
	for !s.drained() { // What was fetched from the one before can be had nowhere else.
		if !sleep(ctx, minRetryPause) {
			return ctx.Err()
		}
	}
	n, lastName := s.merger.node, "kafka last "+s.document
	last, lastErr := n.Cursor(lastName)
	stored, err := n.Cursor(cursor)
	if err = cmp.Or(err, lastErr); err != nil {
		return err
	}
	recreated := strings.HasPrefix(string(last), fmt.Sprintf("kafka in %s %s ", l.cluster, s.name))
	from := "where it was left"
	if stored == nil {
		if unlisted != nil {
			return unlisted
		}
		if from = "its beginning"; s.StartLatest && !recreated { // All of a recreated topic came after the start.
			from, starts = "its end", ends
		}
		var positions []position
		for _, offset := range starts {
			positions = append(positions, position{offset, none})
		}
		stored = encodePositions(0, positions)
	}
	lost, positions, err := decodePositions(stored)
	if err != nil {
		return err
	}
	if string(last) != cursor {
		what := "is another topic, or in another cluster, than was read before"
		if recreated {
			what = "has been deleted and created again"
		}
		if last != nil {
			err = s.merger.report(s.topic, "topic.replace", fmt.Sprintf("%s %s: whatever was unread of the old one is not taken, and this one is read from %s", s.name, what, from))
		}
		if err == nil {
			_, err = n.Submit(ctx, node.Request{Cursors: map[string][]byte{cursor: stored, lastName: []byte(cursor)}})
		}
		if err != nil {
			return err
		}
	}
	s.merger.mu.Lock()
	defer s.merger.mu.Unlock()
	s.cursor, s.lost, s.partitions = cursor, lost, nil
	for _, at := range positions {
		s.partitions = append(s.partitions, newPartition(s, at))
	}
	return nil
}

func (s *source) drained() bool {
	s.merger.mu.Lock()
	defer s.merger.mu.Unlock()
	return len(s.sending) == 0 && !slices.ContainsFunc(s.partitions, func(p *partition) bool { return len(p.queue) > 0 || p.taken != p.stored })
}

func (s *source) fetched(number int32) int64 {
	s.merger.mu.Lock()
	defer s.merger.mu.Unlock()
	return s.partitions[number].fetched.offset
}

func (s *source) skip(number int32, to int64, why string) error {
	from := s.fetched(number)
	return s.move(number, position{to, none}, uint64(to-from), "topic.lose", fmt.Sprintf(
		"offsets %d to %d of partition %d of %s %s: have their events sent again", from, to-1, number, s.name, why))
}

func (s *source) rewind(number int32, to position) error {
	return s.move(number, to, 0, "topic.rewind", fmt.Sprintf(
		"Kafka has lost records of partition %d of %s that had been read, up to offset %d: it is read on from offset %d", number, s.name, s.fetched(number)-1, to.offset))
}

// move reports first, so that a crash can repeat the report but not lose it.
func (s *source) move(number int32, to position, lost uint64, action, detail string) error {
	if err := s.merger.report(s.topic, action, detail); err != nil {
		return err
	}
	s.merger.mu.Lock()
	defer s.merger.mu.Unlock()
	p := s.partitions[number]
	s.lost, p.goal, p.newest = s.lost+lost, sighting{}, sighting{}
	p.push(chunk{end: to, at: time.Now()})
	return nil
}
