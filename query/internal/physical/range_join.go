package physical

import (
	"slices"

	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
)

// rangeJoin applies to a join whose condition has inequalities between its sides. The right rows of each key are
// sorted, so that a left row is paired only with those in its range. If the keys turn out to have
// few rows each, the join falls back to trying them all.
func (p *planner) rangeJoin(node plan.Node) plan.Node {
	join, ok := node.(*Join)
	if !ok || join.On == nil || len(Inequalities(join.On, join.Right.Columns())) == 0 {
		return nil
	}
	join.Ranges = true
	return join
}

// An Inequality is a term of a join's condition that compares a value of each side.
type Inequality struct {
	Left, Right expr.Expr
	// Descending says that the right value must be the greater.
	Descending bool
	// Strict says that equal values fail.
	Strict bool
}

// Inequalities returns up to two of a join's condition, given the columns of its right side.
func Inequalities(on expr.Expr, right []*expr.Column) (found []Inequality) {
	onLeft := func(e expr.Expr) bool { return readsColumn(e) && !reads(e, right) }
	onRight := func(e expr.Expr) bool { return readsColumn(e) && !readsOther(e, right) }
	for _, term := range expr.Conjuncts(on) {
		call, ok := term.(*expr.Call)
		if !ok || call.Func.Op < function.OpLess || call.Func.Op > function.OpGreaterOrEqual {
			continue
		}
		q := Inequality{Left: call.Args[0], Right: call.Args[1], Descending: call.Func.Op <= function.OpLessOrEqual}
		q.Strict = call.Func.Op == function.OpLess || call.Func.Op == function.OpGreater
		if !onLeft(q.Left) {
			q = Inequality{q.Right, q.Left, !q.Descending, q.Strict}
		}
		if onLeft(q.Left) && onRight(q.Right) && q.Left.Type().Equal(q.Right.Type()) && !expr.Volatile(term) {
			found = append(found, q)
		}
	}
	// One of each direction makes a band, which leaves the fewest rows.
	if other := slices.IndexFunc(found, func(q Inequality) bool { return q.Descending != found[0].Descending }); other > 0 {
		found[1] = found[other]
	}
	return found[:min(len(found), 2)]
}
