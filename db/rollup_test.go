package db_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/db"
)

const rollupAggregates = `count(*), count(n) FILTER (n > 50), sum(n), sum(n * 1e17::HUGEINT), avg(n), round(sum(n / 7), 3), round(avg(n / 3), 6), min(n), max(n / 2), min(tag), max([n]),
	arg_max(tag, id), bool_or(n = 3), bit_xor(id), round(stddev(n), 6), round(corr(n, id), 6), round(skewness(n), 6), fsum(n), avg(ts), max(id, 3), histogram(n % 3),
	histogram(n, [10, 50]), approx_count_distinct(id), approx_count_distinct(tag), approx_top_k(n // 90, 1), approx_quantile(n // 99, 0.5), max(DISTINCT n)`

// rollupQueries are over the table or view that is put in.
var rollupQueries = []string{
	"SELECT date_trunc('day', ts) AS day, tag, " + rollupAggregates + " FROM %s WHERE n IS DISTINCT FROM 7 GROUP BY ALL",
	"SELECT " + rollupAggregates + " FROM %s",
	"SELECT n %% 10 AS k, sum(id) / count(*) FROM %s GROUP BY k HAVING count(*) > 2",
}

// Rollups equal their queries in every snapshot, whatever is written, rolled back, merged or expired. Those that keep expired
// rows equal them over a copy of the table from which nothing expires.
func TestRollupsEqualTheirQueries(t *testing.T) {
	path, r := filepath.Join(t.TempDir(), "db"), rand.New(rand.NewPCG(1, 25))
	store := must(db.Open(path, nil))(t)
	defer func() { closeChecked(t, store) }()
	over := func(query, table string) string { return strings.NewReplacer("%s", table, "%%", "%").Replace(query) }
	const columns = "(id BIGINT, ts TIMESTAMP, n INT, tag VARCHAR)"
	must(store.Exec(t.Context(), "CREATE TABLE t "+columns+" TTL ts + INTERVAL 1 DAY; CREATE TABLE ever "+columns))(t)
	for i, query := range rollupQueries {
		must(store.Exec(t.Context(), fmt.Sprintf("CREATE MATERIALIZED VIEW live%d AS %s; CREATE MATERIALIZED VIEW kept%[1]d KEEP EXPIRED AS %[2]s", i, over(query, "t"))))(t)
	}
	cached := 0
	verify := func(in db.Querier) {
		t.Helper()
		for i, query := range rollupQueries {
			for view, table := range map[string]string{"live": "t", "kept": "ever"} {
				lines := func(text string) string {
					return strings.Join(must(linesOf(must(in.Query(t.Context(), "FROM ("+text+") ORDER BY ALL"))(t)))(t), "; ")
				}
				if got, want := lines(fmt.Sprint("FROM ", view, i)), lines(over(query, table)); got != want {
					t.Fatalf("%s%d has\n%.900s\nand its query\n%.900s", view, i, got, want)
				}
			}
		}
		if strings.Contains(strings.Join(must(linesOf(must(in.Query(t.Context(), "EXPLAIN FROM live0"))(t)))(t), ""), "(cached)") {
			cached++
		}
	}
	// Rows of 2000 have expired, and rows of 2999 never do. Only those are changed, so that the copy need not know when expiry ran.
	end := 0
	write := func(in db.Querier) {
		var change string
		switch first := r.IntN(end + 1); r.IntN(5) {
		case 0:
			change = fmt.Sprintf("DELETE FROM %%s WHERE id BETWEEN %d AND %d AND year(ts) = 2999", first, first+[]int{0, 3000}[r.IntN(2)])
		case 1:
			change = fmt.Sprintf("UPDATE %%s SET n = (n + 1) %%%% 100 WHERE id BETWEEN %d AND %d AND year(ts) = 2999", first, first+[]int{0, 70000}[r.IntN(2)])
		default:
			rows := []int{1, 5000, 66000}[r.IntN(3)]
			change = fmt.Sprintf(`INSERT INTO %%s SELECT i, make_timestamp(if(i %%%% %d = 1, 2000, 2999), 1, 1 + i %%%% 3, 0, 0, 0), nullif(hash(i) %%%% 100, 9), nullif('tag ' || i %%%% 4, 'tag 3')
				FROM range(%d, %d) r(i)`, []int{1, 1, 7}[r.IntN(3)], end, end+rows)
			end += rows
		}
		must(in.Exec(t.Context(), over(change, "t")+"; "+over(change, "ever")))(t)
	}
	for round := range 14 {
		old, tx := must(store.Begin(t.Context(), &db.TxOptions{ReadOnly: true}))(t), must(store.Begin(t.Context(), nil))(t)
		write(tx)
		write(tx)
		if round%4 == 1 {
			verify(tx)
			check(t, tx.Rollback())
		} else {
			check(t, tx.Commit())
		}
		must(store.Exec(t.Context(), []string{"CHECKPOINT", "CHECKPOINT", "CHECKPOINT; REFRESH MATERIALIZED VIEW kept0; REFRESH MATERIALIZED VIEW kept1"}[round%3]))(t)
		if round%4 == 2 {
			verify(old)
		}
		check(t, old.Rollback())
		if round == 7 {
			check(t, store.Close())
			store = must(db.Open(path, nil))(t)
		}
		if round%2 == 1 {
			verify(store)
		}
	}
	wantRows(t, store, "0 | true", "SELECT count(*), (SELECT count(*) > 0 FROM ever WHERE year(ts) = 2000) FROM t WHERE year(ts) = 2000")
	if cached < 8 {
		t.Errorf("only %d reads used the cache", cached)
	}
}

