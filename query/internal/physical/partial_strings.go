package physical

import (
	"fmt"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// partialStrings applies to an aggregate or a projection directly above the scan of a table. Neither passes a column on
// but through its expressions. Where those take only the length of a string or its first characters, the scan need
// not decode the rest.
func (p *planner) partialStrings(node plan.Node) plan.Node {
	switch node.(type) {
	case *HashAggregate, *plan.Map:
	default:
		return nil
	}
	scan, ok := (*node.Inputs()[0]).(*Scan)
	if !ok || scan.Source != nil {
		return nil
	}
	var exprs []expr.Expr
	for _, e := range node.Exprs() {
		exprs = append(exprs, *e)
	}
	for _, c := range scan.Out {
		if need := expr.TextNeedOf(c, exprs...); need != column.WholeTexts {
			if scan.TextNeeds == nil {
				scan.TextNeeds = map[expr.ColumnID]column.TextNeed{}
			}
			scan.TextNeeds[c.ID] = need
		}
	}
	if scan.TextNeeds == nil {
		return nil
	}
	return node
}

func (n *Scan) describeTextNeeds(f *plan.Formatter) (text string) {
	for _, c := range n.Out {
		need := n.TextNeeds[c.ID]
		text += flag(need == column.TextLengths, "lengths of "+f.Expr(c)) + flag(need > 0, fmt.Sprintf("first %d characters of %s", need, f.Expr(c)))
	}
	return text
}
