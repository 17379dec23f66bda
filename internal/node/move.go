package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/partition"
	"example.com/eddy/internal/store"
	"example.com/eddy/internal/strategy"
)

// A move divides one machine's data among partitions, as if they had taken it. Every record keeps its serial
// number in each partition that gets it, so all positions keep their order, and a visitor lies where its original does.

// moveCommitBytes is how much a partition is given in one commit.
const moveCommitBytes = 4 << 20

// Move says what to divide, and where to.
type Move struct {
	// From is the data of a machine that has stopped. To are empty folders, one for each partition.
	From     store.Options
	To       []store.Options
	Rereader Rereader
	// Cursor returns what a partition gets of one that the machine has stored, or nil. The node may only be read.
	Cursor func(machine *Node, name string, stored []byte, to partition.Place) ([]byte, error)
}

// A mover has the machine and the partitions as nodes that do not run. Nothing of the machine is committed.
type mover struct {
	*Node
	move    Move
	parts   []*Node
	head    uint64
	arrival event.Time
	homes   homes
	// recent are the last events, by their ids, since most records are about one of those.
	recent [1 << 12]*Stored
}

// Run leaves the folders unusable if it fails.
func (move Move) Run(ctx context.Context) (err error) {
	log := cmp.Or(move.From.Log, slog.New(slog.DiscardHandler))
	m := &mover{Node: &Node{log: log, options: Options{Rereader: move.Rereader}}, move: move, homes: homes{}}
	defer func() {
		for _, n := range append(m.parts, m.Node) {
			if n.store != nil {
				err = errors.Join(err, n.store.Close())
			}
		}
	}()
	if m.store, err = store.Open(move.From); err != nil {
		return err
	}
	if err := m.load(); err != nil {
		return fmt.Errorf("%s: %w", move.From.Dir, err)
	}
	for own, options := range move.To {
		part := &Node{log: log, options: Options{Place: partition.Place{Own: own, Others: len(move.To) - 1}}}
		if part.store, err = store.Open(options); err != nil {
			return err
		}
		part.tx, m.parts = part.store.Tx(), append(m.parts, part)
		if err := cmp.Or(part.loadLedger(), part.loadTides()); err != nil {
			return err
		}
	}
	for _, step := range []func(context.Context) error{m.moveCursors, m.moveJournal, m.moveKeys, m.moveStrategies} {
		if err := step(ctx); err != nil {
			return fmt.Errorf("%s: %w", move.From.Dir, err)
		}
	}
	return nil
}

// load brings the machine's strategies to where its journal ends.
func (m *mover) load() error {
	m.tx = m.store.Tx()
	switch stored := m.tx.Get(newKey(formatKey)); {
	case stored == nil:
		return errors.New("it has no data: start the cluster's nodes without an import")
	case stored[0] != format:
		return fmt.Errorf("its data has format %d, and this Eddy reads format %d: use the Eddy that wrote it", stored[0], format)
	case m.tx.Get(newKey(pulledKey)) != nil || partition.Serial(m.Head()) != m.Head():
		return errors.New("it is one partition of a cluster: give the folder that has them all")
	}
	if err := cmp.Or(m.loadLedger(), m.loadRevisions()); err != nil {
		return err
	}
	p, e, err := m.engineAt(m.Edition().Revision)
	if err != nil {
		return err
	}
	m.head, m.arrival = m.store.Head()
	e.Resume(nil, m.head, m.arrival)
	m.engine = e
	if err := cmp.Or(m.install(&Change{Project: p}, e, &Revision{Position: m.head}, nil), m.loadStrategies()); err != nil {
		return err
	}
	if i := slices.IndexFunc(m.strategies, func(s *running) bool { return s.pause != nil }); i >= 0 {
		return fmt.Errorf("the strategy %s is stopped or behind: start the server, continue the strategy and let it catch up, then stop the server again", m.strategies[i].Name)
	}
	if fresh, err := m.replay(m.head); err != nil {
		return err
	} else if len(fresh) > 0 {
		return fmt.Errorf("the strategy %s has no checkpoint that this Eddy can use: start the server once with this Eddy, and stop it", fresh[0].Name)
	}
	for _, s := range m.strategies {
		s.Reach(m.head, m.arrival, false)
	}
	return nil
}

