package plan

import (
	"slices"

	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function/aggregate"
)

// GroupBy gives one row per distinct value of Keys: the keys, then the aggregates. With no keys it
// gives one row, also for no input. With no aggregates it is DISTINCT. Grouping sets are a Union
// of GroupBys over one With.
type GroupBy struct {
	Input      Node
	Keys       []Output
	Aggregates []Aggregate
}

// An Aggregate is a call of an aggregate function.
type Aggregate struct {
	Column   *expr.Column
	Func     *aggregate.Func
	Args     []expr.Expr
	Distinct bool
	Filter   expr.Expr // may be absent
	OrderBy  []SortKey
}

func (n *GroupBy) Columns() []*expr.Column {
	columns := columnsOf(n.Keys)
	for _, a := range n.Aggregates {
		columns = append(columns, a.Column)
	}
	return columns
}
func (n *GroupBy) Inputs() []*Node { return []*Node{&n.Input} }
func (n *GroupBy) Exprs() []*expr.Expr {
	s := slots{}.outputs(n.Keys)
	for i := range n.Aggregates {
		s = s.aggregate(&n.Aggregates[i])
	}
	return s
}

func (s slots) aggregate(a *Aggregate) slots { return s.list(a.Args).add(&a.Filter).order(a.OrderBy) }

// Window adds to each row the results of Calls over its partition. Rows come out in any order.
type Window struct {
	Input     Node
	Partition []expr.Expr
	Order     []SortKey
	Calls     []WindowCall
	// NeedsPart is set for an ASOF join, whose Input is a Union of its two sides. It says of each whether the nodes above
	// drop all rows of a partition that has none from that side.
	NeedsPart [2]bool
}

// WindowKind names a window function.
type WindowKind uint8

// The window functions. Ranks and counts are BIGINTs, the two fractions DOUBLEs.
const (
	WindowAggregate WindowKind = iota
	RowNumber
	Rank
	DenseRank
	PercentRank
	CumeDist
	Ntile      // Args: buckets BIGINT
	Lag        // Args: value, offset BIGINT, default of the value's type
	Lead       // as Lag
	FirstValue // Args: value
	LastValue  // Args: value
	NthValue   // Args: value, n BIGINT
	Fill       // Args: value, and the one key of its OrderBy or else of the window. Its frame is the partition
)

// A WindowCall is a call of a window function. Only a WindowAggregate uses more of the Aggregate
// than its Column, Args and OrderBy. With OrderBy, any other function looks only at its frame, in that order.
type WindowCall struct {
	Aggregate
	Kind        WindowKind
	IgnoreNulls bool
	Start, End  FrameBound
	Exclude     Exclusion
}

// An Exclusion takes rows out of a frame.
type Exclusion uint8

// The exclusions. A group is the current row and the rows that tie with it.
const (
	ExcludeNothing Exclusion = iota
	ExcludeCurrentRow
	ExcludeGroup
	ExcludeTies
)

// BoundKind says how an end of a frame is found.
type BoundKind uint8

const (
	// Unbounded is the partition's first or last row.
	Unbounded BoundKind = iota
	// Peers is the first or last row that ties with the current one: RANGE's CURRENT ROW.
	Peers
	// RowsPreceding and RowsFollowing lie Expr rows away, a BIGINT. ROWS' CURRENT ROW is zero rows away.
	RowsPreceding
	RowsFollowing
	// AtValue is the first row not before, or the last not after, the value Expr of the one order
	// key. The binder spells out RANGE's `5 PRECEDING` as `key - 5`, in the key's type.
	AtValue
	// GroupsPreceding and GroupsFollowing lie Expr runs of ties away, a BIGINT.
	GroupsPreceding
	GroupsFollowing
)

// A FrameBound is one end, included, of a window's frame.
type FrameBound struct {
	Kind BoundKind
	Expr expr.Expr
}

func (n *Window) Columns() []*expr.Column {
	columns := slices.Clone(n.Input.Columns())
	for _, call := range n.Calls {
		columns = append(columns, call.Column)
	}
	return columns
}
func (n *Window) Inputs() []*Node { return []*Node{&n.Input} }
func (n *Window) Exprs() []*expr.Expr {
	s := slots{}.list(n.Partition).order(n.Order)
	for i := range n.Calls {
		call := &n.Calls[i]
		s = s.aggregate(&call.Aggregate).add(&call.Start.Expr, &call.End.Expr)
	}
	return s
}
