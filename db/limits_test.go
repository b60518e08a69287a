package db_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/query/engine"
)

// series joins the numbers below n, each put into a format.
func series(n int, format, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, separator)
}

func formatted(format string) func(int) string {
	return func(n int) string { return fmt.Sprintf(format, n) }
}

// statedLimits are those of docs/limits.md.
var statedLimits = []struct {
	name        string
	under, over int
	sql         func(n int) string
	refusal     string
	big         bool
}{
	{"SQL length", 128 << 20, 128<<20 + 1, func(n int) string { return "SELECT 1" + strings.Repeat(" ", n-8) }, "limit of 134217728", true},
	// The statement around them takes the other levels, and a subquery takes three.
	{"nesting", 998, 999, func(n int) string { return "SELECT " + strings.Repeat("abs(", n) + "1" + strings.Repeat(")", n) }, "1000 levels", false},
	{"subqueries", 332, 333, func(n int) string { return strings.Repeat("FROM (", n) + "SELECT 1" + strings.Repeat(")", n) }, "1000 levels", false},
	{"type depth", 997, 998, func(n int) string { return "SELECT NULL::INT" + strings.Repeat("[]", n) }, "1000 levels", false},
	{"columns", 65535, 65536, func(n int) string { return "CREATE TABLE t (" + series(n, "c%d INT", ",") + ")" }, "limit of 65535", true},
	{"fields", 65534, 65535, func(n int) string { return "CREATE TABLE t (s STRUCT(" + series(n, "f%d INT", ",") + "))" }, "limit of 65535", true},
	{"decimal digits", 38, 39, formatted("SELECT 1::DECIMAL(%d, 0)"), "38", false},
	{"grouping sets", 4096, 4097, func(n int) string {
		return "SELECT count(*) FROM range(1) r(i) GROUP BY GROUPING SETS ((i)" + strings.Repeat(", (i)", n-1) + ")"
	}, "4096", true},
	{"sets of a cube", 12, 13, func(n int) string {
		return "SELECT count(*) FROM range(1) r(i) GROUP BY CUBE (" + series(n, "i + %d", ",") + ")"
	}, "4096", true},
	{"pivot columns", 10000, 10001, func(n int) string {
		return "PIVOT (FROM range(1) r(i)) ON i IN (" + series(n, "%d", ",") + ") USING count(*)"
	}, "10000", true},
	{"value", 1<<28 - 1, 1 << 28, formatted("SELECT strlen(repeat('x', %d))"), "limit of 268435455", true},
	{"padding", 1<<28 - 1, 1 << 28, formatted("SELECT strlen(lpad('x', %d, 'y'))"), "limit of 268435455", true},
	{"blob", 1<<28 - 1, 1 << 28, formatted("SELECT octet_length(encode(repeat('x', %d - 1)) || 'x'::BLOB)"), "268435455", true},
	{"aggregated value", 1<<28 - 1, 1 << 28, formatted("SELECT strlen(string_agg(repeat('x', (%d + i) // 2), '')) FROM range(2) r(i)"), "268435455", true},
	{"range list", 1 << 25, 1<<25 + 1, formatted("SELECT len(range(%d))"), "33554432 elements", true},
	{"timestamp series", 1 << 22, 1<<22 + 1, formatted("SELECT count(*) FROM range(epoch_ms(0), epoch_ms(%d), INTERVAL 1 MILLISECOND)"), "4194304 rows", true},
	{"JSON depth", 10000, 10001, formatted("SELECT json_type(repeat('[', %[1]d) || repeat(']', %[1]d))"), "to JSON", false},
}

func TestLimits(t *testing.T) {
	for _, limit := range statedLimits {
		t.Run(limit.name, func(t *testing.T) {
			if limit.big && testing.Short() {
				t.Skip("takes much memory or time")
			}
			store := open(t, "SELECT 1")
			_, err := store.Exec(t.Context(), limit.sql(limit.over))
			wantError(t, err, limit.refusal)
			must(store.Exec(t.Context(), limit.sql(limit.under)))(t)
		})
	}
}

// Ten million rounds take too long here; the limits scenario in bench tries them.
func TestRecursionLimit(t *testing.T) {
	conn := open(t, "SELECT 1").Conn()
	defer conn.Close()
	conn.SetSwitches(engine.Switches{MaxRounds: 100})
	const counting = "WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < ?) SELECT max(i) FROM c"
	wantRows(t, conn, "100", counting, 100)
	_, err := conn.Exec(t.Context(), counting, 101)
	wantError(t, err, "limit of 100 rounds")
}

func csvRecord(bytes int) string { return "a\nx\nx\nx\n" + strings.Repeat("x", bytes) + "\nx\n" }

// fileLimits are those of text files. Each takes a file of some size, and refuses one of the next.
var fileLimits = []struct {
	name         string
	most         int
	text         func(n int) string
	sql, refusal string
	big          bool
}{
	{"CSV record", 128 << 20, csvRecord, "SELECT max(strlen(a)) FROM read_csv('f', header = true)", "longer than 134217728 bytes", true},
	{"lowered CSV record", 3 << 20, csvRecord, "SELECT max(strlen(a)) FROM read_csv('f', header = true, max_line_size = 3145728)", "max_line_size", false},
	{"raised CSV record", 1<<28 - 1, csvRecord, "SELECT max(strlen(a)) FROM read_csv('f', header = true, max_line_size = 268435455)", "max_line_size", true},
	{"CSV columns", 100_000, func(n int) string { return series(n, "c%d", ",") + "\n" + series(n, "%d", ",") }, "SELECT c99999 + 1 FROM read_csv('f')", "limit of 100000 columns", true},
	{"JSON columns", 10_000, func(n int) string { return "{" + series(n, `"c%[1]d":%[1]d`, ",") + "}" }, "SELECT c9999 + 1 FROM read_json('f')", "limit of 10000 columns", false},
}

