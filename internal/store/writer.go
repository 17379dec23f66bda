package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"example.com/eddy/event"
)

const (
	pageBytes      = 32 << 10
	smallPageBytes = 512

	maxPosition    = 1 << 62
	maxCommitBytes = 1<<31 - 1
	// maxIdleBytes is the largest buffer that is kept between commits.
	maxIdleBytes = 8 << 20
	// maxUnsealed full segments may wait in memory before Commit waits too.
	maxUnsealed = 4
)

// writer is the open transaction, and all else that only the writing goroutine touches.
type writer struct {
	head    commit
	last    uint64     // The position of the last record appended.
	arrival event.Time // The latest that was appended or committed.
	err     error

	pageBytes int
	pending   []byte
	pages     []pendingPage
	packer    packer
	batch     *pebble.Batch
	tx        Tx
	scratch   []byte
	entry     []byte // Scratch, for the replica.

	open   *builder
	filled []*builder // Filled since the last commit.
	check  check
}

// pendingPage is a page that starts in writer.pending at start, and ends where the next starts.
type pendingPage struct {
	start int
	last  uint64
}

func (w *writer) page(i int) []byte {
	if i+1 < len(w.pages) {
		return w.pending[w.pages[i].start:w.pages[i+1].start]
	}
	return w.pending[w.pages[i].start:]
}

// note keeps the first error for Commit.
func (w *writer) note(err error) {
	if w.err == nil {
		w.err = err
	}
}

// Append adds a copy of r to the transaction. A position that does not rise, or a
// cause that lies ahead, makes Commit fail.
func (s *Store) Append(r *Record) { s.append(r, 0) }

// AppendStub is Append for a stub that [Store.RecordsAndStubs] has given.
func (s *Store) AppendStub(r *Record) { s.append(r, flagStub) }

func (s *Store) append(r *Record, flags byte) {
	w := &s.writer
	if r.Position <= w.last || r.Position > maxPosition || r.Cause > r.Position {
		w.note(fmt.Errorf("a record at position %d, with cause %d, cannot follow position %d", r.Position, r.Cause, w.last))
		return
	}
	turned := s.turn(r.Position)
	if n := len(w.pages); n == 0 || turned || len(w.pending)-w.pages[n-1].start >= w.pageBytes {
		if n > 0 {
			w.packer.start(w.page(n - 1))
		}
		w.pages = append(w.pages, pendingPage{start: len(w.pending)})
	}
	w.pending = appendRecord(w.pending, r, flags)
	w.pages[len(w.pages)-1].last = r.Position
	w.last, w.arrival = r.Position, max(w.arrival, r.Arrival)
	w.open.add(r, flags == flagStub)
}

// turn opens the segment of a position, and reports whether it is a new one.
func (s *Store) turn(position uint64) bool {
	w := &s.writer
	number := position >> s.shape.segmentBits
	if w.open != nil {
		if w.open.number == number {
			return false
		}
		w.filled = append(w.filled, w.open.finish())
	}
	w.open = newBuilder(s.shape, number)
	return true
}

// Dirty reports whether the transaction holds anything, if only an error for Commit to return.
func (s *Store) Dirty() bool {
	w := &s.writer
	return len(w.pages) > 0 || !w.tx.batch.Empty() || w.err != nil || s.swept.Load() != nil
}

// PendingBytes returns the size of the transaction.
func (s *Store) PendingBytes() int {
	w := &s.writer
	if w.tx.batch.Empty() {
		return len(w.pending)
	}
	return len(w.pending) + w.tx.batch.Len()
}

// Commit makes the transaction durable, and then visible, with a new [Store.Head]. No record
// may be above position. If Append, Original or Tx met an error since the last Commit, it
// returns that and commits nothing. After an error only Close may be called.
func (s *Store) Commit(position uint64, arrival event.Time) error {
	w := &s.writer
	switch {
	case s.closing.Load():
		return ErrClosed
	case position < max(w.last, w.head.position):
		w.note(fmt.Errorf("a commit at position %d cannot follow position %d", position, max(w.last, w.head.position)))
	case s.PendingBytes() > maxCommitBytes:
		w.note(errors.New("a commit cannot be larger than 2 GiB"))
	}
	if w.err != nil {
		return w.err
	}
	c := commit{last: w.last, number: w.head.number + 1, changes: w.head.changes, position: position, arrival: arrival}
	if !w.tx.batch.Empty() {
		c.changes++
	}
	if w.err = s.describe(s.writeJournal(c)); w.err != nil {
		return w.err
	}
	w.err = s.describe(s.publish(c))
	w.head, w.arrival = c, max(w.arrival, arrival)
	w.pending, w.pages = w.pending[:0], w.pages[:0]
	if cap(w.pending) > maxIdleBytes {
		w.pending = nil
	}
	return w.err
}

func (s *Store) writeJournal(c commit) error {
	w := &s.writer
	defer w.batch.Reset()
	var packed []*[]byte
	if n := len(w.pages); n > 0 {
		packed = w.packer.finish(w.page(n - 1))
	}
	for i, page := range w.pages {
		w.scratch = binary.BigEndian.AppendUint64(w.scratch[:0], page.last)
		if err := w.batch.Set(w.scratch, *packed[i], nil); err != nil {
			return err
		}
	}
	var changes []byte
	if !w.tx.batch.Empty() {
		changes = w.tx.batch.Repr()
	}
	w.scratch = c.appendValue(c.appendKey(w.scratch[:0]))
	key, value := w.scratch[:commitKeyBytes], w.scratch[commitKeyBytes:]
	set := w.batch.SetDeferred(len(key), len(value)+len(changes))
	copy(set.Key, key)
	copy(set.Value[copy(set.Value, value):], changes)
	if err := set.Finish(); err != nil {
		return err
	}
	if s.options.Replica != nil {
		if err := s.replicate(c, w.batch.Repr()); err != nil {
			return err
		}
	}
	return w.batch.Commit(synced)
}

// publish shows readers a commit that is durable.
func (s *Store) publish(c commit) error {
	w := &s.writer
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(w.filled) > 0 && len(s.view.unsealed()) >= maxUnsealed {
		s.sealed.Wait()
	}
	// Marking the state once a segment bounds how much of the journal Open reads for it.
	if !w.tx.batch.Empty() || len(w.filled) > 0 {
		defer w.tx.batch.Reset()
		if err := applyChanges(w.tx.batch, c); err != nil {
			return err
		}
	}
	s.view.head = c
	if w.open != nil {
		s.view.open = w.open.segment
	}
	if len(w.filled) > 0 {
		s.view.full = slices.Clip(s.view.full)
		for _, b := range w.filled {
			s.view.full = append(s.view.full, new(b.segment))
		}
		w.filled = nil
		s.replan()
		s.nudge()
	}
	return nil
}
