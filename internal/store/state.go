package store

import (
	"errors"

	"github.com/cockroachdb/pebble/v2"
)

// The first byte of a key in the state says whose it is.
const (
	nodeKeys  = 'k'
	sweepKeys = 'r' // How far retention has got.
)

// appliedKey holds the mark of the last commit that the state has.
var appliedKey = []byte{'a'}

func nodeKey(key []byte) []byte { return append(append(make([]byte, 0, 1+len(key)), nodeKeys), key...) }

// nodeRange reports false for a range that is empty.
func nodeRange(from, to []byte) (lower, upper []byte, ok bool) {
	if to == nil {
		return nodeKey(from), []byte{nodeKeys + 1}, true
	}
	return nodeKey(from), nodeKey(to), string(from) < string(to)
}

func applyChanges(batch *pebble.Batch, c commit) error {
	if err := batch.Set(appliedKey, c.mark(), nil); err != nil {
		return err
	}
	return batch.Commit(unsynced)
}

// Tx is the writer's view of the key-values, with its uncommitted changes. It copies the
// keys and values that it is given. Its errors come out of [Store.Commit].
type Tx struct {
	store *Store
	batch *pebble.Batch
	// deleted are some of the keys last deleted. To find that one is gone, Pebble steps over all that it has ever held.
	deleted map[string]bool
}

// Tx returns the transaction. It stays good across commits.
func (s *Store) Tx() *Tx { return &s.writer.tx }

func (t *Tx) note(err error) { t.store.writer.note(t.store.describe(err)) }

// Get returns a copy of a key's value, or nil if it is absent.
func (t *Tx) Get(key []byte) []byte {
	if t.deleted[string(key)] {
		return nil
	}
	value, err := get(t.batch, nodeKey(key))
	t.note(err)
	return value
}

// Set gives a key a value, which may be empty.
func (t *Tx) Set(key, value []byte) {
	delete(t.deleted, string(key))
	set := t.batch.SetDeferred(1+len(key), len(value))
	set.Key[0] = nodeKeys
	copy(set.Key[1:], key)
	copy(set.Value, value)
	t.note(set.Finish())
}

// Delete removes a key, if it is there.
func (t *Tx) Delete(key []byte) {
	if t.deleted == nil || len(t.deleted) == maxDeleted {
		t.deleted = map[string]bool{}
	}
	t.deleted[string(key)] = true
	t.note(t.batch.Delete(nodeKey(key), nil))
}

const maxDeleted = 1 << 12

// DeleteRange removes the keys in [from, to). A nil to is no bound.
func (t *Tx) DeleteRange(from, to []byte) {
	if lower, upper, ok := nodeRange(from, to); ok {
		t.note(t.batch.DeleteRange(lower, upper, nil))
	}
}

// Scan is as [Store.Scan]. Visit may change the transaction, and the scan does not see that.
func (t *Tx) Scan(from, to []byte, reverse bool, visit func(key, value []byte) bool) {
	t.note(scan(t.batch.NewIter, from, to, reverse, visit))
}

// Get returns a copy of a key's committed value, or nil if it is absent.
func (s *Store) Get(key []byte) (value []byte, err error) {
	err = s.use(func() error {
		s.mu.RLock()
		defer s.mu.RUnlock()
		value, err = get(s.state, nodeKey(key))
		return s.describe(err)
	})
	return value, err
}

// Scan visits the keys in [from, to) as of one commit, until visit returns false.
// A nil to is no bound. The key and value are lent.
func (s *Store) Scan(from, to []byte, reverse bool, visit func(key, value []byte) bool) error {
	return s.use(func() error {
		return s.describe(scan(func(bounds *pebble.IterOptions) (*pebble.Iterator, error) {
			s.mu.RLock()
			defer s.mu.RUnlock()
			return s.state.NewIter(bounds)
		}, from, to, reverse, visit))
	})
}

func get(from pebble.Reader, key []byte) ([]byte, error) {
	value, lease, err := from.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer lease.Close()
	return append([]byte{}, value...), nil
}

func scan(open func(*pebble.IterOptions) (*pebble.Iterator, error), from, to []byte, reverse bool, visit func(key, value []byte) bool) error {
	lower, upper, ok := nodeRange(from, to)
	if !ok {
		return nil
	}
	it, err := open(&pebble.IterOptions{LowerBound: lower, UpperBound: upper})
	if err != nil {
		return err
	}
	defer it.Close()
	first, next := it.First, it.Next
	if reverse {
		first, next = it.Last, it.Prev
	}
	for found := first(); found; found = next() {
		value, err := it.ValueAndErr()
		if err != nil || !visit(it.Key()[1:], value) {
			return err
		}
	}
	return it.Error()
}
