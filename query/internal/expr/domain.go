package expr

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/function"
)

// DomainOf is range analysis, for zone maps and selectivity. It returns the one column that a bound predicate
// restricts, or nil, and a set that has every value of it for which the predicate is true. If exact, the set has no
// others.
func DomainOf(e Expr) (c *Column, d *column.Domain, exact bool) {
	found := confine(e, true)
	return found.column, found.domain, found.exact
}

// A confinement is the result of DomainOf. The zero value says nothing.
type confinement struct {
	column *Column
	domain *column.Domain
	exact  bool
}

// confine finds the values of a column for which e equals want. Asking for false is how NOT is pushed down.
func confine(e Expr, want bool) confinement {
	switch e := e.(type) {
	case *Column:
		return through(e, valueSet(column.NewBool(want)), true)
	case *Logic:
		return confineLogic(e, want)
	case *In:
		if values, ok := literalValues(e.Args[1:]); ok && want {
			return through(e.Args[0], valueSet(values...), true)
		}
	case *Call:
		return confineCall(e, want)
	}
	return confinement{}
}

// confineLogic intersects the domains of terms that must all hold, and unites those of which one must; by De Morgan's
// laws that depends on want too. An intersection may leave out a term that says nothing about the column, and is then
// inexact. A union may not.
func confineLogic(e *Logic, want bool) (all confinement) {
	union, exact, terms := e.Or == want, true, e.Terms
	if half := len(terms) / 2; union && half > 1 { // one by one, each term would copy the values of all before it
		terms = []Expr{&Logic{Or: e.Or, Terms: terms[:half]}, &Logic{Or: e.Or, Terms: terms[half:]}}
	}
	for _, term := range terms {
		next := confine(term, want)
		switch {
		case next.column == nil || all.column != nil && all.column.ID != next.column.ID:
			if union {
				return confinement{}
			}
			exact = false
		case all.column == nil:
			all = next
		case union:
			d, tight := unite(all.domain, next.domain)
			all.domain, exact = d, exact && tight && next.exact
		default:
			all.domain, exact = Intersect(all.domain, next.domain), exact && next.exact
		}
	}
	all.exact = all.exact && exact
	return all
}

var opposites = [...]function.Op{
	function.OpEqual: function.OpNotEqual, function.OpNotEqual: function.OpEqual,
	function.OpLess: function.OpGreaterOrEqual, function.OpGreaterOrEqual: function.OpLess,
	function.OpGreater: function.OpLessOrEqual, function.OpLessOrEqual: function.OpGreater,
	function.OpNotDistinct: function.OpDistinct, function.OpDistinct: function.OpNotDistinct,
}

// confineCall finds the domain for NOT, a test for NULL, a comparison with a literal, or a function that needs a
// prefix, such as LIKE 'a%'.
func confineCall(e *Call, want bool) confinement {
	op := e.Func.Op
	switch {
	case op == function.OpNot:
		return confine(e.Args[0], !want)
	case op == function.OpIsNull || op == function.OpIsNotNull:
		null := (op == function.OpIsNull) == want
		return through(e.Args[0], &column.Domain{Null: null, OnlyNull: null}, true)
	case op.IsComparison() || op == function.OpNotDistinct || op == function.OpDistinct:
		if !want {
			op = opposites[op]
		}
		if literal, ok := e.Args[1].(*Literal); ok {
			return confineComparison(e.Args[0], op, literal.Value)
		}
		if literal, ok := e.Args[0].(*Literal); ok {
			return confineComparison(e.Args[1], op.Mirror(), literal.Value)
		}
	case want && len(e.Args) > 1:
		if others, ok := literalValues(e.Args[1:]); ok {
			prefix, extent := e.Func.Prefix(others)
			return confinePrefix(e.Args[0], prefix, extent)
		}
	}
	return confinement{}
}

func confineComparison(operand Expr, op function.Op, v column.Value) confinement {
	switch {
	case op == function.OpDistinct && !v.IsNull():
		return confinement{}
	case op == function.OpDistinct, op == function.OpNotEqual && !v.IsNull():
		return through(operand, &column.Domain{}, v.IsNull())
	case v.IsNull():
		return through(operand, &column.Domain{Null: op == function.OpNotDistinct, OnlyNull: true}, true)
	case op == function.OpLess || op == function.OpLessOrEqual:
		return through(operand, &column.Domain{Max: v, MaxOpen: op == function.OpLess}, true)
	case op == function.OpGreater || op == function.OpGreaterOrEqual:
		return through(operand, &column.Domain{Min: v, MinOpen: op == function.OpGreater}, true)
	}
	return through(operand, valueSet(v), true)
}

