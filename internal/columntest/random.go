package columntest

import (
	"math"
	"math/rand/v2"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/calendar"
	"github.com/cairn/cairn/internal/vecops"
)

// ScalarTypes has every type that is not nested, with a DECIMAL of each class.
var ScalarTypes = []column.Type{
	column.Boolean, column.TinyInt, column.SmallInt, column.Integer, column.BigInt, column.HugeInt,
	column.UTinyInt, column.USmallInt, column.UInteger, column.UBigInt, column.Float, column.Double,
	column.Decimal(9, 2), column.Decimal(18, 6), column.Decimal(38, 10), column.Varchar, column.Blob,
	column.UUID, column.Date, column.Time, column.Timestamp, column.TimestampNS, column.TimestampTZ,
	column.Interval, column.JSON,
}

// NestedTypes has some nested types.
var NestedTypes = []column.Type{
	column.List(column.Integer),
	column.List(column.List(column.Varchar)),
	column.Struct(column.Field{Name: "a", Type: column.BigInt}, column.Field{Name: "b", Type: column.List(column.Double)}),
	column.Map(column.Integer, column.Varchar),
}

var (
	words      = []string{"", " ", "a", "NULL", "tea", "naïve", "東京", "a,b", `say "hi"`, "two\nlines", "007", strings.Repeat("long ", 20)}
	documents  = []string{`null`, `1`, `"x"`, `[1,2]`, `{"a":{"b":true}}`}
	edgeFloats = []float64{0, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat32, math.SmallestNonzeroFloat32}
)

// RandomValue returns a value of a type: now and then NULL or an extreme, and often a repeat.
// Dates and timestamps stay within the years 1 to 9999.
func RandomValue(r *rand.Rand, t column.Type) column.Value {
	if r.IntN(8) == 0 {
		return column.NullOf(t)
	}
	switch t.Class() {
	case column.ClassFloat:
		f := []float64{edgeFloats[r.IntN(len(edgeFloats))], float64(r.IntN(2000)-1000) / 100, r.NormFloat64() * 1e6}[r.IntN(3)]
		if t.Kind == column.KindFloat {
			f = float64(float32(f))
		}
		return column.NewFloat(t, f)
	case column.ClassInterval:
		return column.NewInterval(column.IntervalValue{Months: r.Int32N(30), Days: r.Int32N(40), Micros: r.Int64N(100_000) * 1e6})
	case column.ClassBytes:
		if t.Kind == column.KindJSON {
			return column.NewText(t, documents[r.IntN(len(documents))])
		}
		return column.NewText(t, words[r.IntN(len(words))]+words[r.IntN(len(words))])
	case column.ClassList, column.ClassStruct:
		return column.NewNested(t, randomItems(r, t))
	}
	return column.NewWide(t, randomNumber(r, t))
}

func randomItems(r *rand.Rand, t column.Type) (items []column.Value) {
	if t.Kind == column.KindStruct {
		for _, field := range t.Children() {
			items = append(items, RandomValue(r, field.Type))
		}
		return items
	}
	for i := range r.IntN(4) {
		item := RandomValue(r, t.Element())
		if t.Kind == column.KindMap {
			entry := t.Element().Children()
			item = column.NewNested(t.Element(), []column.Value{column.NewInt(entry[0].Type, int64(i)), RandomValue(r, entry[1].Type)})
		}
		items = append(items, item)
	}
	return items
}

func randomNumber(r *rand.Rand, t column.Type) column.Int128 {
	const firstDay, lastDay = -719162, 2932896
	lo, hi := t.Range()
	switch t.Kind {
	case column.KindDate:
		lo, hi = column.Int128From(firstDay), column.Int128From(lastDay)
	case column.KindTimestamp, column.KindTimestampTZ:
		lo, hi = column.Int128From(firstDay*calendar.MicrosPerDay), column.Int128From(lastDay*calendar.MicrosPerDay)
	case column.KindTimestampNS:
		lo, hi = column.Int128From(-9e18), column.Int128From(9e18)
	}
	if r.IntN(10) == 0 {
		return []column.Int128{lo, hi}[r.IntN(2)]
	}
	for {
		v := column.Int128From(int64(r.Uint64()) >> r.IntN(64))
		if v.Compare(lo) >= 0 && v.Compare(hi) <= 0 {
			return v
		}
	}
}

// RandomValues returns n results of RandomValue.
func RandomValues(r *rand.Rand, t column.Type, n int) []column.Value {
	values := make([]column.Value, n)
	for i := range values {
		values[i] = RandomValue(r, t)
	}
	return values
}

// Standard returns a value that Parquet and Arrow have in place of 24:00:00 or a HUGEINT of 39 digits, and any other as it is.
func Standard(v column.Value) column.Value {
	lo, hi := column.Decimal(column.MaxPrecision, 0).Range()
	switch kind := v.Type.Kind; {
	case v.IsNull():
	case kind == column.KindTime:
		return column.NewInt(v.Type, min(v.Int(), calendar.MicrosPerDay-1))
	case kind == column.KindHugeInt && v.Wide().Compare(lo) < 0:
		return column.NewWide(v.Type, lo)
	case kind == column.KindHugeInt && v.Wide().Compare(hi) > 0:
		return column.NewWide(v.Type, hi)
	}
	return v
}

// Forms returns the values as a vector in each form that can hold them.
func Forms(t column.Type, values []column.Value) []*column.Vector {
	flat := column.VectorOf(t, values...)
	forms := []*column.Vector{flat}
	if narrow := flat.Narrowed(new(column.Vector)); narrow != flat {
		forms = append(forms, narrow)
	}
	if t.Class() == column.ClassBytes && len(values) > 0 {
		entries, coded := column.NewVector(t, len(values)), new(column.Vector)
		coded.ResetNarrow(t, len(values), column.Lane32, 0, uint64(len(values)-1))
		for row := range values {
			code := len(values) - 1 - row
			entries.SetBytes(code, flat.Bytes(row))
			column.Values[uint32](coded)[row] = uint32(code)
		}
		coded.SetDictionary(t, vecops.NewDictionary(vecops.NewDictionaryID(), entries))
		coded.Nulls = flat.Nulls
		forms = append(forms, coded)
	}
	return forms
}
