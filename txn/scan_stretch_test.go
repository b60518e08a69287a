package txn

import (
	"slices"
	"testing"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
)

func TestSlowReadersShareTheLastRowGroups(t *testing.T) {
	const rows, rowGroups = 3*65536 - 1000, 3
	db := open(t, t.TempDir(), Options{})
	must(t, exec(db, create(pairs("t", false)), insert("t", series(0, rows)...)))
	must(t, exec(db, remove("t", 140_000, 160_000)))
	var want, got []int64
	for id := int64(5); id < rows; id++ {
		if id < 140_000 || id > 160_000 {
			want = append(want, id)
		}
	}
	morsels := 0
	must(t, exec(db, onTable("t", func(table catalog.Table) error {
		scan, err := table.Scan(ctx, column.ScanRequest{Columns: []int{0}, Filters: []column.Filter{between(0, num(5), num(rows))}})
		must(t, err)
		var readers [2]column.Reader
		for i := range readers {
			readers[i], err = scan.NewReader()
			must(t, err)
		}
		for ; ; morsels++ {
			reader := readers[morsels%2]
			number, more, err := reader.NextMorsel()
			if must(t, err); !more {
				return scan.Close()
			} else if number != morsels {
				t.Fatalf("morsel %d has the number %d", morsels, number)
			}
			for b, err := reader.Next(); b != nil || err != nil; b, err = reader.Next() {
				must(t, err)
				for row := range b.LiveCopy(nil).Rows() {
					got = append(got, b.Columns[0].Int(row))
				}
			}
			time.Sleep(20 * minStretchTime)
		}
	})))
	if morsels <= rowGroups || !slices.Equal(got, want) {
		t.Fatalf("%d morsels gave %d rows; want more than %d morsels, and %d rows in order", morsels, len(got), rowGroups, len(want))
	}
}
