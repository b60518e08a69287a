package sqlgen

import (
	"fmt"
	"slices"
	"strings"
)

// A scope is what an expression can read.
type scope struct {
	fields []field
	// outer has the fields of enclosing queries.
	outer []field
	// rows bounds how often the expression is evaluated.
	rows int
	// flat rules out subqueries.
	flat bool
}

// placeholders stand for an expression of a kind in a form.
var placeholders = map[byte]kind{
	'i': integer, 's': text, 'n': decimal, 'f': double, 'b': boolean, 'd': date, 't': timestamp, 'v': interval, 'l': list, 'r': record,
}

// forms has the ways to compute each kind. Those that begin with ! may overflow.
var forms = map[kind][]string{
	integer: {
		"!($i + $i)", "!($i - $i)", "!($i * $i)", "!(- $i::BIGINT)", "!abs($i)", "($i % 3)", "($i % 10)", "($i // 4)", "($i::HUGEINT + $i)",
		"length($s)", "$b::INTEGER", "year($d)", "($d - $d)", "len($l)", "($l)[1]", "($r).n", "TRY_CAST($i AS TINYINT)", "strpos($s, 'b')",
	},
	text:      {"($s || $s)", "upper($s)", "lower($s)", "substr($s, 2, 3)", "left($s, 1)", "$i::VARCHAR", "concat($s, $i)", "replace($s, 'a', 'b')", "trim($s)", "($r).s"},
	decimal:   {"!($n + $n)", "!($n - $n)", "!($n * 1.5)", "abs($n)", "round($n, 1)", "TRY_CAST($i AS DECIMAL(12,1))"},
	double:    {"($f + $f)", "($f * 2)", "(- $f)", "floor($f)", "(($i % 1000) / 4)"},
	boolean:   {"($s LIKE 'a%')", "($s LIKE '%b%')", "($s NOT LIKE '_')", "($s ILIKE '%B')", "starts_with($s, $s)", "contains($s, '1')", "list_contains($l, 1)", "($b IS TRUE)", "($b IS NOT FALSE)", "(($i % 100) < $n)", "($d <= $t)"},
	date:      {"($d + 1)", "$t::DATE", "last_day($d)"},
	timestamp: {"($t + $v)", "date_trunc('month', $t)", "$d::TIMESTAMP"},
	list:      {"[TRY_CAST($i AS INTEGER), 1]", "($l)[1:2]", "list_sort($l)"},
}

func ofKind(fields []field, k kind) []field {
	return slices.DeleteFunc(slices.Clone(fields), func(f field) bool { return f.kind != k })
}

// leaf returns a field if there is one of the kind, or else a constant.
func (g *Generator) leaf(in scope, k kind) string {
	if outer := ofKind(in.outer, k); len(outer) > 0 && g.chance(20) {
		return pick(g, outer).sql
	}
	if own := ofKind(in.fields, k); len(own) > 0 {
		return pick(g, own).sql
	}
	return g.literal(k)
}

// anyExpr returns an expression of a kind that the scope has.
func (g *Generator) anyExpr(in scope, depth int) field {
	f := pick(g, in.fields)
	if depth == 0 || g.chance(60) {
		return f
	}
	return field{sql: g.expr(in, f.kind, depth), kind: f.kind}
}

func (g *Generator) operand(in scope, k kind, depth int) string {
	if g.chance(35) {
		return g.literal(k)
	}
	return g.expr(in, k, depth)
}

func (g *Generator) expr(in scope, k kind, depth int) string {
	if depth <= 0 || g.chance(30) {
		return g.leaf(in, k)
	}
	depth--
	switch choice := g.below(12); {
	case choice == 0:
		return fmt.Sprintf("CASE WHEN %s THEN %s%s END", g.predicate(in, depth), g.operand(in, k, depth), g.maybe(70, " ELSE "+g.operand(in, k, depth)))
	case choice == 1:
		return fmt.Sprintf("coalesce(%s, %s)", g.expr(in, k, depth), g.operand(in, k, depth))
	case choice == 2 && k < list:
		return fmt.Sprintf("%s(%s, %s)", g.oneOf("nullif", "least", "greatest"), g.expr(in, k, depth), g.operand(in, k, depth))
	case choice <= 4 && !in.flat:
		return g.scalarSubquery(in, k, depth)
	case k == boolean:
		return g.predicate(in, depth)
	}
	return g.form(in, k, depth)
}