func confinePrefix(operand Expr, prefix string, extent function.Extent) confinement {
	first := column.NewText(operand.Type(), prefix)
	switch {
	case extent == function.Entire:
		return through(operand, valueSet(first), true)
	case prefix == "":
		return confinement{}
	}
	after := []byte(prefix)
	after[len(after)-1]++ // no byte of UTF-8 is 0xff
	return through(operand, &column.Domain{Min: first, Max: column.NewText(first.Type, string(after)), MaxOpen: true}, extent == function.Sufficient)
}

// valueSet returns the domain of those values that are not NULL. It reorders them.
func valueSet(values ...column.Value) *column.Domain {
	values = slices.DeleteFunc(values, column.Value.IsNull)
	if len(values) == 0 {
		return &column.Domain{OnlyNull: true}
	}
	slices.SortFunc(values, column.Compare)
	values = slices.CompactFunc(values, func(a, b column.Value) bool { return column.Compare(a, b) == 0 })
	return &column.Domain{Min: values[0], Max: values[len(values)-1], Values: values}
}

// through turns a domain of an expression into one of the column within it.
func through(e Expr, d *column.Domain, exact bool) confinement {
	switch e := e.(type) {
	case *Column:
		return confinement{e, d, exact}
	case *Call:
		// One range cannot hold the values that a function turns into NULL beside those that it does not.
		if inverse, ok := newInverse(e); ok && (!d.Null || !inverse.finite) {
			if inner, tight := inverse.of(d); inverse.err == nil {
				return through(inverse.operand, inner, exact && tight)
			}
		}
	}
	return confinement{}
}

// monotonicOperand returns the position of the one argument of a monotonic call that is no literal, or -1.
func monotonicOperand(e *Call) int {
	f := e.Func
	varying := slices.IndexFunc(e.Args, func(e Expr) bool { return !is[*Literal](e) })
	if !f.Ascending || f.Fallible || f.ReadsEnv || f.SeesNulls || varying < 0 || f.Params[varying].Class() >= column.ClassInterval {
		return -1
	}
	for i, arg := range e.Args {
		if literal, ok := arg.(*Literal); i != varying && (!ok || literal.Value.IsNull()) {
			return -1
		}
	}
	return varying
}

// MonotonicChain takes f(g(x)) apart into the monotonic calls, outermost first, and their operand x.
func MonotonicChain(e Expr) (calls []*Call, operand Expr) {
	for {
		call, ok := e.(*Call)
		if !ok || monotonicOperand(call) < 0 {
			return calls, e
		}
		calls, e = append(calls, call), call.Args[monotonicOperand(call)]
	}
}

// An inverse finds, by binary search, the values of an integer for which a monotonic function of it lies in a domain.
// That turns year(d) = 2024 into a range of d. The function may be several calls, if those between are not on integers.
type inverse struct {
	operand Expr
	value   *column.Vector
	// steps are the calls, innermost first.
	steps []inverseStep
	err   error
	// finite says that the call gives NULL for the infinities, and ascends between them.
	finite bool
}

type inverseStep struct {
	invoker *function.Invoker
	args    []*column.Vector
	varying int
}

func newInverse(e *Call) (*inverse, bool) {
	calls, _ := MonotonicChain(e)
	inv := new(inverse)
	for _, call := range calls {
		step := inverseStep{varying: monotonicOperand(call), args: make([]*column.Vector, len(call.Args))}
		step.invoker = call.Func.NewInvoker(^function.Fixed(1<<step.varying), nil)
		for i, arg := range call.Args {
			step.args[i] = column.NewVector(arg.Type(), 1)
			if i != step.varying {
				step.args[i].ResetConstant(arg.(*Literal).Value, 1)
			}
		}
		inv.steps, inv.operand, inv.value = slices.Insert(inv.steps, 0, step), call.Args[step.varying], step.args[step.varying]
		if t := inv.operand.Type(); t.Class() == column.ClassInt {
			inv.finite = call.Func.NullAtInfinity() && t.HasInfinity()
			return inv, true
		}
	}
	return nil, false
}

func (inv *inverse) at(n int64) column.Value {
	v := inv.value
	column.Values[int64](v)[0] = n
	for _, step := range inv.steps {
		var err error
		step.args[step.varying] = v
		if v, err = step.invoker.Eval(step.args, 1, nil); err != nil {
			inv.err = err
			return column.Value{}
		}
	}
	return v.Value(0)
}

