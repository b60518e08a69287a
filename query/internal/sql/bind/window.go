package bind

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

var windowFunctions = map[string]struct {
	kind        plan.WindowKind
	least, most int // arguments
}{
	"row_number": {plan.RowNumber, 0, 0}, "rank": {plan.Rank, 0, 0},
	"dense_rank": {plan.DenseRank, 0, 0}, "rank_dense": {plan.DenseRank, 0, 0},
	"percent_rank": {plan.PercentRank, 0, 0}, "cume_dist": {plan.CumeDist, 0, 0}, "ntile": {plan.Ntile, 1, 1},
	"lag": {plan.Lag, 1, 3}, "lead": {plan.Lead, 1, 3}, "nth_value": {plan.NthValue, 2, 2},
	"first_value": {plan.FirstValue, 1, 1}, "first": {plan.FirstValue, 1, 1},
	"last_value": {plan.LastValue, 1, 1}, "last": {plan.LastValue, 1, 1}, "fill": {plan.Fill, 1, 1},
}

var exclusions = map[string]plan.Exclusion{"CURRENT ROW": plan.ExcludeCurrentRow, "GROUP": plan.ExcludeGroup, "TIES": plan.ExcludeTies}

func (b *binder) windowCall(e *ast.Call, name string, en *env) expr.Expr {
	if !en.clause.windows {
		failAs(sqlstate.WindowingError, e, "a window function cannot be used in %s", en.clause.name)
	}
	sel, w := en.sel, new(plan.Window)
	spec := sel.windowOf(e.Over, len(sel.syntax.Windows))
	var call plan.WindowCall
	en.in(clause{name: "another window function", aggregates: true}, func() {
		call = b.windowFunction(e, name, en)
		w.Partition, w.Order = b.exprs(spec.PartitionBy, en), b.sortKeys(spec.OrderBy, en)
		call.Start, call.End = b.frame(spec, w, en)
		if spec.Frame != nil {
			call.Exclude = exclusions[spec.Frame.Exclude]
		}
		if call.Kind == plan.Fill {
			completeFill(e, &call, w.Order)
		}
	})
	sel.aggregateUses++

	w.Calls = []plan.WindowCall{call}
	return b.addVolatileOnce(sel, e, w, func() *expr.Column { return b.addWindowCall(sel, w, spec) })
}

// addWindowCall returns the column of the one call of w. Calls over one window share its sort and, if they name it,
// the random values in its keys.
func (b *binder) addWindowCall(sel *selection, w *plan.Window, spec ast.Window) *expr.Column {
	call := &w.Calls[0]
	for i, other := range sel.windows {
		written := sel.windowSyntax[i]
		samePartition := slices.EqualFunc(other.Partition, w.Partition, sameValue) || sameVolatileKeys(w.Partition, written.PartitionBy, spec.PartitionBy)
		keys := mapped(w.Order, func(key plan.SortKey) expr.Expr { return key.Expr })
		if !samePartition || !sameOrder(other.Order, w.Order) && !sameVolatileKeys(keys, written.OrderBy, spec.OrderBy) {
			continue
		}
		for i := 0; b.rebinding > 0 && i < len(other.Calls); i++ {
			if sameWindowCall(&other.Calls[i], call) {
				return other.Calls[i].Column
			}
		}
		other.Calls = append(other.Calls, *call)
		return call.Column
	}
	sel.windows, sel.windowSyntax = append(sel.windows, w), append(sel.windowSyntax, spec)
	return call.Column
}

// sameVolatileKeys reports whether some keys are volatile, and were bound from the very text of another window's.
func sameVolatileKeys[T comparable](keys []expr.Expr, a, b []T) bool {
	return slices.Equal(a, b) && slices.ContainsFunc(keys, plan.VolatileExpr)
}

// sameWindowCall recognises the repeats that an alias in QUALIFY or ORDER BY makes. Aggregates are left alone, since
// their functions may have taken constants into themselves.
func sameWindowCall(a, b *plan.WindowCall) bool {
	return a.Kind == b.Kind && a.Kind != plan.WindowAggregate && a.IgnoreNulls == b.IgnoreNulls && a.Exclude == b.Exclude &&
		slices.EqualFunc(a.Args, b.Args, sameValue) && sameOrder(a.OrderBy, b.OrderBy) &&
		a.Start.Kind == b.Start.Kind && sameValue(a.Start.Expr, b.Start.Expr) &&
		a.End.Kind == b.End.Kind && sameValue(a.End.Expr, b.End.Expr)
}

