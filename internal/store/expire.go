package store

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"example.com/eddy/event"
)

// rewriteBytes is about the most that retention writes at once, so that a commit waits little behind it.
const rewriteBytes = 1 << 20

// sweep is how far one name's records, or its stubs, have been removed.
type sweep struct {
	key   []byte
	at    uint64 // Nothing is left to do below this position.
	until event.Time
	done  bool // For this call.
}

// expiry is one call of Expire.
type expiry struct {
	store   *Store
	rules   map[string]Rule
	upTo    uint64
	sweeps  []*sweep
	batch   *pebble.Batch
	removed int
	// touched are the runs of positions, [from, to), that have been rewritten.
	touched [][2]uint64
}

// Expire applies each name's rule to the records up to and including upTo, and returns how many
// it removed or made into stubs. The key "" is for events of unknown name. A name with no rule
// is kept. Records that are neither named nor events go with the last other record of their
// segment. It runs beside the writer, and goes on from where the last call stopped.
func (s *Store) Expire(ctx context.Context, rules map[string]Rule, upTo uint64) (removed int, err error) {
	x := expiry{store: s, rules: rules}
	err = s.use(func() error {
		s.expiring.Lock()
		defer s.expiring.Unlock()
		s.mu.Lock()
		for len(s.view.unsealed()) > 0 {
			s.sealed.Wait()
		}
		v := s.view
		s.mu.Unlock()
		x.upTo, x.batch = min(upTo, v.head.last), s.journal.NewBatch()
		defer x.batch.Close()
		return x.run(ctx, v)
	})
	if x.removed > 0 && s.options.Replica != nil {
		s.noteSweep(rules, x.upTo)
	}
	return x.removed, err
}

func (x *expiry) run(ctx context.Context, v view) error {
	s := x.store
	if err := x.loadSweeps(); err != nil {
		return s.describe(err)
	}
	for _, g := range v.segments() {
		sweeps := slices.DeleteFunc(slices.Clone(x.sweeps), func(w *sweep) bool { return w.done || w.at >= g.end() })
		if len(sweeps) == 0 {
			continue
		}
		if err := x.sweepSegment(ctx, v.head, g, sweeps); err != nil {
			return err
		}
		if g.blob != 0 && g.end()-1 <= x.upTo && slices.ContainsFunc(sweeps, func(w *sweep) bool { return !w.done }) {
			if err := x.tidy(v.head, g); err != nil {
				return err
			}
		}
		// Saved last, so that a crash makes the next call do the rest.
		for _, w := range sweeps {
			if w.done = w.done || g.blob == 0 || g.end()-1 > x.upTo; !w.done {
				w.at = g.end()
			}
			if err := s.state.Set(w.key, binary.BigEndian.AppendUint64(nil, w.at), unsynced); err != nil {
				return s.describe(err)
			}
		}
	}
	// Nothing else would soon make Pebble rewrite old files, and give back their space.
	for _, run := range x.touched {
		if err := s.journal.Compact(ctx, pageKey(run[0]), pageKey(run[1]), false); err != nil {
			return s.describe(err)
		}
	}
	return nil
}

// forgets returns the arrival up to which not even a stub is kept.
func (r Rule) forgets() event.Time { return min(r.KeepAfter, r.RememberAfter) }

func (x *expiry) loadSweeps() error {
	for name, rule := range x.rules {
		for phase, until := range []event.Time{rule.KeepAfter, rule.forgets()} {
			w := &sweep{key: append([]byte{sweepKeys, byte(phase)}, name...), until: until}
			saved, err := get(x.store.state, w.key)
			if err != nil {
				return err
			}
			if len(saved) == 8 {
				w.at = binary.BigEndian.Uint64(saved)
			}
			x.sweeps = append(x.sweeps, w)
		}
	}
	return nil
}

// sweepSegment moves sweeps through a segment. Those that are at the same page share its reading.
func (x *expiry) sweepSegment(ctx context.Context, head commit, g *segment, sweeps []*sweep) error {
	p, err := x.store.pages(head)
	if err != nil {
		return err
	}
	defer p.close()
	p.lend = true
	var kept []byte
	for from := g.start(); ; from = p.last + 1 {
		if err := ctx.Err(); err != nil {
			return err
		}
		next := g.end()
		for _, w := range sweeps {
			if !w.done {
				next = min(next, max(w.at, from))
			}
		}
		if next >= g.end() || next > x.upTo {
			break
		}
		found, err := p.seek(next)
		if err != nil {
			return err
		}
		if !found || p.last >= g.end() {
			break
		}
		var latest event.Time
		if kept, latest, err = x.rewrite(p.last, p.page, kept[:0]); err != nil {
			return p.describe(err)
		}
		for _, w := range sweeps {
			if w.done || w.at > p.last {
				continue
			}
			// A sweep stays on the last page that it has finished, so that it is still
			// inside the segment when that becomes full.
			if w.done = latest > w.until || p.last > x.upTo; !w.done {
				w.at = p.last
			}
		}
	}
	return x.store.describe(x.flush())
}

