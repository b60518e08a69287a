package parquet

import (
	"encoding/binary"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	pq "github.com/parquet-go/parquet-go/format"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/vecops"
	"github.com/cairn/cairn/simd"
)

// A plainEncoder writes vectors without NULLs in the PLAIN encoding, and finds their statistics.
type plainEncoder struct {
	flat column.Vector
	bits []uint32
}

// extend returns dst lengthened, and the new bytes, whose contents are arbitrary.
func extend(dst []byte, bytes int) (all, added []byte) {
	all = slices.Grow(dst, bytes)[:len(dst)+bytes]
	return all, all[len(dst):]
}

// append appends the rows of a vector in Parquet's PLAIN encoding.
func (p *plainEncoder) append(dst []byte, l *leaf, v *column.Vector) []byte {
	if v.Len == 0 {
		return dst
	}
	switch v = v.Flatten(&p.flat); l.physical {
	case pq.ByteArray:
		return appendStrings(dst, column.Values[column.Span](v), v.Heap)
	case pq.Boolean:
		p.bits = sized(nil, p.bits, v.Len)
		simd.Convert(p.bits, column.Values[uint64](v), 0)
		return appendBits(dst, p.bits, 1, (v.Len+7)/8)
	}
	dst, room := extend(dst, v.Len*l.width)
	switch {
	case l.physical == pq.Int32:
		simd.Convert(resource.Cast[uint32](room), column.Values[uint64](v), 0)
	case l.physical == pq.Float:
		convertEach(resource.Cast[float32](room), column.Values[float64](v))
	case l.typ.Kind == column.KindInterval:
		putIntervals(resource.Cast[uint32](room), column.Values[column.IntervalValue](v))
	case l.typ.Class() == column.ClassWide:
		l.putWide(room, column.Values[column.Int128](v))
	default:
		copy(room, column.Values[uint8](v))
	}
	return dst
}

func appendStrings(dst []byte, spans []column.Span, heap []byte) []byte {
	size := 4 * len(spans)
	for _, span := range spans {
		size += span.Len()
	}
	dst, room := extend(dst, size)
	for _, span := range spans {
		binary.LittleEndian.PutUint32(room, uint32(span.Len()))
		span.CopyTo(room[4:], heap)
		room = room[4+span.Len():]
	}
	return dst
}

func putIntervals(dst []uint32, values []column.IntervalValue) {
	for i, v := range values {
		dst[3*i], dst[3*i+1], dst[3*i+2] = uint32(v.Months), uint32(v.Days), uint32(v.Micros/1000)
	}
}

func (l *leaf) putWide(dst []byte, values []column.Int128) {
	t := l.typ
	for i, v := range values {
		switch t.Kind {
		case column.KindUBigInt:
			binary.LittleEndian.PutUint64(dst[8*i:], v.Lo)
		case column.KindUUID:
			*(*[wideBytes]byte)(dst[wideBytes*i:]) = v.UUID()
		default:
			binary.BigEndian.PutUint64(dst[wideBytes*i:], uint64(v.Hi))
			binary.BigEndian.PutUint64(dst[wideBytes*i+8:], v.Lo)
		}
	}
}

// statistics returns the bounds of some values. Floats among which there is a NaN get none,
// because readers disagree on what those would mean.
func (p *plainEncoder) statistics(l *leaf, v *column.Vector) (s statistics) {
	if v.Len == 0 || l.unordered {
		return s
	}
	var lo, hi column.Value
	switch class := l.typ.Class(); {
	case class == column.ClassBytes:
		return stringStatistics(v.Flatten(&p.flat))
	case class == column.ClassFloat:
		least, greatest := slices.Min(column.Values[float64](v)), slices.Max(column.Values[float64](v))
		if math.IsNaN(least) {
			return s
		}
		s.NaNs.Set(0)
		if least == 0 {
			least = math.Copysign(0, -1) // the format asks for bounds that include both zeros
		}
		lo, hi = column.NewFloat(l.typ, least), column.NewFloat(l.typ, greatest+0)
	case class == column.ClassWide && v.Form == column.Flat:
		wide := column.Values[column.Int128](v)
		lo, hi = column.NewWide(l.typ, slices.MinFunc(wide, column.Int128.Compare)), column.NewWide(l.typ, slices.MaxFunc(wide, column.Int128.Compare))
	default:
		least, greatest := v.TightBounds()
		lo, hi = column.NewInt(l.typ, least), column.NewInt(l.typ, greatest)
	}
	s.MinExact, s.MaxExact, s.Min.Valid, s.Max.Valid = thrift.New(true), thrift.New(true), true, true
	s.Min.V, s.Max.V = p.append(nil, l, column.VectorOf(l.typ, lo)), p.append(nil, l, column.VectorOf(l.typ, hi))
	return s
}

// maxBoundBytes keeps long strings from swelling the footer.
const maxBoundBytes = 64

func stringStatistics(v *column.Vector) (s statistics) {
	lo, hi := vecops.TextBounds(column.Values[column.Span](v), v.Heap)
	s.MinExact.Set(len(lo) <= maxBoundBytes)
	s.Min.Set(shortened(lo))
	s.MaxExact.Set(len(hi) <= maxBoundBytes)
	if s.MaxExact.V {
		s.Max.Set(shortened(hi))
	} else {
		s.Max.Set(roundedUp(shortened(hi), v.Type))
	}
	if s.Max.V == nil {
		return statistics{}
	}
	return s
}

// shortened returns a copy of the start of text, cut between characters.
func shortened(text []byte) []byte {
	end := min(len(text), maxBoundBytes)
	for end < len(text) && end > maxBoundBytes-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return append([]byte{}, text[:end]...)
}

// roundedUp returns a value of type t that is greater than all that begin with prefix, or nil.
func roundedUp(prefix []byte, t column.Type) []byte {
	if t.Kind == column.KindBlob {
		if next := afterPrefix(t, prefix); !next.IsNull() {
			return []byte(next.Text())
		}
		return nil
	}
	for len(prefix) > 0 {
		last, size := utf8.DecodeLastRune(prefix)
		prefix = prefix[:len(prefix)-size]
		if last != utf8.RuneError && utf8.ValidRune(last+1) {
			return utf8.AppendRune(prefix, last+1)
		}
	}
	return nil
}
