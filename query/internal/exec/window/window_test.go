package window_test

import (
	"cmp"
	"math/bits"
	"slices"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/exec/exectest"
	"github.com/cairn/cairn/query/internal/exec/window"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/physical"
	"github.com/cairn/cairn/query/internal/plan"
)

// partitioned returns rows of a partition key, an order key with ties, a value and the row's number.
func partitioned(rows, partitions int) *exectest.Table {
	return exectest.NewTable(rows, func(i int) exectest.Row {
		return exectest.Row{exectest.Scatter(i, partitions), exectest.Scatter(-i, rows/4), exectest.Scatter(i+1<<20, 12), int64(i)}
	})
}

// A function is a call with its definition: the result at a place, given the sorted rows of the partition.
type function struct {
	call   plan.WindowCall
	define func(rows []exectest.Row, place int) int64
}

func rowsAway(n int64) plan.FrameBound {
	if n < 0 {
		return plan.FrameBound{Kind: plan.RowsPreceding, Expr: exectest.Int(-n)}
	}
	return plan.FrameBound{Kind: plan.RowsFollowing, Expr: exectest.Int(n)}
}

func around(rows []exectest.Row, place, before, after int) []exectest.Row {
	return rows[max(place-before, 0):min(place+after+1, len(rows))]
}

func sum(rows []exectest.Row) (total int64) {
	for _, row := range rows {
		total += row[2]
	}
	return total
}

// below counts the rows whose order key is less than key.
func below(rows []exectest.Row, key int64) int {
	count, _ := slices.BinarySearchFunc(rows, key, func(row exectest.Row, key int64) int { return cmp.Compare(row[1], key) })
	return count
}

func plain(kind plan.WindowKind, args ...expr.Expr) plan.WindowCall {
	return plan.WindowCall{Kind: kind, Aggregate: plan.Aggregate{Column: exectest.NewColumn(column.BigInt), Args: args}}
}

// quick returns functions whose definitions are quick to compute even in a large partition.
func quick(t *testing.T, table *exectest.Table) []function {
	value := table.Out[2]
	sliding := plan.WindowCall{Aggregate: exectest.Aggregate(t, "sum", value), Start: rowsAway(-3), End: rowsAway(2)}
	running := plan.WindowCall{Aggregate: exectest.Aggregate(t, "count", value), End: plan.FrameBound{Kind: plan.Peers}}
	return []function{
		{running, func(rows []exectest.Row, place int) int64 { return int64(below(rows, rows[place][1]+1)) }},
		{plain(plan.RowNumber), func(_ []exectest.Row, place int) int64 { return int64(place + 1) }},
		{plain(plan.Rank), func(rows []exectest.Row, place int) int64 { return int64(below(rows, rows[place][1]) + 1) }},
		{plain(plan.Lag, value, exectest.Int(2), exectest.Int(-1)), func(rows []exectest.Row, place int) int64 {
			if place < 2 {
				return -1
			}
			return rows[place-2][2]
		}},
		{sliding, func(rows []exectest.Row, place int) int64 { return sum(around(rows, place, 3, 2)) }},
	}
}

func check(t *testing.T, setting exectest.Setting, table *exectest.Table, functions []function) {
	node := &plan.Window{Input: table, Partition: []expr.Expr{table.Out[0]}, Order: []plan.SortKey{{Expr: table.Out[1]}}}
	for _, f := range functions {
		node.Calls = append(node.Calls, f.call)
	}
	var want []exectest.Row
	for _, rows := range sortedPartitions(table.Rows) {
		for place, row := range rows {
			row = slices.Clone(row)
			for _, f := range functions {
				row = append(row, f.define(rows, place))
			}
			want = append(want, row)
		}
	}
	exectest.EqualInAnyOrder(t, exectest.Run(t, setting.NewExecution(t), node, window.Compile), want)
}

