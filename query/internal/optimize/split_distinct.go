package optimize

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// maxDistinctBranches bounds the passes over the input.
const maxDistinctBranches = 8

// splitDistinct computes DISTINCT aggregates over a grouping by the keys and their argument, which
// runs on packed keys, on all workers, and can spill. If there are several arguments, or other
// aggregates too, each kind gets a branch over the shared input, and these are joined on the keys.
func (o *optimizer) splitDistinct(node plan.Node) plan.Node {
	n, ok := node.(*plan.GroupBy)
	if !ok || !slices.ContainsFunc(n.Aggregates, groupsFirst) || anyExpr(n, expr.Volatile) {
		return node
	}
	var branches []*plan.GroupBy
	var arguments []expr.Expr // of each branch; nil for the other aggregates
	for _, a := range n.Aggregates {
		var argument expr.Expr
		if groupsFirst(a) {
			argument = a.Args[0]
			if a.Filter != nil {
				argument = &expr.Case{Parts: []expr.Expr{a.Filter, argument, literal(column.NullOf(argument.Type()))}}
			}
		}
		i := slices.IndexFunc(arguments, func(e expr.Expr) bool { return e == argument || e != nil && argument != nil && expr.Equal(e, argument) })
		if i < 0 {
			i, arguments, branches = len(branches), append(arguments, argument), append(branches, new(plan.GroupBy))
		}
		branches[i].Aggregates = append(branches[i].Aggregates, a)
	}
	if len(branches) > maxDistinctBranches {
		return node
	}
	if len(branches) == 1 {
		o.groupFirst(n, arguments[0])
		return n
	}
	return o.inlineCTE(o.joinBranches(n, branches, arguments))
}

func groupsFirst(a plan.Aggregate) bool {
	return a.Distinct && len(a.Args) == 1 && !a.Func.IgnoresRepeats && !a.Func.Ordered && !a.Func.SeesNulls
}

// groupFirst puts a grouping beneath one whose aggregates are all over the distinct values of an argument.
func (o *optimizer) groupFirst(n *plan.GroupBy, argument expr.Expr) {
	inner := &plan.GroupBy{Input: n.Input}
	for i, key := range n.Keys {
		c := key.Column
		if !key.Passes() {
			c = o.namer.NewColumn(c.Name, c.Of)
		}
		inner.Keys, n.Keys[i].Expr = append(inner.Keys, plan.Output{Column: c, Expr: key.Expr}), c
	}
	value := o.namer.NewColumn("value", argument.Type())
	inner.Keys, n.Input = append(inner.Keys, plan.Output{Column: value, Expr: argument}), inner
	for i, a := range n.Aggregates {
		n.Aggregates[i] = plan.Aggregate{Column: a.Column, Func: a.Func, Args: []expr.Expr{value}}
	}
}

// joinBranches computes each branch's aggregates over the shared input, and joins the results on the keys with NULL
// equal to NULL. Every branch sees all rows and so has every group, which makes an inner join right.
func (o *optimizer) joinBranches(n *plan.GroupBy, branches []*plan.GroupBy, arguments []expr.Expr) plan.Node {
	var read columnSet
	read.addReadBy(n)
	shared := slices.DeleteFunc(slices.Clone(n.Input.Columns()), func(c *expr.Column) bool { return !read.has(c) })
	with := &plan.With{Label: &plan.Label{Name: "rows"}, Shared: project(n.Input, shared)}
	if slices.ContainsFunc(n.Keys, plan.Output.Passes) {
		with.Shared = plan.Clone(with.Shared, o.namer) // the first branch is about to define that key
	}
	keys := n.Columns()[:len(n.Keys)]
	for i, branch := range branches {
		rows := o.reference(with.Label, shared)
		ownKeys := keys
		if i > 0 {
			ownKeys = o.newColumns(keys)
		}
		for k, key := range n.Keys {
			branch.Keys = append(branch.Keys, plan.Output{Column: ownKeys[k], Expr: key.Expr})
		}
		renamed := pairing(shared, rows.Out)
		branch.Input = rows
		renamed.applyTo(branch)
		if arguments[i] != nil {
			o.groupFirst(branch, renamed.apply(arguments[i]))
		}
		if i == 0 {
			with.Input = branch
		} else {
			with.Input = &plan.Join{Left: with.Input, Right: branch, On: expr.And(o.sameValues(keys, ownKeys)...)}
		}
	}
	return with
}
