package txn

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/segment"
	"github.com/cairn/cairn/txn/internal/keyindex"
	"github.com/cairn/cairn/txn/internal/store"
)

// cached is what the cache holds under a segment's id: a column, the index of a key, or the synopsis of a skipping index.
type cached struct {
	segment  *segment.Segment
	index    *keyindex.Index
	synopsis []byte
}

func (db *DB) throughCache(id store.SegmentID, read func() (cached, int, error)) (cached, error) {
	if entry, ok := db.cache.Get(id); ok {
		return entry, nil
	}
	return db.cache.Load(id, read)
}

// A tableReader reads one version of a table, which its user keeps pinned.
type tableReader struct {
	db            *DB
	table         *table
	dictSnapshots *dictSnapshots
}

func (tx *Tx) reader(t *table) tableReader { return tableReader{tx.db, t, &tx.dictSnapshots} }

// A partView is a part with the columns and the deletes of one version: a segment.RowGroup.
type partView struct {
	tableReader
	part    *part
	deleted *bitmap.Set
	// A scan leaves out so many rows at the start and the end of a row group.
	before, after int
	ahead         *readAhead // of the scan, or nil
}

func (r tableReader) view(p *part) *partView {
	return &partView{tableReader: r, part: p, deleted: r.table.deleted.get(p.id).rows}
}

func (v *partView) Rows() int         { return v.part.rows }
func (v *partView) FirstRowID() int64 { return rowID(v.part.id, 0) }

func (v *partView) ClearDeleted(live bitmap.Mask) {
	v.deleted.ClearIn(live)
	live.ClearRange(0, v.before)
	live.ClearRange(v.part.rows-v.after, v.part.rows)
}

// slot returns where the part has a column, or -1 if it is older than the column.
func (v *partView) slot(index int) int { return v.part.slot(v.table.schema, index) }

func (v *partView) Meta(index int) *segment.Meta {
	if slot := v.slot(index); slot >= 0 {
		return v.part.meta(v.table.schema, index, slot)
	}
	meta := segment.ConstantMeta(v.table.schema.fill(index), v.part.rows)
	return &meta
}

// Segment gives a column from the cache. One whose checks were deferred is prepared when it is asked for again.
func (v *partView) Segment(index int) (*segment.Segment, error) {
	db, id := v.db, v.part.segmentID(v.slot(index))
	entry, ok := db.cache.Get(id)
	var err error
	switch {
	case !ok:
		v.ahead.missed(v, index)
		entry, err = db.cache.Load(id, func() (cached, int, error) { return cachedSegment(v.readSegment(index, true)) })
	case entry.segment.Deferred() && db.memory.HasRoom(resource.HeapCost(int64(entry.segment.Size()))): // or the result would not be kept
		entry, err = db.cache.Replace(id, func() (cached, int, error) {
			s, err := entry.segment.Prepared(db.memory.Limit(), db.slabs)
			return cachedSegment(s, v.columnError(index, err))
		})
	}
	if err != nil {
		return nil, err
	}
	return entry.segment.As(v.table.schema.typeOf(index)), nil
}

func cachedSegment(s *segment.Segment, err error) (cached, int, error) {
	if err != nil {
		return cached{}, 0, err
	}
	return cached{segment: s}, s.Size(), nil
}

// readSegment reads from the store. One that is not for the cache is checked whole at once, and uses nothing that is cached.
func (v *partView) readSegment(index int, forCache bool) (s *segment.Segment, err error) {
	slot, options := v.slot(index), segment.LoadOptions{Limit: v.db.memory.Limit(), References: storedReferences{v, forCache}}
	if forCache {
		// A settled segment is slow to decode, and a filter and a read of it as it is stored would each do that.
		options.Slabs, options.Deferred = v.db.slabs, !v.part.metas[slot].Settled
	}
	s, err = segment.Load(&v.part.metas[slot], v.table.schema.typeOf(index), options, func(data []byte) error {
		return v.db.store.ReadSegmentInto(data, v.part.segmentID(slot))
	})
	return s, v.columnError(index, err)
}

func (v *partView) columnError(index int, err error) error {
	if err == nil {
		return nil
	}
	return v.locate(fmt.Errorf("column %s: %w", v.table.schema.nameOf(index), err))
}

// readError adds the place to damage that showed after its segment was loaded.
func (v *partView) readError(err error) error {
	if late, ok := errors.AsType[*segment.ReadError](err); ok {
		return v.columnError(late.Column, late.Err)
	}
	return err
}

func (v *partView) locate(err error) error {
	return fmt.Errorf("table %s, row group %d: %w", textform.QuoteName(v.table.name()), slices.Index(v.table.parts(), v.part), err)
}

var fetchers = sync.Pool{New: func() any { return new(segment.Fetcher) }}

