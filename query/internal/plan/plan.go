// Package plan is the logical algebra that SQL and the Frame API both build.
//
// A plan is a tree of nodes, which the optimizer and then package physical change in place. Execution only reads it.
// Expressions name columns by id, and each id is defined by exactly one node. Map, Filter, Unnest,
// Subset, With and Union keep the order of their input rows.
package plan

import "github.com/cairn/cairn/query/internal/expr"

// A Node produces rows.
type Node interface {
	// Columns returns the output, which the caller must not change.
	Columns() []*expr.Column
	// Inputs returns where the node keeps its inputs, so that they can be replaced.
	Inputs() []*Node
	// Exprs returns where the node keeps its expressions, leaving out the absent ones.
	Exprs() []*expr.Expr
}

// A Physical is a node of package physical: one way to compute a logical node.
type Physical interface {
	Node
	// Logical returns the node that it implements, or itself if there is none.
	Logical() Node
	// Describe returns its line in EXPLAIN.
	Describe(*Formatter) string
}

// Logical returns what a node computes, however it does so.
func Logical(node Node) Node {
	if physical, ok := node.(Physical); ok {
		return physical.Logical()
	}
	return node
}

// An Output defines a column.
type Output struct {
	Column *expr.Column
	Expr   expr.Expr
}

// A SortKey is one part of an order.
type SortKey struct {
	Expr                   expr.Expr
	Descending, NullsFirst bool
}

// Walk visits a node and then everything beneath it, apart from subqueries.
func Walk(node Node, visit func(Node)) {
	visit(node)
	for _, input := range node.Inputs() {
		Walk(*input, visit)
	}
}

// slots gathers the places of a node's expressions.
type slots []*expr.Expr

func (s slots) add(places ...*expr.Expr) slots {
	for _, place := range places {
		if *place != nil {
			s = append(s, place)
		}
	}
	return s
}

func (s slots) list(exprs []expr.Expr) slots {
	for i := range exprs {
		s = s.add(&exprs[i])
	}
	return s
}

func (s slots) outputs(outputs []Output) slots {
	for i := range outputs {
		s = s.add(&outputs[i].Expr)
	}
	return s
}

func (s slots) order(keys []SortKey) slots {
	for i := range keys {
		s = s.add(&keys[i].Expr)
	}
	return s
}

func columnsOf(outputs []Output) []*expr.Column {
	columns := make([]*expr.Column, len(outputs))
	for i, output := range outputs {
		columns[i] = output.Column
	}
	return columns
}
