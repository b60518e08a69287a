package dict

import (
	"container/list"
	"slices"
	"sort"
	"sync"

	"github.com/cairn/cairn/internal/resource"
)

// A PageCache keeps the most recently read pages of some dictionaries. It takes the part of a budget that their
// whole copies leave, and a quarter of it at least. It is safe for concurrent use. A nil one keeps nothing.
type PageCache struct {
	all, own *resource.Account
	budget   int64

	mu     sync.Mutex
	recent list.List // of *cachedPage, the most recent first
}

type cachedPage struct {
	*page
	owner *Dict
	place *list.Element
}

func (p *cachedPage) cost() int64 {
	const overhead = 200
	return resource.HeapCost(p.footprint() + overhead)
}

// NewPageCache returns a cache for the dictionaries that are charged to an account.
func NewPageCache(account *resource.Account, budget int64) *PageCache {
	return &PageCache{all: account, own: account.Child(), budget: budget}
}

// pageAfter returns the index of the first cached page that begins above a code.
func (d *Dict) pageAfter(code int) int {
	return sort.Search(len(d.pages), func(i int) bool { return d.pages[i].from > code })
}

func (c *PageCache) get(d *Dict, code int) *page {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	i := d.pageAfter(code) - 1
	if i < 0 || !d.pages[i].has(code) {
		return nil
	}
	c.recent.MoveToFront(d.pages[i].place)
	return d.pages[i].page
}

func (c *PageCache) put(d *Dict, p *page) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := d.pageAfter(p.from) - 1; i >= 0 && d.pages[i].to() >= p.to() {
		return
	}
	// Chunks may overlap, and get relies on no page lying within another.
	i := d.pageAfter(p.from - 1)
	for i < len(d.pages) && d.pages[i].to() <= p.to() {
		c.remove(d.pages[i])
	}
	added := &cachedPage{page: p, owner: d}
	added.place, d.pages = c.recent.PushFront(added), slices.Insert(d.pages, i, added)
	c.own.Charge(added.cost())
	c.trim()
}

// Trim evicts pages after the whole copies have grown.
func (c *PageCache) Trim() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.trim()
}

func (c *PageCache) trim() {
	for c.all.Used() > c.budget && c.own.Used() > c.budget/4 && c.recent.Len() > 0 {
		c.remove(c.recent.Back().Value.(*cachedPage))
	}
}

func (c *PageCache) remove(p *cachedPage) {
	i := p.owner.pageAfter(p.from) - 1
	p.owner.pages = slices.Delete(p.owner.pages, i, i+1)
	c.recent.Remove(p.place)
	c.own.Release(p.cost())
}

// forget drops all pages of a dictionary.
func (c *PageCache) forget(d *Dict) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(d.pages) > 0 {
		c.remove(d.pages[len(d.pages)-1])
	}
}
