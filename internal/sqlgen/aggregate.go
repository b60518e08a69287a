package sqlgen

import (
	"fmt"
	"slices"
)

func (g *Generator) direction() string {
	return g.oneOf("", "", " DESC") + g.oneOf("", "", " NULLS FIRST", " NULLS LAST")
}

// totalOrder orders by all the fields, so that only equal rows tie.
func (g *Generator) totalOrder(fields []field) string {
	keys := texts(fields)
	g.random.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	for i := range keys {
		keys[i] += g.direction()
	}
	return commas(keys)
}

// aggregate returns a call whose result does not depend on the order of the rows.
func (g *Generator) aggregate(in scope, shown bool) field {
	in.outer, in.flat = nil, true
	x, distinct := g.anyExpr(in, 1), g.maybe(25, "DISTINCT ")
	call := field{sql: "count(" + distinct + x.sql + ")", kind: integer}
	switch choice := g.below(10); {
	case choice == 0:
		call.sql = "count(*)"
	case choice < 4 && (x.kind == integer || x.kind == decimal || x.kind == double):
		call = field{sql: "sum(" + distinct + x.sql + ")", kind: x.kind}
	case choice < 6:
		call = field{sql: g.oneOf("min", "max") + "(" + x.sql + ")", kind: x.kind}
	case choice == 6:
		call = field{sql: g.oneOf("bool_and", "bool_or") + "(" + g.predicate(in, 0) + ")", kind: boolean}
	case choice == 7 && shown:
		function := g.oneOf("avg", "avg", "median", "var_pop", "stddev_samp")
		call = field{sql: function + "(" + distinct + g.expr(in, integer, 1) + " % 1000)", kind: rounded}
	case choice == 8:
		call.sql = "sum(" + distinct + g.leaf(in, integer) + ")"
	}
	if g.chance(20) {
		call.sql += " FILTER (WHERE " + g.predicate(in, 1) + ")"
	}
	return call
}

// orderedAggregate returns a call with an ORDER BY of its own.
func (g *Generator) orderedAggregate(in scope) field {
	in.outer = nil
	x := pick(g, in.fields)
	order := " ORDER BY " + g.totalOrder([]field{x, pick(g, in.fields)}) + ")"
	switch {
	case x.kind == text && g.chance(50):
		return field{sql: "md5(string_agg(DISTINCT " + x.sql + ", ',' ORDER BY " + x.sql + g.direction() + "))", kind: text}
	case x.kind == text:
		return field{sql: "md5(string_agg(" + x.sql + ", '-'" + order + ")", kind: text}
	case x.kind == integer && g.chance(50):
		return field{sql: "(list(TRY_CAST(" + x.sql + " AS INTEGER)" + order + ")[:5]", kind: list}
	}
	return field{sql: g.oneOf("first", "last", "any_value") + "(" + x.sql + order, kind: x.kind}
}

// windows returns calls of window functions. Those that tell equal rows apart share one order.
func (g *Generator) windows(in scope, shown bool) []field {
	in.outer, in.flat = nil, true
	partition := g.maybe(65, "PARTITION BY "+commas(texts(times(1+g.below(2), func() field { return pick(g, in.fields) })))+" ")
	total := partition + "ORDER BY " + g.totalOrder(in.fields)
	return times(1+g.below(3), func() field {
		if g.chance(50) {
			return g.positional(in, total, shown)
		}
		return g.byPeers(in, g.maybe(80, partition), shown)
	})
}

func (g *Generator) positional(in scope, window string, shown bool) field {
	x, nulls := pick(g, in.fields), g.maybe(25, " IGNORE NULLS")
	call := field{kind: x.kind}
	switch g.below(6) {
	case 0:
		call = field{sql: g.oneOf("row_number()", "ntile(3)", "ntile(50)"), kind: integer}
	case 1:
		call.sql = g.oneOf("lag(", "lead(") + x.sql + g.oneOf("", ", 2", ", 0", ", 1, "+x.sql) + nulls + ")"
	case 2:
		call.sql = g.oneOf("first_value("+x.sql, "last_value("+x.sql, "nth_value("+x.sql+", 2") + nulls + ")"
		window += g.frame("ROWS", "0", "1", "3")
	default:
		call = g.framedAggregate(in, shown)
		window += g.frame("ROWS", "0", "1", "2", "40")
	}
	call.sql += " OVER (" + window + ")"
	return call
}

// framedAggregate spares large inputs the aggregates that take time in proportion to each frame.
func (g *Generator) framedAggregate(in scope, shown bool) field {
	if in.rows > 1000 {
		return field{sql: g.oneOf("count", "sum", "min", "max") + "(" + g.leaf(in, integer) + ")", kind: integer}
	}
	return g.aggregate(in, shown)
}

// distances has the offsets of a RANGE frame for the kinds that allow one.
var distances = map[kind][]string{
	integer: {"0", "1", "5"}, decimal: {"0", "1.25"}, double: {"0.5", "2"},
	date: {"INTERVAL 1 DAY", "INTERVAL 2 MONTH"}, timestamp: {"INTERVAL 1 HOUR", "INTERVAL 1 YEAR"},
}

func (g *Generator) byPeers(in scope, window string, shown bool) field {
	key := pick(g, in.fields)
	order := "ORDER BY " + key.sql + g.direction()
	call := g.framedAggregate(in, shown)
	switch choice := g.below(7); {
	case choice == 0:
		order = ""
	case choice == 1:
		call = field{sql: g.oneOf("rank()", "dense_rank()"), kind: integer}
	case choice == 2 && shown:
		call = field{sql: g.oneOf("percent_rank()", "cume_dist()"), kind: rounded}
	case choice == 3:
		order += g.frame("GROUPS", "0", "1", "2")
	default:
		order += g.frame("RANGE", distances[key.kind]...)
	}
	call.sql += " OVER (" + window + order + ")"
	return call
}

func (g *Generator) frame(unit string, offsets ...string) string {
	if g.chance(20) {
		return ""
	}
	bounds := []string{"UNBOUNDED PRECEDING", "CURRENT ROW", "UNBOUNDED FOLLOWING"}
	if offsets != nil {
		bounds = slices.Insert(bounds, 2, pick(g, offsets)+" FOLLOWING")
		bounds = slices.Insert(bounds, 1, pick(g, offsets)+" PRECEDING")
	}
	start := g.below(len(bounds) - 1)
	first := max(start, 1)
	exclude := g.maybe(20, " EXCLUDE "+g.oneOf("CURRENT ROW", "GROUP", "TIES"))
	return fmt.Sprintf(" %s BETWEEN %s AND %s%s", unit, bounds[start], bounds[first+g.below(len(bounds)-first)], exclude)
}
