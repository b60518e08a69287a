package txn

import (
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/cairn/cairn/internal/resource"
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
