package order

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/column/columntest"
	"github.com/cairn/cairn/internal/resource"
)

func TestSortIsStableAndFindsTies(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	types := slices.Concat(columntest.ScalarTypes, columntest.NestedTypes)
	for round := range 300 {
		rows := []int{0, 1, 30, 700, 2500}[round%5]
		if round == 0 {
			rows = taskRows + 100
		}
		keys := make([]Key, 1+r.IntN(3))
		values := make([][]column.Value, len(keys))
		for i := range keys {
			typ := types[r.IntN(len(types))]
			values[i] = columntest.RandomValues(r, typ, rows)
			forms := columntest.Forms(typ, values[i])
			keys[i] = Key{forms[r.IntN(len(forms))], r.IntN(2) == 0, r.IntN(2) == 0}
		}
		compare := func(a, b uint32) int {
			for i, key := range keys {
				order, hasNull := column.Compare(values[i][a], values[i][b]), values[i][a].IsNull() || values[i][b].IsNull()
				if hasNull && key.NullsFirst || !hasNull && key.Descending {
					order = -order
				}
				if order != 0 {
					return order
				}
			}
			return 0
		}
		memory := resource.NewAccount(0)
		sorter := NewSorter(memory, keys, rows)
		sorted, err := sorter.Sort(t.Context(), 2)
		if err != nil || len(sorted) != rows {
			t.Fatalf("round %d: %d rows, %v", round, len(sorted), err)
		}
		starts := sorter.Starts(sorted)
		for i := 1; i < rows; i++ {
			order := compare(sorted[i-1], sorted[i])
			if order > 0 || order == 0 && sorted[i-1] >= sorted[i] || starts.Has(i) != (order != 0) {
				t.Fatalf("round %d, first key %s: wrong at place %d", round, keys[0].Values.Type, i)
			}
		}
		if sorter.Free(); memory.Used() != 0 {
			t.Fatalf("round %d: %d bytes stay charged", round, memory.Used())
		}
	}
}
