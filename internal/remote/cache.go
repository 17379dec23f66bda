package remote

import (
	"sync"
	"time"

	"example.com/eddy/event"
)

const (
	// maxCacheBytes bounds the cache of one table.
	maxCacheBytes = 64 << 20
	// entryBytes and valueBytes are about what an entry and each of its values take, beside their text.
	entryBytes, valueBytes = 160, 24
)

// cache keeps rows and misses. All are kept equally long, so the oldest is the first to go, for age or for room.
type cache struct {
	keep time.Duration

	mu     sync.Mutex
	byKey  map[string]*entry
	oldest []*entry
	bytes  int
}

type entry struct {
	key   string
	row   []event.Value
	until time.Time
	bytes int
}

func (c *cache) get(key string) (row []event.Value, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.byKey[key]; e != nil && time.Now().Before(e.until) {
		return e.row, true
	}
	return nil, false
}

func (c *cache) put(key string, row []event.Value, textBytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byKey == nil {
		c.byKey = map[string]*entry{}
	}
	now := time.Now()
	e := &entry{key, row, now.Add(c.keep), entryBytes + len(key) + valueBytes*len(row) + textBytes}
	c.byKey[key], c.oldest, c.bytes = e, append(c.oldest, e), c.bytes+e.bytes
	for len(c.oldest) > 0 && (c.bytes > maxCacheBytes || !now.Before(c.oldest[0].until)) {
		gone := c.oldest[0]
		if c.byKey[gone.key] == gone {
			delete(c.byKey, gone.key)
		}
		c.oldest[0] = nil
		c.oldest, c.bytes = c.oldest[1:], c.bytes-gone.bytes
	}
}
