package parquet

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	pq "github.com/parquet-go/parquet-go/format"

	"github.com/cairn/cairn/column"
)

// Parquet has no HUGEINT, and its INTERVAL has neither a sign nor microseconds. Such columns are
// written as DECIMAL(38,0) and INTERVAL, and named in the footer's key-value metadata. If a value is
// beyond the standard type, the column loses its annotation, so that other readers get bytes rather
// than wrong values.

func typeKey(path []string) string {
	quoted := make([]string, len(path))
	for i, name := range path {
		quoted[i] = strconv.Quote(name)
	}
	return "cairn.type." + strings.Join(quoted, ".")
}

// extend gives a leaf the type that the metadata has for it, if it is still stored as one.
func (l *leaf) extend(metadata []keyValue) {
	if !l.isFixed(wideBytes) && !l.isFixed(intervalBytes) {
		return
	}
	switch key := typeKey(l.path); {
	case l.width == wideBytes && (l.typ.Kind == column.KindBlob || l.typ.Equal(column.Decimal(column.MaxPrecision, 0))) &&
		slices.Contains(metadata, keyValue{key, column.HugeInt.String()}):
		l.typ, l.unordered = column.HugeInt, l.typ.Kind == column.KindBlob
	case l.width == intervalBytes && l.typ.Kind == column.KindBlob && slices.Contains(metadata, keyValue{key, column.Interval.String()}):
		l.typ, l.unordered, l.packed = column.Interval, true, true
	}
}

// leafKinds lists the kinds of some columns' leaves, in the file's order.
func leafKinds(dst []column.Kind, fields column.Schema) []column.Kind {
	for _, field := range fields {
		if dst = leafKinds(dst, field.Type.Children()); !field.Type.IsNested() {
			dst = append(dst, field.Type.Kind)
		}
	}
	return dst
}

// nameTypes settles the annotations and metadata of the leaves that have one of the two types.
func (w *writer) nameTypes(fields column.Schema) {
	for i, kind := range leafKinds(nil, fields) {
		l := w.leaves[i]
		if kind == column.KindHugeInt || l.beyondStandard.Load() {
			w.footer.KeyValues = append(w.footer.KeyValues, keyValue{typeKey(l.path), kind.String()})
		}
		if !l.beyondStandard.Load() {
			continue
		}
		e := l.element
		*e = pq.SchemaElement{Name: e.Name, RepetitionType: e.RepetitionType, Type: e.Type, TypeLength: e.TypeLength}
		for _, group := range w.footer.RowGroups { // bytes sort otherwise than numbers
			meta := &group.Chunks[i].Meta
			meta.Statistics = statistics{Nulls: meta.Statistics.Nulls}
		}
	}
}

// An interval beyond the standard has the top bit of its first word set. The other 95 bits are
// signed fields: months and the top of the days in the first word, the rest of the days and the
// microseconds in the other two.
const (
	packedFlag = 1 << 31
	monthBits  = 18
	dayBits    = 23
	microBits  = 54
	lowDayBits = 64 - microBits
)

func signExtended(n uint64, bits int) int64 { return int64(n<<(64-bits)) >> (64 - bits) }

func unpackInterval(words []uint32) column.IntervalValue {
	low := uint64(words[1]) | uint64(words[2])<<32
	return column.IntervalValue{
		Months: int32(signExtended(uint64(words[0])>>(dayBits-lowDayBits), monthBits)),
		Days:   int32(signExtended(uint64(words[0])<<lowDayBits|low>>microBits, dayBits)),
		Micros: signExtended(low, microBits),
	}
}

func (l *leaf) putIntervals(dst []uint32, values []column.IntervalValue) error {
	for i, v := range values {
		words := dst[3*i : 3*i+3]
		if v.Months >= 0 && v.Days >= 0 && v.Micros%1000 == 0 && uint64(v.Micros/1000) <= math.MaxUint32 {
			words[0], words[1], words[2] = uint32(v.Months), uint32(v.Days), uint32(v.Micros/1000)
			continue
		}
		days := uint32(v.Days) & (1<<dayBits - 1)
		low := uint64(days)<<microBits | uint64(v.Micros)&(1<<microBits-1)
		words[0], words[1], words[2] = packedFlag|uint32(v.Months)<<(dayBits-lowDayBits)|days>>lowDayBits, uint32(low), uint32(low>>32)
		if unpackInterval(words) != v {
			return fmt.Errorf("the interval %s is too long for Parquet; cast it to VARCHAR", column.NewInterval(v).SQL())
		}
		if !l.beyondStandard.Load() {
			l.beyondStandard.Store(true)
		}
	}
	return nil
}
