package db_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cairn/cairn/query/engine"
)

// With the minimal optimizer, IN tests every pair of rows.
func TestRowInMatchesTestingEveryPair(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	rows := func(n, nullsIn int) string {
		values := make([]string, n)
		for i := range values {
			cells := []string{fmt.Sprint(i)}
			for range 4 {
				if cells = append(cells, fmt.Sprint(random.IntN(4))); random.IntN(nullsIn) == 0 {
					cells[len(cells)-1] = "NULL"
				}
			}
			values[i] = "(" + strings.Join(cells, ", ") + ")"
		}
		return strings.Join(values, ", ")
	}
	for _, nullsIn := range [][2]int{{1000, 1000}, {3, 1000}, {1000, 3}, {4, 4}, {1, 8}, {8, 1}} {
		store := open(t, `CREATE TABLE l (id INT, a INT, b BIGINT, s TEXT, g INT); CREATE TABLE r AS FROM l;
			INSERT INTO l VALUES `+rows(80, nullsIn[0])+`; INSERT INTO r VALUES `+rows(9, nullsIn[1]))
		plain := store.Conn()
		plain.SetSwitches(engine.Switches{Minimal: true})
		full := store.Conn()
		full.SetSwitches(engine.Switches{Check: true})
		for _, test := range []string{
			"(a, b) IN (SELECT b, a FROM r)",
			"(a, b, s) NOT IN (SELECT a, b, s FROM r)",
			"(a, 1, b) IN (SELECT a, g, 2 FROM r)",
			"(a, NULL, b) IN (SELECT a, g, b FROM r)",
			"(a, b) IN (SELECT a, b FROM r WHERE id < 0)",
			"(a + 1, b * 2) IN (SELECT a * 2, b + 1 FROM r)",
			"(a, b) IN (SELECT a, b + l.g FROM r)",
			"(b, a, g) NOT IN (SELECT b - l.id % 2, a, coalesce(g, l.b) FROM r)",
			"(a, s, b) IN (SELECT a + 1, s, b * l.g FROM r WHERE r.g <> l.g)",
			"([a], b) IN (SELECT [a], b FROM r)",
			"a NOT IN (SELECT a FROM r WHERE r.g = l.g)",
			"(a, s) NOT IN (SELECT a, s FROM r WHERE r.g < l.g)",
			"(a + 1, b) IN (SELECT a * 2, b FROM r WHERE r.s = l.s)",
			"(a, b) IN (SELECT a, b FROM r WHERE r.g <> l.g ORDER BY id LIMIT 4)",
			"(a, b) IN (SELECT (CASE WHEN g = 3 THEN 'x' ELSE s END)::INT, b FROM r WHERE r.g = l.g % 3)",
			"(a, b) NOT IN (SELECT a, b FROM r WHERE (a, s) NOT IN (SELECT g, s FROM r WHERE id < 2))",
		} {
			for _, form := range []string{
				"SELECT id, %s FROM l ORDER BY id", "SELECT id FROM l WHERE %s ORDER BY id", "SELECT id, %s FROM (FROM l ORDER BY id DESC) l",
			} {
				sql := fmt.Sprintf(form, test)
				want := must(linesOf(must(plain.Query(t.Context(), sql))(t)))(t)
				wantSameLines(t, sql, must(linesOf(must(full.Query(t.Context(), sql))(t)))(t), want)
			}
		}
		check(t, plain.Close())
		check(t, full.Close())
	}
}

// Testing every pair would take many minutes.
func TestRowInOnManyRows(t *testing.T) {
	store := open(t, `
		CREATE TABLE l AS SELECT nullif(i, 1) AS x, i % 10 AS k, i % 2 AS g FROM range(400000) t(i);
		CREATE TABLE r AS SELECT nullif(i, 4) AS x, nullif(i % 10, 6) AS k, 0 AS g FROM range(0, 400000, 2) t(i)`)
	wantRows(t, store, "199999", "SELECT count(*) FROM l WHERE (x, k) NOT IN (SELECT x, k FROM r)")
	wantRows(t, store, "159999 | 40002", "SELECT count(*) FILTER (m), count(*) FILTER (m IS NULL) FROM (SELECT (x, k) IN (SELECT x, k FROM r) AS m FROM l)")
	wantRows(t, store, "159999 | 80002", "SELECT count(*) FILTER (m), count(*) FILTER (m IS NULL) FROM (SELECT (x, k) IN (SELECT x, k + l.g FROM r) AS m FROM l)")
	wantRows(t, store, "200000", "SELECT count(*) FROM l WHERE x + 1 NOT IN (SELECT x + 1 FROM r WHERE r.g = l.g)")
	wantRows(t, store, "199998", "SELECT count(*) FROM l WHERE (g, x * 2 + 1) IN (SELECT g, x * 2 + 1 FROM r) AND x <> 2")
	wantRows(t, store, "159999", "SELECT count(b.x) FROM l a LEFT JOIN l b ON a.x = b.x AND (a.x, b.k) IN (SELECT x, k FROM r)")
}

func TestRowInLongList(t *testing.T) {
	store := open(t, "CREATE TABLE t AS SELECT nullif(i, 4) AS x, DATE '2020-01-01' + (i % 2)::INT AS d FROM range(2000) t(i)")
	list := "(NULL, '2020-01-01')"
	for i := range 1000 {
		list += fmt.Sprintf(", (%d, '2020-01-01')", i)
	}
	wantRows(t, store, "500 | 1500", fmt.Sprintf("SELECT count(*) FILTER ((x, d) IN (%s)), count(*) FILTER ((x, d) NOT IN (%[1]s)) FROM t", list))
}
