package sort_test

import (
	"cmp"
	"slices"
	"testing"

	"github.com/cairn/cairn/query/internal/exec/exectest"
	"github.com/cairn/cairn/query/internal/exec/sort"
	"github.com/cairn/cairn/query/internal/plan"
)

// tiedRows returns rows of a key with many ties and some NULLs, and the row's number.
func tiedRows(rows int) *exectest.Table {
	return exectest.NewTable(rows, func(i int) exectest.Row {
		if i%1000 == 3 {
			return exectest.Row{exectest.Null, int64(i)}
		}
		return exectest.Row{exectest.Scatter(i, 3000), int64(i)}
	})
}

// sortedBoth returns a table's rows by its first column, from the operator and from the standard library.
func sortedBoth(t *testing.T, setting exectest.Setting, table *exectest.Table, descending bool, limit int64) (got, want []exectest.Row) {
	x, keys := setting.NewExecution(t), []plan.SortKey{{Expr: table.Out[0], Descending: descending, NullsFirst: !descending}}
	want = slices.SortedStableFunc(slices.Values(table.Rows), func(a, b exectest.Row) int {
		if descending {
			a, b = b, a
		}
		return cmp.Compare(a[0], b[0])
	})
	return exectest.Rows(t, x, sort.New(x, table.Operator(x), table.Out, keys, limit)), want[:min(int64(len(want)), limit)]
}

func TestSortIsStableInMemoryAndOnDisk(t *testing.T) {
	table := tiedRows(120_000)
	for i, setting := range exectest.Settings {
		t.Run(setting.Name, func(t *testing.T) {
			got, want := sortedBoth(t, setting, table, i%2 == 1, sort.NoLimit)
			exectest.Equal(t, got, want)
		})
	}
}

func TestTopNKeepsTheEarliestTiesAndFiltersItsSource(t *testing.T) {
	for _, descending := range []bool{false, true} {
		for _, limit := range []int64{1, 500} {
			table := tiedRows(70_000)
			got, want := sortedBoth(t, exectest.Parallel, table, descending, limit)
			exectest.Equal(t, got, want)
			if dropped := table.Filtered.Load(); dropped < 35_000 {
				t.Errorf("descending %t, limit %d: the cutoff dropped %d rows", descending, limit, dropped)
			}
		}
	}
}

func TestTopNOfFewValuesAgreesWithASort(t *testing.T) {
	table := exectest.NewTable(70_000, func(i int) exectest.Row {
		values := [...]int64{exectest.Null, 1, 2}
		return exectest.Row{values[exectest.Scatter(i, 3)], values[exectest.Scatter(-i, 3)], values[exectest.Scatter(i+1<<20, 3)], int64(i)}
	})
	for directions := range 1 << 4 {
		var keys []plan.SortKey
		for i, c := range table.Out[:3] {
			keys = append(keys, plan.SortKey{Expr: c, Descending: directions>>i&1 == 1, NullsFirst: directions>>(i+1)&1 == 1})
		}
		sorted := func(limit int64) []exectest.Row {
			x := exectest.Parallel.NewExecution(t)
			return exectest.Rows(t, x, sort.New(x, table.Operator(x), table.Out, keys, limit))
		}
		want := sorted(sort.NoLimit)
		for _, limit := range []int64{7, 3000} {
			exectest.Equal(t, sorted(limit), want[:limit])
		}
	}
}

func TestEachRowOrderKeepsTheRowsAndLengthensRuns(t *testing.T) {
	table := exectest.NewTable(5000, func(i int) exectest.Row {
		return exectest.Row{exectest.Scatter(i, 4), exectest.Scatter(-i, 9), exectest.Scatter(i+1<<20, 30)}
	})
	changes := func(rows []exectest.Row) (count int) {
		for i := 1; i < len(rows); i++ {
			for c, value := range rows[i] {
				if value != rows[i-1][c] {
					count++
				}
			}
		}
		return count
	}
	for _, order := range plan.RowOrders {
		x := exectest.Serial.NewExecution(t)
		op, err := sort.Reorder(t.Context(), x, table.Operator(x), order, nil)
		if err != nil {
			t.Fatal(err)
		}
		got := exectest.Rows(t, x, op)
		exectest.EqualInAnyOrder(t, got, table.Rows)
		if before, after := changes(table.Rows), changes(got); after > before/4 {
			t.Errorf("%s: %d changes of value, from %d", order, after, before)
		}
	}
}
