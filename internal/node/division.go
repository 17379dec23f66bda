package node

import (
	"cmp"
	"hash/maphash"
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"example.com/eddy/event"
	"example.com/eddy/internal/compare"
	"example.com/eddy/internal/strategy"
	"example.com/eddy/internal/wire"
)

const (
	// maxShards is a power of two. shardPositions is the least of the journal that is worth one.
	maxShards, shardPositions = 128, 1 << 15
	// epochBytes is how much is dealt before the shards run. The more it is, the more events share each fetch of a key's state.
	epochBytes = 48 << 20
)

// A division spreads the work of a backtest over the cores by key. A strategy that is divided only keeps
// time in its rehearsal, and deals its events to shards. Each has a copy of the strategy for either side, and
// a part of the tally. The cores take one shard after another, while the next epoch is being dealt.
type division struct {
	perPair, epoch int
	shards         []*shard
	// hearers deal the stored alerts, by tally.
	hearers map[*compare.Tally]func(*shaped)
	seed    maphash.Seed
	dealt   int
	running sync.WaitGroup
}

// A shard has some of one pair's keys.
type shard struct {
	node  *Node
	tally *compare.Tally
	sides [2]shardSide
	// dealing is being written while working is read. Each is events in the journal's order: what
	// it is for, then for a side its input's number and clock, and then its shape.
	dealing, working []byte
}

// storedAlert stands where an event has its side, and ownShape for the definition of the side's input.
const storedAlert, ownShape = 2, 0

type shardSide struct {
	unheard
	side  compare.Side
	tally *compare.Tally
	upgrades
	*strategy.Strategy
	// whole is the one that keeps time. Only the alerts for events after since count.
	whole *strategy.Strategy
	since uint64
}

func (s *shardSide) Emitted(_ *strategy.Strategy, e *event.Event) {
	if e.Cause > s.since {
		s.tally.Add(s.side, e)
	}
}

func (n *Node) newDivision(positions uint64) *division {
	d := &division{seed: maphash.MakeSeed(), hearers: map[*compare.Tally]func(*shaped){}}
	if d.perPair, d.epoch = min(1<<bits.Len64(positions/shardPositions/2), maxShards), epochBytes; n.smallSteps() {
		d.perPair, d.epoch = 4, 1<<10
	}
	return d
}

// divide takes over a tally, and the strategies that are rehearsed for it. These must be [strategy.Strategy.Dealable], look nothing up, and feed no other.
func (d *division) divide(b *Backtest, t *compare.Tally, wholes [2]*strategy.Strategy, dealers [2]*rehearsal) {
	first := len(d.shards)
	for _, part := range t.Divide(d.perPair) {
		d.shards = append(d.shards, &shard{node: b.node, tally: part})
	}
	shards := d.shards[first:]
	for side, whole := range wholes {
		if whole == nil {
			continue
		}
		for _, sh := range shards {
			v, own := b.version(compare.Side(side)), &sh.sides[side]
			*own = shardSide{side: compare.Side(side), tally: sh.tally, whole: whole, since: b.since[whole.Name]}
			own.upgrades = b.node.newUpgrades(v.Project, v.Engine.Apart(v.Project, []string{whole.Name}, own))
			own.Strategy = own.engine.Strategy(whole.Name)
			own.Rehearse()
			own.Divide(d.perPair)
		}
		keySlots, _ := whole.Divisible()
		whole.Deal(func(input int, e *event.Event, clock strategy.Clock) {
			hash := uint64(0)
			for _, slot := range keySlots[input] {
				hash = d.hash(hash, e.Data[slot])
			}
			sh := shards[hash&uint64(len(shards)-1)]
			b := wire.AppendTime(wire.AppendTime(wire.AppendLen(append(sh.dealing, byte(side)), input), clock.Watermark), clock.Now)
			if stored := dealers[side].stored; stored != nil {
				d.deal(sh, append(b, stored...))
			} else {
				d.deal(sh, wire.AppendEvent(append(b, ownShape), e))
			}
		})
	}
	d.hearers[t] = func(e *shaped) {
		sh := shards[d.hash(0, e.Sender().Reference)&uint64(len(shards)-1)]
		d.deal(sh, append(append(sh.dealing, storedAlert), e.stored...))
	}
}

