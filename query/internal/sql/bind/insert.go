package bind

import (
	"slices"
	"strconv"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
	"github.com/cairn/cairn/query/internal/sql/parse"
)

// insert binds INSERT. It finds which of the table's columns the rows supply, by the list of columns, by position or by
// name. insertInto then casts those, and gives the others their defaults.
func (b *binder) insert(s *ast.Insert) *plan.Query {
	def, outer := b.table(s.Table.ObjectName), declare(s.With, nil)
	targets := insertedColumns(def, s.Columns)
	if s.Columns != nil && (s.ByName || s.Rows == nil) {
		fail(s.Columns[0], "a list of columns cannot go with BY NAME or DEFAULT VALUES")
	}
	var r relation
	var absent []plan.Gap
	switch values := plainValues(s.Rows); {
	case s.Rows == nil:
		r, targets = relation{node: oneRow()}, nil
	case values != nil && s.ByName:
		fail(values, "BY NAME needs a query, since VALUES has no names")
	case values != nil:
		r, targets = b.insertedValues(values, def, targets, outer)
	default:
		r = b.insertedQuery(s.Rows, schemaAt(def, targets), outer)
		if s.ByName {
			r, absent = withoutAbsences(def, r)
			targets = targetsByName(s.Rows, def, r)
		}
	}
	node := b.insertInto(s, def, targets, r)
	if s.OnConflict != nil {
		node.OnConflict = b.onConflict(s, def, targets)
	}
	b.fillGaps(s, def, node, absent)
	return b.returning(s.With, s.Returning, s.Table, def, node, &node.Out)
}

// targetColumns returns the positions of the listed columns, or of all if there is no list.
func targetColumns(def *catalog.TableDef, listed []ast.Ident) []int {
	if listed == nil {
		return sequence(len(def.Columns))
	}
	return (&nameList{names: columnNames(def)}).positions(def.Name, listed)
}

// insertedColumns is targetColumns for rows that are given, which have no generated columns unless they are listed.
func insertedColumns(def *catalog.TableDef, listed []ast.Ident) []int {
	if listed == nil {
		return writable(def)
	}
	return targetColumns(def, listed)
}

func targetsByName(at ast.Node, def *catalog.TableDef, r relation) []int {
	return targetColumns(def, mapped(r.names, func(name string) ast.Ident { return ast.Ident{Pos: at.Position(), Name: name} }))
}

func schemaAt(def *catalog.TableDef, positions []int) column.Schema {
	return mapped(positions, func(i int) column.Field { return column.Field{Name: def.Columns[i].Name, Type: def.Columns[i].Type} })
}

func isPlain(q *ast.Query) bool {
	return q != nil && q.With == nil && q.OrderBy == nil && q.Limit == nil
}

func plainValues(q *ast.Query) *ast.Values {
	if !isPlain(q) {
		return nil
	}
	values, _ := q.Body.(*ast.Values)
	return values
}

// insertedQuery binds the query of an INSERT. A file that is taken as it is learns the types that it is read for, so that
// a DECIMAL or a code like 007 does not pass through a guessed type.
func (b *binder) insertedQuery(q *ast.Query, target column.Schema, outer *env) relation {
	s, ok := q.Body.(*ast.Select)
	if !ok || !isPlain(q) || len(s.From) != 1 || len(s.Items) != 1 || s.Where != nil || s.GroupBy != nil {
		return b.query(q, outer)
	}
	if star, ok := s.Items[0].Expr.(*ast.Star); ok && ast.Format(star) == "*" {
		switch s.From[0].(type) {
		case *ast.File, *ast.TableFunc:
			return b.selectFrom(s, b.external(s.From[0], target, outer), nil, outer)
		}
	}
	return b.query(q, outer)
}

