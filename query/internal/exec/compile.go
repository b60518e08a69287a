package exec

import (
	"fmt"

	"github.com/cairn/cairn/query/internal/exec/dml"
	"github.com/cairn/cairn/query/internal/exec/hashagg"
	"github.com/cairn/cairn/query/internal/exec/hashjoin"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/exec/scan"
	"github.com/cairn/cairn/query/internal/exec/setop"
	"github.com/cairn/cairn/query/internal/exec/sort"
	"github.com/cairn/cairn/query/internal/exec/spill"
	"github.com/cairn/cairn/query/internal/exec/unnest"
	"github.com/cairn/cairn/query/internal/exec/window"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/physical"
	"github.com/cairn/cairn/query/internal/plan"
)

// A compiler turns the nodes of one statement into operators.
type compiler struct {
	*pipeline.Execution
	maxRounds int
	shared    setop.Labels
}

// compile returns the operator for a node. Its columns include those of the node's that are in use.
func (x *compiler) compile(node plan.Node) (op *pipeline.Operator, err error) {
	switch n := node.(type) {
	case *physical.Scan, *physical.KeyLookup, *physical.StatisticsScan:
		op, err = scan.Compile(x.Execution, n)
	case *plan.Values:
		op = scan.CompileValues(x.Execution, n)
	case *plan.Map:
		op, err = x.compileMap(n)
	case *plan.Filter:
		op, err = x.compileFilter(n)
	case *plan.Unnest:
		op, err = unnest.Compile(x.Execution, n)
	case *physical.HashAggregate:
		op, err = hashagg.Compile(x.Execution, n.GroupBy)
	case *plan.Window:
		op, err = window.Compile(x.Execution, n)
	case *physical.TopNPerPartition:
		op, err = window.CompileTopNPerPartition(x.Execution, n)
	case *plan.Sort:
		op, err = sort.Compile(x.Execution, n)
	case *physical.TopN:
		op, err = x.compileTopN(n)
	case *plan.Subset:
		op, err = x.compileSubset(n)
	case *physical.Join:
		op, err = hashjoin.Compile(x.Execution, n)
	case *plan.Union:
		op, err = setop.CompileUnion(x.Execution, n)
	case *plan.With:
		op, err = setop.CompileWith(x.Execution, n, &x.shared)
	case *plan.Recursive:
		op, err = setop.CompileRecursive(x.Execution, n, &x.shared, x.maxRounds)
	case *plan.Reference:
		shared := x.shared[n.Label]
		op = scan.CompileReference(x.Execution, n, func() (*spill.Collection, error) { return shared.Rows() }, shared.Estimate)
	case *plan.Insert:
		op, err = dml.CompileInsert(x.Execution, n)
	case *physical.UpdateColumns:
		op, err = dml.CompileUpdateColumns(x.Execution, n)
	case *plan.Merge:
		op, err = dml.CompileMerge(x.Execution, n)
	case *physical.Update:
		op, err = dml.CompileUpdate(x.Execution, n)
	case *physical.Delete:
		op, err = dml.CompileDelete(x.Execution, n)
	case *physical.DeleteRowGroups:
		op, err = dml.CompileDeleteRowGroups(x.Execution, n)
	default:
		err = fmt.Errorf("internal error: a %T reached execution", node)
	}
	if err != nil {
		return nil, err
	}
	return x.Profile.Observe(node, op), nil
}

func (x *compiler) compileMap(n *plan.Map) (*pipeline.Operator, error) {
	var columns []*expr.Column
	var exprs []expr.Expr
	for _, output := range n.Outputs {
		if x.InUse(output.Column) {
			columns, exprs = append(columns, output.Column), append(exprs, x.Bind(output.Expr))
		}
	}
	input, err := x.CompileAlone(n.Input, exprs...)
	if err != nil {
		return nil, err
	}
	return x.Project(input, columns, exprs), nil
}

func (x *compiler) compileFilter(n *plan.Filter) (*pipeline.Operator, error) {
	predicate := x.Bind(n.Predicate)
	input, err := x.CompileFor(n.Input, predicate)
	if err != nil {
		return nil, err
	}
	return x.Filter(input, predicate, x.Used(input.Columns)), nil
}
