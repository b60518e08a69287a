package txn

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/txn/internal/store"
)

// A skippingIndex is a kind of CREATE INDEX. For each row group it keeps a synopsis of a column, from which a
// scan can tell that no row there passes its filters. The merger adds synopses to row groups that are already
// committed, new and old alike, so an index rewrites no row and conflicts with no writer.
//
// The rest of this file stores, caches, checks and frees them. A new kind is a file like index_bloom.go,
// a catalog.IndexKind, and a line in skippingIndexes.
type skippingIndex interface {
	// name is what errors call a synopsis.
	name() string
	// build returns the synopsis of a batch's one column. The same values must give the same bytes.
	build(values *column.Batch) []byte
	// wellFormed reports whether test can be given some stored bytes, which are aligned for words.
	wellFormed(data []byte) bool
	// test returns nil if the index is of no use to the filters on a column. Otherwise it returns a function
	// that is false only for the synopsis of rows of which none passes.
	test(t column.Type, index int, filters []column.Filter) (mayPass func(data []byte) bool)
}

var skippingIndexes = [...]skippingIndex{
	catalog.IndexBloom: bloomIndex{},
}

// An indexedColumn is a column, by its place in a schema, and a kind of index on it.
type indexedColumn struct {
	index int
	kind  catalog.IndexKind
}

// indexedColumns returns those that the table's indexes name, each once.
func (s *schema) indexedColumns() (columns []indexedColumn) {
	for _, def := range s.def.Indexes {
		for _, index := range def.Columns {
			if c := (indexedColumn{index, def.Kind}); !slices.Contains(columns, c) {
				columns = append(columns, c)
			}
		}
	}
	return columns
}

// synopsisID names an indexedColumn whatever happens to the schema: the kind above the column's id, which has at most 47 bits.
func (s *schema) synopsisID(c indexedColumn) uint64 {
	return uint64(c.kind)<<56 | s.layout.ids[c.index]
}

func (s *schema) usesSynopsis(id uint64) bool {
	return slices.ContainsFunc(s.indexedColumns(), func(c indexedColumn) bool { return s.synopsisID(c) == id })
}

// A storedSynopsis is where the synopsis of one row group lies: alone in a group of segments.
type storedSynopsis struct {
	group uint64
	size  int
}

func (s *storedSynopsis) segment() store.SegmentID { return store.Segment(s.group, 0) }

// A skipTest is what one index can do for the filters of a scan.
type skipTest struct {
	indexedColumn
	mayPass func(data []byte) bool
}

func skipTests(s *schema, filters []column.Filter) (tests []skipTest) {
	for _, c := range s.indexedColumns() {
		if mayPass := skippingIndexes[c.kind].test(s.fields[c.index].Type, c.index, filters); mayPass != nil {
			tests = append(tests, skipTest{c, mayPass})
		}
	}
	return tests
}

// skippedBy reports whether a synopsis shows that no row passes one of the tests.
func (v *partView) skippedBy(tests []skipTest) (bool, error) {
	for _, test := range tests {
		stored := v.storedSynopsis(test.indexedColumn)
		if stored == nil {
			continue
		}
		entry, err := v.db.throughCache(stored.segment(), func() (cached, int, error) {
			data, err := v.readSynopsis(test.indexedColumn, stored)
			return cached{synopsis: data}, stored.size, err
		})
		if err != nil || !test.mayPass(entry.synopsis) {
			return true, err
		}
	}
	return false, nil
}

func (v *partView) storedSynopsis(c indexedColumn) *storedSynopsis {
	return v.part.synopses.load(v.table.schema.synopsisID(c))
}

func (v *partView) readSynopsis(c indexedColumn, stored *storedSynopsis) ([]byte, error) {
	data, err := v.db.store.ReadSegment(stored.segment(), stored.size)
	if kind := skippingIndexes[c.kind]; err == nil && !kind.wellFormed(data) {
		err = store.Damaged("the %s has %d bytes", kind.name(), len(data))
	}
	return data, v.columnError(c.index, err)
}

