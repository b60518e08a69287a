package db_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cairn/cairn/db"
)

// segmentsRead counts the segments that some work asks for, from the cache or from the disk.
func segmentsRead(store *db.DB, work func()) int64 {
	before := store.Stats()
	work()
	after := store.Stats()
	return after.CacheHits + after.CacheMisses - before.CacheHits - before.CacheMisses
}

func TestDeleteByTimeReadsNothingAndReturnsSpace(t *testing.T) {
	const group = 1 << 16
	store := must(db.Open(t.TempDir(), nil))(t)
	defer closeChecked(t, store)
	execute(t, store, "CREATE TABLE t AS SELECT TIMESTAMP '2026-01-01' + to_seconds(i) AS ts, hash(i) AS noise FROM range(4 * 65536) r(i); CHECKPOINT")
	full := store.Stats().DiskBytes
	rival := must(store.Begin(t.Context(), nil))(t)
	execute(t, rival, "DELETE FROM t WHERE ts = TIMESTAMP '2026-01-01'")
	var deleted int64
	read := segmentsRead(store, func() {
		deleted = execute(t, store, "DELETE FROM t WHERE ts < TIMESTAMP '2026-01-01' + to_seconds(?)", 3*group)
	})
	if read != 0 || deleted != 3*group {
		t.Errorf("deleting %d rows read %d segments", deleted, read)
	}
	wantAs[*db.ConflictError](t, rival.Commit())
	if !eventually(func() bool { return store.Stats().DiskBytes < full/3 }) {
		t.Errorf("%d of %d bytes are still on disk", store.Stats().DiskBytes, full)
	}
	wantRows(t, store, fmt.Sprint(group), "SELECT count(*) FROM t")
}

func TestTrickledRowsEndAsCompactAsLoadedOnes(t *testing.T) {
	const rows = "SELECT i, 'name ' || hash(i) % 300, md5(i::VARCHAR), i % 977 / 4 FROM range(?, ?) r(i)"
	store := open(t, `CREATE TABLE trickled (id BIGINT PRIMARY KEY, name VARCHAR, token VARCHAR, x DOUBLE);
		CREATE TABLE loaded (id BIGINT PRIMARY KEY, name VARCHAR, token VARCHAR, x DOUBLE)`)
	execute(t, store, "INSERT INTO loaded "+rows, 0, 1<<16)
	for start := 0; start < 1<<16+128; start += 128 {
		execute(t, store, "INSERT INTO trickled "+rows, start, start+128)
	}
	if !eventually(func() bool { return store.Stats().TailRows <= 128 }) {
		t.Fatalf("%d rows stay in tails", store.Stats().TailRows)
	}
	wantRows(t, store, "true", `SELECT (SELECT sum(bytes) FROM cairn_segments('trickled') WHERE encoding <> 'tail')
		<= 1.02 * (SELECT sum(bytes) FROM cairn_segments('loaded'))`)
	wantRows(t, store, "loaded.name | 300; trickled.name | 300", "SELECT name, entries FROM cairn_dictionaries() ORDER BY name")
}

func TestIndexesSkipRowGroups(t *testing.T) {
	const rows = "SELECT i, hash(i) AS n, 'text ' || hash(i // 64) AS s FROM range(?, ?) r(i)"
	path := t.TempDir()
	store := must(db.Open(path, nil))(t)
	execute(t, store, "CREATE TABLE t AS "+rows, 0, 2<<16)
	execute(t, store, "CREATE INDEX both_columns ON t (n DESC, s)")
	execute(t, store, "INSERT INTO t "+rows, 2<<16, 4<<16)
	closeChecked(t, store)
	store = must(db.Open(path, nil))(t)
	defer closeChecked(t, store)
	// Four filters are read, and then two columns of the row groups that have a value.
	for where, want := range map[string]struct {
		rows string
		read int64
	}{
		"n = hash(7::BIGINT)":                          {"1 | 7", 4 + 2},
		"n IN (hash(7::BIGINT), hash(200000::BIGINT))": {"2 | 7", 4 + 2*2},
		"s = 'text ' || hash(3000::BIGINT)":            {"64 | 192000", 4 + 2},
		"s = 'text 5'":                                 {"0 | NULL", 4},
	} {
		if read := segmentsRead(store, func() { wantRows(t, store, want.rows, "SELECT count(*), min(i) FROM t WHERE "+where) }); read != want.read {
			t.Errorf("%s read %d segments, want %d", where, read, want.read)
		}
	}
	indexed := store.Stats().DiskBytes
	execute(t, store, "DROP INDEX both_columns; VACUUM")
	if freed := indexed - store.Stats().DiskBytes; freed < 2*(4<<16)*9/10 {
		t.Errorf("dropping the index freed %d bytes", freed)
	}
}

