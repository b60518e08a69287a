package bind

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// A relation is the result of a query: a plan, and a name for each of its columns.
type relation struct {
	node    plan.Node
	columns []*expr.Column
	names   []string
	key     []int // the positions of the primary key of the table that the rows come from, if all of it is there
	// values, if a table has virtual columns, has what each column stands for.
	values []expr.Expr
	schema string // of a table or a view that has no alias
	// What ORDER BY can name the columns by: the items of a SELECT, or the operands of a set operation.
	items    []item
	operands []relation
	byName   bool // whether the operands' columns were matched by name
}

// A scope is the rows of a FROM clause and the names that they offer.
type scope struct {
	node    plan.Node
	entries []entry
	key     []expr.Expr // as relation.key
	index   nameIndex
	// beforeResolving, unless nil, sees each name first, and may change it and the entries.
	beforeResolving func(*ast.ColumnRef)
}

// An entry is a column in a scope.
type entry struct {
	schema, table, name string
	value               expr.Expr
	// synonym, unless empty, is another name for it, which any column of that name hides.
	synonym string
	// hidden entries are reached only through their table's name, like the right side's column of a USING.
	hidden bool
	// usedAt is the first use at which grouping would have to provide the column.
	usedAt ast.Pos
}

// scopeOf offers the columns of a relation under a table's name.
func scopeOf(r relation, table string) *scope {
	s := &scope{node: r.node, entries: make([]entry, len(r.columns))}
	for i, c := range r.columns {
		s.entries[i] = entry{schema: r.schema, table: table, name: r.names[i], value: c}
		if r.values != nil {
			s.entries[i].value = r.values[i]
		}
	}
	s.key = mapped(r.key, func(i int) expr.Expr { return r.columns[i] })
	return s
}

// each visits the entries that a name matches. The table may be empty.
func (s *scope) each(table, name string, visit func(i int)) {
	s.index.each(name, len(s.entries), func(i int) string { return s.entries[i].name }, func(i int) {
		if e := &s.entries[i]; table == "" && !e.hidden || table != "" && sameName(e.table, table) {
			visit(i)
		}
	})
}

// find returns the position of the one entry that a name matches, or -1.
func (s *scope) find(at ast.Node, table, name string) int {
	found := -1
	s.each(table, name, func(i int) {
		if found >= 0 {
			failAs(sqlstate.AmbiguousColumn, at, "column %q is ambiguous: it could be %s or %s", name, s.entries[found].label(), s.entries[i].label())
		}
		found = i
	})
	return found
}

// findInSchema returns the position of the entry that the first three of some names match, or -1.
func (s *scope) findInSchema(parts []string) int {
	found := -1
	if len(parts) > 2 {
		s.each(parts[1], parts[2], func(i int) {
			if sameName(s.entries[i].schema, parts[0]) {
				found = i
			}
		})
	}
	return found
}

// findSynonym returns the position of the one entry whose synonym a name is, or -1. s may be nil.
func (s *scope) findSynonym(ref *ast.ColumnRef) int {
	if s == nil || len(ref.Qualifier) > 1 {
		return -1
	}
	matches := func(e entry) bool {
		return sameName(e.synonym, ref.Name) && (ref.Qualifier == nil || sameName(e.table, tableOf(ref)))
	}
	i := slices.IndexFunc(s.entries, matches)
	if i >= 0 && slices.ContainsFunc(s.entries[i+1:], matches) {
		failAs(sqlstate.AmbiguousColumn, ref, "column %q is ambiguous: several tables have it", ref.Name)
	}
	return i
}

// isOf reports whether the entry is a column of a table. The schema may be empty.
func (e *entry) isOf(schema, table string) bool {
	return sameName(e.table, table) && (schema == "" || sameName(e.schema, schema))
}

func (e *entry) label() string {
	if e.table == "" {
		return ast.QuoteName(e.name)
	}
	return ast.QuoteName(e.table) + "." + ast.QuoteName(e.name)
}

func (s *scope) names() []string { return mapped(s.entries, func(e entry) string { return e.name }) }

func (s *scope) hasTable(table string) bool {
	return slices.ContainsFunc(s.entries, func(e entry) bool { return sameName(e.table, table) })
}

