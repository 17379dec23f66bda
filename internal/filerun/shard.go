package filerun

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"example.com/eddy/event"
	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/strategy"
	"example.com/eddy/internal/timeline"
	"example.com/eddy/internal/wire"
)

// batchEvents is how many events are unpacked at once: enough to overlap the
// cache misses on their state, and few enough to stay in the cache.
const batchEvents = 128

// A line's place is the time on the engine's clock, and then: deadlines by
// strategy and by the event that set them; after those, events by ID and by
// strategy. What the end of input closes has an epoch to itself, and
// goes by strategy, by its own time, and by the event that set it.
const strategyBits, idBits = 16, 47

func eventSeq(id uint64, strategy int) uint64 { return 1<<63 | id<<strategyBits | uint64(strategy) }

func deadlineSeq(id uint64, strategy int) uint64 { return uint64(strategy)<<idBits | id }

// shard is an engine that has a part's strategies, and some of its keys.
type shard struct {
	*Run
	part        *part
	engine      *engine.Engine
	numbers     []int               // The place of each of its strategies among all.
	definitions []*event.Definition // Its own, for each input.
	widest      int                 // The most fields that any of them has.
	encoders    []lineEncoder       // By the index of their events.
	left        []strategy.Unfinished

	// These are for the epoch in hand.
	out       *printer
	handing   uint64 // The ID of the event being handed on, or 0.
	finishing bool
}

func (r *Run) newShard(p *part) *shard {
	s := &shard{Run: r, part: p}
	var names []string
	for _, one := range p.strategies {
		names = append(names, one.Name)
	}
	s.engine = r.whole.Part(r.project, names, s)
	s.engine.ExpectOrder()
	strategy.ShareWindows(s.engine.Strategies())
	for _, own := range s.engine.Strategies() {
		own.Divide(p.shards)
		s.numbers = append(s.numbers, slices.IndexFunc(r.whole.Strategies(), func(other *strategy.Strategy) bool { return other.Name == own.Name }))
	}
	for _, in := range r.inputs {
		s.definitions = append(s.definitions, s.engine.Event(in.Event))
		s.widest = max(s.widest, len(in.definition.Fields))
	}
	s.encoders = make([]lineEncoder, len(s.engine.Events()))
	return s
}

func (r *Run) runShards(e *epoch) {
	var next atomic.Int64
	var workers sync.WaitGroup
	// The longest first, so that none is left to run alone at the end.
	order := make([]int, len(r.shards))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return e.work[b].events - e.work[a].events })
	for range min(runtime.GOMAXPROCS(0), len(r.shards)) {
		workers.Go(func() {
			b := batch{pool: &r.pool}
			for i := int(next.Add(1)); i <= len(order); i = int(next.Add(1)) {
				r.shards[order[i-1]].run(e, &e.work[order[i-1]], &b)
			}
		})
	}
	workers.Wait()
	r.sizeNextEpoch(e)
	r.Progress.Done.Add(int64(e.rows))
}

// batch is a worker's buffers: events on their way to an engine, and lines on their way out.
type batch struct {
	printer
	events [batchEvents]event.Event
	values []event.Value // The events' data.
}

func (s *shard) run(e *epoch, w *work, b *batch) {
	s.out, b.to = &b.printer, w
	warm := true
	for _, one := range s.engine.Strategies() {
		warm = one.WarmAll(w.events) && warm
	}
	for block := w.input.take(); block != nil; block = w.input.take() {
		for packed := wire.NewReader(block); packed.More(); {
			events := s.unpack(&packed, b)
			if !warm {
				s.engine.Warm(events)
			}
			s.hand(events)
		}
		if !s.holds() {
			s.pool.put(block)
		}
	}
	if s.engine.Advance(e.until); e.finish {
		s.finishing = true
		s.left = s.engine.Finish(e.until, s.options.Flush)
	}
	b.flush()
}

func (s *shard) hand(events []event.Event) {
	for i := range events {
		ev := &events[i]
		s.engine.Advance(ev.Time)
		s.handing = ev.ID
		s.engine.Hand(ev)
		s.handing = 0
	}
}

// holds reports whether a strategy can keep an event, and so its block, past its turn.
// One that feeds no other and is fed by none never waits, as its input is in order.
func (s *shard) holds() bool { return !s.part.divided && len(s.part.strategies) > 1 }

// unpack reads the next batch of events.
func (s *shard) unpack(packed *wire.Reader, b *batch) []event.Event {
	if b.values == nil {
		b.values = make([]event.Value, batchEvents*s.widest)
	} else if len(s.inputs) > 1 { // The rows of one input all fill the same slots.
		clear(b.values)
	}
	n := 0
	for ; n < batchEvents && packed.More(); n++ {
		ev := &b.events[n]
		t, id, origin := packed.Time(), packed.Word(), packed.Word()
		in, d := s.inputs[origin%MaxInputs], s.definitions[origin%MaxInputs]
		ev.Definition, ev.ID, ev.Origin, ev.Time, ev.Arrival, ev.Data = d, id, origin, t, t, b.values[n*s.widest:][:len(d.Fields)]
		packed.Skip(len(in.parts))
		if in.unpack(packed, t, ev.Data); in.screened {
			packed.Values(ev.Data[d.Sent:])
		}
	}
	return b.events[:n]
}

func (s *shard) place(from *strategy.Strategy, t event.Time) timeline.Place {
	number, rank := s.numbers[slices.Index(s.engine.Strategies(), from)], from.Rank()
	if !s.part.divided { // Its lines stay in the order in which they came.
		number, rank, t = s.numbers[0], 0, s.engine.Now()
	}
	switch {
	case s.handing != 0:
		return timeline.Place{Time: s.engine.Now(), Seq: eventSeq(s.handing, number)}
	case s.finishing:
		// The strategy, the time and the rank, as one number of 128 bits.
		ordinal := uint64(t) ^ 1<<63
		return timeline.Place{Time: event.Time(number)<<(idBits+1) | event.Time(ordinal>>strategyBits), Seq: ordinal<<(idBits+1) | rank}
	}
	return timeline.Place{Time: s.engine.Now(), Seq: deadlineSeq(rank, number)}
}

// Emitted implements [engine.Sink].
func (s *shard) Emitted(from *strategy.Strategy, e *event.Event) {
	d := e.Definition
	if !s.options.prints(from, d) {
		return
	}
	if s.encoders[d.Index] == nil {
		s.encoders[d.Index] = s.layout.encoder(d)
	}
	s.out.begin(s.place(from, e.Time))
	s.out.text = s.encoders[d.Index](s.out.text, e)
	s.out.end(resultLine)
}

// Note implements [engine.Sink].
func (s *shard) Note(n *strategy.Note) {
	if n.Outcome != strategy.Failed && n.Outcome != strategy.Late {
		return
	}
	s.out.begin(s.place(n.Strategy, n.Time))
	if n.Event != nil && n.Event.Origin != 0 {
		s.out.text = s.appendPlace(s.out.text, n.Event.Origin)
	}
	s.out.text = append(append(s.out.text, n.String()...), '\n')
	s.out.end(reportLine)
}
