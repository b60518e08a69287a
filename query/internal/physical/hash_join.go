package physical

import (
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
)

// A Join builds an index of its right side and streams the left past it. EXPLAIN names it after its algorithm:
//
//	AsofJoin        of the right rows that pass an inequality, only the nearest matches
//	HashJoin        it has keys, by which it indexes the right side
//	ScalarJoin      the right side has at most one row, whose values become constants
//	RangeJoin       it sorts the right side by an inequality, and searches it
//	NestedLoopJoin  it tries every pair
type Join struct {
	*plan.Join
	// NullAware marks an IN whose test has become the only key: a NULL there makes the mark unknown.
	NullAware bool
	// Scalar is set by the rule scalarJoin, Ranges by rangeJoin, and Nearest with it by asofJoin.
	Scalar, Ranges, Nearest bool
	// RuntimeFilter offers what the right side turns out to hold to the scans of the left.
	RuntimeFilter bool
}

func (n *Join) Logical() plan.Node { return n.Join }

func (n *Join) Describe(f *plan.Formatter) string {
	filter := flag(n.RuntimeFilter, "runtime filter")
	switch {
	case n.Nearest:
		return f.Renamed("AsofJoin", n.Join)
	case len(n.Keys) > 0:
		return f.Renamed("HashJoin", n.Join) + flag(n.NullAware, "null-aware") + flag(n.Ranges, "range search") + filter
	case n.Scalar && (n.Kind == plan.Single || atMostOneRow(n.Right)):
		return f.Renamed("ScalarJoin", n.Join) + filter
	case n.Ranges:
		return f.Renamed("RangeJoin", n.Join)
	}
	return f.Renamed("NestedLoopJoin", n.Join)
}

// hashJoin applies to a join that has keys, and to the mark join of an IN, whose test becomes the key.
func (p *planner) hashJoin(node plan.Node) plan.Node {
	join, ok := node.(*plan.Join)
	if !ok {
		return nil
	}
	if len(join.Keys) > 0 {
		return &Join{Join: join}
	}
	test, ok := join.Test.(*expr.Call)
	if !ok || join.On != nil || test.Func.Op != function.OpEqual {
		return nil
	}
	right := join.Right.Columns()
	for side, left := range test.Args {
		if other := test.Args[1-side]; !reads(left, right) && !readsOther(other, right) {
			join.Keys, join.Test = []plan.JoinKey{{Left: left, Right: other}}, nil
			return &Join{Join: join, NullAware: true}
		}
	}
	return nil
}