func TestPreparedLookupsEqualPlainQueries(t *testing.T) {
	store := open(t, `CREATE TABLE t (a SMALLINT, b VARCHAR, u UUID UNIQUE, x DOUBLE UNIQUE, l INTEGER[], PRIMARY KEY (a, b));
		INSERT INTO t SELECT i % 100, 'b' || i // 100, md5(i::VARCHAR)::UUID, nullif(i, 9) / 2, [i] FROM range(5000) r(i);
		DELETE FROM t WHERE a = 3; UPDATE t SET l = NULL WHERE a = 4`)
	tx := must(store.Begin(t.Context(), nil))(t)
	defer func() { _ = tx.Rollback() }()
	execute(t, tx, "INSERT INTO t VALUES (3, 'b1', NULL, 'nan', [])")
	for text, cases := range map[string][][]any{
		"SELECT * FROM t WHERE b = ? AND a = ?":          {{"b1", 2}, {"b1", 3}, {"b1", 4}, {"b1", 1 << 40}, {"b1", 2.5}, {"b1", 2.0}, {nil, 2}},
		"SELECT l, a, a FROM t WHERE u = ?":              {{"c4ca4238-a0b9-2382-0dcc-509a6f75849b"}, {"00000000-0000-0000-0000-000000000000"}, {nil}},
		"SELECT a FROM t WHERE x = ?":                    {{0}, {0.5}, {4.5}, {"-0.0"}, {"nan"}},
		"SELECT a + 1 FROM t WHERE x = ?":                {{1}},
		"SELECT a FROM t WHERE x = ? AND a = ?":          {{1, 2}, {1, 5}},
		"SELECT x FROM t WHERE a = ? AND a = ?":          {{1, 1}, {1, 2}},
		"SELECT x FROM t WHERE x IN (?, ?) OR x IS NULL": {{1, 1}},
	} {
		stmt := must(store.Prepare(text))(t)
		for _, args := range cases {
			for _, on := range []db.Querier{store, store, tx} {
				want := must(linesOf(must(on.Query(t.Context(), text, args...))(t)))(t)
				got := must(linesOf(must(stmt.On(on).Query(t.Context(), args...))(t)))(t)
				if strings.Join(got, ";") != strings.Join(want, ";") {
					t.Errorf("%s with %v gives %v, want %v", text, args, got, want)
				}
			}
		}
	}
}

func TestSmallWritesAreCharged(t *testing.T) {
	store := open(t, "CREATE TABLE t (n BIGINT)")
	conn, idle := store.Conn(), store.Stats().MemoryBytes
	for _, text := range []string{"BEGIN; INSERT INTO t", "CREATE TEMP TABLE small (n BIGINT); INSERT INTO small"} {
		execute(t, conn, text+" SELECT hash(i) // 2 FROM range(4000) r(i)")
		if charged := store.Stats().MemoryBytes - idle; charged < 8*4000 {
			t.Errorf("%s: %d bytes are charged", text, charged)
		}
		if conn.InTransaction() {
			execute(t, conn, "ROLLBACK")
		}
	}
	check(t, conn.Close())
	if left := store.Stats().MemoryBytes - idle; left != 0 {
		t.Errorf("%d bytes stay charged", left)
	}
}
