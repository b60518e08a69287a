package function_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/columntest"
	"github.com/cairn/cairn/internal/vecops"
	"github.com/cairn/cairn/internal/zoneinfo"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

var allTypes = slices.Concat(columntest.ScalarTypes, columntest.NestedTypes, []column.Type{column.List(column.Map(column.Integer, column.Varchar).Element()),
	column.List(column.Boolean), column.Row(column.Integer, column.BigInt)})

// randomArg favours the types and constants that most functions take.
func randomArg(r *rand.Rand) function.Arg {
	common := []column.Type{column.Varchar, column.Varchar, column.BigInt, column.Integer, column.Double, column.Timestamp, column.List(column.Integer)}
	texts := []string{"month", "hour", "%Y %b", "(a).", "$.a.b", "$[*]", "Europe/Berlin", "%a%", "%ng l%g_", "t%", "a", "{}", "desc", "sum", "last", "nocase"}
	var v column.Value
	switch r.IntN(8) {
	case 0, 1:
		v = column.NewText(column.Varchar, texts[r.IntN(len(texts))])
	case 2:
		v = []column.Value{column.NewInt(column.Integer, r.Int64N(9)-2), column.NewInterval(column.IntervalValue{Days: 2})}[r.IntN(2)]
	case 3, 4, 5:
		return function.Arg{Type: common[r.IntN(len(common))]}
	default:
		return function.Arg{Type: allTypes[r.IntN(len(allTypes))]}
	}
	return function.Arg{Type: v.Type, Constant: &v, Untyped: v.Type.Kind != column.KindInterval}
}

func TestEveryFormGivesTheSame(t *testing.T) {
	for seed, doc := range function.Docs() {
		name, r := doc.Names[0], rand.New(rand.NewPCG(1, uint64(seed)))
		if ast.LambdaUseOf(name) != ast.NoLambda { // only the binder can make their arguments
			continue
		}
		tried := map[string]bool{}
		for attempt := 0; len(tried) < 24 && (attempt < 1500 || len(tried) == 0 && attempt < 50_000); attempt++ {
			args := make([]function.Arg, r.IntN(4))
			for i := range args {
				args[i] = randomArg(r)
			}
			f, err := function.Resolve(name, args, function.Settings{})
			if err != nil {
				continue
			}
			constants, ok := castConstants(f, args)
			if key := fmt.Sprint(f.Params, constants); ok && !tried[key] {
				tried[key] = true
				checkForms(t, r, f, constants)
			}
		}
		if len(tried) == 0 {
			t.Errorf("found no arguments for %s", name)
		}
	}
}

func TestEveryFormCastsTheSame(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	targets := append(slices.Clone(allTypes), column.List(column.TinyInt), column.Map(column.Varchar, column.Varchar),
		column.Struct(column.Field{Name: "a", Type: column.Integer}, column.Field{Name: "c", Type: column.Date}))
	for _, from := range allTypes {
		for _, to := range targets {
			for _, try := range []bool{false, true} {
				if f, err := function.Cast(from, to, try); err == nil {
					checkForms(t, r, f, nil)
				}
			}
		}
	}
}

func castConstants(f *function.Scalar, args []function.Arg) (map[int]column.Value, bool) {
	constants := map[int]column.Value{}
	for i, arg := range args {
		if arg.Constant != nil {
			v, err := function.CastValue(*arg.Constant, f.Params[i], nil)
			if constants[i] = v; err != nil {
				return nil, false
			}
		}
	}
	return constants, true
}

// smallValues are close enough together for narrow lanes and for the memo.
func smallValues(r *rand.Rand, t column.Type, rows int) []column.Value {
	values := columntest.RandomValues(r, t, rows)
	lo, hi := t.Range()
	base := r.Int64N(40) - 30
	for i, v := range values {
		if !v.IsNull() && t.Class() <= column.ClassWide {
			n := column.Int128From(base + r.Int64N(50))
			if n.Compare(lo) < 0 || n.Compare(hi) > 0 {
				n = column.Int128From(r.Int64N(2))
			}
			values[i] = column.NewWide(t, n)
		}
	}
	return values
}

