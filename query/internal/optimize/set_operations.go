package optimize

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// lowerSetOp turns INTERSECT into a semi join and EXCEPT into an anti join. With ALL, equal rows
// are numbered on each side, so that each matches at most one of the other's.
func (o *optimizer) lowerSetOp(n *plan.SetOp) plan.Node {
	columns := n.Left.Columns()
	join := &plan.Join{Kind: plan.Semi, Left: n.Left, Right: n.Right}
	if n.Except {
		join.Kind = plan.Anti
	}
	if n.All {
		join.Left, _ = o.numberRows(n.Left, columns, nil)
		join.Right, _ = o.numberRows(n.Right, n.Right.Columns(), nil)
	}
	join.On = expr.And(o.sameValues(join.Left.Columns(), join.Right.Columns())...)
	if n.All {
		return join
	}
	return &plan.GroupBy{Input: join, Keys: passing(columns)}
}

func (o *optimizer) numberRows(input plan.Node, partition []*expr.Column, order []plan.SortKey) (plan.Node, *expr.Column) {
	number := o.namer.NewColumn("row_number", column.BigInt)
	call := plan.WindowCall{Kind: plan.RowNumber, Aggregate: plan.Aggregate{Column: number}}
	return &plan.Window{Input: input, Partition: expr.Columns(partition), Order: order, Calls: []plan.WindowCall{call}}, number
}
