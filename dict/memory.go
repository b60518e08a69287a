package dict

import (
	"slices"
	"sync"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

// Snapshots outlive any owner, so a dictionary's buffers are left to the
// collector and never return to the pool. A meter does the accounting instead.
type meter struct {
	mu      sync.Mutex
	account *resource.Account
	bytes   [memoryUses]int64
	closed  bool
}

type memoryUse int

const (
	entryMemory memoryUse = iota
	rankMemory
	encodingMemory
	translationMemory
	memoryUses
)

func (m *meter) set(use memoryUse, bytes int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.closed {
		m.account.Release(m.bytes[use])
		m.account.Charge(bytes)
		m.bytes[use] = bytes
	}
}

func (m *meter) total() (bytes int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, b := range m.bytes {
		bytes += b
	}
	return bytes
}

// close releases everything, and ignores what old snapshots build later.
func (m *meter) close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, b := range m.bytes {
		m.account.Release(b)
	}
	m.bytes, m.closed = [memoryUses]int64{}, true
}

// A recentCache keeps a value for each of the dictionaries met most recently.
// Its users hold the lock.
type recentCache[V interface{ footprint() int64 }] struct {
	sync.Mutex
	items []cacheItem[V] // the most recent first
}

type cacheItem[V any] struct {
	id    column.DictionaryID
	value V
}

// The bounds of a recentCache. The newest value stays whatever its size.
const (
	cacheItems = 64
	cacheBytes = 16 << 20
)

func (c *recentCache[V]) get(id column.DictionaryID) (value V) {
	for i, item := range c.items {
		if item.id == id {
			copy(c.items[1:], c.items[:i])
			c.items[0] = item
			return item.value
		}
	}
	return value
}

// put stores value, and returns the bytes that the cache then holds.
func (c *recentCache[V]) put(id column.DictionaryID, value V) (bytes int64) {
	c.items = slices.DeleteFunc(c.items, func(item cacheItem[V]) bool { return item.id == id })
	c.items = slices.Insert(c.items, 0, cacheItem[V]{id, value})
	for i, item := range c.items {
		size := item.value.footprint()
		if i == cacheItems || i > 0 && bytes+size > cacheBytes {
			c.items = slices.Delete(c.items, i, len(c.items))
			break
		}
		bytes += size
	}
	return bytes
}
