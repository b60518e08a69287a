package bind

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/function/aggregate"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// This file applies collations. Wherever collated text would be compared, its key is compared instead, so the optimizer
// and the operators see only bytes. b.collates spares the plans that have met no collation a walk.

// collatedColumn resolves the type of a column that is defined with COLLATE.
func collatedColumn(t *ast.TypeName) column.Type {
	if t.Children != nil || typesByName[fold(t.Name)].Kind != column.KindVarchar {
		fail(t, "only a VARCHAR has a collation")
	}
	collated, err := function.CollatedType(t.Collation)
	check(t, err)
	return collated
}

// collatedItem binds the key of ORDER BY 1 COLLATE name, or returns nil for any other.
func (b *binder) collatedItem(e ast.Expr, sel *selection, place string) expr.Expr {
	if call, ok := e.(*ast.Call); ok && call.BuiltIn && call.Name == "collate" {
		if i := sel.ordinal(call.Args[0], place); i >= 0 {
			return b.call(e, "collate", b.again(sel.items[i].source, sel.items[i].value, &sel.env), b.expr(call.Args[1], &sel.env))
		}
	}
	return nil
}

// collatedType returns the type of e. That of a CASE or a coalesce has the collation of any of its results.
func collatedType(e expr.Expr) column.Type {
	t := e.Type()
	switch e.(type) {
	case *expr.Case, *expr.Coalesce, *expr.Tagged:
		for _, part := range e.Children() {
			if t.Kind == column.KindVarchar && !t.IsCollated() && part.Type().Kind == column.KindVarchar {
				t = collatedType(part)
			}
		}
	}
	return t
}

// isCollated reports whether e has a collation, of its own or by default.
func (b *binder) isCollated(e expr.Expr) bool {
	return collatedType(e).Contains(func(t column.Type) bool {
		return t.IsCollated() && t.Collation() != "binary" || t.Kind == column.KindVarchar && !t.IsCollated() && b.Settings.Collation != ""
	})
}

// collationKeys returns the keys of operands that are compared with each other, or the operands if none is collated.
// searched asks for keys in which parts can be searched for.
func (b *binder) collationKeys(at ast.Node, operands []expr.Expr, searched bool) []expr.Expr {
	common := column.Varchar
	for _, e := range operands {
		switch t := collatedType(e); {
		case t.IsNested() && b.isCollated(e):
			unsupported(at, "comparing collated text within a list, struct or map")
		case t.Kind != column.KindVarchar && t.Kind != column.KindNull: // the text is then read as that type
			return operands
		case t.IsCollated() && common.IsCollated() && t.Collation() != common.Collation():
			fail(at, "the collations %s and %s cannot be mixed; give both sides one with COLLATE", common.Collation(), t.Collation())
		case t.IsCollated():
			common = t
		}
	}
	if !common.IsCollated() && b.Settings.Collation != "" {
		common = column.Collated(b.Settings.Collation)
	}
	if !common.IsCollated() || common.Collation() == "binary" {
		return operands
	}
	key, err := function.CollationKey(common, searched)
	check(at, err)
	return mapped(operands, func(e expr.Expr) expr.Expr {
		return expr.Fold(&expr.Call{Func: key, Args: []expr.Expr{cast(at, e, column.Varchar)}})
	})
}

func (b *binder) collationKey(at ast.Node, e expr.Expr) expr.Expr {
	return b.collationKeys(at, []expr.Expr{e}, false)[0]
}

// The functions that compare their arguments, those that search in them, and those that would but cannot take keys.
var (
	comparing    = []string{"=", "==", "<>", "!=", "<", "<=", ">", ">=", "between", "is distinct from", "is not distinct from"}
	searching    = strings.Fields("~~ ~~* contains instr strpos position starts_with prefix")
	uncollatable = strings.Fields(`greatest least list_contains list_has array_contains array_has list_position list_indexof array_position array_indexof
		list_sort array_sort list_reverse_sort array_reverse_sort list_grade_up list_distinct array_distinct list_unique array_unique list_min list_max
		list_has_any list_has_all list_intersect && @>`)
)