// gather makes dst the rows of a column at positions. In a tail they must lie in one batch.
func (v *partView) gather(dst *column.Vector, index int, positions []uint16) error {
	switch {
	case index == catalog.RowID:
		dst.Reset(column.BigInt, len(positions))
		for i, position := range positions {
			column.Values[int64](dst)[i] = rowID(v.part.id, int(position))
		}
	case v.slot(index) < 0:
		dst.ResetConstant(v.table.schema.fill(index), len(positions))
	case v.part.sealed():
		fetcher := fetchers.Get().(*segment.Fetcher)
		defer fetchers.Put(fetcher)
		if done, err := v.fetchUncached(dst, fetcher, index, positions); done || err != nil {
			return err
		}
		return v.readError(fetcher.Fetch(dst, v, index, positions))
	default:
		b := v.part.batchAt(int(positions[0]))
		within := make([]uint16, len(positions))
		for i, position := range positions {
			within[i] = position - uint16(b.start)
		}
		column.Gather(dst, v.part.vector(b, v.table.schema, index), within)
	}
	return nil
}

// fetch returns some columns of rows, deleted or not, in the order of their ids.
func (r tableReader) fetch(ids []int64, columns []int) (*column.Batch, error) {
	sorted, places := sortIDs(ids)
	var runs column.Chunk
	for len(sorted) > 0 {
		run, err := r.fetchRun(sorted, columns)
		if err != nil {
			return nil, err
		}
		if run.Len == len(ids) && places == nil {
			return run, nil
		}
		runs, sorted = append(runs, run), sorted[run.Len:]
	}
	out := column.NewBatch(len(columns))
	out.Len = len(ids)
	for i, v := range out.Columns {
		t := column.BigInt
		if columns[i] != catalog.RowID {
			t = r.table.schema.typeOf(columns[i])
		}
		v.Concat(t, runs.Column(i))
		if places != nil {
			out.Columns[i] = new(column.Vector)
			column.Gather(out.Columns[i], v, places)
		}
	}
	return out, nil
}

// sortIDs returns ids ascending, and where each has gone, or nil if none has moved.
func sortIDs(ids []int64) (sorted []int64, places []uint32) {
	if slices.IsSorted(ids) {
		return ids, nil
	}
	order := make([]uint32, len(ids))
	for i := range order {
		order[i] = uint32(i)
	}
	slices.SortFunc(order, func(a, b uint32) int { return cmp.Compare(ids[a], ids[b]) })
	sorted, places = make([]int64, len(ids)), make([]uint32, len(ids))
	for place, i := range order {
		sorted[place], places[i] = ids[i], uint32(place)
	}
	return sorted, places
}

// fetchRun fetches as many of the first ids, which ascend, as lie in one row group or tail batch.
func (r tableReader) fetchRun(ids []int64, columns []int) (*column.Batch, error) {
	p, first := r.table.part(partOf(ids[0])), int(uint16(ids[0]))
	if p == nil || first >= p.rows {
		return nil, r.table.noRow(ids[0])
	}
	end := p.rows
	if !p.sealed() {
		b := p.batchAt(first)
		end = b.start + b.Len
	}
	n, _ := slices.BinarySearch(ids, rowID(p.id, 0)+int64(end))
	positions := make([]uint16, n)
	for i := range positions {
		positions[i] = uint16(ids[i])
	}
	run, view := column.NewBatch(len(columns)), r.view(p)
	run.Len = n
	for i, index := range columns {
		if err := view.gather(run.Columns[i], index, positions); err != nil {
			return nil, err
		}
	}
	return run, nil
}

// eachBatch visits some columns of the rows of a part that the view has not deleted.
func (v *partView) eachBatch(columns []int, visit func(*column.Batch) error) error {
	return v.scanBatches(column.ScanRequest{Columns: columns, Memory: v.db.memory}, visit)
}

// scanBatches is eachBatch with filters.
func (v *partView) scanBatches(request column.ScanRequest, visit func(*column.Batch) error) error {
	scanner := partScanner{request: request}
	defer scanner.close()
	if err := scanner.start(v); err != nil {
		return err
	}
	for {
		b, err := scanner.next()
		if b == nil || err != nil {
			return err
		}
		if err := visit(b); err != nil {
			return err
		}
	}
}

// read appends a copy of the rows that eachBatch visits.
func (v *partView) read(rows column.Chunk, columns []int, arena *resource.Arena) (column.Chunk, error) {
	var compactor column.Compactor
	err := v.eachBatch(columns, func(b *column.Batch) error {
		if b = compactor.Compact(b); b.Len > 0 {
			rows = append(rows, b.Clone(arena))
		}
		return nil
	})
	return rows, err
}

// readLive returns a copy of the live rows of some parts.
func (r tableReader) readLive(parts []*part, columns []int, arena *resource.Arena) (rows column.Chunk, err error) {
	for _, p := range parts {
		if r.table.liveRows(p) > 0 && err == nil {
			rows, err = r.view(p).read(rows, columns, arena)
		}
	}
	return rows, err
}