// checkForms holds batches in every form against one row at a time. Rows that fail are made inactive.
func checkForms(t *testing.T, r *rand.Rand, f *function.Scalar, constants map[int]column.Value) {
	t.Helper()
	const rows = 70
	if f.Volatile {
		return
	}
	zone, _ := zoneinfo.Load("Europe/Berlin")
	env := &function.Env{Settings: function.Settings{Zone: zone}, Now: time.Unix(1e9, 0)}
	var fixed function.Fixed
	for i := range constants {
		fixed |= 1 << i
	}
	invoker := f.NewInvoker(fixed, env)
	grows := slices.Contains([]string{"repeat", "list_resize", "lpad", "rpad", "range", "generate_series"}, f.Name)
	for round := range 4 {
		if round == 3 && !slices.ContainsFunc(f.Params, column.Type.HasInfinity) {
			break
		}
		forms := make([][]*column.Vector, len(f.Params))
		for i, param := range f.Params {
			values := smallValues(r, param, rows)
			if round == 1 && !grows {
				values = columntest.RandomValues(r, param, rows)
			}
			for row := range values {
				if round == 3 && param.HasInfinity() && r.IntN(4) == 0 {
					values[row] = column.NewInt(param, (2*r.Int64N(2)-1)*param.Infinity())
				}
			}
			forms[i] = columntest.Forms(param, values)
			if v := forms[i][len(forms[i])-1]; v.Form == column.Narrow && round == 0 && v.Spread < 200 {
				v.Spread = 255 // as bit-packed values have it, perhaps beyond the type's range
			}
			if v, ok := constants[i]; ok || round >= 2 && r.IntN(2) == 0 {
				if !ok {
					v = values[0]
				}
				forms[i] = []*column.Vector{new(column.Vector)}
				forms[i][0].ResetConstant(v, rows)
			}
		}
		want, active := make([]column.Value, rows), bitmap.New(rows)
		for row := range rows {
			args := make([]column.Value, len(forms))
			for i := range args {
				args[i] = forms[i][0].Value(row)
			}
			var err error
			if want[row], err = f.Apply(args, env); err != nil && !f.Fallible {
				t.Fatalf("%s%v is not Fallible, but: %v", f.Name, f.Params, err)
			} else if err == nil && r.IntN(10) > 0 {
				active.Set(row)
			}
		}
		for pass := range 4 {
			args := make([]*column.Vector, len(forms))
			for i, options := range forms {
				args[i] = options[min(pass>>(i%2)&1, len(options)-1)]
			}
			if err := checkBatch(f, invoker, args, active, want); err != nil {
				t.Fatalf("%s%v -> %s with constants %v, round %d, pass %d: %v", f.Name, f.Params, f.Result, constants, round, pass, err)
			}
		}
	}
}

func checkBatch(f *function.Scalar, invoker *function.Invoker, args []*column.Vector, active bitmap.Mask, want []column.Value) error {
	out, err := invoker.Eval(args, len(want), active)
	if err != nil {
		return err
	}
	if out.Len != len(want) || !out.Type.Equal(f.Result) {
		return fmt.Errorf("got %d rows of %s", out.Len, out.Type)
	}
	copied := out.Clone(nil) // reads the inactive rows too, which must be safe
	for row := range want {
		if out.HasOffsets() && (out.Int(row) < out.Base || out.Int(row) > out.Max()) {
			return fmt.Errorf("row %d is outside the vector's bounds", row)
		}
		if got := copied.Value(row); active.Has(row) && (column.Compare(got, want[row]) != 0 || got.String() != want[row].String()) {
			return fmt.Errorf("row %d is %s, want %s", row, got, want[row])
		}
	}
	for _, truth := range []bool{true, false} {
		if f.Result.Kind != column.KindBoolean {
			break
		}
		keep := slices.Clone(active)
		if err := invoker.Keep(args, len(want), keep, truth); err != nil {
			return err
		}
		for row, v := range want {
			if keep.Has(row) != (active.Has(row) && !v.IsNull() && v.Bool() == truth) {
				return fmt.Errorf("row %d, which is %s, is wrongly kept or dropped as %t", row, v, truth)
			}
		}
	}
	return nil
}

func TestMemoFollowsAGrowingDictionary(t *testing.T) {
	const rows = 200
	r, id := rand.New(rand.NewPCG(3, 3)), vecops.NewDictionaryID()
	number, _ := function.Cast(column.Varchar, column.Integer, false)
	reversed, _ := function.Resolve("reverse", []function.Arg{{Type: column.Varchar}}, function.Settings{})
	toNumber, toText := number.NewInvoker(0, nil), reversed.NewInvoker(0, nil)
	entries := []column.Value{column.NewText(column.Varchar, "no row uses this")}
	var earlier, earlierWant []*column.Vector
	for range 20 {
		for range 30 {
			entries = append(entries, column.NewText(column.Varchar, fmt.Sprint(len(entries)*7)))
		}
		codes, want := make([]uint16, rows), make([]column.Value, rows)
		for i := range codes {
			codes[i] = uint16(1 + r.IntN(len(entries)-1))
			want[i] = column.NewInt(column.Integer, 7*int64(codes[i]))
		}
		args := []*column.Vector{new(column.Vector)}
		column.WrapNarrow(args[0], column.Varchar, codes, 0, 1023)
		args[0].SetDictionary(column.Varchar, vecops.NewDictionary(id, column.VectorOf(column.Varchar, entries...)))
		if err := checkBatch(number, toNumber, args, bitmap.Mask(nil).Filled(rows), want); err != nil {
			t.Fatal(err)
		}
		out, err := toText.Eval(args, rows, nil)
		if err != nil || out.Form != column.Coded {
			t.Fatalf("got %v, %v; want a coded vector", out, err)
		}
		flat, _ := reversed.NewInvoker(0, nil).Eval([]*column.Vector{args[0].Flatten(new(column.Vector))}, rows, nil)
		earlier, earlierWant = append(earlier, out.Clone(nil)), append(earlierWant, flat)
	}
	for batch, v := range earlier {
		for row := range rows {
			if got, want := v.Value(row), earlierWant[batch].Value(row); !got.Identical(want) {
				t.Fatalf("batch %d, row %d has become %s, want %s", batch, row, got, want)
			}
		}
	}
}
