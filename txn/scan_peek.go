package txn

import (
	"sync/atomic"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/segment"
	"github.com/cairn/cairn/txn/internal/store"
)

// Random lookups in a table far larger than the cache would each load a whole segment for one value, and evict another.
// So, as in the 2Q policy, a full cache takes a segment for one row only when that is asked for twice in a short while.

// fewestPeekedBytes is the size from which loading a segment costs more than reading the fragments that one value needs.
const fewestPeekedBytes = 384 << 10

// recentPeeks remembers the last segments that were peeked into, in a direct-mapped table.
type recentPeeks [64]atomic.Uint64

// again notes a segment, and reports whether it was there already.
func (r *recentPeeks) again(id store.SegmentID) bool {
	return r[uint64(id)*0x9e3779b97f4a7c15>>32%uint64(len(r))].Swap(uint64(id)) == uint64(id)
}

// peek makes dst one row of a row group's column, unless that is better read through the cache.
func (v *partView) peek(dst *column.Vector, index, position int) (ok bool, err error) {
	db, slot := v.db, v.slot(index)
	meta := &v.part.metas[slot]
	if meta.Size < fewestPeekedBytes || db.cache.Fits(meta.Size) {
		return false, nil
	}
	t, id := v.table.schema.typeOf(index), v.part.segmentID(slot)
	if !meta.MayPeek(t) || db.cache.Has(id) || db.peeks.again(id) {
		return false, nil
	}
	ok, err = segment.Peek(dst, meta, t, position, func(dst []byte, offset int) error { return db.store.ReadSegmentAt(dst, id, offset, meta.Size) })
	return ok, v.columnError(index, err)
}
