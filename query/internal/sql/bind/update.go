package bind

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// targetRows is the rows that an UPDATE or a DELETE changes.
type targetRows struct {
	env
	def   *catalog.TableDef
	node  plan.Node
	rowID *expr.Column
	row   []*expr.Column
}

func (b *binder) targetRows(with *ast.With, table *ast.Table, others []ast.TableRef, where ast.Expr) *targetRows {
	v := &targetRows{env: env{outer: declare(with, nil)}, def: b.table(table.ObjectName)}
	r, read := b.readTable(v.def)
	v.row, v.rowID = r.columns, b.addRowID(read)
	v.from = b.crossJoin(aliased(r, table.Name, table.Alias), others, v.outer)
	v.node = filtered(v.from.node, b.optionalCondition(where, &v.env, inWhere))
	return v
}

func (b *binder) addRowID(read *plan.Read) *expr.Column {
	rowID := b.namer.NewColumn("rowid", column.BigInt)
	read.Fields, read.Out = append(read.Fields, catalog.RowID), append(slices.Clip(read.Out), rowID)
	return rowID
}

func (b *binder) update(s *ast.Update) *plan.Query {
	v := b.targetRows(s.With, s.Table, s.From, s.Where)
	row := expr.Columns(v.row)
	v.clause = clause{name: "SET"}
	b.assignments(s.Set, v.def, row, &v.env)

	// The new values are computed beneath the Update, where their subqueries can read shared CTEs.
	columns := append(b.copyColumns(v.row), v.rowID)
	input := mapTo(v.node, append(row, v.rowID), columns)
	node := &plan.Update{Table: v.def.Name, Input: b.withShared(input), RowID: v.rowID, Row: expr.Columns(columns[:len(row)])}
	return b.returning(s.With, s.Returning, s.Table, v.def, node, &node.Out)
}

// assignments puts the values of a SET clause in row.
func (b *binder) assignments(set []ast.Assignment, def *catalog.TableDef, row []expr.Expr, en *env) {
	for i, target := range targetColumns(def, mapped(set, func(a ast.Assignment) ast.Ident { return a.Column }))[:len(set)] {
		c, value := &def.Columns[target], set[i].Value
		refuseGenerated(set[i].Column, c)
		if isDefault(value) {
			row[target] = b.explicitDefault(value, def, c)
		} else {
			row[target] = b.assign(value, b.storedParts(value, c.Name, c.Type, en), c)
		}
	}
}

func (b *binder) delete(s *ast.Delete) *plan.Query {
	if _, view := b.lookup(s.Table.ObjectName); view.Storage() != "" && view.IsRollup() {
		return b.deleteKept(s, view)
	}
	v := b.targetRows(s.With, s.Table, s.Using, s.Where)
	node := &plan.Delete{Table: v.def.Name, Input: b.withShared(v.node), RowID: v.rowID}
	return b.returning(s.With, s.Returning, s.Table, v.def, node, &node.Out)
}

// returning completes a statement whose root is write. With a list of items, it sets the write's columns, which out
// points to, and selects from them.
func (b *binder) returning(with *ast.With, list []ast.SelectItem, table *ast.Table, def *catalog.TableDef, write plan.Node, out *[]*expr.Column) *plan.Query {
	if list == nil {
		return &plan.Query{Root: write}
	}
	written := b.tableColumns(def)
	*out = written.columns
	return b.returned(list, table, written, write, declare(with, nil))
}

// returned selects the items of RETURNING from the rows that were written.
func (b *binder) returned(list []ast.SelectItem, table *ast.Table, written relation, write plan.Node, outer *env) *plan.Query {
	en := &env{outer: outer, from: aliased(written, table.Name, table.Alias), clause: clause{name: "RETURNING", noSubqueries: true, eager: true}}
	root := &plan.Map{Input: write}
	q := &plan.Query{Root: root}
	for _, listed := range b.expandItems(list, en) {
		items := b.structItems(&listed, en)
		if items == nil {
			items = []item{listed}
		}
		for _, it := range items {
			b.bindItem(&it, en)
			root.Outputs, q.Names = append(root.Outputs, b.output(it.name, it.value)), append(q.Names, it.name)
		}
	}
	if q.Names == nil {
		fail(table, "RETURNING has no columns")
	}
	return q
}
