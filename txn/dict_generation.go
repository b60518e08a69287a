package txn

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/dict"
	"github.com/cairn/cairn/txn/internal/store"
)

// A dictionary belongs to one column or, if it has a name, to all that ask for it.
//
// Its entries are in generations. A generation only grows, so the dictionary sheds dead entries by starting a new one.
// Each segment names the generation of its codes, so that changes no definition, and conflicts with no transaction.
type dictionary struct {
	db   *DB
	id   uint64
	name string

	mu sync.Mutex
	// generations are those that are not erased, oldest first. Loads encode with the last, the current one.
	generations []*generation
}

// A generation is one list of entries. It is erased once it is not current, and no segment or load uses it.
type generation struct {
	*dict.Dict
	of *dictionary
	id uint64 // of its records; the first generation has its dictionary's
	// logged is the length that submitted commits have stored. The main space's mutex guards it.
	logged int
	// used orders generations by when a statement last read them.
	used atomic.Int64
	// draining asks the merger to rewrite the row groups that use it.
	draining atomic.Bool
	erased   atomic.Bool

	// The dictionary's mutex guards the rest.
	segments map[store.SegmentID]struct{} // that have its codes, in any version or load
	loads    int                          // that have encoded with it, and are neither durable nor abandoned
	// abandoned says that a load has given up its entries, which are to be freed when the last load ends.
	abandoned bool
	// releasedRows counts the rows of the segments that have gone since its dead entries were counted.
	releasedRows int64
}

func (d *dictionary) private() bool { return d != nil && d.name == "" }

// addGeneration is called under mu, or before anyone else has the dictionary.
func (d *dictionary) addGeneration(id uint64, stored int) *generation {
	db := d.db
	g := &generation{of: d, id: id, logged: stored, Dict: dict.New(dict.Options{
		Account: db.dictionaryMemory, MaxBytes: db.limits.dictionaryBytes,
		Stored: stored, Store: chunkStore{db.store, id}, Pages: db.dictionaryPages, Threads: db.threads,
	})}
	d.generations = append(d.generations, g)
	return g
}

func (d *dictionary) current() *generation {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.currentLocked()
}

func (d *dictionary) currentLocked() *generation { return d.generations[len(d.generations)-1] }

func (d *dictionary) allGenerations() []*generation {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.generations)
}

// renew starts an empty generation.
func (d *dictionary) renew() {
	d.mu.Lock()
	defer d.mu.Unlock()
	old := d.currentLocked()
	d.addGeneration(d.db.store.NewID(), 0)
	old.eraseIfUnused()
}

// drop erases all generations of a dictionary that no version has.
func (d *dictionary) drop() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, g := range d.generations {
		g.erase()
	}
}

// beginLoad returns the current generation, and keeps it and its unstored entries until endLoad.
func (d *dictionary) beginLoad() *generation {
	d.mu.Lock()
	defer d.mu.Unlock()
	g := d.currentLocked()
	g.loads++
	return g
}

// endLoad follows the load's commit, once that has marked its entries as stored, or its abandonment.
func (g *generation) endLoad(abandoned bool) {
	g.of.mu.Lock()
	defer g.of.mu.Unlock()
	g.loads--
	g.abandoned = g.abandoned || abandoned
	if g.loads == 0 && g.abandoned {
		g.DropUnstored()
		g.abandoned = false
	}
	g.eraseIfUnused()
}

// hold records that a segment has the generation's codes.
func (g *generation) hold(id store.SegmentID) {
	g.of.mu.Lock()
	defer g.of.mu.Unlock()
	if g.segments == nil {
		g.segments = map[store.SegmentID]struct{}{}
	}
	g.segments[id] = struct{}{}
}

// release undoes hold, for a segment that will not be read again. It may be called again.
func (g *generation) release(id store.SegmentID, rows int) {
	g.of.mu.Lock()
	defer g.of.mu.Unlock()
	if _, held := g.segments[id]; held {
		delete(g.segments, id)
		g.releasedRows += int64(rows)
		g.of.db.merger.reviewLater(g)
		g.eraseIfUnused()
	}
}

// eraseIfUnused is called under the dictionary's mutex.
func (g *generation) eraseIfUnused() {
	if d := g.of; g != d.currentLocked() && g.loads == 0 && len(g.segments) == 0 {
		d.generations = slices.DeleteFunc(d.generations, func(other *generation) bool { return other == g })
		g.erase()
	}
}

// erase leaves the records to the merger. Should the process end first, the next open finds that nothing refers to them.
func (g *generation) erase() {
	if g.erased.Swap(true) {
		return
	}
	g.Close()
	if g.Stored() > 0 {
		g.of.db.merger.eraseLater(g.id)
	}
}

// generationOf returns the generation whose codes a slot has, or nil.
func (p *part) generationOf(slot int) *generation {
	if slot < 0 || slot >= len(p.generations) {
		return nil
	}
	return p.generations[slot]
}

func (p *part) holdGenerations() {
	for slot, g := range p.generations {
		if g != nil {
			g.hold(p.segmentID(slot))
		}
	}
}

func (p *part) releaseGeneration(slot int) {
	if g := p.generationOf(slot); g != nil {
		g.release(p.segmentID(slot), p.rows)
	}
}

// generationsIn yields the generations that a part uses for the columns that a schema has.
func (p *part) generationsIn(s *schema) func(yield func(slot int, g *generation) bool) {
	return func(yield func(int, *generation) bool) {
		for slot, g := range p.generations {
			if g != nil && s.layout.find(p.layout, slot) >= 0 && !yield(slot, g) {
				return
			}
		}
	}
}

func (db *DB) dictionariesTakeTooMuch() bool {
	return db.dictionaryMemory.Used() > db.limits.allDictionaryBytes
}

// evictDictionaries drops pages, and then the least recently read of the whole copies, until the rest fit their share.
func (db *DB) evictDictionaries() {
	if db.dictionaryPages.Trim(); !db.dictionariesTakeTooMuch() {
		return
	}
	var all []*generation
	for _, use := range db.main.visible.Load().dictionaries() {
		all = append(all, use.dictionary.allGenerations()...)
	}
	slices.SortFunc(all, func(a, b *generation) int { return cmp.Compare(a.used.Load(), b.used.Load()) })
	for _, g := range all {
		if db.dictionariesTakeTooMuch() {
			g.evict()
		}
	}
}

func (g *generation) evict() {
	g.of.mu.Lock()
	if g.loads == 0 {
		g.DropUnstored() // those of a segment that found the dictionary full halfway
	}
	g.of.mu.Unlock()
	g.Evict()
}

// mostToGrow returns the size above which a table's own dictionaries should take no new strings. The entries that a
// load adds cannot be evicted before it commits. So once the dictionaries together exceed their budget, only small ones may grow.
func (l *limits) mostToGrow(s *schema) int64 {
	var count, total int64
	for _, c := range s.columns {
		if c.dictionary.private() {
			count, total = count+1, total+c.dictionary.current().Footprint()
		}
	}
	if total <= l.allDictionaryBytes {
		return math.MaxInt64
	}
	return l.allDictionaryBytes / count / 4
}

// indexedDictionaryBytes returns the most entries, in bytes, that fit the dictionaries' share together with
// their hash index. That takes 16 to 32 bytes an entry, about twice what short entries do.
func (l *limits) indexedDictionaryBytes() int64 { return l.allDictionaryBytes / 3 }