// windowOf completes a window from the one that it names, which is among the first n of the WINDOW clause.
func (sel *selection) windowOf(w *ast.Window, n int) ast.Window {
	if w.Base.Name == "" {
		return *w
	}
	names := nameList{names: mapped(sel.syntax.Windows[:n], func(w ast.NamedWindow) string { return w.Name.Name })}
	i := names.find(w.Base.Name)
	if i < 0 {
		failAs(sqlstate.UndefinedObject, w.Base, "there is no window %q%s", w.Base.Name, suggest(w.Base.Name, names.names))
	}
	base := sel.windowOf(sel.syntax.Windows[i].Window, i)
	if w.PartitionBy != nil || w.OrderBy != nil && base.OrderBy != nil || (w.Frame != nil || w.OrderBy != nil) && base.Frame != nil {
		failAs(sqlstate.WindowingError, w, "this window can only add an order or a frame that %q lacks", w.Base.Name)
	}
	if w.OrderBy != nil {
		base.OrderBy = w.OrderBy
	}
	if w.Frame != nil {
		base.Frame = w.Frame
	}
	return base
}

// windowFunction binds the call before OVER: an aggregate, or one of windowFunctions. lag and lead always get all three
// arguments, with an offset of 1 and a default of NULL unless given.
func (b *binder) windowFunction(e *ast.Call, name string, en *env) plan.WindowCall {
	f, builtin := windowFunctions[name]
	call := plan.WindowCall{Kind: f.kind, IgnoreNulls: e.IgnoreNulls}
	if e.IgnoreNulls && (f.kind < plan.Lag || f.kind == plan.Fill) {
		fail(e, "%s does not take IGNORE NULLS", name)
	}
	if !builtin {
		call.Aggregate = b.aggregate(e, name, en)
		call.Column = b.namer.NewColumn(name, call.Func.Result)
		return call
	}
	switch {
	case e.Distinct || e.Filter != nil:
		unsupported(e, "DISTINCT or FILTER in the window function "+name)
	case e.OrderBy != nil && f.kind == plan.DenseRank:
		unsupported(e, "ORDER BY in "+name)
	case e.OrderBy != nil && e.IgnoreNulls && (f.kind == plan.Lag || f.kind == plan.Lead):
		unsupported(e, "ORDER BY together with IGNORE NULLS in "+name)
	}
	call.OrderBy = b.sortKeys(e.OrderBy, en)
	wantArguments(e, f.least, f.most)
	args, result := b.exprs(e.Args, en), column.BigInt
	if f.kind >= plan.Lag {
		result = args[0].Type()
	}
	switch f.kind {
	case plan.PercentRank, plan.CumeDist:
		result = column.Double
	case plan.Ntile, plan.NthValue:
		args[len(args)-1] = cast(e, args[len(args)-1], column.BigInt)
	case plan.Lag, plan.Lead:
		args = append(args, []expr.Expr{bigint(1), null(result)}[len(args)-1:]...)
		args[1], args[2] = cast(e, args[1], column.BigInt), cast(e, args[2], result)
	default:
	}
	call.Args, call.Column = args, b.namer.NewColumn(name, result)
	return call
}

// completeFill gives fill the key to interpolate along, and the whole partition.
func completeFill(e *ast.Call, call *plan.WindowCall, order []plan.SortKey) {
	if call.OrderBy != nil {
		order = call.OrderBy
	}
	switch {
	case len(order) != 1:
		failAs(sqlstate.WindowingError, e, "fill needs exactly one ORDER BY key")
	case call.Exclude != plan.ExcludeNothing:
		unsupported(e, "EXCLUDE with fill")
	case plan.VolatileExpr(order[0].Expr):
		unsupported(e, "fill along a key that changes each time it is computed")
	}
	call.Args = append(call.Args, order[0].Expr)
	call.Start, call.End = plan.FrameBound{Kind: plan.Unbounded}, plan.FrameBound{Kind: plan.Unbounded}
	for _, arg := range call.Args {
		if t := arg.Type(); !t.IsNumeric() && !t.IsMoment() {
			failAs(sqlstate.DatatypeMismatch, e, "the value and the key of fill must be numbers, dates or times, and not %s", t)
		}
	}
}

