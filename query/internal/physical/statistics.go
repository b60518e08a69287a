package physical

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/plan"
)

// A StatisticsScan feeds an aggregate that needs only counts and bounds. In place of a row group it gives
// rows made up from the zone map, which agree with the real ones in both. It falls back to reading where that is
// not exact: in the tail, and in a row group that has deleted rows, long strings, or rows that fail the filter.
type StatisticsScan struct{ *Scan }

func (n *StatisticsScan) Describe(f *plan.Formatter) string { return n.describeAs("StatisticsScan", f) }

// answerFromStatistics applies to count, min and max of a table's plain columns, without groups.
func (p *planner) answerFromStatistics(node plan.Node) plan.Node {
	aggregate, ok := node.(*HashAggregate)
	if !ok {
		return nil
	}
	scan, ok := aggregate.Input.(*Scan)
	if !ok || scan.Source != nil || leastNeed(aggregate) != column.NeedBounds {
		return nil
	}
	scan.Need, aggregate.Input = column.NeedBounds, &StatisticsScan{scan}
	return aggregate
}
