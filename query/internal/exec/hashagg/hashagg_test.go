package hashagg_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/exec/exectest"
	"github.com/cairn/cairn/query/internal/exec/hashagg"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/plan"
)

// Each case makes the workers' tables meet in another way: see globalState.feed.
func TestGroupsAgreeWithAMap(t *testing.T) {
	const rows = 6 * pipeline.MorselRows
	scattered := func(keys int) func(int) int64 {
		return func(i int) int64 { return exectest.Scatter(i, keys) * 1_000_003 }
	}
	for _, c := range []struct {
		name     string
		setting  exectest.Setting
		key      func(i int) int64
		distinct bool
	}{
		{"few keys", exectest.Parallel, func(i int) int64 { return []int64{4, exectest.Null, -1}[i%3] }, false},
		{"dense keys", exectest.Serial, func(i int) int64 { return exectest.Scatter(i, 500) }, false},
		{"ascending keys", exectest.Parallel, func(i int) int64 { return int64(i/3) << 20 }, false},
		{"large tables", exectest.Parallel, scattered(100_000), false},
		{"keys that hardly repeat", exectest.Serial, scattered(1 << 30), false},
		{"distinct", exectest.Parallel, scattered(1000), true},
		{"spilling", exectest.Spilling, scattered(100_000), false},
		{"distinct spilling", exectest.Spilling, scattered(50_000), true},
	} {
		t.Run(c.name, func(t *testing.T) {
			table := exectest.NewTable(rows, func(i int) exectest.Row { return exectest.Row{c.key(i), exectest.Scatter(-i, 20)} })
			key, value := table.Out[0], table.Out[1]
			sum, count := exectest.Aggregate(t, "sum", value), exectest.Aggregate(t, "count", value)
			sum.Distinct, count.Filter = c.distinct, exectest.Call(t, "<", value, exectest.Int(5))
			node := &plan.GroupBy{
				Input: table, Keys: []plan.Output{{Column: exectest.NewColumn(column.BigInt), Expr: key}},
				Aggregates: []plan.Aggregate{sum, count, exectest.Aggregate(t, "last", value)},
			}
			exectest.EqualInAnyOrder(t, exectest.Run(t, c.setting.NewExecution(t), node, hashagg.Compile), expected(table.Rows, c.distinct))
		})
	}
}

// expected returns each key with the sum of its values, how many of them are below five, and the last.
func expected(rows []exectest.Row, distinct bool) []exectest.Row {
	groups, seen := map[int64]exectest.Row{}, map[[2]int64]bool{}
	for _, row := range rows {
		if groups[row[0]] == nil {
			groups[row[0]] = exectest.Row{row[0], 0, 0, 0}
		}
		group := groups[row[0]]
		if !seen[[2]int64(row)] {
			group[1] += row[1]
		}
		if row[1] < 5 {
			group[2]++
		}
		group[3], seen[[2]int64(row)] = row[1], distinct
	}
	return slices.Collect(maps.Values(groups))
}

func TestNoRowsMakeOneGroupOnlyWithoutKeys(t *testing.T) {
	empty := exectest.NewTable(0, func(int) exectest.Row { return exectest.Row{0} })
	node := &plan.GroupBy{Input: empty, Aggregates: []plan.Aggregate{exectest.Aggregate(t, "count", empty.Out[0]), exectest.Aggregate(t, "sum", empty.Out[0])}}
	exectest.Equal(t, exectest.Run(t, exectest.Parallel.NewExecution(t), node, hashagg.Compile), []exectest.Row{{0, exectest.Null}})
	node.Keys = []plan.Output{{Column: exectest.NewColumn(column.BigInt), Expr: empty.Out[0]}}
	exectest.Equal(t, exectest.Run(t, exectest.Parallel.NewExecution(t), node, hashagg.Compile), nil)
}
