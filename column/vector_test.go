package column_test

import (
	"bytes"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/columntest"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/simd"
)

func eachForm(t *testing.T, check func(t *testing.T, r *rand.Rand, v *column.Vector, values []column.Value)) {
	for i, typ := range slices.Concat(columntest.ScalarTypes, columntest.NestedTypes) {
		t.Run(typ.String(), func(t *testing.T) {
			r := rand.New(rand.NewPCG(1, uint64(i)))
			for _, rows := range []int{1, 63, 200} {
				values := columntest.RandomValues(r, typ, rows)
				for _, v := range columntest.Forms(typ, values) {
					check(t, r, v, values)
					var constant column.Vector
					constant.Broadcast(v, rows/2, rows)
					check(t, r, &constant, slices.Repeat(values[rows/2:rows/2+1], rows))
				}
			}
		})
	}
}

func wantRows(t *testing.T, operation string, v *column.Vector, want []column.Value) {
	t.Helper()
	if v.Len != len(want) {
		t.Fatalf("%s: %d rows, want %d", operation, v.Len, len(want))
	}
	for row, value := range want {
		if got := v.Value(row); !got.Identical(value) {
			t.Fatalf("%s: row %d is %s, want %s", operation, row, got, value)
		}
	}
}

func TestCopiesKeepValues(t *testing.T) {
	eachForm(t, func(t *testing.T, _ *rand.Rand, v *column.Vector, values []column.Value) {
		arena := resource.NewArena(nil)
		defer arena.Free()
		wantRows(t, "Flatten", v.Flatten(new(column.Vector)), values)
		wantRows(t, "Narrowed", v.Narrowed(new(column.Vector)), values)
		wantRows(t, "Clone", v.Clone(arena), values)

		var null, front, joined column.Vector
		null.ResetConstant(column.NullOf(v.Type), 3)
		front.Slice(v, 0, v.Len/2)
		want := slices.Concat(values[:v.Len/2], slices.Repeat([]column.Value{column.NullOf(v.Type)}, 3), values)
		joined.Concat(v.Type, []*column.Vector{&front, &null, v})
		wantRows(t, "Concat", &joined, want)
		joined.Reset(v.Type, 0)
		for _, part := range []*column.Vector{&front, &null, v} {
			joined.Append(part)
		}
		wantRows(t, "Append", &joined, want)
	})
}

func TestPickingKeepsValues(t *testing.T) {
	eachForm(t, func(t *testing.T, r *rand.Rand, v *column.Vector, values []column.Value) {
		var out column.Vector
		start := r.IntN(v.Len)
		out.Slice(v, start, v.Len)
		wantRows(t, "Slice", &out, values[start:])

		var positions []uint16
		var gathered, kept []column.Value
		live := bitmap.New(v.Len)
		for row := range v.Len {
			positions = append(positions, uint16(r.IntN(v.Len)))
			gathered = append(gathered, values[positions[row]])
			if r.IntN(3) > 0 {
				live.Set(row)
				kept = append(kept, values[row])
			}
		}
		column.Gather(&out, v, positions)
		wantRows(t, "Gather", &out, gathered)
		compacted := new(column.Compactor).Compact(&column.Batch{Len: v.Len, Columns: []*column.Vector{v}, Live: live})
		wantRows(t, "Compact", compacted.Columns[0], kept)
	})
}

func TestOrderKeysCompareAsValuesDo(t *testing.T) {
	eachForm(t, func(t *testing.T, r *rand.Rand, v *column.Vector, values []column.Value) {
		var keys column.Vector
		keys.ResetToOrderKeys(v)
		for i, a := range values {
			j := r.IntN(v.Len)
			if got, want := bytes.Compare(keys.Bytes(i), keys.Bytes(j)), column.Compare(a, values[j]); got != want {
				t.Fatalf("%s against %s: %d, want %d", a, values[j], got, want)
			}
		}
	})
}