// hash adds a part of a key. A list counts as its items, as that is how an alert has a key of several fields.
func (d *division) hash(hash uint64, v event.Value) uint64 {
	if text := v.Str(); text != "" {
		return hash*31 + maphash.String(d.seed, text)
	}
	if v.Kind() != event.KindList {
		var room [32]byte
		return hash*31 + maphash.Bytes(d.seed, wire.AppendValue(room[:0], v))
	}
	for _, item := range v.Items() {
		hash = d.hash(hash, item)
	}
	return hash
}

func (d *division) deal(to *shard, longer []byte) {
	d.dealt, to.dealing = d.dealt+len(longer)-len(to.dealing), longer
}

// turn starts the shards on what has been dealt, if that is enough or the last. It returns the errors of their tallies so far.
func (d *division) turn(last bool) error {
	if d.dealt < d.epoch && !last {
		return nil
	}
	if err := d.wait(); err != nil {
		return err
	}
	for _, sh := range d.shards {
		if sh.dealing, sh.working = sh.working[:0], sh.dealing; !last {
			sh.dealing = slices.Grow(sh.dealing, len(sh.working))
		}
	}
	d.dealt = 0
	var next atomic.Int64
	for range min(runtime.GOMAXPROCS(0), len(d.shards)) {
		d.running.Go(func() {
			w := new(shardWorker)
			for i := int(next.Add(1)); i <= len(d.shards); i = int(next.Add(1)) {
				w.run(d.shards[i-1])
				runtime.Gosched() // The loop may be waiting for a core.
			}
		})
	}
	return nil
}

// wait returns when the shards are idle, with the first error of their tallies.
func (d *division) wait() (err error) {
	d.running.Wait()
	for _, sh := range d.shards {
		err = cmp.Or(err, sh.tally.Err())
	}
	return err
}

// drain runs all that has been dealt.
func (d *division) drain() error { return cmp.Or(d.turn(true), d.wait()) }

// finish runs what is left, and gives each strategy that has kept time the outcomes of its copies.
func (d *division) finish() error {
	err := d.drain()
	for _, sh := range d.shards {
		for _, side := range sh.sides {
			if side.whole != nil {
				side.whole.Counts.Outcomes[strategy.Failed] += side.Counts.Outcomes[strategy.Failed]
			}
		}
	}
	return err
}

// shardWorker is a core's buffers.
type shardWorker struct {
	events  [warmEvents]event.Event
	headers [warmEvents]event.Header
	values  [warmEvents][]event.Value
	dealt   [warmEvents]struct {
		side  int
		input *strategy.Input
		clock strategy.Clock
	}
}

func (w *shardWorker) run(sh *shard) {
	const typicalEventBytes = 128
	var warm [2]bool
	for i, side := range sh.sides {
		warm[i] = side.whole == nil || side.WarmAll(len(sh.working)/typicalEventBytes)
	}
	shapes := sh.node.Edition().shapes.byNumber
	for r := wire.NewReader(sh.working); r.More(); {
		events := w.unpack(sh, &r, shapes)
		for i := range sh.sides {
			if !warm[i] {
				sh.sides[i].engine.Warm(events)
			}
		}
		for i := range events {
			if e, dealt := &events[i], &w.dealt[i]; dealt.side == storedAlert {
				sh.tally.Add(compare.Old, e)
			} else {
				sh.sides[dealt.side].engine.Rehearse(e.ID, e.Arrival)
				dealt.input.TakeDealt(e, dealt.clock)
			}
		}
	}
}

func (w *shardWorker) unpack(sh *shard, r *wire.Reader, shapes []*event.Definition) []event.Event {
	n := 0
	for ; n < warmEvents && r.More(); n++ {
		dealt := &w.dealt[n]
		if dealt.side = int(r.Uint()); dealt.side != storedAlert {
			dealt.input, dealt.clock = sh.sides[dealt.side].Inputs()[r.Uint()], strategy.Clock{Watermark: r.Time(), Now: r.Time()}
		}
		shape := int(r.Uint())
		d := shapes[shape]
		if shape == ownShape {
			d = dealt.input.Event
		}
		if cap(w.values[n]) < len(d.Fields) || w.values[n] == nil {
			w.values[n] = make([]event.Value, len(d.Fields))
		}
		r.EventInto(&w.events[n], d, w.values[n][:len(d.Fields)], &w.headers[n])
		if dealt.side != storedAlert && shape != ownShape {
			sh.sides[dealt.side].apply(&w.events[n], shape)
		}
	}
	return w.events[:n]
}
