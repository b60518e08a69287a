package aggregate

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/columntest"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/function"
)

// overloads returns those of an aggregate for one type, alone, twice or with a constant.
func overloads(name string, t column.Type) (found []*Func, constants []*column.Value) {
	fraction := column.NewFloat(column.Double, 0.3)
	for _, args := range [][]function.Arg{{{Type: t}}, {{Type: t}, {Type: t}}, {{Type: t}, {Type: column.Double, Constant: &fraction}}} {
		if f, err := Resolve(name, args); err == nil && f.Params[0].Equal(t) && f.Params[len(args)-1].Equal(args[len(args)-1].Type) {
			found, constants = append(found, f), append(constants, args[len(args)-1].Constant)
		}
	}
	return found, constants
}

func closeTo(a, b column.Value) bool {
	if a.Type.Class() == column.ClassFloat && !a.IsNull() && !b.IsNull() && math.Abs(a.Float()-b.Float()) <= 1e-9*math.Abs(a.Float()) {
		return true
	}
	return column.Compare(a, b) == 0
}

// Whatever the form of the input, however the rows are described and however they are split
// between accumulators, the answer is that of one pass over flat vectors.
func TestEveryWayInGivesOneAnswer(t *testing.T) {
	const groups, rows = 3, 150
	r := rand.New(rand.NewPCG(1, 1))
	for _, d := range Docs() {
		for _, typ := range slices.Concat(columntest.ScalarTypes, columntest.NestedTypes) {
			funcs, constants := overloads(d.Names[0], typ)
			for i, f := range funcs {
				values, owners := columntest.RandomValues(r, typ, rows), make([]uint32, rows)
				for row, value := range values {
					finite := typ.Class() != column.ClassFloat || math.Abs(value.Float()) < 1e30
					if finite && (f.SeesNulls || !value.IsNull()) {
						owners[row] = r.Uint32N(groups) // the last group stays empty
					}
				}
				memory := resource.NewAccount(0)
				accumulate := func(v *column.Vector, start, end int, masked bool) Accumulator {
					a, args, described := f.New(memory), column.NewBatch(len(f.Params)).Columns, new(Rows)
					a.Grow(groups + 1)
					for _, arg := range args {
						arg.Slice(v, start, end)
					}
					if constants[i] != nil {
						args[1].ResetConstant(*constants[i], end-start)
					}
					describe(described, owners[start:end], masked)
					if err := a.Update(args, described); err != nil {
						t.Fatal(err)
					}
					return a
				}
				all, forms := []uint32{1, 2, 3}, columntest.Forms(typ, values)
				var want, got column.Vector
				plain := accumulate(forms[0], 0, rows, false)
				wantErr := plain.Finish(all, &want)
				if wantErr == nil && !want.Value(groups-1).Identical(f.Empty) {
					t.Errorf("%s(%s) of nothing is %s, but Empty is %s", f.Name, typ, want.Value(groups-1), f.Empty)
				}
				for _, v := range forms {
					first, second := accumulate(v, 0, rows/3, true), accumulate(v, rows/3, rows, false)
					if err := first.Merge(second, all, all); err != nil || (first.Finish(all, &got) == nil) != (wantErr == nil) {
						t.Fatalf("%s(%s): errors differ: %v, %v", f.Name, typ, err, wantErr)
					}
					for row := 0; row < groups && wantErr == nil; row++ {
						if !closeTo(got.Value(row), want.Value(row)) {
							t.Errorf("%s(%s), form %d: %s, want %s", f.Name, typ, v.Form, got.Value(row), want.Value(row))
						}
					}
					first.Free()
					second.Free()
				}
				if plain.Free(); memory.Used() != 0 {
					t.Errorf("%s(%s): %d bytes stay charged", f.Name, typ, memory.Used())
				}
			}
		}
	}
}

func describe(rows *Rows, owners []uint32, masked bool) {
	if !masked {
		rows.SetGroups(owners)
		return
	}
	rows.ResetMasks(len(owners))
	for group := uint32(1); group <= slices.Max(owners); group++ {
		mask := rows.NextMask(nil)
		for row, owner := range owners {
			if owner != group {
				mask.Clear(row)
			}
		}
		rows.AddMask(group, mask)
	}
}

func TestNeighboursIn(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 5000 {
		list := make([]int64, 1+r.IntN(300))
		for i, spread := 0, 1+r.Int64N(1<<r.IntN(10)); i < len(list); i++ {
			list[i] = math.MaxInt64 - r.Int64N(spread)
		}
		sorted, first := slices.Sorted(slices.Values(list)), r.IntN(len(list))
		last := min(first+r.IntN(2), len(list)-1)
		if item, next := neighboursIn(nil, list, first, last); item != sorted[first] || next != sorted[last] {
			t.Fatalf("items %d and %d of %v: %d and %d", first, last, sorted, item, next)
		}
		if slices.Sort(list); !slices.Equal(list, sorted) {
			t.Fatalf("%v has become %v", sorted, list)
		}
	}
}
