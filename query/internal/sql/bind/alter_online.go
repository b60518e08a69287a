package bind

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// This file binds the actions of ALTER TABLE that storage carries out while others write the table. Each returns nil if
// the table has to be rewritten instead. That is so for a volatile expression, since storage may compute a row twice.

// rowFunction computes some expressions over a row, and gives the last.
func (a *alteration) rowFunction(row []*expr.Column, values ...expr.Expr) (f catalog.RowFunction) {
	var layout []*expr.Column
	for position, c := range row {
		isRead := func(e expr.Expr) bool {
			read, ok := e.(*expr.Column)
			return ok && read.ID == c.ID
		}
		if slices.ContainsFunc(values, func(value expr.Expr) bool { return expr.Contains(value, isRead) }) {
			f.Inputs, layout = append(f.Inputs, position), append(layout, c)
		}
	}
	a.SingleUse = true
	settings, now, params := a.Settings, a.Now, slices.Clone(a.Values)
	f.New = func(memory *resource.Account) (catalog.Evaluator, error) {
		results := &function.Budget{Account: memory, Workers: 1}
		env := &expr.Env{Env: function.Env{Settings: settings, Now: now, Results: results, Context: memory.Context()}, Params: params}
		program, err := expr.Compile(mapped(values, func(value expr.Expr) expr.Expr { return expr.Bind(value, env) }), layout, env)
		return func(b *column.Batch) (*column.Vector, error) {
			results, err := program.Eval(b)
			if err != nil {
				return nil, err
			}
			return results[len(results)-1], nil
		}, err
	}
	return f
}

// thenCheck adds some checks of the new definition to a table, after some other changes.
func (a *alteration) thenCheck(at ast.Node, changes []catalog.Change, checks []catalog.Check) *plan.Query {
	r := a.overRow(at, a.def, onlyVirtual)
	for _, c := range checks {
		broken := r.negated(r.bind(c.Text, checkPlace))
		if expr.Volatile(broken) {
			return nil
		}
		changes = append(changes, catalog.AddCheck{Table: a.def.Name, Check: c, Broken: a.rowFunction(r.row, broken)})
	}
	return &plan.Query{Changes: changes}
}

// replaceColumn gives column i a value of the old row. The checks that read it are dropped, and added again.
func (a *alteration) replaceColumn(at ast.Node, i int, value expr.Expr, old []*expr.Column) *plan.Query {
	f := a.rowFunction(old, value)
	isVirtual := func(position int) bool { return a.old.Columns[position].Virtual }
	if a.old.Temporary || expr.Volatile(value) || slices.ContainsFunc(f.Inputs, isVirtual) || a.isComputedFrom(at, i) || a.inForeignKey(i) {
		return nil
	}
	var changes []catalog.Change
	var checks []catalog.Check
	r, unchecked := a.overRow(at, a.old, noneGenerated), a.old.Clone()
	unchecked.Checks = nil
	for _, c := range a.old.Checks {
		if slices.Contains(r.bind(c.Text, checkPlace).reads(), i) {
			checks = append(checks, c)
		} else {
			unchecked.Checks = append(unchecked.Checks, c)
		}
	}
	if checks != nil {
		changes = append(changes, catalog.AmendTable{Def: unchecked})
	}
	return a.thenCheck(at, append(changes, catalog.ReplaceColumn{Table: a.def.Name, Column: i, To: a.def.Columns[i], Value: f}), checks)
}

// addUniqueIndex adds the last index of the new definition.
func (a *alteration) addUniqueIndex(at ast.Node) *plan.Query {
	if a.old.Temporary {
		return nil
	}
	r := a.overRow(at, a.def, onlyVirtual)
	change := catalog.AddUniqueIndex{Table: a.def.Name, Index: a.def.ExpressionIndexes[len(a.old.ExpressionIndexes)]}
	for _, key := range r.indexKeys(&change.Index) {
		change.Keys = append(change.Keys, a.rowFunction(r.row, key))
	}
	return changing(change)
}

// isComputedFrom reports whether a column is generated, or is read by a generated column or an index's expression.
func (a *alteration) isComputedFrom(at ast.Node, i int) bool {
	found := a.old.Columns[i].Generated != ""
	a.eachText(at, func(_ *string, e rowExpr, place string, _ int) {
		found = found || place != checkPlace && slices.Contains(e.reads(), i)
	})
	return found
}

// inForeignKey reports whether a column is on either side of one.
func (a *alteration) inForeignKey(i int) bool {
	refers := func(key catalog.ForeignKey) bool {
		return sameName(key.Parent, a.old.Name) && slices.ContainsFunc(key.Referenced, func(name string) bool { return sameName(name, a.old.Columns[i].Name) })
	}
	return slices.ContainsFunc(a.old.ForeignKeys, func(key catalog.ForeignKey) bool { return slices.Contains(key.Columns, i) }) ||
		slices.ContainsFunc(a.tables(), func(child *catalog.TableDef) bool { return slices.ContainsFunc(child.ForeignKeys, refers) })
}

// appendColumn adds the last column of the new definition, and then its constraints. value is its default, or nil.
func (a *alteration) appendColumn(at ast.Node, value expr.Expr) *plan.Query {
	i, table := len(a.old.Columns), a.def.Name
	c := a.def.Columns[i]
	var changes []catalog.Change
	switch {
	case c.Generated != "" && !a.old.Temporary:
		r := a.overRow(at, a.def, allGenerated)
		values := []expr.Expr{r.value(i)}
		if c.Virtual { // it is computed only to see that no row makes it fail
			values = append(values, null(c.Type))
		}
		changes = []catalog.Change{
			catalog.AddColumn{Table: table, Column: catalog.ColumnDef{Name: c.Name, Type: c.Type}},
			catalog.ReplaceColumn{Table: table, Column: i, To: c, Value: a.rowFunction(r.row, values...)},
		}
	case c.Generated != "" || value == nil || expr.Volatile(value):
		return nil
	default:
		fill, err := a.evaluate(value)
		if check(at, err); fill.IsNull() && c.NotNull {
			return nil
		}
		changes = []catalog.Change{catalog.AddColumn{Table: table, Column: c, Fill: fill}}
	}
	if len(a.def.Keys) > len(a.old.Keys) {
		changes = append(changes, catalog.SetKeys{Table: table, Keys: a.def.Keys})
	}
	q := a.thenCheck(at, changes, a.def.Checks[len(a.old.Checks):])
	if q != nil && len(a.def.ForeignKeys) > len(a.old.ForeignKeys) {
		q.Changes = append(q.Changes, catalog.AmendTable{Def: a.def})
	}
	return q
}
