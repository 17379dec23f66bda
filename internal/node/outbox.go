package node

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"example.com/eddy/event"
	"example.com/eddy/internal/partition"
	"example.com/eddy/internal/store"
	"example.com/eddy/internal/strategy"
	"example.com/eddy/internal/wire"
)

// Partitions pull from each other's journals. The one that asks says by which routes, and stores how far it has got in the
// commit that stores what it got. Only what is committed is told, so each record is taken once, and a warming or a
// backtest can ask for the past in the same way, under keys that no live strategy has.

const (
	// A stretch is sorted for all partitions at once, so that the journal is read once however many ask.
	stretchRecords = 1 << 14
	// maxTidingsBytes and maxStretches end an answer.
	maxTidingsBytes, maxStretches = 1 << 20, 8
	// keptStretchBytes are remembered for each set of routes, until it has not been asked for in keptRoutes.
	keptStretchBytes, keptRoutes = 4 << 20, time.Minute
)

// Ask is one partition's question to another.
type Ask struct {
	To int
	// After is how far it has taken this journal, and Stored how much of that is durable.
	After, Stored uint64
	// Until is 0, or else asks for the past up to there, which is events only.
	Until uint64
	// Revision is its own. It is told nothing that was written under a later one.
	Revision uint64
	Routes   []strategy.Route
	Digest   string // Of the routes.
}

// Tidings answer an [Ask].
type Tidings struct {
	// Parcels are for [Node.Take]. They cover the journal up to Reached.
	Parcels []byte `json:"-"`
	Reached uint64
	// Report is nil unless they reach its head. Ahead says that they end at a revision which the asker lacks.
	Report *Report
	Ahead  bool
}

type outbox struct {
	report atomic.Pointer[Report]
	// taken is how far each partition has durably taken the journal.
	taken [partition.Max]atomic.Uint64
	// lastShared is a position after which there is no shared record.
	lastShared atomic.Uint64

	mu      sync.Mutex
	sorters map[sorterKey]*sorter
}

type sorterKey struct {
	digest string
	past   bool
}

// A sorter sorts the journal by one set of routes.
type sorter struct {
	node   *Node
	routes []strategy.Route
	past   bool
	asked  time.Time // Under the outbox's lock.

	mu        sync.Mutex
	readers   map[int][]keyReader // By shape.
	stretches map[uint64]*stretch // By the position after which they begin.
	oldest    []uint64
	bytes     int
}

// A nil keyReader stands for a key that only the asker can work out.
type keyReader = func(*event.Event) ([]event.Value, bool)

// A stretch has each partition's parcels: a record's kind and body.
type stretch struct {
	reached uint64
	parcels [][]byte
	shapes  []int
	bytes   int
}

// Tell answers another partition.
func (n *Node) Tell(ctx context.Context, ask Ask) (Tidings, error) {
	report, edition := n.outbox.report.Load(), n.Edition()
	tidings, until := Tidings{Reached: ask.After}, cmp.Or(ask.Until, report.Head)
	if ask.To < 0 || ask.To >= n.Place().Count() || max(ask.After, ask.Until) > n.Head() {
		return tidings, Refuse(ErrConflict, "partition %d has taken more of the journal of partition %d than that has: Kafka has lost commits, or they come from different backups",
			ask.To, n.Place().Own)
	}
	ahead := ask.Until == 0 && ask.Revision < edition.Revision && edition.positions[ask.Revision] <= until
	if ahead {
		until = edition.positions[ask.Revision]
	}
	if ask.Until == 0 {
		n.outbox.taken[ask.To].Store(ask.Stored)
	}
	if len(ask.Routes) == 0 && ask.After >= n.outbox.lastShared.Load() {
		tidings.Reached = max(ask.After, until)
	} else if err := n.outbox.sorter(n, ask).tell(ctx, ask.To, until, &tidings); err != nil {
		return tidings, err
	}
	if whole := tidings.Reached >= until; whole && ahead {
		tidings.Ahead = true
	} else if whole {
		tidings.Report = report
	}
	return tidings, nil
}

func (o *outbox) sorter(n *Node, ask Ask) *sorter {
	o.mu.Lock()
	defer o.mu.Unlock()
	k, now := sorterKey{ask.Digest, ask.Until != 0}, time.Now()
	if o.sorters[k] == nil {
		o.sorters[k] = &sorter{node: n, routes: ask.Routes, past: k.past, readers: map[int][]keyReader{}, stretches: map[uint64]*stretch{}}
	}
	o.sorters[k].asked = now
	for other, s := range o.sorters {
		if now.Sub(s.asked) > keptRoutes {
			delete(o.sorters, other)
		}
	}
	return o.sorters[k]
}

