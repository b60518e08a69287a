package dict

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/column"
)

// A codeMemo has our code plus one for each entry of another dictionary that rows have used.
type codeMemo []atomic.Uint32

func (m codeMemo) footprint() int64 { return 4 * int64(len(m)) }

func (r *resident) memoFor(other column.Dictionary) codeMemo {
	r.encodings.Lock()
	defer r.encodings.Unlock()
	memo := r.encodings.get(other.ID())
	if length := other.Entries().Len; len(memo) < length {
		grown := make(codeMemo, max(length, len(memo)+len(memo)/2))
		for i := range memo {
			if known := memo[i].Load(); known != 0 {
				grown[i].Store(known)
			}
		}
		memo = grown
		r.meter.set(encodingMemory, r.encodings.put(other.ID(), memo))
	}
	return memo
}

// A memoCache keeps a memo for each of the dictionaries met most recently.
// Its users hold the lock.
type memoCache struct {
	sync.Mutex
	items []cacheItem // the most recent first
}

type cacheItem struct {
	id   column.DictionaryID
	memo codeMemo
}

// The bounds of a memoCache. The newest memo stays whatever its size.
const (
	cacheItems = 64
	cacheBytes = 16 << 20
)

func (c *memoCache) get(id column.DictionaryID) codeMemo {
	for i, item := range c.items {
		if item.id == id {
			copy(c.items[1:], c.items[:i])
			c.items[0] = item
			return item.memo
		}
	}
	return nil
}

// put stores a memo, and returns the bytes that the cache then holds.
func (c *memoCache) put(id column.DictionaryID, memo codeMemo) (bytes int64) {
	c.items = slices.DeleteFunc(c.items, func(item cacheItem) bool { return item.id == id })
	c.items = slices.Insert(c.items, 0, cacheItem{id, memo})
	for i, item := range c.items {
		size := item.memo.footprint()
		if i == cacheItems || i > 0 && bytes+size > cacheBytes {
			c.items = slices.Delete(c.items, i, len(c.items))
			break
		}
		bytes += size
	}
	return bytes
}
