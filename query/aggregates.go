package query

import (
	"fmt"

	"github.com/cairn/cairn/query/internal/sql/ast"
)

// Count is the number of rows.
func Count() Expr { return Expr{node: &ast.Call{Name: "count", Star: true}, uses: usesAggregate} }

// Count is the number of values that are not NULL.
func (e Expr) Count() Expr { return Call("count", e) }

// Sum is the total of the values.
func (e Expr) Sum() Expr { return Call("sum", e) }

// Avg is the mean of the values.
func (e Expr) Avg() Expr { return Call("avg", e) }

// Min is the least value.
func (e Expr) Min() Expr { return Call("min", e) }

// Max is the greatest value.
func (e Expr) Max() Expr { return Call("max", e) }

// Median is the middle value.
func (e Expr) Median() Expr { return Call("median", e) }

// Stddev is the standard deviation of a sample.
func (e Expr) Stddev() Expr { return Call("stddev_samp", e) }

// Variance is the variance of a sample.
func (e Expr) Variance() Expr { return Call("var_samp", e) }

// First is the value in the first row.
func (e Expr) First() Expr { return Call("first", e) }

// Last is the value in the last row.
func (e Expr) Last() Expr { return Call("last", e) }

// ArgMin is the value in the row where by is least.
func (e Expr) ArgMin(by any) Expr { return Call("arg_min", e, by) }

// ArgMax is the value in the row where by is greatest.
func (e Expr) ArgMax(by any) Expr { return Call("arg_max", e, by) }

// StringAgg is the values joined into one text.
func (e Expr) StringAgg(separator any) Expr { return Call("string_agg", e, separator) }

// List is the values as a list.
func (e Expr) List() Expr { return Call("list", e) }

// CountDistinct is the number of different values that are not NULL.
func (e Expr) CountDistinct() Expr { return e.Count().Distinct() }

// Distinct makes an aggregate take each value once.
func (e Expr) Distinct() Expr {
	e.openCall("Distinct").Distinct = true
	return e
}

// Filter makes an aggregate take only the rows for which the condition is true.
func (e Expr) Filter(condition Expr) Expr {
	call := e.openCall("Filter")
	call.Filter = connect(ast.And, call.Filter, e.operand(condition))
	return e
}

// OrderBy makes an aggregate take its rows in an order.
func (e Expr) OrderBy(keys ...Expr) Expr {
	call := e.openCall("OrderBy")
	call.OrderBy = e.order(keys)
	return e
}

// openCall gives e a copy of its call, for a method to change.
func (e *Expr) openCall(method string) *ast.Call {
	var call ast.Call
	if before, ok := e.node.(*ast.Call); ok {
		call = *before
	} else {
		e.fail(fmt.Errorf("%s must follow an aggregate or window function, not %s", method, e))
	}
	e.node = &call
	return &call
}
