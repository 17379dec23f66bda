package store

import (
	"context"
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/cockroachdb/pebble/v2"

	"example.com/eddy/event"
)

// search is what to look for: the index narrows it down, and matches decides.
type search struct {
	// from and to bound positions as [from, to).
	from, to   uint64
	descending bool
	// A record has an entry in one of these inclusive ranges, if there are any.
	exact [][2]uint64
	// A record's stripe has all of these terms, and a time in [since, until) if timed.
	terms        []uint64
	timed        bool
	since, until event.Time
	cause        uint64
	matches      func(*Record) bool
}

func entriesOf(term uint64) [2]uint64 { return [2]uint64{term, term | offsetMask} }

// Search visits the records that match q as of one commit, until visit returns false.
// The Record is lent, as in [Store.Records].
func (s *Store) Search(ctx context.Context, q Query, visit func(*Record) bool) error {
	x := search{to: maxPosition + 1, descending: q.Descending, matches: q.matches}
	if !q.Descending {
		x.from = min(q.After, maxPosition) + 1
	} else if q.After != 0 {
		x.to = q.After
	}
	if q.Name != "" {
		x.terms = append(x.terms, textTerm(ofName, q.Name))
	}
	if q.Tag != "" {
		x.terms = append(x.terms, textTerm(ofTag, q.Tag))
		return s.find(ctx, &x, visit)
	}
	if q.Source != "" {
		x.terms = append(x.terms, textTerm(ofSource, q.Source))
	}
	if q.Status != nil {
		x.terms = append(x.terms, numberTerm(ofStatus, uint64(*q.Status)))
	}
	if q.ExternalID != "" {
		prefix := registeredPrefix(xxhash.Sum64String(q.ExternalID))
		x.exact = [][2]uint64{{prefix, prefix | scopeMask | offsetMask}, entriesOf(idTerm(q.ExternalID))}
	} else if q.Reference != "" {
		x.exact = [][2]uint64{entriesOf(referenceTerm(q.Reference))}
	}
	x.timed, x.since, x.until = true, q.From, q.To
	return s.find(ctx, &x, visit)
}

func (q *Query) matches(r *Record) bool {
	is := func(want, got string) bool { return want == "" || want == got }
	if !is(q.Name, r.Name) || q.Tag != "" && !slices.Contains(r.Tags, q.Tag) {
		return false
	}
	if r.Kind != Event {
		return q.Tag != ""
	}
	return is(q.Source, r.Source) && is(q.Reference, r.Reference) && is(q.ExternalID, r.ExternalID) &&
		(q.Status == nil || *q.Status == r.Status) && q.From <= r.Time && r.Time < q.To
}

// Caused visits the records whose Cause is position, in order, until visit returns false.
// The Record is lent, as in [Store.Records].
func (s *Store) Caused(position uint64, visit func(*Record) bool) error {
	return s.find(context.Background(), &search{
		from: position, to: maxPosition + 1, cause: position,
		exact:   [][2]uint64{entriesOf(numberTerm(ofCause, position))},
		matches: func(r *Record) bool { return r.Cause == position && position != 0 },
	}, visit)
}

func (s *Store) find(ctx context.Context, x *search, visit func(*Record) bool) error {
	return s.use(func() error {
		// Taken together, so that retention cannot delete a segment of this view first.
		s.mu.RLock()
		v := s.view
		blobs, err := s.blobs.NewIter(nil)
		s.mu.RUnlock()
		if err != nil {
			return err
		}
		defer blobs.Close()
		p, err := s.pages(v.head)
		if err != nil {
			return err
		}
		defer p.close()
		x.to = min(x.to, v.head.last+1)
		for _, g := range inOrder(v.segments(), x.descending) {
			if err := ctx.Err(); err != nil {
				return err
			}
			starts, length, err := x.candidates(g, blobs)
			if err != nil {
				return s.describe(err)
			}
			for _, start := range inOrder(starts, x.descending) {
				if err := ctx.Err(); err != nil {
					return err
				}
				if more, err := x.read(p, max(start, x.from), min(start+length, x.to), visit); !more {
					return err
				}
			}
		}
		return nil
	})
}

// segments returns a new list of all the segments.
func (v *view) segments() []*segment {
	all := slices.Clone(v.full)
	if v.open.table != nil {
		all = append(all, &v.open)
	}
	return all
}

func inOrder[T any](items []T, descending bool) []T {
	if descending {
		slices.Reverse(items)
	}
	return items
}

// read visits the matches in [from, to), and reports whether visit wants more.
func (x *search) read(p *pages, from, to uint64, visit func(*Record) bool) (bool, error) {
	if !x.descending {
		return p.each(from, to, func(r *Record, stub bool) bool { return stub || !x.matches(r) || visit(r) })
	}
	var found []Record
	_, err := p.each(from, to, func(r *Record, stub bool) bool {
		if !stub && x.matches(r) {
			found = append(found, *r)
		}
		return true
	})
	for i := len(found) - 1; i >= 0 && err == nil; i-- {
		if !visit(&found[i]) {
			return false, nil
		}
	}
	return err == nil, err
}

// candidates returns where the runs of positions start that may match, rising, and their length.
func (x *search) candidates(g *segment, blobs *pebble.Iterator) (starts []uint64, length uint64, err error) {
	if g.end() <= x.from || g.start() >= x.to || x.timed && !g.times.meets(x.since, x.until) || x.cause != 0 && x.cause < g.minCause {
		return nil, 0, nil
	}
	skip := max(x.from, g.start()) - g.start()
	for _, entries := range x.exact {
		err := g.each(blobs, entries[0], entries[1], skip, func(entry uint64) { starts = append(starts, g.start()+entry&offsetMask) })
		if err != nil {
			return nil, 0, err
		}
	}
	if x.exact != nil && starts == nil {
		return nil, 0, nil
	}
	out, err := x.ruledOut(g, blobs)
	if x.exact != nil {
		slices.Sort(starts)
		return slices.DeleteFunc(starts, func(position uint64) bool { return out[(position-g.start())>>g.stripeBits] }), 1, err
	}
	for stripe := range out {
		if !out[stripe] {
			starts = append(starts, g.start()+uint64(stripe)<<g.stripeBits)
		}
	}
	return starts, 1 << g.stripeBits, err
}

// ruledOut says which stripes cannot hold a match.
func (x *search) ruledOut(g *segment, blobs *pebble.Iterator) ([]bool, error) {
	out, has := make([]bool, g.stripeCount()), make([]bool, g.stripeCount())
	for _, term := range x.terms {
		clear(has)
		if err := g.each(blobs, term, term|offsetMask, 0, func(entry uint64) { has[entry&offsetMask>>g.stripeBits] = true }); err != nil {
			return out, err
		}
		for stripe := range out {
			out[stripe] = out[stripe] || !has[stripe]
		}
	}
	if !x.timed || x.exact != nil && x.since <= g.times.from && g.times.to < x.until {
		return out, nil
	}
	stripes, err := g.stripeTimes(blobs)
	for stripe, times := range stripes {
		out[stripe] = out[stripe] || !times.meets(x.since, x.until)
	}
	return out, err
}
