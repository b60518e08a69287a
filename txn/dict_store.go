package txn

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/cairn/cairn/dict"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/txn/internal/store"
)

// A chunkStore is the dict.Store of a generation.
type chunkStore struct {
	store *store.Store
	id    uint64
}

func chunksOf(generation uint64) store.Span { return store.Prefix(recordKey(chunkRecord, generation)) }

func (s chunkStore) ReadFrom(code int, read func(chunk []byte) (bool, error)) error {
	return s.store.EachFromLast(chunksOf(s.id), chunkKey(s.id, code+1, 0), func(key []byte) bool { return chunkEnd(key) > code }, read)
}

// eraseGeneration logs the removal of a generation's records.
func eraseGeneration(b *store.Batch, id uint64) {
	b.DeleteSpan(chunksOf(id))
	b.Delete(recordKey(lengthRecord, id))
}

// newEntries are the entries of a generation that a commit's row groups need and the store may lack.
type newEntries struct {
	length int
	chunks []dict.Chunk
}

// entriesFor serialises what some new parts of a table need of their generations. That includes the entries of
// concurrent loads, which may never commit.
func entriesFor(t *table, added []*part, entries map[*generation]newEntries, threads int) error {
	lengths := map[*generation]int{}
	for _, p := range added {
		for slot, g := range p.generationsIn(t.schema) {
			lengths[g] = max(lengths[g], int(p.metas[slot].MaxCode)+1)
		}
	}
	var pending []entryRange
	for g, length := range lengths {
		if from := max(entries[g].length, g.Stored()); length > from {
			pending = append(pending, entryRange{of: g, from: from, to: length})
		}
	}
	if err := serialise(pending, threads); err != nil {
		return err
	}
	for _, r := range pending {
		entries[r.of] = newEntries{r.to, append(entries[r.of].chunks, r.chunks...)}
	}
	return nil
}

// An entryRange is some entries of a generation, and their stored form.
type entryRange struct {
	of       *generation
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

func (c *commit) logEntries(g *generation) {
	e, ok := c.entries[g]
	if !ok || slices.Contains(c.logged, g) {
		return
	}
	c.logged = append(c.logged, g)
	for _, chunk := range e.chunks {
		if chunk.To > g.logged {
			c.batch.Set(chunkKey(g.id, chunk.From, chunk.To), chunk.Data)
		}
	}
	c.batch.Set(recordKey(lengthRecord, g.id), appendNumbers(nil, uint64(max(g.logged, e.length)), g.of.id))
}

// A dictionaryOpener rebuilds the dictionaries from the records that an opener meets.
type dictionaryOpener struct {
	db           *DB
	stored       map[uint64]storedGeneration
	dictionaries map[uint64]*dictionary
	generations  map[uint64]*generation
}

type storedGeneration struct {
	length     int
	dictionary uint64
}

func newDictionaryOpener(db *DB) *dictionaryOpener {
	return &dictionaryOpener{db, map[uint64]storedGeneration{}, map[uint64]*dictionary{}, map[uint64]*generation{}}
}

func (o *dictionaryOpener) readLength(id uint64, p parser) {
	stored := storedGeneration{length: p.Count(math.MaxInt32), dictionary: id}
	if len(p.Rest()) > 0 { // format 1 has only first generations
		stored.dictionary = p.Uint()
	}
	o.stored[id] = stored
}

func (o *dictionaryOpener) dictionary(id uint64, name string) *dictionary {
	if o.dictionaries[id] == nil {
		o.dictionaries[id] = &dictionary{db: o.db, id: id, name: name}
	}
	return o.dictionaries[id]
}

func (o *dictionaryOpener) generation(d *dictionary, id uint64) *generation {
	if o.generations[id] == nil {
		o.generations[id] = d.addGeneration(id, o.stored[id].length)
	}
	return o.generations[id]
}

// readGeneration reads which generation a row group's column has codes of, from what follows its statistics.
func (o *dictionaryOpener) readGeneration(group *part, slot int, d *dictionary, p parser) error {
	if !p.Require(d != nil, "a column has codes and no dictionary") {
		return p.Err()
	}
	id := d.id
	if len(p.Rest()) > 0 { // format 1 has only first generations
		id = p.Uint()
	}
	if group.generations == nil {
		group.generations = make([]*generation, len(group.layout.ids))
	}
	group.generations[slot] = o.generation(d, id)
	return p.Err()
}

// finish makes the newest generation of each dictionary its current one. It returns the stored ones that nothing uses.
func (o *dictionaryOpener) finish() (orphans []uint64) {
	for id, stored := range o.stored {
		if d := o.dictionaries[stored.dictionary]; d != nil {
			o.generation(d, id)
		}
	}
	for _, d := range o.dictionaries {
		if len(d.generations) == 0 {
			o.generation(d, d.id)
		}
		slices.SortFunc(d.generations, func(a, b *generation) int { return int(a.id) - int(b.id) })
		current := d.current()
		d.generations = slices.DeleteFunc(d.generations, func(g *generation) bool { return g != current && len(g.segments) == 0 })
		for _, g := range d.generations {
			if delete(o.stored, g.id); g != current {
				o.db.merger.reviewLater(g) // it may have been draining
			}
		}
	}
	return slices.Sorted(maps.Keys(o.stored))
}
