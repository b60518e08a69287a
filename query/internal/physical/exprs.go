package physical

import (
	"slices"

	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// changesWhenBound reports whether an expression depends on the values of one execution, such as parameters or the time.
func changesWhenBound(e expr.Expr) bool {
	return expr.Contains(e, func(e expr.Expr) bool {
		switch e := e.(type) {
		case *expr.Param:
			return true
		case *expr.Call:
			return e.Func.ReadsEnv || e.Func.Always != nil
		}
		return false
	})
}

func isColumn(e expr.Expr) bool {
	_, ok := e.(*expr.Column)
	return ok
}

func isComputed(e expr.Expr) bool { return !isColumn(e) }

func readsColumn(e expr.Expr) bool { return expr.Contains(e, isColumn) }

// reads reports whether e reads any of some columns.
func reads(e expr.Expr, columns []*expr.Column) bool {
	return expr.Contains(e, func(e expr.Expr) bool {
		c, ok := e.(*expr.Column)
		return ok && indexOf(columns, c) >= 0
	})
}

// readsOther reports whether e reads any but some columns.
func readsOther(e expr.Expr, columns []*expr.Column) bool {
	return expr.Contains(e, func(e expr.Expr) bool {
		c, ok := e.(*expr.Column)
		return ok && indexOf(columns, c) < 0
	})
}

func indexOf(columns []*expr.Column, c *expr.Column) int {
	return slices.IndexFunc(columns, func(other *expr.Column) bool { return other.ID == c.ID })
}

// present leaves out the places of absent expressions.
func present(places ...*expr.Expr) []*expr.Expr {
	return slices.DeleteFunc(places, func(place *expr.Expr) bool { return *place == nil })
}

func limitText(f *plan.Formatter, limit, offset expr.Expr) string {
	return plan.Clause(" limit ", f.Expr(limit)) + plan.Clause(" offset ", f.Expr(offset))
}

// flag returns a property of a node as EXPLAIN shows it, or nothing if it is not set.
func flag(set bool, name string) string {
	if !set {
		return ""
	}
	return " [" + name + "]"
}
