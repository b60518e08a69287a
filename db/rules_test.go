package db_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/internal/sqlgen"
	"github.com/cairn/cairn/query/engine"
)

// TestNoRuleChangesAGeneratedAnswer runs each generated query again without each rule that shapes its plan.
func TestNoRuleChangesAGeneratedAnswer(t *testing.T) {
	rules := slices.Concat(engine.OptimizerRules(), engine.PhysicalRules())
	for seed := *firstSeed; seed < *firstSeed+2**rounds; seed++ {
		g := sqlgen.New(seed)
		store := usual.load(t, g.Database(60))
		conn, compared := store.conn, 0
		for range 25 {
			q := g.Query()
			conn.SetSwitches(usual.switches)
			want, err := store.Rows(q.SQL)
			if sqlgen.Overflowed(err) {
				continue
			}
			check(t, err)
			usualPlan := planText(t, conn, q.SQL)
			for _, rule := range rules {
				conn.SetSwitches(without(rule))
				if planText(t, conn, q.SQL) == usualPlan {
					continue
				}
				got, err := store.Rows(q.SQL)
				if sqlgen.Overflowed(err) {
					continue
				}
				compared++
				if difference := q.Difference(got, want); err != nil || difference != "" {
					t.Errorf("seed %d, without %q: %s (%v)\n%s;", seed, rule, difference, err, q.SQL)
				}
			}
		}
		if compared < 40 {
			t.Errorf("seed %d: only %d plans differed", seed, compared)
		}
	}
}

// TestPlainOperatorsChangeNoAnswer has all shortcuts off at once, and makes writes too.
func TestPlainOperatorsChangeNoAnswer(t *testing.T) {
	compareVariant(t, variant{db.Options{Threads: 1}, without(engine.PhysicalRules()...)}, 2, 60, 60, 40)
}

func without(rules ...string) engine.Switches { return engine.Switches{Off: rules, Check: true} }

func planText(t *testing.T, on db.Querier, text string, args ...any) string {
	t.Helper()
	rows, err := on.Query(t.Context(), "EXPLAIN "+text, args...)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return strings.Join(must(linesOf(rows))(t), "\n")
}

// shortcutTables has what the shortcuts must get right: whole row groups, one with deleted rows, a tail, NULLs and ties.
const shortcutTables = `
	CREATE TABLE big (id INTEGER PRIMARY KEY, run BIGINT, n BIGINT, s VARCHAR);
	INSERT INTO big SELECT i, i // 9000, nullif(i * 7919 % 1000, 7), 's' || i % 13 FROM range(3 * 65536) r(i);
	CREATE TABLE small (a BIGINT, b BIGINT, lo BIGINT, UNIQUE (a, b));
	INSERT INTO small SELECT nullif(i % 20, 3), i // 20, i * 37 % 101 FROM range(200) r(i);
	CHECKPOINT;
	DELETE FROM big WHERE id IN (0, 1, 500);
	INSERT INTO big VALUES (-5, 99, NULL, NULL), (900000, -1, 5000, 'z')`

// An aimedStatement is meant for one rule, and has one right answer, in one order.
type aimedStatement struct {
	text string
	args []any
}

