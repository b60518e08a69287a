package batchcheck

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/columntest"
)

func TestSoundVectorsPassInEveryForm(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, typ := range slices.Concat(columntest.ScalarTypes, columntest.NestedTypes) {
		values := columntest.RandomValues(random, typ, 100)
		constant := new(column.Vector)
		constant.ResetConstant(values[0], len(values))
		for _, v := range append(columntest.Forms(typ, values), constant) {
			if err := Vector(v, len(values)); err != nil {
				t.Errorf("%s in form %d: %v", typ, v.Form, err)
			}
		}
	}
}

func TestEachFaultIsNamed(t *testing.T) {
	const narrow, text, coded, list = 0, 1, 2, 3
	sound := func() *column.Batch {
		strs := []column.Value{column.NewText(column.Varchar, "a"), column.NewText(column.Varchar, "bc")}
		numbers, lists := new(column.Vector), column.NewVector(column.List(column.BigInt), 2)
		column.WrapNarrow(numbers, column.BigInt, []uint8{0, 9}, -5, 9)
		lists.Children[0] = column.VectorOf(column.BigInt, column.NewInt(column.BigInt, 1))
		copy(column.Values[column.Span](lists), []column.Span{column.NewSpan(0, 1), column.NewSpan(1, 0)})
		forms := columntest.Forms(column.Varchar, strs)
		return &column.Batch{Len: 2, Columns: []*column.Vector{numbers, forms[0], forms[1], lists}}
	}
	if err := Batch(sound()); err != nil {
		t.Fatal(err)
	}
	for want, damage := range map[string]func(*column.Batch){
		"a batch has 0 rows":            func(b *column.Batch) { b.Len = 0 },
		"has 2 rows, not 1":             func(b *column.Batch) { b.Len = 1 },
		"live mask has 2 words":         func(b *column.Batch) { b.Live = bitmap.New(65) },
		"NULL mask has bits set past":   func(b *column.Batch) { b.Columns[text].Nulls = bitmap.Mask{4} },
		"column 1: the vector is miss":  func(b *column.Batch) { b.Columns[text] = nil },
		"DOUBLE cannot have form":       func(b *column.Batch) { b.Columns[narrow].Type = column.Double },
		"no lane of 3":                  func(b *column.Batch) { b.Columns[narrow].Lane = 3 },
		"2 elements of 2 bytes take 2":  func(b *column.Batch) { b.Columns[narrow].Lane = column.Lane16 },
		"offset 9 is above the spread":  func(b *column.Batch) { b.Columns[narrow].Spread = 8 },
		"overflows":                     func(b *column.Batch) { b.Columns[narrow].Base = math.MaxInt64 - 8 },
		"no dictionary":                 func(b *column.Batch) { b.Columns[coded].Dict = nil },
		"outside a dictionary of 2":     func(b *column.Batch) { b.Columns[coded].Base = 1 },
		"ends at 3, in a heap of 2":     func(b *column.Batch) { b.Columns[text].Heap = []byte("ab") },
		"ends at 1, in a child of 0":    func(b *column.Batch) { b.Columns[list].Children[0].Resize(0) },
		"child 0 of BIGINT[] is DOUBLE": func(b *column.Batch) { b.Columns[list].Children[0].Type = column.Double },
	} {
		b := sound()
		damage(b)
		if err := Batch(b); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTypesMustBeThoseDeclared(t *testing.T) {
	b := &column.Batch{Columns: []*column.Vector{column.NewVector(column.Decimal(9, 2), 0)}}
	if err := Types(b, []column.Type{column.Decimal(9, 2)}); err != nil {
		t.Error(err)
	}
	for _, declared := range [][]column.Type{nil, {column.Decimal(9, 3)}} {
		if Types(b, declared) == nil {
			t.Errorf("%v passed", declared)
		}
	}
}
