package store

import (
	"bytes"
	"encoding/binary"

	"github.com/cockroachdb/pebble/v2"

	"example.com/eddy/event"
)

// restore brings the state and the index up to the head of the journal.
func (s *Store) restore() error {
	it, err := s.journal.NewIter(nil)
	if err != nil {
		return err
	}
	defer it.Close()
	var head commit
	if it.Last() {
		head, _, err = decodeCommit(it.Key(), it.Value())
	}
	if it.Error() != nil {
		return it.Error()
	}
	if err != nil {
		return err
	}
	applied, err := s.applied()
	if err != nil {
		return err
	}
	if applied.number > head.number {
		return damaged("the journal ends at position %d (commit %d) but the state has position %d (commit %d), so acknowledged events are gone",
			head.position, head.number, applied.position, applied.number)
	}
	if err := s.readCatalog(head); err != nil {
		return err
	}
	var unindexed uint64
	if n := len(s.view.full); n > 0 {
		unindexed = s.view.full[n-1].end()
	}
	if unindexed > head.last {
		return damaged("the journal ends at position %d but the index goes past %d, so acknowledged events are gone", head.position, unindexed)
	}

	w := &s.writer
	*w = writer{
		head: head, last: head.last, arrival: event.Beginning, pageBytes: pageBytes,
		batch: s.journal.NewBatch(pebble.WithMaxRetainedSizeBytes(maxIdleBytes)),
		tx:    Tx{store: s, batch: s.state.NewIndexedBatch()},
	}
	if s.options.Small {
		w.pageBytes = smallPageBytes
	}
	if head.number > 0 {
		w.arrival = head.arrival
	}
	for found := it.SeekGE(pageKey(min(unindexed, applied.last))); found; found = it.Next() {
		value, err := it.ValueAndErr()
		switch {
		case err != nil:
		case len(it.Key()) != pageKeyBytes:
			applied, err = s.reapply(applied, it.Key(), value)
		case binary.BigEndian.Uint64(it.Key()) >= unindexed:
			err = s.reindex(value)
		}
		if err != nil {
			return err
		}
	}
	s.view.head = head
	if w.open != nil {
		s.view.open = w.open.segment
	}
	s.replan()
	return it.Error()
}

func (s *Store) applied() (commit, error) {
	mark, err := get(s.state, appliedKey)
	if mark == nil {
		return commit{}, err
	}
	n := min(len(mark), commitKeyBytes)
	c, _, err := decodeCommit(mark[:n], mark[n:])
	return c, err
}

// reapply gives the state a commit's changes if it lacks them, and returns how far it has got.
func (s *Store) reapply(applied commit, key, value []byte) (commit, error) {
	c, changes, err := decodeCommit(key, value)
	if err != nil || c.number <= applied.number {
		return applied, err
	}
	if c.changes != applied.changes+uint64(min(len(changes), 1)) {
		return c, damaged("the state stops at position %d, and the journal no longer has the changes that follow", applied.position)
	}
	if len(changes) == 0 {
		return c, nil
	}
	batch := s.state.NewBatch()
	defer batch.Close()
	if err := batch.SetRepr(bytes.Clone(changes)); err != nil {
		return c, err
	}
	return c, applyChanges(batch, c)
}

// reindex adds a page to the index, and seals what it fills at once to bound memory.
func (s *Store) reindex(stored []byte) error {
	page, err := unpackPage(nil, stored)
	if err != nil {
		return err
	}
	w := &s.writer
	var r Record
	for len(page) > 0 {
		e, rest, err := cutRecord(page)
		if err == nil {
			err = e.decode(&r)
		}
		if err != nil {
			return err
		}
		if s.turn(r.Position) && len(w.filled) > 0 {
			sealed, err := s.seal(&w.filled[0].segment)
			if err != nil {
				return err
			}
			s.view.full, w.filled = append(s.view.full, sealed), nil
		}
		w.open.add(&r, e.isStub())
		page = rest
	}
	return nil
}