var shortcutStatements = []aimedStatement{
	{"SELECT s, n FROM big WHERE id = ?", []any{70000}},
	{"SELECT s, n FROM big WHERE id = ?", []any{500}},
	{"SELECT s, n FROM big WHERE id = ?", []any{1 << 40}},
	{"SELECT s, n FROM big WHERE id = ?", []any{nil}},
	{"SELECT s, n FROM big WHERE id = ?::INTEGER", []any{"900000"}},
	{"SELECT id FROM big WHERE id IN (1, 2, -5, 131072) AND 100 // (n + 1) >= 0", nil},
	{"SELECT lo FROM small WHERE b = ? AND a = ?", []any{2, 5}},
	{"SELECT count(*) FROM small WHERE a IS NOT DISTINCT FROM ? AND b = 2", []any{nil}},
	{"SELECT count(*) FROM big WHERE $1 <> 'x' AND n > $1::INTEGER", []any{"x"}},
	{"SELECT count(*) FROM big WHERE ? OR n = 5", []any{true}},
	{"SELECT count(*), count(n), min(id), max(n), min(s) FROM big", nil},
	{"SELECT count(*), min(n), max(id) FROM big WHERE id BETWEEN ? AND 150000", []any{65536}},
	{"SELECT min(id), count(*) FROM big WHERE 100 // (run + 2) > ?", []any{5}},
	{"SELECT run, count(*), sum(run) FROM big GROUP BY run ORDER BY run", nil},
	{"SELECT id FROM big LIMIT ? OFFSET 65530", []any{5}},
	{"SELECT id FROM big LIMIT 3", nil},
	{"SELECT sum(strlen(s)) FROM big", nil},
	{"SELECT id, n FROM big ORDER BY n DESC NULLS FIRST, id LIMIT ? OFFSET 2", []any{4}},
	{"SELECT id FROM big WHERE id < 9 ORDER BY n, id LIMIT ?", []any{nil}},
	{"SELECT s, id FROM big WHERE run < 2 QUALIFY row_number() OVER (PARTITION BY s ORDER BY n, id) <= ? ORDER BY ALL", []any{2}},
	{"SELECT count(*) FROM (FROM small QUALIFY rank() OVER (PARTITION BY a ORDER BY lo) <= ?)", []any{5000}},
	{"SELECT count(*), sum(n) FROM big JOIN small ON id = lo WHERE a = 4 AND b < 3", nil},
	{"SELECT count(*) FROM big WHERE n > (SELECT avg(lo) FROM small)", nil},
	{"SELECT count(*), sum(x.lo) FROM small x JOIN small y ON x.lo BETWEEN y.lo AND y.lo + ?", []any{3}},
	{"SELECT count(*) FROM small x LEFT JOIN small y ON x.a = y.a AND x.lo < y.lo", nil},
	{"SELECT lo IN (SELECT a FROM small) AS found, count(*) FROM small GROUP BY ALL ORDER BY ALL", nil},
	{"SELECT a, b, id, s FROM small ASOF LEFT JOIN big ON a * 3 = n AND lo * 1000 >= id ORDER BY ALL", nil},
	{"SELECT count(*), sum(id), sum(lo) FROM big ASOF JOIN small ON nullif(run, 3) IS NOT DISTINCT FROM a AND n % 12 > b", nil},
	{"SELECT count(*), sum(lo), count(b) FROM big ASOF LEFT JOIN small ON run = a AND n / 90 <= b::DOUBLE", nil},
	{"SELECT a, b, id FROM small ASOF JOIN big ON a * lo < run ORDER BY ALL", nil},
	{"SELECT a, b, id, s FROM small ASOF LEFT JOIN big ON nullif(b, 2) * 977 > id ORDER BY ALL", nil},
	{"SELECT a, b, id, s FROM small ASOF JOIN big ON a IS NOT DISTINCT FROM nullif(n, 3) AND b * 500.5::DOUBLE <= id::DOUBLE ORDER BY ALL", nil},
	{"DELETE FROM big WHERE id >= ?", []any{60000}},
	{"DELETE FROM big WHERE n IS NOT NULL", nil},
	{"DELETE FROM big WHERE $1 <> 'x' AND id > $1::INTEGER", []any{"x"}},
	{"DELETE FROM big WHERE id > 5 AND 100 // (n + 1) > ?", []any{50}},
	{"UPDATE big SET n = n + 1 FROM small WHERE id = a AND b < 2 AND a = 4", nil},
}

func TestNoPhysicalRuleChangesAnAnswer(t *testing.T) {
	compareWithout(t, engine.PhysicalRules(), shortcutStatements)
}