// insertedValues casts each value straight to its column's type, with no common type on the way. It drops from targets
// the identity columns that are to be numbered.
func (b *binder) insertedValues(v *ast.Values, def *catalog.TableDef, targets []int, outer *env) (relation, []int) {
	for _, row := range v.Rows {
		if len(row) != len(targets) {
			failAs(sqlstate.SyntaxError, rowPos(v, row), "this row has %s for %s of %q", counted(len(row), "value"), counted(len(targets), "column"), def.Name)
		}
	}
	given := slices.DeleteFunc(sequence(len(targets)), func(c int) bool {
		target := &def.Columns[targets[c]]
		return (target.Identity || target.Generated != "") && !slices.ContainsFunc(v.Rows, func(row []ast.Expr) bool { return !isDefault(row[c]) })
	})
	en := &env{outer: outer, clause: clause{name: "VALUES"}}
	defaults, cells := make([]expr.Expr, len(targets)), make([]expr.Expr, 0, len(v.Rows)*len(given))
	rows := mapped(v.Rows, func(row []ast.Expr) []expr.Expr {
		for _, c := range given {
			target := &def.Columns[targets[c]]
			if !isDefault(row[c]) {
				cells = append(cells, b.assign(row[c], b.storedParts(row[c], target.Name, target.Type, en), target))
				continue
			}
			if defaults[c] == nil {
				defaults[c] = b.explicitDefault(row[c], def, target)
			}
			cells = append(cells, defaults[c])
		}
		return slices.Clip(cells[len(cells)-len(given):])
	})
	targets = mapped(given, func(c int) int { return targets[c] })
	return b.literalRows(schemaAt(def, targets), rows), targets
}

func isDefault(e ast.Expr) bool {
	_, ok := e.(*ast.Default)
	return ok
}

// assign casts a value to the type of the column that takes it.
func (b *binder) assign(at ast.Node, value expr.Expr, target *catalog.ColumnDef) expr.Expr {
	literal, isLiteral := value.(*expr.Literal)
	value, err := expr.NewCast(value, target.Type, false)
	if err == nil && isLiteral {
		value, err = b.castLiteral(literal, value)
	}
	if err != nil {
		fail(at, "in column %q: %w", target.Name, err)
	}
	return value
}

// explicitDefault binds the word DEFAULT where the plan needs a value for it.
func (b *binder) explicitDefault(at ast.Node, def *catalog.TableDef, c *catalog.ColumnDef) expr.Expr {
	if c.Identity {
		fail(at, "the identity column %q takes DEFAULT only in every row of an INSERT", c.Name)
	}
	return b.defaultOf(at, def, c)
}

// defaultOf returns a column's default, or nil if it is to be numbered.
func (b *binder) defaultOf(at ast.Node, def *catalog.TableDef, c *catalog.ColumnDef) (value expr.Expr) {
	switch {
	case c.Identity:
		return nil
	case c.Default == "":
		return null(c.Type)
	}
	b.inText(at, "the default of "+strconv.Quote(c.Name), c.Default, func() {
		value = b.defaultValue(def, c, parsed(parse.Expr(c.Default)))
	})
	return value
}

// defaultValue finds names in the table's schema or in main, so that they mean the same to every connection.
func (b *binder) defaultValue(def *catalog.TableDef, c *catalog.ColumnDef, e ast.Expr) (value expr.Expr) {
	defer b.keepingFor(def)()
	b.besides(def.Name, true, func() { value = b.assign(e, b.standalone(e, "a default"), c) })
	return value
}

func refuseGenerated(at ast.Node, c *catalog.ColumnDef) {
	if c.Generated != "" {
		failAs(sqlstate.GeneratedAlways, at, "column %q is generated, so it cannot be given a value", c.Name)
	}
	if c.Always {
		failAs(sqlstate.GeneratedAlways, at, "column %q is GENERATED ALWAYS AS IDENTITY, so it cannot be given a value", c.Name)
	}
}

