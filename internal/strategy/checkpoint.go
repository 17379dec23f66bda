package strategy

import "example.com/eddy/internal/wire"

// keyOverhead is about what a key costs in memory beyond what it saves, and heldBytes what a held event does.
const keyOverhead, heldBytes = 150, 500

// changes knows which keys have changed since the last checkpoint, and writes the next.
//
// A checkpoint is the state at one moment, but it is written a chunk at a time
// while events go on: a key that it still lacks is saved just before it changes.
type changes struct {
	tracking bool // From the first load or checkpoint on.
	keys     []keyChange
	dirty    []int32
	gone     []string // Keys that a checkpoint holds, and that have been dropped since.
	bytes    int64    // Of all keys, as last saved.

	// Of the checkpoint being written:
	owed    []int32
	buried  []string
	chunk   []byte
	scratch []byte
}

type keyChange struct {
	size        uint32 // As last saved; 0 if never.
	dirty, owed bool
}

// touch comes before any change to a key.
func (c *changes) touch(s *Strategy, key int32) {
	if !c.tracking {
		return
	}
	if k := at(&c.keys, key); !k.dirty {
		c.preserve(s, key)
		k.dirty, c.dirty = true, append(c.dirty, key)
	}
}

func (c *changes) warm(keys []int32) (sum uint64) {
	for _, key := range keys {
		if int(key) < len(c.keys) {
			sum += uint64(c.keys[key].size)
		}
	}
	return sum
}

// preserve saves a key if the checkpoint being written still lacks it.
func (c *changes) preserve(s *Strategy, key int32) {
	if int(key) >= len(c.keys) || !c.keys[key].owed {
		return
	}
	c.keys[key].owed, c.scratch = false, s.saveKey(c.scratch[:0], key)
	c.write(s, s.keys.nameOf(key), c.scratch)
	c.resize(key, len(s.keys.nameOf(key))+len(c.scratch))
}

func (c *changes) write(s *Strategy, name string, body []byte) {
	if c.chunk == nil {
		c.chunk = s.saveInputs([]byte{})
	}
	c.chunk = wire.AppendBytes(wire.AppendBytes(c.chunk, name), body)
}

func (c *changes) resize(key int32, size int) {
	k := at(&c.keys, key)
	c.bytes += int64(size) - int64(k.size)
	k.size, c.tracking = uint32(size), true
}

// forget comes before a key is removed.
func (c *changes) forget(s *Strategy, key int32) {
	if !c.tracking {
		return
	}
	if k := at(&c.keys, key); k.size > 0 {
		c.gone = append(c.gone, s.keys.nameOf(key))
	}
	c.resize(key, 0)
	c.keys[key].dirty = false
}

// BeginCheckpoint fixes the state of this moment, and returns its header. A whole
// checkpoint has every key. Any other has those that have changed since the one
// before, which must have been finished. The first is always whole.
func (s *Strategy) BeginCheckpoint(whole bool) (header []byte) {
	// Few keys can hold much, and new ones may take years to bring on a sweep. Many would make this one slow.
	if s.keys.sweepAt <= s.keys.sweepFloor {
		s.Sweep()
	}
	c := &s.changes
	c.owed, c.buried = c.dirty, c.gone
	if whole || !c.tracking {
		c.owed, c.buried = nil, nil
		for key := range s.keys.all() {
			c.owed, at(&c.keys, key).dirty = append(c.owed, key), true
		}
	}
	for _, key := range c.owed {
		k := &c.keys[key]
		k.owed, k.dirty = k.owed || k.dirty, false
	}
	c.tracking, c.dirty, c.gone = true, nil, nil
	return s.saveHeader(nil)
}

// NextChunk returns about that many more bytes of the checkpoint's keys, or nil at its end.
func (s *Strategy) NextChunk(size int) (chunk []byte) {
	c := &s.changes
	for ; len(c.owed) > 0 && len(c.chunk) < size; c.owed = c.owed[1:] {
		c.preserve(s, c.owed[0])
	}
	// These come last, since a key that has come back is loaded from its first entry.
	for ; len(c.owed) == 0 && len(c.buried) > 0 && len(c.chunk) < size; c.buried = c.buried[1:] {
		c.write(s, c.buried[0], nil)
	}
	chunk, c.chunk = c.chunk, nil
	return chunk
}

// SavedBytes returns the size of all keys, each as it was last saved.
func (s *Strategy) SavedBytes() int64 { return s.changes.bytes }

// MemoryBytes estimates the memory that the keys took at the last checkpoint.
func (s *Strategy) MemoryBytes() int64 { return s.changes.bytes + int64(s.keys.len())*keyOverhead }

// Measure is [Strategy.MemoryBytes] for this moment, with the events that are held. It reads all state, and changes none.
func (s *Strategy) Measure() (bytes int64) {
	var saved []byte
	for key := range s.keys.all() {
		saved = s.saveKey(saved[:0], key)
		bytes += int64(len(s.keys.nameOf(key)) + len(saved) + keyOverhead)
	}
	return bytes + int64(s.held.Len())*heldBytes
}

// Keys returns how many keys have state.
func (s *Strategy) Keys() int { return s.keys.len() }

// Tracking reports whether the next checkpoint could build on an earlier one.
func (s *Strategy) Tracking() bool { return s.changes.tracking }
