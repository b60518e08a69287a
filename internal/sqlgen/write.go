package sqlgen

import (
	"fmt"
	"slices"
	"strings"
)

// A Write is a statement that changes one table, or that begins or ends a transaction on it.
// Writes keep the ids of a table unique, with or without a key, since queries rely on that.
type Write struct {
	SQL string
	// portable, if not nil, has the same effect without what only Cairn has. It may be empty.
	portable *string
	// aside runs it on a second connection.
	aside bool
	// returning describes the rows of the RETURNING clause. It has no kinds if there is none.
	returning Query
	// counted says that the statement reports how many rows it changed.
	counted bool
	// mayRepeatKey says that failing on a duplicate key can be the right outcome.
	mayRepeatKey bool
	// contents reads the whole table.
	contents Query
}

// Writes returns about n writes, to be run in order. They leave no transaction open.
func (g *Generator) Writes(n int) (all []Write) {
	g.infallible, g.shared = true, nil
	defer func() { g.infallible = false }()
	for len(all) < n {
		t := &g.tables[pick(g, []int{0, 0, 0, 0, 1, 1, 2, 3})]
		switch choice := g.below(20); {
		case choice < 3:
			all = append(all, t.write("BEGIN"))
			all = append(all, g.someWrites(t)...)
			if g.chance(50) {
				all = append(all, g.undone(t), g.write(t))
			}
			all = append(all, t.write(g.oneOf("COMMIT", "COMMIT", "ROLLBACK")))
		case choice == 3:
			all = append(all, t.write("CHECKPOINT"))
		case choice == 4 && t.keyed:
			// This stays outside transactions, because a failure ends DuckDB's.
			w := t.write("INSERT INTO " + t.sql + g.insertSource(t, g.someID(t), false))
			w.counted, w.mayRepeatKey = true, true
			all = append(all, w)
		case choice == 5 || choice == 6:
			all = append(all, g.migration(t)...)
		case choice == 7:
			all = append(all, g.contention(t)...)
		default:
			all = append(all, g.write(t))
		}
	}
	return all
}

func (t *table) write(sql string) Write {
	contents := asText(t.fields)
	contents.SQL, contents.ordered = "SELECT "+contents.SQL+" FROM "+t.sql+" ORDER BY "+t.sql+".id", true
	return Write{SQL: sql, contents: contents}
}

// asText returns a select list that casts the fields to text.
func asText(fields []field) (q Query) {
	items := make([]string, len(fields))
	for i, f := range fields {
		items[i], q.kinds = f.sql+"::VARCHAR", append(q.kinds, f.kind)
	}
	q.SQL = commas(items)
	return q
}

// write returns an INSERT, UPDATE or DELETE that cannot fail.
func (g *Generator) write(t *table) Write {
	g.names = 0
	forms := []func(*table) string{g.insert, g.insert, g.update, g.update, g.updateFrom, g.updateFrom, g.updateIDs, g.delete, g.deleteUsing}
	if t.keyed {
		forms = append(forms, g.upsert, g.upsert, g.upsert)
	}
	w := t.write(pick(g, forms)(t))
	if g.chance(30) {
		in := t.scope()
		in.flat = true
		w.returning = asText(times(1+g.below(3), func() field { return g.anyExpr(in, 1) }))
		w.SQL += " RETURNING " + w.returning.SQL
	} else {
		w.counted = true
	}
	return w
}

func (t *table) scope() scope { return scope{fields: qualified(t.sql, t.fields), rows: t.rows} }

// someID returns an id that the table has or once had, unless it has always been empty.
func (g *Generator) someID(t *table) int { return g.below(max(t.rows, 1)) }

// someColumns returns the indexes in t.types of at least one column, in any order.
func (g *Generator) someColumns(t *table) []int {
	return g.random.Perm(len(t.types))[:1+g.below(len(t.types))]
}

// storable returns an expression that fits a column. Text is cut, or repeated updates could double it each time.
func (g *Generator) storable(in scope, of columnType, depth int) string {
	value := g.operand(in, of.kind, depth)
	switch of.kind {
	case text:
		return "left(" + value + ", 400)"
	case integer, decimal:
		return "TRY_CAST(" + value + " AS " + of.name + ")"
	default:
		return value
	}
}

func (g *Generator) insert(t *table) string {
	if g.chance(30) {
		return g.fill(t, 1+t.rows/8).SQL
	}
	return "INSERT INTO " + t.sql + g.insertSource(t, t.rows, g.chance(30))
}

// insertSource returns what follows the table's name in an INSERT: the columns, and rows with consecutive ids.
// If the rows come from a query, byName leaves it to name the columns.
func (g *Generator) insertSource(t *table, firstID int, byName bool) string {
	columns := g.someColumns(t)
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = t.fields[c+1].sql
	}
	values := func(in scope, depth int) (all []string) {
		for _, c := range columns {
			all = append(all, g.storable(in, t.types[c], depth))
		}
		return all
	}
	count, target := 1+g.below(3), " (id, "+commas(names)+") "
	var source string
	if g.chance(30) {
		rows := make([]string, count)
		for i := range rows {
			rows[i] = fmt.Sprintf("(%d, %s)", firstID+i, commas(values(scope{}, 0)))
		}
		source = "VALUES " + commas(rows)
	} else {
		count += t.rows / 8
		from := g.from(nil, 1, g.MaxWork)
		// The rows are numbered in the order of all their values, so only equal rows can swap ids.
		source = fmt.Sprintf("SELECT %d + row_number() OVER (ORDER BY %s) AS id, * FROM (SELECT %s FROM %s ORDER BY ALL LIMIT %d) s(%[2]s)",
			firstID-1, commas(names), commas(values(scope{fields: from.fields, rows: from.rows}, 1)), from.sql, count)
		if byName {
			target = " BY NAME "
		}
	}
	t.rows = max(t.rows, firstID+count)
	return target + source
}

