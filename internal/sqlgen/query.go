package sqlgen

import (
	"fmt"
	"slices"
	"strings"
)

// A Query is a SELECT whose columns are all text.
type Query struct {
	SQL string
	// ordered says that the order of the rows is part of the answer.
	ordered bool
	kinds   []kind
}

// Query returns the next query on the database.
func (g *Generator) Query() Query {
	g.names, g.shared = 0, nil
	with := ""
	if g.chance(15) {
		with = g.with()
	}
	r := g.query(nil, 1+g.below(5)/3+g.below(8)/7, g.MaxWork, true)
	fields := qualified("q", r.fields)
	// Rounded floats go last, so that sorting the answers lines their rows up.
	exact := slices.DeleteFunc(slices.Clone(fields), func(f field) bool { return f.kind == rounded })
	fields = slices.Concat(exact, ofKind(fields, rounded))
	q := asText(fields)
	q.ordered = len(exact) == len(fields) && g.chance(25)
	q.SQL = fmt.Sprintf("%sSELECT %s FROM (%s) q", with, q.SQL, r.sql)
	if q.ordered {
		q.SQL += " ORDER BY " + g.totalOrder(fields)
	}
	return q
}

func (g *Generator) with() string {
	name, r := g.name("w"), g.query(nil, 1, g.MaxWork, false)
	text := "WITH " + name + " AS " + g.oneOf("", "MATERIALIZED ", "NOT MATERIALIZED ") + "(" + r.sql + ") "
	if r.rows < 1000 && g.chance(30) {
		columns := commas(texts(r.fields))
		text = fmt.Sprintf("WITH RECURSIVE %s AS (SELECT *, 0 AS step FROM (%s) UNION %sSELECT %s, step + 1 FROM %[1]s WHERE step < 2 AND %[5]s) ",
			name, r.sql, g.maybe(50, "ALL "), columns, g.predicate(scope{fields: r.fields, flat: true}, 1))
		r.fields, r.rows = append(r.fields, field{sql: "step", kind: integer}), 3*r.rows
		for i := range r.fields {
			r.fields[i].unique = false
		}
	}
	g.shared = append(g.shared, relation{name, r.fields, r.rows})
	return text
}

// source returns a table or a subquery, with an alias and at most about that many rows.
func (g *Generator) source(outer []field, depth, most int) relation {
	r := g.tables[len(g.tables)-1].relation
	for range 4 {
		candidate := g.tables[pick(g, []int{0, 0, 0, 1, 1, 2, 2, 3, 3, 4})%len(g.tables)].relation
		if g.shared != nil && g.chance(50) {
			candidate = pick(g, g.shared)
		}
		if candidate.rows <= most {
			r = candidate
			break
		}
	}
	if depth > 0 && g.chance(45) {
		r = g.query(outer, depth-1, most, false)
		r.sql = "(" + r.sql + ")"
	}
	alias := g.name("r")
	return relation{r.sql + " " + alias, qualified(alias, r.fields), max(r.rows, 1)}
}

func (g *Generator) from(outer []field, depth, most int) relation {
	r := g.source(outer, depth, most)
	for joins := 0; depth > 0 && joins < 3 && g.chance(40); joins++ {
		r = g.join(r, outer, depth, most)
	}
	return r
}

