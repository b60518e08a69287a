package pipeline

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
)

// A RuntimeFilter is a test on one column that an operator above offers to the scans beneath it: the
// keys of a join, or the worst row of a top-N. Rows that fail it would be dropped anyway.
type RuntimeFilter struct {
	Column expr.ColumnID
	// Filter has no Columns yet.
	Filter column.Filter
}

// Redirect returns the filters on columns that `from` maps to an input's.
func Redirect(filters []RuntimeFilter, from func(expr.ColumnID) *expr.Column) (redirected []RuntimeFilter) {
	for _, f := range filters {
		if c := from(f.Column); c != nil {
			redirected = append(redirected, RuntimeFilter{c.ID, f.Filter})
		}
	}
	return redirected
}

// Among maps the ids of some columns to themselves.
func Among(columns []*expr.Column) func(expr.ColumnID) *expr.Column {
	return func(id expr.ColumnID) *expr.Column {
		if i := IndexOf(columns, id); i >= 0 {
			return columns[i]
		}
		return nil
	}
}
