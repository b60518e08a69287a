package txn

import (
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/segment"
)

func TestLookupsDecodeOneBlockWhenTheCacheIsFull(t *testing.T) {
	const count, lookups = 90_000, 1600
	disk, rows := vfs.NewMem(), series(0, count)
	db := open(t, "db", Options{fs: disk, groupRows: 4096})
	must(t, exec(db, create(pairs("t", true)), insert("t", rows...)))
	must(t, db.Close())

	db = open(t, "db", Options{fs: disk, Memory: resource.NewAccount(9 << 19)})
	lookUp := func(id func(i int) int) (loads int64) {
		tx, before := begin(t, db, TxOptions{ReadOnly: true}), db.Stats().CacheMisses
		for i := range lookups {
			wantSeen(t, tx, "t", rows[id(i):][:1], between(0, num(id(i)), num(id(i))))
		}
		return db.Stats().CacheMisses - before
	}
	if loads := lookUp(func(i int) int { return int(mix(uint64(i)) % count) }); loads > lookups/5 {
		t.Errorf("%d scattered lookups loaded %d segments whole", lookups, loads)
	}
	before := db.fetchMisses.Load()
	lookUp(func(i int) int { return i })
	if missed := db.fetchMisses.Load() - before; before == 0 || missed > lookups/2 {
		t.Errorf("the scattered lookups missed %d times, and those in one row group %d", before, missed)
	}
}

func TestFullCacheIsSparedTheLargeSegmentOfOneRow(t *testing.T) {
	db := open(t, InMemory, Options{adjust: func(l *limits) { l.cacheBytes = 1 }})
	rows := series(0, segment.MaxRows)
	must(t, exec(db, create(pairs("t", false)), insert("t", rows...)))
	table, _ := begin(t, db, TxOptions{}).Table("t")
	group := table.(*handle).table.groups.list[0]
	// These rows lie in the first fragment, across two, and in the last.
	for _, position := range []int{0, 8500, segment.MaxRows - 1} {
		asked := segmentsAsked(db, func() {
			for range admitEvery {
				got, err := table.Fetch(ctx, []int64{rowID(group.id, position)}, []int{1})
				if must(t, err); !got.Columns[0].Value(0).Identical(rows[position][1]) {
					t.Errorf("row %d is %s", position, got.Columns[0].Value(0).SQL())
				}
			}
		})
		if asked != 1 {
			t.Errorf("%d fetches of row %d ask the cache for %d segments", admitEvery, position, asked)
		}
	}
}
