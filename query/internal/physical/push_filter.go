package physical

import (
	"slices"

	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// pushFilter moves terms of a filter into the scan beneath it, which holds them against zone maps and
// tests them on encoded values.
//
// A term may become pushable only when it is bound, as `day > ?::DATE` does once the cast is done. Then the scan
// takes the whole predicate, so that the terms which are left still run in the order in which they were written.
func (p *planner) pushFilter(node plan.Node) plan.Node {
	filter, ok := node.(*plan.Filter)
	if !ok {
		return nil
	}
	scan, ok := filter.Input.(*Scan)
	if !ok || scan.Filter != nil {
		return nil
	}
	pushed, rest := SplitFilter(scan.Read, filter.Predicate)
	switch {
	case len(rest) == 0 || slices.ContainsFunc(rest, changesWhenBound):
		scan.Filter = filter.Predicate
		return scan
	case len(pushed) == 0:
		return nil
	}
	scan.Filter, filter.Predicate = expr.And(pushed...), expr.And(rest...)
	return filter
}

// SplitFilter returns the terms of a predicate that a source can apply, and the rest.
func SplitFilter(read *plan.Read, predicate expr.Expr) (pushed, rest []expr.Expr) {
	terms := expr.Conjuncts(predicate)
	pushed = terms[:0]
	for _, term := range terms {
		if pushable(read, term) {
			pushed = append(pushed, term)
		} else {
			rest = append(rest, term)
		}
	}
	return pushed, rest
}

// pushable reports whether a source can apply a term. It tests stored columns, on any rows and in any order.
func pushable(read *plan.Read, term expr.Expr) bool {
	rowID := slices.Index(read.Fields, catalog.RowID)
	return readsColumn(term) && !expr.Fallible(term) && !expr.Volatile(term) && (rowID < 0 || !reads(term, read.Out[rowID:rowID+1]))
}
