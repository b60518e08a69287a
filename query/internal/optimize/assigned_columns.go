package optimize

import (
	"slices"

	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// keepAssignedColumns takes out of an update's row the values that are only the old ones, so that those columns are
// neither read nor written. Rows that are returned, or whose place in a key or in the table's order may change, stay whole.
func (o *optimizer) keepAssignedColumns(root plan.Node) plan.Node {
	n, ok := root.(*plan.Update)
	if !ok || len(n.Out) > 0 || slices.Contains(n.Row, nil) {
		return root
	}
	table, ok := o.catalog.Table(n.Table)
	if !ok {
		return root
	}
	origins := originsOf(n.Input)
	target, row, assigned := origins.of(n.RowID).read, slices.Clone(n.Row), 0
	for i, value := range row {
		switch from := origins.of(value); {
		case target != nil && from == origin{target, i}:
			row[i] = nil
		case !table.Def().Revisable(i):
			return root
		default:
			assigned++
		}
	}
	if assigned > 0 {
		n.Row = row
	}
	return root
}

// An origin is the field of a read that a column passes on unchanged.
type origin struct {
	read  *plan.Read
	field int
}

type origins struct {
	fields  map[expr.ColumnID]origin
	renames map[expr.ColumnID]expr.Expr
}

func originsOf(root plan.Node) origins {
	all := origins{map[expr.ColumnID]origin{}, map[expr.ColumnID]expr.Expr{}}
	plan.Walk(root, func(node plan.Node) {
		switch n := node.(type) {
		case *plan.Read:
			for i, c := range n.Out {
				all.fields[c.ID] = origin{n, n.Fields[i]}
			}
		case *plan.Map:
			for _, output := range n.Outputs {
				if !output.Passes() {
					all.renames[output.Column.ID] = output.Expr
				}
			}
		}
	})
	return all
}

func (all origins) of(e expr.Expr) origin {
	c, ok := e.(*expr.Column)
	if !ok {
		return origin{}
	}
	if renamed, ok := all.renames[c.ID]; ok {
		return all.of(renamed)
	}
	return all.fields[c.ID]
}
