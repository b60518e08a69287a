package db_test

import (
	"fmt"
	"testing"

	"github.com/cairn/cairn/db"
)

func TestTemporaryTableLargerThanMemory(t *testing.T) {
	const rows = "SELECT i, md5(i::VARCHAR) || repeat('x', 1000) FROM range(%d, %d) r(i)"
	store := openTight(t, t.TempDir(), "SELECT 1")
	conn := store.Conn()
	must(conn.Exec(t.Context(), "CREATE TEMP TABLE big (i BIGINT PRIMARY KEY, s VARCHAR)"))(t)
	for first := 0; first < 40_000; first += 4000 {
		must(conn.Exec(t.Context(), "INSERT INTO big "+fmt.Sprintf(rows, first, first+4000)))(t)
	}
	// Small writes, as transactions of their own and then as one.
	for first := 40_000; first < 80_000; first += 200 {
		if first == 60_000 {
			must(conn.Exec(t.Context(), "BEGIN"))(t)
		}
		must(conn.Exec(t.Context(), "INSERT INTO big "+fmt.Sprintf(rows, first, first+200)))(t)
	}
	must(conn.Exec(t.Context(), "COMMIT; DELETE FROM big WHERE i % 4 = 1"))(t)
	wantRows(t, conn, "60000 | 60000", "SELECT count(*), count(*) FILTER (WHERE s[:32] = md5(i::VARCHAR)) FROM big")
	_, err := conn.Exec(t.Context(), "INSERT INTO big VALUES (70000, '')")
	wantAs[*db.ConstraintError](t, err)
	full := store.Stats().DiskBytes
	check(t, conn.Close())
	if !eventually(func() bool { return store.Stats().DiskBytes < full-1<<20 }) {
		t.Errorf("the files have gone from %d to %d bytes", full, store.Stats().DiskBytes)
	}
}

func TestUpsertOfMoreKeysThanFit(t *testing.T) {
	const (
		create = "CREATE OR REPLACE TABLE t (k BIGINT UNIQUE, u BIGINT %s, i BIGINT); INSERT INTO t SELECT i * 3000009, -i, -1 FROM range(1, 20000) r(i)"
		rows   = "INSERT INTO t SELECT nullif(i * 7919 %% %d, 5) * 1000003, i * 31 %% 399989, i FROM range(400000) r(i) ON CONFLICT "
	)
	roomy, tight := open(t, "SELECT 1"), openTight(t, t.TempDir(), "SELECT 1")
	for _, sql := range []string{
		fmt.Sprintf(create+";"+rows, "", 300007) + "DO NOTHING",
		fmt.Sprintf(create+";"+rows, "UNIQUE", 390001) + "DO NOTHING",
		fmt.Sprintf(create+";"+rows, "", 400009) + "DO UPDATE SET i = excluded.i + t.u WHERE excluded.i % 5 > 0",
	} {
		before := tight.Stats().SpillBytes
		must(roomy.Exec(t.Context(), sql))(t)
		must(tight.Exec(t.Context(), sql))(t)
		if got, want := digest(t, tight, "FROM t"), digest(t, roomy, "FROM t"); got != want || tight.Stats().SpillBytes == before {
			t.Errorf("%s\ngot %s after spilling %d bytes, want %s", sql, got, tight.Stats().SpillBytes-before, want)
		}
	}
	const again = "INSERT INTO t SELECT k, 0, 0 FROM t WHERE k %% 7 = 0 %s"
	wantRows(t, tight, "", fmt.Sprintf(again, "ON CONFLICT DO NOTHING RETURNING k"))
	_, err := tight.Exec(t.Context(), fmt.Sprintf(again, ""))
	wantAs[*db.ConstraintError](t, err)
	_, err = tight.Exec(t.Context(), fmt.Sprintf(rows, 399989)+"DO UPDATE SET i = 0")
	wantError(t, err, "cannot change a row twice")
}