// A clause is a place where expressions stand, and says what they may hold.
type clause struct {
	// eager allows, despite noSubqueries, scalar subqueries that can be computed beforehand.
	eager                       bool
	name                        string
	aggregates, windows, unnest bool
	noSubqueries                bool
	// aliasFirst makes an alias win over a column of its name that is not a grouping key.
	aliasFirst bool
	// keys marks a list of grouping keys.
	keys bool
}

// An env is one level of nested names: a FROM clause with its SELECT, or a CTE.
type env struct {
	outer  *env
	from   *scope     // may be nil
	sel    *selection // may be nil
	cte    *cte       // may be nil
	clause clause
	// parameters has those of the lambdas being bound, the innermost last.
	parameters []parameter
	// wholeRows has the uses of a table's name as a value.
	wholeRows []expr.Expr
	// uses counts the references to this level, so that comparing counts shows whether something is correlated.
	uses int
}

// allUses sums the uses of e and the levels around it. e may be nil.
func (e *env) allUses() (n int) {
	for ; e != nil; e = e.outer {
		n += e.uses
	}
	return n
}

// in runs work with e in another clause.
func (e *env) in(c clause, work func()) {
	before := e.clause
	e.clause = c
	work()
	e.clause = before
}

func (e *env) use(i int, at ast.Pos) expr.Expr {
	entry := &e.from.entries[i]
	e.uses++
	if e.clause.aggregates && entry.usedAt == 0 {
		entry.usedAt = at
	}
	return entry.value
}

// niladic has the functions that are written without parentheses.
var niladic = map[string]string{
	"current_date": "current_date", "current_time": "current_time", "current_timestamp": "now",
	"localtime": "localtime", "localtimestamp": "localtimestamp",
}

func (b *binder) columnRef(ref *ast.ColumnRef, en *env) expr.Expr {
	for level := en; level != nil; level = level.outer {
		if e := b.parameter(ref, level, en); e != nil {
			return e
		}
		if e := b.resolve(ref, level); e != nil {
			return e
		}
		if i := level.from.findSynonym(ref); i >= 0 {
			return level.use(i, ref.Pos)
		}
	}
	if name := niladic[fold(ref.Name)]; name != "" && ref.Qualifier == nil {
		return b.call(ref, name)
	}
	for level := en; level != nil && len(ref.Qualifier) < 2; level = level.outer {
		if level.from != nil && slices.ContainsFunc(level.from.entries, func(e entry) bool { return e.isOf(tableOf(ref), ref.Name) }) {
			return b.wholeRow(ref, level)
		}
	}
	if name := fold(ref.Name); ref.Qualifier == nil && name != "version" && name != "current_database" {
		if fact := b.fact(name); fact != nil {
			return fact
		}
	}
	panic(unknownColumn(ref, en))
}

// wholeRow binds a table's name as a STRUCT of its columns.
func (b *binder) wholeRow(ref *ast.ColumnRef, level *env) expr.Expr {
	var args []expr.Expr
	for i, e := range level.from.entries {
		if e.isOf(tableOf(ref), ref.Name) {
			args = append(args, adaptable(text(e.name)), level.use(i, ref.Pos))
		}
	}
	row := b.call(ref, "struct_pack", args...)
	level.wholeRows = append(level.wholeRows, row)
	return row
}

// resolve looks for a name at one level. It tries t.c, then main.t.c, then alias.c, then c; what is left over names fields.
func (b *binder) resolve(ref *ast.ColumnRef, level *env) expr.Expr {
	if level.from == nil {
		return nil
	}
	if level.from.beforeResolving != nil {
		level.from.beforeResolving(ref)
	}
	if len(ref.Qualifier) == 0 {
		return b.resolveBare(ref, ref.Name, level)
	}
	parts := append(append(make([]string, 0, 4), ref.Qualifier...), ref.Name)
	var e expr.Expr
	if i := level.from.findInSchema(parts); i >= 0 {
		e, parts = level.use(i, ref.Pos), parts[3:]
	} else if i := level.from.find(ref, parts[0], parts[1]); i >= 0 {
		e, parts = level.use(i, ref.Pos), parts[2:]
	} else if len(parts) > 2 && sameName(parts[0], "main") {
		if i = level.from.find(ref, parts[1], parts[2]); i >= 0 {
			e, parts = level.use(i, ref.Pos), parts[3:]
		}
	} else if alias := level.sel.alias(parts[1]); alias >= 0 && sameName(parts[0], "alias") && !level.hasFields(parts[0]) {
		e, parts = b.expandAlias(ref, alias, level), parts[2:]
	} else if !level.from.hasTable(parts[0]) || level.hasFields(parts[0]) {
		if e, parts = b.resolveBare(ref, parts[0], level), parts[1:]; e != nil && !hasFields(e.Type()) {
			return nil
		}
	}
	for i := 0; e != nil && i < len(parts); i++ {
		e = b.field(ref, e, parts[i])
	}
	return e
}

