package node

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"example.com/eddy/event"
	"example.com/eddy/internal/partition"
	"example.com/eddy/internal/wire"
)

// moveCursors comes first, since it may refuse.
func (m *mover) moveCursors(context.Context) (failure error) {
	prefix := newKey(cursorKey)
	err := m.store.Scan(prefix, prefix.end(), false, func(k, value []byte) bool {
		for i := 0; i < len(m.parts) && failure == nil; i++ {
			var moved []byte
			if moved, failure = m.move.Cursor(m.Node, nameAt(k), value, m.parts[i].Place()); moved != nil {
				m.parts[i].tx.Set(k, moved)
			}
		}
		return failure == nil
	})
	return cmp.Or(err, failure)
}

// moveKeys follows the journal.
func (m *mover) moveKeys(ctx context.Context) (failure error) {
	for _, part := range m.parts {
		part.edition.Store(m.Edition()) // For its shapes.
		failure = cmp.Or(failure, m.commit(part, m.head, m.arrival))
	}
	var tallies [][2][]byte
	err := m.store.Scan(nil, nil, false, func(k, value []byte) bool {
		if k, value = bytes.Clone(k), bytes.Clone(value); k[0] == ledgerKey {
			tallies = append(tallies, [2][]byte{k, value})
		}
		failure = cmp.Or(failure, m.moveKey(k, value), m.commitFull(m.head, m.arrival), ctx.Err())
		return failure == nil
	})
	m.leaveRest(tallies)
	return cmp.Or(err, failure)
}

func (m *mover) moveKey(k key, value []byte) error {
	switch k[0] {
	case formatKey, identityKey, bundleRuleKey, contentsKey, definitionKey, usedShapeKey, haltedKey, seedKey, tokenKey, backlogKey, shapeKey:
		for _, part := range m.parts {
			part.tx.Set(k, value)
		}
	case auditKey, memoKey:
		m.leader().tx.Set(k, value)
	case rowKey:
		for _, part := range m.parts {
			part.tx.Set(k[:len(k)-8].number(^part.Place().Moved(^lastNumber(k))), value)
		}
	case revisionKey:
		return moveJSON(m, k, value, moveRevision)
	case listeningKey:
		return moveJSON(m, k, value, moveSpans)
	case restartKey:
		return moveJSON(m, k, value, moveRestarts)
	case resolutionKey:
		return m.moveResolution(lastNumber(k), numberAt(value))
	case bundleKey, memberKey:
		return m.moveBundle(k, value)
	case deliveryKey:
		return m.moveDelivery(nameAt(k), value)
	case bundleEndKey, dueKey, failedKey, lineKey, waitingKey: // They follow from the bundles and deliveries.
	case agentKey, ledgerKey, cursorKey, manifestKey: // Each has a step of its own.
	default:
		return fmt.Errorf("it has a stored value under %q, which this Eddy cannot move: use the Eddy that wrote it", k[:1])
	}
	return nil
}

// moveJSON gives every partition a value, with its own positions.
func moveJSON[T any](m *mover, k key, value []byte, shift func(*T, partition.Place)) error {
	for _, part := range m.parts {
		v := new(T)
		if err := json.Unmarshal(value, v); err != nil {
			return fmt.Errorf("the stored value under %q is damaged: %w", k, err)
		}
		shift(v, part.Place())
		part.setJSON(k, v)
	}
	return nil
}

func moveRevision(r *Revision, to partition.Place) {
	r.Position = to.Moved(r.Position)
	for name, position := range r.Paused {
		r.Paused[name] = to.Moved(position)
	}
}

func moveSpans(spans *[]span, to partition.Place) {
	for i := range *spans {
		s := &(*spans)[i]
		if s.From = to.Moved(s.From); s.To != stillOpen {
			s.To = to.Moved(s.To)
		}
	}
}

func moveRestarts(restarts *[]restart, to partition.Place) {
	for i := range *restarts {
		r := &(*restarts)[i]
		if r.Position, r.Taken = to.Moved(r.Position), to.Moved(r.Taken); !to.Leads() {
			r.Missed = 0
		}
	}
}

