package pipeline

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
)

// A RuntimeFilter is a test on one column that an operator learns while it runs, and offers to the scans beneath it:
// the keys of a join's build side, or the cutoff of a top-N. Rows that fail it would be dropped anyway, so a scan may
// ignore it.
type RuntimeFilter struct {
	Column expr.ColumnID
	// Filter has no Columns yet.
	Filter column.Filter
	// NewUnorderedMatcher, which only a cutoff has, serves rows that are in no particular order. It may drop ties too.
	NewUnorderedMatcher func() (column.Matcher, error)
}

// Redirect passes filters down through an operator. from returns the input column that has the values of an output
// column, or nil if there is none, which drops the filter.
func Redirect(filters []RuntimeFilter, from func(expr.ColumnID) *expr.Column) (redirected []RuntimeFilter) {
	for _, f := range filters {
		if c := from(f.Column); c != nil {
			f.Column = c.ID
			redirected = append(redirected, f)
		}
	}
	return redirected
}

// Among returns the mapping, for Redirect, of an operator that passes some columns on unchanged.
func Among(columns []*expr.Column) func(expr.ColumnID) *expr.Column {
	return func(id expr.ColumnID) *expr.Column {
		if i := IndexOf(columns, id); i >= 0 {
			return columns[i]
		}
		return nil
	}
}
