package txn

import (
	"errors"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/catalog"
)

func TestIdleSnapshotHoldsOnlyWhatItSees(t *testing.T) {
	db := open(t, t.TempDir(), Options{groupRows: 8192})
	rows := series(0, 20_000)
	must(t, exec(db, create(pairs("earlier", true)), insert("earlier", rows...)))
	idle := begin(t, db, TxOptions{})
	must(t, exec(db, create(pairs("later", true))))
	churn := func(rounds int) int64 {
		for range rounds {
			for _, name := range []string{"earlier", "later"} {
				must(t, exec(db, apply(catalog.Truncate{Table: name})))
				must(t, exec(db, insert(name, series(1, 20_000)...)))
			}
		}
		must(t, db.Checkpoint(ctx))
		return db.Stats().DiskBytes
	}
	first := churn(1)
	churn(10)
	eventually(t, "the space of ten more rounds returns", func() bool { return db.Stats().DiskBytes < 2*first })
	wantSeen(t, idle, "earlier", rows)
}

func TestOldSnapshotFindsItsRowsAfterManyMerges(t *testing.T) {
	for _, sorted := range []bool{false, true} {
		db := open(t, InMemory, Options{groupRows: 256})
		def := pairs("t", false)
		if sorted {
			def.OrderBy = []catalog.SortColumn{{Column: 1}}
		}
		must(t, exec(db, create(def), insert("t", series(0, 200)...)))
		winner, loser := begin(t, db, TxOptions{}), begin(t, db, TxOptions{})
		for round := range 30 {
			must(t, exec(db, remove("t", 3*round, 3*round), insert("t", pair(1000+round, round))))
			must(t, db.Vacuum(ctx))
		}
		if kept := len(db.main.moves.from); kept != 1 {
			t.Errorf("%d moves are kept for the one part that the snapshots see", kept)
		}
		must(t, run(loser, remove("t", 45, 45)))
		if _, ok := errors.AsType[*ConflictError](loser.Commit(ctx)); !ok {
			t.Error("a row was deleted twice")
		}
		must(t, run(winner, remove("t", 46, 47), remove("t", 199, 199)))
		must(t, winner.Commit(ctx))

		now := begin(t, db, TxOptions{ReadOnly: true})
		left, err := scanRows(now, "t")
		must(t, err)
		now.Rollback()
		for _, r := range left {
			if id := r[0].Int(); id == 46 || id == 47 || id == 199 || id < 90 && id%3 == 0 {
				t.Errorf("the row %d is still there", id)
			}
		}
		if len(left) != 197 {
			t.Errorf("%d rows are left, want 197", len(left))
		}
		must(t, db.Checkpoint(ctx))
		if kept := len(db.main.moves.from) + len(db.main.moves.into); kept != 0 {
			t.Errorf("%d moves are kept for no snapshot", kept)
		}
	}
}

func TestOldestSnapshot(t *testing.T) {
	db := open(t, InMemory, Options{})
	first := begin(t, db, TxOptions{})
	time.Sleep(time.Millisecond)
	between := time.Now()
	second := begin(t, db, TxOptions{})
	if since, age := time.Since(between), db.OldestSnapshot(); age <= since {
		t.Errorf("the age %s is not that of the first transaction", age)
	}
	first.Rollback()
	if age, since := db.OldestSnapshot(), time.Since(between); age > since {
		t.Errorf("the age %s is not that of the second transaction", age)
	}
	second.Rollback()
	if age := db.OldestSnapshot(); age != 0 {
		t.Errorf("with no transaction the age is %s", age)
	}
}
