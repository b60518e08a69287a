package bind

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// A merger binds MERGE as a join of the table and the source, which is an outer one if a clause wants unmatched rows.
// One CASE numbers the clause that applies to each row, and further ones pick that clause's values by the number.
type merger struct {
	*binder
	syntax *ast.Merge
	target *targetRows
	source *scope
	// inSource is NULL in the rows that only the table has, as the row id is in those that only the source has.
	inSource *expr.Column
	scopes   map[ast.MergeMatch]*scope // the names that each kind of clause sees
	chosen   *expr.Column
}

func (b *binder) merge(s *ast.Merge) *plan.Query {
	m := &merger{binder: b, syntax: s, target: b.targetRows(s.With, s.Table, nil, nil)}
	m.checkClauses()
	def, joined := m.target.def, m.join()
	m.chosen = b.namer.NewColumn("clause", column.Integer)
	numbered := mapTo(joined, append(expr.Columns(joined.Columns()), m.choice()), append(slices.Clip(joined.Columns()), m.chosen))

	node := &plan.Merge{Table: def.Name, RowID: m.target.rowID}
	values := mapTo(filtered(numbered, b.call(s, "isnotnull", m.chosen)), []expr.Expr{m.target.rowID}, []*expr.Column{m.target.rowID})
	// The values are computed beneath the Merge, where their subqueries can read shared CTEs.
	byClause := func(name string, value func(clause int) expr.Expr, otherwise expr.Expr) expr.Expr {
		output := b.output(name, m.pick(value, otherwise))
		values.Outputs = append(values.Outputs, output)
		return output.Column
	}
	node.Action = byClause("action", m.action, null(column.Varchar))
	node.Keep = byClause("keep", func(i int) expr.Expr { return truth(s.Clauses[i].Action != ast.MergeDelete) }, truth(false))
	rows := mapped(s.Clauses, m.row)
	if node.Deletes = slices.ContainsFunc(s.Clauses, func(c *ast.MergeClause) bool { return c.Action == ast.MergeDelete }); node.Deletes {
		m.refuseMovingParents(rows)
	}
	for position, c := range def.Columns {
		node.Row = append(node.Row, byClause(c.Name, func(i int) expr.Expr { return rows[i][position] }, null(c.Type)))
		if c.Identity {
			numbers := func(i int) expr.Expr {
				return truth(s.Clauses[i].Action == ast.MergeInsert && rows[i][position] == nil)
			}
			node.Gaps = append(node.Gaps, plan.Gap{Column: position, Absent: byClause("absent", numbers, truth(false))})
		}
	}
	node.Input = b.withShared(values)
	if s.Returning == nil {
		return &plan.Query{Root: node}
	}
	written, action := b.tableColumns(def), b.namer.NewColumn("merge_action", column.Varchar)
	node.Out = append(slices.Clip(written.columns), action)
	// An outer level offers the action by name, and keeps it out of *.
	outer := &env{outer: declare(s.With, nil), from: &scope{entries: []entry{{name: action.Name, value: action}}}}
	return b.returned(s.Returning, s.Table, written, node, outer)
}

func truth(holds bool) expr.Expr { return &expr.Literal{Value: column.NewBool(holds)} }

func (m *merger) checkClauses() {
	exhausted := map[ast.MergeMatch]bool{}
	for _, c := range m.syntax.Clauses {
		switch {
		case c.Match == ast.SourceOnly && (c.Action == ast.MergeUpdate || c.Action == ast.MergeDelete):
			fail(c, "%s has no row of the table, so it cannot be combined with UPDATE or DELETE actions", c.Match)
		case c.Match == ast.TargetOnly && c.Whole:
			fail(c, "%s has no row of the source, so its %s must give the values", c.Match, c.Action)
		case exhausted[c.Match]:
			fail(c, "this clause is never reached, since an earlier %s has no condition", c.Match)
		}
		exhausted[c.Match] = c.Condition == nil
	}
}

