package store

import (
	"encoding/binary"
	"fmt"

	"github.com/cockroachdb/pebble/v2"

	"example.com/eddy/event"
	"example.com/eddy/internal/wire"
)

// The journal's keys are big-endian. A page's is the position of the last record that it was
// written with. A commit's is the position of the last record so far, then its own number.
// So keys only rise, and the last one is the head.
const (
	pageKeyBytes   = 8
	commitKeyBytes = 16
)

func pageKey(position uint64) []byte {
	return binary.BigEndian.AppendUint64(make([]byte, 0, commitKeyBytes), position)
}

// commit is the entry that ends a transaction.
type commit struct {
	last   uint64 // The position of the last record so far.
	number uint64
	// changes counts the commits so far that changed the state, so that a gap shows.
	changes  uint64
	position uint64
	arrival  event.Time
}

func (c commit) appendKey(b []byte) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(b, c.last), c.number)
}

// appendValue appends what comes before the transaction's changes, which are a Pebble batch.
func (c commit) appendValue(b []byte) []byte {
	return wire.AppendTime(wire.AppendUint(wire.AppendUint(b, c.changes), c.position), c.arrival)
}

// mark is how the state remembers the last commit that it has.
func (c commit) mark() []byte { return c.appendValue(c.appendKey(make([]byte, 0, 48))) }

func decodeCommit(key, value []byte) (c commit, batch []byte, err error) {
	if len(key) != commitKeyBytes {
		return c, nil, damaged("the journal has the key %x where a commit should be", key)
	}
	in := wire.NewReader(value)
	c = commit{binary.BigEndian.Uint64(key), binary.BigEndian.Uint64(key[8:]), in.Uint(), in.Uint(), in.Time()}
	return c, value[in.Offset():], in.Err()
}

// pages reads the journal's pages. It must be closed.
type pages struct {
	store *Store
	it    *pebble.Iterator
	// The page in hand is all that there is from first to last.
	first, last uint64
	page        []byte
	rest        []byte // The page from position at on.
	at          uint64
	// lend reads every page into one buffer, so that each is good only until the next is read.
	lend   bool
	buffer []byte
	record Record
}

// pages opens the journal as far as a commit.
func (s *Store) pages(head commit) (*pages, error) {
	it, err := s.journal.NewIter(&pebble.IterOptions{UpperBound: pageKey(head.last + 1)})
	return &pages{store: s, it: it}, err
}

// close drops the iterator's error, which seek has returned already.
func (p *pages) close() { _ = p.it.Close() }

// seek takes in hand the first page that ends at or after position, if there is one.
func (p *pages) seek(position uint64) (bool, error) {
	if p.page != nil && p.first <= position && position <= p.last {
		return true, nil
	}
	page, err := p.stored(position, p.page != nil && position == p.last+1)
	if p.page = nil; page == nil {
		return false, err
	}
	p.first, p.last = position, binary.BigEndian.Uint64(p.it.Key())
	if page, err = unpackPage(p.buffer, page); err != nil {
		return false, p.describe(err)
	}
	if p.lend {
		p.buffer = page
	}
	p.page, p.rest, p.at = page, page, 0
	return true, nil
}

// stored returns that page as it is stored, or nil. next says that it follows the last one. It is good until the next call.
func (p *pages) stored(position uint64, next bool) ([]byte, error) {
	if p.store.closing.Load() {
		return nil, ErrClosed
	}
	var found bool
	if next {
		found = p.it.Next()
	} else {
		found = p.it.SeekGE(pageKey(position))
	}
	for skipped := 0; found && len(p.it.Key()) != pageKeyBytes; skipped++ {
		if skipped == 0 {
			found = p.it.Next()
		} else { // An idle node makes long runs of commits without records.
			found = p.it.SeekGE(pageKey(binary.BigEndian.Uint64(p.it.Key()) + 1))
		}
	}
	if !found {
		return nil, p.store.describe(p.it.Error())
	}
	page, err := p.it.ValueAndErr()
	if err == nil && len(page) == 0 {
		err = wire.ErrDamaged
	}
	if err != nil {
		return nil, p.store.describe(err)
	}
	return page, nil
}

// each visits the records and stubs in [from, to), and reports whether visit wants more.
func (p *pages) each(from, to uint64, visit func(r *Record, stub bool) bool) (bool, error) {
	for from < to {
		if found, err := p.seek(from); !found {
			return err == nil, err
		}
		if from < p.at {
			p.rest, p.at = p.page, 0
		}
		if more, err := p.visitRest(from, to, visit); err != nil {
			return false, p.describe(err)
		} else if !more || len(p.rest) > 0 {
			return more, nil
		}
		from = p.last + 1
	}
	return true, nil
}

// visitRest is each for what is left of the page in hand.
func (p *pages) visitRest(from, to uint64, visit func(r *Record, stub bool) bool) (bool, error) {
	for len(p.rest) > 0 {
		e, rest, err := cutRecord(p.rest)
		if err != nil {
			return false, err
		}
		position := e.position()
		if position >= to {
			break
		}
		p.rest, p.at = rest, position+1
		if position < from {
			continue
		}
		if err := e.decode(&p.record); err != nil || !visit(&p.record, e.isStub()) {
			return false, err
		}
	}
	return true, nil
}

func (p *pages) describe(err error) error {
	return p.store.describe(fmt.Errorf("the journal's page that ends at %d: %w", p.last, err))
}

// Read returns the record at a position, or nil if there is none.
func (s *Store) Read(position uint64) (found *Record, err error) {
	err = s.between(position, position+1, func(r *Record) bool {
		found = new(*r)
		return false
	})
	return found, err
}

// Records visits the records above after, in order, up to the head as it was at the call, until
// visit returns false. The Record is lent, but what it points to is never written again.
func (s *Store) Records(after uint64, visit func(*Record) bool) error {
	return s.between(min(after, maxPosition)+1, maxPosition+1, visit)
}

// RecordsAndStubs visits the whole journal, with what retention has left for the duplicate check.
func (s *Store) RecordsAndStubs(visit func(r *Record, stub bool) bool) error {
	return s.each(1, maxPosition+1, visit)
}

func (s *Store) between(from, to uint64, visit func(*Record) bool) error {
	return s.each(from, to, func(r *Record, stub bool) bool { return stub || visit(r) })
}

func (s *Store) each(from, to uint64, visit func(r *Record, stub bool) bool) error {
	return s.use(func() error {
		p, err := s.pages(s.current().head)
		if err != nil {
			return err
		}
		defer p.close()
		_, err = p.each(from, to, visit)
		return err
	})
}
