package filerun

import "sync"

// blockBytes is the size of the buffers that carry rows to the shards and lines from them.
const blockBytes = 16 << 10

// blocks keeps those that are not in use. Buffers that grew by themselves would
// leave several times their size to the garbage collector.
type blocks struct {
	mu   sync.Mutex
	free [][]byte
}

// get returns an empty buffer with room for at least that many bytes.
func (p *blocks) get(size int) []byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.free) - 1
	if size > blockBytes || last < 0 {
		return make([]byte, 0, max(size, blockBytes))
	}
	b := p.free[last]
	p.free = p.free[:last]
	return b
}

func (p *blocks) put(b []byte) {
	if cap(b) == blockBytes {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.free = append(p.free, b[:0])
	}
}

// chain is whole records, in blocks.
type chain struct {
	full [][]byte
	last []byte
}

// room makes last a buffer to which that many bytes can be appended.
func (c *chain) room(pool *blocks, size int) {
	if cap(c.last)-len(c.last) < size {
		c.addBlock(pool, size)
	}
}

func (c *chain) addBlock(pool *blocks, size int) {
	if c.last != nil {
		c.full = append(c.full, c.last)
	}
	c.last = pool.get(size)
}

// take removes and returns the first block, or nil.
func (c *chain) take() (first []byte) {
	if len(c.full) == 0 {
		first, c.last = c.last, nil
		return first
	}
	first, c.full[0], c.full = c.full[0], nil, c.full[1:]
	return first
}
