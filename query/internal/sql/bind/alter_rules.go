package bind

import (
	"slices"

	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// This file keeps a table's expressions right when ALTER TABLE changes the columns that they name.

// eachText visits the text of each expression of the new definition, which visit may change, bound over the old one.
// owner is the generated column that it belongs to, or -1.
func (a *alteration) eachText(at ast.Node, visit func(text *string, e rowExpr, place string, owner int)) {
	r := a.overRow(at, a.old, noneGenerated)
	each := func(text *string, place string, owner int) {
		if *text != "" {
			visit(text, r.bind(*text, place), place, owner)
		}
	}
	for i := range a.def.Columns {
		each(&a.def.Columns[i].Generated, generatedPlace(&a.def.Columns[i]), i)
	}
	for i := range a.def.Checks {
		each(&a.def.Checks[i].Text, checkPlace, -1)
	}
	for i := range a.def.ExpressionIndexes {
		index := &a.def.ExpressionIndexes[i]
		index.Keys = slices.Clone(index.Keys)
		for k := range index.Keys {
			each(&index.Keys[k].Name, indexPlace(index), -1)
		}
		each(&index.Where, indexPlace(index), -1)
	}
	each(&a.def.TTL.Text, ttlPlace, -1)
}

func (a *alteration) hasTexts() bool {
	return a.old.HasExpressions() || len(a.old.ExpressionIndexes) > 0 || a.old.TTL.Text != ""
}

func (a *alteration) renameColumn(action *ast.RenameColumn) *plan.Query {
	q := a.change(action.Column, func(c *catalog.ColumnDef) { c.Name = action.Name.Name })
	if !a.hasTexts() {
		return q
	}
	renamed := a.overRow(action, a.def, noneGenerated)
	a.eachText(action, func(text *string, e rowExpr, place string, _ int) {
		*text = e.respelled(*text, a.old, a.def)
		if len(renamed.bind(*text, place).mentions) != len(e.mentions) {
			failAs(sqlstate.DuplicateColumn, action.Name, "%q is the name of a lambda's parameter in %s", action.Name.Name, place)
		}
	})
	// The texts change first, while the column has its old name, since renaming it changes the foreign keys too.
	i := a.position(action.Name)
	amended := a.def.Clone()
	amended.Columns[i].Name = a.old.Columns[i].Name
	q.Changes = []catalog.Change{catalog.AmendTable{Def: amended}, catalog.AlterColumn{Table: a.def.Name, Column: i, To: a.def.Columns[i]}}
	return q
}

// dropColumn drops with it the checks that read no other column and, with CASCADE, the columns generated from it.
func (a *alteration) dropColumn(action *ast.DropColumn) *plan.Query {
	dropped, q := []int{a.position(action.Column)}, new(plan.Query)
	isDropped := func(i int) bool { return slices.Contains(dropped, i) }
	for known := 0; action.Cascade && known < len(dropped); {
		known = len(dropped)
		a.eachText(action, func(_ *string, e rowExpr, _ string, owner int) {
			if owner >= 0 && !isDropped(owner) && slices.ContainsFunc(e.reads(), isDropped) {
				dropped = append(dropped, owner)
			}
		})
	}
	a.eachText(action, func(text *string, e rowExpr, place string, owner int) {
		switch reads := e.reads(); {
		case isDropped(owner) || !slices.ContainsFunc(reads, isDropped):
		case place == checkPlace && (action.Cascade || len(reads) == 1):
			*text = ""
		default:
			failAs(sqlstate.DependentObjectsStillExist, action.Column, "column %q cannot be dropped: %s depends on it", action.Column.Name, place)
		}
	})
	if a.def.Checks = slices.DeleteFunc(a.def.Checks, func(c catalog.Check) bool { return c.Text == "" }); len(a.def.Checks) < len(a.old.Checks) {
		q.Changes = append(q.Changes, catalog.AmendTable{Def: a.def})
	}
	if a.hasTexts() && !slices.ContainsFunc(writable(a.def), func(i int) bool { return !isDropped(i) }) {
		failAs(sqlstate.InvalidTableDefinition, action.Column, "a table needs a column that is not generated")
	}
	slices.Sort(dropped)
	for _, i := range slices.Backward(dropped) {
		q.Changes = append(q.Changes, catalog.DropColumn{Table: a.def.Name, Column: i})
	}
	return q
}

// refuseRetyping fails if something whose own type is settled is computed from a column.
func (a *alteration) refuseRetyping(action *ast.SetType, i int) {
	if a.old.Columns[i].Generated != "" {
		unsupported(action, "changing the type of a generated column")
	}
	a.eachText(action, func(_ *string, e rowExpr, place string, _ int) {
		if place != checkPlace && slices.Contains(e.reads(), i) {
			failAs(sqlstate.DependentObjectsStillExist, action.Column, "the type of column %q cannot be changed: %s depends on it", action.Column.Name, place)
		}
	})
}

// writable returns the positions of the columns that are not generated.
func writable(def *catalog.TableDef) []int {
	return slices.DeleteFunc(sequence(len(def.Columns)), func(i int) bool { return def.Columns[i].Generated != "" })
}
