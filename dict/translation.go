package dict

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/column"
)

// A translation maps the codes of another dictionary to ours, plus one. Zero means that no row has used the code yet.
type translation []atomic.Uint32

func (m translation) footprint() int64 { return 4 * int64(len(m)) }

func (r *resident) translationFrom(other column.Dictionary) translation {
	r.translations.Lock()
	defer r.translations.Unlock()
	ours := r.translations.get(other.ID())
	if length := other.Entries().Len; len(ours) < length {
		grown := make(translation, max(length, len(ours)+len(ours)/2))
		for i := range ours {
			if known := ours[i].Load(); known != 0 {
				grown[i].Store(known)
			}
		}
		ours = grown
		r.meter.set(translationMemory, r.translations.put(other.ID(), ours))
	}
	return ours
}

// A translationCache keeps the translations from the dictionaries that were met most recently. Callers hold its lock.
type translationCache struct {
	sync.Mutex
	items []cacheItem // the most recent first
}

type cacheItem struct {
	id   column.DictionaryID
	ours translation
}

// The bounds of a translationCache. The newest translation stays whatever its size.
const (
	cacheItems = 64
	cacheBytes = 16 << 20
)

func (c *translationCache) get(id column.DictionaryID) translation {
	for i, item := range c.items {
		if item.id == id {
			copy(c.items[1:], c.items[:i])
			c.items[0] = item
			return item.ours
		}
	}
	return nil
}

// put stores a translation, and returns the bytes that the cache then holds.
func (c *translationCache) put(id column.DictionaryID, ours translation) (bytes int64) {
	c.items = slices.DeleteFunc(c.items, func(item cacheItem) bool { return item.id == id })
	c.items = slices.Insert(c.items, 0, cacheItem{id, ours})
	for i, item := range c.items {
		size := item.ours.footprint()
		if i == cacheItems || i > 0 && bytes+size > cacheBytes {
			c.items = slices.Delete(c.items, i, len(c.items))
			break
		}
		bytes += size
	}
	return bytes
}
