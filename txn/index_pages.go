package txn

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/internal/resource"
)

// A pageCache keeps pages of runs. It is apart from the cache of segments, where one column would evict fifty pages, and
// a run finds its pages in an array. Hashes ask for all pages alike, so it evicts at random.
type pageCache struct {
	memory       *resource.Account
	capacity     int64
	hits, misses atomic.Int64

	mu    sync.Mutex
	pages []*cachedPage
}

type cachedPage struct {
	data  []byte
	slot  *atomic.Pointer[cachedPage] // in its run
	place int                         // in the cache's list
}

func (p *cachedPage) cost() int64 {
	const overhead = 64
	return resource.HeapCost(cap(p.data) + overhead)
}

// get returns nil if the page has to be read.
func (c *pageCache) get(run *keyRun, number int) []byte {
	if p := run.cached[number].Load(); p != nil {
		c.hits.Add(1)
		return p.data
	}
	c.misses.Add(1)
	return nil
}

// offer may keep a copy of a page. That of a run which is too large to fit only takes free room, since it would seldom be
// wanted again before it was evicted.
func (c *pageCache) offer(run *keyRun, number int, data []byte) {
	cost, evicts := resource.HeapCost(len(data)), int64(run.shape.Bytes()) <= c.capacity
	isFull := func() bool { return resource.HeapBytes(c.memory.Used()+cost) > c.capacity || !c.memory.HasRoom(cost) }
	if !evicts && isFull() {
		return
	}
	p := &cachedPage{data: append([]byte(nil), data...), slot: &run.cached[number]}
	c.mu.Lock()
	defer c.mu.Unlock()
	// Evicting up to two for one shrinks the cache by degrees while others need the memory.
	for i := 0; i < 2 && evicts && len(c.pages) > 0 && isFull(); i++ {
		c.remove(c.pages[rand.IntN(len(c.pages))])
	}
	if !isFull() && p.slot.CompareAndSwap(nil, p) {
		p.place, c.pages = len(c.pages), append(c.pages, p)
		c.memory.Charge(p.cost())
	}
}

func (c *pageCache) remove(p *cachedPage) {
	last := len(c.pages) - 1
	c.pages[p.place], c.pages[last].place = c.pages[last], p.place
	c.pages[last], c.pages = nil, c.pages[:last]
	p.slot.Store(nil)
	c.memory.Release(p.cost())
}

// forget drops the pages of a run that will not be read again.
func (c *pageCache) forget(run *keyRun) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range run.cached {
		if p := run.cached[i].Load(); p != nil {
			c.remove(p)
		}
	}
}

// empty makes way for other work.
func (c *pageCache) empty() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.pages) > 0 {
		c.remove(c.pages[len(c.pages)-1])
	}
}
