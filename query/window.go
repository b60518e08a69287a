package query

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/function/aggregate"
	"github.com/cairn/cairn/query/internal/sql/ast"
	"github.com/cairn/cairn/query/internal/sql/bind"
)

// A Window says which rows a window function sees, and in what order. The zero Window is all rows.
type Window struct {
	partition, order []Expr
	unit             ast.FrameUnit
	start, end       Bound
}

// PartitionBy is the window of the rows that have the same keys as the current one.
func PartitionBy(keys ...Expr) Window { return Window{partition: slices.Clone(keys)} }

// OrderBy is the window of all rows, in an order.
func OrderBy(keys ...Expr) Window { return Window{}.OrderBy(keys...) }

// OrderBy orders the window. Unless Rows or Range follows, an aggregate then sees the rows up to
// the last that ties with the current one.
func (w Window) OrderBy(keys ...Expr) Window {
	w.order = slices.Clone(keys)
	return w
}

// Rows narrows the window to the rows between two bounds, whose distances count rows.
func (w Window) Rows(start, end Bound) Window {
	w.unit, w.start, w.end = ast.Rows, start, end
	return w
}

// Range narrows the window to the rows between two bounds, whose distances are in the order's value.
func (w Window) Range(start, end Bound) Window {
	w.unit, w.start, w.end = ast.Range, start, end
	return w
}

// A Bound is one end, included, of the rows of a Window.
type Bound struct {
	kind     ast.BoundKind
	distance Expr
}

// Unbounded is the first row of the partition as a start, and its last as an end.
func Unbounded() Bound { return Bound{} }

// CurrentRow is the current row; in a Range, with the rows that tie with it.
func CurrentRow() Bound { return Bound{kind: ast.CurrentRow} }

// Preceding lies that far before the current row.
func Preceding(distance any) Bound { return Bound{ast.Preceding, Lit(distance)} }

// Following lies that far after the current row.
func Following(distance any) Bound { return Bound{ast.Following, Lit(distance)} }

func (b Bound) within(t *buildState, unbounded ast.BoundKind) ast.Bound {
	switch b.kind {
	case ast.UnboundedPreceding:
		return ast.Bound{Kind: unbounded}
	case ast.CurrentRow:
		return ast.Bound{Kind: b.kind}
	}
	return ast.Bound{Kind: b.kind, Offset: b.distance.within(t)}
}

// Over computes an aggregate or window function for each row, over that row's window.
func (e Expr) Over(w Window) Expr {
	call := e.openCall("Over")
	call.Over = &ast.Window{PartitionBy: e.exprs(w.partition), OrderBy: e.order(w.order)}
	if w.unit != "" {
		start, end := w.start.within(&e.buildState, ast.UnboundedPreceding), w.end.within(&e.buildState, ast.UnboundedFollowing)
		call.Over.Frame = &ast.Frame{Unit: w.unit, Start: start, End: end}
	}
	e.uses = e.uses&^usesAggregate | usesWindow
	if len(w.order) == 0 && (w.unit != "" || dependsOnOrder(call.Name)) {
		e.uses |= usesRowOrder
	}
	return e
}

// dependsOnOrder reports whether a function over a whole partition can tell the order of its rows.
func dependsOnOrder(name string) bool {
	name = strings.ToLower(name)
	f, err := aggregate.Resolve(name, []function.Arg{{Type: column.Varchar}})
	return !aggregate.Exists(name) || !bind.IsReserved(name) || err == nil && f.Ordered
}

// IgnoreNulls makes Lag, Lead, FirstValue, LastValue or NthValue skip the rows where the value is NULL.
func (e Expr) IgnoreNulls() Expr {
	e.openCall("IgnoreNulls").IgnoreNulls = true
	return e
}

// RowNumber counts the rows of the window from 1. It needs Over, as all ranking functions do.
func RowNumber() Expr { return Call("row_number") }

// Rank is the RowNumber of the first row that ties with the current one.
func Rank() Expr { return Call("rank") }

// DenseRank is Rank without gaps.
func DenseRank() Expr { return Call("dense_rank") }

// PercentRank is Rank on a scale from 0 to 1.
func PercentRank() Expr { return Call("percent_rank") }

// CumeDist is the fraction of the window's rows that come before the current one or tie with it.
func CumeDist() Expr { return Call("cume_dist") }

// Ntile cuts the window into that many even parts, and numbers them from 1.
func Ntile(parts int) Expr { return Call("ntile", parts) }

// Lag is the value that many rows before the current one, or NULL. It needs Over.
func (e Expr) Lag(rows int) Expr { return Call("lag", e, rows) }

// Lead is the value that many rows after the current one, or NULL. It needs Over.
func (e Expr) Lead(rows int) Expr { return Call("lead", e, rows) }

// FirstValue is the value in the window's first row. It needs Over.
func (e Expr) FirstValue() Expr { return Call("first_value", e) }

// LastValue is the value in the window's last row. It needs Over.
func (e Expr) LastValue() Expr { return Call("last_value", e) }

// Fill is the value or, where that is NULL, one interpolated along the window's one order key. It needs Over.
func (e Expr) Fill() Expr { return Call("fill", e) }

// NthValue is the value in the window's nth row, counting from 1. It needs Over.
func (e Expr) NthValue(n int) Expr { return Call("nth_value", e, n) }
