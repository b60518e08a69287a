package db_test

import (
	"path/filepath"
	"testing"

	"github.com/cairn/cairn/db"
)

// A column that is coded against another must not notice what becomes of that one.
func TestReferencesOutliveTheirColumns(t *testing.T) {
	const (
		create = `CREATE TABLE t (id BIGINT PRIMARY KEY, placed INT, shipped INT, paid INT, page VARCHAR, page_hash BIGINT);
			INSERT INTO t SELECT id, placed, placed + hash(id + 1) % 9, placed - hash(id + 2) % 3, 'page ' || page, hash(page) % 1000000000
			FROM (SELECT id, (hash(id) % 1000000)::INT AS placed, hash(id + 3) % 200 AS page FROM range(5000) r(id))`
		sums    = "SELECT sum(id * shipped), sum(id * paid), sum(id * page_hash) FROM t WHERE id < 4000"
		lookup  = "SELECT shipped, paid, page_hash FROM t WHERE id = 5"
		related = `SELECT count(*) FROM cairn_segments('t') WHERE "column" IN ('paid', 'shipped', 'page_hash') AND encoding = 'related'`
	)
	for _, c := range []struct{ change, related string }{
		{"ALTER TABLE t DROP placed; ALTER TABLE t DROP page", "3"},
		{"UPDATE t SET placed = 7, page = 'other ' || id % 50", "3"}, // which leaves the dictionary's entries unused
		{"UPDATE t SET placed = placed + 1; ALTER TABLE t DROP placed", "3"},
		{"ALTER TABLE t ALTER placed TYPE BIGINT; ALTER TABLE t ALTER shipped TYPE BIGINT", "3"},
		{"BEGIN; ALTER TABLE t ALTER placed TYPE VARCHAR; UPDATE t SET placed = 'x' || placed; COMMIT", "3"},
		{"BEGIN; UPDATE t SET placed = 7, shipped = 8; ALTER TABLE t DROP page; ROLLBACK", "3"},
		{"UPDATE t SET placed = 7 WHERE id = 5; DELETE FROM t WHERE id >= 4000", "0"}, // which a merge follows
	} {
		t.Run(c.change, func(t *testing.T) {
			dir := t.TempDir()
			path, copied, saved := filepath.Join(dir, "db"), filepath.Join(dir, "copied"), filepath.Join(dir, "saved")
			store := must(db.Open(path, nil))(t)
			must(store.Exec(t.Context(), create))(t)
			wantSums, wantRow := answerLines(t, store, sums)[0], answerLines(t, store, lookup)[0]
			check := func() {
				t.Helper()
				wantRows(t, store, wantRow, lookup)
				wantRows(t, store, wantSums, sums)
			}
			must(store.Exec(t.Context(), "VACUUM; "+c.change+"; CHECKPOINT"))(t)
			wantRows(t, store, c.related, related)
			check()
			if err := store.Backup(t.Context(), copied); err != nil {
				t.Fatal(err)
			}
			closeChecked(t, store)
			if report := must(db.Salvage(t.Context(), path, saved, nil))(t); len(report.Lost) > 0 {
				t.Errorf("salvage lost %v", report.Lost)
			}
			for _, path := range []string{path, copied, saved} {
				store = must(db.Open(path, nil))(t)
				check()
				must(store.Exec(t.Context(), "VACUUM"))(t)
				check()
				closeChecked(t, store)
			}
		})
	}
}