func TestRollupKeepsItsStatesUnlessItsColumnsChange(t *testing.T) {
	const query = "SELECT g, lower(tag), sum(a), max(twice), count(s.x) FROM t GROUP BY g, tag"
	for alter, keeps := range map[string]bool{
		"ADD COLUMN country TEXT DEFAULT 'unknown'":                        true,
		"SET TTL ts + INTERVAL 30 DAY":                                     true,
		"DROP COLUMN spare":                                                true,
		"DROP COLUMN a; ALTER TABLE t ADD COLUMN a INT DEFAULT 7":          false,
		"RENAME a TO old; ALTER TABLE t RENAME spare TO a":                 false,
		"ALTER a TYPE INT USING a + 1":                                     false,
		"ALTER tag TYPE VARCHAR":                                           false,
		"ALTER a TYPE BIGINT":                                              false,
		"DROP COLUMN twice; ALTER TABLE t ADD COLUMN twice INT AS (3 * b)": false,
		"DROP COLUMN s.x; ALTER TABLE t ADD COLUMN s.x INT":                false,
	} {
		store := open(t, `CREATE TABLE t (spare INT, ts TIMESTAMP, g INT, a INT, b INT, twice INT AS (2 * b), s STRUCT(y INT, x INT), tag VARCHAR COLLATE NOCASE);
			INSERT INTO t (spare, g, a, b, s, tag) SELECT -i, i % 3, i, i % 100, {y: 1, x: i}, ['x', 'X'][i % 2 + 1] FROM range(70000) r(i);
			CREATE MATERIALIZED VIEW v AS `+query+"; CHECKPOINT")
		tx := must(store.Begin(t.Context(), nil))(t) // whose changes the background cannot see
		must(tx.Exec(t.Context(), "ALTER TABLE t "+alter))(t)
		lines := func(text string) string {
			return strings.Join(must(linesOf(must(tx.Query(t.Context(), text))(t)))(t), "; ")
		}
		if got, want := lines("FROM v ORDER BY ALL"), lines(query+" ORDER BY ALL"); got != want {
			t.Errorf("after %s the view has %s, and its query %s", alter, got, want)
		}
		if cached := strings.Contains(lines("EXPLAIN FROM v"), "(cached)"); cached != keeps {
			t.Errorf("after %s the states are kept: %v", alter, cached)
		}
		check(t, tx.Rollback())
	}
}

func TestUpkeepRunsInTheBackground(t *testing.T) {
	type event struct {
		At time.Time `cairn:"ts,ttl=30 days"`
	}
	store := open(t, "")
	check(t, db.CreateTable[event](t.Context(), store, "events"))
	must(store.Exec(t.Context(), `INSERT INTO events SELECT now() - INTERVAL (if(i < 10, 31, 29)) DAY FROM range(70000) r(i);
		CREATE MATERIALIZED VIEW live AS SELECT count(*) FROM events;
		CREATE MATERIALIZED VIEW timed REFRESH EVERY INTERVAL 1 SECOND AS SELECT count(*) FROM events`))(t)
	for _, c := range [][2]string{{"SELECT count(*) FROM events", "69990"}, {"FROM timed", "69990"}, {"EXPLAIN FROM live", "(cached)"}} {
		if !eventually(func() bool { return strings.Contains(strings.Join(answerLines(t, store, c[0]), ""), c[1]) }) {
			t.Errorf("%s never gives %s", c[0], c[1])
		}
	}
}

func TestExpiryFailsNoWriter(t *testing.T) {
	store := open(t, `CREATE TABLE sessions (id INT PRIMARY KEY, seen TIMESTAMP) TTL seen + INTERVAL 1 HOUR; CREATE TABLE other (n INT)`)
	must(store.Exec(t.Context(), "INSERT INTO sessions SELECT i, '2000-01-01' FROM range(5000) r(i)"))(t)
	tx := must(store.Begin(t.Context(), &db.TxOptions{Serializable: true}))(t)
	seen := must(linesOf(must(tx.Query(t.Context(), "SELECT count(*) FROM sessions WHERE id = 1"))(t)))(t)[0] // the background may have been first
	must(store.Exec(t.Context(), "CHECKPOINT"))(t)
	wantRows(t, store, "0", "SELECT count(*) FROM sessions")
	must(tx.Exec(t.Context(), "UPDATE sessions SET seen = '2999-01-01' WHERE id = 1; DELETE FROM sessions WHERE id = 2; INSERT INTO other VALUES (1)"))(t)
	check(t, tx.Commit())
	wantRows(t, store, seen, "SELECT count(*) FROM sessions")
}

func TestRollupRefusesFunctionsInGo(t *testing.T) {
	store := open(t, "CREATE TABLE t (s VARCHAR, ts TIMESTAMP); INSERT INTO t VALUES ('a', NULL); CREATE MATERIALIZED VIEW before AS SELECT sum(length_grapheme(s)) FROM t")
	check(t, db.RegisterFunc(store, "length_grapheme", func(string) (int64, error) { return 5, nil }))
	for _, text := range []string{"CREATE MATERIALIZED VIEW v AS SELECT sum(length_grapheme(s)) FROM t", "ALTER TABLE t SET TTL ts + INTERVAL (length_grapheme(s)) DAY"} {
		_, err := store.Exec(t.Context(), text)
		wantError(t, err, "written in Go")
	}
	wantRows(t, store, "1", "FROM before")
}
