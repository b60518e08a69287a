package txn

import (
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/txn/internal/store"
)

func unsettledGroups(db *DB) (count int) {
	for _, t := range db.main.visible.Load().tables.all() {
		for _, p := range t.groups.list {
			if !p.settled(t.schema) {
				count++
			}
		}
	}
	return count
}

func TestVacuumSettlesOnce(t *testing.T) {
	db, rows := open(t, InMemory, Options{groupRows: 256}), series(0, 1024)
	must(t, exec(db, create(pairs("t", true))))
	must(t, exec(db, insert("t", rows...)))
	if unsettledGroups(db) == 0 {
		t.Fatal("a load has encoded for size")
	}
	must(t, db.Vacuum(ctx))
	merges := db.merges.Load()
	must(t, db.Vacuum(ctx))
	if left, again := unsettledGroups(db), db.merges.Load()-merges; left != 0 || again != 0 {
		t.Errorf("%d row groups are not settled, and %d were rewritten twice", left, again)
	}
	wantRows(t, db, "t", rows...)
}

func TestTailsAreMergedDuringAVacuum(t *testing.T) {
	const groupRows, rounds = 32, 14
	var (
		db              *DB
		watched, merged atomic.Bool
		files           atomic.Int64
	)
	// Each round of VACUUM creates a file. The first fills a tail, and each gives the merger twice as long to ask for its turn.
	disk := errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind != errorfs.OpCreate || !watched.Load() || merged.Load() || !strings.HasSuffix(op.Path, ".sst") {
			return nil
		}
		file := files.Add(1)
		for id := 0; file == 1 && id <= groupRows; id++ {
			if err := exec(db, insert("recent", pair(id, id))); err != nil {
				return err
			}
		}
		tables := db.main.visible.Load().tables
		for _, table := range tables.all() {
			if table.name() == "recent" && len(table.groups.list) > 0 && unsettledGroups(db) > roundGroups {
				merged.Store(true)
			}
		}
		time.Sleep(time.Millisecond << min(file, 11))
		return nil
	}))
	db = open(t, "db", Options{fs: disk, groupRows: groupRows})
	must(t, exec(db, create(pairs("old", false)), create(pairs("recent", false)), insert("old", series(0, groupRows*roundGroups*rounds)...)))
	watched.Store(true)
	must(t, db.Vacuum(ctx))
	if watched.Store(false); !merged.Load() {
		t.Error("a full tail had to wait for the end of VACUUM")
	}
}

func TestMergerSettlesAfterAWrite(t *testing.T) {
	path, rows := t.TempDir(), series(0, 20*256)
	db := open(t, path, Options{groupRows: 256})
	must(t, exec(db, create(pairs("t", true))))
	must(t, exec(db, insert("t", rows...)))
	must(t, db.Close())

	const period = time.Millisecond
	db = open(t, path, Options{groupRows: 256, adjust: func(l *limits) { l.settlePeriod = period }})
	wantRows(t, db, "t", rows...)
	if time.Sleep(20 * period); unsettledGroups(db) != 20 {
		t.Fatalf("reading has left %d row groups unsettled", unsettledGroups(db))
	}
	more := series(len(rows), len(rows)+256)
	must(t, exec(db, insert("t", more...), remove("t", 0, 9)))
	for deadline := time.Now().Add(time.Minute); unsettledGroups(db) > 0; time.Sleep(period) {
		if time.Now().After(deadline) {
			t.Fatalf("%d row groups are never settled", unsettledGroups(db))
		}
	}
	wantRows(t, db, "t", slices.Concat(rows[10:], more)...)
}

func TestReferenceGoesWithItsLastReferrer(t *testing.T) {
	db := open(t, "db", Options{fs: vfs.NewMem(), groupRows: 1024, adjust: starve})
	def := &catalog.TableDef{Name: "t", Columns: []catalog.ColumnDef{{Name: "id", Type: column.BigInt}, {Name: "a", Type: column.BigInt}, {Name: "b", Type: column.BigInt}}}
	var rows []row
	for id := range 1024 {
		a := int(rand.NewPCG(uint64(id), 1).Uint64() >> 34)
		rows = append(rows, row{num(id), num(a), num(a + 1)})
	}
	must(t, exec(db, create(def), insert("t", rows...)))
	for assigned, want := range []int{3, 3, 1} { // b is coded against a, which stays until b has gone too
		if assigned == 0 {
			must(t, db.Vacuum(ctx))
		} else {
			must(t, exec(db, update("t", 0, len(rows), []int{assigned}, func(old row) row { return row{old[0], num(0), num(0)} })))
			must(t, db.Checkpoint(ctx))
			for _, r := range rows {
				r[assigned] = num(0)
			}
		}
		wantRows(t, db, "t", rows...)
		must(t, exec(db, onTable("t", func(table catalog.Table) error { // past the full cache
			got, err := table.Fetch(ctx, []int64{rowID(table.(*handle).table.groups.list[0].id, 77)}, []int{2})
			if err == nil && !got.Columns[0].Value(0).Identical(rows[77][2]) {
				t.Errorf("after %d updates a fetch gives %s", assigned, got.Columns[0].Value(0).SQL())
			}
			return err
		})))
		stored := 0
		must(t, db.store.Each(store.Prefix([]byte{'~'}), func(_, _ []byte) error { stored++; return nil }))
		if stored != want {
			t.Errorf("after %d updates %d segments are stored, not %d", assigned, stored, want)
		}
	}
}
