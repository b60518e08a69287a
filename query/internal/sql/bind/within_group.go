package bind

import (
	"cmp"
	"math"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// withinGroup turns f(p) WITHIN GROUP (ORDER BY x) into f(x, p ORDER BY x).
func withinGroup(e *ast.Call, name string) (*ast.Call, string) {
	plain := *e
	switch name {
	case "percentile_cont", "quantile_cont":
		name = "quantile_cont"
	case "percentile_disc", "quantile_disc":
		name = "quantile_disc"
	case "mode":
	default:
		return e, name
	}
	if len(e.OrderBy) != 1 {
		failAs(sqlstate.UndefinedFunction, e, "%s takes one key in WITHIN GROUP", e.Name)
	}
	plain.Args = append([]ast.Expr{e.OrderBy[0].Expr}, e.Args...)
	if len(e.Named) == 1 && fold(e.Named[0].Name.Name) == "quantile" {
		plain.Args, plain.Named = append(plain.Args, e.Named[0].Value), nil
	}
	return &plain, name
}

// orderedQuantile returns the arguments of an aggregate, with negative fractions for a quantile in descending order.
func (b *binder) orderedQuantile(e *ast.Call, name string, args []expr.Expr) []expr.Expr {
	if !slices.Contains([]string{"quantile", "quantile_cont", "quantile_disc"}, name) || len(args) != 2 || len(e.OrderBy) != 1 || !isConstant(args[1]) {
		return args
	}
	var ordered func(v column.Value) column.Value
	ordered = func(v column.Value) column.Value {
		switch {
		case v.IsNull():
			return v
		case v.Type.Kind == column.KindList:
			return column.NewNested(v.Type, mapped(v.Items(), ordered))
		case e.WithinGroup && v.Float() < 0:
			failAs(sqlstate.InvalidParameterValue, e.Args[1], "the fraction must be from 0 to 1, but is %s", v)
		case b.descends(e.OrderBy[0]):
			return column.NewFloat(v.Type, -cmp.Or(v.Float(), math.SmallestNonzeroFloat64)) // -0 would start from the least
		}
		return v
	}
	t := column.Double
	if args[1].Type().Kind == column.KindList {
		t = column.List(t)
	}
	return []expr.Expr{args[0], &expr.Literal{Value: ordered(b.valueAs(e.Args[1], args[1], t))}}
}
