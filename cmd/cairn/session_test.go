package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/db/pgwire"
)

const everyType = `CREATE TYPE mood AS ENUM ('sad', 'it''s ok');
	CREATE TABLE t AS SELECT n, n % 2 = 0 AS even, (n % 100)::UTINYINT AS tiny, 18446744073709551615::UBIGINT - n::UBIGINT AS huge, n / 7 AS share,
		(n / 3)::FLOAT AS single, (n * 1.25)::DECIMAL(38, 3) AS wide, 'é,"' || n AS name, '\x00\xFF'::BLOB AS bytes, md5(n::VARCHAR)::UUID AS id,
		DATE '0001-01-01' - n::INTEGER AS day, TIME '01:02:03' AS clock, '2024-01-01 00:00:00.123456789'::TIMESTAMP_NS AS fine, TIMESTAMPTZ '2024-06-01' AS at,
		to_microseconds(n) + INTERVAL 1 MONTH AS span, '{"a": 1}'::JSON AS doc, 'it''s ok'::mood AS mood, [[n, NULL], []] AS lists,
		{a: n, "b c": ['x']} AS record, MAP {'k': 1.5} AS pairs, [1, 2]::FLOAT[2] AS point, nullif(n % 3, 0) AS sparse
	FROM range(3000) r(n)`

func TestServedDatabaseAnswersAsALocalOne(t *testing.T) {
	path, err := os.MkdirTemp("", "cairn") // short enough for a socket
	check(t, err)
	defer os.RemoveAll(path)
	cairn(t, "sql", path, everyType)
	file := filepath.Join(t.TempDir(), "t.parquet")
	answers := func() (all []string) {
		for _, args := range [][]string{
			{"sql", path, "FROM t; SET TimeZone = 'Asia/Tokyo'; SELECT at, 7 / 2, (1, 'a'), NULL, 'nan'::DOUBLE, 'a' COLLATE NOCASE FROM t LIMIT 1; FROM t LIMIT 0"},
			{"sql", path, "FROM t", "--format", "table"}, {"sql", path, "FROM t", "--format", "ndjson"}, {"sql", path, "EXPLAIN FROM t"},
			{"inspect", path}, {"inspect", path, "t"}, {"export", path, "SELECT n, n FROM t;", "-", "--format", "csv"},
			{"export", path, "t", file}, {"inspect", file}, {"export", ":memory:", file, "-", "--format", "csv"},
		} {
			all = append(all, cairn(t, args...))
		}
		return all
	}
	local := answers()

	store, err := db.Open(path, nil)
	check(t, err)
	defer store.Close()
	server, err := pgwire.Serve(store, nil)
	check(t, err)
	defer server.Close()
	for i, served := range answers() {
		if served != local[i] {
			t.Errorf("answer %d is\n%.2000s\nand not\n%.2000s", i, served, local[i])
		}
	}
	for sql, want := range map[string]string{
		"DELETE FROM t": "read-only", "FROM '" + file + "'": "cannot reach files", "SELECT 1;\nSELECT nope": "line 2, column 8",
		"SELECT name::INTEGER FROM t": "cannot",
	} {
		if output, err := process(t, "sql", path, sql).CombinedOutput(); err == nil || !strings.Contains(string(output), want) {
			t.Errorf("%s gave %v: %s", sql, err, output)
		}
	}
}