// join adds a lateral subquery, an ASOF join, a join on a unique id or a join on any condition. The right side is
// chosen small enough that the pairs of rows stay below most, unless a unique id bounds them.
func (g *Generator) join(left relation, outer []field, depth, most int) relation {
	kind := g.oneOf("INNER", "INNER", "LEFT", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI", "CROSS")
	oneSided := kind == "INNER" || kind == "LEFT" || kind == "CROSS"
	if !oneSided && outer != nil {
		kind, oneSided = "LEFT", true // DuckDB correlates no other outer join
	}
	lateral := oneSided && g.chance(12)
	var right relation
	var on string
	switch {
	case lateral:
		right = g.query(slices.Concat(outer, left.fields), depth-1, most/left.rows, false)
		alias := g.name("r")
		right, on = relation{"LATERAL (" + right.sql + ") " + alias, qualified(alias, right.fields), max(right.rows, 1)}, "true"
	case kind != "CROSS" && oneSided && outer == nil && g.chance(10):
		if right = g.source(nil, 0, most); right.fields[0].unique && len(ofKind(left.fields, integer)) > 0 {
			on = g.leaf(scope{fields: left.fields}, integer) + g.oneOf(" < ", " <= ", " > ", " >= ") + right.fields[0].sql
			if key := pick(g, left.fields); len(ofKind(right.fields, key.kind)) > 0 {
				on += " AND " + key.sql + " = " + g.leaf(scope{fields: right.fields}, key.kind)
			}
			return joined(left, "ASOF "+kind, right, on, left.rows)
		}
		fallthrough
	case kind != "CROSS" && g.chance(30):
		right = g.source(nil, 0, most)
		if right.fields[0].unique && right.fields[0].kind == integer {
			on = g.leaf(scope{fields: left.fields}, integer) + " = " + right.fields[0].sql
			return joined(left, kind, right, on, left.rows+right.rows)
		}
		fallthrough
	default:
		right = g.source(nil, depth-1, most/left.rows)
		on = g.joinCondition(left, right, kind == "INNER")
	}
	return joined(left, kind, right, on, left.rows*right.rows+right.rows)
}

func (g *Generator) joinCondition(left, right relation, subqueries bool) string {
	on := g.link(left.fields, right.fields, g.oneOf("=", "=", "=", "IS NOT DISTINCT FROM", g.comparison()))
	switch g.below(6) {
	case 0:
		on += " AND " + g.link(left.fields, right.fields, g.comparison())
	case 1:
		both := scope{fields: slices.Concat(left.fields, right.fields), rows: left.rows * right.rows, flat: !subqueries}
		on += g.oneOf(" AND ", " AND ", " OR ") + g.predicate(both, 1)
	}
	return on
}

func joined(left relation, kind string, right relation, on string, rows int) relation {
	sql := left.sql + " " + kind + " JOIN " + right.sql
	if kind != "CROSS" {
		sql += " ON " + on
	}
	if kind == "SEMI" || kind == "ANTI" {
		return relation{sql, left.fields, left.rows}
	}
	fields := slices.Concat(left.fields, right.fields)
	for i := range fields {
		fields[i].unique = false
	}
	return relation{sql, fields, rows}
}

// query returns a SELECT or a set operation. If it is shown, it may have rounded floats.
func (g *Generator) query(outer []field, depth, most int, shown bool) relation {
	from := g.from(outer, depth, most)
	in := scope{fields: from.fields, outer: outer, rows: from.rows * (g.MaxWork / max(most, 1))}
	clauses := " FROM " + from.sql
	if g.chance(50) {
		clauses += " WHERE " + g.predicate(in, min(depth+g.below(2), 2))
	}
	items := times(1+g.below(3), func() field { return g.anyExpr(in, min(depth+1, 2)) })
	distinct := ""
	switch g.below(10) {
	case 0, 1, 2:
		items, clauses = g.grouped(in, clauses, shown)
	case 3, 4:
		items = append(items, g.windows(in, shown)...)
		if last := items[len(items)-1]; last.kind != rounded && g.chance(25) {
			clauses += " QUALIFY " + last.sql + " " + g.comparison() + " " + g.literal(last.kind)
		}
	case 5:
		distinct = "DISTINCT "
	case 6:
		return g.setOperation(g.selecting("", items, clauses, from.rows), outer, depth, most)
	}
	r := g.selecting(distinct, items, clauses, from.rows)
	if len(ofKind(r.fields, rounded)) > 0 {
		return r
	}
	return g.trimmed(r)
}

func (g *Generator) selecting(prefix string, items []field, clauses string, rows int) relation {
	r, list := relation{rows: rows}, make([]string, len(items))
	for i, item := range items {
		name := g.name("c")
		list[i], r.fields = item.sql+" AS "+name, append(r.fields, field{sql: name, kind: item.kind})
	}
	r.sql = "SELECT " + prefix + commas(list) + clauses
	return r
}

// trimmed may add a limit, DISTINCT ON or an unnest.
func (g *Generator) trimmed(r relation) relation {
	switch lists := ofKind(r.fields, list); {
	case g.chance(18):
		limit := pick(g, []int{0, 1, 3, 3, 10, 10, 3000})
		r.sql += fmt.Sprintf(" ORDER BY %s LIMIT %d%s", g.totalOrder(r.fields), limit, g.maybe(30, " OFFSET "+g.oneOf("1", "4")))
		r.rows = min(r.rows, limit)
	case g.chance(4):
		r.sql = fmt.Sprintf("SELECT DISTINCT ON (%s) * FROM (%s) ORDER BY %s", r.fields[0].sql, r.sql, g.totalOrder(r.fields))
	case len(lists) > 0 && g.chance(30):
		name := g.name("c")
		r.sql = fmt.Sprintf("SELECT *, unnest(%s) AS %s FROM (%s)", lists[0].sql, name, r.sql)
		r.fields, r.rows = append(r.fields, field{sql: name, kind: integer}), 3*r.rows
	}
	return r
}

// grouped returns the select list of an aggregation, and the clauses with its GROUP BY and HAVING added.
func (g *Generator) grouped(in scope, clauses string, shown bool) ([]field, string) {
	own := scope{fields: in.fields, rows: in.rows, flat: true}
	var keys []field
	for range g.below(4) {
		// A key that reads no column would be taken for a position.
		if key := g.anyExpr(own, 1); strings.Contains(key.sql, ".") && !slices.Contains(texts(keys), key.sql) && !strings.HasPrefix(key.sql, "'") {
			keys = append(keys, key)
		}
	}
	items := append(slices.Clone(keys), times(1+g.below(3), func() field {
		if g.chance(15) {
			return g.orderedAggregate(in)
		}
		return g.aggregate(in, shown)
	})...)
	switch list := commas(texts(keys)); {
	case keys == nil:
	case in.outer == nil && g.chance(20):
		clauses += " GROUP BY " + g.oneOf("ROLLUP ("+list+")", "CUBE ("+list+")", "GROUPING SETS (("+list+"), ("+keys[0].sql+"), ())")
		items = append(items, field{sql: "grouping(" + list + ")", kind: integer})
	default:
		clauses += " GROUP BY " + list
	}
	if g.chance(20) {
		test := g.aggregate(in, false)
		clauses += " HAVING " + test.sql + " " + g.comparison() + " " + g.literal(test.kind)
	}
	return items, clauses
}

func (g *Generator) setOperation(left relation, outer []field, depth, most int) relation {
	from := g.from(outer, max(depth-1, 0), most)
	in := scope{fields: from.fields, outer: outer, flat: true}
	items := make([]field, len(left.fields))
	for i, f := range left.fields {
		items[i].sql = g.expr(in, f.kind, g.below(2))
	}
	operator := g.oneOf("UNION", "UNION", "INTERSECT", "EXCEPT") + g.maybe(50, " ALL")
	left.sql += " " + operator + " SELECT " + commas(texts(items)) + " FROM " + from.sql
	left.rows += from.rows
	return g.trimmed(left)
}