func (g *Generator) form(in scope, k kind, depth int) string {
	if forms[k] == nil {
		return g.leaf(in, k)
	}
	form, fallible := strings.CutPrefix(pick(g, forms[k]), "!")
	if fallible && g.infallible {
		return g.leaf(in, k)
	}
	parts := strings.Split(form, "$")
	for i, part := range parts[1:] {
		parts[i+1] = g.expr(in, placeholders[part[0]], depth) + part[1:]
	}
	return strings.Join(parts, "")
}

func (g *Generator) comparison() string {
	return g.oneOf("=", "=", "<>", "<", "<=", ">", ">=")
}

func (g *Generator) predicate(in scope, depth int) string {
	left := g.anyExpr(in, depth)
	other := func() string { return g.operand(in, left.kind, depth-1) }
	not := g.maybe(35, "NOT ")
	switch choice := g.below(16); {
	case choice < 3 && depth > 0:
		return fmt.Sprintf("(%s(%s %s %s))", g.maybe(15, "NOT "), g.predicate(in, depth-1), g.oneOf("AND", "OR", "OR"), g.predicate(in, depth-1))
	case choice < 7 && depth > 0 && !in.flat:
		return g.subqueryTest(in, left, depth-1)
	case choice == 7:
		return fmt.Sprintf("(%s IS %sNULL)", left.sql, g.maybe(60, "NOT "))
	case choice == 8:
		return fmt.Sprintf("(%s IS %sDISTINCT FROM %s)", left.sql, not, other())
	case choice == 9 && left.kind < list: // DuckDB has no BETWEEN for nested values
		return fmt.Sprintf("(%s %sBETWEEN %s AND %s)", left.sql, not, other(), other())
	case choice == 10:
		return fmt.Sprintf("(%s %sIN (%s))", left.sql, not, commas(times(1+g.below(4), func() string { return g.literal(left.kind) })))
	case choice == 11:
		return g.form(in, boolean, depth-1)
	}
	return fmt.Sprintf("(%s %s %s)", left.sql, g.comparison(), other())
}

// subquery returns the FROM and WHERE of a subquery, most often a correlated one.
func (g *Generator) subquery(in scope, depth int) (string, scope) {
	outer := slices.Concat(in.outer, in.fields)
	if g.chance(25) {
		outer, in.rows = nil, 1
	}
	from := g.from(outer, max(depth, g.below(2)), g.MaxWork/max(in.rows, 1))
	inner := scope{fields: from.fields, outer: outer, rows: max(in.rows, 1) * from.rows}
	var tests []string
	if outer != nil && g.chance(75) {
		tests = append(tests, g.link(outer, from.fields, g.oneOf("=", "=", g.comparison())))
	}
	if g.chance(45) {
		tests = append(tests, g.predicate(inner, depth))
	}
	if tests != nil {
		from.sql += " WHERE " + strings.Join(tests, g.oneOf(" AND ", " AND ", " OR "))
	}
	// An aggregate of outer fields alone would belong to the outer query.
	inner.outer, inner.flat = nil, true
	return " FROM " + from.sql, inner
}

// link compares a field of each side.
func (g *Generator) link(left, right []field, operator string) string {
	for range 8 {
		if a, b := pick(g, left), pick(g, right); a.kind == b.kind {
			return a.sql + " " + operator + " " + b.sql
		}
	}
	return g.leaf(scope{fields: left}, integer) + " " + operator + " " + g.leaf(scope{fields: right}, integer)
}

func (g *Generator) scalarSubquery(in scope, k kind, depth int) string {
	from, inner := g.subquery(in, depth)
	value := g.expr(inner, k, 1)
	switch {
	case k == integer && g.chance(50):
		return "(SELECT " + g.oneOf("count(*)", "count(*) + 1", "count(DISTINCT "+value+")", "sum("+value+")") + from + g.maybe(15, " HAVING count(*) <> 1") + ")"
	case g.chance(30):
		return "(SELECT " + value + from + " ORDER BY 1" + g.direction() + " LIMIT 1" + g.maybe(25, " OFFSET 1") + ")"
	}
	return "(SELECT " + g.oneOf("min", "max") + "(" + value + ")" + from + ")"
}

func (g *Generator) subqueryTest(in scope, left field, depth int) string {
	from, inner := g.subquery(in, depth)
	not := g.maybe(40, "NOT ")
	if g.chance(35) || left.kind >= list {
		return "(" + not + "EXISTS (SELECT 1" + from + "))"
	}
	test := g.oneOf(not+"IN", not+"IN", g.comparison()+" ANY", g.comparison()+" ALL")
	return fmt.Sprintf("(%s %s (SELECT %s%s))", left.sql, test, g.expr(inner, left.kind, 1), from)
}
