package optimize

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
)

// rejectsNulls reports whether a condition cannot be true when all columns of the set are NULL.
func (s columnSet) rejectsNulls(condition expr.Expr) bool {
	if logic, ok := condition.(*expr.Logic); ok {
		if logic.Or {
			return every(logic.Terms, s.rejectsNulls)
		}
		return slices.ContainsFunc(logic.Terms, s.rejectsNulls)
	}
	if op, args := operation(condition); op == function.OpIsNotNull {
		return s.makesNull(args[0])
	}
	return s.makesNull(condition)
}

// makesNull reports whether e is NULL when all columns of the set are.
func (s columnSet) makesNull(e expr.Expr) bool {
	switch e := e.(type) {
	case *expr.Column:
		return s.has(e)
	case *expr.Call:
		return !e.Func.SeesNulls && slices.ContainsFunc(e.Args, s.makesNull)
	case *expr.In:
		return s.makesNull(e.Args[0])
	case *expr.Logic, *expr.Coalesce:
		return every(e.Children(), s.makesNull)
	}
	return false
}

func every[T any](items []T, test func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
}

// neverNull reports whether definitions and filters rule out that e is NULL in the rows of some
// nodes. Statistics could change under a kept plan, so they do not count.
func (o *optimizer) neverNull(e expr.Expr, nodes ...plan.Node) bool {
	here := func(e expr.Expr) bool { return o.neverNull(e, nodes...) }
	switch e := e.(type) {
	case *expr.Literal:
		return !e.Value.IsNull()
	case *expr.Column:
		return slices.ContainsFunc(nodes, func(node plan.Node) bool { return o.columnNeverNull(e, node) })
	case *expr.Logic:
		return every(e.Terms, here)
	case *expr.Coalesce:
		return slices.ContainsFunc(e.Args, here)
	case *expr.Call:
		// Other functions may make a NULL of their own, and nested values compare by parts that may be.
		known := e.Func.Op != function.OpOther && e.Func.Op != function.OpTryCast
		return known && every(e.Args, func(arg expr.Expr) bool {
			return !arg.Type().IsNested() && arg.Type().Kind != column.KindJSON && here(arg)
		})
	}
	return false
}

func (o *optimizer) columnNeverNull(c *expr.Column, node plan.Node) bool {
	through := func(outputs []plan.Output, input plan.Node) bool {
		i := slices.IndexFunc(outputs, func(output plan.Output) bool { return output.Column.ID == c.ID })
		return i >= 0 && o.neverNull(outputs[i].Expr, input)
	}
	switch n := node.(type) {
	case *plan.Read:
		i := slices.IndexFunc(n.Out, func(out *expr.Column) bool { return out.ID == c.ID })
		table, ok := o.source(n).(catalog.Table)
		return i >= 0 && ok && (n.Fields[i] == catalog.RowID || n.Fields[i] < len(table.Def().Columns) && table.Def().Columns[n.Fields[i]].NotNull)
	case *plan.Filter:
		return setOf([]*expr.Column{c}).rejectsNulls(n.Predicate) || o.columnNeverNull(c, n.Input)
	case *plan.Map:
		return through(n.Outputs, n.Input)
	case *plan.GroupBy:
		return through(n.Keys, n.Input)
	case *plan.Sort, *plan.Subset, *plan.Window, *plan.Unnest:
		return o.columnNeverNull(c, *n.Inputs()[0])
	case *plan.Join:
		return n.Kind != plan.Full && o.columnNeverNull(c, n.Left) || n.Kind == plan.Inner && o.columnNeverNull(c, n.Right)
	}
	return false
}

// simplifyOuterJoins is outer join simplification. If one of the conditions, applied above, rejects the rows that an
// outer join pads with NULLs, then a full join becomes a left one, and a left join an inner one.
func simplifyOuterJoins(node plan.Node, conditions []expr.Expr) {
	if len(conditions) == 0 {
		return
	}
	switch n := node.(type) {
	case *plan.Filter:
		simplifyOuterJoins(n.Input, conditions)
	case *plan.Join:
		rejects := func(side plan.Node) bool { return slices.ContainsFunc(conditions, outputsOf(side).rejectsNulls) }
		if n.Kind == plan.Full && rejects(n.Right) {
			mirror(n)
		}
		if n.Kind == plan.Full && rejects(n.Left) {
			n.Kind = plan.Left
		}
		if n.Kind == plan.Left && rejects(n.Right) {
			n.Kind = plan.Inner
		}
		simplifyOuterJoins(n.Left, conditions)
		simplifyOuterJoins(n.Right, conditions)
	}
}
