package txn

import (
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/columntest"
)

func TestSweepFindsWhatProbesDo(t *testing.T) {
	const rows, groupRows = 3 * 4096, 4096
	db := open(t, InMemory, Options{groupRows: groupRows})
	all := series(0, rows)
	scattered := make([]row, rows)
	for i := range scattered {
		scattered[i] = all[i*7919%rows]
	}
	must(t, exec(db, create(pairs("t", true)), insert("t", scattered...)))
	must(t, exec(db, remove("t", 100, 199)))
	table, _ := begin(t, db, TxOptions{}).Table("t")
	keys := make([]row, 2*rows)
	for i := range keys {
		keys[i] = row{num(i * 3 / 4)} // some twice, and some that are not there
	}
	keys[7] = row{column.NullOf(column.BigInt)}
	lookUp := func(keys []row) []int64 {
		ids := make([]int64, len(keys))
		must(t, table.Lookup(ctx, 0, columntest.Batch(table.Schema()[:1], keys), ids))
		return ids
	}
	for i, id := range lookUp(keys) {
		if want := lookUp(keys[i : i+1])[0]; id != want {
			t.Fatalf("key %d is found at %d among many, and at %d alone", i, id, want)
		}
	}
}