func TestLimitsOfFiles(t *testing.T) {
	for _, limit := range fileLimits {
		t.Run(limit.name, func(t *testing.T) {
			if limit.big && testing.Short() {
				t.Skip("takes much memory or time")
			}
			folder := t.TempDir()
			store := must(db.Open(db.InMemory, &db.Options{Files: folder, Threads: 1, MemoryLimit: 4 << 30}))(t)
			defer closeChecked(t, store)
			check(t, os.WriteFile(filepath.Join(folder, "f"), []byte(limit.text(limit.most)), 0o600))
			wantRows(t, store, fmt.Sprint(limit.most), limit.sql)
			check(t, os.WriteFile(filepath.Join(folder, "f"), []byte(limit.text(limit.most+1)), 0o600))
			_, err := store.Exec(t.Context(), limit.sql)
			wantError(t, err, limit.refusal)
		})
	}
}

func TestLimitsOfOptions(t *testing.T) {
	check(t, must(db.Open(db.InMemory, &db.Options{MemoryLimit: 16 << 20}))(t).Close())
	_, err := db.Open(db.InMemory, &db.Options{MemoryLimit: 16<<20 - 1})
	wantError(t, err, "at least 16 MiB")
	_, err = openTight(t, t.TempDir(), "COPY (SELECT 1) TO 'f.csv'").Exec(t.Context(), "FROM read_csv('f.csv', max_line_size = 268435456)")
	wantError(t, err, "from 1 to 268435455 bytes")
}

func TestNestingLimitsOfFiles(t *testing.T) {
	folder := t.TempDir()
	store := must(db.Open(db.InMemory, &db.Options{Files: folder}))(t)
	defer closeChecked(t, store)
	readJSON := func(levels int) error {
		text := `{"a":` + strings.Repeat("[", levels) + strings.Repeat("]", levels) + "}"
		check(t, os.WriteFile(filepath.Join(folder, "deep.ndjson"), []byte(text), 0o600))
		_, err := store.Exec(t.Context(), "FROM read_json('deep.ndjson', columns = {a: 'JSON'})")
		return err
	}
	check(t, readJSON(1000))
	wantError(t, readJSON(1001), "more than 1000 deep")
	throughParquet := func(levels int) error {
		value := strings.Repeat("{'a':", levels) + "1" + strings.Repeat("}", levels)
		_, err := store.Exec(t.Context(), "COPY (SELECT "+value+" AS s) TO 'deep.parquet'; FROM 'deep.parquet'")
		return err
	}
	check(t, throughParquet(199))
	wantError(t, throughParquet(200), "more than 200 deep")
}

// largeWork has statements at sizes that users bring.
var largeWork = []struct {
	name string
	size int
	sql  func(n int) string
}{
	{"columns", 5000, func(n int) string {
		return "CREATE TABLE t AS SELECT " + series(n, "i + %[1]d AS c%[1]d", ",") + " FROM range(10) r(i); CHECKPOINT; SELECT * FROM t ORDER BY c1"
	}},
	{"IN list", 100_000, func(n int) string { return "FROM range(5000) r(i) WHERE i IN (" + series(n, "%d7", ",") + ")" }},
	{"VALUES", 100_000, func(n int) string {
		return "CREATE TABLE t (i INT PRIMARY KEY, s TEXT); INSERT INTO t VALUES " + series(n, "(%[1]d, 'row %[1]d')", ",")
	}},
	{"tables", 10_000, func(n int) string { return series(n, "CREATE TABLE t%[1]d AS SELECT %[1]d AS i", ";") }},
	{"value", 64 << 20, formatted("CREATE TABLE t AS SELECT repeat('x', %d) AS s; CHECKPOINT; SELECT upper(s) FROM t")},
}

// Allocation stands in for time, which a test cannot measure. BenchmarkLargeWork shows that too.
func TestCostIsLinear(t *testing.T) {
	for _, work := range largeWork {
		t.Run(work.name, func(t *testing.T) {
			allocated := func(n int) uint64 {
				var before, after runtime.MemStats
				store, sql := open(t, "SELECT 1"), work.sql(n)
				runtime.ReadMemStats(&before)
				must(store.Exec(t.Context(), sql))(t)
				runtime.ReadMemStats(&after)
				return after.TotalAlloc - before.TotalAlloc
			}
			size := work.size
			if testing.Short() {
				size /= 10
			}
			if small, large := allocated(size/4), allocated(size); large > 7*small {
				t.Errorf("four times the size allocates %d bytes, against %d", large, small)
			}
		})
	}
}

func BenchmarkLargeWork(b *testing.B) {
	for _, work := range largeWork {
		for _, n := range []int{work.size / 4, work.size} {
			b.Run(fmt.Sprint(work.name, "/", n), func(b *testing.B) {
				for sql := work.sql(n); b.Loop(); {
					store := must(db.Open(db.InMemory, nil))(b)
					must(store.Exec(b.Context(), sql))(b)
					check(b, store.Close())
				}
			})
		}
	}
}