func TestFloatKeys(t *testing.T) {
	negativeZero, negativeNaN := math.Copysign(0, -1), math.Float64frombits(0xfff8000000000001)
	if simd.FloatKey(negativeZero) != simd.FloatKey(0) || simd.FloatKey(negativeNaN) != simd.FloatKey(math.NaN()) {
		t.Error("the zeros, and the NaNs, must be equal")
	}
	ascending := []float64{math.Inf(-1), -2, -math.SmallestNonzeroFloat64, 0, 1.5, math.Inf(1), math.NaN()}
	for i, f := range ascending[:len(ascending)-1] {
		if key := simd.FloatKey(f); key >= simd.FloatKey(ascending[i+1]) || simd.FloatFromKey(key) != f {
			t.Errorf("the key of %v is out of order or does not come back", f)
		}
	}
}

func TestInt128AgainstBig(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	draw := func() column.Int128 {
		lo, hi := column.HugeInt.Range()
		v, _ := column.Int128FromBig(new(big.Int).Rsh(column.Int128{Lo: r.Uint64(), Hi: int64(r.Uint64())}.Big(), r.UintN(128)))
		return []column.Int128{v, v, v, v, lo, hi}[r.IntN(6)]
	}
	check := func(name string, got column.Int128, fits bool, exact *big.Int) {
		if want, wantFits := column.Int128FromBig(exact); fits != wantFits || fits && got != want {
			t.Fatalf("%s gave %s (fits: %v), want %s", name, got, fits, exact)
		}
	}
	for range 20_000 {
		a, b := draw(), draw()
		sum, fits := a.Add(b)
		check("Add", sum, fits, new(big.Int).Add(a.Big(), b.Big()))
		difference, fits := a.Sub(b)
		check("Sub", difference, fits, new(big.Int).Sub(a.Big(), b.Big()))
		product, fits := a.Mul(b)
		check("Mul", product, fits, new(big.Int).Mul(a.Big(), b.Big()))
		if b != (column.Int128{}) && b != column.Int128From(-1) {
			quotient, remainder := a.QuoRem(b)
			check("Quo", quotient, true, new(big.Int).Quo(a.Big(), b.Big()))
			check("Rem", remainder, true, new(big.Int).Rem(a.Big(), b.Big()))
		}
		if want, _ := new(big.Float).SetInt(a.Big()).Float64(); a.Float64() != want {
			t.Fatalf("Float64 of %s is %v, want %v", a, a.Float64(), want)
		}
	}
}

func TestOverlapNeverMisjudges(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	draw := func() column.Value {
		if n := r.Int64N(7); n < 6 {
			return column.NewInt(column.Integer, n)
		}
		return column.NullOf(column.Integer)
	}
	for range 5000 {
		d := column.Domain{Null: r.IntN(2) == 0, Min: draw(), Max: draw(), MinOpen: r.IntN(2) == 0, MaxOpen: r.IntN(2) == 0}
		lo, hi := d.IntRange()
		stats, inside := column.Stats{NoNulls: true, OnlyNulls: true}, 0
		rows := []column.Value{draw(), draw()}
		for _, v := range rows {
			if v.IsNull() && d.Null || !v.IsNull() && lo <= v.Int() && v.Int() <= hi {
				inside++
			}
			stats.NoNulls, stats.OnlyNulls = stats.NoNulls && !v.IsNull(), stats.OnlyNulls && v.IsNull()
		}
		if slices.SortFunc(rows, column.Compare); !rows[0].IsNull() {
			if stats.Min, stats.Max = rows[0], rows[1]; rows[1].IsNull() {
				stats.Max = rows[0]
			}
		}
		if got := d.Overlap(stats); got == column.OverlapNone && inside > 0 || got == column.OverlapAll && inside < 2 {
			t.Fatalf("%+v over %v: overlap %d, but %d rows are inside", d, rows, got, inside)
		}
	}
}