func (m *mover) moveResolution(id, by uint64) error {
	part := m.home(id, m.leader())
	part.tx.Set(newKey(resolutionKey).number(part.Place().ID(id)), key(nil).number(m.movedID(by, part)))
	old, err := m.Event(id)
	if err == nil {
		part.ledger.tally(part.tx, old.Arrival, old.Definition.Name, old.Sender().Source).Resolved++
	}
	return ignoreMissing(err)
}

// moveBundle moves an open bundle, or one of its events.
func (m *mover) moveBundle(k key, value []byte) error {
	prefix := newKey(k[0], nameAt(k))
	by, body := wire.NewReader(k[len(prefix):]), wire.NewReader(value)
	part := m.ofKey(by.Row())
	q := part.queue(nameAt(k))
	if k[0] == memberKey {
		e, _ := m.Edition().shapes.readEvent(&body)
		m.adopt(part, &e)
		k, value = k[:len(k)-8].number(e.ID), m.Edition().shapes.appendEvent(nil, &e)
		q.counts.Pending++
	} else if end := bundleIn(value).end; end != event.End {
		q.ends.add(part.tx, end, k[len(prefix):])
	}
	part.tx.Set(k, value)
	return cmp.Or(by.Err(), body.Err())
}

// moveDelivery takes an agent's in the order of their ids, and so of their lines.
func (m *mover) moveDelivery(name string, value []byte) error {
	d, err := m.readDelivery(value, false)
	if err != nil {
		return err
	}
	last := *d.events[len(d.events)-1]
	m.upgrades.apply(&last, m.Edition().shapes.numberOf(last.Definition))
	part := m.home(last.ID, m.ofReference(&last))
	if a := bundler(m.engine, name); a != nil && a.TriggeredBy(last.Definition) {
		part = m.ofKey(a.BundleKey(&last, false))
	}
	for _, e := range d.events {
		e.Origin = e.ID
		m.adopt(part, e)
	}
	q, line := part.queue(name), newKey(lineKey, name, d.line)
	if d.state == Waiting && part.tx.Get(line) == nil { // Those before it have gone to other partitions.
		d.state, d.due = Pending, m.arrival
	}
	switch d.state {
	case Waiting:
		part.tx.Set(newKey(waitingKey, name, d.line).number(d.id()), present)
	case Failed:
		part.tx.Set(newKey(failedKey, name).number(d.id()), present)
	default:
		q.due.add(part.tx, d.due, key(nil).number(d.id()))
	}
	if d.line != "" {
		part.tx.Set(line, present)
	}
	*q.counts.of(d.state) += uint64(len(d.events))
	part.saveDelivery(q, d)
	return nil
}

// leaveRest gives the leader what the other partitions do not account for: the tallies of expired events, and deliveries that have ended.
func (m *mover) leaveRest(tallies [][2][]byte) {
	others := slices.DeleteFunc(slices.Clone(m.parts), func(part *Node) bool { return part.Place().Leads() })
	for _, part := range m.parts {
		part.ledger.flush(part.tx)
	}
	for _, stored := range tallies {
		var rest, theirs Tally
		rest.read(stored[1])
		for _, part := range others {
			theirs.read(part.tx.Get(stored[0]))
			for status, count := range theirs.Counts {
				rest.Counts[status] -= count
			}
			rest.Resolved -= theirs.Resolved
		}
		m.leader().tx.Set(stored[0], rest.value())
	}
	for _, whole := range m.agents.queues {
		rest := m.leader().queue(whole.name)
		rest.counts, rest.changed = whole.counts, true
		for _, part := range others {
			q := part.queue(whole.name)
			q.counts.In, q.changed = q.counts.Pending+q.counts.Failed, true
			for i, count := range q.counts.all() {
				*rest.counts.all()[i] -= *count
			}
		}
	}
	for _, part := range m.parts {
		part.agents.flush(part.tx)
	}
}
