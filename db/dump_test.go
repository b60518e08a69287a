package db_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/cairn/cairn/db"
)

const dumpedSchema = `
CREATE SCHEMA "my shop"; COMMENT ON SCHEMA "my shop" IS 'it''s ours';
CREATE TYPE money AS DECIMAL(9, 2);
CREATE SEQUENCE tickets START 5 INCREMENT 2; CREATE SEQUENCE unused;
CREATE DICTIONARY places;
CREATE MACRO twice(x) AS x * 2; CREATE MACRO a_first(x) AS twice(x) + 1;
CREATE TABLE "my shop".users (
	id INT GENERATED ALWAYS AS IDENTITY PRIMARY KEY, email VARCHAR NOT NULL, city VARCHAR DICTIONARY places,
	ticket BIGINT DEFAULT nextval('tickets'), favourite INT, CONSTRAINT has_at CHECK (email LIKE '%@%')) ORDER BY (city DESC, id);
CREATE TABLE "Orders/2026" (
	id INT PRIMARY KEY, "user" INT REFERENCES "my shop".users ON DELETE CASCADE, net money, rate DECIMAL,
	gross AS (twice(net)), kept INT GENERATED ALWAYS AS (id + 1) STORED, "select" VARCHAR ENCODING fsst);
ALTER TABLE "my shop".users ADD FOREIGN KEY (favourite) REFERENCES main."Orders/2026";
CREATE UNIQUE INDEX one_email ON "my shop".users (lower(email)) WHERE city IS NOT NULL;
CREATE INDEX by_user ON "Orders/2026" ("user"); COMMENT ON INDEX by_user IS 'for joins';
COMMENT ON COLUMN "Orders/2026".net IS 'before tax';
CREATE VIEW z_inner AS FROM "Orders/2026"; CREATE VIEW a_outer (n) AS SELECT id FROM z_inner; COMMENT ON COLUMN a_outer.n IS 'the id';
CREATE TABLE gone (x INT); CREATE VIEW broken AS FROM gone; DROP TABLE gone;
CREATE MACRO recent(n) AS TABLE FROM z_inner LIMIT n;
INSERT INTO "my shop".users (email, city) VALUES ('a@x', 'Oslo'), ('b@x', NULL), ('c@x', '');
DELETE FROM "my shop".users WHERE id = 3;
INSERT INTO "Orders/2026" (id, "user", net, rate, "select") VALUES (7, 1, 1.25, 0.5, 'x');
UPDATE "my shop".users SET favourite = 7;
CREATE TABLE empty (x INT);
CREATE TABLE texts AS SELECT unnest([NULL, '', ' ', 'NULL', 'NA', '\N', '#', 'a,b', '"', E'a\nb', E'\r', ' x ', '\', 'é']) AS s;
CREATE TABLE numbers AS SELECT unnest([NULL, 'nan', '-inf', '-0.0', '0.1', '5e-324', '1.7976931348623157e308'])::DOUBLE AS x;
CREATE TABLE kinds AS SELECT true AS b, (-128)::TINYINT AS t, 18446744073709551615::UBIGINT AS u, -170141183460469231731687303715884105728 AS h,
	0.1::FLOAT AS f, 1234567890123456789012345678.0123456789 AS d, '\x00\xFF,'::BLOB AS bytes, uuid() AS id, '{"a": [1, "x,y"]}'::JSON AS j,
	DATE '0044-03-15 (BC)' AS day, 'infinity'::DATE AS never, TIME '23:59:59.999999' AS clock, TIMESTAMP_NS '2026-01-02 03:04:05.123456789' AS ns,
	TIMESTAMPTZ '1800-01-01 00:00:00+00' AS instant, INTERVAL '1 month -2 days 3 microseconds' AS span,
	['', 'NULL', NULL, 'a, b', '[', ' x', chr(39), '\'] AS list, {"the end": [1, NULL], n: NULL::INT} AS record, MAP {'k=': [{x: ''}], '': NULL} AS pairs;
INSERT INTO kinds DEFAULT VALUES`

