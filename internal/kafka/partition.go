package kafka

import (
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/node"
)

const (
	// liveDelay is how long a record may wait to be read before it is a backlog. Without it,
	// steady traffic would always be one, and no window of a quiet event would close.
	liveDelay = time.Second
	// patience is how long the others wait for a partition that brings nothing, though it may have more.
	patience = 5 * time.Second
)

// position is the offset of the next record, and the leader epoch of the one before it.
type position struct {
	offset int64
	epoch  int32
}

// none is an offset or epoch that is not known.
const none = -1

// A chunk is what one fetch brought of one partition.
type chunk struct {
	submissions []node.Submission
	entries     []entry // One for each submission.
	end         position
	bytes       int
	// at is when it was fetched, and clearAt was its partition's before that.
	at, clearAt time.Time
}

type entry struct {
	time   event.Time // By which it is merged.
	offset int64
}

// sighting is where a partition ended, at or after a moment.
type sighting struct {
	end int64
	at  time.Time
}

// A partition is shared by its source and its merger, under the merger's lock.
type partition struct {
	source *source
	// Records are fetched into the queue, taken from it into a request, and then stored.
	fetched, taken, stored position
	queue                  []chunk
	queuedBytes            int
	paused                 bool
	// fetchedTime and takenTime are the times of the last events that have come so far.
	fetchedTime, takenTime event.Time

	// clearAt is the latest moment as of which every record is known to have been fetched.
	// goal is the sighting that moves it next: the newest could stay out of reach for ever.
	clearAt      time.Time
	goal, newest sighting
	// hopeAt is when the others began to wait for it, or it last came nearer.
	hopeAt time.Time
}

func newPartition(s *source, at position) *partition {
	return &partition{
		source: s, fetched: at, taken: at, stored: at,
		fetchedTime: event.Beginning, takenTime: event.Beginning, hopeAt: time.Now(),
	}
}

// see notes the high watermark. Records of an open transaction count, as they may yet be committed.
func (p *partition) see(s sighting) {
	if p.newest = s; p.goal.at.IsZero() || !p.goal.at.After(p.clearAt) {
		p.goal = s
	}
	p.settle()
}

func (p *partition) settle() {
	for _, s := range [...]sighting{p.goal, p.newest} {
		if s.at.After(p.clearAt) && p.fetched.offset >= s.end {
			p.clearAt, p.goal, p.hopeAt = s.at, p.newest, time.Now()
		}
	}
}

func (p *partition) push(c chunk) {
	c.clearAt = p.clearAt
	p.queue, p.queuedBytes, p.fetched, p.hopeAt = append(p.queue, c), p.queuedBytes+c.bytes, c.end, time.Now()
	p.settle()
	p.trim()
}

// trim drops the chunks that have nothing more to give, so that a queue that is not empty has a head.
func (p *partition) trim() {
	for len(p.queue) > 0 && len(p.queue[0].entries) == 0 {
		p.taken, p.queuedBytes, p.hopeAt = p.queue[0].end, p.queuedBytes-p.queue[0].bytes, time.Now()
		p.queue[0], p.queue = chunk{}, p.queue[1:]
	}
}

func (p *partition) head() event.Time { return p.queue[0].entries[0].time }

// take appends the head to a batch.
func (p *partition) take(batch []node.Submission) []node.Submission {
	c := &p.queue[0]
	batch, p.takenTime, p.taken = append(batch, c.submissions[0]), c.entries[0].time, position{c.entries[0].offset + 1, none}
	c.submissions, c.entries = c.submissions[1:], c.entries[1:]
	p.trim()
	return batch
}

// backlog returns the time from which events may still come out of it, or [event.End] if it is keeping up.
func (p *partition) backlog(now time.Time) event.Time {
	from, clearAt := p.takenTime, p.clearAt
	if len(p.queue) > 0 {
		from, clearAt = p.head(), p.queue[0].clearAt
	}
	if now.Sub(clearAt) <= liveDelay {
		return event.End
	}
	return from
}
