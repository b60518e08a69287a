package txn

import (
	"errors"
	"testing"

	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/resource"
)

func scatteredKey(n int) int { return int(mix(uint64(n)) >> 1) }

func scatteredPairs(first, end int) (rows []row) {
	for n := first; n < end; n++ {
		rows = append(rows, pair(scatteredKey(n), n))
	}
	return rows
}

// wantFound looks for every 97th of the scattered keys, of which those in some range are in the table.
func wantFound(t *testing.T, tx *Tx, first, end int) {
	t.Helper()
	for n := 0; n < end+500; n += 97 {
		var want []row
		if n >= first && n < end {
			want = scatteredPairs(n, n+1)
		}
		wantSeen(t, tx, "t", want, between(0, num(scatteredKey(n)), num(scatteredKey(n))))
	}
}

func TestUnorderedKeysAskFewRowGroups(t *testing.T) {
	const groupRows, rows = 64, 64 * 300
	db := open(t, InMemory, Options{groupRows: groupRows})
	must(t, exec(db, create(pairs("t", true)), insert("t", scatteredPairs(0, rows/10)...)))
	early := begin(t, db, TxOptions{ReadOnly: true})
	for first := rows / 10; first < rows; first += rows / 10 {
		must(t, exec(db, insert("t", scatteredPairs(first, first+rows/10)...)))
	}
	wantFound(t, early, 0, rows/10)
	early.Rollback()
	if _, repeated := errors.AsType[*ConstraintError](exec(db, insert("t", append(scatteredPairs(rows, rows+100), pair(scatteredKey(5), 0))...))); !repeated {
		t.Error("a load repeated a key")
	}
	tx := begin(t, db, TxOptions{ReadOnly: true})
	before := db.Stats()
	wantFound(t, tx, 0, rows)
	if after := db.Stats(); after.CacheHits+after.CacheMisses-before.CacheHits-before.CacheMisses > (looseInForeground+6)*rows/97 {
		t.Errorf("the lookups asked for too many segments: from %+v to %+v", before, after)
	}
	tx.Rollback()

	must(t, exec(db, deleteWhere("t", between(1, num(0), num(rows*2/3-1)))))
	must(t, db.Checkpoint(ctx))
	tx = begin(t, db, TxOptions{ReadOnly: true})
	wantFound(t, tx, rows*2/3, rows)
	tx.Rollback()
	must(t, exec(db, apply(catalog.Truncate{Table: "t"})))
	eventually(t, "the directories are freed", func() bool { return db.directories.memory.Used() == 0 })
}

func TestDirectoriesKeepToTheirShareOfMemory(t *testing.T) {
	const limit, rows = 64 << 20, 64 * 60
	db := open(t, InMemory, Options{groupRows: 64, Memory: resource.NewAccount(limit)})
	db.directories.memory.Charge(limit/directoryShare - directoryCost(rows/3))
	must(t, exec(db, create(pairs("t", true)), insert("t", scatteredPairs(0, rows)...)))
	wantFound(t, begin(t, db, TxOptions{ReadOnly: true}), 0, rows)
	if spare := limit/directoryShare - db.directories.memory.Used(); spare < 0 || spare > directoryCost(rows/6) {
		t.Errorf("%d bytes of the share are left", spare)
	}
}
