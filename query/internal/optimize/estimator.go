package optimize

import (
	"context"
	"sync"

	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// An Estimator gives EXPLAIN the cardinality of each node of a finished plan, from the statistics
// and selectivities that order joins. It must be shown a node's inputs before the node.
type Estimator struct{ estimator estimator }

// NewEstimator returns an estimator for one plan.
func NewEstimator(cat catalog.Catalog) *Estimator {
	return (&optimizer{ctx: context.Background(), catalog: cat}).newEstimator()
}

func (o *optimizer) newEstimator() *Estimator {
	return &Estimator{estimator{optimizer: o, stats: map[expr.ColumnID]*columnStats{}, shared: map[*plan.Label]sharedRows{}}}
}

// SetShared notes the rows that References to a label read.
func (e *Estimator) SetShared(label *plan.Label, rows float64, from plan.Node) {
	e.estimator.shared[label] = sharedRows{rows, from.Columns()}
}

// Rows estimates the rows of a logical node from those of its inputs.
func (e *Estimator) Rows(node plan.Node, inputs ...float64) float64 {
	if join, ok := node.(*plan.Join); ok {
		return max(e.joinRows(join, inputs[0], inputs[1]), 1)
	}
	estimates := make([]estimate, len(inputs))
	for i, rows := range inputs {
		estimates[i].rows = rows
	}
	return e.estimator.node(node, estimates).rows
}

// joinRows assumes that the matching pairs are spread over as many rows of each side as they can be.
func (e *Estimator) joinRows(join *plan.Join, left, right float64) float64 {
	pairs := left * right * e.estimator.selectivity(join.On)
	if len(join.Keys) > 0 {
		var match keyMatch
		for _, key := range join.Keys {
			a, b := *e.estimator.columnStats(key.Left), *e.estimator.columnStats(key.Right)
			a.distinct, b.distinct = keysLeft(a.distinct, left, b.distinct), keysLeft(b.distinct, right, a.distinct)
			match.add(&a, &b)
		}
		pairs *= match.selectivity()
	}
	switch join.Kind {
	case plan.Inner:
		return pairs
	case plan.Left:
		return max(pairs, left)
	case plan.Right:
		return max(pairs, right)
	case plan.Full:
		return max(pairs, left, right)
	case plan.Semi:
		return min(pairs, left)
	case plan.RightSemi:
		return min(pairs, right)
	case plan.Anti:
		return max(left-pairs, left*rangeSelectivity)
	case plan.RightAnti:
		return max(right-pairs, right*rangeSelectivity)
	}
	return left
}

// rowCounts has the estimated rows of each node of a plan whose joins have their keys.
type rowCounts struct {
	*Estimator
	of plan.Estimates
}

// A costedRule rewrites one node, and may ask for the estimates of the whole plan.
type costedRule func(node plan.Node, rows func() *rowCounts) plan.Node

// bottomUpWithRows is bottomUp for such a rule. The plan is estimated when the rule first asks, so most plans never are.
func (o *optimizer) bottomUpWithRows(root plan.Node, rewrite costedRule) plan.Node {
	rows := sync.OnceValue(func() *rowCounts {
		c := &rowCounts{o.newEstimator(), plan.Estimates{}}
		c.count(root)
		return c
	})
	return o.bottomUp(root, func(_ *optimizer, node plan.Node) plan.Node { return rewrite(node, rows) })
}

func (c *rowCounts) count(node plan.Node) { c.of.Add(node, c.Estimator) }