// commit ends a partition's transaction at a position of the machine's.
func (m *mover) commit(part *Node, position uint64, arrival event.Time) error {
	part.ledger.flush(part.tx)
	part.tides.flush(part.tx)
	return cmp.Or(part.failure, part.store.Commit(part.Place().ID(position), arrival))
}

// commitFull commits the transactions that are large enough.
func (m *mover) commitFull(position uint64, arrival event.Time) (err error) {
	for _, part := range m.parts {
		if part.store.PendingBytes() >= moveCommitBytes {
			err = cmp.Or(err, m.commit(part, position, arrival))
		}
	}
	return err
}

// moveStrategies makes each partition's last commit.
func (m *mover) moveStrategies(ctx context.Context) error {
	taken := map[string]uint64{} // By the partitions so far.
	for _, part := range slices.Backward(m.parts) {
		e, mistakes := m.Edition().compile(m.Project(), coming, part.Place(), unheard{})
		if len(mistakes) > 0 {
			return mistakes
		}
		if err := cmp.Or(ctx.Err(), m.commit(part, m.head, m.arrival), part.loadLedger()); err != nil {
			return err
		}
		part.ledger.index(e.Events())
		for _, s := range e.Strategies() {
			whole, heir := m.engine.Strategy(s.Name), &running{Strategy: s}
			if err := s.Inherit(whole, func(e *event.Event) { m.adopt(part, e) }); err != nil {
				return err
			}
			if s.Counts.In = whole.Counts.In - taken[s.Name]; !part.Place().Leads() {
				s.Counts.In = min(s.Counts.In, part.offered(heir))
			}
			taken[s.Name] += s.Counts.In
			s.Mark(part.Place().ID(m.head), m.arrival)
			c := newCheckpoint(s, manifest{}, true)
			if err := c.complete(part.store); err != nil {
				return err
			}
			c.manifest.Revision = m.Edition().Revision
			part.setManifest(heir, c.manifest)
		}
		pulled := make([]uint64, len(m.parts))
		for _, other := range m.parts {
			if other != part {
				pulled[other.Place().Own] = other.Place().ID(m.head)
			}
		}
		part.setJSON(newKey(pulledKey), pulled)
		if err := m.commit(part, m.head, m.arrival); err != nil {
			return err
		}
	}
	return nil
}

// homes has the partition of each event that has been moved, plus one, in pages by its id.
type homes map[uint64]*[homesPage]uint16

const homesPage = 1 << 12

func (h homes) set(id uint64, home int) {
	if h[id/homesPage] == nil {
		h[id/homesPage] = new([homesPage]uint16)
	}
	h[id/homesPage][id%homesPage] = uint16(home + 1)
}

// home returns the partition that has got an event, or else the one that is given: retention may have taken the event.
func (m *mover) home(id uint64, otherwise *Node) *Node {
	if page := m.homes[id/homesPage]; page != nil && page[id%homesPage] != 0 {
		return m.parts[page[id%homesPage]-1]
	}
	return otherwise
}

// movedID returns the id that an event has got.
func (m *mover) movedID(id uint64, otherwise *Node) uint64 {
	return m.home(id, otherwise).Place().Moved(id)
}

func (m *mover) leader() *Node { return m.parts[partition.Leader] }

func (m *mover) ofKey(key []event.Value) *Node {
	return m.parts[m.leader().Place().Of(strategy.KeyText(key))]
}

// ofReference returns the partition to which an event would be sent now.
func (m *mover) ofReference(e *event.Event) *Node {
	if home, has := Home(m.leader().Place(), e); has {
		return m.parts[home]
	}
	return m.leader()
}

// adopt makes one of the machine's events a partition's own, or its visitor.
func (m *mover) adopt(part *Node, e *event.Event) {
	home := m.home(e.ID, nil)
	if home == nil {
		home = m.ofReference(e)
	}
	if home != part {
		e.Home, e.Cause = home.Place().ID(e.ID), 0
	}
	e.ID, e.Cause = part.Place().ID(e.ID), part.Place().Moved(e.Cause)
}
