package convert

import (
	"math/big"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/columntest"
)

// Package db holds single values against an oracle. Here whole vectors, in every form, must agree with single values.
func TestVectorsAgreeWithSingleValues(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	types := slices.Concat(columntest.ScalarTypes, columntest.NestedTypes)
	for _, from := range types {
		for _, to := range types {
			rule := Rule{Zone: []*time.Location{nil, time.FixedZone("", 3600)}[r.IntN(2)]}
			agree(t, r, rule, from, to)
			if !from.IsNested() && !to.IsNested() {
				agree(t, r, rule, column.List(column.Struct(column.Field{Name: "a", Type: from})),
					column.List(column.Struct(column.Field{Name: "b", Type: from}, column.Field{Name: "A", Type: to})))
			}
		}
	}
}

func agree(t *testing.T, r *rand.Rand, rule Rule, from, to column.Type) {
	all := columntest.RandomValues(r, from, 24)
	fits := func(v column.Value) bool { _, err := rule.Value(v, to); return err == nil }
	fitting := slices.DeleteFunc(slices.Clone(all), func(v column.Value) bool { return !fits(v) })
	converter := rule.Converter(from, to)
	for _, values := range [][]column.Value{all, fitting, slices.Repeat(fitting[:min(len(fitting), 1)], 3)} {
		if len(values) == 0 {
			continue
		}
		live := bitmap.Mask(nil).Cleared(len(values))
		for row, v := range values {
			if fits(v) {
				live.Set(row)
			}
		}
		for _, src := range columntest.Forms(from, values) {
			if _, err := converter.Convert(src, nil); (err == nil) != (live.Count() == len(values)) {
				t.Fatalf("%s to %s of %v: %v", from, to, values, err)
			}
			out, err := converter.Convert(src, live)
			if err != nil {
				t.Fatalf("%s to %s: a row that does not count gave %v", from, to, err)
			}
			for row := range live.Rows() {
				if want, _ := rule.Value(values[row], to); !out.Value(row).Identical(want) {
					t.Fatalf("the %s %s as %s is %s in a vector, and %s alone", from, values[row], to, out.Value(row), want)
				}
			}
		}
	}
}

func TestWideningCopiesNothing(t *testing.T) {
	for _, pair := range [][2]column.Type{
		{column.Integer, column.BigInt}, {column.BigInt, column.Integer}, {column.Float, column.Double},
		{column.Decimal(9, 2), column.Decimal(18, 2)}, {column.Timestamp, column.TimestampTZ},
	} {
		src := column.VectorOf(column.List(pair[0]), column.NewNested(column.List(pair[0]), []column.Value{column.NewInt(pair[0], 0)}))
		out, err := Rule{}.Converter(src.Type, column.List(pair[1])).Convert(src, nil)
		if err != nil || &column.Values[int64](out.Children[0])[0] != &column.Values[int64](src.Children[0])[0] {
			t.Errorf("%s to %s made a copy, or failed: %v", pair[0], pair[1], err)
		}
	}
}

var plainNumber = regexp.MustCompile(`^[+-]?[0-9]*\.?[0-9]+([eE][+-]?[0-9]{1,2})?$`)

func FuzzParser(f *testing.F) {
	for _, seed := range []string{"15e-1", "-1.50e1", "100e-2", "0x1E", `[{"a":"\u00e9"}]`, `{"1":[2]}`, "10:00:00Z", "2026-01-06T10:00:00+09:00", "9999999-01-01"} {
		f.Add(seed)
	}
	types := slices.Concat(columntest.ScalarTypes, columntest.NestedTypes)
	f.Fuzz(func(t *testing.T, text string) {
		for _, to := range types {
			for _, from := range []column.Type{column.Varchar, column.JSON} {
				_, _ = Rule{FromGo: true}.Value(column.NewText(from, text), to) // it must not panic
			}
		}
		if !plainNumber.MatchString(text) {
			return
		}
		want, _ := new(big.Rat).SetString(text)
		got, err := Rule{}.Parse(column.BigInt, text)
		if fits := want.IsInt() && want.Num().IsInt64(); fits != (err == nil) || fits && got.Int() != want.Num().Int64() {
			t.Errorf("%s gave %s, %v", text, got, err)
		}
	})
}
