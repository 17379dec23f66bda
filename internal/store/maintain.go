package store

import (
	"cmp"
	"slices"
	"time"

	"example.com/eddy/event"
)

func (s *Store) nudge() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// maintain seals full segments and keeps the filters, until the store closes.
func (s *Store) maintain() {
	keeper := filterKeeper{store: s, unreadable: map[uint64]bool{}}
	for range s.wake {
		for {
			v := s.current()
			if unsealed := v.unsealed(); len(unsealed) > 0 {
				if err := s.sealNext(unsealed[0], &keeper); err != nil {
					s.blobs.fail(err)
				}
			} else if s.closing.Load() {
				return
			} else if !keeper.step(v) {
				break
			}
		}
	}
}

func (s *Store) sealNext(g *segment, keeper *filterKeeper) error {
	s.upkeep.Lock()
	defer s.upkeep.Unlock()
	sealed, err := s.seal(g)
	if err != nil {
		return err
	}
	// The filter comes first, or the writer would go to disk for every id meanwhile.
	v := s.current()
	v.full = replaced(v.full, g.number, sealed)
	keeper.step(v)
	s.replace(g.number, sealed)
	return s.state.Flush()
}

// replace puts g, which may be nil, in the place of the full segment of that number.
func (s *Store) replace(number uint64, g *segment) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.view.full = replaced(s.view.full, number, g)
	s.replan()
	s.sealed.Broadcast()
}

func replaced(segments []*segment, number uint64, g *segment) []*segment {
	segments = slices.Clone(segments)
	i := slices.IndexFunc(segments, func(g *segment) bool { return g.number == number })
	if g == nil {
		return slices.Delete(segments, i, i+1)
	}
	segments[i] = g
	return segments
}

// filterKeeper gives filters to the newest segments that the duplicate check reaches, as far as
// memory allows. Only it changes Store.filters, which are in order of age.
type filterKeeper struct {
	store      *Store
	unreadable map[uint64]bool // By blob.
	warned     bool
}

// step drops what is no longer needed, fills at most one filter, and reports whether there may be more to do.
func (k *filterKeeper) step(v view) bool {
	s := k.store
	horizon := event.Beginning
	if reach := s.reach.Load(); reach != unasked {
		horizon = v.head.arrival.Add(-time.Duration(reach))
	}
	stale := func(f *filter) bool { return f.lastArrival <= horizon }
	if slices.ContainsFunc(s.filters, stale) {
		k.change(func() { s.filters = slices.DeleteFunc(s.filters, stale) })
	}
	run, newest := k.uncovered(v, horizon)
	if len(run) == 0 {
		return false
	}
	ids := 0
	for _, g := range run {
		ids += g.ids
	}
	if n := len(s.filters); n > 0 {
		f := s.filters[n-1]
		if f.members[len(f.members)-1] < run[0].number && len(f.members)+len(run) <= filterSegments && ids <= f.room {
			k.fill(f, run)
			return true
		}
	}
	if newest {
		// Leave room for segments to come, which may hold a few more ids.
		each := ids / len(run)
		ids = max(ids, min(each*filterSegments+each/2, k.maxIDs()))
	}
	if !k.makeRoom(filterBytes(ids), run[0].number) {
		if !k.warned && horizon != event.Beginning {
			k.warned = true
			s.options.Log.Warn("more ids are remembered than fit in memory, so the duplicate check is slower; raise --id-memory, or shorten remember", "limitBytes", s.options.FilterBytes)
		}
		return false
	}
	k.fill(newFilter(ids), run)
	return true
}

// maxIDs keeps a filter to a quarter of the allowance, so that dropping one loses little.
func (k *filterKeeper) maxIDs() int {
	return (k.store.options.FilterBytes/4/filterBytes(0) - 1) * lineIDs
}

// uncovered returns the newest run of segments that lack a filter and would fit in one, oldest
// first, and whether no filter is newer.
func (k *filterKeeper) uncovered(v view, horizon event.Time) (run []*segment, newest bool) {
	covered := map[uint64]bool{}
	for _, f := range k.store.filters {
		for _, number := range f.members {
			covered[number] = true
		}
	}
	newest = true
	ids := 0
	for _, g := range slices.Backward(v.full) {
		if g.blob == 0 || g.ids == 0 || k.unreadable[g.blob] {
			continue
		}
		full := len(run) == filterSegments || len(run) > 0 && (covered[g.number] || ids+g.ids > k.maxIDs())
		if full || g.lastArrival <= horizon {
			break
		}
		if covered[g.number] {
			newest = false
		} else {
			run, ids = append(run, g), ids+g.ids
		}
	}
	slices.Reverse(run)
	return run, newest
}

// makeRoom drops filters older than a segment until there is room, unless there would still be none.
func (k *filterKeeper) makeRoom(bytes int, number uint64) bool {
	s := k.store
	room := s.options.FilterBytes - bytes
	for _, f := range s.filters {
		room -= f.bytes()
	}
	drop := 0
	for ; room < 0 && drop < len(s.filters) && s.filters[drop].members[0] < number; drop++ {
		room += s.filters[drop].bytes()
	}
	if room >= 0 && drop > 0 {
		k.change(func() { s.filters = slices.Delete(s.filters, 0, drop) })
	}
	return room >= 0
}

// fill adds segments to a filter, and puts each to use as soon as it is in.
func (k *filterKeeper) fill(f *filter, run []*segment) {
	s := k.store
	for _, g := range run {
		if err := k.load(f, g); err != nil {
			// The check then reads this segment itself, and fails if it must.
			k.unreadable[g.blob] = true
			if slices.Contains(s.current().full, g) {
				s.options.Log.Error("an index cannot be read", "error", s.describe(err))
			}
			continue
		}
		k.change(func() {
			f.members, f.lastArrival = append(f.members, g.number), g.lastArrival
			if len(f.members) == 1 {
				s.filters = append(s.filters, f)
				slices.SortFunc(s.filters, func(a, b *filter) int { return cmp.Compare(a.members[0], b.members[0]) })
			}
		})
		if s.closing.Load() {
			return
		}
	}
}

func (k *filterKeeper) load(f *filter, g *segment) error {
	blobs, err := k.store.blobs.NewIter(nil)
	if err != nil {
		return err
	}
	defer blobs.Close()
	f.room -= g.ids
	var previous uint64
	return g.each(blobs, classRegistered, classID-1, 0, func(entry uint64) {
		if term := entry &^ offsetMask; term != previous {
			f.add(term, len(f.members))
			previous = term
		}
	})
}

func (k *filterKeeper) change(f func()) {
	k.store.mu.Lock()
	defer k.store.mu.Unlock()
	f()
	k.store.replan()
}