// first returns the least argument whose result is at least bound, or above it if strictly.
func (inv *inverse) first(bound column.Value, strictly bool) (n int64, ok bool) {
	reaches := func(n int64) bool {
		order := column.Compare(inv.at(n), bound)
		return order > 0 || order == 0 && !strictly
	}
	t := inv.operand.Type()
	least, greatest := t.Range()
	lo, hi := int64(least.Lo), int64(greatest.Lo)
	if inv.finite {
		lo, hi = 1-t.Infinity(), t.Infinity()-1
	}
	if !reaches(hi) {
		return 0, false
	}
	for lo < hi {
		if middle := lo + int64(uint64(hi-lo)/2); reaches(middle) {
			hi = middle
		} else {
			lo = middle + 1
		}
	}
	return lo, true
}

func (inv *inverse) of(d *column.Domain) (inner *column.Domain, exact bool) {
	t := inv.operand.Type()
	inner = &column.Domain{Null: d.Null, OnlyNull: d.OnlyNull}
	if inv.finite {
		inner.Min, inner.Max = column.NewInt(t, 1-t.Infinity()), column.NewInt(t, t.Infinity()-1)
	}
	if !d.OnlyNull && !d.Min.IsNull() {
		n, ok := inv.first(d.Min, d.MinOpen)
		inner.Min, inner.OnlyNull = column.NewInt(t, n), !ok
	}
	if !d.OnlyNull && !d.Max.IsNull() {
		if n, ok := inv.first(d.Max, !d.MaxOpen); ok {
			inner.Max, inner.MaxOpen = column.NewInt(t, n), true
		}
	}
	return normalized(inner), len(d.Values) <= 1
}

// normalized gives a range that has no value the usual form.
func normalized(d *column.Domain) *column.Domain {
	empty := d.OnlyNull
	if !d.Min.IsNull() && !d.Max.IsNull() {
		order := column.Compare(d.Min, d.Max)
		empty = empty || order > 0 || order == 0 && (d.MinOpen || d.MaxOpen)
	}
	if empty {
		return &column.Domain{Null: d.Null, OnlyNull: true}
	}
	return d
}

func has(d *column.Domain, v column.Value) bool {
	return d.Overlap(column.Stats{Min: v, Max: v, NoNulls: true}) == column.OverlapAll
}

// startsBefore reports whether a's lower bound lets in a value that b's does not.
func startsBefore(a, b *column.Domain) bool {
	if a.Min.IsNull() || b.Min.IsNull() {
		return !b.Min.IsNull()
	}
	order := column.Compare(a.Min, b.Min)
	return order < 0 || order == 0 && b.MinOpen && !a.MinOpen
}

// endsAfter is startsBefore for the upper bounds.
func endsAfter(a, b *column.Domain) bool {
	if a.Max.IsNull() || b.Max.IsNull() {
		return !b.Max.IsNull()
	}
	order := column.Compare(a.Max, b.Max)
	return order > 0 || order == 0 && b.MaxOpen && !a.MaxOpen
}

// Intersect returns the values that are in both domains. A nil domain has all values.
func Intersect(a, b *column.Domain) *column.Domain {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	case a.Values == nil:
		a, b = b, a
	}
	d := *a
	if a.Values != nil {
		d = *valueSet(slices.DeleteFunc(slices.Clone(a.Values), func(v column.Value) bool { return !has(b, v) })...)
	} else {
		if startsBefore(a, b) {
			d.Min, d.MinOpen = b.Min, b.MinOpen
		}
		if endsAfter(a, b) {
			d.Max, d.MaxOpen = b.Max, b.MaxOpen
		}
	}
	d.Null, d.OnlyNull = a.Null && b.Null, d.OnlyNull || a.OnlyNull || b.OnlyNull
	return normalized(&d)
}

// unite returns a domain with the values of both, and whether it has no others.
func unite(a, b *column.Domain) (united *column.Domain, exact bool) {
	if a.OnlyNull {
		a, b = b, a
	}
	d := *a
	switch {
	case b.OnlyNull:
		exact = true
	case a.Values != nil && b.Values != nil:
		d, exact = *valueSet(slices.Concat(a.Values, b.Values)...), true
	default:
		if startsBefore(b, a) {
			d.Min, d.MinOpen = b.Min, b.MinOpen
		}
		if endsAfter(b, a) {
			d.Max, d.MaxOpen = b.Max, b.MaxOpen
		}
		d.Values, exact = nil, a.Values == nil && b.Values == nil && !Intersect(a, b).OnlyNull
	}
	d.Null = a.Null || b.Null
	return &d, exact
}
