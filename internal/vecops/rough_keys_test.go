package vecops_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/columntest"
	"github.com/cairn/cairn/internal/vecops"
)

func TestRoughKeysNeverDisagreeWithTheOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for _, typ := range slices.Concat(columntest.ScalarTypes, columntest.NestedTypes) {
		values := slices.DeleteFunc(columntest.RandomValues(r, typ, 500), column.Value.IsNull)
		for shift := range 127 {
			if typ.Kind == column.KindHugeInt {
				power := column.Int128{Lo: 1 << shift, Hi: 1 << max(shift-64, 0) * int64(shift/64)}
				values = append(values, column.NewWide(typ, power), column.NewWide(typ, column.Int128{Lo: ^power.Lo, Hi: ^power.Hi}))
			}
		}
		slices.SortFunc(values, column.Compare)
		for _, v := range columntest.Forms(typ, values) {
			var keys, scratch column.Vector
			vecops.RoughKeys(&keys, v, &scratch)
			for i, key := range column.Values[int64](&keys)[min(1, keys.Len):] {
				if before := keys.Int(i); key < before || key != before && column.Compare(values[i], values[i+1]) == 0 {
					t.Fatalf("%s: %s has key %d, and %s has %d", typ, values[i], before, values[i+1], key)
				}
			}
		}
	}
}
