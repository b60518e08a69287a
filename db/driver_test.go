package db_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"math/big"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/cairn/cairn/db"
)

func openPool(t testing.TB, dsn, setup string) *sql.DB {
	t.Helper()
	pool := must(sql.Open("cairn", dsn))(t)
	t.Cleanup(func() { check(t, pool.Close()) })
	must(pool.Exec(setup))(t)
	return pool
}

func TestDriverValues(t *testing.T) {
	pool := openPool(t, ":memory:", "")
	moment := time.Date(2025, 3, 1, 12, 0, 0, 1000, time.UTC)
	for _, c := range []struct {
		expr string
		args []any
		want any
	}{
		{"?", []any{moment}, moment},
		{"?", []any{time.Minute}, time.Minute},
		{"?", []any{json.RawMessage(`[1]`)}, json.RawMessage(`[1]`)},
		{"?", []any{uint64(1 << 63)}, uint64(1 << 63)},
		{"?", []any{nil}, sql.NullString{}},
		{"?::BIGINT", []any{"12"}, 12},
		{"0.1::FLOAT", nil, float32(0.1)},
		{"'b' = ANY(?)", []any{[]string{"a", "b"}}, true},
		{"90071992547409931.07", nil, "90071992547409931.07"},
		{"12.50", nil, 12.5},
		{"(SELECT sum(i) FROM range(5) r(i))", nil, int64(10)},
		{"10000000000000000000::HUGEINT", nil, new(big.Int).SetUint64(1e19)},
		{"DATE '1969-12-31'", nil, time.Date(1969, 12, 31, 0, 0, 0, 0, time.UTC)},
		{"?", []any{[16]byte{15: 1}}, "00000000-0000-0000-0000-000000000001"},
		{"[1, NULL]", nil, []any{int64(1), nil}},
	} {
		// One row and several take different paths.
		for _, from := range []string{"", " FROM range(3)"} {
			got := reflect.New(reflect.TypeOf(c.want))
			if err := pool.QueryRow("SELECT "+c.expr+from, c.args...).Scan(got.Interface()); err != nil || !reflect.DeepEqual(got.Elem().Interface(), c.want) {
				t.Errorf("%s%s: got %#v, %v; want %#v", c.expr, from, got.Elem().Interface(), err, c.want)
			}
		}
	}
}

func TestDriverStringsOutliveTheirRows(t *testing.T) {
	pool := openPool(t, ":memory:", "CREATE TABLE t AS SELECT i, 'kind ' || i % 50 AS few, 'id ' || i AS many FROM range(70000) r(i); CHECKPOINT")
	rows := must(pool.Query("SELECT few, many FROM t"))(t)
	var all [][2]string
	for rows.Next() {
		var row [2]string
		check(t, rows.Scan(&row[0], &row[1]))
		all = append(all, row)
	}
	if check(t, rows.Err()); len(all) != 70000 {
		t.Fatalf("got %d rows", len(all))
	}
	for i, row := range all {
		if row != [2]string{fmt.Sprint("kind ", i%50), fmt.Sprint("id ", i)} {
			t.Fatalf("row %d is %q", i, row)
		}
	}
}

