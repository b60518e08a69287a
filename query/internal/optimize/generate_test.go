package optimize_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// A generator writes random queries over the tables of smallTables. Every query and table has
// the BIGINT columns a, b and c, and every query has one right answer.
type generator struct {
	*rand.Rand
	aliases int
}

// A scope lists the aliases that an expression may read.
type scope []string

func (g *generator) oneOf(choices ...string) string { return choices[g.IntN(len(choices))] }
func (g *generator) sometimes(n int) bool           { return g.IntN(n) == 0 }

func (g *generator) alias() string {
	g.aliases++
	return fmt.Sprint("r", g.aliases)
}

func (g *generator) column(s scope) string { return g.oneOf(s...) + "." + g.oneOf("a", "b", "c") }
func (g *generator) comparison() string    { return g.oneOf("=", "=", "<", ">=", "<>") }

func (g *generator) value(s scope, depth int) string {
	switch n := g.IntN(16); {
	case n == 0:
		return fmt.Sprint(g.IntN(4), "::BIGINT")
	case n == 1:
		return fmt.Sprintf("(%s + %s)", g.column(s), g.oneOf("1", g.column(s)))
	case n == 2:
		return fmt.Sprintf("coalesce(%s, %d)", g.value(s, depth), g.IntN(3))
	case n == 3:
		return fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", g.condition(s, depth), g.column(s), g.oneOf("NULL", "1"))
	case n < 6 && depth > 0:
		return "(" + g.scalar(s, depth-1) + ")"
	}
	return g.column(s)
}

func (g *generator) scalar(outer scope, depth int) string {
	from, own := g.rows(outer, depth)
	switch g.IntN(6) {
	case 0:
		return "SELECT " + g.value(outer, depth)
	case 1:
		return fmt.Sprintf("SELECT %s %s ORDER BY 1 %s LIMIT 1 OFFSET %d", g.column(own), from, g.oneOf("", "DESC"), g.IntN(2))
	case 2:
		return fmt.Sprintf("SELECT %s + %s %s HAVING count(*) <> 1", g.aggregate(own), g.oneOf("1", g.column(outer)), from)
	}
	return "SELECT " + g.aggregate(own) + " " + from
}

func (g *generator) aggregate(s scope) string {
	return g.oneOf("count(*)", "count("+g.column(s)+")", "max("+g.column(s)+")", "sum("+g.column(s)+")::BIGINT")
}

func (g *generator) condition(s scope, depth int) string {
	switch n := g.IntN(16); {
	case n == 0:
		return g.value(s, depth) + g.oneOf(" IS NULL", " IS NOT NULL", " IN (1, 2)", " NOT IN (0, 3)")
	case n == 1:
		return "(" + g.condition(s, depth) + g.oneOf(" OR ", " OR NOT ") + g.condition(s, depth) + ")"
	case n == 2:
		common := g.condition(s, 0)
		return fmt.Sprintf("(%s AND %s OR %s AND %s)", common, g.condition(s, 0), g.condition(s, 0), g.oneOf(common, g.condition(s, 0)))
	case n == 3:
		return "(" + g.column(s) + " IS NOT DISTINCT FROM " + g.column(s) + ")"
	case n < 6:
		return fmt.Sprint(g.value(s, depth), " ", g.comparison(), " ", g.IntN(4))
	case n < 8 && depth > 0:
		return g.oneOf("", "NOT ") + "EXISTS (" + g.query(s, depth-1) + ")"
	case n < 10 && depth > 0:
		from, own := g.rows(s, depth-1)
		return fmt.Sprintf("%s %s (SELECT %s %s)", g.column(s), g.oneOf("IN", "NOT IN", "> ANY", "<= ALL"), g.value(own, 0), from)
	}
	return g.value(s, depth) + " " + g.comparison() + " " + g.value(s, depth)
}

