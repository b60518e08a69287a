package txn

import (
	"testing"

	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/segment"
)

func TestFullCacheLoadsASegmentOnlyForItsSecondRow(t *testing.T) {
	db := open(t, InMemory, Options{Memory: resource.NewAccount(256 << 20)})
	rows := series(0, segment.MaxRows)
	must(t, exec(db, create(pairs("t", false)), insert("t", rows...)))
	table, _ := begin(t, db, TxOptions{}).Table("t")
	group := table.(*handle).table.groups.list[0]
	db.memory.Charge(240 << 20)
	defer db.memory.Release(240 << 20)
	// These rows lie in the first fragment, across two, and in the last.
	for _, position := range []int{0, 8500, segment.MaxRows - 1} {
		db.peeks = recentPeeks{}
		for want := range 2 {
			asked := segmentsAsked(db, func() {
				got, err := table.Fetch(ctx, []int64{rowID(group.id, position)}, []int{1})
				if must(t, err); !got.Columns[0].Value(0).Identical(rows[position][1]) {
					t.Errorf("row %d is %s", position, got.Columns[0].Value(0).SQL())
				}
			})
			if asked != want {
				t.Errorf("fetch %d of row %d asks the cache for %d segments", want, position, asked)
			}
		}
	}
}
