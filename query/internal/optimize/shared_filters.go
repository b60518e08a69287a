package optimize

import (
	"slices"

	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// maxSharedFilters bounds the alternatives of the filter on one shared column, each of which every row may be tested by.
const maxSharedFilters = 16

// filterSharedRows keeps a shared subquery from computing rows that none of its references wants. If each of them
// restricts a column, the OR of those restrictions is pushed into the subquery. The references keep their own filters.
func (o *optimizer) filterSharedRows(node plan.Node) plan.Node {
	with, ok := node.(*plan.With)
	if !ok || hasVolatile(with.Shared) {
		return node
	}
	var filters []*plan.Filter
	references := 0
	plan.Walk(with.Input, func(node plan.Node) {
		if f, ok := node.(*plan.Filter); ok && reads(f.Input, with.Label) {
			filters = append(filters, f)
		} else if reads(node, with.Label) {
			references++
		}
	})
	if references == 0 || len(filters) < references {
		return node
	}
	var terms []expr.Expr
	columns := with.Shared.Columns()
	for field, c := range columns {
		if term := wantedOf(filters, field, c); term != nil {
			terms = append(terms, o.simplify(term))
		}
	}
	if terms != nil {
		with.Shared = project(o.push(with.Shared, terms), columns)
	}
	return with
}

func reads(node plan.Node, label *plan.Label) bool {
	reference, ok := node.(*plan.Reference)
	return ok && reference.Label == label
}

// wantedOf returns what the filters on references ask of one field, as a condition on the column that it stands for.
// That is nil if one of them asks nothing.
func wantedOf(filters []*plan.Filter, field int, shared *expr.Column) expr.Expr {
	var alternatives []expr.Expr
	for _, f := range filters {
		reference := f.Input.(*plan.Reference)
		position := slices.Index(reference.Fields, field)
		if position < 0 {
			return nil
		}
		own := reference.Out[position : position+1]
		terms := slices.DeleteFunc(expr.Conjuncts(f.Predicate), func(term expr.Expr) bool {
			return setOf(own).reach(term) != inside || fallibleOrVolatile(term)
		})
		if len(terms) == 0 {
			return nil
		}
		alternatives = append(alternatives, substitution{own[0].ID: shared}.apply(expr.And(terms...)))
	}
	if alternatives = withoutRepeats(alternatives); len(alternatives) > maxSharedFilters {
		return nil
	}
	return anyOf(alternatives)
}