func sortedPartitions(rows []exectest.Row) map[int64][]exectest.Row {
	partitions := map[int64][]exectest.Row{}
	for _, row := range slices.SortedStableFunc(slices.Values(rows), func(a, b exectest.Row) int { return cmp.Compare(a[1], b[1]) }) {
		partitions[row[0]] = append(partitions[row[0]], row)
	}
	return partitions
}

func TestEachMethodOfAggregatingFollowsTheDefinition(t *testing.T) {
	table := partitioned(5000, 9)
	over := func(name string, start, end plan.FrameBound) plan.WindowCall {
		return plan.WindowCall{Aggregate: exectest.Aggregate(t, name, table.Out[2]), Start: start, End: end}
	}
	unbounded, peers := plan.FrameBound{Kind: plan.Unbounded}, plan.FrameBound{Kind: plan.Peers}
	tenBefore := plan.FrameBound{Kind: plan.AtValue, Expr: exectest.Call(t, "-", table.Out[1], exectest.Int(10))}
	excluding, distinct := over("sum", rowsAway(-5), rowsAway(5)), over("count", rowsAway(-8), rowsAway(0))
	excluding.Exclude, distinct.Distinct = plan.ExcludeCurrentRow, true
	for name, f := range map[string]function{
		"whole partitions": {over("sum", unbounded, unbounded), func(rows []exectest.Row, _ int) int64 { return sum(rows) }},
		"prefixes":         {over("sum", unbounded, peers), func(rows []exectest.Row, place int) int64 { return sum(rows[:below(rows, rows[place][1]+1)]) }},
		"sliding by value": {over("sum", tenBefore, peers), func(rows []exectest.Row, place int) int64 {
			return sum(rows[below(rows, rows[place][1]-10):below(rows, rows[place][1]+1)])
		}},
		"segment tree": {excluding, func(rows []exectest.Row, place int) int64 { return sum(around(rows, place, 5, 5)) - rows[place][2] }},
		"histogram": {distinct, func(rows []exectest.Row, place int) int64 {
			var present uint
			for _, row := range around(rows, place, 8, 0) {
				present |= 1 << row[2]
			}
			return int64(bits.OnesCount(present))
		}},
		"frame by frame": {over("first", rowsAway(-4), rowsAway(0)), func(rows []exectest.Row, place int) int64 { return around(rows, place, 4, 0)[0][2] }},
	} {
		t.Run(name, func(t *testing.T) { check(t, exectest.Serial, table, []function{f}) })
	}
}

func TestResultsDoNotDependOnMemory(t *testing.T) {
	for _, c := range []struct {
		name       string
		setting    exectest.Setting
		partitions int
	}{{"in memory", exectest.Parallel, 100}, {"radix partitions", exectest.Spilling, 1000}, {"one partition on disk", exectest.Spilling, 1}} {
		t.Run(c.name, func(t *testing.T) {
			table := partitioned(70_000, c.partitions)
			check(t, c.setting, table, quick(t, table))
		})
	}
}

func TestTopNPerPartitionKeepsTheFirstRanksAndLittleElse(t *testing.T) {
	const ranks = 3
	table := partitioned(40_000, 20)
	rank := exectest.NewColumn(column.BigInt)
	node := &physical.TopNPerPartition{
		Input: table, Partition: []expr.Expr{table.Out[0]}, By: plan.SortKey{Expr: table.Out[1]},
		RankColumns: []*expr.Column{rank}, Bounds: []expr.Expr{exectest.Call(t, "<=", rank, exectest.Int(ranks))},
	}
	kept := exectest.Run(t, exectest.Parallel.NewExecution(t), node, window.CompileTopNPerPartition)
	if len(kept) > len(table.Rows)/10 {
		t.Errorf("kept %d rows", len(kept))
	}
	got := sortedPartitions(kept)
	for key, rows := range sortedPartitions(table.Rows) {
		wanted := below(rows, rows[ranks-1][1]+1)
		exectest.Equal(t, got[key][:min(wanted, len(got[key]))], rows[:wanted])
	}
}
