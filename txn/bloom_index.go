package txn

import (
	"context"
	"errors"
	"math/bits"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/txn/store"
)

// This file keeps the Bloom filters of CREATE INDEX. The merger adds them to row groups that are
// already committed, new and old alike, so an index rewrites no row and conflicts with no writer.

// A storedBloom is where the filter of one column of a row group lies: alone in a group of segments.
type storedBloom struct {
	group uint64
	size  int
}

func (b *storedBloom) segment() store.SegmentID { return store.Segment(b.group, 0) }

// indexedColumns returns the columns that an index names, each once.
func (s *schema) indexedColumns() (columns []int) {
	for _, index := range s.def.Indexes {
		columns = append(columns, index.Columns...)
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}

func (s *schema) isIndexed(id uint64) bool {
	index, ok := s.layout.slots[id]
	return ok && slices.Contains(s.indexedColumns(), index)
}

// A bloomTest is the hashes of the values that a scan allows in an indexed column.
type bloomTest struct {
	index  int
	hashes []uint64
}

// mostBloomValues is the number of values above which one of them gets through nearly every filter.
const mostBloomValues = 512

func bloomTests(s *schema, filters []column.Filter) (tests []bloomTest) {
	for _, index := range s.indexedColumns() {
		values := fixedValues(filters, index)
		if len(values) == 0 || len(values) > mostBloomValues {
			continue
		}
		v := column.NewVector(s.fields[index].Type, len(values))
		for row, value := range values {
			v.SetValue(row, value)
		}
		tests = append(tests, bloomTest{index, newProbes(&column.Batch{Len: v.Len, Columns: []*column.Vector{v}}).hashed()})
	}
	return tests
}

// lacks reports whether a filter shows that no row passes one of the tests.
func (v *partView) lacks(tests []bloomTest) (bool, error) {
	for _, test := range tests {
		stored := v.storedBloom(test.index)
		if stored == nil {
			continue
		}
		entry, err := v.db.throughCache(stored.segment(), func() (cached, int, error) {
			filter, err := v.readBloom(test.index, stored)
			return cached{bloom: filter}, stored.size, err
		})
		if err != nil || !slices.ContainsFunc(test.hashes, entry.bloom.mayHave) {
			return true, err
		}
	}
	return false, nil
}

func (v *partView) storedBloom(index int) *storedBloom {
	return v.part.blooms.load(v.table.schema.layout.ids[index])
}

func (v *partView) readBloom(index int, stored *storedBloom) (bloom, error) {
	data, err := v.db.store.ReadSegment(stored.segment(), stored.size)
	if err == nil && (stored.size < 8 || bits.OnesCount(uint(stored.size)) != 1) {
		err = errors.New("damaged Bloom filter")
	}
	if err != nil {
		return nil, v.columnError(index, err)
	}
	return resource.Cast[uint64](data), nil
}

// buildBloom covers the deleted rows too, which older versions can see.
func (v *partView) buildBloom(index int) (bloom, error) {
	arena := resource.NewArena(v.db.memory)
	defer arena.Free()
	values, err := v.readKeys([]int{index}, false, arena)
	if err != nil {
		return nil, err
	}
	return newBloom(values.hashed()).folded(), nil
}

func (v *partView) checkBloom(index int) error {
	stored := v.storedBloom(index)
	if stored == nil {
		return nil
	}
	found, err := v.readBloom(index, stored)
	if err != nil {
		return err
	}
	want, err := v.buildBloom(index)
	if err == nil && !slices.Equal(found, want) {
		err = v.columnError(index, errors.New("the Bloom filter does not match the rows"))
	}
	return err
}

// A newBloomOf is a filter that a row group lacks.
type newBloomOf struct {
	*partView
	index int
	storedBloom
}

// addBlooms builds the missing filters of some tables. Only the holder of the merger's token calls it.
func (db *DB) addBlooms(ctx context.Context, tables []uint64) error {
	visible := db.main.acquire()
	defer db.main.release(visible)
	var missing []*newBloomOf
	for _, id := range tables {
		t := visible.tables.get(id)
		if t == nil {
			continue
		}
		r := tableReader{db, t, new(pictures)}
		for _, index := range t.schema.indexedColumns() {
			for _, p := range t.groups.list {
				if v := r.view(p); v.storedBloom(index) == nil && !v.Meta(index).IsConstant() && !p.unreadable.Load() {
					missing = append(missing, &newBloomOf{partView: v, index: index})
				}
			}
		}
	}
	const bloomsPerCommit = 256
	for some := range slices.Chunk(missing, bloomsPerCommit) {
		if err := db.storeBlooms(ctx, some); err != nil {
			return err
		}
	}
	return nil
}

func (db *DB) storeBlooms(ctx context.Context, blooms []*newBloomOf) error {
	loader := db.store.NewLoader()
	err := resource.ForEach(ctx, db.threads, len(blooms), func(_, task int) error {
		b := blooms[task]
		filter, err := b.buildBloom(b.index)
		if err != nil {
			b.part.unreadable.Store(true)
			return err
		}
		b.size = 8 * len(filter)
		b.group, err = loader.Add([][]byte{resource.Cast[byte](filter)})
		return err
	})
	if err == nil {
		err = loader.Finish()
	}
	if err != nil {
		db.merger.purgeLater(loader.Abandon()...)
		return err
	}
	db.main.mu.Lock()
	_, err = db.commitLocked(func(c *commit) error {
		c.batch.Keep(loader)
		for _, b := range blooms {
			c.attachBloom(b)
		}
		return nil
	})
	return err
}

func (c *commit) attachBloom(b *newBloomOf) {
	id := b.table.schema.layout.ids[b.index]
	if t := c.tables.get(b.table.id); t == nil || t.groups.find(b.part.id) == nil || !t.schema.isIndexed(id) {
		c.discardSegments(store.WholeGroup(b.group))
		return
	}
	b.part.blooms.values.Store(id, new(b.storedBloom))
	c.batch.Set(bloomKey(b.table.id, b.part.id, id), appendNumbers(nil, b.group, uint64(b.size)))
}

// discardBloom frees a filter once no version can be reading it. Its record is the caller's to delete.
func (c *commit) discardBloom(stored *storedBloom) {
	db := c.db
	c.discardSegments(store.WholeGroup(stored.group))
	c.frees = append(c.frees, func() { db.cache.Forget(stored.segment()) })
}

// dropUnusedBlooms removes the filters of a row group for columns that are no longer indexed.
func (c *commit) dropUnusedBlooms(t *table, p *part) {
	for id, stored := range p.blooms.all {
		if !t.schema.isIndexed(id) {
			p.blooms.values.Delete(id)
			c.batch.Delete(bloomKey(t.id, p.id, id))
			c.discardBloom(stored)
		}
	}
}