func (g *generator) table(outer scope, depth int) (text, alias string) {
	alias = g.alias()
	if depth > 0 && g.sometimes(4) {
		return "(" + g.query(outer, depth-1) + ") " + alias, alias
	}
	return g.oneOf("t0", "t1", "t2", "t1", "t2", "t3", "t3", "t0", "t1", "t4") + " " + alias, alias
}

// rows returns FROM and WHERE, and the aliases that they bring into scope.
func (g *generator) rows(outer scope, depth int) (text string, own scope) {
	text, first := g.table(outer, depth)
	own = scope{first}
	for range g.IntN(2 + depth) {
		kind := g.oneOf("", "", "", "LEFT", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI", "CROSS")
		visible, conditionDepth := outer, 0
		if kind == "" || kind == "LEFT" || kind == "CROSS" {
			visible, conditionDepth = slices.Concat(outer, own), g.IntN(depth+1)
		}
		right, alias := g.table(visible, depth)
		if text += " " + kind + " JOIN " + right; kind != "CROSS" {
			text += " ON " + g.link(own, scope{alias}, conditionDepth)
		}
		if kind != "SEMI" && kind != "ANTI" {
			own = append(own, alias)
		}
	}
	switch {
	case len(outer) > 0 && !g.sometimes(4):
		text += " WHERE " + g.link(outer, own, depth)
	case !g.sometimes(3):
		text += " WHERE " + g.condition(own, depth) + g.oneOf("", " AND "+g.condition(own, 0))
	}
	return "FROM " + text, own
}

// link returns a condition that is likely to tie two scopes by a key.
func (g *generator) link(a, b scope, depth int) string {
	key, other := g.column(a)+" = "+g.column(b), g.condition(slices.Concat(a, b), depth)
	return g.oneOf(key, key, key+" AND "+other, other+" AND "+key, other)
}

func (g *generator) query(outer scope, depth int) string {
	if depth > 0 && g.sometimes(6) {
		left, right, name := g.query(outer, depth-1), g.query(outer, depth-1), g.alias()
		return g.oneOf(
			fmt.Sprintf("(%s) %s %s (%s)", left, g.oneOf("UNION", "EXCEPT", "INTERSECT"), g.oneOf("", "ALL"), right),
			fmt.Sprintf("WITH %[1]s AS (%[2]s) SELECT x.a, y.b, x.c FROM %[1]s x LEFT JOIN %[1]s y ON x.a = y.c", name, left),
			fmt.Sprintf("WITH RECURSIVE %[1]s AS ((%[2]s) UNION SELECT a + 1, c, b FROM %[1]s WHERE a < 3) SELECT * FROM %[1]s", name, left),
		)
	}
	from, own := g.rows(outer, depth)
	all := slices.Concat(own, own, outer)
	switch g.IntN(9) {
	case 0:
		return fmt.Sprintf("SELECT %s AS a, %s AS b, %s AS c %s GROUP BY 1", g.column(own), g.aggregate(own), g.aggregate(own), from)
	case 8:
		a, b := g.column(own), g.column(own)
		return fmt.Sprintf("SELECT %s AS a, %s AS b, %s AS c %s GROUP BY %s(%[1]s, %[2]s)", a, b, g.aggregate(own), from, g.oneOf("ROLLUP", "CUBE"))
	case 1:
		return fmt.Sprintf("SELECT %s AS a, %s AS b, 1::BIGINT AS c %s", g.aggregate(own), g.aggregate(own), from)
	case 2:
		key := g.column(own)
		return fmt.Sprintf("SELECT %s AS a, %s AS b, rank() OVER (PARTITION BY %[1]s ORDER BY %[3]s) AS c %s", key, g.column(own), g.column(own), from)
	}
	return fmt.Sprintf("SELECT %s %s AS a, %s AS b, %s AS c %s %s", g.oneOf("", "", "DISTINCT"),
		g.value(all, depth), g.column(all), g.column(own), from, g.oneOf("", "", "", "ORDER BY 1, 2, 3 LIMIT 3"))
}
