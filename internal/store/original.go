package store

import (
	"math/bits"
	"slices"
	"sort"

	"github.com/cespare/xxhash/v2"

	"example.com/eddy/event"
)

const (
	// lookAhead is how many records after the last original are tried for the next.
	lookAhead = 16
	// unasked is Store.reach before the first call of Original.
	unasked = -1
)

// screen is one step of the duplicate check: a filter with its members, or one segment with none.
type screen struct {
	// lastArrival is the latest in this step or any after it.
	lastArrival event.Time
	filter      *filter
	segments    []*segment // Nil for a member that this step does not cover.
}

// replan lists the steps of the duplicate check, newest first. The caller holds mu.
func (s *Store) replan() {
	type place struct {
		filter *filter
		member int
	}
	places := map[uint64]place{}
	for _, f := range s.filters {
		for member, number := range f.members {
			places[number] = place{f, member}
		}
	}
	var plan []screen
	latest := event.Beginning
	for _, g := range s.view.full {
		if g.ids == 0 {
			continue
		}
		latest = max(latest, g.lastArrival)
		at := places[g.number]
		if at.filter == nil {
			plan = append(plan, screen{latest, nil, []*segment{g}})
			continue
		}
		if len(plan) == 0 || plan[len(plan)-1].filter != at.filter {
			plan = append(plan, screen{filter: at.filter, segments: make([]*segment, filterSegments)})
		}
		step := &plan[len(plan)-1]
		step.lastArrival, step.segments[at.member] = latest, g
	}
	slices.Reverse(plan)
	s.plan.Store(&plan)
}

// check is the writer's memory between calls of Original.
type check struct {
	// page is a copy of the last committed page that was read, all there is from first to last.
	page        []byte
	first, last uint64
	rewrites    uint64
	// after is what follows the last original in that page.
	after []byte

	record  Record
	entries []uint64
	warmth  uint64 // Keeps the loads in WarmIDs from being optimised away.
}

// question is what Original was asked.
type question struct {
	name, source, id string
	since            event.Time
	term             uint64
}

// Original returns the position of the newest Registered event with that name, source and id
// and an Arrival after since, uncommitted ones included; or 0. The empty id has none.
func (s *Store) Original(name, source, externalID string, since event.Time) uint64 {
	if externalID == "" {
		return 0
	}
	w := &s.writer
	if reach := max(int64(w.arrival.Sub(since)), 0); reach > s.reach.Load() {
		s.reach.Store(reach)
		s.nudge()
	}
	q := question{name, source, externalID, since, registeredTerm(textTerm(ofName, name), textTerm(ofSource, source), externalID)}
	if w.open != nil {
		if position := s.askTable(&w.open.segment, &q); position != 0 {
			return position
		}
	}
	for _, b := range slices.Backward(w.filled) {
		if position := s.askTable(&b.segment, &q); position != 0 {
			return position
		}
	}
	for {
		// Retention changes the plan before it deletes a segment, so a plan that has held was sound.
		plan := s.plan.Load()
		position, err := s.askPlan(*plan, &q)
		if err == nil || plan == s.plan.Load() {
			w.note(s.describe(err))
			return position
		}
	}
}

func (s *Store) askPlan(plan []screen, q *question) (uint64, error) {
	for i := range plan {
		step := &plan[i]
		if step.lastArrival <= q.since {
			break
		}
		members := uint(1)
		if step.filter != nil {
			members = step.filter.find(q.term)
		}
		for members != 0 {
			member := bits.Len(members) - 1
			members &^= 1 << member
			if g := step.segments[member]; g != nil && g.lastArrival > q.since {
				if position, err := s.askSegment(g, q); position != 0 || err != nil {
					return position, err
				}
			}
		}
	}
	return 0, nil
}

func (s *Store) askTable(g *segment, q *question) uint64 {
	for entry := g.table.newest(q.term); entry != 0; entry = g.table.older[entry] {
		if position := g.start() + entry&offsetMask; s.isSame(position, q) {
			return s.ifRemembered(q)
		}
	}
	return 0
}