// collatedArguments returns what a function is to be given in place of its arguments.
func (b *binder) collatedArguments(at ast.Node, name string, args []expr.Expr) []expr.Expr {
	b.collates = b.collates || name == "collate"
	switch {
	case !slices.ContainsFunc(args, b.isCollated):
	case slices.Contains(comparing, name):
		return b.collationKeys(at, args, false)
	case slices.Contains(searching, name):
		return b.collationKeys(at, args, true)
	case slices.Contains(uncollatable, name):
		unsupported(at, name+" of collated text")
	}
	return args
}

// collatedAggregate returns the aggregate, and the arguments, that heed the collations of a call's arguments.
func (b *binder) collatedAggregate(e *ast.Call, name string, args []expr.Expr) (string, []expr.Expr) {
	if !slices.ContainsFunc(args, b.isCollated) || b.custom(e) != (Custom{}) {
		return name, args
	}
	switch name {
	case "min", "max":
		return "arg_" + name, slices.Insert(args, 1, b.collationKey(e, args[0]))
	case "arg_min", "argmin", "min_by", "arg_max", "argmax", "max_by":
		if len(args) > 1 {
			args[1] = b.collationKey(e, args[1])
		}
	case "count", "approx_count_distinct":
		args[0] = b.collationKey(e, args[0])
	case "median", "quantile", "quantile_disc":
		unsupported(e, name+" of collated text")
	default:
		if e.Distinct {
			unsupported(e, "DISTINCT in "+name+" of collated text")
		}
	}
	return name, args
}

// collatePlan makes the nodes that sort, group and match do so by keys.
func (b *binder) collatePlan(at ast.Node, place *plan.Node) {
	for _, input := range (*place).Inputs() {
		b.collatePlan(at, input)
	}
	for _, e := range (*place).Exprs() {
		expr.Contains(*e, func(e expr.Expr) bool {
			if subquery, ok := e.(*plan.Subquery); ok {
				b.collatePlan(at, &subquery.Plan)
			}
			return false
		})
	}
	order := func(keys []plan.SortKey) {
		for i := range keys {
			keys[i].Expr = b.collationKey(at, keys[i].Expr)
		}
	}
	switch n := (*place).(type) {
	case *plan.Sort:
		order(n.Keys)
	case *plan.Window:
		n.Partition = mapped(n.Partition, func(e expr.Expr) expr.Expr { return b.collationKey(at, e) })
		order(n.Order)
		for _, call := range n.Calls {
			order(call.OrderBy)
		}
	case *plan.GroupBy:
		for _, a := range n.Aggregates {
			order(a.OrderBy)
		}
		*place = b.collateGroups(at, n)
	case *plan.Join:
		for i, key := range n.Keys {
			keys := b.collationKeys(at, []expr.Expr{key.Left, key.Right}, false)
			n.Keys[i].Left, n.Keys[i].Right = keys[0], keys[1]
		}
	case *plan.SetOp:
		if slices.ContainsFunc(expr.Columns(slices.Concat(n.Left.Columns(), n.Right.Columns())), b.isCollated) {
			unsupported(at, "INTERSECT or EXCEPT of collated text")
		}
	case *plan.Recursive:
		if n.Distinct && slices.ContainsFunc(expr.Columns(n.Out), b.isCollated) {
			unsupported(at, "a recursive UNION of collated text")
		}
	}
}

// collateGroups groups by the key of each collated value, and shows the group's first value in its place.
func (b *binder) collateGroups(at ast.Node, n *plan.GroupBy) plan.Node {
	columns := n.Columns()
	for i, output := range n.Keys {
		if !b.isCollated(output.Expr) {
			continue
		}
		first, err := aggregate.Resolve("any_value", []function.Arg{{Type: output.Expr.Type()}})
		check(at, err)
		key := b.collationKey(at, output.Expr)
		if plan.VolatileExpr(key) || expr.Contains(key, isSubquery) {
			unsupported(at, "grouping by collated text that has a subquery or a volatile function")
		}
		n.Keys[i], n.Aggregates = b.output("key", key), append(n.Aggregates, plan.Aggregate{Column: output.Column, Func: first, Args: []expr.Expr{output.Expr}})
	}
	if slices.Equal(columns, n.Columns()) {
		return n
	}
	return mapTo(n, expr.Columns(columns), columns)
}
