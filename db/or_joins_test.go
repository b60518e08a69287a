package db_test

import (
	"fmt"
	"strings"
	"testing"
)

// IS TRUE hides the OR from the optimizer, so the second form of each query tries every pair.
func TestJoinsOnAlternatives(t *testing.T) {
	store := open(t, `
		CREATE TABLE l AS SELECT i AS id, nullif(i % 23, 3) AS x, nullif(i % 31, 4)::VARCHAR AS y FROM range(90) r(i);
		CREATE TABLE r AS SELECT i AS id, nullif(i % 7 * 5, 5) AS x, nullif(i % 11 * 4, 8)::VARCHAR AS y FROM range(20) r(i)`)
	forms := []string{
		"SELECT a.id FROM %s a WHERE EXISTS (FROM %s b WHERE %s)", "SELECT a.id FROM %s a WHERE NOT EXISTS (FROM %s b WHERE %s)",
		"SELECT a.id, EXISTS (FROM %s b2, %[2]s b WHERE b2.id = 0 AND %s) FROM %[1]s a",
	}
	for _, kind := range []string{"INNER", "LEFT", "RIGHT", "FULL"} {
		forms = append(forms, "SELECT a.id, b.id, b.y FROM %s a "+kind+" JOIN %s b ON %s")
	}
	for _, sides := range [][2]string{{"l", "r"}, {"r", "l"}, {"(FROM l ORDER BY id LIMIT 50)", "(SELECT DISTINCT * FROM r)"}} {
		for _, on := range []string{
			"(a.x = b.x OR a.y = b.y)",
			"(a.x IN (b.x, b.id) AND a.id > b.id)",
			"(a.x IS NOT DISTINCT FROM b.x OR a.y = b.y AND a.x < b.x OR a.id = b.id AND a.x > 9)",
			"(a.x = b.x + 1 OR a.x = b.x - 1)",
		} {
			for _, form := range forms {
				split, plain := fmt.Sprintf(form, sides[0], sides[1], on), fmt.Sprintf(form, sides[0], sides[1], on+" IS TRUE")
				lines := func(sql string) []string { return must(linesOf(must(store.Query(t.Context(), sql))(t)))(t) }
				wantSameLines(t, split, lines(split+" ORDER BY ALL"), lines(plain+" ORDER BY ALL"))
				if explained := strings.Join(lines("EXPLAIN "+split), "\n"); !strings.Contains(explained, "Union") && !strings.Contains(split, "LIMIT") {
					t.Errorf("%s is not split:\n%s", split, explained)
				}
			}
		}
	}
	// Each row keeps one random number, so it has one partner at most.
	wantRows(t, store, "90", `SELECT count(*) FROM (SELECT (random() < 0.5)::INTEGER AS x FROM l) a
		JOIN (VALUES (0, 2), (2, 1)) b(p, q) ON a.x = p OR a.x = q`)
}