// contentsOf returns the definitions and the rows of a database, and what it would number its next rows.
func contentsOf(t *testing.T, q db.Querier) (lines []string) {
	for _, sql := range []string{
		"SELECT sql, comment FROM duckdb_tables()", "SELECT sql, comment FROM duckdb_views()", "SELECT sql, comment FROM duckdb_indexes()",
		"SELECT sql, comment FROM duckdb_schemas()", "SELECT sql, last_value FROM duckdb_sequences()", "SELECT sql FROM duckdb_types() WHERE NOT internal",
		"FROM duckdb_columns()", "FROM duckdb_constraints()", "FROM duckdb_functions() WHERE NOT internal",
		`FROM "my shop".users ORDER BY id`, "FROM recent(5)", "FROM empty", "SELECT s, length(s) FROM texts", "FROM numbers",
		"SELECT *, list_transform(list, lambda s: length(s)) FROM kinds",
		`INSERT INTO "my shop".users (email) VALUES ('d@x') RETURNING id, ticket`,
	} {
		lines = append(lines, must(linesOf(must(q.Query(t.Context(), sql))(t)))(t)...)
	}
	return lines
}

func openBeside(t *testing.T, files, sql string) *db.Conn {
	store := must(db.Open(db.InMemory, &db.Options{Files: files}))(t)
	conn := store.Conn()
	t.Cleanup(func() { check(t, errors.Join(conn.Close(), store.Close())) })
	must(conn.Exec(t.Context(), sql))(t)
	return conn
}

func TestImportRestoresAllOfAnExport(t *testing.T) {
	for _, options := range []string{"", "(FORMAT parquet)", "(DELIMITER '|', HEADER false, COMPRESSION gzip)"} {
		files := t.TempDir()
		original := openBeside(t, files, dumpedSchema+"; SET TimeZone = 'America/Los_Angeles'; CREATE TEMP TABLE texts (hides INT)")
		must(original.Exec(t.Context(), "EXPORT DATABASE 'x=1' "+options+"; DROP TABLE texts; RESET TimeZone"))(t)
		check(t, os.Rename(filepath.Join(files, "x=1"), filepath.Join(files, "x=2")))
		want, got := contentsOf(t, original), contentsOf(t, openBeside(t, files, "IMPORT DATABASE 'x=2'"))
		if len(got) != len(want) {
			t.Fatalf("with %q, got %d lines, want %d", options, len(got), len(want))
		}
		for i := range want {
			if got[i] != want[i] {
				t.Errorf("with %q, got\n%s\nwant\n%s", options, got[i], want[i])
			}
		}
	}
}

func TestDumpsChangeAllOrNothing(t *testing.T) {
	ctx, files := t.Context(), t.TempDir()
	conn := openBeside(t, files, "CREATE TABLE a AS SELECT 1 AS x; CREATE TABLE b AS SELECT 2 AS x; EXPORT DATABASE 'd'; EXPORT DATABASE 'd' (FORMAT parquet)")
	wantFailure := func(q db.Querier, sql, state string) {
		t.Helper()
		_, err := q.Exec(ctx, sql)
		wantState(t, sql, err, state)
	}
	wantFailure(conn, "EXPORT DATABASE 'd' (FORMAT parquet, COMPRESSION nothing)", "22000")
	wantFailure(conn, "EXPORT DATABASE '../d'", "42501")
	wantFailure(conn, "BEGIN READ ONLY; EXPORT DATABASE 'e'; COMMIT", "25006")
	check(t, os.WriteFile(filepath.Join(files, "d", "notes.csv"), nil, 0o600))
	wantFailure(conn, "EXPORT DATABASE 'd'", "58P02")
	if entries := must(os.ReadDir(files))(t); len(entries) != 1 {
		t.Errorf("the failed exports have left %v", entries)
	}

	check(t, os.Remove(filepath.Join(files, "d", "2_b.parquet")))
	fresh := openBeside(t, files, "")
	wantFailure(fresh, "IMPORT DATABASE 'd'", "58P01")
	wantFailure(fresh, "FROM a", "42P01")
	must(fresh.Exec(ctx, "BEGIN; CREATE TABLE kept (x INT)"))(t)
	wantFailure(fresh, "IMPORT DATABASE 'd'", "58P01")
	wantFailure(fresh, "FROM a", "42P01")
	must(fresh.Exec(ctx, "FROM kept; COMMIT"))(t)
}