// refuseMovingParents is for a MERGE that deletes. ON DELETE could not tell a parent that is gone from one whose key has changed.
func (m *merger) refuseMovingParents(rows [][]expr.Expr) {
	def := m.target.def
	for i, c := range m.syntax.Clauses {
		assigns := func(name string) bool {
			position := def.Schema().Index(name)
			return rows[i][position] != expr.Expr(m.target.row[position])
		}
		acts := func(key catalog.ForeignKey) bool {
			return sameName(key.Parent, def.Name) && key.OnDelete >= catalog.Cascade && slices.ContainsFunc(key.Referenced, assigns)
		}
		if c.Action == ast.MergeUpdate && slices.ContainsFunc(m.tables(), func(child *catalog.TableDef) bool {
			return child.Temporary == def.Temporary && slices.ContainsFunc(child.ForeignKeys, acts)
		}) {
			unsupported(c, "a MERGE that deletes rows, and also assigns a key which ON DELETE CASCADE or SET NULL refers to,")
		}
	}
}

func (m *merger) wants(match ast.MergeMatch) bool {
	return slices.ContainsFunc(m.syntax.Clauses, func(c *ast.MergeClause) bool { return c.Match == match })
}

func (m *merger) join() *plan.Join {
	s, table := m.syntax, m.target.from
	m.source, m.inSource = m.tableRef(s.Source, m.target.outer), m.namer.NewColumn("in source", column.Boolean)
	columns := m.source.node.Columns()
	marked := mapTo(m.source.node, append(expr.Columns(columns), truth(true)), append(slices.Clip(columns), m.inSource))
	join := &plan.Join{Kind: plan.Inner, Left: m.target.node, Right: marked}
	switch {
	case m.wants(ast.TargetOnly) && m.wants(ast.SourceOnly):
		join.Kind = plan.Full
	case m.wants(ast.TargetOnly):
		join.Kind = plan.Left
	case m.wants(ast.SourceOnly):
		join.Kind = plan.Right
	}
	both, pairs := &scope{entries: slices.Concat(table.entries, m.source.entries)}, usingPairs(s.Using, table, m.source)
	if s.On != nil {
		join.On = m.condition(s.On, &env{outer: m.target.outer, from: both, clause: clause{name: "a join's condition"}})
	} else {
		join.On = expr.And(mapped(pairs, func(p joinPair) expr.Expr { return m.call(p.at, "=", p.left, p.right) })...)
	}
	merge(both, ast.InnerJoin, pairs, len(table.entries))
	m.scopes = map[ast.MergeMatch]*scope{ast.Matched: both, ast.SourceOnly: m.source, ast.TargetOnly: table}
	return join
}

func (m *merger) envOf(c *ast.MergeClause) *env {
	return &env{outer: m.target.outer, from: m.scopes[c.Match], clause: clause{name: "MERGE"}}
}

func clauseNumber(i int) expr.Expr {
	return &expr.Literal{Value: column.NewInt(column.Integer, int64(i+1))}
}

// caseOf returns a CASE, which may have no WHEN.
func caseOf(whens []expr.Expr, otherwise expr.Expr) expr.Expr {
	if whens == nil {
		return otherwise
	}
	return &expr.Case{Parts: append(whens, otherwise)}
}

// choice returns the number of the first clause that applies to a row, or NULL if the row is to be left alone.
func (m *merger) choice() expr.Expr {
	among := func(match ast.MergeMatch) expr.Expr {
		var whens []expr.Expr
		for i, c := range m.syntax.Clauses {
			number := clauseNumber(i)
			if c.Action == ast.MergeNothing {
				number = null(column.Integer)
			}
			switch {
			case c.Match != match:
			case c.Condition == nil:
				return caseOf(whens, number)
			default:
				whens = append(whens, m.condition(c.Condition, m.envOf(c)), number)
			}
		}
		return caseOf(whens, null(column.Integer))
	}
	var whens []expr.Expr
	if m.wants(ast.SourceOnly) {
		whens = append(whens, m.call(m.syntax, "isnull", m.target.rowID), among(ast.SourceOnly))
	}
	if m.wants(ast.TargetOnly) {
		whens = append(whens, m.call(m.syntax, "isnull", m.inSource), among(ast.TargetOnly))
	}
	return caseOf(whens, among(ast.Matched))
}