// ifRemembered returns the position of the record in hand, if it is late enough.
func (s *Store) ifRemembered(q *question) uint64 {
	if r := &s.writer.check.record; r.Arrival > q.since {
		return r.Position
	}
	return 0
}

func (s *Store) askSegment(g *segment, q *question) (uint64, error) {
	if g.table != nil {
		return s.askTable(g, q), nil
	}
	c := &s.writer.check
	// A file that is sent again repeats its events in order.
	if c.last>>g.segmentBits == g.number && c.rewrites == s.rewrites.Load() && g.hasOnce(q.term) {
		for page, tries := c.after, 0; len(page) > 0 && tries < lookAhead; tries++ {
			var same bool
			if same, page = s.startsWith(page, q); same {
				c.after = page
				return s.ifRemembered(q), nil
			}
		}
	}
	blobs, err := s.blobs.NewIter(nil)
	if err != nil {
		return 0, err
	}
	defer blobs.Close()
	c.entries = c.entries[:0]
	if err := g.each(blobs, q.term, q.term|offsetMask, 0, func(entry uint64) { c.entries = append(c.entries, entry) }); err != nil {
		return 0, err
	}
	for _, entry := range slices.Backward(c.entries) {
		if s.isSame(g.start()+entry&offsetMask, q) {
			return s.ifRemembered(q), nil
		}
	}
	return 0, nil
}

// isSame takes in hand the record at a position, and reports whether it registered what q asks for.
func (s *Store) isSame(position uint64, q *question) bool {
	w := &s.writer
	var page []byte
	var err error
	committed := position <= w.head.last
	if committed {
		page, err = s.committedPage(position)
		w.note(err)
	} else {
		page = w.page(sort.Search(len(w.pages), func(i int) bool { return w.pages[i].last >= position }))
	}
	page, err = skipTo(page, position)
	if err != nil || len(page) == 0 || encoded(page).position() != position {
		w.note(s.describe(err))
		return false
	}
	same, rest := s.startsWith(page, q)
	if same && committed {
		w.check.after = rest
	}
	return same
}

// startsWith is isSame for the first record of a page.
func (s *Store) startsWith(page []byte, q *question) (same bool, rest []byte) {
	r := &s.writer.check.record
	e, rest, err := cutRecord(page)
	if err == nil {
		err = e.decode(r)
	}
	if err != nil {
		s.writer.note(s.describe(err))
		return false, nil
	}
	return r.Registered && r.ExternalID == q.id && r.Name == q.name && r.Source == q.source, rest
}

// committedPage returns the page that would hold a position, or enough of its end.
func (s *Store) committedPage(position uint64) ([]byte, error) {
	c := &s.writer.check
	rewrites := s.rewrites.Load()
	if c.first <= position && position <= c.last && c.rewrites == rewrites {
		if len(c.after) >= headerBytes && encoded(c.after).position() <= position {
			return c.after, nil
		}
		return c.page, nil
	}
	p, err := s.pages(s.writer.head)
	if err != nil {
		return nil, err
	}
	defer p.close()
	p.lend = true
	if found, err := p.seek(position); !found {
		return nil, err
	}
	c.page, c.after = append(c.page[:0], p.page...), nil
	c.first, c.last, c.rewrites = position, p.last, rewrites
	if len(c.page) >= headerBytes {
		c.first = min(position, encoded(c.page).position())
	}
	return c.page, nil
}

// WarmIDs overlaps the cache misses of the calls of Original to come. It changes no result.
// It does the most good for a few hundred ids at a time.
func (s *Store) WarmIDs(externalIDs []string) {
	w := &s.writer
	plan := *s.plan.Load()
	var buffer [128]uint64
	var sum uint64
	for ids := range slices.Chunk(externalIDs, len(buffer)) {
		terms := buffer[:len(ids)]
		for i, id := range ids {
			terms[i] = registeredPrefix(xxhash.Sum64String(id))
		}
		if w.open != nil {
			sum += w.open.table.warm(terms)
		}
		for _, step := range plan {
			if step.filter != nil {
				sum += step.filter.warm(terms)
			} else if table := step.segments[0].table; table != nil {
				sum += table.warm(terms)
			}
		}
	}
	w.check.warmth = sum
}