func (s *sorter) tell(ctx context.Context, to int, until uint64, tidings *Tidings) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var parcels []byte
	var shapes []int
	for sorted := 0; tidings.Reached < until && len(parcels) < maxTidingsBytes && sorted < maxStretches && ctx.Err() == nil; {
		next := s.stretches[tidings.Reached]
		if next == nil || next.reached > until {
			var err error
			if next, err = s.sort(tidings.Reached, until); err != nil {
				return err
			}
			sorted++
		}
		parcels, shapes, tidings.Reached = append(parcels, next.parcels[to]...), append(shapes, next.shapes...), next.reached
	}
	if len(parcels) > 0 {
		tidings.Parcels = append(s.node.Edition().shapes.appendBook(nil, shapes), parcels...)
	}
	return nil
}

// sort makes the stretch after a position. It ends with a turn, or where another begins.
func (s *sorter) sort(after, until uint64) (*stretch, error) {
	n := s.node
	next := &stretch{reached: until, parcels: make([][]byte, n.Place().Count())}
	var (
		scratch parcelScratch
		damage  error
		records int
		arrival event.Time
	)
	err := n.store.Records(after, func(r *store.Record) bool {
		if r.Position > until {
			return false
		}
		if records++; r.Arrival != arrival && records > 1 && (records > stretchRecords || next.bytes > maxTidingsBytes || s.stretches[r.Position-1] != nil) {
			next.reached = r.Position - 1
			return false
		}
		arrival, damage = r.Arrival, s.add(next, r, &scratch)
		return damage == nil
	})
	if err = cmp.Or(err, damage); err != nil || s.stretches[after] != nil {
		return next, err
	}
	const overhead = 32
	next.bytes += overhead * len(next.parcels)
	s.stretches[after], s.oldest, s.bytes = next, append(s.oldest, after), s.bytes+next.bytes
	for ; s.bytes > keptStretchBytes && len(s.oldest) > 1; s.oldest = s.oldest[1:] {
		s.bytes -= s.stretches[s.oldest[0]].bytes
		delete(s.stretches, s.oldest[0])
	}
	return next, nil
}

type parcelScratch struct {
	event  event.Event
	header event.Header
	values []event.Value
	to     []int
}

func (s *sorter) add(next *stretch, r *store.Record, scratch *parcelScratch) error {
	place := s.node.Place()
	everywhere := r.Kind == shared && !s.past
	scratch.to = scratch.to[:0]
	if (r.Kind == store.Event || r.Kind == unseen && !slices.Contains(r.Tags, shadowTag)) && r.Status == event.Accepted &&
		slices.ContainsFunc(s.routes, func(route strategy.Route) bool { return route.Event == r.Name }) {
		body, all := wire.NewReader(r.Body), s.node.Edition().shapes.byNumber
		readMaker(&body)
		shape := body.Index(len(all))
		scratch.values = slices.Grow(scratch.values[:0], len(all[shape].Fields)+1)[:len(all[shape].Fields)]
		if body.EventInto(&scratch.event, all[shape], scratch.values, &scratch.header); body.Err() != nil {
			return damaged(r, &body)
		}
		for _, read := range s.readersOf(shape, all[shape]) {
			if read == nil {
				everywhere = true
			} else if key, has := read(&scratch.event); has {
				scratch.to = append(scratch.to, place.Of(strategy.KeyText(key)))
			}
		}
		if !slices.Contains(next.shapes, shape) {
			next.shapes = append(next.shapes, shape)
		}
	}
	for to := 0; to < len(next.parcels) && (everywhere || len(scratch.to) > 0); to++ {
		if to != place.Own && (everywhere || slices.Contains(scratch.to, to)) {
			next.parcels[to] = wire.AppendBytes(append(next.parcels[to], byte(r.Kind)), r.Body)
			next.bytes += len(r.Body)
		}
	}
	return nil
}

func (s *sorter) readersOf(shape int, d *event.Definition) []keyReader {
	if s.readers[shape] == nil {
		for _, route := range s.routes {
			if route.Event == d.Name {
				s.readers[shape] = append(s.readers[shape], route.Reader(d))
			}
		}
	}
	return s.readers[shape]
}
