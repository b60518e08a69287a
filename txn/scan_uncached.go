package txn

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/segment"
)

// Caching a segment takes fresh memory, and a full cache may well evict it before its next use.
// So a fetch of at most fewFetched rows then reads it through a pooled buffer. One miss in admitEvery loads the segment all the
// same, so that hot ones get in.
const (
	fewFetched = 8
	admitEvery = 16
	// fewestPeekedBytes is the size from which reading a whole segment costs more than reading the fragments that one value needs.
	fewestPeekedBytes = 384 << 10
)

// fetchUncached makes dst some rows of a row group's column, unless they are better read through the cache.
func (v *partView) fetchUncached(dst *column.Vector, fetcher *segment.Fetcher, index int, positions []uint16) (done bool, err error) {
	if len(positions) > fewFetched || !v.db.cacheIsNearlyFull() {
		return false, nil
	}
	db, slot, t := v.db, v.slot(index), v.table.schema.typeOf(index)
	meta, id := &v.part.metas[slot], v.part.segmentID(slot)
	if meta.IsConstant() || !segment.MayDefer(meta, t) || db.cache.Has(id) || db.fetchMisses.Add(1)%admitEvery == 0 {
		return false, nil
	}
	if len(positions) == 1 && meta.Size >= fewestPeekedBytes && meta.MayPeek(t) {
		readAt := func(dst []byte, offset int) error { return db.store.ReadSegmentAt(dst, id, offset, meta.Size) }
		if done, err = segment.Peek(dst, meta, t, int(positions[0]), readAt); done || err != nil {
			return done, v.columnError(index, err)
		}
	}
	data := resource.Alloc[byte](db.memory, meta.Size)
	defer resource.Free(db.memory, data)
	view := openedInPart{partView: v}
	if err = db.store.ReadSegmentInto(data, id); err == nil {
		view.opened, err = segment.OpenDeferred(data, t, db.memory.Limit())
	}
	if err != nil {
		return false, v.columnError(index, err)
	}
	return true, v.readError(fetcher.Fetch(dst, view, index, positions))
}

// openedInPart is a row group from which one column is fetched.
type openedInPart struct {
	*partView
	opened *segment.Segment
}

func (v openedInPart) Segment(int) (*segment.Segment, error) { return v.opened, nil }

// cacheIsNearlyFull reports whether the cache cannot grow by a quarter of its capacity, within that or the memory limit.
func (db *DB) cacheIsNearlyFull() bool {
	held, _, _ := db.cache.Stats()
	quarter := db.limits.cacheBytes / 4
	return held >= 3*quarter || !db.memory.HasRoom(resource.HeapCost(quarter))
}