// rewrite applies every rule to a page. It returns what is kept, and the page's latest arrival.
func (x *expiry) rewrite(last uint64, page, kept []byte) (_ []byte, latest event.Time, err error) {
	var r Record
	changed := false
	for len(page) > 0 {
		var e encoded
		if e, page, err = cutRecord(page); err == nil {
			err = e.decode(&r)
		}
		if err != nil {
			return nil, 0, err
		}
		rule, ruled := x.rules[r.Name]
		remembered := r.Registered && r.ExternalID != "" && r.Arrival > rule.forgets()
		if !ruled || !followsRule(&r) || r.Position > x.upTo || r.Arrival > rule.KeepAfter || e.isStub() && remembered {
			kept = append(kept, e...)
			continue
		}
		if remembered {
			kept = appendStub(kept, &r)
		}
		if !e.isStub() {
			x.removed++
		}
		changed = true
	}
	switch {
	case !changed:
		return kept, r.Arrival, nil
	case len(kept) == 0:
		err = x.batch.Delete(pageKey(last), nil)
	default:
		err = x.batch.Set(pageKey(last), packPage(nil, kept), nil)
	}
	x.touch(last, last+1)
	if err == nil && x.batch.Len() >= rewriteBytes {
		err = x.flush()
	}
	return kept, r.Arrival, err
}

func followsRule(r *Record) bool { return r.Kind == Event || r.Name != "" }

func (x *expiry) touch(from, to uint64) {
	if n := len(x.touched); n > 0 && from < x.touched[n-1][1]+1<<x.store.shape.segmentBits {
		x.touched[n-1] = [2]uint64{min(from, x.touched[n-1][0]), max(to, x.touched[n-1][1])}
	} else {
		x.touched = append(x.touched, [2]uint64{from, to})
	}
}

func (x *expiry) flush() error {
	if x.batch.Empty() {
		return nil
	}
	s := x.store
	s.upkeep.Lock()
	defer s.upkeep.Unlock()
	defer s.rewrites.Add(1)
	defer x.batch.Reset()
	return x.batch.Commit(synced)
}

// tidy deletes a sealed segment with all its journal if no record that follows a rule is left.
// If half of its index is dead, it writes that anew and deletes its commit entries.
func (x *expiry) tidy(head commit, g *segment) error {
	s := x.store
	p, err := s.pages(head)
	if err != nil {
		return err
	}
	defer p.close()
	p.lend = true
	b, empty := newBuilder(s.shape, g.number), true
	if _, err := p.each(g.start(), g.end(), func(r *Record, stub bool) bool {
		b.add(r, stub)
		empty = empty && !followsRule(r)
		return true
	}); err != nil {
		return err
	}
	if !empty && 2*len(b.entries) >= g.size {
		return nil
	}
	return s.describe(x.shrink(g, b.finish(), empty))
}

func (x *expiry) shrink(g *segment, rest *builder, empty bool) (err error) {
	s := x.store
	// From here on the state cannot be made again from the journal.
	if err := s.state.Flush(); err != nil {
		return err
	}
	x.touch(g.start(), g.end())
	if empty {
		err = x.batch.DeleteRange(pageKey(g.start()), pageKey(g.end()), nil)
	} else {
		err = x.deleteCommits(g)
	}
	if err == nil {
		err = x.flush()
	}
	if err != nil {
		return err
	}
	s.upkeep.Lock()
	defer s.upkeep.Unlock()
	var smaller *segment
	if !empty {
		if smaller, err = s.seal(&rest.segment); err != nil {
			return err
		}
	}
	s.replace(g.number, smaller)
	return s.deleteBlobs(g.blob)
}

func (x *expiry) deleteCommits(g *segment) error {
	it, err := x.store.journal.NewIter(&pebble.IterOptions{LowerBound: pageKey(g.start()), UpperBound: pageKey(g.end())})
	if err != nil {
		return err
	}
	defer it.Close()
	for found := it.First(); found; found = it.Next() {
		if len(it.Key()) == commitKeyBytes {
			err = x.batch.Delete(it.Key(), nil)
		}
		if err == nil && x.batch.Len() >= rewriteBytes {
			err = x.flush()
		}
		if err != nil {
			return err
		}
	}
	return it.Error()
}