func (b *binder) frame(spec ast.Window, w *plan.Window, en *env) (start, end plan.FrameBound) {
	f := spec.Frame
	switch {
	case f == nil:
		return plan.FrameBound{Kind: plan.Unbounded}, plan.FrameBound{Kind: plan.Peers}
	case f.Start.Kind == ast.UnboundedFollowing || f.End.Kind == ast.UnboundedPreceding:
		failAs(sqlstate.WindowingError, f, "this frame ends before it starts")
	}
	start, end = b.frameBound(spec, f.Start, en), b.frameBound(spec, f.End, en)
	if start.Kind != plan.AtValue && end.Kind != plan.AtValue {
		return start, end
	}
	// A bound can be finer than the key, as a DATE less an hour is. The key then takes the finer type.
	places := slices.DeleteFunc([]*expr.Expr{&w.Order[0].Expr, &start.Expr, &end.Expr}, func(e *expr.Expr) bool { return *e == nil })
	for i, e := range unify(f, mapped(places, func(e *expr.Expr) expr.Expr { return *e })...) {
		*places[i] = e
	}
	return start, end
}

// frameBound binds one end of a window frame. ROWS and GROUPS keep their offset; a RANGE offset becomes the value of
// the order key at that end. CURRENT ROW takes in the row's peers, except under ROWS.
func (b *binder) frameBound(spec ast.Window, bound ast.Bound, en *env) plan.FrameBound {
	unit := spec.Frame.Unit
	switch {
	case bound.Kind == ast.UnboundedPreceding || bound.Kind == ast.UnboundedFollowing:
		return plan.FrameBound{Kind: plan.Unbounded}
	case bound.Kind == ast.CurrentRow && unit == ast.Rows:
		return plan.FrameBound{Kind: plan.RowsPreceding, Expr: bigint(0)}
	case bound.Kind == ast.CurrentRow:
		return plan.FrameBound{Kind: plan.Peers}
	}
	offset := b.expr(bound.Offset, en)
	if isNegative(offset) {
		failAs(sqlstate.InvalidParameterValue, bound.Offset, "the offset of a frame cannot be negative")
	}
	if unit == ast.Range {
		return plan.FrameBound{Kind: plan.AtValue, Expr: b.rangeBound(spec, bound, offset, en)}
	}
	kind, following := plan.RowsPreceding, plan.RowsFollowing
	if unit == ast.Groups {
		kind, following = plan.GroupsPreceding, plan.GroupsFollowing
	}
	if bound.Kind == ast.Following {
		kind = following
	}
	return plan.FrameBound{Kind: kind, Expr: cast(bound.Offset, offset, column.BigInt)}
}

func isNegative(e expr.Expr) bool {
	literal, ok := e.(*expr.Literal)
	if !ok || !literal.Type().IsNumeric() {
		return false
	}
	if literal.Type().Class() == column.ClassFloat {
		return literal.Value.Float() < 0
	}
	return literal.Value.Wide().Hi < 0
}

// rangeBound returns the value of the order key at one end of a RANGE frame.
func (b *binder) rangeBound(spec ast.Window, bound ast.Bound, offset expr.Expr, en *env) expr.Expr {
	if len(spec.OrderBy) != 1 {
		failAs(sqlstate.WindowingError, spec.Frame, "a RANGE frame with an offset needs exactly one ORDER BY key")
	}
	key := b.expr(spec.OrderBy[0].Expr, en)
	if plan.VolatileExpr(key) {
		unsupported(spec.Frame, "a RANGE frame over a key that changes each time it is computed")
	}
	// A bound may lie outside the range of the key's own type.
	if t := key.Type(); t.Kind == column.KindUBigInt {
		key = cast(spec.Frame, key, column.HugeInt)
	} else if t.IsInteger() && t.Class() == column.ClassInt {
		key = cast(spec.Frame, key, column.BigInt)
	} else if !t.IsNumeric() && offset.Type().Kind == column.KindVarchar {
		offset = cast(bound.Offset, offset, column.Interval)
	}
	if (bound.Kind == ast.Preceding) == b.descends(spec.OrderBy[0]) {
		return b.call(bound.Offset, "+", key, offset)
	}
	return b.call(bound.Offset, "-", key, offset)
}
