package sqlgen

import (
	"fmt"
	"strings"
)

type table struct {
	relation
	// types describes the fields after the first, which is the unique id.
	types []columnType
	keyed bool
}

// A Statement builds or changes the database.
type Statement struct {
	SQL string
	// Portable is the same without what only Cairn has.
	Portable string
}

func portable(format string, args ...any) Statement {
	sql := fmt.Sprintf(format, args...)
	return Statement{sql, sql}
}

// Database returns the statements that make the tables. The first has about as many rows as asked
// for; the others are small, and may be empty.
func (g *Generator) Database(rows int) (script []Statement) {
	g.infallible = true
	defer func() { g.infallible = false }()
	script = append(script, Statement{SQL: "CREATE DICTIONARY words"})
	for i, size := range []int{rows, g.below(60), g.below(25), g.below(12), g.below(3)} {
		t, create := g.table(fmt.Sprint("t", i))
		script = append(script, create, g.fill(&t, size*7/8))
		g.tables = append(g.tables, t)
		for _, more := range []int{size / 16, size / 16} {
			if g.chance(60) {
				script = append(script, Statement{SQL: "CHECKPOINT"})
			}
			script = append(script, g.fill(&g.tables[i], more+min(size, 2)-1))
			if g.chance(70) {
				script = append(script, g.change(&g.tables[i]))
			}
		}
	}
	return script
}

func (g *Generator) table(name string) (table, Statement) {
	t := table{relation: relation{sql: name, fields: []field{{"id", integer, true}}}, keyed: g.chance(50)}
	id := "id INTEGER"
	if t.keyed {
		id += " PRIMARY KEY"
	}
	ours, theirs := []string{id}, []string{id}
	for i, k := range append([]kind{integer, text}, times(2+g.below(4), g.anyKind)...) {
		of, name := g.typeOf(k), string(rune('a'+i))
		t.types, t.fields = append(t.types, of), append(t.fields, field{sql: name, kind: k})
		definition := name + " " + of.name
		theirs = append(theirs, definition)
		if k == text {
			definition += g.oneOf("", "", " DICTIONARY words", " ENCODING fsst")
		}
		ours = append(ours, definition)
	}
	create := "CREATE TABLE " + name + " ("
	return t, Statement{create + commas(ours) + ")" + g.maybe(25, " ORDER BY ("+g.oneOf("a", "b", "b, a")+")"), create + commas(theirs) + ")"}
}

// fill adds rows with new ids.
func (g *Generator) fill(t *table, rows int) Statement {
	first := t.rows
	t.rows += max(rows, 0)
	return portable("INSERT INTO %s %s", t.sql, g.rows(t, first, t.rows))
}

// rows returns a query for the rows with a range of ids.
func (g *Generator) rows(t *table, first, end int) string {
	values := []string{"i"}
	for _, of := range t.types {
		values = append(values, g.distribution(of))
	}
	return fmt.Sprintf("SELECT %s FROM range(%d, %d) r(i)", commas(values), first, end)
}

// distribution returns a column's value in row i: scattered, ascending, in runs or skewed.
func (g *Generator) distribution(of columnType) string {
	scattered := func() string { return fmt.Sprintf("((i + %d) * (i + 7) * 7919 %% 1000003)", g.below(1000)) }
	extremes := pick(g, []int{0, 0, 30})
	pool := times(1+g.below(9), func() string { return g.value(of, extremes) })
	value := fmt.Sprintf("[%s][1 + %s %% %d]::%s", commas(pool), scattered(), len(pool), of.name)
	number := g.oneOf("i", "(i // 5)", "(i // 3000)", scattered(), "("+scattered()+" % 12)", "("+scattered()+" % 700)")
	computed := "(" + strings.ReplaceAll(of.formula, "#", number) + ")::" + of.name
	switch g.below(4) {
	case 0:
		value = computed
	case 1:
		value = fmt.Sprintf("CASE WHEN %s %% 100 < %s THEN %s ELSE %s END", scattered(), g.oneOf("2", "50", "97"), value, computed)
	}
	if g.chance(60) {
		value = fmt.Sprintf("CASE WHEN %s %% 100 >= %s THEN %s END", scattered(), g.oneOf("1", "20", "20", "30", "90", "100"), value)
	}
	return value
}

// change deletes, updates or upserts.
func (g *Generator) change(t *table) Statement {
	in := scope{fields: qualified(t.sql, t.fields), rows: t.rows}
	some := fmt.Sprintf("%s.id %% %d = 1", t.sql, 2+g.below(5))
	if g.chance(50) {
		some += " AND " + g.predicate(in, 1)
	}
	switch choice := g.below(4); {
	case choice == 0:
		return portable("UPDATE %s SET b = %s WHERE %s", t.sql, g.expr(in, text, 1), some)
	case choice == 1 || !t.keyed:
		return portable("DELETE FROM %s WHERE %s", t.sql, some)
	}
	first := t.rows - t.rows/4
	t.rows += 3
	action := g.oneOf("NOTHING", "UPDATE SET a = excluded.a", "UPDATE SET b = excluded.b || "+t.sql+".b WHERE "+t.sql+".a < excluded.a")
	return portable("INSERT INTO %s %s ON CONFLICT (id) DO %s", t.sql, g.rows(t, first, t.rows), action)
}

func qualified(name string, fields []field) []field {
	all := make([]field, len(fields))
	for i, f := range fields {
		f.sql = name + "." + f.sql
		all[i] = f
	}
	return all
}