func hasFields(t column.Type) bool {
	return t.Kind == column.KindStruct || t.Kind == column.KindJSON || t.Kind == column.KindMap
}

func (e *env) hasFields(name string) (has bool) {
	e.from.each("", name, func(i int) { has = has || hasFields(e.from.entries[i].value.Type()) })
	return has
}

func (b *binder) resolveBare(ref *ast.ColumnRef, name string, level *env) expr.Expr {
	if level.clause.aliasFirst {
		if alias := level.sel.alias(name); alias >= 0 && !level.sel.groupsBy(name) {
			return b.expandAlias(ref, alias, level)
		}
	}
	if i := level.from.find(ref, "", name); i >= 0 {
		return level.use(i, ref.Pos)
	}
	if alias := level.sel.alias(name); alias >= 0 {
		return b.expandAlias(ref, alias, level)
	}
	return nil
}

// tableOf returns the name before a column's, or "".
func tableOf(ref *ast.ColumnRef) string {
	if n := len(ref.Qualifier); n > 0 {
		return ref.Qualifier[n-1]
	}
	return ""
}

// unknownColumn returns the error for a name that does not resolve. It tells a missing column from a missing table and
// from an alias that is used too early, and suggests the nearest name in scope.
func unknownColumn(ref *ast.ColumnRef, en *env) *ast.Error {
	table := tableOf(ref)
	var columns, tables []string
	for level := en; level != nil; level = level.outer {
		if level.from == nil {
			continue
		}
		for _, e := range level.from.entries {
			if table == "" || sameName(e.table, table) {
				columns = append(columns, e.name)
			}
			tables = append(tables, e.table)
		}
		if level.sel == nil || table != "" {
			continue
		}
		for _, it := range level.sel.items {
			if it.aliased && sameName(it.name, ref.Name) {
				return ast.ErrorAs(sqlstate.UndefinedColumn, ref.Pos, "the alias %q is used before it is defined", ref.Name)
			} else if it.aliased {
				columns = append(columns, it.name)
			}
		}
	}
	switch {
	case sameName(ref.Name, "rowid") && columns != nil:
		return ast.ErrorAs(sqlstate.FeatureNotSupported, ref.Pos, "rowid is not supported, since rows move; use a key or an identity column")
	case table == "":
		return ast.ErrorAs(sqlstate.UndefinedColumn, ref.Pos, "there is no column %q%s", ref.Name, suggest(ref.Name, columns))
	case columns == nil:
		table = strings.Join(ref.Qualifier, ".")
		return ast.ErrorAs(sqlstate.UndefinedTable, ref.Pos, "there is no table %q in FROM%s", table, suggest(table, slices.Compact(tables)))
	}
	return ast.ErrorAs(sqlstate.UndefinedColumn, ref.Pos, "%q has no column %q%s", table, ref.Name, suggest(ref.Name, columns))
}

// offers reports whether a name starts with a column, a table, an alias or a lambda's parameter at some level.
func (e *env) offers(ref *ast.ColumnRef) (found bool) {
	first := ref.Name
	if ref.Qualifier != nil {
		first = ref.Qualifier[0]
	}
	for ; e != nil && !found; e = e.outer {
		found = e.sel.alias(first) >= 0 || slices.ContainsFunc(e.parameters, func(p parameter) bool { return sameName(p.Name, first) })
		if e.from != nil {
			found = found || e.from.hasTable(first)
			e.from.each("", first, func(int) { found = true })
		}
	}
	return found
}