func TestDriverColumnTypes(t *testing.T) {
	rows := must(openPool(t, ":memory:", "").Query("SELECT 1.50 AS d, 'a' AS s, 1 AS n, now() AS t, [1] AS l WHERE false"))(t)
	defer rows.Close()
	var got []string
	for _, c := range must(rows.ColumnTypes())(t) {
		_, scale, _ := c.DecimalSize()
		got = append(got, fmt.Sprintln(c.Name(), c.DatabaseTypeName(), c.ScanType(), scale))
	}
	want := []string{"d DECIMAL(3,2) string 2\n", "s VARCHAR string 0\n", "n INTEGER int64 0\n", "t TIMESTAMPTZ time.Time 0\n", "l INTEGER[] []interface {} 0\n"}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestDriverTransactions(t *testing.T) {
	pool, ctx := openPool(t, ":memory:", counters), t.Context()
	// Write skew, which snapshot isolation allows.
	serializable := &sql.TxOptions{Isolation: sql.LevelSerializable}
	a, b := must(pool.BeginTx(ctx, serializable))(t), must(pool.BeginTx(ctx, serializable))(t)
	stmt := must(pool.Prepare("UPDATE c SET n = (SELECT sum(n) + 1 FROM c) WHERE id = $id"))(t)
	for id, tx := range []*sql.Tx{a, b} {
		if n := must(must(tx.Stmt(stmt).Exec(sql.Named("id", id+1)))(t).RowsAffected())(t); n != 1 {
			t.Errorf("%d rows were affected", n)
		}
	}
	check(t, a.Commit())
	wantAs[*db.ConflictError](t, b.Commit())

	reader := must(pool.BeginTx(ctx, &sql.TxOptions{ReadOnly: true}))(t)
	_, err := reader.Exec("DELETE FROM c")
	wantIs(t, err, db.ErrReadOnly)
	check(t, reader.Rollback())

	brief, cancel := context.WithTimeout(ctx, 20*time.Millisecond)
	defer cancel()
	_, err = pool.ExecContext(brief, "CREATE TABLE never AS SELECT max(i) FROM ("+endless+")")
	wantIs(t, err, context.DeadlineExceeded)
	check(t, pool.Ping())
}

func TestDriverSharesStores(t *testing.T) {
	checkGoroutines(t)
	folder := t.TempDir()
	path := filepath.Join(folder, "db")
	first := openPool(t, path+"?memory_limit=128MiB&threads=2&files="+folder, counters+"; COPY c TO 'c.csv'")
	second := openPool(t, path+"/../db", "INSERT INTO c VALUES (3, 0)")
	_, err := second.Exec("SELECT * FROM 'c.csv'")
	wantError(t, err, "files")
	third := must(sql.Open("cairn", path+"?memory_limit=1GiB"))(t)
	wantError(t, third.Ping(), "memory_limit")
	check(t, third.Close())
	check(t, first.Close())
	must(second.Exec("INSERT INTO c VALUES (4, 0)"))(t)
	check(t, second.Close())

	store := must(db.Open(path, nil))(t)
	defer closeChecked(t, store)
	wrapped := sql.OpenDB(store.Connector())
	must(wrapped.Exec("INSERT INTO c VALUES (5, 0)"))(t)
	check(t, wrapped.Close())
	wantRows(t, store, "5", "SELECT count(*) FROM c")

	// Each pool in memory has one database, which outlives its connections.
	memory := openPool(t, ":memory:", counters)
	memory.SetMaxIdleConns(0)
	must(memory.Exec("DELETE FROM c"))(t)
	openPool(t, ":memory:", counters)

	for dsn, want := range map[string]string{"x?thread=2": `"thread"`, "x?threads=many": "many", "x?memory_limit=1KB": "at least", "": "path"} {
		_, err := sql.Open("cairn", dsn)
		wantError(t, err, want)
	}
}

func BenchmarkPreparedLookup(b *testing.B) {
	pool := openPool(b, ":memory:", "CREATE TABLE t (id BIGINT PRIMARY KEY, name VARCHAR); INSERT INTO t SELECT i, 'name ' || i % 100 FROM range(200000) r(i); CHECKPOINT")
	stmt := must(pool.Prepare("SELECT name FROM t WHERE id = ?"))(b)
	b.ReportAllocs()
	for id := 0; b.Loop(); id = (id + 7919) % 200000 {
		var name string
		check(b, stmt.QueryRow(id).Scan(&name))
	}
}

func TestFailedCallLeavesNoTransactionInThePool(t *testing.T) {
	path := t.TempDir()
	pool := openPool(t, path, "CREATE TABLE t (i INT PRIMARY KEY)")
	pool.SetMaxOpenConns(1)
	_, err := pool.Exec("BEGIN; INSERT INTO t VALUES (1); INSERT INTO t VALUES (1); COMMIT")
	wantAs[*db.ConstraintError](t, err)
	must(pool.Exec("INSERT INTO t VALUES (2)"))(t)
	var committed string
	if check(t, openPool(t, path, "").QueryRow("SELECT list(i)::VARCHAR FROM t").Scan(&committed)); committed != "[2]" {
		t.Errorf("another connection sees %s", committed)
	}
}