// rewriteStatements are for the optimizer's rules that generated queries on small tables seldom reach.
var rewriteStatements = []aimedStatement{
	{"SELECT count(*) FROM big x JOIN big y ON x.run = y.run WHERE x.id < 300", nil},
	{"SELECT count(*), count(n), sum(n), avg(n), min(s), max(id) FILTER (n > 5) FROM big JOIN small ON run = a", nil},
	{"SELECT count(*), count(n), sum(n), avg(n) FROM big JOIN small ON run = a + ?", []any{1000}},
	{"SELECT b, lo::VARCHAR, s, count(*), avg(n), bool_or(n > 998) FROM big JOIN small ON run = a AND run < lo GROUP BY ALL ORDER BY ALL", nil},
	{"SELECT y.b, sum(n) FROM big JOIN small x ON run IS NOT DISTINCT FROM x.a JOIN small y ON x.lo = y.lo GROUP BY ALL ORDER BY ALL", nil},
	{"SELECT run, s, grouping(run, s), count(*), count(n), avg(n), min(id) FROM big GROUP BY ROLLUP (run, s) ORDER BY ALL", nil},
	{"SELECT a, b, lo % 2, count(a), sum(lo) FILTER (b > 1), max(lo) FROM small GROUP BY CUBE (a, b, lo % 2) ORDER BY ALL", nil},
	{"SELECT a, b, count(*), avg(lo) FROM small WHERE lo > ? GROUP BY GROUPING SETS ((a, b), (b, a), (b), (), ()) ORDER BY ALL", []any{1000}},
	{"SELECT a, b, lo, count(*) FROM small GROUP BY GROUPING SETS ((a, b), (lo), (a)) HAVING a > 17 OR lo < 3 ORDER BY ALL", nil},
	{`WITH w AS MATERIALIZED (SELECT run, s, sum(n) AS total FROM big GROUP BY ALL)
		SELECT x.s, x.total, y.total FROM w x JOIN w y USING (s) WHERE x.run = 1 AND y.run IN (?, 99) AND y.total > 0 ORDER BY ALL`, []any{3}},
	{"WITH w AS MATERIALIZED (FROM small ORDER BY lo, a, b LIMIT 50) SELECT count(*) FROM w x, w y WHERE x.a IS NULL AND y.a = 4", nil},
	{"SELECT n, n - 1, n // 100, 'k', count(*) FROM big GROUP BY 1, 2, 3, 4 ORDER BY ALL LIMIT 9", nil},
	{"SELECT id, s, length(s), count(*) FROM small LEFT JOIN big ON id = a * 1000 - 5 OR id = lo GROUP BY ALL ORDER BY ALL", nil},
	{"SELECT max(id::BIGINT), min(floor(n::DOUBLE)), max(n // 7), min(id::DECIMAL(18, 2)) FROM big", nil},
	{"SELECT run, sum(n + 1), sum(2 + n), sum(n + 3), sum(n + -4) FROM big GROUP BY run ORDER BY run", nil},
	{"SELECT id, s FROM big WHERE n * n < 2 AND id < 5000 ORDER BY id", nil},
	{"SELECT any_value(n), any_value(n) FROM (FROM big ORDER BY id)", nil},
	{"SELECT first(n), first(s) FROM big WHERE id > ?", []any{70000}},
	{"SELECT first(n), any_value(n) FROM big WHERE id < 0", nil},
	{"SELECT mode(run) FROM big WHERE id > 8000", nil},
	{"SELECT lo, a > ALL (SELECT b FROM small), b < ANY (SELECT a FROM small), a <> ANY (SELECT b FROM small WHERE lo > ?) FROM small ORDER BY ALL", []any{1000}},
	{"SELECT a, b, lo >= ALL (SELECT y.a * 5 FROM small y WHERE y.b = x.b AND y.lo < 50), a = ALL (SELECT y.a FROM small y WHERE y.lo = x.lo) FROM small x ORDER BY ALL", nil},
	{"SELECT count(*), sum(lo) FROM small WHERE a > ANY (SELECT lo FROM small WHERE lo > ?)", []any{11}},
	{"SELECT count(*) FROM small x WHERE NOT EXISTS (FROM small y WHERE y.lo > ? AND y.a <> x.a)", []any{1000}},
	{"SELECT a, b, id, s FROM small ASOF LEFT JOIN big ON a * 3 = n AND lo * 1000 >= id ORDER BY ALL", nil},
	{"SELECT count(*), sum(id), sum(b) FROM big ASOF JOIN small ON n IS NOT DISTINCT FROM a AND run > b", nil},
	{"SELECT count(*), count(b) FROM big ASOF LEFT JOIN small ON n = a AND run <= b", nil},
	{"SELECT lo::VARCHAR, [a, b], a FROM small ORDER BY b DESC, lo, a LIMIT 30", nil},
	{"SELECT * FROM (SELECT DISTINCT ON (s, run % 2) * FROM big) ORDER BY id", nil},
	{"SELECT run, n, row_number() OVER (PARTITION BY run) AS r FROM big QUALIFY r <= 1 AND n > 20 ORDER BY ALL", nil},
}

func TestNoRewriteChangesAnAnswer(t *testing.T) {
	compareWithout(t, []string{
		"eager aggregation", "cascade grouping sets", "filter shared rows", "drop dependent keys", "hoist arguments",
		"prefilter scans", "stop at the first row", "compare with extremes", "project after sorting", "group for one row each",
		"reduce ASOF joins",
	}, rewriteStatements)
}

// compareWithout runs statements without each rule that shapes their plans, and fails if a rule shapes none. It prepares
// them, since only that reaches a point query.
func compareWithout(t *testing.T, rules []string, statements []aimedStatement) {
	conn := open(t, shortcutTables).Conn()
	defer conn.Close()
	applied := map[string]bool{}
	for _, c := range statements {
		stmt := must(conn.Prepare(c.text))(t)
		outcome := func() string {
			must(conn.Exec(t.Context(), "BEGIN"))(t)
			lines := must(linesOf(must(stmt.Query(t.Context(), c.args...))(t)))(t)
			if strings.HasPrefix(c.text, "DELETE") || strings.HasPrefix(c.text, "UPDATE") {
				lines = must(linesOf(must(conn.Query(t.Context(), "SELECT count(*), sum(id), sum(n) FROM big"))(t)))(t)
			}
			must(conn.Exec(t.Context(), "ROLLBACK"))(t)
			return strings.Join(lines, "; ")
		}
		conn.SetSwitches(usual.switches)
		want, usualPlan := outcome(), planText(t, conn, c.text, c.args...)
		if got := outcome(); got != want {
			t.Errorf("%s\n from the cached plan: %s\nat first: %s", c.text, got, want)
		}
		for _, rule := range rules {
			conn.SetSwitches(without(rule))
			if planText(t, conn, c.text, c.args...) == usualPlan {
				continue
			}
			applied[rule] = true
			if got := outcome(); got != want {
				t.Errorf("%s\nwithout %q: %s\nas usual: %s", c.text, rule, got, want)
			}
		}
	}
	for _, rule := range rules {
		if !applied[rule] {
			t.Errorf("no statement is planned by the rule %q", rule)
		}
	}
}

func TestOnlyOptionalRulesCanBeSwitchedOff(t *testing.T) {
	conn := open(t, "").Conn()
	defer conn.Close()
	for _, name := range []string{"no such rule", "scan"} {
		conn.SetSwitches(without(name))
		_, err := conn.Exec(t.Context(), "SELECT 1")
		wantError(t, err, "no rule")
	}
}