// insertInto appends the rows of r, whose columns go to those at targets.
func (b *binder) insertInto(at ast.Node, def *catalog.TableDef, targets []int, r relation) *plan.Insert {
	if len(r.columns) != len(targets) {
		failAs(sqlstate.SyntaxError, at, "each row has %s for %s of %q", counted(len(r.columns), "value"), counted(len(targets), "column"), def.Name)
	}
	row := make([]expr.Expr, len(def.Columns))
	for i, target := range targets {
		c := &def.Columns[target]
		refuseGenerated(at, c)
		row[target] = b.assign(at, stored(selected(r, r.columns[i]), c.Name, c.Type), c)
	}
	for i := range row {
		if row[i] == nil {
			row[i] = b.defaultOf(at, def, &def.Columns[i])
		}
	}
	return &plan.Insert{Table: def.Name, Input: b.withShared(r.node), Row: row}
}

// withoutAbsences takes out of the rows of a load the columns that say where others are absent.
func withoutAbsences(def *catalog.TableDef, r relation) (_ relation, gaps []plan.Gap) {
	for i, name := range slices.Backward(r.names) {
		absentee, ok := catalog.Absentee(name)
		if !ok || def.Schema().Index(name) >= 0 || def.Schema().Index(absentee) < 0 {
			continue
		}
		r.columns[i].Name = absentee + " is absent" // for EXPLAIN
		gaps = append(gaps, plan.Gap{Column: def.Schema().Index(absentee), Absent: r.columns[i]})
		r.names, r.columns = slices.Concat(r.names[:i], r.names[i+1:]), slices.Concat(r.columns[:i], r.columns[i+1:])
	}
	return r, gaps
}

// fillGaps makes the rows that leave a column out take its default or, if they replace a row, keep its value.
func (b *binder) fillGaps(at ast.Node, def *catalog.TableDef, node *plan.Insert, gaps []plan.Gap) {
	for _, gap := range gaps {
		c, conflict := &def.Columns[gap.Column], node.OnConflict
		if c.Default != "" {
			node.Row[gap.Column] = &expr.Case{Parts: []expr.Expr{gap.Absent, b.defaultOf(at, def, c), node.Row[gap.Column]}}
		}
		if conflict != nil || c.Identity {
			node.Gaps = append(node.Gaps, gap)
		}
		if conflict != nil && conflict.Row != nil {
			absent := b.namer.NewColumn("absent", column.Boolean)
			conflict.Excluded = append(slices.Clip(conflict.Excluded), absent)
			conflict.Row[gap.Column] = &expr.Case{Parts: []expr.Expr{absent, conflict.Existing[gap.Column], conflict.Row[gap.Column]}}
		}
	}
}

// onConflict binds ON CONFLICT, OR REPLACE or OR IGNORE. The new row starts as the existing one. OR REPLACE overwrites
// the columns that are inserted; DO UPDATE those that it sets, from the existing row and from the one named excluded.
func (b *binder) onConflict(s *ast.Insert, def *catalog.TableDef, inserted []int) *plan.OnConflict {
	c := s.OnConflict
	bound := &plan.OnConflict{Keys: b.conflictKeys(c, def)}
	if c.Action == ast.DoNothing {
		return bound
	}
	if len(bound.Keys) > 1 {
		fail(c, "%q has several keys, so say which with ON CONFLICT (columns) DO UPDATE", def.Name)
	}
	existing, excluded := b.tableColumns(def), b.tableColumns(def)
	bound.Existing, bound.Excluded, bound.Row = existing.columns, excluded.columns, expr.Columns(existing.columns)
	if c.Action == ast.DoReplace {
		for _, i := range inserted {
			bound.Row[i] = excluded.columns[i]
		}
		return bound
	}
	both := aliased(existing, def.Name, s.Table.Alias)
	for _, e := range scopeOf(excluded, "excluded").entries {
		e.hidden = true
		both.entries = append(both.entries, e)
	}
	en := &env{outer: declare(s.With, nil), from: both, clause: clause{name: "ON CONFLICT", noSubqueries: true, eager: true}}
	b.assignments(c.Set, def, bound.Row, en)
	bound.Where = b.optionalCondition(c.Where, en, en.clause)
	return bound
}
