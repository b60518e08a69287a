package segment

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/dict"
)

// growthBytes for each row group would fill a dictionary within a few million rows.
const growthBytes = dict.DefaultMaxBytes / 64

// repeatsOnlyNearby reports whether the rows would add much to the column's dictionary and get little from it, because
// their strings repeat within the row group and seldom beyond it. A local dictionary catches such repeats as well, and
// a query need not load those of other row groups. It judges by the first rows.
func (b *Builder) repeatsOnlyNearby(t column.Type, parts []*column.Vector, rows int, global *dict.Dict) (bool, error) {
	const openingRows, lookups = 4096, 256
	if global.Footprint() < growthBytes || parts[0].Form == column.Coded && parts[0].Dict.ID() == global.ID() {
		return false, nil
	}
	count := 1
	for count < len(parts) && countRows(parts[:count]) < openingRows {
		count++
	}
	joined := column.NewVectorIn(&b.arena)
	joined.Concat(t, parts[:count])
	v := joined.Flatten(column.NewVectorIn(&b.arena))
	spans, m := column.Values[column.Span](v), newMetaBuilder(t, v.Len, v.Nulls)
	fillNulls(spans, v.Nulls)
	grows := func(bytes int) bool { return bytes/v.Len*rows >= growthBytes }
	if !grows(totalBytes(spans)) {
		return false, nil
	}
	distinct, pays := b.findDistinct(&m, spans, v.Heap)
	if !pays || !grows(totalBytes(distinct.entries)) {
		return false, nil
	}
	snapshot, err := global.Snapshot(global.Len())
	if err != nil {
		return false, err
	}
	// Popular strings come early and are always found, however fast the dictionary grows. Only hits among its later
	// entries show that adding more will pay.
	hits, lateHits := 0, 0
	for i := range lookups {
		if code, ok := snapshot.Lookup(distinct.entries[i*len(distinct.entries)/lookups].In(v.Heap)); ok {
			hits++
			if int(code) >= snapshot.Entries().Len/2 {
				lateHits++
			}
		}
	}
	return 8*lateHits < lookups && grows(totalBytes(distinct.entries)/lookups*(lookups-hits)), nil
}
