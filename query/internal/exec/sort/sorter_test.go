package sort

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/columntest"
	"github.com/cairn/cairn/internal/resource"
)

func TestSortIsStableAndFindsTies(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	types := slices.Concat(columntest.ScalarTypes, columntest.NestedTypes)
	for round := range 300 {
		rows := []int{0, 1, 30, 700, 2500}[round%5]
		if round < 2 {
			rows = taskRows + 100
		}
		keys := make([]Key, 1+r.IntN(3))
		values := make([][]column.Value, len(keys))
		for i := range keys {
			typ := types[r.IntN(len(types))]
			if round%3 == 1 { // so that the items are packed
				typ = column.SmallInt
			}
			values[i] = columntest.RandomValues(r, typ, rows)
			forms := columntest.Forms(typ, values[i])
			keys[i] = Key{forms[r.IntN(len(forms))], r.IntN(2) == 0, r.IntN(2) == 0}
		}
		compare := func(keys []Key, a, b uint32) int {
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
		leading := r.IntN(len(keys) + 1)
		starts, err := sorter.Starts(t.Context(), 2, sorted, leading)
		if err != nil {
			t.Fatal(err)
		}
		for k, key := range keys {
			var inOrder column.Vector
			sorter.Gather(&inOrder, key.Values, sorted, rows/3, min(rows, 2000+rows/3))
			for i := range inOrder.Len {
				if column.Compare(inOrder.Value(i), values[k][sorted[rows/3+i]]) != 0 {
					t.Fatalf("round %d: key %d is gathered wrongly", round, k)
				}
			}
		}
		for i := 1; i < rows; i++ {
			order := compare(keys, sorted[i-1], sorted[i])
			if order > 0 || order == 0 && sorted[i-1] >= sorted[i] || starts.Has(i) != (compare(keys[:leading], sorted[i-1], sorted[i]) != 0) {
				t.Fatalf("round %d, first key %s: wrong at place %d", round, keys[0].Values.Type, i)
			}
		}
		if sorter.Free(); memory.Used() != 0 {
			t.Fatalf("round %d: %d bytes stay charged", round, memory.Used())
		}
	}
}

// Half the rows share a long prefix, so that stretches are spread again, at the same digit and at later ones.
func TestSkewedLongSort(t *testing.T) {
	const rows = 3*taskRows + 17
	r := rand.New(rand.NewPCG(3, 4))
	text, numbers := column.NewVector(column.Varchar, rows), column.NewVector(column.BigInt, rows)
	for row := range rows {
		prefix := []string{"a long common prefix", "a long common prefix", "a lone", ""}[r.IntN(4)]
		text.SetBytes(row, []byte(prefix+strconv.Itoa(r.IntN(8)/7*r.IntN(1000))))
		column.Values[int64](numbers)[row] = r.Int64() >> r.IntN(64)
	}
	want := make([]uint32, rows)
	for row := range want {
		want[row] = uint32(row)
	}
	slices.SortStableFunc(want, func(a, b uint32) int {
		return cmp.Or(bytes.Compare(text.Bytes(int(a)), text.Bytes(int(b))), cmp.Compare(numbers.Int(int(b)), numbers.Int(int(a))))
	})
	for workers := 1; workers <= 3; workers++ {
		sorter := NewSorter(resource.NewAccount(0), []Key{{Values: text}, {Values: numbers, Descending: true}}, rows)
		if got, err := sorter.Sort(t.Context(), workers); err != nil || !slices.Equal(got, want) {
			t.Errorf("%d workers: wrong order, or %v", workers, err)
		}
	}
}
