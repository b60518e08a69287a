package txn

import (
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/segment"
)

// Making a segment ready for the cache decodes all its 64 blocks, and a full cache may well evict it before its next use.
// So a fetch of at most fewFetched rows then decodes just their blocks. One miss in admitEvery loads the segment all the
// same, so that hot ones get in.
const (
	fewFetched = 8
	admitEvery = 16
)

// skipsCache reports whether a segment that the cache lacks should be opened only for the rows being fetched.
func (v *partView) skipsCache(index int) bool {
	if len(v.fetching) == 0 || len(v.fetching) > fewFetched || !segment.OpensInPart(v.Meta(index), v.table.schema.typeOf(index)) {
		return false
	}
	return v.db.cacheIsNearlyFull() && v.db.fetchMisses.Add(1)%admitEvery != 0
}

// cacheIsNearlyFull reports whether the cache cannot grow by a quarter of its capacity, within that or the memory limit.
func (db *DB) cacheIsNearlyFull() bool {
	held, _, _ := db.cache.Stats()
	quarter := db.limits.cacheBytes / 4
	return held+quarter > db.limits.cacheBytes || !db.memory.HasRoom(resource.HeapCost(quarter))
}

func (v *partView) openPart(index int) (s *segment.Segment, err error) {
	slot := v.slot(index)
	data := resource.Alloc[byte](v.db.memory, v.part.metas[slot].Size)
	v.borrowed = append(v.borrowed, data)
	if err = v.db.store.ReadSegmentInto(data, v.part.segmentID(slot)); err == nil {
		s, err = segment.OpenPart(data, v.table.schema.typeOf(index), v.db.memory.Limit(), v.fetching)
	}
	return s, v.columnError(index, err)
}

func (v *partView) freeBorrowed() {
	for _, data := range v.borrowed {
		resource.Free(v.db.memory, data)
	}
}
