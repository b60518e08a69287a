package physical

import (
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// A TopN is a sort of which only the first rows are wanted: it drops Offset rows and gives the next Limit.
// Each worker keeps just its best rows. If those are too many for memory, it falls back to a sort, which can spill.
type TopN struct {
	*plan.Sort
	// Limit and Offset are as in a Subset. Offset may be absent.
	Limit, Offset expr.Expr
	// RuntimeFilter offers the worst row that is still wanted to the scans beneath, as a cutoff.
	RuntimeFilter bool
}

// topN merges a limit with the sort beneath it.
func (p *planner) topN(node plan.Node) plan.Node {
	limit, ok := node.(*plan.Subset)
	if !ok || limit.Kind != plan.Head || limit.Count == nil {
		return nil
	}
	if sort, ok := limit.Input.(*plan.Sort); ok {
		return &TopN{Sort: sort, Limit: limit.Count, Offset: limit.Offset}
	}
	return nil
}

func (n *TopN) Logical() plan.Node  { return n.Sort }
func (n *TopN) Exprs() []*expr.Expr { return append(n.Sort.Exprs(), present(&n.Limit, &n.Offset)...) }

func (n *TopN) Describe(f *plan.Formatter) string {
	return f.Renamed("TopN", n.Sort) + limitText(f, n.Limit, n.Offset) + flag(n.RuntimeFilter, "runtime filter")
}