// buildSynopsis covers the deleted rows too, which older versions can see.
func (v *partView) buildSynopsis(c indexedColumn) ([]byte, error) {
	arena := resource.NewArena(v.db.memory)
	defer arena.Free()
	values, err := v.readColumns([]int{c.index}, arena)
	if err != nil {
		return nil, err
	}
	return skippingIndexes[c.kind].build(values), nil
}

// checkSynopses holds those of a column against its rows.
func (v *partView) checkSynopses(index int) error {
	for _, c := range v.table.schema.indexedColumns() {
		stored := v.storedSynopsis(c)
		if c.index != index || stored == nil {
			continue
		}
		found, readErr := v.readSynopsis(c, stored)
		want, buildErr := v.buildSynopsis(c)
		if err := cmp.Or(readErr, buildErr); err != nil {
			return err
		}
		if !bytes.Equal(found, want) {
			return v.columnError(index, fmt.Errorf("the %s does not match the rows", skippingIndexes[c.kind].name()))
		}
	}
	return nil
}

// A newSynopsis is one that a row group lacks.
type newSynopsis struct {
	*partView
	column indexedColumn
	stored storedSynopsis
}

// addSynopses builds those that some tables lack. Only the holder of the merger's token calls it.
func (db *DB) addSynopses(ctx context.Context, tables []uint64) error {
	visible := db.main.acquire()
	defer db.main.release(visible)
	var missing []*newSynopsis
	for _, id := range tables {
		t := visible.tables.get(id)
		if t == nil {
			continue
		}
		r := tableReader{db, t, new(dictSnapshots)}
		for _, c := range t.schema.indexedColumns() {
			for _, p := range t.groups.list {
				if v := r.view(p); v.storedSynopsis(c) == nil && !v.Meta(c.index).IsConstant() && !p.unreadable.Load() {
					missing = append(missing, &newSynopsis{partView: v, column: c})
				}
			}
		}
	}
	const synopsesPerCommit = 256
	for some := range slices.Chunk(missing, synopsesPerCommit) {
		if err := db.storeSynopses(ctx, some); err != nil {
			return err
		}
	}
	return nil
}

// storeSynopses builds some in parallel, loads them like a row group's segments, and attaches them in one commit.
func (db *DB) storeSynopses(ctx context.Context, synopses []*newSynopsis) error {
	loader := db.store.NewLoader()
	err := resource.ForEach(ctx, db.threads, len(synopses), func(_, task int) error {
		s := synopses[task]
		data, err := s.buildSynopsis(s.column)
		if err != nil {
			s.part.unreadable.Store(true)
			return err
		}
		s.stored.size = len(data)
		s.stored.group, err = loader.Add([][]byte{data})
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
		for _, s := range synopses {
			c.attachSynopsis(s)
		}
		return nil
	})
	return err
}

// attachSynopsis discards one whose row group or index has gone while it was being built.
func (c *commit) attachSynopsis(s *newSynopsis) {
	id := s.table.schema.synopsisID(s.column)
	if t := c.tables.get(s.table.id); t == nil || t.groups.find(s.part.id) != s.part || !t.schema.usesSynopsis(id) {
		c.discardSegments(s.stored.group, store.WholeGroup(s.stored.group))
		return
	}
	s.part.synopses.values.Store(id, new(s.stored))
	c.batch.Set(synopsisKey(s.table.id, s.part.id, id), appendNumbers(nil, s.stored.group, uint64(s.stored.size)))
}

// discardSynopsis frees one once no version can be reading it. Its record is the caller's to delete.
func (c *commit) discardSynopsis(p *part, stored *storedSynopsis) {
	db := c.db
	c.discardSegments(p.id, store.WholeGroup(stored.group))
	c.retire(p.id, func() { db.cache.Forget(stored.segment()) })
}

// dropUnusedSynopses removes those of a row group that no index needs any more.
func (c *commit) dropUnusedSynopses(t *table, p *part) {
	for id, stored := range p.synopses.all {
		if !t.schema.usesSynopsis(id) {
			c.onSuccess = append(c.onSuccess, func() { p.synopses.values.Delete(id) })
			c.batch.Delete(synopsisKey(t.id, p.id, id))
			c.discardSynopsis(p, stored)
		}
	}
}
