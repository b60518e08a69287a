package store

import (
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/dgraph-io/ristretto/v2"
	"golang.org/x/sync/singleflight"

	"github.com/cairn/cairn/internal/resource"
)

const (
	// typicalSegment sizes the cache's counters, of which it wants ten for each entry.
	typicalSegment = 64 << 10
	entryOverhead  = 512
	requestBuffer  = 64
)

// A Cache keeps segments in memory, in whatever form V makes them ready to use. What it hands out
// stays valid after eviction. It is safe for concurrent use.
type Cache[V any] struct {
	entries      *ristretto.Cache[uint64, *cacheEntry[V]]
	memory       *resource.Account
	capacity     int64
	loads        singleflight.Group
	hits, misses atomic.Int64

	using sync.RWMutex // ristretto panics if Close or Clear races with another call
}

type cacheEntry[V any] struct {
	value V
	cost  int64
}

// NewCache returns a cache of at most that many bytes, which it charges to memory.
func NewCache[V any](capacity int64, memory *resource.Account) (_ *Cache[V], err error) {
	c := &Cache[V]{memory: memory.Child(), capacity: capacity}
	c.entries, err = ristretto.NewCache(&ristretto.Config[uint64, *cacheEntry[V]]{
		NumCounters:        min(max(10*capacity/typicalSegment, 1<<12), 1<<20),
		MaxCost:            capacity,
		BufferItems:        requestBuffer,
		IgnoreInternalCost: true,
		// The low bits pick a shard, and the slot alone would pick few.
		KeyToHash: func(id uint64) (uint64, uint64) { return (id ^ id>>slotBits) * 0x9e3779b97f4a7c15, 0 },
		OnExit: func(entry *cacheEntry[V]) {
			if entry != nil {
				c.memory.Release(resource.HeapCost(entry.cost))
			}
		},
	})
	return c, err
}

// Empty makes way for other work. Lowering ristretto's capacity would evict nothing until the next Set.
func (c *Cache[V]) Empty() {
	c.using.Lock()
	defer c.using.Unlock()
	c.entries.Clear()
}

// Get returns a segment if the cache has it.
func (c *Cache[V]) Get(id SegmentID) (value V, ok bool) {
	c.using.RLock()
	defer c.using.RUnlock()
	entry, ok := c.entries.Get(uint64(id))
	if !ok {
		return value, false
	}
	c.hits.Add(1)
	return entry.value, true
}

// Has is Get that counts no hit.
func (c *Cache[V]) Has(id SegmentID) bool {
	c.using.RLock()
	defer c.using.RUnlock()
	_, ok := c.entries.Get(uint64(id))
	return ok
}

// Load follows a Get that failed. Concurrent calls for one segment share one call of read, which
// returns the segment and the memory it takes.
func (c *Cache[V]) Load(id SegmentID, read func() (V, int, error)) (V, error) {
	return c.Replace(id, func() (V, int, error) {
		c.misses.Add(1)
		c.recommend(id)
		return read()
	})
}

// Replace is Load for another form of a segment that the cache has, and so counts no miss.
func (c *Cache[V]) Replace(id SegmentID, read func() (V, int, error)) (value V, _ error) {
	loaded, err, _ := c.loads.Do(strconv.FormatUint(uint64(id), 36), func() (_ any, err error) {
		defer resource.Recover(&err)
		value, bytes, err := read()
		entry := &cacheEntry[V]{value, int64(bytes + entryOverhead)}
		if err == nil {
			c.put(id, entry)
		}
		return entry, err
	})
	if err != nil {
		return value, err
	}
	return loaded.(*cacheEntry[V]).value, nil
}

// recommend lets a segment into a full cache. ristretto admits only what has been asked for as often
// as what it would evict, which takes a new working set a dozen passes. A whole buffer of requests
// reaches its counters at once, and ages the others.
func (c *Cache[V]) recommend(id SegmentID) {
	c.using.RLock()
	defer c.using.RUnlock()
	for i := 0; i < requestBuffer && resource.HeapBytes(c.memory.Used()) > c.capacity/2; i++ {
		c.entries.Get(uint64(id))
	}
}

func (c *Cache[V]) put(id SegmentID, entry *cacheEntry[V]) {
	c.using.RLock()
	defer c.using.RUnlock()
	if c.memory.HasRoom(resource.HeapCost(entry.cost)) && c.entries.Set(uint64(id), entry, entry.cost) {
		c.memory.Charge(resource.HeapCost(entry.cost))
		c.entries.Wait()
	}
}

// Forget drops a segment that will not be read again.
func (c *Cache[V]) Forget(id SegmentID) {
	c.using.RLock()
	defer c.using.RUnlock()
	c.entries.Del(uint64(id))
}

// Stats returns the bytes held, and how many requests were served from memory and from the store.
func (c *Cache[V]) Stats() (bytes, hits, misses int64) {
	return resource.HeapBytes(c.memory.Used()), c.hits.Load(), c.misses.Load()
}

// Close empties the cache, which holds nothing from then on.
func (c *Cache[V]) Close() {
	c.using.Lock()
	defer c.using.Unlock()
	c.entries.Close()
	c.memory.Close()
}