func (g *Generator) upsert(t *table) string {
	// After BY NAME, DuckDB's excluded row lacks the columns that the query does not give.
	into := "INTO " + t.sql + g.insertSource(t, g.someID(t), false)
	switch g.below(6) {
	case 0:
		return "INSERT OR " + g.oneOf("REPLACE ", "IGNORE ") + into
	case 1:
		return "INSERT " + into + " ON CONFLICT DO NOTHING"
	}
	both := scope{fields: slices.Concat(t.scope().fields, qualified("excluded", t.fields)), flat: true}
	return "INSERT " + into + " ON CONFLICT (id) DO UPDATE" + g.assignments(t, both) + g.maybe(40, " WHERE "+g.predicate(both, 1))
}

func (g *Generator) assignments(t *table, in scope) string {
	var all []string
	for _, c := range g.someColumns(t) {
		all = append(all, t.fields[c+1].sql+" = "+g.storable(in, t.types[c], 1))
		if g.chance(50) {
			break
		}
	}
	return " SET " + commas(all)
}

// someRows returns a condition on ids that holds for one row, for a range, or for rows all over the table.
func (g *Generator) someRows(t *table) string {
	id, first := t.sql+".id", g.someID(t)
	switch g.below(4) {
	case 0:
		return fmt.Sprintf("%s = %d", id, first)
	case 1:
		return fmt.Sprintf("%s BETWEEN %d AND %d", id, first, first+t.rows/4)
	}
	step := 3 + g.below(5)
	return fmt.Sprintf("%s %% %d = %d", id, step, first%step)
}

func (g *Generator) update(t *table) string {
	in := t.scope()
	return "UPDATE " + t.sql + g.assignments(t, in) + g.maybe(90, " WHERE "+g.oneOf(g.someRows(t), g.predicate(in, 2)))
}

// updateIDs moves a range of ids past all the others.
func (g *Generator) updateIDs(t *table) string {
	first, count, free := g.someID(t), 1+g.below(1+t.rows/8), t.rows
	t.rows += count
	return fmt.Sprintf("UPDATE %s SET id = id + %d WHERE id BETWEEN %d AND %d", t.sql, free-first, first, min(first+count, free)-1)
}

// updateFrom reads the other relation's values only if a row has at most one match there. SQL does not say which of several counts.
func (g *Generator) updateFrom(t *table) string {
	in := t.scope()
	other, on, single := g.partner(t)
	if single {
		in.fields = slices.Concat(in.fields, other.fields)
	}
	return "UPDATE " + t.sql + g.assignments(t, in) + " FROM " + other.sql + " WHERE " + on
}

// partner returns a relation to join the table to and the condition, and reports whether each row has at most one match.
func (g *Generator) partner(t *table) (other relation, on string, single bool) {
	own := t.scope()
	switch g.below(3) {
	case 0:
		other = g.source(nil, 0, g.MaxWork)
		on = g.leaf(own, integer) + " = " + other.fields[0].sql
		both := scope{fields: slices.Concat(own.fields, other.fields), rows: t.rows}
		return other, on + g.maybe(40, " AND "+g.predicate(both, 1)), true
	case 1:
		from := g.source(nil, 1, g.MaxWork)
		in := scope{fields: from.fields, rows: from.rows}
		key, alias := pick(g, from.fields), g.name("r")
		other = g.selecting("", []field{key, g.aggregate(in, false), g.aggregate(in, false)}, " FROM "+from.sql+" GROUP BY 1", from.rows)
		other.sql, other.fields = "("+other.sql+") "+alias, qualified(alias, other.fields)
		return other, g.leaf(own, key.kind) + g.oneOf(" = ", " = ", " IS NOT DISTINCT FROM ") + other.fields[0].sql, true
	}
	other = g.from(nil, 1, g.MaxWork/max(t.rows, 1))
	return other, "(" + g.joinCondition(relation{fields: own.fields, rows: t.rows}, other, true) + ")", false
}

// delete mostly spares enough rows for later writes to work on.
func (g *Generator) delete(t *table) string {
	conditions := []string{g.someRows(t), g.predicate(t.scope(), 2)}
	return "DELETE FROM " + t.sql + " WHERE " + g.oneOf(conditions[0], conditions[0], conditions[1], strings.Join(conditions, " AND "))
}

func (g *Generator) deleteUsing(t *table) string {
	other, on, _ := g.partner(t)
	return "DELETE FROM " + t.sql + " USING " + other.sql + " WHERE " + on + g.maybe(70, " AND "+g.someRows(t))
}
