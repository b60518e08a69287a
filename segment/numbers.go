package segment

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/compress"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/simd"
)

// integers are numbers that fit in an int64, as one stream.
type integers struct{ *compress.Ints }

func (b *Builder) writeIntegers(s *metaBuilder, values []int64) {
	fillNulls(values, s.nulls)
	lo, hi := s.describeKeys(values)
	s.Min, s.Max = column.NewInt(s.typ, lo), column.NewInt(s.typ, hi)
	options := b.options(b.force)
	if s.typ.Kind == column.KindTimestampNS {
		options.UnitsPerSecond = 1e9
	} else if s.typ.IsTimestamp() {
		options.UnitsPerSecond = 1e6
	}
	b.writeHeader(layoutIntegers, s)
	b.out, s.Encoding = compress.AppendInts(b.out, values, options)
}

func (x integers) read(v *column.Vector, t column.Type, rows *selection) {
	v.ResetNarrow(t, rows.count, x.Lane, x.Base, x.Spread)
	x.Read(column.Values[uint8](v), rows.blocks)
}

// readPart returns a stream's values in a buffer that the caller must give to resource.Free.
func readPart(x *compress.Ints, rows *selection) []int64 {
	part := resource.Alloc[int64](nil, rows.count)
	x.ReadValues(part, rows.blocks)
	return part
}

// wideIntegers are 128-bit numbers, as a stream for each half.
type wideIntegers struct{ low, high *compress.Ints }

func (b *Builder) writeWide(s *metaBuilder, values []column.Int128) {
	fillNulls(values, s.nulls)
	part := b.int64s(len(values))
	for i, v := range values {
		part[i] = int64(v.Lo)
	}
	if !slices.ContainsFunc(values, func(v column.Int128) bool { return v.Hi != int64(v.Lo)>>63 }) {
		b.writeIntegers(s, part)
		return
	}
	lo, hi := describe(s, values, column.Int128.Compare)
	s.Min, s.Max, s.uniform = column.NewWide(s.typ, lo), column.NewWide(s.typ, hi), lo == hi
	s.estimateDistinct(func(row int) uint64 { return values[row].Lo + 31*uint64(values[row].Hi) })
	b.writeHeader(layoutWide, s)
	s.Encoding = b.writeInts(part)
	for i, v := range values {
		part[i] = v.Hi
	}
	b.writeInts(part)
}

func (x wideIntegers) read(v *column.Vector, t column.Type, rows *selection) {
	v.Reset(t, rows.count)
	low, high := readPart(x.low, rows), readPart(x.high, rows)
	dst := column.Values[column.Int128](v)
	for i := range dst {
		dst[i] = column.Int128{Lo: uint64(low[i]), Hi: high[i]}
	}
	resource.Free(nil, low)
	resource.Free(nil, high)
}

type floats struct{ compress.Floats }

func (b *Builder) writeFloats(s *metaBuilder, values []float64) {
	fillNulls(values, s.nulls)
	keys := b.int64s(len(values))
	for i, v := range values {
		keys[i] = simd.FloatKey(v)
	}
	if lo, hi := s.describeKeys(keys); len(keys) > 0 {
		s.Min, s.Max = column.NewFloat(s.typ, values[slices.Index(keys, lo)]), column.NewFloat(s.typ, values[slices.Index(keys, hi)])
	}
	s.uniform = s.uniform && allEqual(resource.Cast[uint64](values))
	b.writeHeader(layoutFloats, s)
	b.out, s.Encoding = compress.AppendFloats(b.out, values, s.typ.Kind == column.KindFloat, b.options(b.force))
}

func (x floats) read(v *column.Vector, t column.Type, rows *selection) {
	v.Reset(t, rows.count)
	x.Read(column.Values[float64](v), rows.blocks)
}

// intervals have a stream for each part.
type intervals struct{ months, days, micros *compress.Ints }

func (b *Builder) writeIntervals(s *metaBuilder, values []column.IntervalValue) {
	fillNulls(values, s.nulls)
	lo, hi := describe(s, values, func(a, b column.IntervalValue) int { return a.Length().Compare(b.Length()) })
	s.Min, s.Max, s.uniform = column.NewInterval(lo), column.NewInterval(hi), allEqual(values)
	s.estimateDistinct(func(row int) uint64 { return values[row].Length().Lo })
	months, days, micros := b.int64s(len(values)), b.int64s(len(values)), b.int64s(len(values))
	for i, v := range values {
		months[i], days[i], micros[i] = int64(v.Months), int64(v.Days), v.Micros
	}
	b.writeHeader(layoutIntervals, s)
	b.writeInts(months)
	b.writeInts(days)
	s.Encoding = b.writeInts(micros)
}

func (x intervals) read(v *column.Vector, t column.Type, rows *selection) {
	v.Reset(t, rows.count)
	months, days, micros := readPart(x.months, rows), readPart(x.days, rows), readPart(x.micros, rows)
	dst := column.Values[column.IntervalValue](v)
	for i := range dst {
		dst[i] = column.IntervalValue{Months: int32(months[i]), Days: int32(days[i]), Micros: micros[i]}
	}
	resource.Free(nil, months)
	resource.Free(nil, days)
	resource.Free(nil, micros)
}
