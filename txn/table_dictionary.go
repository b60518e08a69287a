package txn

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/dict"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/txn/internal/store"
)

// A dictionary belongs to one column or, if it has a name, to all that ask for it.
type dictionary struct {
	*dict.Dict
	id   uint64
	name string
	// logged is the length that submitted commits have stored. The main space's mutex guards it.
	logged int
	// used orders dictionaries by when a statement last read them.
	used atomic.Int64
	// loads counts those that have encoded with it, and are neither committed nor abandoned.
	loads atomic.Int64
}

var lastDictionaryUse atomic.Int64

func (db *DB) openDictionary(id uint64, name string, stored int) *dictionary {
	return &dictionary{id: id, name: name, logged: stored, Dict: dict.New(dict.Options{
		Account: db.dictionaryMemory, MaxBytes: db.limits.dictionaryBytes, Stored: stored,
		Load: func(add func([]byte) error) error {
			return db.store.Each(store.Prefix(recordKey(chunkRecord, id)), func(_, chunk []byte) error { return add(chunk) })
		},
	})}
}

func (d *dictionary) private() bool { return d != nil && d.name == "" }

func (db *DB) dictionariesTakeTooMuch() bool {
	return db.dictionaryMemory.Used() > db.limits.allDictionaryBytes
}

// evictDictionaries drops the least recently read from memory until the rest fit their share.
func (db *DB) evictDictionaries() {
	if !db.dictionariesTakeTooMuch() {
		return
	}
	uses := db.main.visible.Load().dictionaries()
	slices.SortFunc(uses, func(a, b *dictionaryUse) int { return cmp.Compare(a.dictionary.used.Load(), b.dictionary.used.Load()) })
	for _, use := range uses {
		if db.dictionariesTakeTooMuch() {
			use.dictionary.Evict()
		}
	}
}

// mostToGrow returns the size above which a table's own dictionaries should take no new strings. The entries that a
// load adds cannot be evicted before it commits. So once the dictionaries together exceed their budget, only small ones may grow.
func (l *limits) mostToGrow(s *schema) int64 {
	var count, total int64
	for _, c := range s.columns {
		if c.dictionary.private() {
			count, total = count+1, total+c.dictionary.Footprint()
		}
	}
	if total <= l.allDictionaryBytes {
		return math.MaxInt64
	}
	return l.allDictionaryBytes / count / 4
}

// eraseDictionary logs the removal of a dictionary's records.
func eraseDictionary(b *store.Batch, id uint64) {
	b.DeleteSpan(store.Prefix(recordKey(chunkRecord, id)))
	b.Delete(recordKey(lengthRecord, id))
}

// dictSnapshots gives all reads of a statement the same snapshot of a dictionary. The zero value is ready.
type dictSnapshots struct {
	mu    sync.Mutex
	taken []dictSnapshot // few enough to search
}

type dictSnapshot struct {
	of *dictionary
	column.Dictionary
}

// find returns the newest snapshot of a dictionary that has a code. The caller holds mu.
func (p *dictSnapshots) find(d *dictionary, code uint32) column.Dictionary {
	for _, taken := range slices.Backward(p.taken) {
		if taken.of == d && int(code) < taken.Entries().Len {
			return taken.Dictionary
		}
	}
	return nil
}

// of returns a snapshot that has a code.
func (p *dictSnapshots) of(d *dictionary, code uint32) (column.Dictionary, error) {
	p.mu.Lock()
	found := p.find(d, code)
	p.mu.Unlock()
	if found != nil {
		return found, nil
	}
	if int(code) >= d.Len() {
		return nil, dict.ErrDamaged
	}
	d.used.Store(lastDictionaryUse.Add(1))
	snapshot, err := d.Snapshot(d.Len())
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if other := p.find(d, code); other != nil {
		return other, nil
	}
	p.taken = append(p.taken, dictSnapshot{d, snapshot})
	return snapshot, nil
}

func (p *dictSnapshots) forget() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.taken = nil
}

// newEntries are the entries of a dictionary that a commit's row groups need and the store may lack.
type newEntries struct {
	length int
	chunks []dict.Chunk
}

// entriesFor serialises what the parts of a table that a transaction added need of their
// dictionaries. That includes entries from transactions that did not commit.
func entriesFor(t *table, added []*part, entries map[*dictionary]newEntries, threads int) error {
	var pending []entryRange
	for i, c := range t.schema.columns {
		if c.dictionary == nil {
			continue
		}
		length := 0
		for _, p := range added {
			if slot := p.layout.find(t.schema.layout, i); p.sealed() && slot >= 0 && p.metas[slot].UsesDictionary {
				length = max(length, int(p.metas[slot].MaxCode)+1)
			}
		}
		e := entries[c.dictionary]
		if from := max(e.length, c.dictionary.Stored()); length > from {
			pending = append(pending, entryRange{of: c.dictionary, from: from, to: length})
			entries[c.dictionary] = newEntries{length, e.chunks}
		}
	}
	if err := serialise(pending, threads); err != nil {
		return err
	}
	for _, r := range pending {
		e := entries[r.of]
		entries[r.of] = newEntries{e.length, append(e.chunks, r.chunks...)}
	}
	return nil
}

// An entryRange is some entries of a dictionary, and their stored form.
type entryRange struct {
	of       *dictionary
	from, to int
	chunks   []dict.Chunk
}

func serialise(ranges []entryRange, threads int) error {
	const entriesPerWorker = 8 << 10
	if len(ranges) == 0 {
		return nil
	}
	entries := 0
	for _, r := range ranges {
		entries += r.to - r.from
	}
	return resource.ForEach(context.Background(), min(threads, entries/entriesPerWorker), len(ranges), func(_, task int) (err error) {
		r := &ranges[task]
		r.chunks, err = r.of.Chunks(r.from, r.to)
		return err
	})
}
