package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"example.com/eddy/event"
	"example.com/eddy/internal/intake"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/wire"
)

const (
	maxTransactionRecords = 1 << 16
	maxTransactionBytes   = 16 << 20
	// After a transaction of busyRecords, the next waits for busyPause, so that they grow under load.
	busyRecords = 64
	busyPause   = 50 * time.Millisecond
	// saveGap is the time between writes of a sink's position to the data folder.
	saveGap = time.Second
	// maxCounted bounds the work of one look at the lag. The next look counts on.
	maxCounted = 100_000
)

// A sink writes the events of one topic document.
//
// Its position in the journal is in two places. The data folder's lags, but is
// always one of this journal. Kafka's is exact, but after a restore it is one of
// a journal that went on differently. So a sink reads on from the first, and
// passes over what the second covers.
type sink struct {
	*topic
	host
	events map[string]*published
	health *health
	// limit is how many records a transaction may have. It shrinks to single out one that is too large.
	limit   int
	saved   *progress // Nil until there is a cursor.
	savedAt time.Time
	// inherited are the positions of the sinks that wrote its events before a change.
	inherited []uint64

	mu sync.Mutex
	progress
	// waiting events lie between the two positions.
	countedFrom, countedTo, waiting uint64
}

type progress struct {
	position uint64 // Every event up to it has been dealt with.
	refused  uint64
}

func (p progress) cursor() []byte {
	return wire.AppendUint(wire.AppendUint(wire.AppendUint(nil, cursorVersion), p.position), p.refused)
}

// A mark is the last event of a transaction.
type mark struct {
	position uint64
	arrival  event.Time
}

// covers tells by its arrival an event that has the position of one that a restore undid.
func (m mark) covers(e *event.Event) bool { return e.ID <= m.position && e.Arrival <= m.arrival }

const sinkPrefix = "kafka out "

func (s *sink) follower() string { return sinkPrefix + s.document }

func (s *sink) open(h host) error {
	s.host, s.health, s.limit = h, newHealth(h.log, "write", s.topic), maxTransactionRecords
	stored, err := s.node.Cursor(s.follower())
	if err != nil {
		return err
	}
	if stored == nil {
		s.position = slices.Min(append(s.inherited, s.node.Head()))
		if err := s.save(); !errors.Is(err, node.ErrDiskFull) && !errors.Is(err, node.ErrOverloaded) { // Then the session saves it.
			return err
		}
		return nil
	}
	r, err := readCursor(stored)
	s.saved = &progress{r.Uint(), r.Uint()}
	if s.progress = *s.saved; cmp.Or(err, r.Err()) != nil {
		return fmt.Errorf("the topic %s: %w", s.document, cmp.Or(err, r.Err()))
	}
	s.node.Followed(s.follower(), s.position)
	return nil
}

func (s *sink) save() error {
	if s.saved != nil && *s.saved == s.progress {
		return nil
	}
	s.savedAt = time.Now()
	_, err := s.node.Submit(context.Background(), node.Request{Cursors: map[string][]byte{s.follower(): s.cursor()}})
	if err == nil {
		s.saved = new(s.progress)
	}
	return err
}

func (s *sink) advance(position, refused uint64) {
	s.mu.Lock()
	s.position, s.refused = position, s.refused+refused
	s.mu.Unlock()
	s.node.Followed(s.follower(), position)
}

func (s *sink) run(ctx context.Context) {
	s.health.keep(ctx, func(ctx context.Context) error {
		defer func() { _ = s.save() }() // Kafka's position stands in for it.
		return s.session(ctx)
	})
}

// follow visits the events after a position that are to be written.
func (s *sink) follow(after uint64, visit func(*event.Event) bool) (reached uint64, err error) {
	return s.node.Follow(after, func(name string) bool { return s.events[name] != nil }, func(e *node.Stored) bool {
		return e.History || s.events[e.Definition.Name].consumed && intake.TopicOf(e) == s.name || visit(&e.Event)
	})
}

func (s *sink) counts() (lag, refused uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.countedFrom != s.position {
		s.countedFrom, s.countedTo, s.waiting = s.position, s.position, 0
	}
	limit := s.waiting + maxCounted
	// A journal that cannot be read is the session's to report.
	s.countedTo, _ = s.follow(s.countedTo, func(*event.Event) bool { s.waiting++; return s.waiting < limit })
	return s.waiting, s.refused
}

// session writes until something fails. Once ctx is done, it has [closeGrace] to write what is left.
func (s *sink) session(ctx context.Context) error {
	alive, cut := s.health.withGrace(ctx)
	defer cut()
	p, err := s.newProducer(alive)
	if err != nil {
		return err
	}
	defer p.client.Close()
	enc, watch := newEncoder(s), time.NewTicker(watchGap)
	defer watch.Stop()
	for {
		closing, changed := ctx.Err() != nil, s.node.Changed()
		full, err := s.write(alive, p, enc)
		if err != nil {
			return err
		}
		if s.health.ok(); time.Since(s.savedAt) >= saveGap {
			_ = s.save()
		}
		switch {
		case full:
			continue
		case closing:
			return nil
		case len(enc.records) >= busyRecords:
			sleep(ctx, busyPause)
		}
		select {
		case <-changed:
		case <-ctx.Done():
		case <-watch.C:
			if l, err := s.describe(alive, p.client); err != nil || l != p.layout {
				return cmp.Or(err, errAgain)
			}
		}
	}
}

// write makes one transaction, if there is anything to write, and reports whether it had to leave any out.
func (s *sink) write(ctx context.Context, p *producer, enc *encoder) (full bool, err error) {
	enc.reset()
	var last mark
	var name string
	reached, err := s.follow(s.position, func(e *event.Event) bool {
		if !p.written.covers(e) {
			enc.add(e)
			last, name = mark{e.ID, e.Arrival}, e.Definition.Name
		}
		full = len(enc.records) >= s.limit || len(enc.text) >= maxTransactionBytes
		return !full
	})
	if err == nil && len(enc.records) > 0 {
		err = p.commit(ctx, enc.records, last)
	}
	switch {
	case err == nil:
		s.limit = min(s.limit+len(enc.records), maxTransactionRecords)
		s.advance(reached, 0)
		return full, nil
	case !errors.Is(err, kerr.MessageTooLarge) && !errors.Is(err, kerr.RecordListTooLarge):
		return false, err
	case len(enc.records) > 1:
		s.limit = len(enc.records) / 2
		return false, errAgain
	}
	// Waiting would keep every later event back for ever.
	err = s.report(s.topic, "topic.refuse", fmt.Sprintf("event %d (%s) is not written to %s: at %d bytes it is past the topic's max.message.bytes; it stays in the journal",
		last.position, name, s.name, len(enc.records[0].Value)))
	if err == nil {
		s.advance(reached, 1)
	}
	return false, cmp.Or(err, errAgain)
}