// pick returns the value that each row's clause gives, if it gives one.
func (m *merger) pick(value func(clause int) expr.Expr, otherwise expr.Expr) expr.Expr {
	var whens []expr.Expr
	for i, c := range m.syntax.Clauses {
		if v := value(i); v != nil && c.Action != ast.MergeNothing {
			whens = append(whens, m.call(c, "=", m.chosen, clauseNumber(i)), v)
		}
	}
	return caseOf(whens, otherwise)
}

// action returns the name of a clause's action or, for ERROR, an expression that fails.
func (m *merger) action(i int) expr.Expr {
	c := m.syntax.Clauses[i]
	if c.Action != ast.MergeError {
		return &expr.Literal{Value: text(string(c.Action))}
	}
	var message expr.Expr = &expr.Literal{Value: text("MERGE met a row for its clause " + string(c.Match) + " THEN ERROR")}
	if c.Message != nil {
		message = m.call(c, "concat", message, &expr.Literal{Value: text(": ")}, cast(c, m.expr(c.Message, m.envOf(c)), column.Varchar))
	}
	return cast(c, m.call(c, "error", message), column.Varchar)
}

// row returns the values that a clause gives the table's columns. Those that it has no use for are nil.
func (m *merger) row(c *ast.MergeClause) []expr.Expr {
	def := m.target.def
	row := make([]expr.Expr, len(def.Columns))
	switch {
	case c.Action == ast.MergeInsert:
		if c.Match == ast.Matched || c.Match == ast.TargetOnly {
			unsupported(c, "INSERT under "+string(c.Match))
		}
		for i := range row {
			row[i] = m.defaultOf(c, def, &def.Columns[i])
		}
	case c.Action == ast.MergeUpdate, c.Action == ast.MergeDelete && m.syntax.Returning != nil:
		copy(row, expr.Columns(m.target.row))
	}
	switch {
	case c.Whole:
		m.takeSource(c, def, row)
	case c.Set != nil:
		m.assignments(c.Set, def, row, m.envOf(c))
	case c.Values != nil:
		targets := insertedColumns(def, c.Columns)
		if len(targets) != len(c.Values) {
			fail(c, "this row has %s for %s of %q", counted(len(c.Values), "value"), counted(len(targets), "column"), def.Name)
		}
		for i, value := range c.Values {
			if target := &def.Columns[targets[i]]; !isDefault(value) {
				refuseGenerated(value, target)
				row[targets[i]] = m.assign(value, m.storedParts(value, target.Name, target.Type, m.envOf(c)), target)
			}
		}
	}
	return row
}

// takeSource puts all columns of the source in row.
func (m *merger) takeSource(c *ast.MergeClause, def *catalog.TableDef, row []expr.Expr) {
	given := slices.DeleteFunc(slices.Clone(m.source.entries), func(e entry) bool { return e.hidden })
	targets := insertedColumns(def, nil)
	if c.ByName {
		targets = targetColumns(def, mapped(given, func(e entry) ast.Ident { return ast.Ident{Pos: c.Pos, Name: e.name} }))
	}
	if len(given) != len(targets) {
		fail(c, "the source has %s for %s of %q", counted(len(given), "value"), counted(len(targets), "column"), def.Name)
	}
	for i, target := range targets {
		refuseGenerated(c, &def.Columns[target])
		row[target] = m.assign(c, given[i].value, &def.Columns[target])
	}
}
